#include "base/alloc.h"
#include "base/bytes.h"
#include "net/link.h"

#include <assert.h>
#include <string.h>

struct loopback {
    struct yk_link link;
    struct yk_bytes queue;
    size_t capacity;
};

static struct loopback *loopback_of(struct yk_link *link)
{
    return YK_CONTAINER_OF(link, struct loopback, link);
}

static yk_status loopback_write(struct yk_link *link, const void *bytes, size_t size, size_t *taken)
{
    struct loopback *self = loopback_of(link);
    size_t count = YK_MIN(size, self->capacity - yk_bytes_size(&self->queue));
    if (count)
        yk_bytes_append(&self->queue, bytes, count);
    *taken = count;
    return YK_OK;
}

static yk_status loopback_read(struct yk_link *link, void *bytes, size_t size, size_t *given)
{
    struct yk_bytes *queue = &loopback_of(link)->queue;
    size_t count = YK_MIN(size, yk_bytes_size(queue));
    if (count) {
        memcpy(bytes, queue->memory + queue->start, count);
        yk_bytes_consume(queue, count);
    }
    *given = count;
    return YK_OK;
}

static yk_status loopback_flush(struct yk_link *link, bool *drained)
{
    (void)link;
    *drained = true;
    return YK_OK;
}

static bool loopback_arm(struct yk_link *link, short wishes, struct pollfd *entry)
{
    struct loopback *self = loopback_of(link);
    size_t held = yk_bytes_size(&self->queue);
    *entry = (struct pollfd){.fd = -1};
    return !((wishes & POLLIN) && held > 0) && !((wishes & POLLOUT) && held < self->capacity);
}

static void loopback_disarm(struct yk_link *link, const struct pollfd *entry)
{
    (void)link;
    (void)entry;
}

static void loopback_close(struct yk_link *link)
{
    struct loopback *self = loopback_of(link);
    yk_bytes_free(&self->queue);
    free(self);
}

struct yk_link *yk_link_loopback(size_t capacity)
{
    static const struct yk_link_ops ops = {loopback_write, loopback_read,   loopback_flush,
                                           loopback_arm,   loopback_disarm, loopback_close};
    assert(capacity > 0);
    struct loopback *self = yk_alloc(sizeof *self);
    self->link.ops = &ops;
    self->capacity = capacity;
    return &self->link;
}
