#include "partition/fit.h"

#include "base/alloc.h"

#include <string.h>

enum { STEPS = 6, STEPS_ON_PROBATION = 2 };

/* Variances, in squared octaves. */
#define LEVEL_VARIANCE (2 * YK_ONE)
#define SLOWNESS_VARIANCE (16 * YK_ONE) /* of one step, so in the end a slowness is free */
#define PART_VARIANCE (YK_ONE / 100)
#define SAMPLE_VARIANCE (YK_ONE / 1000) /* for each unit of its age, beside noise */
#define FIRST_SAMPLE_VARIANCE (YK_ONE / 200)
#define PROBATION_VARIANCE (16 * YK_ONE)
/* An overhead is sought as a fraction of the worker's shortest time. */
#define OVERHEAD_VARIANCE (YK_ONE / 64)
#define MOST_OVERHEAD (YK_ONE * 9 / 8)

#define MOST_ERROR (8 * YK_ONE)
#define LONGEST_STEP (2 * YK_ONE)
#define TOLERANCE (YK_PERCENT / 20)
/* Keeps sums over all rows from overflowing, whatever rounding does to the iteration. */
#define MOST_WEIGHT (YK_ONE << 14)

/* One part of one sample, and how its forecast answers to the unknowns. */
struct row {
    uint32_t worker;
    bool begins_sample;
    size_t first, last; /* cells */
    /* The fractions of the cost that lie in those two, and 2^63 times that of a cell between them
     * whose density is 1. */
    yk_fixed in_first, in_last;
    uint64_t in_inner;
    yk_fixed by_work, by_overhead;
    yk_fixed variance, sample_variance; /* of what it has alone, and shares with its sample */
    yk_fixed weight, residual, direction, image; /* of the conjugate gradients */
};

struct unknowns {
    yk_fixed shortest, overhead;
    bool has_no_overhead; /* since the samples asked for less than none */
    yk_fixed slowness_answer, overhead_answer;
};

struct yk_fit {
    struct yk_profile *profile;
    struct yk_pace *paces;
    uint32_t workers;
    struct unknowns *unknowns;
    yk_fixed *pulls, *level_answers; /* for each cell */
    size_t row_count;
    struct row *rows;
};

struct yk_fit *yk_fit_create(struct yk_profile *profile, struct yk_pace *paces, uint32_t workers)
{
    struct yk_fit *fit = malloc(sizeof *fit);
    if (!fit)
        return NULL;
    *fit = (struct yk_fit){
        .profile = profile,
        .paces = paces,
        .workers = workers,
        .unknowns = calloc(workers, sizeof *fit->unknowns),
        .pulls = calloc(profile->count, sizeof *fit->pulls),
        .level_answers = calloc(profile->count, sizeof *fit->level_answers),
        .rows = calloc((size_t)workers * YK_MAX_SAMPLES * YK_MAX_PARTS, sizeof *fit->rows),
    };
    if (fit->unknowns && fit->pulls && fit->level_answers && fit->rows)
        return fit;
    yk_fit_destroy(fit);
    return NULL;
}

void yk_fit_destroy(struct yk_fit *fit)
{
    if (!fit)
        return;
    free(fit->unknowns);
    free(fit->pulls);
    free(fit->level_answers);
    free(fit->rows);
    free(fit);
}

/* ---- The equations, made linear around the present estimate ---- */

static yk_fixed fraction_in(const struct yk_profile *profile, const struct row *row, size_t cell)
{
    return cell == row->first  ? row->in_first
           : cell == row->last ? row->in_last
                               : (yk_fixed)(profile->cells[cell].density * row->in_inner >> 39);
}

static void place_row(const struct yk_profile *profile, uint64_t begin, uint64_t end, yk_wide cost,
                      struct row *row)
{
    row->first = begin / profile->width;
    row->last = (end - 1) / profile->width;
    row->in_first = YK_ONE;
    if (row->first == row->last)
        return;
    yk_wide head = yk_profile_cost(profile, begin, (row->first + 1) * profile->width);
    yk_wide tail = yk_profile_cost(profile, row->last * profile->width, end);
    row->in_first = (yk_fixed)(head * YK_ONE / cost);
    row->in_last = (yk_fixed)(tail * YK_ONE / cost);
    if (row->last - row->first > 1)
        row->in_inner = (uint64_t)(((yk_wide)profile->width << 63) / cost);
}

/* Returns by how much the time exceeds the forecast. */
static yk_fixed add_row(struct yk_fit *fit, uint32_t worker, const struct yk_sample *sample,
                        uint32_t part)
{
    const struct yk_profile *profile = fit->profile;
    const struct yk_pace *pace = &fit->paces[worker];
    const struct unknowns *unknowns = &fit->unknowns[worker];
    struct row *row = &fit->rows[fit->row_count++];
    *row = (struct row){.worker = worker, .begins_sample = part == 0};
    yk_wide cost = yk_profile_cost(profile, sample->bounds[part], sample->bounds[part + 1]);
    place_row(profile, sample->bounds[part], sample->bounds[part + 1], cost, row);

    yk_fixed work = pace->slowness + yk_log(cost), forecast = yk_log_sum(pace->overhead, work);
    yk_fixed error = yk_clamp(sample->times[part] - forecast, -MOST_ERROR, MOST_ERROR);
    row->by_work = yk_ratio(work - forecast);
    if (!unknowns->has_no_overhead)
        row->by_overhead =
            yk_times(yk_ratio(YK_MIN(unknowns->shortest - forecast, 0)), 100 * YK_PERCENT);
    /* The step leads to the whole of the levels and the overhead, and not to their change. */
    yk_fixed level = 0;
    for (size_t cell = row->first; cell <= row->last; cell++)
        level += yk_times(fraction_in(profile, row, cell), profile->cells[cell].level);
    row->residual =
        error + yk_times(row->by_work, level) + yk_times(row->by_overhead, unknowns->overhead);
    return error;
}

/* An old sample that stays at odds with the others counts for less and less. */
static void add_sample(struct yk_fit *fit, uint32_t worker, uint32_t age, int steps_done)
{
    const struct yk_sample *sample = &fit->paces[worker].samples[age];
    struct row *rows = &fit->rows[fit->row_count];
    yk_fixed errors[YK_MAX_PARTS], mean = 0;
    for (uint32_t i = 0; i < sample->part_count; i++) {
        errors[i] = add_row(fit, worker, sample, i);
        mean += errors[i] / sample->part_count;
    }
    yk_fixed noise = fit->paces[worker].noise;
    yk_fixed shared = SAMPLE_VARIANCE * age + 2 * yk_times(noise, noise);
    /* A false first time has shaped the profile to suit itself. So once there are two others, the
     * fit begins without it, and it must prove to agree with them. */
    if (sample->is_first)
        shared += age >= 2 && steps_done < STEPS_ON_PROBATION ? PROBATION_VARIANCE
                                                              : FIRST_SAMPLE_VARIANCE;
    for (uint32_t i = 0; i < sample->part_count; i++) {
        yk_fixed own = errors[i] - mean;
        rows[i].variance = sample->part_count > 1 ? PART_VARIANCE : SAMPLE_VARIANCE / 4;
        rows[i].sample_variance = shared;
        if (age > 0) {
            rows[i].variance += yk_times(own, own) / 2;
            rows[i].sample_variance += yk_times(mean, mean) / 2;
        }
    }
}

/* ---- Solving them ---- */

/* Two levels are the more alike the nearer they lie: their covariance falls by 1/e in half of the
 * range. A running sum from each side applies that. */
static void smooth_pulls(struct yk_fit *fit)
{
    size_t count = fit->profile->count;
    yk_fixed kept = yk_ratio(-200 * YK_PERCENT / (yk_fixed)count), sum = 0;
    for (size_t i = 0; i < count; i++)
        fit->level_answers[i] = sum = yk_times(sum, kept) + fit->pulls[i];
    sum = 0;
    for (size_t i = count; i-- > 0; sum = yk_times(sum + fit->pulls[i], kept))
        fit->level_answers[i] = yk_times(fit->level_answers[i] + sum, LEVEL_VARIANCE);
}

/* How the unknowns answer if each row pulls as hard as its direction says. */
static void find_answers(struct yk_fit *fit)
{
    memset(fit->pulls, 0, fit->profile->count * sizeof *fit->pulls);
    for (uint32_t i = 0; i < fit->workers; i++)
        fit->unknowns[i].slowness_answer = fit->unknowns[i].overhead_answer = 0;
    for (const struct row *row = fit->rows; row < fit->rows + fit->row_count; row++) {
        struct unknowns *unknowns = &fit->unknowns[row->worker];
        yk_fixed pull = yk_times(row->direction, row->by_work);
        unknowns->slowness_answer += yk_times(pull, SLOWNESS_VARIANCE);
        /* Most overheads are slight, but one that has shown itself may be of any size. */
        yk_fixed variance = OVERHEAD_VARIANCE + yk_times(unknowns->overhead, unknowns->overhead);
        unknowns->overhead_answer += yk_times(yk_times(row->direction, row->by_overhead), variance);
        for (size_t cell = row->first; cell <= row->last; cell++)
            fit->pulls[cell] += yk_times(pull, fraction_in(fit->profile, row, cell));
    }
    smooth_pulls(fit);
}

/* Multiplies the directions by the covariance of the rows. */
static void find_images(struct yk_fit *fit)
{
    find_answers(fit);
    struct row *end = fit->rows + fit->row_count;
    yk_fixed of_sample = 0;
    for (struct row *row = fit->rows; row < end; row++) {
        if (row->begins_sample) {
            of_sample = row->direction;
            for (const struct row *next = row + 1; next < end && !next->begins_sample; next++)
                of_sample += next->direction;
        }
        const struct unknowns *unknowns = &fit->unknowns[row->worker];
        yk_fixed work = unknowns->slowness_answer;
        for (size_t cell = row->first; cell <= row->last; cell++)
            work += yk_times(fit->level_answers[cell], fraction_in(fit->profile, row, cell));
        row->image =
            yk_times(work, row->by_work) + yk_times(unknowns->overhead_answer, row->by_overhead) +
            yk_times(row->direction, row->variance) + yk_times(of_sample, row->sample_variance);
    }
}

/* Adds `value` times `factor` / 2^32. */
static yk_fixed add_scaled(yk_fixed to, yk_fixed value, yk_signed_wide factor)
{
    yk_signed_wide sum = to + value * factor / (INT64_C(1) << 32);
    return (yk_fixed)YK_MAX(YK_MIN(sum, MOST_WEIGHT), -MOST_WEIGHT);
}

static yk_signed_wide factor_of(yk_signed_wide above, yk_signed_wide below)
{
    return YK_MIN(above * (INT64_C(1) << 32) / below, INT64_MAX);
}

static void solve(struct yk_fit *fit, uint32_t most_passes)
{
    struct row *end = fit->rows + fit->row_count;
    yk_signed_wide before = 0;
    for (uint32_t pass = 0; pass < most_passes; pass++) {
        yk_signed_wide left = 0, curvature = 0;
        for (struct row *row = fit->rows; row < end; row++)
            left += (yk_signed_wide)row->residual * row->residual;
        if (left <= (yk_signed_wide)fit->row_count * TOLERANCE * TOLERANCE)
            break;
        yk_signed_wide turn = before ? factor_of(left, before) : 0;
        for (struct row *row = fit->rows; row < end; row++)
            row->direction = add_scaled(row->residual, row->direction, turn);
        find_images(fit);
        for (struct row *row = fit->rows; row < end; row++)
            curvature += (yk_signed_wide)row->direction * row->image;
        if (curvature <= 0)
            break;
        yk_signed_wide length = factor_of(left, curvature);
        for (struct row *row = fit->rows; row < end; row++) {
            row->weight = add_scaled(row->weight, row->direction, length);
            row->residual = add_scaled(row->residual, row->image, -length);
        }
        before = left;
    }
    for (struct row *row = fit->rows; row < end; row++)
        row->direction = row->weight;
    find_answers(fit);
}

/* ---- Steps ---- */

static void set_overhead(struct yk_fit *fit, uint32_t worker, yk_fixed fraction)
{
    struct unknowns *unknowns = &fit->unknowns[worker];
    unknowns->overhead = yk_clamp(fraction, 0, MOST_OVERHEAD);
    fit->paces[worker].overhead =
        unknowns->shortest + yk_log((yk_wide)unknowns->overhead) - yk_log(YK_ONE);
}

/* Goes towards the answers, but not far, since the equations are linear only nearby. Returns the
 * whole distance. */
static yk_fixed step(struct yk_fit *fit)
{
    struct yk_cell *cells = fit->profile->cells;
    yk_fixed distance = 0;
    for (size_t i = 0; i < fit->profile->count; i++)
        distance = YK_MAX(distance, yk_magnitude(fit->level_answers[i] - cells[i].level));
    for (uint32_t i = 0; i < fit->workers; i++)
        distance = YK_MAX(distance, yk_magnitude(fit->unknowns[i].slowness_answer));
    yk_fixed part = LONGEST_STEP * YK_ONE / YK_MAX(distance, LONGEST_STEP);

    for (size_t i = 0; i < fit->profile->count; i++)
        cells[i].level += yk_times(fit->level_answers[i] - cells[i].level, part);
    yk_profile_update(fit->profile);
    for (uint32_t i = 0; i < fit->workers; i++) {
        struct unknowns *unknowns = &fit->unknowns[i];
        fit->paces[i].slowness += yk_times(unknowns->slowness_answer, part);
        yk_fixed change = yk_times(unknowns->overhead_answer - unknowns->overhead, part);
        unknowns->has_no_overhead |=
            unknowns->overhead_answer < 0 && unknowns->overhead == 0 && distance < YK_ONE / 2;
        set_overhead(fit, i, unknowns->overhead + change);
    }
    return distance;
}

static void begin_worker(struct yk_fit *fit, uint32_t worker)
{
    const struct yk_pace *pace = &fit->paces[worker];
    yk_fixed shortest = pace->samples[0].times[0];
    for (uint32_t age = 0; age < pace->sample_count; age++)
        for (uint32_t i = 0; i < pace->samples[age].part_count; i++)
            shortest = YK_MIN(shortest, pace->samples[age].times[i]);
    fit->unknowns[worker] =
        (struct unknowns){.shortest = shortest, .has_no_overhead = pace->sample_count < 2};
    set_overhead(fit, worker, pace->sample_count < 2 ? 0 : yk_ratio(pace->overhead - shortest));
}

void yk_fit_run(struct yk_fit *fit, uint32_t most_passes)
{
    for (uint32_t i = 0; i < fit->workers; i++)
        begin_worker(fit, i);
    for (int count = 0; count < STEPS; count++) {
        fit->row_count = 0;
        for (uint32_t i = 0; i < fit->workers; i++)
            for (uint32_t age = 0; age < fit->paces[i].sample_count; age++)
                add_sample(fit, i, age, count);
        solve(fit, most_passes);
        if (step(fit) < YK_PERCENT && count >= STEPS_ON_PROBATION)
            break;
    }
    for (uint32_t i = 0; i < fit->workers; i++)
        if (fit->paces[i].sample_count > 0)
            yk_pace_calibrate(&fit->paces[i], fit->profile);
}
