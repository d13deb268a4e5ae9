/* The state of one run on one rank, which the parts of the solver share. */
#ifndef LINPACK_RUN_H
#define LINPACK_RUN_H

#include "plan.h"

/* What a rank's main thread spends its time on. */
enum host_task {
    AWAITING_DEVICES,
    FACTORING,
    BROADCASTING,
    EXCHANGING,
    HOST_UPDATING,
    LAUNCHING,
    MOVING,
    BACK_SOLVING,
    HOST_TASK_COUNT
};

/* Host memory that the devices reach at the speed of the bus, if it has a buffer. */
struct pinned {
    double *numbers;
    size_t count;
    cl_mem buffer;
};

/* The stages in which a strip's rows move for a panel's pivots. */
enum stage { PACK, UNPACK, ORDER, KEEP, STAGE_COUNT };

struct move {
    cl_int to, from;
};

struct swaps {
    struct move *moves;
    int starts[STAGE_COUNT + 1];
    /* For each rank of the grid's column: its rows of the staging, among those that become U and
     * those that are displaced. */
    int *counts[2], *offsets[2];
};

/* Stored by columns. It has the diagonal block, of which each rank has a copy, and from the plan's
 * `top` on the rank's rows below that. Once it is factored, the block holds the inverse of L's. */
struct panel {
    struct pinned memory;
    int side; /* which of the two it is */
    int first, width, stride;
    int first_row, first_below, rows_below; /* among the rank's rows */
    bool has_own_columns, has_own_top;
    cl_event arriving; /* from `source` */
    struct worker *source;
    MPI_Request broadcast;
    struct swaps swaps;
};

/* A device, or the CPU if that is NULL. */
struct worker {
    struct device *device;
    int room, strips;
    double rate; /* in flops a second */
    double counted_flops, counted_seconds;
    cl_mem panels[2], moves[2], solved, vector, product;
    cl_event uploaded[2], finished[2]; /* the latest panel of that side, and its update */
};

struct strip {
    int first, width;      /* among the rank's columns */
    struct worker *worker; /* NULL outside its pass */
    double *numbers, *staging;
    int host_rows;
    cl_mem buffer, device_staging; /* with a device, in place of `numbers` */
    cl_event packed;
};

struct run {
    struct plan plan;
    const struct machine *machine;
    const struct options *options;
    int worker_count;
    struct worker *workers, *cpu; /* which is the last */
    struct strip *strips;
    int pass_first, pass_end; /* strips */
    struct panel panels[2];
    struct pinned staging, relays[2];
    double **kept_panels, **diagonal_blocks; /* by the panel's number */
    struct shares *shares;

    enum host_task task;
    double task_start, host_seconds[HOST_TASK_COUNT], host_flops;
    int moved_strips;
};

/* The matrix is generated, and the first pass's strips are with their workers. */
void run_open(struct run *run, const struct plan *plan, const struct machine *machine,
              const struct options *options);
void run_close(struct run *run);

/* Time counts for this task from now on. Returns the one before. */
enum host_task run_turn_to(struct run *run, enum host_task task);

/* Its time counts as waiting. */
void run_wait(struct run *run, const struct worker *worker, cl_event *event);

#endif
