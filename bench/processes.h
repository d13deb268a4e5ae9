/* What the processes of one `yoke run` use, as /proc shows it. */
#ifndef BENCH_PROCESSES_H
#define BENCH_PROCESSES_H

#include <stdbool.h>
#include <sys/types.h>

struct usage {
    double cpu_seconds;
    long resident_kib;
};

/* 0 for a process that has gone. */
pid_t process_parent(pid_t pid);

bool process_is_named(pid_t pid, const char *name);

/* Stores the ids of its children in the order that /proc lists them, and returns how many. */
size_t process_children(pid_t parent, pid_t *children, size_t capacity);

/* Zero for a process that has gone. */
struct usage process_usage(pid_t pid);

/* Summed over a process and all below it. */
struct usage process_tree_usage(pid_t root);

#endif
