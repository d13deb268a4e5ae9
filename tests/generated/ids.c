/* The built-ins that describe a launch, and indices that no two work-items share. */
#include "draft.h"

#include <inttypes.h>

static struct number built_in(struct draft *draft, const struct scope *scope, const char *name,
                              int dimension, size_t low, size_t high)
{
    const char *which =
        (one_in(draft, 4) ? constant(draft, scope, dimension) : literal(draft, dimension)).text;
    struct number number = {text(draft, "get_%s(%s)", name, which), ULONG, (int64_t)low,
                            (int64_t)high};
    if (one_in(draft, 6)) {
        const char *helper = new_name(draft, text(draft, "%s_ask", draft->kernel.name));
        add_helper(draft, text(draft, "size_t %s(uint d) { return get_%s(d); }", helper, name));
        number.text = text(draft, "%s(%s)", helper, which);
    }
    if (low > INT32_MAX / 2) {
        static const char *const forms[] = {"($p - $iul)", "((ulong)((uint)$p - (uint)$iul))",
                                            "((ulong)(ushort)($p - $iul))"};
        number.text = filled(draft, PICK(draft, forms), number.text, text(draft, "%zu", low), NULL);
        number.high -= number.low;
        number.low = 0;
    }
    return one_in(draft, 2) ? as_type(draft, number, one_in(draft, 3) ? UINT : INT) : number;
}

/* Sizes have a lower bound of 1, since another launch may be smaller. */
struct number any_built_in(struct draft *draft, const struct scope *scope)
{
    const struct geometry *launch = &draft->kernel.geometry;
    int d = (int)roll(draft, 0, one_in(draft, 8) ? 2 : launch->dimensions - 1);
    size_t offset = launch->offset[d], size = launch->global[d], local = launch->local[d];
    switch (roll(draft, 0, launch->gives_local ? 8 : 4)) {
    case 0:
        return built_in(draft, scope, "global_size", d, 1, size);
    case 1:
        return built_in(draft, scope, "global_offset", d, offset, offset);
    case 2:
        return (struct number){"get_work_dim()", UINT, launch->dimensions, launch->dimensions};
    case 5:
        return built_in(draft, scope, "local_id", d, 0, local - 1);
    case 6:
        return built_in(draft, scope, "group_id", d, 0, size / local - 1);
    case 7:
        return built_in(draft, scope, "num_groups", d, 1, size / local);
    case 8:
        return built_in(draft, scope, "local_size", d, local, local);
    default:
        return built_in(draft, scope, "global_id", d, offset, offset + size - 1);
    }
}

struct number global_id(struct draft *draft, const struct scope *scope, int dimension)
{
    static const char *const from_zero[] = {
        "(get_group_id($i) * get_local_size($i) + get_local_id($i))",
        "(get_global_id($i) - get_global_offset($i))"};
    const struct geometry *launch = &draft->kernel.geometry;
    size_t offset = launch->offset[dimension], size = launch->global[dimension];
    if (!one_in(draft, launch->gives_local ? 4 : 10))
        return built_in(draft, scope, "global_id", dimension, offset, offset + size - 1);
    const char *which = literal(draft, dimension).text;
    return (struct number){filled(draft, PICK(draft, from_zero), NULL, which, NULL), ULONG, 0,
                           (int64_t)size - 1};
}

static struct digit digit_of(struct draft *draft, const char *id, const char *count, int dimension,
                             size_t extent)
{
    return (struct digit){{text(draft, "get_%s(%d)", id, dimension), ULONG, 0, (int64_t)extent - 1},
                          text(draft, "get_%s(%d)", count, dimension),
                          false};
}

struct digit group_digit(struct draft *draft, int dimension)
{
    const struct geometry *launch = &draft->kernel.geometry;
    return digit_of(draft, "group_id", "num_groups", dimension,
                    launch->global[dimension] / launch->local[dimension]);
}

struct digit local_digit(struct draft *draft, int dimension)
{
    return digit_of(draft, "local_id", "local_size", dimension,
                    draft->kernel.geometry.local[dimension]);
}

/* Another number that is never negative, and that differs wherever this one does. */
static struct number permuted(struct draft *draft, const struct scope *scope, struct number a)
{
    int64_t extent = extent_of(a), mask = 1, turn = roll(draft, 1, 255);
    while (mask < a.high)
        mask = 2 * mask + 1;
    switch (roll(draft, 0, 8)) {
    case 0:
        a = shifted(draft, scope, a, turn);
        return modulo(draft, a, constant(draft, scope, extent));
    case 1:
        return (struct number){text(draft, "(%s ^ %" PRId64 ")", a.text, turn & mask), a.type, 0,
                               mask};
    case 2:
        return (struct number){
            text(draft, "((uint)%s * %" PRId64 " & %" PRId64 ")", a.text, turn | 1, mask), UINT, 0,
            mask};
    case 3:
        if (extent > 256 || scope->digit_count > 2)
            return a;
        return (struct number){text(draft, "((uchar)(%s + %" PRId64 "))", a.text, turn), INT, 0,
                               255};
    case 4: /* this wraps around for some work-items, and then back */
        a.text = text(draft, "((uint)%s - %" PRId64 "u + %s)", a.text, turn,
                      as_type(draft, constant(draft, scope, turn), UINT).text);
        a.type = UINT;
        return a;
    case 5:
        a = product(draft, a, constant(draft, scope, -1));
        return shifted(draft, scope, a, -a.low);
    default:
        return difference(draft, constant(draft, scope, a.high), a);
    }
}

/* The digits as an index will have them, the fastest first. */
static uint32_t arrange_digits(struct draft *draft, const struct scope *scope,
                               struct number *digits)
{
    uint32_t count = 0;
    for (uint32_t i = 0; i < scope->digit_count; i++) {
        struct number value = scope->digits[i].value;
        if (scope->digits[i].is_spare && one_in(draft, 5))
            continue;
        if (extent_of(value) > 4 && one_in(draft, 10)) {
            struct number base = constant(draft, scope, roll(draft, 2, 8));
            digits[count++] = modulo(draft, value, base);
            value = quotient(draft, value, base);
        }
        digits[count++] = one_in(draft, 7) ? permuted(draft, scope, value) : value;
    }
    for (uint32_t i = one_in(draft, 2) ? 1 : count; i < count; i++) {
        uint32_t other = roll(draft, 0, i);
        struct number moved = digits[i];
        digits[i] = digits[other];
        digits[other] = moved;
    }
    return count;
}

struct number own_index(struct draft *draft, const struct scope *scope)
{
    struct number digits[2 * MAX_DIGITS];
    uint32_t count = arrange_digits(draft, scope, digits);
    if (count == 0)
        return literal(draft, 0);
    bool is_nested = one_in(draft, 2);
    struct number index = digits[is_nested ? count - 1 : 0];
    for (uint32_t i = 1; i < count; i++) {
        struct number next = digits[is_nested ? count - 1 - i : i];
        struct number slow = is_nested ? index : next, fast = is_nested ? next : index;
        int64_t pitch = extent_of(fast) + (one_in(draft, 4) ? roll(draft, 1, 5) : 0);
        index = sum(draft, product(draft, slow, constant(draft, scope, pitch)), fast);
    }
    if (one_in(draft, 8))
        index = product(draft, index, constant(draft, scope, roll(draft, 2, 5)));
    return one_in(draft, 10) ? permuted(draft, scope, index) : index;
}
