/* A device: its memory, its in-order lanes, and a copier for each direction. Each runs in its own
 * time, and the node hears of an end later still. */
#include "sim/session.h"

#include <inttypes.h>
#include <string.h>

struct allocation {
    uint64_t size;
    bool has_failed;
    uint8_t bytes[];
};

/* Kept in a task's `start_time`, which is the shell's own. */
enum progress { NOT_STARTED, STARTED, CRASHED };

static bool has_fault(const struct sim_device *device)
{
    return sim_session_has_fault(device->node->process.session);
}

static struct allocation *allocation_of(const struct sim_device *device, const struct yk_use *use)
{
    struct allocation *allocation = yk_table_find(&device->allocations, use->buffer);
    if (!allocation || !yk_region_fits(&use->region, allocation->size))
        sim_fail("node %u uses bytes of buffer %" PRIu64 " that it does not have",
                 device->node->number, use->buffer);
    return allocation;
}

uint8_t *sim_device_bytes(const struct sim_device *device, const struct yk_use *use)
{
    return allocation_of(device, use)->bytes;
}

yk_status sim_device_prepare(struct sim_device *device, const struct yk_instruction *instruction)
{
    const struct yk_use *uses = instruction->uses;
    if (instruction->operation == YK_OP_ALLOCATE) {
        struct allocation *allocation = yk_alloc(sizeof *allocation + uses->region.width);
        allocation->size = uses->region.width;
        allocation->has_failed = sim_one_in(4) && has_fault(device);
        yk_table_insert(&device->allocations, uses->buffer, allocation);
    }
    if (instruction->operation == YK_OP_FREE) {
        free(allocation_of(device, uses));
        yk_table_remove(&device->allocations, uses->buffer);
        return YK_OK;
    }
    for (uint32_t i = 0; i < instruction->use_count; i++)
        if (allocation_of(device, &uses[i])->has_failed)
            return YK_ERR_NO_MEMORY;
    return YK_OK;
}

static void run(struct sim_device *device, struct yk_task *task)
{
    const struct yk_instruction *instruction = &task->instruction;
    uint8_t *bases[SIM_MAX_USES] = {0};
    for (uint32_t i = 0; i < instruction->use_count; i++)
        bases[i] = sim_device_bytes(device, &instruction->uses[i]);
    if (!has_fault(device)) {
        sim_work(instruction, bases);
        return;
    }
    task->start_time = CRASHED;
    for (uint32_t i = 0; i < instruction->use_count; i++)
        if (instruction->uses[i].access != YK_ACCESS_READ)
            sim_set(&instruction->uses[i].region, bases[i], SIM_JUNK);
}

static bool step_lane(struct sim_actor *actor)
{
    struct sim_lane *lane = YK_CONTAINER_OF(actor, struct sim_lane, actor);
    struct sim_process *process = &lane->device->node->process;
    if (!process->exchange || !lane->issued.first)
        return false;
    struct yk_task *task = yk_task_of(yk_list_pop(&lane->issued));
    sim_order_note_run(process->session, &task->instruction);
    if (task->start_time == STARTED)
        run(lane->device, task);
    yk_list_append(&lane->finished, &task->in_queue);
    sim_wake(&process->actor);
    return true;
}

static void issue(struct sim_lane *lane, struct yk_task *task)
{
    if (task->status == YK_OK && task->instruction.operation != YK_OP_JOIN) {
        if (has_fault(lane->device))
            task->status = YK_ERR_RESOURCES;
        else
            task->start_time = STARTED;
    }
    if (task->status != YK_OK)
        yk_engine_cancel(task, task->status);
    yk_list_append(&lane->issued, &task->in_queue);
    sim_wake(&lane->actor);
}

bool sim_device_tend(struct sim_device *device)
{
    bool has_work = false;
    for (struct sim_lane *lane = device->lanes; lane < device->lanes + SIM_LANES; lane++) {
        has_work |= lane->finished.first || lane->backlog.first;
        while (lane->finished.first && !sim_one_in(3)) {
            struct yk_task *task = yk_task_of(yk_list_pop(&lane->finished));
            sim_node_complete(device->node, task,
                              task->start_time == CRASHED ? YK_ERR_RESOURCES : YK_OK,
                              task->start_time != NOT_STARTED);
        }
        while (lane->backlog.first && !sim_one_in(4))
            issue(lane, yk_task_of(yk_list_pop(&lane->backlog)));
    }
    return has_work;
}

void sim_device_begin_copy(struct sim_device *device, struct yk_copy *copy)
{
    struct sim_copier *copier = &device->copiers[copy->transfer->operation == YK_OP_SEND];
    yk_bytes_append(&copier->copies, &copy, sizeof copy);
    sim_wake(&copier->actor);
}

static void make_copy(struct sim_device *device, struct yk_copy *copy)
{
    const struct yk_use *use = copy->transfer->uses;
    uint8_t *base = sim_device_bytes(device, use);
    bool sends = copy->transfer->operation == YK_OP_SEND;
    bool fails = sim_one_in(4) && has_fault(device);
    if (sends)
        yk_region_pack(&use->region, base, copy->position, copy->bytes, copy->size);
    if (fails)
        memset(copy->bytes, SIM_JUNK, copy->size);
    if (!sends)
        yk_region_unpack(&use->region, base, copy->position, copy->bytes, copy->size);
    copy->status = fails ? YK_ERR_RESOURCES : YK_OK;
    copy->ended = true;
}

static bool step_copier(struct sim_actor *actor)
{
    struct sim_copier *copier = YK_CONTAINER_OF(actor, struct sim_copier, actor);
    struct yk_copy *copy;
    if (yk_bytes_size(&copier->copies) == 0)
        return false;
    memcpy(&copy, yk_bytes_data(&copier->copies), sizeof copy);
    yk_bytes_consume(&copier->copies, sizeof copy);
    make_copy(copier->device, copy);
    sim_wake(&copier->device->node->process.actor);
    return true;
}

void sim_device_init(struct sim_device *device, struct sim_node *node)
{
    device->node = node;
    device->is_addressable = sim_one_in(2);
    device->pins = !sim_one_in(3);
    for (size_t i = 0; i < SIM_LANES; i++) {
        device->lanes[i].device = device;
        sim_actor_init(&device->lanes[i].actor, step_lane);
    }
    for (size_t i = 0; i < YK_COUNT_OF(device->copiers); i++) {
        device->copiers[i].device = device;
        sim_actor_init(&device->copiers[i].actor, step_copier);
    }
}

void sim_device_free(struct sim_device *device)
{
    yk_table_free(&device->allocations, free);
    for (size_t i = 0; i < YK_COUNT_OF(device->copiers); i++)
        yk_bytes_free(&device->copiers[i].copies);
}
