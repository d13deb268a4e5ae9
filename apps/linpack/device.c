#include "device.h"

#include "fail.h"
#include "numbers.h"

#include <stdlib.h>

enum { ROW_ITEMS = 64, TRANSPOSED_AT_ONCE = 8 };

struct launch {
    struct launch *next;
    cl_event event;
    enum device_task task;
    double flops;
};

/* Sets a kernel's arguments in their order. */
struct call {
    struct device *device;
    cl_kernel kernel;
    cl_uint count;
};

void device_check(const struct device *device, cl_int status, const char *action)
{
    bool is_full = status == CL_MEM_OBJECT_ALLOCATION_FAILURE || status == CL_OUT_OF_RESOURCES ||
                   status == CL_OUT_OF_HOST_MEMORY;
    if (status != CL_SUCCESS)
        fail("%s failed to %s, with OpenCL error %d; %s", device->name, action, status,
             is_full ? "if other programs use its memory, give --device-memory"
                     : "check it and its driver");
}

cl_mem device_allocate(const struct device *device, size_t bytes)
{
    cl_int status;
    cl_mem buffer =
        clCreateBuffer(device->context, CL_MEM_READ_WRITE, bytes ? bytes : 1, NULL, &status);
    device_check(device, status, "make a buffer");
    return buffer;
}

static void pass(struct call *call, size_t size, const void *value)
{
    device_check(call->device, clSetKernelArg(call->kernel, call->count++, size, value),
                 "take an argument");
}

static void pass_int(struct call *call, cl_int value)
{
    pass(call, sizeof value, &value);
}

static void pass_buffer(struct call *call, cl_mem buffer)
{
    pass(call, sizeof buffer, &buffer);
}

static void pass_view(struct call *call, struct view view)
{
    pass_buffer(call, view.buffer);
    pass(call, sizeof(cl_long), &(cl_long){(cl_long)view.offset});
    pass(call, sizeof(cl_long), &(cl_long){view.stride});
}

static void launch(const struct call *call, enum device_task task, double flops, int items,
                   int groups_across, int groups_down)
{
    struct device *device = call->device;
    if (groups_across == 0 || groups_down == 0)
        return;
    struct launch *it = allocate(1, sizeof *it);
    *it = (struct launch){.task = task, .flops = flops};
    size_t global[] = {area(groups_across, items), (size_t)groups_down};
    size_t local[] = {(size_t)items, 1};
    device_check(device,
                 clEnqueueNDRangeKernel(device->computing, call->kernel, 2, NULL, global, local, 0,
                                        NULL, &it->event),
                 "start a kernel");
    *(device->oldest ? &device->newest->next : &device->oldest) = it;
    device->newest = it;
}

void device_multiply(struct device *device, enum device_task task, int rows, int columns, int depth,
                     struct view left, struct view right, struct view result)
{
    struct call call = {.device = device, .kernel = device->kernels[PRODUCT]};
    pass_int(&call, rows);
    pass_int(&call, columns);
    pass_int(&call, depth);
    pass_int(&call, task == SOLVING);
    pass_view(&call, left);
    pass_view(&call, right);
    pass_view(&call, result);
    struct form_shape shape = FORM_SHAPES[device->form];
    launch(&call, task, task == UPDATING ? 2.0 * rows * columns * depth : 0, shape.items,
           divide_up(columns, shape.columns), divide_up(rows, shape.rows));
}

void device_move_rows(struct device *device, cl_mem moves, int first, int count, int columns,
                      struct view to, struct view from)
{
    struct call call = {.device = device, .kernel = device->kernels[MOVE_ROWS]};
    pass_int(&call, columns);
    pass_buffer(&call, moves);
    pass_int(&call, first);
    pass_view(&call, to);
    pass_view(&call, from);
    launch(&call, SWAPPING, 0, ROW_ITEMS, divide_up(columns, ROW_ITEMS), count);
}

void device_transpose(struct device *device, int rows, int columns, struct view to,
                      struct view from)
{
    struct call call = {.device = device, .kernel = device->kernels[TRANSPOSE]};
    pass_int(&call, rows);
    pass_int(&call, columns);
    pass_view(&call, to);
    pass_view(&call, from);
    launch(&call, TURNING, 0, ROW_ITEMS, divide_up(rows, ROW_ITEMS),
           divide_up(columns, TRANSPOSED_AT_ONCE));
}

void device_multiply_vector(struct device *device, int rows, int columns, cl_mem result,
                            cl_mem vector, struct view matrix)
{
    struct call call = {.device = device, .kernel = device->kernels[MULTIPLY_VECTOR]};
    pass_int(&call, rows);
    pass_int(&call, columns);
    pass_buffer(&call, result);
    pass_buffer(&call, vector);
    pass_view(&call, matrix);
    launch(&call, SUBSTITUTING, 0, ROW_ITEMS, divide_up(rows, ROW_ITEMS), 1);
}

static cl_event flushed(struct device *device, cl_command_queue queue, cl_event event)
{
    device_check(device, clFlush(queue), "start its commands");
    return event;
}

cl_event device_write(struct device *device, cl_mem buffer, size_t offset, size_t bytes,
                      const void *from, cl_event after)
{
    cl_event event = NULL;
    if (bytes > 0)
        device_check(device,
                     clEnqueueWriteBuffer(device->copying, buffer, CL_FALSE, offset, bytes, from,
                                          after != NULL, after ? &after : NULL, &event),
                     "take data");
    return flushed(device, device->copying, event);
}

cl_event device_read(struct device *device, cl_mem buffer, size_t offset, size_t bytes, void *to,
                     cl_event after)
{
    cl_event event = NULL;
    if (bytes > 0)
        device_check(device,
                     clEnqueueReadBuffer(device->copying, buffer, CL_FALSE, offset, bytes, to,
                                         after != NULL, after ? &after : NULL, &event),
                     "give data");
    return flushed(device, device->copying, event);
}

cl_event device_mark(struct device *device)
{
    cl_event event;
    device_check(device, clEnqueueMarkerWithWaitList(device->computing, 0, NULL, &event),
                 "mark its queue");
    return flushed(device, device->computing, event);
}

void event_drop(cl_event *event)
{
    if (*event)
        clReleaseEvent(*event);
    *event = NULL;
}

void device_hold_until(struct device *device, cl_event *event)
{
    if (*event)
        device_check(device, clEnqueueBarrierWithWaitList(device->computing, 1, event, NULL),
                     "order its queues");
    event_drop(event);
}

void device_wait(const struct device *device, cl_event *event)
{
    if (*event)
        device_check(device, clWaitForEvents(1, event), "end a command");
    event_drop(event);
}

static bool has_ended(const struct device *device, cl_event event)
{
    cl_int state = CL_QUEUED;
    cl_int status =
        clGetEventInfo(event, CL_EVENT_COMMAND_EXECUTION_STATUS, sizeof state, &state, NULL);
    device_check(device, state < 0 ? state : status, "run a kernel");
    return state == CL_COMPLETE;
}

static cl_ulong moment_of(const struct device *device, cl_event event, cl_profiling_info which)
{
    cl_ulong moment = 0;
    device_check(device, clGetEventProfilingInfo(event, which, sizeof moment, &moment, NULL),
                 "time a kernel");
    return moment;
}

void device_count_time(struct device *device)
{
    for (struct launch *it; (it = device->oldest) && has_ended(device, it->event); free(it)) {
        cl_ulong start = moment_of(device, it->event, CL_PROFILING_COMMAND_START);
        cl_ulong end = moment_of(device, it->event, CL_PROFILING_COMMAND_END);
        device->totals.seconds[it->task] += end > start ? 1e-9 * (double)(end - start) : 0;
        device->totals.flops += it->flops;
        device->oldest = it->next;
        clReleaseEvent(it->event);
    }
}

void device_finish(struct device *device)
{
    device_check(device, clFinish(device->computing), "end its kernels");
    device_check(device, clFinish(device->copying), "end its copies");
    device_count_time(device);
}
