/* How fast the members' links are, from the transfers that they have carried. */
#include "divide/crew.h"

enum {
    /* Older flows count half after this much more. */
    FLOW_MEMORY_BYTES = 256 << 20,
    FAR_NS_PER_BYTE = 8,
    TELLING_FAR_BYTES = 16 << 20,
};

/* The first of the node's members; the crew's count for the host. */
static uint32_t member_on(const struct yk_crew *crew, uint32_t node)
{
    uint32_t member = 0;
    while (member < crew->count && yk_crew_memory(crew, member).node != node)
        member++;
    return member;
}

static void add_flow(struct yk_crew *crew, uint32_t node, uint64_t bytes, uint64_t time)
{
    for (uint32_t i = 0; i < crew->count; i++) {
        struct yk_crew_member *member = &crew->members[i];
        if (yk_crew_memory(crew, i).node != node)
            continue;
        unsigned halvings = member->flowed_bytes > FLOW_MEMORY_BYTES;
        member->flowed_bytes = (member->flowed_bytes >> halvings) + bytes;
        member->flow_time = (member->flow_time >> halvings) + time;
    }
}

static void take_back(struct yk_crew *crew, const struct yk_burst *burst)
{
    for (uint32_t i = 0; i < crew->count; i++) {
        struct yk_crew_member *member = &crew->members[i];
        if (yk_crew_memory(crew, i).node != burst->receiver)
            continue;
        member->flowed_bytes -= YK_MIN(member->flowed_bytes, burst->bytes);
        member->flow_time -= YK_MIN(member->flow_time, burst->end - burst->start);
        member->flow_time *= member->flowed_bytes > 0;
    }
}

/* Transfers that leave one sender together share its link, so each takes as long as all. Their time
 * counts once, and says nothing of the receivers' links. Only one machine's clocks can show that.
 */
void yk_crew_note_flow(struct yk_crew *crew, uint32_t from_node, uint32_t to_node, uint64_t bytes,
                       uint64_t start, uint64_t end)
{
    uint32_t sender = member_on(crew, from_node), receiver = member_on(crew, to_node);
    struct yk_burst alone = {0};
    struct yk_burst *burst =
        sender < crew->count ? &crew->members[sender].burst : &crew->host_burst;
    if (receiver < crew->count && crew->members[receiver].is_far)
        burst = &alone;
    if (start >= burst->end || end <= burst->start)
        *burst = (struct yk_burst){.start = start, .end = start, .receiver = to_node};
    if (burst->receiver != to_node && !burst->is_shared) {
        take_back(crew, burst);
        burst->is_shared = true;
    }
    uint64_t before = burst->end - burst->start;
    burst->start = YK_MIN(burst->start, start);
    burst->end = YK_MAX(burst->end, end);
    burst->bytes += bytes;
    uint64_t added = burst->end - burst->start - before;
    add_flow(crew, from_node, bytes, added);
    if (!burst->is_shared && to_node != from_node)
        add_flow(crew, to_node, bytes, added);
}

/* Buffers along the way swallow a few small transfers at once, so a guess makes up for what the
 * link has not shown yet. */
static uint64_t far_time(const struct yk_crew_member *member, uint64_t bytes)
{
    uint64_t unseen = TELLING_FAR_BYTES - YK_MIN(TELLING_FAR_BYTES, member->flowed_bytes);
    return yk_scale(bytes, member->flow_time + unseen * FAR_NS_PER_BYTE,
                    member->flowed_bytes + unseen);
}

/* A link that has carried nothing yet counts as the best member's, and as no more than 1 GB/s. One
 * to another machine counts as those that are known, or else as 1 Gbit/s. */
uint64_t yk_crew_flow_time(const struct yk_crew *crew, uint32_t member, uint64_t bytes)
{
    const struct yk_crew_member *known = &crew->members[member];
    if (known->is_far) {
        for (uint32_t i = 0; known->flowed_bytes == 0 && i < crew->count; i++)
            if (crew->members[i].is_far)
                known = &crew->members[i];
        return far_time(known, bytes);
    }
    if (known->flowed_bytes > 0)
        return yk_scale(bytes, known->flow_time, known->flowed_bytes);
    return YK_MAX(bytes, yk_scale(bytes, crew->members->flow_time, crew->members->flowed_bytes));
}
