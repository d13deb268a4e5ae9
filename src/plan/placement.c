#include "plan/placement.h"

#include <assert.h>

/* Giving back the pages of a smaller seed costs more than they are worth. */
enum { SMALLEST_DISCARD = 1 << 20 };

static const struct yk_memory HOST_MEMORY = {YK_HOST, 0};

static struct yk_region tracked(const struct yk_use *use)
{
    bool widened;
    return yk_region_tracked(&use->region, &widened);
}

struct yk_buffer_entry *yk_placement_buffer(const struct yk_planner *planner, uint64_t id)
{
    struct yk_buffer_entry *buffer = yk_table_find(&planner->buffers, id);
    assert(buffer);
    return buffer;
}

/* Emits an instruction about all of a buffer, after every use of its replica if there is one. */
static uint64_t emit_whole(struct yk_planner *planner, enum yk_operation operation,
                           const struct yk_buffer_entry *buffer, struct yk_memory memory)
{
    struct yk_use whole = {buffer->id, yk_region_of(0, buffer->size), YK_ACCESS_OVERWRITE};
    struct yk_instruction instruction = {
        .operation = operation, .device = memory.device, .use_count = 1, .uses = &whole};
    const struct yk_replica *replica = yk_directory_find_replica(buffer, memory);
    struct yk_dependencies dependencies;
    yk_dependencies_init(&dependencies, &planner->emitter, memory.node);
    if (replica)
        yk_directory_depend(replica, &whole.region, true, &dependencies);
    return yk_emitter_emit(&dependencies, &instruction);
}

struct yk_replica *yk_placement_replica(struct yk_planner *planner, struct yk_buffer_entry *buffer,
                                        struct yk_memory memory)
{
    struct yk_replica *replica = yk_directory_find_replica(buffer, memory);
    if (replica)
        return replica;
    /* The client allocates the host's copy itself, since a map returns its address at once. */
    uint64_t allocation =
        memory.node == YK_HOST ? 0 : emit_whole(planner, YK_OP_ALLOCATE, buffer, memory);
    planner->rooms[memory.node].used += buffer->size;
    replica = yk_directory_add_replica(buffer, memory, allocation);
    replica->is_lost = planner->lost_nodes[memory.node];
    return replica;
}

void yk_placement_declare(struct yk_planner *planner, const struct yk_record *record)
{
    const struct yk_use *whole = &record->uses[0];
    struct yk_buffer_entry *buffer = yk_directory_create(whole->buffer, whole->region.width);
    yk_table_insert(&planner->buffers, buffer->id, buffer);
    buffer->host_is_seed = (record->flags & YK_HOST_IS_SEED) && buffer->size >= SMALLEST_DISCARD;
    if (record->flags & YK_HOST_HAS_IT)
        yk_directory_note_write(buffer, yk_placement_replica(planner, buffer, HOST_MEMORY),
                                &whole->region, 0, &planner->emitter);
}

void yk_placement_forget(struct yk_planner *planner, uint64_t buffer)
{
    struct yk_buffer_entry *entry = yk_table_remove(&planner->buffers, buffer);
    assert(entry);
    YK_LIST_EACH (node, &entry->replicas) {
        struct yk_memory memory = YK_CONTAINER_OF(node, struct yk_replica, in_buffer)->memory;
        emit_whole(planner, YK_OP_FREE, entry, memory);
        planner->rooms[memory.node].used -= entry->size;
    }
    yk_directory_destroy(entry);
}

/* The order of the table does not matter, since nothing is emitted. */
void yk_placement_lose(struct yk_planner *planner, uint32_t node)
{
    size_t cursor = 0;
    planner->lost_nodes[node] = true;
    for (struct yk_buffer_entry *buffer; (buffer = yk_table_next(&planner->buffers, &cursor));)
        yk_directory_note_loss(buffer, node);
}

void yk_placement_settle(struct yk_planner *planner, const struct yk_record *outcome)
{
    for (uint32_t i = 0; i < outcome->use_count; i++) {
        const struct yk_use *use = &outcome->uses[i];
        if (use->access != YK_ACCESS_READ)
            continue;
        struct yk_region region = tracked(use);
        yk_directory_note_outcome(
            yk_directory_find_replica(yk_placement_buffer(planner, use->buffer), outcome->where),
            &region, outcome->subject, !(outcome->flags & YK_HAS_FAILED));
    }
}

uint64_t yk_placement_send(struct yk_planner *planner, struct yk_replica *source,
                           struct yk_use *use, struct yk_dependencies *before_receive,
                           struct yk_instruction *receive)
{
    struct yk_instruction send = {.device = source->memory.device, .use_count = 1, .uses = use};
    struct yk_dependencies before_send;
    yk_dependencies_init(&before_send, &planner->emitter, source->memory.node);
    yk_placement_depend(source, use, &before_send);
    yk_emitter_transfer(&before_send, &send, before_receive, receive);
    yk_placement_note(planner, source, use, send.number, 0);
    return send.number;
}

static void fetch(struct yk_planner *planner, uint64_t buffer, const struct yk_supply *supply,
                  struct yk_replica *target, uint64_t after)
{
    struct yk_use sent = {buffer, supply->region, YK_ACCESS_READ};
    struct yk_use received = {buffer, supply->region, YK_ACCESS_REPLACE};
    struct yk_instruction receive = {
        .device = target->memory.device, .use_count = 1, .uses = &received};
    struct yk_dependencies before_receive;
    yk_dependencies_init(&before_receive, &planner->emitter, target->memory.node);
    yk_dependencies_add(&before_receive, after, false);
    yk_directory_depend(target, &supply->region, true, &before_receive);
    yk_placement_send(planner, supply->replica, &sent, &before_receive, &receive);
    yk_directory_note_copy(target, &supply->region, receive.number, supply->replica,
                           &planner->emitter);
}

struct yk_replica *yk_placement_prepare(struct yk_planner *planner, const struct yk_use *use,
                                        struct yk_memory memory, uint64_t after,
                                        enum yk_access *access)
{
    struct yk_buffer_entry *buffer = yk_placement_buffer(planner, use->buffer);
    struct yk_replica *replica = yk_placement_replica(planner, buffer, memory);
    bool widened;
    struct yk_region region = yk_region_tracked(&use->region, &widened);
    bool needs_old_bytes = use->access != YK_ACCESS_OVERWRITE || widened;
    if (memory.node == YK_HOST)
        buffer->host_is_seed = false;
    *access = use->access;
    yk_directory_locate(buffer, &region, memory.node, replica, &planner->supplies);
    for (size_t i = 0; i < planner->supplies.count; i++) {
        const struct yk_supply *supply = &planner->supplies.items[i];
        if (supply->replica && needs_old_bytes)
            fetch(planner, buffer->id, supply, replica, after);
        else if (supply->replica)
            *access = YK_ACCESS_REPLACE;
    }
    return replica;
}

bool yk_placement_depend(const struct yk_replica *replica, const struct yk_use *use,
                         struct yk_dependencies *dependencies)
{
    struct yk_region region = tracked(use);
    bool writes = use->access != YK_ACCESS_READ;
    return yk_directory_depend(replica, &region, writes, dependencies) && !writes;
}

/* Otherwise a program's first contents would fill the host's memory for the buffer's whole life. */
static void discard_stale_seed(struct yk_planner *planner, struct yk_buffer_entry *buffer)
{
    struct yk_replica *seed = yk_directory_find_replica(buffer, HOST_MEMORY);
    if (!yk_directory_is_stale(seed))
        return;
    struct yk_region whole = yk_region_of(0, buffer->size);
    uint64_t discard = emit_whole(planner, YK_OP_DISCARD, buffer, HOST_MEMORY);
    yk_directory_note_copy(seed, &whole, discard, NULL, &planner->emitter);
    buffer->host_is_seed = false;
}

void yk_placement_note(struct yk_planner *planner, struct yk_replica *replica,
                       const struct yk_use *use, uint64_t instruction, uint64_t chain)
{
    struct yk_region region = tracked(use);
    if (use->access == YK_ACCESS_READ) {
        yk_directory_note_read(replica, &region, instruction, chain, &planner->emitter);
        return;
    }
    struct yk_buffer_entry *buffer = yk_placement_buffer(planner, use->buffer);
    yk_directory_note_write(buffer, replica, &region, instruction, &planner->emitter);
    if (buffer->host_is_seed)
        discard_stale_seed(planner, buffer);
}
