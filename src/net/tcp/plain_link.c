#include "base/alloc.h"
#include "net/socket.h"
#include "net/tcp/tcp.h"

struct plain_link {
    struct yk_link link;
    int socket;
    yk_status failure;
};

static struct plain_link *plain_of(struct yk_link *link)
{
    return YK_CONTAINER_OF(link, struct plain_link, link);
}

static yk_status plain_write(struct yk_link *link, const void *bytes, size_t size, size_t *taken)
{
    struct plain_link *self = plain_of(link);
    if (self->failure == YK_OK)
        self->failure = yk_socket_send(self->socket, bytes, size, taken);
    return self->failure;
}

static yk_status plain_read(struct yk_link *link, void *bytes, size_t size, size_t *given)
{
    struct plain_link *self = plain_of(link);
    if (self->failure == YK_OK)
        self->failure = yk_socket_receive(self->socket, bytes, size, given);
    return self->failure;
}

static yk_status plain_flush(struct yk_link *link, bool *drained)
{
    struct plain_link *self = plain_of(link);
    if (self->failure == YK_OK)
        *drained = true;
    return self->failure;
}

static bool plain_arm(struct yk_link *link, short wishes, struct pollfd *entry)
{
    struct plain_link *self = plain_of(link);
    *entry = (struct pollfd){.fd = self->socket, .events = wishes};
    return self->failure == YK_OK;
}

static void plain_disarm(struct yk_link *link, const struct pollfd *entry)
{
    (void)link;
    (void)entry;
}

static void plain_close(struct yk_link *link)
{
    struct plain_link *self = plain_of(link);
    yk_socket_close(self->socket);
    free(self);
}

struct yk_link *yk_tcp_link_open(int socket)
{
    static const struct yk_link_ops ops = {plain_write, plain_read,   plain_flush,
                                           plain_arm,   plain_disarm, plain_close};
    struct plain_link *self = yk_alloc(sizeof *self);
    self->link = (struct yk_link){.ops = &ops, .socket = &self->socket};
    self->socket = socket;
    return &self->link;
}
