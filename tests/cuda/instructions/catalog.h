// All forms by name, and running them.
#pragma once

#include "approximations.h"
#include "atomics.h"
#include "collectives.h"
#include "control.h"
#include "conversions.h"
#include "floats.h"
#include "integers.h"
#include "memory.h"

static const Suite *const suites[] = {&integer_suite,       &float_suite,   &conversion_suite,
                                      &approximation_suite, &memory_suite,  &atomic_suite,
                                      &control_suite,       &uniform_suite, &divergent_suite};

enum { MAX_FORMS = MAX_ROWS * sizeof suites / sizeof *suites, NAME_SIZE = 64 };

struct Form {
    char name[NAME_SIZE];
    const Suite *suite;
    int row, tuple_count;
    Type type;
    ErrorBound bound;
    b64 *results;
};

struct Catalog {
    int count;
    Form forms[MAX_FORMS];
};

// The descriptions last until the next call.
static const Description *describe_rows(const Suite *suite, int tuple)
{
    static Description rows[MAX_ROWS];
    memset(rows, 0, sizeof rows);
    Cursor cursor = {NULL, rows};
    suite->describe(cursor, tuple);
    return rows;
}

static const Form *find_form(const Catalog &catalog, const char *name)
{
    for (int i = 0; i < catalog.count; i++)
        if (!strcmp(catalog.forms[i].name, name))
            return &catalog.forms[i];
    return NULL;
}

static void list_forms(Catalog &catalog)
{
    for (const Suite *suite : suites) {
        const Description *rows = describe_rows(suite, 0);
        for (int row = 0; row < MAX_ROWS; row++) {
            if (!rows[row].name)
                continue;
            Form form = {
                "", suite, row, suite->tuple_count, rows[row].result_type, rows[row].bound};
            const int length =
                snprintf(form.name, NAME_SIZE, "%s%s", rows[row].name, suite->form_suffix);
            if (length >= NAME_SIZE || find_form(catalog, form.name))
                give_up("the name %s is too long or used twice", form.name);
            form.results = (b64 *)allocate_zeroed(form.tuple_count, sizeof(b64));
            catalog.forms[catalog.count++] = form;
        }
    }
}

static bool is_approximate(const Form &form)
{
    return form.bound.relative > 0 || form.bound.absolute > 0;
}

// The ISA leaves the sign and payload of a NaN result open.
static void make_nans_equal(const Form &form)
{
    if (form.type != TYPE_f32 && form.type != TYPE_f64)
        return;
    const b64 magnitude = form.type == TYPE_f32 ? 0x7fffffff : 0x7fffffffffffffff;
    const b64 infinity = form.type == TYPE_f32 ? 0x7f800000 : 0x7ff0000000000000;
    for (int tuple = 0; tuple < form.tuple_count; tuple++)
        if ((form.results[tuple] & magnitude) > infinity)
            form.results[tuple] = magnitude;
}

static void run_suite(const Catalog &catalog, const Suite *suite)
{
    int rows = 0;
    for (int i = 0; i < catalog.count; i++)
        if (catalog.forms[i].suite == suite)
            rows = catalog.forms[i].row + 1;
    DeviceArray<b64> table((size_t)rows * MAX_TUPLES);
    suite->run(table.elements);
    for (int i = 0; i < catalog.count; i++) {
        const Form &form = catalog.forms[i];
        if (form.suite != suite)
            continue;
        CUDA(cudaMemcpy(form.results, table.elements + form.row * MAX_TUPLES,
                        form.tuple_count * sizeof(b64), cudaMemcpyDeviceToHost));
        make_nans_equal(form);
    }
}

static void run_all_suites(const Catalog &catalog)
{
    for (const Suite *suite : suites)
        run_suite(catalog, suite);
}
