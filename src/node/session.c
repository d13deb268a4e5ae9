/* The messages of a session's client, and its beginning and end. */
#include "node/session.h"

#include "base/clock.h"

#include <sched.h>
#include <unistd.h>

void yk_session_tell(struct yk_session *session, struct yk_message *message)
{
    yk_exchange_tell(session->exchange, YK_HOST, message);
}

/* A CPU driver's threads share the node's cores. If waking one took the core at once, it would find
 * the driver's locks still held, and the core would change hands several times for one launch.
 * Threads that start under the batch policy keep it, and wait until the node yields. */
static uint32_t discover_devices(struct yk_session *session, const struct yk_device_choice *choice,
                                 struct yk_error *problem)
{
    static const struct sched_param NO_PRIORITY = {0};
    bool is_batch = sched_getscheduler(0) == SCHED_OTHER &&
                    sched_setscheduler(0, SCHED_BATCH, &NO_PRIORITY) == 0;
    uint32_t count = yk_devices_discover(choice, session->devices, problem);
    if (is_batch)
        (void)sched_setscheduler(0, SCHED_OTHER, &NO_PRIORITY);
    return count;
}

/* A sibling that is asked only for CPUs would waste its share of the accelerators. */
static struct yk_device_choice choose_devices(struct yk_session *session,
                                              const struct yk_hello *hello)
{
    const struct yk_node_config *config = session->worker->config;
    struct yk_device_choice choice = {
        config->devices,      hello->devices,      config->sibling,          config->sibling_count,
        session->greeting.to, &session->allowance, config->sibling_count > 1};
    if (hello->node_count == config->sibling_count && hello->cpu_nodes < config->sibling_count &&
        hello->cpu_nodes_before <= config->sibling) {
        choice.sibling -= hello->cpu_nodes_before;
        choice.sibling_count -= hello->cpu_nodes;
    }
    return choice;
}

static yk_status welcome(struct yk_session *session, const struct yk_hello *hello)
{
    const struct yk_porter *porter = session->worker->porter;
    yk_status status = yk_peers_learn(session, hello);
    if (status == YK_OK && porter->greeted)
        status = porter->greeted(session->worker->owner, hello);
    if (status != YK_OK)
        return status;
    const struct yk_node_config *config = session->worker->config;
    session->worker->seat->has_heard_hello = true;
    session->is_counted = !hello->only_watches;
    yk_seat_add(&session->worker->seat->clients, session->is_counted);
    yk_seat_add(&session->worker->seat->clients_served, session->is_counted);
    yk_allowance_open(session, hello->memory_limit);
    struct yk_device_choice choice = choose_devices(session, hello);
    struct yk_error problem = {""};
    struct yk_answers answers[YK_MAX_DEVICES];
    session->device_count = discover_devices(session, &choice, &problem);
    for (uint32_t i = 0; i < session->device_count; i++) {
        answers[i] = *yk_device_answers(session->devices[i]);
        if (!yk_device_is_cpu(session->devices[i]))
            yk_exchange_widen(session->exchange, YK_HOST);
    }
    char host[256] = "", identity[sizeof host + YK_ADDRESS_TEXT_SIZE];
    gethostname(host, sizeof host - 1);
    snprintf(identity, sizeof identity, "%s %s", host, config->title ? config->title : "");
    struct yk_message message = {.type = YK_MESSAGE_WELCOME,
                                 .welcome = {yk_span_of_text(problem.text),
                                             yk_span_of_text(identity), session->device_count,
                                             answers, session->allowance.limit}};
    yk_session_tell(session, &message);
    return YK_OK;
}

static yk_status on_message(void *owner, uint32_t from, const struct yk_message *message)
{
    struct yk_session *session = owner;
    bool is_hello = message->type == YK_MESSAGE_HELLO;
    if (from != YK_HOST || is_hello != (session->node_count == 0))
        return YK_ERR_PROTOCOL;
    switch (message->type) {
    case YK_MESSAGE_HELLO:
        return welcome(session, &message->hello);
    case YK_MESSAGE_INSTRUCTION:
        return yk_tasks_submit(session, &message->instruction);
    case YK_MESSAGE_BUILD:
        return yk_programs_build(session, message);
    case YK_MESSAGE_QUESTION:
        return yk_questions_answer(session, &message->question);
    case YK_MESSAGE_DROP_BUILD:
        yk_programs_drop(session, message->number);
        return YK_OK;
    case YK_MESSAGE_NODE_LOST:
        if (message->number > session->node_count)
            return YK_ERR_PROTOCOL;
        yk_exchange_lose(session->exchange, (uint32_t)message->number, YK_ERR_LINK);
        return YK_OK;
    case YK_MESSAGE_CLOCK:
        yk_session_tell(session,
                        &(struct yk_message){.type = YK_MESSAGE_CLOCK, .number = yk_clock_now()});
        return YK_OK;
    case YK_MESSAGE_CENSUS:
        yk_session_tell(session,
                        &(struct yk_message){.type = YK_MESSAGE_CENSUS,
                                             .census = yk_board_census(session->worker->board)});
        return YK_OK;
    default:
        return YK_ERR_PROTOCOL;
    }
}

static void on_transferred(void *owner, struct yk_task *task, yk_status status, bool started)
{
    yk_tasks_complete(owner, task, status, started);
}

/* The client passes the loss on, because the other node may not know of it: it may still be waiting
 * for this one to dial. */
static void on_lost(void *owner, uint32_t peer, yk_status cause)
{
    struct yk_session *session = owner;
    if (peer == YK_HOST) {
        session->end = cause;
        return;
    }
    struct yk_message message = {.type = YK_MESSAGE_NODE_LOST, .number = peer};
    yk_session_tell(session, &message);
}

static void on_begin_copy(void *owner, struct yk_copy *copy)
{
    yk_lanes_begin_copy(owner, copy);
}

static uint8_t *on_take_stage(void *owner, uint32_t device, size_t size)
{
    return yk_device_take_stage(((struct yk_session *)owner)->devices[device], size);
}

static void on_give_stage(void *owner, uint32_t device, uint8_t *stage, size_t size)
{
    yk_device_give_stage(((struct yk_session *)owner)->devices[device], stage, size);
}

static bool on_pin(void *owner, uint32_t device, uint8_t *memory, size_t size, bool is_unused)
{
    return yk_device_pin(((struct yk_session *)owner)->devices[device], memory, size, is_unused);
}

static bool start_work(struct yk_session *session)
{
    bool moved = false;
    while (yk_tasks_start_ready(session) | (int)yk_lanes_issue(session))
        moved = true;
    return moved;
}

bool yk_session_step(struct yk_session *session)
{
    bool moved = yk_lanes_poll(session);
    /* News of what has ended goes out before anything is read: somebody may be waiting for it. */
    if (!moved)
        moved = yk_exchange_poll(session->exchange);
    moved |= start_work(session);
    moved |= yk_peers_tend(session);
    yk_tasks_push_reports(session, true);
    moved |= yk_exchange_flush(session->exchange);
    return yk_combines_step(session) || moved;
}

void yk_session_send_all(struct yk_session *session)
{
    yk_tasks_forward_output(session);
    yk_tasks_push_reports(session, false);
    yk_exchange_flush(session->exchange);
}

struct yk_session *yk_session_open(struct yk_worker *worker, const struct yk_greeting *greeting)
{
    static const struct yk_exchange_hooks HOOKS = {on_message,    on_transferred,    on_lost,
                                                   on_begin_copy, on_take_stage,     on_give_stage,
                                                   on_pin,        yk_peers_may_relay};
    struct yk_session *session = yk_alloc(sizeof *session);
    session->worker = worker;
    session->greeting = *greeting;
    session->exchange =
        yk_exchange_create(greeting->to, YK_MAX_NODES, YK_EXCHANGE_USUAL_SIZES, &HOOKS, session);
    yk_exchange_expect(session->exchange, YK_HOST, 1);
    return session;
}

void yk_session_wind_up(struct yk_session *session)
{
    session->unlinked_count = 0;
    yk_seat_add(&session->worker->seat->clients, -(uint64_t)session->is_counted);
    yk_exchange_lose_all(session->exchange, YK_ERR_LINK);
}

bool yk_session_is_idle(const struct yk_session *session)
{
    return session->engine.tasks.count == 0 && !session->busy_lanes.first &&
           session->open_builds == 0 && !session->calls.first;
}

void yk_session_close(struct yk_session *session)
{
    yk_output_forget(&session->worker->output, session);
    yk_lanes_free(session);
    yk_programs_drop_all(session);
    /* Before the links go, whose memory may be pinned. A sub-device comes after its parent. */
    while (session->device_count > 0)
        yk_device_destroy(session->devices[--session->device_count]);
    yk_exchange_destroy(session->exchange);
    yk_engine_free(&session->engine);
    free(session->addresses);
    free(session->unlinked);
    free(session);
}
