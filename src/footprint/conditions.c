/* The terms of one bit, and the tests that end loops. */
#include "footprint/evaluation.h"

#include "base/alloc.h"

static enum yk_truth opposite(enum yk_truth truth)
{
    return truth == YK_MAYBE ? truth : truth == YK_YES ? YK_NO : YK_YES;
}

static enum yk_truth unknown(struct yk_evaluation *evaluation)
{
    evaluation->domain.is_widened = true;
    return YK_MAYBE;
}

/* Of the right operand over the left. */
static void take_excess(struct yk_evaluation *evaluation, const struct yk_term *term,
                        bool is_signed, struct yk_form *excess)
{
    struct yk_form left;
    yk_evaluate_number(evaluation, term->operands[0], is_signed, &left);
    yk_evaluate_number(evaluation, term->operands[1], is_signed, excess);
    yk_form_add(&evaluation->domain, excess, &left, -1);
}

static enum yk_truth is_zero(struct yk_evaluation *evaluation, struct yk_form *form,
                             enum yk_truth wish)
{
    struct yk_range range = yk_evaluation_refresh(evaluation, form);
    if (range.low > 0 || range.high < 0)
        return YK_NO;
    if (range.high == 0)
        return yk_evaluation_is_at_least(evaluation, form, 0, wish);
    enum yk_truth is_natural =
        yk_evaluation_is_at_least(evaluation, form, 0, wish == YK_YES ? YK_YES : YK_MAYBE);
    if (is_natural != YK_YES)
        return is_natural;
    return opposite(yk_evaluation_is_at_least(evaluation, form, 1, opposite(wish)));
}

static bool is_constant(const struct yk_evaluation *evaluation, uint32_t term, enum yk_truth truth)
{
    const struct yk_term *node = &evaluation->formulas->terms[term];
    return node->kind == YK_TERM_CONSTANT && node->value == truth;
}

static enum yk_truth choose(struct yk_evaluation *evaluation, const struct yk_term *term,
                            enum yk_truth wish)
{
    uint32_t then = term->operands[1], otherwise = term->operands[2];
    enum yk_truth needed = is_constant(evaluation, otherwise, opposite(wish)) ? YK_YES
                           : is_constant(evaluation, then, opposite(wish))    ? YK_NO
                                                                              : YK_MAYBE;
    enum yk_truth truth = yk_evaluate_truth(evaluation, term->operands[0], needed);
    if (truth != YK_MAYBE)
        return yk_evaluate_truth(evaluation, truth == YK_YES ? then : otherwise, wish);
    if (needed != YK_MAYBE) {
        truth = yk_evaluate_truth(evaluation, needed == YK_YES ? then : otherwise, wish);
        return truth == opposite(wish) ? truth : YK_MAYBE;
    }
    truth = yk_evaluate_truth(evaluation, then, YK_MAYBE);
    return truth == yk_evaluate_truth(evaluation, otherwise, YK_MAYBE) ? truth : YK_MAYBE;
}

static bool measure_until_equal(struct yk_evaluation *evaluation, struct yk_form *distance,
                                int64_t step)
{
    if (yk_evaluation_is_at_least(evaluation, distance, 0, YK_MAYBE) != YK_YES)
        return false;
    yk_evaluation_refresh(evaluation, distance);
    YK_FORM_EACH (variable, distance->used)
        if (distance->factors[variable] % step)
            return false;
    return distance->constant % step == 0;
}

bool yk_evaluate_distance(struct yk_evaluation *evaluation, const struct yk_term *trips,
                          struct yk_form *distance, int64_t *step)
{
    const struct yk_term *terms = evaluation->formulas->terms;
    bool is_signed = trips->value & YK_SIGNED, has_sign = trips->value & YK_TRIPS_SIGNED_START;
    /* Within this, the left side neither wraps nor changes by being extended. */
    struct yk_range own = yk_range_of_bits(terms[trips->operands[0]].bits, has_sign);
    struct yk_range room = yk_range_of_bits(terms[trips->operands[2]].bits, is_signed);
    room = (struct yk_range){YK_MAX(room.low, own.low), YK_MIN(room.high, own.high)};

    struct yk_form start, bound;
    struct yk_range steps = yk_evaluate_number(evaluation, trips->operands[1], true, &start);
    struct yk_range starts = yk_evaluate_number(evaluation, trips->operands[0], has_sign, &start);
    struct yk_range bounds = yk_evaluate_number(evaluation, trips->operands[2], is_signed, &bound);
    if (starts.low < room.low || starts.high > room.high)
        return false;
    bool is_unequal = trips->value & YK_TRIPS_UNEQUAL;
    int64_t sign = (is_unequal ? steps.low < 0 : trips->value & YK_TRIPS_GREATER) ? -1 : 1;
    int beyond = !is_unequal && trips->value & YK_TRIPS_OR_EQUAL;
    yk_form_set(distance, beyond);
    yk_form_add(&evaluation->domain, distance, &bound, sign);
    yk_form_add(&evaluation->domain, distance, &start, -sign);

    bool advances = steps.low == steps.high && steps.low * sign > 0 && steps.low != INT64_MIN;
    *step = advances ? (int64_t)steps.low * sign : 1;
    if (is_unequal)
        return advances && bounds.low >= room.low && bounds.high <= room.high &&
               measure_until_equal(evaluation, distance, *step);
    yk_wide spare = sign > 0 ? room.high - bounds.high : bounds.low - room.low;
    return (advances && spare >= *step - 1 + beyond) ||
           yk_evaluation_refresh(evaluation, distance).high <= 0;
}

void yk_evaluate_trips(struct yk_evaluation *evaluation, const struct yk_term *term,
                       struct yk_form *result)
{
    struct yk_form distance, remainder;
    int64_t step;
    if (!yk_evaluate_distance(evaluation, term, &distance, &step)) {
        yk_evaluation_widen(evaluation, yk_range_of_bits(64, true), result);
        return;
    }
    yk_wide most = yk_wide_ceiling(yk_evaluation_refresh(evaluation, &distance).high, step);
    enum yk_truth runs =
        most > 0 ? yk_evaluation_is_at_least(evaluation, &distance, 0, YK_MAYBE) : YK_NO;
    distance.constant += step - 1;
    if (runs == YK_YES)
        yk_evaluation_divide(evaluation, &distance, step, result, &remainder);
    else if (runs == YK_NO)
        yk_form_set(result, 0);
    else
        yk_evaluation_widen(evaluation, (struct yk_range){0, most}, result);
}

static enum yk_truth is_reached(struct yk_evaluation *evaluation, const struct yk_term *term,
                                enum yk_truth wish)
{
    struct yk_form slack;
    int64_t step;
    if (!yk_evaluate_distance(evaluation, &evaluation->formulas->terms[term->operands[1]], &slack,
                              &step))
        return unknown(evaluation);
    const struct yk_form *counter = yk_evaluate(evaluation, term->operands[0]);
    if (term->kind == YK_TERM_UP_TO_TRIPS) {
        /* Round 0 is reached however far past its bound the loop starts. */
        yk_wide most = yk_evaluation_refresh(evaluation, &slack).high;
        enum yk_truth is_near = yk_evaluation_is_at_least(evaluation, &slack, 1 - step, YK_MAYBE);
        if (is_near == YK_MAYBE && wish != YK_YES)
            return YK_MAYBE;
        if (is_near != YK_YES)
            yk_form_set(&slack, is_near == YK_NO ? 0 : YK_MAX(most, 0));
        slack.constant += step;
    }
    yk_form_add(&evaluation->domain, &slack, counter, -step);
    return yk_evaluation_is_at_least(evaluation, &slack, 1, wish);
}

enum yk_truth yk_evaluate_condition(struct yk_evaluation *evaluation, const struct yk_term *term,
                                    enum yk_truth wish)
{
    const struct yk_launch *launch = evaluation->launch;
    struct yk_form excess;
    switch (term->kind) {
    case YK_TERM_CONSTANT:
        return term->value ? YK_YES : YK_NO;
    case YK_TERM_IS_NULL:
        if (term->value >= launch->argument_count)
            return unknown(evaluation);
        return launch->arguments[term->value].kind == YK_ARGUMENT_NULL ? YK_YES : YK_NO;
    case YK_TERM_EQUAL:
        take_excess(evaluation, term, true, &excess);
        return is_zero(evaluation, &excess, wish);
    case YK_TERM_LESS:
        take_excess(evaluation, term, term->value & YK_SIGNED, &excess);
        return yk_evaluation_is_at_least(evaluation, &excess, 1, wish);
    case YK_TERM_SELECT:
        return choose(evaluation, term, wish);
    case YK_TERM_BELOW_TRIPS:
    case YK_TERM_UP_TO_TRIPS:
        return is_reached(evaluation, term, wish);
    default:
        evaluation->domain.is_widened = true;
        return yk_evaluation_fork(evaluation, wish);
    }
}
