#include "plan/planner.h"

#include "plan/attached.h"
#include "plan/collectives.h"
#include "plan/commands.h"
#include "plan/errands.h"
#include "plan/housing.h"
#include "plan/parts.h"
#include "plan/placement.h"

#include <assert.h>

enum { FEW_USES = 16 };

static const struct yk_memory HOST_MEMORY = {YK_HOST, 0};

void yk_planner_init(struct yk_planner *planner, uint32_t node_count, yk_instruction_sink *sink,
                     void *owner)
{
    *planner = (struct yk_planner){
        .emitter = {.sink = sink, .owner = owner}, .sink = sink, .owner = owner};
    planner->emitter.last_numbers = yk_alloc_array((size_t)node_count + 1, sizeof(uint64_t));
    planner->lost_nodes = yk_alloc_array((size_t)node_count + 1, sizeof *planner->lost_nodes);
    planner->rooms = yk_alloc_array((size_t)node_count + 1, sizeof *planner->rooms);
    for (uint32_t node = 0; node <= node_count; node++)
        planner->rooms[node].limit = UINT64_MAX;
}

void yk_planner_set_shelves(struct yk_planner *planner, const struct yk_shelf *shelves,
                            uint32_t count)
{
    assert(!planner->shelves);
    planner->shelves = yk_duplicate(shelves, count * sizeof *shelves);
    planner->shelf_count = count;
}

static void destroy_entry(void *buffer)
{
    yk_directory_destroy(buffer);
}

void yk_planner_free(struct yk_planner *planner)
{
    yk_table_free(&planner->buffers, destroy_entry);
    free(planner->supplies.items);
    free(planner->lost_nodes);
    free(planner->rooms);
    free(planner->shelves);
    free(planner->emitter.last_numbers);
}

static bool works_on_its_device(enum yk_record_kind kind)
{
    return kind == YK_RECORD_MARK || (kind >= YK_RECORD_WRITE && kind <= YK_RECORD_PAINT);
}

struct yk_shortfall yk_planner_shortfall(const struct yk_planner *planner,
                                         const struct yk_record *record)
{
    if (record->kind == YK_RECORD_COLLECTIVE)
        return record->flags & YK_IS_SPREAD ? yk_housing_shortfall(planner, record)
                                            : yk_collectives_shortfall(planner, record->collective);
    if ((record->flags & YK_IS_SPREAD) && works_on_its_device(record->kind))
        return yk_housing_shortfall(planner, record);
    struct yk_room room = planner->rooms[record->where.node];
    uint64_t added = 0;
    if (room.limit == UINT64_MAX || !works_on_its_device(record->kind) ||
        yk_attached_is_crossing(planner, record))
        return (struct yk_shortfall){0};
    for (uint32_t i = 0; i < record->use_count; i++) {
        const struct yk_buffer_entry *buffer = yk_placement_buffer(planner, record->uses[i].buffer);
        uint32_t first = 0;
        while (record->uses[first].buffer != buffer->id)
            first++;
        if (first == i && !yk_directory_find_replica(buffer, record->where))
            added += buffer->size;
    }
    return (struct yk_shortfall){record->where.node, yk_room_takes(room, added) ? 0 : added};
}

bool yk_planner_is_stranded(const struct yk_planner *planner, const struct yk_record *record)
{
    const struct yk_collective *collective = record->collective;
    for (uint32_t i = 0; collective && i < yk_collective_target_count(collective); i++)
        if (planner->lost_nodes[collective->memories[i].node])
            return true;
    for (uint32_t i = 0; i < record->part_count; i++)
        if (planner->lost_nodes[record->parts[i].where.node])
            return true;
    return planner->lost_nodes[record->where.node];
}

static void depend_on_edges(const struct yk_record *record, struct yk_dependencies *dependencies)
{
    for (uint32_t i = 0; i < record->edge_count; i++) {
        const struct yk_edge *edge = &record->edges[i];
        yk_dependencies_add_point(dependencies, edge->strict ? edge->place.done : edge->place.order,
                                  edge->strict);
    }
}

/* The program's memory is outside the directory, so an instruction that touches it waits until all
 * that its command waits for has ended, on every node. */
uint64_t yk_commands_emit_turn(struct yk_planner *planner, const struct yk_record *record)
{
    if (record->edge_count == 0)
        return 0;
    struct yk_instruction turn = {.operation = YK_OP_TURN};
    struct yk_dependencies none;
    yk_dependencies_init(&none, &planner->emitter, YK_HOST);
    return yk_emitter_emit(&none, &turn);
}

void yk_commands_send_user_memory(const struct yk_record *part, uint64_t turn,
                                  struct yk_dependencies *before_receive,
                                  struct yk_instruction *receive)
{
    struct yk_use source = {YK_USER_MEMORY, part->user_region, YK_ACCESS_READ};
    struct yk_instruction send = {.use_count = 1, .uses = &source};
    struct yk_dependencies before_send;
    yk_dependencies_init(&before_send, before_receive->emitter, YK_HOST);
    yk_dependencies_add(&before_send, turn, true);
    yk_emitter_transfer(&before_send, &send, before_receive, receive);
}

/* Emits the one instruction that carries a record's uses, in `memory`, after what `dependencies`
 * already has. Fetches for it wait for `turn` too. */
static uint64_t emit_with_uses(struct yk_planner *planner, const struct yk_record *record,
                               struct yk_memory memory, uint64_t turn,
                               struct yk_dependencies *dependencies,
                               struct yk_instruction *instruction)
{
    uint32_t count = record->use_count;
    struct yk_use few_uses[FEW_USES];
    struct yk_replica *few_replicas[FEW_USES];
    struct yk_use *uses = count <= FEW_USES ? few_uses : yk_alloc_array(count, sizeof *uses);
    struct yk_replica **replicas =
        count <= FEW_USES ? few_replicas : yk_alloc_array(count, sizeof *replicas);

    /* All fetches come first, since one use may need bytes that a later use shares. */
    for (uint32_t i = 0; i < count; i++) {
        uses[i] = record->uses[i];
        replicas[i] =
            yk_placement_prepare(planner, &record->uses[i], memory, turn, &uses[i].access);
    }
    for (uint32_t i = 0; i < count; i++)
        if (yk_placement_depend(replicas[i], &uses[i], dependencies))
            planner->doubt = (struct yk_doubt){true, memory};
    instruction->device = memory.device;
    instruction->use_count = count;
    instruction->uses = uses;
    if (record->kind == YK_RECORD_WRITE)
        yk_commands_send_user_memory(
            record, record->flags & YK_SOURCE_READY ? 0 : yk_commands_emit_turn(planner, record),
            dependencies, instruction);
    else
        yk_emitter_emit(dependencies, instruction);
    instruction->uses = NULL;
    uint64_t chain = memory.node == YK_HOST ? 0 : record->chain;
    for (uint32_t i = 0; i < count; i++)
        yk_placement_note(planner, replicas[i], &uses[i], instruction->number, chain);

    if (count > FEW_USES) {
        free(replicas);
        free(uses);
    }
    return instruction->number;
}

struct yk_instruction yk_commands_work_of(const struct yk_record *record)
{
    static const enum yk_operation OPERATIONS[] = {
        [YK_RECORD_MARK] = YK_OP_JOIN,     [YK_RECORD_WRITE] = YK_OP_RECEIVE,
        [YK_RECORD_COPY] = YK_OP_COPY,     [YK_RECORD_FILL] = YK_OP_FILL,
        [YK_RECORD_LAUNCH] = YK_OP_LAUNCH, [YK_RECORD_PAINT] = YK_OP_PAINT};
    return (struct yk_instruction){.operation = OPERATIONS[record->kind],
                                   .device = record->where.device,
                                   .lane = record->kind == YK_RECORD_WRITE ? 0 : record->lane,
                                   .image_count = record->image_count,
                                   .images = record->images,
                                   .pattern = record->pattern,
                                   .launch = record->launch};
}

static struct yk_place plan_in_one_place(struct yk_planner *planner, const struct yk_record *record)
{
    struct yk_instruction instruction = yk_commands_work_of(record);
    struct yk_dependencies dependencies;
    instruction.flags = yk_commands_reporting_flags(record);
    yk_dependencies_init(&dependencies, &planner->emitter, record->where.node);
    depend_on_edges(record, &dependencies);
    struct yk_point done = {record->where.node, emit_with_uses(planner, record, record->where, 0,
                                                               &dependencies, &instruction)};
    return (struct yk_place){done, done};
}

static struct yk_place plan_on_device(struct yk_planner *planner, const struct yk_record *record)
{
    if (record->flags & YK_IS_SPREAD)
        yk_housing_provide(planner, record);
    if (yk_attached_is_crossing(planner, record))
        return yk_attached_plan_crossing(planner, record);
    if (record->part_count == 0)
        return plan_in_one_place(planner, record);
    if (record->part_count > 1)
        return yk_parts_plan(planner, record);
    struct yk_record narrowed = *record;
    narrowed.use_count = record->parts->use_count;
    narrowed.uses = record->parts->uses;
    narrowed.images = record->parts->images;
    narrowed.launch = record->parts->launch;
    return plan_in_one_place(planner, &narrowed);
}

/* The device's next command need not wait for the host to get its bytes: the directory orders what
 * they share, and the gate shows their ends in queue order. A join stands in for the command in its
 * lane, and makes the node tell at once when the commands before it have ended. */
struct yk_point yk_commands_stand_in(struct yk_planner *planner, const struct yk_record *record)
{
    struct yk_instruction stand_in = {.operation = YK_OP_JOIN,
                                      .flags = YK_OBSERVED,
                                      .device = record->where.device,
                                      .lane = record->lane};
    struct yk_dependencies dependencies;
    yk_dependencies_init(&dependencies, &planner->emitter, record->where.node);
    for (uint32_t i = 0; i < record->edge_count; i++)
        yk_dependencies_add_point(&dependencies, record->edges[i].place.order, false);
    if (dependencies.count == 0)
        return (struct yk_point){0};
    return (struct yk_point){record->where.node, yk_emitter_emit(&dependencies, &stand_in)};
}

static struct yk_place place_at_host(struct yk_planner *planner, const struct yk_record *record,
                                     uint64_t done)
{
    struct yk_place place = {{YK_HOST, done}, yk_commands_stand_in(planner, record)};
    /* Profiling times of one queue must not overlap. */
    if (record->flags & YK_TIMED)
        place.order = place.done;
    return place;
}

static struct yk_place plan_touch(struct yk_planner *planner, const struct yk_record *record)
{
    bool sends_home = yk_attached_is_written(planner, record);
    struct yk_instruction touch = {.operation = YK_OP_JOIN,
                                   .flags = sends_home ? 0 : yk_commands_reporting_flags(record)};
    struct yk_dependencies dependencies;
    uint64_t turn = yk_commands_emit_turn(planner, record);
    yk_dependencies_init(&dependencies, &planner->emitter, YK_HOST);
    yk_dependencies_add(&dependencies, turn, true);
    uint64_t done = emit_with_uses(planner, record, HOST_MEMORY, turn, &dependencies, &touch);
    return place_at_host(planner, record,
                         sends_home ? yk_attached_send_home(planner, record, done) : done);
}

static struct yk_place plan_reclaim(struct yk_planner *planner, const struct yk_record *record)
{
    const struct yk_region *run = &record->uses[0].region;
    struct yk_buffer_entry *buffer = yk_placement_buffer(planner, record->uses[0].buffer);
    struct yk_replica *replica = yk_directory_find_replica(buffer, HOST_MEMORY);
    struct yk_instruction reclaim = {.operation = YK_OP_JOIN,
                                     .flags = yk_commands_reporting_flags(record)};
    struct yk_dependencies dependencies;
    uint64_t turn = yk_commands_emit_turn(planner, record);
    yk_dependencies_init(&dependencies, &planner->emitter, YK_HOST);
    yk_dependencies_add(&dependencies, turn, true);
    yk_directory_depend(replica, run, true, &dependencies);
    yk_emitter_emit(&dependencies, &reclaim);
    yk_directory_note_rewrite(buffer, replica, run, reclaim.number, &planner->emitter);
    return place_at_host(planner, record, reclaim.number);
}

/* Brings one supply to `target` in the program's memory. Bytes that nobody wrote read as zeros. */
static uint64_t deliver(struct yk_planner *planner, const struct yk_record *record,
                        const struct yk_supply *supply, struct yk_region target, uint64_t turn,
                        uint32_t flags)
{
    static const uint8_t ZERO = 0;
    struct yk_use sent = {record->uses[0].buffer, supply->region, YK_ACCESS_READ};
    struct yk_use received = {YK_USER_MEMORY, target, YK_ACCESS_OVERWRITE};
    struct yk_instruction instruction = {.flags = flags, .use_count = 1, .uses = &received};
    struct yk_dependencies dependencies;
    yk_dependencies_init(&dependencies, &planner->emitter, YK_HOST);
    yk_dependencies_add(&dependencies, turn, true);
    if (supply->replica) {
        yk_placement_send(planner, supply->replica, &sent, &dependencies, &instruction);
        return instruction.number;
    }
    instruction.operation = YK_OP_FILL;
    instruction.pattern = (struct yk_span){&ZERO, 1};
    return yk_emitter_emit(&dependencies, &instruction);
}

/* Each holder sends its own bytes straight to their place. */
static uint64_t read_run(struct yk_planner *planner, const struct yk_record *record, uint64_t turn)
{
    const struct yk_use *use = &record->uses[0];
    struct yk_region run = yk_region_simplest(&use->region);
    struct yk_supplies *supplies = &planner->supplies;
    yk_directory_locate(yk_placement_buffer(planner, use->buffer), &run, YK_HOST, NULL, supplies);
    struct yk_dependencies parts;
    yk_dependencies_init(&parts, &planner->emitter, YK_HOST);
    for (size_t i = 0; i < supplies->count; i++) {
        struct yk_region target = supplies->items[i].region;
        target.offset = target.offset - run.offset + record->user_region.offset;
        if (supplies->count == 1)
            return deliver(planner, record, supplies->items, target, turn,
                           yk_commands_reporting_flags(record));
        yk_dependencies_add(&parts, deliver(planner, record, &supplies->items[i], target, turn, 0),
                            true);
    }
    struct yk_instruction join = {.operation = YK_OP_JOIN,
                                  .flags = yk_commands_reporting_flags(record)};
    return yk_emitter_emit(&parts, &join);
}

/* A rectangle travels as one transfer, from a replica that has all of it. If there is none, the
 * queue's device gathers it first; for the spanning device, the host's store. */
static uint64_t read_rectangle(struct yk_planner *planner, const struct yk_record *record,
                               uint64_t turn)
{
    const struct yk_use *use = &record->uses[0];
    bool widened;
    struct yk_region region = yk_region_tracked(&use->region, &widened);
    struct yk_supply supply = {NULL, use->region};
    YK_LIST_EACH (node, &yk_placement_buffer(planner, use->buffer)->replicas) {
        struct yk_replica *replica = YK_CONTAINER_OF(node, struct yk_replica, in_buffer);
        if ((!supply.replica || replica->memory.node == YK_HOST) &&
            yk_directory_holds(replica, &region))
            supply.replica = replica;
    }
    enum yk_access access;
    if (!supply.replica) {
        struct yk_memory gatherer = record->flags & YK_IS_SPREAD ? YK_STORE_MEMORY : record->where;
        supply.replica = yk_placement_prepare(planner, use, gatherer, 0, &access);
        planner->doubt = (struct yk_doubt){true, gatherer};
    }
    return deliver(planner, record, &supply, record->user_region, turn,
                   yk_commands_reporting_flags(record));
}

static struct yk_place plan_read(struct yk_planner *planner, const struct yk_record *record)
{
    uint64_t turn = yk_commands_emit_turn(planner, record);
    bool is_run = yk_region_is_contiguous(&record->uses[0].region) &&
                  yk_region_is_contiguous(&record->user_region);
    return place_at_host(planner, record,
                         is_run ? read_run(planner, record, turn)
                                : read_rectangle(planner, record, turn));
}

static struct yk_place plan_collective(struct yk_planner *planner, const struct yk_record *record)
{
    struct yk_dependencies edges;
    if (record->flags & YK_IS_SPREAD)
        yk_housing_provide(planner, record);
    yk_dependencies_init(&edges, &planner->emitter, record->where.node);
    depend_on_edges(record, &edges);
    struct yk_point start = {record->where.node, edges.count > 0 ? yk_emitter_join(&edges) : 0};
    struct yk_point done = yk_collectives_plan(planner, record->collective, start,
                                               yk_commands_reporting_flags(record));
    if (record->flags & YK_IS_SPREAD)
        yk_errands_drop_scratch(planner);
    return (struct yk_place){done, done};
}

static struct yk_place plan_by_kind(struct yk_planner *planner, const struct yk_record *record)
{
    switch (record->kind) {
    case YK_RECORD_DECLARE:
        yk_placement_declare(planner, record);
        break;
    case YK_RECORD_FORGET:
        yk_placement_forget(planner, record->uses[0].buffer);
        break;
    case YK_RECORD_LOSS:
        yk_placement_lose(planner, record->where.node);
        break;
    case YK_RECORD_OUTCOME:
        yk_placement_settle(planner, record);
        break;
    case YK_RECORD_DETACH:
        yk_placement_buffer(planner, record->uses[0].buffer)->home = NULL;
        break;
    case YK_RECORD_TOUCH:
        return plan_touch(planner, record);
    case YK_RECORD_READ:
        return plan_read(planner, record);
    case YK_RECORD_MARK:
    case YK_RECORD_WRITE:
    case YK_RECORD_COPY:
    case YK_RECORD_FILL:
    case YK_RECORD_LAUNCH:
    case YK_RECORD_PAINT:
        return plan_on_device(planner, record);
    case YK_RECORD_COLLECTIVE:
        return plan_collective(planner, record);
    case YK_RECORD_RECLAIM:
        return plan_reclaim(planner, record);
    }
    return (struct yk_place){{0, 0}, {0, 0}};
}

struct yk_place yk_planner_plan(struct yk_planner *planner, const struct yk_record *record)
{
    assert(record->number > planner->emitter.record);
    planner->emitter.record = record->number;
    planner->emitter.last_tag = record->number << YK_TAG_RECORD_SHIFT;
    planner->doubt.is_open = false;
    struct yk_place place = plan_by_kind(planner, record);
    if ((planner->has_attached || (record->flags & YK_ATTACHES)) && !yk_record_is_fact(record))
        yk_attached_keep_promises(planner, record);
    return place;
}
