/* No wake-up is lost, because of the order of four sequentially consistent accesses. A sleeper
 * stores its flag and then loads the other end's index; the other end stores its index and then
 * loads the flag. At least one of the loads sees the other's store, so either the sleeper stays
 * awake or the bell is rung. Acquire and release would let each load pass the store before it. */
#include "base/alloc.h"
#include "net/shm/copy.h"
#include "net/shm/crew.h"
#include "net/shm/filler.h"
#include "net/shm/mapping.h"
#include "net/shm/shm.h"
#include "net/socket.h"

#include <string.h>

enum {
    /* A large copy is published in slices, so that both ends copy at once. */
    SLICE = 32 * 1024,
    CREW_SLICE = 512 * 1024,
    /* A copy this large is taken for a transfer that the cache could not keep anyway. */
    LARGE_COPY = 512 * 1024,
};

/* This process's view of one ring. It never reads its own index back from the shared memory. */
struct ring {
    struct yk_ring_end *mine, *theirs;
    uint8_t *bytes;
    uint64_t index;
    uint64_t limit; /* how far `index` may go, by the last look at the other end's */
    uint64_t lead;  /* how far it may pass the other end's: the capacity if writing, else 0 */
};

struct shm_link {
    struct yk_link link;
    struct ring out, in;
    struct yk_shm_mapping mapping;
    struct yk_filler filler;
    uintptr_t large_read_end; /* where the last read ended, if it was part of a large one */
    int socket;
    bool peer_is_gone, has_width;
    yk_status failure;
};

static struct shm_link *shm_of(struct yk_link *link)
{
    return YK_CONTAINER_OF(link, struct shm_link, link);
}

/* Adopts the width that the other end has chosen, if it has, and else this one. */
static void settle_width(struct shm_link *self, enum yk_ring_width wished)
{
    uint32_t width = YK_RING_UNDECIDED;
    if (self->has_width)
        return;
    if (atomic_compare_exchange_strong(self->mapping.width, &width, wished))
        width = wished;
    if (width == YK_RING_WIDE)
        self->out.lead = self->mapping.capacity = self->mapping.wide_capacity;
    self->has_width = true;
}

/* Looks at the other end's index, and returns how many bytes this end may move. */
static size_t look(struct shm_link *self, struct ring *ring)
{
    /* Acquires what the other end did to the bytes below its index; see also the top. */
    uint64_t index = atomic_load(&ring->theirs->index);
    if (!self->has_width && (ring == &self->out || index != 0))
        settle_width(self, YK_RING_NARROW);
    uint64_t limit = index + ring->lead;
    if (limit - ring->index > self->mapping.capacity) {
        self->failure = yk_status_first(self->failure, YK_ERR_PROTOCOL);
        return 0;
    }
    ring->limit = limit;
    return (size_t)(limit - ring->index);
}

static size_t offset_of(const struct shm_link *self, const struct ring *ring)
{
    return (size_t)ring->index & (self->mapping.capacity - 1);
}

/* How much of `wanted` can be moved in one copy. Touches the other end's index only if it must. */
static size_t next_slice(struct shm_link *self, struct ring *ring, size_t wanted)
{
    size_t available = (size_t)(ring->limit - ring->index);
    if (available == 0)
        available = look(self, ring);
    size_t before_wrap = self->mapping.capacity - offset_of(self, ring);
    return YK_MIN(YK_MIN(wanted, available), YK_MIN(before_wrap, SLICE));
}

static void publish(struct shm_link *self, struct ring *ring, size_t size)
{
    ring->index += size;
    /* Releases the bytes just copied, and stays before the load of the flag; see the top. */
    atomic_store(&ring->mine->index, ring->index);
    /* Clearing the flag makes it one bell for each sleep. A bell that cannot be sent needs no
     * repair: either one is waiting already, or the other end is gone. */
    if (atomic_load(&ring->theirs->sleeps) && atomic_exchange(&ring->theirs->sleeps, 0)) {
        size_t sent;
        yk_socket_send(self->socket, "", 1, &sent);
    }
}

/* The other end's death becomes a failure only when its last bytes have been read. */
static yk_status check(struct shm_link *self)
{
    if (self->peer_is_gone && look(self, &self->in) == 0)
        self->failure = yk_status_first(self->failure, YK_ERR_LINK);
    return self->failure;
}

/* Returns how many bytes it moved between the ring and `bytes`. */
static size_t move_with_crew(struct shm_link *self, struct ring *ring, uint8_t *bytes, size_t size)
{
    size_t done = 0;
    while (done < size) {
        size_t offset = offset_of(self, ring), available = look(self, ring);
        size_t slice = YK_MIN(YK_MIN(size - done, available),
                              YK_MIN(self->mapping.capacity - offset, CREW_SLICE));
        if (slice == 0)
            break;
        if (ring == &self->out)
            yk_crew_copy(yk_copy_past_cache, ring->bytes + offset, bytes + done, slice);
        else
            yk_crew_copy(yk_copy_past_cache, bytes + done, ring->bytes + offset, slice);
        publish(self, ring, slice);
        done += slice;
    }
    yk_crew_give();
    return done;
}

static yk_status shm_write(struct yk_link *link, const void *bytes, size_t size, size_t *taken)
{
    struct shm_link *self = shm_of(link);
    struct ring *ring = &self->out;
    if (check(self) != YK_OK)
        return self->failure;
    size_t done = 0, slice;
    bool has_crew = size >= LARGE_COPY && yk_crew_take();
    if (has_crew)
        done = move_with_crew(self, ring, (uint8_t *)bytes, size);
    while (!has_crew && done < size && (slice = next_slice(self, ring, size - done)) > 0) {
        yk_filler_copy(&self->filler, ring->bytes + offset_of(self, ring),
                       (const uint8_t *)bytes + done, slice, size - done);
        publish(self, ring, slice);
        done += slice;
    }
    if (self->peer_is_gone && done < size)
        self->failure = yk_status_first(self->failure, YK_ERR_LINK);
    if (self->failure == YK_OK)
        *taken = done;
    return self->failure;
}

static yk_status shm_read(struct yk_link *link, void *bytes, size_t size, size_t *given)
{
    struct shm_link *self = shm_of(link);
    struct ring *ring = &self->in;
    if (check(self) != YK_OK)
        return self->failure;
    bool is_large = size >= LARGE_COPY || (uintptr_t)bytes == self->large_read_end;
    size_t done = 0, slice;
    bool has_crew = size >= LARGE_COPY && yk_crew_take();
    if (has_crew)
        done = move_with_crew(self, ring, bytes, size);
    while (!has_crew && done < size && (slice = next_slice(self, ring, size - done)) > 0) {
        const uint8_t *from = ring->bytes + offset_of(self, ring);
        if (is_large)
            yk_copy_past_cache((uint8_t *)bytes + done, from, slice, slice);
        else
            memcpy((uint8_t *)bytes + done, from, slice);
        publish(self, ring, slice);
        done += slice;
    }
    /* So that a reader that spins gets the next message's first bytes along with its index. */
    __builtin_prefetch(ring->bytes + offset_of(self, ring));
    self->large_read_end = is_large ? (uintptr_t)bytes + done : 0;
    if (self->failure == YK_OK)
        *given = done;
    return self->failure;
}

static yk_status shm_flush(struct yk_link *link, bool *drained)
{
    yk_status status = check(shm_of(link));
    if (status == YK_OK)
        *drained = true;
    return status;
}

static struct ring *ring_of(struct yk_link *link, bool writing)
{
    return writing ? &shm_of(link)->out : &shm_of(link)->in;
}

static uint8_t *window_memory(struct yk_link *link, bool writing, size_t *size)
{
    settle_width(shm_of(link), YK_RING_NARROW);
    *size = shm_of(link)->mapping.capacity;
    return ring_of(link, writing)->bytes;
}

static yk_status window_look(struct yk_link *link, bool writing, size_t skip, uint8_t **bytes,
                             size_t *size)
{
    struct shm_link *self = shm_of(link);
    struct ring *ring = ring_of(link, writing);
    size_t available = look(self, ring);
    bool is_at_end = self->peer_is_gone && available <= skip;
    if (is_at_end && !writing)
        self->failure = yk_status_first(self->failure, YK_ERR_LINK);
    if (check(self) != YK_OK || is_at_end)
        return yk_status_first(self->failure, YK_ERR_LINK);
    size_t offset = (offset_of(self, ring) + skip) & (self->mapping.capacity - 1);
    *bytes = ring->bytes + offset;
    *size = available > skip ? YK_MIN(available - skip, self->mapping.capacity - offset) : 0;
    return YK_OK;
}

static void window_advance(struct yk_link *link, bool writing, size_t size)
{
    publish(shm_of(link), ring_of(link, writing), size);
}

static void window_widen(struct yk_link *link)
{
    settle_width(shm_of(link), YK_RING_WIDE);
}

/* Returns whether the ring gives no reason to stay awake. */
static bool arm_ring(struct shm_link *self, struct ring *ring)
{
    /* Stays before the load of the index; see the top. */
    atomic_store(&ring->mine->sleeps, 1);
    return look(self, ring) == 0;
}

static bool shm_arm(struct yk_link *link, short wishes, struct pollfd *entry)
{
    struct shm_link *self = shm_of(link);
    *entry = (struct pollfd){.fd = self->socket, .events = POLLIN};
    if ((wishes & POLLIN) && !arm_ring(self, &self->in))
        return false;
    if ((wishes & POLLOUT) && !arm_ring(self, &self->out))
        return false;
    return !self->peer_is_gone && self->failure == YK_OK;
}

static void disarm_ring(struct ring *ring)
{
    /* Relaxed, because a flag seen too late costs only a needless bell. The load spares taking the
     * line from the other end's cache when there is nothing to clear. */
    if (atomic_load_explicit(&ring->mine->sleeps, memory_order_relaxed))
        atomic_store_explicit(&ring->mine->sleeps, 0, memory_order_relaxed);
}

static void shm_disarm(struct yk_link *link, const struct pollfd *entry)
{
    struct shm_link *self = shm_of(link);
    disarm_ring(&self->in);
    disarm_ring(&self->out);
    if (entry->revents & (POLLHUP | POLLERR | POLLNVAL)) {
        self->peer_is_gone = true;
    } else if (entry->revents) {
        uint8_t bells[64];
        size_t count;
        if (yk_socket_receive(self->socket, bells, sizeof bells, &count) != YK_OK)
            self->peer_is_gone = true;
    }
}

static void shm_close(struct yk_link *link)
{
    struct shm_link *self = shm_of(link);
    yk_shm_mapping_close(&self->mapping);
    yk_socket_close(self->socket);
    free(self);
}

yk_status yk_shm_link_open(int socket, int memory, enum yk_channel channel, enum yk_side side,
                           struct yk_link **link)
{
    static const struct yk_link_ops ops = {shm_write, shm_read,   shm_flush,
                                           shm_arm,   shm_disarm, shm_close};
    static const struct yk_link_window window = {window_memory, window_look, window_advance,
                                                 window_widen};
    struct yk_shm_mapping mapping;
    yk_status status = yk_shm_mapping_open(memory, channel, &mapping);
    if (status != YK_OK)
        return status;

    struct yk_ring_indices *out = &mapping.indices[side], *in = &mapping.indices[!side];
    struct shm_link *self = yk_alloc(sizeof *self);
    self->link = (struct yk_link){.ops = &ops, .window = &window};
    self->out =
        (struct ring){&out->writer, &out->reader, mapping.bytes[side], 0, 0, mapping.capacity};
    self->in = (struct ring){&in->reader, &in->writer, mapping.bytes[!side], 0, 0, 0};
    self->mapping = mapping;
    self->socket = socket;
    *link = &self->link;
    return YK_OK;
}
