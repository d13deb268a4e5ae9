/* Usage: data CASE. Which bytes move, and when. */
#include "digest.h"

#include <stdlib.h>
#include <string.h>
#include <sys/mman.h>

enum { COUNT = 1 << 16, STEPS = 20 };

static int *filled(int *numbers, int count)
{
    for (int i = 0; i < count; i++)
        numbers[i] = i * 7919 % 1013;
    return numbers;
}

static void add(int *to, const int *a, const int *b, int first, int end)
{
#pragma omp parallel for
    for (int i = first; i < end; i++)
        to[i] = a[i] + 3 * b[i];
}

static void gather(int *to, const int *from, const int *places, int count)
{
#pragma omp parallel for
    for (int i = 0; i < count; i++)
        if (places[i] % 2)
            to[i] = from[places[i] % count];
}

static void a_part(int *a, int *b)
{
    add(a, b, b, 1000, 1100);
}

static void pointers(int *a, int *b)
{
    static int fixed[300];
    int stack[100],
        *pages = mmap(NULL, 8192, PROT_READ | PROT_WRITE, MAP_PRIVATE | MAP_ANONYMOUS, -1, 0);
    add(a, a, a, 0, COUNT);
    add(a + COUNT / 2, a, b + 1, 0, COUNT / 2);
    add(b - 5000, a - 5000, a, 5000, 6000); /* as a rank indexes its slab */
    add(filled(stack, 100), filled(fixed, 300), filled(pages, 2048), 3, 97);
    gather(stack, fixed, a, 100);
    gather(fixed, stack, b, 100);
    gather(a, b, pages, 2048);
    digest("stack", stack, sizeof stack);
    digest("fixed", fixed, sizeof fixed);
}

static void smooth(int *to, const int *from, int count, long *change)
{
    long sum = 0;
#pragma omp target teams distribute parallel for map(tofrom : to[1 : count - 2], sum) \
    map(to : from[:count]) reduction(+ : sum)
    for (int i = 1; i < count - 1; i++) {
        to[i] = (from[i - 1] + from[i] + from[i + 1]) / 3;
        sum += abs(to[i] - from[i]);
    }
    *change += sum;
}

static void kept(int *a, int *b)
{
    long change = 0;
#pragma omp target data map(tofrom : a [0:COUNT]) map(b[:COUNT])
    for (int step = 0; step < STEPS; step++) {
        smooth(b, a, COUNT, &change);
#pragma omp target update from(b [100:1])
        b[100] += 500;
#pragma omp target update to(b [100:1])
        smooth(a, b, COUNT, &change);
    }
    printf("change %ld\n", change);
}

static void mixed(int *a, int *b)
{
    long change = 0;
#pragma omp target enter data map(to : a[:COUNT]) map(alloc : b[:COUNT])
    smooth(b, a, COUNT, &change);
#pragma omp target
    {
        b[7] += b[8];
        a[9] = b[7];
    }
    smooth(a, b, COUNT, &change);
#pragma omp target update from(a[:COUNT])
    add(a, a, a, 0, 500);
#pragma omp target update to(a[:500])
    smooth(b, a, COUNT, &change);
#pragma omp target exit data map(from : b[:COUNT]) map(delete : a[:COUNT])
    printf("change %ld\n", change);
}

static void region(int *a, int *b)
{
    long sum = 0, total = 0;
    int twice, steps = STEPS;
#pragma omp parallel default(none) shared(a, b, sum, steps) private(twice) reduction(+ : total)
    {
        int *from = a, *to = b;
        for (int step = 0; step < steps; step++) {
#pragma omp for reduction(+ : sum) nowait
            for (int i = 1; i < COUNT - 1; i++) {
                twice = 2 * from[i];
                sum += to[i] = (from[i - 1] + twice + from[i + 1]) / 4 + step;
                total += i;
            }
#pragma omp barrier
#pragma omp single
            sum %= 1000003;
            if (step == steps - 3) {
#pragma omp single
                to[5] += to[6];
            }
            int *swap = from;
            from = to;
            to = swap;
        }
    }
    printf("sums %ld %ld\n", sum, total);
}

int main(int count, char **words)
{
    static const struct {
        const char *name;
        void (*run)(int *, int *);
    } cases[] = {{"a_part", a_part},
                 {"pointers", pointers},
                 {"kept", kept},
                 {"mixed", mixed},
                 {"region", region}};
    int *a = filled(malloc(COUNT * sizeof *a), COUNT),
        *b = filled(malloc(COUNT * sizeof *b), COUNT);
    for (size_t i = 0; i < sizeof cases / sizeof *cases; i++)
        if (count < 2 || strcmp(words[1], cases[i].name) == 0)
            cases[i].run(a, b);
    digest("a", a, COUNT * sizeof *a);
    digest("b", b, COUNT * sizeof *b);
    free(a);
    free(b);
    return 0;
}
