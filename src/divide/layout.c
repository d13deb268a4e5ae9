/* Remembers which member works on which run of a buffer, and cuts writes, copies and fills to suit,
 * so that bytes go straight to where the next launch will want them. */
#include "divide/crew.h"

#include "plan/housing.h"
#include "plan/placement.h"

enum {
    /* A shorter piece is not worth a part of its own. */
    SMALLEST_PIECE = 4096,
    /* Where launches are being divided, a buffer of this size is spread before one has shown how.
     */
    SMALLEST_SPREAD = 1 << 20,
    REMEMBERED_WRITES = 32,
};

struct yk_layout *yk_layout_find(const struct yk_crew *crew, uint64_t buffer)
{
    return yk_table_find(&crew->layouts, buffer);
}

static struct yk_layout *layout_of(struct yk_crew *crew, uint64_t buffer)
{
    struct yk_layout *layout = yk_layout_find(crew, buffer);
    if (!layout) {
        layout = yk_alloc(sizeof *layout + crew->count * sizeof *layout->ends);
        yk_table_insert(&crew->layouts, buffer, layout);
    }
    return layout;
}

void yk_crew_forget(struct yk_crew *crew, uint64_t buffer)
{
    free(yk_table_remove(&crew->layouts, buffer));
}

struct reach {
    uint64_t start, end;
    bool writes;
};

static struct reach reach_of(const struct yk_record *parts, uint32_t count, uint64_t buffer)
{
    struct reach reach = {UINT64_MAX, 0, false};
    for (uint32_t i = 0; i < count; i++) {
        for (uint32_t u = 0; u < parts[i].use_count; u++) {
            const struct yk_use *use = &parts[i].uses[u];
            if (use->buffer != buffer || use->access == YK_ACCESS_VIEW)
                continue;
            reach.start = YK_MIN(reach.start, use->region.offset);
            reach.end = YK_MAX(reach.end, yk_region_end(&use->region));
            reach.writes |= yk_access_writes(use->access);
        }
    }
    return reach;
}

/* It has bounds if the members' runs ascend and overlap by less than half. Each lies in the middle
 * of an overlap, which for a halo is where the writers part. */
static void find_bounds(const struct yk_crew *crew, const struct yk_record *record, uint64_t buffer,
                        struct yk_layout *layout)
{
    struct reach before = {0};
    uint32_t next = 0;
    layout->has_bounds = true;
    for (uint32_t first = 0, end; first < record->part_count; first = end) {
        end = yk_parts_end_of_memory(record->parts, record->part_count, first);
        struct reach own = reach_of(&record->parts[first], end - first, buffer);
        uint64_t bound = first == 0 ? 0 : before.end / 2 + own.start / 2;
        layout->has_bounds &=
            own.start >= before.start / 2 + before.end / 2 && own.end >= before.end;
        /* The member before ends here, and so do those between, which have no part. */
        for (uint32_t member = yk_crew_member_at(crew, record->parts[first].where); next < member;)
            layout->ends[next++] = bound;
        before = own;
    }
    while (next < crew->count)
        layout->ends[next++] = UINT64_MAX;
}

static void count_write(struct yk_layout *layout, bool is_spared)
{
    layout->was_spared = is_spared;
    if (++layout->writes > REMEMBERED_WRITES) {
        layout->writes /= 2;
        layout->gather_time /= 2;
    }
}

bool yk_layout_sees_stream(const struct yk_crew *crew, const struct yk_record *divided)
{
    for (uint32_t i = 0; i < divided->use_count; i++) {
        const struct yk_layout *layout = yk_layout_find(crew, divided->uses[i].buffer);
        struct reach all = reach_of(divided->parts, divided->part_count, divided->uses[i].buffer);
        uint64_t middle = all.start / 2 + all.end / 2;
        if (all.writes && layout && layout->spared_end > 0 &&
            (middle < layout->spared_start || middle >= layout->spared_end))
            return true;
    }
    return false;
}

void yk_layout_note_spared(struct yk_crew *crew, const struct yk_record *divided)
{
    for (uint32_t i = 0; i < divided->use_count; i++) {
        struct reach all = reach_of(divided->parts, divided->part_count, divided->uses[i].buffer);
        if (!all.writes)
            continue;
        struct yk_layout *layout = layout_of(crew, divided->uses[i].buffer);
        layout->spared_start = all.start;
        layout->spared_end = all.end;
        count_write(layout, true);
    }
}

void yk_layout_note_launch(struct yk_crew *crew, const struct yk_record *record)
{
    for (uint32_t i = 0; record->part_count > 0 && i < record->use_count; i++) {
        uint64_t buffer = record->uses[i].buffer;
        struct reach all = reach_of(record->parts, record->part_count, buffer);
        bool is_telling =
            all.end - all.start > yk_placement_buffer(crew->planner, buffer)->size / 2;
        struct yk_layout *layout =
            record->part_count > 1 ? layout_of(crew, buffer) : yk_layout_find(crew, buffer);
        if (record->part_count == 1) {
            if (layout && is_telling)
                layout->has_bounds = false;
            continue;
        }
        if (is_telling)
            find_bounds(crew, record, buffer, layout);
        layout->was_divided = true;
        if (all.writes)
            count_write(layout, false);
    }
}

static const struct yk_layout *spread_by_shares(struct yk_crew *crew,
                                                const struct yk_record *record, uint64_t buffer)
{
    struct yk_layout *layout = layout_of(crew, buffer);
    uint32_t *shares = yk_alloc_array(crew->count, sizeof *shares);
    uint64_t size = yk_placement_buffer(crew->planner, buffer)->size, sum = 0, so_far = 0;
    yk_crew_fit_shares(crew, NULL, record, crew->shares, shares);
    for (uint32_t i = 0; i < crew->count; i++)
        sum += shares[i];
    for (uint32_t i = 0; i < crew->count; i++) {
        so_far += shares[i];
        layout->ends[i] = so_far == sum ? UINT64_MAX : yk_scale(size, so_far, sum);
    }
    layout->was_divided = layout->has_bounds = true;
    free(shares);
    return layout;
}

static bool is_unwritten(const struct yk_crew *crew, uint64_t buffer)
{
    return !yk_placement_buffer(crew->planner, buffer)->replicas.first;
}

static bool fills_with_zeros(const struct yk_record *record)
{
    for (size_t i = 0; i < record->pattern.size; i++)
        if (record->pattern.data[i] != 0)
            return false;
    return record->kind == YK_RECORD_FILL;
}

/* Returns false if the credit does not cover what the other links add, there and back. */
static bool pay_for_spreading(struct yk_crew *crew, uint32_t home, uint64_t bytes)
{
    uint64_t price = 0;
    for (uint32_t i = 0; i < crew->count; i++) {
        if (!crew->members[i].is_far && crew->members[i].flowed_bytes == 0)
            continue; /* its link to the host is like the home's */
        uint64_t part = 2 * yk_scale(bytes, crew->shares[i], YK_ALL_SHARES);
        uint64_t abroad = yk_crew_flow_time(crew, i, part);
        price += abroad - YK_MIN(abroad, yk_crew_flow_time(crew, home, part));
    }
    if (crew->credit <= (int64_t)price)
        return false;
    crew->credit -= (int64_t)price;
    return true;
}

/* The layout to follow, and in `guide` the use that it is of; NULL to stay at home. */
static const struct yk_layout *choose_layout(struct yk_crew *crew, const struct yk_record *record,
                                             uint32_t home, const struct yk_use **guide)
{
    for (uint32_t i = record->use_count; i-- > 0;) {
        *guide = &record->uses[i];
        const struct yk_layout *layout = yk_layout_find(crew, (*guide)->buffer);
        for (uint32_t m = 0; layout && m < crew->count; m++)
            if (!yk_crew_can_use(crew, NULL, m) && layout->ends[m] > (m ? layout->ends[m - 1] : 0))
                layout = NULL;
        if (layout && layout->has_bounds)
            return layout;
    }
    *guide = &record->uses[record->use_count - 1];
    const struct yk_layout *known = yk_layout_find(crew, (*guide)->buffer);
    uint64_t bytes = yk_region_bytes(&(*guide)->region);
    if (yk_crew_is_tight(crew, home, record) ||
        (bytes >= SMALLEST_SPREAD &&
         (crew->divides_always
              ? !known || !known->was_divided
              : record->kind != YK_RECORD_COPY && is_unwritten(crew, (*guide)->buffer) &&
                    pay_for_spreading(crew, home, bytes))))
        return spread_by_shares(crew, record, (*guide)->buffer);
    return NULL;
}

/* A region is cut between its slices, else between its rows, else between bytes or patterns. */
struct steps {
    uint64_t count, pitch;
};

static struct steps steps_of(const struct yk_region *region, uint64_t unit)
{
    if (region->slices > 1)
        return (struct steps){region->slices, region->slice_pitch};
    if (region->rows > 1)
        return (struct steps){region->rows, region->row_pitch};
    return (struct steps){region->width / unit, unit};
}

static struct yk_region cut_region(struct yk_region region, uint64_t unit, uint64_t first,
                                   uint64_t count)
{
    region.offset += first * steps_of(&region, unit).pitch;
    if (region.slices > 1)
        region.slices = count;
    else if (region.rows > 1)
        region.rows = count;
    else
        region.width = count * unit;
    return region;
}

static void add_part(const struct yk_crew *crew, struct yk_record *record, uint32_t member,
                     uint32_t lane, struct yk_slab steps, struct yk_arena *arena)
{
    uint64_t unit = YK_MAX(1, record->pattern.size);
    struct yk_record *part = &record->parts[record->part_count++];
    *part = (struct yk_record){.kind = record->kind,
                               .where = yk_crew_memory(crew, member),
                               .lane = lane,
                               .use_count = record->use_count,
                               .uses = yk_arena_take(arena, record->use_count, sizeof *part->uses),
                               .pattern = record->pattern};
    for (uint32_t i = 0; i < record->use_count; i++) {
        part->uses[i] = record->uses[i];
        part->uses[i].region = cut_region(record->uses[i].region, unit, steps.first, steps.count);
    }
    if (record->kind == YK_RECORD_WRITE)
        part->user_region = cut_region(record->user_region, unit, steps.first, steps.count);
}

static void follow_layout(const struct yk_crew *crew, struct yk_record *record,
                          const struct yk_layout *layout, const struct yk_region *guide,
                          const uint32_t *lanes, struct yk_arena *arena)
{
    struct steps steps = steps_of(guide, YK_MAX(1, record->pattern.size));
    record->parts = yk_arena_take(arena, crew->count, sizeof *record->parts);
    uint64_t done = 0;
    for (uint32_t member = 0; done < steps.count; member++) {
        uint64_t bound = layout->ends[member];
        uint64_t end = bound <= guide->offset
                           ? 0
                           : YK_MIN(steps.count, (bound - guide->offset - 1) / steps.pitch + 1);
        if (end <= done)
            continue;
        if ((steps.count - end) * steps.pitch < SMALLEST_PIECE)
            end = steps.count;
        add_part(crew, record, member, lanes[member], (struct yk_slab){0, done, end - done}, arena);
        done = end;
    }
    if (record->part_count == 1) {
        record->where = record->parts->where;
        record->lane = record->parts->lane;
        record->part_count = 0;
    }
}

static bool can_be_cut(const struct yk_record *record)
{
    const struct yk_region *own = &record->uses->region, *user = &record->user_region;
    if (record->kind == YK_RECORD_WRITE)
        return own->width == user->width && own->rows == user->rows;
    return record->kind == YK_RECORD_COPY || record->kind == YK_RECORD_FILL;
}

/* Every target is made where the record is. Only they need room there, so its part has only them.
 */
static void place_collective(struct yk_record *record, struct yk_arena *arena)
{
    uint32_t count = yk_collective_target_count(record->collective);
    struct yk_memory *memories = yk_arena_take(arena, count, sizeof *memories);
    for (uint32_t i = 0; i < count; i++)
        memories[i] = record->where;
    struct yk_collective *placed = yk_arena_take(arena, 1, sizeof *placed);
    *placed = *record->collective;
    placed->memories = memories;
    record->collective = placed;
    struct yk_record *part = record->parts = yk_arena_take(arena, 1, sizeof *part);
    record->part_count = 1;
    part->where = record->where;
    part->uses = yk_arena_take(arena, record->use_count, sizeof *part->uses);
    for (uint32_t i = 0; i < record->use_count; i++)
        if (yk_access_writes(record->uses[i].access))
            part->uses[part->use_count++] = record->uses[i];
}

void yk_divide_command(struct yk_crew *crew, struct yk_record *record, const uint32_t *lanes,
                       struct yk_division *division)
{
    uint32_t home = yk_crew_home(crew, NULL);
    record->flags |= YK_IS_SPREAD;
    if (home == crew->count)
        return;
    record->where = yk_crew_memory(crew, home);
    if (home > 0)
        record->lane = lanes[home];
    if (record->kind == YK_RECORD_COLLECTIVE)
        place_collective(record, &division->arena);
    /* Bytes that nobody wrote read as zeros wherever they are needed, and never have to move. */
    if (fills_with_zeros(record) && is_unwritten(crew, record->uses->buffer))
        record->kind = YK_RECORD_MARK;
    /* A migration to this device leaves nothing to do. */
    if (record->kind == YK_RECORD_MARK && record->use_count > 0) {
        record->parts = yk_arena_take(&division->arena, 1, sizeof *record->parts);
        record->parts->where = record->where;
        record->part_count = 1;
    }
    const struct yk_use *guide;
    const struct yk_layout *layout =
        can_be_cut(record) ? choose_layout(crew, record, home, &guide) : NULL;
    if (!layout)
        return;
    struct yk_record uncut = *record;
    follow_layout(crew, record, layout, &guide->region, lanes, &division->arena);
    if (yk_housing_shortfall(crew->planner, record).bytes == 0)
        return;
    *record = uncut;
    follow_layout(crew, record, spread_by_shares(crew, record, guide->buffer), &guide->region,
                  lanes, &division->arena);
}
