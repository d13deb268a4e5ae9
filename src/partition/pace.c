#include "partition/pace.h"

#include "base/alloc.h"

#include <string.h>

enum {
    SETTLING_SAMPLES = 2,
    MOST_REPEATS = 12,
    NOISE_MEMORY = 14,
    KEPT_IN_PARTS = 2, /* samples that whole ones do not push out */
    PROFILE_DOUBT = 4, /* how many times the cost of what has moved a forecast may be off */
};
#define FIRST_NOISE (3 * YK_PERCENT)
#define LEAST_JUMP (8 * YK_PERCENT)
#define SLIGHT_MOVE (YK_ONE / 100)
#define SMALL_MOVE (YK_ONE / 16)
#define LARGE_MOVE (YK_ONE / 2)
/* Beyond any true change, and far from overflow whatever times are reported. */
#define DRIFT_BOUND (64 * YK_ONE)

yk_wide yk_report_time(const struct yk_report *report)
{
    yk_wide sum = 0;
    for (uint32_t i = 0; i < report->part_count; i++)
        sum += report->parts[i].time;
    return YK_MAX(sum, 1);
}

static yk_fixed work_time(const struct yk_pace *pace, yk_wide cost, uint32_t parts)
{
    return pace->drift + yk_log_sum(pace->overhead + yk_log(parts), pace->slowness + yk_log(cost));
}

yk_fixed yk_pace_time(const struct yk_pace *pace, yk_wide cost)
{
    return yk_log_sum(pace->delay, work_time(pace, cost, 1));
}

yk_wide yk_pace_capacity(const struct yk_pace *pace, yk_fixed time)
{
    return yk_exp(yk_log_difference(time, yk_pace_least_time(pace)) + yk_pace_speed(pace));
}

void yk_pace_calibrate(struct yk_pace *pace, const struct yk_profile *profile)
{
    const struct yk_sample *newest = &pace->samples[0];
    yk_fixed time = YK_LOG_OF_ZERO;
    for (uint32_t i = 0; i < newest->part_count; i++)
        time = yk_log_sum(time, newest->times[i]);
    yk_wide cost = yk_profile_cost(profile, newest->bounds[0], newest->bounds[newest->part_count]);
    yk_fixed error = time + pace->drift - work_time(pace, cost, newest->part_count);
    error -= yk_clamp(error, -pace->noise, pace->noise);
    pace->overhead += error;
    pace->slowness += error;
}

static void note_delay(struct yk_pace *pace, uint64_t delay)
{
    uint64_t least = delay;
    for (size_t i = YK_DELAYS - 1; i > 0; i--) {
        pace->delays[i] = pace->delays[i - 1];
        least = YK_MIN(least, pace->delays[i]);
    }
    pace->delays[0] = delay;
    pace->delay = yk_log(least);
}

/* The cost of what only one of the two covers, as a fraction of the smaller. */
static yk_fixed distance(const struct yk_profile *profile, const struct yk_sample *sample,
                         struct yk_share share)
{
    uint64_t begin = sample->bounds[0], end = sample->bounds[sample->part_count];
    uint64_t new_end = share.offset + share.size;
    yk_wide moved =
        yk_profile_cost(profile, YK_MIN(begin, share.offset), YK_MAX(begin, share.offset)) +
        yk_profile_cost(profile, YK_MIN(end, new_end), YK_MAX(end, new_end));
    yk_wide old_cost = yk_profile_cost(profile, begin, end);
    yk_wide new_cost = yk_profile_cost(profile, share.offset, new_end);
    return yk_ratio(yk_log(moved) - yk_log(YK_MIN(old_cost, new_cost)));
}

static void add_drift(struct yk_pace *pace, yk_fixed change)
{
    pace->drift = yk_clamp(pace->drift + change, -DRIFT_BOUND, DRIFT_BOUND);
}

/* A time that lies further from its forecast is no mere noise. */
static yk_fixed far_bound(const struct yk_pace *pace)
{
    return YK_MAX(LEAST_JUMP, 4 * pace->noise);
}

/* From the difference of two surprises in a row, so that a creeping change is not taken for noise.
 */
static void note_noise(struct yk_pace *pace, yk_fixed surprise, yk_fixed bound)
{
    yk_fixed distance = YK_MIN(yk_magnitude(surprise - pace->surprise) * 3 / 4, bound);
    pace->surprise = surprise;
    pace->noise_count = YK_MIN(pace->noise_count + 1, NOISE_MEMORY);
    pace->noise += (distance - pace->noise) / (pace->noise_count + 2);
}

/* Takes in one more time for the same range. One that lies far out is set aside, unless the one
 * before it did too, on the same side. */
static unsigned follow(struct yk_pace *pace, yk_fixed surprise, bool is_trial)
{
    yk_fixed bound = far_bound(pace);
    bool is_far = yk_magnitude(surprise) > bound;
    bool is_jump = is_far && pace->is_outlier && (pace->surprise > 0) == (surprise > 0);
    pace->is_outlier = is_far && !is_jump && !is_trial;
    if (!is_trial)
        note_noise(pace, surprise, bound);
    if (is_trial || is_jump) {
        /* The first of the two may have caught only part of the change. */
        add_drift(pace, surprise);
        pace->repeats = 1;
        pace->surprise = 0;
        return YK_NEWS_JUMP;
    }
    if (!is_far) {
        pace->repeats = YK_MIN(pace->repeats + 1, MOST_REPEATS);
        add_drift(pace, surprise / pace->repeats);
    }
    return 0;
}

/* The place of the sample that gives way to a new one, which may be a free place. */
static uint32_t choose_victim(const struct yk_pace *pace, yk_fixed moved)
{
    if (pace->sample_count > 0 && moved < SMALL_MOVE && pace->samples[0].part_count == 1)
        return 0;
    if (pace->sample_count < YK_MAX_SAMPLES)
        return pace->sample_count;
    uint32_t victim = 0, in_parts = 0;
    for (uint32_t i = 0; i < YK_MAX_SAMPLES; i++)
        if (pace->samples[i].part_count == 1 || ++in_parts > KEPT_IN_PARTS)
            victim = i;
    return victim;
}

static void add_sample(struct yk_pace *pace, uint32_t victim, struct yk_share share,
                       const struct yk_report *report)
{
    struct yk_sample sample = {report->part_count, pace->sample_count == 0, {share.offset}, {0}};
    for (uint32_t i = 0; i < report->part_count; i++) {
        sample.bounds[i + 1] = sample.bounds[i] + report->parts[i].size;
        sample.times[i] = yk_log(YK_MAX(report->parts[i].time, 1)) - pace->drift;
    }
    memmove(&pace->samples[1], &pace->samples[0], victim * sizeof sample);
    pace->samples[0] = sample;
    pace->sample_count = YK_MAX(pace->sample_count, victim + 1);
    pace->repeats = 1;
    pace->surprise = 0;
    pace->is_outlier = false;
}

unsigned yk_pace_learn(struct yk_pace *pace, const struct yk_profile *profile,
                       struct yk_share share, const struct yk_report *report, bool is_trial)
{
    note_delay(pace, report->delay);
    if (pace->sample_count == 0) {
        pace->overhead = YK_LOG_OF_ZERO;
        pace->noise = FIRST_NOISE;
        add_sample(pace, 0, share, report);
        yk_pace_calibrate(pace, profile);
        return YK_NEWS_SAMPLE;
    }
    const struct yk_sample *newest = &pace->samples[0];
    yk_wide cost = yk_profile_cost(profile, share.offset, share.offset + share.size);
    yk_fixed surprise = yk_log(yk_report_time(report)) - work_time(pace, cost, report->part_count);
    yk_fixed moved = distance(profile, newest, share);
    /* Noise hides what a move of its own size could show of the profile. */
    bool is_settling = pace->sample_count < SETTLING_SAMPLES;
    yk_fixed slight = SLIGHT_MOVE + (is_settling ? 0 : YK_MIN(pace->noise, LARGE_MOVE));
    if (moved < slight && report->part_count == 1 && (newest->part_count == 1 || !is_settling))
        return follow(pace, surprise, is_trial);

    /* What a wrong profile cannot explain is a change of speed. */
    yk_fixed doubt = PROFILE_DOUBT * moved, bound = far_bound(pace);
    yk_fixed change = surprise - yk_clamp(surprise, -doubt, doubt);
    bool is_miss = moved > LARGE_MOVE && yk_magnitude(surprise - change) > 2 * bound;
    if (!is_settling && moved <= LARGE_MOVE)
        note_noise(pace, surprise, bound);
    add_drift(pace, change);
    add_sample(pace, choose_victim(pace, moved), share, report);
    return YK_NEWS_SAMPLE | (is_miss ? YK_NEWS_MISS : 0) |
           (yk_magnitude(change) > bound ? YK_NEWS_JUMP : 0);
}
