/* Programs that a translation easily gets wrong. */
#include "digest.h"

#include <stdlib.h>
#include <string.h>
#include <sys/mman.h>
#include <unistd.h>

#define SOLID (0)

enum { COUNT = 4096 };

struct state {
    int count, kind;
    int *a, *b;
    double error, padding[40];
    union {
        const struct state *other;
        long number;
    } link;
};

static int places[COUNT], counters[4], latest;

static int remember(int value)
{
    latest = value;
    // clang-format off
    return(0);
    // clang-format on
}

static void statements(int *a, const int *never_followed, const struct state *state)
{
    int i;
#pragma omp parallel for simd
    for (i = 0; i < COUNT; i++) {
        int zeros[2], seen;
        memset(zeros, 0, sizeof zeros);
        memcpy(&seen, &places[i], sizeof seen);
        switch (seen % 2) {
        // clang-format off
        case(SOLID):
            // clang-format on
            a[i] = never_followed ? 1 : 2;
            break;
        default:
            a[i] = state->kind ? state->link.other->count : zeros[1];
        }
        if (i == 9)
            a[i] += remember(77), a[i] += latest;
    }
    printf("index %d\n", i);
}

static void indirection(int *a, const int *end, const int *file)
{
    int tickets = 0, unmapped = 0;
#pragma omp target firstprivate(tickets) map(a[:COUNT], counters)
#pragma omp parallel for reduction(+ : unmapped)
    for (int i = 0; i < COUNT; i++) {
        int ticket, before;
#pragma omp atomic capture
        ticket = tickets++;
#pragma omp atomic capture
        {
            before = (counters[(1)]);
            counters[1]++;
        }
        a[ticket] = end[-1 - places[ticket]] + file[places[ticket] % 1024];
        unmapped += before;
    }
    printf("scalars %d %d %d\n", tickets, unmapped, counters[1]);
}

static void host_code(struct state *state)
{
    double *error = &state->error;
    int steps = 0;
#pragma omp parallel
    for (int step = 0; step < 10 && state->error < 2.5; step++) {
        const int weights[2] = {step, 2 * step};
        struct state copy = {.kind = places[1]};
#pragma omp barrier
#pragma omp for
        for (size_t i = 0; i < (size_t)state->count; i++) {
            state->b[i] = state->a[i] + weights[i % 2] + copy.kind;
            if (i == 5)
                *error = step + 1;
        }
#pragma omp single
        {
            int *swap = state->a;
            state->a = state->b;
            state->b = swap;
            steps++;
        }
    }
    printf("steps %d\n", steps);
}

struct view {
    int *numbers;
};

static struct view views[2], *chosen = &views[0];
static struct {
    int flags[8];
} after_an_array;

static void mark(const struct view *view, int index)
{
    view->numbers[index] += 5;
}

static void moved_pointers(int *a, int *b)
{
    int *flags = after_an_array.flags;
    views[0].numbers = a;
    views[1].numbers = b;
#pragma omp parallel firstprivate(chosen)
    {
        chosen = &views[1];
#pragma omp for
        for (int i = 0; i < 8; i++) {
            mark(chosen, i);
            flags[places[i] % 8] = i + 1;
        }
    }
    digest("flags", flags, sizeof after_an_array);
    digest("marked", b, COUNT * sizeof *b);
}

static void deleted(int *a)
{
    for (int round = 0; round < 2; round++) {
#pragma omp target enter data map(to : a[:COUNT])
#pragma omp target teams distribute
        for (int i = 0; i < COUNT / 64; i++)
#pragma omp parallel for
            for (int j = 0; j < 64; j++)
                a[i * 64 + j] += j;
#pragma omp target update from(a[:COUNT])
#pragma omp target exit data map(delete : a [0:0])
        a[3] = 1000;
    }
}

int main(void)
{
    int *a = calloc(COUNT, sizeof *a), *b = calloc(COUNT, sizeof *b);
    struct state *state = calloc(1, sizeof *state);
    *state = (struct state){.count = COUNT, .a = a, .b = b, .link.number = 12345};
    FILE *file = tmpfile();
    for (int i = 0; i < COUNT; i++)
        b[i] = places[i] = i * 1237 % COUNT;
    fwrite(places, 1, 4096, file);
    fflush(file);

    statements(a, b, state);
    digest("statements", a, COUNT * sizeof *a);
    indirection(a, b + COUNT, mmap(NULL, 1 << 20, PROT_READ, MAP_SHARED, fileno(file), 0));
    digest("indirection", a, COUNT * sizeof *a);
    host_code(state);
    digest("host code", state->a, COUNT * sizeof *a);
    moved_pointers(a, b);
    deleted(a);
    digest("deleted", a, COUNT * sizeof *a);
    free(state);
    free(a);
    free(b);
    return 0;
}
