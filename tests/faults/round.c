#include "round.h"

#include <assert.h>
#include <stdlib.h>
#include <string.h>

/* The arguments that every enqueue ends with. */
struct order {
    cl_uint count;
    const cl_event *list;
    cl_event *event;
};

struct rectangle {
    size_t origin[3], extent[3], pitch;
};

static size_t bytes_of(uint32_t cells)
{
    return (size_t)cells * CELL_BYTES;
}

static struct rectangle rectangle_of(const struct area *area)
{
    return (struct rectangle){{bytes_of(area->first % area->pitch), area->first / area->pitch, 0},
                              {bytes_of(area->width), area->rows, 1},
                              bytes_of(area->pitch)};
}

static const size_t CORNER[3];

static cl_int enqueue_write(cl_command_queue queue, struct command *command, struct order order)
{
    uint32_t count = area_count(&command->to);
    struct rectangle to = rectangle_of(&command->to);
    command->words = malloc(bytes_of(count));
    cells_paint(command->words, count, command->salt);
    if (command->to.rows > 1)
        return clEnqueueWriteBufferRect(queue, command->target->memory, command->blocks, to.origin,
                                        CORNER, to.extent, to.pitch, 0, 0, 0, command->words,
                                        order.count, order.list, order.event);
    return clEnqueueWriteBuffer(queue, command->target->memory, command->blocks,
                                bytes_of(command->to.first), bytes_of(count), command->words,
                                order.count, order.list, order.event);
}

static cl_int enqueue_read(cl_command_queue queue, struct command *command, struct order order)
{
    uint32_t count = area_count(&command->from);
    struct rectangle from = rectangle_of(&command->from);
    command->words = calloc(count, CELL_BYTES); /* zeros are no cell */
    if (command->from.rows > 1)
        return clEnqueueReadBufferRect(queue, command->source->memory, command->blocks, from.origin,
                                       CORNER, from.extent, from.pitch, 0, 0, 0, command->words,
                                       order.count, order.list, order.event);
    return clEnqueueReadBuffer(queue, command->source->memory, command->blocks,
                               bytes_of(command->from.first), bytes_of(count), command->words,
                               order.count, order.list, order.event);
}

static cl_int enqueue_fill(cl_command_queue queue, const struct command *command,
                           struct order order)
{
    uint32_t pattern[CELL_WORDS];
    cells_paint(pattern, 1, command->salt);
    return clEnqueueFillBuffer(queue, command->target->memory, pattern, sizeof pattern,
                               bytes_of(command->to.first), bytes_of(command->to.width),
                               order.count, order.list, order.event);
}

static cl_int enqueue_copy(cl_command_queue queue, const struct command *command,
                           struct order order)
{
    cl_mem source = command->source->memory, target = command->target->memory;
    struct rectangle from = rectangle_of(&command->from), to = rectangle_of(&command->to);
    if (command->to.rows > 1)
        return clEnqueueCopyBufferRect(queue, source, target, from.origin, to.origin, to.extent,
                                       from.pitch, 0, to.pitch, 0, order.count, order.list,
                                       order.event);
    return clEnqueueCopyBuffer(queue, source, target, bytes_of(command->from.first),
                               bytes_of(command->to.first), bytes_of(command->to.width),
                               order.count, order.list, order.event);
}

static cl_int enqueue_launch(const struct stage *stage, const struct command *command,
                             struct order order)
{
    static const size_t ONE = 1;
    cl_kernel kernel = stage->kernels[command->node];
    cl_mem buffers[] = {command->target->memory, command->source->memory};
    cl_uint numbers[] = {command->to.first, command->from.first, command->to.width, command->salt,
                         command->spins};
    for (cl_uint i = 0; i < COUNT_OF(buffers); i++)
        stage_require(stage, clSetKernelArg(kernel, i, sizeof(cl_mem), &buffers[i]), "an argument");
    for (cl_uint i = 0; i < COUNT_OF(numbers); i++)
        stage_require(stage, clSetKernelArg(kernel, 2 + i, sizeof(cl_uint), &numbers[i]),
                      "an argument");
    return clEnqueueNDRangeKernel(stage->queues[command->node], kernel, 1, NULL, &ONE, &ONE,
                                  order.count, order.list, order.event);
}

static cl_mem mapped_memory(const struct command *map)
{
    return (map->source ? map->source : map->target)->memory;
}

static cl_int enqueue_map(cl_command_queue queue, const struct command *command, struct order order,
                          void **mapping)
{
    cl_map_flags flags = !command->source  ? CL_MAP_WRITE_INVALIDATE_REGION
                         : command->target ? CL_MAP_READ | CL_MAP_WRITE
                                           : CL_MAP_READ;
    cl_int status;
    *mapping = clEnqueueMapBuffer(queue, mapped_memory(command), command->blocks, flags,
                                  bytes_of(command->to.first), bytes_of(command->to.width),
                                  order.count, order.list, order.event, &status);
    return status;
}

struct mapping {
    cl_mem memory;
    void *address;
};

static cl_int call(const struct stage *stage, struct command *command, struct order order,
                   struct mapping *mapping)
{
    cl_command_queue queue = stage->queues[command->node];
    switch (command->verb) {
    case WRITE:
        return enqueue_write(queue, command, order);
    case READ:
        return enqueue_read(queue, command, order);
    case FILL:
        return enqueue_fill(queue, command, order);
    case COPY:
        return enqueue_copy(queue, command, order);
    case LAUNCH:
        return enqueue_launch(stage, command, order);
    case MAP:
        mapping->memory = mapped_memory(command);
        return enqueue_map(queue, command, order, &mapping->address);
    case UNMAP:
        return clEnqueueUnmapMemObject(queue, mapping->memory, mapping->address, order.count,
                                       order.list, order.event);
    default:
        return clEnqueueMarkerWithWaitList(queue, order.count, order.list, order.event);
    }
}

static struct command *enqueue(struct round *round, const struct command *chosen,
                               struct mapping *mapping)
{
    assert(round->count < MOST_COMMANDS);
    struct command *command = &round->commands[round->count++];
    cl_event list[MOST_WAITS], event = NULL;
    *command = *chosen;
    command->is_doomed = round->lost & 1u << command->node;
    for (unsigned i = 0; i < command->wait_count; i++) {
        list[i] = command->waits[i]->event;
        command->is_doomed |= command->waits[i]->status < CL_COMPLETE;
    }
    struct order order = {command->wait_count, command->wait_count ? list : NULL,
                          command->wants_event ? &event : NULL};
    command->call_status = call(round->stage, command, order, mapping);
    round->stage->board->commands++;
    round->has_queue_failed[command->node] |= command->call_status != CL_SUCCESS;
    if (!command->blocks)
        stage_require(round->stage, command->call_status, "an enqueue that does not block");
    if (command->call_status != CL_SUCCESS || !event)
        return command;
    command->receipt = stage_keep_event(round->stage, event);
    bool is_work = command->verb != MARK && command->verb != FILL && command->verb != UNMAP;
    if (command->wants_callback)
        stage_watch_event(round->stage, command->receipt,
                          command->verb == LAUNCH ? IN_KERNEL : IN_TRANSFER,
                          is_work ? 1u << command->node | command->other_busy_nodes : 0);
    return command;
}

/* A launch may write any argument that is not CL_MEM_READ_ONLY, for all that a platform knows. */
static bool may_write(const struct stage *stage, const struct command *command,
                      const struct buffer *buffer)
{
    return buffer &&
           (buffer == command->target || (buffer == command->source && command->verb == LAUNCH &&
                                          buffer < stage->buffers + WRITABLE_BUFFERS));
}

static bool disturbs(const struct stage *stage, const struct command *one,
                     const struct command *other)
{
    return may_write(stage, one, other->target) || may_write(stage, one, other->source);
}

static void wait_for_rivals(struct round *round, struct command *command)
{
    struct stage *stage = round->stage;
    for (unsigned node = 0; node < NODES; node++) {
        const struct command *rival = NULL;
        for (const struct command *other = round->commands; other < round->commands + round->count;
             other++)
            if (other->node == node &&
                (disturbs(stage, command, other) || disturbs(stage, other, command)))
                rival = other;
        /* Rolled whatever came of earlier commands, so that a seed keeps its workload. */
        bool trusts_queue = dice_one_in(&stage->dice, 2) && node == command->node;
        if (!rival || trusts_queue)
            continue;
        if (!rival->receipt)
            rival = enqueue(
                round, &(struct command){.verb = MARK, .node = node, .wants_event = true}, NULL);
        command->waits[command->wait_count++] = rival->receipt;
        clFlush(stage->queues[node]);
    }
}

static void use_and_unmap(struct round *round, struct command *map, struct mapping *mapping)
{
    struct command unmap = {.verb = UNMAP,
                            .node = map->node,
                            .source = map->source ? map->source : map->target,
                            .to = map->to,
                            .salt = map->salt,
                            .wants_event = true};
    assert(mapping->address);
    if (map->blocks || clWaitForEvents(1, &map->receipt->event) == CL_SUCCESS) {
        if (map->source)
            map->words =
                memcpy(malloc(bytes_of(map->to.width)), mapping->address, bytes_of(map->to.width));
        if (map->target)
            cells_paint(mapping->address, map->to.width, map->salt);
    } else {
        unmap.to.rows = 0;
    }
    unmap.target = map->target;
    enqueue(round, &unmap, mapping);
}

void round_add(struct round *round, struct command command)
{
    struct mapping mapping = {0};
    if (round->gate && round->count == 0)
        command.waits[command.wait_count++] = round->gate;
    command.blocks &= !round->gate;
    command.wants_event |= command.wants_callback || (command.verb == MAP && !command.blocks);
    wait_for_rivals(round, &command);
    struct command *added = enqueue(round, &command, &mapping);
    if (added->verb == MAP && added->call_status == CL_SUCCESS)
        use_and_unmap(round, added, &mapping);
}

void round_begin(struct round *round, struct stage *stage, bool has_gate)
{
    *round = (struct round){.stage = stage, .lost = stage_poll_losses(stage)};
    if (has_gate) {
        cl_int status;
        cl_event gate = clCreateUserEvent(stage->context, &status);
        stage_require(stage, status, "clCreateUserEvent");
        round->gate = stage_keep_event(stage, gate);
    }
}

static void wait_for_an_event(struct round *round)
{
    struct stage *stage = round->stage;
    const struct receipt *receipt = round->commands[dice_below(&stage->dice, round->count)].receipt;
    if (!receipt)
        return;
    cl_int waited = clWaitForEvents(1, &receipt->event);
    cl_int status = stage_event_status(stage, receipt->event);
    if (status > CL_COMPLETE || (waited == CL_SUCCESS) != (status == CL_COMPLETE))
        stage_complain(stage, EXIT_BROKEN_PROMISE, "a wait gave %d for an event with status %d",
                       waited, status);
}

void round_end(struct round *round)
{
    struct stage *stage = round->stage;
    if (round->gate) {
        stage_require(stage, clSetUserEventStatus(round->gate->event, CL_COMPLETE), "a user event");
        round->gate->status = CL_COMPLETE;
    }
    if (dice_one_in(&stage->dice, 2))
        wait_for_an_event(round);
    for (unsigned node = 0; node < NODES; node++)
        if (stage->queues[node] && clFinish(stage->queues[node]) != CL_SUCCESS)
            round->has_queue_failed[node] = true;
    for (unsigned i = 0; i < round->count; i++) {
        struct receipt *receipt = round->commands[i].receipt;
        if (receipt && (receipt->status = stage_event_status(stage, receipt->event)) > CL_COMPLETE)
            stage_complain(stage, EXIT_BROKEN_PROMISE, "an event has not ended after clFinish");
    }
    round_judge(round);
    for (unsigned i = 0; i < round->count; i++)
        free(round->commands[i].words);
}
