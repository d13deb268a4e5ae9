#include "front/openmp/runtime/maps.h"

#include "front/openmp/runtime/blocks.h"
#include "front/openmp/runtime/exports.h"

#include "base/alloc.h"

#include <stdatomic.h>

struct mapping {
    struct yk_run run;
    const void *base;
    size_t references;
};

static struct mapping *mappings;
static size_t capacity;
static atomic_size_t mapping_count; /* so that `free` can pass by the lock */

static struct yk_run run_of(const struct yoke_omp_map *map)
{
    return (struct yk_run){yk_address_plus(map->start, 0), yk_address_plus(map->end, 0)};
}

/* An empty section stands for whichever holds its start. */
static struct mapping *find(struct yk_run run)
{
    run.end = yk_run_size(run) ? run.end : yk_address_plus(run.start, 1);
    for (size_t i = mapping_count; i-- > 0;)
        if (yk_run_holds(mappings[i].run, run))
            return &mappings[i];
    return NULL;
}

struct yk_run yk_maps_around(const void *pointer, const uint8_t *address)
{
    struct yk_run hull = {0};
    for (size_t i = 0; i < mapping_count; i++)
        if (mappings[i].base == pointer ||
            (mappings[i].run.start <= address && address < mappings[i].run.end))
            hull = yk_run_hull(hull, mappings[i].run);
    return hull;
}

static void for_unmapped(struct yk_run run, void (*act)(struct yk_run))
{
    struct yk_runs rest = {0};
    yk_runs_add(&rest, run);
    for (size_t i = 0; i < mapping_count; i++)
        yk_runs_remove(&rest, mappings[i].run);
    for (size_t i = 0; i < rest.count; i++)
        act(rest.runs[i]);
    yk_runs_free(&rest);
}

void yk_maps_settle_others(struct yk_run run)
{
    for_unmapped(run, yk_blocks_settle);
}

static void unmap(struct mapping *mapping)
{
    *mapping = mappings[--mapping_count];
}

void yk_maps_release(struct yk_run run)
{
    if (!mapping_count || !yk_run_size(run) || !yk_omp_lock())
        return;
    for (size_t i = mapping_count; i-- > 0;) {
        struct yk_run mapped = mappings[i].run;
        if (yk_run_size(yk_run_common(mapped, run))) {
            unmap(&mappings[i]);
            yk_blocks_invalidate(mapped);
        }
    }
    yk_omp_unlock();
}

static void update(const struct yoke_omp_map *map)
{
    if (map->motion & YOKE_OMP_TO)
        yk_blocks_invalidate(run_of(map));
    else
        yk_blocks_download(run_of(map));
}

static void enter(const struct yoke_omp_map *map)
{
    struct mapping *mapping = find(run_of(map));
    if (mapping) {
        mapping->references++;
    } else if (yk_run_size(run_of(map))) {
        mappings = yk_grow(mappings, &capacity, mapping_count + 1, sizeof *mappings);
        mappings[mapping_count++] = (struct mapping){run_of(map), map->base, 1};
    }
    if (map->motion & YOKE_OMP_ALWAYS && map->motion & YOKE_OMP_TO)
        yk_blocks_invalidate(run_of(map));
}

/* What one clause fetches, another of the same directive must not have thrown away. */
static void fetch_at_exit(const struct yoke_omp_map *map)
{
    struct mapping *mapping = find(run_of(map));
    if (mapping && map->motion & YOKE_OMP_FROM &&
        (!mapping->references || map->motion & YOKE_OMP_ALWAYS))
        yk_blocks_download(run_of(map));
}

static void count_down(const struct yoke_omp_map *map)
{
    struct mapping *mapping = find(run_of(map));
    if (mapping && mapping->references)
        mapping->references = map->motion & YOKE_OMP_DELETE ? 0 : mapping->references - 1;
}

static void for_each(const struct yoke_omp_map *maps, int count,
                     void (*act)(const struct yoke_omp_map *))
{
    if (!yk_omp_lock())
        return;
    for (int i = 0; i < count; i++)
        act(&maps[i]);
    yk_omp_unlock();
}

void yoke_omp_enter(const struct yoke_omp_map *maps, int count)
{
    for_each(maps, count, enter);
}

void yoke_omp_update(const struct yoke_omp_map *maps, int count)
{
    for_each(maps, count, update);
}

void yoke_omp_exit(const struct yoke_omp_map *maps, int count)
{
    if (!yk_omp_lock())
        return;
    for_each(maps, count, count_down);
    for_each(maps, count, fetch_at_exit);
    for (size_t i = mapping_count; i-- > 0;) {
        struct yk_run run = mappings[i].run;
        if (!mappings[i].references) {
            unmap(&mappings[i]);
            for_unmapped(run, yk_blocks_invalidate);
        }
    }
    yk_omp_unlock();
}
