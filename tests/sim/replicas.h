/* One program, planned side by side by a central client and by a copy on every node. Nothing runs:
 * each copy hears of its own node's commands at times of its own, and rounds end them. */
#ifndef YK_SIM_REPLICAS_H
#define YK_SIM_REPLICAS_H

#include "accord/ledger.h"
#include "accord/slicer.h"
#include "accord/trail.h"
#include "sim/calls.h"

enum { SIM_CENTRAL = 0, SIM_MAX_COPIES = SIM_MAX_NODES + 1, SIM_QUEUES = 12, SIM_SLOTS = 8 };

/* A call, as one planner has it. */
struct sim_entry {
    struct yk_command command;
    struct sim_call *call;
    bool is_stub; /* it was dropped, and nothing has asked for it since */
};

struct sim_call {
    struct yk_list_node in_cluster;
    struct sim_command *made; /* its record is the pattern of the entries' */
    uint32_t queue, wait_count;
    struct sim_call *waits[SIM_MAX_WAITS];
    bool is_private, fails;
    struct sim_entry entries[SIM_MAX_COPIES + 1];
};

struct sim_replica {
    struct sim_cluster *cluster;
    uint32_t number; /* of the copy, or SIM_CENTRAL */
    struct yk_log log;
    struct yk_ledger ledger;
    struct yk_slicer slicer;
    struct yk_trail trail;
    struct yk_order orders[SIM_QUEUES];
    uint32_t *holds;           /* for each buffer; it is forgotten after the last */
    struct yk_list unreported; /* the central client's commands, by `in_ledger` */
    /* A copy's node has these instructions, and would have those from the central client. */
    struct yk_bytes own_slice, central_slice;
    uint64_t host_number, host_digest;
};

struct sim_cluster {
    uint32_t node_count, copy_count;
    struct sim_replica replicas[SIM_MAX_COPIES + 1];
    struct sim_queue queues[SIM_QUEUES];
    struct sim_buffer *buffers; /* by id */
    struct yk_memory *homes;    /* the host's stands for none */
    struct yk_list calls;
    struct yk_table halves; /* of transfers whose other half has yet to be planned */
};

/* replicas.c */
void sim_replicas_init(struct sim_cluster *cluster, uint32_t buffer_limit);
void sim_replicas_free(struct sim_cluster *cluster);
struct sim_call *sim_replicas_create_call(struct sim_cluster *cluster, struct sim_command *made);
void sim_replicas_enqueue(struct sim_cluster *cluster, struct sim_call *call);
void sim_replicas_state_fact(struct sim_cluster *cluster, enum yk_record_kind kind,
                             struct sim_buffer *buffer, uint32_t flags);
void sim_replicas_release(struct sim_cluster *cluster, struct sim_buffer *buffer);
void sim_replicas_set_event(struct sim_cluster *cluster, struct sim_call *event, yk_status status);
void sim_replicas_hold_round(struct sim_cluster *cluster, bool waits_for_all);

/* slices.c: compares the plans. Both sinks take a struct sim_replica. */
yk_instruction_sink sim_slices_take_central, sim_slices_take_own;
void sim_slices_compare(struct sim_cluster *cluster);

/* replica_program.c */
void sim_replicas_run_program(bool attaches);

#endif
