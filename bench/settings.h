/* The command line of yoke-bench. */
#ifndef BENCH_SETTINGS_H
#define BENCH_SETTINGS_H

#include <limits.h>
#include <stdbool.h>

enum { MAX_RUNS = 99, KIND_SIZE = 8 };

struct settings {
    unsigned rows, columns; /* a bit for each that is wanted */
    unsigned applications, application_columns;
    unsigned runs, application_runs;
    unsigned aim_ms;     /* for an application on the first column */
    unsigned time_limit; /* seconds for one child */
    unsigned start;      /* the nodes for --start, or 0 */
    bool quick, idle, growth, has_like_devices;
    const char *json, *plots, *program, *pocl_remote, *hostfile; /* each may be NULL */
    const char *mpirun_arguments;                                /* words without quotes */
    const char *cores, *devices;                                 /* as `yoke run` takes them */
    unsigned node_count, first_node_cores, all_cores;
    char kinds[2][KIND_SIZE]; /* of the first node's devices and the last node's */
    char folder[PATH_MAX];    /* where this executable lies */
};

/* Ends the program on --help, and on anything wrong. */
void settings_parse(struct settings *settings, int argc, char **argv);

/* The path of a measuring program, such as "socket". */
void settings_program_path(const struct settings *settings, const char *name, char path[PATH_MAX]);

static inline bool is_in_set(unsigned set, int member)
{
    return set >> member & 1;
}

#endif
