#include "node/cores.h"

#include "base/alloc.h"

#include <errno.h>
#include <sched.h>
#include <string.h>

/* One cpu_set_t is too small for the largest machines. */
struct mask {
    cpu_set_t sets[YK_MAX_CORES / CPU_SETSIZE];
};

/* Returns how many there are. */
static size_t allowed_cores(struct mask *mask)
{
    if (sched_getaffinity(0, sizeof *mask, mask->sets) != 0) {
        *mask = (struct mask){0};
        return 1;
    }
    return (size_t)CPU_COUNT_S(sizeof *mask, mask->sets);
}

static size_t cores_before(const struct yk_options *options, size_t node)
{
    size_t sum = 0;
    for (size_t i = 0; i < node; i++)
        sum += options->cores[i];
    return sum;
}

yk_status yk_cores_check(const struct yk_options *options, struct yk_error *error)
{
    struct mask mask;
    size_t allowed = allowed_cores(&mask);
    size_t wanted = options->cores ? cores_before(options, options->local_count) : 0;
    if (wanted > allowed)
        return YK_FAIL(error, YK_ERR_INVALID,
                       "--cores asks for %zu cores, but only %zu may be used here; ask for fewer, "
                       "or use -n, whose nodes can share cores",
                       wanted, allowed);
    return YK_OK;
}

size_t yk_cores_allowed(void)
{
    struct mask mask;
    return allowed_cores(&mask);
}

void yk_cores_take_share(const struct yk_options *options, size_t node)
{
    struct mask mask;
    size_t allowed = allowed_cores(&mask);
    size_t count =
        options->cores ? options->cores[node] : YK_MAX(allowed / options->local_count, 1);
    size_t first = options->cores ? cores_before(options, node) : node * count % allowed;
    for (size_t core = 0, rank = 0; core < YK_MAX_CORES; core++) {
        if (!CPU_ISSET_S(core, sizeof mask, mask.sets))
            continue;
        if (rank < first || rank >= first + count)
            CPU_CLR_S(core, sizeof mask, mask.sets);
        rank++;
    }
    if (sched_setaffinity(0, sizeof mask, mask.sets) != 0)
        yk_warn("node %zu runs unpinned: %s", node, strerror(errno));

    /* PoCL starts a thread for each core of the machine, whatever the affinity. */
    char threads[24];
    snprintf(threads, sizeof threads, "%zu", count);
    setenv("POCL_MAX_PTHREAD_COUNT", threads, 0);
}
