/* Queues and events. */
#include "device/fpga/objects.h"

#include "base/clock.h"
#include "base/status.h"
#include "base/thread.h"

#include <pthread.h>

/* The node learns of a command that has no event from the next in its queue that has one. */
struct yk_fpga_queue {
    struct yk_fpga_object object;
    cl_int untold_failure;
};

static struct {
    pthread_mutex_t lock;
    pthread_cond_t has_work, has_ended;
    struct yk_list waiting;
    bool is_running;
} line = {.lock = PTHREAD_MUTEX_INITIALIZER,
          .has_work = PTHREAD_COND_INITIALIZER,
          .has_ended = PTHREAD_COND_INITIALIZER};

static void let_go(struct yk_fpga_object *object)
{
    struct yk_fpga_command *command = (struct yk_fpga_command *)object;
    while (command->held_count > 0)
        yk_fpga_release(command->held[--command->held_count]);
    free(command->held);
    command->held = NULL;
    yk_fpga_release(command->queue);
    command->queue = NULL;
}

void *yk_fpga_command_new(size_t size, cl_int (*run)(struct yk_fpga_command *command),
                          size_t held_count)
{
    struct yk_fpga_command *command = yk_fpga_new(size, let_go);
    command->run = run;
    command->status = CL_SUBMITTED;
    command->queued = yk_clock_now();
    command->held_count = held_count;
    command->held = yk_alloc_array(held_count, sizeof *command->held);
    return command;
}

static void *serve(void *argument)
{
    (void)argument;
    for (;;) {
        struct yk_list_node *node;
        pthread_mutex_lock(&line.lock);
        while (!(node = yk_list_pop(&line.waiting)))
            pthread_cond_wait(&line.has_work, &line.lock);
        pthread_mutex_unlock(&line.lock);
        struct yk_fpga_command *command = YK_CONTAINER_OF(node, struct yk_fpga_command, in_line);
        command->started = yk_clock_now();
        cl_int status = command->run ? command->run(command) : CL_COMPLETE;
        if (command->nanoseconds == 0)
            command->nanoseconds = yk_clock_now() - command->started;
        status = yk_status_first(command->queue->untold_failure, status);
        command->queue->untold_failure = command->has_event ? CL_COMPLETE : status;
        let_go(&command->object);
        pthread_mutex_lock(&line.lock);
        command->status = status;
        if (command->callback)
            command->callback((cl_event)command, status, command->callback_argument);
        pthread_cond_broadcast(&line.has_ended);
        pthread_mutex_unlock(&line.lock);
        yk_fpga_release(command);
    }
    return NULL;
}

cl_int yk_fpga_submit(cl_command_queue queue, struct yk_fpga_command *command, cl_bool blocks,
                      cl_event *event)
{
    command->queue = yk_fpga_hold(queue);
    command->has_event = event != NULL;
    pthread_mutex_lock(&line.lock);
    bool is_running = line.is_running =
        line.is_running || yk_thread_start(serve, NULL, "yoke-fpga");
    if (is_running) {
        yk_list_append(&line.waiting, &((struct yk_fpga_command *)yk_fpga_hold(command))->in_line);
        pthread_cond_signal(&line.has_work);
    }
    while (is_running && blocks && command->status > CL_COMPLETE)
        pthread_cond_wait(&line.has_ended, &line.lock);
    pthread_mutex_unlock(&line.lock);
    if (is_running && event)
        *event = (cl_event)command;
    else
        yk_fpga_release(command);
    return is_running ? CL_SUCCESS : CL_OUT_OF_RESOURCES;
}

static void destroy_queue(struct yk_fpga_object *object)
{
    (void)object;
}

static cl_int release_queue(cl_command_queue queue)
{
    return yk_fpga_release(queue);
}

static cl_command_queue create_queue(cl_context context, cl_device_id device,
                                     cl_command_queue_properties properties, cl_int *status)
{
    (void)context;
    (void)device;
    (void)properties;
    return yk_fpga_made(yk_fpga_new(sizeof(struct yk_fpga_queue), destroy_queue), CL_SUCCESS,
                        status);
}

static cl_int do_nothing(cl_command_queue queue)
{
    (void)queue;
    return CL_SUCCESS;
}

static cl_int finish(cl_command_queue queue)
{
    return yk_fpga_submit(queue, yk_fpga_command_new(sizeof(struct yk_fpga_command), NULL, 0),
                          CL_TRUE, NULL);
}

static cl_int mark(cl_command_queue queue, cl_uint wait_count, const cl_event *waits,
                   cl_event *event)
{
    (void)wait_count;
    (void)waits;
    return yk_fpga_submit(queue, yk_fpga_command_new(sizeof(struct yk_fpga_command), NULL, 0),
                          CL_FALSE, event);
}

static cl_int describe_event(cl_event event, cl_event_info query, size_t room, void *value,
                             size_t *size)
{
    if (!event || query != CL_EVENT_COMMAND_EXECUTION_STATUS)
        return CL_INVALID_VALUE;
    cl_int status = ((struct yk_fpga_command *)event)->status;
    return yk_fpga_answer((struct yk_fpga_reply){room, value, size}, &status, sizeof status);
}

static cl_int time_event(cl_event event, cl_profiling_info query, size_t room, void *value,
                         size_t *size)
{
    struct yk_fpga_command *command = (struct yk_fpga_command *)event;
    if (command->status != CL_COMPLETE)
        return CL_PROFILING_INFO_NOT_AVAILABLE;
    uint64_t time = query == CL_PROFILING_COMMAND_END     ? command->started + command->nanoseconds
                    : query == CL_PROFILING_COMMAND_START ? command->started
                                                          : command->queued;
    return yk_fpga_answer_number((struct yk_fpga_reply){room, value, size}, time, sizeof(cl_ulong));
}

/* The node gives an event only ever the same one, for its end. */
static cl_int set_callback(cl_event event, cl_int when,
                           void(CL_CALLBACK *callback)(cl_event, cl_int, void *), void *argument)
{
    struct yk_fpga_command *command = (struct yk_fpga_command *)event;
    pthread_mutex_lock(&line.lock);
    command->callback = callback;
    command->callback_argument = argument;
    if (command->status <= when)
        callback(event, command->status, argument);
    pthread_mutex_unlock(&line.lock);
    return CL_SUCCESS;
}

static cl_int release_event(cl_event event)
{
    return yk_fpga_release(event);
}

void yk_fpga_offer_queues(cl_icd_dispatch *calls)
{
    calls->clCreateCommandQueue = create_queue;
    calls->clReleaseCommandQueue = release_queue;
    calls->clFlush = do_nothing;
    calls->clFinish = finish;
    calls->clEnqueueMarkerWithWaitList = calls->clEnqueueBarrierWithWaitList = mark;
    calls->clGetEventInfo = describe_event;
    calls->clGetEventProfilingInfo = time_event;
    calls->clSetEventCallback = set_callback;
    calls->clReleaseEvent = release_event;
}
