#include "processes.h"

#include "clock.h"

#include <dirent.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>

enum { MAX_TREE = 256 };

/* The number after `label` in a process's status file, or 0. */
static long status_number(pid_t pid, const char *label)
{
    char path[64], line[256];
    long number = 0;
    snprintf(path, sizeof path, "/proc/%d/status", (int)pid);
    FILE *file = fopen(path, "r");
    if (!file)
        return 0;
    while (fgets(line, sizeof line, file))
        if (strncmp(line, label, strlen(label)) == 0)
            number = strtol(line + strlen(label), NULL, 10);
    fclose(file);
    return number;
}

pid_t process_parent(pid_t pid)
{
    return (pid_t)status_number(pid, "PPid:");
}

bool process_is_named(pid_t pid, const char *name)
{
    char path[64], line[32] = "";
    snprintf(path, sizeof path, "/proc/%d/comm", (int)pid);
    FILE *file = fopen(path, "r");
    if (!file)
        return false;
    if (fgets(line, sizeof line, file))
        line[strcspn(line, "\n")] = '\0';
    fclose(file);
    return strcmp(line, name) == 0;
}

size_t process_children(pid_t parent, pid_t *children, size_t capacity)
{
    size_t count = 0;
    DIR *folder = opendir("/proc");
    if (!folder)
        return 0;
    for (struct dirent *entry; count < capacity && (entry = readdir(folder));) {
        pid_t pid = (pid_t)strtol(entry->d_name, NULL, 10);
        if (pid > 0 && process_parent(pid) == parent)
            children[count++] = pid;
    }
    closedir(folder);
    return count;
}

struct usage process_usage(pid_t pid)
{
    struct usage usage = {.resident_kib = status_number(pid, "VmRSS:")};
    struct timespec used;
    clockid_t clock;
    /* The ticks in /proc are too coarse for a share below 1%. */
    if (clock_getcpuclockid(pid, &clock) == 0 && clock_gettime(clock, &used) == 0)
        usage.cpu_seconds = seconds_of(used);
    return usage;
}

struct usage process_tree_usage(pid_t root)
{
    pid_t tree[MAX_TREE] = {root};
    struct usage sum = {0};
    for (size_t i = 0, count = 1; i < count; i++) {
        struct usage usage = process_usage(tree[i]);
        sum.cpu_seconds += usage.cpu_seconds;
        sum.resident_kib += usage.resident_kib;
        count += process_children(tree[i], tree + count, MAX_TREE - count);
    }
    return sum;
}
