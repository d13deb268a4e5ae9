/* Blocks, guards and branches. */
#include "draft.h"

#include <string.h>

enum { DEEPEST = 4 };

void write_block(struct draft *draft, struct scope *inner, const char *last)
{
    inner->indent++;
    write_statements(draft, inner, roll(draft, 0, inner->indent < 3 ? 2 : 1));
    if (one_in(draft, 3))
        write_load(draft, inner);
    else
        write_store(draft, inner);
    if (last)
        line(draft, inner, "%s", last);
    inner->indent--;
    line(draft, inner, "}");
}

/* Gives the digit, and any variable of its name, tighter bounds. Later indices rely on them, so an
 * analysis that misreads the guard sees other bytes. */
static const char *narrow(struct draft *draft, struct scope *scope, struct digit *digit)
{
    static const char *const above[] = {"$p >= $i", "!($p < $i)", "$p + 1 > $i", "$i <= $p"};
    static const char *const below[] = {"$p < $i", "$p < $i", "!($p >= $i)", "$p + 1 <= $i"};
    struct number *value = &digit->value;
    int64_t slack = extent_of(*value) / 3;
    const char *guard = NULL;
    if (one_in(draft, 2)) {
        value->low += roll(draft, 0, slack);
        const char *bound = loose_constant(draft, value->low).text;
        guard = filled(draft, PICK(draft, above), value->text, bound, NULL);
    }
    if (!guard || one_in(draft, 2)) {
        value->high -= roll(draft, 0, slack);
        const char *bound = loose_constant(draft, value->high + 1).text;
        const char *upper = filled(draft, PICK(draft, below), value->text, bound, NULL);
        guard = guard ? text(draft, "%s && %s", guard, upper) : upper;
    }
    for (uint32_t i = 0; i < scope->variable_count; i++)
        if (strcmp(scope->variables[i].text, value->text) == 0)
            scope->variables[i] = *value;
    return guard;
}

/* A condition under which the digit can be dropped, or has fewer values. */
static const char *thin_out(struct draft *draft, struct scope *scope, struct digit *digit)
{
    struct number value = digit->value;
    if (one_in(draft, 2)) {
        *digit = scope->digits[--scope->digit_count];
        int64_t only = one_in(draft, 2) ? value.low : roll(draft, value.low, value.high);
        return text(draft, "%s == %s", value.text, constant(draft, scope, only).text);
    }
    struct number step = constant(draft, scope, roll(draft, 2, 4));
    *digit = (struct digit){quotient(draft, value, step), NULL, digit->is_spare};
    return text(draft, "%s == %u", modulo(draft, value, step).text, roll(draft, 0, 1));
}

/* Changes the scope to that in which the condition holds. */
static const char *any_guard(struct draft *draft, struct scope *scope)
{
    if (scope->digit_count == 0 || one_in(draft, 3))
        return any_condition(draft, scope, 1);
    struct digit *digit = &scope->digits[roll(draft, 0, scope->digit_count - 1)];
    return one_in(draft, 4) ? thin_out(draft, scope, digit) : narrow(draft, scope, digit);
}

static void write_branch(struct draft *draft, const struct scope *scope)
{
    struct scope inner = *scope;
    line(draft, scope, "if (%s) {", any_guard(draft, &inner));
    write_block(draft, &inner, NULL);
    if (one_in(draft, 3)) {
        inner = *scope;
        line(draft, scope, "else {");
        write_block(draft, &inner, NULL);
    }
}

static void write_switch(struct draft *draft, const struct scope *scope)
{
    struct number chosen = confined(draft, scope, any_number(draft, scope, 1), 3);
    line(draft, scope, "switch (%s) {", chosen.text);
    for (int label = 0; label < 2; label++) {
        struct scope inner = *scope;
        line(draft, scope, "%s {", label ? "default:" : "case 0: case 2:");
        write_block(draft, &inner, one_in(draft, 3) ? NULL : "break;");
    }
    line(draft, scope, "}");
}

/* A store that a jump may pass, through a pointer into one zone or another. */
static void write_choice(struct draft *draft, const struct scope *scope)
{
    const char *first = output_words(draft, scope, own_index(draft, scope), 1);
    const char *second = output_words(draft, scope, own_index(draft, scope), 1);
    const char *label = one_in(draft, 2) ? new_name(draft, "past") : NULL;
    if (label)
        line(draft, scope, "if (%s) goto %s;", any_condition(draft, scope, 1), label);
    if (first && second)
        line(draft, scope, "*(%s ? %s : %s) = v;", any_condition(draft, scope, 0), first, second);
    if (label)
        line(draft, scope, "%s: v++;", label);
}

static void write_exit(struct draft *draft, struct scope *scope)
{
    static const char *const exits[] = {"return", "break", "continue"};
    const char *way = scope->loops ? PICK(draft, exits) : exits[0];
    line(draft, scope, "if (!(%s)) %s;", any_guard(draft, scope), way);
}

/* A variable that a branch changes, or that passes through a private array. */
static void write_variable(struct draft *draft, struct scope *scope)
{
    struct number first = any_number(draft, scope, 2);
    if (one_in(draft, 2)) {
        declare(draft, scope, first);
        return;
    }
    struct number second = any_number(draft, scope, 1);
    const char *name = new_name(draft, "y"), *condition = any_condition(draft, scope, 0);
    if (one_in(draft, 3)) {
        line(draft, scope, "int %s[2] = {%s, %s};", name, first.text, second.text);
        name = text(draft, "%s[%s]", name, one_in(draft, 2) ? "1" : "v & 1");
    } else {
        line(draft, scope, "int %s = %s;", name, first.text);
        line(draft, scope, one_in(draft, 3) ? "if (%s) assign(&%s, %s);" : "if (%s) %s = %s;",
             condition, name, second.text);
    }
    add_variable(scope, (struct number){name, INT, YK_MIN(first.low, second.low),
                                        YK_MAX(first.high, second.high)});
}

void write_statements(struct draft *draft, struct scope *scope, uint32_t count)
{
    while (count--) {
        uint32_t choice = roll(draft, 0, scope->indent < DEEPEST ? 29 : 15);
        if (choice < 5)
            write_load(draft, scope);
        else if (choice < 8)
            write_store(draft, scope);
        else if (choice < 11)
            write_variable(draft, scope);
        else if (choice < 13)
            write_exit(draft, scope);
        else if (choice < 16)
            write_racing_store(draft, scope);
        else if (choice < 17)
            write_choice(draft, scope);
        else if (choice < 21)
            write_branch(draft, scope);
        else if (choice < 22)
            write_switch(draft, scope);
        else
            write_loop(draft, scope);
    }
}
