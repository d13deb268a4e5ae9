/* Runs the applications of bench/apps on the columns, and reports their times. */
#ifndef BENCH_APPLICATIONS_H
#define BENCH_APPLICATIONS_H

#include "column.h"

#include <jansson.h>

enum { APPLICATION_COUNT = 11, APPLICATIONS_ALL = (1 << APPLICATION_COUNT) - 1 };

struct application_info {
    const char *name, *meaning;
    bool has_mpi_version;
};

extern const struct application_info APPLICATIONS[APPLICATION_COUNT];

struct application_results {
    size_t size, steps;
    unsigned columns, failed;
    char checksum[17]; /* the first that any column gave */
    double seconds[COLUMN_COUNT][MAX_RUNS];
};

/* -1 if there is none of that name. */
int application_find(const char *name);

/* Returns whether all results were right. */
bool applications_run(const struct settings *settings, json_t *json);

/* applications_report.c: prints the tables, adds to the object `json`, and draws any plots. */
void applications_report(const struct settings *settings,
                         const struct application_results results[APPLICATION_COUNT], json_t *json);

#endif
