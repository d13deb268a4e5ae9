/* The planner turns records, in log order, into instructions for each node. What it emits is a
 * function of the records alone: it has no clock, thread, I/O, pointer order or floating point. */
#ifndef YK_PLAN_PLANNER_H
#define YK_PLAN_PLANNER_H

#include "base/table.h"
#include "model/room.h"
#include "plan/directory.h"

/* The memory of one member of the spanning device. */
struct yk_shelf {
    struct yk_memory memory;
    struct yk_room room;
    uint64_t largest;        /* allocation */
    uint64_t last_free;      /* the instruction; each follows the one before */
    struct yk_list replicas; /* the one that was needed longest ago comes first */
};

struct yk_planner {
    struct yk_emitter emitter;
    struct yk_table buffers; /* of struct yk_buffer_entry */
    struct yk_supplies supplies;
    struct yk_buffer_entry *scratch; /* of reductions; NULL until the first */
    bool *lost_nodes;
    struct yk_room *rooms; /* for each node; its limit may be set before the first command */
    struct yk_doubt doubt; /* of the latest record */
    struct yk_shelf *shelves;
    uint32_t shelf_count;
    uint64_t declared_bytes; /* of all the program's buffers */
    uint64_t alias_count;
    bool has_attached; /* any buffer, ever */
    /* The owner's, which the emitter's stand before once a memory holds part of a buffer. */
    yk_instruction_sink *sink;
    void *owner;
};

/* `node_count` leaves out the host. */
void yk_planner_init(struct yk_planner *planner, uint32_t node_count, yk_instruction_sink *sink,
                     void *owner);
void yk_planner_free(struct yk_planner *planner);

/* Before the first record with YK_IS_SPREAD: copies the members' memories and their limits. */
void yk_planner_set_shelves(struct yk_planner *planner, const struct yk_shelf *shelves,
                            uint32_t count);

/* The record must be valid: its buffers declared, and its regions within them. For a command,
 * exactly one of the instructions has YK_REPORTS. A fact has no place. A record that leaves a
 * doubt open is to be followed by its OUTCOME. */
struct yk_place yk_planner_plan(struct yk_planner *planner, const struct yk_record *record);

/* What a record would add to a node, if that does not fit; else no bytes. */
struct yk_shortfall {
    uint32_t node;
    uint64_t bytes;
};

struct yk_shortfall yk_planner_shortfall(const struct yk_planner *planner,
                                         const struct yk_record *record);

/* Whether the node of its queue is lost, or of any of a collective's queues. */
bool yk_planner_is_stranded(const struct yk_planner *planner, const struct yk_record *record);

#endif
