#include "accord/ledger.h"

#include <assert.h>

static struct yk_command *command_in_ledger(struct yk_list_node *node)
{
    return YK_CONTAINER_OF(node, struct yk_command, in_ledger);
}

void yk_ledger_init(struct yk_ledger *ledger, struct yk_log *log, uint32_t node,
                    uint32_t node_count, struct yk_ledger_limits limits)
{
    *ledger = (struct yk_ledger){.log = log, .node = node, .limits = limits};
    ledger->loads = yk_alloc_array((size_t)node_count + 1, sizeof *ledger->loads);
}

void yk_ledger_free(struct yk_ledger *ledger)
{
    free(ledger->loads);
}

static void add_load(struct yk_ledger *ledger, uint32_t node, uint32_t limit)
{
    struct yk_ledger_load *load = &ledger->loads[node];
    if (load->mark != ledger->mark)
        *load = (struct yk_ledger_load){ledger->mark, 0};
    ledger->is_due |=
        ++load->count >= limit || ledger->log->last_number - ledger->mark >= ledger->limits.in_all;
}

void yk_ledger_enter(struct yk_ledger *ledger, struct yk_command *command, bool is_private)
{
    uint32_t reporter = command->place.done.node;
    yk_list_append(&ledger->open, &command->in_ledger);
    command->is_awaited_here = reporter == YK_HOST || reporter == ledger->node;
    if (command->is_awaited_here)
        yk_list_append(&ledger->awaited, &command->in_awaited);
    add_load(ledger, command->record.where.node, ledger->limits.for_node);
    if (!is_private)
        add_load(ledger, YK_HOST, ledger->limits.in_common);
}

void yk_ledger_note_report(struct yk_ledger *ledger, struct yk_command *command)
{
    assert(command->is_awaited_here);
    command->is_awaited_here = false;
    yk_list_remove(&ledger->awaited, &command->in_awaited);
}

uint64_t yk_ledger_reach(const struct yk_ledger *ledger)
{
    struct yk_list_node *first = ledger->awaited.first;
    return first ? YK_CONTAINER_OF(first, struct yk_command, in_awaited)->record.number - 1
                 : ledger->log->last_number;
}

uint64_t yk_ledger_first_awaited(const struct yk_ledger *ledger, enum yk_record_kind kind)
{
    YK_LIST_EACH (node, &ledger->awaited) {
        const struct yk_command *command = YK_CONTAINER_OF(node, struct yk_command, in_awaited);
        if (command->record.kind == kind)
            return command->record.number;
    }
    return 0;
}

/* Ghosts go first. Then all that a command waits for has ended before its turn, in every copy, and
 * so what its end sets off happens in the same order in all. */
void yk_ledger_settle(struct yk_ledger *ledger, uint64_t number)
{
    struct yk_gate *gate = &ledger->log->gate;
    assert(number >= ledger->agreed && number <= yk_ledger_reach(ledger));
    ledger->agreed = number;
    for (struct yk_list_node *node = ledger->ghosts.first, *next; node; node = next) {
        next = node->next;
        if (command_in_ledger(node)->record.number > number)
            continue;
        yk_list_remove(&ledger->ghosts, node);
        yk_gate_report(gate, command_in_ledger(node), YK_OK);
    }
    while (ledger->open.first && command_in_ledger(ledger->open.first)->record.number <= number) {
        struct yk_command *command = command_in_ledger(yk_list_pop(&ledger->open));
        yk_gate_report(gate, command, command->agreed_status);
    }
    if (number >= ledger->mark) {
        ledger->mark = ledger->log->last_number;
        ledger->is_due = false;
    }
}

const struct yk_command *yk_ledger_oldest(const struct yk_ledger *ledger)
{
    return ledger->open.first ? command_in_ledger(ledger->open.first) : NULL;
}

/* A node that has the earlier command signals its end. */
static enum yk_concern concern_of_earlier(const struct yk_ledger *ledger,
                                          const struct yk_command *earlier)
{
    if (!earlier || earlier->is_ghost || earlier->state == YK_COMMAND_ENDED)
        return YK_CONCERNS_OTHERS;
    if (earlier->state != YK_COMMAND_PLANNED)
        return YK_CONCERNS_ALL;
    return earlier->place.done.node == ledger->node || earlier->place.order.node == ledger->node
               ? YK_CONCERNS_THIS_COPY
               : YK_CONCERNS_OTHERS;
}

enum yk_concern yk_ledger_concern_of_queue(const struct yk_ledger *ledger,
                                           const struct yk_order *order, uint32_t node)
{
    if (order->out_of_order || ledger->log->gate.released_count > 0)
        return YK_CONCERNS_ALL;
    enum yk_concern earlier = concern_of_earlier(ledger, yk_order_last(order));
    return YK_MAX(earlier, yk_ledger_concern_of_node(ledger, node));
}

enum yk_concern yk_ledger_concern_of_event(const struct yk_ledger *ledger,
                                           const struct yk_command *event)
{
    return event->status == YK_OK ? concern_of_earlier(ledger, event) : YK_CONCERNS_ALL;
}

bool yk_ledger_drop(struct yk_ledger *ledger, struct yk_order *order, uint32_t node)
{
    struct yk_command *last = yk_order_last(order);
    ledger->log->last_number++;
    add_load(ledger, node, ledger->limits.for_node);
    if (!last || !last->is_ghost)
        return false;
    last->record.number = ledger->log->last_number;
    return true;
}

/* No instruction of this node can depend on it, so its place need only name the other node. */
bool yk_ledger_raise_ghost(struct yk_ledger *ledger, struct yk_command *ghost,
                           struct yk_order *order, uint32_t node, uint64_t number)
{
    ghost->record.number = number;
    ghost->record.kind = YK_RECORD_MARK;
    ghost->place = (struct yk_place){{node, 1}, {node, 1}};
    if (number <= ledger->agreed) {
        ghost->state = YK_COMMAND_ENDED;
        return false;
    }
    yk_gate_admit_ghost(ghost, order);
    yk_list_append(&ledger->ghosts, &ghost->in_ledger);
    return true;
}
