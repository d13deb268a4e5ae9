/* What a workload says of itself. In a campaign this is memory that the client shares with its
 * director, so it outlasts a crash. */
#ifndef YK_TESTS_FAULTS_BOARD_H
#define YK_TESTS_FAULTS_BOARD_H

#include <semaphore.h>
#include <stdatomic.h>
#include <stdint.h>

enum { NODES = 3, BOARD_DESCRIPTOR = 3, EXIT_WRONG_BYTES = 3, EXIT_BROKEN_PROMISE = 4 };

enum activity { IN_KERNEL, IN_BUILD, IN_TRANSFER, ACTIVITY_COUNT };

/* What the client is about to do when it gives the cue for the fault. */
enum aim { AIM_KERNEL, AIM_BUILD, AIM_TRANSFER, AIM_ANYWHERE, AIM_START, AIM_IDLE, AIM_EXIT };

struct board {
    /* From the director. */
    uint64_t seed;
    enum aim aim;
    unsigned victim, partner;
    atomic_bool has_struck;
    atomic_bool is_settled; /* whatever the fault does, it has done */

    /* From the client. */
    sem_t cue;
    atomic_int under_way[NODES][ACTIVITY_COUNT];
    atomic_uint lost; /* a bit for each node */
    _Atomic int64_t noticed_us;
    _Atomic uint64_t commands;
    uint64_t errors;
    uint64_t checked_bytes;
    uint64_t unchecked_bytes; /* read with success, where the model had given up */
    uint64_t rescued_bytes;   /* read after a loss, of which the lost node had a copy too */
    char complaint[300];
};

#endif
