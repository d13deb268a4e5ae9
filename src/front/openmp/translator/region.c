/* A `parallel` region with loops in it. One host thread runs the region, and devices its loops.
 * That gives what a team would only if the code between the loops is the same for any number of
 * threads, and no thread's own variable carries a result out of a loop. */
#include "front/openmp/translator/loop.h"

struct region {
    struct yk_translation *translation;
    const struct yk_construct *construct;
    struct yk_sharing *sharings;
    struct yk_loop *loops;
    struct yk_kernel verdict; /* only for its refusal */
};

static const struct yk_directive *directive_with(const struct yk_node *node, unsigned words)
{
    const struct yk_directive *directive = node->directive;
    while (directive && !(directive->words & words))
        directive = directive->inner;
    return directive;
}

static int resource_at(const struct region *region, const struct yk_node *node)
{
    for (; node != region->construct->statement->parent; node = node->parent)
        if (directive_with(node, YK_OMP_YOKE))
            return yk_resource_of(directive_with(node, YK_OMP_YOKE));
    return region->construct->resource;
}

static void find_loops(struct region *region)
{
    const struct yk_node *root = region->construct->statement;
    struct yk_loop **link = &region->loops;
    for (const struct yk_node *node = root; node;) {
        const struct yk_directive *directive = directive_with(node, YK_OMP_FOR);
        if (directive) {
            *link = yk_loop_read(
                region->translation,
                &(struct yk_construct){
                    {directive}, 1, directive->words, node, resource_at(region, node)});
            region->verdict.refusal =
                region->verdict.refusal ? region->verdict.refusal : (*link)->kernel.refusal;
            link = &(*link)->next;
        }
        node = yk_node_after(root, node, !directive);
    }
}

static void check_directives(struct region *region)
{
    const struct yk_node *root = region->construct->statement;
    for (const struct yk_directive *it = region->construct->directives[0]->next;
         it && it->start < root->end; it = it->next) {
        bool is_in_loop = false;
        for (const struct yk_loop *loop = region->loops; loop; loop = loop->next)
            is_in_loop |= loop->construct.statement->start < it->start &&
                          it->start < loop->construct.statement->end;
        if (!is_in_loop &&
            it->words & ~(unsigned)(YK_OMP_FOR | YK_OMP_SIMD | YK_OMP_SINGLE | YK_OMP_YOKE) &&
            !(it->words & YK_OMP_BARRIER))
            yk_refuse(&region->verdict, &(struct yk_node){.unit = root->unit, .start = it->start},
                      "it holds an 'omp %s'", it->name);
    }
    if (!region->loops)
        yk_refuse(&region->verdict, root, "it holds no 'omp for'");
}

/* ---- The threads' own variables ---- */

static const struct yk_sharing *clause_for(const struct region *region,
                                           const struct yk_node *reference)
{
    return yk_node_declares(region->construct->statement, yk_node_declaration(reference))
               ? NULL
               : yk_sharing_find(region->sharings, yk_node_name(reference));
}

static bool is_own(const struct region *region, const struct yk_node *reference)
{
    CXCursor variable = yk_node_declaration(reference);
    const struct yk_sharing *sharing = clause_for(region, reference);
    return sharing ? sharing->is_private
                   : yk_node_declares(region->construct->statement, variable) &&
                         clang_Cursor_hasVarDeclGlobalStorage(variable) != 1;
}

static struct yk_loop *loop_around(const struct region *region, const struct yk_node *node)
{
    struct yk_loop *loop = region->loops;
    while (loop && !yk_node_holds(loop->construct.statement, node))
        loop = loop->next;
    return loop;
}

/* Whether the loop has a variable of its own in the place of the one that is named. */
static bool is_replaced(const struct yk_loop *loop, const struct yk_node *reference)
{
    const struct yk_sharing *sharing = yk_sharing_find(loop->sharings, yk_node_name(reference));
    return (sharing && (sharing->is_private || sharing->reduction)) ||
           yk_node_declares(loop->construct.statement, yk_node_declaration(reference));
}

static bool is_set_first(const struct yk_node *reference)
{
    enum yk_use use = yk_node_use(reference);
    const struct yk_node *assignment = reference;
    while (use == YK_USE_ASSIGN && !yk_node_target(assignment))
        assignment = assignment->parent;
    YK_EACH_NODE(node, use == YK_USE_ASSIGN ? assignment->first->next : NULL)
    if (yk_node_is_variable(node) &&
        clang_equalCursors(yk_node_declaration(node), yk_node_declaration(reference)))
        return false;
    return use == YK_USE_ASSIGN || use == YK_USE_ADDRESS;
}

/* Returns whether it has a value when a loop begins. */
static bool check_own_variable(struct region *region, const struct yk_node *reference)
{
    CXCursor variable = yk_node_declaration(reference);
    const struct yk_sharing *sharing = clause_for(region, reference);
    bool has_value = sharing ? sharing->is_first
                             : !clang_Cursor_isNull(clang_Cursor_getVarDeclInitializer(variable));
    bool is_changed_in_loop = false, is_carried = false;
    const struct yk_loop *latest = NULL;
    YK_EACH_NODE(node, region->construct->statement)
    {
        if (!yk_node_is_variable(node) || !clang_equalCursors(yk_node_declaration(node), variable))
            continue;
        const struct yk_loop *loop = loop_around(region, node);
        if (loop && is_replaced(loop, node))
            continue;
        if (loop && yk_node_holds(loop->body, node)) {
            is_changed_in_loop |= yk_node_use(node) != YK_USE_READ;
            is_carried |= loop != latest && !is_set_first(node);
            latest = loop;
        } else {
            has_value |= yk_node_use(node) != YK_USE_READ;
            is_carried |= yk_node_use(node) != YK_USE_ASSIGN;
        }
    }
    if (is_changed_in_loop && is_carried)
        yk_refuse(&region->verdict, reference,
                  "each thread's '%s' carries a value out of a loop; make it a reduction",
                  yk_node_name(reference));
    return has_value;
}

/* A loop's own clauses are noted first, so that the checks can tell them from these. */
static struct yk_sharing *inherited_sharings(struct region *region, const struct yk_loop *loop)
{
    struct yk_sharing *sharings = NULL;
    YK_EACH_NODE(node, loop->body)
    {
        if (!yk_node_is_variable(node) || is_replaced(loop, node) ||
            yk_sharing_find(sharings, yk_node_name(node)))
            continue;
        const struct yk_sharing *clause = clause_for(region, node);
        if (clause && clause->reduction) {
            yk_sharing_of(&sharings, clause->name)->reduction = clause->reduction;
        } else if (is_own(region, node)) {
            struct yk_sharing *sharing = yk_sharing_of(&sharings, yk_node_name(node));
            sharing->is_private = true;
            sharing->is_first = check_own_variable(region, node);
        }
    }
    return sharings;
}

static void write_kernels(struct region *region)
{
    size_t count = 0;
    for (const struct yk_loop *loop = region->loops; loop; loop = loop->next)
        count++;
    struct yk_sharing **inherited = yk_cc_take(count, sizeof *inherited), **next = inherited;
    for (const struct yk_loop *loop = region->loops; loop; loop = loop->next)
        *next++ = inherited_sharings(region, loop);
    for (struct yk_loop *loop = region->loops; loop && !region->verdict.refusal;
         loop = loop->next) {
        for (const struct yk_sharing *it = *inherited++; it; it = it->next) {
            struct yk_sharing *sharing = yk_sharing_of(&loop->sharings, it->name),
                              *rest = sharing->next;
            *sharing = *it;
            sharing->next = rest;
        }
        yk_loop_write_kernel(loop);
        region->verdict.refusal = loop->kernel.refusal;
    }
}

/* ---- The code between loops ---- */

static bool is_in_single(const struct region *region, const struct yk_node *node)
{
    while (node != region->construct->statement->parent && !directive_with(node, YK_OMP_SINGLE))
        node = node->parent;
    return node != region->construct->statement->parent;
}

static bool changes_own_variable(const struct region *region, const struct yk_node *target)
{
    while (target->first && !yk_node_is_variable(target))
        target = yk_node_bare(target->first);
    return yk_node_is_variable(target) && is_own(region, target) &&
           yk_node_use(target) != YK_USE_READ;
}

static void check_host_code(struct region *region)
{
    YK_EACH_NODE(node, region->construct->statement)
    {
        if (loop_around(region, node))
            continue;
        if (yk_node_is_variable(node) && is_own(region, node) &&
            yk_node_use(node) == YK_USE_ADDRESS)
            yk_refuse(&region->verdict, node, "it takes the address of each thread's '%s'",
                      yk_node_name(node));
        if (is_in_single(region, node))
            continue;
        if (node->kind == CXCursor_CallExpr && !yk_is_pure_library_call(node))
            yk_refuse(&region->verdict, node, "each thread calls '%s' outside its loops",
                      yk_node_name(node));
        if (yk_node_target(node) && !changes_own_variable(region, yk_node_target(node)))
            yk_refuse(&region->verdict, node, "each thread changes '%.40s' outside its loops",
                      yk_node_text(yk_node_target(node)));
    }
}

/* Whether it is a whole expression, of which a comma can be put in front. */
static bool is_value(const struct yk_node *node)
{
    return clang_isExpression(node->kind) && node->kind != CXCursor_InitListExpr &&
           !yk_node_is_designation(node);
}

static void edit(const struct region *region, const struct yk_node *node)
{
    struct yk_source *source = &node->unit->source;
    const struct yk_loop *loop = loop_around(region, node);
    const struct yk_directive *single = directive_with(node, YK_OMP_SINGLE);
    const char *gathering = !loop && (single || is_value(node)) ? yk_host_gathering(node) : "";
    if (loop) {
        yk_host_wrap_loop(loop, "yoke_offloads");
    } else if (*gathering && single) {
        yk_source_insert(source, single->start, yk_cc_format("if (%s0) {} else\n", gathering));
    } else if (*gathering) {
        yk_source_insert(source, node->start, yk_cc_format("(%s", gathering));
        yk_source_insert(source, node->end, ")");
    } else if (!single && !is_value(node)) {
        for (const struct yk_node *child = node->first; child; child = child->next)
            edit(region, child);
    }
}

static void wrap(const struct region *region)
{
    const struct yk_construct *construct = region->construct;
    const struct yk_directive *directive = construct->directives[0];
    struct yk_source *source = &construct->statement->unit->source;
    struct yk_writer code = {0};
    size_t count = 0;
    yk_writer_add(&code, "{\n    struct yoke_omp_loop *const yoke_loops[] = {");
    for (const struct yk_loop *loop = region->loops; loop; loop = loop->next)
        yk_writer_add(&code, "%s&yoke_loop_%zu", count++ ? ", " : "",
                      loop->construct.statement->start);
    const char *condition = yk_construct_condition(construct);
    yk_writer_add(
        &code,
        "};\n    const int yoke_is_wanted = %s;\n"
        "    const int yoke_offloads = yoke_is_wanted && yoke_omp_begin_region(yoke_loops, %zu);\n"
        "#pragma omp parallel if(yoke_is_wanted && !yoke_offloads)",
        condition ? yk_cc_format("1 && %s", condition) : "1", count);
    for (const struct yk_clause *it = directive->clauses; it; it = it->next)
        if (!yk_cc_is_among(it->name, "if default"))
            yk_writer_add(&code, " %s(%s)", it->name, it->argument);
    yk_source_replace(source, directive->start, directive->end, code.text);
    edit(region, construct->statement);
    yk_source_insert(source, yk_statement_end(construct->statement),
                     " if (yoke_offloads) yoke_omp_end_region(); }");
}

const char *yk_region_translate(struct yk_translation *translation,
                                const struct yk_construct *construct)
{
    struct region region = {.translation = translation, .construct = construct};
    yk_read_clauses(&region.verdict, construct, &region.sharings);
    find_loops(&region);
    check_directives(&region);
    if (!region.verdict.refusal) {
        check_host_code(&region);
        write_kernels(&region);
    }
    if (!region.verdict.refusal)
        wrap(&region);
    return region.verdict.refusal;
}
