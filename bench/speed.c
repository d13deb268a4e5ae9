#include "speed.h"

#include "fail.h"
#include "report.h"

#include <math.h>
#include <stdlib.h>
#include <string.h>

/* Returns the set of columns that have something to measure. */
static unsigned choose_rows(const struct settings *settings, struct results *results)
{
    unsigned busy = 0;
    for (int column = 0; column < COLUMN_COUNT; column++) {
        if (is_in_set(settings->columns, column))
            results->rows[column] = settings->rows & COLUMNS[column].rows;
        if (is_in_set(COLUMNS_YOKE & ~COLUMNS_HOSTS, column) && settings->node_count < 2)
            results->rows[column] &= ~(unsigned)ROWS_TWO_DEVICES;
    }
    report_add_baselines(results, settings->columns);
    for (int column = 0; column < COLUMN_COUNT; column++)
        if (results->rows[column])
            busy |= 1u << column;
    return busy;
}

static void add_program(const struct settings *settings, int column, struct command *command)
{
    char path[PATH_MAX];
    if (settings->program && COLUMNS[column].rows & ROWS_OPENCL) {
        /* A bare name is a file here, and not one to look for in PATH. */
        format_or_fail(path, sizeof path, "%s%s", strchr(settings->program, '/') ? "" : "./",
                       settings->program);
        command_add(command, path, NULL);
    } else {
        settings_program_path(settings, COLUMNS[column].program, path);
        command_add(command, path, settings->quick ? "--quick" : NULL, NULL);
    }
}

/* Returns the row of a line "name value unit", or -1 if it is any other line. */
static int parse_figure(const char *line, double *value)
{
    char name[LINE_SIZE], *unit;
    size_t length = strcspn(line, " \t");
    format_or_fail(name, sizeof name, "%.*s", (int)length, line);
    int row = row_find(name);
    double number = strtod(line + length, &unit);
    if (row < 0 || !isfinite(number) || number <= 0 ||
        strcmp(unit + strspn(unit, " \t"), ROWS[row].unit) != 0)
        return -1;
    *value = number;
    return row;
}

static bool run_column(const struct columns *columns, int column, unsigned run,
                       struct results *results)
{
    const char *name = COLUMNS[column].name;
    unsigned missing = results->rows[column];
    struct command command = {0};
    struct child child;
    char line[LINE_SIZE];
    columns_begin_command(columns, column, &command);
    add_program(columns->settings, column, &command);
    for (int row = 0; row < ROW_COUNT; row++)
        if (is_in_set(missing, row))
            command_add(&command, ROWS[row].name, NULL);

    child_start(&child, name, &command, columns->settings->time_limit);
    while (child_read_line(&child, line)) {
        double value;
        int row = parse_figure(line, &value);
        say("run %u of %u, %s: %s", run + 1, results->runs, name, line);
        if (row >= 0) {
            results->figures[column][row][run] = value;
            missing &= ~(1u << row);
        }
    }
    if (!child_finish(&child))
        return false;
    for (int row = 0; row < ROW_COUNT; row++)
        if (is_in_set(missing, row))
            say("%s printed no line \"%s VALUE %s\"", name, ROWS[row].name, ROWS[row].unit);
    return missing == 0;
}

bool speed_run(const struct settings *settings, json_t *json)
{
    struct results results = {.runs = settings->runs};
    struct columns columns;
    unsigned busy = choose_rows(settings, &results);
    if (!busy)
        fail(EXIT_USAGE, "none of those columns has any of those rows; see --help");
    columns_prepare(&columns, settings, busy);
    /* The columns take turns, so that a slow spell of the machine falls on all alike. */
    for (unsigned run = 0; run < results.runs; run++)
        for (int column = 0; column < COLUMN_COUNT; column++)
            if (is_in_set(busy & ~results.failed, column) &&
                !run_column(&columns, column, run, &results))
                results.failed |= 1u << column;
    report_results(&results, json);
    return results.failed == 0;
}
