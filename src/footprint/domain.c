#include "footprint/domain.h"

#include "base/alloc.h"
#include "footprint/formulas.h"

#include <string.h>

/* Sums of many values below this stay far from YK_ENDLESS. */
#define LARGE ((yk_wide)1 << 104)

static const struct yk_range everything = {-YK_ENDLESS, YK_ENDLESS};

static bool is_large(yk_wide value)
{
    return value > LARGE || value < -LARGE;
}

yk_wide yk_wide_floor(yk_wide dividend, yk_wide divisor)
{
    if (divisor == 1)
        return dividend;
    yk_wide quotient = yk_wide_is_narrow(dividend) && yk_wide_is_narrow(divisor)
                           ? (int64_t)dividend / (int64_t)divisor
                           : dividend / divisor;
    return quotient - (quotient * divisor != dividend && (dividend < 0) != (divisor < 0));
}

yk_wide yk_wide_ceiling(yk_wide dividend, yk_wide divisor)
{
    return -yk_wide_floor(-dividend, divisor);
}

uint64_t yk_common_divisor(uint64_t a, uint64_t b)
{
    while (b && a != 1) {
        uint64_t remainder = a % b;
        a = b;
        b = remainder;
    }
    return a;
}

void yk_form_add_wrapping(struct yk_form *sum, const struct yk_form *addend, uint64_t factor,
                          uint32_t bits)
{
    sum->constant =
        yk_bits_signed((uint64_t)sum->constant + (uint64_t)addend->constant * factor, bits);
    YK_FORM_EACH (variable, sum->used | addend->used) {
        uint64_t total = (uint64_t)yk_form_factor(sum, variable) +
                         (uint64_t)yk_form_factor(addend, variable) * factor;
        yk_form_set_factor(sum, variable, yk_bits_signed(total, bits));
    }
}

static void add_to_constant(struct yk_domain *domain, struct yk_form *form, yk_wide value,
                            int64_t factor)
{
    bool fits = (value >= INT64_MIN && value <= INT64_MAX) || yk_magnitude(factor) < 1 << 20;
    if (fits && !is_large(form->constant + value * factor))
        form->constant += value * factor;
    else
        domain->is_lost = true;
}

void yk_form_add(struct yk_domain *domain, struct yk_form *sum, const struct yk_form *addend,
                 int64_t factor)
{
    add_to_constant(domain, sum, addend->constant, factor);
    YK_FORM_EACH (variable, addend->used) {
        yk_wide total = yk_form_factor(sum, variable) + (yk_wide)addend->factors[variable] * factor;
        domain->is_lost |= !yk_wide_is_narrow(total);
        yk_form_set_factor(sum, variable, (int64_t)total);
    }
}

void yk_form_replace(struct yk_domain *domain, struct yk_form *form, uint32_t variable,
                     const struct yk_form *value)
{
    int64_t factor = yk_form_factor(form, variable);
    if (factor == 0)
        return;
    yk_form_set_factor(form, variable, 0);
    yk_form_add(domain, form, value, factor);
}

void yk_form_fold(struct yk_domain *domain, struct yk_form *form)
{
    YK_FORM_EACH (variable, form->used) {
        if (domain->lows[variable] != domain->highs[variable])
            continue;
        add_to_constant(domain, form, domain->lows[variable], form->factors[variable]);
        yk_form_set_factor(form, variable, 0);
    }
}

void yk_domain_copy(struct yk_domain *to, const struct yk_domain *from)
{
    memcpy(to, from,
           offsetof(struct yk_domain, constraints) +
               from->constraint_count * sizeof *from->constraints);
}

void yk_domain_add_variable(struct yk_domain *domain, struct yk_range range, struct yk_form *form)
{
    yk_form_set(form, 0);
    if (range.low > range.high) {
        domain->is_empty = true;
        return;
    }
    /* A range of 64 bits without a sign fits only when it is moved. */
    yk_wide shift = range.low < INT64_MIN || range.high > INT64_MAX ? range.low - INT64_MIN : 0;
    if (domain->variable_count == YK_MAX_VARIABLES || range.high - shift > INT64_MAX ||
        is_large(shift)) {
        domain->is_lost = true;
        return;
    }
    uint32_t variable = domain->variable_count++;
    domain->lows[variable] = (int64_t)(range.low - shift);
    domain->highs[variable] = (int64_t)(range.high - shift);
    form->constant = shift;
    yk_form_set_factor(form, variable, 1);
}

struct yk_range yk_domain_box_range(const struct yk_domain *domain, const struct yk_form *form,
                                    uint32_t used)
{
    struct yk_range range = {0, 0};
    YK_FORM_EACH (variable, used & form->used) {
        yk_wide first = (yk_wide)form->factors[variable] * domain->lows[variable];
        yk_wide last = (yk_wide)form->factors[variable] * domain->highs[variable];
        if (is_large(first) || is_large(last))
            return everything;
        range.low += YK_MIN(first, last);
        range.high += YK_MAX(first, last);
    }
    return range;
}

static struct yk_range intersect(struct yk_range a, struct yk_range b)
{
    return (struct yk_range){YK_MAX(a.low, b.low), YK_MIN(a.high, b.high)};
}

/* The number of times that `part` lies in `form`, if all its variables agree on one; or 0. */
static int64_t multiple_in(const struct yk_form *form, const struct yk_form *part)
{
    if (part->used & ~form->used)
        return 0;
    uint32_t first = (uint32_t)__builtin_ctz(part->used);
    int64_t times = form->factors[first] / part->factors[first];
    YK_FORM_EACH (variable, part->used)
        if ((yk_wide)part->factors[variable] * times != form->factors[variable])
            return 0;
    return times;
}

struct yk_range yk_domain_range(const struct yk_domain *domain, const struct yk_form *form)
{
    struct yk_range range = yk_domain_box_range(domain, form, UINT32_MAX);
    if (range.high == YK_ENDLESS)
        return range;
    for (uint32_t i = 0; i < domain->constraint_count; i++) {
        const struct yk_constraint *constraint = &domain->constraints[i];
        int64_t times = multiple_in(form, &constraint->form);
        if (times == 0)
            continue;
        struct yk_range part = intersect(
            constraint->range, yk_domain_box_range(domain, &constraint->form, UINT32_MAX));
        if (part.low > part.high)
            continue;
        struct yk_range rest = yk_domain_box_range(domain, form, ~constraint->form.used);
        rest.low += times * (times > 0 ? part.low : part.high);
        rest.high += times * (times > 0 ? part.high : part.low);
        rest = intersect(range, rest);
        if (rest.low <= rest.high)
            range = rest;
    }
    return (struct yk_range){range.low + form->constant, range.high + form->constant};
}

/* The values whose product with the factor lies in the range. */
static struct yk_range divide_range(struct yk_range range, yk_wide factor)
{
    if (factor < 0)
        return divide_range((struct yk_range){-range.high, -range.low}, -factor);
    return (struct yk_range){yk_wide_ceiling(range.low, factor), yk_wide_floor(range.high, factor)};
}

static void narrow_box(struct yk_domain *domain, const struct yk_constraint *constraint)
{
    const struct yk_form *form = &constraint->form;
    YK_FORM_EACH (variable, form->used) {
        struct yk_range rest = yk_domain_box_range(domain, form, ~(1U << variable));
        struct yk_range share = {constraint->range.low - rest.high,
                                 constraint->range.high - rest.low};
        struct yk_range own = yk_domain_box_range(domain, form, 1U << variable);
        if (share.low <= own.low && share.high >= own.high)
            continue;
        own = divide_range(intersect(share, own), form->factors[variable]);
        if (own.low > own.high) {
            domain->is_empty = true;
            return;
        }
        domain->lows[variable] = (int64_t)own.low;
        domain->highs[variable] = (int64_t)own.high;
    }
}

static void put_in_lowest_terms(struct yk_constraint *constraint)
{
    struct yk_form *form = &constraint->form;
    uint64_t common = 0;
    YK_FORM_EACH (variable, form->used)
        common = yk_common_divisor(yk_magnitude(form->factors[variable]), common);
    int64_t divisor =
        form->factors[__builtin_ctz(form->used)] < 0 ? -(int64_t)common : (int64_t)common;
    if (divisor == 1 || divisor == 0)
        return;
    YK_FORM_EACH (variable, form->used)
        form->factors[variable] /= divisor;
    constraint->range = divide_range(constraint->range, divisor);
}

static struct yk_constraint *keep(struct yk_domain *domain, struct yk_constraint *constraint)
{
    for (uint32_t i = 0; i < domain->constraint_count; i++) {
        struct yk_constraint *old = &domain->constraints[i];
        if (old->form.used == constraint->form.used &&
            multiple_in(&old->form, &constraint->form) == 1) {
            old->range = intersect(old->range, constraint->range);
            return old;
        }
    }
    if (domain->constraint_count == YK_MAX_CONSTRAINTS) {
        domain->is_widened = true;
        return constraint;
    }
    struct yk_constraint *kept = &domain->constraints[domain->constraint_count++];
    yk_form_copy(&kept->form, &constraint->form);
    kept->range = constraint->range;
    return kept;
}

void yk_domain_constrain(struct yk_domain *domain, const struct yk_form *form,
                         struct yk_range range)
{
    struct yk_constraint fresh, *constraint = &fresh;
    yk_form_copy(&fresh.form, form);
    yk_form_fold(domain, &fresh.form);
    struct yk_range box = yk_domain_box_range(domain, &fresh.form, UINT32_MAX);
    YK_FORM_EACH (variable, fresh.form.used)
        domain->is_lost |= fresh.form.factors[variable] == INT64_MIN;
    domain->is_lost |= box.high == YK_ENDLESS;
    if (domain->is_lost || domain->is_empty)
        return;
    range = (struct yk_range){range.low - fresh.form.constant, range.high - fresh.form.constant};
    fresh.form.constant = 0;
    fresh.range = intersect(range, box);
    if (fresh.range.low == box.low && fresh.range.high == box.high)
        return;
    if (fresh.range.low <= fresh.range.high && fresh.form.used & (fresh.form.used - 1)) {
        put_in_lowest_terms(&fresh);
        constraint = keep(domain, &fresh);
    }
    if (constraint->range.low > constraint->range.high)
        domain->is_empty = true;
    else
        narrow_box(domain, constraint);
}

/* Each constraint is added anew at or before its old place, so those to come stay whole. */
void yk_domain_tidy(struct yk_domain *domain)
{
    uint32_t count = domain->constraint_count;
    domain->constraint_count = 0;
    for (uint32_t i = 0; i < count; i++)
        yk_domain_constrain(domain, &domain->constraints[i].form, domain->constraints[i].range);
}

void yk_domain_replace(struct yk_domain *domain, uint32_t variable, const struct yk_form *value)
{
    for (uint32_t i = 0; i < domain->constraint_count; i++)
        yk_form_replace(domain, &domain->constraints[i].form, variable, value);
    yk_domain_tidy(domain);
    yk_domain_constrain(domain, value,
                        (struct yk_range){domain->lows[variable], domain->highs[variable]});
}
