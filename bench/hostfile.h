/* The hostfiles that --hostfile needs, made from the user's. Each lasts as long as this process. */
#ifndef BENCH_HOSTFILE_H
#define BENCH_HOSTFILE_H

#include <limits.h>

struct hostfiles {
    /* For mpirun: the first two hosts. */
    char pair[PATH_MAX];
    /* For Yoke: all of them, with those two at the ends, because the rows use the first device and
     * the last. The first is not this machine, so that uploads and downloads cross the network. */
    char job[PATH_MAX];
};

/* Ends the program unless the file names two hosts or more. */
void hostfiles_make(struct hostfiles *files, const char *path);

#endif
