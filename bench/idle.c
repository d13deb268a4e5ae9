#include "idle.h"

#include "clock.h"
#include "column.h"
#include "fail.h"
#include "processes.h"

#include <poll.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <sys/socket.h>

enum { MAX_CHILDREN = 256, MAX_PARTIES = MAX_CHILDREN + 4, SETTLE_MS = 200 };

struct plan {
    unsigned warm_up; /* launches that fill rings and pools to their working size */
    unsigned launches;
    int idle_ms;
};

struct party {
    char name[32];
    pid_t pid;
    bool with_descendants;
    struct usage before, after, rested;
    double idle_since, idle_until;
};

/* Has the client do that many launches. Returns its id, or 0 if it gave none. */
static pid_t ask_for_launches(struct child *child, unsigned count)
{
    char line[LINE_SIZE];
    say("%s: %u launches", child->name, count);
    snprintf(line, sizeof line, "%u\n", count);
    if (send(child->channel, line, strlen(line), MSG_NOSIGNAL) < 0 || !child_read_line(child, line))
        return 0;
    poll(NULL, 0, SETTLE_MS);
    return (pid_t)strtol(line, NULL, 10);
}

/* The child of the keeper that has ranks as its children, or 0 if this is no job. */
static pid_t find_mpirun(pid_t keeper)
{
    pid_t children[MAX_CHILDREN], first;
    size_t count = process_children(keeper, children, MAX_CHILDREN);
    for (size_t i = 0; i < count; i++)
        if (process_children(children[i], &first, 1) && process_is_named(first, "yoke-rank"))
            return children[i];
    return 0;
}

/* `yoke run` starts a keeper, whose children are the client and either the nodes or mpirun. A
 * node's workers count with it. */
static size_t find_parties(pid_t launcher, pid_t client, struct party *parties)
{
    pid_t keeper = process_parent(client), mpirun = find_mpirun(keeper), children[MAX_CHILDREN];
    size_t child_count = process_children(mpirun ? mpirun : keeper, children, MAX_CHILDREN);
    size_t count = 0;
    parties[count++] = (struct party){.name = "client", .pid = client};
    for (size_t i = 0; i < child_count; i++) {
        if (children[i] == client)
            continue;
        parties[count] = (struct party){.pid = children[i], .with_descendants = true};
        snprintf(parties[count].name, sizeof parties[count].name, "node-%zu", count - 1);
        count++;
    }
    if (mpirun)
        parties[count++] = (struct party){.name = "mpirun", .pid = mpirun};
    parties[count++] = (struct party){.name = "keeper", .pid = keeper};
    parties[count++] = (struct party){.name = "launcher", .pid = launcher};
    return count;
}

static struct usage usage_of(const struct party *party)
{
    return party->with_descendants ? process_tree_usage(party->pid) : process_usage(party->pid);
}

static void watch_idling(struct party *parties, size_t count, int milliseconds)
{
    for (size_t i = 0; i < count; i++) {
        parties[i].after = usage_of(&parties[i]);
        parties[i].idle_since = clock_now();
    }
    poll(NULL, 0, milliseconds);
    for (size_t i = 0; i < count; i++) {
        parties[i].rested = usage_of(&parties[i]);
        parties[i].idle_until = clock_now();
    }
}

/* Returns the number of parties, or 0 if the client stopped early. */
static size_t watch(struct child *child, const struct plan *plan, struct party *parties)
{
    pid_t client = ask_for_launches(child, plan->warm_up);
    if (client <= 0)
        return 0;
    size_t count = find_parties(child->pid, client, parties);
    for (size_t i = 0; i < count; i++)
        parties[i].before = usage_of(&parties[i]);
    if (ask_for_launches(child, plan->launches) != client)
        return 0;
    watch_idling(parties, count, plan->idle_ms);
    return count;
}

static void report_party(const char *column, const struct party *party, json_t *list)
{
    long before = party->before.resident_kib, after = party->after.resident_kib;
    double percent = 100 * (party->rested.cpu_seconds - party->after.cpu_seconds) /
                     (party->idle_until - party->idle_since);
    printf("%-7s %-9s %10.3f %11ld %11ld %+11ld\n", column, party->name, percent, before, after,
           after - before);
    json_array_append_new(list,
                          json_pack("{ss ss sf sI sI}", "column", column, "process", party->name,
                                    "idle_cpu_percent", percent, "resident_kib_before",
                                    (json_int_t)before, "resident_kib_after", (json_int_t)after));
}

static bool run_column(const struct columns *columns, int column, const struct plan *plan,
                       json_t *list)
{
    struct party parties[MAX_PARTIES];
    struct command command = {0};
    struct child child;
    char path[PATH_MAX];
    settings_program_path(columns->settings, "launches", path);
    columns_begin_command(columns, column, &command);
    command_add(&command, path, NULL);
    child_start(&child, COLUMNS[column].name, &command, columns->settings->time_limit);
    size_t count = watch(&child, plan, parties);
    if (!child_finish(&child))
        return false;
    if (count == 0)
        say("%s: the client stopped before its launches were done", child.name);
    for (size_t i = 0; i < count; i++)
        report_party(child.name, &parties[i], list);
    return count > 0;
}

bool idle_run(const struct settings *settings, json_t *json)
{
    static const struct plan full = {100000, 1000000, 5000}, quick = {2000, 10000, 300};
    const struct plan *plan = settings->quick ? &quick : &full;
    struct columns columns;
    json_t *list = json_array();
    bool good = true;
    columns_prepare(&columns, settings, settings->columns);
    printf("Resident memory before and after %u launches, and the share of a core when idle.\n",
           plan->launches);
    printf("%-7s %-9s %10s %11s %11s %11s\n", "column", "process", "idle %", "before KiB",
           "after KiB", "growth KiB");
    for (int column = 0; column < COLUMN_COUNT; column++)
        if (is_in_set(settings->columns, column) && !run_column(&columns, column, plan, list))
            good = false;
    json_object_set_new(json, "launches", json_integer(plan->launches));
    json_object_set_new(json, "processes", list);
    return good;
}
