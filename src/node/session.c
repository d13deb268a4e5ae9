/* The worker's loop, and the messages of its client. */
#include "node/session.h"

#include "base/clock.h"

#include <sched.h>
#include <sys/eventfd.h>
#include <unistd.h>

enum {
    /* A wake-up costs more than most commands, so an idle node looks for work this long first. */
    SPIN_NS = 300 * 1000,
    /* An accelerator leaves the core free, and its callbacks come late. */
    ACCELERATOR_SPIN_NS = 3000 * 1000,
    /* A CPU device wants the core, and a fair scheduler may keep it from a thread that yields. */
    CPU_SPIN_NS = 30 * 1000,
    /* Whoever is awaited may need this core, but a yield at every look would delay each answer. */
    YIELD_PERIOD_NS = 3000,
};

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

static yk_status welcome(struct yk_session *session, const struct yk_hello *hello)
{
    yk_status status = yk_peers_learn(session, hello);
    if (status != YK_OK)
        return status;
    const struct yk_node_config *config = session->config;
    struct yk_device_choice choice = {config->devices, hello->devices, config->sibling,
                                      config->sibling_count, session->greeting.to};
    struct yk_error problem = {""};
    struct yk_answers answers[YK_MAX_DEVICES];
    session->device_count = discover_devices(session, &choice, &problem);
    for (uint32_t i = 0; i < session->device_count; i++)
        answers[i] = *yk_device_answers(session->devices[i]);
    char host[256] = "", identity[sizeof host + YK_ADDRESS_TEXT_SIZE];
    gethostname(host, sizeof host - 1);
    snprintf(identity, sizeof identity, "%s %s", host, config->title ? config->title : "");
    struct yk_message message = {.type = YK_MESSAGE_WELCOME,
                                 .welcome = {yk_span_of_text(problem.text),
                                             yk_span_of_text(identity), session->device_count,
                                             answers}};
    yk_exchange_post(session->exchange, YK_HOST, &message);
    yk_exchange_push(session->exchange, YK_HOST);
    return YK_OK;
}

static void tell_time(struct yk_session *session)
{
    struct yk_message message = {.type = YK_MESSAGE_CLOCK, .number = yk_clock_now()};
    yk_exchange_post(session->exchange, YK_HOST, &message);
    yk_exchange_push(session->exchange, YK_HOST);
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
        tell_time(session);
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
    yk_exchange_post(session->exchange, YK_HOST, &message);
    yk_exchange_push(session->exchange, YK_HOST);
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

static bool on_pin(void *owner, uint32_t device, uint8_t *memory, size_t size)
{
    return yk_device_pin(((struct yk_session *)owner)->devices[device], memory, size);
}

static bool start_work(struct yk_session *session)
{
    bool moved = false;
    while (yk_tasks_start_ready(session) | (int)yk_lanes_issue(session))
        moved = true;
    return moved;
}

static bool step(struct yk_session *session)
{
    bool moved = yk_lanes_poll(session);
    /* News of what has ended goes out before anything is read: somebody may be waiting for it. */
    if (!moved)
        moved = yk_exchange_poll(session->exchange);
    moved |= yk_programs_poll(session);
    moved |= start_work(session);
    if (yk_peers_are_awaited(session))
        yk_peers_take_arrivals(session);
    yk_tasks_push_reports(session, true);
    return yk_exchange_flush(session->exchange) || moved;
}

static void sleep_until_needed(struct yk_session *session)
{
    int wakers[] = {session->waker, session->arrivals};
    int timeout_ms = yk_lanes_arm(session) ? -1 : 1;
    if (yk_exchange_arm(session->exchange, wakers, YK_COUNT_OF(wakers)))
        yk_exchange_sleep(session->exchange, timeout_ms);
    yk_exchange_disarm(session->exchange);
    eventfd_t rings;
    eventfd_read(session->waker, &rings);
    yk_peers_take_arrivals(session);
}

static void run(struct yk_session *session)
{
    uint64_t idle_since = 0, yielded_at = 0;
    while (session->end == YK_OK) {
        if (step(session)) {
            idle_since = 0;
            continue;
        }
        uint64_t now = yk_clock_now();
        if (idle_since == 0)
            idle_since = yielded_at = now;
        bool cpu_works = yk_lanes_are_busy(session, true);
        uint64_t spin = cpu_works                           ? CPU_SPIN_NS
                        : yk_lanes_are_busy(session, false) ? ACCELERATOR_SPIN_NS
                                                            : SPIN_NS;
        if (now - idle_since >= spin) {
            yk_tasks_forward_output(session);
            yk_tasks_push_reports(session, false);
            yk_exchange_flush(session->exchange);
            sleep_until_needed(session);
        } else if (cpu_works || now - yielded_at > YIELD_PERIOD_NS) {
            sched_yield();
            yielded_at = now;
        }
    }
}

static yk_status meet_client(struct yk_session *session)
{
    static const struct yk_exchange_hooks HOOKS = {
        on_message, on_transferred, on_lost, on_begin_copy, on_take_stage, on_give_stage, on_pin};
    struct yk_arrival arrival;
    for (bool received = false; !received;) {
        (void)poll(&(struct pollfd){.fd = session->arrivals, .events = POLLIN}, 1, -1);
        yk_status status = yk_arrival_receive(session->arrivals, &arrival, &received);
        if (status != YK_OK)
            return status;
    }
    session->greeting = arrival.greeting;
    struct yk_link *link;
    yk_status status = yk_link_accept(&arrival, session->config->key, &link);
    if (status != YK_OK)
        return status;
    if (session->greeting.to == YK_HOST || session->greeting.to > YK_MAX_NODES) {
        link->ops->close(link);
        return YK_ERR_PROTOCOL;
    }
    session->exchange = yk_exchange_create(session->greeting.to, YK_MAX_NODES,
                                           YK_EXCHANGE_USUAL_SIZES, &HOOKS, session);
    yk_exchange_expect(session->exchange, YK_HOST, 1);
    return yk_exchange_attach(session->exchange, YK_HOST, YK_CHANNEL_CONTROL, link);
}

yk_status yk_node_serve(const struct yk_node_config *config, int arrivals)
{
    /* Static, because drivers' threads and the builder may use it until the process ends. */
    static struct yk_session session;
    session.config = config;
    session.arrivals = arrivals;
    session.waker = eventfd(0, EFD_CLOEXEC | EFD_NONBLOCK);
    if (session.waker < 0)
        return YK_ERR_SYSTEM;
    yk_builder_init(&session.builder, session.waker);
    yk_status status = yk_output_capture(&session.output);
    if (status == YK_OK)
        status = meet_client(&session);
    if (status != YK_OK)
        return status;
    run(&session);
    yk_builder_abandon(&session.builder);
    return session.end == YK_ERR_LINK ? YK_OK : session.end;
}
