/* The scheduler. Everything that could run beside something else is an actor, and one seed decides
 * which moves next. An actor with nothing to do sleeps until it is woken, as the real ones do, so a
 * deadlock or a lost wake-up leaves the world at rest with work undone. */
#ifndef YK_SIM_WORLD_H
#define YK_SIM_WORLD_H

#include "unit/dice.h"

struct sim_actor {
    bool (*step)(struct sim_actor *actor); /* returns whether it stays awake */
    uint32_t sloth;                        /* it uses one in so many of its turns */
    bool is_awake;
};

/* What the runs of one test reached, so that it can tell that its checks had something to check. */
struct sim_reach {
    uint64_t good_reads, failed_commands, faults, lost_nodes, widened_uses, discards;
    uint64_t ready_writes, refilled_sources, window_copies, node_to_node_bytes, late_events;
    uint64_t full_dependencies, survivors, relayed_pairs, timeouts, attachments;
    uint64_t compared_bytes, tree_transfers, dropped_commands, awaited_ghosts, catch_ups;
};

extern struct dice sim_dice;
extern struct sim_reach sim_reach;

/* `replay` is printed if the run fails or crashes. */
void sim_begin(uint64_t seed, const char *replay);
void sim_end(void);
void sim_print_replay(void);

_Noreturn void sim_fail(const char *format, ...) __attribute__((format(printf, 1, 2)));

void sim_actor_init(struct sim_actor *actor, bool (*step)(struct sim_actor *actor));
void sim_wake(struct sim_actor *actor);
void sim_run_until_rest(void);

static inline uint32_t sim_roll(uint64_t least, uint64_t most)
{
    return dice_roll(&sim_dice, least, most);
}

static inline bool sim_one_in(uint32_t count)
{
    return dice_one_in(&sim_dice, count);
}

/* From 1 to `most`, where each order of magnitude is about as likely as any other. */
uint32_t sim_roll_size(uint64_t most);

#endif
