/* The shell around each planner's log, in the manner of the real client's and the ICD's. */
#include "sim/replicas.h"

#include <inttypes.h>

#define SIM_EACH_REPLICA(replica, cluster, first)                                                  \
    for (struct sim_replica * (replica) = (cluster)->replicas + (first);                           \
         (replica) <= (cluster)->replicas + (cluster)->copy_count; (replica)++)

static struct sim_call *call_of(struct yk_command *command)
{
    return YK_CONTAINER_OF(command, struct sim_entry, command)->call;
}

struct sim_call *sim_replicas_create_call(struct sim_cluster *cluster, struct sim_command *made)
{
    struct sim_call *call = yk_alloc(sizeof *call);
    call->made = made;
    for (uint32_t i = 0; i <= cluster->copy_count; i++)
        call->entries[i].call = call;
    yk_list_append(&cluster->calls, &call->in_cluster);
    return call;
}

static void admit_fact(struct sim_replica *replica, enum yk_record_kind kind,
                       struct sim_buffer *buffer, uint32_t flags)
{
    struct sim_command *made = sim_command_create(kind);
    made->command.record.flags = flags;
    sim_command_add_use(made, buffer, yk_region_of(0, buffer->size), YK_ACCESS_READ);
    struct yk_command *fact = &sim_replicas_create_call(replica->cluster, made)->entries->command;
    fact->record = made->command.record;
    yk_gate_admit(&replica->log.gate, fact, NULL, NULL, 0);
}

static void release(struct sim_replica *replica, struct sim_buffer *buffer)
{
    if (--replica->holds[buffer->id] == 0)
        admit_fact(replica, YK_RECORD_FORGET, buffer, 0);
}

static void on_instruction(void *owner, uint32_t node, const struct yk_instruction *instruction)
{
    struct sim_replica *replica = owner;
    if (replica->number == SIM_CENTRAL)
        sim_slices_take_central(replica, node, instruction);
    else
        yk_slicer_take(&replica->slicer, node, instruction);
}

static void on_sealing(void *owner, struct yk_command *command)
{
    if (!call_of(command)->is_private)
        yk_trail_add(&((struct sim_replica *)owner)->trail, (struct yk_label){0},
                     yk_mix_record((uint32_t)command->status, &command->record));
}

static void on_planned(void *owner, struct yk_command *command)
{
    struct sim_replica *replica = owner;
    command->agreed_status = call_of(command)->fails ? YK_ERR_RESOURCES : YK_OK;
    if (replica->number == SIM_CENTRAL)
        yk_list_append(&replica->unreported, &command->in_ledger);
    else
        yk_ledger_enter(&replica->ledger, command, call_of(command)->is_private);
}

static void on_turn(void *owner, struct yk_command *command, yk_status status)
{
    (void)owner, (void)command, (void)status;
}

static void on_ended(void *owner, struct yk_command *command)
{
    const struct sim_call *call = call_of(command);
    if (command->is_ghost || call->is_private || yk_record_is_fact(&command->record))
        return;
    for (uint32_t i = 0; i < command->record.use_count; i++)
        release(owner, call->made->buffers[i]);
}

void sim_replicas_init(struct sim_cluster *cluster, uint32_t buffer_limit)
{
    static const struct yk_log_hooks HOOKS = {.gate = {.turn = on_turn, .ended = on_ended},
                                              .emit = on_instruction,
                                              .sealing = on_sealing,
                                              .planned = on_planned};
    struct yk_ledger_limits limits = {4 * sim_roll_size(16), 4 * sim_roll_size(64),
                                      sim_roll(16, 512)};
    uint32_t count = cluster->copy_count, piece = sim_roll_size(256);
    uint32_t leader = count > cluster->node_count ? count : sim_roll(1, count);
    cluster->buffers = yk_alloc_array(buffer_limit + 1, sizeof *cluster->buffers);
    cluster->homes = yk_alloc_array(buffer_limit + 1, sizeof *cluster->homes);
    SIM_EACH_REPLICA (replica, cluster, SIM_CENTRAL) {
        uint32_t number = replica->number = (uint32_t)(replica - cluster->replicas);
        replica->cluster = cluster;
        replica->holds = yk_alloc_array(buffer_limit + 1, sizeof *replica->holds);
        replica->slicer =
            (struct yk_slicer){{number, count, leader}, piece, sim_slices_take_own, replica};
        yk_log_init(&replica->log, cluster->node_count, SIZE_MAX, &HOOKS, replica);
        yk_ledger_init(&replica->ledger, &replica->log, number, cluster->node_count, limits);
        for (uint32_t i = 0; i < SIM_QUEUES; i++)
            replica->orders[i] = cluster->queues[i].order;
    }
}

void sim_replicas_free(struct sim_cluster *cluster)
{
    SIM_EACH_REPLICA (replica, cluster, SIM_CENTRAL) {
        if (replica->log.open.count || replica->log.planner.buffers.count ||
            replica->ledger.ghosts.first)
            sim_fail("planner %u has commands, buffers or ghosts left over", replica->number);
        yk_log_free(&replica->log);
        yk_ledger_free(&replica->ledger);
        yk_trail_free(&replica->trail);
        yk_bytes_free(&replica->own_slice);
        yk_bytes_free(&replica->central_slice);
        free(replica->holds);
    }
    while (cluster->calls.first) {
        struct sim_call *call =
            YK_CONTAINER_OF(yk_list_pop(&cluster->calls), struct sim_call, in_cluster);
        sim_command_drop(call->made);
        free(call);
    }
    yk_table_free(&cluster->halves, free);
    free(cluster->buffers);
    free(cluster->homes);
}

static void plan(struct sim_cluster *cluster)
{
    const struct sim_replica *central = &cluster->replicas[SIM_CENTRAL], *first = central + 1;
    SIM_EACH_REPLICA (replica, cluster, SIM_CENTRAL) {
        yk_log_advance(&replica->log);
        if (replica->log.last_number != central->log.last_number ||
            replica->trail.hash != central->trail.hash)
            sim_fail("copy %u has another log by record %" PRIu64, replica->number,
                     central->log.last_number);
        if (replica > first && replica->ledger.is_due != first->ledger.is_due)
            sim_fail("copy %u would hold a round by itself", replica->number);
    }
    sim_slices_compare(cluster);
    if (first->ledger.is_due) {
        sim_reach.catch_ups++;
        sim_replicas_hold_round(cluster, false);
    }
}

static enum yk_concern concern_of(const struct sim_replica *copy, const struct sim_call *call)
{
    const struct sim_cluster *cluster = copy->cluster;
    const struct yk_record *record = &call->made->command.record;
    bool is_copy = record->kind == YK_RECORD_COPY;
    if (call->fails || !(is_copy || record->kind == YK_RECORD_FILL ||
                         record->kind == YK_RECORD_LAUNCH || record->use_count == 0))
        return YK_CONCERNS_ALL;
    enum yk_concern concern =
        yk_ledger_concern_of_queue(&copy->ledger, &copy->orders[call->queue], record->where.node);
    for (uint32_t i = 0; i < call->wait_count; i++) {
        const struct sim_entry *event = &call->waits[i]->entries[copy->number];
        if (!event->is_stub)
            concern = YK_MAX(concern, yk_ledger_concern_of_event(&copy->ledger, &event->command));
    }
    for (uint32_t i = 0; i < record->use_count; i++) {
        struct yk_memory home = cluster->homes[record->uses[i].buffer];
        if (home.node == YK_HOST || !(is_copy || yk_memory_is(home, record->where)))
            return YK_CONCERNS_ALL;
        concern = YK_MAX(concern, yk_ledger_concern_of_node(&copy->ledger, home.node));
    }
    return concern;
}

static void drop(struct sim_replica *copy, struct sim_call *call)
{
    struct sim_entry *stub = &call->entries[copy->number];
    struct yk_order *order = &copy->orders[call->queue];
    uint32_t node = call->made->command.record.where.node;
    if (!yk_ledger_drop(&copy->ledger, order, node))
        yk_ledger_raise_ghost(&copy->ledger,
                              &sim_replicas_create_call(copy->cluster, NULL)->entries->command,
                              order, node, copy->log.last_number);
    stub->is_stub = true;
    stub->command.record.number = copy->log.last_number;
    sim_reach.dropped_commands++;
}

static struct yk_command *event_of(struct sim_replica *replica, struct sim_call *call)
{
    struct sim_entry *entry = &call->entries[replica->number];
    if (entry->is_stub)
        sim_reach.awaited_ghosts += yk_ledger_raise_ghost(&replica->ledger, &entry->command, NULL,
                                                          call->made->command.record.where.node,
                                                          entry->command.record.number);
    entry->is_stub = false;
    return &entry->command;
}

static void admit(struct sim_replica *replica, struct sim_call *call)
{
    struct yk_command *command = &call->entries[replica->number].command, *waits[SIM_MAX_WAITS];
    *command = call->made->command;
    for (uint32_t i = 0; i < call->wait_count; i++)
        waits[i] = event_of(replica, call->waits[i]);
    for (uint32_t i = 0; !call->is_private && i < command->record.use_count; i++)
        replica->holds[command->record.uses[i].buffer]++;
    yk_gate_admit(&replica->log.gate, command, &replica->orders[call->queue], waits,
                  call->wait_count);
}

void sim_replicas_enqueue(struct sim_cluster *cluster, struct sim_call *call)
{
    const struct sim_queue *queue = &cluster->queues[call->queue];
    struct yk_record *record = &call->made->command.record;
    record->where = queue->where;
    record->lane = queue->lane;
    record->chain = queue->chain;
    bool may_drop = cluster->replicas[SIM_CENTRAL].log.planner.has_attached;
    call->is_private = may_drop && concern_of(&cluster->replicas[1], call) != YK_CONCERNS_ALL;
    admit(&cluster->replicas[SIM_CENTRAL], call);
    SIM_EACH_REPLICA (copy, cluster, 1) {
        enum yk_concern concern = may_drop ? concern_of(copy, call) : YK_CONCERNS_ALL;
        if (call->is_private != (concern != YK_CONCERNS_ALL))
            sim_fail("the copies disagree on whether a command is private");
        if (concern == YK_CONCERNS_OTHERS)
            drop(copy, call);
        else
            admit(copy, call);
    }
    plan(cluster);
}

void sim_replicas_state_fact(struct sim_cluster *cluster, enum yk_record_kind kind,
                             struct sim_buffer *buffer, uint32_t flags)
{
    SIM_EACH_REPLICA (replica, cluster, SIM_CENTRAL) {
        replica->holds[buffer->id] += kind == YK_RECORD_DECLARE;
        admit_fact(replica, kind, buffer, flags);
    }
    plan(cluster);
}

void sim_replicas_release(struct sim_cluster *cluster, struct sim_buffer *buffer)
{
    SIM_EACH_REPLICA (replica, cluster, SIM_CENTRAL) {
        release(replica, buffer);
    }
    plan(cluster);
}

void sim_replicas_set_event(struct sim_cluster *cluster, struct sim_call *event, yk_status status)
{
    SIM_EACH_REPLICA (replica, cluster, SIM_CENTRAL) {
        yk_gate_set_user_event(&replica->log.gate, event_of(replica, event), status);
    }
    plan(cluster);
}

/* Its node has done all up to the goal, and some of the rest. */
static uint64_t hear_reports(struct yk_ledger *ledger, uint64_t goal)
{
    for (struct yk_list_node *node = ledger->awaited.first, *next; node; node = next) {
        struct yk_command *command = YK_CONTAINER_OF(node, struct yk_command, in_awaited);
        next = node->next;
        if (command->record.number <= goal || !sim_one_in(4))
            yk_ledger_note_report(ledger, command);
    }
    return yk_ledger_reach(ledger);
}

void sim_replicas_hold_round(struct sim_cluster *cluster, bool waits_for_all)
{
    struct sim_replica *central = &cluster->replicas[SIM_CENTRAL];
    const struct yk_ledger *first = &cluster->replicas[1].ledger;
    uint64_t reach = UINT64_MAX;
    uint64_t goal = waits_for_all ? UINT64_MAX : first->is_due ? first->mark : 0;
    SIM_EACH_REPLICA (copy, cluster, 1) {
        uint64_t own = hear_reports(&copy->ledger, goal);
        reach = YK_MIN(reach, own);
    }
    while (central->unreported.first) {
        struct yk_command *oldest =
            YK_CONTAINER_OF(central->unreported.first, struct yk_command, in_ledger);
        if (oldest->record.number > reach)
            break;
        yk_list_pop(&central->unreported);
        sim_reach.failed_commands += oldest->agreed_status != YK_OK;
        yk_gate_report(&central->log.gate, oldest, oldest->agreed_status);
    }
    SIM_EACH_REPLICA (copy, cluster, 1) {
        yk_ledger_settle(&copy->ledger, reach);
    }
    plan(cluster);
}
