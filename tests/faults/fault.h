/* The fault of one run, which follows from its seed. */
#ifndef YK_TESTS_FAULTS_FAULT_H
#define YK_TESTS_FAULTS_FAULT_H

#include "site.h"

enum harm {
    KILL_WORKER,
    KILL_NODE,
    FREEZE_WORKER,
    FREEZE_NODE,
    FREEZE_LISTENER, /* other nodes cannot link up with it */
    CUT_NODE,
    CUT_CLIENT, /* only between the client and the node */
    CUT_PEERS,  /* only between two nodes */
};

enum ending {
    FOR_GOOD,
    EARLY, /* well within the timeout */
    NEAR,  /* so near to the timeout that the node may be lost or not */
    LATE,  /* once the node is lost */
};

enum loss { LOSS_FORBIDDEN, LOSS_ALLOWED, LOSS_DUE };

struct fault {
    enum harm harm;
    enum ending ending;
    enum aim aim;
    const char *transport;
    bool is_local;
    unsigned victim, partner;
    bool cuts_outward, cuts_inward;
    int64_t delay_us;  /* after the cue */
    int64_t length_us; /* if it is LATE, after the loss */
};

extern const char *const harm_names[], *const ending_names[], *const aim_names[];

struct fault fault_choose(uint64_t seed, int64_t timeout_us, bool can_cut);
/* A busy machine can make a stall longer than was meant. */
enum loss fault_loss(const struct fault *fault, int64_t stall_us, int64_t timeout_us);
void fault_strike(const struct fault *fault, struct site *site);
/* Of a kill there is nothing to undo. */
void fault_undo(const struct fault *fault, struct site *site);

#endif
