/* What a client holds of one node's memory, and may hold. */
#ifndef YK_MODEL_ROOM_H
#define YK_MODEL_ROOM_H

#include <stdbool.h>
#include <stdint.h>

struct yk_room {
    uint64_t limit; /* UINT64_MAX for none */
    uint64_t used;
};

static inline bool yk_room_takes(struct yk_room room, uint64_t size)
{
    return room.used <= room.limit && size <= room.limit - room.used;
}

/* A line for the user, which the caller frees. */
char *yk_room_explain(struct yk_room room, uint64_t refused, bool is_nodes_limit);

#endif
