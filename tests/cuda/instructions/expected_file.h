// The text file of expected values: a version line, then a line for each form in the catalog's
// order. It has the name and, in hexadecimal, the digest of an exact form or all results of an
// approximate one.
#pragma once

#include "digest.h"

// Raise the number when the operands, the digest or the layout change.
static const char expected_version[] = "yoke-ptx-instructions 1\n";

static void write_numbers(FILE *file, const b64 *numbers, int count)
{
    for (int i = 0; i < count; i++)
        fprintf(file, " %llx", numbers[i]);
}

static void write_expected(const Catalog &catalog, const char *path)
{
    FILE *file = open_file(path, "w");
    fputs(expected_version, file);
    for (int i = 0; i < catalog.count; i++) {
        const Form &form = catalog.forms[i];
        fputs(form.name, file);
        if (is_approximate(form)) {
            write_numbers(file, form.results, form.tuple_count);
        } else {
            const Digest digest = digest_of(form);
            fprintf(file, " %llx %llx %s", digest.hash, digest.sum, digest.checks);
            write_numbers(file, digest.samples, SAMPLES);
        }
        fputc('\n', file);
    }
    close_file(file, path);
}

static void read_numbers(FILE *file, const Form &form, b64 *numbers, int count)
{
    for (int i = 0; i < count; i++)
        if (fscanf(file, "%llx", &numbers[i]) != 1)
            give_up("the expected values of %s are damaged", form.name);
}

static bool next_line_agrees(FILE *file, const Form &form)
{
    static_assert(NAME_SIZE == 64 && CHECKS == 68, "the widths in the formats below must follow");
    char name[NAME_SIZE];
    if (fscanf(file, "%63s", name) != 1 || strcmp(name, form.name))
        give_up("the expected values lack %s at its place; record them again", form.name);
    if (is_approximate(form)) {
        static b64 expected[MAX_TUPLES];
        read_numbers(file, form, expected, form.tuple_count);
        return all_results_agree(form, expected, CASES_PRINTED);
    }
    Digest expected = {};
    if (fscanf(file, "%llx %llx %68s", &expected.hash, &expected.sum, expected.checks) != 3)
        give_up("the expected values of %s are damaged", form.name);
    read_numbers(file, form, expected.samples, SAMPLES);
    return digest_agrees(form, expected);
}

static FILE *open_versioned(const char *path, const char *version)
{
    FILE *file = open_file(path, "rb");
    char line[64];
    if (!fgets(line, sizeof line, file) || strcmp(line, version))
        give_up("%s does not start with \"%.*s\"", path, (int)strlen(version) - 1, version);
    return file;
}

static int count_failures_against_expected(const Catalog &catalog, const char *path)
{
    FILE *file = open_versioned(path, expected_version);
    run_all_suites(catalog);
    int failures = 0;
    for (int i = 0; i < catalog.count; i++)
        failures += !next_line_agrees(file, catalog.forms[i]);
    char extra;
    if (fscanf(file, " %c", &extra) == 1)
        give_up("%s has forms that this program lacks; record it again", path);
    close_file(file, path);
    return failures;
}
