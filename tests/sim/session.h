/* One client with its nodes, and what the files that simulate and judge them share. */
#ifndef YK_SIM_SESSION_H
#define YK_SIM_SESSION_H

#include "exchange/exchange.h"
#include "plan/log.h"
#include "sim/cable.h"
#include "sim/work.h"

enum {
    SIM_MAX_NODES = 9,
    SIM_MAX_DEVICES = 3,
    SIM_LANES = 3,
    SIM_MAX_WAITS = 4,
    SIM_JUNK = 0xdb, /* what is left where bytes are lost */
};

struct sim_settings {
    uint32_t node_count, command_count;
    size_t window, link_capacity;
    uint32_t least_buffer, most_buffer;
    struct yk_exchange_sizes sizes;
    uint32_t fault_rarity; /* one in so many launches, copies and allocations fails; 0 for none */
    bool loses_nodes;
    bool cuts_links; /* between nodes, which may then be relayed */
    bool attaches;
    bool only_seeds; /* every buffer starts as a copy of the program's bytes */
    bool crumbles;   /* nearly all uses are tiny and buffers last, so that much history builds up */
};

struct sim_survival {
    uint64_t changed_by; /* the latest record that wrote it or fetched it anew; 0 for none */
    uint32_t confirmed;  /* a bit for each memory where a command has since succeeded with it */
    /* Open commands from after a loss that may fail. Their transfers fail whole, and a command that
     * counts on one of those shares that fate. */
    uint32_t risky_users;
};

struct sim_buffer {
    uint64_t id, size;
    bool crumbles;
    uint32_t holds; /* by the program and by open commands; it is forgotten after the last */
    uint8_t *host;
    uint8_t *model, *spoilt;
    uint32_t *holders;  /* for each byte, a bit for each memory that is planned to have it */
    uint8_t *from_host; /* for each byte, whether the host wrote it last */
    struct sim_survival *survival; /* for each byte; only where nodes get lost */
};

/* Some of the program's own memory, which reads fill and writes send. */
struct sim_block {
    uint32_t references;
    size_t size;
    uint8_t *bytes, *model;
};

struct sim_queue {
    struct yk_order order;
    struct yk_memory where;
    uint32_t lane;
    uint64_t chain;
};

/* What became of the instruction that reports a command. With a lost node, the program may be told
 * of a failure although the work was done. */
enum sim_fate { SIM_FATE_UNTOUCHED, SIM_FATE_DONE, SIM_FATE_SPOILT };

struct sim_command {
    struct yk_command command;
    struct yk_list_node in_open, in_logged;
    uint32_t references;
    struct sim_queue *queue; /* NULL for a fact or a user event */
    uint32_t wait_count;
    struct sim_command *waits[SIM_MAX_WAITS]; /* held until it ends */
    struct yk_use uses[SIM_MAX_USES];
    struct sim_buffer *buffers[SIM_MAX_USES];
    struct yk_argument arguments[SIM_MAX_USES + 1];
    uint8_t values[8];
    struct sim_block *block;
    bool is_map, is_unmap, is_cancelled, is_risky, has_run, has_ended;
    enum sim_fate fate;
    uint32_t safe_with_deaths; /* it must succeed if no more nodes than this die; 0 for no claim */
    uint8_t *seen; /* the program's view: its block or mapping at the end, or what it unmaps */
    struct yk_task *turn;
};

/* What the client and a node have in common. */
struct sim_process {
    struct sim_actor actor;
    struct sim_session *session;
    struct yk_engine engine;
    struct yk_exchange *exchange; /* NULL once the process has died */
    bool is_armed;
};

struct sim_device {
    struct sim_node *node;
    bool is_addressable, pins;
    struct yk_table allocations;
    struct sim_lane {
        struct sim_actor actor;
        struct sim_device *device;
        struct yk_list backlog, issued, finished;
    } lanes[SIM_LANES];
    struct sim_copier {
        struct sim_actor actor;
        struct sim_device *device;
        struct yk_bytes copies; /* pointers to them, oldest first */
    } copiers[2];
};

struct sim_node {
    struct sim_process process;
    uint32_t number, device_count;
    struct sim_device devices[SIM_MAX_DEVICES];
    struct yk_table stages;                         /* by address */
    struct yk_link *arrivals[SIM_MAX_NODES + 1][2]; /* dialled by a peer, and not yet attached */
    struct yk_link *calls[SIM_MAX_NODES + 1][2];    /* dialled by this node, and perhaps closed */
};

struct sim_audit {
    struct yk_planner twin;
    struct yk_bytes expected, actual; /* the instructions of the present record, encoded */
    struct yk_place place;
    struct yk_memory sender; /* of the latest SEND */
    uint32_t reports;
};

struct sim_footprint {
    size_t tasks, transfers, intervals;
};

struct sim_session {
    struct sim_settings settings;
    struct sim_process client;
    struct yk_log log;
    struct yk_table buffers;
    struct sim_node nodes[SIM_MAX_NODES + 1]; /* from 1 */
    struct yk_list cables;
    struct sim_program *program;
    struct yk_list open;   /* commands of queues that have not ended, in the order of their calls */
    struct yk_list logged; /* records that the model has yet to run */
    struct sim_audit audit;
    struct sim_footprint peaks[2]; /* in each half of the program */
    uint32_t deaths, noticed_deaths;
    bool has_doubts; /* a fact has cast doubt on a copy, so that it may be fetched again */
};

/* session.c */
struct sim_session *sim_session_create(const struct sim_settings *settings);
/* Checks that nothing is left over, and frees the session. */
void sim_session_finish(struct sim_session *session);
void sim_session_measure(struct sim_session *session, struct sim_footprint *peak);
bool sim_session_has_fault(const struct sim_session *session);
void sim_process_rise(struct sim_process *process);
/* Ends a step. Returns whether the process stays awake. */
bool sim_process_settle(struct sim_process *process, bool moved);
void sim_process_free(struct sim_process *process);

/* objects.c */
struct sim_command *sim_command_create(enum yk_record_kind kind);
struct sim_command *sim_command_hold(struct sim_command *command);
void sim_command_drop(struct sim_command *command);
void sim_command_add_use(struct sim_command *command, struct sim_buffer *buffer,
                         struct yk_region region, enum yk_access access);
struct sim_block *sim_block_create(size_t size);
void sim_block_drop(struct sim_block *block);
struct sim_buffer *sim_buffer_declare(struct sim_session *session, uint64_t id, uint64_t size,
                                      uint32_t flags);
void sim_buffer_detach(struct sim_session *session, struct sim_buffer *buffer);
void sim_buffer_release(struct sim_session *session, struct sim_buffer *buffer);
void sim_buffer_free(struct sim_buffer *buffer);

/* client.c */
void sim_client_init(struct sim_session *session);
void sim_client_submit(struct sim_session *session, struct sim_command *command);

/* node.c */
void sim_node_init(struct sim_session *session, uint32_t number);
void sim_node_complete(struct sim_node *node, struct yk_task *task, yk_status status, bool started);
void sim_node_kill(struct sim_node *node);
/* Silences or breaks a link to another node, or lets time pass. */
void sim_node_meddle(struct sim_node *node);
/* For a world at rest: lets the time pass that makes nodes give up on silent links. Returns whether
 * one did. */
bool sim_nodes_time_out(struct sim_session *session);

/* device.c */
void sim_device_init(struct sim_device *device, struct sim_node *node);
void sim_device_free(struct sim_device *device);
/* Does an ALLOCATE or a FREE, and for anything else says whether its buffers are there. */
yk_status sim_device_prepare(struct sim_device *device, const struct yk_instruction *instruction);
uint8_t *sim_device_bytes(const struct sim_device *device, const struct yk_use *use);
void sim_device_begin_copy(struct sim_device *device, struct yk_copy *copy);
/* Ends some of what the lanes have finished, and issues some of their backlog. */
bool sim_device_tend(struct sim_device *device);

/* program.c */
void sim_program_start(struct sim_session *session);
void sim_program_wake(struct sim_program *program);
/* For a world at rest: sets a user event that is still unset. Returns whether there was one. */
bool sim_program_set_late_event(struct sim_program *program);
void sim_program_finish(struct sim_program *program);

/* order.c: checks when commands run and end. */
void sim_order_note_run(struct sim_session *session, const struct yk_instruction *instruction);
void sim_order_check_end(struct sim_session *session, struct sim_command *command);
void sim_order_check_rest(const struct sim_session *session);

/* model.c: runs the records one after another, and checks the bytes that the program saw. */
void sim_model_note_fate(struct sim_session *session, uint64_t record, yk_status status,
                         bool started);
void sim_model_note_end(struct sim_session *session, struct sim_command *command);

/* audit.c: checks the plan. */
void sim_audit_init(struct sim_session *session);
void sim_audit_free(struct sim_audit *audit);
void sim_audit_record(struct sim_audit *audit, const struct sim_command *command);
void sim_audit_instruction(struct sim_session *session, uint32_t node,
                           const struct yk_instruction *instruction);
void sim_audit_place(struct sim_audit *audit, const struct sim_command *command);
void sim_audit_fact(void *session, const struct yk_record *fact);

/* survival.c: checks that bytes with a confirmed copy outlive the loss of nodes. */
void sim_survival_note_sealing(struct sim_session *session, struct sim_command *command);
void sim_survival_note_end(const struct sim_session *session, const struct sim_command *command);

enum { SIM_HOST_BIT = 1 };

static inline uint32_t sim_bit_of(struct yk_memory memory)
{
    return memory.node == YK_HOST ? SIM_HOST_BIT
                                  : 2u << ((memory.node - 1) * SIM_MAX_DEVICES + memory.device);
}

static inline uint32_t sim_bits_of_node(uint32_t node)
{
    return sim_bit_of((struct yk_memory){node, 0}) *
           (node == YK_HOST ? 1 : (1u << SIM_MAX_DEVICES) - 1);
}

static inline struct sim_command *sim_command_of(struct yk_command *command)
{
    return command ? YK_CONTAINER_OF(command, struct sim_command, command) : NULL;
}

static inline struct sim_command *sim_open_command(struct yk_list_node *node)
{
    return YK_CONTAINER_OF(node, struct sim_command, in_open);
}

static inline bool sim_is_transfer(const struct yk_instruction *instruction)
{
    return instruction->operation == YK_OP_SEND || instruction->operation == YK_OP_RECEIVE;
}

#endif
