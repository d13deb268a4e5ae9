/* What the work-items of a group do together, through local memory. */
#include "draft.h"

#include <inttypes.h>

#define BARRIER "barrier(CLK_LOCAL_MEM_FENCE);"

/* A scope in which every number is the same throughout a group. */
static struct scope uniform_scope(struct draft *draft, const struct scope *scope)
{
    struct scope uniform = {.indent = scope->indent, .turns = 1};
    for (int d = 0; d < (int)draft->kernel.geometry.dimensions; d++)
        uniform.digits[uniform.digit_count++] = group_digit(draft, d);
    return uniform;
}

static void write_exchange(struct draft *draft, struct scope *scope, const char *me, int64_t items)
{
    struct number sent = confined(draft, scope, any_number(draft, scope, 1), 5000);
    line(draft, scope, "tile[%s] = %s; tile[%s + %" PRId64 "] = %s;", me, sent.text, me, items,
         any_load(draft, scope, 2));
    line(draft, scope, BARRIER);
    line(draft, scope, "v += tile[(%s + 1) %% %" PRId64 " + %" PRId64 "];", me, items, items);
    declare(draft, scope,
            (struct number){text(draft, "tile[%" PRId64 " - %s]", items - 1, me), UINT, sent.low,
                            sent.high});
}

static void write_reduction(struct draft *draft, struct scope *scope, const char *me, int64_t items)
{
    struct scope uniform = uniform_scope(draft, scope);
    const char *result = output_words(draft, &uniform, own_index(draft, &uniform), 1);
    line(draft, scope, "tile[%s] = v + %s;", me, any_load(draft, scope, 2));
    line(draft, scope, "for (uint reach = %d; reach; reach /= 2) {", MAX_GROUP_ITEMS / 2);
    line(draft, scope, "    " BARRIER);
    line(draft, scope, "    if (%s < reach && %s + reach < %" PRId64 ")", me, me, items);
    line(draft, scope, "        tile[%s] += tile[%s + reach];", me, me);
    line(draft, scope, "}");
    if (result)
        line(draft, scope, "if (%s == 0) *%s = tile[0];", me, result);
}

static void write_tiles(struct draft *draft, struct scope *scope, const char *me, int64_t items)
{
    struct scope inner = *scope;
    struct number k = {new_name(draft, "k"), INT, 0, roll(draft, 0, 3)};
    line(draft, scope, "for (int %s = 0; %s <= %s; %s++) {", k.text, k.text,
         constant(draft, scope, k.high).text, k.text);
    add_variable(&inner, k);
    inner.indent++;
    line(draft, &inner, "tile[%s] = %s;", me, any_load(draft, &inner, 3));
    line(draft, &inner, BARRIER);
    line(draft, &inner, "v = v * 5 + tile[%" PRId64 " - %s];", items - 1, me);
    line(draft, &inner, BARRIER);
    line(draft, scope, "}");
}

/* `stride` is 1 for a plain copy. */
static void write_copy(struct draft *draft, const struct scope *scope, const char *to,
                       const char *from, int64_t count, int64_t stride)
{
    const char *words = constant(draft, scope, count).text;
    if (stride > 1)
        words = text(draft, "%s, %s", words, constant(draft, scope, stride).text);
    line(draft, scope, "{ event_t e = async_work_group_%scopy(%s, %s, %s, 0);",
         stride > 1 ? "strided_" : "", to, from, words);
    line(draft, scope, "  wait_group_events(1, &e); }");
}

static void write_copy_in(struct draft *draft, struct scope *scope, const char *me, int64_t items)
{
    struct scope uniform = uniform_scope(draft, scope);
    int64_t count = items + roll(draft, 0, 4), stride = one_in(draft, 2) ? 1 : roll(draft, 2, 9);
    struct number start = own_index(draft, &uniform);
    start = product(draft, start, constant(draft, &uniform, roll(draft, 1, items)));
    start = confined(draft, &uniform, start, POINTER_BYTES / 4 - count * stride);
    write_copy(draft, scope, "tile", text(draft, "%s + %s", input_words(draft), start.text), count,
               stride);
    line(draft, scope, "v += tile[%s] + tile[%" PRId64 "];", me, count - 1);
}

static void write_copy_out(struct draft *draft, struct scope *scope, const char *me, int64_t items)
{
    struct scope uniform = uniform_scope(draft, scope);
    struct number start = own_index(draft, &uniform);
    int64_t stride = one_in(draft, 2) ? 1 : roll(draft, 2, 4);
    if (one_in(draft, 3) && extent_of(start) > 1) /* the groups' words take turns */
        stride = extent_of(start);
    else
        start = product(draft, start, constant(draft, &uniform, items * stride));
    const char *words = output_words(draft, &uniform, start, items * stride);
    line(draft, scope, "tile[%s] = v + %s;", me, me);
    line(draft, scope, BARRIER);
    if (words)
        write_copy(draft, scope, words, "tile", items, stride);
}

void write_group_work(struct draft *draft, struct scope *scope)
{
    static void (*const kinds[])(struct draft *, struct scope *, const char *, int64_t) = {
        write_exchange, write_reduction, write_tiles, write_copy_in, write_copy_out};
    const size_t *local = draft->kernel.geometry.local;
    int64_t items = (int64_t)(local[0] * local[1] * local[2]);
    const char *place = items == (int64_t)local[0] ? "get_local_id(0)" : "place_in_group()";
    const char *me = declare(draft, scope, (struct number){place, ULONG, 0, items - 1}).text;
    PICK(draft, kinds)(draft, scope, me, items);
    line(draft, scope, BARRIER);
}
