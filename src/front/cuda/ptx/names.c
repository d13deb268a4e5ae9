#include "front/cuda/ptx/names.h"

#include <inttypes.h>
#include <string.h>

struct yk_ptx_binding {
    const char *name;
    struct yk_ptx_operand meaning;
    uint32_t range;
    size_t older; /* in its bucket, from 1 */
};

static const struct yk_ptx_type WORD = {'b', 32};

static size_t *bucket_of(struct yk_ptx_names *names, const char *name, size_t length)
{
    return &names->buckets[(yk_ptx_hash(name, length) >> 32) % YK_PTX_NAME_BUCKETS];
}

void yk_ptx_bind(struct yk_ptx_names *names, const char *name, struct yk_ptx_operand meaning,
                 uint32_t range)
{
    size_t *bucket = bucket_of(names, name, strlen(name));
    names->bindings =
        yk_grow(names->bindings, &names->capacity, names->count + 1, sizeof *names->bindings);
    names->bindings[names->count++] = (struct yk_ptx_binding){name, meaning, range, *bucket};
    *bucket = names->count;
}

void yk_ptx_unbind_to(struct yk_ptx_names *names, size_t count)
{
    while (names->count > count) {
        const struct yk_ptx_binding *last = &names->bindings[--names->count];
        *bucket_of(names, last->name, strlen(last->name)) = last->older;
    }
}

/* The newest binding of the name's first `stem` letters that covers the number after them. */
static const struct yk_ptx_binding *find(struct yk_ptx_names *names, const char *name, size_t stem)
{
    for (size_t at = *bucket_of(names, name, stem); at > names->first_visible;) {
        const struct yk_ptx_binding *it = &names->bindings[at - 1];
        if (strncmp(it->name, name, stem) == 0 && !it->name[stem] &&
            (name[stem] ? strtoull(name + stem, NULL, 10) < it->range : it->range == 0))
            return it;
        at = it->older;
    }
    return NULL;
}

static struct yk_ptx_operand keep_single(struct yk_ptx_names *names, const char *name,
                                         struct yk_ptx_operand meaning)
{
    struct yk_ptx_operand *kept = yk_arena_take(&names->code->arena, 1, sizeof *kept);
    yk_table_insert(&names->singles, (uintptr_t)name, kept);
    return *kept = meaning;
}

static struct yk_ptx_operand place_shared(struct yk_ptx_names *names,
                                          const struct yk_ptx_declaration *declaration)
{
    const struct yk_ptx_operand *known =
        yk_table_find(&names->singles, (uintptr_t)declaration->name);
    if (known)
        return *known;
    if (!declaration->is_open_array)
        return keep_single(
            names, declaration->name,
            yk_ptx_constant(yk_ptx_place(&names->code->kernel.shared_bytes, declaration)));
    names->dynamic_alignment = YK_MAX(names->dynamic_alignment, declaration->alignment);
    if (names->dynamic_shared.kind == YK_PTX_SINK)
        names->dynamic_shared = yk_ptx_add_register(names->code, WORD, "0");
    return names->dynamic_shared;
}

void yk_ptx_bind_shared(struct yk_ptx_names *names, const struct yk_ptx_declaration *declaration)
{
    yk_ptx_bind(names, declaration->name, place_shared(names, declaration), 0);
}

static struct yk_ptx_operand resolve_variable(struct yk_ptx_names *names,
                                              const struct yk_ptx_symbol *variable)
{
    struct yk_ptx_code *code = names->code;
    const char *name = variable->declaration.name;
    if (variable->function || variable->flaw)
        yk_ptx_fail(code, "'%.200s' %s", name,
                    variable->flaw ? variable->flaw
                                   : "is used as a function pointer, and those are not covered");
    if (variable->space == YK_PTX_SHARED)
        return place_shared(names, &variable->declaration);
    const struct yk_ptx_operand *known = yk_table_find(&names->singles, (uintptr_t)name);
    if (known)
        return *known;
    struct yk_ptx_operand address =
        yk_ptx_value_register(code, (struct yk_ptx_value){true, variable->bank, .size = 8});
    struct yk_ptx_register *it = yk_ptx_register_of(code, &address);
    if (it)
        it->initial = yk_ptx_text(code, "%s + %" PRIu64, it->initial, variable->offset);
    return keep_single(names, name, address);
}

static struct yk_ptx_operand resolve_special(struct yk_ptx_names *names, const char *name)
{
    static const struct {
        const char *name, *text;
        bool is_divergent;
    } SPECIALS[] = {
        {"%tid.", "get_local_id", true},
        {"%ntid.", "get_local_size", false},
        {"%ctaid.", "get_group_id", false},
        {"%nctaid.", "get_num_groups", false},
        {"%laneid", "yk_thread() % 32", true},
        {"%warpid", "yk_thread() / 32", true},
        {"%lanemask_eq", "1u << yk_thread() % 32", true},
        {"%lanemask_lt", "(1u << yk_thread() % 32) - 1", true},
        {"%lanemask_le", "(2u << yk_thread() % 32) - 1", true},
        {"%lanemask_ge", "~0u << yk_thread() % 32", true},
        {"%lanemask_gt", "~1u << yk_thread() % 32", true},
        {"%dynamic_smem_size", "dynamic_bytes", false},
        {"WARP_SZ", "32", false},
    };
    struct yk_ptx_code *code = names->code;
    for (size_t i = 0; i < YK_COUNT_OF(SPECIALS); i++) {
        size_t length = strlen(SPECIALS[i].name);
        bool has_axis = SPECIALS[i].name[length - 1] == '.';
        if (strncmp(name, SPECIALS[i].name, length) != 0 ||
            (has_axis ? !yk_ptx_is_among(name + length, "x y z") : name[length] != 0))
            continue;
        struct yk_ptx_operand it = yk_ptx_add_register(
            code, WORD,
            has_axis ? yk_ptx_text(code, "%s(%d)", SPECIALS[i].text, name[length] - 'x')
                     : SPECIALS[i].text);
        code->registers[it.index].is_divergent = SPECIALS[i].is_divergent;
        code->kernel.has_dynamic_shared |= name[1] == 'd';
        return it;
    }
    yk_ptx_fail(code,
                *name == '%' ? "the register '%.80s' is not covered" : "'%.80s' is not understood",
                name);
    return yk_ptx_constant(0);
}

struct yk_ptx_operand yk_ptx_resolve(struct yk_ptx_names *names, const char *name)
{
    const struct yk_ptx_binding *best = NULL;
    size_t best_stem = 0;
    for (size_t stem = strlen(name); stem > 0; stem--) {
        const struct yk_ptx_binding *found = find(names, name, stem);
        if (found && (!best || found > best)) {
            best = found;
            best_stem = stem;
        }
        if (name[stem - 1] < '0' || name[stem - 1] > '9')
            break;
    }
    if (best) {
        struct yk_ptx_operand meaning = best->meaning;
        meaning.index += (uint32_t)strtoul(name + best_stem, NULL, 10);
        return meaning;
    }
    const struct yk_ptx_symbol *symbol = yk_ptx_module_find(names->code->module, name);
    return symbol ? resolve_variable(names, symbol) : resolve_special(names, name);
}

void yk_ptx_names_finish(struct yk_ptx_names *names)
{
    struct yk_ptx_code *code = names->code;
    struct yk_ptx_register *dynamic = yk_ptx_register_of(code, &names->dynamic_shared);
    if (dynamic) {
        struct yk_ptx_declaration start = {.alignment = names->dynamic_alignment};
        dynamic->initial =
            yk_ptx_text(code, "%" PRIu64, yk_ptx_place(&code->kernel.shared_bytes, &start));
        code->kernel.has_dynamic_shared = true;
    }
    yk_table_free(&names->singles, NULL);
    free(names->bindings);
}
