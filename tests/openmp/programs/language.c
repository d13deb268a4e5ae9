/* What a loop's body may use of C. */
#include "language.h"
#include "digest.h"

#include <float.h>
#include <math.h>
#include <stddef.h>
#include <stdint.h>
#include <stdlib.h>

#define LARGER(a, b) ((a) > (b) ? (a) : (b))

enum shade { DARK = -1, LIGHT = 3 };

typedef struct {
    int size;
    struct point *points;
    double *absent;
    struct {
        float step;
    } inner;
} cloud;

struct pair {
    int kernel, local;
};

static const float TABLE[4] = {0.1f, 0.2f, 0.3f, 0.4f};
static int offset = 9;
static double *norms;

static struct pair swapped(struct pair pair)
{
    return (struct pair){.kernel = pair.local + offset, .local = pair.kernel};
}

static float *second(float values[])
{
    return values + 1;
}

static void keep(int global, double value)
{
    norms[global] = value;
}

static double step_of(cloud some)
{
    return some.inner.step;
}

static void shift(const cloud *some, int index)
{
    some->points[index].x += step_of((cloud){.inner.step = 1}) * some->size;
}

static void structs(const cloud *all)
{
#pragma omp parallel for
    for (int i = 0; i < all->size; i++) {
        static const short primes[] = {2, 3, 5};
        struct point *point = &all->points[i], copy;
        float own[3] = {1, 2, 3};
        struct pair pair = swapped((struct pair){i, 2});
        enum shade shade = i % 5 ? DARK : LIGHT;
        union {
            float half;
            uint32_t bits;
        } both = {.half = TABLE[i % 4]};
        point->tag = (char)(pair.kernel + pair.local + primes[i % 3] + 'a');
        point->x =
            LARGER(i * (double)all->inner.step, 3.0) + shade + (double)offsetof(struct point, x);
        *second(point->weights) = *second(own) + (float)(both.bits % 1000) / 7;
        if (all->absent != NULL)
            all->absent[i] = 1;
        shift(all, i);
        copy = *point;
        keep(i, norm(point) + norm(&copy));
    }
}

static double corner(int rows, int columns, double plane[rows][columns][2], int row)
{
    return plane[row][columns - 1][1] + (*plane)[0][0];
}

static void variable_lengths(int rows, int columns, double (*from)[columns][2], long *out)
{
    double scaled[rows][columns];
#pragma omp parallel for
    for (int i = 0; i < rows; i++) {
        int j = 0, power;
        while (j < columns) {
            double x = from[i][j][0] + corner(rows, columns, from, i);
            switch (j++ % 3) {
            case 0:
                x = fabs(x) + floorf((float)x / 3) + abs(i - 9) + frexp(x, &power);
                x += power;
                break;
            case 1:
                x = (double)(lround(x / 4) + (1LL << 40)) + (isnan(x) || isinf(x) || x > DBL_MAX);
                break;
            default:
                // NOLINTNEXTLINE(performance-type-promotion-in-math-fn): a kernel must do so too
                x = x ? fmin(sqrt((float)x), HUGE_VAL) + (double)sizeof from[0][0] : M_PI;
            }
            scaled[i][j - 1] = x;
        }
        out[i] = (long)(1000 * exp(sin(i)) + 0.5);
    }
    digest("scaled", scaled, sizeof scaled);
}

enum { PLANES = 9, PLANE_ROWS = 4 };
static int storage[PLANES][3];

static int total_of(short **plane, int rows)
{
    return plane[rows - 1] ? plane[rows - 1][2] + **plane : -1;
}

static void tables(void)
{
    int *totals[PLANES];
    short ***cube = malloc(PLANES * sizeof *cube);
    for (int i = 0; i < PLANES; i++) {
        totals[i] = storage[PLANES - 1 - i];
        cube[i] = calloc(PLANE_ROWS, sizeof **cube);
        for (int j = 0; j < PLANE_ROWS - i % 2; j++)
            cube[i][j] = calloc(3, sizeof ***cube);
    }
#pragma omp parallel for
    for (int i = 0; i < PLANES; i++) {
        for (int j = 0; j < PLANE_ROWS - i % 2; j++) {
            short *row = cube[i][j];
            row[0] = cube[i][j][2] = (short)(i * 10 + j);
        }
        totals[i][1] = total_of(cube[i], PLANE_ROWS);
    }
    digest("storage", storage, sizeof storage);
    for (int i = 0; i < PLANES; i++) {
        digest("row", cube[i][1], 3 * sizeof ***cube);
        for (int j = 0; j < PLANE_ROWS; j++)
            free(cube[i][j]);
        free(cube[i]);
    }
    free(cube);
}

int main(void)
{
    enum { POINTS = 700, ROWS = 37, COLUMNS = 5 };
    cloud all = {POINTS, calloc(POINTS, sizeof *all.points), NULL, {0.125f}};
    norms = calloc(POINTS, sizeof *norms);
    structs(&all);
    digest("points", all.points, POINTS * sizeof *all.points);
    digest("norms", norms, POINTS * sizeof *norms);

    long out[ROWS];
    variable_lengths(ROWS, COLUMNS, (void *)norms, out);
    digest("out", out, sizeof out);
    tables();
    free(all.points);
    free(norms);
    return 0;
}
