/* What the files of a worker share. A session is one client's dealings with it. */
#ifndef YK_NODE_SESSION_H
#define YK_NODE_SESSION_H

#include "device/device.h"
#include "exchange/exchange.h"
#include "node/builder.h"
#include "node/output.h"
#include "node/worker.h"

struct yk_worker {
    const struct yk_node_config *config;
    const struct yk_board *board;
    struct yk_seat *seat;
    const struct yk_porter *porter;
    void *owner;
    struct yk_list sessions;
    int waker; /* an eventfd that drivers and the builder write */
    struct yk_builder builder;
    struct yk_output output;
    struct yk_sleep sleep;
    uint64_t looked_at;
    bool is_stopped;
};

struct yk_session {
    struct yk_list_node in_worker;
    struct yk_worker *worker;
    struct yk_greeting greeting; /* the client's */
    yk_status end;               /* why the session is over; YK_OK while it is not */
    uint64_t ended_at;           /* 0 until it is wound up; UINT64_MAX once it has been warned of */
    bool is_counted, has_met_limit;

    struct yk_allowance allowance;
    uint64_t buffer_bytes;

    struct yk_engine engine;
    struct yk_exchange *exchange;

    uint32_t node_count; /* 0 until the client has said hello */
    struct yk_address *addresses;
    uint32_t *unlinked; /* peers that have work here, and whose links are still to arrive */
    size_t unlinked_count, unlinked_capacity;
    bool has_peers;
    struct yk_list calls;  /* to peers, each on a thread of its own */
    uint64_t check_period; /* of links that may be relayed; 0 for never */
    uint64_t check_due;    /* 0 while there is nothing to check */

    uint32_t device_count;
    struct yk_device *devices[YK_MAX_DEVICES];
    struct yk_table lanes;
    struct yk_list busy_lanes, spent_batches;
    struct yk_list combines; /* tasks that the worker does by itself */

    size_t open_builds;
    struct yk_table programs;         /* by build number: struct yk_program */
    uint64_t reported_at, report_due; /* the latter is 0 while no report is held back */
    bool may_have_printed;
};

struct yk_program {
    struct yk_artefact *artefact;
    enum yk_printing printing;
};

/* session.c */
struct yk_session *yk_session_open(struct yk_worker *worker, const struct yk_greeting *greeting);
void yk_session_tell(struct yk_session *session, struct yk_message *message);
bool yk_session_step(struct yk_session *session);
/* Sends what is being held back, before a sleep. */
void yk_session_send_all(struct yk_session *session);
/* Once it is over: fails all work that has not started. Further steps then make it idle, and only
 * an idle session may be closed. */
void yk_session_wind_up(struct yk_session *session);
bool yk_session_is_idle(const struct yk_session *session);
void yk_session_close(struct yk_session *session);

/* tasks.c: starts what the engine hands out, and reports what has ended. */
yk_status yk_tasks_submit(struct yk_session *session, const struct yk_instruction *instruction);
bool yk_tasks_start_ready(struct yk_session *session);
void yk_tasks_complete(struct yk_session *session, struct yk_task *task, yk_status status,
                       bool started);
void yk_tasks_forward_output(struct yk_session *session);
void yk_tasks_push_reports(struct yk_session *session, bool only_if_due);

/* lanes.c: keeps the drivers' queues full, and notices what they have done. */
/* Counts a task that is submitted (+1) or complete (-1). Returns how many its lane then has. */
size_t yk_lanes_count(struct yk_session *session, const struct yk_instruction *task, int change);
void yk_lanes_add(struct yk_session *session, struct yk_task *task);
void yk_lanes_begin_copy(struct yk_session *session, struct yk_copy *copy);
bool yk_lanes_issue(struct yk_session *session);
bool yk_lanes_poll(struct yk_session *session);
bool yk_lanes_are_busy(const struct yk_session *session, bool on_cpu);
/* Returns false if some work could end without the waker being written. */
bool yk_lanes_arm(struct yk_session *session);
void yk_lanes_free(struct yk_session *session);

/* combines.c */
void yk_combines_add(struct yk_session *session, struct yk_task *task);
bool yk_combines_step(struct yk_session *session);

/* peers.c: the links to the client and to other nodes. */
yk_status yk_peers_learn(struct yk_session *session, const struct yk_hello *hello);
void yk_peers_need(struct yk_session *session, uint32_t peer);
bool yk_peers_are_awaited(struct yk_session *session);
bool yk_peers_may_relay(void *session, uint32_t peer);
/* Takes the links of calls that have ended, and checks the others when that is due. */
bool yk_peers_tend(struct yk_session *session);
/* How long a sleep may last, as poll takes it. */
int yk_peers_patience_ms(const struct yk_session *session);

/* programs.c: builds, as the client asks for them and drops them. */
yk_status yk_programs_build(struct yk_session *session, const struct yk_message *message);
bool yk_programs_poll(struct yk_worker *worker);
void yk_programs_drop(struct yk_session *session, uint64_t build);
void yk_programs_drop_all(struct yk_session *session);

/* allowance.c: the memory limit. `clients_limit` is 0 for none. */
void yk_allowance_open(struct yk_session *session, uint64_t clients_limit);
/* If nothing else were held. */
bool yk_allowance_could_hold(struct yk_session *session, uint64_t size);

/* questions.c */
yk_status yk_questions_answer(struct yk_session *session, const struct yk_question *question);

#endif
