#include "net/shm/crew.h"

#include "base/alloc.h"
#include "base/clock.h"
#include "base/thread.h"

#include <linux/futex.h>
#include <pthread.h>
#include <sched.h>
#include <stdalign.h>
#include <stdatomic.h>
#include <sys/syscall.h>
#include <unistd.h>

enum { CHUNK = 32 * 1024, CORES_PER_HELPER = 4, MAX_HELPERS = 3, SPIN_NS = 200 * 1000 };

/* The caller works too, and chunks are claimed one by one, so a helper that is asleep, or absent
 * as in a forked child, costs only speed. A claimed chunk keeps the job's fields from changing. */
static struct {
    alignas(128) atomic_uint unclaimed;
    atomic_uint unfinished, sleepers;
    unsigned helpers;
    yk_copier *copier;
    uint8_t *to;
    const uint8_t *from;
    size_t size;
    atomic_bool is_taken;
    bool has_size;
} crew;

static bool copy_a_chunk(void)
{
    unsigned left = crew.unclaimed;
    while (left > 0 && !atomic_compare_exchange_weak(&crew.unclaimed, &left, left - 1))
        continue;
    if (left == 0)
        return false;
    size_t start = ((crew.size + CHUNK - 1) / CHUNK - left) * CHUNK;
    size_t size = YK_MIN(CHUNK, crew.size - start);
    crew.copier(crew.to + start, crew.from + start, size, size);
    crew.unfinished--;
    return true;
}

static void *help(void *unused)
{
    (void)unused;
    for (uint64_t worked_at = 0;;) {
        if (copy_a_chunk()) {
            worked_at = yk_clock_now();
        } else if (yk_clock_now() - worked_at < SPIN_NS) {
            sched_yield();
        } else {
            crew.sleepers++;
            syscall(SYS_futex, &crew.unclaimed, FUTEX_WAIT_PRIVATE, 0, NULL, NULL, 0);
            crew.sleepers--;
            worked_at = yk_clock_now();
        }
    }
    return NULL;
}

void yk_crew_set_size(unsigned helpers)
{
    crew.helpers = helpers;
    crew.has_size = true;
}

static void hire(void)
{
    cpu_set_t cores;
    if (!crew.has_size && sched_getaffinity(0, sizeof cores, &cores) == 0)
        crew.helpers = YK_MIN((unsigned)CPU_COUNT(&cores) / CORES_PER_HELPER, MAX_HELPERS);
    for (unsigned i = 0; i < crew.helpers; i++)
        yk_thread_start(help, NULL, "yoke-copy");
}

bool yk_crew_take(void)
{
    static pthread_once_t once = PTHREAD_ONCE_INIT;
    pthread_once(&once, hire);
    return crew.helpers > 0 && !atomic_exchange(&crew.is_taken, true);
}

void yk_crew_give(void)
{
    crew.is_taken = false;
}

void yk_crew_copy(yk_copier *copier, uint8_t *to, const uint8_t *from, size_t size)
{
    unsigned chunks = (unsigned)((size + CHUNK - 1) / CHUNK);
    crew.copier = copier;
    crew.to = to;
    crew.from = from;
    crew.size = size;
    crew.unfinished = chunks;
    crew.unclaimed = chunks;
    if (chunks > 1 && crew.sleepers > 0)
        syscall(SYS_futex, &crew.unclaimed, FUTEX_WAKE_PRIVATE, crew.helpers, NULL, NULL, 0);
    while (copy_a_chunk())
        continue;
    while (crew.unfinished > 0)
        sched_yield();
}
