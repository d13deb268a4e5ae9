/* Packets that go to the device together. They land in its memory, with room for the headers and
 * trailers of ESP around them, and leave from the same place. */
#ifndef IPSEC_BATCH_H
#define IPSEC_BATCH_H

#include "ip.h"
#include "kernels/layout.h"
#include "lines.h"

enum {
    HEADROOM = IPV6_HEADER_BYTES + ESP_HEADER_BYTES + CBC_IV_BYTES,
    TAILROOM = 15 + 2 + 16, /* padding, trailer and tag */
    MOST_OVERHEAD = HEADROOM + TAILROOM,
    LARGEST_SLOT = MOST_PACKET_BYTES + MOST_OVERHEAD + LINE_BYTES,
    SMALLEST_SLOT = 2 * LINE_BYTES,
    MOST_LINK_BYTES = 22,
};

/* Where a packet came from. In a capture, those that are ESP count as from outside. */
enum side { INSIDE, OUTSIDE, EITHER_SIDE };

/* An Ethernet header, with two VLAN tags at most; or nothing. */
struct link_header {
    uint8_t size, bytes[MOST_LINK_BYTES];
};

/* As it came from the port. */
struct landing {
    uint64_t stamp; /* the port's */
    uint32_t offset;
    uint16_t size;
    uint8_t side;
};

/* One that has been admitted. */
struct packet {
    struct job job;
    uint32_t landing;
    uint16_t group;
    uint8_t outer_class;
};

/* Its arrays are in the order of arrival. */
struct batch {
    uint8_t *memory;
    size_t used, room; /* by packets */
    uint32_t landed;
    struct landing *landings;
    struct link_header *links;     /* of each landing */
    uint32_t count, forward_count; /* of the packets, and of those for the first kernel */
    struct packet *packets;
};

static inline uint32_t batch_most_packets(size_t room)
{
    return (uint32_t)(room / SMALLEST_SLOT + 1);
}

static inline size_t batch_memory_bytes(size_t room)
{
    return room + LARGEST_SLOT + batch_most_packets(room) * (sizeof(struct job) + 1);
}

static inline bool batch_is_full(const struct batch *batch)
{
    return batch->used >= batch->room;
}

/* It has room for MOST_PACKET_BYTES and one more, which shows that a packet is too large. */
static inline uint8_t *batch_landing(const struct batch *batch)
{
    return batch->memory + batch->used + HEADROOM;
}

/* For the bytes that are there. The slot is whole lines. */
static inline void batch_land(struct batch *batch, size_t size, enum side side, uint64_t stamp)
{
    batch->landings[batch->landed++] =
        (struct landing){stamp, (uint32_t)batch->used + HEADROOM, (uint16_t)size, (uint8_t)side};
    batch->used += (size + MOST_OVERHEAD + LINE_BYTES - 1) / LINE_BYTES * LINE_BYTES;
}

/* The jobs and the verdicts follow the packets, so that one copy moves all. */
static inline size_t batch_verdicts_offset(const struct batch *batch)
{
    return batch->used + batch->count * sizeof(struct job);
}

static inline size_t batch_end(const struct batch *batch)
{
    return batch_verdicts_offset(batch) + batch->count;
}

#endif
