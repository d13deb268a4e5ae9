#include "applications.h"

#include "fail.h"

#include <stdio.h>
#include <stdlib.h>
#include <string.h>

const struct application_info APPLICATIONS[APPLICATION_COUNT] = {
    {"black-scholes", "European options, by the formula", false},
    {"binomial", "American options, on a tree", false},
    {"coulomb", "the potential of atoms on a grid", false},
    {"nbody", "gravity between all pairs", true},
    {"matrix", "products of dense matrices", false},
    {"mri-q", "a matrix for the reconstruction of MRI scans", false},
    {"pairs", "a count of random Gaussian pairs", false},
    {"cg", "conjugate gradients on a sparse matrix", false},
    {"multigrid", "V-cycles for Poisson's equation in a cube", false},
    {"fft", "a 3-D FFT and its inverse", true},
    {"stencil", "heat in a cube, by seven points", true},
};

/* The words of "NAME size N steps N seconds X error X checksum X verified". */
enum { SIZE = 2, STEPS = 4, SECONDS = 6, CHECKSUM = 10, VERDICT, WORD_COUNT };

int application_find(const char *name)
{
    for (int application = 0; application < APPLICATION_COUNT; application++)
        if (strcmp(APPLICATIONS[application].name, name) == 0)
            return application;
    return -1;
}

static void add_program(const struct settings *settings, int application, int column, size_t steps,
                        struct command *command)
{
    char path[PATH_MAX], number[24];
    bool is_for_cpus = strcmp(settings->kinds[0], "cpu") == 0;
    settings_program_path(settings, is_in_set(COLUMNS_OMPI, column) ? "mpi-apps" : "apps", path);
    format_or_fail(number, sizeof number, "%zu", steps ? steps : settings->aim_ms);
    command_add(command, path, "--scale",
                settings->quick ? "quick"
                : is_for_cpus   ? "cpu"
                                : "gpu",
                steps ? "--steps" : "--aim", number, APPLICATIONS[application].name, NULL);
}

static bool split_result(char *line, char *words[WORD_COUNT])
{
    char *rest;
    for (size_t i = 0; i < WORD_COUNT; i++)
        if (!(words[i] = strtok_r(i ? NULL : line, " ", &rest)))
            return false;
    return strcmp(words[VERDICT], "verified") == 0 && strtod(words[SECONDS], NULL) > 0;
}

/* The first run chooses the steps for all. Devices of one kind must also agree in every byte. */
static bool run_once(const struct columns *columns, int application, int column, unsigned run,
                     struct application_results *results)
{
    const struct settings *settings = columns->settings;
    struct command command = {0};
    struct child child;
    char line[LINE_SIZE], *words[WORD_COUNT], name[LINE_SIZE];
    bool is_right = false;
    format_or_fail(name, sizeof name, "%s on %s", APPLICATIONS[application].name,
                   COLUMNS[column].name);
    columns_begin_application(columns, column, &command);
    add_program(settings, application, column, results->steps, &command);
    child_start(&child, name, &command, settings->time_limit);
    while (child_read_line(&child, line)) {
        say("run %u of %u, %s: %s", run + 1, settings->application_runs, COLUMNS[column].name,
            line);
        if (!split_result(line, words))
            continue;
        results->size = strtoul(words[SIZE], NULL, 10);
        results->steps = strtoul(words[STEPS], NULL, 10);
        results->seconds[column][run] = strtod(words[SECONDS], NULL);
        if (!results->checksum[0])
            format_or_fail(results->checksum, sizeof results->checksum, "%s", words[CHECKSUM]);
        is_right = strcmp(results->checksum, words[CHECKSUM]) == 0 || !settings->has_like_devices;
        if (!is_right)
            say("%s has other bytes than the first column", name);
    }
    return child_finish(&child) && is_right;
}

/* The columns take turns on each application, so that a slow spell falls on all alike. */
static void run_all(const struct columns *columns, int application,
                    struct application_results *results)
{
    const struct settings *settings = columns->settings;
    results->steps = settings->quick ? 2 : 0;
    results->columns = settings->application_columns;
    if (!APPLICATIONS[application].has_mpi_version)
        results->columns &= ~(unsigned)COLUMNS_OMPI;
    for (unsigned run = 0; run < settings->application_runs; run++)
        for (int column = 0; column < COLUMN_COUNT; column++)
            if (is_in_set(results->columns & ~results->failed, column) &&
                !run_once(columns, application, column, run, results))
                results->failed |= 1u << column;
}

bool applications_run(const struct settings *settings, json_t *json)
{
    struct application_results *results = allocate_or_fail(APPLICATION_COUNT * sizeof *results);
    struct columns columns;
    unsigned set = settings->application_columns;
    bool are_right = true;
    columns_prepare(&columns, settings, set | (set & COLUMNS_OMPI ? 1 << COLUMN_NATIVE : 0));
    for (int application = 0; application < APPLICATION_COUNT; application++) {
        if (is_in_set(settings->applications, application))
            run_all(&columns, application, &results[application]);
        are_right &= results[application].failed == 0;
    }
    applications_report(settings, results, json);
    free(results);
    return are_right;
}
