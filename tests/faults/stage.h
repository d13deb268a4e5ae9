/* One context on up to three nodes, with the objects that a random workload uses and the model of
 * its buffers. Plain OpenCL, apart from the query that says which node a device is on. */
#ifndef YK_TESTS_FAULTS_STAGE_H
#define YK_TESTS_FAULTS_STAGE_H

#include "board.h"
#include "cells.h"
#include "dice.h"

#include <CL/cl.h>

/* The buffers from WRITABLE_BUFFERS on are CL_MEM_READ_ONLY. The first of each sort is large. */
enum { WRITABLE_BUFFERS = 5, BUFFERS = 7, RECEIPTS = 256, ALL_NODES = (1 << NODES) - 1 };
enum { MOST_DOUBTS = 4096 };

struct buffer {
    cl_mem memory;
    uint32_t count;
    struct cell *cells;
};

/* An event, kept long after its command to see that its status stays. */
struct receipt {
    cl_event event;
    cl_int status; /* CL_QUEUED until the program has seen the end */
    struct board *board;
    enum activity activity;
    unsigned busy_nodes;
    bool has_callback;
    atomic_int callback_status, callback_count;
};

struct stage {
    struct board *board;
    struct dice dice;
    uint32_t largest_cells;
    uint32_t longest_spins;
    bool is_traced; /* prints each command and its outcome */

    cl_device_id devices[NODES];
    char names[NODES][300];
    unsigned nodes; /* a bit for each node of the context */
    cl_context context;
    cl_command_queue queues[NODES];
    cl_kernel kernels[NODES];
    struct buffer buffers[BUFFERS];
    struct receipt receipts[RECEIPTS];
    uint64_t receipt_count;
    atomic_int loss_notices;
    /* What reads have shown of the commands that failed and yet may have run, from 1. */
    enum { UNSEEN, SEEN_TO_HAVE_RUN, SEEN_NOT_TO_HAVE_RUN } doubts[MOST_DOUBTS];
    uint16_t doubt_count;
};

/* Ends the process with `status`. */
_Noreturn void stage_complain(const struct stage *stage, int status, const char *format, ...)
    __attribute__((format(printf, 3, 4)));
/* For calls that no fault excuses. */
void stage_require(const struct stage *stage, cl_int status, const char *what);

void stage_find_devices(struct stage *stage);
/* The nodes that have no device, or one that is not available. */
unsigned stage_poll_losses(struct stage *stage);
/* After a failure it is closed again. */
cl_int stage_open(struct stage *stage, unsigned nodes);
void stage_close(struct stage *stage);

/* A cold build has options that no cache has seen, and its result is not used. */
cl_int stage_build(struct stage *stage, unsigned nodes, bool is_cold);
void stage_replace_buffer(struct stage *stage, unsigned index);
void stage_replace_queue(struct stage *stage, unsigned node);

/* Takes the place of the oldest, whose promises are checked. */
struct receipt *stage_keep_event(struct stage *stage, cl_event event);
/* Counts the command as under way on those nodes, until its callback comes. */
void stage_watch_event(struct stage *stage, struct receipt *receipt, enum activity activity,
                       unsigned busy_nodes);
cl_int stage_event_status(const struct stage *stage, cl_event event);

#endif
