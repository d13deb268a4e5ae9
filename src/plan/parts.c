/* A part waits only for its bytes and for the command's wait list. The directory keeps the order of
 * the queue wherever that can be seen, so members run ahead of each other, and a transfer starts as
 * soon as its bytes are made. The host hears from every memory, and reports the command. */
#include "plan/parts.h"

#include "plan/commands.h"
#include "plan/placement.h"

enum {
    PASSED_BLOCK = 1 << 20,
    SHORTEST_PASSED_BLOCK = 256 << 10,
    FEWEST_PASSED_BLOCKS = 8,
    MOST_PASSED_BLOCKS = 64
};

struct placed_part {
    const struct yk_record *part;
    struct yk_use *uses; /* with the access that the instruction carries */
    uint64_t number;
};

bool yk_parts_is_passed(const struct yk_record *parts, uint32_t count, uint32_t index,
                        const struct yk_use *use)
{
    return count > 2 && use->access == YK_ACCESS_READ && use->region.width >= YK_SMALLEST_PASSED &&
           yk_record_has_use(&parts[index > 0 ? index - 1 : 1], use);
}

static struct yk_replica *replica_for(const struct yk_planner *planner, const struct yk_use *use,
                                      struct yk_memory memory)
{
    return yk_directory_find_replica(yk_placement_buffer(planner, use->buffer), memory);
}

/* What several members read is passed from each to the next, block by block, so that it takes about
 * as long as one transfer and no link carries it twice. */
static void pass_along(struct yk_planner *planner, const struct yk_record *record, uint32_t index,
                       const struct yk_use *use)
{
    const struct yk_record *part = &record->parts[index];
    struct yk_replica *target =
        yk_placement_replica(planner, yk_placement_buffer(planner, use->buffer), part->where);
    struct yk_replica *before = index > 0 ? replica_for(planner, use, part[-1].where) : NULL;
    struct yk_supplies *supplies = &planner->supplies;
    yk_directory_locate(target->buffer, &use->region, part->where.node, target, supplies);
    for (size_t i = 0; i < supplies->count; i++) {
        struct yk_supply whole = supplies->items[i];
        uint64_t size = yk_region_bytes(&whole.region);
        if (!whole.replica || size < YK_SMALLEST_PASSED || whole.region.rows > 1)
            continue;
        if (before && whole.replica->memory.node != part->where.node &&
            yk_directory_holds(before, &whole.region))
            whole.replica = before;
        uint64_t step = YK_MIN(PASSED_BLOCK, size / FEWEST_PASSED_BLOCKS);
        step = YK_MAX(YK_MAX(step, SHORTEST_PASSED_BLOCK), size / MOST_PASSED_BLOCKS);
        for (uint64_t done = 0; done < size; done += step) {
            struct yk_supply block = {
                whole.replica, yk_region_of(whole.region.offset + done, YK_MIN(step, size - done))};
            yk_directory_note_copy(target, &block.region,
                                   yk_placement_carry(planner, &block, target, 0), block.replica,
                                   &planner->emitter);
        }
    }
}

/* Every part must get the bytes as they were before the command, so this comes before any write is
 * noted. Overwrites come last, since what the others fetch spares them from being replacements. */
static void fetch_all(struct yk_planner *planner, const struct yk_record *record,
                      struct placed_part *placed)
{
    enum yk_access access;
    for (uint32_t i = 0; i < record->merge_count; i++)
        yk_placement_prepare(planner, &record->merges[i].use, YK_STORE_MEMORY, 0, &access);
    for (uint32_t i = 0; i < record->part_count; i++)
        for (uint32_t u = 0; u < record->parts[i].use_count; u++)
            if (yk_parts_is_passed(record->parts, record->part_count, i, &record->parts[i].uses[u]))
                pass_along(planner, record, i, &record->parts[i].uses[u]);
    for (int overwrites = 0; overwrites < 2; overwrites++) {
        for (uint32_t i = 0; i < record->part_count; i++) {
            const struct yk_record *part = placed[i].part;
            for (uint32_t u = 0; u < part->use_count; u++)
                if ((part->uses[u].access == YK_ACCESS_OVERWRITE) == overwrites)
                    yk_placement_prepare(planner, &part->uses[u], part->where, 0,
                                         &placed[i].uses[u].access);
        }
    }
}

static void emit_part(struct yk_planner *planner, struct placed_part *placed, uint64_t turn,
                      struct yk_dependencies *dependencies)
{
    const struct yk_record *part = placed->part;
    struct yk_instruction work = yk_commands_work_of(part);
    work.use_count = part->use_count;
    work.uses = placed->uses;
    for (uint32_t i = 0; i < work.use_count; i++)
        if (yk_placement_depend(replica_for(planner, &work.uses[i], part->where), &work.uses[i],
                                dependencies))
            planner->doubt = (struct yk_doubt){true, part->where};
    if (part->kind == YK_RECORD_WRITE)
        yk_commands_send_user_memory(part, turn, dependencies, &work);
    else
        yk_emitter_emit(dependencies, &work);
    for (uint32_t i = 0; i < work.use_count; i++)
        yk_placement_note(planner, replica_for(planner, &work.uses[i], part->where), &work.uses[i],
                          work.number, 0);
    placed->number = work.number;
}

/* The parts of one memory. In the queue's own, the first keeps the command's place in the queue. */
static void emit_neighbours(struct yk_planner *planner, const struct yk_record *record,
                            struct placed_part *placed, uint32_t count, uint64_t turn)
{
    struct yk_memory memory = placed->part->where;
    struct yk_dependencies wait_list;
    yk_dependencies_init(&wait_list, &planner->emitter, memory.node);
    for (uint32_t i = 0; i < record->edge_count; i++)
        if (record->edges[i].strict)
            yk_dependencies_add_point(&wait_list, record->edges[i].place.done, true);
    for (uint32_t i = 0; i < count; i++) {
        struct yk_dependencies dependencies = wait_list;
        for (uint32_t e = 0; i == 0 && e < record->edge_count; e++)
            if (!record->edges[e].strict && yk_memory_is(memory, record->where))
                yk_dependencies_add_point(&dependencies, record->edges[e].place.order, false);
        emit_part(planner, &placed[i], turn, &dependencies);
    }
}

static void signal_host(const struct placed_part *placed, uint32_t count,
                        struct yk_dependencies *ends)
{
    struct yk_dependencies there, here;
    struct yk_instruction signal = {0}, receipt = {0};
    yk_dependencies_init(&there, ends->emitter, placed->part->where.node);
    yk_dependencies_init(&here, ends->emitter, YK_HOST);
    for (uint32_t i = 0; i < count; i++)
        yk_dependencies_add(&there, placed[i].number, true);
    yk_emitter_transfer(&there, &signal, &here, &receipt);
    yk_dependencies_add(ends, receipt.number, true);
}

static uint32_t list_writers(const struct yk_record *record, const struct yk_merge *merge,
                             struct yk_memory *writers)
{
    uint32_t count = 0;
    for (uint32_t i = 0; i < record->part_count; i++)
        if (yk_record_has_use(&record->parts[i], &merge->use) &&
            (count == 0 || !yk_memory_is(writers[count - 1], record->parts[i].where)))
            writers[count++] = record->parts[i].where;
    return count;
}

static void collect_copy(struct yk_planner *planner, struct yk_use run, struct yk_memory writer,
                         struct yk_replica *copies, uint64_t offset)
{
    struct yk_use slot = {copies->buffer->id, yk_region_of(offset, run.region.width),
                          YK_ACCESS_REPLACE};
    struct yk_instruction receive = {.device = YK_HOST_STORE, .use_count = 1, .uses = &slot};
    struct yk_dependencies before;
    yk_dependencies_init(&before, &planner->emitter, YK_HOST);
    yk_placement_depend(copies, &slot, &before);
    run.access = YK_ACCESS_READ;
    yk_placement_send(planner, replica_for(planner, &run, writer), &run, &before, &receive);
    yk_placement_note(planner, copies, &slot, receive.number, 0);
}

/* The store still has the old bytes, though the directory counts them stale by now. A copy that
 * fails is poisoned, and so is then the result. */
static uint64_t emit_merge(struct yk_planner *planner, const struct yk_record *record,
                           const struct yk_merge *merge)
{
    struct yk_memory *writers = yk_alloc_array(record->part_count, sizeof *writers);
    uint32_t count = list_writers(record, merge, writers);
    uint64_t width = merge->use.region.width;
    struct yk_buffer_entry *copies =
        yk_directory_create(yk_placement_new_alias(planner), count * width);
    yk_table_insert(&planner->buffers, copies->id, copies);
    struct yk_replica *replicas[] = {replica_for(planner, &merge->use, YK_STORE_MEMORY),
                                     yk_placement_replica(planner, copies, YK_STORE_MEMORY)};
    for (uint32_t i = 0; i < count; i++)
        collect_copy(planner, merge->use, writers[i], replicas[1], i * width);
    free(writers);

    struct yk_use uses[] = {merge->use,
                            {copies->id, yk_region_of(0, copies->size), YK_ACCESS_READ}};
    struct yk_instruction instruction = {.operation = YK_OP_MERGE,
                                         .device = YK_HOST_STORE,
                                         .grain = merge->grain,
                                         .use_count = 2,
                                         .uses = uses};
    struct yk_dependencies before;
    yk_dependencies_init(&before, &planner->emitter, YK_HOST);
    for (size_t i = 0; i < 2; i++)
        yk_placement_depend(replicas[i], &uses[i], &before);
    yk_emitter_emit(&before, &instruction);
    for (size_t i = 0; i < 2; i++)
        yk_placement_note(planner, replicas[i], &uses[i], instruction.number, 0);
    yk_placement_forget(planner, copies->id);
    return instruction.number;
}

/* One allocation, with the uses after the parts. */
static struct placed_part *copy_parts(const struct yk_record *record)
{
    size_t use_count = 0;
    for (uint32_t i = 0; i < record->part_count; i++)
        use_count += record->parts[i].use_count;
    struct placed_part *placed =
        yk_alloc(record->part_count * sizeof *placed + use_count * sizeof(struct yk_use));
    struct yk_use *uses = (struct yk_use *)(placed + record->part_count);
    for (uint32_t i = 0; i < record->part_count; i++) {
        const struct yk_record *part = placed[i].part = &record->parts[i];
        placed[i].uses = uses;
        for (uint32_t u = 0; u < part->use_count; u++)
            *uses++ = part->uses[u];
    }
    return placed;
}

struct yk_place yk_parts_plan(struct yk_planner *planner, const struct yk_record *record)
{
    struct placed_part *placed = copy_parts(record);
    /* Its times start when the host hears that the command before it has ended. */
    if (record->flags & YK_TIMED)
        yk_commands_stand_in(planner, record);
    fetch_all(planner, record, placed);
    uint64_t turn = record->kind == YK_RECORD_WRITE && !(record->flags & YK_SOURCE_READY)
                        ? yk_commands_emit_turn(planner, record)
                        : 0;
    struct yk_point order = {record->where.node, 0};
    struct yk_dependencies ends;
    yk_dependencies_init(&ends, &planner->emitter, YK_HOST);
    for (uint32_t first = 0, end; first < record->part_count; first = end) {
        end = yk_parts_end_of_memory(record->parts, record->part_count, first);
        emit_neighbours(planner, record, &placed[first], end - first, turn);
        signal_host(&placed[first], end - first, &ends);
        if (yk_memory_is(record->parts[first].where, record->where))
            order.number = placed[first].number;
    }
    free(placed);
    for (uint32_t i = 0; i < record->merge_count; i++)
        yk_dependencies_add(&ends, emit_merge(planner, record, &record->merges[i]), true);

    struct yk_instruction end = {.operation = YK_OP_JOIN,
                                 .flags = yk_commands_reporting_flags(record)};
    struct yk_point done = {YK_HOST, yk_emitter_emit(&ends, &end)};
    if (order.number == 0)
        order = yk_commands_stand_in(planner, record);
    return (struct yk_place){done, order};
}
