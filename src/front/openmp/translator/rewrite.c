/* Goes through a file's directives, and translates those that it can. The original of every loop
 * stays, for when no device takes it. */
#include "front/openmp/translator/loop.h"

#include "base/text.h"
#include "front/openmp/calls.h"

#include <stdio.h>

struct context {
    struct yk_translation *translation;
    int resource;
    bool is_in_team; /* or in another construct that stays ordinary OpenMP */
};

int yk_resource_of(const struct yk_directive *directive)
{
    static const char *const names[] = {[YOKE_OMP_ANY] = "any",
                                        [YOKE_OMP_CPU] = "cpu",
                                        [YOKE_OMP_GPU] = "gpu",
                                        [YOKE_OMP_ALL] = "all"};
    const struct yk_clause *clause = directive->clauses;
    if (!clause || clause->next || directive->is_malformed ||
        !yk_text_is_name(clause->name, "device"))
        return -1;
    for (int i = 0; i <= YOKE_OMP_ALL; i++)
        if (yk_text_is_name(clause->argument, names[i]))
            return i;
    return -1;
}

static void warn(const struct yk_unit *unit, const struct yk_directive *directive, const char *text)
{
    if (!unit->line.is_quiet)
        fprintf(stderr, "%s: warning: %s\n", yk_source_place(&unit->source, directive->start),
                text);
}

/* It runs on the host, and must see what the devices have made of mapped data. */
static void leave(struct yk_unit *unit, const struct yk_directive *directive, const char *reason)
{
    if (reason)
        warn(unit, directive,
             yk_cc_format("this region runs as ordinary OpenMP, because %s", reason));
    if (directive->words & YK_OMP_TARGET)
        yk_source_insert(&unit->source, directive->start, "if (yoke_omp_gather(), 0) {} else\n");
}

static bool is_loop(unsigned words)
{
    return words & YK_OMP_TARGET ? words & (YK_OMP_FOR | YK_OMP_DISTRIBUTE)
                                 : words & YK_OMP_PARALLEL && words & YK_OMP_FOR;
}

/* Returns whether the directives from this one on make a loop together. */
static bool combine(const struct yk_directive *directive, struct yk_construct *construct)
{
    static const unsigned parts = YK_OMP_TARGET | YK_OMP_TEAMS | YK_OMP_DISTRIBUTE |
                                  YK_OMP_PARALLEL | YK_OMP_FOR | YK_OMP_SIMD;
    while (directive && construct->count < YK_MOST_DIRECTIVES &&
           !(directive->words & (construct->words | ~parts)) &&
           !(construct->count && directive->words & YK_OMP_TARGET)) {
        construct->directives[construct->count++] = directive;
        if (is_loop(construct->words |= directive->words))
            return true;
        const struct yk_node *inner = yk_statement_within_braces(construct->statement);
        if (!(directive = directive->inner) && inner != construct->statement)
            directive = (construct->statement = inner)->directive;
    }
    return false;
}

static const char *translate_loop(struct yk_translation *translation,
                                  const struct yk_construct *construct, const struct yk_node *whole)
{
    struct yk_loop *loop = yk_loop_read(translation, construct);
    yk_loop_write_kernel(loop);
    if (loop->kernel.refusal)
        return loop->kernel.refusal;
    struct yk_map_code maps = yk_host_maps(translation, construct);
    yk_source_insert(&whole->unit->source, construct->directives[0]->start, maps.before);
    yk_host_wrap_loop(loop, yk_construct_condition(construct));
    yk_source_insert(&whole->unit->source, yk_statement_end(whole), maps.after);
    return NULL;
}

/* Returns the reason if it stays as it is. */
static const char *translate(struct context context, const struct yk_node *statement,
                             const struct yk_directive *directive)
{
    struct yk_construct alone = {{directive}, 1, directive->words, statement, context.resource};
    struct yk_construct combined = {.statement = statement, .resource = context.resource};
    if (statement->unit->fault)
        return yk_cc_format("clang cannot read %s", statement->unit->fault);
    if (combine(directive, &combined))
        return translate_loop(context.translation, &combined, statement);
    if (directive->words == YK_OMP_PARALLEL)
        return yk_region_translate(context.translation, &alone);
    return yk_cc_format("its 'omp %s' is not followed by just one loop", directive->name);
}

static void visit(struct context context, const struct yk_node *node,
                  const struct yk_directive *directive)
{
    struct yk_source *source = &node->unit->source;
    if (!directive) {
        for (const struct yk_node *child = node->first; child; child = child->next)
            visit(context, child, child->directive);
        return;
    }
    const char *after = "";
    if (directive->words == YK_OMP_YOKE) {
        context.resource = yk_resource_of(directive);
    } else if (directive->words & YK_OMP_DATA) {
        struct yk_map_code maps =
            yk_host_maps(context.translation, &(struct yk_construct){{directive}, 1});
        /* There a device's address is the host's, so the host's bytes must be right. */
        bool lends = yk_clause_find(directive->clauses, "use_device_ptr") ||
                     yk_clause_find(directive->clauses, "use_device_addr");
        yk_source_replace(
            source, directive->start, directive->end,
            yk_cc_format("%s%s", maps.before, lends ? "if (yoke_omp_gather(), 0) {} else" : ""));
        after = maps.after;
    } else if (directive->words & (YK_OMP_PARALLEL | YK_OMP_TARGET)) {
        const char *reason = context.is_in_team ? NULL : translate(context, node, directive);
        if (!context.is_in_team && !reason)
            return;
        leave(node->unit, directive, reason);
        context.is_in_team = true;
    } else if (directive->words & (YK_OMP_TEAMS | YK_OMP_FOR) ||
               yk_clause_find(directive->clauses, "default")) {
        context.is_in_team = true;
    }
    visit(context, node, directive->inner);
    if (*after)
        yk_source_insert(source, yk_statement_end(node), after);
}

static void visit_lone_directive(struct yk_translation *translation, struct yk_unit *unit,
                                 const struct yk_directive *directive)
{
    if (directive->words == YK_OMP_YOKE) {
        warn(unit, directive, "'#pragma yoke' is ignored, because no statement follows it");
    } else if (directive->words & YK_OMP_TARGET && directive->words & YK_OMP_STANDS_ALONE) {
        struct yk_map_code maps = yk_host_maps(translation, &(struct yk_construct){{directive}, 1});
        yk_source_replace(&unit->source, directive->start, directive->end,
                          yk_cc_format("%s%s", maps.before, maps.after));
    } else if (directive->words & (YK_OMP_PARALLEL | YK_OMP_TARGET)) {
        leave(unit, directive,
              yk_cc_format("clang cannot read %s", unit->fault ? unit->fault : "its statement"));
    }
}

/* A loop that gets one of them as a pointer can then index it with data. */
static void note_arrays(struct yk_unit *unit)
{
    struct yk_writer notes = {0}, forgettings = {0};
    for (const struct yk_node *it = unit->definitions; it; it = it->next) {
        if (it->kind != CXCursor_VarDecl || it->type.kind != CXType_ConstantArray ||

            clang_getCursorTLSKind(it->cursor) != CXTLS_None)
            continue;
        const char *name = yk_node_name(it);
        yk_writer_add(&notes, "    yoke_omp_note_array((const void *)%s, sizeof %s, %d);\n", name,
                      name, clang_isConstQualifiedType(it->type) != 0);
        yk_writer_add(&forgettings, "    yoke_omp_forget_array((const void *)%s);\n", name);
    }
    if (notes.size)
        yk_writer_add(
            &unit->source.epilogue,
            "\n__attribute__((constructor)) static void yoke_note_arrays(void)\n{\n%s}\n"
            "\n__attribute__((destructor)) static void yoke_forget_arrays(void)\n{\n%s}\n",
            notes.text, forgettings.text);
}

bool yk_rewrite(struct yk_translation *translation, struct yk_unit *unit)
{
    bool is_good = true;
    for (const struct yk_directive *it = unit->source.directives; it; it = it->next) {
        if (it->words == YK_OMP_YOKE && yk_resource_of(it) < 0) {
            fprintf(stderr,
                    "%s: error: expected 'device(cpu)', 'device(gpu)', 'device(any)' or "
                    "'device(all)' after '#pragma yoke'\n",
                    yk_source_place(&unit->source, it->start));
            is_good = false;
        } else if (!it->has_statement && !yk_source_line(&unit->source, it->start)->is_system) {
            visit_lone_directive(translation, unit, it);
        }
    }
    for (const struct yk_node *it = unit->definitions; it && is_good; it = it->next)
        visit((struct context){translation, YOKE_OMP_ANY, false}, it, NULL);
    if (!unit->fault)
        note_arrays(unit);
    return is_good;
}
