/* What the directory's two files share: the value of an interval of a replica. */
#ifndef YK_PLAN_HISTORY_H
#define YK_PLAN_HISTORY_H

#include "plan/directory.h"

enum { READERS = 3 };

/* From worst to best. Bytes that are current anywhere have exactly one ORIGIN. */
enum standing {
    STALE,
    SUSPECT, /* planned, but a node was lost since, or a reader failed, or its source was suspect */
    PLANNED,
    CONFIRMED,
    ORIGIN,
};

struct history {
    uint64_t standing;
    uint64_t fetched_for; /* the record, while it is SUSPECT or PLANNED; else 0 */
    uint64_t writer;
    struct reader {
        uint64_t number, chain;
    } readers[READERS];
};

static inline struct history *history_of(const struct yk_interval *interval)
{
    return interval->value;
}

static inline struct yk_replica *replica_of(struct yk_list_node *node)
{
    return YK_CONTAINER_OF(node, struct yk_replica, in_buffer);
}

#endif
