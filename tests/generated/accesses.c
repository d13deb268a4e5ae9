/* The ways to read and write global memory. What a work-item reads goes into its variable `v`. */
#include "draft.h"

#include <inttypes.h>
#include <string.h>

struct form {
    const char *type; /* that $p points to */
    int64_t size;     /* the bytes from one $i to the next */
    const char *text;
    bool needs_global;
};

static const struct form loads[] = {
    {"uint", 4, "$p[$i]", false},
    {"uint", 4, "$p[$i]", false},
    {"uint", 4, "*($p + $i)", false},
    {"uint", 4, "($p + 9)[(long)$i - 9]", false},
    {"uint", 4, "get_word($p, $i)", true},
    {"uint", 4, "$p[($p + $i) - $p]", false},
    {"uint", 8, "vload2($i, $p).y", true},
    {"uint", 12, "fold(vload3($i, $p).xyzx)", true},
    {"uint", 16, "fold(vload4($i, $p))", true},
    {"uint", 16, "fold(vload4(0, $p + 4 * $i))", true},
    {"uchar", 1, "$p[$i]", false},
    {"uchar", 4, "vload4($i, $p).z", true},
    {"ushort", 2, "$p[$i]", false},
    {"ulong", 8, "($p[$i] >> 20)", false},
    {"uint2", 8, "fold($p[$i].xyyx)", false},
    {"uint3", 16, "fold($p[$i].xyzx)", false},
    {"uint4", 16, "fold($p[$i])", false},
    {"uint4", 16, "$p[$i].z", false},
    {"struct cell", 16, "$p[$i].a", false},
    {"struct cell", 16, "($p + $i)->b[1]", false},
    {"struct cell", 16, "$p[$i].c[v & 1]", false},
    {"struct cell", 16, "fold_cell($p[$i])", false},
};

static const struct form stores[] = {
    {"uint", 4, "$p[$i] = $v;", true},
    {"uint", 4, "$p[$i] = $v;", true},
    {"uint", 4, "$p[$i] = $v;", true},
    {"uint", 4, "$p[$i] += $v;", true},
    {"uint", 4, "*($p + $i) = $v;", true},
    {"uint", 4, "*($p + 100 - (100 - (long)$i)) = $v;", true},
    {"uint", 4, "*(global uint *)((global uchar *)$p + 4 * $i) = $v;", true},
    {"uint", 4, "put_word($p, $i, $v);", true},
    {"uint", 4, "*word_at($p, $i) = $v;", true},
    {"uint", 4, "PUT($p, $i, $v);", true},
    {"uint", 4, "{ struct view w = {$p, 3}; put_in_view(&w, (int)$i - 3, $v); }", true},
    {"uint", 4, "{ global uint *q = $p + $i; if (v & 8) *q = $v; else *q = 7; }", true},
    {"uint", 4, "{ global uint *q = $p + $i; if (*q & 2) *q = $v; }", true},
    {"uint", 8, "{ global uint *q = $p + 2 * $i; *q++ = $v; *q = v; }", true},
    {"uint", 4, "{ global uint *q[2] = {$p, $p + $i}; *q[1] = $v; }", true},
    {"uint", 4, "((volatile global uint *)$p)[$i] = $v;", true},
    {"ulong", 8, "*(global ulong *)((ulong)$p + 8 * $i) = $v;", true},
    {"uint", 8, "$p[2 * $i + (v & 1)] = $v;", true},
    {"uint", 12, "for (int j = 0; j < 3; j++) $p[3 * $i + j] = $v + j;", true},
    {"uint", 12, "for (int j = 0; j < 3; j++) { $p[3 * $i + j] = $v; if (v >> j & 1) break; }",
     true},
    {"uint", 8, "vstore2((uint2)($v, 1), $i, $p);", true},
    {"uint", 12, "vstore3(spread($v).xyz, $i, $p);", true},
    {"uint", 16, "vstore4(spread($v), $i, $p);", true},
    {"uint", 20, "vstore4(spread($v), 0, $p + 5 * $i + 1);", true},
    {"uint", 32, "vstore8(spread($v).xyzwwzyx, $i, $p);", true},
    {"uchar", 1, "$p[$i] = $v;", true},
    {"uchar", 1, "$p[$i] ^= $v;", true},
    {"uchar", 4, "vstore4((uchar4)((uchar)$v), $i, $p);", true},
    {"uchar", 5, "vstore4((uchar4)((uchar)$v), 0, $p + 5 * $i);", true},
    {"ushort", 2, "$p[$i] = $v;", true},
    {"ushort", 2, "$p[$i]++;", true},
    {"ushort", 2, "vstore_half(quarters($v), $i, (global half *)$p);", true},
    {"ulong", 8, "$p[$i] = $v * 0x100000003ul;", true},
    {"float", 4, "$p[$i] = quarters($v);", true},
    {"float", 4, "v += (uint)(4 * fract(quarters($v), $p + $i));", true},
    {"float", 4, "v += (uint)(4 * modf(quarters($v), &$p[$i]));", true},
    {"int", 4, "v += (uint)(4096 * frexp(quarters($v), $p + $i));", true},
    {"uint2", 8, "$p[$i] = spread($v).yw;", true},
    {"uint4", 16, "$p[$i] = spread($v);", true},
    {"uint4", 16, "$p[$i].y = $v;", true},
    {"uint4", 16, "$p[$i].xz += spread($v).lo;", true},
    {"struct cell", 16, "$p[$i] = make_cell($v);", true},
    {"struct cell", 16, "$p[$i].a = $v;", true},
    {"struct cell", 16, "$p[$i].b[1] = $v;", true},
    {"struct cell", 16, "$p[$i].c[v & 1] = $v;", true},
    {"struct cell", 16, "fill_cell($p + $i, $v);", true},
};

const char *any_element_type(struct draft *draft)
{
    return PICK(draft, stores).type;
}

static struct parameter *any_pointer(struct draft *draft, enum parameter_kind least,
                                     enum parameter_kind most)
{
    struct parameter *pointer;
    do
        pointer = &draft->kernel.parameters[roll(draft, 0, draft->pointer_count - 1)];
    while (pointer->kind < least || pointer->kind > most);
    return pointer;
}

/* Mostly one of the pointer's own type. */
static const struct form *any_form(struct draft *draft, const struct form *forms, size_t count,
                                   const struct parameter *pointer)
{
    for (int tries = one_in(draft, 5) ? 0 : 40;; tries--) {
        const struct form *form = &forms[roll(draft, 0, (int64_t)count - 1)];
        if ((tries <= 0 || strcmp(form->type, pointer->type) == 0) &&
            !(form->needs_global && pointer->kind == CONSTANT_INPUT))
            return form;
    }
}

static const char *pointer_to(struct draft *draft, const struct parameter *pointer,
                              const char *type)
{
    if (strcmp(pointer->type, type) == 0 && !pointer->claims_const)
        return pointer->name;
    return text(draft, "((%s %s *)%s)", pointer->kind == CONSTANT_INPUT ? "constant" : "global",
                type, pointer->name);
}

const char *input_words(struct draft *draft)
{
    return pointer_to(draft, any_pointer(draft, INPUT, INPUT), "uint");
}

/* Moves the index into a new zone, if the pointer has room for one. */
static bool place(struct draft *draft, const struct scope *scope, const struct parameter *pointer,
                  struct number *index, int64_t size, int64_t length)
{
    int64_t *start = &draft->zone_starts[pointer - draft->kernel.parameters];
    int64_t first = (*start + size - 1) / size + (one_in(draft, 3) ? roll(draft, 1, 3000) : 0);
    if (first < index->low && !one_in(draft, 3))
        first = index->low;
    int64_t end = (first + index->high - index->low + length) * size;
    if (end > POINTER_BYTES)
        return false;
    *index = shifted(draft, scope, *index, first - index->low);
    *start = end;
    return true;
}

const char *any_load(struct draft *draft, const struct scope *scope, int depth)
{
    const struct parameter *input = any_pointer(draft, INPUT, CONSTANT_INPUT);
    const struct form *form = any_form(draft, loads, YK_COUNT_OF(loads), input);
    int64_t room = (input->kind == INPUT ? POINTER_BYTES : CONSTANT_BYTES) / form->size;
    struct number index =
        depth > 1 && one_in(draft, 3) ? own_index(draft, scope) : any_number(draft, scope, depth);
    index = confined(draft, scope, index, room - 1);
    /* In a zone of its own, no other read can hide a footprint that is too small. */
    if (input->kind == INPUT && !one_in(draft, 3))
        place(draft, scope, input, &index, form->size, 1);
    const char *pointer = pointer_to(draft, input, form->type);
    if (input->kind == INPUT && one_in(draft, 12)) {
        const char *other = pointer_to(draft, any_pointer(draft, INPUT, INPUT), form->type);
        pointer = text(draft, "(%s ? %s : %s)", any_condition(draft, scope, 0), pointer, other);
    }
    return text(draft, "((uint)%s)", filled(draft, form->text, pointer, index.text, NULL));
}

const char *output_words(struct draft *draft, const struct scope *scope, struct number index,
                         int64_t length)
{
    const struct parameter *output = any_pointer(draft, OUTPUT, OUTPUT);
    if (!place(draft, scope, output, &index, 4, length))
        return NULL;
    return text(draft, "(%s + %s)", pointer_to(draft, output, "uint"), index.text);
}

/* The neighbours on both sides, where there are any: the first lies at the buffer's very start. */
static void write_halo_loads(struct draft *draft, struct scope *scope)
{
    struct number index = confined(draft, scope, own_index(draft, scope), POINTER_BYTES / 4 - 1);
    const char *at = declare(draft, scope, index).text, *words = input_words(draft);
    const char *reach = constant(draft, scope, roll(draft, 1, 40)).text;
    line(draft, scope, "if (%s >= %s) v += %s[%s - %s];", at, reach, words, at, reach);
    line(draft, scope, "v ^= %s + %s <= %s ? %s[%s + %s] : 1;", at, reach,
         constant(draft, scope, index.high).text, words, at, reach);
}

void write_load(struct draft *draft, struct scope *scope)
{
    if (one_in(draft, 6)) {
        write_halo_loads(draft, scope);
        return;
    }
    const char *load = NULL;
    if (one_in(draft, 10)) { /* from a zone of an output that nobody writes */
        struct number index = confined(draft, scope, any_number(draft, scope, 2), 2000);
        const struct parameter *output = any_pointer(draft, OUTPUT, OUTPUT);
        if (place(draft, scope, output, &index, 4, 1))
            load = text(draft, "%s[%s]", pointer_to(draft, output, "uint"), index.text);
    }
    line(draft, scope, "v = v * 31 + %s;",
         load ? load : any_load(draft, scope, (int)roll(draft, 0, 3)));
}

static const struct parameter *twin_of(const struct draft *draft, const struct parameter *output)
{
    const struct parameter *last = &draft->kernel.parameters[draft->pointer_count - 1];
    return last->kind == TWIN && output == draft->kernel.parameters ? last : NULL;
}

void write_store(struct draft *draft, struct scope *scope)
{
    static const struct form smallest = {"uchar", 1, "$p[$i] = $v;", true};
    const struct parameter *output = any_pointer(draft, OUTPUT, OUTPUT);
    const struct form *form = any_form(draft, stores, YK_COUNT_OF(stores), output);
    struct number index = own_index(draft, scope);
    if (!place(draft, scope, output, &index, form->size, 1)) {
        form = &smallest;
        if (!place(draft, scope, output, &index, 1, 1))
            return;
    }
    if (one_in(draft, 3))
        index = declare(draft, scope, index);
    const struct parameter *twin = twin_of(draft, output);
    if (twin)
        line(draft, scope, "v += %s[%s * %" PRId64 "];", pointer_to(draft, twin, "uchar"),
             index.text, form->size);
    const char *value = text(draft, "(v + (uint)%s)", any_number(draft, scope, 0).text);
    line(draft, scope, "%s",
         filled(draft, form->text, pointer_to(draft, output, form->type), index.text, value));
}

/* A flag, a mark that depends only on where it is put, or a count. */
void write_racing_store(struct draft *draft, struct scope *scope)
{
    const struct parameter *output = any_pointer(draft, OUTPUT, OUTPUT);
    bool is_atomic = one_in(draft, 16), is_byte = !is_atomic && one_in(draft, 3);
    struct number index = one_in(draft, 4)
                              ? literal(draft, 0)
                              : confined(draft, scope, any_number(draft, scope, 2), 3000);
    if (!place(draft, scope, output, &index, is_byte ? 1 : 4, 1))
        return;
    const char *form = is_atomic          ? "atomic_add($p + $i, v);"
                       : one_in(draft, 2) ? "$p[$i] = 1;"
                                          : "{ uint at = $i; $p[at] = at * 7; }";
    const char *pointer = pointer_to(draft, output, is_byte ? "uchar" : "uint");
    const char *guard =
        one_in(draft, 2) ? text(draft, "if (%s) ", any_condition(draft, scope, 1)) : "";
    line(draft, scope, "%s%s", guard, filled(draft, form, pointer, index.text, NULL));
}
