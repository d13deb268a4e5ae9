#include "start.h"

#include "clock.h"
#include "column.h"
#include "fail.h"
#include "scratch.h"

#include <stdio.h>
#include <stdlib.h>

static bool run_once(const struct columns *columns, int column, const char *cache, json_t *list)
{
    const char *name = COLUMNS[column].name;
    struct command command = {0};
    struct child child;
    char path[PATH_MAX], count[16];
    settings_program_path(columns->settings, "relay", path);
    format_or_fail(count, sizeof count, "%u", columns->settings->start);
    columns_begin_command(columns, column, &command);
    command_add(&command, path, count, NULL);

    double start = clock_now();
    child_start(&child, name, &command, columns->settings->time_limit);
    if (!child_finish(&child))
        return false;
    double seconds = clock_now() - start;
    printf("%-7s %-5s %8.2f\n", name, cache, seconds);
    json_array_append_new(
        list, json_pack("{ss ss sf}", "column", name, "cache", cache, "seconds", seconds));
    return true;
}

static bool run_column(const struct columns *columns, int column, json_t *list)
{
    char cache[PATH_MAX];
    scratch_make_folder(cache);
    setenv("POCL_CACHE_DIR", cache, 1);
    setenv("POCL_KERNEL_CACHE", "1", 1);
    return run_once(columns, column, "empty", list) && run_once(columns, column, "warm", list);
}

bool start_run(const struct settings *settings, json_t *json)
{
    struct columns columns;
    json_t *list = json_array();
    bool good = true;
    columns_prepare(&columns, settings, settings->columns);
    printf("The time for %u nodes to start, run a checked program and stop.\n%-7s %-5s %8s\n",
           settings->start, "column", "cache", "seconds");
    for (int column = 0; column < COLUMN_COUNT; column++)
        if (is_in_set(settings->columns, column) && !run_column(&columns, column, list))
            good = false;
    json_object_set_new(json, "nodes", json_integer(settings->start));
    json_object_set_new(json, "starts", list);
    return good;
}
