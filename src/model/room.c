#include "model/room.h"

#include "base/alloc.h"

#include <inttypes.h>

char *yk_room_explain(struct yk_room room, uint64_t refused, bool is_nodes_limit)
{
    return yk_format("%" PRIu64 " bytes do not fit in the memory limit of %" PRIu64
                     ", of which %" PRIu64 " are in use; %s, or raise --memory-limit%s",
                     refused, room.limit, room.used,
                     refused > room.limit ? "use smaller buffers" : "release some buffers",
                     is_nodes_limit ? " of that node's yoke serve" : "");
}
