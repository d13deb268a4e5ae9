/* The figures of the speed rows, what each is compared with, and how they are shown. */
#ifndef BENCH_REPORT_H
#define BENCH_REPORT_H

#include "column.h"
#include "row.h"

#include <jansson.h>

struct results {
    unsigned rows[COLUMN_COUNT]; /* those that each column measures */
    unsigned failed;             /* the set of columns whose figures do not count */
    unsigned runs;
    double figures[COLUMN_COUNT][ROW_COUNT][MAX_RUNS];
};

/* Adds to `results->rows` the baselines of the rows in it, where one of `columns` has them. */
void report_add_baselines(struct results *results, unsigned columns);

/* Prints the figures and their ratios, and adds them to the object `json`. */
void report_results(const struct results *results, json_t *json);

#endif
