#include "pool.h"

#include "esp.h"

#include <sys/mman.h>

static uint8_t *map_touched(size_t bytes)
{
    void *memory = mmap(NULL, bytes, PROT_READ | PROT_WRITE, MAP_PRIVATE | MAP_ANONYMOUS, -1, 0);
    if (memory == MAP_FAILED)
        errx(EXIT_FAILURE, "no memory for the packets; give --quick");
    madvise(memory, bytes, MADV_HUGEPAGE);
    return memset(memory, 0, bytes);
}

static size_t choose_size(const struct traffic *traffic, uint64_t *dice)
{
    uint64_t twelfth = next_random(dice) % 12;
    return traffic->size ? traffic->size : twelfth < 7 ? 64 : twelfth < 11 ? 576 : 1400;
}

struct pool pool_create(struct traffic traffic, unsigned tunnels, size_t bytes)
{
    struct pool pool = {.traffic = traffic,
                        .tunnels = tunnels,
                        .peers = peers_create(tunnels, traffic.first_suite, traffic.suite_count),
                        .entries = zeroed(bytes / MOST_OVERHEAD, sizeof *pool.entries),
                        .bytes = bytes,
                        .packets = map_touched(bytes),
                        .results = map_touched(bytes)};
    uint8_t plain[MOST_PACKET_BYTES];
    uint64_t dice = 2;
    for (size_t at = 0, size; at + (size = choose_size(&traffic, &dice)) + MOST_OVERHEAD <= bytes;
         at += (size + MOST_OVERHEAD + LINE_BYTES - 1) / LINE_BYTES * LINE_BYTES) {
        struct entry *it = &pool.entries[pool.count];
        *it = (struct entry){at, (uint16_t)(next_random(&dice) % tunnels), (uint16_t)size,
                             (uint16_t)size, 0};
        struct peer *peer = &pool.peers[it->tunnel];
        peer_make_plain(peer, pool.count++, traffic.is_inbound ? plain : pool.packets + at, size);
        if (traffic.is_inbound)
            it->size =
                (uint16_t)peer_seal(peer, (uint32_t)pool.count, plain, size, pool.packets + at);
        pool.mean_plain_size += ((double)size - pool.mean_plain_size) / (double)pool.count;
    }
    return pool;
}

void pool_destroy(struct pool *pool)
{
    munmap(pool->results, pool->bytes);
    munmap(pool->packets, pool->bytes);
    free(pool->entries);
    peers_destroy(pool->peers, pool->tunnels);
}

void pool_check(struct pool *pool)
{
    uint8_t wanted[MOST_PACKET_BYTES], opened[MOST_PACKET_BYTES];
    size_t checked = 0;
    for (size_t i = 0; i < pool->count; i++) {
        struct entry *it = &pool->entries[i];
        struct peer *peer = &pool->peers[it->tunnel];
        uint8_t *result = pool->results + it->offset;
        if (it->result_size == 0)
            continue;
        peer_make_plain(peer, i, wanted, it->plain_size);
        size_t size = pool->traffic.is_inbound ? it->result_size
                                               : peer_open(peer, result, it->result_size, opened);
        if (size != it->plain_size ||
            memcmp(pool->traffic.is_inbound ? result : opened, wanted, size) != 0)
            errx(EXIT_FAILURE, "packet %zu, of %s, has come out wrong", i, peer->suite->name);
        memset(result, 0, it->result_size);
        it->result_size = 0;
        checked++;
    }
    if (checked == 0)
        errx(EXIT_FAILURE, "no packet has come out");
}
