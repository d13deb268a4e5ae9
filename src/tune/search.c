#include "tune/search.h"

#include "base/alloc.h"
#include "footprint/domain.h"

#include <string.h>

enum {
    MS = 1000 * 1000,
    SAMPLE_NS = 5 * MS,
    LONG_SAMPLE_NS = 100 * MS,
    GROUPS_PER_UNIT = 4,
    /* In less, a CPU's times say more about the waking of its threads. */
    SHORTEST_CPU_NS = 100 * 1000,
    SHORTEST_GPU_NS = 10 * 1000,
    /* Then a driver's own choice for the sample is the one for the whole launch. */
    DRIVERS_GROUPS_PER_UNIT = 2,
    CPU_OPERATIONS_PER_NS = 2,
    GPU_OPERATIONS_PER_NS = 64,

    /* A race goes on beyond its steady rounds while its times scatter, and time is left. */
    STEADY_ROUNDS = 9,
    MOST_ROUNDS = 45,
    STEADY_PERCENT = 103,
    BRIEF_NS = 500 * MS,
    /* After so many rounds, sizes that were always clearly slower than the best leave the race. */
    QUALIFYING_ROUNDS = 3,
    CLEARLY_SLOWER_PERCENT = 125,
    /* The launch's own size stays unless another is ahead by more than noise. */
    WORTHWHILE = YK_EVEN * 96 / 100,
    WORTHWHILE_IF_SHORT = YK_EVEN * 88 / 100,
    SHORT_FACTOR = 10, /* of the shortest time */

    SWEEP_RUNS = 3,
    HOPELESS_FACTOR = 2,
    FINALISTS = 5,
    FINAL_ROUNDS = 15,
    FINAL_NS = 1500 * MS,
    MOST_RUNNERS = FINALISTS + 2,
};

_Static_assert((int)MOST_RUNNERS > YK_MOST_CANDIDATES, "a race has room for a shortlist");

/* A machine's speed changes from one moment to the next, so sizes run in turns, and each time
 * counts against that of the first size in its round. */
struct race {
    const struct yk_stopwatch *stopwatch;
    const uint64_t *range;
    struct yk_trial *trials;
    size_t count, rounds;
    uint64_t spent;
    uint64_t ratios[MOST_RUNNERS][MOST_ROUNDS];
    bool has_left[MOST_RUNNERS];
};

static int compare_numbers(const void *one, const void *other)
{
    uint64_t a = *(const uint64_t *)one, b = *(const uint64_t *)other;
    return (a > b) - (a < b);
}

static uint64_t run(struct race *race, size_t index)
{
    struct yk_trial *trial = &race->trials[index];
    uint64_t time = race->stopwatch->time(race->stopwatch->owner, &trial->group, race->range);
    trial->time = trial->time ? YK_MIN(trial->time, time) : time;
    race->spent += time;
    if (time == 0) {
        race->has_left[index] = true;
        trial->ratio = UINT64_MAX;
    }
    return time;
}

/* Returns false if the first has failed. */
static bool run_round(struct race *race)
{
    uint64_t times[MOST_RUNNERS] = {0};
    size_t round = race->rounds++;
    for (size_t turn = 0; turn < race->count; turn++) {
        size_t i = round % 2 ? race->count - 1 - turn : turn;
        times[i] = race->has_left[i] ? 0 : run(race, i);
    }
    for (size_t i = 0; times[0] > 0 && i < race->count; i++) {
        if (times[i] == 0)
            continue;
        race->ratios[i][round] = YK_MAX(1, times[i] * YK_EVEN / times[0]);
        qsort(race->ratios[i], round + 1, sizeof(uint64_t), compare_numbers);
        race->trials[i].ratio = race->ratios[i][(round + 1) / 2];
    }
    return times[0] > 0;
}

static size_t find_leader(const struct race *race)
{
    size_t leader = 0;
    for (size_t i = 1; i < race->count; i++)
        if (!race->has_left[i] && race->trials[i].ratio < race->trials[leader].ratio)
            leader = i;
    return leader;
}

/* Returns whether any size but the first is left. */
static bool drop_stragglers(struct race *race)
{
    uint64_t bar = race->trials[find_leader(race)].ratio * CLEARLY_SLOWER_PERCENT / 100;
    bool has_any = false;
    for (size_t i = 1; i < race->count; i++) {
        race->has_left[i] |= race->ratios[i][0] > bar;
        has_any |= !race->has_left[i];
    }
    return has_any;
}

/* The ratio that two rounds in three have kept to. */
static uint64_t usual_ratio(const struct race *race, size_t index)
{
    return race->ratios[index][(2 * race->rounds - 1) / 3];
}

static bool is_over(const struct race *race, size_t least_rounds)
{
    bool is_steady = race->rounds >= least_rounds;
    for (size_t i = 1; is_steady && i < race->count; i++)
        is_steady = race->has_left[i] || usual_ratio(race, i) * 100 <=
                                             race->ratios[i][race->rounds / 3] * STEADY_PERCENT;
    return is_steady || race->rounds == MOST_ROUNDS;
}

/* ---- The brief search */

static uint64_t common_multiple(uint64_t a, uint64_t b)
{
    return a / yk_common_divisor(a, b) * b;
}

/* The share of a launch of that time, as one in so many, that is long enough to time and has enough
 * groups. */
static uint64_t choose_fraction(const struct yk_tune_request *request,
                                const struct yk_shortlist *shortlist, uint64_t time)
{
    const struct yk_tune_device *device = &request->device;
    const struct yk_launch *launch = &request->launch;
    uint64_t per_unit = yk_launch_items(launch) / device->units, largest = 1;
    for (uint32_t i = 0; i < launch->dimensions; i++)
        largest *= YK_MAX(1, launch->local[i]);
    for (size_t i = 0; i < shortlist->count; i++)
        largest = YK_MAX(largest, yk_group_items(&shortlist->candidates[i].group));
    uint64_t fraction = time / SAMPLE_NS;
    if (launch->local[0] == 0 || device->is_gpu) {
        uint64_t filled = per_unit / YK_MAX(1, device->limits.items) / DRIVERS_GROUPS_PER_UNIT;
        fraction = YK_MIN(fraction, YK_MAX(filled, device->is_gpu ? 0 : time / LONG_SAMPLE_NS));
    }
    return YK_MIN(fraction, per_unit / largest / (device->units > 1 ? GROUPS_PER_UNIT : 1));
}

/* A kernel that asks for the size of its range would do other work in a shorter one. */
static void choose_range(const struct yk_tune_request *request,
                         const struct yk_shortlist *shortlist, uint64_t time, uint64_t range[3])
{
    const struct yk_launch *launch = &request->launch;
    uint64_t fraction = choose_fraction(request, shortlist, time);
    memcpy(range, launch->global, sizeof launch->global);
    for (uint32_t d = launch->dimensions; d-- > 0 && fraction > 1;) {
        if (request->footprint->sees_whole >> d & 1)
            continue;
        uint64_t step = YK_MAX(1, launch->local[d]);
        for (size_t i = 0; i < shortlist->count && step < range[d]; i++)
            step = common_multiple(step, shortlist->candidates[i].group.sizes[d]);
        uint64_t wanted = (range[d] - 1) / fraction + 1;
        range[d] = YK_MIN(range[d], ((wanted - 1) / step + 1) * step);
        fraction /= (launch->global[d] - 1) / range[d] + 1;
    }
}

/* An estimate can be twenty times too long, and so small a sample would stay in the caches. So the
 * launch's own size runs first, and sets the range. Returns false if that fails. */
static bool calibrate(const struct yk_tune_request *request, const struct yk_shortlist *shortlist,
                      struct race *race, uint64_t range[3])
{
    const struct yk_tune_device *device = &request->device;
    uint64_t time = yk_footprint_work(request->footprint, &request->launch) / device->units /
                    (device->is_gpu ? GPU_OPERATIONS_PER_NS : CPU_OPERATIONS_PER_NS);
    choose_range(request, shortlist, time, range);
    /* The first run also pays for new pages. */
    if (run(race, 0) == 0 || (race->spent < LONG_SAMPLE_NS && run(race, 0) == 0))
        return false;
    uint64_t first[3];
    memcpy(first, range, sizeof first);
    time = race->trials[0].time;
    for (uint32_t d = 0; d < request->launch.dimensions; d++)
        if (__builtin_mul_overflow(time, request->launch.global[d] / range[d], &time))
            return true;
    choose_range(request, shortlist, time, range);
    if (memcmp(first, range, sizeof first) == 0)
        return true;
    race->trials[0].time = 0;
    return run(race, 0) > 0;
}

bool yk_search_briefly(const struct yk_tune_request *request, const struct yk_shortlist *shortlist,
                       const struct yk_stopwatch *stopwatch, struct yk_verdict *verdict)
{
    *verdict = (struct yk_verdict){.count = 1, .trials[0].ratio = YK_EVEN};
    struct race race = {.stopwatch = stopwatch, .range = verdict->range, .trials = verdict->trials};
    if (!calibrate(request, shortlist, &race, verdict->range))
        return false;
    uint64_t shortest = request->device.is_gpu ? SHORTEST_GPU_NS : SHORTEST_CPU_NS;
    verdict->is_too_short = verdict->trials[0].time < shortest;
    if (verdict->is_too_short)
        return true;
    for (size_t i = 0; i < shortlist->count; i++)
        verdict->trials[verdict->count++].group = shortlist->candidates[i].group;
    race.count = verdict->count;
    do {
        if (!run_round(&race))
            return false;
    } while (!is_over(&race, STEADY_ROUNDS) &&
             (race.rounds < QUALIFYING_ROUNDS ? race.spent < QUALIFYING_ROUNDS * (uint64_t)BRIEF_NS
                                              : race.spent < BRIEF_NS && drop_stragglers(&race)));
    size_t leader = find_leader(&race);
    bool is_short = verdict->trials[0].time < SHORT_FACTOR * shortest;
    uint64_t bar = is_short ? WORTHWHILE_IF_SHORT : WORTHWHILE;
    bool is_clear = verdict->trials[leader].ratio <= bar && usual_ratio(&race, leader) < YK_EVEN;
    verdict->chosen = is_clear ? leader : 0;
    return true;
}

/* ---- The exhaustive one */

struct yk_trial *yk_search_everything(const struct yk_tune_request *request,
                                      const struct yk_stopwatch *stopwatch, size_t *count)
{
    struct yk_group *groups = yk_space_list(&request->launch, &request->device.limits, count);
    struct yk_trial *trials = yk_alloc_array(*count, sizeof *trials);
    uint64_t best = UINT64_MAX;
    /* A size's runs are far apart, so that a slow spell of the machine spoils only one. */
    for (size_t pass = 0; pass < SWEEP_RUNS; pass++) {
        for (size_t i = 0; i < *count; i++) {
            struct race race = {stopwatch, request->launch.global, .trials = &trials[i]};
            trials[i].group = groups[i];
            if (pass == 0 || (trials[i].time > 0 && trials[i].time / HOPELESS_FACTOR < best))
                run(&race, 0);
            best = trials[i].time ? YK_MIN(best, trials[i].time) : best;
            stopwatch->progress(stopwatch->owner, pass * *count + i + 1, SWEEP_RUNS * *count);
        }
    }
    free(groups);
    return trials;
}

static int compare_times(const void *one, const void *other)
{
    uint64_t a = ((const struct yk_trial *)one)->time - 1;
    uint64_t b = ((const struct yk_trial *)other)->time - 1;
    return compare_numbers(&a, &b);
}

struct yk_trial yk_search_compare(const struct yk_tune_request *request,
                                  const struct yk_stopwatch *stopwatch,
                                  const struct yk_trial *trials, size_t count,
                                  struct yk_trial *chosen)
{
    struct yk_trial runners[MOST_RUNNERS] = {0};
    struct race race = {stopwatch, request->launch.global, runners, .count = 1};
    size_t place = chosen->group.sizes[0] > 0 ? race.count++ : 0;
    runners[place].group = chosen->group;
    struct yk_trial *sorted = yk_duplicate(trials, count * sizeof *trials);
    qsort(sorted, count, sizeof *sorted, compare_times);
    for (size_t i = 0; i < YK_MIN(count, FINALISTS); i++)
        if (memcmp(&sorted[i].group, &chosen->group, sizeof chosen->group) != 0)
            runners[race.count++].group = sorted[i].group;
    free(sorted);
    while (run_round(&race) && !is_over(&race, FINAL_ROUNDS) &&
           (race.rounds < FINAL_ROUNDS || race.spent < FINAL_NS))
        continue;
    *chosen = runners[place];
    return runners[find_leader(&race)];
}
