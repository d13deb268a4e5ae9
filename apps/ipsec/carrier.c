#include "carrier.h"

#include "fail.h"

enum { PAGE_BYTES = 4096 };
enum { BATCH, JOBS_OFFSET, COUNT, VERDICTS_OFFSET, SCHEDULES, TABLES };

/* A buffer on the host's own memory is always mapped at that address. */
static uint8_t *map(struct carrier *carrier, cl_mem buffer, cl_event *event)
{
    cl_int status;
    uint8_t *memory =
        clEnqueueMapBuffer(carrier->queue, buffer, event == NULL, CL_MAP_READ | CL_MAP_WRITE, 0,
                           batch_memory_bytes(carrier->batch.room), 0, NULL, event, &status);
    device_check(status, "map a batch");
    return memory;
}

static void unmap(struct carrier *carrier, cl_mem buffer)
{
    device_check(
        clEnqueueUnmapMemObject(carrier->queue, buffer, carrier->batch.memory, 0, NULL, NULL),
        "take a batch");
}

static void launch(struct carrier *carrier, int which, uint32_t first, uint32_t count,
                   uint32_t items)
{
    const struct batch *batch = &carrier->batch;
    cl_kernel kernel = carrier->kernels[which];
    kernel_pass_number(kernel, JOBS_OFFSET, batch->used + first * sizeof(struct job));
    kernel_pass_number(kernel, COUNT, count);
    kernel_pass_number(kernel, VERDICTS_OFFSET, batch_verdicts_offset(batch));
    device_launch(carrier->device, carrier->queue, kernel, items,
                  carrier->is_timed ? &carrier->launches[which] : NULL);
}

void carrier_open(struct carrier *carrier, const struct device *device, size_t room, bool is_timed)
{
    static const char *const NAMES[] = {"forward", "inverse"};
    uint32_t most = batch_most_packets(room);
    *carrier = (struct carrier){.batch = {.room = room,
                                          .packets = zeroed(most, sizeof(struct packet)),
                                          .links = zeroed(most, sizeof(struct link_header)),
                                          .landings = zeroed(most, sizeof(struct landing))},
                                .device = device,
                                .queue = device_queue(device, is_timed)};
    size_t bytes = (batch_memory_bytes(room) / PAGE_BYTES + 1) * PAGE_BYTES;
    if (device->shares_memory) {
        void *memory = aligned_alloc(PAGE_BYTES, bytes);
        if (!memory)
            errx(EXIT_FAILURE, "no memory for the batches; lower --batch");
        carrier->buffer = device_buffer(device, CL_MEM_USE_HOST_PTR, bytes, memory);
    } else {
        carrier->buffer = device_buffer(device, CL_MEM_READ_WRITE, bytes, NULL);
        carrier->pinned = device_buffer(device, CL_MEM_ALLOC_HOST_PTR, bytes, NULL);
    }
    for (int i = 0; i < KERNEL_COUNT; i++) {
        carrier->kernels[i] = device_kernel(device, NAMES[i]);
        kernel_pass_buffer(carrier->kernels[i], BATCH, carrier->buffer);
        kernel_pass_buffer(carrier->kernels[i], SCHEDULES, device->schedules);
        kernel_pass_buffer(carrier->kernels[i], TABLES, device->tables);
        /* PoCL 3.1 loads a kernel anew for a range that is larger than any before, and aborts if
         * another queue is running it then. So the first range is the largest. */
        launch(carrier, i, 0, 0, most);
    }
    carrier->is_timed = is_timed;
    carrier->batch.memory = map(carrier, carrier->pinned ? carrier->pinned : carrier->buffer, NULL);
    memset(carrier->batch.memory, 0, batch_memory_bytes(room));
}

void carrier_close(struct carrier *carrier)
{
    struct batch *batch = &carrier->batch;
    unmap(carrier, carrier->pinned ? carrier->pinned : carrier->buffer);
    clFinish(carrier->queue);
    for (int i = 0; i < KERNEL_COUNT; i++)
        clReleaseKernel(carrier->kernels[i]);
    clReleaseMemObject(carrier->buffer);
    clReleaseCommandQueue(carrier->queue);
    if (carrier->pinned)
        clReleaseMemObject(carrier->pinned);
    else
        free(batch->memory);
    free(batch->landings);
    free(batch->links);
    free(batch->packets);
}

void carrier_send(struct carrier *carrier)
{
    struct batch *batch = &carrier->batch;
    if (batch->count == 0)
        return;
    if (carrier->pinned)
        device_check(clEnqueueWriteBuffer(carrier->queue, carrier->buffer, CL_FALSE, 0,
                                          batch_end(batch), batch->memory, 0, NULL, NULL),
                     "take a batch");
    else
        unmap(carrier, carrier->buffer);
    uint32_t forward = batch->forward_count, inverse = batch->count - forward;
    if (forward > 0)
        launch(carrier, FORWARD, 0, forward, forward);
    if (inverse > 0)
        launch(carrier, INVERSE, forward, inverse, inverse);
    if (carrier->pinned)
        device_check(clEnqueueReadBuffer(carrier->queue, carrier->buffer, CL_FALSE, 0,
                                         batch_end(batch), batch->memory, 0, NULL, &carrier->back),
                     "return a batch");
    else
        map(carrier, carrier->buffer, &carrier->back);
    device_check(clFlush(carrier->queue), "start a batch");
}

void carrier_await(struct carrier *carrier)
{
    if (carrier->batch.count == 0)
        return;
    device_check(clWaitForEvents(1, &carrier->back), "end a batch");
    clReleaseEvent(carrier->back);
    for (cl_event *it = carrier->launches; it < carrier->launches + KERNEL_COUNT; it++) {
        cl_ulong start = 0, end = 0;
        if (!*it)
            continue;
        clGetEventProfilingInfo(*it, CL_PROFILING_COMMAND_START, sizeof start, &start, NULL);
        clGetEventProfilingInfo(*it, CL_PROFILING_COMMAND_END, sizeof end, &end, NULL);
        carrier->kernel_seconds += 1e-9 * (double)(end - start);
        clReleaseEvent(*it);
        *it = NULL;
    }
}
