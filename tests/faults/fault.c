#include "fault.h"

#include "dice.h"

#include <signal.h>

const char *const harm_names[] = {"kill-worker",     "kill-node", "freeze-worker", "freeze-node",
                                  "freeze-listener", "cut-node",  "cut-client",    "cut-peers"};
const char *const ending_names[] = {"for-good", "early", "near", "late"};
const char *const aim_names[] = {"kernel", "build", "transfer", "anywhere",
                                 "start",  "idle",  "exit"};

/* In percent of the timeout. The rest is for a busy machine to get round to the node. */
enum { LONGEST_EARLY = 65, LONGEST_HARMLESS = 70 };

static bool is_cut(const struct fault *fault)
{
    return fault->harm >= CUT_NODE;
}

static bool spares_client_links(const struct fault *fault)
{
    return fault->harm == CUT_PEERS || (fault->harm == FREEZE_LISTENER && fault->aim != AIM_START);
}

static void choose_times(struct fault *fault, struct dice *dice, int64_t timeout_us)
{
    static const uint32_t LONGEST_DELAYS_US[] = {
        [AIM_KERNEL] = 20000, [AIM_BUILD] = 30000, [AIM_TRANSFER] = 1500, [AIM_ANYWHERE] = 30000,
        [AIM_START] = 100000, [AIM_IDLE] = 300000, [AIM_EXIT] = 1000};
    /* The dialling at the start is soon over. */
    unsigned halvings = dice_below(dice, fault->aim == AIM_START ? 8 : 3);
    fault->delay_us = dice_below(dice, LONGEST_DELAYS_US[fault->aim] >> halvings);
    if (fault->harm <= KILL_NODE)
        fault->ending = FOR_GOOD;
    else
        fault->ending = (enum ending)dice_below(dice, LATE + 1);
    /* There will be no loss to wait for. */
    if (fault->ending == LATE && (fault->harm == CUT_PEERS || fault->harm == FREEZE_LISTENER))
        fault->ending = NEAR;
    uint32_t percent = fault->ending == EARLY  ? dice_between(dice, 2, LONGEST_EARLY)
                       : fault->ending == NEAR ? dice_between(dice, LONGEST_HARMLESS, 150)
                                               : dice_below(dice, 30);
    fault->length_us = timeout_us * percent / 100;
}

struct fault fault_choose(uint64_t seed, int64_t timeout_us, bool can_cut)
{
    static const enum harm HARMS[] = {KILL_WORKER,   KILL_WORKER, KILL_NODE,   FREEZE_WORKER,
                                      FREEZE_WORKER, FREEZE_NODE, FREEZE_NODE, FREEZE_LISTENER,
                                      CUT_NODE,      CUT_NODE,    CUT_NODE,    CUT_CLIENT,
                                      CUT_PEERS,     CUT_PEERS};
    static const enum aim AIMS[] = {AIM_KERNEL,   AIM_KERNEL,   AIM_KERNEL,   AIM_KERNEL,
                                    AIM_BUILD,    AIM_BUILD,    AIM_BUILD,    AIM_TRANSFER,
                                    AIM_TRANSFER, AIM_TRANSFER, AIM_TRANSFER, AIM_TRANSFER,
                                    AIM_ANYWHERE, AIM_ANYWHERE, AIM_ANYWHERE, AIM_START,
                                    AIM_START,    AIM_IDLE,     AIM_EXIT};
    static const char *const TRANSPORTS[] = {"tcp", "tls", "shm"};
    struct dice dice = {seed};
    struct fault fault = {0};
    do
        fault.harm = HARMS[dice_below(&dice, COUNT_OF(HARMS))];
    while (is_cut(&fault) && !can_cut);
    fault.aim = AIMS[dice_below(&dice, COUNT_OF(AIMS))];
    unsigned transport = dice_below(&dice, is_cut(&fault) ? 2 : 3), ways = dice_below(&dice, 6);
    fault.transport = TRANSPORTS[transport];
    fault.is_local = transport == 2;
    fault.victim = dice_below(&dice, NODES);
    fault.partner = (fault.victim + dice_between(&dice, 1, NODES - 1)) % NODES;
    fault.cuts_outward = ways != 0;
    fault.cuts_inward = ways != 1;
    choose_times(&fault, &dice, timeout_us);
    return fault;
}

enum loss fault_loss(const struct fault *fault, int64_t stall_us, int64_t timeout_us)
{
    if (spares_client_links(fault))
        return LOSS_FORBIDDEN;
    /* TCP waits a whole second before it repeats a call that had no answer. */
    bool may_hit_dial = fault->aim == AIM_START && is_cut(fault);
    if (fault->ending == EARLY && !may_hit_dial && stall_us <= timeout_us * LONGEST_HARMLESS / 100)
        return LOSS_FORBIDDEN;
    if (fault->ending == EARLY || fault->ending == NEAR || fault->harm == FREEZE_LISTENER)
        return LOSS_ALLOWED;
    return LOSS_DUE;
}

static void set_ways(const struct fault *fault, const struct site *site, bool are_cut)
{
    for (unsigned host = 0; host <= CLIENT_HOST; host++) {
        if (host == fault->victim || (fault->harm == CUT_CLIENT && host != CLIENT_HOST) ||
            (fault->harm == CUT_PEERS && host != fault->partner))
            continue;
        if (fault->cuts_outward)
            site_set_way(site, fault->victim, host, are_cut);
        if (fault->cuts_inward)
            site_set_way(site, host, fault->victim, are_cut);
    }
}

static void signal_victim(const struct fault *fault, const struct site *site, int signal)
{
    const struct node *node = &site->nodes[fault->is_local][fault->victim];
    if (fault->harm != KILL_WORKER && fault->harm != FREEZE_WORKER)
        kill(node->listener, signal);
    if (fault->harm != FREEZE_LISTENER)
        site_signal_workers(node, signal);
}

void fault_strike(const struct fault *fault, struct site *site)
{
    if (is_cut(fault))
        set_ways(fault, site, true);
    else
        signal_victim(fault, site, fault->harm <= KILL_NODE ? SIGKILL : SIGSTOP);
}

void fault_undo(const struct fault *fault, struct site *site)
{
    if (is_cut(fault))
        set_ways(fault, site, false);
    else if (fault->harm > KILL_NODE)
        signal_victim(fault, site, SIGCONT);
}
