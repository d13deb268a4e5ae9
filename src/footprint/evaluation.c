#include "footprint/evaluation.h"

#include "base/alloc.h"

enum { MOST_FORKS = 24, MOST_STEPS = 40000 };

/* The stamp of a value that holds on every path. */
#define SETTLED UINT32_MAX

struct yk_range yk_range_of_bits(uint32_t bits, bool is_signed)
{
    yk_wide count = (yk_wide)1 << bits, low = is_signed ? -(count >> 1) : 0;
    return (struct yk_range){low, low + count - 1};
}

struct yk_range yk_evaluation_refresh(struct yk_evaluation *evaluation, struct yk_form *form)
{
    if (!form->used)
        return (struct yk_range){form->constant, form->constant};
    for (uint32_t i = 0; i < evaluation->replacement_count; i++) {
        const struct yk_replacement *replacement = &evaluation->replacements[i];
        yk_form_replace(&evaluation->domain, form, replacement->variable, &replacement->value);
    }
    yk_form_fold(&evaluation->domain, form);
    return yk_domain_range(&evaluation->domain, form);
}

enum yk_truth yk_evaluation_fork(struct yk_evaluation *evaluation, enum yk_truth wish)
{
    if (wish != YK_MAYBE)
        return wish;
    if (!evaluation->may_fork || evaluation->forks_taken == MOST_FORKS ||
        evaluation->domain.is_empty || evaluation->domain.is_lost) {
        evaluation->domain.is_widened = true;
        return YK_MAYBE;
    }
    uint32_t fork = evaluation->forks_taken++;
    return evaluation->forks >> fork & 1 ? YK_YES : YK_NO;
}

enum yk_truth yk_evaluation_is_at_least(struct yk_evaluation *evaluation,
                                        const struct yk_form *form, yk_wide least,
                                        enum yk_truth wish)
{
    struct yk_form fresh;
    yk_form_copy(&fresh, form);
    struct yk_range range = yk_evaluation_refresh(evaluation, &fresh);
    if (range.low >= least || range.high < least)
        return range.low >= least ? YK_YES : YK_NO;
    enum yk_truth side = yk_evaluation_fork(evaluation, wish);
    if (side != YK_MAYBE)
        yk_domain_constrain(&evaluation->domain, &fresh,
                            side == YK_YES ? (struct yk_range){least, YK_ENDLESS}
                                           : (struct yk_range){-YK_ENDLESS, least - 1});
    return side;
}

void yk_evaluation_widen(struct yk_evaluation *evaluation, struct yk_range range,
                         struct yk_form *form)
{
    evaluation->domain.is_widened = true;
    if (range.high - range.low > UINT64_MAX)
        range = yk_range_of_bits(64, true); /* the same, modulo any term's bits */
    yk_domain_add_variable(&evaluation->domain, range, form);
}

struct yk_range yk_evaluation_unwrap(struct yk_evaluation *evaluation, struct yk_form *form,
                                     uint32_t bits, bool is_signed)
{
    struct yk_range all = yk_range_of_bits(bits, is_signed);
    struct yk_range range = yk_evaluation_refresh(evaluation, form);
    if (range.low >= all.low && range.high <= all.high)
        return range;
    yk_wide period = (yk_wide)1 << bits;
    yk_wide first = (range.low - all.low) >> bits, last = (range.high - all.low) >> bits;
    enum yk_truth is_last = first == last ? YK_YES : YK_MAYBE;
    if (last == first + 1)
        is_last = yk_evaluation_is_at_least(evaluation, form, all.low + last * period, YK_MAYBE);
    if (is_last == YK_MAYBE) {
        yk_evaluation_widen(evaluation, all, form);
        return all;
    }
    form->constant -= (is_last == YK_YES ? last : first) * period;
    range = yk_evaluation_refresh(evaluation, form);
    range = (struct yk_range){YK_MAX(range.low, all.low), YK_MIN(range.high, all.high)};
    evaluation->domain.is_empty |= range.low > range.high;
    return range.low > range.high ? all : range;
}

struct yk_range yk_evaluate_number(struct yk_evaluation *evaluation, uint32_t term, bool is_signed,
                                   struct yk_form *number)
{
    yk_form_copy(number, yk_evaluate(evaluation, term));
    return yk_evaluation_unwrap(evaluation, number, evaluation->formulas->terms[term].bits,
                                is_signed);
}

static bool read_argument(const struct yk_launch *launch, const struct yk_term *term,
                          uint64_t *value)
{
    uint64_t index = term->value >> 32, at = term->value & UINT32_MAX, bytes = term->bits / 8;
    if (index >= launch->argument_count || launch->arguments[index].kind != YK_ARGUMENT_VALUE ||
        at + bytes > launch->arguments[index].number)
        return false;
    for (uint64_t i = 0; i < index; i++)
        at += launch->arguments[i].kind == YK_ARGUMENT_VALUE ? launch->arguments[i].number : 0;
    *value = 0;
    for (uint64_t i = 0; i < bytes; i++)
        *value |= (uint64_t)launch->values.data[at + i] << 8 * i;
    return true;
}

static void evaluate_geometry(struct yk_evaluation *evaluation, const struct yk_term *term,
                              struct yk_form *result)
{
    const struct yk_launch *launch = evaluation->launch;
    bool exists = term->value < launch->dimensions, is_id = term->kind <= YK_TERM_GROUP_ID;
    uint64_t global = exists ? launch->global[term->value] : 1;
    uint64_t local = exists ? launch->local[term->value] : 1;
    if (term->value == YK_NO_DIMENSION)
        yk_evaluation_widen(evaluation, (struct yk_range){0, 1}, result);
    else if (term->kind == YK_TERM_GLOBAL_OFFSET)
        yk_form_set(result, exists ? launch->offset[term->value] : 0);
    else if (term->kind == YK_TERM_GLOBAL_SIZE)
        yk_form_set(result, global);
    else if (!exists)
        yk_form_set(result, !is_id);
    else if (term->kind == YK_TERM_ENQUEUED_SIZE && local > 0)
        yk_form_set(result, local);
    else if (term->kind != YK_TERM_GLOBAL_ID && !evaluation->has_groups)
        yk_evaluation_widen(evaluation, (struct yk_range){!is_id, YK_MAX(global, local) - is_id},
                            result);
    else if (is_id)
        yk_form_copy(result, &evaluation->ids[term->kind - YK_TERM_GLOBAL_ID][term->value]);
    else
        yk_form_set(result, term->kind == YK_TERM_GROUP_COUNT ? global / local : local);
}

static void evaluate_leaf(struct yk_evaluation *evaluation, const struct yk_term *term,
                          struct yk_form *result)
{
    uint64_t value = term->value;
    if (term->kind == YK_TERM_CONSTANT ||
        (term->kind == YK_TERM_ARGUMENT && read_argument(evaluation->launch, term, &value)))
        yk_form_set(result, yk_bits_signed(value, term->bits));
    else if (term->kind == YK_TERM_COUNTER)
        yk_domain_add_variable(&evaluation->domain, (struct yk_range){0, YK_MOST_ROUNDS}, result);
    else if (term->kind == YK_TERM_DIMENSIONS)
        yk_form_set(result, evaluation->launch->dimensions);
    else if (term->kind >= YK_TERM_GLOBAL_ID)
        evaluate_geometry(evaluation, term, result);
    else
        yk_evaluation_widen(evaluation, yk_range_of_bits(term->bits, true), result);
}

static bool is_known(const struct yk_evaluation *evaluation, uint32_t term)
{
    return evaluation->stamps[term] == SETTLED || evaluation->stamps[term] == evaluation->path;
}

static bool take_step(struct yk_evaluation *evaluation)
{
    if (evaluation->steps_left == 0)
        evaluation->domain.is_lost = true;
    else
        evaluation->steps_left--;
    return !evaluation->domain.is_lost && !evaluation->domain.is_empty;
}

enum yk_truth yk_evaluate_truth(struct yk_evaluation *evaluation, uint32_t term, enum yk_truth wish)
{
    struct yk_term_value *value = &evaluation->values[term];
    if (is_known(evaluation, term) && (value->truth != YK_MAYBE || wish == YK_MAYBE))
        return value->truth;
    if (!take_step(evaluation))
        return YK_MAYBE;
    enum yk_truth truth =
        yk_evaluate_condition(evaluation, &evaluation->formulas->terms[term], wish);
    evaluation->stamps[term] = evaluation->path;
    return value->truth = truth;
}

const struct yk_form *yk_evaluate(struct yk_evaluation *evaluation, uint32_t term)
{
    const struct yk_term *node = &evaluation->formulas->terms[term];
    struct yk_form *form = &evaluation->values[term].form;
    if (node->bits == 1) {
        enum yk_truth truth = yk_evaluate_truth(evaluation, term, YK_MAYBE);
        if (truth == YK_MAYBE)
            yk_evaluation_widen(evaluation, (struct yk_range){0, 1}, form);
        else
            yk_form_set(form, truth);
        return form;
    }
    if (is_known(evaluation, term))
        return form;
    if (!take_step(evaluation))
        yk_form_set(form, 0);
    else if (yk_term_operand_count(node->kind) == 0)
        evaluate_leaf(evaluation, node, form);
    else if (node->kind == YK_TERM_TRIPS)
        yk_evaluate_trips(evaluation, node, form);
    else
        yk_evaluate_arithmetic(evaluation, node, form);
    evaluation->stamps[term] = evaluation->path;
    return form;
}

static void begin_path(struct yk_evaluation *evaluation)
{
    evaluation->path++;
    evaluation->forks_taken = 0;
    evaluation->replacement_count = 0;
    yk_domain_copy(&evaluation->domain, &evaluation->slab);
}

void yk_evaluation_first_path(struct yk_evaluation *evaluation, bool may_fork)
{
    evaluation->may_fork = may_fork;
    evaluation->forks = 0;
    begin_path(evaluation);
}

bool yk_evaluation_next_path(struct yk_evaluation *evaluation)
{
    uint32_t count = evaluation->forks_taken;
    while (count > 0 && evaluation->forks >> (count - 1) & 1)
        count--;
    if (count == 0)
        return false;
    evaluation->forks = (evaluation->forks & yk_bits_mask(count)) | UINT64_C(1) << (count - 1);
    begin_path(evaluation);
    return true;
}

static void lay_out_dimension(struct yk_evaluation *evaluation, uint32_t dimension,
                              struct yk_slab slab, bool by_groups)
{
    const struct yk_launch *launch = evaluation->launch;
    struct yk_form *global = &evaluation->ids[0][dimension];
    struct yk_form *local = &evaluation->ids[1][dimension], *group = &evaluation->ids[2][dimension];
    struct yk_range ids = {0, (yk_wide)launch->global[dimension] - 1};
    if (dimension == slab.dimension)
        ids = (struct yk_range){slab.first, (yk_wide)slab.first + slab.count - 1};
    if (by_groups) {
        int64_t size = (int64_t)launch->local[dimension];
        struct yk_range groups = {yk_wide_floor(ids.low, size), yk_wide_floor(ids.high, size)};
        yk_domain_add_variable(&evaluation->slab, groups, group);
        yk_domain_add_variable(&evaluation->slab, (struct yk_range){0, size - 1}, local);
        yk_form_copy(global, local);
        yk_form_add(&evaluation->slab, global, group, size);
    } else {
        yk_domain_add_variable(&evaluation->slab, ids, global);
    }
    global->constant += launch->offset[dimension];
}

static bool has_groups(const struct yk_launch *launch, struct yk_slab slab)
{
    for (uint32_t i = 0; i < launch->dimensions; i++) {
        uint64_t size = launch->local[i];
        if (size == 0 || size > INT32_MAX || launch->global[i] % size ||
            (i == slab.dimension && (slab.first % size || slab.count % size)))
            return false;
    }
    return true;
}

static void lay_out_slab(struct yk_evaluation *evaluation, struct yk_slab slab)
{
    const struct yk_formulas *formulas = evaluation->formulas;
    struct yk_domain *domain = &evaluation->slab;
    domain->is_empty = domain->is_widened = domain->is_lost = false;
    domain->variable_count = domain->constraint_count = 0;
    evaluation->has_groups = has_groups(evaluation->launch, slab);
    uint32_t by_groups = 0;
    for (uint32_t i = 0; i < formulas->term_count && evaluation->has_groups; i++)
        if (formulas->terms[i].kind == YK_TERM_LOCAL_ID ||
            formulas->terms[i].kind == YK_TERM_GROUP_ID)
            by_groups |= 1U << formulas->terms[i].value;
    for (uint32_t i = 0; i < evaluation->launch->dimensions; i++)
        lay_out_dimension(evaluation, i, slab, by_groups >> i & 1);
}

static bool may_settle(const struct yk_evaluation *evaluation, const struct yk_term *term)
{
    for (uint32_t i = 0; i < yk_term_operand_count(term->kind); i++)
        if (evaluation->stamps[term->operands[i]] != SETTLED)
            return false;
    return term->kind != YK_TERM_DATA && term->kind != YK_TERM_COUNTER &&
           term->kind != YK_TERM_TRIPS;
}

/* Most terms are linear all over the slab, and need evaluating only once. */
static void settle(struct yk_evaluation *evaluation)
{
    const struct yk_domain *domain = &evaluation->domain;
    yk_evaluation_first_path(evaluation, false);
    for (uint32_t i = 0; i < evaluation->formulas->term_count; i++) {
        const struct yk_term *term = &evaluation->formulas->terms[i];
        if (!may_settle(evaluation, term))
            continue;
        if (term->bits == 1)
            yk_evaluate_truth(evaluation, i, YK_MAYBE);
        else
            yk_evaluate(evaluation, i);
        if (domain->is_widened || domain->is_lost || domain->is_empty ||
            domain->variable_count != evaluation->slab.variable_count)
            begin_path(evaluation);
        else
            evaluation->stamps[i] = SETTLED;
    }
}

void yk_evaluation_begin(struct yk_evaluation *evaluation, const struct yk_formulas *formulas,
                         const struct yk_launch *launch, struct yk_slab slab)
{
    size_t capacity = 0;
    evaluation->formulas = formulas;
    evaluation->launch = launch;
    evaluation->values =
        yk_grow(NULL, &capacity, formulas->term_count + 1, sizeof *evaluation->values);
    evaluation->stamps = yk_alloc_array(formulas->term_count + 1, sizeof *evaluation->stamps);
    evaluation->path = 0;
    evaluation->steps_left = MOST_STEPS;
    lay_out_slab(evaluation, slab);
    settle(evaluation);
}

void yk_evaluation_end(struct yk_evaluation *evaluation)
{
    free(evaluation->values);
    free(evaluation->stamps);
}
