#include "rank/plug.h"

#include "base/alloc.h"
#include "base/clock.h"
#include "net/socket.h"

#include <errno.h>
#include <sys/epoll.h>

enum {
    WINDOW_BYTES = 256 * 1024, /* a little more than a socket holds */
    GLANCE_PERIOD_NS = 20 * 1000,
    EVENTS_AT_ONCE = 64,
};

struct window {
    uint8_t *memory; /* or NULL, until it is needed */
    size_t start, end;
};

struct plug {
    struct yk_link link;
    const struct yk_panel *panel;
    int socket;
    bool may_read, may_write; /* until a call has found otherwise */
    struct window in, out;
};

static struct plug *plug_of(struct yk_link *link)
{
    return YK_CONTAINER_OF(link, struct plug, link);
}

static yk_status plug_read(struct yk_link *link, void *bytes, size_t size, size_t *given)
{
    struct plug *self = plug_of(link);
    *given = 0;
    if (!self->may_read || size == 0)
        return YK_OK;
    yk_status status = yk_socket_receive(self->socket, bytes, size, given);
    self->may_read = status != YK_OK || *given > 0;
    return status;
}

static yk_status plug_write(struct yk_link *link, const void *bytes, size_t size, size_t *taken)
{
    struct plug *self = plug_of(link);
    *taken = 0;
    if (!self->may_write || size == 0)
        return YK_OK;
    yk_status status = yk_socket_send(self->socket, bytes, size, taken);
    self->may_write = status != YK_OK || *taken > 0;
    return status;
}

static yk_status plug_flush(struct yk_link *link, bool *drained)
{
    struct window *out = &plug_of(link)->out;
    size_t taken = 0;
    yk_status status = YK_OK;
    if (out->start < out->end)
        status = plug_write(link, out->memory + out->start, out->end - out->start, &taken);
    out->start += taken;
    *drained = out->start == out->end;
    return status;
}

static bool plug_arm(struct yk_link *link, short wishes, struct pollfd *entry)
{
    const struct plug *self = plug_of(link);
    *entry = (struct pollfd){.fd = -1};
    return !((wishes & POLLIN) && self->may_read) && !((wishes & POLLOUT) && self->may_write);
}

static void plug_disarm(struct yk_link *link, const struct pollfd *entry)
{
    (void)link;
    (void)entry;
}

/* A driver's child may hold the socket for a moment, and would keep it in the poller. */
static void plug_close(struct yk_link *link)
{
    struct plug *self = plug_of(link);
    epoll_ctl(self->panel->poller, EPOLL_CTL_DEL, self->socket, NULL);
    yk_socket_close(self->socket);
    free(self->in.memory);
    free(self->out.memory);
    free(self);
}

static struct window *window_of(struct yk_link *link, bool writing)
{
    return writing ? &plug_of(link)->out : &plug_of(link)->in;
}

static uint8_t *window_memory(struct yk_link *link, bool writing, size_t *size)
{
    struct window *window = window_of(link, writing);
    if (!window->memory)
        window->memory = yk_alloc(WINDOW_BYTES);
    *size = WINDOW_BYTES;
    return window->memory;
}

static yk_status window_look(struct yk_link *link, bool writing, size_t skip, uint8_t **bytes,
                             size_t *size)
{
    struct window *window = window_of(link, writing);
    size_t capacity, available;
    uint8_t *memory = window_memory(link, writing, &capacity);
    bool is_empty = window->start == window->end;
    yk_status status = writing ? plug_flush(link, &is_empty) : YK_OK;
    if (is_empty)
        window->start = window->end = 0;
    if (is_empty && !writing)
        status = plug_read(link, memory, capacity, &window->end);
    if (status != YK_OK)
        return status;
    available = !writing ? window->end - window->start : is_empty ? capacity : 0;
    *size = available - YK_MIN(skip, available);
    *bytes = memory + window->start + (available - *size);
    return YK_OK;
}

static void window_advance(struct yk_link *link, bool writing, size_t size)
{
    struct window *window = window_of(link, writing);
    *(writing ? &window->end : &window->start) += size;
}

struct yk_link *yk_panel_plug(struct yk_panel *panel, int socket)
{
    static const struct yk_link_ops ops = {plug_write, plug_read,   plug_flush,
                                           plug_arm,   plug_disarm, plug_close};
    static const struct yk_link_window window = {window_memory, window_look, window_advance, NULL};
    struct plug *self = yk_alloc(sizeof *self);
    *self = (struct plug){.link = {.ops = &ops, .window = &window},
                          .panel = panel,
                          .socket = socket,
                          .may_read = true,
                          .may_write = true};
    struct epoll_event event = {.events = EPOLLIN | EPOLLOUT | EPOLLET, .data.ptr = self};
    if (epoll_ctl(panel->poller, EPOLL_CTL_ADD, socket, &event) == 0)
        return &self->link;
    plug_close(&self->link);
    return NULL;
}

int yk_plug_accept(struct yk_link *listener)
{
    struct plug *self = plug_of(listener);
    if (!self->may_read)
        return -1;
    int socket = accept4(self->socket, NULL, NULL, SOCK_NONBLOCK | SOCK_CLOEXEC);
    self->may_read = socket >= 0 || errno != EAGAIN;
    return socket;
}

bool yk_panel_open(struct yk_panel *panel)
{
    *panel = (struct yk_panel){.poller = epoll_create1(EPOLL_CLOEXEC)};
    return panel->poller >= 0;
}

void yk_panel_look(struct yk_panel *panel)
{
    struct epoll_event events[EVENTS_AT_ONCE];
    int count = epoll_wait(panel->poller, events, EVENTS_AT_ONCE, 0);
    for (int i = 0; i < count; i++) {
        struct plug *plug = events[i].data.ptr;
        plug->may_read |= (events[i].events & ~(uint32_t)EPOLLOUT) != 0;
        plug->may_write |= (events[i].events & ~(uint32_t)EPOLLIN) != 0;
    }
    panel->looked_at = yk_clock_now();
}

void yk_panel_glance(struct yk_panel *panel)
{
    if (yk_clock_now() - panel->looked_at >= GLANCE_PERIOD_NS)
        yk_panel_look(panel);
}

void yk_panel_join_sleep(const struct yk_panel *panel, struct yk_sleep *sleep)
{
    yk_sleep_add_descriptor(sleep, panel->poller);
}
