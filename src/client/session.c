/* Opens the session, and hears what the nodes say. */
#include "client/replicated/replicated.h"

#include "base/clock.h"
#include "base/journal.h"
#include "base/tally.h"
#include "client/dial.h"

#include <errno.h>
#include <unistd.h>

/* For the fork handlers, which take no argument. */
static struct yk_client *the_client;

void yk_session_post(struct yk_client *client, uint32_t node, struct yk_message *message)
{
    if (client->replicated) {
        yk_replicated_post(client, node, message);
        return;
    }
    yk_session_count_message(client, node);
    yk_exchange_post(client->exchange, node, message);
}

void yk_session_count_message(struct yk_client *client, uint32_t node)
{
    if (!client->tally || client->replicated)
        return;
    yk_tally_messages(client->tally, YK_HOST, 1);
    yk_tally_messages(client->tally, node, 1);
}

void yk_session_expect(struct yk_client *client, uint32_t node, int change)
{
    if (!client->replicated)
        yk_exchange_expect(client->exchange, node, change);
}

bool yk_session_has_lost(const struct yk_client *client, uint32_t node)
{
    return !client->replicated && yk_exchange_is_lost(client->exchange, node);
}

void yk_session_watch_clock(struct yk_client *client, uint32_t node)
{
    if (!client->replicated && yk_node_clock_ask(&client->nodes[node].clock, yk_clock_now()))
        yk_exchange_tell(client->exchange, node, &(struct yk_message){.type = YK_MESSAGE_CLOCK});
}

static void hear_welcome(struct yk_client *client, uint32_t number,
                         const struct yk_message *message)
{
    struct yk_client_node *node = &client->nodes[number];
    struct yk_message kept;
    yk_message_keep(message, &node->arena, &kept);
    node->welcome = kept.welcome;
    node->is_welcomed = true;
    client->log.planner.rooms[number].limit = kept.welcome.memory_limit;
    if (kept.welcome.problem.size > 0)
        yk_warn("node %s: %.*s", node->name, (int)kept.welcome.problem.size,
                (const char *)kept.welcome.problem.data);
    yk_session_watch_clock(client, number);
}

/* Past the C library's buffer, as CPU drivers do, whose lock the program might be holding. */
void yk_session_print(struct yk_span text)
{
    while (text.size > 0) {
        ssize_t written = write(STDOUT_FILENO, text.data, text.size);
        if (written < 0 && errno == EAGAIN)
            (void)poll(&(struct pollfd){.fd = STDOUT_FILENO, .events = POLLOUT}, 1, -1);
        else if (written < 0 && errno != EINTR)
            return;
        if (written > 0)
            text = (struct yk_span){text.data + written, text.size - (size_t)written};
    }
}

yk_status yk_session_hear(struct yk_client *client, uint32_t node, const struct yk_message *message)
{
    if (node == YK_HOST || client->nodes[node].is_welcomed == (message->type == YK_MESSAGE_WELCOME))
        return YK_ERR_PROTOCOL;
    switch (message->type) {
    case YK_MESSAGE_REPORT:
        return yk_jobs_hear_report(client, node, &message->report);
    case YK_MESSAGE_SPAN:
        return yk_jobs_hear_span(client, node, &message->span);
    case YK_MESSAGE_BUILT:
        return yk_builds_hear(client, node, message);
    case YK_MESSAGE_RESPONSE:
        return yk_questions_hear(client, node, message);
    case YK_MESSAGE_OUTPUT:
        yk_session_print(message->text);
        return YK_OK;
    case YK_MESSAGE_WARNING:
        yk_warn("node %s: %.*s", client->nodes[node].name, (int)message->text.size,
                (const char *)message->text.data);
        return YK_OK;
    case YK_MESSAGE_WELCOME:
        hear_welcome(client, node, message);
        return YK_OK;
    case YK_MESSAGE_CLOCK:
        yk_node_clock_hear(&client->nodes[node].clock, message->number, yk_clock_now());
        yk_session_watch_clock(client, node);
        return YK_OK;
    case YK_MESSAGE_NODE_LOST:
    case YK_MESSAGE_RELAYING:
        return yk_loss_hear(client, node, message);
    default:
        return YK_ERR_PROTOCOL;
    }
}

static yk_status on_message(void *owner, uint32_t node, const struct yk_message *message)
{
    struct yk_client *client = owner;
    if (client->replicated)
        return yk_replicated_hear(client, node, message);
    yk_session_count_message(client, node);
    return yk_session_hear(client, node, message);
}

static void on_transferred(void *owner, struct yk_task *task, yk_status status, bool started)
{
    yk_jobs_complete_task(owner, task, status, started);
}

static void create_exchange(struct yk_client *client)
{
    static const struct yk_exchange_hooks HOOKS = {
        .message = on_message, .transferred = on_transferred, .lost = yk_loss_note};
    /* One copy may have no node. */
    uint32_t peer_count = client->node_count + (client->replicated != NULL);
    client->exchange =
        yk_exchange_create(YK_HOST, peer_count, YK_EXCHANGE_USUAL_SIZES, &HOOKS, client);
}

static void before_fork(void)
{
    yk_client_lock(the_client);
    yk_pulses_before_fork(the_client->pulses);
}

static void after_fork_in_parent(void)
{
    yk_pulses_after_fork(the_client->pulses, false);
    yk_client_unlock(the_client);
}

/* The session stays the parent's. The child closes its copies of the links, or they would hide the
 * parent's death from the nodes. */
static void after_fork_in_child(void)
{
    struct yk_client *client = the_client;
    yk_pulses_after_fork(client->pulses, true);
    yk_exchange_destroy(client->exchange);
    create_exchange(client);
    yk_tally_close(client->tally);
    yk_journal_close(client->journal);
    client->tally = NULL;
    client->journal = NULL;
    client->is_cut_off = true;
    client->progress.contenders = 0;
    yk_client_unlock(client);
}

static void warn_of_absence(const struct yk_options *options, const struct yk_error *error)
{
    if (error->text[0] && options->nodes_line)
        yk_warn("%s:%zu: %s", options->config, options->nodes_line, error->text);
    else if (error->text[0])
        yk_warn("%s", error->text);
}

void yk_session_say_hello(struct yk_client *client, uint32_t node)
{
    const struct yk_options *options = &client->options;
    if (node > options->node_count)
        return;
    struct yk_hello hello = {.devices = yk_options_devices_of(options, node - 1),
                             .node_count = (uint32_t)options->node_count,
                             .timeout_ms = options->node_timeout_ms,
                             .memory_limit = options->memory_limit};
    hello.addresses = yk_alloc_array(hello.node_count, sizeof *hello.addresses);
    for (uint32_t i = 0; i < hello.node_count; i++) {
        bool wants_cpus = yk_options_devices_of(options, i) == YK_DEVICES_CPU;
        hello.addresses[i] = yk_span_of_text(options->nodes[i]);
        hello.cpu_nodes += wants_cpus;
        hello.cpu_nodes_before += wants_cpus && i + 1 < node;
    }
    yk_session_post(client, node, &(struct yk_message){.type = YK_MESSAGE_HELLO, .hello = hello});
    free(hello.addresses);
}

static void greet(struct yk_client *client, uint32_t node, const struct yk_dialled *dialled)
{
    if (!dialled->control) {
        warn_of_absence(&client->options, &dialled->error);
        yk_exchange_lose(client->exchange, node, YK_ERR_LINK);
        return;
    }
    yk_exchange_attach(client->exchange, node, YK_CHANNEL_CONTROL, dialled->control);
    yk_exchange_attach(client->exchange, node, YK_CHANNEL_BULK, dialled->bulk);
    yk_pulses_add(client->pulses, node, dialled->pulse);
    yk_session_say_hello(client, node);
}

static bool all_have_answered(const void *subject)
{
    const struct yk_client *client = subject;
    for (uint32_t node = 1; node <= client->node_count; node++)
        if (!yk_node_clock_is_known(&client->nodes[node].clock) &&
            !yk_exchange_is_lost(client->exchange, node))
            return false;
    return true;
}

static void list_devices(struct yk_client *client)
{
    size_t capacity = 0;
    for (uint32_t number = 1; number <= client->node_count; number++) {
        const struct yk_client_node *node = &client->nodes[number];
        if (yk_session_has_lost(client, number))
            continue;
        for (uint32_t i = 0; i < node->welcome.device_count; i++) {
            client->devices = yk_grow(client->devices, &capacity, client->device_count + 1,
                                      sizeof *client->devices);
            client->devices[client->device_count++] =
                (struct yk_client_device){.memory = {number, i},
                                          .node_name = node->name,
                                          .node_identity = node->welcome.identity,
                                          .memory_limit = node->welcome.memory_limit,
                                          .answers = node->welcome.devices[i]};
            yk_timeline_name_device(client, (struct yk_memory){number, i},
                                    &node->welcome.devices[i]);
        }
    }
}

static void connect_to_all(struct yk_client *client)
{
    struct yk_dialled *dialled = yk_alloc_array(client->node_count, sizeof *dialled);
    struct yk_error error;
    yk_client_unlock(client);
    if (yk_dial_all(&client->options, dialled, &error) != YK_OK)
        yk_warn("%s", error.text);
    yk_client_lock(client);
    for (uint32_t node = 1; node <= client->node_count; node++)
        greet(client, node, &dialled[node - 1]);
    free(dialled);
    if (!yk_pulses_start(client->pulses))
        yk_warn("cannot start a thread, so a frozen node would go unnoticed; raise the limit on "
                "processes");
    yk_progress_wait(client, all_have_answered, client);
}

static void name_nodes(struct yk_client *client)
{
    const struct yk_options *options = &client->options;
    client->nodes = yk_alloc_array((size_t)client->node_count + 1, sizeof *client->nodes);
    client->nodes[YK_HOST].name = "of the host";
    for (uint32_t node = 1; node <= client->node_count; node++)
        client->nodes[node].name = node <= options->node_count
                                       ? yk_address_title(options->nodes[node - 1])
                                       : yk_format("dry-%u", node - 1);
}

struct yk_client *yk_client_open(struct yk_options *options, yk_loss_listener *listener)
{
    struct yk_client *client = the_client = yk_alloc(sizeof *client);
    client->options = *options;
    client->loss_listener = listener;
    client->node_count = (uint32_t)options->node_count;
    yk_replicated_adopt(client);
    name_nodes(client);
    if (yk_client_leads(client)) {
        client->tally = yk_tally_open(client->node_count);
        client->journal = yk_journal_open();
        client->keeps_times = yk_tally_folder_has(YK_TALLY_TIMES_MARK);
    }
    pthread_cond_init(&client->callbacks.bell, NULL);
    pthread_cond_init(&client->callbacks.ran, NULL);
    create_exchange(client);
    yk_jobs_init(client);
    yk_loss_init(client);

    bool has_started = yk_progress_start(client) == YK_OK;
    yk_client_lock(client);
    client->is_cut_off = !has_started;
    if (!has_started)
        yk_warn("cannot start a thread; raise the limits on processes and open files");
    else if (client->replicated)
        yk_replicated_connect(client);
    else
        connect_to_all(client);
    list_devices(client);
    yk_client_unlock(client);
    pthread_atfork(before_fork, after_fork_in_parent, after_fork_in_child);
    return client;
}

struct yk_client_device *yk_client_devices(struct yk_client *client, size_t *count)
{
    *count = client->device_count;
    return client->devices;
}

uint64_t yk_client_new_id(struct yk_client *client)
{
    return ++client->last_id;
}

uint32_t yk_client_tally_kernel(struct yk_client *client, const char *name)
{
    return yk_tally_kernel(client->tally, name);
}

/* Queues share a lane only when a device has more of them than lanes. */
uint32_t yk_client_take_lane(const struct yk_client *client, struct yk_client_device *device,
                             bool timed)
{
    uint32_t best = 0;
    for (uint32_t lane = 1; lane <= YK_LANES_PER_DEVICE; lane++)
        if (yk_lane_is_timed(lane) == (timed || client->keeps_times) &&
            (best == 0 || device->lane_users[lane] < device->lane_users[best]))
            best = lane;
    device->lane_users[best]++;
    return best;
}

void yk_client_give_lane(struct yk_client_device *device, uint32_t lane)
{
    device->lane_users[lane]--;
}
