/* The log takes what the gate releases, in that order, seals each as the next numbered record and
 * has it planned. It holds back while `window` commands are planned and not yet ended, which bounds
 * the memory of every node. Records are kept only until their command ends. Pure. */
#ifndef YK_PLAN_LOG_H
#define YK_PLAN_LOG_H

#include "plan/gate.h"
#include "plan/planner.h"

struct yk_log_hooks {
    struct yk_gate_hooks gate;
    yk_instruction_sink *emit;
    /* The last chance to put outside facts into a command's record. */
    void (*sealing)(void *owner, struct yk_command *command);
    /* The command has its place. The hook may report it. */
    void (*planned)(void *owner, struct yk_command *command);
    /* The log has added a fact of its own, which is no command. May be NULL. */
    void (*noted)(void *owner, const struct yk_record *fact);
    /* The command is next. The hook may give it parts; or return false, which holds the log back
     * until it is asked again. May be NULL. */
    bool (*may_plan)(void *owner, struct yk_command *command);
};

struct yk_log {
    struct yk_gate gate;
    struct yk_planner planner;
    const struct yk_log_hooks *hooks;
    void *owner;
    size_t window;
    bool is_held; /* by `may_plan` */
    uint64_t last_number;
    struct yk_table open; /* by number: commands that are planned and have not ended */
    struct yk_edge *edges;
    size_t edge_capacity;
};

void yk_log_init(struct yk_log *log, uint32_t node_count, size_t window,
                 const struct yk_log_hooks *hooks, void *owner);
void yk_log_free(struct yk_log *log);

/* Plans as much as the window allows. Returns whether that was anything. */
bool yk_log_advance(struct yk_log *log);

/* From within `may_plan`: plans some of that command's work ahead of it, with its wait list. The
 * portion passes the other hooks like any command. */
void yk_log_plan_portion(struct yk_log *log, struct yk_command *portion);

/* From now on only confirmed copies are sure, and commands on the node's queues fail and change
 * nothing. Not from within the hooks `emit` and `sealing`. */
void yk_log_note_loss(struct yk_log *log, uint32_t node);

/* The command of this number, from the start of its planning until it ends; else NULL. */
struct yk_command *yk_log_find(const struct yk_log *log, uint64_t number);

#endif
