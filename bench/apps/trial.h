/* The command line, the timing and the verdict of the programs that run applications. */
#ifndef BENCH_APPS_TRIAL_H
#define BENCH_APPS_TRIAL_H

#include "apps/application.h"

/* The processes that run an application together. Only the first has its input and output. */
struct team {
    const struct application *const *applications; /* up to a NULL */
    bool is_first;
    void (*meet)(void); /* NULL for a process that is alone */
};

int trial_main(const struct team *team, char **argv);

#endif
