/* Links to other nodes are made when an instruction first names one. Both nodes get such an
 * instruction, and the one with the lower number dials. */
#include "node/session.h"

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
    return YK_OK;
}

static yk_status dial(struct yk_session *session, uint32_t peer, enum yk_channel channel,
                      struct yk_error *error)
{
    const struct yk_address *address = &session->addresses[peer - 1];
    struct yk_greeting greeting = session->greeting;
    greeting.from = session->greeting.to;
    greeting.to = peer;
    greeting.channel = channel;
    const struct yk_worker *worker = session->worker;
    struct yk_link *link;
    yk_status status = worker->porter->dial(worker->owner, address, &greeting, &link, error);
    return status == YK_OK ? yk_exchange_attach(session->exchange, peer, channel, link) : status;
}

static bool is_settled(const struct yk_session *session, uint32_t peer)
{
    return yk_exchange_is_linked(session->exchange, peer) ||
           yk_exchange_is_lost(session->exchange, peer);
}

void yk_peers_need(struct yk_session *session, uint32_t peer)
{
    if (is_settled(session, peer))
        return;
    if (peer > session->greeting.to) {
        struct yk_error error = {"its links were made already"};
        if (dial(session, peer, YK_CHANNEL_CONTROL, &error) != YK_OK ||
            dial(session, peer, YK_CHANNEL_BULK, &error) != YK_OK) {
            yk_warn("node %u cannot reach node %u: %s", session->greeting.to, peer, error.text);
            yk_exchange_lose(session->exchange, peer, YK_ERR_LINK);
        }
        return;
    }
    for (size_t i = 0; i < session->unlinked_count; i++)
        if (session->unlinked[i] == peer)
            return;
    session->unlinked = yk_grow(session->unlinked, &session->unlinked_capacity,
                                session->unlinked_count + 1, sizeof peer);
    session->unlinked[session->unlinked_count++] = peer;
}

bool yk_peers_are_awaited(struct yk_session *session)
{
    while (session->unlinked_count > 0 &&
           is_settled(session, session->unlinked[session->unlinked_count - 1]))
        session->unlinked_count--;
    return session->unlinked_count > 0;
}
