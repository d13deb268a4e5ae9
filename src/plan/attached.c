#include "plan/attached.h"

#include "plan/commands.h"
#include "plan/placement.h"

static struct yk_replica *home_of(const struct yk_planner *planner, const struct yk_use *use)
{
    return planner->has_attached ? yk_placement_buffer(planner, use->buffer)->home : NULL;
}

static void bring_home(struct yk_planner *planner, struct yk_replica *home)
{
    struct yk_supplies *made = &planner->supplies;
    YK_LIST_EACH (node, &home->buffer->replicas) {
        struct yk_replica *away = YK_CONTAINER_OF(node, struct yk_replica, in_buffer);
        if (away == home || yk_directory_is_stale(away))
            continue;
        yk_directory_list_origins(away, made);
        for (size_t i = 0; i < made->count; i++)
            yk_directory_note_heir(home, &made->items[i].region,
                                   yk_placement_carry(planner, &made->items[i], home, 0),
                                   &planner->emitter);
        yk_directory_note_stale(away);
    }
}

void yk_attached_keep_promises(struct yk_planner *planner, const struct yk_record *record)
{
    for (uint32_t i = 0; i < record->use_count; i++) {
        struct yk_buffer_entry *buffer = yk_placement_buffer(planner, record->uses[i].buffer);
        if (record->flags & YK_ATTACHES) {
            buffer->home = yk_directory_find_replica(buffer, record->where);
            planner->has_attached = true;
        }
        if (buffer->home)
            bring_home(planner, buffer->home);
    }
}

bool yk_attached_is_written(const struct yk_planner *planner, const struct yk_record *record)
{
    for (uint32_t i = 0; i < record->use_count; i++)
        if (yk_access_writes(record->uses[i].access) && home_of(planner, &record->uses[i]))
            return true;
    return false;
}

uint64_t yk_attached_send_home(struct yk_planner *planner, const struct yk_record *record,
                               uint64_t touch)
{
    yk_attached_keep_promises(planner, record);
    struct yk_dependencies sent;
    yk_dependencies_init(&sent, &planner->emitter, YK_HOST);
    yk_dependencies_add(&sent, touch, true);
    for (uint32_t i = 0; i < record->use_count; i++) {
        struct yk_buffer_entry *buffer = yk_placement_buffer(planner, record->uses[i].buffer);
        yk_placement_depend(yk_directory_find_replica(buffer, (struct yk_memory){YK_HOST, 0}),
                            &record->uses[i], &sent);
    }
    struct yk_instruction end = {.operation = YK_OP_JOIN,
                                 .flags = yk_commands_reporting_flags(record)};
    return yk_emitter_emit(&sent, &end);
}

bool yk_attached_is_crossing(const struct yk_planner *planner, const struct yk_record *record)
{
    if (record->kind != YK_RECORD_COPY)
        return false;
    const struct yk_replica *source = home_of(planner, &record->uses[0]);
    const struct yk_replica *target = home_of(planner, &record->uses[1]);
    return source && target &&
           !(yk_memory_is(source->memory, record->where) &&
             yk_memory_is(target->memory, record->where));
}

/* What the command waits for on the sender's node holds up the send, which spares a signal. */
static void depend_on_edges(const struct yk_record *record, struct yk_dependencies *before_send,
                            struct yk_dependencies *before_receive)
{
    for (uint32_t i = 0; i < record->edge_count; i++) {
        const struct yk_edge *edge = &record->edges[i];
        struct yk_point point = edge->strict ? edge->place.done : edge->place.order;
        yk_dependencies_add_point(point.node == before_send->node ? before_send : before_receive,
                                  point, edge->strict);
    }
}

struct yk_place yk_attached_plan_crossing(struct yk_planner *planner,
                                          const struct yk_record *record)
{
    struct yk_use sent = record->uses[0], received = record->uses[1];
    struct yk_replica *source = home_of(planner, &sent), *target = home_of(planner, &received);
    bool ends_at_target = target->memory.node == record->where.node;
    uint32_t flags = yk_commands_reporting_flags(record);
    /* Poisoned bytes show only as a failed send, and must not leave the old ones looking good. */
    received.access = YK_ACCESS_REPLACE;
    struct yk_instruction send = {.device = source->memory.device, .use_count = 1, .uses = &sent};
    struct yk_instruction receive = {.flags = ends_at_target ? flags : 0,
                                     .device = target->memory.device,
                                     .use_count = 1,
                                     .uses = &received};
    struct yk_dependencies before_send, before_receive;
    yk_dependencies_init(&before_send, &planner->emitter, source->memory.node);
    yk_dependencies_init(&before_receive, &planner->emitter, target->memory.node);
    depend_on_edges(record, &before_send, &before_receive);
    yk_placement_depend(source, &sent, &before_send);
    yk_placement_depend(target, &received, &before_receive);
    yk_emitter_transfer(&before_send, &send, &before_receive, &receive);
    yk_placement_note(planner, source, &sent, send.number, 0);
    yk_placement_note(planner, target, &received, receive.number, 0);

    struct yk_point done = {target->memory.node, receive.number};
    if (!ends_at_target) {
        struct yk_instruction end = {.operation = YK_OP_JOIN, .flags = flags};
        struct yk_dependencies arrival;
        yk_dependencies_init(&arrival, &planner->emitter, record->where.node);
        yk_dependencies_add_point(&arrival, done, true);
        done = (struct yk_point){record->where.node, yk_emitter_emit(&arrival, &end)};
    }
    return (struct yk_place){done, done};
}
