/* Joins a program's link or socket to an MPI link, so that the program needs no MPI. */
#ifndef YK_RANK_RELAY_H
#define YK_RANK_RELAY_H

#include "base/list.h"
#include "net/sleep.h"

/* Takes both links. `near` has a window, and `far` borrows. When one ends, so does the other,
 * after the last bytes. */
void yk_relays_add(struct yk_list *relays, struct yk_link *near, struct yk_link *far);

/* Returns whether anything moved. */
bool yk_relays_step(struct yk_list *relays);

/* Returns false if there is no need to sleep. */
bool yk_relays_join_sleep(struct yk_list *relays, struct yk_sleep *sleep);

#endif
