/* What is known of one worker. For a range of the profile it takes
 *
 *     delay + drift * (overhead + slowness * cost)
 *
 * The fit finds overhead and slowness from the worker's samples. The drift follows its changes of
 * speed, and samples are kept without it, so that they stay true. Members that are yk_fixed are
 * logarithms, and so are the times that functions take and give. */
#ifndef YK_PARTITION_PACE_H
#define YK_PARTITION_PACE_H

#include "partition/partition.h"
#include "partition/profile.h"

enum { YK_MAX_SAMPLES = 5, YK_DELAYS = 3 };

struct yk_sample {
    uint32_t part_count;
    bool is_first; /* so it may include compiling, and cold caches */
    uint64_t bounds[YK_MAX_PARTS + 1];
    yk_fixed times[YK_MAX_PARTS];
};

struct yk_pace {
    yk_fixed delay, drift, overhead, slowness;
    yk_fixed noise;                /* the usual distance of a time from its forecast */
    yk_fixed surprise;             /* that of the last time */
    bool is_outlier;               /* so it was set aside */
    uint32_t repeats, noise_count; /* how many times the drift and the noise are means of */
    uint64_t delays[YK_DELAYS];
    uint32_t sample_count;
    struct yk_sample samples[YK_MAX_SAMPLES]; /* the newest first */
};

/* What a report has shown. */
enum {
    YK_NEWS_SAMPLE = 1 << 0, /* a sample was added, so the fit is out of date */
    YK_NEWS_MISS = 1 << 1,   /* the forecast for a new range was far off */
    YK_NEWS_JUMP = 1 << 2,   /* the worker's speed has changed at a stroke */
};

/* A trial is believed at once, since the next may be far off. */
unsigned yk_pace_learn(struct yk_pace *pace, const struct yk_profile *profile,
                       struct yk_share share, const struct yk_report *report, bool is_trial);

/* Scales overhead and slowness so that the newest sample is met, but for noise. */
void yk_pace_calibrate(struct yk_pace *pace, const struct yk_profile *profile);

/* The forecast for a cost, and the cost that fits in a time. */
yk_fixed yk_pace_time(const struct yk_pace *pace, yk_wide cost);
yk_wide yk_pace_capacity(const struct yk_pace *pace, yk_fixed time);

/* The time for no work at all. */
static inline yk_fixed yk_pace_least_time(const struct yk_pace *pace)
{
    return yk_log_sum(pace->delay, pace->drift + pace->overhead);
}

static inline yk_fixed yk_pace_speed(const struct yk_pace *pace)
{
    return -pace->drift - pace->slowness;
}

/* In nanoseconds, without the delay, and never 0. */
yk_wide yk_report_time(const struct yk_report *report);

#endif
