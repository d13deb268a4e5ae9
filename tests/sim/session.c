#include "sim/session.h"

#include "exchange/peer.h"

static struct sim_process *process_at(struct sim_session *session, uint32_t number)
{
    return number == YK_HOST ? &session->client : &session->nodes[number].process;
}

static void link_to_client(struct sim_session *session, uint32_t number, enum yk_channel channel)
{
    struct sim_process *node = process_at(session, number);
    struct yk_link *links[2];
    sim_cable_lay(&session->cables, session->settings.link_capacity,
                  (struct sim_actor *[]){&session->client.actor, &node->actor}, links);
    yk_exchange_attach(session->client.exchange, number, channel, links[0]);
    yk_exchange_attach(node->exchange, YK_HOST, channel, links[1]);
}

struct sim_session *sim_session_create(const struct sim_settings *settings)
{
    struct sim_session *session = yk_alloc(sizeof *session);
    session->settings = *settings;
    sim_client_init(session);
    sim_audit_init(session);
    for (uint32_t number = 1; number <= settings->node_count; number++) {
        sim_node_init(session, number);
        link_to_client(session, number, YK_CHANNEL_CONTROL);
        link_to_client(session, number, YK_CHANNEL_BULK);
    }
    sim_program_start(session);
    return session;
}

bool sim_session_has_fault(const struct sim_session *session)
{
    bool has_fault = session->settings.fault_rarity && sim_one_in(session->settings.fault_rarity);
    sim_reach.faults += has_fault;
    return has_fault;
}

void sim_process_rise(struct sim_process *process)
{
    if (process->is_armed)
        yk_exchange_disarm(process->exchange);
    process->is_armed = false;
}

bool sim_process_settle(struct sim_process *process, bool moved)
{
    process->is_armed = !moved;
    return moved || !yk_exchange_arm(process->exchange, NULL, 0);
}

void sim_process_free(struct sim_process *process)
{
    yk_exchange_destroy(process->exchange);
    process->exchange = NULL;
    yk_engine_free(&process->engine);
}

static size_t count_intervals(const struct yk_buffer_entry *entry)
{
    size_t count = 0;
    YK_LIST_EACH (node, &entry->replicas) {
        const struct yk_replica *replica = YK_CONTAINER_OF(node, struct yk_replica, in_buffer);
        if (replica->bytes.count >= replica->prune_at)
            sim_fail("a replica keeps %zu intervals, past its limit", replica->bytes.count);
        count += replica->bytes.count;
    }
    return count;
}

void sim_session_measure(struct sim_session *session, struct sim_footprint *peak)
{
    struct sim_footprint now = {0};
    for (uint32_t number = 0; number <= session->settings.node_count; number++) {
        const struct sim_process *process = process_at(session, number);
        if (!process->exchange)
            continue;
        now.tasks += process->engine.tasks.count;
        now.transfers += process->exchange->sends.count + process->exchange->receives.count;
    }
    size_t cursor = 0;
    for (struct yk_buffer_entry *entry;
         (entry = yk_table_next(&session->log.planner.buffers, &cursor));)
        now.intervals += count_intervals(entry);
    peak->tasks = YK_MAX(peak->tasks, now.tasks);
    peak->transfers = YK_MAX(peak->transfers, now.transfers);
    peak->intervals = YK_MAX(peak->intervals, now.intervals);
}

static void check_process_is_empty(const struct sim_process *process)
{
    if (process->engine.poison.replicas.count > 0)
        sim_fail("poison outlives its buffer");
    if (yk_exchange_is_busy(process->exchange))
        sim_fail("an exchange is busy with nothing to do");
}

static void check_node_is_empty(const struct sim_node *node)
{
    check_process_is_empty(&node->process);
    if (node->stages.count > 0)
        sim_fail("node %u keeps a stage", node->number);
    for (uint32_t i = 0; i < node->device_count; i++)
        if (node->devices[i].allocations.count > 0)
            sim_fail("node %u keeps a forgotten buffer", node->number);
}

void sim_session_finish(struct sim_session *session)
{
    sim_program_finish(session->program);
    struct sim_footprint left = {0};
    sim_session_measure(session, &left);
    if (left.tasks || left.transfers || left.intervals || session->log.open.count ||
        session->log.planner.buffers.count || session->logged.first)
        sim_fail("left over: %zu tasks, %zu transfers, %zu intervals, %zu records", left.tasks,
                 left.transfers, left.intervals, session->log.open.count);
    check_process_is_empty(&session->client);
    for (uint32_t number = 1; number <= session->settings.node_count; number++) {
        if (!session->nodes[number].process.exchange)
            continue;
        check_node_is_empty(&session->nodes[number]);
        sim_node_kill(&session->nodes[number]);
    }
    sim_process_free(&session->client);
    sim_cables_free(&session->cables);
    sim_audit_free(&session->audit);
    yk_log_free(&session->log);
    yk_table_free(&session->buffers, NULL);
    free(session);
}
