/* A worker without a share is tried now and then, for one iteration, on granules that a neighbour
 * lends it. */
#include "partition/state.h"

#include "base/alloc.h"

enum { LEAST_PATIENCE = 8, MOST_PATIENCE = 64, MOST_GROWTH = 16 };
enum { TRIAL_PART = 4 };  /* of what the worker is thought to do in an iteration */
enum { REPAYMENT = 128 }; /* iterations without trials for each that trials have lost */
#define BEARABLE_DEBT (YK_ONE / 8)
/* Logarithms, of parts of an iteration's time. */
#define TOO_SHORT (-4 * YK_ONE) /* a trial that may show only overheads */
#define TOO_LONG (-YK_ONE)

static bool is_idle(const struct yk_partition *partition, uint32_t worker)
{
    return partition->settled[worker + 1] == partition->settled[worker];
}

/* The most granules that all trials together may borrow. */
static uint64_t credit_of(const struct yk_partition *partition)
{
    return YK_MAX(partition->granules / 4, 1);
}

static uint64_t trial_size(const struct yk_partition *partition, uint32_t worker, yk_fixed time)
{
    const struct yk_pace *pace = &partition->paces[worker];
    if (pace->sample_count == 0)
        return 1;
    /* Up to the end of the range, a trial lies before its worker's place. */
    uint64_t place = partition->settled[worker];
    yk_wide cost = yk_pace_capacity(pace, time) / TRIAL_PART, before = 0;
    uint64_t end = yk_profile_reach(&partition->profile, place, cost);
    if (end == partition->total)
        before = yk_profile_cost(&partition->profile, 0, end);
    if (before > 0)
        place = yk_profile_reach(&partition->profile, 0, before - YK_MIN(cost, before));
    return YK_MAX(YK_MIN((end - place) / partition->granule, partition->seats[worker].most), 1);
}

/* For an idle worker that has just had so many granules. */
static void set_wait(struct yk_partition *partition, uint32_t worker, uint64_t had,
                     const struct yk_report *report, yk_fixed time, uint32_t idle)
{
    const struct yk_pace *pace = &partition->paces[worker];
    struct yk_seat *seat = &partition->seats[worker];
    yk_fixed took = yk_log(yk_report_time(report));
    /* The forecast knows nothing of the time that it takes to bring the data. */
    bool was_long = yk_log_sum(took, yk_log(report->delay)) > time + TOO_LONG;
    seat->most = was_long ? had / TRIAL_PART : YK_MIN(had, UINT64_MAX / MOST_GROWTH) * MOST_GROWTH;
    uint64_t next = trial_size(partition, worker, time);
    bool told_little = took < time + TOO_SHORT && seat->patience < MOST_PATIENCE &&
                       YK_MIN(next, credit_of(partition)) / 2 >= had;
    /* Each waits out the price of its smallest trial, so that a dear one does not keep the others
     * in debt. A delay that came only once is no part of it. */
    yk_fixed least = yk_log_sum(had == 1 ? took : pace->drift + pace->overhead,
                                yk_log(YK_MIN(pace->delays[0], pace->delays[1])));
    yk_wide repaid =
        yk_exp(yk_log_difference(least, time) + yk_log(idle) - time + yk_log(REPAYMENT));
    seat->patience = YK_MIN(YK_MAX(2 * seat->patience, LEAST_PATIENCE), MOST_PATIENCE);
    seat->wait = told_little ? 0 : (uint64_t)YK_MIN(YK_MAX(repaid, seat->patience), UINT32_MAX);
}

/* The iteration after a trial pays for bringing the data back. */
static void keep_account(struct yk_partition *partition, const struct yk_report *reports,
                         yk_fixed time)
{
    yk_wide longest = 0;
    for (uint32_t i = 0; i < partition->workers; i++) {
        if (partition->seats[i].trial > 0)
            partition->aftermath = 2;
        if (yk_partition_share(partition, i).size > 0)
            longest = YK_MAX(longest, yk_report_time(&reports[i]) + reports[i].delay);
    }
    yk_fixed loss = partition->aftermath > 0 ? yk_ratio(yk_log(longest) - time) - YK_ONE : 0;
    partition->debt = YK_MAX(partition->debt + YK_MAX(loss, 0) - YK_ONE / REPAYMENT, 0);
    partition->aftermath -= partition->aftermath > 0;
}

void yk_trials_review(struct yk_partition *partition, const struct yk_report *reports)
{
    yk_fixed time = yk_split_time(partition);
    keep_account(partition, reports, time);
    uint32_t idle = 0;
    for (uint32_t i = 0; i < partition->workers; i++)
        idle += is_idle(partition, i);
    for (uint32_t i = 0; i < partition->workers; i++) {
        struct yk_seat *seat = &partition->seats[i];
        uint64_t had = yk_granules_before(partition, yk_partition_share(partition, i).size);
        if (!is_idle(partition, i))
            seat->wait = seat->patience = 0;
        else if (had == 0)
            seat->wait -= seat->wait > 0;
        else
            set_wait(partition, i, had, &reports[i], time, idle);
    }
}

void yk_trials_lend(struct yk_partition *partition, uint64_t *bounds)
{
    yk_fixed time = yk_split_time(partition);
    uint64_t credit = partition->debt < BEARABLE_DEBT ? credit_of(partition) : 0, due = 0;
    for (uint32_t i = 0; i < partition->workers; i++)
        due += is_idle(partition, i) && partition->seats[i].wait == 0;
    uint64_t most = YK_MAX(credit / YK_MAX(due, 1), 1);

    /* In granules. A trial pushes later bounds on, and those that pass the end push back. */
    bounds[0] = 0;
    for (uint32_t i = 0; i < partition->workers; i++) {
        struct yk_seat *seat = &partition->seats[i];
        seat->trial = 0;
        if (is_idle(partition, i) && seat->wait == 0 && credit > 0) {
            uint64_t wanted = trial_size(partition, i, time);
            seat->trial = YK_MIN(wanted, most);
            credit -= seat->trial;
        }
        uint64_t pushed = bounds[i] + YK_MIN(seat->trial, partition->granules - bounds[i]);
        bounds[i + 1] = YK_MAX(yk_granules_before(partition, partition->settled[i + 1]), pushed);
    }
    for (uint32_t i = partition->workers; i-- > 0;)
        bounds[i] = YK_MIN(bounds[i], bounds[i + 1] - partition->seats[i].trial);
    for (uint32_t i = 0; i <= partition->workers; i++)
        bounds[i] = yk_bound_after(partition, bounds[i]);
}
