/* The forms of loops, their clauses, and atomics. */
#include "digest.h"

#include <limits.h>
#include <stdbool.h>
#include <stdlib.h>

enum { COUNT = 3001, SIDE = 13 };

static int numbers[COUNT];

static void privates(void)
{
    int i, scratch = -1, bias = 5, last = -1, table[3] = {7, 8, 9}, pair[2] = {0, 0};
#pragma omp parallel for private(scratch) firstprivate(bias, table) lastprivate(i, last, pair)
    for (i = COUNT - 1; i >= 0; i -= 3) {
        int *entry = &table[i % 3];
        scratch = i * 37 % 101;
        last = pair[0] = scratch + bias;
        pair[1] = *entry;
        if (i % 2)
            continue;
        numbers[i] = scratch - 50 + *entry;
    }
    printf("privates %d %d %d %d %d\n", i, scratch, last, pair[0], pair[1]);
    digest("numbers", numbers, sizeof numbers);
}

static void reductions(unsigned count)
{
    long sum = 11, difference = 0;
    double product = 3, most = -1e9;
    short least = SHRT_MAX;
    unsigned char all = 0xff, any = 0;
    unsigned parity = 1;
    bool are_small = true, has_big = false;
    float greatest_negative = -1e9f;
#pragma omp parallel for reduction(+ : sum) reduction(- : difference) reduction(* : product) \
    reduction(max : most, greatest_negative) reduction(min : least) reduction(& : all) \
    reduction(| : any) reduction(^ : parity) reduction(&& : are_small) reduction(|| : has_big)
    for (unsigned i = 0; count > i; i = i + 1) {
        int x = numbers[i];
        sum += x;
        difference -= i;
        product *= i % 100 ? 1 : 2;
        most = x > most ? x : most;
        greatest_negative = x < 0 && (float)x > greatest_negative ? (float)x : greatest_negative;
        least = (short)(x < least ? x : least);
        all &= (unsigned char)(x | 0x41);
        any |= (unsigned char)(x & 0x13);
        parity ^= i * 2654435761u;
        are_small = are_small && x < 1000;
        has_big = has_big || i == 2999;
    }
    printf("reductions %ld %ld %g %g %g %d %d %d %u %d %d\n", sum, difference, product, most,
           greatest_negative, least, all, any, parity, are_small, has_big);
}

static void collapses(int side)
{
    static int box[SIDE][SIDE][SIDE][2], triangle[SIDE][SIDE];
    int i, j, k, l;
    long sum = 0;
#pragma omp parallel for collapse(4) reduction(+ : sum) lastprivate(j)
    for (i = 0; i < side; i++)
        for (j = side - 1; j > 0; --j) {
            for (k = 1; k <= side - 1; k += 2)
                for (l = 0; l != 2; l++)
                    sum += box[i][j][k][l] = i + 20 * j + 400 * k + 8000 * l;
        }
    printf("collapses %ld %d\n", sum, j);
    digest("box", box, sizeof box);
#pragma omp parallel for collapse(2)
    for (i = 0; i < side; i++)
        for (j = i; j < side; j++)
            triangle[i][j] = i * j + 1;
    digest("triangle", triangle, sizeof triangle);
}

static void atomics(void)
{
    int histogram[8] = {1}, reduced[4] = {0, 5}, tickets = 0, found = 0, flag = 0;
    long wide = 0;
    double total = 0.5;
    float halves = 0;
    char *seen = calloc(COUNT, 1);
#pragma omp parallel for reduction(+ : reduced[:4])
    for (int i = 0; i < COUNT; i++) {
        int ticket;
#pragma omp atomic
        histogram[numbers[i] & 7]++;
#pragma omp atomic update
        wide -= (long)i << 32;
#pragma omp atomic
        total = numbers[i] * 0.25 + total;
#pragma omp atomic
        halves += 0.5f;
#pragma omp atomic capture
        ticket = tickets++;
        seen[ticket]++;
#pragma omp atomic capture
        {
            ticket = found;
            found = found + 2;
        }
        reduced[i % 4] += i + ticket % 2;
        if (i == 77)
            flag = 1;
    }
    printf("atomics %ld %g %g %d %d %d\n", wide, total, halves, tickets, found, flag);
    digest("histogram", histogram, sizeof histogram);
    digest("reduced", reduced, sizeof reduced);
    digest("seen", seen, COUNT);
    free(seen);
}

int main(void)
{
    privates();
    reductions(COUNT);
    reductions(0);
    collapses(SIDE);
    atomics();
    return 0;
}
