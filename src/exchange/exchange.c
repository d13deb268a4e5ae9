/* The peers and their control links. */
#include "exchange/peer.h"

#include <assert.h>

enum {
    READ_BYTES = 64 * 1024,
    KEPT_BOX_BYTES = 1 << 20, /* an empty box that a build made larger is given back */
    QUIET_PEER_PERIOD = 16,
};

static struct yk_peer *known_peer(struct yk_list_node *node)
{
    return YK_CONTAINER_OF(node, struct yk_peer, in_known);
}

struct yk_peer *yk_exchange_peer(struct yk_exchange *exchange, uint32_t number)
{
    assert(number <= exchange->node_count);
    struct yk_peer *peer = exchange->peers[number];
    if (peer)
        return peer;
    peer = exchange->peers[number] = yk_alloc(sizeof *peer);
    peer->number = number;
    if (number == exchange->self)
        peer->bulk = yk_link_loopback(exchange->sizes.piece / 4 + 1);
    else if (number != YK_HOST && exchange->hooks->may_relay &&
             exchange->hooks->may_relay(exchange->owner, number))
        peer->fallback.route = YK_ROUTE_DIRECT;
    yk_list_append(&exchange->known, &peer->in_known);
    return peer;
}

struct yk_exchange *yk_exchange_create(uint32_t self, uint32_t node_count,
                                       struct yk_exchange_sizes sizes,
                                       const struct yk_exchange_hooks *hooks, void *owner)
{
    struct yk_exchange *exchange = yk_alloc(sizeof *exchange);
    exchange->hooks = hooks;
    exchange->owner = owner;
    exchange->sizes = sizes;
    exchange->self = self;
    exchange->node_count = node_count;
    exchange->peers = yk_alloc_array((size_t)node_count + 1, sizeof *exchange->peers);
    return exchange;
}

static void close_link(struct yk_link *link)
{
    if (link)
        link->ops->close(link);
}

void yk_exchange_destroy(struct yk_exchange *exchange)
{
    for (struct yk_list_node *node; (node = yk_list_pop(&exchange->known));) {
        struct yk_peer *peer = known_peer(node);
        yk_stream_free(exchange, &peer->in);
        yk_stream_free(exchange, &peer->out);
        close_link(peer->control);
        close_link(peer->bulk);
        close_link(peer->fallback.old_bulk);
        yk_bytes_free(&peer->inbox);
        yk_bytes_free(&peer->outbox);
        yk_bytes_free(&peer->fallback.kept);
        free(peer);
    }
    yk_table_free(&exchange->sends, yk_transfer_free);
    yk_table_free(&exchange->receives, yk_transfer_free);
    yk_arena_free(&exchange->arena);
    yk_sleep_free(&exchange->sleep);
    free(exchange->peers);
    free(exchange);
}

yk_status yk_exchange_attach(struct yk_exchange *exchange, uint32_t peer, enum yk_channel channel,
                             struct yk_link *link)
{
    if (peer <= exchange->node_count && peer != exchange->self && channel <= YK_CHANNEL_BULK) {
        struct yk_peer *other = yk_exchange_peer(exchange, peer);
        struct yk_link **slot = channel == YK_CHANNEL_BULK ? &other->bulk : &other->control;
        bool fits = other->fallback.route == YK_ROUTE_FIXED || !link->borrower;
        if (!*slot && fits) {
            *slot = link;
            if (other->wants_width)
                yk_exchange_widen(exchange, peer);
            return YK_OK;
        }
    }
    close_link(link);
    return YK_ERR_PROTOCOL;
}

void yk_exchange_widen(struct yk_exchange *exchange, uint32_t peer)
{
    struct yk_peer *other = yk_exchange_peer(exchange, peer);
    const struct yk_link_window *window = other->bulk ? other->bulk->window : NULL;
    other->wants_width = true;
    if (window && window->widen)
        window->widen(other->bulk);
}

bool yk_exchange_is_linked(const struct yk_exchange *exchange, uint32_t peer)
{
    const struct yk_peer *other = exchange->peers[peer];
    return peer == exchange->self || (other && other->control && other->bulk);
}

bool yk_exchange_is_lost(const struct yk_exchange *exchange, uint32_t peer)
{
    return exchange->peers[peer] && exchange->peers[peer]->is_lost;
}

void yk_exchange_mark_unsent(struct yk_exchange *exchange, struct yk_peer *peer)
{
    if (!peer->is_unsent)
        yk_list_append(&exchange->unsent, &peer->in_unsent);
    peer->is_unsent = true;
}

static void mark_sent(struct yk_exchange *exchange, struct yk_peer *peer)
{
    if (peer->is_unsent)
        yk_list_remove(&exchange->unsent, &peer->in_unsent);
    peer->is_unsent = peer->is_pushed = false;
}

/* The links stay open, since a device may still be copying to their memory, and another thread may
 * be asleep on their descriptors. */
void yk_exchange_lose(struct yk_exchange *exchange, uint32_t peer, yk_status cause)
{
    struct yk_peer *other = yk_exchange_peer(exchange, peer);
    if (other->is_lost)
        return;
    other->is_lost = exchange->has_new_loss = exchange->has_new_wishes = true;
    mark_sent(exchange, other);
    yk_bytes_free(&other->outbox);
    yk_bytes_free(&other->fallback.kept);
    yk_transfer_fail_all(exchange, other);
    exchange->hooks->lost(exchange->owner, peer, cause);
}

void yk_exchange_lose_all(struct yk_exchange *exchange, yk_status cause)
{
    YK_LIST_EACH (node, &exchange->known)
        yk_exchange_lose(exchange, known_peer(node)->number, cause);
}

void yk_exchange_post(struct yk_exchange *exchange, uint32_t peer, struct yk_message *message)
{
    struct yk_peer *other = yk_exchange_peer(exchange, peer);
    if (other->is_lost)
        return;
    if (other->fallback.route == YK_ROUTE_TURNING) {
        yk_message_encode(message, &other->fallback.kept);
        return;
    }
    size_t start = yk_bytes_size(&other->outbox);
    yk_message_encode(message, &other->outbox);
    if (other->fallback.route == YK_ROUTE_DIRECT)
        yk_bytes_append(&other->fallback.kept, yk_bytes_data(&other->outbox) + start,
                        yk_bytes_size(&other->outbox) - start);
    yk_exchange_mark_unsent(exchange, other);
}

void yk_exchange_push(struct yk_exchange *exchange, uint32_t peer)
{
    struct yk_peer *other = exchange->peers[peer];
    if (other)
        other->is_pushed = other->is_unsent;
}

void yk_exchange_tell(struct yk_exchange *exchange, uint32_t peer, struct yk_message *message)
{
    yk_exchange_post(exchange, peer, message);
    yk_exchange_push(exchange, peer);
}

void yk_exchange_push_all(struct yk_exchange *exchange)
{
    YK_LIST_EACH (node, &exchange->unsent)
        YK_CONTAINER_OF(node, struct yk_peer, in_unsent)->is_pushed = true;
}

size_t yk_exchange_queued_bytes(const struct yk_exchange *exchange, uint32_t peer)
{
    return exchange->peers[peer] ? yk_bytes_size(&exchange->peers[peer]->outbox) : 0;
}

void yk_exchange_expect(struct yk_exchange *exchange, uint32_t peer, int change)
{
    yk_exchange_peer(exchange, peer)->expected += (size_t)change;
}

static void trim(struct yk_bytes *box)
{
    if (box->capacity > KEPT_BOX_BYTES && yk_bytes_size(box) == 0)
        yk_bytes_free(box);
}

static yk_status write_control(struct yk_exchange *exchange, struct yk_peer *peer, bool *moved)
{
    struct yk_link *link = peer->control;
    size_t taken = 0;
    bool drained = false;
    yk_status status = YK_OK;
    if (yk_bytes_size(&peer->outbox) > 0)
        status = link->ops->write(link, yk_bytes_data(&peer->outbox), yk_bytes_size(&peer->outbox),
                                  &taken);
    if (status == YK_OK)
        status = link->ops->flush(link, &drained);
    if (status != YK_OK)
        return status;
    yk_bytes_consume(&peer->outbox, taken);
    *moved |= taken > 0;
    if (drained && yk_bytes_size(&peer->outbox) == 0) {
        mark_sent(exchange, peer);
        trim(&peer->outbox);
    } else {
        exchange->has_new_wishes = true;
    }
    return YK_OK;
}

static yk_status deliver(struct yk_exchange *exchange, struct yk_peer *peer,
                         const struct yk_message *message)
{
    if (message->type < YK_MESSAGE_PARCEL)
        return exchange->hooks->message(exchange->owner, peer->number, message);
    return message->type <= YK_MESSAGE_READY ? yk_transfer_hear(exchange, peer, message)
                                             : yk_relay_hear(exchange, peer, message);
}

static yk_status deliver_frames(struct yk_exchange *exchange, struct yk_peer *peer)
{
    struct yk_fallback *fallback = &peer->fallback;
    yk_status status = YK_OK;
    while (status == YK_OK && !peer->is_lost && yk_bytes_size(&peer->inbox) > 0) {
        struct yk_message message;
        yk_arena_reset(&exchange->arena);
        status = yk_message_decode(yk_bytes_span(&peer->inbox), &exchange->arena, &message);
        if (status != YK_OK || message.frame.size == 0)
            break;
        if (fallback->repeated > 0)
            fallback->repeated -= YK_MIN(fallback->repeated, message.frame.size);
        else
            status = deliver(exchange, peer, &message);
        if (status == YK_OK && fallback->route == YK_ROUTE_DIRECT)
            yk_relay_count_frame(exchange, peer, message.frame.size);
        yk_bytes_consume(&peer->inbox, message.frame.size);
    }
    trim(&peer->inbox);
    return status;
}

static bool read_control(struct yk_exchange *exchange, struct yk_peer *peer)
{
    size_t given = 0;
    yk_status status = peer->control->ops->read(
        peer->control, yk_bytes_reserve(&peer->inbox, READ_BYTES), READ_BYTES, &given);
    if (status == YK_OK && given > 0) {
        peer->inbox.end += given;
        status = deliver_frames(exchange, peer);
    }
    if (status != YK_OK)
        yk_exchange_break(exchange, peer->number, status);
    return given > 0 || status != YK_OK;
}

void yk_exchange_hear_out(struct yk_exchange *exchange, uint32_t peer, yk_status cause)
{
    struct yk_peer *other = yk_exchange_peer(exchange, peer);
    while (other->control && !other->is_lost && read_control(exchange, other))
        continue;
    yk_exchange_lose(exchange, peer, cause);
}

/* Other nodes go first: they have work to start, where the client mostly has only news to hear. */
static bool flush_some(struct yk_exchange *exchange, bool to_client)
{
    bool moved = false;
    for (struct yk_list_node *node = exchange->unsent.first, *next; node; node = next) {
        struct yk_peer *peer = YK_CONTAINER_OF(node, struct yk_peer, in_unsent);
        next = node->next;
        if (!peer->is_pushed || !peer->control || (peer->number == YK_HOST) != to_client)
            continue;
        yk_status status = write_control(exchange, peer, &moved);
        if (status != YK_OK) {
            if (!yk_relay_begin(exchange, peer))
                yk_exchange_hear_out(exchange, peer->number, status);
            return true;
        }
    }
    return moved;
}

bool yk_exchange_flush(struct yk_exchange *exchange)
{
    if (!exchange->unsent.first)
        return false;
    bool moved = flush_some(exchange, false);
    return flush_some(exchange, true) || moved;
}

bool yk_exchange_poll(struct yk_exchange *exchange)
{
    bool moved = yk_transfer_poll_copies(exchange) || exchange->has_new_loss;
    exchange->has_new_loss = false;
    uint64_t turn = exchange->polls++;
    YK_LIST_EACH (node, &exchange->known) {
        struct yk_peer *peer = known_peer(node);
        /* Quiet peers take turns, since a sweep of them all would hold up the awaited one. */
        bool has_turn = turn == 0 || (turn + peer->number) % QUIET_PEER_PERIOD == 0;
        if (peer->expected == 0 && !has_turn && !peer->bulk_holds_bytes)
            continue;
        if (peer->control && !peer->is_lost)
            moved |= read_control(exchange, peer);
        if (peer->bulk)
            moved |= yk_stream_poll(exchange, peer);
    }
    return moved;
}

bool yk_exchange_is_busy(const struct yk_exchange *exchange)
{
    if (exchange->large_transfers > 0)
        return true;
    YK_LIST_EACH (node, &exchange->known)
        if (known_peer(node)->is_pushed || known_peer(node)->bulk_holds_bytes)
            return true;
    return false;
}

bool yk_exchange_has_unsent(const struct yk_exchange *exchange)
{
    return exchange->unsent.first;
}

static bool arm_link(struct yk_sleep *sleep, struct yk_link *link, short wishes)
{
    return !link || !wishes || yk_sleep_add_link(sleep, link, wishes);
}

bool yk_exchange_join_sleep(struct yk_exchange *exchange, struct yk_sleep *sleep)
{
    bool may_sleep = !exchange->has_new_loss;
    exchange->has_new_wishes = false;
    exchange->polls = 0; /* any peer may be the one that ends the sleep */
    YK_LIST_EACH (node, &exchange->known) {
        struct yk_peer *peer = known_peer(node);
        if (peer->is_lost)
            continue;
        may_sleep &= arm_link(sleep, peer->control, peer->is_pushed ? POLLIN | POLLOUT : POLLIN);
        may_sleep &= arm_link(sleep, peer->bulk, yk_stream_wishes(peer));
    }
    return may_sleep;
}

bool yk_exchange_arm(struct yk_exchange *exchange, const int *wakers, size_t waker_count)
{
    for (size_t i = 0; i < waker_count; i++)
        yk_sleep_add_descriptor(&exchange->sleep, wakers[i]);
    return yk_exchange_join_sleep(exchange, &exchange->sleep);
}

bool yk_exchange_needs_rearming(const struct yk_exchange *exchange)
{
    return exchange->has_new_wishes;
}

void yk_exchange_sleep(struct yk_exchange *exchange, int timeout_ms)
{
    yk_sleep_wait(&exchange->sleep, timeout_ms);
}

void yk_exchange_disarm(struct yk_exchange *exchange)
{
    yk_sleep_end(&exchange->sleep);
    exchange->polls = 0; /* again, since other threads may have polled meanwhile */
}
