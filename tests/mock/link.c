#include "mock/link.h"

#include "base/alloc.h"
#include "mock/require.h"

#include <string.h>

enum { RING_BYTES = 16 * 1024 };

/* The arrays are by direction: reading, then writing. */
struct mock_link {
    struct yk_link link;
    struct mock_end *end;
    uint8_t *rings[2];
    size_t ring_positions[2];
    struct loan {
        uint8_t *bytes;
        size_t size;
    } loans[2];
    bool is_recalled;
};

static struct mock_link *mock_of(struct yk_link *link)
{
    return YK_CONTAINER_OF(link, struct mock_link, link);
}

/* How many of `wanted` bytes can move now. */
static yk_status measure(const struct mock_end *end, bool writing, size_t wanted, size_t *size)
{
    size_t there = !writing                           ? yk_bytes_size(&end->to_node)
                   : end->is_stalled || end->has_gone ? 0
                                                      : wanted;
    *size = YK_MIN(wanted, there);
    if (end->most_at_once > 0)
        *size = YK_MIN(*size, end->most_at_once);
    return there == 0 && end->has_gone ? YK_ERR_LINK : YK_OK;
}

static yk_status write_bytes(struct yk_link *link, const void *bytes, size_t size, size_t *taken)
{
    struct mock_end *end = mock_of(link)->end;
    yk_status status = measure(end, true, size, taken);
    yk_bytes_append(&end->from_node, bytes, *taken);
    return status;
}

static yk_status read_bytes(struct yk_link *link, void *bytes, size_t size, size_t *given)
{
    struct mock_end *end = mock_of(link)->end;
    yk_status status = measure(end, false, size, given);
    if (*given > 0) {
        memcpy(bytes, yk_bytes_data(&end->to_node), *given);
        yk_bytes_consume(&end->to_node, *given);
    }
    return status;
}

static yk_status flush(struct yk_link *link, bool *drained)
{
    *drained = !mock_of(link)->end->is_stalled;
    return mock_of(link)->end->has_gone ? YK_ERR_LINK : YK_OK;
}

static bool arm(struct yk_link *link, short wishes, struct pollfd *entry)
{
    const struct mock_end *end = mock_of(link)->end;
    *entry = (struct pollfd){.fd = -1};
    return !end->has_gone && !((wishes & POLLIN) && yk_bytes_size(&end->to_node) > 0) &&
           !((wishes & POLLOUT) && !end->is_stalled);
}

static void disarm(struct yk_link *link, const struct pollfd *entry)
{
    (void)link, (void)entry;
}

static void close_link(struct yk_link *link)
{
    struct mock_link *self = mock_of(link);
    REQUIRE(!self->loans[0].bytes && !self->loans[1].bytes);
    self->end->link = NULL;
    free(self->rings[0]);
    free(self->rings[1]);
    free(self);
}

static uint8_t *ring_of(struct yk_link *link, bool writing, size_t *size)
{
    struct mock_link *self = mock_of(link);
    if (!self->rings[writing])
        self->rings[writing] = yk_alloc(RING_BYTES);
    *size = RING_BYTES;
    return self->rings[writing];
}

static yk_status look(struct yk_link *link, bool writing, size_t skip, uint8_t **bytes,
                      size_t *size)
{
    struct mock_link *self = mock_of(link);
    struct mock_end unbounded = *self->end;
    unbounded.most_at_once = 0;
    size_t there, position = (self->ring_positions[writing] + skip) % RING_BYTES;
    yk_status status = measure(&unbounded, writing, RING_BYTES, &there);
    *bytes = ring_of(link, writing, size) + position;
    *size = there > skip ? YK_MIN(there - skip, RING_BYTES - position) : 0;
    if (!writing && *size > 0)
        memcpy(*bytes, yk_bytes_data(&self->end->to_node) + skip, *size);
    return status;
}

static void advance(struct yk_link *link, bool writing, size_t size)
{
    struct mock_link *self = mock_of(link);
    REQUIRE(writing || size <= yk_bytes_size(&self->end->to_node));
    if (writing)
        yk_bytes_append(&self->end->from_node, self->rings[writing] + self->ring_positions[writing],
                        size);
    else
        yk_bytes_consume(&self->end->to_node, size);
    self->ring_positions[writing] = (self->ring_positions[writing] + size) % RING_BYTES;
}

static yk_status borrow(struct yk_link *link, bool writing, uint8_t *bytes, size_t size,
                        size_t *done)
{
    struct loan *loan = &mock_of(link)->loans[writing];
    REQUIRE(!loan->bytes || (loan->bytes == bytes && loan->size <= size));
    yk_status status =
        writing ? write_bytes(link, bytes, size, done) : read_bytes(link, bytes, size, done);
    *loan = (struct loan){*done < size ? bytes + *done : NULL, size - *done};
    return status;
}

/* It lets go only at the second time of asking. */
static bool recall(struct yk_link *link)
{
    struct mock_link *self = mock_of(link);
    bool lets_go = self->is_recalled;
    self->is_recalled = true;
    for (size_t i = 0; lets_go && i < 2; i++) {
        if (self->loans[i].bytes)
            memset(self->loans[i].bytes, 0, self->loans[i].size);
        self->loans[i] = (struct loan){0};
    }
    return lets_go;
}

struct yk_link *mock_link_open(struct mock_end *end, enum mock_link_kind kind)
{
    static const struct yk_link_ops OPS = {write_bytes, read_bytes, flush, arm, disarm, close_link};
    static const struct yk_link_window WINDOW = {ring_of, look, advance, NULL};
    static const struct yk_link_borrower BORROWER = {borrow, recall};
    mock_end_free(end);
    struct mock_link *self = yk_alloc(sizeof *self);
    self->link = (struct yk_link){.ops = &OPS,
                                  .window = kind == MOCK_LINK_WINDOW ? &WINDOW : NULL,
                                  .borrower = kind == MOCK_LINK_BORROWER ? &BORROWER : NULL};
    self->end = end;
    return end->link = &self->link;
}

void mock_end_free(struct mock_end *end)
{
    REQUIRE(!end->link);
    yk_bytes_free(&end->to_node);
    yk_bytes_free(&end->from_node);
    *end = (struct mock_end){0};
}
