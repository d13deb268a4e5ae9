#include "net/shm/filler.h"

#include "base/alloc.h"
#include "base/clock.h"
#include "net/shm/copy.h"

enum way { THROUGH_CACHE, PAST_CACHE };

enum {
    SMALLEST_TIMED = 16 * 1024,
    /* Of this many large slices, one times the way in use and one tries the other. */
    PERIOD = 32,
};

static void copy(enum way way, uint8_t *to, const uint8_t *from, size_t size, size_t extent)
{
    if (way == PAST_CACHE)
        yk_copy_past_cache(to, from, size, extent);
    else
        yk_copy_through_cache(to, from, size, extent);
}

/* Going past the cache slows the reader too, so it must win by a margin. */
static enum way better_way(const struct yk_filler *filler)
{
    uint64_t past = filler->cost[PAST_CACHE];
    return past && past + past / 4 < filler->cost[THROUGH_CACHE] ? PAST_CACHE : THROUGH_CACHE;
}

/* A page fault or a preemption only ever adds time, so costs fall fast and rise slowly. */
static uint64_t blend(uint64_t cost, uint64_t sample)
{
    if (cost == 0 || sample < cost / 2)
        return sample;
    return (3 * cost + YK_MIN(sample, 2 * cost)) / 4;
}

void yk_filler_copy(struct yk_filler *filler, uint8_t *to, const uint8_t *from, size_t size,
                    size_t extent)
{
    if (size < SMALLEST_TIMED) {
        copy(THROUGH_CACHE, to, from, size, extent);
        return;
    }
    enum way way = better_way(filler);
    unsigned turn = ++filler->turn % PERIOD;
    if (turn % (PERIOD / 2) != 0) {
        copy(way, to, from, size, extent);
        return;
    }
    if (turn == 0)
        way = way == PAST_CACHE ? THROUGH_CACHE : PAST_CACHE;
    uint64_t start = yk_clock_now();
    copy(way, to, from, size, extent);
    filler->cost[way] = blend(filler->cost[way], ((yk_clock_now() - start) << 20) / size);
}
