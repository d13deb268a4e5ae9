/* The output. Its result lines have HPL 2.3's form, which scripts depend on. Only the first rank
 * calls these, unless they say otherwise. */
#ifndef LINPACK_REPORT_H
#define LINPACK_REPORT_H

#include "input.h"
#include "solver.h"

#include <stdio.h>
#include <time.h>

struct report {
    FILE *file; /* NULL on the other ranks */
    const struct input *input;
    int passed, failed;
};

/* Collective. It ends the program if the output file cannot be made. */
struct report report_open(const struct input *input, const struct machine *machine);
void report_close(struct report *report);

struct timing {
    time_t start, end;
    double seconds;
};

void report_speed(struct report *report, const struct run *run, int block,
                  const int variants[VARIANT_COUNT], struct timing timing);

/* `residual` is NULL where the input turns the check off. */
void report_verdict(struct report *report, const struct residual *residual);

/* On any rank. */
void report_progress(const struct run *run, double start, double part_done);

#endif
