/* A random program. Its commands race freely on buffers, where log order decides. It keeps the
 * rules only for memory that the log cannot see: its own blocks, and what it has mapped. */
#include "sim/calls.h"

enum { QUEUES = 8, RECENT = 8, USER_EVENTS = 2, MAX_OPEN = 150 };

struct sim_program {
    struct sim_actor actor;
    struct sim_session *session;
    uint32_t calls, last_id, queue_count, buffer_count, patience;
    struct sim_queue queues[QUEUES];
    struct sim_buffer *buffers[SIM_BUFFERS];
    /* Each command below is held, or NULL. */
    struct sim_command *recent[RECENT], *user_events[USER_EVENTS];
    struct sim_command *awaited, *last_transfer;
    struct sim_command
        *mapping; /* a map, or its unmap until that is sure of its place in the log */
    bool has_finished;
};

static void keep(struct sim_command **slot, struct sim_command *command)
{
    if (command)
        sim_command_hold(command);
    sim_command_drop(*slot);
    *slot = command;
}

static struct sim_queue *pick_queue(struct sim_program *program)
{
    return &program->queues[sim_roll(0, program->queue_count - 1)];
}

static void pick_wait_list(struct sim_program *program, struct sim_command *command)
{
    while (command->wait_count < SIM_MAX_WAITS - 1 && sim_one_in(3)) {
        struct sim_command *event = sim_one_in(6)
                                        ? program->user_events[sim_roll(0, USER_EVENTS - 1)]
                                        : program->recent[sim_roll(0, RECENT - 1)];
        if (event)
            command->waits[command->wait_count++] = sim_command_hold(event);
    }
}

/* By its queue, by its event, or by the event of something behind it in its queue. */
static void order_after(struct sim_program *program, struct sim_command *command,
                        struct sim_command *earlier)
{
    bool is_in_order = !earlier->queue->order.out_of_order;
    if (is_in_order && sim_one_in(2)) {
        command->queue = earlier->queue;
        return;
    }
    if (is_in_order && !earlier->has_ended)
        YK_LIST_EACH (node, &program->session->open)
            if (sim_open_command(node)->queue == earlier->queue)
                earlier = sim_open_command(node);
    command->waits[command->wait_count++] = sim_command_hold(earlier);
}

static void give_block(struct sim_program *program, struct sim_command *command)
{
    struct sim_command *last = program->last_transfer;
    uint64_t size = yk_region_end(&command->command.record.user_region);
    if (last && last->block->size >= size && sim_one_in(2)) {
        command->block = last->block;
        command->block->references++;
        order_after(program, command, last);
    } else {
        command->block = sim_block_create(size);
    }
    keep(&program->last_transfer, command);
}

static void submit(struct sim_program *program, struct sim_command *command)
{
    struct yk_record *record = &command->command.record;
    command->queue = pick_queue(program);
    if (record->kind == YK_RECORD_READ || record->kind == YK_RECORD_WRITE)
        give_block(program, command);
    if (sim_one_in(2))
        record->flags |= YK_OBSERVED | (yk_lane_is_timed(command->queue->lane) ? YK_TIMED : 0);
    keep(&program->awaited, sim_one_in(program->patience) ? command : NULL);
    sim_command_hold(command);
    sim_client_submit(program->session, command);
    keep(&program->recent[sim_roll(0, RECENT - 1)], command);
    sim_command_drop(command);
}

static bool meets(const struct sim_command *command, const struct yk_use *mapped)
{
    for (uint32_t i = 0; i < command->command.record.use_count; i++) {
        const struct yk_use *use = &command->uses[i];
        if (use->buffer == mapped->buffer && use->region.offset < yk_region_end(&mapped->region) &&
            mapped->region.offset < yk_region_end(&use->region))
            return true;
    }
    return false;
}

static void enqueue(struct sim_program *program, struct sim_command *command)
{
    if (program->mapping && meets(command, program->mapping->uses)) {
        sim_command_drop(command);
        return;
    }
    pick_wait_list(program, command);
    submit(program, command);
}

static void map(struct sim_program *program)
{
    struct sim_buffer *buffer = program->buffers[sim_roll(0, program->buffer_count - 1)];
    struct sim_command *command = sim_call_map(buffer);
    YK_LIST_EACH (node, &program->session->open) {
        const struct sim_command *other = sim_open_command(node);
        if (other->command.state == YK_COMMAND_PARKED && meets(other, command->uses)) {
            sim_command_drop(command);
            return;
        }
    }
    buffer->holds++;
    keep(&program->mapping, command);
    pick_wait_list(program, command);
    submit(program, command);
}

static void write_and_unmap(struct sim_program *program, const struct yk_use *use,
                            struct sim_buffer *buffer)
{
    struct sim_command *command = sim_command_create(YK_RECORD_TOUCH);
    dice_fill(&sim_dice, buffer->host + use->region.offset,
              use->region.width / (use->access == YK_ACCESS_UPDATE ? 2 : 1));
    sim_command_add_use(command, buffer, use->region, YK_ACCESS_OVERWRITE);
    command->is_unmap = true;
    command->command.record.flags |= YK_IS_UNMAP;
    command->seen = sim_gather(&use->region, buffer->host);
    keep(&program->mapping, command);
    submit(program, command);
}

/* Returns false if the mapping has to wait. */
static bool tend_mapping(struct sim_program *program)
{
    struct sim_command *command = program->mapping;
    struct sim_buffer *buffer = command->buffers[0];
    if (command->is_map ? !command->has_ended : command->command.state == YK_COMMAND_PARKED)
        return false;
    if (command->is_map && command->command.status == YK_OK &&
        command->uses[0].access != YK_ACCESS_READ) {
        write_and_unmap(program, command->uses, buffer);
    } else {
        keep(&program->mapping, NULL);
        sim_buffer_release(program->session, buffer);
    }
    return true;
}

static void declare(struct sim_program *program, uint32_t slot)
{
    static const uint32_t FLAGS[] = {0, YK_HOST_HAS_IT, YK_HOST_HAS_IT | YK_HOST_IS_SEED};
    const struct sim_settings *settings = &program->session->settings;
    uint32_t size = sim_roll(settings->least_buffer, settings->most_buffer);
    if (program->buffers[slot])
        sim_buffer_release(program->session, program->buffers[slot]);
    program->buffers[slot] = sim_buffer_declare(program->session, ++program->last_id, size,
                                                FLAGS[settings->only_seeds ? 2 : sim_roll(0, 2)]);
}

/* To change a home is to use the whole buffer. */
static void change_home(struct sim_program *program)
{
    struct sim_buffer *buffer = program->buffers[sim_roll(0, program->buffer_count - 1)];
    if (sim_one_in(4)) {
        sim_buffer_detach(program->session, buffer);
        return;
    }
    struct sim_command *command = sim_command_create(YK_RECORD_MARK);
    command->command.record.flags = YK_ATTACHES;
    sim_command_add_use(command, buffer, yk_region_of(0, buffer->size), YK_ACCESS_UPDATE);
    sim_reach.attachments++;
    enqueue(program, command);
}

static void set_user_event(struct sim_program *program, struct sim_command **event)
{
    yk_gate_set_user_event(&program->session->log.gate, &(*event)->command,
                           sim_one_in(3) ? YK_ERR_INVALID : YK_OK);
    keep(&program->recent[sim_roll(0, RECENT - 1)], *event);
    keep(event, NULL);
    sim_wake(&program->session->client.actor);
}

static void use_user_event(struct sim_program *program)
{
    struct sim_command **event = &program->user_events[sim_roll(0, USER_EVENTS - 1)];
    if (*event)
        set_user_event(program, event);
    else
        keep(event, sim_command_create(YK_RECORD_MARK));
}

static void kill_a_node(struct sim_session *session)
{
    struct sim_node *node = &session->nodes[sim_roll(1, session->settings.node_count)];
    if (!node->process.exchange)
        return;
    session->deaths++;
    sim_reach.lost_nodes++;
    sim_node_kill(node);
}

static void make_call(struct sim_program *program)
{
    struct sim_session *session = program->session;
    uint32_t roll = sim_roll(0, 99);
    if (roll < 5)
        use_user_event(program);
    else if (roll < 6 && !session->settings.crumbles)
        declare(program, sim_roll(0, program->buffer_count - 1));
    else if (roll < 12 && !program->mapping)
        map(program);
    else if (roll < 40 && program->mapping)
        tend_mapping(program);
    else if (roll >= 94 && session->settings.attaches)
        change_home(program);
    else
        enqueue(program, sim_call_make(program->buffers, program->buffer_count));
    if (session->settings.loses_nodes && sim_one_in(session->settings.command_count / 2))
        kill_a_node(session);
    if (session->settings.cuts_links && sim_one_in(3))
        sim_node_meddle(&session->nodes[sim_roll(1, session->settings.node_count)]);
    sim_session_measure(session,
                        &session->peaks[program->calls++ >= session->settings.command_count / 2]);
}

static void read_and_release_all(struct sim_program *program)
{
    for (uint32_t i = 0; i < program->buffer_count; i++) {
        submit(program, sim_call_read_whole(program->buffers[i]));
        sim_buffer_release(program->session, program->buffers[i]);
    }
    program->has_finished = true;
}

static bool must_wait(const struct sim_program *program)
{
    size_t open = 0;
    YK_LIST_EACH (node, &program->session->open)
        open++;
    return (program->awaited && !program->awaited->has_ended) || open >= MAX_OPEN ||
           program->session->log.gate.released_count > RECENT;
}

static bool step(struct sim_actor *actor)
{
    struct sim_program *program = YK_CONTAINER_OF(actor, struct sim_program, actor);
    if (program->has_finished || must_wait(program))
        return false;
    if (program->calls < program->session->settings.command_count)
        make_call(program);
    else if (program->mapping)
        return tend_mapping(program);
    else
        read_and_release_all(program);
    return true;
}

void sim_program_start(struct sim_session *session)
{
    struct sim_program *program = session->program = yk_alloc(sizeof *program);
    program->session = session;
    program->patience = 4 * sim_roll_size(256);
    program->queue_count = sim_roll(1, QUEUES);
    for (uint32_t i = 0; i < program->queue_count; i++) {
        struct sim_queue *queue = &program->queues[i];
        queue->where.node = sim_roll(1, session->settings.node_count);
        queue->where.device = sim_roll(0, session->nodes[queue->where.node].device_count - 1);
        queue->lane = sim_roll(1, SIM_LANES);
        queue->order.out_of_order = sim_one_in(3);
        queue->chain = queue->order.out_of_order ? 0 : ++program->last_id;
    }
    program->buffer_count = sim_roll(1, SIM_BUFFERS);
    for (uint32_t i = 0; i < program->buffer_count; i++)
        declare(program, i);
    sim_actor_init(&program->actor, step);
    sim_wake(&program->actor);
}

void sim_program_wake(struct sim_program *program)
{
    sim_wake(&program->actor);
}

bool sim_program_set_late_event(struct sim_program *program)
{
    for (size_t i = 0; i < USER_EVENTS; i++) {
        if (program->user_events[i]) {
            set_user_event(program, &program->user_events[i]);
            sim_reach.late_events++;
            return true;
        }
    }
    return false;
}

void sim_program_finish(struct sim_program *program)
{
    if (!program->has_finished || program->session->open.first)
        sim_fail("the program is stuck after %u calls", program->calls);
    for (size_t i = 0; i < RECENT; i++)
        sim_command_drop(program->recent[i]);
    sim_command_drop(program->awaited);
    sim_command_drop(program->last_transfer);
    free(program);
}
