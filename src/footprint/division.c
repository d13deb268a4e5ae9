/* Division of a form by a constant, which stays exact by making its results variables. */
#include "footprint/evaluation.h"

/* Makes the quotient and the remainder of `rest` variables, in the place of one of its own. */
static bool change_variables(struct yk_evaluation *evaluation, const struct yk_form *rest,
                             int64_t divisor, const struct yk_form *quotient,
                             const struct yk_form *remainder)
{
    YK_FORM_EACH (variable, rest->used) {
        int64_t sign = rest->factors[variable];
        if ((sign != 1 && sign != -1) || evaluation->replacement_count == YK_MAX_REPLACEMENTS)
            continue;
        struct yk_replacement *replacement =
            &evaluation->replacements[evaluation->replacement_count++];
        replacement->variable = variable;
        yk_form_set(&replacement->value, 0);
        yk_form_add(&evaluation->domain, &replacement->value, rest, -sign);
        yk_form_set_factor(&replacement->value, variable, 0);
        yk_form_add(&evaluation->domain, &replacement->value, quotient, sign * divisor);
        yk_form_add(&evaluation->domain, &replacement->value, remainder, sign);
        yk_domain_replace(&evaluation->domain, variable, &replacement->value);
        return true;
    }
    return false;
}

/* Divides a form of which no factor is a multiple of the divisor, and leaves the remainder. */
static void divide_rest(struct yk_evaluation *evaluation, struct yk_form *rest, int64_t divisor,
                        struct yk_form *quotient)
{
    struct yk_domain *domain = &evaluation->domain;
    struct yk_range range = yk_domain_range(domain, rest);
    struct yk_range whole = {yk_wide_floor(range.low, divisor), yk_wide_floor(range.high, divisor)};
    if (whole.high == whole.low + 1 && evaluation->may_fork) {
        enum yk_truth is_high =
            yk_evaluation_is_at_least(evaluation, rest, whole.high * divisor, YK_MAYBE);
        whole.low += is_high == YK_YES;
        whole.high -= is_high == YK_NO;
    }
    if (whole.low == whole.high) {
        yk_form_set(quotient, whole.low);
        rest->constant -= whole.low * divisor;
        return;
    }
    struct yk_form remainder;
    yk_domain_add_variable(domain, whole, quotient);
    yk_domain_add_variable(domain, (struct yk_range){0, divisor - 1}, &remainder);
    if (!change_variables(evaluation, rest, divisor, quotient, &remainder)) {
        struct yk_form error;
        yk_form_copy(&error, rest);
        yk_form_add(domain, &error, quotient, -divisor);
        yk_form_add(domain, &error, &remainder, -1);
        yk_domain_constrain(domain, &error, (struct yk_range){0, 0});
    }
    yk_form_copy(rest, &remainder);
}

void yk_evaluation_divide(struct yk_evaluation *evaluation, const struct yk_form *dividend,
                          int64_t divisor, struct yk_form *quotient, struct yk_form *remainder)
{
    yk_form_copy(remainder, dividend);
    yk_evaluation_refresh(evaluation, remainder);
    yk_form_set(quotient, 0);
    YK_FORM_EACH (variable, remainder->used) {
        if (remainder->factors[variable] % divisor)
            continue;
        yk_form_set_factor(quotient, variable, remainder->factors[variable] / divisor);
        yk_form_set_factor(remainder, variable, 0);
    }
    struct yk_form more;
    divide_rest(evaluation, remainder, divisor, &more);
    yk_form_add(&evaluation->domain, quotient, &more, 1);
}
