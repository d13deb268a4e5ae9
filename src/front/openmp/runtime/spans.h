/* Runs of host addresses, and sets of them. */
#ifndef YK_FRONT_OPENMP_SPANS_H
#define YK_FRONT_OPENMP_SPANS_H

#include <stdbool.h>
#include <stddef.h>
#include <stdint.h>

struct yk_run {
    uint8_t *start, *end;
};

/* Sorted, and no two touch. All zeros is the empty set. */
struct yk_runs {
    struct yk_run *runs;
    size_t count, capacity;
};

/* Addresses that a loop is thought to touch may lie in no object, where C has no arithmetic. */
static inline uint8_t *yk_address_plus(const void *address, ptrdiff_t distance)
{
    // NOLINTNEXTLINE(performance-no-int-to-ptr)
    return (uint8_t *)((uintptr_t)address + (uintptr_t)distance);
}

#define YK_EVERYWHERE ((struct yk_run){NULL, yk_address_plus(NULL, PTRDIFF_MAX)})

static inline size_t yk_run_size(struct yk_run run)
{
    return run.end > run.start ? (uintptr_t)run.end - (uintptr_t)run.start : 0;
}

static inline bool yk_run_holds(struct yk_run outer, struct yk_run inner)
{
    return outer.start <= inner.start && inner.end <= outer.end;
}

/* May be empty, with its end before its start. */
struct yk_run yk_run_common(struct yk_run a, struct yk_run b);
struct yk_run yk_run_hull(struct yk_run a, struct yk_run b);

/* Stores in `run` the bytes of `after` that differ from `before`. */
void yk_run_store_changes(struct yk_run run, const uint8_t *before, const uint8_t *after);

void yk_runs_add(struct yk_runs *set, struct yk_run run);
void yk_runs_remove(struct yk_runs *set, struct yk_run run);

/* The index of the first run that ends after `address`, or the count. */
size_t yk_runs_find(const struct yk_runs *set, const uint8_t *address);
bool yk_runs_meet(const struct yk_runs *set, struct yk_run run);
struct yk_run yk_runs_hull(const struct yk_runs *set);

/* A new set: the parts of `run` that are not in `set`. */
struct yk_runs yk_runs_lacking(const struct yk_runs *set, struct yk_run run);
void yk_runs_free(struct yk_runs *set);

#endif
