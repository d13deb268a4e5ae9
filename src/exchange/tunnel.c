/* A link between two nodes whose bytes travel on their control links to the client. Credit bounds
 * what is under way, so that those links can still always be drained. */
#include "exchange/peer.h"

#include <string.h>

enum { PIECES_OF_CREDIT = 2, GRANTS_PER_WINDOW = 4 };

struct tunnel {
    struct yk_link link;
    struct yk_exchange *exchange;
    uint32_t peer;
    bool is_bulk;
    size_t window;
    size_t credit; /* what may still be written */
    size_t owed;   /* what has been read, and not yet granted anew */
    struct yk_bytes arrived;
};

static struct tunnel *tunnel_of(struct yk_link *link)
{
    return YK_CONTAINER_OF(link, struct tunnel, link);
}

static void send_piece(struct tunnel *self, struct yk_span bytes)
{
    struct yk_message message = {.type = YK_MESSAGE_RELAY,
                                 .relay = {self->peer, self->is_bulk, self->owed, bytes}};
    self->owed = 0;
    yk_exchange_tell(self->exchange, YK_HOST, &message);
}

static yk_status tunnel_write(struct yk_link *link, const void *bytes, size_t size, size_t *taken)
{
    struct tunnel *self = tunnel_of(link);
    *taken = YK_MIN(size, self->credit);
    self->credit -= *taken;
    for (size_t done = 0, piece; done < *taken; done += piece) {
        piece = YK_MIN(*taken - done, YK_WIRE_MAX_RELAY_BYTES);
        send_piece(self, (struct yk_span){(const uint8_t *)bytes + done, piece});
    }
    return YK_OK;
}

static yk_status tunnel_read(struct yk_link *link, void *bytes, size_t size, size_t *given)
{
    struct tunnel *self = tunnel_of(link);
    *given = YK_MIN(size, yk_bytes_size(&self->arrived));
    if (*given == 0)
        return YK_OK;
    memcpy(bytes, yk_bytes_data(&self->arrived), *given);
    yk_bytes_consume(&self->arrived, *given);
    self->owed += *given;
    if (self->owed >= self->window / GRANTS_PER_WINDOW)
        send_piece(self, (struct yk_span){0});
    return YK_OK;
}

static yk_status tunnel_flush(struct yk_link *link, bool *drained)
{
    (void)link;
    *drained = true;
    return YK_OK;
}

/* What would change either comes on the client's link, which is armed too. */
static bool tunnel_arm(struct yk_link *link, short wishes, struct pollfd *entry)
{
    const struct tunnel *self = tunnel_of(link);
    *entry = (struct pollfd){.fd = -1};
    return !((wishes & POLLIN) && yk_bytes_size(&self->arrived) > 0) &&
           !((wishes & POLLOUT) && self->credit > 0);
}

static void tunnel_disarm(struct yk_link *link, const struct pollfd *entry)
{
    (void)link;
    (void)entry;
}

static void tunnel_close(struct yk_link *link)
{
    yk_bytes_free(&tunnel_of(link)->arrived);
    free(tunnel_of(link));
}

struct yk_link *yk_tunnel_open(struct yk_exchange *exchange, uint32_t peer, bool is_bulk)
{
    static const struct yk_link_ops OPS = {tunnel_write, tunnel_read,   tunnel_flush,
                                           tunnel_arm,   tunnel_disarm, tunnel_close};
    struct tunnel *self = yk_alloc(sizeof *self);
    size_t window = PIECES_OF_CREDIT * exchange->sizes.piece;
    *self = (struct tunnel){.link = {.ops = &OPS},
                            .exchange = exchange,
                            .peer = peer,
                            .is_bulk = is_bulk,
                            .window = window,
                            .credit = window};
    return &self->link;
}

yk_status yk_tunnel_hear(struct yk_link *link, const struct yk_relay_piece *piece)
{
    struct tunnel *self = tunnel_of(link);
    if (piece->credit > self->window - self->credit ||
        piece->bytes.size > self->window - self->owed - yk_bytes_size(&self->arrived))
        return YK_ERR_PROTOCOL;
    self->credit += piece->credit;
    yk_bytes_append(&self->arrived, piece->bytes.data, piece->bytes.size);
    return YK_OK;
}
