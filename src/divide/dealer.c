/* No share can foresee that a core will be slow for a while, or that some work-items cost more. So
 * a member gets its slab in shrinking portions, each when it has done the one before, and then
 * takes from the far end of the slab that is furthest behind.
 *
 * The balancer's own dealing needs measured speeds, and trades only between neighbours. This also
 * serves a first launch, and needs no clock: what a member has been dealt so far stands for its
 * speed. */
#include "divide/dealer.h"

enum {
    FIRST_PORTION_DIVISOR = 3,
    /* A member idles for a round trip after each portion, so none is shorter than these. */
    SHORTEST_PORTION_NS = 2 * 1000 * 1000,
    SHORTEST_PORTION_DIVISOR = 32,
    /* Of a slab's time, which moving its bytes may take. */
    MOVE_DIVISOR = 8,
    /* And which may be added to the first fetches. That is a sure loss, for a gain that is not. */
    FETCH_DIVISOR = 16,
    LIKE_SPEEDS = 4,
};

struct seat {
    uint64_t next, end; /* the granules of its slab that nobody has been dealt */
    uint64_t filling;   /* granules that keep it busy */
    /* Costs, as the survey has them. */
    uint64_t slab, first, least, dealt, open, timed;
    uint64_t time;
};

struct yk_dealer {
    struct yk_subject subject;
    struct yk_grid grid;
    uint32_t dimension;
    struct yk_terrain *terrain; /* NULL if the members' times cannot be compared */
    struct yk_survey survey;
    uint64_t dealt, left;
    bool was_hurried;
    struct seat seats[];
};

static bool conflict(const struct yk_use *one, const struct yk_use *other)
{
    return one->buffer == other->buffer && yk_access_writes(one->access) &&
           other->access != YK_ACCESS_VIEW && one->region.offset < yk_region_end(&other->region) &&
           other->region.offset < yk_region_end(&one->region);
}

static bool writes_what_is_used(const struct yk_record *writer, const struct yk_record *user)
{
    for (uint32_t i = 0; i < writer->use_count; i++)
        for (uint32_t j = 0; j < user->use_count; j++)
            if (conflict(&writer->uses[i], &user->uses[j]))
                return true;
    return false;
}

/* Portions are records of their own, which the directory would put in order. */
static bool parts_are_independent(const struct yk_record *record)
{
    for (uint32_t i = 0; i < record->part_count; i++)
        for (uint32_t j = 0; j < record->part_count; j++)
            if (i != j && writes_what_is_used(&record->parts[i], &record->parts[j]))
                return false;
    return true;
}

static bool slabs_move_cheaply(const struct yk_subject *subject, const struct yk_draft *draft,
                               uint64_t time)
{
    const struct yk_record *record = subject->record;
    uint64_t bytes = 0;
    for (uint32_t i = 0; i < record->use_count; i++)
        bytes += record->uses[i].region.width;
    for (uint32_t i = 0; i < subject->crew->count; i++)
        if (draft->counts[i] > 0 &&
            (yk_crew_is_tight(subject->crew, i, record) ||
             yk_crew_flow_time(subject->crew, i, yk_scale(bytes, draft->shares[i], YK_ALL_SHARES)) >
                 time / MOVE_DIVISOR))
            return false;
    return true;
}

/* Each portion fetches for itself, so what all members read leaves its holder once for each. */
static bool fetches_cheaply(struct yk_crew *crew, const struct yk_record *record, uint64_t time)
{
    return yk_cost_of_moves_apart(crew, record->parts, record->part_count) <=
           yk_cost_of_moves(crew, record->parts, record->part_count) + time / FETCH_DIVISOR;
}

/* A driver would pick another work-group size for each length of portion, and some compile for each
 * size. */
static bool has_fixed_groups(const struct yk_launch *launch, const struct yk_draft *draft)
{
    return launch->local[0] != 0 || draft->grid.local[0] != 0;
}

static uint64_t groups_in_granule(const struct yk_launch *launch, const struct yk_draft *draft)
{
    const uint64_t *local = launch->local[0] ? launch->local : draft->grid.local;
    uint64_t groups = 1;
    for (uint32_t i = 0; i < launch->dimensions; i++)
        if (i != draft->dimension)
            groups = yk_scale(groups, launch->global[i], local[i]);
    return YK_MAX(1, groups);
}

/* Returns how many have a slab, or 0 if they are not alike. */
static uint32_t count_equals(const struct yk_crew *crew, const struct yk_draft *draft)
{
    uint32_t count = 0;
    uint64_t speed = 0;
    for (uint32_t i = 0; i < crew->count; i++) {
        if (draft->counts[i] == 0)
            continue;
        if (count++ > 0 && crew->members[i].speed != speed)
            return 0;
        speed = crew->members[i].speed;
    }
    return count;
}

struct yk_dealer *yk_dealer_create(const struct yk_subject *subject, struct yk_draft *draft,
                                   uint64_t time, struct yk_terrain *terrain)
{
    const struct yk_crew *crew = subject->crew;
    if (draft->grid.count > YK_TERRAIN_MAX_GRANULES ||
        !has_fixed_groups(&subject->record->launch, draft) ||
        !slabs_move_cheaply(subject, draft, time) || !parts_are_independent(&draft->record) ||
        !fetches_cheaply(subject->crew, &draft->record, time))
        return NULL;
    struct yk_dealer *dealer =
        yk_arena_take(&draft->arena, 1, sizeof *dealer + crew->count * sizeof *dealer->seats);
    dealer->subject = *subject;
    dealer->grid = draft->grid;
    dealer->dimension = draft->dimension;
    uint32_t equals = count_equals(crew, draft);
    dealer->terrain = equals > 0 ? terrain : NULL;
    if (equals == 0)
        *terrain = (struct yk_terrain){0};
    yk_terrain_survey(terrain, draft->dimension, draft->grid.count, &dealer->survey);
    dealer->left = yk_survey_cost(&dealer->survey, 0, draft->grid.count);
    uint64_t groups = groups_in_granule(&subject->record->launch, draft), first = 0;
    bool has_slack = false;
    for (uint32_t i = 0; i < crew->count; first += draft->counts[i++]) {
        struct seat *seat = &dealer->seats[i];
        seat->next = first;
        seat->end = first + draft->counts[i];
        seat->filling = (YK_MAX(1, crew->members[i].filling_groups) - 1) / groups + 1;
        seat->slab = yk_survey_cost(&dealer->survey, seat->next, seat->end);
        /* Where costs differ so, shares say little of speeds. */
        uint64_t due = dealer->survey.is_rugged ? dealer->left / YK_MAX(1, equals) : seat->slab;
        seat->first = due / FIRST_PORTION_DIVISOR;
        seat->least =
            YK_MAX(yk_scale(due, SHORTEST_PORTION_NS, time), due / SHORTEST_PORTION_DIVISOR);
        has_slack |= draft->counts[i] >= FIRST_PORTION_DIVISOR * seat->filling;
    }
    return has_slack ? dealer : NULL;
}

static uint64_t left_of(const struct yk_dealer *dealer, const struct seat *seat)
{
    return yk_survey_cost(&dealer->survey, seat->next, seat->end);
}

static bool takes_part(const struct yk_dealer *dealer, uint32_t member)
{
    return dealer->seats[member].slab > 0 &&
           yk_crew_can_use(dealer->subject.crew, dealer->subject.forms, member);
}

/* The granules for half of what the member is likely to do yet, but for no more than `most`. It
 * leaves no crumb. */
static uint64_t size_portion(const struct yk_dealer *dealer, const struct seat *taker,
                             const struct seat *owner, uint64_t most)
{
    uint64_t wished =
        taker->dealt == 0 ? taker->first : yk_scale(dealer->left, taker->dealt, 2 * dealer->dealt);
    wished = YK_MAX(YK_MIN(wished, most), taker->least);
    uint64_t all = owner->end - owner->next;
    uint64_t count = YK_MAX(taker->filling, yk_survey_reach(&dealer->survey, owner->next,
                                                            owner->end, taker != owner, wished));
    bool leaves_crumb = count + YK_MIN(taker->filling, owner->filling) > all ||
                        wished + YK_MIN(taker->least, owner->least) > left_of(dealer, owner);
    return leaves_crumb ? all : count;
}

/* Whose slab has the longest to go; the crew's count if all are dealt. */
static uint32_t find_laggard(const struct yk_dealer *dealer)
{
    uint32_t count = dealer->subject.crew->count, laggard = count;
    for (uint32_t i = 0; i < count; i++) {
        const struct seat *seat = &dealer->seats[i];
        if (seat->next == seat->end)
            continue;
        if (!takes_part(dealer, i))
            return i;
        if (laggard == count || (yk_wide)left_of(dealer, seat) * dealer->seats[laggard].dealt >
                                    (yk_wide)left_of(dealer, &dealer->seats[laggard]) * seat->dealt)
            laggard = i;
    }
    return laggard;
}

/* Returns the granules that the member takes, and sets the first of them. */
static uint64_t take_from_laggard(struct yk_dealer *dealer, const struct seat *taker,
                                  bool is_hurried, uint64_t *first)
{
    uint32_t laggard = find_laggard(dealer);
    if (laggard == dealer->subject.crew->count)
        return 0;
    struct seat *owner = &dealer->seats[laggard];
    uint64_t left = left_of(dealer, owner);
    uint64_t count =
        is_hurried ? owner->end - owner->next : size_portion(dealer, taker, owner, left / 2);
    /* A slow member that ends late would hold up all. A wide one takes as long for few granules. */
    uint64_t cost = yk_scale(yk_survey_cost(&dealer->survey, owner->end - count, owner->end),
                             YK_MAX(count, taker->filling), count);
    bool would_be_later =
        (yk_wide)cost * owner->dealt > (yk_wide)(left + owner->open / 2) * taker->dealt;
    /* Among equals, a member that has done little has only been given cheap granules. */
    if (takes_part(dealer, laggard) &&
        (is_hurried ||
         (would_be_later && !(dealer->survey.is_rugged && taker->dealt < taker->first))))
        return 0;
    *first = owner->end -= count;
    return count;
}

static uint64_t take(struct yk_dealer *dealer, uint32_t member, bool is_hurried, uint64_t *first)
{
    struct seat *seat = &dealer->seats[member];
    if (!takes_part(dealer, member) || (seat->open > 0 && !is_hurried))
        return 0;
    if (seat->next == seat->end)
        return take_from_laggard(dealer, seat, is_hurried, first);
    uint64_t count =
        is_hurried ? seat->end - seat->next : size_portion(dealer, seat, seat, UINT64_MAX);
    *first = seat->next;
    seat->next += count;
    return count;
}

static void draft_portion(const struct yk_dealer *dealer, struct yk_portion *portion,
                          struct yk_record *record)
{
    struct yk_draft draft;
    yk_draft_granules(&dealer->subject, dealer->dimension, &dealer->grid, portion->member,
                      portion->first, portion->granules, &draft);
    *record = draft.record;
    record->flags = YK_IS_SPREAD | YK_OBSERVED;
    record->chain = 0;
    record->where = record->parts->where;
    record->lane = record->parts->lane;
    portion->arena = draft.arena;
}

bool yk_dealer_next(struct yk_dealer *dealer, bool is_hurried, struct yk_portion *portion,
                    struct yk_record *record)
{
    for (uint32_t member = 0; member < dealer->subject.crew->count; member++) {
        uint64_t first, count = take(dealer, member, is_hurried, &first);
        if (count == 0)
            continue;
        uint64_t cost = yk_survey_cost(&dealer->survey, first, first + count);
        dealer->was_hurried |= is_hurried;
        dealer->left -= cost;
        dealer->dealt += cost;
        dealer->seats[member].dealt += cost;
        dealer->seats[member].open += cost;
        *portion = (struct yk_portion){.member = member, .first = first, .granules = count};
        draft_portion(dealer, portion, record);
        return true;
    }
    return false;
}

void yk_dealer_end_portion(struct yk_dealer *dealer, struct yk_portion *portion, uint64_t time)
{
    struct seat *seat = &dealer->seats[portion->member];
    uint64_t cost =
        yk_survey_cost(&dealer->survey, portion->first, portion->first + portion->granules);
    if (dealer->terrain && time > 0)
        yk_terrain_note(dealer->terrain, &dealer->survey, portion->first, portion->granules, time);
    seat->open -= cost;
    seat->timed += time > 0 ? cost : 0;
    seat->time += time;
    yk_arena_free(&portion->arena);
}

bool yk_dealer_close(const struct yk_dealer *dealer, struct yk_record *record)
{
    const struct yk_crew *crew = dealer->subject.crew;
    uint32_t first = 0;
    while (first < crew->count && !takes_part(dealer, first))
        first++;
    if (first < crew->count && dealer->left > 0)
        return false;
    /* With nobody left, it stays on a lost member, where the log fails it. */
    for (uint32_t i = 0; first == crew->count; i++)
        first = dealer->seats[i].slab > 0 ? i : first;
    record->where = yk_crew_memory(crew, first);
    record->lane = dealer->subject.lanes[first];
    return true;
}

uint64_t yk_dealer_time_of_share(const struct yk_dealer *dealer, uint32_t member)
{
    const struct seat *seat = &dealer->seats[member];
    return yk_scale(seat->time, seat->slab, seat->timed);
}

uint64_t yk_dealer_longest_time(const struct yk_dealer *dealer)
{
    uint64_t longest = 0;
    for (uint32_t i = 0; i < dealer->subject.crew->count; i++)
        longest = YK_MAX(longest, dealer->seats[i].time);
    return longest;
}

bool yk_dealer_blames_terrain(const struct yk_dealer *dealer)
{
    uint64_t fastest = 0, slowest = UINT64_MAX;
    for (uint32_t i = 0; i < dealer->subject.crew->count; i++) {
        const struct seat *seat = &dealer->seats[i];
        uint64_t speed = yk_scale(seat->timed, UINT32_MAX, seat->time);
        fastest = YK_MAX(fastest, speed);
        slowest = seat->time > 0 ? YK_MIN(slowest, speed) : slowest;
    }
    return dealer->survey.is_rugged && !dealer->was_hurried && fastest / LIKE_SPEEDS <= slowest;
}
