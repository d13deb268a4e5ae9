/* The things that yoke-bench compares, and how to start a program on each. */
#ifndef BENCH_COLUMN_H
#define BENCH_COLUMN_H

#include "child.h"
#include "hostfile.h"
#include "pocl_remote.h"
#include "settings.h"

enum column {
    COLUMN_NATIVE,
    COLUMN_PINNED,
    COLUMN_THREADS,
    COLUMN_SHM,
    COLUMN_TCP,
    COLUMN_TLS,
    COLUMN_MPI,
    COLUMN_MPI_TCP,
    COLUMN_HOSTS,
    COLUMN_SPAN,
    COLUMN_REPLICATE,
    COLUMN_HOSTS_SPAN,
    COLUMN_POCL_REMOTE,
    COLUMN_SOCKET,
    COLUMN_OMPI_SHM,
    COLUMN_OMPI_TCP,
    COLUMN_OMPI_HOSTS,
    COLUMN_COUNT,
};

/* Sets of columns, a bit for each. */
enum {
    COLUMNS_NATIVE = 1 << COLUMN_NATIVE | 1 << COLUMN_PINNED | 1 << COLUMN_THREADS,
    COLUMNS_SPAN = 1 << COLUMN_SPAN | 1 << COLUMN_REPLICATE | 1 << COLUMN_HOSTS_SPAN,
    COLUMNS_JOB = 1 << COLUMN_MPI | 1 << COLUMN_MPI_TCP | 1 << COLUMN_HOSTS |
                  1 << COLUMN_REPLICATE | 1 << COLUMN_HOSTS_SPAN,
    COLUMNS_YOKE = 1 << COLUMN_SHM | 1 << COLUMN_TCP | 1 << COLUMN_TLS | COLUMNS_JOB | COLUMNS_SPAN,
    COLUMNS_REMOTE = COLUMNS_YOKE | 1 << COLUMN_POCL_REMOTE,
    COLUMNS_OMPI = 1 << COLUMN_OMPI_SHM | 1 << COLUMN_OMPI_TCP | 1 << COLUMN_OMPI_HOSTS,
    COLUMNS_HOSTS = 1 << COLUMN_HOSTS | 1 << COLUMN_HOSTS_SPAN | 1 << COLUMN_OMPI_HOSTS,
    COLUMNS_ALL = (1 << COLUMN_COUNT) - 1,
    COLUMNS_WITH_APPLICATIONS = COLUMNS_NATIVE | COLUMNS_REMOTE | 1 << COLUMN_OMPI_SHM,
};

struct column_info {
    const char *name;
    unsigned rows;       /* those that it has */
    const char *program; /* which measures them */
    const char *meaning;
};

extern const struct column_info COLUMNS[COLUMN_COUNT];

/* What the chosen columns need, found once. */
struct columns {
    const struct settings *settings;
    char yoke[PATH_MAX], native_driver[PATH_MAX];
    struct pocl_remote remote;
    struct hostfiles hostfiles;
};

/* -1 if there is none of that name. */
int column_find(const char *name);

/* Ends the program if one of the set cannot run. */
void columns_prepare(struct columns *columns, const struct settings *settings, unsigned set);

/* Begins a command: the program whose words are added next will run on that column. */
void columns_begin_command(const struct columns *columns, int column, struct command *command);

/* The same for an application, which has a rank on each node where a row has two, and takes the
 * hosts in the user's order. */
void columns_begin_application(const struct columns *columns, int column, struct command *command);

#endif
