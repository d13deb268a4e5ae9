/* Keeps the log of one copy in step with the others'. A copy learns only what became of its own
 * share of a command, and that at a time of its own. So commands end only when all copies have
 * agreed that they are done up to some number, and then in the order of their numbers.
 *
 * A private command uses only attached buffers, and succeeds or stops the job. A copy whose node
 * has no part in one may drop it. It still takes its number, and a ghost stands for it where later
 * commands may wait for it. Pure. */
#ifndef YK_ACCORD_LEDGER_H
#define YK_ACCORD_LEDGER_H

#include "plan/log.h"

/* How many commands may be planned before the copies have to catch up with the mark: for any one
 * node, of those that every copy keeps, and with the dropped ones. Twice as many can be open. */
struct yk_ledger_limits {
    uint32_t for_node, in_common, in_all;
};

struct yk_ledger {
    struct yk_log *log;
    uint32_t node;   /* the copy's own, or a number that no node has */
    uint64_t agreed; /* all up to this number have ended */
    uint64_t mark;
    bool is_due; /* to catch up with the mark */
    struct yk_ledger_limits limits;
    struct yk_ledger_load {
        uint64_t mark;
        uint32_t count;
    } * loads; /* for each node; the host's counts the common ones */
    struct yk_list open, awaited, ghosts;
};

/* The log's own window must be without limit, since it counts only what this copy keeps. */
void yk_ledger_init(struct yk_ledger *ledger, struct yk_log *log, uint32_t node,
                    uint32_t node_count, struct yk_ledger_limits limits);
void yk_ledger_free(struct yk_ledger *ledger);

/* Once a command is planned; and once this copy's node or host has reported it, if they do. */
void yk_ledger_enter(struct yk_ledger *ledger, struct yk_command *command, bool is_private);
void yk_ledger_note_report(struct yk_ledger *ledger, struct yk_command *command);

/* The number up to which this copy has done its share of all commands. */
uint64_t yk_ledger_reach(const struct yk_ledger *ledger);

/* The number of the oldest command of a kind that is yet to be reported here, or 0. */
uint64_t yk_ledger_first_awaited(const struct yk_ledger *ledger, enum yk_record_kind kind);

/* Ends the commands up to the least reach of all copies, each with its `agreed_status`. */
void yk_ledger_settle(struct yk_ledger *ledger, uint64_t number);

/* The oldest command that has not ended and is no ghost, or NULL. */
const struct yk_command *yk_ledger_oldest(const struct yk_ledger *ledger);

/* Who must plan a command. It has the greatest concern among its queue, its wait list and the homes
 * of its buffers. Whether that is ALL comes out the same in every copy. */
enum yk_concern { YK_CONCERNS_OTHERS, YK_CONCERNS_THIS_COPY, YK_CONCERNS_ALL };

static inline enum yk_concern yk_ledger_concern_of_node(const struct yk_ledger *ledger,
                                                        uint32_t node)
{
    return node == ledger->node ? YK_CONCERNS_THIS_COPY : YK_CONCERNS_OTHERS;
}

enum yk_concern yk_ledger_concern_of_queue(const struct yk_ledger *ledger,
                                           const struct yk_order *order, uint32_t node);
enum yk_concern yk_ledger_concern_of_event(const struct yk_ledger *ledger,
                                           const struct yk_command *event);

/* Gives a command that concerns only others its number. Returns whether a ghost at the end of its
 * queue stands for it. If none does, the caller brings one. */
bool yk_ledger_drop(struct yk_ledger *ledger, struct yk_order *order, uint32_t node);

/* Makes a zeroed command the ghost of the dropped one of that number, on a queue or with a NULL
 * `order`. Returns false, and leaves it ended, if that has ended. Else it ends through the gate. */
bool yk_ledger_raise_ghost(struct yk_ledger *ledger, struct yk_command *ghost,
                           struct yk_order *order, uint32_t node, uint64_t number);

#endif
