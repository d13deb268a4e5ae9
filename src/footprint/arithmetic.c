/* The terms that have operands and more than one bit. */
#include "footprint/evaluation.h"

#include "base/alloc.h"

/* A factor, a divisor or a shift with no more values than this gets a path for each. */
enum { FEW_VALUES = 3 };

struct operand {
    struct yk_form form;
    struct yk_range range;
};

static void take(struct yk_evaluation *evaluation, uint32_t term, bool is_signed,
                 struct operand *operand)
{
    operand->range = yk_evaluate_number(evaluation, term, is_signed, &operand->form);
}

static void widen_fully(struct yk_evaluation *evaluation, const struct yk_term *term,
                        struct yk_form *result)
{
    yk_evaluation_widen(evaluation, yk_range_of_bits(term->bits, true), result);
}

/* Whether the operand has one value, after forks if it had no more than `most`. */
static bool pin(struct yk_evaluation *evaluation, struct operand *operand, yk_wide most)
{
    struct yk_range *range = &operand->range;
    while (range->low < range->high && range->high - range->low < most) {
        enum yk_truth more =
            yk_evaluation_is_at_least(evaluation, &operand->form, range->low + 1, YK_MAYBE);
        if (more == YK_MAYBE)
            break;
        if (more == YK_YES)
            range->low++;
        else
            range->high = range->low;
    }
    return range->low == range->high;
}

static void scale(struct yk_form *result, const struct yk_form *form, uint64_t factor,
                  uint32_t bits)
{
    yk_form_set(result, 0);
    yk_form_add_wrapping(result, form, factor, bits);
}

static struct yk_range hull_of_four(yk_wide a, yk_wide b, yk_wide c, yk_wide d)
{
    return (struct yk_range){YK_MIN(YK_MIN(a, b), YK_MIN(c, d)),
                             YK_MAX(YK_MAX(a, b), YK_MAX(c, d))};
}

/* Both ranges fit in 64 bits with a sign. */
static void widen_product(struct yk_evaluation *evaluation, struct yk_range a, struct yk_range b,
                          struct yk_form *result)
{
    struct yk_range range =
        hull_of_four(a.low * b.low, a.low * b.high, a.high * b.low, a.high * b.high);
    if (!yk_wide_is_narrow(range.low) || !yk_wide_is_narrow(range.high))
        range = yk_range_of_bits(64, true);
    yk_evaluation_widen(evaluation, range, result);
}

static void multiply(struct yk_evaluation *evaluation, const struct yk_term *term,
                     struct yk_form *result)
{
    const struct yk_form *left = yk_evaluate(evaluation, term->operands[0]);
    const struct yk_form *right = yk_evaluate(evaluation, term->operands[1]);
    if (!left->used || !right->used) {
        scale(result, left->used ? left : right, (uint64_t)(left->used ? right : left)->constant,
              term->bits);
        return;
    }
    struct operand a, b;
    take(evaluation, term->operands[0], true, &a);
    take(evaluation, term->operands[1], true, &b);
    bool is_a_narrower = a.range.high - a.range.low < b.range.high - b.range.low;
    struct operand *narrower = is_a_narrower ? &a : &b;
    if (pin(evaluation, narrower, FEW_VALUES))
        scale(result, is_a_narrower ? &b.form : &a.form, (uint64_t)narrower->range.low, term->bits);
    else
        widen_product(evaluation, a.range, b.range, result);
}

static bool fits_24_bits(struct yk_evaluation *evaluation, uint32_t term, bool is_signed)
{
    struct operand operand;
    take(evaluation, term, is_signed, &operand);
    struct yk_range allowed = yk_range_of_bits(24, is_signed);
    return operand.range.low >= allowed.low && operand.range.high <= allowed.high;
}

static void widen_division(struct yk_evaluation *evaluation, const struct yk_term *term,
                           struct yk_range a, struct yk_range b, struct yk_form *result)
{
    if (b.low <= 0)
        widen_fully(evaluation, term, result);
    else if (term->kind == YK_TERM_DIVIDE)
        yk_evaluation_widen(
            evaluation,
            hull_of_four(a.low / b.low, a.low / b.high, a.high / b.low, a.high / b.high), result);
    else
        yk_evaluation_widen(evaluation,
                            (struct yk_range){YK_MAX(YK_MIN(a.low, 0), 1 - b.high),
                                              YK_MIN(YK_MAX(a.high, 0), b.high - 1)},
                            result);
}

/* C rounds towards zero, so a negative dividend is divided as its negation. */
static void divide(struct yk_evaluation *evaluation, const struct yk_term *term,
                   struct yk_form *result)
{
    struct operand a, b;
    take(evaluation, term->operands[0], term->value & YK_SIGNED, &a);
    take(evaluation, term->operands[1], term->value & YK_SIGNED, &b);
    enum yk_truth is_positive = YK_MAYBE;
    if (pin(evaluation, &b, FEW_VALUES) && b.range.low != 0 && yk_wide_is_narrow(b.range.low))
        is_positive =
            a.range.low >= 0 ? YK_YES : yk_evaluation_is_at_least(evaluation, &a.form, 0, YK_MAYBE);
    if (is_positive == YK_MAYBE) {
        widen_division(evaluation, term, a.range, b.range, result);
        return;
    }
    int64_t sign = is_positive == YK_YES ? 1 : -1, divisor_sign = b.range.low < 0 ? -1 : 1;
    struct yk_form magnitude, quotient, remainder;
    yk_form_set(&magnitude, 0);
    yk_form_add(&evaluation->domain, &magnitude, &a.form, sign);
    yk_evaluation_divide(evaluation, &magnitude, (int64_t)b.range.low * divisor_sign, &quotient,
                         &remainder);
    if (term->kind == YK_TERM_DIVIDE)
        scale(result, &quotient, (uint64_t)(sign * divisor_sign), term->bits);
    else
        scale(result, &remainder, (uint64_t)sign, term->bits);
}

static void shift(struct yk_evaluation *evaluation, const struct yk_term *term,
                  struct yk_form *result)
{
    struct operand a, count;
    take(evaluation, term->operands[1], false, &count);
    bool is_pinned = pin(evaluation, &count, FEW_VALUES),
         is_left = term->kind == YK_TERM_SHIFT_LEFT;
    if (count.range.high >= term->bits || (count.range.high == 63 && is_left && !is_pinned)) {
        widen_fully(evaluation, term, result);
        return;
    }
    int least = (int)count.range.low, most = (int)count.range.high;
    if (is_left && is_pinned) {
        scale(result, yk_evaluate(evaluation, term->operands[0]), UINT64_C(1) << least, term->bits);
        return;
    }
    take(evaluation, term->operands[0], is_left || term->value & YK_SIGNED, &a);
    if (is_left)
        widen_product(evaluation, a.range,
                      (struct yk_range){(yk_wide)1 << least, (yk_wide)1 << most}, result);
    else if (is_pinned && least < 63)
        yk_evaluation_divide(evaluation, &a.form, INT64_C(1) << least, result, &count.form);
    else
        yk_evaluation_widen(evaluation,
                            hull_of_four(a.range.low >> least, a.range.low >> most,
                                         a.range.high >> least, a.range.high >> most),
                            result);
}

/* result += sign * (the lowest `count` bits of the form) */
static void add_low_bits(struct yk_evaluation *evaluation, const struct yk_form *form,
                         uint32_t count, int sign, uint32_t bits, struct yk_form *result)
{
    struct yk_form quotient, remainder;
    if (count >= bits)
        yk_form_copy(&remainder, form);
    else if (count == 63)
        yk_evaluation_widen(evaluation, yk_range_of_bits(63, false), &remainder);
    else
        yk_evaluation_divide(evaluation, form, INT64_C(1) << count, &quotient, &remainder);
    yk_form_add_wrapping(result, &remainder, (uint64_t)sign, bits);
}

/* The bits that it takes to hold each value of the range, apart from the sign. */
static uint32_t length_of(struct yk_range range)
{
    uint64_t most = (uint64_t)YK_MAX(range.high, -range.low - 1);
    return most ? 64 - (uint32_t)__builtin_clzll(most) : 0;
}

/* Handles a mask whose ones lie together, and returns false for any other. */
static bool mask(struct yk_evaluation *evaluation, const struct yk_term *term,
                 const struct yk_form *form, uint64_t ones, struct yk_form *result)
{
    ones &= yk_bits_mask(term->bits);
    yk_form_set(result, 0);
    if (ones == 0)
        return true;
    uint32_t first = (uint32_t)__builtin_ctzll(ones), end = 64 - (uint32_t)__builtin_clzll(ones);
    if (ones >> first != yk_bits_mask(end - first))
        return false;
    struct yk_form kept;
    add_low_bits(evaluation, form, end, 1, term->bits, result);
    yk_form_copy(&kept, result);
    add_low_bits(evaluation, &kept, first, -1, term->bits, result);
    return true;
}

/* `small` is not negative, so it changes or keeps only the low bits of `other`. */
static void combine_low_bits(struct yk_evaluation *evaluation, const struct yk_term *term,
                             const struct operand *other, const struct operand *small,
                             struct yk_form *result)
{
    struct yk_form low;
    if (term->kind == YK_TERM_AND) {
        yk_wide most = other->range.low >= 0 ? other->range.high : small->range.high;
        yk_evaluation_widen(evaluation, (struct yk_range){0, YK_MIN(most, small->range.high)},
                            result);
        return;
    }
    uint32_t length = length_of(small->range);
    yk_form_set(&low, 0);
    add_low_bits(evaluation, &other->form, length, 1, term->bits, &low);
    yk_form_copy(result, &other->form);
    yk_form_add_wrapping(result, &low, UINT64_MAX, term->bits);
    struct operand bits = {.range = yk_evaluation_unwrap(evaluation, &low, term->bits, false)};
    yk_form_copy(&bits.form, &low);
    uint64_t constant = (uint64_t)small->range.low;
    if (bits.range.high == 0)
        yk_form_copy(&low, &small->form);
    else if (small->range.low == small->range.high && pin(evaluation, &bits, FEW_VALUES))
        yk_form_set(&low, term->kind == YK_TERM_OR ? (uint64_t)bits.range.low | constant
                                                   : (uint64_t)bits.range.low ^ constant);
    else
        yk_evaluation_widen(evaluation, (struct yk_range){0, ((yk_wide)1 << length) - 1}, &low);
    yk_form_add_wrapping(result, &low, 1, term->bits);
}

static bool combine_with_constant(struct yk_evaluation *evaluation, const struct yk_term *term,
                                  const struct yk_form *form, uint64_t constant,
                                  struct yk_form *result)
{
    uint64_t other = (uint64_t)form->constant;
    if (!form->used) {
        other = term->kind == YK_TERM_AND  ? other & constant
                : term->kind == YK_TERM_OR ? other | constant
                                           : other ^ constant;
        yk_form_set(result, yk_bits_signed(other, term->bits));
        return true;
    }
    if (term->kind == YK_TERM_XOR && (~constant & yk_bits_mask(term->bits)) == 0) {
        yk_form_set(result, -1);
        yk_form_add_wrapping(result, form, UINT64_MAX, term->bits);
        return true;
    }
    return term->kind == YK_TERM_AND && mask(evaluation, term, form, constant, result);
}

static void combine_bits(struct yk_evaluation *evaluation, const struct yk_term *term,
                         struct yk_form *result)
{
    const struct yk_form *left = yk_evaluate(evaluation, term->operands[0]);
    const struct yk_form *right = yk_evaluate(evaluation, term->operands[1]);
    if ((!left->used || !right->used) &&
        combine_with_constant(evaluation, term, left->used ? left : right,
                              (uint64_t)(left->used ? right : left)->constant, result))
        return;
    struct operand a, b;
    take(evaluation, term->operands[0], true, &a);
    take(evaluation, term->operands[1], true, &b);
    if (b.range.low >= 0 && (a.range.low < 0 || b.range.high <= a.range.high))
        combine_low_bits(evaluation, term, &a, &b, result);
    else if (a.range.low >= 0)
        combine_low_bits(evaluation, term, &b, &a, result);
    else
        yk_evaluation_widen(
            evaluation, yk_range_of_bits(YK_MAX(length_of(a.range), length_of(b.range)) + 1, true),
            result);
}

static void take_extreme(struct yk_evaluation *evaluation, const struct yk_term *term,
                         struct yk_form *result)
{
    struct operand a, b;
    take(evaluation, term->operands[0], term->value & YK_SIGNED, &a);
    take(evaluation, term->operands[1], term->value & YK_SIGNED, &b);
    bool is_max = term->kind == YK_TERM_MAX;
    yk_form_copy(result, &a.form);
    yk_form_add(&evaluation->domain, result, &b.form, -1);
    enum yk_truth is_a_more = YK_NO;
    if (yk_evaluation_refresh(evaluation, result).high > 0)
        is_a_more = yk_evaluation_is_at_least(evaluation, result, 0, YK_MAYBE);
    struct yk_range least = {YK_MIN(a.range.low, b.range.low), YK_MIN(a.range.high, b.range.high)};
    struct yk_range most = {YK_MAX(a.range.low, b.range.low), YK_MAX(a.range.high, b.range.high)};
    if (is_a_more == YK_MAYBE)
        yk_evaluation_widen(evaluation, is_max ? most : least, result);
    else
        yk_form_copy(result, (is_a_more == YK_YES) == is_max ? &a.form : &b.form);
}

static void choose(struct yk_evaluation *evaluation, const struct yk_term *term,
                   struct yk_form *result)
{
    enum yk_truth truth = yk_evaluate_truth(evaluation, term->operands[0], YK_MAYBE);
    if (truth != YK_MAYBE) {
        yk_form_copy(result, yk_evaluate(evaluation, term->operands[truth == YK_YES ? 1 : 2]));
        return;
    }
    struct operand a, b;
    take(evaluation, term->operands[1], true, &a);
    take(evaluation, term->operands[2], true, &b);
    struct yk_range hull = hull_of_four(a.range.low, a.range.high, b.range.low, b.range.high);
    yk_form_add(&evaluation->domain, &a.form, &b.form, -1);
    struct yk_range apart = yk_evaluation_refresh(evaluation, &a.form);
    apart = hull_of_four(apart.low, apart.high, 0, 0);
    if (!a.form.used && yk_wide_is_narrow(a.form.constant)) {
        struct yk_form either;
        yk_evaluation_widen(evaluation, (struct yk_range){0, 1}, &either);
        yk_form_copy(result, &b.form);
        yk_form_add_wrapping(result, &either, (uint64_t)a.form.constant, term->bits);
    } else if (2 * (apart.high - apart.low) < hull.high - hull.low) {
        yk_evaluation_widen(evaluation, apart, result);
        yk_form_add_wrapping(result, &b.form, 1, term->bits);
    } else {
        yk_evaluation_widen(evaluation, hull, result);
    }
}

void yk_evaluate_arithmetic(struct yk_evaluation *evaluation, const struct yk_term *term,
                            struct yk_form *result)
{
    const uint32_t *operands = term->operands;
    switch (term->kind) {
    case YK_TERM_TRUNCATE:
        scale(result, yk_evaluate(evaluation, operands[0]), 1, term->bits);
        break;
    case YK_TERM_ZERO_EXTEND:
    case YK_TERM_SIGN_EXTEND:
        yk_evaluate_number(evaluation, operands[0], term->kind == YK_TERM_SIGN_EXTEND, result);
        break;
    case YK_TERM_ADD:
    case YK_TERM_SUBTRACT:
        yk_form_copy(result, yk_evaluate(evaluation, operands[0]));
        yk_form_add_wrapping(result, yk_evaluate(evaluation, operands[1]),
                             term->kind == YK_TERM_ADD ? 1 : UINT64_MAX, term->bits);
        break;
    case YK_TERM_MULTIPLY:
        multiply(evaluation, term, result);
        break;
    case YK_TERM_MULTIPLY_24:
        if (fits_24_bits(evaluation, operands[0], term->value & YK_SIGNED) &&
            fits_24_bits(evaluation, operands[1], term->value & YK_SIGNED))
            multiply(evaluation, term, result);
        else
            widen_fully(evaluation, term, result);
        break;
    case YK_TERM_DIVIDE:
    case YK_TERM_REMAINDER:
        divide(evaluation, term, result);
        break;
    case YK_TERM_SHIFT_LEFT:
    case YK_TERM_SHIFT_RIGHT:
        shift(evaluation, term, result);
        break;
    case YK_TERM_MIN:
    case YK_TERM_MAX:
        take_extreme(evaluation, term, result);
        break;
    case YK_TERM_SELECT:
        choose(evaluation, term, result);
        break;
    default:
        combine_bits(evaluation, term, result);
    }
}
