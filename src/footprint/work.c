#include "base/alloc.h"
#include "footprint/evaluation.h"

/* A loop's rounds are the mean of the fewest and the most, at each of two work-items. */
enum { SAMPLES = 2, PARTS = 2 * SAMPLES, MOST_NESTING = 8 };

static uint64_t multiply(uint64_t a, uint64_t b)
{
    uint64_t product;
    return __builtin_mul_overflow(a, b, &product) ? UINT64_MAX : product;
}

static void enter(struct yk_evaluation *evaluation, uint32_t loop, uint32_t nesting)
{
    const struct yk_loop *loops = evaluation->formulas->loops;
    if (loop == 0 || nesting == MOST_NESTING)
        return;
    enter(evaluation, loops[loop].parent, nesting + 1);
    yk_evaluate_truth(evaluation, loops[loop].runs, YK_YES);
}

/* Leaves the work-item in the middle of one of SAMPLES equal parts of the launch. */
static void keep_sample(struct yk_domain *domain, uint32_t sample)
{
    for (uint32_t i = 0; i < domain->variable_count; i++) {
        yk_wide count = (yk_wide)domain->highs[i] - domain->lows[i] + 1;
        domain->highs[i] = domain->lows[i] =
            (int64_t)(domain->lows[i] + count * (2 * sample + 1) / PARTS);
    }
}

/* The fewest rounds and the most, added up; a loop of unknown length has one. */
static uint64_t parts_at(struct yk_evaluation *evaluation, const struct yk_loop *loop,
                         uint32_t sample)
{
    const struct yk_term *terms = evaluation->formulas->terms, *runs = &terms[loop->runs];
    if (runs->kind != YK_TERM_BELOW_TRIPS)
        return 2;
    yk_evaluation_first_path(evaluation, false);
    keep_sample(&evaluation->domain, sample);
    enter(evaluation, loop->parent, 0);
    struct yk_form distance;
    int64_t step;
    if (!yk_evaluate_distance(evaluation, &terms[runs->operands[1]], &distance, &step))
        return 2;
    struct yk_range range = yk_evaluation_refresh(evaluation, &distance);
    const struct yk_domain *domain = &evaluation->domain;
    if (domain->is_lost || domain->is_empty || range.high > YK_MOST_ROUNDS / PARTS ||
        (domain->is_widened && range.high - range.low >= INT32_MAX))
        return 2;
    yk_wide rounds =
        yk_wide_ceiling(YK_MAX(range.low, 0), step) + yk_wide_ceiling(YK_MAX(range.high, 0), step);
    return (uint64_t)rounds;
}

bool yk_footprint_has_loops(const struct yk_footprint *footprint)
{
    return footprint->formulas->loop_count > 1;
}

uint64_t yk_footprint_work(const struct yk_footprint *footprint, const struct yk_launch *launch)
{
    const struct yk_formulas *formulas = footprint->formulas;
    uint64_t items = yk_launch_items(launch);
    if (!yk_footprint_has_loops(footprint))
        return YK_MAX(multiply(items, formulas->loops[0].cost), 1);

    struct yk_evaluation evaluation;
    yk_evaluation_begin(&evaluation, formulas, launch, (struct yk_slab){0, 0, launch->global[0]});
    uint64_t *rounds = yk_alloc_array(formulas->loop_count, sizeof *rounds), work = 0;
    for (uint32_t i = 0; i < formulas->loop_count; i++) {
        const struct yk_loop *loop = &formulas->loops[i];
        uint64_t parts = 0;
        for (uint32_t sample = 0; sample < SAMPLES; sample++)
            parts += parts_at(&evaluation, loop, sample);
        rounds[i] = i ? multiply(rounds[loop->parent], parts) : items;
        if (i && rounds[i] != UINT64_MAX)
            rounds[i] /= PARTS;
        if (__builtin_add_overflow(work, multiply(rounds[i], loop->cost), &work))
            work = UINT64_MAX;
    }
    free(rounds);
    yk_evaluation_end(&evaluation);
    return YK_MAX(work, 1);
}
