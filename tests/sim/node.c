/* The shell around a node's engine, in the manner of the real node's. */
#include "sim/session.h"

#include "exchange/peer.h"

#include <inttypes.h>
#include <string.h>

static const enum yk_channel CHANNELS[2] = {YK_CHANNEL_CONTROL, YK_CHANNEL_BULK};

void sim_node_complete(struct sim_node *node, struct yk_task *task, yk_status status, bool started)
{
    struct sim_process *process = &node->process;
    uint32_t flags = task->instruction.flags;
    struct yk_message message = {.type = YK_MESSAGE_REPORT,
                                 .report = {.record = task->instruction.record}};
    sim_order_note_run(process->session, &task->instruction);
    message.report.status = yk_engine_complete(&process->engine, task, status, started);
    if (!(flags & YK_REPORTS))
        return;
    sim_model_note_fate(process->session, message.report.record, message.report.status, started);
    yk_exchange_post(process->exchange, YK_HOST, &message);
    if (flags & YK_OBSERVED)
        yk_exchange_push(process->exchange, YK_HOST);
}

/* Of two nodes, the one with the lower number dials when an instruction first names the other. */
static void need_peer(struct sim_node *node, uint32_t number)
{
    struct sim_session *session = node->process.session;
    struct yk_exchange *exchange = node->process.exchange;
    struct sim_node *peer = &session->nodes[number];
    if (number <= node->number || yk_exchange_is_linked(exchange, number))
        return;
    if (!peer->process.exchange || (session->settings.cuts_links && sim_one_in(8))) {
        yk_exchange_break(exchange, number, YK_ERR_LINK);
        return;
    }
    for (size_t i = 0; i < 2; i++) {
        struct yk_link *links[2];
        sim_cable_lay(&session->cables, session->settings.link_capacity,
                      (struct sim_actor *[]){&node->process.actor, &peer->process.actor}, links);
        node->calls[number][i] = links[0];
        yk_exchange_attach(exchange, number, CHANNELS[i], links[0]);
        peer->arrivals[node->number][i] = links[1];
    }
    sim_wake(&peer->process.actor);
}

/* Returns whether any link had arrived, attached by now or not. */
static bool take_arrivals(struct sim_node *node, bool takes_all)
{
    bool found = false;
    for (uint32_t peer = 1; peer < node->number; peer++) {
        for (size_t i = 0; i < 2; i++) {
            struct yk_link **link = &node->arrivals[peer][i];
            found |= *link != NULL;
            if (*link && (takes_all || sim_one_in(8))) {
                yk_exchange_attach(node->process.exchange, peer, CHANNELS[i], *link);
                *link = NULL;
            }
        }
    }
    return found;
}

static yk_status on_message(void *owner, uint32_t from, const struct yk_message *message)
{
    struct sim_node *node = owner;
    const struct yk_instruction *instruction = &message->instruction;
    if (from == YK_HOST && message->type == YK_MESSAGE_NODE_LOST) {
        yk_exchange_lose(node->process.exchange, (uint32_t)message->number, YK_ERR_LINK);
        return YK_OK;
    }
    if (from != YK_HOST || message->type != YK_MESSAGE_INSTRUCTION)
        sim_fail("node %u got a message of type %d from %u", node->number, (int)message->type,
                 from);
    if (instruction->device >= node->device_count || instruction->operation == YK_OP_TURN ||
        instruction->operation == YK_OP_DISCARD ||
        !yk_engine_submit(&node->process.engine, instruction))
        sim_fail("node %u refuses instruction %" PRIu64, node->number, instruction->number);
    if (sim_is_transfer(instruction))
        need_peer(node, instruction->peer);
    return YK_OK;
}

static void on_transferred(void *owner, struct yk_task *task, yk_status status, bool started)
{
    if (status == YK_ERR_PROTOCOL)
        sim_fail("the ends of transfer %" PRIu64 " disagree", task->instruction.tag);
    sim_node_complete(owner, task, status, started);
}

static void on_lost(void *owner, uint32_t peer, yk_status cause)
{
    const struct sim_node *node = owner;
    if (peer == YK_HOST || node->process.session->nodes[peer].process.exchange)
        sim_fail("node %u lost %u, which lives, with status %d", node->number, peer, cause);
}

static void on_begin_copy(void *owner, struct yk_copy *copy)
{
    struct sim_node *node = owner;
    sim_device_begin_copy(&node->devices[copy->transfer->device], copy);
}

static uint8_t *on_take_stage(void *owner, uint32_t device, size_t size)
{
    (void)device;
    uint8_t *stage = yk_alloc(size);
    yk_table_insert(&((struct sim_node *)owner)->stages, (uintptr_t)stage, stage);
    return stage;
}

static void on_give_stage(void *owner, uint32_t device, uint8_t *stage, size_t size)
{
    (void)device;
    (void)size;
    if (!yk_table_remove(&((struct sim_node *)owner)->stages, (uintptr_t)stage))
        sim_fail("a stage is given back that was not taken");
    free(stage);
}

static bool on_pin(void *owner, uint32_t device, uint8_t *memory, size_t size, bool is_unused)
{
    bool pins = ((struct sim_node *)owner)->devices[device].pins;
    if (is_unused)
        memset(memory, 0xee, size);
    sim_reach.window_copies += pins && !is_unused;
    return pins;
}

static bool on_may_relay(void *owner, uint32_t peer)
{
    (void)peer;
    return ((struct sim_node *)owner)->process.session->settings.cuts_links;
}

static void start(struct sim_node *node, struct yk_task *task)
{
    const struct yk_instruction *instruction = &task->instruction;
    struct sim_device *device = &node->devices[instruction->device];
    yk_status status = sim_device_prepare(device, instruction);
    if (status != YK_OK)
        yk_engine_cancel(task, status);
    if (instruction->lane != 0) {
        yk_list_append(&device->lanes[instruction->lane - 1].backlog, &task->in_queue);
    } else if (sim_is_transfer(instruction)) {
        if (instruction->use_count > 0 && task->status == YK_OK && device->is_addressable)
            task->memory = sim_device_bytes(device, instruction->uses);
        yk_exchange_start(node->process.exchange, task);
    } else {
        sim_node_complete(node, task, YK_OK, false);
    }
}

static bool step(struct sim_actor *actor)
{
    struct sim_node *node = YK_CONTAINER_OF(actor, struct sim_node, process.actor);
    struct sim_process *process = &node->process;
    if (!process->exchange)
        return false;
    sim_process_rise(process);
    bool moved = yk_exchange_poll(process->exchange);
    moved |= take_arrivals(node, false);
    for (struct yk_task *task; (task = yk_engine_next(&process->engine)); moved = true)
        start(node, task);
    for (uint32_t i = 0; i < node->device_count; i++)
        moved |= sim_device_tend(&node->devices[i]);
    if (!moved)
        yk_exchange_push(process->exchange, YK_HOST);
    moved |= yk_exchange_flush(process->exchange);
    return sim_process_settle(process, moved);
}

void sim_node_init(struct sim_session *session, uint32_t number)
{
    static const struct yk_exchange_hooks HOOKS = {.message = on_message,
                                                   .transferred = on_transferred,
                                                   .lost = on_lost,
                                                   .begin_copy = on_begin_copy,
                                                   .take_stage = on_take_stage,
                                                   .give_stage = on_give_stage,
                                                   .pin = on_pin,
                                                   .may_relay = on_may_relay};
    struct sim_node *node = &session->nodes[number];
    node->number = number;
    node->device_count = sim_roll(1, SIM_MAX_DEVICES);
    for (uint32_t i = 0; i < node->device_count; i++)
        sim_device_init(&node->devices[i], node);
    node->process.session = session;
    node->process.exchange = yk_exchange_create(number, session->settings.node_count,
                                                session->settings.sizes, &HOOKS, node);
    yk_exchange_expect(node->process.exchange, YK_HOST, 1);
    sim_actor_init(&node->process.actor, step);
    sim_wake(&node->process.actor);
}

void sim_node_kill(struct sim_node *node)
{
    take_arrivals(node, true);
    sim_process_free(&node->process);
    for (uint32_t i = 0; i < node->device_count; i++)
        sim_device_free(&node->devices[i]);
    yk_table_free(&node->stages, free);
}

void sim_node_meddle(struct sim_node *node)
{
    struct sim_process *process = &node->process;
    uint32_t peer = sim_roll(1, process->session->settings.node_count);
    struct yk_link *link = node->calls[peer][sim_roll(0, 1)];
    if (!process->exchange || peer == node->number)
        return;
    sim_process_rise(process);
    const struct yk_peer *known = process->exchange->peers[peer];
    if (link && sim_one_in(4))
        sim_cable_cut(link);
    else if (known && known->fallback.route == YK_ROUTE_DIRECT && known->expected > 0 &&
             (known->in.transfer || known->out.transfer || sim_one_in(8)))
        yk_exchange_break(process->exchange, peer, YK_ERR_LINK);
    else
        yk_exchange_check_links(process->exchange);
    sim_wake(&process->actor);
}

static size_t count_direct_peers(const struct yk_exchange *exchange)
{
    size_t count = 0;
    YK_LIST_EACH (node, &exchange->known)
        count += YK_CONTAINER_OF(node, struct yk_peer, in_known)->fallback.route == YK_ROUTE_DIRECT;
    return count;
}

bool sim_nodes_time_out(struct sim_session *session)
{
    for (unsigned i = 0; session->settings.cuts_links && i <= YK_EXCHANGE_PATIENCE + 2; i++) {
        bool gave_up = false;
        for (uint32_t number = 1; number <= session->settings.node_count; number++) {
            struct sim_process *process = &session->nodes[number].process;
            if (!process->exchange)
                continue;
            size_t before = count_direct_peers(process->exchange);
            sim_process_rise(process);
            yk_exchange_check_links(process->exchange);
            gave_up |= count_direct_peers(process->exchange) < before;
            sim_wake(&process->actor);
        }
        sim_run_until_rest();
        sim_reach.timeouts += gave_up;
        if (gave_up)
            return true;
    }
    return false;
}
