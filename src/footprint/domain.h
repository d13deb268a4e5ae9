/* A set of integer points: a box of variables, cut by linear constraints. */
#ifndef YK_FOOTPRINT_DOMAIN_H
#define YK_FOOTPRINT_DOMAIN_H

#include <stdbool.h>
#include <stdint.h>

__extension__ typedef __int128 yk_wide;

/* Beyond every value that a form is taken to have. */
#define YK_ENDLESS ((yk_wide)1 << 120)

enum { YK_MAX_VARIABLES = 22, YK_MAX_CONSTRAINTS = 12 };

struct yk_range {
    yk_wide low, high; /* inclusive */
};

/* The constant plus each variable times its factor. */
struct yk_form {
    yk_wide constant;
    uint32_t used; /* a bit for each factor that is not zero; the others are not to be read */
    int64_t factors[YK_MAX_VARIABLES];
};

#define YK_FORM_EACH(variable, used)                                                               \
    for (uint32_t rest_##variable = (used), variable;                                              \
         rest_##variable && ((variable) = (uint32_t)__builtin_ctz(rest_##variable), true);         \
         rest_##variable &= rest_##variable - 1)

/* The form has no constant, two variables or more, no common divisor, and a positive first factor.
 */
struct yk_constraint {
    struct yk_form form;
    struct yk_range range;
};

struct yk_domain {
    bool is_empty;
    bool is_widened; /* it may have points that stand for nothing */
    bool is_lost;    /* room or digits ran out, and nothing else here can be trusted */
    uint32_t variable_count, constraint_count;
    int64_t lows[YK_MAX_VARIABLES], highs[YK_MAX_VARIABLES];
    struct yk_constraint constraints[YK_MAX_CONSTRAINTS];
};

/* These round down and up. The divisor is not zero. */
yk_wide yk_wide_floor(yk_wide dividend, yk_wide divisor);
yk_wide yk_wide_ceiling(yk_wide dividend, yk_wide divisor);
uint64_t yk_common_divisor(uint64_t a, uint64_t b);

static inline uint64_t yk_magnitude(int64_t value)
{
    return value < 0 ? -(uint64_t)value : (uint64_t)value;
}

static inline bool yk_wide_is_narrow(yk_wide value)
{
    return value > INT64_MIN && value <= INT64_MAX;
}

static inline void yk_form_set(struct yk_form *form, yk_wide constant)
{
    form->constant = constant;
    form->used = 0;
}

static inline int64_t yk_form_factor(const struct yk_form *form, uint32_t variable)
{
    return form->used >> variable & 1 ? form->factors[variable] : 0;
}

static inline void yk_form_set_factor(struct yk_form *form, uint32_t variable, int64_t factor)
{
    form->factors[variable] = factor;
    form->used = (form->used & ~(1U << variable)) | (uint32_t)(factor != 0) << variable;
}

static inline void yk_form_copy(struct yk_form *to, const struct yk_form *from)
{
    to->constant = from->constant;
    to->used = from->used;
    YK_FORM_EACH (variable, from->used)
        to->factors[variable] = from->factors[variable];
}

/* sum += factor * addend, modulo 2 to the `bits`. */
void yk_form_add_wrapping(struct yk_form *sum, const struct yk_form *addend, uint64_t factor,
                          uint32_t bits);

/* The same, exactly. */
void yk_form_add(struct yk_domain *domain, struct yk_form *sum, const struct yk_form *addend,
                 int64_t factor);

/* Puts `value` in the place of the variable. */
void yk_form_replace(struct yk_domain *domain, struct yk_form *form, uint32_t variable,
                     const struct yk_form *value);

/* Moves the variables that have only one value into the constant. */
void yk_form_fold(struct yk_domain *domain, struct yk_form *form);

void yk_domain_copy(struct yk_domain *to, const struct yk_domain *from);

/* Makes `form` a new variable of that range. */
void yk_domain_add_variable(struct yk_domain *domain, struct yk_range range, struct yk_form *form);

/* Of the variables in `used` alone, and without the constant or the constraints. */
struct yk_range yk_domain_box_range(const struct yk_domain *domain, const struct yk_form *form,
                                    uint32_t used);

/* Holds every value of the form. */
struct yk_range yk_domain_range(const struct yk_domain *domain, const struct yk_form *form);

/* Keeps the points at which the form lies in the range. */
void yk_domain_constrain(struct yk_domain *domain, const struct yk_form *form,
                         struct yk_range range);

/* Restates the constraints for the box as it now is, and drops those that it meets. */
void yk_domain_tidy(struct yk_domain *domain);

/* Describes the same points with `value`, a form of other variables, in the place of one. */
void yk_domain_replace(struct yk_domain *domain, uint32_t variable, const struct yk_form *value);

#endif
