/* Integer expressions whose bounds are known, and conditions. No signed value overflows. */
#include "draft.h"

#include <inttypes.h>

enum { LARGEST = 1 << 22 };

static bool is_unsigned(enum type type)
{
    return type == UINT || type == ULONG;
}

static int64_t magnitude_of(struct number number)
{
    return YK_MAX(-number.low, number.high);
}

/* A negative result has wrapped around in an unsigned type, and a cast brings it back. */
static struct number made(struct draft *draft, const char *spelling, enum type type, int64_t low,
                          int64_t high)
{
    if (low < 0 && is_unsigned(type)) {
        type = type == UINT ? INT : LONG;
        spelling = text(draft, "((%s)%s)", type_names[type], spelling);
    }
    return (struct number){spelling, type, low, high};
}

struct number as_type(struct draft *draft, struct number number, enum type type)
{
    if (number.type != type)
        number.text = text(draft, "((%s)%s)", type_names[type], number.text);
    number.type = type;
    return number;
}

static struct number infix(struct draft *draft, struct number a, const char *sign, struct number b,
                           int64_t low, int64_t high)
{
    return made(draft, text(draft, "(%s %s %s)", a.text, sign, b.text), YK_MAX(a.type, b.type), low,
                high);
}

/* Brings both to one type in which they keep their values. */
static void make_alike(struct draft *draft, struct number *a, struct number *b)
{
    enum type type = YK_MAX(a->type, b->type);
    if (is_unsigned(type) && (a->low < 0 || b->low < 0))
        type = type == UINT ? INT : LONG;
    *a = as_type(draft, *a, type);
    *b = as_type(draft, *b, type);
}

struct number sum(struct draft *draft, struct number a, struct number b)
{
    return infix(draft, a, "+", b, a.low + b.low, a.high + b.high);
}

struct number difference(struct draft *draft, struct number a, struct number b)
{
    return infix(draft, a, "-", b, a.low - b.high, a.high - b.low);
}

struct number product(struct draft *draft, struct number a, struct number b)
{
    int64_t ends[] = {a.low * b.low, a.low * b.high, a.high * b.low, a.high * b.high};
    int64_t low = ends[0], high = ends[0];
    for (size_t i = 1; i < YK_COUNT_OF(ends); i++) {
        low = YK_MIN(low, ends[i]);
        high = YK_MAX(high, ends[i]);
    }
    if (a.type == INT && b.type == INT && one_in(draft, 8))
        return made(draft, text(draft, "mul24(%s, %s)", a.text, b.text), INT, low, high);
    return infix(draft, a, "*", b, low, high);
}

struct number quotient(struct draft *draft, struct number a, struct number divisor)
{
    if (a.low < 0)
        make_alike(draft, &a, &divisor);
    return infix(draft, a, "/", divisor, a.low / divisor.low, a.high / divisor.low);
}

struct number modulo(struct draft *draft, struct number a, struct number divisor)
{
    if (a.low < 0)
        make_alike(draft, &a, &divisor);
    return infix(draft, a, "%", divisor, a.low < 0 ? YK_MAX(a.low, 1 - divisor.low) : 0,
                 YK_MAX(0, YK_MIN(a.high, divisor.low - 1)));
}

static struct number extreme(struct draft *draft, struct number a, struct number b, bool is_least)
{
    static const char *const forms[][3] = {{"max($p, $i)", "max($p, $i)", "($p > $i ? $p : $i)"},
                                           {"min($p, $i)", "min($p, $i)", "($p < $i ? $p : $i)"}};
    make_alike(draft, &a, &b);
    /* A narrow variable would choose another overload. */
    const char *left = text(draft, "(+%s)", a.text), *right = text(draft, "(+%s)", b.text);
    const char *spelling = filled(draft, PICK(draft, forms[is_least]), left, right, NULL);
    if (is_least)
        return made(draft, spelling, a.type, YK_MIN(a.low, b.low), YK_MIN(a.high, b.high));
    return made(draft, spelling, a.type, YK_MAX(a.low, b.low), YK_MAX(a.high, b.high));
}

struct number least_of(struct draft *draft, struct number a, struct number b)
{
    return extreme(draft, a, b, true);
}

struct number shifted(struct draft *draft, const struct scope *scope, struct number a, int64_t by)
{
    if (by < 0)
        return difference(draft, a, constant(draft, scope, -by));
    return by ? sum(draft, a, constant(draft, scope, by)) : a;
}

static struct number magnitude(struct draft *draft, struct number a)
{
    return made(draft, text(draft, "abs(+%s)", a.text), a.type <= UINT ? UINT : ULONG, 0,
                magnitude_of(a));
}

static int64_t mask_within(int64_t most)
{
    int64_t mask = 0;
    while (2 * mask + 1 <= most)
        mask = 2 * mask + 1;
    return mask;
}

struct number confined(struct draft *draft, const struct scope *scope, struct number number,
                       int64_t most)
{
    if (number.low >= 0 && number.high <= most)
        return number;
    if (one_in(draft, 6)) {
        const char *inner = as_type(draft, number, INT).text;
        const char *limit = as_type(draft, constant(draft, scope, most), INT).text;
        return made(draft, text(draft, "clamp(+%s, 0, +%s)", inner, limit), INT, 0, most);
    }
    if (number.low < 0) {
        uint32_t choice = roll(draft, 0, 4);
        number = choice == 0   ? magnitude(draft, number)
                 : choice == 1 ? extreme(draft, number, literal(draft, 0), false)
                               : shifted(draft, scope, number, -number.low);
    }
    if (number.high <= most)
        return number;
    if (one_in(draft, 3))
        return least_of(draft, number, constant(draft, scope, most));
    if (one_in(draft, 2))
        return modulo(draft, number, constant(draft, scope, most + 1));
    return infix(draft, number, "&", constant(draft, scope, mask_within(most)), 0,
                 mask_within(most));
}

/* Each takes any integer as $v. */
struct bounded_form {
    const char *form;
    enum type type;
    int64_t low, high;
};

static const struct bounded_form wrapping_forms[] = {
    {"((uchar)($v + 200))", INT, 0, 255},
    {"((uchar)$v)", INT, 0, 255},
    {"((char)($v + 100))", INT, -128, 127},
    {"((char)($v * 3))", INT, -128, 127},
    {"((ushort)($v - 9))", INT, 0, 65535},
    {"((ushort)($v + 65500) >> 4)", INT, 0, 4095},
    {"((short)($v + 32750) / 16)", INT, -2048, 2047},
    {"((uint)$v * 2654435761u >> 24)", UINT, 0, 255},
    {"(((uint)$v - 5u) % 77u)", UINT, 0, 76},
    {"(((uint)$v + 0xfffffff0u) / 0x1000000u)", UINT, 0, 255},
    {"min((uint)$v - 7u, 300u)", UINT, 0, 300},
    {"((int)((uint)$v + 0x7ffffff0u) >> 24)", INT, -128, 127},
    {"(((ulong)$v - 11) >> 56)", ULONG, 0, 255},
    {"(((ulong)(uint)($v - 6) + 3) >> 26)", ULONG, 0, 64},
    {"((uint)$v << 27 >> 25)", UINT, 0, 124},
    {"(-(uint)$v & 63)", UINT, 0, 63},
    {"(~(uint)$v % 100u)", UINT, 0, 99},
    {"((ulong)$v * 0x9e3779b97f4a7c15ul >> 57)", ULONG, 0, 127},
    {"((uint)((ulong)$v * 0x100000001ul) & 511)", UINT, 0, 511},
    {"(1 << ($v & 7))", INT, 1, 128},
    {"(1000 >> ($v & 31))", INT, 0, 1000},
    {"((uint)$v << ($v & 3) & 1023)", UINT, 0, 1023},
    {"((char)$v >> ($v & 3))", INT, -128, 127},
    {"((char)$v & (int)($v & 31))", INT, 0, 31},
    {"((char)$v | 9)", INT, -128, 127},
    {"((char)$v / -3)", INT, -42, 42},
    {"((char)$v % -7)", INT, -6, 6},
    {"(((int4)((char)$v, 2, 3, 4) * 3 + (int4)(1, 2, 3, 4)).wzyx.w)", INT, -383, 382},
    {"(((int4)((int)(uchar)$v) < (int4)(9, 20, 0, 0) ? (int4)(5) : (int4)(70)).y)", INT, 5, 70},
    {"(-((int4)((int)$v) > 12).z)", INT, 0, 1},
    {"select(40, (int)(uchar)$v, (int)($v & 2))", INT, 0, 255},
    {"mad24((int)(char)$v, 5, 3)", INT, -637, 638},
    {"convert_uchar_sat((int)$v - 4)", INT, 0, 255},
    {"(sub_sat((uint)$v, 5u) & 1023)", UINT, 0, 1023},
};

static const struct bounded_form data_forms[] = {
    {"($v % 1000)", UINT, 0, 999},
    {"($v & 63)", UINT, 0, 63},
    {"($v & 3)", UINT, 0, 3},
    {"((uchar)$v)", INT, 0, 255},
    {"($v >> 28)", UINT, 0, 15},
    {"min($v, 500u)", UINT, 0, 500},
    {"((int)$v % 9)", INT, -8, 8},
    {"((char)$v)", INT, -128, 127},
    {"popcount($v)", UINT, 0, 32},
    {"mul_hi($v, 900u)", UINT, 0, 899},
    {"offsets[$v & 7]", INT, -3, 9},
    {"((int)(($v & 255) * 0.5f))", INT, 0, 127},
    {"clamp((int)$v, -5, 40)", INT, -5, 40},
};

static struct number bounded(struct draft *draft, const struct bounded_form *form,
                             const char *value)
{
    return made(draft, filled(draft, form->form, NULL, NULL, value), form->type, form->low,
                form->high);
}

static struct number from_data(struct draft *draft, const struct scope *scope, int depth)
{
    const char *word = one_in(draft, 3) ? "v" : any_load(draft, scope, depth);
    if (one_in(draft, 4))
        return made(draft, text(draft, "(%s %% (uint)%s)", word, constant(draft, scope, 37).text),
                    UINT, 0, 36);
    return bounded(draft, &PICK(draft, data_forms), word);
}

/* A call of a new function or macro, whose body is any number of its parameters. */
static struct number from_helper(struct draft *draft, struct number a, struct number b, int depth)
{
    bool is_macro = one_in(draft, 3);
    const char *name = new_name(draft, text(draft, "%s_f", draft->kernel.name));
    struct scope inner = {.is_helper = true};
    add_variable(&inner, (struct number){"(a)", a.type, a.low, a.high});
    add_variable(&inner, (struct number){"(b)", b.type, b.low, b.high});
    struct number result = any_number(draft, &inner, depth);
    add_helper(draft, is_macro
                          ? text(draft, "#define %s(a, b) %s", name, result.text)
                          : text(draft, "%s %s(%s a, %s b) { return %s; }", type_names[result.type],
                                 name, type_names[a.type], type_names[b.type], result.text));
    result.text = text(draft, "%s(%s, %s)", name, a.text, b.text);
    return result;
}

static struct number from_two(struct draft *draft, const struct scope *scope, struct number a,
                              int depth)
{
    struct number b = any_number(draft, scope, depth);
    switch (roll(draft, 0, 11)) {
    case 0:
    case 1:
        return difference(draft, a, b);
    case 2:
        return magnitude_of(a) * magnitude_of(b) < LARGEST ? product(draft, a, b) : a;
    case 3:
    case 4:
        return extreme(draft, a, b, one_in(draft, 2));
    case 5:
        make_alike(draft, &a, &b);
        return made(draft,
                    text(draft, "(%s ? %s : %s)", any_condition(draft, scope, 0), a.text, b.text),
                    a.type, YK_MIN(a.low, b.low), YK_MAX(a.high, b.high));
    case 6:
        return from_helper(draft, a, b, depth + 1);
    case 7:
        if (a.low < 0 || b.low < 0)
            return magnitude(draft, difference(draft, a, b));
        return infix(draft, a, one_in(draft, 2) ? "^" : "|", b, 0,
                     mask_within(2 * YK_MAX(a.high, b.high)));
    case 8:
        b = shifted(draft, scope, confined(draft, scope, b, 20), 1);
        make_alike(draft, &a, &b);
        return infix(draft, a, one_in(draft, 2) ? "/" : "%", b, YK_MIN(a.low, 0),
                     YK_MAX(a.high, 0));
    default:
        return sum(draft, a, b);
    }
}

static struct number from_one(struct draft *draft, const struct scope *scope, struct number a)
{
    int64_t small = roll(draft, 1, 40), bits = roll(draft, 1, 4);
    bool can_grow = magnitude_of(a) * 64 < LARGEST;
    switch (roll(draft, 0, 13)) {
    case 12:
        return made(draft, text(draft, "(%s * %" PRId64 ")", any_condition(draft, scope, 0), small),
                    INT, 0, small);
    case 13:
        return made(draft,
                    text(draft, "(%s ? %" PRId64 " : %" PRId64 ")", any_condition(draft, scope, 0),
                         small, -bits),
                    INT, -bits, small);
    case 0:
    case 1:
    case 2:
        small = one_in(draft, 4) ? -small : small;
        return can_grow ? product(draft, a, constant(draft, scope, small)) : a;
    case 3:
        return quotient(draft, a, constant(draft, scope, small % 7 + 2));
    case 4:
        return modulo(draft, a, constant(draft, scope, small));
    case 5:
        return infix(draft, a, ">>", literal(draft, bits), a.low >> bits, a.high >> bits);
    case 6:
        if (a.low >= 0 && can_grow)
            return infix(draft, a, "<<", literal(draft, bits), a.low << bits, a.high << bits);
        return infix(draft, a, "&", literal(draft, -(1 << bits)), a.low - 15, a.high);
    case 7:
    case 8:
        return bounded(draft, &PICK(draft, wrapping_forms), a.text);
    default:
        return shifted(draft, scope, a, small - 20);
    }
}

struct number any_number(struct draft *draft, const struct scope *scope, int depth)
{
    if (depth <= 0) {
        if (one_in(draft, 6))
            return any_built_in(draft, scope);
        return scope->variables[roll(draft, 0, scope->variable_count - 1)];
    }
    if (!scope->is_helper && one_in(draft, 10))
        return from_data(draft, scope, depth - 1);
    struct number a = any_number(draft, scope, depth - (int)roll(draft, 1, 2));
    return one_in(draft, 2) ? from_one(draft, scope, a)
                            : from_two(draft, scope, a, depth - (int)roll(draft, 1, 2));
}

const char *any_condition(struct draft *draft, const struct scope *scope, int depth)
{
    static const char *const signs[] = {"<", "<", "<=", ">", ">", ">=", "==", "!="};
    static const char *const joints[] = {"($p && $i)",  "($p || $i)", "($p & $i)", "($p | $i)",
                                         "(!$p && $i)", "($p != $i)", "($p ^ $i)"};
    static const char *const on_data[] = {"(($v & 4) != 0)", "($v % 3 == 0)", "((uchar)$v > 40)"};
    if (depth > 0 && one_in(draft, 3)) {
        const char *left = any_condition(draft, scope, depth - 1);
        const char *right = any_condition(draft, scope, depth - 1);
        return filled(draft, PICK(draft, joints), left, right, NULL);
    }
    if (!scope->is_helper && one_in(draft, 5)) {
        const char *word = one_in(draft, 2) ? "v" : any_load(draft, scope, 0);
        return filled(draft, PICK(draft, on_data), NULL, NULL, word);
    }
    struct number a = any_number(draft, scope, depth);
    int64_t inside = a.low + roll(draft, 0, a.high - a.low);
    if (one_in(draft, 8))
        return text(draft, "((uint)%s - %" PRId64 " < %uu)", a.text, inside, roll(draft, 1, 60));
    /* Their types may differ, and then a negative one compares as a large one. */
    struct number b = one_in(draft, 3)   ? any_number(draft, scope, 0)
                      : scope->is_helper ? literal(draft, inside)
                                         : loose_constant(draft, inside);
    return text(draft, "(%s %s %s)", a.text, PICK(draft, signs), b.text);
}
