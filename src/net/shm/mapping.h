/* The shared memory of one link: a page of indices, then the bytes of the two rings. */
#ifndef YK_NET_SHM_MAPPING_H
#define YK_NET_SHM_MAPPING_H

#include "net/connect.h"
#include "net/side.h"

#include <stdalign.h>
#include <stdatomic.h>

/* Two cache lines, because processors fetch them in pairs. */
enum { YK_RING_SPACING = 128 };

/* What one end of a ring publishes. The flag lies apart from the index: the other end loads it
 * after every copy, and finds it in its own cache for as long as nobody sleeps. */
struct yk_ring_end {
    alignas(YK_RING_SPACING) _Atomic uint64_t index; /* bytes moved since the start */
    alignas(YK_RING_SPACING) _Atomic uint32_t sleeps;
};

struct yk_ring_indices {
    struct yk_ring_end writer, reader;
};

/* Whoever first replaces 0 decides the width of both rings for good. */
enum yk_ring_width { YK_RING_UNDECIDED, YK_RING_NARROW, YK_RING_WIDE };

struct yk_shm_mapping {
    struct yk_ring_indices *indices; /* of two rings, numbered by the side that writes */
    uint8_t *bytes[2];
    _Atomic uint32_t *width;
    size_t capacity, wide_capacity; /* of each ring; powers of two */
};

yk_status yk_shm_mapping_open(int memory, enum yk_channel channel, struct yk_shm_mapping *mapping);
void yk_shm_mapping_close(const struct yk_shm_mapping *mapping);

#endif
