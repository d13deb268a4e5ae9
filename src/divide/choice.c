/* Chooses between running a launch whole and dividing it, and in which dimension.
 *
 * Data stays where a launch leaves it, so a change of mind has a price, which later launches may or
 * may not win back. Auto mode pays it when the launches that already wait would; or when not paying
 * has cost as much, and all such bets together stay a small part of the program's time. */
#include "divide/draft.h"
#include "divide/habit.h"

#include "plan/housing.h"

#include <string.h>

enum {
    SMALLEST_DIVIDED_NS = 150 * 1000,
    /* Dividing must save this part of the time, since estimates are rough. */
    MARGIN_DIVISOR = 8,
    STAKES_DIVISOR = 16,
    REST_LAUNCHES = 32,
    /* Edges cost two more launches for each member. */
    SMALLEST_EDGED_NS = 1000 * 1000,
    WIDEST_EDGE = 8,
    LINKING_NS = 1000 * 1000,
    MANY_ROWS = 128,
    FORGETTING_DIVISOR = 256,
};

static const char TOO_SMALL[] = "it is too small to gain from dividing";
static const char WAS_SLOWER[] = "it was measured to be no faster when divided";
static const char MOVES_TOO_MUCH[] = "dividing would cost more in transfers than it saves";

struct choice {
    struct yk_subject subject;
    struct yk_habit *habit;
    const struct yk_occasion *occasion;
    uint32_t home;
    uint64_t work; /* 0 if it cannot be divided */
    struct yk_draft whole, divided;
    uint32_t *shares; /* of `divided`, before they were cut between work-groups */
    /* Of `divided`: its time if its data were in place, and what it takes to get that there. */
    uint64_t steady, moves;
    uint64_t gathering; /* the moves of `whole`, once they have been weighed */
};

/* Why no draft need be tried; or NULL. */
static const char *find_obstacle(const struct choice *choice)
{
    const struct yk_subject *subject = &choice->subject;
    uint32_t usable = 0;
    for (uint32_t i = 0; i < subject->crew->count; i++) {
        if (!yk_crew_can_use(subject->crew, subject->forms, i))
            continue;
        const struct yk_footprint *footprint = subject->forms[i].footprint;
        usable++;
        if (!footprint)
            return subject->forms[i].failure;
        if (footprint->obstacle)
            return footprint->obstacle;
        if (footprint->sees_groups && subject->record->launch.local[0] == 0)
            return "its result may depend on the work-group size, which the launch leaves to the "
                   "driver";
    }
    if (subject->record->image_count > 0)
        return "it has an image";
    return usable > 1 ? NULL : "the spanning device has one member";
}

/* Whether the home has all the bytes that any member has, and room for the rest, and nothing is to
 * be charged for them. */
static bool is_all_at_home(const struct choice *choice)
{
    const struct yk_subject *subject = &choice->subject;
    for (uint32_t i = 0; subject->crew->layouts.count > 0 && i < subject->record->use_count; i++) {
        const struct yk_layout *layout =
            yk_layout_find(subject->crew, subject->record->uses[i].buffer);
        if (layout && (layout->was_divided || (layout->was_spared && choice->work == 0)))
            return false;
    }
    return choice->home == 0 && !yk_crew_is_tight(subject->crew, 0, subject->record);
}

static bool fits(const struct choice *choice, const struct yk_draft *draft)
{
    return !draft->refusal &&
           yk_housing_shortfall(choice->subject.crew->planner, &draft->record).bytes == 0;
}

/* On the best member that it fits. If there is none, on the home, where the log will refuse it. */
static bool draft_whole(struct choice *choice)
{
    const struct yk_subject *subject = &choice->subject;
    for (int shifts = 0; shifts < 2; shifts++) {
        for (uint32_t member = choice->home; member < subject->crew->count; member++) {
            if (!yk_crew_can_use(subject->crew, subject->forms, member))
                continue;
            yk_draft_whole(subject, member, shifts, &choice->whole);
            if (fits(choice, &choice->whole))
                return true;
            yk_draft_free(&choice->whole);
        }
    }
    yk_draft_whole(subject, choice->home, false, &choice->whole);
    return false;
}

static bool is_power_of_two(uint64_t number)
{
    return (number & (number - 1)) == 0;
}

/* Keeps the draft if it is the best so far. Rows are dear, even to look at, so one whose rows alone
 * make it worse is dropped before that. */
static void try_dimension(struct choice *choice, uint32_t dimension, const uint32_t *shares)
{
    struct yk_crew *crew = choice->subject.crew;
    struct yk_draft draft;
    bool has_rival = choice->divided.record.parts && !choice->divided.refusal;
    uint64_t rival = has_rival ? choice->steady + choice->moves : UINT64_MAX;
    uint64_t steady = UINT64_MAX, moves = 0;
    yk_draft_divided(&choice->subject, dimension, shares, 0, &draft);
    if (!draft.refusal)
        steady = yk_habit_divided_time(choice->habit, crew, choice->work, draft.shares) +
                 yk_cost_of_parts(crew, &draft);
    if (steady < rival) {
        yk_draft_find_merges(&draft);
        if (!draft.refusal && !fits(choice, &draft))
            draft.refusal = "a part of it would not fit its member's memory";
        steady += yk_cost_of_writes(crew, &draft);
        moves = yk_cost_of_moves(crew, draft.record.parts, draft.record.part_count);
    }
    if (has_rival && (draft.refusal || steady + moves >= rival)) {
        yk_draft_free(&draft);
        return;
    }
    yk_draft_free(&choice->divided);
    choice->divided = draft;
    choice->steady = steady;
    choice->moves = moves;
}

/* The dimension of the launch before mostly stays the best, since the data then lies to suit it. */
static void draft_divided(struct choice *choice)
{
    const struct yk_subject *subject = &choice->subject;
    const struct yk_launch *launch = &subject->record->launch;
    const struct yk_habit *habit = choice->habit;
    bool is_settled = habit->is_divided && !is_power_of_two(habit->spell) &&
                      habit->dimension < launch->dimensions &&
                      memcmp(habit->global, launch->global, sizeof habit->global) == 0;
    choice->shares = yk_alloc_array(subject->crew->count, sizeof *choice->shares);
    for (int by_memory = 0; by_memory < 2; by_memory++) {
        yk_crew_fit_shares(subject->crew, subject->forms, subject->record,
                           by_memory ? NULL : yk_habit_shares(habit, subject->crew),
                           choice->shares);
        if (is_settled)
            try_dimension(choice, habit->dimension, choice->shares);
        is_settled = is_settled && !choice->divided.refusal;
        for (uint32_t dimension = launch->dimensions; !is_settled && dimension-- > 0;)
            try_dimension(choice, dimension, choice->shares);
        if (!choice->divided.refusal ||
            !yk_crew_is_tight(subject->crew, choice->home, subject->record))
            return;
    }
}

static bool interiors_lack_nothing(struct yk_crew *crew, const struct yk_record *record)
{
    for (uint32_t first = 0; first < record->part_count;
         first = yk_parts_end_of_memory(record->parts, record->part_count, first))
        if (yk_cost_of_moves(crew, &record->parts[first], 1) > 0)
            return false;
    return true;
}

/* A member then works on its interior while its halos travel. */
static void add_edges(struct choice *choice)
{
    struct yk_habit *habit = choice->habit;
    bool searches = habit->edge == 0 && is_power_of_two(habit->spell);
    if (choice->moves == 0 || choice->steady < SMALLEST_EDGED_NS ||
        choice->divided.record.merge_count > 0 || (habit->edge == 0 && !searches))
        return;
    for (uint64_t edge = searches ? 1 : habit->edge; edge <= WIDEST_EDGE; edge *= 2) {
        struct yk_draft draft;
        yk_draft_divided(&choice->subject, choice->divided.dimension, choice->shares, edge, &draft);
        if (!draft.refusal && !draft.lacks_forms &&
            interiors_lack_nothing(choice->subject.crew, &draft.record)) {
            yk_draft_find_merges(&draft);
            if (draft.record.merge_count == 0 && fits(choice, &draft)) {
                habit->edge = edge;
                yk_draft_free(&choice->divided);
                choice->divided = draft;
                return;
            }
        }
        yk_draft_free(&draft);
        if (!searches)
            return;
    }
}

static uint64_t excess(uint64_t a, uint64_t b)
{
    return a > b ? a - b : 0;
}

static uint64_t drag_of(const struct yk_habit *habit)
{
    return habit->drag > 0 ? (uint64_t)habit->drag : 0;
}

static bool can_stake(const struct choice *choice, uint64_t time)
{
    const struct yk_crew *crew = choice->subject.crew;
    return crew->stakes + time <= crew->winnings + choice->occasion->elapsed / STAKES_DIVISOR;
}

/* What only the first divided launch pays: links between the nodes, and whatever the home's driver
 * did before the kernel's first launch, such as compiling it. */
static uint64_t setup_of(const struct choice *choice)
{
    bool links = choice->moves > 0 && !choice->subject.crew->has_linked_members;
    return choice->habit->first_delay +
           (links ? (uint64_t)LINKING_NS * choice->divided.record.part_count : 0);
}

/* While it is divided. `computing` is the whole launch's time, and `gathering` its moves. */
static const char *weigh_going_whole(struct choice *choice, uint64_t computing, uint64_t gathering)
{
    struct yk_habit *habit = choice->habit;
    uint64_t now = choice->steady + choice->moves + drag_of(habit);
    if (habit->spell > habit->moved_at + 2)
        habit->recurring = habit->recurring / 2 + choice->moves / 2;
    habit->regret = excess(habit->regret + now, computing);
    if (now <= computing || habit->regret < gathering)
        return NULL;
    habit->recurring = YK_MAX(habit->recurring, choice->moves);
    return drag_of(habit) * 2 > now  ? WAS_SLOWER
           : choice->moves * 2 > now ? MOVES_TOO_MUCH
                                     : TOO_SMALL;
}

static const char *explain_no_saving(const struct choice *choice, uint64_t computing)
{
    const struct yk_crew *crew = choice->subject.crew;
    const struct yk_draft *draft = &choice->divided;
    uint64_t gain =
        excess(computing, yk_habit_divided_time(choice->habit, crew, choice->work, draft->shares));
    if (gain < computing / 4)
        return "the other members would add too little speed";
    if (gain < 2 * drag_of(choice->habit))
        return WAS_SLOWER;
    return gain < 2 * yk_cost_of_parts(crew, draft) ? TOO_SMALL : MOVES_TOO_MUCH;
}

/* While it runs whole. Sets what each launch would save. */
static const char *weigh_dividing(struct choice *choice, uint64_t computing, uint64_t gathering,
                                  uint64_t *saving)
{
    struct yk_habit *habit = choice->habit;
    habit->drag -= habit->drag / FORGETTING_DIVISOR;
    uint64_t now = choice->steady + choice->moves + drag_of(habit) + setup_of(choice),
             whole = computing + gathering;
    habit->recurring -= habit->recurring / FORGETTING_DIVISOR;
    bool streams = yk_layout_sees_stream(choice->subject.crew, &choice->divided.record);
    *saving = excess(computing, choice->steady + (streams ? choice->moves : habit->recurring) +
                                    drag_of(habit));
    if (now < whole - whole / MARGIN_DIVISOR && (*saving > 0 || habit->recurring == 0))
        return NULL;
    if (*saving <= computing / MARGIN_DIVISOR) {
        habit->rest = REST_LAUNCHES;
        habit->rest_work = choice->work;
        habit->rest_reason = explain_no_saving(choice, computing);
        return habit->rest_reason;
    }
    uint64_t price = excess(now, whole);
    habit->regret += *saving;
    if (habit->rounds == 0)
        return MOVES_TOO_MUCH;
    if (yk_scale(*saving, choice->occasion->waiting, 2) >= price)
        return NULL;
    return habit->regret >= price && can_stake(choice, price) ? NULL : MOVES_TOO_MUCH;
}

/* Returns why the launch is better run whole, or NULL. */
static const char *weigh(struct choice *choice)
{
    struct yk_crew *crew = choice->subject.crew;
    struct yk_habit *habit = choice->habit;
    uint64_t computing = yk_habit_whole_time(habit, crew, choice->work);
    uint64_t gathering = choice->gathering = yk_cost_of_moves(crew, choice->whole.record.parts, 1);
    uint64_t now = choice->steady + choice->moves, saving = excess(computing, now);
    const char *reason = habit->is_divided ? weigh_going_whole(choice, computing, gathering)
                                           : weigh_dividing(choice, computing, gathering, &saving);
    if (reason)
        yk_layout_note_spared(crew, &choice->divided.record);
    if (!reason && choice->divided.lacks_forms) {
        if (yk_scale(saving, choice->occasion->waiting + 1, 2) >= habit->build_time)
            return NULL;
        habit->forgone += saving;
        if (!habit->wants_divisible && habit->forgone >= habit->build_time &&
            can_stake(choice, habit->build_time)) {
            habit->wants_divisible = true;
            crew->stakes += habit->build_time;
        }
        return "dividing it needs another build, which would take longer than it saves";
    }
    if (!reason) {
        crew->winnings += excess(computing, now) / 2;
        crew->stakes +=
            excess(now + setup_of(choice), computing + (habit->is_divided ? 0 : gathering));
    }
    return reason;
}

/* Leaves the draft that is to run, unless the launch can run as it is. */
static const char *choose(struct choice *choice)
{
    struct yk_crew *crew = choice->subject.crew;
    struct yk_habit *habit = choice->habit;
    const char *reason = NULL;
    if (habit->rest > 0 && choice->work / 2 < habit->rest_work) {
        habit->rest--;
        reason = habit->rest_reason;
    } else if (!crew->divides_always &&
               (yk_habit_whole_time(habit, crew, choice->work) < SMALLEST_DIVIDED_NS ||
                (!habit->is_divided && yk_habit_doubts_its_time(habit, crew)))) {
        reason = TOO_SMALL;
    }
    if (reason && is_all_at_home(choice))
        return reason;
    bool whole_fits = !crew->divides_always && draft_whole(choice);
    if (reason && whole_fits && !habit->is_divided &&
        yk_cost_of_moves(crew, choice->whole.record.parts, 1) < SMALLEST_DIVIDED_NS)
        return reason;
    draft_divided(choice);
    if (choice->divided.refusal)
        return choice->divided.refusal;
    /* A member that is short of memory would throw out the data of other launches. */
    if (!whole_fits || (yk_crew_is_tight(crew, choice->home, choice->subject.record) &&
                        yk_habit_whole_time(habit, crew, choice->work) >= SMALLEST_DIVIDED_NS))
        return NULL;
    return weigh(choice);
}

static void note_choice(struct yk_habit *habit, bool is_divided)
{
    if (habit->is_divided != is_divided)
        habit->spell = habit->moved_at = habit->regret = 0;
    habit->is_divided = is_divided;
    habit->spell++;
}

static void run_divided(struct choice *choice, struct yk_record *record,
                        struct yk_division *division)
{
    struct yk_crew *crew = choice->subject.crew;
    struct yk_habit *habit = choice->habit;
    note_choice(habit, true);
    add_edges(choice);
    habit->rest = habit->first_delay = 0;
    crew->has_linked_members |= choice->moves > 0;
    habit->dimension = choice->divided.dimension;
    memcpy(habit->global, record->launch.global, sizeof habit->global);
    uint32_t *shares = choice->divided.shares;
    /* Open launches each divide the directory's rows anew, and only timed ones are bounded. */
    if (choice->divided.rows > MANY_ROWS + 4 * choice->divided.record.part_count)
        habit->untimed = UINT32_MAX;
    yk_draft_adopt(&choice->divided, record, division);
    yk_habit_consider_timing(habit, crew, choice->work, shares, division);
    if (habit->divided_time > 0 && habit->spell > habit->moved_at + 2)
        division->expected = choice->steady + choice->moves;
    for (uint32_t i = 0; i < record->use_count; i++)
        division->bytes += record->uses[i].region.width;
    /* Windows would have to move through the host. */
    for (uint32_t i = 0; division->times && i < crew->count; i++)
        if (shares[i] > 0 && yk_crew_is_tight(crew, i, record))
            division->bytes = UINT64_MAX;
}

static void run_whole(struct choice *choice, struct yk_record *record, struct yk_division *division)
{
    struct yk_crew *crew = choice->subject.crew;
    note_choice(choice->habit, false);
    if (choice->whole.record.parts) {
        yk_draft_adopt(&choice->whole, record, division);
        division->moves = choice->gathering;
        record->where = record->parts->where;
        record->lane = record->parts->lane;
        yk_cost_note_gather(crew, record->parts, choice->work == 0);
    }
    if (choice->work > 0 && !crew->divides_always)
        yk_habit_consider_timing(choice->habit, crew, choice->work, NULL, division);
}

bool yk_divide_launch(struct yk_crew *crew, struct yk_habit *habit, struct yk_record *record,
                      const struct yk_occasion *occasion, struct yk_division *division)
{
    uint32_t home = yk_crew_home(crew, habit->forms);
    record->flags |= YK_IS_SPREAD;
    if (home == crew->count) {
        /* The log fails it, on a lost member that had the kernel. */
        for (home = 0; home + 1 < crew->count && habit->forms[home].build == 0;)
            home++;
        record->where = yk_crew_memory(crew, home);
        return true;
    }
    if (yk_habit_awaits_times(habit, crew))
        return false;
    record->where = yk_crew_memory(crew, home);
    record->lane = occasion->lanes[home];
    struct choice choice = {.subject = {crew, habit->forms, record, occasion->lanes},
                            .habit = habit,
                            .occasion = occasion,
                            .home = home};
    const char *reason = find_obstacle(&choice);
    if (!reason) {
        choice.work = yk_footprint_work(habit->forms[home].footprint, &record->launch);
        reason = choose(&choice);
    }
    if (reason && !choice.whole.record.parts && !is_all_at_home(&choice))
        draft_whole(&choice);
    bool is_ready = !(reason ? &choice.whole : &choice.divided)->lacks_forms;
    habit->wants_divisible |= !is_ready;
    if (is_ready) {
        division->whole_reason = reason;
        (reason ? run_whole : run_divided)(&choice, record, division);
        yk_layout_note_launch(crew, record);
    }
    yk_draft_free(&choice.whole);
    yk_draft_free(&choice.divided);
    free(choice.shares);
    return is_ready;
}
