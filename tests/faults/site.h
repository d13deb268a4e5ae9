/* Three standing nodes, and what can be done to them. Each has a listener for TCP and another for
 * shared memory. With hosts, which are those of with_hosts.sh, the nodes are on beta, gamma and
 * delta, and the caller is on alpha. */
#ifndef YK_TESTS_FAULTS_SITE_H
#define YK_TESTS_FAULTS_SITE_H

#include "board.h"

#include <stdbool.h>
#include <stdio.h>
#include <sys/types.h>

enum { CLIENT_HOST = NODES };

struct node {
    pid_t listener; /* 0 if it is not running */
    char address[64];
    FILE *messages; /* read as far as they have been judged */
};

struct site {
    bool has_hosts;
    struct node nodes[2][NODES]; /* those for shared memory are second */
    int sockets[NODES + 1];      /* one on each host */
};

_Noreturn void site_give_up(const char *what);

/* Starts the listeners that are not running. Their files are in the working folder. */
void site_start(struct site *site);
void site_stop_node(struct node *node);
/* Returns how many there are. Signal 0 only counts them. */
unsigned site_signal_workers(const struct node *node, int signal);
/* While a way is cut, what the one host sends to the other vanishes. */
void site_set_way(const struct site *site, unsigned from, unsigned to, bool is_cut);

#endif
