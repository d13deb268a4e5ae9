/* Payloads are cut into blocks, and a block is spread, or folded and then spread.
 *
 * Every fold takes its sources in their order, wherever it runs. So a sum has the bits of a plain
 * loop, whatever the size, the route or the placing of the data. */
#include "plan/collectives.h"

#include "plan/errands.h"
#include "plan/placement.h"

#include <assert.h>

enum {
    /* A block of this size still travels as a parcel, with no round trip. */
    SMALLEST_BLOCK = 32 * 1024,
    /* A fold's operands should stay in a core's cache. */
    LARGEST_FOLD = 512 * 1024,
    LARGEST_SPREAD = 1024 * 1024,
    /* A pipeline then spends a fifth of its time filling. */
    BLOCKS_PER_STAGE = 4,
    BLOCK_ALIGNMENT = 64,
};

struct route {
    struct yk_errands errands;
    const struct yk_collective *collective;
    struct yk_member *members;
    uint32_t member_count;
    struct yk_member **by_node; /* the members again */
    uint32_t *node_starts;      /* in that, for each node that has any, and one more */
    uint32_t node_count;
};

static uint64_t divide_up(uint64_t amount, uint64_t parts)
{
    assert(parts > 0);
    return amount / parts + (amount % parts != 0);
}

/* Of blocks that are even, and whose number is a multiple of `parts` unless they are the smallest.
 */
static uint64_t block_size(uint64_t bytes, uint64_t parts, uint64_t largest)
{
    assert(bytes > 0 && parts > 0);
    uint64_t count = divide_up(divide_up(bytes, parts), largest) * parts;
    uint64_t block = divide_up(divide_up(bytes, count), BLOCK_ALIGNMENT) * BLOCK_ALIGNMENT;
    return YK_MIN(YK_MAX(block, SMALLEST_BLOCK), bytes);
}

static struct yk_spot source_at(const struct route *route, uint32_t source, uint64_t offset)
{
    return yk_spot_in_source(&route->errands, route->collective->sources[source], offset);
}

static void deliver(struct route *route, struct yk_spot from, struct yk_member *member,
                    uint64_t offset, uint64_t size)
{
    if (from.member != member)
        yk_errands_move(&route->errands, from, yk_spot_in_target(&route->errands, member, offset),
                        size);
}

/* ---- Spreading */

/* In steps of one block. A ring takes each node once; a binomial tree keeps its root sending. */
static bool ring_is_faster(const struct route *route, uint64_t blocks)
{
    uint64_t depth = 0;
    while (UINT64_C(1) << depth < route->node_count)
        depth++;
    return blocks + route->node_count <= blocks * depth + 2;
}

/* The place, among the nodes with members, of this node or else of the next. */
static uint32_t place_of(const struct route *route, uint32_t node)
{
    assert(route->node_count > 0);
    uint32_t place = 0;
    while (place < route->node_count &&
           route->by_node[route->node_starts[place]]->memory.node < node)
        place++;
    return place % route->node_count;
}

/* Brings a block to `offset` of every target. It enters each node once, at its first member. */
static void spread(struct route *route, struct yk_spot block, uint64_t offset, uint64_t size,
                   struct yk_memory likely_home, bool in_ring)
{
    uint32_t home = yk_errands_find_home(&route->errands, block, likely_home).node;
    uint32_t root = place_of(route, home == YK_HOST ? likely_home.node : home);
    /* The host, or a node with no member, sends the block only once. */
    bool root_has_it = route->by_node[route->node_starts[root]]->memory.node == home;
    for (uint32_t step = 0; step < route->node_count; step++) {
        uint32_t parent = step == 0 ? 0
                          : in_ring ? step - 1
                                    : step - (1u << (31 - __builtin_clz(step)));
        const uint32_t *range = &route->node_starts[(root + step) % route->node_count];
        struct yk_spot from = block;
        if (step > 0 && (parent > 0 || !root_has_it))
            from = yk_spot_in_target(
                &route->errands,
                route->by_node[route->node_starts[(root + parent) % route->node_count]], offset);
        for (uint32_t i = range[0]; i < range[1]; i++) {
            deliver(route, from, route->by_node[i], offset, size);
            if (i == range[0] && (step > 0 || !root_has_it))
                from = yk_spot_in_target(&route->errands, route->by_node[i], offset);
        }
    }
}

static void broadcast(struct route *route)
{
    uint64_t bytes = route->collective->bytes;
    uint64_t block =
        block_size(bytes, (uint64_t)BLOCKS_PER_STAGE * route->node_count, LARGEST_SPREAD);
    bool in_ring = ring_is_faster(route, divide_up(bytes, block));
    for (uint64_t at = 0; at < bytes; at += block)
        spread(route, source_at(route, 0, at), at, YK_MIN(block, bytes - at),
               route->members->memory, in_ring);
}

/* One ring for each source keeps every link busy, so only parcels are better off in trees. */
static void all_gather(struct route *route)
{
    uint64_t bytes = route->collective->bytes, block = block_size(bytes, 1, LARGEST_SPREAD);
    for (uint64_t at = 0; at < bytes; at += block)
        for (uint32_t i = 0; i < route->member_count; i++)
            spread(route, source_at(route, i, at), i * bytes + at, YK_MIN(block, bytes - at),
                   route->members[i].memory, bytes > SMALLEST_BLOCK);
}

/* ---- Folding */

/* In a chain each source is added where it lies, so no link carries more than one block at a time.
 * Otherwise all come to the member, which takes fewer steps. */
static void fold(struct route *route, uint64_t source_offset, struct yk_member *member,
                 uint64_t offset, uint64_t size, bool in_chain)
{
    struct yk_errands *errands = &route->errands;
    struct yk_spot sum = source_at(route, 0, source_offset),
                   out = yk_spot_in_target(errands, member, offset);
    for (uint32_t i = 1; i < route->collective->count; i++) {
        struct yk_spot next = source_at(route, i, source_offset);
        struct yk_memory memory =
            in_chain ? yk_errands_find_home(errands, next, member->memory) : member->memory;
        if (memory.node == YK_HOST)
            memory = member->memory;
        bool is_final = i + 1 == route->collective->count && yk_memory_is(memory, member->memory);
        sum = yk_errands_reduce(errands, memory, sum, next, is_final ? &out : NULL, size);
    }
    deliver(route, sum, member, offset, size);
}

static void scan(struct route *route, uint64_t offset, uint64_t size)
{
    struct yk_spot sum = source_at(route, 0, offset);
    deliver(route, sum, route->members, offset, size);
    for (uint32_t i = 1; i < route->member_count; i++) {
        struct yk_member *member = &route->members[i];
        struct yk_spot out = yk_spot_in_target(&route->errands, member, offset);
        sum = yk_errands_reduce(&route->errands, member->memory, sum, source_at(route, i, offset),
                                &out, size);
    }
}

static uint64_t fold_size(const struct yk_collective *it)
{
    uint64_t parts = it->kind == YK_ALL_REDUCE       ? it->count
                     : it->kind == YK_REDUCE_SCATTER ? 1
                                                     : (uint64_t)BLOCKS_PER_STAGE * it->count;
    return block_size(it->bytes, parts, LARGEST_FOLD);
}

static void reduce(struct route *route)
{
    const struct yk_collective *it = route->collective;
    uint64_t bytes = it->bytes, block = fold_size(it);
    bool fills_pipeline = divide_up(bytes, block) >= it->count;
    /* On the spanning device, only the member that has the targets has made room. */
    bool in_chain = fills_pipeline && route->errands.planner->shelf_count == 0;
    yk_errands_reserve(&route->errands, block);
    for (uint64_t at = 0; at < bytes; at += block) {
        uint64_t size = YK_MIN(block, bytes - at);
        struct yk_member *owner = &route->members[at / block % route->member_count];
        if (it->kind == YK_SCAN) {
            scan(route, at, size);
        } else if (it->kind == YK_REDUCE) {
            fold(route, at, owner, at, size, in_chain);
        } else if (it->kind == YK_ALL_REDUCE) {
            fold(route, at, owner, at, size, false);
            spread(route, yk_spot_in_target(&route->errands, owner, at), at, size, owner->memory,
                   fills_pipeline);
        } else {
            for (uint32_t j = 0; j < it->count; j++)
                fold(route, j * bytes + at, &route->members[j], at, size, false);
        }
    }
}

/* ---- Pieces that have one source and one target. A link pipelines each by itself. */

static void deal(struct route *route)
{
    const struct yk_collective *it = route->collective;
    uint64_t *filled = yk_alloc_array(route->member_count, sizeof *filled);
    for (uint32_t i = 0; i < yk_collective_source_count(it); i++) {
        uint64_t taken = 0;
        for (uint32_t j = 0; j < route->member_count; j++) {
            uint64_t size = it->sizes ? it->sizes[(size_t)i * it->count + j] : it->bytes;
            if (size > 0) /* a buffer that has no use in the record may be forgotten by now */
                deliver(route, source_at(route, i, taken), &route->members[j], filled[j], size);
            taken += size;
            filled[j] += size;
        }
    }
    free(filled);
}

/* ---- Room */

uint64_t yk_collectives_scratch(const struct yk_collective *it)
{
    return it->kind >= YK_REDUCE && it->count > 1 && it->bytes > 0
               ? yk_errands_scratch_size(fold_size(it))
               : 0;
}

/* What the member adds to its node, beyond those before it. */
static uint64_t growth_for(const struct yk_planner *planner, const struct yk_collective *it,
                           uint32_t member)
{
    struct yk_memory memory = it->memories[member];
    uint64_t id = it->targets[member].buffer;
    if (yk_collective_target_bytes(it, member) == 0)
        return 0;
    const struct yk_buffer_entry *buffer = yk_placement_buffer(planner, id);
    bool needs_scratch = it->kind >= YK_REDUCE && it->count > 1;
    bool needs_replica = !yk_directory_find_replica(buffer, memory);
    for (uint32_t i = 0; i < member && (needs_scratch || needs_replica); i++) {
        if (!yk_memory_is(it->memories[i], memory))
            continue;
        needs_scratch = false;
        needs_replica &= it->targets[i].buffer != id || yk_collective_target_bytes(it, i) == 0;
    }
    return (needs_replica ? buffer->size : 0) +
           (needs_scratch ? yk_errands_scratch_growth(planner, memory, fold_size(it)) : 0);
}

struct yk_shortfall yk_collectives_shortfall(const struct yk_planner *planner,
                                             const struct yk_collective *collective)
{
    uint32_t count = yk_collective_target_count(collective);
    for (uint32_t i = 0; i < count; i++) {
        uint32_t node = collective->memories[i].node, first = 0;
        if (planner->rooms[node].limit == UINT64_MAX)
            continue;
        while (collective->memories[first].node != node)
            first++;
        uint64_t added = 0;
        for (uint32_t j = i; first == i && j < count; j++)
            if (collective->memories[j].node == node)
                added += growth_for(planner, collective, j);
        if (added > 0 && !yk_room_takes(planner->rooms[node], added))
            return (struct yk_shortfall){node, added};
    }
    return (struct yk_shortfall){0};
}

/* ---- The whole */

static int compare_members(const void *left, const void *right)
{
    const struct yk_member *a = *(struct yk_member *const *)left,
                           *b = *(struct yk_member *const *)right;
    if (a->memory.node != b->memory.node)
        return a->memory.node < b->memory.node ? -1 : 1;
    return (a > b) - (a < b); /* their order in the call */
}

static void enrol_members(struct route *route, struct yk_point start)
{
    const struct yk_collective *it = route->collective;
    struct yk_emitter *emitter = &route->errands.planner->emitter;
    uint32_t count = route->member_count = yk_collective_target_count(it);
    route->members = yk_alloc_array(count, sizeof *route->members);
    route->by_node = yk_alloc_array(count, sizeof *route->by_node);
    route->node_starts = yk_alloc_array((size_t)count + 1, sizeof *route->node_starts);
    for (uint32_t i = 0; i < count; i++) {
        struct yk_member *member = route->by_node[i] = &route->members[i];
        member->memory = it->memories[i];
        member->target = it->targets[i];
        yk_dependencies_init(&member->writes, emitter, member->memory.node);
        yk_dependencies_add_point(&member->writes, start, true);
        member->start =
            member->writes.count > 0 ? yk_dependency_number(member->writes.items[0]) : 0;
    }
    qsort(route->by_node, count, sizeof *route->by_node, compare_members);
    for (uint32_t i = 0; i < count; i++)
        if (i == 0 || route->by_node[i]->memory.node != route->by_node[i - 1]->memory.node)
            route->node_starts[route->node_count++] = i;
    route->node_starts[route->node_count] = count;
}

/* If the host sends, it reports: the loss of a node must not end the command, and so let the
 * program free its memory, while the host is still reading that. */
static struct yk_point conclude(struct route *route, uint32_t node, uint32_t flags)
{
    struct yk_dependencies *all = &route->errands.host_sends;
    if (all->count == 0)
        yk_dependencies_init(all, all->emitter, node);
    for (uint32_t i = 0; i < route->member_count; i++) {
        struct yk_dependencies *writes = &route->members[i].writes;
        yk_dependencies_add_point(all, (struct yk_point){writes->node, yk_emitter_join(writes)},
                                  true);
    }
    struct yk_instruction join = {.operation = YK_OP_JOIN, .flags = flags};
    return (struct yk_point){all->node, yk_emitter_emit(all, &join)};
}

struct yk_point yk_collectives_plan(struct yk_planner *planner,
                                    const struct yk_collective *collective, struct yk_point start,
                                    uint32_t flags)
{
    struct route route = {.errands = {.planner = planner, .reduction = collective->reduction},
                          .collective = collective};
    yk_dependencies_init(&route.errands.host_sends, &planner->emitter, YK_HOST);
    enrol_members(&route, start);
    enum yk_collective_kind kind = collective->bytes == 0 ? YK_ALL_TO_ALL : collective->kind;
    if (kind == YK_BROADCAST)
        broadcast(&route);
    else if (kind == YK_ALL_GATHER)
        all_gather(&route);
    else if (kind >= YK_REDUCE)
        reduce(&route);
    else
        deal(&route);
    struct yk_point done = conclude(&route, start.node, flags);
    free(route.node_starts);
    free(route.by_node);
    free(route.members);
    return done;
}
