/* A round is some commands that are enqueued, then all waited for, and then judged. Commands that
 * share a buffer are ordered, so the model can apply them one after another. */
#ifndef YK_TESTS_FAULTS_ROUND_H
#define YK_TESTS_FAULTS_ROUND_H

#include "stage.h"

enum { MOST_COMMANDS = 96, MOST_WAITS = NODES + 2 };

enum verb { WRITE, READ, FILL, COPY, LAUNCH, MAP, UNMAP, MARK };

struct command {
    /* Chosen. */
    enum verb verb;
    unsigned node;
    struct buffer *target, *source; /* a map has both if it may write and does not invalidate */
    struct area to, from;
    uint32_t salt, spins;
    bool blocks, wants_event, wants_callback;
    unsigned other_busy_nodes; /* known to take part, besides its own */
    struct receipt *waits[MOST_WAITS];
    unsigned wait_count;

    /* Seen. */
    uint32_t *words; /* written or read */
    struct receipt *receipt;
    cl_int call_status;
    bool is_doomed; /* its node or its wait list was known to have failed when it was enqueued */
};

struct round {
    struct stage *stage;
    unsigned lost; /* the nodes that were known to be lost when it began */
    struct receipt *gate;
    struct command commands[MOST_COMMANDS];
    unsigned count;
    bool has_queue_failed[NODES]; /* clFinish or a blocking call said so */
};

/* With a gate, the first command waits for a user event until round_end, so none may block. */
void round_begin(struct round *round, struct stage *stage, bool has_gate);
/* Adds what the command must wait for. A map is followed by its unmap. */
void round_add(struct round *round, struct command command);
void round_end(struct round *round);

/* Holds a round that has ended against the model and the promises, and updates the model. */
void round_judge(const struct round *round);

#endif
