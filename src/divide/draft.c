/* Cuts a launch's range into slabs. */
#include "divide/draft.h"

#include "plan/placement.h"

enum {
    /* Where the program leaves the work-group size open, Yoke picks one and keeps to it, since some
     * drivers compile again for each size that the chunks' lengths would lead them to. */
    LARGEST_PICKED_GROUP = 256,
    SMALLEST_PICKED_GROUP = 16,
    GRANULES_PER_MEMBER = 32,
    PARTS_PER_MEMBER = 3,
};

static void begin(const struct yk_record *record, uint32_t most_parts, struct yk_draft *draft)
{
    *draft = (struct yk_draft){.record = *record};
    draft->record.parts = yk_arena_take(&draft->arena, most_parts, sizeof *record->parts);
}

void yk_draft_free(struct yk_draft *draft)
{
    yk_arena_free(&draft->arena);
    *draft = (struct yk_draft){0};
}

void yk_draft_adopt(struct yk_draft *draft, struct yk_record *record, struct yk_division *division)
{
    record->parts = draft->record.parts;
    record->part_count = draft->record.part_count;
    record->merges = draft->record.merges;
    record->merge_count = draft->record.merge_count;
    division->arena = draft->arena;
    *draft = (struct yk_draft){0};
}

static void add_chunk(const struct yk_subject *subject, uint32_t member, struct yk_chunk chunk,
                      struct yk_draft *draft)
{
    chunk.form = &subject->forms[member];
    chunk.planner = subject->crew->planner;
    chunk.memo = subject->memo;
    chunk.spares_first = subject->spares_first;
    chunk.where = yk_crew_memory(subject->crew, member);
    struct yk_record *part = yk_chunk_add(draft, &chunk, &subject->crew->touches);
    part->lane = subject->lanes[member];
    draft->lacks_builds |= chunk.form->is_building && part->launch.build == chunk.form->build;
}

void yk_draft_whole(const struct yk_subject *subject, uint32_t member, bool shifts,
                    struct yk_draft *draft)
{
    begin(subject->record, 1, draft);
    add_chunk(
        subject, member,
        (struct yk_chunk){.slab = {0, 0, subject->record->launch.global[0]}, .shifts = shifts},
        draft);
}

/* Then there is nothing to fetch, and no other copy to spare. */
static bool has_all_to_itself(const struct yk_planner *planner, const struct yk_record *record)
{
    for (uint32_t i = 0; i < record->use_count; i++) {
        const struct yk_buffer_entry *buffer = yk_placement_buffer(planner, record->uses[i].buffer);
        const struct yk_replica *own = yk_directory_find_replica(buffer, record->where);
        if (!own || buffer->replicas.first != buffer->replicas.last ||
            !yk_directory_holds(own, &record->uses[i].region))
            return false;
    }
    return true;
}

void yk_divide_narrow(const struct yk_planner *planner, const struct yk_form *form,
                      struct yk_record *record, struct yk_division *division)
{
    if (has_all_to_itself(planner, record))
        return;
    struct yk_draft draft;
    struct yk_touches touches = {0};
    struct yk_chunk whole = {planner, record->where, form,
                             .slab = {0, 0, record->launch.global[0]}};
    begin(record, 1, &draft);
    yk_chunk_add(&draft, &whole, &touches);
    yk_draft_adopt(&draft, record, division);
    free(touches.items);
}

static struct yk_grid grid_of(const struct yk_subject *subject, uint32_t dimension,
                              const uint32_t *shares)
{
    const struct yk_launch *launch = &subject->record->launch;
    uint64_t size = launch->global[dimension], group = LARGEST_PICKED_GROUP, members = 0;
    if (launch->local[0] != 0)
        return (struct yk_grid){.granule = launch->local[dimension],
                                .count = (size - 1) / launch->local[dimension] + 1};
    for (uint32_t i = 0; i < subject->crew->count; i++) {
        members += shares[i] > 0;
        while (shares[i] > 0 && group > YK_MAX(1, subject->forms[i].group_limit))
            group /= 2;
    }
    if (dimension > 0) {
        while (launch->global[0] % group != 0)
            group--;
        bool is_good = group >= SMALLEST_PICKED_GROUP || group == launch->global[0];
        return (struct yk_grid){1, size, 0, {is_good ? group : 0, is_good, is_good}};
    }
    while (group > 1 &&
           size / group < members * (group > SMALLEST_PICKED_GROUP ? GRANULES_PER_MEMBER : 1))
        group /= 2;
    return (struct yk_grid){group, size / group, size % group, {group, 1, 1}};
}

/* What rounding leaves over goes, one by one, to whoever would be done with it first. */
static void share_granules(const struct yk_crew *crew, const uint32_t *shares, uint64_t total,
                           uint64_t *counts)
{
    uint64_t sum = 0, left = total;
    for (uint32_t i = 0; i < crew->count; i++) {
        sum += shares[i];
        counts[i] = crew->divides_always && shares[i] > 0 && left > 0;
        left -= counts[i];
    }
    total = left;
    for (uint32_t i = 0; i < crew->count; i++) {
        uint64_t more = (uint64_t)((yk_wide)total * shares[i] / YK_MAX(1, sum));
        counts[i] += more;
        left -= more;
    }
    for (; left > 0; left--) {
        uint32_t best = 0;
        for (uint32_t i = 1; i < crew->count; i++)
            if ((yk_wide)(counts[i] + 1) * shares[best] < (yk_wide)(counts[best] + 1) * shares[i])
                best = i;
        counts[best]++;
    }
}

static void add_granules(const struct yk_subject *subject, const struct yk_grid *grid,
                         uint32_t member, uint64_t first, uint64_t count, struct yk_draft *draft)
{
    uint64_t start = first * grid->granule;
    uint64_t left = subject->record->launch.global[draft->dimension] - start;
    if (count == 0)
        return;
    add_chunk(
        subject, member,
        (struct yk_chunk){.slab = {draft->dimension, start, YK_MIN(left, count * grid->granule)},
                          .local = grid->local[0] ? grid->local : NULL,
                          .shifts = true},
        draft);
}

static void add_tail(const struct yk_subject *subject, const struct yk_grid *grid, uint32_t member,
                     struct yk_draft *draft)
{
    struct yk_slab tail = {draft->dimension, grid->count * grid->granule, grid->tail};
    if (tail.count > 0)
        add_chunk(subject, member, (struct yk_chunk){.slab = tail, .shifts = true}, draft);
}

void yk_draft_granules(const struct yk_subject *subject, uint32_t dimension,
                       const struct yk_grid *grid, uint32_t member, uint64_t first, uint64_t count,
                       struct yk_draft *draft)
{
    begin(subject->record, 2, draft);
    draft->dimension = dimension;
    add_granules(subject, grid, member, first, count, draft);
    if (first + count == grid->count)
        add_tail(subject, grid, member, draft);
}

void yk_draft_divided(const struct yk_subject *subject, uint32_t dimension, const uint32_t *shares,
                      uint64_t edge, struct yk_draft *draft)
{
    const struct yk_crew *crew = subject->crew;
    struct yk_grid grid = grid_of(subject, dimension, shares);
    begin(subject->record, crew->count * (edge ? PARTS_PER_MEMBER : 1) + 1, draft);
    draft->dimension = dimension;
    draft->shares = yk_arena_take(&draft->arena, crew->count, sizeof *draft->shares);
    uint64_t *counts = yk_arena_take(&draft->arena, crew->count, sizeof *counts), first = 0;
    share_granules(crew, shares, grid.count, counts);
    draft->grid = grid;
    draft->counts = counts;
    for (uint32_t i = 0; i < crew->count && !draft->refusal; first += counts[i++]) {
        if (counts[i] == grid.count)
            draft->refusal = grid.count == 1 ? "it is a single work-group"
                                             : "one member would get all of its work-groups";
        if (counts[i] == 0 || draft->refusal)
            continue;
        bool is_last = first + counts[i] == grid.count, has_interior = counts[i] > 4 * edge;
        uint64_t low = has_interior && first > 0 ? edge : 0;
        uint64_t high = has_interior && !is_last ? edge : 0;
        draft->shares[i] = (uint32_t)YK_MAX(1, yk_scale(counts[i], YK_ALL_SHARES, grid.count));
        add_granules(subject, &grid, i, first + low, counts[i] - low - high, draft);
        add_granules(subject, &grid, i, first, low, draft);
        add_granules(subject, &grid, i, first + counts[i] - high, high, draft);
        if (is_last)
            add_tail(subject, &grid, i, draft);
    }
}
