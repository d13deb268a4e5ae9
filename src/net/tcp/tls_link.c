/* During the handshake, a wish to write is a wait for input. If another thread then takes that
 * input and ends the handshake, a sleeper on the socket would never learn that it can write. So
 * such a sleeper gets an epoll descriptor instead, whose events can be changed under it. */
#include "base/alloc.h"
#include "net/socket.h"
#include "net/tcp/tcp.h"
#include "net/tcp/tls.h"

#include <sys/epoll.h>

struct tls_link {
    struct yk_link link;
    struct yk_tls *tls;
    int socket;
    int watch; /* the epoll descriptor of a sleeper, else -1 */
};

static struct tls_link *tls_link_of(struct yk_link *link)
{
    return YK_CONTAINER_OF(link, struct tls_link, link);
}

static bool set_watch(struct tls_link *self, int operation, short events)
{
    struct epoll_event event = {.events = EPOLLIN | (events & POLLOUT ? EPOLLOUT : 0)};
    return epoll_ctl(self->watch, operation, self->socket, &event) == 0;
}

/* Follows every call that may have ended the handshake, and passes on its status. */
static yk_status update_watch(struct tls_link *self, yk_status status)
{
    if (self->watch >= 0 && !yk_tls_is_shaking_hands(self->tls))
        set_watch(self, EPOLL_CTL_MOD, POLLOUT);
    return status;
}

static yk_status tls_write(struct yk_link *link, const void *bytes, size_t size, size_t *taken)
{
    struct tls_link *self = tls_link_of(link);
    return update_watch(self, yk_tls_write(self->tls, bytes, size, taken));
}

static yk_status tls_read(struct yk_link *link, void *bytes, size_t size, size_t *given)
{
    struct tls_link *self = tls_link_of(link);
    return update_watch(self, yk_tls_read(self->tls, bytes, size, given));
}

static yk_status tls_flush(struct yk_link *link, bool *drained)
{
    struct tls_link *self = tls_link_of(link);
    return update_watch(self, yk_tls_flush(self->tls, drained));
}

static bool tls_arm(struct yk_link *link, short wishes, struct pollfd *entry)
{
    struct tls_link *self = tls_link_of(link);
    *entry = (struct pollfd){.fd = self->socket, .events = yk_tls_events(self->tls, wishes)};
    if (yk_tls_has_failed(self->tls) || ((wishes & POLLIN) && yk_tls_holds_input(self->tls)))
        return false;
    if (!(wishes & POLLOUT) || !yk_tls_is_shaking_hands(self->tls))
        return true;

    self->watch = epoll_create1(EPOLL_CLOEXEC);
    if (self->watch < 0 || !set_watch(self, EPOLL_CTL_ADD, entry->events))
        return false;
    *entry = (struct pollfd){.fd = self->watch, .events = POLLIN};
    return true;
}

static void tls_disarm(struct yk_link *link, const struct pollfd *entry)
{
    (void)entry;
    struct tls_link *self = tls_link_of(link);
    yk_socket_close(self->watch);
    self->watch = -1;
}

static void tls_close(struct yk_link *link)
{
    struct tls_link *self = tls_link_of(link);
    yk_tls_close(self->tls);
    yk_socket_close(self->watch);
    yk_socket_close(self->socket);
    free(self);
}

yk_status yk_tls_link_open(int socket, const struct yk_key *key, const struct yk_greeting *greeting,
                           enum yk_side side, struct yk_link **link)
{
    static const struct yk_link_ops ops = {tls_write, tls_read,   tls_flush,
                                           tls_arm,   tls_disarm, tls_close};
    struct yk_tls *tls;
    yk_status status = yk_tls_open(socket, key, greeting, side, &tls);
    if (status != YK_OK)
        return status;
    struct tls_link *self = yk_alloc(sizeof *self);
    *self = (struct tls_link){{.ops = &ops, .socket = &self->socket}, tls, socket, -1};
    *link = &self->link;
    return YK_OK;
}
