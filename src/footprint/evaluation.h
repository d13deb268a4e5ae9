/* Evaluates terms, for one slab of one launch, as linear forms of its ids and loop counters.
 *
 * All that is not linear (a guard, a minimum, a wrap-around) comes down to asking whether a form is
 * negative. Where the answer differs from point to point, the evaluation takes one side as a
 * constraint, and a later path takes the other. With forks forbidden there is one path, on which
 * such a term becomes a new variable with a range, and the domain counts as widened. */
#ifndef YK_FOOTPRINT_EVALUATION_H
#define YK_FOOTPRINT_EVALUATION_H

#include "footprint/domain.h"
#include "footprint/formulas.h"

enum { YK_MAX_REPLACEMENTS = 6 };

/* No loop has more rounds. */
#define YK_MOST_ROUNDS ((yk_wide)1 << 62)

enum yk_truth { YK_NO, YK_YES, YK_MAYBE };

struct yk_term_value {
    struct yk_form form; /* equal to the term, modulo its bits */
    enum yk_truth truth; /* of a term of one bit */
};

struct yk_evaluation {
    const struct yk_formulas *formulas;
    const struct yk_launch *launch;
    struct yk_form ids[3][3]; /* global, local and group, by dimension */
    bool has_groups;          /* of a known size, which divides the slab */
    struct yk_domain slab, domain;

    struct yk_term_value *values;
    uint32_t *stamps; /* the path for which each value holds */
    uint32_t path;
    uint32_t steps_left;

    bool may_fork;
    uint32_t forks_taken;
    uint64_t forks; /* a bit for the side taken at each */

    uint32_t replacement_count;
    struct yk_replacement {
        uint32_t variable;
        struct yk_form value;
    } replacements[YK_MAX_REPLACEMENTS];
};

void yk_evaluation_begin(struct yk_evaluation *evaluation, const struct yk_formulas *formulas,
                         const struct yk_launch *launch, struct yk_slab slab);
void yk_evaluation_end(struct yk_evaluation *evaluation);

void yk_evaluation_first_path(struct yk_evaluation *evaluation, bool may_fork);
bool yk_evaluation_next_path(struct yk_evaluation *evaluation);

/* The form lasts until the next path. */
const struct yk_form *yk_evaluate(struct yk_evaluation *evaluation, uint32_t term);

/* A `wish` other than YK_MAYBE says that points with the other answer are of no interest, so they
 * may be dropped without a fork. */
enum yk_truth yk_evaluate_truth(struct yk_evaluation *evaluation, uint32_t term,
                                enum yk_truth wish);

/* Makes `number` equal to the term, not just modulo its bits, and returns its range. */
struct yk_range yk_evaluate_number(struct yk_evaluation *evaluation, uint32_t term, bool is_signed,
                                   struct yk_form *number);

/* Round k of a loop passes its test if k * step < distance; the step is positive. False if the loop
 * may wrap around, or its step varies. */
bool yk_evaluate_distance(struct yk_evaluation *evaluation, const struct yk_term *trips,
                          struct yk_form *distance, int64_t *step);

/* The rest is for the evaluation's own files. */

struct yk_range yk_range_of_bits(uint32_t bits, bool is_signed);

/* Brings the form up to date with the domain's variables, and returns its range. */
struct yk_range yk_evaluation_refresh(struct yk_evaluation *evaluation, struct yk_form *form);

/* Turns a form modulo `bits` into a number. */
struct yk_range yk_evaluation_unwrap(struct yk_evaluation *evaluation, struct yk_form *form,
                                     uint32_t bits, bool is_signed);

enum yk_truth yk_evaluation_fork(struct yk_evaluation *evaluation, enum yk_truth wish);
enum yk_truth yk_evaluation_is_at_least(struct yk_evaluation *evaluation,
                                        const struct yk_form *form, yk_wide least,
                                        enum yk_truth wish);

/* Makes `form` a value of which only the range is known. */
void yk_evaluation_widen(struct yk_evaluation *evaluation, struct yk_range range,
                         struct yk_form *form);

/* Rounds down; the divisor is positive. */
void yk_evaluation_divide(struct yk_evaluation *evaluation, const struct yk_form *dividend,
                          int64_t divisor, struct yk_form *quotient, struct yk_form *remainder);

void yk_evaluate_arithmetic(struct yk_evaluation *evaluation, const struct yk_term *term,
                            struct yk_form *result);
enum yk_truth yk_evaluate_condition(struct yk_evaluation *evaluation, const struct yk_term *term,
                                    enum yk_truth wish);
void yk_evaluate_trips(struct yk_evaluation *evaluation, const struct yk_term *term,
                       struct yk_form *result);

#endif
