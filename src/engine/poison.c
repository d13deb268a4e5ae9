#include "engine/poison.h"

#include "base/alloc.h"
#include "model/intervals.h"

static uint64_t key_of(const struct yk_instruction *instruction, const struct yk_use *use)
{
    return use->buffer * YK_MAX_DEVICES + instruction->device;
}

static bool has_poison(const struct yk_intervals *map, const struct yk_region *whole)
{
    bool widened;
    struct yk_region region = yk_region_tracked(whole, &widened);
    for (uint64_t row = 0; row < yk_region_row_count(&region); row++) {
        uint64_t start = yk_region_row_start(&region, row), end = start + region.width;
        for (const struct yk_interval *at = yk_intervals_find(map, start); at && at->start < end;
             at = at->next[0])
            if (*(const bool *)at->value)
                return true;
    }
    return false;
}

bool yk_poison_taints(const struct yk_poison *poison, const struct yk_instruction *instruction)
{
    for (uint32_t i = 0; poison->replicas.count > 0 && i < instruction->use_count; i++) {
        const struct yk_use *use = &instruction->uses[i];
        const struct yk_intervals *map = yk_table_find(&poison->replicas, key_of(instruction, use));
        if (map && use->access <= YK_ACCESS_UPDATE && has_poison(map, &use->region))
            return true;
    }
    return false;
}

static void mark(struct yk_poison *poison, struct yk_intervals *map, const struct yk_region *whole,
                 bool poisoned)
{
    bool widened;
    struct yk_region region = yk_region_tracked(whole, &widened);
    if (poison->interval_count > YK_POISON_MAX_EXACT_INTERVALS &&
        yk_region_row_count(&region) > 1) {
        region = yk_region_of(region.offset, yk_region_end(&region) - region.offset);
        widened = true;
    }
    if (widened && !poisoned)
        return;
    poison->interval_count -= map->count;
    for (uint64_t row = 0; row < yk_region_row_count(&region); row++) {
        uint64_t start = yk_region_row_start(&region, row), end = start + region.width;
        for (struct yk_interval *at = yk_intervals_carve(map, start, end); at && at->start < end;
             at = at->next[0])
            *(bool *)at->value = poisoned;
        yk_intervals_merge(map, start, end);
    }
    poison->interval_count += map->count;
}

static void destroy_map(void *map)
{
    yk_intervals_free(map);
    free(map);
}

static void spoil(struct yk_poison *poison, uint64_t key, const struct yk_region *region)
{
    struct yk_intervals *map = yk_table_find(&poison->replicas, key);
    if (!map) {
        map = yk_alloc(sizeof *map);
        yk_intervals_init(map, UINT64_MAX, sizeof(bool));
        yk_table_insert(&poison->replicas, key, map);
    }
    mark(poison, map, region, true);
}

static void cure(struct yk_poison *poison, uint64_t key, const struct yk_region *region)
{
    struct yk_intervals *map = yk_table_find(&poison->replicas, key);
    if (!map)
        return;
    mark(poison, map, region, false);
    if (map->count == 1 && !*(const bool *)map->first->value)
        destroy_map(yk_table_remove(&poison->replicas, key));
}

void yk_poison_note(struct yk_poison *poison, const struct yk_instruction *instruction,
                    yk_status status, bool started)
{
    if (status == YK_OK && poison->replicas.count == 0)
        return;
    for (uint32_t i = 0; i < instruction->use_count; i++) {
        const struct yk_use *use = &instruction->uses[i];
        if (use->buffer == YK_USER_MEMORY || !yk_access_writes(use->access))
            continue;
        if (status == YK_OK && use->access != YK_ACCESS_UPDATE)
            cure(poison, key_of(instruction, use), &use->region);
        else if (status != YK_OK && (started || use->access == YK_ACCESS_REPLACE))
            spoil(poison, key_of(instruction, use), &use->region);
    }
}

void yk_poison_free(struct yk_poison *poison)
{
    yk_table_free(&poison->replicas, destroy_map);
}
