/* Links to other nodes are made when an instruction first names one. Both nodes get such an
 * instruction, and the one with the lower number dials. */
#include "node/session.h"

#include "base/clock.h"
#include "base/thread.h"
#include "net/socket.h"

#include <stdatomic.h>
#include <sys/eventfd.h>

struct call {
    struct yk_list_node in_session;
    const struct yk_worker *worker;
    struct yk_address address;
    struct yk_greeting greeting;
    struct yk_link *links[YK_CHANNEL_BULK + 1];
    yk_status status;
    struct yk_error error;
    atomic_bool has_ended;
};

yk_status yk_peers_learn(struct yk_session *session, const struct yk_hello *hello)
{
    if (session->greeting.to > hello->node_count)
        return YK_ERR_PROTOCOL;
    session->addresses = yk_alloc_array(hello->node_count, sizeof *session->addresses);
    for (uint32_t i = 0; i < hello->node_count; i++) {
        char *text = yk_duplicate(hello->addresses[i].data, hello->addresses[i].size);
        yk_status status = yk_address_parse(text, &session->addresses[i], NULL);
        free(text);
        if (status != YK_OK)
            return YK_ERR_PROTOCOL;
    }
    session->node_count = hello->node_count;
    if (session->worker->porter->dials_doors)
        session->check_period = hello->timeout_ms * UINT64_C(1000000) / YK_EXCHANGE_PATIENCE;
    return YK_OK;
}

bool yk_peers_may_relay(void *session, uint32_t peer)
{
    const struct yk_session *self = session;
    return peer <= self->node_count && self->worker->porter->dials_doors;
}

static void *make_call(void *argument)
{
    struct call *call = argument;
    const struct yk_worker *worker = call->worker;
    for (unsigned i = 0; i < YK_COUNT_OF(call->links) && call->status == YK_OK; i++) {
        call->greeting.channel = i;
        call->status = worker->porter->dial(worker->owner, &call->address, &call->greeting,
                                            &call->links[i], &call->error);
    }
    call->has_ended = true;
    eventfd_write(worker->waker, 1);
    return NULL;
}

static void begin_call(struct yk_session *session, uint32_t peer)
{
    struct call *call = yk_alloc(sizeof *call);
    call->worker = session->worker;
    call->address = session->addresses[peer - 1];
    call->greeting = session->greeting;
    call->greeting.from = session->greeting.to;
    call->greeting.to = peer;
    yk_list_append(&session->calls, &call->in_session);
    if (!session->worker->porter->dials_doors || !yk_thread_start(make_call, call, "yoke-call"))
        make_call(call);
}

/* Links that come too late, when the client already relays, are refused and closed. */
static void end_call(struct yk_session *session, struct call *call)
{
    uint32_t peer = call->greeting.to;
    for (unsigned i = 0; i < YK_COUNT_OF(call->links); i++)
        if (call->links[i])
            yk_exchange_attach(session->exchange, peer, i, call->links[i]);
    if (call->status != YK_OK && !yk_exchange_is_lost(session->exchange, peer))
        yk_warn("node %u cannot reach node %u: %s", session->greeting.to, peer, call->error.text);
    if (!yk_exchange_is_linked(session->exchange, peer))
        yk_exchange_break(session->exchange, peer, YK_ERR_LINK);
    yk_list_remove(&session->calls, &call->in_session);
    free(call);
}

static void check_if_due(struct yk_session *session)
{
    if (session->engine.tasks.count == 0) {
        session->check_due = 0;
        return;
    }
    uint64_t now = yk_clock_now();
    if (now < session->check_due)
        return;
    if (session->check_due != 0)
        yk_exchange_check_links(session->exchange);
    session->check_due = now + session->check_period;
}

bool yk_peers_tend(struct yk_session *session)
{
    bool moved = false;
    for (struct yk_list_node *node = session->calls.first, *next; node; node = next) {
        struct call *call = YK_CONTAINER_OF(node, struct call, in_session);
        next = node->next;
        if (call->has_ended) {
            end_call(session, call);
            moved = true;
        }
    }
    if (session->has_peers && session->check_period != 0)
        check_if_due(session);
    return moved;
}

int yk_peers_patience_ms(const struct yk_session *session)
{
    return session->check_due == 0 ? -1 : yk_socket_ms_until(session->check_due);
}

static bool is_settled(const struct yk_session *session, uint32_t peer)
{
    return yk_exchange_is_linked(session->exchange, peer) ||
           yk_exchange_is_lost(session->exchange, peer);
}

void yk_peers_need(struct yk_session *session, uint32_t peer)
{
    session->has_peers |= peer != YK_HOST;
    if (is_settled(session, peer))
        return;
    for (size_t i = 0; i < session->unlinked_count; i++)
        if (session->unlinked[i] == peer)
            return;
    session->unlinked = yk_grow(session->unlinked, &session->unlinked_capacity,
                                session->unlinked_count + 1, sizeof peer);
    session->unlinked[session->unlinked_count++] = peer;
    if (peer > session->greeting.to)
        begin_call(session, peer);
}

bool yk_peers_are_awaited(struct yk_session *session)
{
    while (session->unlinked_count > 0 &&
           is_settled(session, session->unlinked[session->unlinked_count - 1]))
        session->unlinked_count--;
    return session->unlinked_count > 0;
}
