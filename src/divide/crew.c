#include "divide/crew.h"

#include "plan/housing.h"
#include "plan/placement.h"

enum {
    /* In auto mode a member is left out if another is this many times as fast. */
    NEGLIGIBLE = 50,
};

static void scale_to_all(const uint64_t *weights, uint32_t count, uint64_t all, uint32_t *shares)
{
    uint64_t sum = 0;
    for (uint32_t i = 0; i < count; i++)
        sum += weights[i];
    for (uint32_t i = 0; i < count; i++)
        if (weights[i] > 0)
            shares[i] = (uint32_t)YK_MAX(1, yk_scale(weights[i], all, sum));
}

struct yk_crew *yk_crew_create(const struct yk_planner *planner,
                               const struct yk_strength *strengths, bool divides_always)
{
    struct yk_crew *crew = yk_alloc(sizeof *crew);
    crew->planner = planner;
    crew->divides_always = divides_always;
    crew->count = planner->shelf_count;
    crew->members = yk_alloc_array(crew->count, sizeof *crew->members);
    crew->shares = yk_alloc_array(crew->count, sizeof *crew->shares);
    uint64_t *speeds = yk_alloc_array(crew->count, sizeof *speeds);
    for (uint32_t i = 0; i < crew->count; i++) {
        speeds[i] = crew->members[i].speed = strengths[i].speed;
        crew->members[i].filling_groups = strengths[i].filling_groups;
        crew->members[i].is_far = strengths[i].is_far;
        crew->has_far_members |= strengths[i].is_far;
    }
    scale_to_all(speeds, crew->count, YK_ALL_SHARES, crew->shares);
    free(speeds);
    return crew;
}

void yk_crew_forbid_dealing(struct yk_crew *crew)
{
    crew->never_deals = true;
}

void yk_crew_destroy(struct yk_crew *crew)
{
    yk_table_free(&crew->layouts, free);
    free(crew->touches.items);
    free(crew->supplies.items);
    free(crew->shares);
    free(crew->members);
    free(crew);
}

uint32_t yk_crew_member_at(const struct yk_crew *crew, struct yk_memory memory)
{
    const struct yk_shelf *shelf = yk_housing_shelf(crew->planner, memory);
    return shelf ? (uint32_t)(shelf - crew->planner->shelves) : crew->count;
}

bool yk_crew_can_use(const struct yk_crew *crew, const struct yk_form *forms, uint32_t member)
{
    return !crew->planner->lost_nodes[yk_crew_memory(crew, member).node] &&
           (!forms || forms[member].build != 0);
}

uint32_t yk_crew_home(const struct yk_crew *crew, const struct yk_form *forms)
{
    uint32_t home = 0;
    while (home < crew->count && !yk_crew_can_use(crew, forms, home))
        home++;
    return home;
}

static uint64_t largest_buffer(const struct yk_crew *crew, const struct yk_record *record)
{
    uint64_t largest = 0;
    for (uint32_t i = 0; i < record->use_count; i++)
        largest = YK_MAX(largest, yk_placement_buffer(crew->planner, record->uses[i].buffer)->size);
    return largest;
}

bool yk_crew_is_tight(const struct yk_crew *crew, uint32_t member, const struct yk_record *record)
{
    const struct yk_planner *planner = crew->planner;
    const struct yk_shelf *shelf = &planner->shelves[member];
    return yk_housing_is_tight(planner, shelf, planner->declared_bytes) &&
           yk_housing_is_tight(planner, shelf, largest_buffer(crew, record));
}

/* The share of every buffer that it could hold, with an eighth to spare for halos and slack. */
static uint64_t capacity_of(const struct yk_crew *crew, uint32_t member, uint64_t largest)
{
    const struct yk_shelf *shelf = &crew->planner->shelves[member];
    const uint64_t usable = YK_ALL_SHARES - YK_ALL_SHARES / 8;
    return YK_MAX(1, YK_MIN(yk_scale(shelf->room.limit, usable, crew->planner->declared_bytes),
                            yk_scale(shelf->largest, usable, largest)));
}

/* Members that would overflow get what they can hold, and the others share the rest. Returns false
 * if all of them overflow. */
static bool cap_shares(uint64_t *weights, const uint64_t *capacities, uint32_t count,
                       uint32_t *shares)
{
    uint64_t left = YK_ALL_SHARES;
    for (;;) {
        uint32_t capped = 0, free_count = 0;
        scale_to_all(weights, count, left, shares);
        for (uint32_t i = 0; i < count; i++) {
            if (weights[i] > 0 && shares[i] > capacities[i]) {
                shares[i] = (uint32_t)capacities[i];
                left -= YK_MIN(left, shares[i]);
                weights[i] = 0;
                capped++;
            }
            free_count += weights[i] > 0;
        }
        if (capped == 0 || free_count == 0)
            return capped == 0;
    }
}

void yk_crew_fit_shares(const struct yk_crew *crew, const struct yk_form *forms,
                        const struct yk_record *record, const uint32_t *wished, uint32_t *shares)
{
    uint64_t *weights = yk_alloc_array(2 * (size_t)crew->count, sizeof *weights);
    uint64_t *capacities = weights + crew->count, largest = largest_buffer(crew, record), most = 0;
    bool is_tight = false;
    for (uint32_t i = 0; i < crew->count; i++) {
        shares[i] = 0;
        if (!yk_crew_can_use(crew, forms, i))
            continue;
        weights[i] = wished ? YK_MAX(1, wished[i]) : 0;
        capacities[i] = capacity_of(crew, i, largest);
        if (weights[i] > most)
            is_tight = capacities[i] < YK_ALL_SHARES;
        most = YK_MAX(most, weights[i]);
    }
    for (uint32_t i = 0; !crew->divides_always && !is_tight && i < crew->count; i++)
        if (weights[i] * NEGLIGIBLE < most)
            weights[i] = 0;
    if (!wished || !cap_shares(weights, capacities, crew->count, shares))
        scale_to_all(capacities, crew->count, YK_ALL_SHARES, shares);
    free(weights);
}
