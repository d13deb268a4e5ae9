// Compares results with known ones and prints the cases that differ.
#pragma once

#include "catalog.h"

enum { CASES_PRINTED = 8 };

static f64 float_value(Value value)
{
    return value.type == TYPE_f32 ? same_bits<f32>((b32)value.bits) : same_bits<f64>(value.bits);
}

static void print_value(Value value)
{
    if (value.type == TYPE_f32 || value.type == TYPE_f64)
        printf(" 0x%llx (%.*g)", value.bits, value.type == TYPE_f32 ? 9 : 17, float_value(value));
    else if (value.type != TYPE_hidden)
        printf(" 0x%llx", value.bits);
}

// `expected` is NULL when it is not known.
static void print_case(const Form &form, int tuple, const b64 *expected)
{
    printf("  %s, tuple %d:", form.name, tuple);
    for (Value input : describe_rows(form.suite, tuple)[form.row].inputs)
        print_value(input);
    printf(" gives");
    print_value({form.type, form.results[tuple]});
    if (expected) {
        printf(", expected");
        print_value({form.type, *expected});
    }
    putchar('\n');
}

static bool has_special_operand(const Form &form, int tuple)
{
    for (Value input : describe_rows(form.suite, tuple)[form.row].inputs) {
        if (input.type == TYPE_hidden)
            continue;
        const f64 magnitude = fabs(float_value(input));
        const f64 smallest_normal = input.type == TYPE_f32 ? 0x1p-126 : 0x1p-1022;
        if (magnitude == 0 || !isfinite(magnitude) ||
            (magnitude < smallest_normal && strstr(form.name, ".ftz")))
            return true;
    }
    return false;
}

static bool result_agrees(const Form &form, int tuple, b64 expected_bits)
{
    if (form.results[tuple] == expected_bits)
        return true;
    if (!is_approximate(form) || has_special_operand(form, tuple))
        return false;
    const f64 expected = float_value({form.type, expected_bits});
    const f64 actual = float_value({form.type, form.results[tuple]});
    // The bound is on the distance from the true value, and the two may lie on opposite sides.
    const f64 allowed = 2 * fmax(form.bound.relative * fabs(expected), form.bound.absolute);
    return isfinite(expected) && fabs(actual - expected) <= allowed;
}

static bool all_results_agree(const Form &form, const b64 *expected, int cases_printed)
{
    int wrong = 0;
    for (int tuple = 0; tuple < form.tuple_count; tuple++)
        if (!result_agrees(form, tuple, expected[tuple]) && wrong++ < cases_printed)
            print_case(form, tuple, &expected[tuple]);
    if (wrong)
        printf("FAIL %s: %d of %d results differ\n", form.name, wrong, form.tuple_count);
    return !wrong;
}
