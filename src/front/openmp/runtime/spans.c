#include "front/openmp/runtime/spans.h"

#include "base/alloc.h"

#include <string.h>

struct yk_run yk_run_common(struct yk_run a, struct yk_run b)
{
    return (struct yk_run){YK_MAX(a.start, b.start), YK_MIN(a.end, b.end)};
}

struct yk_run yk_run_hull(struct yk_run a, struct yk_run b)
{
    if (!yk_run_size(a) || !yk_run_size(b))
        return yk_run_size(a) ? a : b;
    return (struct yk_run){YK_MIN(a.start, b.start), YK_MAX(a.end, b.end)};
}

void yk_run_store_changes(struct yk_run run, const uint8_t *before, const uint8_t *after)
{
    enum { COMPARED_AT_ONCE = 256 };
    for (size_t start = 0, end, size = yk_run_size(run); start < size; start = end) {
        end = YK_MIN(start + COMPARED_AT_ONCE, size);
        if (memcmp(after + start, before + start, end - start) != 0)
            for (size_t i = start; i < end; i++)
                if (after[i] != before[i])
                    run.start[i] = after[i];
    }
}

/* Puts `count` runs in the place of those from `first` up to `last`. */
static void replace(struct yk_runs *set, size_t first, size_t last, const struct yk_run *runs,
                    size_t count)
{
    set->runs = yk_grow(set->runs, &set->capacity, set->count + 2, sizeof *set->runs);
    memmove(set->runs + first + count, set->runs + last, (set->count - last) * sizeof *runs);
    memcpy(set->runs + first, runs, count * sizeof *runs);
    set->count = set->count + count - (last - first);
}

static size_t first_that_reaches(const struct yk_runs *set, const uint8_t *address)
{
    size_t low = 0, high = set->count;
    while (low < high) {
        size_t middle = low + (high - low) / 2;
        if (set->runs[middle].end < address)
            low = middle + 1;
        else
            high = middle;
    }
    return low;
}

void yk_runs_add(struct yk_runs *set, struct yk_run run)
{
    if (!yk_run_size(run))
        return;
    size_t first = first_that_reaches(set, run.start), last = first;
    while (last < set->count && set->runs[last].start <= run.end)
        run = yk_run_hull(run, set->runs[last++]);
    replace(set, first, last, &run, 1);
}

void yk_runs_remove(struct yk_runs *set, struct yk_run run)
{
    if (!yk_run_size(run))
        return;
    size_t first = first_that_reaches(set, run.start), last = first, count = 0;
    while (last < set->count && set->runs[last].start < run.end)
        last++;
    if (first == last)
        return;
    struct yk_run rests[2];
    if (set->runs[first].start < run.start)
        rests[count++] = (struct yk_run){set->runs[first].start, run.start};
    if (set->runs[last - 1].end > run.end)
        rests[count++] = (struct yk_run){run.end, set->runs[last - 1].end};
    replace(set, first, last, rests, count);
}

size_t yk_runs_find(const struct yk_runs *set, const uint8_t *address)
{
    return first_that_reaches(set, yk_address_plus(address, 1));
}

bool yk_runs_meet(const struct yk_runs *set, struct yk_run run)
{
    size_t first = yk_runs_find(set, run.start);
    return first < set->count && yk_run_size(yk_run_common(set->runs[first], run));
}

struct yk_run yk_runs_hull(const struct yk_runs *set)
{
    return set->count ? yk_run_hull(set->runs[0], set->runs[set->count - 1]) : (struct yk_run){0};
}

struct yk_runs yk_runs_lacking(const struct yk_runs *set, struct yk_run run)
{
    struct yk_runs lacking = {0};
    yk_runs_add(&lacking, run);
    for (size_t i = first_that_reaches(set, run.start);
         i < set->count && set->runs[i].start < run.end; i++)
        yk_runs_remove(&lacking, set->runs[i]);
    return lacking;
}

void yk_runs_free(struct yk_runs *set)
{
    free(set->runs);
    *set = (struct yk_runs){0};
}
