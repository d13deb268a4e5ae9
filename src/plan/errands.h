/* The steps that collectives are made of. Bytes go from wherever they are straight into another
 * buffer, with no replica of their own buffer on the way. The directory orders the steps, so
 * whatever forwards a block waits for just that block, and pipelines come about by themselves.
 *
 * Every step that fails poisons what it was to write, or the next would pass old bytes on. */
#ifndef YK_PLAN_ERRANDS_H
#define YK_PLAN_ERRANDS_H

#include "plan/planner.h"

/* One target of a collective. */
struct yk_member {
    struct yk_memory memory;
    struct yk_start target;
    uint64_t start; /* the instruction of its node that lets the collective write */
    struct yk_dependencies writes;
};

struct yk_errands {
    struct yk_planner *planner;
    struct yk_reduction reduction;
    struct yk_dependencies host_sends;
};

/* Where some bytes begin. */
struct yk_spot {
    struct yk_buffer_entry *buffer;
    uint64_t offset;
    struct yk_replica *replica; /* NULL for wherever the directory finds them */
    struct yk_member *member;   /* if they are its target's */
};

struct yk_spot yk_spot_in_source(const struct yk_errands *errands, struct yk_start source,
                                 uint64_t offset);
struct yk_spot yk_spot_in_target(struct yk_errands *errands, struct yk_member *member,
                                 uint64_t offset);

/* The memory that has the first of these bytes, or `otherwise`, which also wins where it can. */
struct yk_memory yk_errands_find_home(struct yk_errands *errands, struct yk_spot spot,
                                      struct yk_memory otherwise);

void yk_errands_move(struct yk_errands *errands, struct yk_spot from, struct yk_spot to,
                     uint64_t size);

/* Before the first reduction of blocks that are this large. */
void yk_errands_reserve(struct yk_errands *errands, uint64_t block);
void yk_errands_drop_scratch(struct yk_planner *planner);

uint64_t yk_errands_scratch_size(uint64_t block);

/* What that would add to a memory that then reduces. */
uint64_t yk_errands_scratch_growth(const struct yk_planner *planner, struct yk_memory memory,
                                   uint64_t block);

/* Reduces two blocks in `memory`, and returns the result. That is `out`, which must lie there; or
 * without one, scratch that lasts until the next call has used it. */
struct yk_spot yk_errands_reduce(struct yk_errands *errands, struct yk_memory memory,
                                 struct yk_spot first, struct yk_spot second,
                                 const struct yk_spot *out, uint64_t size);

#endif
