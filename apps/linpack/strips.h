/* Where the matrix is, and how it changes hands. */
#ifndef LINPACK_STRIPS_H
#define LINPACK_STRIPS_H

#include "run.h"

void strips_create(struct run *run);
void strips_destroy(struct run *run);

/* Takes U's part of the finished strips from the devices, and hands out the next ones. Returns
 * false if there are none, and then moves nothing. */
bool strips_begin_next_pass(struct run *run);

/* Waits until the strip is with that worker, which has room for it. */
void strip_move(struct run *run, struct strip *strip, struct worker *worker);

static inline struct strip *strip_with(const struct run *run, int local_column)
{
    return &run->strips[local_column / run->plan.strip_width];
}

static inline size_t strip_offset(const struct run *run, const struct strip *strip, int local_row,
                                  int local_column)
{
    return area(local_row, run->plan.strip_stride) + (size_t)(local_column - strip->first);
}

static inline struct view strip_view(const struct run *run, const struct strip *strip,
                                     int local_row, int local_column)
{
    return (struct view){strip->buffer, strip_offset(run, strip, local_row, local_column),
                         run->plan.strip_stride};
}

/* The first of the matrix's columns that the strip of that number covers on any rank; N at most. */
int strip_start(const struct plan *plan, int number);

/* With all threads. */
void copy_numbers(double *to, const double *from, size_t count, int threads);

#endif
