/* What follows when a node is lost, which only the client decides, or a link between two nodes. */
#include "client/state.h"

#include <string.h>

static void tell_of_loss(struct yk_client *client, uint32_t node, uint32_t lost)
{
    yk_exchange_tell(client->exchange, node,
                     &(struct yk_message){.type = YK_MESSAGE_NODE_LOST, .number = lost});
}

static void describe(const struct yk_client *client, uint32_t node, yk_status cause,
                     struct yk_error *line)
{
    const char *name = client->nodes[node].name;
    if (cause == YK_ERR_PROTOCOL)
        yk_error_set(
            line,
            "lost node %s, which sent a malformed message; run the same version of Yoke everywhere",
            name);
    else if (client->options.transport == YK_TRANSPORT_MPI)
        yk_error_set(line, "the job has ended, so work on its devices fails; see the messages of "
                           "'yoke run' and mpirun");
    else if (cause == YK_ERR_RESOURCES)
        yk_error_set(line, "lost node %s, whose drivers do not start; try 'yoke doctor' there",
                     name);
    else if (cause == YK_ERR_SILENT)
        yk_error_set(line,
                     "lost node %s, which is frozen or cut off, so work on its devices fails; "
                     "check it, or raise --node-timeout",
                     name);
    else
        yk_error_set(
            line, "lost node %s, so work on its devices fails; see that node's own messages", name);
}

/* All nodes of a job are reached through its gateway, and go together. */
static void announce(struct yk_client *client, uint32_t node, yk_status cause)
{
    struct yk_error line;
    describe(client, node, cause, &line);
    if (!client->has_lost_job)
        yk_warn("%s", line.text);
    client->has_lost_job |=
        client->options.transport == YK_TRANSPORT_MPI && cause != YK_ERR_PROTOCOL;
    client->loss_listener(node, line.text);
}

void yk_loss_note(void *owner, uint32_t node, yk_status cause)
{
    struct yk_client *client = owner;
    if (client->replicated) /* only a round can judge that */
        return;
    if (yk_exchange_is_linked(client->exchange, node))
        announce(client, node, cause);
    yk_pulses_drop(client->pulses, node);
    yk_log_note_loss(&client->log, node);
    for (uint32_t other = 1; other <= client->node_count; other++)
        if (client->nodes[other].is_welcomed)
            tell_of_loss(client, other, node);
    yk_jobs_fail_on_node(client, node);
    yk_builds_fail_on_node(client, node);
    yk_questions_fail_on_node(client, node);
    client->progress.has_news = client->span.has_news = true;
}

static void list_as_relayed(struct yk_client *client, uint32_t node, uint32_t other)
{
    struct yk_bytes *list = &client->nodes[node].relayed;
    uint32_t place = other - 1;
    for (size_t at = 0; at < yk_bytes_size(list); at += sizeof place)
        if (memcmp(yk_bytes_data(list) + at, &place, sizeof place) == 0)
            return;
    yk_bytes_append(list, &place, sizeof place);
}

struct yk_span yk_client_relayed_nodes(const struct yk_client *client,
                                       const struct yk_client_device *device)
{
    return yk_bytes_span(&client->nodes[device->memory.node].relayed);
}

/* Warns only once, since a firewall may part every pair. */
static void note_relay(struct yk_client *client, uint32_t node, uint32_t other)
{
    list_as_relayed(client, node, other);
    list_as_relayed(client, other, node);
    if (!client->has_warned_of_relay)
        yk_warn("nodes %s and %s cannot reach each other, so their data passes through this "
                "program, which is slower; see 'yoke doctor'",
                client->nodes[YK_MIN(node, other)].name, client->nodes[YK_MAX(node, other)].name);
    client->has_warned_of_relay = true;
}

yk_status yk_loss_hear(struct yk_client *client, uint32_t node, const struct yk_message *message)
{
    if (message->number == YK_HOST || message->number > client->node_count)
        return YK_ERR_PROTOCOL;
    if (message->type == YK_MESSAGE_NODE_LOST)
        tell_of_loss(client, (uint32_t)message->number, node);
    else
        note_relay(client, node, (uint32_t)message->number);
    return YK_OK;
}

bool yk_client_has_lost(const struct yk_client *client, const struct yk_client_device *device)
{
    return yk_session_has_lost(client, device->memory.node);
}

static void on_pulse_stopped(void *owner, uint32_t node, yk_status cause)
{
    struct yk_client *client = owner;
    yk_client_lock(client);
    yk_exchange_hear_out(client->exchange, node, cause);
    yk_client_flush(client);
    yk_client_unlock(client);
}

static void on_start_overdue(void *owner)
{
    struct yk_client *client = owner;
    yk_client_lock(client);
    for (uint32_t node = 1; node <= client->node_count; node++)
        if (!client->nodes[node].is_welcomed)
            yk_exchange_lose(client->exchange, node, YK_ERR_RESOURCES);
    yk_client_flush(client);
    yk_client_unlock(client);
}

void yk_loss_init(struct yk_client *client)
{
    static const struct yk_pulse_hooks HOOKS = {on_pulse_stopped, on_start_overdue};
    bool is_job = client->options.transport == YK_TRANSPORT_MPI;
    client->pulses = yk_pulses_create(client->node_count,
                                      is_job ? 0 : client->options.node_timeout_ms, &HOOKS, client);
}
