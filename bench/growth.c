#include "growth.h"

#include "column.h"
#include "fail.h"
#include "median.h"
#include "processes.h"

#include <stdio.h>
#include <stdlib.h>
#include <sys/socket.h>

enum { FACTOR = 10, QUICK_DIVISOR = 50 };

static const struct load {
    const char *name;
    unsigned count;
} LOADS[] = {{"commands", 50000}, {"buffers", 5000}, {"kibibytes", 51200}};

struct figures {
    double seconds[MAX_RUNS], resident[MAX_RUNS], added[MAX_RUNS];
};

static bool take_reading(struct child *child, double *seconds, double *mebibytes)
{
    char line[LINE_SIZE];
    if (!child_read_line(child, line))
        return false;
    *seconds = strtod(line, NULL);
    *mebibytes = (double)process_tree_usage(child->pid).resident_kib / 1024;
    return send(child->channel, "\n", 1, MSG_NOSIGNAL) == 1;
}

static bool run_once(const struct columns *columns, int column, struct load load, unsigned run,
                     struct figures *figures)
{
    struct command command = {0};
    struct child child;
    char path[PATH_MAX], count[16];
    double before = 0;
    say("run %u, %s: %u %s", run + 1, COLUMNS[column].name, load.count, load.name);
    settings_program_path(columns->settings, "growth", path);
    format_or_fail(count, sizeof count, "%u", load.count);
    columns_begin_command(columns, column, &command);
    command_add(&command, path, load.name, count, NULL);
    child_start(&child, COLUMNS[column].name, &command, columns->settings->time_limit);
    bool is_read = take_reading(&child, &figures->seconds[run], &before) &&
                   take_reading(&child, &figures->seconds[run], &figures->resident[run]);
    figures->added[run] = figures->resident[run] - before;
    return child_finish(&child) && is_read;
}

static bool run_load(const struct columns *columns, int column, struct load load, json_t *list)
{
    unsigned runs = columns->settings->runs;
    struct figures small = {0}, large = {0};
    load.count /= columns->settings->quick ? QUICK_DIVISOR : 1;
    for (unsigned run = 0; run < runs; run++)
        if (!run_once(columns, column, load, run, &small) ||
            !run_once(columns, column, (struct load){load.name, FACTOR * load.count}, run, &large))
            return false;
    double seconds[] = {median_of(small.seconds, runs), median_of(large.seconds, runs)};
    double resident[] = {median_of(small.resident, runs), median_of(large.resident, runs)};
    double added[] = {median_of(small.added, runs), median_of(large.added, runs)};
    printf("%-7s %6u %-9s %8.3f %8.3f %6.1f %8.1f %8.1f %6.1f %8.1f %8.1f\n", COLUMNS[column].name,
           load.count, load.name, seconds[0], seconds[1], seconds[1] / seconds[0], resident[0],
           resident[1], resident[1] / resident[0], added[0], added[1]);
    json_array_append_new(
        list, json_pack("{ss ss si s[ff] s[ff] s[ff]}", "column", COLUMNS[column].name, "load",
                        load.name, "count", (int)load.count, "seconds", seconds[0], seconds[1],
                        "resident_mib", resident[0], resident[1], "added_mib", added[0], added[1]));
    return true;
}

bool growth_run(const struct settings *settings, json_t *json)
{
    struct columns columns;
    json_t *list = json_array();
    bool good = true;
    columns_prepare(&columns, settings, settings->columns);
    printf("Each load, and ten times as much. Memory is that of all processes together.\n"
           "%-7s %-16s %17s %6s %17s %6s %17s\n",
           "column", "load", "seconds", "ratio", "resident MiB", "ratio", "of that, added");
    for (int column = 0; column < COLUMN_COUNT; column++)
        for (size_t i = 0; is_in_set(settings->columns, column) && i < sizeof LOADS / sizeof *LOADS;
             i++)
            good &= run_load(&columns, column, LOADS[i], list);
    json_object_set_new(json, "growth", list);
    return good;
}
