/* What the files of the client share. */
#ifndef YK_CLIENT_STATE_H
#define YK_CLIENT_STATE_H

#include "client/client.h"
#include "client/node_clock.h"
#include "client/pulse.h"
#include "exchange/exchange.h"
#include "plan/log.h"

#include <pthread.h>
#include <stdatomic.h>

enum { YK_WINDOW = 2048 }; /* commands that are planned and have not ended */

struct yk_client_node {
    const char *name;
    struct yk_arena arena;
    struct yk_welcome welcome;
    bool is_welcomed, has_met_limit;
    struct yk_node_clock clock;
    uint64_t built_at;       /* when its latest build ended, if the client keeps times */
    struct yk_bytes relayed; /* as yk_client_relayed_nodes gives them */
};

enum yk_sleeper { YK_SLEEPER_NONE, YK_SLEEPER_PROGRAM, YK_SLEEPER_HELPER };

/* Who moves the traffic: see progress.c. */
struct yk_progress {
    pthread_mutex_t mutex;
    atomic_uint contenders;
    atomic_uint waits;
    pthread_cond_t news;
    int waker, helper_bell;  /* eventfds */
    enum yk_sleeper sleeper; /* the thread that is in yk_exchange_sleep */
    bool sleeper_is_woken, sleeper_ticks, has_driver, has_news;
    bool helper_rests, helper_is_parked; /* until the bell is rung; and with no tick to come */
    unsigned followers, listeners, displaced;
    uint64_t activity, unsent_since, flushed_at, looked_at;
};

struct yk_callbacks {
    pthread_cond_t bell, ran;
    struct yk_list deferred, caught;
    uint64_t deferred_count, ran_count, given_up_count;
    pthread_t thread;
    bool is_catching, has_thread;
};

struct yk_span_state {
    struct yk_crew *crew;        /* NULL until the spanning device has a queue */
    uint64_t began_at, last_end; /* of its first queue, and of its commands */
    size_t awaited_ends;         /* of launches whose duration is wanted; else no clock is read */
    size_t seen_behind;          /* commands behind the launch that is being dealt */
    bool has_news;               /* that may end a hold of the log */
    bool has_warned;
    uint64_t chain;       /* of the latest command */
    bool has_many_queues; /* or one that is out of order */
};

struct yk_client {
    struct yk_options options;
    struct yk_client_node *nodes; /* from 1 */
    uint32_t node_count;
    struct yk_client_device *devices;
    size_t device_count;

    struct yk_log log;
    struct yk_engine engine;
    struct yk_exchange *exchange;
    struct yk_pulses *pulses;
    yk_loss_listener *loss_listener;
    struct yk_table buffers, builds;
    struct yk_table store; /* the bytes of each buffer there */
    struct yk_span_state span;
    struct yk_list questions;
    struct yk_list changers; /* open jobs that write the program's memory */
    uint64_t last_id;
    struct yk_tally *tally;
    struct yk_journal *journal;
    bool keeps_times;

    struct yk_progress progress;
    struct yk_callbacks callbacks;
    struct yk_replicated *replicated; /* NULL unless it is a copy of a replicated program */
    bool is_cut_off; /* a forked child, or a copy whose job has gone: every command fails */
    bool has_lost_job, has_warned_of_relay;
};

static inline struct yk_job *yk_job_of(struct yk_command *command)
{
    return command ? YK_CONTAINER_OF(command, struct yk_job, command) : NULL;
}

/* jobs.c */
yk_status yk_jobs_hear_span(struct yk_client *client, uint32_t node,
                            const struct yk_work_span *span);
void yk_jobs_init(struct yk_client *client);
yk_instruction_sink yk_jobs_deliver;
yk_status yk_jobs_hear_report(struct yk_client *client, uint32_t node,
                              const struct yk_report *report);
void yk_jobs_fail_on_node(struct yk_client *client, uint32_t node);

/* host_tasks.c */
/* Starts what can start; and plans, unless the client is a copy. */
bool yk_jobs_advance(struct yk_client *client);
void yk_jobs_complete_task(struct yk_client *client, struct yk_task *task, yk_status status,
                           bool started);

/* spread.c */
/* Gives the job that is next in the log its parts. Returns false if that must wait. */
bool yk_spread_decide(struct yk_client *client, struct yk_job *job);
bool yk_spread_wants_times(const struct yk_client *client,
                           const struct yk_instruction *instruction);
void yk_spread_hear(struct yk_client *client, uint32_t node, const struct yk_work_span *span);
void yk_spread_end(struct yk_client *client, struct yk_job *job);
void yk_spread_explain_refusal(struct yk_client *client, const struct yk_job *job, uint64_t bytes);

/* store.c: does an ALLOCATE, FREE or MERGE in the host's store, and nothing for anything else. */
yk_status yk_store_run(struct yk_client *client, const struct yk_task *task);

/* builds.c */
yk_status yk_builds_hear(struct yk_client *client, uint32_t node, const struct yk_message *message);
void yk_builds_fail_on_node(struct yk_client *client, uint32_t node);

/* questions.c */
yk_status yk_questions_hear(struct yk_client *client, uint32_t node,
                            const struct yk_message *message);
void yk_questions_fail_on_node(struct yk_client *client, uint32_t node);

/* timeline.c: only for a client that keeps times. */
bool yk_timeline_wants(const struct yk_instruction *instruction);
void yk_timeline_name_device(struct yk_client *client, struct yk_memory device,
                             const struct yk_answers *answers);
yk_status yk_timeline_hear(struct yk_client *client, uint32_t node,
                           const struct yk_work_span *span);
void yk_timeline_note_build(struct yk_client *client, const struct yk_build *build);
void yk_timeline_note_wait(struct yk_client *client, uint64_t since);

/* loss.c */
void yk_loss_init(struct yk_client *client);
void yk_loss_note(void *owner, uint32_t node, yk_status cause); /* the exchange's hook */
/* What a node says of its link to another. */
yk_status yk_loss_hear(struct yk_client *client, uint32_t node, const struct yk_message *message);

/* session.c */
void yk_session_say_hello(struct yk_client *client, uint32_t node);
void yk_session_print(struct yk_span text);
yk_status yk_session_hear(struct yk_client *client, uint32_t node,
                          const struct yk_message *message);
/* For the statistics. What passes between a copy and its own node crosses no link. */
void yk_session_count_message(struct yk_client *client, uint32_t node);
/* These three are for dealings with a node, which a copy has only with its own. */
void yk_session_post(struct yk_client *client, uint32_t node, struct yk_message *message);
void yk_session_expect(struct yk_client *client, uint32_t node, int change);
bool yk_session_has_lost(const struct yk_client *client, uint32_t node);
/* Reads the node's clock again, unless that is under way or was done lately. */
void yk_session_watch_clock(struct yk_client *client, uint32_t node);

/* waits.c */
/* The time that a decision or an answer may depend on. */
uint64_t yk_waits_now(const struct yk_client *client);
/* For a build or a question. */
void yk_waits_for_answer(struct yk_client *client, bool (*has_come)(const void *),
                         const void *subject);

/* callbacks.c */
void yk_callbacks_await(struct yk_client *client, uint64_t patience_ns);
bool yk_callbacks_are_calling(const struct yk_client *client);

/* progress.c */
yk_status yk_progress_start(struct yk_client *client);
/* Returns false if the condition can never come true, which is so only when it is cut off. */
bool yk_progress_wait(struct yk_client *client, bool (*condition)(const void *),
                      const void *subject);
/* Flushes, and hears what has arrived, without waiting. */
void yk_progress_poll(struct yk_client *client);
/* After a thread of the program has added work, unless it is about to wait. */
void yk_progress_note_work(struct yk_client *client);

#endif
