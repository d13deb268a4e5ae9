/* From the walk's notes to the formulas: like accesses become one, data leave the guards where they
 * say nothing of the address, and only the terms in use are kept. */
#include "kernel/walk.h"

#include "base/alloc.h"

#include <string.h>

/* With more, the reads of a buffer count as unknown. */
enum { MOST_READS_OF_BUFFER = 192, MOST_ANCHOR_DEPTH = 12 };

struct conclusion {
    struct yk_walk *walk;
    struct yk_table places; /* of the terms that are kept */
    struct yk_term *terms;
    struct yk_site *sites;
    size_t term_count, term_capacity, site_count, site_capacity;
};

struct group {
    struct yk_access_note access; /* with the guard of all of them */
    yk_guard certain;             /* of those that store for certain */
};

static uint32_t keep(struct conclusion *conclusion, yk_node node)
{
    uint32_t *place = yk_table_find(&conclusion->places, node->number);
    if (place)
        return *place;
    struct yk_term term = {node->kind, node->bits, {0}, node->value};
    for (uint32_t i = 0; i < 3 && node->operands[i]; i++)
        term.operands[i] = keep(conclusion, node->operands[i]);
    conclusion->terms = yk_grow(conclusion->terms, &conclusion->term_capacity,
                                conclusion->term_count + 1, sizeof term);
    conclusion->terms[conclusion->term_count] = term;
    place = yk_arena_take(&conclusion->walk->scratch, 1, sizeof *place);
    yk_table_insert(&conclusion->places, node->number, place);
    return *place = (uint32_t)conclusion->term_count++;
}

static void add_site(struct conclusion *conclusion, const struct yk_access_note *access,
                     enum yk_pattern_kind kind, enum yk_precision precision, yk_guard guard)
{
    struct yk_site site = {access->argument, kind,          precision,   0, 0,
                           access->bytes,    access->grain, access->line};
    site.guard = keep(conclusion, yk_logic_term(&conclusion->walk->logic, guard));
    site.offset = keep(conclusion, access->offset);
    conclusion->sites = yk_grow(conclusion->sites, &conclusion->site_capacity,
                                conclusion->site_count + 1, sizeof site);
    conclusion->sites[conclusion->site_count++] = site;
}

/* The data and counters that an address depends on. */
struct interest {
    uint64_t data, counters;
};

static bool is_idle_data(yk_node atom, const void *context)
{
    const struct interest *interest = context;
    bool is_limit = atom->kind == YK_TERM_BELOW_TRIPS || atom->kind == YK_TERM_UP_TO_TRIPS;
    return atom->data && !(atom->data & interest->data) &&
           !(is_limit && atom->operands[0]->counters & interest->counters);
}

static yk_guard drop_idle_data(struct yk_logic *logic, yk_guard guard, yk_node offset)
{
    struct interest interest = {offset->data, offset->counters};
    struct yk_atoms atoms;
    yk_logic_list_atoms(guard, &atoms);
    for (uint32_t i = atoms.count; i-- > 0;) {
        yk_node atom = atoms.items[i];
        if ((atom->kind == YK_TERM_BELOW_TRIPS || atom->kind == YK_TERM_UP_TO_TRIPS) &&
            atom->operands[0]->counters & interest.counters)
            interest =
                (struct interest){interest.data | atom->data, interest.counters | atom->counters};
    }
    return yk_logic_quantify(logic, guard, false, is_idle_data, &interest);
}

static yk_guard drop_all_data(struct yk_logic *logic, yk_guard guard, bool for_all)
{
    return yk_logic_quantify(logic, guard, for_all, is_idle_data, &(struct interest){0});
}

/* Whether the ids still set work-items apart, so that data only move each within its own part. */
static bool is_anchored(yk_node node, uint32_t depth)
{
    if (!node->data || !node->has_ids || depth == MOST_ANCHOR_DEPTH)
        return node->has_ids;
    if (node->kind == YK_TERM_REMAINDER || node->kind == YK_TERM_AND)
        return false;
    for (uint32_t i = node->kind == YK_TERM_SELECT; i < 3 && node->operands[i]; i++)
        if (is_anchored(node->operands[i], depth + 1))
            return true;
    return false;
}

static uint32_t trailing_zeros(yk_node node, uint32_t depth)
{
    if (node->kind == YK_TERM_CONSTANT)
        return node->value ? (uint32_t)__builtin_ctzll(node->value) : 64;
    if (depth == MOST_ANCHOR_DEPTH || node->kind < YK_TERM_TRUNCATE ||
        node->kind > YK_TERM_MULTIPLY)
        return 0;
    uint32_t a = trailing_zeros(node->operands[0], depth + 1);
    uint32_t b = node->operands[1] ? trailing_zeros(node->operands[1], depth + 1) : a;
    return node->kind == YK_TERM_MULTIPLY ? a + b : YK_MIN(a, b);
}

/* Gathers accesses that may be anywhere into one. */
static void add_unknown(struct yk_walk *walk, struct yk_access_note *all,
                        const struct yk_access_note *access)
{
    uint32_t grain = YK_MIN(access->grain, 1U << YK_MIN(trailing_zeros(access->offset, 0), 7));
    yk_guard guard = drop_all_data(&walk->logic, access->guard, false);
    if (!all->guard)
        *all = (struct yk_access_note){access->argument, access->kind, NULL, guard, grain, grain,
                                       access->line,     false};
    all->bytes = all->grain = YK_MIN(all->grain, grain);
    all->guard = yk_logic_or(&walk->logic, all->guard, guard);
}

/* False if its addresses are unknown. */
static bool add_group(struct conclusion *conclusion, const struct group *group)
{
    struct yk_walk *walk = conclusion->walk;
    const struct yk_access_note *access = &group->access;
    yk_node offset = access->offset;
    yk_guard may = drop_idle_data(&walk->logic, access->guard, offset);
    if (!yk_walk_is_bounded(walk, offset, may))
        return false;
    bool is_exact =
        !offset->data && may == access->guard && may == drop_all_data(&walk->logic, may, false);
    enum yk_precision precision = is_exact ? YK_PRECISION_EXACT : YK_PRECISION_BOUNDED;
    if (access->kind == YK_LOADS) {
        add_site(conclusion, access, YK_PATTERN_READ, precision, may);
        return true;
    }
    if (offset->data && !offset->choices && !is_anchored(offset, 0))
        yk_walk_obstruct(walk, access->line, "where `%s` is written depends on data",
                         walk->formulas->parameters[access->argument].name);
    yk_guard must =
        offset->data ? walk->logic.never : drop_all_data(&walk->logic, group->certain, true);
    if (must != walk->logic.never)
        add_site(conclusion, access, YK_PATTERN_MUST_WRITE, YK_PRECISION_EXACT, must);
    if (must != may)
        add_site(conclusion, access, YK_PATTERN_MAY_WRITE, precision,
                 must == walk->logic.never
                     ? may
                     : yk_logic_and(&walk->logic, may, yk_logic_not(&walk->logic, must)));
    return true;
}

static size_t gather_groups(struct yk_walk *walk, uint32_t argument, bool loads,
                            struct group *groups)
{
    struct yk_logic *logic = &walk->logic;
    struct yk_table by_address = {0};
    size_t count = 0;
    for (size_t i = 0; i < walk->access_count; i++) {
        const struct yk_access_note *access = &walk->accesses[i];
        if (access->argument != argument || (access->kind == YK_LOADS) != loads ||
            access->guard == logic->never)
            continue;
        uint64_t key = (uint64_t)access->offset->number << 32 | access->bytes;
        struct group *group = yk_table_find(&by_address, key);
        if (!group) {
            group = &groups[count++];
            *group = (struct group){*access, logic->never};
            yk_table_insert(&by_address, key, group);
        }
        group->access.guard = yk_logic_or(logic, group->access.guard, access->guard);
        group->access.grain = YK_MIN(group->access.grain, access->grain);
        if (access->kind == YK_STORES)
            group->certain = yk_logic_or(logic, group->certain, access->guard);
    }
    yk_table_free(&by_address, NULL);
    return count;
}

static void add_sites(struct conclusion *conclusion, uint32_t argument, bool loads,
                      struct group *groups)
{
    struct yk_walk *walk = conclusion->walk;
    struct yk_access_note unknown = {0};
    size_t count = gather_groups(walk, argument, loads, groups);
    for (size_t i = 0; i < count; i++)
        if ((loads && count > MOST_READS_OF_BUFFER) || !add_group(conclusion, &groups[i]))
            add_unknown(walk, &unknown, &groups[i].access);
    if (!unknown.guard)
        return;
    unknown.offset = yk_terms_constant(&walk->terms, 64, 0);
    add_site(conclusion, &unknown, loads ? YK_PATTERN_READ : YK_PATTERN_MAY_WRITE,
             YK_PRECISION_UNKNOWN, unknown.guard);
    if (!loads)
        yk_walk_obstruct(walk, unknown.line, "where `%s` is written is unknown",
                         walk->formulas->parameters[argument].name);
}

static void *copy_into(struct yk_arena *arena, const void *items, size_t count, size_t size)
{
    void *copy = yk_arena_take(arena, count, size);
    return count ? memcpy(copy, items, count * size) : copy;
}

bool yk_walk_conclude(struct yk_walk *walk)
{
    struct yk_formulas *formulas = walk->formulas;
    struct conclusion conclusion = {.walk = walk};
    struct group *groups = yk_arena_take(&walk->scratch, walk->access_count, sizeof *groups);
    for (uint32_t i = 0; i < formulas->parameter_count; i++) {
        if (!formulas->parameters[i].is_buffer)
            continue;
        add_sites(&conclusion, i, true, groups);
        add_sites(&conclusion, i, false, groups);
    }
    formulas->loop_count = (uint32_t)YK_MIN(walk->loop_count, YK_MAX_LOOPS);
    formulas->loops = yk_arena_take(walk->arena, formulas->loop_count, sizeof *formulas->loops);
    for (uint32_t i = 0; i < formulas->loop_count; i++) {
        const struct yk_loop_note *loop = &walk->loops[i];
        formulas->loops[i] = (struct yk_loop){loop->parent, keep(&conclusion, loop->runs),
                                              (uint32_t)YK_MIN(loop->cost, UINT32_MAX)};
    }
    formulas->term_count = (uint32_t)conclusion.term_count;
    formulas->site_count = (uint32_t)conclusion.site_count;
    formulas->terms =
        copy_into(walk->arena, conclusion.terms, conclusion.term_count, sizeof *conclusion.terms);
    formulas->sites =
        copy_into(walk->arena, conclusion.sites, conclusion.site_count, sizeof *conclusion.sites);
    free(conclusion.terms);
    free(conclusion.sites);
    yk_table_free(&conclusion.places, NULL);
    return !walk->logic.is_exhausted && yk_formulas_are_well_formed(formulas);
}
