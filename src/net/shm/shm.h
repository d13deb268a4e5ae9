/* Links between two processes of one user: a ring in shared memory for each direction, and a Unix
 * socket that wakes a sleeper and tells of the other end's death. */
#ifndef YK_NET_SHM_SHM_H
#define YK_NET_SHM_SHM_H

#include "net/connect.h"
#include "net/side.h"

/* Makes the memory of one link, with its size sealed. Leaves the cause of a failure in errno. */
yk_status yk_shm_create(enum yk_channel channel, int *memory);

/* The link owns `socket` on success; `memory` stays the caller's. Gives YK_ERR_PROTOCOL for memory
 * that yk_shm_create would not have made. */
yk_status yk_shm_link_open(int socket, int memory, enum yk_channel channel, enum yk_side side,
                           struct yk_link **link);

#endif
