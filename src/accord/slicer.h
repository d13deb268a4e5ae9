/* Stands between the planner of a copy and its engines. The plan is the central one, for a single
 * host. Of that, the slicer passes on the instructions of the copy's own node as they are, and
 * makes the host's fit a host that is one of many:
 *
 * - What the host sends to a node comes from the copy beside that node.
 * - Bytes for the host go to that copy, and from there along the tree to all others.
 * - A signal for the host goes no further than that copy. The rounds tell the others.
 *
 * In a dry run nodes have no copy, and transfers with those do nothing. Pure. */
#ifndef YK_ACCORD_SLICER_H
#define YK_ACCORD_SLICER_H

#include "base/copies.h"
#include "plan/emitter.h"

/* The planner's host instruction n becomes those up to n times this, and ends with the last. */
enum { YK_SLICER_STEP = 256 };

struct yk_slicer {
    struct yk_copies copies;
    uint64_t piece; /* bytes pass through the tree in pieces of at least this size */
    /* Gets the instructions of the host and of node `copies.self`. The peer of a host's transfer is
     * that node, or else the copy of that number. */
    yk_instruction_sink *sink;
    void *owner;
};

void yk_slicer_take(const struct yk_slicer *slicer, uint32_t node,
                    const struct yk_instruction *instruction);

#endif
