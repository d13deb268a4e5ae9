/* What a client does differently when it is one of the copies of a replicated program. The rest of
 * the client calls these only if it has `replicated`.
 *
 * The copies stay alike because nothing that the program or the planner can see changes at a time
 * of its own: only the program's calls advance the log, and only rounds bring news. */
#ifndef YK_CLIENT_REPLICATED_REPLICATED_H
#define YK_CLIENT_REPLICATED_REPLICATED_H

#include "accord/slicer.h"
#include "base/switchboard.h"
#include "client/state.h"

/* Steps of the trail that are no command. Those that are have their cl_command_type. */
enum yk_call {
    YK_CALL_OF_NOTHING,
    YK_CALL_START,
    YK_CALL_EXIT,
    YK_CALL_CREATE,
    YK_CALL_RELEASE,
    YK_CALL_ATTACH,
    YK_CALL_DETACH,
    YK_CALL_RECLAIM,
    YK_CALL_BUILD,
    YK_CALL_ASK,
    YK_CALL_AWAIT_ANSWER,
    YK_CALL_FINISH,
    YK_CALL_WAIT,
    YK_CALL_POLL,
    YK_CALL_CATCH_UP,
    YK_CALL_SET_EVENT,
    YK_CALL_SHARE,
    YK_CALL_RUN_OUT,
    YK_CALL_COUNT,
};

struct yk_neighbour {
    uint32_t copy;
    bool has_ballot;
    struct yk_ballot ballot, audit, farewell;
    struct yk_bytes news;
};

struct yk_replicated {
    struct yk_copy_identity identity;
    struct yk_slicer slicer;
    struct yk_ledger ledger;
    struct yk_trail trail;
    bool may_drop;

    pthread_t thread; /* that made the latest call */
    uint64_t thread_changes;
    struct yk_list postponed;
    uint64_t callbacks_run; /* in every copy, by the latest round */
    /* Counts of callbacks: those that were waited for in vain, and up to the latest that let go of
     * an object with a destructor. */
    uint64_t late_callbacks, releasing_callback;

    uint32_t neighbour_count;
    struct yk_neighbour neighbours[YK_MAX_NEIGHBOURS]; /* the parent first, if there is one */
    uint64_t round, messages;
    bool is_in_round, is_leaving, has_diverged;
    void (*meet)(void), (*stall)(void); /* the preloaded library's, or NULL */
    struct yk_node_clock leaders_clock;
    uint64_t now; /* on the leader's clock, at the latest round */

    uint64_t answers_due; /* from this copy's node */
    struct yk_bytes news; /* for the next round */
    struct yk_bytes shared;
    struct yk_bytes output; /* the leader's: news of what kernels printed, until its turn */

    struct yk_bytes host_ranges; /* of the program's memory that open commands use */
    uint64_t blocker;            /* the one of those that holds up the log, or 0 */

    char **kernel_names;
    size_t kernel_count, kernel_capacity;
    struct yk_dry_run *dry_run; /* or NULL */
};

static inline bool yk_replicated_leads(const struct yk_replicated *self)
{
    return self->identity.copies.self == self->identity.copies.leader;
}

/* open.c */
/* Makes the client a copy, if the options and the environment say so. Before anything else. */
void yk_replicated_adopt(struct yk_client *client);
/* Links up, and returns when all nodes have answered. Needs the lock. */
void yk_replicated_connect(struct yk_client *client);
/* The exchange's hook. */
yk_status yk_replicated_hear(void *owner, uint32_t peer, const struct yk_message *message);
void yk_replicated_post(struct yk_client *client, uint32_t node, struct yk_message *message);

/* calls.c */
/* Before a call changes the log. Returns false if it is refused. */
bool yk_replicated_admits(struct yk_client *client, struct yk_label label);
void yk_replicated_plan(struct yk_client *client);
void yk_replicated_seal(struct yk_client *client, const struct yk_job *job);
/* Holds the rounds that have to follow a call, if the log is held up or too far ahead. */
void yk_replicated_catch_up(struct yk_client *client);
void yk_replicated_follow_user_event(struct yk_client *client);
bool yk_replicated_wait_for_command(struct yk_client *client, const struct yk_command *command,
                                    enum yk_call call);
void yk_replicated_act_on_postponed(struct yk_client *client, uint64_t callbacks_run);

/* round.c */
struct yk_goal {
    enum yk_call call;
    uint64_t number;    /* the commands up to this one have ended */
    bool needs_answers; /* to all builds and questions */
};

/* Returns false if the client is cut off. */
bool yk_round_hold(struct yk_client *client, struct yk_goal goal);
void yk_round_take_leave(struct yk_client *client);
yk_status yk_round_hear(struct yk_client *client, uint32_t copy, const struct yk_message *message);

/* news.c */
void yk_news_add(struct yk_client *client, uint32_t node, const struct yk_message *message);
void yk_news_add_shared(struct yk_client *client, struct yk_span bytes);
void yk_news_add_output(struct yk_client *client, uint32_t node, struct yk_span text);
yk_status yk_news_add_report(struct yk_client *client, uint32_t node, struct yk_report report);
void yk_news_add_span(struct yk_client *client, uint32_t node, struct yk_work_span span);
/* Appends each item to one of the two. `for_leader` may be NULL. */
void yk_news_divide(struct yk_span news, struct yk_bytes *for_all, struct yk_bytes *for_leader);
yk_status yk_news_apply(struct yk_client *client, struct yk_span news);
/* Prints what has come from the launches up to that number, in their order. */
void yk_news_print(struct yk_client *client, uint64_t number);

/* host_memory.c */
bool yk_host_memory_is_free(struct yk_client *client, const struct yk_job *job);
uint64_t yk_host_memory_mix_upload(const struct yk_client *client, const struct yk_job *job,
                                   uint64_t hash);
void yk_host_memory_note_send(struct yk_client *client, const struct yk_instruction *send);
void yk_host_memory_enter(struct yk_client *client, const struct yk_job *job);
void yk_host_memory_settle(struct yk_replicated *self);

/* verdict.c. Each stops the job, and returns, with the client cut off, only if there is none. */
void yk_verdict_stop(struct yk_client *client, const char *format, ...)
    __attribute__((format(printf, 2, 3)));
void yk_verdict_on_difference(struct yk_client *client, uint32_t other, struct yk_span steps);
void yk_verdict_on_thread(struct yk_client *client, struct yk_label label, bool is_callback);
void yk_verdict_on_private_failure(struct yk_client *client, uint32_t node, yk_status status);
const char *yk_verdict_place_of(const struct yk_client *client, uint32_t copy);

/* dry_run.c: node 1 answers for all. */
struct yk_dry_run *yk_dry_run_create(void);
void yk_dry_run_post(struct yk_client *client, uint32_t node, struct yk_message *message);
void yk_dry_run_hear(struct yk_client *client, const struct yk_message *answer);

/* share.c */
uint64_t yk_replicated_mix_build(const struct yk_build_request *request);

#endif
