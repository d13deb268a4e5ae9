#include "base/alloc.h"
#include "footprint/cover.h"
#include "footprint/evaluation.h"

#include <string.h>

enum {
    MOST_PATHS = 48,       /* of one site */
    STEPS_FOR_BOX = 20,    /* about what one costs, in terms evaluated */
    STEPS_TO_FORK = 24000, /* with fewer left, each site gets one path */
};

struct survey {
    struct yk_evaluation evaluation;
    struct yk_shapes shapes;
    uint64_t size;
    bool is_unbounded; /* a write may be anywhere */
};

static void note_grain(struct survey *survey, const struct yk_site *site,
                       const struct yk_form *offset)
{
    uint64_t bits = survey->shapes.grain | site->grain | (uint64_t)offset->constant;
    YK_FORM_EACH (variable, offset->used)
        bits |= (uint64_t)offset->factors[variable];
    if (site->kind != YK_PATTERN_READ)
        survey->shapes.grain = survey->evaluation.domain.is_lost ? 1 : (uint32_t)(bits & -bits);
}

static void touch_all(struct survey *survey, bool writes)
{
    struct yk_shape shape = {.access = writes ? YK_ACCESS_UPDATE : YK_ACCESS_READ};
    yk_shape_span(&shape, &(struct yk_axis){1, survey->size}, 1);
    yk_shapes_add(&survey->shapes, shape);
    survey->is_unbounded |= writes;
}

static void follow_path(struct survey *survey, const struct yk_site *site)
{
    static const enum yk_access accesses[] = {[YK_PATTERN_READ] = YK_ACCESS_READ,
                                              [YK_PATTERN_MAY_WRITE] = YK_ACCESS_UPDATE,
                                              [YK_PATTERN_MUST_WRITE] = YK_ACCESS_OVERWRITE};
    struct yk_evaluation *evaluation = &survey->evaluation;
    struct yk_domain *domain = &evaluation->domain;
    enum yk_truth happens = yk_evaluate_truth(evaluation, site->guard, YK_YES);
    if (!domain->is_lost && (happens == YK_NO || domain->is_empty))
        return;
    domain->is_widened |= happens == YK_MAYBE;

    struct yk_form address, byte;
    yk_form_copy(&address, yk_evaluate(evaluation, site->offset));
    yk_evaluation_refresh(evaluation, &address);
    note_grain(survey, site, &address);
    bool writes = site->kind != YK_PATTERN_READ;
    if (site->precision == YK_PRECISION_UNKNOWN) {
        touch_all(survey, writes);
        return;
    }
    struct yk_range range = yk_evaluation_unwrap(evaluation, &address, 64, true);
    yk_domain_add_variable(domain, (struct yk_range){0, site->bytes - 1}, &byte);
    yk_form_add(domain, &address, &byte, 1);
    if (domain->is_lost) {
        touch_all(survey, writes);
    } else if (!domain->is_empty) {
        /* Nothing but a value that was given up on spans 32 bits and both ends of the buffer. */
        survey->is_unbounded |= writes && domain->is_widened &&
                                range.high - range.low >= UINT32_MAX && range.low <= 0 &&
                                range.high >= survey->size;
        uint32_t boxes =
            yk_cover(domain, &address, survey->size, accesses[site->kind], &survey->shapes);
        evaluation->steps_left -= YK_MIN(evaluation->steps_left, boxes * STEPS_FOR_BOX);
    }
}

static bool follow_each_path(struct survey *survey, const struct yk_site *site)
{
    struct yk_evaluation *evaluation = &survey->evaluation;
    yk_evaluation_first_path(evaluation, true);
    for (uint32_t i = 0; i < MOST_PATHS && evaluation->steps_left > STEPS_TO_FORK; i++) {
        follow_path(survey, site);
        if (!yk_evaluation_next_path(evaluation))
            return true;
    }
    return false;
}

/* Paths that were followed before the forks ran out stay: each is within the last, wide one. */
static void survey_site(struct survey *survey, const struct yk_site *site)
{
    if (follow_each_path(survey, site))
        return;
    yk_evaluation_first_path(&survey->evaluation, false);
    follow_path(survey, site);
}

const char *yk_footprint_touches(const struct yk_footprint *footprint,
                                 const struct yk_launch *launch, const uint64_t *sizes,
                                 struct yk_slab slab, struct yk_touches *touches)
{
    const struct yk_formulas *formulas = footprint->formulas;
    bool agrees = formulas->parameter_count == launch->argument_count;
    struct survey survey;
    survey.is_unbounded = false;
    yk_evaluation_begin(&survey.evaluation, formulas, launch, slab);
    const struct yk_site *site = formulas->sites, *end = site + formulas->site_count;
    for (uint32_t i = 0; i < launch->argument_count; i++) {
        bool has_bytes = launch->arguments[i].kind == YK_ARGUMENT_BUFFER && sizes[i] > 0;
        survey.shapes.count = 0;
        survey.size = has_bytes ? sizes[i] : 0;
        bool is_foreseen = agrees && formulas->parameters[i].is_buffer;
        survey.shapes.grain = is_foreseen ? YK_MAX_GRAIN : 1;
        if (has_bytes && !is_foreseen)
            touch_all(&survey, true);
        for (; site != end && site->argument == i; site++)
            if (has_bytes && agrees)
                survey_site(&survey, site);
        yk_shapes_finish(&survey.shapes, i, touches);
    }
    yk_evaluation_end(&survey.evaluation);
    if (footprint->obstacle)
        return footprint->obstacle;
    if (!agrees)
        return "the analysis saw other parameters than the driver";
    return survey.is_unbounded ? "with these sizes and arguments, a write may be anywhere" : NULL;
}

uint64_t yk_footprint_unread_arguments(const struct yk_footprint *footprint)
{
    const struct yk_formulas *formulas = footprint->formulas;
    uint64_t unread = UINT64_MAX;
    for (uint32_t i = 0; i < formulas->term_count; i++) {
        uint64_t argument = formulas->terms[i].value >> 32;
        if (formulas->terms[i].kind == YK_TERM_ARGUMENT && argument < 8 * sizeof unread)
            unread &= ~(UINT64_C(1) << argument);
    }
    return unread;
}
