/* Numbers the instructions of each node, and hands them to whoever carries them there. */
#ifndef YK_PLAN_EMITTER_H
#define YK_PLAN_EMITTER_H

#include "model/record.h"

/* A tag is made of its record's number and its place among that record's transfers, so a planner
 * that skips records still agrees with the others. The tags between two of them are left free. */
enum { YK_TAG_STEP = 128, YK_TAG_RECORD_SHIFT = 32 };

/* The instruction and what it points to last only for the call. */
typedef void yk_instruction_sink(void *owner, uint32_t node,
                                 const struct yk_instruction *instruction);

struct yk_emitter {
    yk_instruction_sink *sink;
    void *owner;
    uint64_t *last_numbers; /* for each node */
    uint64_t last_tag;
    uint64_t record; /* the one being planned */
};

/* What the next instruction of one node will wait for. Any number may be added: when there are too
 * many for one instruction, a join stands for those so far. */
struct yk_dependencies {
    struct yk_emitter *emitter;
    uint32_t node, count;
    uint64_t items[YK_MAX_DEPENDENCIES];
};

void yk_dependencies_init(struct yk_dependencies *dependencies, struct yk_emitter *emitter,
                          uint32_t node);

/* Number 0 adds nothing. */
void yk_dependencies_add(struct yk_dependencies *dependencies, uint64_t number, bool strict);

/* For a point on another node, emits a signal there and its receipt here. */
void yk_dependencies_add_point(struct yk_dependencies *dependencies, struct yk_point point,
                               bool strict);

/* Fills in the instruction's number, record and dependencies, emits it, and returns the number. */
uint64_t yk_emitter_emit(struct yk_dependencies *dependencies, struct yk_instruction *instruction);
uint64_t yk_emitter_join(struct yk_dependencies *dependencies);

/* Emits the two ends of a transfer, whose numbers the instructions then have. */
void yk_emitter_transfer(struct yk_dependencies *before_send, struct yk_instruction *send,
                         struct yk_dependencies *before_receive, struct yk_instruction *receive);

#endif
