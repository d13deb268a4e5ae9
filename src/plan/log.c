#include "plan/log.h"

static void pass_turn(void *owner, struct yk_command *command, yk_status status)
{
    struct yk_log *log = owner;
    log->hooks->gate.turn(log->owner, command, status);
}

/* Outside the window, so that it comes before all that the program does about it. */
static void note(struct yk_log *log, struct yk_record *fact)
{
    fact->number = ++log->last_number;
    yk_planner_plan(&log->planner, fact);
    if (log->hooks->noted)
        log->hooks->noted(log->owner, fact);
}

void yk_log_note_loss(struct yk_log *log, uint32_t node)
{
    note(log, &(struct yk_record){.kind = YK_RECORD_LOSS, .where.node = node});
}

static void close_command(void *owner, struct yk_command *command)
{
    struct yk_log *log = owner;
    yk_table_remove(&log->open, command->record.number);
    uint32_t count;
    const struct yk_record *parts = yk_record_parts(&command->record, &count);
    for (uint32_t i = 0; command->doubt.is_open && i < count; i++)
        note(log, &(struct yk_record){.kind = YK_RECORD_OUTCOME,
                                      .flags = command->status == YK_OK ? 0 : YK_HAS_FAILED,
                                      .where = count > 1 ? parts[i].where : command->doubt.memory,
                                      .subject = command->record.number,
                                      .use_count = parts[i].use_count,
                                      .uses = parts[i].uses});
    log->hooks->gate.ended(log->owner, command);
}

void yk_log_init(struct yk_log *log, uint32_t node_count, size_t window,
                 const struct yk_log_hooks *hooks, void *owner)
{
    static const struct yk_gate_hooks GATE_HOOKS = {pass_turn, close_command};
    *log = (struct yk_log){.gate = {.hooks = &GATE_HOOKS, .owner = log},
                           .hooks = hooks,
                           .owner = owner,
                           .window = window};
    yk_planner_init(&log->planner, node_count, hooks->emit, owner);
}

void yk_log_free(struct yk_log *log)
{
    yk_planner_free(&log->planner);
    yk_table_free(&log->open, NULL);
    free(log->edges);
}

struct yk_command *yk_log_find(const struct yk_log *log, uint64_t number)
{
    return yk_table_find(&log->open, number);
}

static void add_edge(struct yk_log *log, struct yk_record *record, struct yk_edge edge)
{
    record->edges = log->edges =
        yk_grow(log->edges, &log->edge_capacity, record->edge_count + 1, sizeof edge);
    log->edges[record->edge_count++] = edge;
}

/* Edges to commands that have ended are left out, so a record has edges exactly when its command
 * still has to wait for its turn. */
static void seal(struct yk_log *log, struct yk_command *command)
{
    struct yk_record *record = &command->record;
    const struct yk_command *waiter = command->whole ? command->whole : command;
    record->number = ++log->last_number;
    for (uint32_t i = 0; i < waiter->edge_count; i++) {
        const struct yk_gate_edge *edge = &waiter->edges[i];
        /* The directory keeps the order of the queue wherever a portion could see it. */
        if (!edge->from || (command->whole && !edge->strict))
            continue;
        add_edge(log, record, (struct yk_edge){edge->from->place, edge->strict});
        if (edge->strict && edge->from->status != YK_OK)
            command->status = YK_ERR_DEPENDENCY;
    }
    command->status = yk_status_first(command->status, command->portion_status);
    YK_LIST_EACH (node, &command->portions) {
        const struct yk_command *portion = YK_CONTAINER_OF(node, struct yk_command, in_order);
        add_edge(log, record, (struct yk_edge){portion->place, true});
        command->status = yk_status_first(command->status, portion->status);
    }
    if (yk_planner_is_stranded(&log->planner, record))
        command->status = yk_status_first(command->status, YK_ERR_LINK);
    /* Its node would refuse it too, but only when the other copies of its bytes were given up. */
    if (command->status == YK_OK && !(record->flags & YK_IS_DEALT) &&
        yk_planner_shortfall(&log->planner, record).bytes > 0)
        command->status = YK_ERR_NO_ROOM;
    log->hooks->sealing(log->owner, command);
}

static void plan(struct yk_log *log, struct yk_command *command)
{
    seal(log, command);
    struct yk_record *record = &command->record, cancelled;
    /* What a reclaim or an unmap says is true, and a return is owed, whatever became of its wait
     * list or its queue. */
    bool is_owed =
        record->kind == YK_RECORD_RECLAIM || (record->flags & (YK_IS_UNMAP | YK_IS_RETURN));
    if ((command->status != YK_OK && !is_owed) || (record->flags & YK_IS_DEALT)) {
        /* It must touch nothing, but still keeps its queue in order. */
        cancelled = *record;
        cancelled.kind = YK_RECORD_MARK;
        cancelled.use_count = cancelled.image_count = cancelled.part_count = 0;
        record = &cancelled;
    }
    yk_table_insert(&log->open, record->number, command);
    command->place = yk_planner_plan(&log->planner, record);
    command->doubt = log->planner.doubt;
    command->record.edges = NULL;
    command->state = YK_COMMAND_PLANNED;
    if (yk_record_is_fact(record))
        yk_gate_report(&log->gate, command, YK_OK);
    else
        log->hooks->planned(log->owner, command);
}

void yk_log_plan_portion(struct yk_log *log, struct yk_command *portion)
{
    yk_gate_admit_portion(portion, yk_gate_peek(&log->gate));
    plan(log, portion);
}

bool yk_log_advance(struct yk_log *log)
{
    uint64_t before = log->last_number;
    while (log->open.count < log->window && log->gate.released_count > 0) {
        log->is_held =
            log->hooks->may_plan && !log->hooks->may_plan(log->owner, yk_gate_peek(&log->gate));
        if (log->is_held)
            break;
        plan(log, yk_gate_take(&log->gate));
    }
    return log->last_number != before;
}
