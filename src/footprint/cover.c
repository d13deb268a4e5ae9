/* A box is a shape, so the work lies in getting rid of the constraints. Variables that only ever
 * appear together are fused, those that the address ignores are projected away, and a ragged edge
 * is split off. What is left after that is dropped, which widens the domain. */
#include "footprint/cover.h"

#include "base/alloc.h"

enum { MOST_BOXES = 24, MOST_DEPTH = 8, MOST_ROUNDS = 16, RAGGED_VALUES = 2 };

struct covering {
    uint64_t size;
    enum yk_access access;
    struct yk_shapes *shapes;
    uint32_t boxes;
};

static yk_wide values_of(const struct yk_domain *domain, uint32_t variable)
{
    return (yk_wide)domain->highs[variable] - domain->lows[variable] + 1;
}

/* Whether `fine + times * coarse` is all that the forms ever see of the two, and has no holes. */
static bool may_fuse(const struct yk_domain *domain, const struct yk_form *address, uint32_t fine,
                     uint32_t coarse, int64_t times)
{
    if (yk_magnitude(times) > values_of(domain, fine))
        return false;
    for (uint32_t i = 0; i <= domain->constraint_count; i++) {
        const struct yk_form *form =
            i < domain->constraint_count ? &domain->constraints[i].form : address;
        if ((yk_wide)yk_form_factor(form, fine) * times != yk_form_factor(form, coarse))
            return false;
    }
    return true;
}

static bool fuse(struct yk_domain *domain, struct yk_form *address, const struct yk_form *form)
{
    YK_FORM_EACH (fine, form->used) {
        YK_FORM_EACH (coarse, form->used & ~(1U << fine)) {
            int64_t times = form->factors[coarse] / form->factors[fine];
            if (!may_fuse(domain, address, fine, coarse, times))
                continue;
            struct yk_form sum = {0};
            yk_form_set_factor(&sum, fine, 1);
            yk_form_set_factor(&sum, coarse, times);
            struct yk_range range = yk_domain_box_range(domain, &sum, UINT32_MAX);
            if (!yk_wide_is_narrow(range.low) || !yk_wide_is_narrow(range.high))
                continue;
            domain->lows[fine] = (int64_t)range.low;
            domain->highs[fine] = (int64_t)range.high;
            yk_form_set_factor(address, coarse, 0);
            for (uint32_t i = 0; i < domain->constraint_count; i++)
                yk_form_set_factor(&domain->constraints[i].form, coarse, 0);
            return true;
        }
    }
    return false;
}

/* Drops a variable that only this constraint has, if its steps cannot jump over the range. */
static bool project(struct yk_domain *domain, struct yk_constraint *constraint, uint32_t own)
{
    struct yk_form *form = &constraint->form;
    struct yk_range box = yk_domain_box_range(domain, form, UINT32_MAX), range = constraint->range;
    range.low = range.low <= box.low ? -YK_ENDLESS : range.low;
    range.high = range.high >= box.high ? YK_ENDLESS : range.high;
    YK_FORM_EACH (variable, own & form->used) {
        if (yk_magnitude(form->factors[variable]) > range.high - range.low + 1)
            continue;
        struct yk_range share = yk_domain_box_range(domain, form, 1U << variable);
        constraint->range = (struct yk_range){range.low - share.high, range.high - share.low};
        yk_form_set_factor(form, variable, 0);
        return true;
    }
    return false;
}

static bool simplify_once(struct yk_domain *domain, struct yk_form *address)
{
    uint32_t seen = address->used, shared = address->used;
    for (uint32_t i = 0; i < domain->constraint_count; i++) {
        shared |= seen & domain->constraints[i].form.used;
        seen |= domain->constraints[i].form.used;
    }
    for (uint32_t i = 0; i < domain->constraint_count; i++)
        if (project(domain, &domain->constraints[i], ~shared) ||
            fuse(domain, address, &domain->constraints[i].form))
            return true;
    return false;
}

static void simplify(struct yk_domain *domain, struct yk_form *address)
{
    for (uint32_t round = 0, idle = 0; round < MOST_ROUNDS && idle < 2; round++) {
        yk_domain_tidy(domain);
        yk_form_fold(domain, address);
        if (domain->constraint_count == 0 || domain->is_empty || domain->is_lost)
            return;
        /* One constraint may have narrowed the box for those before it. */
        idle = simplify_once(domain, address) ? 0 : idle + 1;
    }
    yk_domain_tidy(domain);
}

/* The shape of the box, or of the run that holds the domain if that is smaller. */
static struct yk_shape shape_of(const struct covering *covering, const struct yk_domain *domain,
                                const struct yk_form *address)
{
    struct yk_shape shape = {.access = covering->access}, run = shape;
    struct yk_range box = yk_domain_box_range(domain, address, UINT32_MAX);
    box = (struct yk_range){box.low + address->constant, box.high + address->constant};
    bool is_inside = !domain->is_lost && box.low >= 0 && box.high < covering->size;
    bool is_exact = is_inside && !domain->is_widened && domain->constraint_count == 0;
    if (is_inside) {
        struct yk_axis axes[YK_MAX_VARIABLES];
        uint32_t count = 0;
        YK_FORM_EACH (variable, address->used)
            axes[count++] = (struct yk_axis){yk_magnitude(address->factors[variable]),
                                             (uint64_t)values_of(domain, variable)};
        shape.offset = (uint64_t)box.low;
        is_exact &= yk_shape_span(&shape, axes, count);
    }
    if (!is_inside || domain->constraint_count) {
        struct yk_range range = yk_domain_range(domain, address);
        range = (struct yk_range){YK_MAX(range.low, 0), YK_MIN(range.high, covering->size - 1)};
        if (domain->is_lost || range.low > range.high)
            range = (struct yk_range){0, covering->size - 1};
        run.offset = (uint64_t)range.low;
        yk_shape_span(&run, &(struct yk_axis){1, (uint64_t)(range.high - range.low + 1)}, 1);
        if (!is_inside || yk_shape_bytes(&run) < yk_shape_bytes(&shape))
            shape = run;
    }
    if (!is_exact && shape.access == YK_ACCESS_OVERWRITE)
        shape.access = YK_ACCESS_UPDATE;
    return shape;
}

/* Makes the constraint's form a variable, in the place of one whose factor there is 1 or -1. In
 * `for (j = i; j < n; j++)`, the box of i and j is tighter than that of i and the round. */
static void shear(struct yk_domain *domain, struct yk_form *address, uint32_t index,
                  uint32_t variable)
{
    struct yk_form fresh, value;
    const struct yk_constraint *constraint = &domain->constraints[index];
    int64_t sign = constraint->form.factors[variable];
    yk_domain_add_variable(domain, constraint->range, &fresh);
    yk_form_set(&value, 0);
    yk_form_add(domain, &value, &constraint->form, -sign);
    yk_form_set_factor(&value, variable, 0);
    yk_form_add(domain, &value, &fresh, sign);
    yk_form_replace(domain, address, variable, &value);
    yk_domain_replace(domain, variable, &value);
    simplify(domain, address);
}

static bool is_tighter(const struct yk_shape *shape, const struct yk_shape *other)
{
    if (yk_shape_bytes(shape) != yk_shape_bytes(other))
        return yk_shape_bytes(shape) < yk_shape_bytes(other);
    return yk_shape_end(shape) - shape->offset < yk_shape_end(other) - other->offset;
}

/* Returns the shape of the tightest box that shearing finds, and leaves that in the domain. */
static struct yk_shape tighten(struct covering *covering, struct yk_domain *domain,
                               struct yk_form *address)
{
    struct yk_shape best = shape_of(covering, domain, address);
    for (uint32_t i = 0; i < domain->constraint_count; i++) {
        YK_FORM_EACH (variable, domain->constraints[i].form.used & address->used) {
            if (yk_magnitude(domain->constraints[i].form.factors[variable]) != 1 ||
                covering->boxes >= 2 * MOST_BOXES)
                continue;
            covering->boxes++;
            struct yk_domain sheared;
            struct yk_form moved;
            yk_domain_copy(&sheared, domain);
            yk_form_copy(&moved, address);
            shear(&sheared, &moved, i, variable);
            struct yk_shape shape = shape_of(covering, &sheared, &moved);
            if (sheared.is_empty || !is_tighter(&shape, &best))
                continue;
            yk_domain_copy(domain, &sheared);
            yk_form_copy(address, &moved);
            return tighten(covering, domain, address);
        }
    }
    return best;
}

/* Finds a variable and a value of it, `cut`, that begins or ends a few at which a constraint is
 * neither met nor broken throughout. */
static bool find_ragged_edge(const struct yk_domain *domain, uint32_t *chosen, int64_t *cut)
{
    for (uint32_t i = 0; i < domain->constraint_count; i++) {
        const struct yk_constraint *constraint = &domain->constraints[i];
        const struct yk_form *form = &constraint->form;
        YK_FORM_EACH (variable, form->used) {
            struct yk_range rest = yk_domain_box_range(domain, form, ~(1U << variable));
            int64_t factor = form->factors[variable], low = domain->lows[variable];
            int64_t high = domain->highs[variable];
            yk_wide least = constraint->range.low - rest.low;
            yk_wide most = constraint->range.high - rest.high;
            yk_wide first = YK_MAX(low, yk_wide_ceiling(factor > 0 ? least : most, factor));
            yk_wide last = YK_MIN(high, yk_wide_floor(factor > 0 ? most : least, factor));
            bool is_few = values_of(domain, variable) <= RAGGED_VALUES &&
                          yk_magnitude(factor) > (rest.high - rest.low) / 2;
            if (low == high || (first == low && last == high) ||
                (!is_few &&
                 (first > last || first - low > RAGGED_VALUES || high - last > RAGGED_VALUES)))
                continue;
            *chosen = variable;
            *cut = is_few ? high : (int64_t)(first > low ? first : last + 1);
            return true;
        }
    }
    return false;
}

static void cover(struct covering *covering, struct yk_domain *domain, struct yk_form *address,
                  uint32_t depth)
{
    uint32_t variable;
    int64_t cut;
    for (;; depth++) {
        covering->boxes++;
        simplify(domain, address);
        if (domain->is_empty && !domain->is_lost)
            return;
        if (domain->is_lost || depth >= MOST_DEPTH || covering->boxes >= MOST_BOXES ||
            !find_ragged_edge(domain, &variable, &cut))
            break;
        struct yk_domain below;
        struct yk_form same;
        yk_domain_copy(&below, domain);
        yk_form_copy(&same, address);
        below.highs[variable] = cut - 1;
        domain->lows[variable] = cut;
        cover(covering, &below, &same, depth + 1);
    }
    yk_shapes_add(covering->shapes, domain->is_lost ? shape_of(covering, domain, address)
                                                    : tighten(covering, domain, address));
}

uint32_t yk_cover(struct yk_domain *domain, struct yk_form *address, uint64_t size,
                  enum yk_access access, struct yk_shapes *shapes)
{
    struct covering covering = {size, access, shapes, 0};
    /* The guards first: in their light the address is mostly within the buffer. */
    simplify(domain, address);
    yk_domain_constrain(domain, address, (struct yk_range){0, (yk_wide)size - 1});
    cover(&covering, domain, address, 0);
    return covering.boxes;
}
