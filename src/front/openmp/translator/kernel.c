/* The kernel of a loop. Each work-item runs one iteration, and calls.h has the arguments' order. */
#include "front/openmp/translator/loop.h"

#include "base/alloc.h"

enum {
    /* The least that OpenCL promises. */
    MOST_ARGUMENT_BYTES = 1024,
    MOST_PRIVATE_BYTES = 64 * 1024,
};

static const struct reduction {
    const char *symbols, *role, *identity, *code;
} REDUCTIONS[] = {
    {"+ -", "SUM", "0", "a + b"},
    {"*", "PRODUCT", "1", "a * b"},
    {"min", "MIN", NULL, "b < a ? b : a"},
    {"max", "MAX", NULL, "b > a ? b : a"},
    {"&", "AND", "~0L", "a & b"},
    {"|", "OR", "0", "a | b"},
    {"^", "XOR", "0", "a ^ b"},
    {"&&", "BOTH", "1", "a != 0 && b != 0"},
    {"||", "EITHER", "0", "a != 0 || b != 0"},
};

static const struct reduction *reduction_of(const struct yk_capture *capture)
{
    const struct reduction *reduction = REDUCTIONS;
    while (!yk_cc_is_among(capture->sharing->reduction, reduction->symbols))
        reduction++;
    return reduction;
}

static bool is_pointer(const struct yk_capture *capture)
{
    return !capture->is_array && yk_type_points(capture->type);
}

CXType yk_capture_element(const struct yk_capture *capture)
{
    return yk_type_points(capture->type) ? yk_type_element(capture->type) : capture->type;
}

/* Nor do they keep a thread's own array, which the host may make anew in one place. */
static const char *role_of_memory(const struct yk_capture *capture)
{
    bool is_object = capture->kind == YK_CAPTURE_OBJECT;
    bool is_written =
        capture->is_written && !(is_object && clang_isConstQualifiedType(capture->type));
    if (is_object &&
        ((capture->sharing && capture->sharing->is_private) ||
         (!capture->is_array && clang_Type_getSizeOf(capture->type) <= YK_LARGEST_SMALL_VARIABLE)))
        return is_written ? "RESULT" : "INPUT";
    return is_written ? "WRITES" : "READS";
}

size_t yk_arguments_of(const struct yk_capture *capture, struct yk_argument arguments[2])
{
    size_t count = 0;
    bool is_private = capture->kind == YK_CAPTURE_PRIVATE;
    const char *role = capture->kind == YK_CAPTURE_REDUCTION ? reduction_of(capture)->role
                       : capture->kind == YK_CAPTURE_VALUE   ? "VALUE"
                       : !is_private || is_pointer(capture)  ? role_of_memory(capture)
                       : yk_type_is_number(capture->type)    ? "VALUE"
                                                             : "INPUT";
    if (!is_private || (capture->sharing->is_first && !capture->sharing->is_index))
        arguments[count++] = (struct yk_argument){capture, role, false};
    if (is_private && capture->sharing->is_last)
        arguments[count++] = (struct yk_argument){capture, "RESULT", true};
    return count;
}

/* The kernel's text, in the order of its places. */
struct parts {
    struct yk_loop *loop;
    struct yk_writer helpers, parameters, outer, inner, last, store, gather_many, gather_few,
        results;
    size_t argument_bytes;
};

/* A kernel's parameter cannot be a bool. */
static const char *number_type(struct parts *parts, const struct yk_capture *capture)
{
    return capture->type.kind == CXType_Invalid ? "long"
           : capture->type.kind == CXType_Bool
               ? "uchar"
               : yk_declare(&parts->loop->kernel, capture->reference, capture->type, "", 0);
}

static void add_value(struct parts *parts, const struct yk_capture *capture, const char *suffix)
{
    yk_writer_add(&parts->parameters, ",\n    %s %s%s", number_type(parts, capture), capture->name,
                  suffix);
    parts->argument_bytes += 8;
}

/* Returns its address. */
static const char *add_buffer(struct parts *parts, const char *stem)
{
    yk_writer_add(&parts->parameters, ",\n    global char *YOKE_APART %sbuffer, long %soffset",
                  stem, stem);
    parts->argument_bytes += 16;
    return yk_cc_format("(%sbuffer + %soffset)", stem, stem);
}

static const char *declare_own(struct parts *parts, const struct yk_capture *capture,
                               const char *name)
{
    struct yk_loop *loop = parts->loop;
    if (!is_pointer(capture))
        return yk_declare(&loop->kernel, capture->reference, capture->type, name, 0);
    return yk_declare_pointer(&loop->kernel, capture->reference, yk_capture_element(capture), name,
                              yk_origins_of_variable(&loop->scope, capture->variable));
}

static const char *copy_bytes(const char *to, const char *from, const struct yk_capture *capture)
{
    return yk_cc_format("for (int yoke_byte = 0; yoke_byte < %lld; yoke_byte++)\n    %s[yoke_byte] "
                        "= %s[yoke_byte];\n",
                        clang_Type_getSizeOf(capture->type), to, from);
}

static size_t range_of(const struct yk_loop *loop, const struct yk_capture *capture)
{
    size_t level = 0;
    while (level < loop->range_count &&
           !clang_equalCursors(yk_node_declaration(loop->ranges[level].index), capture->variable))
        level++;
    return level;
}

/* In the index's own type where that is exact, since drivers and the analysis follow it best. */
static const char *code_of_index(struct parts *parts, const struct yk_capture *capture,
                                 size_t level)
{
    const struct yk_range *range = &parts->loop->ranges[level];
    const char *type = number_type(parts, capture);
    if (!range->step)
        return yk_cc_format("(%s)first%zu %c (%s)index%zu", type, level,
                            range->descends ? '-' : '+', type, level);
    return yk_cc_format("(%s)(first%zu + index%zu * step%zu)", type, level, level, level);
}

static void add_private(struct parts *parts, const struct yk_capture *capture)
{
    struct yk_kernel *kernel = &parts->loop->kernel;
    const char *name = capture->name, *bytes = yk_cc_format("((char *)&%s)", name);
    size_t level = range_of(parts->loop, capture);
    bool is_index = level < parts->loop->range_count, is_number = yk_type_is_number(capture->type);
    kernel->private_bytes +=
        is_pointer(capture) ? 8 : (size_t)YK_MAX(clang_Type_getSizeOf(capture->type), 0);
    yk_writer_add(&parts->inner, "%s", declare_own(parts, capture, name));
    if (is_index) {
        yk_writer_add(&parts->inner, " = %s;\n", code_of_index(parts, capture, level));
    } else if (!capture->sharing->is_first) {
        yk_writer_add(&parts->inner, ";\n");
    } else if (is_number) {
        add_value(parts, capture, "first");
        yk_writer_add(&parts->inner, " = %sfirst;\n", name);
    } else if (is_pointer(capture)) {
        yk_writer_add(&parts->inner, " = (%s)%s;\n", declare_own(parts, capture, ""),
                      add_buffer(parts, name));
    } else {
        yk_writer_add(&parts->inner, ";\n%s", copy_bytes(bytes, add_buffer(parts, name), capture));
    }
    if (!capture->sharing->is_last)
        return;
    const char *place = add_buffer(parts, yk_cc_format("%slast_", name));
    if (is_pointer(capture))
        yk_refuse(kernel, capture->reference, "the pointer '%s' is lastprivate", capture->path);
    else if (is_number)
        yk_writer_add(&parts->last, "*(global %s *)%s = %s%s;\n", number_type(parts, capture),
                      place, name, is_index ? yk_cc_format(" + step%zu", level) : "");
    else
        yk_writer_add(&parts->last, "%s", copy_bytes(place, bytes, capture));
}

static const char *identity_of(const struct yk_capture *capture)
{
    const struct reduction *reduction = reduction_of(capture);
    bool is_min = yk_cc_equal(reduction->symbols, "min");
    if (reduction->identity)
        return reduction->identity;
    if (yk_type_is_floating(capture->type))
        return is_min ? "INFINITY" : "-INFINITY";
    if (!yk_type_is_signed(capture->type))
        return is_min ? "~0L" : "0";
    return yk_cc_format("%s(LONG_MAX >> %lld)", is_min ? "" : "~",
                        64 - 8 * clang_Type_getSizeOf(capture->type));
}

/* Sixteen work-items each combine a sixteenth, and the first combines theirs. */
static void add_reduction(struct parts *parts, const struct yk_capture *capture)
{
    const char *name = capture->name, *type = number_type(parts, capture);
    if (!yk_type_is_number(capture->type))
        yk_refuse(&parts->loop->kernel, capture->reference, "'%s' is reduced, and is no number",
                  capture->path);
    yk_writer_add(&parts->helpers, "%s %scombine(%s a, %s b)\n{\nreturn %s;\n}\n\n", type, name,
                  type, type, reduction_of(capture)->code);
    yk_writer_add(&parts->parameters, ",\n    global %s *restrict %spartials", type, name);
    parts->argument_bytes += 8;
    yk_writer_add(&parts->outer, "local %s %sshared[256];\n%s = %s;\n", type, name,
                  declare_own(parts, capture, name), identity_of(capture));
    yk_writer_add(&parts->store, "%sshared[item] = %s;\n", name, name);
    yk_writer_add(&parts->gather_many, "%s = %scombine(%s, %sshared[other]);\n", name, name, name,
                  name);
    yk_writer_add(&parts->gather_few, "%sshared[item] = %s;\n", name, name);
    yk_writer_add(&parts->results, "%spartials[group] = %s;\n", name, name);
}

static void add_capture(struct parts *parts, const struct yk_capture *capture)
{
    struct yk_kernel *kernel = &parts->loop->kernel;
    if (capture->kind == YK_CAPTURE_VALUE)
        add_value(parts, capture, "");
    else if (capture->kind == YK_CAPTURE_PRIVATE)
        add_private(parts, capture);
    else if (capture->kind == YK_CAPTURE_REDUCTION)
        add_reduction(parts, capture);
    else
        yk_writer_add(
            &parts->outer, "%s = (%s)%s;\n", yk_declare_capture(kernel, capture),
            yk_declare_pointer(kernel, capture->reference, yk_capture_element(capture), "", 0),
            add_buffer(parts, capture->name));
}

static void write_reductions(const struct parts *parts, struct yk_writer *code)
{
    if (!parts->store.size)
        return;
    yk_writer_add(
        code,
        "const int items = get_local_size(0) * get_local_size(1) * get_local_size(2);\n"
        "const int item = get_local_id(0) + get_local_size(0) * (get_local_id(1) + "
        "get_local_size(1) * get_local_id(2));\n"
        "%sbarrier(CLK_LOCAL_MEM_FENCE);\n"
        "if (item < 16) {\nfor (int other = item + 16; other < items; other += 16) {\n%s}\n%s}\n"
        "barrier(CLK_LOCAL_MEM_FENCE);\n"
        "if (item == 0) {\nfor (int other = 1; other < 16 && other < items; other++) {\n%s}\n"
        "const long group = get_group_id(0)%s;\n%s}\n",
        parts->store.text, parts->gather_many.text, parts->gather_few.text, parts->gather_many.text,
        parts->loop->range_count == 1 ? ""
        : parts->loop->range_count == 2
            ? " + get_num_groups(0) * get_group_id(1)"
            : " + get_num_groups(0) * (get_group_id(1) + get_num_groups(1) * get_group_id(2))",
        parts->results.text);
}

static void write_entry(const struct parts *parts, const char *body, struct yk_writer *code)
{
    const struct yk_loop *loop = parts->loop;
    struct yk_writer indices = {0}, is_within = {0}, is_last = {0};
    yk_writer_add(code, "kernel void %s(", loop->name);
    for (size_t i = 0; i < loop->range_count; i++) {
        yk_writer_add(code, "long first%zu, long step%zu, long count%zu, ", i, i, i);
        yk_writer_add(&indices, "const long index%zu = get_global_id(%zu);\n", i,
                      loop->range_count - 1 - i);
        yk_writer_add(&is_within, "%sindex%zu < count%zu", i ? " && " : "", i, i);
        yk_writer_add(&is_last, i ? " && index%zu == count%zu - 1" : "index0 == last0", i, i);
    }
    bool may_continue = false;
    YK_EACH_NODE(node, loop->body)
    may_continue |= node->kind == CXCursor_ContinueStmt;
    yk_writer_add(code, "long last0%s)\n{\n%s%sif (%s) {\n%s", yk_writer_text(&parts->parameters),
                  yk_writer_text(&indices), yk_writer_text(&parts->outer),
                  yk_writer_text(&is_within), yk_writer_text(&parts->inner));
    yk_writer_add(code, may_continue ? "do %s while (0);\n" : "%s\n", body);
    if (parts->last.size)
        yk_writer_add(code, "if (%s) {\n%s}\n", yk_writer_text(&is_last), parts->last.text);
    yk_writer_add(code, "}\n");
    write_reductions(parts, code);
    yk_writer_add(code, "}\n");
}

/* By its braces. A line after one that ends no statement continues that one. */
static const char *indented(const char *text)
{
    struct yk_writer out = {0};
    int depth = 0, continuations = 0;
    for (const char *end; *text; text = *end ? end + 1 : end) {
        const char *line = yk_cc_trimmed(text, end = strchrnul(text, '\n'));
        if (!*line && depth > 0)
            continue;
        continuations -= *line == '{' && continuations;
        yk_writer_add(&out, "%*s%s\n", *line ? 4 * (depth - (*line == '}') + continuations) : 0, "",
                      line);
        for (const char *at = line; *at; at++)
            depth += (*at == '{') - (*at == '}');
        const char *last = *line ? line + strlen(line) - 1 : ";";
        continuations = strchr(";{}:", *last) || *line == '#' ? 0
                        : *last == ')' && depth > 0           ? continuations + 1
                                                              : YK_MAX(continuations, 1);
    }
    return yk_writer_text(&out);
}

static void write_preamble(const struct yk_loop *loop, struct yk_writer *code)
{
    yk_writer_add(
        code, "#ifdef cl_khr_fp64\n#pragma OPENCL EXTENSION cl_khr_fp64 : enable\n%s#endif\n",
        loop->kernel.has_double ? "#else\n#error the device has no double precision\n" : "");
    if (loop->kernel.has_wide_atomics)
        yk_writer_add(code, "#pragma OPENCL EXTENSION cl_khr_int64_base_atomics : enable\n");
    yk_writer_add(code, "#pragma OPENCL FP_CONTRACT %s\n\n",
                  loop->body->unit->line.contracts && !loop->kernel.is_uncontracted ? "ON" : "OFF");
    if (loop->kernel.has_rows)
        yk_writer_add(code, "global char *yoke_row(global long *entry)\n{\nreturn *entry ? (global "
                            "char *)entry + *entry : 0;\n}\n\n");
}

static const char *name_of(const struct yk_loop *loop)
{
    const struct yk_node *function = loop->body;
    while (function->parent)
        function = function->parent;
    return yk_cc_format(
        "%s_%zu", yk_node_name(function),
        yk_source_line(&function->unit->source, loop->construct.directives[0]->start)->number);
}

static bool maps_scalars(const struct yk_construct *construct)
{
    for (size_t i = 0; i < construct->count; i++)
        for (const struct yk_clause *it = construct->directives[i]->clauses; it; it = it->next)
            if (yk_cc_equal(it->name, "defaultmap") && strstr(it->argument, "scalar"))
                return true;
    return false;
}

static const char *code_of_body(struct yk_loop *loop)
{
    struct yk_kernel *kernel = &loop->kernel;
    *kernel = (struct yk_kernel){
        .units = kernel->units, .changed = kernel->changed, .refusal = kernel->refusal};
    loop->scope = (struct yk_scope){.kernel = kernel,
                                    .root = loop->body,
                                    .sharings = loop->sharings,
                                    .is_target = loop->construct.words & YK_OMP_TARGET &&
                                                 !maps_scalars(&loop->construct),
                                    .operations = 1,
                                    .repeats = 1};
    for (size_t i = 0; i < loop->range_count; i++)
        yk_capture_at(&loop->scope, loop->ranges[i].index);
    yk_scope_capture(&loop->scope);
    return yk_code_of_statement(&loop->scope, loop->body);
}

void yk_loop_write_kernel(struct yk_loop *loop)
{
    struct yk_kernel *kernel = &loop->kernel;
    if (kernel->refusal)
        return;
    loop->name = name_of(loop);
    code_of_body(loop); /* only to learn what its functions change */
    const char *body = code_of_body(loop);
    struct parts parts = {.loop = loop, .argument_bytes = 8 * (3 * loop->range_count + 1)};
    for (const struct yk_capture *it = loop->scope.captures; it; it = it->next)
        add_capture(&parts, it);
    if (parts.argument_bytes > MOST_ARGUMENT_BYTES)
        yk_refuse(kernel, loop->body, "its variables need more than %d bytes of arguments",
                  MOST_ARGUMENT_BYTES);
    if (kernel->private_bytes > MOST_PRIVATE_BYTES)
        yk_refuse(kernel, loop->body, "an iteration's private variables take more than %d KiB",
                  MOST_PRIVATE_BYTES / 1024);
    struct yk_writer code = {0};
    write_preamble(loop, &code);
    yk_writer_add(&code, "%s%s%s", yk_writer_text(&kernel->types),
                  yk_writer_text(&kernel->functions_text), yk_writer_text(&parts.helpers));
    write_entry(&parts, body, &code);
    loop->source = indented(yk_writer_text(&code));
}
