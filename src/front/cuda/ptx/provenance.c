/* Finds the arguments that each address may come from.
 *
 * PTX has no pointer types, so any parameter or loaded value of 64 bits may be one. A register is
 * known to be a pointer once it comes from a variable or a conversion of addresses. What is added
 * to such a register is an offset, and brings no origin of its own, unless it is the distance
 * between pointers. */
#include "front/cuda/ptx/code.h"

/* Each needs the outcome of the one before. */
enum phase { TAINT, POINTERS, ROOTS };

static const struct yk_ptx_register NOTHING;

static const struct yk_ptx_register *source(const struct yk_ptx_code *code,
                                            const struct yk_ptx_instruction *it, size_t index)
{
    const struct yk_ptx_register *found = yk_ptx_register_of(code, &it->operands[index]);
    return found && found->type.bits == 64 ? found : &NOTHING;
}

static struct yk_ptx_register either(const struct yk_ptx_register *a,
                                     const struct yk_ptx_register *b)
{
    return (struct yk_ptx_register){.is_tainted = a->is_tainted || b->is_tainted,
                                    .is_negated = a->is_negated || b->is_negated,
                                    .is_pointer = a->is_pointer || b->is_pointer,
                                    .sure = a->sure | b->sure,
                                    .maybe = a->maybe | b->maybe};
}

static struct yk_ptx_register sum(const struct yk_ptx_register *a, const struct yk_ptx_register *b)
{
    struct yk_ptx_register result = either(a, b);
    result.is_pointer &= !result.is_negated;
    if (a->is_pointer || b->is_pointer)
        result.maybe = (a->is_pointer ? a->maybe : 0) | (b->is_pointer ? b->maybe : 0);
    return result;
}

static struct yk_ptx_register converted(const struct yk_ptx_instruction *it,
                                        const struct yk_ptx_register *from)
{
    struct yk_ptx_register result = {
        .is_tainted = true, .is_pointer = true, .sure = from->sure | from->maybe};
    if (it->space != YK_PTX_SHARED && it->space != YK_PTX_LOCAL)
        return result;
    result.sure = yk_ptx_root(it->space == YK_PTX_SHARED ? YK_PTX_IN_SHARED : YK_PTX_IN_LOCAL);
    return yk_ptx_has(it, "to") ? NOTHING : result;
}

static struct yk_ptx_register result_of(const struct yk_ptx_code *code,
                                        const struct yk_ptx_instruction *it)
{
    const struct yk_ptx_register *a = source(code, it, 1), *b = source(code, it, 2);
    struct yk_ptx_register result = NOTHING;
    if (yk_ptx_is(it, "cvta"))
        return converted(it, a);
    if (yk_ptx_is(it, "add addc"))
        return sum(a, b);
    /* A product is mostly an offset, but may be an address that has been rounded. */
    struct yk_ptx_register scaled = {.maybe = a->sure | a->maybe | b->sure | b->maybe};
    if (yk_ptx_is(it, "mad"))
        return sum(&scaled, source(code, it, 3));
    if (yk_ptx_is(it, "mul shl shr div rem bfe"))
        return scaled;
    if (yk_ptx_is(it, "sub subc")) {
        result = *a;
        result.is_pointer &= !b->is_tainted;
    } else if (yk_ptx_is(it, "neg not")) {
        result.is_negated = a->is_tainted;
    } else if (yk_ptx_is(it, "selp slct min max cvt") ||
               (yk_ptx_is(it, "mov") && !it->operands[1].elements)) {
        result = either(a, b);
    } else if (yk_ptx_is(it, "and or xor")) {
        /* It may put an address together from parts. */
        result = sum(a, b);
        if (!result.is_pointer && it->operands[2].kind != YK_PTX_NUMBER)
            result.maybe |= yk_ptx_root(YK_PTX_ANYWHERE);
    } else {
        result.maybe = yk_ptx_root(YK_PTX_ANYWHERE);
    }
    return result;
}

/* Returns whether that was news. */
static bool absorb(struct yk_ptx_register *target, const struct yk_ptx_register *result,
                   enum phase phase)
{
    struct yk_ptx_register all = either(target, result);
    bool is_news;
    if (phase == TAINT) {
        is_news = all.is_tainted != target->is_tainted || all.is_negated != target->is_negated;
        target->is_tainted = all.is_tainted;
        target->is_negated = all.is_negated;
    } else if (phase == POINTERS) {
        is_news = all.is_pointer != target->is_pointer;
        target->is_pointer = all.is_pointer;
    } else {
        is_news = all.sure != target->sure || all.maybe != target->maybe;
        target->sure = all.sure;
        target->maybe = all.maybe;
    }
    return is_news;
}

static bool sweep(struct yk_ptx_code *code, enum phase phase)
{
    bool has_news = false;
    for (const struct yk_ptx_instruction *it = code->instructions;
         it < code->instructions + code->count; it++) {
        for (uint32_t i = 0; it->defines && i < yk_ptx_width(it->operands); i++) {
            struct yk_ptx_register *target =
                yk_ptx_register_of(code, yk_ptx_element(it->operands, i));
            if (!target || target->type.bits != 64)
                continue;
            struct yk_ptx_register result = result_of(code, it);
            has_news |= absorb(target, &result, phase);
        }
    }
    return has_news;
}

void yk_ptx_trace_pointers(struct yk_ptx_code *code)
{
    for (size_t i = 0; i < code->register_count; i++) {
        struct yk_ptx_register *it = &code->registers[i];
        if (it->value == 0 || it->type.bits != 64)
            continue;
        it->is_tainted = it->is_pointer = code->kernel.values[it->value - 1].is_bank;
        *(it->is_pointer ? &it->sure : &it->maybe) =
            yk_ptx_root(it->value <= YK_PTX_MOST_ROOTS ? it->value - 1 : YK_PTX_ANYWHERE);
    }
    for (enum phase phase = TAINT; phase <= ROOTS; phase++)
        while (sweep(code, phase))
            continue;
}

yk_ptx_roots yk_ptx_roots_of(const struct yk_ptx_code *code,
                             const struct yk_ptx_instruction *access)
{
    const yk_ptx_roots windows = yk_ptx_root(YK_PTX_IN_SHARED) | yk_ptx_root(YK_PTX_IN_LOCAL),
                       anywhere = yk_ptx_root(YK_PTX_ANYWHERE);
    if (access->space == YK_PTX_SHARED || access->space == YK_PTX_LOCAL)
        return yk_ptx_root(access->space == YK_PTX_SHARED ? YK_PTX_IN_SHARED : YK_PTX_IN_LOCAL);
    const struct yk_ptx_register *address = source(code, access, access->defines);
    yk_ptx_roots roots = address->sure | address->maybe;
    if (access->space != YK_PTX_GENERIC)
        roots &= ~windows;
    if (roots != 0 && !(roots & anywhere))
        return roots;
    if (access->space != YK_PTX_GENERIC)
        return anywhere;
    const struct yk_ptx_kernel *kernel = &code->kernel;
    return anywhere |
           (kernel->shared_bytes > 0 || kernel->has_dynamic_shared ? yk_ptx_root(YK_PTX_IN_SHARED)
                                                                   : 0) |
           (kernel->local_bytes > 0 ? yk_ptx_root(YK_PTX_IN_LOCAL) : 0);
}
