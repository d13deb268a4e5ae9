#include "plan/gate.h"

#include <assert.h>

static struct yk_command *command_in_order(struct yk_list_node *node)
{
    return YK_CONTAINER_OF(node, struct yk_command, in_order);
}

static struct yk_command *command_in_gate(struct yk_list_node *node)
{
    return YK_CONTAINER_OF(node, struct yk_command, in_gate);
}

static void add_edge(struct yk_command *from, struct yk_command *to, bool strict)
{
    if (strict && from->status != YK_OK)
        to->status = YK_ERR_DEPENDENCY;
    if (from->state == YK_COMMAND_ENDED)
        return;
    struct yk_gate_edge *edge = &to->edges[to->edge_count++];
    *edge = (struct yk_gate_edge){.from = from, .to = to, .strict = strict};
    *(from->last_follower ? &from->last_follower->next_follower : &from->first_follower) = edge;
    from->last_follower = edge;
    to->waiting_on++;
    to->parked_on += from->state == YK_COMMAND_PARKED;
}

/* The newest open commands that a command covering the queue must wait for. */
static uint32_t count_uncovered(const struct yk_order *order)
{
    uint32_t count = 0;
    for (struct yk_list_node *node = order->open.last; node; node = node->previous) {
        count++;
        if (command_in_order(node)->covers_queue)
            break;
    }
    return count;
}

static void join_order(struct yk_command *command, struct yk_order *order)
{
    command->order = order;
    command->sequence = ++order->last_sequence;
    yk_list_append(&order->open, &command->in_order);
}

static void add_edges(struct yk_command *command, struct yk_order *order,
                      struct yk_command *const *wait_list, uint32_t wait_count)
{
    command->covers_queue =
        !order->out_of_order || (command->role != YK_ROLE_WORK && wait_count == 0);
    uint32_t newest = command->covers_queue ? count_uncovered(order) : 0;
    struct yk_command *barrier = command->covers_queue ? NULL : order->barrier;
    size_t most = (size_t)wait_count + newest + (barrier != NULL);
    command->edges = most <= 1 ? &command->one_edge : yk_alloc_array(most, sizeof *command->edges);

    for (struct yk_list_node *node = order->open.last; node && newest--; node = node->previous)
        add_edge(command_in_order(node), command, false);
    if (barrier)
        add_edge(barrier, command, false);
    for (uint32_t i = 0; i < wait_count; i++)
        add_edge(wait_list[i], command, true);

    join_order(command, order);
    if (order->out_of_order && command->role == YK_ROLE_BARRIER)
        order->barrier = command;
}

static void release(struct yk_gate *gate, struct yk_command *command)
{
    command->state = YK_COMMAND_RELEASED;
    yk_list_append(&gate->released, &command->in_gate);
    gate->released_count++;
}

static void unpark_followers(struct yk_gate *gate, const struct yk_command *command)
{
    for (struct yk_gate_edge *edge = command->first_follower; edge; edge = edge->next_follower)
        if (--edge->to->parked_on == 0)
            release(gate, edge->to);
}

void yk_gate_admit(struct yk_gate *gate, struct yk_command *command, struct yk_order *order,
                   struct yk_command *const *wait_list, uint32_t wait_count)
{
    if (order)
        add_edges(command, order, wait_list, wait_count);
    if (command->parked_on == 0)
        release(gate, command);
}

void yk_gate_admit_portion(struct yk_command *portion, struct yk_command *whole)
{
    assert(whole->state == YK_COMMAND_RELEASED);
    portion->state = YK_COMMAND_RELEASED;
    portion->whole = whole;
    portion->status = whole->status;
    portion->one_edge = (struct yk_gate_edge){.from = portion, .to = whole};
    portion->first_follower = portion->last_follower = &portion->one_edge;
    whole->waiting_on++;
    yk_list_append(&whole->portions, &portion->in_order);
}

void yk_gate_admit_ghost(struct yk_command *ghost, struct yk_order *order)
{
    ghost->state = YK_COMMAND_PLANNED;
    ghost->is_ghost = ghost->covers_queue = true;
    if (order)
        join_order(ghost, order);
}

/* A failure does not stop later portions, whose bytes would stay stale. To the instruction that
 * reports the whole it looks like a failed wait list, so the true cause takes that one's place. */
static void end_portion(struct yk_command *portion)
{
    struct yk_command *whole = portion->whole;
    yk_list_remove(&whole->portions, &portion->in_order);
    if (whole->state == YK_COMMAND_RELEASED)
        whole->portion_status = yk_status_first(whole->portion_status, portion->status);
    else if (portion->status != YK_OK &&
             (whole->status == YK_OK || whole->status == YK_ERR_DEPENDENCY))
        whole->status = portion->status;
}

struct yk_command *yk_gate_peek(const struct yk_gate *gate)
{
    return gate->released.first ? command_in_gate(gate->released.first) : NULL;
}

struct yk_command *yk_gate_take(struct yk_gate *gate)
{
    struct yk_list_node *node = yk_list_pop(&gate->released);
    if (!node)
        return NULL;
    gate->released_count--;
    return command_in_gate(node);
}

static void end_command(struct yk_gate *gate, struct yk_command *command)
{
    command->state = YK_COMMAND_ENDED;
    if (command->whole)
        end_portion(command);
    if (command->order) {
        yk_list_remove(&command->order->open, &command->in_order);
        if (command->order->barrier == command)
            command->order->barrier = NULL;
    }
    for (struct yk_gate_edge *edge = command->first_follower; edge; edge = edge->next_follower) {
        struct yk_command *follower = edge->to;
        edge->from = NULL;
        if (edge->strict && command->status != YK_OK)
            follower->status = YK_ERR_DEPENDENCY;
        if (--follower->waiting_on > 0 || follower->state != YK_COMMAND_PLANNED)
            continue;
        if (follower->has_outcome)
            yk_list_append(&gate->ending, &follower->in_gate);
        gate->hooks->turn(gate->owner, follower, follower->status);
    }
    if (command->edges != &command->one_edge)
        free(command->edges);
    command->edges = NULL;
    gate->hooks->ended(gate->owner, command);
}

/* A list, not recursion: a chain of commands can be as long as the program likes. */
static void end_all_due(struct yk_gate *gate, struct yk_command *first)
{
    yk_list_append(&gate->ending, &first->in_gate);
    if (gate->is_ending)
        return;
    gate->is_ending = true;
    for (struct yk_list_node *node; (node = yk_list_pop(&gate->ending));)
        end_command(gate, command_in_gate(node));
    gate->is_ending = false;
}

void yk_gate_report(struct yk_gate *gate, struct yk_command *command, yk_status status)
{
    assert(command->state == YK_COMMAND_PLANNED && !command->has_outcome);
    command->has_outcome = true;
    command->status = yk_status_first(command->status, status);
    if (command->waiting_on == 0)
        end_all_due(gate, command);
}

void yk_gate_set_user_event(struct yk_gate *gate, struct yk_command *event, yk_status status)
{
    assert(event->state == YK_COMMAND_PARKED && !event->order);
    /* Each command released here may free its own followers, which join the same list. */
    struct yk_list_node *before = gate->released.last;
    unpark_followers(gate, event);
    for (struct yk_list_node *node = before ? before->next : gate->released.first; node;
         node = node->next)
        unpark_followers(gate, command_in_gate(node));
    event->state = YK_COMMAND_PLANNED;
    yk_gate_report(gate, event, status);
}

bool yk_order_has_reached(const struct yk_order *order, uint64_t sequence)
{
    return !order->open.first || command_in_order(order->open.first)->sequence > sequence;
}

bool yk_order_has_parked(const struct yk_order *order)
{
    const struct yk_command *before = order->barrier;
    if (!order->out_of_order && order->open.last)
        before = command_in_order(order->open.last);
    return before && before->state == YK_COMMAND_PARKED;
}

uint64_t yk_order_span(const struct yk_order *order)
{
    if (!order->open.first)
        return 0;
    return order->last_sequence - command_in_order(order->open.first)->sequence + 1;
}
