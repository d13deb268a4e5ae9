/* A kernel's launch, parameters and outline. */
#include "draft.h"

/* A large launch can have more rows than a footprint may. */
enum { MOST_ITEMS = 1200, MOST_LARGE_ITEMS = 20000 };

const char kernel_preamble[] =
    "struct cell { uint a; ushort b[2]; uint c[2]; };\n"
    "struct shape { short step; int width; long base; struct { int at[2]; } inner; };\n"
    "struct view { global uint *words; int origin; };\n"
    "constant int offsets[8] = {-3, 0, 1, 9, 2, -1, 4, 4};\n"
    "#define PUT(p, i, value) do { (p)[i] = (value); } while (0)\n"
    "uint fold(uint4 x) { return x.x + 3 * x.y + 5 * x.z + 7 * x.w; }\n"
    "uint4 spread(uint x) { return (uint4)(x, x + 1, x * 3, ~x); }\n"
    "float quarters(uint x) { return (x & 1023) * 0.25f + 1; }\n"
    "uint fold_cell(struct cell x) { return x.a + x.b[0] + x.b[1] + x.c[0] + x.c[1]; }\n"
    "struct cell make_cell(uint x) { struct cell made = {x, {x, 2}, {~x, 4}}; return made; }\n"
    "void fill_cell(global struct cell *p, uint x) { p->a = p->c[0] = x; p->b[0] = 9; }\n"
    "uint get_word(const global uint *p, size_t i) { return p[i]; }\n"
    "global uint *word_at(global uint *p, uint i) { return p + i; }\n"
    "void put_word(global uint *p, int i, uint x) { *word_at(p, i) = x; }\n"
    "void put_in_view(const struct view *w, int i, uint x) { w->words[w->origin + i] = x; }\n"
    "void assign(int *p, int x) { *p = x; }\n"
    "size_t place_in_group(void) {\n"
    "    return (get_local_id(2) * get_local_size(1) + get_local_id(1)) * get_local_size(0) +\n"
    "           get_local_id(0);\n"
    "}\n";

static struct geometry any_geometry(struct draft *draft)
{
    static const uint32_t dimension_counts[] = {1, 1, 1, 2, 2, 2, 3};
    static const size_t widths[] = {1, 2, 3, 4, 4, 5, 8, 8, 16, 32, 64};
    struct geometry launch = {PICK(draft, dimension_counts), {0}, {1, 1, 1}, {1, 1, 1}, false};
    launch.gives_local = !one_in(draft, 4);
    bool has_offset = one_in(draft, 3), is_large = one_in(draft, 25);
    int64_t most_groups = (is_large ? 300 : 30) / launch.dimensions;
    size_t items, group_items;
    do {
        items = group_items = 1;
        for (uint32_t d = 0; d < launch.dimensions; d++) {
            launch.local[d] = PICK(draft, widths);
            launch.global[d] = launch.local[d] * roll(draft, 1, most_groups);
            launch.offset[d] = has_offset ? roll(draft, 0, 90 / launch.dimensions) : 0;
            if (has_offset && one_in(draft, 8)) /* the ids pass the end of an int or a uint */
                launch.offset[d] =
                    ((size_t)1 << roll(draft, 31, 32)) - launch.offset[d] % launch.global[d];
            items *= launch.global[d];
            group_items *= launch.local[d];
        }
    } while (items > (is_large ? MOST_LARGE_ITEMS : MOST_ITEMS) || group_items > MAX_GROUP_ITEMS ||
             items == group_items);
    return launch;
}

static void add_pointers(struct draft *draft)
{
    add_parameter(draft, OUTPUT, any_element_type(draft), "out");
    add_parameter(draft, INPUT, any_element_type(draft), "in");
    if (one_in(draft, 2)) {
        struct parameter *second = add_parameter(draft, OUTPUT, any_element_type(draft), "out");
        second->claims_const = one_in(draft, 6);
    }
    if (one_in(draft, 2)) {
        enum parameter_kind kind = one_in(draft, 3) ? CONSTANT_INPUT : INPUT;
        add_parameter(draft, kind, any_element_type(draft), "in");
    }
    if (one_in(draft, 8))
        add_parameter(draft, TWIN, "uchar", "twin");
    draft->pointer_count = draft->kernel.parameter_count;
}

static void write_ids(struct draft *draft, struct scope *scope)
{
    const struct geometry *launch = &draft->kernel.geometry;
    for (int d = 0; d < (int)launch->dimensions; d++) {
        struct digit *next = &scope->digits[scope->digit_count++];
        if (launch->gives_local && one_in(draft, 5)) {
            next[0] = local_digit(draft, d);
            next[1] = group_digit(draft, d);
            next[0].value = declare(draft, scope, next[0].value);
            next[1].value = declare(draft, scope, next[1].value);
            scope->digit_count++;
        } else {
            *next = (struct digit){declare(draft, scope, global_id(draft, scope, d)),
                                   text(draft, "get_global_size(%d)", d), false};
        }
    }
    line(draft, scope, "uint v = get_global_id(0) * 77 + get_global_id(1);");
}

/* Returns whether it declares local memory, which only a kernel that nobody calls may. */
static bool write_body(struct draft *draft)
{
    struct scope scope = {.indent = 1, .turns = 1};
    bool works_in_groups = draft->kernel.geometry.gives_local && one_in(draft, 4);
    bool declares_tile = works_in_groups && one_in(draft, 2);
    if (declares_tile)
        line(draft, &scope, "local uint tile[%d];", LOCAL_WORDS);
    else if (works_in_groups)
        add_parameter(draft, LOCAL_TILE, "uint", "")->name = "tile";
    write_ids(draft, &scope);
    for (uint32_t count = works_in_groups ? roll(draft, 1, 2) : 0; count > 0; count--)
        write_group_work(draft, &scope);
    write_load(draft, &scope);
    const struct parameter *absent =
        one_in(draft, 10) ? add_parameter(draft, NULL_POINTER, "uint", "absent") : NULL;
    if (absent)
        line(draft, &scope, "if (%s) %s[get_global_id(0)] = v++;", absent->name, absent->name);
    write_statements(draft, &scope, roll(draft, works_in_groups ? 0 : 1, 3));
    write_store(draft, &scope);
    return declares_tile;
}

static const char *type_of(struct draft *draft, const struct parameter *parameter)
{
    static const char *const spaces[] = {
        [OUTPUT] = "global",     [INPUT] = "const global",  [CONSTANT_INPUT] = "constant",
        [TWIN] = "const global", [NULL_POINTER] = "global", [LOCAL_TILE] = "local",
    };
    if (parameter->kind == VALUE)
        return parameter->type;
    return text(draft, "%s %s *", spaces[parameter->claims_const ? INPUT : parameter->kind],
                parameter->type);
}

/* For each parameter the form, with its type as $p, its place as $i and its name as $v. */
static const char *listed(struct draft *draft, const char *of_pointer, const char *of_value)
{
    const char *list = "";
    for (uint32_t i = 0; i < draft->kernel.parameter_count; i++) {
        const struct parameter *each = &draft->kernel.parameters[i];
        list = text(draft, "%s%s%s", list, i ? ", " : "",
                    filled(draft, each->kind == VALUE ? of_value : of_pointer, type_of(draft, each),
                           text(draft, "%u", i), each->name));
    }
    return list;
}

static const char *taken_text(struct draft *draft, struct yk_bytes *bytes)
{
    const char *copy = (const char *)yk_arena_copy(draft->arena, yk_bytes_span(bytes)).data;
    yk_bytes_free(bytes);
    return copy;
}

/* Values and pointers change places, since the divisible form counts the pointers among them. The
 * first stays the first. */
static void shuffle_parameters(struct draft *draft)
{
    struct parameter *parameters = draft->kernel.parameters;
    for (uint32_t i = 2; i < draft->kernel.parameter_count; i++) {
        uint32_t other = roll(draft, 1, i);
        struct parameter moved = parameters[i];
        parameters[i] = parameters[other];
        parameters[other] = moved;
    }
}

struct kernel kernel_generate(uint32_t number, struct yk_arena *arena)
{
    struct draft whole = {.dice = {number}, .arena = arena}, *draft = &whole;
    const char *name = draft->kernel.name = text(draft, "g%u", number);
    draft->kernel.geometry = any_geometry(draft);
    add_pointers(draft);
    bool declares_tile = write_body(draft);
    if (one_in(draft, 2))
        shuffle_parameters(draft);
    const char *helpers = taken_text(draft, &draft->helpers);
    const char *body = taken_text(draft, &draft->body);
    const char *signature = listed(draft, "$p$v", "$p $v");
    if (!declares_tile && one_in(draft, 5)) {
        helpers = text(draft, "%s%svoid %s_body(%s)\n{\n%s}\n", helpers,
                       one_in(draft, 3) ? "kernel " : "", name, signature, body);
        body = text(draft, "    %s_body(%s);\n", name, listed(draft, "$v", "$v"));
    }
    const size_t *local = draft->kernel.geometry.local;
    if (draft->kernel.geometry.gives_local && one_in(draft, 10))
        helpers = text(draft, "%s__attribute__((reqd_work_group_size(%zu, %zu, %zu)))\n", helpers,
                       local[0], local[1], local[2]);
    draft->kernel.text = text(draft,
                              "%skernel void %s(%s)\n{\n%s}\n"
                              "#ifdef ON_HOST\nvoid call_%s(ulong *a) { %s(%s); }\n#endif\n",
                              helpers, name, signature, body, name, name,
                              listed(draft, "($p)a[$i]", "*($p *)a[$i]"));
    return draft->kernel;
}
