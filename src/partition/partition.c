#include "partition/state.h"

#include "base/alloc.h"

#include <assert.h>
#include <string.h>

enum { LEAST_CELLS = 128, CELLS_PER_WORKER = 8, SEARCH = 3, FIRST_DOUBT = 2 };
enum { MOST_PASSES = 100, ROUGH_PASSES = 12 };
#define BEARABLE_OVERHEAD (-5 * YK_ONE) /* the logarithm of a part of an iteration */

struct yk_partition *yk_partition_create(uint32_t workers, uint64_t total, uint64_t granule)
{
    assert(workers > 0 && workers <= YK_MAX_WORKERS && total > 0 && granule > 0);
    struct yk_partition *partition = malloc(sizeof *partition);
    if (!partition)
        return NULL;
    size_t bounds = (size_t)workers + 1;
    *partition = (struct yk_partition){
        .workers = workers,
        .total = total,
        .granule = granule,
        .granules = (total - 1) / granule + 1,
        .payback = 1,
        .searching = SEARCH + 1,
        .doubting = FIRST_DOUBT,
        .paces = calloc(workers, sizeof *partition->paces),
        .seats = calloc(workers, sizeof *partition->seats),
        .settled = calloc(4 * bounds, sizeof *partition->settled),
    };
    if (partition->paces && partition->seats && partition->settled &&
        yk_profile_init(&partition->profile, total,
                        YK_MAX(LEAST_CELLS, (size_t)CELLS_PER_WORKER * workers)))
        partition->fit = yk_fit_create(&partition->profile, partition->paces, workers);
    if (!partition->fit) {
        yk_partition_destroy(partition);
        return NULL;
    }
    partition->shown = partition->settled + bounds;
    partition->best = partition->shown + bounds;
    partition->spare = partition->best + bounds;
    yk_partition_start(partition, NULL, 0);
    return partition;
}

void yk_partition_make_rough(struct yk_partition *partition)
{
    partition->is_rough = true;
}

void yk_partition_destroy(struct yk_partition *partition)
{
    yk_fit_destroy(partition->fit);
    free(partition->profile.cells);
    free(partition->paces);
    free(partition->seats);
    free(partition->settled);
    free(partition);
}

void yk_partition_start(struct yk_partition *partition, const uint32_t *weights, uint32_t wait)
{
    uint64_t sum = 0, served = 0, weight_so_far = 0, served_so_far = 0;
    for (uint32_t i = 0; i < partition->workers; i++) {
        sum += weights ? weights[i] : 1;
        served += (!weights || weights[i] > 0) && served < partition->granules;
    }
    assert(sum > 0 && partition->iterations == 0);
    for (uint32_t i = 0; i < partition->workers; i++) {
        uint32_t weight = weights ? weights[i] : 1;
        weight_so_far += weight;
        served_so_far += weight > 0 && served_so_far < served;
        yk_wide by_weight =
            ((yk_wide)(partition->granules - served) * weight_so_far + sum / 2) / sum;
        partition->settled[i + 1] = partition->shown[i + 1] =
            yk_bound_after(partition, served_so_far + (uint64_t)by_weight);
        partition->seats[i] = (struct yk_seat){.wait = weight > 0 ? 0 : wait, .most = UINT64_MAX};
    }
}

void yk_partition_set_move_cost(struct yk_partition *partition, uint64_t time, uint32_t iterations)
{
    assert(iterations > 0);
    partition->move_time = time;
    partition->payback = iterations;
}

struct yk_share yk_partition_share(const struct yk_partition *partition, uint32_t worker)
{
    const uint64_t *bounds = &partition->shown[worker];
    return (struct yk_share){bounds[0], bounds[1] - bounds[0]};
}

/* Each part pays the overhead again. */
static bool bears_overheads(const struct yk_partition *partition)
{
    yk_fixed bearable = yk_split_time(partition) + BEARABLE_OVERHEAD;
    for (uint32_t i = 0; i < partition->workers; i++) {
        const struct yk_pace *pace = &partition->paces[i];
        if (partition->settled[i + 1] > partition->settled[i] && pace->sample_count > 0 &&
            pace->drift + pace->overhead > bearable)
            return false;
    }
    return true;
}

bool yk_partition_wants_parts(const struct yk_partition *partition)
{
    uint32_t busy = 0;
    for (uint32_t i = 0; partition->doubting > 0 && i < partition->workers; i++)
        busy += partition->settled[i + 1] > partition->settled[i];
    return busy > 1 && bears_overheads(partition);
}

static unsigned learn_from(struct yk_partition *partition, uint32_t worker, struct yk_report report)
{
    struct yk_share share = yk_partition_share(partition, worker);
    bool is_trial = partition->seats[worker].trial > 0;
    if (partition->was_dealt)
        yk_deal_restate(partition, worker, &share, &report);
    unsigned news =
        yk_pace_learn(&partition->paces[worker], &partition->profile, share, &report, is_trial);
    return is_trial ? news & YK_NEWS_SAMPLE : news;
}

static void learn(struct yk_partition *partition, const struct yk_report *reports)
{
    unsigned news = 0;
    for (uint32_t i = 0; i < partition->workers; i++)
        if (yk_partition_share(partition, i).size > 0)
            news |= learn_from(partition, i, reports[i]);
    if (news & YK_NEWS_SAMPLE)
        yk_fit_run(partition->fit, partition->is_rough ? ROUGH_PASSES : MOST_PASSES);
    partition->iterations += partition->iterations < UINT32_MAX;
    partition->searching -= partition->searching > 0;
    partition->doubting -= partition->doubting > 0;
    if (news & (YK_NEWS_JUMP | YK_NEWS_MISS))
        partition->searching = SEARCH;
    /* The first misses are to be expected, and parts have just been timed. */
    if ((news & YK_NEWS_MISS) && partition->iterations > FIRST_DOUBT)
        partition->doubting = 1;
}

bool yk_partition_advance(struct yk_partition *partition, const struct yk_report *reports)
{
    size_t size = (partition->workers + 1) * sizeof *partition->shown;
    learn(partition, reports);
    yk_deal_review(partition);
    yk_split_improve(partition);
    yk_trials_review(partition, reports);
    yk_trials_lend(partition, partition->spare);
    bool has_changed = memcmp(partition->shown, partition->spare, size) != 0;
    memcpy(partition->shown, partition->spare, size);
    return has_changed;
}
