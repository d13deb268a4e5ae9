/* A random program for the copies. No bytes move, so it need not keep the rules for its memory. */
#include "sim/replicas.h"

enum { MOST_CALLS = 400, RECENT = 8, ATTACHING_QUEUE = 0 };

struct program {
    struct sim_cluster cluster;
    bool attaches;
    uint32_t last_id;
    struct sim_buffer *slots[SIM_SLOTS];
    struct sim_call *recent[RECENT], *user_event;
};

static void declare(struct program *program, uint32_t slot)
{
    static const uint32_t FLAGS[] = {0, YK_HOST_HAS_IT, YK_HOST_HAS_IT | YK_HOST_IS_SEED};
    struct sim_cluster *cluster = &program->cluster;
    if (program->slots[slot])
        sim_replicas_release(cluster, program->slots[slot]);
    struct sim_buffer *buffer = program->slots[slot] = &cluster->buffers[++program->last_id];
    *buffer = (struct sim_buffer){.id = program->last_id, .size = sim_roll(1, 1024)};
    sim_replicas_state_fact(cluster, YK_RECORD_DECLARE, buffer, FLAGS[sim_roll(0, 2)]);
}

static uint32_t pick_queue(void)
{
    return sim_roll(ATTACHING_QUEUE + 1, SIM_QUEUES - 1);
}

/* The ICD makes a queue for each. */
static void attach(struct sim_cluster *cluster, struct sim_buffer *buffer)
{
    struct sim_command *made = sim_command_create(YK_RECORD_MARK);
    made->command.record.flags = YK_ATTACHES;
    sim_command_add_use(made, buffer, yk_region_of(0, buffer->size), YK_ACCESS_UPDATE);
    struct yk_memory home = cluster->queues[pick_queue()].where;
    cluster->queues[ATTACHING_QUEUE].where = home;
    sim_replicas_enqueue(cluster, sim_replicas_create_call(cluster, made));
    cluster->homes[buffer->id] = home;
}

static void detach(struct sim_cluster *cluster, struct sim_buffer *buffer)
{
    sim_replicas_state_fact(cluster, YK_RECORD_DETACH, buffer, 0);
    cluster->homes[buffer->id].node = YK_HOST;
}

/* Mostly on buffers that have their home on the queue's device, if some have. */
static struct sim_command *make_command(const struct program *program, uint32_t queue)
{
    const struct sim_cluster *cluster = &program->cluster;
    struct sim_buffer *at_home[SIM_SLOTS];
    uint32_t count = 0;
    for (uint32_t i = 0; i < SIM_SLOTS; i++)
        if (yk_memory_is(cluster->homes[program->slots[i]->id], cluster->queues[queue].where))
            at_home[count++] = program->slots[i];
    if (sim_one_in(20))
        return sim_call_map(program->slots[sim_roll(0, SIM_SLOTS - 1)]);
    return count > 0 && !sim_one_in(3) ? sim_call_make(at_home, count)
                                       : sim_call_make(program->slots, SIM_SLOTS);
}

static void enqueue(struct program *program)
{
    uint32_t queue = pick_queue();
    struct sim_call *call =
        sim_replicas_create_call(&program->cluster, make_command(program, queue));
    call->queue = queue;
    /* A private command that followed it would stop the job. */
    call->fails = !program->attaches && sim_one_in(30);
    while (call->wait_count < SIM_MAX_WAITS && sim_one_in(3)) {
        struct sim_call *event =
            sim_one_in(12) ? program->user_event : program->recent[sim_roll(0, RECENT - 1)];
        if (event)
            call->waits[call->wait_count++] = event;
    }
    sim_replicas_enqueue(&program->cluster, call);
    program->recent[sim_roll(0, RECENT - 1)] = call;
}

static void use_user_event(struct program *program)
{
    struct sim_cluster *cluster = &program->cluster;
    if (program->user_event)
        sim_replicas_set_event(cluster, program->user_event,
                               sim_one_in(3) ? YK_ERR_INVALID : YK_OK);
    program->user_event = program->user_event ? NULL : sim_replicas_create_call(cluster, NULL);
}

static void make_call(struct program *program)
{
    uint32_t roll = sim_roll(0, 99), slot = sim_roll(0, SIM_SLOTS - 1);
    if (roll < 4)
        use_user_event(program);
    else if (roll < 6)
        declare(program, slot);
    else if (roll < 10)
        sim_replicas_hold_round(&program->cluster, sim_one_in(3));
    else if (roll < 15 && program->attaches)
        attach(&program->cluster, program->slots[slot]);
    else if (roll < 16 && program->attaches)
        detach(&program->cluster, program->slots[slot]);
    else
        enqueue(program);
}

void sim_replicas_run_program(bool attaches)
{
    struct program *program = yk_alloc(sizeof *program);
    struct sim_cluster *cluster = &program->cluster;
    program->attaches = attaches;
    cluster->node_count = sim_roll(1, sim_one_in(2) ? 4 : SIM_MAX_NODES);
    cluster->copy_count = cluster->node_count + sim_one_in(3);
    for (uint32_t i = 0; i < SIM_QUEUES; i++) {
        struct sim_queue *queue = &cluster->queues[i];
        queue->where = (struct yk_memory){sim_roll(1, cluster->node_count), sim_one_in(4)};
        queue->order.out_of_order = i == ATTACHING_QUEUE || sim_one_in(6);
        queue->lane = i == ATTACHING_QUEUE ? 0 : sim_roll(1, SIM_LANES);
        queue->chain = queue->order.out_of_order ? 0 : i;
    }
    sim_replicas_init(cluster, SIM_SLOTS + MOST_CALLS);
    for (uint32_t i = 0; i < SIM_SLOTS; i++) {
        declare(program, i);
        if (attaches && !sim_one_in(4))
            attach(cluster, program->slots[i]);
    }
    for (uint32_t calls = sim_roll(20, MOST_CALLS); calls > 0; calls--)
        make_call(program);
    if (program->user_event)
        use_user_event(program);
    for (uint32_t i = 0; i < SIM_SLOTS; i++)
        sim_replicas_release(cluster, program->slots[i]);
    sim_replicas_hold_round(cluster, true);
    sim_replicas_free(cluster);
    free(program);
}
