/* The mock driver's queues, events, and the running of commands. */
#include "mock/objects.h"

#include <unistd.h>

struct _cl_command_queue {
    struct mock_object object;
    struct yk_list_node in_queues;
    struct yk_list commands;
    size_t flushed; /* how many of them, from the oldest */
    bool is_timed;
};

/* Every command is its own event. */
struct _cl_event {
    struct mock_object object;
    struct yk_list_node in_queue;
    cl_command_queue queue;
    struct mock_work work;
    cl_event awaited;
    cl_int state;
    void(CL_CALLBACK *notify)(cl_event, cl_int, void *);
    void *user_data;
};

static struct yk_list queues;

static uint8_t *row_of(const struct mock_box *box, size_t row, size_t slice)
{
    return box->start + row * box->pitch[1] + slice * box->pitch[2];
}

static void work(const struct mock_work *it)
{
    for (size_t slice = 0; it->to.start && slice < it->extent[2]; slice++) {
        for (size_t row = 0; row < it->extent[1]; row++) {
            size_t width = it->extent[0] * it->to.pitch[0];
            if (it->from.start)
                memmove(row_of(&it->to, row, slice), row_of(&it->from, row, slice), width);
            else
                memset(row_of(&it->to, row, slice), 1, width);
        }
    }
    for (size_t i = 0; i < MOCK_MAX_ARGUMENTS; i++) {
        const volatile uint8_t *bytes = it->held[i] ? it->held[i]->bytes : NULL;
        if (bytes)
            (void)bytes[0], (void)bytes[it->held[i]->size - 1];
    }
    if (it->prints)
        REQUIRE(write(STDOUT_FILENO, "printed\n", strlen("printed\n")) > 0);
}

static void run_oldest(cl_command_queue queue)
{
    cl_event command = YK_CONTAINER_OF(yk_list_pop(&queue->commands), struct _cl_event, in_queue);
    queue->flushed--;
    while (command->awaited && command->awaited->state > CL_COMPLETE) {
        REQUIRE(command->awaited->queue->flushed > 0);
        run_oldest(command->awaited->queue);
    }
    work(&command->work);
    command->state = mock_command_fails() ? CL_OUT_OF_RESOURCES : CL_COMPLETE;
    if (command->notify)
        command->notify(command, command->state, command->user_data);
    for (size_t i = 0; i < MOCK_MAX_ARGUMENTS; i++)
        if (command->work.held[i])
            mock_release(command->work.held[i], MEMORY);
    if (command->awaited)
        mock_release(command->awaited, EVENT);
    mock_release(command, EVENT);
}

bool mock_driver_run_one(unsigned choice)
{
    cl_command_queue chosen = NULL;
    YK_LIST_EACH (node, &queues) {
        cl_command_queue queue = YK_CONTAINER_OF(node, struct _cl_command_queue, in_queues);
        if (queue->flushed == 0)
            continue;
        chosen = queue;
        if (choice-- == 0)
            break;
    }
    if (chosen)
        run_oldest(chosen);
    return chosen != NULL;
}

cl_int mock_enqueue(cl_command_queue queue, struct mock_work work, ORDER_PARAMETERS)
{
    if (mock_call_fails())
        return CL_OUT_OF_RESOURCES;
    cl_event command = mock_create(EVENT, sizeof *command, mock_check(queue, QUEUE), NULL);
    command->queue = queue;
    command->work = work;
    command->state = CL_QUEUED;
    command->awaited = wait_count > 0 ? mock_hold(mock_check(*wait_list, EVENT)) : NULL;
    for (size_t i = 0; i < MOCK_MAX_ARGUMENTS; i++)
        mock_hold(work.held[i]);
    yk_list_append(&queue->commands, &command->in_queue);
    if (event)
        *event = mock_hold(command);
    return work.blocks ? clFinish(queue) : CL_SUCCESS;
}

cl_command_queue clCreateCommandQueue(cl_context context, cl_device_id device,
                                      cl_command_queue_properties properties, cl_int *status)
{
    mock_check(device, DEVICE);
    cl_command_queue queue =
        mock_create(QUEUE, sizeof *queue, mock_check(context, CONTEXT), status);
    if (queue) {
        queue->is_timed = properties & CL_QUEUE_PROFILING_ENABLE;
        yk_list_append(&queues, &queue->in_queues);
    }
    return queue;
}

cl_int clReleaseCommandQueue(cl_command_queue queue)
{
    REQUIRE(!queue->commands.first);
    yk_list_remove(&queues, &queue->in_queues);
    return mock_release(queue, QUEUE);
}

cl_int clFlush(cl_command_queue queue)
{
    mock_check(queue, QUEUE);
    queue->flushed = 0;
    YK_LIST_EACH (node, &queue->commands)
        queue->flushed++;
    return CL_SUCCESS;
}

cl_int clFinish(cl_command_queue queue)
{
    clFlush(queue);
    while (queue->flushed > 0)
        run_oldest(queue);
    return CL_SUCCESS;
}

cl_int clEnqueueMarkerWithWaitList(cl_command_queue queue, ORDER_PARAMETERS)
{
    return mock_enqueue(queue, (struct mock_work){0}, ORDER_ARGUMENTS);
}

cl_int clEnqueueBarrierWithWaitList(cl_command_queue queue, ORDER_PARAMETERS)
{
    return mock_enqueue(queue, (struct mock_work){0}, ORDER_ARGUMENTS);
}

cl_int clGetEventInfo(cl_event event, cl_event_info query, size_t room, void *value,
                      size_t *size_needed)
{
    REQUIRE(query == CL_EVENT_COMMAND_EXECUTION_STATUS);
    mock_check(event, EVENT);
    return ANSWER(cl_int, event->state);
}

cl_int clGetEventProfilingInfo(cl_event event, cl_profiling_info query, size_t room, void *value,
                               size_t *size_needed)
{
    mock_check(event, EVENT);
    return event->queue->is_timed && event->state == CL_COMPLETE ? ANSWER(cl_ulong, query)
                                                                 : CL_PROFILING_INFO_NOT_AVAILABLE;
}

cl_int clSetEventCallback(cl_event event, cl_int state,
                          void(CL_CALLBACK *notify)(cl_event, cl_int, void *), void *user_data)
{
    mock_check(event, EVENT);
    if (mock_call_fails())
        return CL_OUT_OF_RESOURCES;
    event->notify = notify;
    event->user_data = user_data;
    if (event->state <= state)
        notify(event, event->state, user_data);
    return CL_SUCCESS;
}

cl_int clReleaseEvent(cl_event event)
{
    return mock_release(event, EVENT);
}
