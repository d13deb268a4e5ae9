/* Loads, stores, atomics, addresses, and the notes for the host. */
#include "front/cuda/ptx/writer.h"

#include <inttypes.h>
#include <string.h>

#define SCOPES "cta gpu sys cluster"
#define HINTS                                                                                      \
    "weak ca cg cs lu cv wb wt L1::evict_normal L1::evict_first L1::evict_last "                   \
    "L1::evict_unchanged L1::no_allocate L2::64B L2::128B L2::256B"

struct place {
    const char *space, *pointer; /* to the bytes at `at` */
    const char *test;            /* whether they are there */
};

struct access {
    struct yk_ptx_type type;
    uint32_t width;
    bool is_volatile, is_cached;
    const char *operation; /* of an atomic */
};

static struct place find_place(struct yk_ptx_writer *writer, uint32_t root,
                               const struct access *access, bool is_tested)
{
    struct yk_ptx_code *code = writer->code;
    bool is_generic = writer->it->space == YK_PTX_GENERIC;
    if (root == YK_PTX_IN_SHARED)
        return (struct place){"local", is_generic ? "shared + (uint)at" : "shared + at",
                              "at - " YK_PTX_SHARED_WINDOW " <= UINT_MAX"};
    if (root == YK_PTX_IN_LOCAL)
        return (struct place){"private", "frame + (uint)at",
                              "at - " YK_PTX_LOCAL_WINDOW " <= UINT_MAX"};
    if (root == YK_PTX_ANYWHERE) {
        code->kernel.has_table = true;
        return (struct place){"global", "yk_find(buffers, bases, at)", NULL};
    }
    struct yk_ptx_value *value = &code->kernel.values[root];
    value->is_cached = access->is_cached && (value->is_cached || !value->is_root);
    value->is_root = true;
    value->is_compared |= is_tested;
    value->is_written |= !yk_ptx_is(writer->it, "ld ldu");
    return (struct place){value->is_bank && value->index == YK_PTX_CONSTANT_BANK ? "constant"
                                                                                 : "global",
                          yk_ptx_text(code, "buffer%u + (long)(at - base%u)", root, root),
                          yk_ptx_text(code, "at - base%u < size%u", root, root)};
}

static const char *vector_name(struct yk_ptx_code *code, const struct access *access)
{
    const char *name = yk_ptx_type_name(access->type);
    return access->width == 1 ? name : yk_ptx_text(code, "%s%u", name, access->width);
}

/* What an atomic makes of the value `data`. */
static const char *formula_of(const struct access *access, bool is_global)
{
    static const char *const FORMULAS[][2] = {
        {"add", "data + b"},
        {"inc", "data >= b ? 0 : data + 1"},
        {"dec", "data == 0 || data > b ? b : data - 1"},
        {"min", "min(data, b)"},
        {"max", "max(data, b)"},
        {"and", "data & b"},
        {"or", "data | b"},
        {"xor", "data ^ b"},
        {"exch", "b"},
    };
    if (access->type.kind == 'f' && access->type.bits == 32 && is_global)
        return "yk_flush_float(yk_flush_float(data) + yk_flush_float(b))";
    size_t i = 0;
    while (i + 1 < YK_COUNT_OF(FORMULAS) && strcmp(FORMULAS[i][0], access->operation) != 0)
        i++;
    return FORMULAS[i][1];
}

static void write_atomic(struct yk_ptx_writer *writer, const struct access *access,
                         struct place place)
{
    struct yk_ptx_type type = access->type;
    const char *name = yk_ptx_type_name(type),
               *bits = yk_ptx_type_name((struct yk_ptx_type){'u', type.bits});
    const char *operation = access->operation, *prefix = type.bits == 64 ? "atom" : "atomic";
    bool is_global = strcmp(place.space, "global") == 0;
    if (strcmp(operation, "cas") == 0)
        yk_ptx_line(writer, "data = %s_cmpxchg((volatile %s %s *)(%s), b, c);", prefix, place.space,
                    name, place.pointer);
    else if (type.kind != 'f' &&
             !yk_ptx_is_among(operation,
                              type.bits == 64 ? "min max and or xor inc dec" : "inc dec"))
        yk_ptx_line(writer, "data = %s_%s((volatile %s %s *)(%s), b);", prefix,
                    *operation == 'e' ? "xchg" : operation, place.space, name, place.pointer);
    else if (type.kind == 'f' && is_global && writer->is_for_nvidia)
        yk_ptx_line(writer, "data = yk_nvidia_add_%s(%s, b);", name, place.pointer);
    else
        yk_ptx_line(writer,
                    "{ volatile %s %s *cell = (volatile %s %s *)(%s); %s seen = *cell, old;\ndo { "
                    "old = seen; data = as_%s(old); seen = %s_cmpxchg(cell, old, as_%s((%s)(%s))); "
                    "} while (seen != old); }",
                    place.space, bits, place.space, bits, place.pointer, bits, name, prefix, bits,
                    name, formula_of(access, is_global));
}

static void write_in_place(struct yk_ptx_writer *writer, const struct access *access,
                           struct place place)
{
    bool is_constant = strcmp(place.space, "constant") == 0,
         loads = yk_ptx_is(writer->it, "ld ldu");
    /* Compiled code reads bytes as any type. */
    const char *cell = yk_ptx_text(writer->code, "*(%s%s yk_any_%s *)(%s)",
                                   access->is_volatile && !is_constant ? "volatile " : "",
                                   place.space, vector_name(writer->code, access), place.pointer);
    if (loads)
        yk_ptx_line(writer, "data = %s;", cell);
    else if (is_constant || (access->operation && strcmp(place.space, "private") == 0))
        yk_ptx_line(writer, ";"); /* no valid program gets here */
    else if (access->operation)
        write_atomic(writer, access, place);
    else
        yk_ptx_line(writer, "%s = data;", cell);
}

static yk_ptx_roots roots_of(struct yk_ptx_writer *writer)
{
    const struct yk_ptx_kernel *kernel = &writer->code->kernel;
    for (uint32_t i = 0;
         writer->it->space == YK_PTX_CONSTANT && i < YK_MIN(kernel->value_count, YK_PTX_MOST_ROOTS);
         i++)
        if (kernel->values[i].is_bank && kernel->values[i].index == YK_PTX_CONSTANT_BANK)
            return yk_ptx_root(i);
    return yk_ptx_roots_of(writer->code, writer->it);
}

static void write_in_each_place(struct yk_ptx_writer *writer, const struct access *access)
{
    const struct yk_ptx_instruction *it = writer->it;
    struct yk_ptx_type address = it->space == YK_PTX_SHARED ? YK_PTX_U32 : YK_PTX_U64;
    yk_ptx_line(writer, "%s at = %s;", yk_ptx_type_name(address),
                yk_ptx_read(writer, yk_ptx_address_of(it), address));
    uint32_t root = 0;
    for (yk_ptx_roots left = roots_of(writer); left; left >>= 1, root++) {
        if (!(left & 1))
            continue;
        struct place place = find_place(writer, root, access, left > 1);
        if (left > 1)
            yk_ptx_line(writer, "if (%s)", place.test);
        write_in_place(writer, access, place);
        if (left > 1)
            yk_ptx_line(writer, "else");
    }
}

/* OpenCL 1.2's fence reaches only the work-group on NVIDIA's devices. */
static void write_fence(struct yk_ptx_writer *writer, bool is_for_block)
{
    if (writer->is_for_nvidia && !is_for_block)
        yk_ptx_line(writer, "__asm__ volatile(\"membar.gl;\" ::: \"memory\");");
    else
        yk_ptx_line(writer, "mem_fence(CLK_GLOBAL_MEM_FENCE | CLK_LOCAL_MEM_FENCE);");
}

static bool read_access(struct yk_ptx_writer *writer, struct access *access)
{
    const struct yk_ptx_instruction *it = writer->it;
    bool is_atomic = yk_ptx_is(it, "atom red");
    const char *vector = is_atomic ? NULL : yk_ptx_take(writer, "v2 v4");
    *access = (struct access){
        it->types[0], vector ? (uint32_t)(vector[1] - '0') : 1,
        yk_ptx_take(writer, "volatile relaxed") || yk_ptx_has(it, "acquire") ||
            yk_ptx_has(it, "release") || yk_ptx_has(it, "cv"),
        yk_ptx_take(writer, "nc"),
        is_atomic ? yk_ptx_take(writer, it->types[0].kind == 'f'
                                            ? "add"
                                            : "add inc dec min max and or xor exch cas")
                  : NULL};
    yk_ptx_take_all(writer, SCOPES " " HINTS);
    if (access->type.bits < (is_atomic ? 32 : 8) || (is_atomic && !access->operation) ||
        yk_ptx_width(&it->operands[!it->defines]) != access->width)
        yk_ptx_refuse(writer);
    return yk_ptx_expect(writer, 2U + yk_ptx_is(it, "atom") + yk_ptx_has(it, "cas"), 1);
}

static void write_access(struct yk_ptx_writer *writer)
{
    const struct yk_ptx_instruction *it = writer->it;
    const struct yk_ptx_operand *data = &it->operands[!it->defines];
    struct access access;
    if (!read_access(writer, &access))
        return;
    const char *order = yk_ptx_take(writer, "acquire release acq_rel"),
               *name = vector_name(writer->code, &access);
    yk_ptx_keep_warp_in_step(writer);
    if (order && strcmp(order, "acquire") != 0)
        write_fence(writer, yk_ptx_has(it, "cta"));
    const char *stored = "0";
    for (uint32_t i = 0; yk_ptx_is(it, "st") && i < access.width; i++)
        stored = yk_ptx_text(writer->code, "%s%s%s", i ? stored : "", i ? ", " : "",
                             yk_ptx_read(writer, yk_ptx_element(data, i), access.type));
    yk_ptx_line(writer, "{ %s data = (%s)(%s);", name, name, stored);
    for (int i = it->defines + 1; access.operation && i < it->operand_count; i++)
        yk_ptx_line(writer, "%s %c = %s;", name, 'a' + i - it->defines,
                    yk_ptx_read(writer, &it->operands[i], access.type));
    write_in_each_place(writer, &access);
    for (uint32_t i = 0; it->defines && i < access.width; i++)
        yk_ptx_assign(writer, yk_ptx_element(data, i), access.type,
                      access.width > 1 ? yk_ptx_text(writer->code, "data.s%u", i) : "data");
    yk_ptx_line(writer, "}");
    if (order && strcmp(order, "release") != 0)
        write_fence(writer, yk_ptx_has(it, "cta"));
}

static const char *window_of(enum yk_ptx_space space)
{
    return space == YK_PTX_SHARED  ? YK_PTX_SHARED_WINDOW
           : space == YK_PTX_LOCAL ? YK_PTX_LOCAL_WINDOW
                                   : "0";
}

static void write_address_conversion(struct yk_ptx_writer *writer)
{
    const struct yk_ptx_instruction *it = writer->it;
    if (it->types[0].bits != 64)
        yk_ptx_refuse(writer);
    if (yk_ptx_expect(writer, 2, 1))
        yk_ptx_assign(writer, it->operands, YK_PTX_U64,
                      yk_ptx_text(writer->code, "%s %c %s",
                                  yk_ptx_read(writer, &it->operands[1], YK_PTX_U64),
                                  yk_ptx_take(writer, "to") ? '-' : '+', window_of(it->space)));
}

static void write_space_test(struct yk_ptx_writer *writer)
{
    struct yk_ptx_code *code = writer->code;
    const struct yk_ptx_instruction *it = writer->it;
    if (!yk_ptx_expect(writer, 2, 0))
        return;
    const char *address = yk_ptx_read(writer, &it->operands[1], YK_PTX_U64);
    const char *test = yk_ptx_text(code, "%s >> 56 == %s >> 56", address, window_of(it->space));
    if (it->space == YK_PTX_CONSTANT) {
        struct yk_ptx_operand bank = yk_ptx_value_register(
            code, (struct yk_ptx_value){true, YK_PTX_CONSTANT_BANK, .size = 8});
        test =
            yk_ptx_text(code, "%s - %s < %" PRIu64, address, yk_ptx_read(writer, &bank, YK_PTX_U64),
                        code->module->banks[YK_PTX_CONSTANT_BANK].size);
    }
    yk_ptx_assign(writer, it->operands, YK_PTX_PREDICATE, test);
}

static void write_note(struct yk_ptx_writer *writer)
{
    const struct yk_ptx_instruction *it = writer->it;
    const char *words[4] = {"0", "0", "0", "0"};
    enum yk_ptx_note_kind kind = yk_ptx_is(it, "printf") ? YK_PTX_PRINT
                                 : yk_ptx_is(it, "trap") ? YK_PTX_TRAP
                                                         : YK_PTX_ASSERTION;
    for (size_t i = 0; i < YK_MIN(it->operand_count, YK_COUNT_OF(words)); i++)
        words[i] = yk_ptx_read(writer, &it->operands[i], YK_PTX_U64);
    writer->code->kernel.has_log = true;
    if (kind == YK_PTX_PRINT)
        yk_ptx_line(writer, "yk_note(notes, %d, %d, %s, 0, 0, 0, frame, (uint)%s, sizeof frame);",
                    YK_PTX_MOST_NOTES, kind, words[0], words[1]);
    else
        yk_ptx_line(writer, "yk_note(notes, %d, %d, %s, %s, %s, %s, frame, 0, 0);\ngoto end;",
                    YK_PTX_MOST_NOTES, kind, words[0], words[1], words[2], words[3]);
}

bool yk_ptx_write_memory(struct yk_ptx_writer *writer)
{
    const struct yk_ptx_instruction *it = writer->it;
    if (yk_ptx_address_of(it)) {
        write_access(writer);
    } else if (yk_ptx_is(it, "cvta")) {
        write_address_conversion(writer);
    } else if (yk_ptx_is(it, "isspacep")) {
        write_space_test(writer);
    } else if (yk_ptx_is(it, "membar fence")) {
        yk_ptx_take_all(writer, SCOPES " gl sc acq_rel acquire release");
        write_fence(writer, yk_ptx_has(it, "cta"));
    } else if (yk_ptx_is(it, "prefetch prefetchu nanosleep")) {
        yk_ptx_take_all(writer, "L1 L2 L2::evict_last L2::evict_normal");
    } else if (yk_ptx_is(it, "printf assert trap")) {
        write_note(writer);
    } else {
        return false;
    }
    return true;
}
