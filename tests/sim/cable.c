#include "sim/cable.h"

#include <string.h>

/* One end, with the ring of the bytes that it writes. They are written, then flushed, then they
 * arrive, and then the other end reads them. */
struct end {
    struct yk_link link;
    struct sim_actor carrier, *owner;
    struct end *other;
    uint8_t *ring;
    size_t capacity, written, flushed, arrived, read;
    short wishes;
    bool holds_bytes, is_closed, is_cut;
};

struct cable {
    struct yk_list_node in_cables;
    struct end ends[2];
};

static struct end *end_of(struct yk_link *link)
{
    return YK_CONTAINER_OF(link, struct end, link);
}

static size_t room_of(const struct end *end)
{
    return end->capacity - (end->written - end->read);
}

static bool has_run_dry(const struct end *from)
{
    return from->is_closed && from->read == from->flushed;
}

static bool has_its_wish(const struct end *end)
{
    const struct end *other = end->other;
    bool can_read = other->arrived > other->read || has_run_dry(other);
    bool can_write = room_of(end) > 0 || end->flushed < end->written || other->is_closed;
    return ((end->wishes & POLLIN) && can_read) || ((end->wishes & POLLOUT) && can_write);
}

static void notify(struct end *end)
{
    if (has_its_wish(end))
        sim_wake(end->owner);
}

static size_t some_of(size_t size)
{
    return size > 0 && sim_one_in(4) ? sim_roll(1, size) : size;
}

static bool carry(struct sim_actor *actor)
{
    struct end *end = YK_CONTAINER_OF(actor, struct end, carrier);
    if (end->is_cut)
        return false;
    end->arrived += some_of(end->flushed - end->arrived);
    notify(end->other);
    return end->arrived < end->flushed;
}

static void let_go(struct end *end, size_t size)
{
    end->flushed += size;
    if (size > 0)
        sim_wake(&end->carrier);
}

static void advance(struct yk_link *link, bool writing, size_t size)
{
    struct end *end = end_of(link);
    if (size > (writing ? room_of(end) : end->other->arrived - end->other->read))
        sim_fail("a link was advanced past what it has");
    if (writing) {
        end->written += size;
        let_go(end, end->holds_bytes ? 0 : size);
    } else {
        end->other->read += size;
        notify(end->other);
    }
}

static yk_status look(struct yk_link *link, bool writing, size_t skip, uint8_t **bytes,
                      size_t *size)
{
    struct end *end = end_of(link), *from = writing ? end : end->other;
    size_t available = writing ? room_of(from) : from->arrived - from->read;
    if (end->other->is_closed && (writing || from->read + skip == from->flushed))
        return YK_ERR_LINK;
    if (skip > available)
        sim_fail("a look at a link skips more than it has");
    size_t at = ((writing ? from->written : from->read) + skip) % from->capacity;
    *bytes = from->ring + at;
    *size = YK_MIN(available - skip, from->capacity - at);
    return YK_OK;
}

static uint8_t *memory_of(struct yk_link *link, bool writing, size_t *size)
{
    struct end *from = writing ? end_of(link) : end_of(link)->other;
    *size = from->capacity;
    return from->ring;
}

static yk_status write_some(struct yk_link *link, const void *bytes, size_t size, size_t *taken)
{
    uint8_t *room;
    size_t count;
    yk_status status = look(link, true, 0, &room, &count);
    if (status != YK_OK)
        return status;
    *taken = some_of(YK_MIN(size, count));
    memcpy(room, bytes, *taken);
    advance(link, true, *taken);
    return YK_OK;
}

static yk_status read_some(struct yk_link *link, void *bytes, size_t size, size_t *given)
{
    uint8_t *arrived;
    size_t count;
    yk_status status = look(link, false, 0, &arrived, &count);
    if (status != YK_OK)
        return status;
    *given = some_of(YK_MIN(size, count));
    memcpy(bytes, arrived, *given);
    advance(link, false, *given);
    return YK_OK;
}

static yk_status flush(struct yk_link *link, bool *drained)
{
    struct end *end = end_of(link);
    if (end->other->is_closed)
        return YK_ERR_LINK;
    let_go(end, some_of(end->written - end->flushed));
    *drained = end->flushed == end->written;
    return YK_OK;
}

static bool arm(struct yk_link *link, short wishes, struct pollfd *entry)
{
    *entry = (struct pollfd){.fd = -1};
    end_of(link)->wishes = wishes;
    return !has_its_wish(end_of(link));
}

static void disarm(struct yk_link *link, const struct pollfd *entry)
{
    (void)entry;
    end_of(link)->wishes = 0;
}

static void close_end(struct yk_link *link)
{
    struct end *end = end_of(link);
    end->is_closed = !end->is_cut;
    end->wishes = 0;
    notify(end->other);
}

void sim_cable_lay(struct yk_list *cables, size_t most_capacity, struct sim_actor *const owners[2],
                   struct yk_link *links[2])
{
    static const struct yk_link_ops OPS = {.write = write_some,
                                           .read = read_some,
                                           .flush = flush,
                                           .arm = arm,
                                           .disarm = disarm,
                                           .close = close_end};
    static const struct yk_link_window WINDOW = {
        .memory = memory_of, .look = look, .advance = advance};
    struct cable *cable = yk_alloc(sizeof *cable);
    bool has_window = sim_one_in(2);
    yk_list_append(cables, &cable->in_cables);
    for (size_t i = 0; i < 2; i++) {
        struct end *end = &cable->ends[i];
        end->link = (struct yk_link){.ops = &OPS, .window = has_window ? &WINDOW : NULL};
        end->owner = owners[i];
        end->other = &cable->ends[1 - i];
        end->capacity = sim_roll(most_capacity / 8 + 1, most_capacity);
        end->ring = yk_alloc(end->capacity);
        end->holds_bytes = !has_window && sim_one_in(2);
        sim_actor_init(&end->carrier, carry);
        links[i] = &end->link;
    }
}

void sim_cable_cut(struct yk_link *link)
{
    struct end *end = end_of(link);
    if (!end->is_closed && !end->other->is_closed)
        end->is_cut = end->other->is_cut = true;
}

void sim_cables_free(struct yk_list *cables)
{
    for (struct yk_list_node *node; (node = yk_list_pop(cables));) {
        struct cable *cable = YK_CONTAINER_OF(node, struct cable, in_cables);
        free(cable->ends[0].ring);
        free(cable->ends[1].ring);
        free(cable);
    }
}
