/* What a planner tells one node to do. The host is node 0. */
#ifndef YK_MODEL_INSTRUCTION_H
#define YK_MODEL_INSTRUCTION_H

#include "model/image.h"
#include "model/launch.h"
#include "model/reduction.h"
#include "model/region.h"

enum {
    YK_HOST = 0,
    /* The host's device 0 is the copy that the program can map. This one is the client's own. */
    YK_HOST_STORE = 1,
    YK_MAX_DEVICES = 4096, /* on one node, with the sub-devices */
    YK_MAX_DEPENDENCIES = 64,
    YK_MAX_PATTERN_BYTES = 128,
    YK_COLOUR_BYTES = 16,
    YK_LANES_PER_DEVICE = 64,
};

/* The buffer number that stands for the program's own memory in a read or a write. */
#define YK_USER_MEMORY UINT64_C(0)

enum yk_access {
    YK_ACCESS_READ,
    YK_ACCESS_UPDATE,    /* reads, and may write any of the bytes */
    YK_ACCESS_OVERWRITE, /* certainly writes every byte */
    /* Overwrites where the old bytes were never fetched, so they are lost even if it never runs.
     * Only planners make these. */
    YK_ACCESS_REPLACE,
    /* Touches nothing. It is what a kernel's argument points to, and other uses say the rest. */
    YK_ACCESS_VIEW,
};

static inline bool yk_access_writes(enum yk_access access)
{
    return access != YK_ACCESS_READ && access != YK_ACCESS_VIEW;
}

struct yk_use {
    uint64_t buffer; /* always a root buffer */
    struct yk_region region;
    enum yk_access access;
};

enum yk_operation {
    YK_OP_JOIN,     /* does nothing, once its dependencies have ended */
    YK_OP_ALLOCATE, /* uses[0], whole */
    YK_OP_FREE,     /* uses[0], whole */
    YK_OP_SEND,     /* uses[0] to `peer`; with no use, only its own status */
    YK_OP_RECEIVE,  /* what `peer` sends under the same tag */
    YK_OP_COPY,     /* uses[0] to uses[1] */
    YK_OP_FILL,     /* uses[0] with `pattern` */
    YK_OP_LAUNCH,
    YK_OP_TURN,    /* host: ends when everything that `record` waits for has ended, anywhere */
    YK_OP_DISCARD, /* host: the bytes of uses[0] are stale, and their pages may go */
    YK_OP_PAINT,   /* part of images[0] with the colour in `pattern`, as its driver rounds that */
    /* The run uses[0] becomes zeros, or uses[1], or the `reduction` of uses[1] and uses[2]. It has
     * no lane, since a CPU's node does it by itself. */
    YK_OP_COMBINE,
    /* Host: uses[1] has copies of the run uses[0], one after another. Each piece of `grain` bytes
     * that one of them has changed is taken from there. */
    YK_OP_MERGE,
    YK_OP_COUNT,
};

enum yk_instruction_flags {
    YK_REPORTS = 1,  /* its end, with its status, is the end of `record` */
    YK_OBSERVED = 2, /* somebody may be waiting for just this one */
    YK_TIMED = 4,
    YK_TRACED = 8, /* the client wants to know when it did its work; no planner sets this */
};

/* A dependency is an earlier instruction of the same node. A strict one also passes on its failure,
 * and then the dependant does not start. */
static inline uint64_t yk_dependency(uint64_t number, bool strict)
{
    return number << 1 | strict;
}

static inline uint64_t yk_dependency_number(uint64_t dependency)
{
    return dependency >> 1;
}

static inline bool yk_dependency_is_strict(uint64_t dependency)
{
    return dependency & 1;
}

struct yk_instruction {
    uint64_t number; /* ascending on each node, from 1 */
    uint64_t record;
    enum yk_operation operation;
    uint32_t flags;
    uint32_t device;
    /* 0, or one of the device's in-order queues, from 1. What is handed to a lane runs and ends in
     * that order, so an instruction need not wait for a dependency that is ahead of it there. */
    uint32_t lane;
    uint32_t dependency_count, use_count, image_count;
    uint32_t peer, grain;
    uint64_t tag;
    struct yk_reduction reduction;
    uint64_t *dependencies;
    struct yk_use *uses;
    struct yk_image *images; /* of a LAUNCH or a PAINT */
    struct yk_span pattern;
    struct yk_launch launch;
};

/* Odd lanes are the ones that time their work, which can slow a driver down. */
static inline bool yk_lane_is_timed(uint32_t lane)
{
    return lane & 1;
}

/* Whether the fields agree with the operation and are within their limits. It says nothing of
 * whether the buffers, kernel or peer exist. */
bool yk_instruction_is_well_formed(const struct yk_instruction *instruction);

#endif
