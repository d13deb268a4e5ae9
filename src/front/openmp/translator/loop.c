/* What a loop's directives and `for` statements say. */
#include "front/openmp/translator/loop.h"

#include <stdlib.h>

/* They only advise, or are dealt with elsewhere. */
#define PASSED_CLAUSES                                                                             \
    "shared schedule dist_schedule nowait num_threads num_teams thread_limit proc_bind if device " \
    "collapse simdlen safelen aligned nontemporal order bind is_device_ptr has_device_addr"
#define REDUCTIONS "+ - * & | ^ && || min max"

struct yk_sharing *yk_sharing_of(struct yk_sharing **sharings, const char *name)
{
    while (*sharings && !yk_cc_equal((*sharings)->name, name))
        sharings = &(*sharings)->next;
    if (!*sharings)
        YK_CC_NEW(*sharings)->name = name;
    return *sharings;
}

static bool read_clause(const struct yk_clause *clause, unsigned words,
                        struct yk_sharing **sharings)
{
    struct yk_operands operands = yk_operands_of(clause);
    const char *modifier = operands.modifiers.count ? operands.modifiers.items[0] : "";
    bool is_reduction = yk_cc_equal(clause->name, "reduction");
    bool is_private = yk_cc_is_among(clause->name, "private firstprivate lastprivate");
    bool is_one_thread =
        yk_cc_equal(clause->name, "num_threads") && yk_cc_equal(clause->argument, "1");
    /* GCC spells a letter outside ASCII with a backslash here. */
    if (is_one_thread || strchr(clause->argument, '\\') ||
        (is_reduction ? !yk_cc_is_among(modifier, REDUCTIONS) : is_private && *modifier))
        return false;
    if (!is_reduction && !is_private && !yk_cc_equal(clause->name, "map"))
        return yk_cc_is_among(clause->name, PASSED_CLAUSES) ||
               (yk_cc_equal(clause->name, "defaultmap") && yk_cc_equal(modifier, "tofrom")) ||
               (yk_cc_equal(clause->name, "default") &&
                yk_cc_is_among(clause->argument, "shared none"));
    for (size_t i = 0; i < operands.items.count; i++) {
        struct yk_sharing *sharing =
            yk_sharing_of(sharings, yk_section_of(operands.items.items[i]).variable);
        if (is_private &&
            !(words & (YK_OMP_PARALLEL | YK_OMP_FOR | YK_OMP_DISTRIBUTE | YK_OMP_SIMD))) {
            sharing->is_copied = true;
            continue;
        }
        sharing->is_private |= is_private;
        sharing->is_first |= yk_cc_equal(clause->name, "firstprivate");
        sharing->is_last |= yk_cc_equal(clause->name, "lastprivate");
        sharing->is_mapped |= words & YK_OMP_TARGET && (!is_private || sharing->is_last);
        sharing->reduction = is_reduction ? modifier : sharing->reduction;
    }
    return true;
}

void yk_read_clauses(struct yk_kernel *kernel, const struct yk_construct *construct,
                     struct yk_sharing **sharings)
{
    for (size_t i = 0; i < construct->count; i++) {
        if (construct->directives[i]->is_malformed)
            yk_refuse(kernel, construct->statement, "its directive cannot be read");
        for (const struct yk_clause *it = construct->directives[i]->clauses; it; it = it->next)
            if (!read_clause(it, construct->directives[i]->words, sharings))
                yk_refuse(kernel, construct->statement, "it has the clause '%s%s%.40s%s'", it->name,
                          *it->argument ? "(" : "", it->argument, *it->argument ? ")" : "");
    }
}

const char *yk_construct_condition(const struct yk_construct *construct)
{
    struct yk_writer all = {0};
    for (size_t i = 0; i < construct->count; i++) {
        for (const struct yk_clause *it = construct->directives[i]->clauses; it; it = it->next) {
            bool has_modifier = yk_operands_of(it).modifiers.count;
            if (yk_cc_equal(it->name, "if"))
                yk_writer_add(&all, "%s(%s)", all.size ? " && " : "",
                              has_modifier ? strchr(it->argument, ':') + 1 : it->argument);
        }
    }
    return all.text;
}

/* ---- The form of a `for` ---- */

static bool names(const struct yk_node *node, CXCursor variable)
{
    node = yk_node_bare(node);
    return yk_node_is_variable(node) && clang_equalCursors(yk_node_declaration(node), variable);
}

static bool read_step(const struct yk_node *step, CXCursor index, struct yk_range *range)
{
    if (!yk_node_target(step) || !names(yk_node_target(step), index))
        return false;
    if (step->kind == CXCursor_BinaryOperator) {
        step = yk_node_bare(step->first->next);
        if (!yk_node_is(step, CXCursor_BinaryOperator, "+ -"))
            return false;
    }
    range->descends = *yk_node_operator(step) == '-';
    if (step->kind != CXCursor_UnaryOperator)
        range->step = names(step->first, index) ? step->first->next : step->first;
    return true;
}

/* The host's compiler has refused any other form, unless no directive reaches this deep. */
static bool read_range(const struct yk_node *statement, struct yk_range *range)
{
    if (statement->kind != CXCursor_ForStmt || !yk_node_child(statement, 3))
        return false;
    const struct yk_node *start = yk_node_bare(statement->first),
                         *test = yk_node_bare(statement->first->next);
    bool declares = start->kind == CXCursor_DeclStmt;
    const struct yk_node *variable = declares ? start->first : yk_node_target(start);
    *range = (struct yk_range){0};
    if (!variable || !yk_type_is_number(variable->type) ||
        !yk_node_is(test, CXCursor_BinaryOperator, "< <= > >= !="))
        return false;
    range->first = declares ? yk_node_initializer(variable) : start->first->next;
    CXCursor index = yk_node_declaration(variable);
    bool is_left = names(test->first, index);
    range->index = yk_node_bare(is_left ? test->first : test->first->next);
    range->bound = is_left ? test->first->next : test->first;
    if (yk_node_is(test, CXCursor_BinaryOperator, "<= >="))
        range->past_bound = (*yk_node_operator(test) == '<') == is_left ? 1 : -1;
    return range->first && names(range->index, index) &&
           read_step(yk_node_bare(yk_node_child(statement, 2)), index, range);
}

/* The host works out an inner range once, so it must not depend on an iteration. */
static bool is_rectangular(const struct yk_loop *loop, const struct yk_node *statement,
                           const struct yk_range *range)
{
    const struct yk_node *body = yk_node_last(statement);
    YK_EACH_NODE(node, statement)
    {
        if (yk_node_holds(body, node) || !yk_node_is_variable(node) ||
            names(node, yk_node_declaration(range->index)))
            continue;
        const struct yk_sharing *sharing = yk_sharing_find(loop->sharings, yk_node_name(node));
        if (sharing && sharing->is_private && (sharing->is_index || !sharing->is_first))
            return false;
    }
    return true;
}

static size_t collapse_of(const struct yk_directive *directive)
{
    const struct yk_clause *clause = yk_clause_find(directive->clauses, "collapse");
    size_t depth = clause ? strtoul(clause->argument + strspn(clause->argument, "( "), NULL, 0) : 1;
    return depth ? depth : 1;
}

/* Whether the iterations of an inner `parallel for` can be work-items too. */
static bool joins_outer_loop(const struct yk_directive *inner)
{
    for (const struct yk_clause *it = inner->clauses; it; it = it->next)
        if (!yk_cc_is_among(it->name, PASSED_CLAUSES " private") || yk_cc_equal(it->name, "if"))
            return false;
    return inner->words & YK_OMP_PARALLEL && inner->words & YK_OMP_FOR && !inner->inner;
}

static void read_nest(struct yk_loop *loop)
{
    const struct yk_node *statement = loop->construct.statement;
    size_t depth = collapse_of(loop->construct.directives[loop->construct.count - 1]);
    struct yk_range range;
    for (size_t level = 0; read_range(statement, &range); level++) {
        bool joins =
            level == depth && statement->directive && joins_outer_loop(statement->directive);
        bool spreads = loop->range_count == level && level < YK_MOST_RANGES &&
                       (level < depth || joins) &&
                       (level == 0 || is_rectangular(loop, statement, &range));
        if (level >= depth && !spreads)
            break;
        if (joins) {
            depth += collapse_of(statement->directive);
            yk_read_clauses(
                &loop->kernel,
                &(struct yk_construct){{statement->directive}, 1, .statement = statement},
                &loop->sharings);
        }
        struct yk_sharing *sharing = yk_sharing_of(&loop->sharings, yk_node_name(range.index));
        sharing->is_private = true;
        sharing->is_index = spreads;
        /* That is what `simd` does with an index that was declared before. */
        sharing->is_last |= loop->construct.words & YK_OMP_SIMD && !joins &&
                            !yk_node_declares(statement, yk_node_declaration(range.index));
        sharing->is_mapped |= sharing->is_last && loop->construct.count == 1;
        if (spreads) {
            loop->ranges[loop->range_count++] = range;
            loop->body = yk_node_last(statement);
        }
        statement = yk_statement_within_braces(yk_node_last(statement));
    }
    if (!loop->body)
        yk_refuse(&loop->kernel, loop->construct.statement,
                  "its 'for' does not count with an integer");
}

/* ---- Directives within ---- */

static bool runs_in_sequence(const struct yk_directive *directive)
{
    for (const struct yk_clause *it = directive->clauses; it; it = it->next)
        if (!yk_cc_is_among(it->name,
                            PASSED_CLAUSES " private lastprivate reduction linear default"))
            return false;
    unsigned words = directive->words & ~(unsigned)YK_OMP_SIMD;
    return !words || words == (YK_OMP_PARALLEL | YK_OMP_FOR);
}

void yk_check_inner_directives(struct yk_kernel *kernel, const struct yk_node *statement,
                               size_t start)
{
    for (const struct yk_directive *it = statement->unit->source.directives; it; it = it->next)
        if (it->start >= start && it->start < statement->end && it->words != YK_OMP_ATOMIC &&
            it->words != YK_OMP_YOKE && !runs_in_sequence(it))
            yk_refuse(kernel, &(struct yk_node){.unit = statement->unit, .start = it->start},
                      "it holds an 'omp %s'", it->name);
}

/* Such a variable may also be read outside the inner loop, so it keeps its value. */
static void share_inner_privates(struct yk_loop *loop)
{
    YK_EACH_NODE(node, loop->body)
    {
        if (!node->directive || node->kind != CXCursor_ForStmt)
            continue;
        struct yk_sharing *inner = NULL;
        for (const struct yk_clause *it = node->directive->clauses; it; it = it->next)
            if (yk_cc_equal(it->name, "private"))
                read_clause(it, node->directive->words, &inner);
        const struct yk_node *statement = node;
        struct yk_range range;
        for (size_t i = collapse_of(node->directive); i > 0 && read_range(statement, &range); i--) {
            yk_sharing_of(&inner, yk_node_name(range.index));
            statement = yk_statement_within_braces(yk_node_last(statement));
        }
        for (; inner; inner = inner->next) {
            struct yk_sharing *sharing = yk_sharing_of(&loop->sharings, inner->name);
            sharing->is_first |= !sharing->is_private;
            sharing->is_private = true;
        }
    }
}

struct yk_loop *yk_loop_read(struct yk_translation *translation,
                             const struct yk_construct *construct)
{
    struct yk_loop *loop;
    *YK_CC_NEW(loop) = (struct yk_loop){.translation = translation, .construct = *construct};
    loop->kernel.units = translation->units;
    yk_read_clauses(&loop->kernel, construct, &loop->sharings);
    read_nest(loop);
    if (!loop->body)
        return loop;
    yk_check_inner_directives(&loop->kernel, loop->body, yk_node_child(loop->body->parent, 2)->end);
    share_inner_privates(loop);
    return loop;
}
