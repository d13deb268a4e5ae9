// The binary file of all results, for debugging: a version line, then for each form its padded
// name and its results, each in as many bytes as its type has.
#pragma once

#include "expected_file.h"

static const char dump_version[] = "yoke-ptx-instructions-dump 1\n";

static int result_bytes(const Form &form)
{
    return form.type == TYPE_b16 ? 2 : form.type == TYPE_b32 || form.type == TYPE_f32 ? 4 : 8;
}

// CUDA hosts are little-endian, so the first bytes of a result are its low ones.
static void write_dump(const Catalog &catalog, const char *path)
{
    FILE *file = open_file(path, "wb");
    fputs(dump_version, file);
    for (int i = 0; i < catalog.count; i++) {
        const Form &form = catalog.forms[i];
        fwrite(form.name, NAME_SIZE, 1, file);
        for (int tuple = 0; tuple < form.tuple_count; tuple++)
            fwrite(&form.results[tuple], result_bytes(form), 1, file);
    }
    close_file(file, path);
}

static int count_failures_against_dump(const Catalog &catalog, const char *path)
{
    FILE *file = open_versioned(path, dump_version);
    run_all_suites(catalog);
    int failures = 0;
    for (int i = 0; i < catalog.count; i++) {
        const Form &form = catalog.forms[i];
        char name[NAME_SIZE];
        b64 expected[MAX_TUPLES] = {};
        if (fread(name, NAME_SIZE, 1, file) != 1 || strncmp(name, form.name, NAME_SIZE))
            give_up("%s lacks %s at its place", path, form.name);
        for (int tuple = 0; tuple < form.tuple_count; tuple++)
            if (fread(&expected[tuple], result_bytes(form), 1, file) != 1)
                give_up("%s ends within %s", path, form.name);
        failures += !all_results_agree(form, expected, form.tuple_count);
    }
    close_file(file, path);
    return failures;
}
