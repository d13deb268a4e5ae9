#include "footprint/formulas.h"

#include "base/alloc.h"

static bool is_leaf_well_formed(const struct yk_formulas *formulas, const struct yk_term *term)
{
    switch (term->kind) {
    case YK_TERM_CONSTANT:
        return term->value <= yk_bits_mask(term->bits);
    case YK_TERM_DATA:
        return true;
    case YK_TERM_ARGUMENT:
        return term->value >> 32 < formulas->parameter_count && term->bits % 8 == 0;
    case YK_TERM_IS_NULL:
        return term->value < formulas->parameter_count && term->bits == 1;
    case YK_TERM_COUNTER:
    case YK_TERM_DIMENSIONS:
        return term->bits == 64;
    default:
        return term->value <= YK_NO_DIMENSION && term->bits == 64;
    }
}

static bool do_operands_agree(const struct yk_term *terms, const struct yk_term *term)
{
    const struct yk_term *a = &terms[term->operands[0]], *b = &terms[term->operands[1]];
    const struct yk_term *c = &terms[term->operands[2]];
    switch (term->kind) {
    case YK_TERM_TRUNCATE:
        return term->bits < a->bits && term->bits > 1;
    case YK_TERM_ZERO_EXTEND:
    case YK_TERM_SIGN_EXTEND:
        return term->bits > a->bits;
    case YK_TERM_EQUAL:
    case YK_TERM_LESS:
        return term->bits == 1 && a->bits == b->bits;
    case YK_TERM_BELOW_TRIPS:
    case YK_TERM_UP_TO_TRIPS:
        return term->bits == 1 && a->kind == YK_TERM_COUNTER && b->kind == YK_TERM_TRIPS;
    case YK_TERM_SELECT:
        return a->bits == 1 && b->bits == term->bits && c->bits == term->bits;
    case YK_TERM_TRIPS:
        return term->bits == 64 && a->bits == b->bits && a->bits <= c->bits;
    default:
        return term->bits > 1 && a->bits == term->bits && b->bits == term->bits;
    }
}

static bool is_term_well_formed(const struct yk_formulas *formulas, uint32_t index, uint8_t *depths)
{
    const struct yk_term *term = &formulas->terms[index];
    if (term->kind >= YK_TERM_KIND_COUNT || term->bits < 1 || term->bits > 64)
        return false;
    uint32_t count = yk_term_operand_count(term->kind), depth = 0;
    for (uint32_t i = 0; i < 3; i++) {
        if (i < count ? term->operands[i] >= index : term->operands[i] != 0)
            return false;
        if (i < count)
            depth = YK_MAX(depth, depths[term->operands[i]] + 1U);
    }
    depths[index] = (uint8_t)depth;
    return depth <= YK_MAX_TERM_DEPTH &&
           (count ? do_operands_agree(formulas->terms, term) : is_leaf_well_formed(formulas, term));
}

static bool is_term_of(const struct yk_formulas *formulas, uint32_t term, uint32_t bits)
{
    return term < formulas->term_count && formulas->terms[term].bits == bits;
}

static bool is_site_well_formed(const struct yk_formulas *formulas, const struct yk_site *site)
{
    return site->argument < formulas->parameter_count &&
           formulas->parameters[site->argument].is_buffer && site->kind <= YK_PATTERN_MUST_WRITE &&
           site->precision <= YK_PRECISION_UNKNOWN && is_term_of(formulas, site->offset, 64) &&
           is_term_of(formulas, site->guard, 1) && site->bytes > 0 &&
           site->bytes <= YK_MAX_SITE_BYTES && site->grain <= YK_MAX_GRAIN &&
           __builtin_popcount(site->grain) == 1 && site->bytes % site->grain == 0;
}

bool yk_formulas_are_well_formed(const struct yk_formulas *formulas)
{
    uint8_t depths[YK_MAX_TERMS];
    if (formulas->term_count > YK_MAX_TERMS || formulas->site_count > YK_MAX_SITES ||
        formulas->loop_count > YK_MAX_LOOPS || formulas->loop_count == 0)
        return false;
    for (uint32_t i = 0; i < formulas->term_count; i++)
        if (!is_term_well_formed(formulas, i, depths))
            return false;
    for (uint32_t i = 0; i < formulas->site_count; i++)
        if (!is_site_well_formed(formulas, &formulas->sites[i]) ||
            (i > 0 && formulas->sites[i].argument < formulas->sites[i - 1].argument))
            return false;
    for (uint32_t i = 0; i < formulas->loop_count; i++)
        if (formulas->loops[i].parent >= YK_MAX(i, 1) ||
            !is_term_of(formulas, formulas->loops[i].runs, 1))
            return false;
    return true;
}
