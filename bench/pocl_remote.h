/* PoCL-Remote as a baseline. Its server takes code from anybody on every address, so the servers
 * and their client run only in a network namespace that has nothing but loopback. */
#ifndef BENCH_POCL_REMOTE_H
#define BENCH_POCL_REMOTE_H

#include "settings.h"

enum { POCL_REMOTE_SERVERS = 2 };

struct pocl_remote {
    char server[PATH_MAX];
    char client_driver[PATH_MAX]; /* folders, as drivers_select takes them */
    char server_drivers[POCL_REMOTE_SERVERS][PATH_MAX];
};

/* Ends the program if the installation is not whole, or if no namespace can be made. */
void pocl_remote_find(struct pocl_remote *remote, const struct settings *settings);

/* For a child that is about to become the client: moves it to a new namespace, and starts servers
 * there that end with it. `context` is the struct pocl_remote. */
void pocl_remote_enter(const void *context);

#endif
