/* Loops. Most give the stores inside them one more digit, or a longer one. */
#include "draft.h"

#include <inttypes.h>

enum { MOST_TURNS = 64, LONGEST_TRIANGLE = 24 };

static struct scope inside(const struct scope *scope, int64_t turns)
{
    struct scope inner = *scope;
    inner.loops++;
    inner.turns *= YK_MAX(turns, 1);
    return inner;
}

static void add_spare_digit(struct scope *scope, struct number value)
{
    if (scope->digit_count < MAX_DIGITS)
        scope->digits[scope->digit_count++] = (struct digit){value, NULL, true};
}

static struct number counter(struct draft *draft, int64_t low, int64_t high)
{
    enum type type = low < 0 || one_in(draft, 2) ? INT : roll(draft, INT, ULONG);
    return (struct number){new_name(draft, "k"), type, low, YK_MAX(low, high)};
}

/* From any start, for a length that is fixed, or follows from ids or from data. */
static void write_counted(struct draft *draft, struct scope *scope)
{
    static const char *const heads[] = {
        "$p < $i; $p++",  "$p < $i; $p++",      "$p < $i; $p += 2",          "$p < $i; $p += 3",
        "$p != $i; ++$p", "$p + 1 <= $i; $p++", "$i > $p; $p += 1 + (v & 1)"};
    struct number start = literal(draft, 0);
    if (one_in(draft, 3))
        start = declare(draft, scope, confined(draft, scope, any_number(draft, scope, 1), 2000));
    struct number length = one_in(draft, 2)
                               ? constant(draft, scope, roll(draft, 0, 7))
                               : confined(draft, scope, any_number(draft, scope, 1), 7);
    struct number end = sum(draft, start, length);
    if (length.low != length.high)
        end = declare(draft, scope, end);
    struct number k = counter(draft, start.low, end.high - 1);
    line(draft, scope, "for (%s %s = %s; %s) {", type_names[k.type], k.text, start.text,
         filled(draft, PICK(draft, heads), k.text, end.text, NULL));
    struct scope inner = inside(scope, length.high);
    struct number turn = start.high ? difference(draft, k, start) : k;
    add_variable(&inner, k);
    add_spare_digit(&inner, (struct number){turn.text, turn.type, 0, YK_MAX(length.high - 1, 0)});
    write_block(draft, &inner, NULL);
}

static void write_triangular(struct draft *draft, struct scope *scope)
{
    static const char *const heads[] = {
        "int $p = 0; $p <= $i; $p++",  "int $p = 0; $p < $i; $p++",
        "int $p = $i; $p <= $v; $p++", "int $p = $i + 1; $p <= $v; $p++",
        "int $p = $i; $p >= 0; $p--",  "int $p = $v; $p > $i; $p -= 2"};
    struct number edge = confined(draft, scope, any_number(draft, scope, 0), LONGEST_TRIANGLE);
    edge = declare(draft, scope, edge);
    struct number k = {new_name(draft, "k"), INT, 0, edge.high};
    const char *last = as_type(draft, constant(draft, scope, edge.high), INT).text;
    line(draft, scope, "for (%s) {",
         filled(draft, PICK(draft, heads), k.text, as_type(draft, edge, INT).text, last));
    struct scope inner = inside(scope, edge.high);
    add_variable(&inner, k);
    add_spare_digit(&inner, k);
    write_block(draft, &inner, NULL);
}

/* Counters that double, halve, wrap around or are tested late. $i is from 1 to 8. */
static void write_odd(struct draft *draft, struct scope *scope)
{
    static const struct {
        const char *head;
        enum type type;
        int64_t low, high;
    } kinds[] = {
        {"uint $p = 1; $p <= $i; $p *= 2", UINT, 1, 8},
        {"int $p = $i; $p > 0; $p >>= 1", INT, 1, 8},
        {"int $p = 1; $p < $i; $p *= 2", INT, 1, 7},
        {"int $p = 1; $p < $i; $p <<= 1", INT, 1, 7},
        {"int $p = -1; $p > -$i; $p *= 3", INT, -7, -1},
        {"uchar $p = 32; $p; $p <<= 1", INT, 32, 128},
        {"int $p = $i; $p; $p /= 3", INT, 1, 8},
        {"int $p = 0; $p < $i; $p += v & 1 ? 1 : 3", INT, 0, 7},
        {"uint $p = $i; $p--;", UINT, 0, 7},
        {"uint $p = $i - 1; $p < 100; $p--", UINT, 0, 7},
        {"uchar $p = 253; $p != $i; $p++", INT, 0, 255},
        {"uchar $p = 230; $p < 231 + $i; $p += 37", INT, 0, 255},
        {"uchar $p = 20; $p >= 10 + $i; $p -= 37", INT, 0, 255},
        {"uchar $p = 0; $p != 5 * $i; $p += 35", INT, 0, 255},
        {"int $p = 0; $p != $i && $p < 12; $p += 2", INT, 0, 11},
        {"char $p = 124; $p > 0; $p++", INT, 124, 127},
        {"int $p = -$i; $p <= $i; $p += 2", INT, -8, 8},
        {"int $p = 0, again = 1; again; again = ++$p < $i - 3", INT, 0, 4},
        {"int $p = 0, step = 1; step <= $i; $p += step++", INT, 0, 28},
    };
    size_t kind = roll(draft, 0, YK_COUNT_OF(kinds) - 1);
    struct number k = {new_name(draft, "k"), kinds[kind].type, kinds[kind].low, kinds[kind].high};
    const char *bound = as_type(draft, constant(draft, scope, roll(draft, 1, 8)), INT).text;
    line(draft, scope, "for (%s) {", filled(draft, kinds[kind].head, k.text, bound, NULL));
    struct scope inner = inside(scope, k.high < 255 ? 8 : MOST_TURNS / 2);
    add_variable(&inner, k);
    if (k.high < 255)
        add_spare_digit(&inner, k.low < 0 ? shifted(draft, scope, k, -k.low) : k);
    write_block(draft, &inner, NULL);
}

/* Pointers that walk, and a counter that is used after its loop. */
static void write_walk(struct draft *draft, struct scope *scope)
{
    int64_t turns = roll(draft, 1, 6), step = roll(draft, 1, 30);
    const char *count = constant(draft, scope, turns).text, *name = new_name(draft, "w");
    struct number start = confined(draft, scope, any_number(draft, scope, 2), 9000);
    line(draft, scope, "int %s = 0;", name);
    line(draft, scope, "{ const global uint *q = %s + %s + 200;", input_words(draft), start.text);
    const char *stride = constant(draft, scope, one_in(draft, 3) ? -step : step).text;
    line(draft, scope, "  do { v += *q; q += %s; } while (++%s < %s%s); }", stride, name, count,
         one_in(draft, 3) ? " && v % 4" : "");
    add_variable(scope, (struct number){name, INT, 1, turns});
    struct number own = product(draft, own_index(draft, scope), literal(draft, turns));
    const char *words = output_words(draft, scope, own, turns);
    if (words)
        line(draft, scope, "for (global uint *q = %s, *end = q + %s; q %s end; q++) *q = v++;",
             words, one_in(draft, 2) ? name : count, one_in(draft, 2) ? "<" : "!=");
}

/* A place that moves on at some turns only, as when results are packed. */
static void write_packing(struct draft *draft, struct scope *scope)
{
    static const char *const heads[] = {"for (int $p = 0; $p < $i; $p++) {",
                                        "for (int $p = 0;; $p++) { if ($p >= $i) break;"};
    static const char *const moves[] = {"if ($v) $p++;", "if ($v) $p += 2; else $p++;",
                                        "$p += $v;"};
    struct number turns = constant(draft, scope, roll(draft, 1, 5));
    struct number k = {new_name(draft, "k"), INT, 0, turns.high - 1};
    struct number place = {new_name(draft, "p"), INT, 0, 2 * k.high};
    line(draft, scope, "int %s = 0;", place.text);
    line(draft, scope, "%s", filled(draft, PICK(draft, heads), k.text, turns.text, NULL));
    struct scope inner = inside(scope, turns.high);
    add_variable(&inner, k);
    const char *condition = any_condition(draft, &inner, 0);
    add_variable(&inner, place);
    add_spare_digit(&inner, place);
    write_block(draft, &inner, filled(draft, PICK(draft, moves), place.text, NULL, condition));
    place.high += 2;
    add_variable(scope, place);
}

/* The digit's owners share a longer range: by strides of their count, or in runs. */
static void write_shared(struct draft *draft, const struct scope *scope, uint32_t place)
{
    const struct digit *digit = &scope->digits[place];
    int64_t turns = roll(draft, 1, 4);
    bool strides = digit->count && !one_in(draft, 3);
    struct number run = constant(draft, scope, turns);
    struct number first = strides ? digit->value : product(draft, digit->value, run);
    int64_t end = first.low + extent_of(digit->value) * turns;
    end -= roll(draft, 0, extent_of(digit->value) - 1);
    struct number k = counter(draft, first.low, end - 1), limit = loose_constant(draft, end);
    if (!strides)
        limit = least_of(draft, sum(draft, first, run), limit);
    line(draft, scope, "for (%s %s = %s; %s < %s; %s += %s) {", type_names[k.type], k.text,
         first.text, k.text, limit.text, k.text, strides ? digit->count : "1");
    struct scope inner = inside(scope, turns);
    add_variable(&inner, k);
    inner.digits[place] = (struct digit){k, NULL, digit->is_spare};
    write_block(draft, &inner, NULL);
}

void write_loop(struct draft *draft, struct scope *scope)
{
    uint32_t choice = roll(draft, 0, 11);
    if (scope->turns * 4 > MOST_TURNS)
        write_load(draft, scope);
    else if (choice < 3 && scope->digit_count)
        write_shared(draft, scope, roll(draft, 0, scope->digit_count - 1));
    else if (choice < 6)
        write_counted(draft, scope);
    else if (choice < 8)
        write_triangular(draft, scope);
    else if (choice < 10)
        write_odd(draft, scope);
    else if (choice < 11)
        write_packing(draft, scope);
    else
        write_walk(draft, scope);
}
