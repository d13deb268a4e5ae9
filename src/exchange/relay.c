/* Two nodes whose own links fail, or were never made, carry on through the client and lose nothing.
 *
 * For that each keeps its frames until the other has HEARD them, and ends a large send only on its
 * RECEIPT. The first to find the links broken swaps them for tunnels, and the other does so when
 * the first piece comes. Once it has heard from the other, each sends its kept frames again, of
 * which the other skips those that it had. After them no receipt from the old links is missing, so
 * the sends that lack one start again.
 *
 * Links also break when a peer has died or its program has ended. Such a peer never answers, so the
 * client is spared its frames. */
#include "exchange/peer.h"

enum { TELL_AFTER_BYTES = 64 * 1024 };

static void tell(struct yk_exchange *exchange, uint32_t peer, enum yk_message_type type,
                 uint64_t number)
{
    yk_exchange_tell(exchange, peer, &(struct yk_message){.type = type, .number = number});
}

static void send_outbox(struct yk_exchange *exchange, struct yk_peer *peer)
{
    yk_exchange_mark_unsent(exchange, peer);
    yk_exchange_push(exchange, peer->number);
}

static void swap_for_tunnel(struct yk_exchange *exchange, struct yk_peer *peer, bool is_bulk)
{
    struct yk_link **link = is_bulk ? &peer->bulk : &peer->control;
    /* A device may still be copying to or from the link's own memory. */
    if (is_bulk && *link && (*link)->window)
        peer->fallback.old_bulk = *link;
    else if (*link)
        (*link)->ops->close(*link);
    *link = yk_tunnel_open(exchange, peer->number, is_bulk);
}

bool yk_relay_begin(struct yk_exchange *exchange, struct yk_peer *peer)
{
    struct yk_fallback *fallback = &peer->fallback;
    if (fallback->route != YK_ROUTE_DIRECT || peer->is_lost)
        return false;
    swap_for_tunnel(exchange, peer, false);
    swap_for_tunnel(exchange, peer, true);
    peer->in.is_cut_short = peer->out.is_cut_short = true;
    peer->bulk_holds_bytes = false;
    exchange->has_new_loss = true;
    yk_bytes_free(&peer->inbox);
    yk_bytes_free(&peer->outbox);
    struct yk_message resend = {.type = YK_MESSAGE_RESEND, .number = fallback->kept_from};
    yk_message_encode(&resend, &peer->outbox);
    send_outbox(exchange, peer);
    fallback->route = YK_ROUTE_TURNING;
    tell(exchange, peer->number, YK_MESSAGE_RESENT, 0);
    return true;
}

void yk_exchange_break(struct yk_exchange *exchange, uint32_t peer, yk_status cause)
{
    if (cause == YK_ERR_NO_MEMORY || !yk_relay_begin(exchange, yk_exchange_peer(exchange, peer)))
        yk_exchange_lose(exchange, peer, cause);
}

static void tell_what_was_heard(struct yk_exchange *exchange, struct yk_peer *peer)
{
    peer->fallback.told = peer->fallback.heard;
    tell(exchange, peer->number, YK_MESSAGE_HEARD, peer->fallback.heard);
}

void yk_relay_count_frame(struct yk_exchange *exchange, struct yk_peer *peer, size_t size)
{
    peer->fallback.heard += size;
    peer->fallback.has_spoken = true;
    if (peer->fallback.heard - peer->fallback.told >= TELL_AFTER_BYTES)
        tell_what_was_heard(exchange, peer);
}

/* A transfer may rightly wait for hours, so it is the links that must show life. */
static bool seems_broken(struct yk_exchange *exchange, struct yk_peer *peer)
{
    struct yk_fallback *fallback = &peer->fallback;
    bool should_flow = peer->out.waits_for_link || fallback->unreceipted.first;
    fallback->silent_checks =
        peer->expected > 0 && !fallback->has_spoken ? fallback->silent_checks + 1 : 0;
    fallback->stuck_checks = should_flow && !fallback->has_flowed ? fallback->stuck_checks + 1 : 0;
    fallback->has_spoken = fallback->has_flowed = false;
    if (fallback->silent_checks == 1)
        tell(exchange, peer->number, YK_MESSAGE_PING, 0);
    return YK_MAX(fallback->silent_checks, fallback->stuck_checks) > YK_EXCHANGE_PATIENCE;
}

void yk_exchange_check_links(struct yk_exchange *exchange)
{
    YK_LIST_EACH (node, &exchange->known) {
        struct yk_peer *peer = YK_CONTAINER_OF(node, struct yk_peer, in_known);
        if (peer->fallback.route == YK_ROUTE_DIRECT && seems_broken(exchange, peer))
            yk_relay_begin(exchange, peer);
    }
}

static yk_status hear_receipt(struct yk_exchange *exchange, struct yk_peer *peer, uint64_t tag)
{
    struct yk_transfer *transfer = yk_table_find(&exchange->sends, tag);
    if (!transfer || transfer->peer != peer || !transfer->awaits_receipt)
        return YK_ERR_PROTOCOL;
    peer->fallback.has_flowed = true;
    yk_list_remove(&peer->fallback.unreceipted, &transfer->in_queue);
    yk_transfer_finish(exchange, transfer, transfer->word, true);
    return YK_OK;
}

static yk_status forget_frames(struct yk_fallback *fallback, uint64_t heard)
{
    if (fallback->route != YK_ROUTE_DIRECT)
        return YK_OK;
    if (heard - fallback->kept_from > yk_bytes_size(&fallback->kept))
        return YK_ERR_PROTOCOL;
    yk_bytes_consume(&fallback->kept, heard - fallback->kept_from);
    fallback->kept_from = heard;
    return YK_OK;
}

static yk_status hear_resend(struct yk_exchange *exchange, struct yk_peer *peer, uint64_t from)
{
    struct yk_fallback *fallback = &peer->fallback;
    if (fallback->route != YK_ROUTE_TURNING || from > fallback->heard)
        return YK_ERR_PROTOCOL;
    fallback->route = YK_ROUTE_RESENDING;
    fallback->repeated = fallback->heard - from;
    yk_bytes_append(&peer->outbox, yk_bytes_data(&fallback->kept), yk_bytes_size(&fallback->kept));
    yk_bytes_free(&fallback->kept);
    send_outbox(exchange, peer);
    return YK_OK;
}

static yk_status hear_resent(struct yk_exchange *exchange, struct yk_peer *peer)
{
    if (peer->fallback.route != YK_ROUTE_RESENDING)
        return YK_ERR_PROTOCOL;
    peer->fallback.route = YK_ROUTE_RELAYED;
    for (struct yk_list_node *node; (node = yk_list_pop(&peer->fallback.unreceipted));) {
        yk_transfer_of(node)->awaits_receipt = false;
        yk_list_append(&peer->send_queue, node);
    }
    tell(exchange, YK_HOST, YK_MESSAGE_RELAYING, peer->number);
    return YK_OK;
}

static yk_status hear_piece(struct yk_exchange *exchange, uint32_t from,
                            const struct yk_relay_piece *piece)
{
    if (piece->peer == YK_HOST || piece->peer > exchange->node_count ||
        (from == YK_HOST) == (exchange->self == YK_HOST))
        return YK_ERR_PROTOCOL;
    if (exchange->self == YK_HOST) {
        struct yk_message onward = {.type = YK_MESSAGE_RELAY, .relay = *piece};
        onward.relay.peer = from;
        yk_exchange_tell(exchange, piece->peer, &onward);
        return YK_OK;
    }
    struct yk_peer *peer = yk_exchange_peer(exchange, piece->peer);
    if (peer->fallback.route == YK_ROUTE_FIXED)
        return YK_ERR_PROTOCOL;
    yk_relay_begin(exchange, peer);
    if (!peer->is_lost &&
        yk_tunnel_hear(piece->is_bulk ? peer->bulk : peer->control, piece) != YK_OK)
        yk_exchange_lose(exchange, peer->number, YK_ERR_PROTOCOL);
    return YK_OK;
}

yk_status yk_relay_hear(struct yk_exchange *exchange, struct yk_peer *peer,
                        const struct yk_message *message)
{
    if (message->type == YK_MESSAGE_RELAY)
        return hear_piece(exchange, peer->number, &message->relay);
    if (peer->fallback.route == YK_ROUTE_FIXED)
        return YK_ERR_PROTOCOL;
    switch (message->type) {
    case YK_MESSAGE_RECEIPT:
        return hear_receipt(exchange, peer, message->number);
    case YK_MESSAGE_PING:
        tell_what_was_heard(exchange, peer);
        return YK_OK;
    case YK_MESSAGE_HEARD:
        return forget_frames(&peer->fallback, message->number);
    case YK_MESSAGE_RESEND:
        return hear_resend(exchange, peer, message->number);
    default:
        return hear_resent(exchange, peer);
    }
}
