#include "net/caller.h"

#include "net/tcp/tls.h"

short yk_caller_events(const struct yk_caller *caller)
{
    short wishes = caller->is_judged ? POLLOUT : POLLIN;
    if (caller->tls)
        return yk_tls_events(caller->tls, wishes);
    return wishes;
}

/* A remote caller's bytes come out of TLS only once it has proved the key. */
static yk_status hear(struct yk_caller *caller, const struct yk_door_rules *rules, size_t *count)
{
    uint8_t *room = caller->heard + caller->heard_size;
    size_t size = sizeof caller->heard - caller->heard_size;
    if (rules->is_local)
        return yk_socket_receive_with(caller->socket, room, size, &caller->descriptors, count);
    if (!caller->tls) {
        yk_status status =
            yk_tls_open(caller->socket, &rules->key, NULL, YK_SIDE_ACCEPTOR, &caller->tls);
        if (status != YK_OK)
            return status;
    }
    return yk_tls_read(caller->tls, room, size, count);
}

static enum yk_verdict apply_rules(const struct yk_caller *caller,
                                   const struct yk_door_rules *rules)
{
    const struct yk_greeting *greeting = &caller->greeting;
    bool brings_memory = rules->is_local && greeting->channel != YK_CHANNEL_PROBE;
    if (rules->is_local != (greeting->transport == YK_TRANSPORT_SHM) ||
        caller->descriptors.count != brings_memory)
        return YK_VERDICT_MALFORMED;
    if (rules->encrypted_only && greeting->transport == YK_TRANSPORT_TCP)
        return YK_VERDICT_ENCRYPTED_ONLY;
    bool needs_room = yk_greeting_begins_session(greeting) || greeting->channel == YK_CHANNEL_PROBE;
    if (needs_room && rules->has_room && !rules->has_room(rules->owner, greeting))
        return YK_VERDICT_FULL;
    return YK_VERDICT_WELCOME;
}

static yk_status judge(struct yk_caller *caller, const struct yk_door_rules *rules)
{
    size_t count;
    yk_status status = hear(caller, rules, &count);
    if (status != YK_OK)
        return status;
    caller->heard_size += count;
    caller->is_judged = yk_greeting_decode((struct yk_span){caller->heard, caller->heard_size},
                                           &caller->greeting, &caller->verdict);
    if (caller->is_judged && caller->verdict == YK_VERDICT_WELCOME)
        caller->verdict = apply_rules(caller, rules);
    return YK_OK;
}

static yk_status answer(struct yk_caller *caller, bool *is_sent)
{
    uint8_t bytes[YK_ANSWER_SIZE];
    yk_answer_encode(caller->verdict, bytes);
    const uint8_t *rest = bytes + caller->answered_size;
    size_t size = sizeof bytes - caller->answered_size, sent;
    bool drained = true;
    yk_status status = caller->tls ? yk_tls_write(caller->tls, rest, size, &sent)
                                   : yk_socket_send(caller->socket, rest, size, &sent);
    if (status == YK_OK && caller->tls)
        status = yk_tls_flush(caller->tls, &drained);
    if (status != YK_OK)
        return status;
    caller->answered_size += sent;
    *is_sent = sent == size && drained;
    return YK_OK;
}

enum yk_caller_outcome yk_caller_serve(struct yk_caller *caller, const struct yk_door_rules *rules,
                                       struct yk_arrival *arrival)
{
    bool is_answered = false;
    if (!caller->is_judged && judge(caller, rules) != YK_OK)
        return YK_CALLER_DISMISSED;
    if (caller->is_judged && answer(caller, &is_answered) != YK_OK)
        return YK_CALLER_DISMISSED;
    if (!is_answered)
        return YK_CALLER_PENDING;
    if (caller->verdict != YK_VERDICT_WELCOME || caller->greeting.channel == YK_CHANNEL_PROBE)
        return YK_CALLER_DISMISSED;

    *arrival = (struct yk_arrival){caller->greeting, caller->socket,
                                   caller->descriptors.count ? caller->descriptors.items[0] : -1};
    caller->socket = -1;
    caller->descriptors.count = 0;
    return YK_CALLER_ARRIVED;
}

void yk_caller_close(struct yk_caller *caller)
{
    yk_tls_close(caller->tls);
    yk_descriptors_close(&caller->descriptors);
    yk_socket_close(caller->socket);
}
