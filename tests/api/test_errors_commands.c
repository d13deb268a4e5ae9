/* The codes that the specification names for wrong commands. */
#include "expect.h"
#include "kernels.h"

enum { SIZE = 64 };

static const size_t zero[3] = {0}, box[3] = {4, 4, 2};
static uint8_t host[4 * SIZE];

/* Everything that commands have in common. They all are right while these are. */
struct common {
    cl_command_queue queue;
    cl_mem buffer;
    cl_uint count;
    const cl_event *after;
};

static struct common right(void)
{
    return (struct common){rig.queues[0], rig_buffer_of(host, SIZE), 0, NULL};
}

static void expect_of_host_reads(cl_int code, struct common c)
{
    EXPECT(code,
           clEnqueueReadBuffer(c.queue, c.buffer, CL_TRUE, 0, 8, host, c.count, c.after, NULL));
    EXPECT(code, clEnqueueReadBufferRect(c.queue, c.buffer, CL_TRUE, zero, zero, box, 0, 0, 0, 0,
                                         host, c.count, c.after, NULL));
    EXPECT_REFUSED(code, clEnqueueMapBuffer, c.queue, c.buffer, CL_TRUE, CL_MAP_READ, 0, 8, c.count,
                   c.after, NULL);
}

static void expect_of_host_writes(cl_int code, struct common c)
{
    EXPECT(code,
           clEnqueueWriteBuffer(c.queue, c.buffer, CL_TRUE, 0, 8, host, c.count, c.after, NULL));
    EXPECT(code, clEnqueueWriteBufferRect(c.queue, c.buffer, CL_TRUE, zero, zero, box, 0, 0, 0, 0,
                                          host, c.count, c.after, NULL));
    EXPECT_REFUSED(code, clEnqueueMapBuffer, c.queue, c.buffer, CL_TRUE, CL_MAP_WRITE, 0, 8,
                   c.count, c.after, NULL);
    EXPECT_REFUSED(code, clEnqueueMapBuffer, c.queue, c.buffer, CL_TRUE,
                   CL_MAP_WRITE_INVALIDATE_REGION, 0, 8, c.count, c.after, NULL);
}

static void expect_of_device_transfers(cl_int code, struct common c)
{
    cl_mem other = right().buffer;
    EXPECT(code, clEnqueueCopyBuffer(c.queue, c.buffer, other, 0, 0, 8, c.count, c.after, NULL));
    EXPECT(code, clEnqueueCopyBuffer(c.queue, other, c.buffer, 0, 0, 8, c.count, c.after, NULL));
    EXPECT(code, clEnqueueCopyBufferRect(c.queue, c.buffer, other, zero, zero, box, 0, 0, 0, 0,
                                         c.count, c.after, NULL));
    EXPECT(code, clEnqueueCopyBufferRect(c.queue, other, c.buffer, zero, zero, box, 0, 0, 0, 0,
                                         c.count, c.after, NULL));
    EXPECT(code, clEnqueueFillBuffer(c.queue, c.buffer, host, 4, 0, 8, c.count, c.after, NULL));
    EXPECT(code, clEnqueueMigrateMemObjects(c.queue, 1, &c.buffer, 0, c.count, c.after, NULL));
}

static void expect_of_transfers(cl_int code, struct common c)
{
    expect_of_host_reads(code, c);
    expect_of_host_writes(code, c);
    expect_of_device_transfers(code, c);
}

static void expect_of_wait_list(cl_int code, cl_uint count, const cl_event *after)
{
    struct common c = {rig.queues[0], right().buffer, count, after};
    cl_kernel add = rig_kernel(NULL, "add");
    OK(set_add_arguments(add, c.buffer, SIZE, 1));
    expect_of_transfers(code, c);
    EXPECT(code, clEnqueueNDRangeKernel(c.queue, add, 1, NULL, &(size_t){GROUP}, &(size_t){GROUP},
                                        count, after, NULL));
    EXPECT(code, clEnqueueMarkerWithWaitList(c.queue, count, after, NULL));
    EXPECT(code, clEnqueueBarrierWithWaitList(c.queue, count, after, NULL));
}

static void wrong_wait_lists_are_refused(NO_STATE)
{
    cl_event gate = rig_gate();
    OK(clSetUserEventStatus(gate, CL_COMPLETE));
    expect_of_wait_list(CL_INVALID_EVENT_WAIT_LIST, 1, NULL);
    expect_of_wait_list(CL_INVALID_EVENT_WAIT_LIST, 0, &gate);
    expect_of_wait_list(CL_INVALID_EVENT_WAIT_LIST, 2, (cl_event[]){gate, NULL});
    EXPECT(CL_INVALID_VALUE, clEnqueueMarker(rig.queues[0], NULL));
}

static void objects_of_another_context_are_refused(NO_STATE)
{
    cl_context context = rig_context(2);
    cl_event gate = rig_gate(), event = clCreateUserEvent(context, NULL);
    cl_mem buffer = clCreateBuffer(context, 0, SIZE, NULL, NULL);
    cl_command_queue queue = clCreateCommandQueue(context, rig.devices[0], 0, NULL);
    OK(clSetUserEventStatus(gate, CL_COMPLETE));
    OK(clSetUserEventStatus(event, CL_COMPLETE));
    expect_of_transfers(CL_INVALID_CONTEXT, (struct common){rig.queues[0], buffer, 0, NULL});
    expect_of_wait_list(CL_INVALID_CONTEXT, 1, &event);
    EXPECT(CL_INVALID_CONTEXT, clWaitForEvents(2, (cl_event[]){gate, event}));
    EXPECT(CL_INVALID_CONTEXT,
           launch_add(queue, rig_kernel(NULL, "add"), right().buffer, 1, 1, UNORDERED));
    OK(clReleaseCommandQueue(queue));
    OK(clReleaseMemObject(buffer));
    OK(clReleaseEvent(event));
}

static void a_missing_buffer_is_refused(NO_STATE)
{
    expect_of_transfers(CL_INVALID_MEM_OBJECT, (struct common){.queue = rig.queues[0]});
    EXPECT(CL_INVALID_MEM_OBJECT,
           clEnqueueUnmapMemObject(rig.queues[0], NULL, host, 0, NULL, NULL));
}

static void host_access_flags_bind_the_host_only(NO_STATE)
{
    struct common c = {.queue = rig.queues[0],
                       .buffer = rig_buffer(CL_MEM_HOST_WRITE_ONLY, SIZE, NULL)};
    expect_of_host_reads(CL_INVALID_OPERATION, c);
    c.buffer = rig_buffer(CL_MEM_HOST_READ_ONLY, SIZE, NULL);
    expect_of_host_writes(CL_INVALID_OPERATION, c);
    c.buffer = rig_sub_buffer(rig_buffer(CL_MEM_HOST_NO_ACCESS, SIZE, NULL), 0, 0, SIZE);
    expect_of_host_reads(CL_INVALID_OPERATION, c);
    expect_of_host_writes(CL_INVALID_OPERATION, c);
    expect_of_device_transfers(CL_SUCCESS, c);
}

static void expect_range_refused(cl_mem buffer, size_t offset, size_t size)
{
    cl_command_queue queue = rig.queues[0];
    cl_mem large = rig_buffer(0, sizeof host, NULL);
    EXPECT(CL_INVALID_VALUE,
           clEnqueueReadBuffer(queue, buffer, CL_TRUE, offset, size, host, 0, NULL, NULL));
    EXPECT(CL_INVALID_VALUE,
           clEnqueueWriteBuffer(queue, buffer, CL_TRUE, offset, size, host, 0, NULL, NULL));
    EXPECT(CL_INVALID_VALUE,
           clEnqueueCopyBuffer(queue, buffer, large, offset, 0, size, 0, NULL, NULL));
    EXPECT(CL_INVALID_VALUE,
           clEnqueueCopyBuffer(queue, large, buffer, 0, offset, size, 0, NULL, NULL));
    EXPECT(CL_INVALID_VALUE,
           clEnqueueFillBuffer(queue, buffer, host, 1, offset, size, 0, NULL, NULL));
    EXPECT_REFUSED(CL_INVALID_VALUE, clEnqueueMapBuffer, queue, buffer, CL_TRUE, CL_MAP_READ,
                   offset, size, 0, NULL, NULL);
}

static void ranges_out_of_bounds_are_refused(NO_STATE)
{
    cl_mem buffers[] = {right().buffer, rig_sub_buffer(rig_buffer(0, 2 * SIZE, NULL), 0, 0, SIZE)};
    for (size_t i = 0; i < COUNT_OF(buffers); i++) {
        expect_range_refused(buffers[i], 0, SIZE + 1);
        expect_range_refused(buffers[i], SIZE, 1);
        expect_range_refused(buffers[i], 1, SIZE);
    }
}

static void ranges_that_wrap_around_are_refused(NO_STATE)
{
    expect_range_refused(right().buffer, SIZE_MAX, 2);
    expect_range_refused(right().buffer, 2, SIZE_MAX);
}

static void wrong_values_in_transfers_are_refused(NO_STATE)
{
    static const size_t fills[][3] = {{0, 0, 8}, {3, 0, 6}, {256, 0, 256}, {4, 2, 8}, {4, 0, 6}};
    cl_command_queue queue = rig.queues[0];
    cl_mem buffer = rig_buffer(0, sizeof host, NULL);
    cl_event untouched = NULL;
    EXPECT(CL_INVALID_VALUE,
           clEnqueueReadBuffer(queue, buffer, CL_TRUE, 0, 8, NULL, 0, NULL, &untouched));
    EXPECT(NULL, untouched);
    EXPECT(CL_INVALID_VALUE,
           clEnqueueWriteBuffer(queue, buffer, CL_TRUE, 0, 8, NULL, 0, NULL, NULL));
    EXPECT(CL_INVALID_VALUE, clEnqueueFillBuffer(queue, buffer, NULL, 1, 0, 8, 0, NULL, NULL));
    for (size_t i = 0; i < COUNT_OF(fills); i++)
        EXPECT(CL_INVALID_VALUE, clEnqueueFillBuffer(queue, buffer, host, fills[i][0], fills[i][1],
                                                     fills[i][2], 0, NULL, NULL));
    EXPECT(CL_INVALID_VALUE, clEnqueueMigrateMemObjects(queue, 0, &buffer, 0, 0, NULL, NULL));
    EXPECT(CL_INVALID_VALUE, clEnqueueMigrateMemObjects(queue, 1, NULL, 0, 0, NULL, NULL));
    EXPECT(CL_INVALID_VALUE, clEnqueueMigrateMemObjects(queue, 1, &buffer, 1 << 20, 0, NULL, NULL));
}

static void wrong_maps_and_unmaps_are_refused(NO_STATE)
{
    cl_command_queue queue = rig.queues[0];
    cl_mem buffer = right().buffer;
    cl_int status;
    EXPECT_REFUSED(CL_INVALID_VALUE, clEnqueueMapBuffer, queue, buffer, CL_TRUE, CL_MAP_READ, 0, 0,
                   0, NULL, NULL);
    EXPECT_REFUSED(CL_INVALID_VALUE, clEnqueueMapBuffer, queue, buffer, CL_TRUE, 1 << 20, 8, 8, 0,
                   NULL, NULL);
    EXPECT_REFUSED(CL_INVALID_VALUE, clEnqueueMapBuffer, queue, buffer, CL_TRUE,
                   CL_MAP_READ | CL_MAP_WRITE_INVALIDATE_REGION, 16, 8, 0, NULL, NULL);
    uint8_t *bytes =
        clEnqueueMapBuffer(queue, buffer, CL_TRUE, CL_MAP_READ, 0, 8, 0, NULL, NULL, &status);
    OK(status);
    EXPECT(CL_INVALID_VALUE, clEnqueueUnmapMemObject(queue, buffer, bytes + 1, 0, NULL, NULL));
    EXPECT(CL_INVALID_VALUE, clEnqueueUnmapMemObject(queue, right().buffer, bytes, 0, NULL, NULL));
    EXPECT(CL_INVALID_EVENT_WAIT_LIST,
           clEnqueueUnmapMemObject(queue, buffer, bytes, 1, NULL, NULL));
    OK(clEnqueueUnmapMemObject(queue, buffer, bytes, 0, NULL, NULL));
    OK(clFinish(queue));
    EXPECT(CL_INVALID_VALUE, clEnqueueUnmapMemObject(queue, buffer, bytes, 0, NULL, NULL));
}

static void expect_box_refused(const size_t *origin, const size_t *region, size_t row, size_t slice)
{
    cl_command_queue queue = rig.queues[0];
    cl_mem buffer = right().buffer, large = rig_buffer(0, sizeof host, NULL);
    EXPECT(CL_INVALID_VALUE, clEnqueueReadBufferRect(queue, buffer, CL_TRUE, origin, zero, region,
                                                     row, slice, 0, 0, host, 0, NULL, NULL));
    EXPECT(CL_INVALID_VALUE, clEnqueueWriteBufferRect(queue, buffer, CL_TRUE, origin, zero, region,
                                                      row, slice, 0, 0, host, 0, NULL, NULL));
    EXPECT(CL_INVALID_VALUE, clEnqueueCopyBufferRect(queue, buffer, large, origin, zero, region,
                                                     row, slice, 0, 0, 0, NULL, NULL));
    EXPECT(CL_INVALID_VALUE, clEnqueueCopyBufferRect(queue, large, buffer, zero, origin, region, 0,
                                                     0, row, slice, 0, NULL, NULL));
}

static void wrong_boxes_are_refused(NO_STATE)
{
    cl_command_queue queue = rig.queues[0];
    cl_mem buffer = right().buffer;
    expect_box_refused(NULL, box, 0, 0);
    expect_box_refused(zero, NULL, 0, 0);
    expect_box_refused(zero, (size_t[]){4, 0, 1}, 0, 0);
    expect_box_refused(zero, box, 3, 0);
    expect_box_refused(zero, box, 4, 12);
    expect_box_refused(zero, box, 4, 17);
    expect_box_refused(zero, box, 9, 0);
    expect_box_refused((size_t[]){1, 0, 2}, box, 0, 0);
    EXPECT(CL_INVALID_VALUE, clEnqueueReadBufferRect(queue, buffer, CL_TRUE, zero, zero, box, 0, 0,
                                                     3, 0, host, 0, NULL, NULL));
    EXPECT(CL_INVALID_VALUE, clEnqueueWriteBufferRect(queue, buffer, CL_TRUE, zero, zero, box, 0, 0,
                                                      4, 12, host, 0, NULL, NULL));
    EXPECT(CL_INVALID_VALUE, clEnqueueReadBufferRect(queue, buffer, CL_TRUE, zero, zero, box, 0, 0,
                                                     0, 0, NULL, 0, NULL, NULL));
    EXPECT(CL_INVALID_VALUE,
           clEnqueueCopyBufferRect(queue, buffer, buffer, zero, (size_t[]){32, 0, 0},
                                   (size_t[]){2, 2, 1}, 4, 8, 8, 16, 0, NULL, NULL));
}

static void boxes_that_wrap_around_are_refused(NO_STATE)
{
    expect_box_refused((size_t[]){0, SIZE_MAX / 4 + 1, 0}, box, 4, 16);
    expect_box_refused(zero, (size_t[]){1, 3, 1}, SIZE_MAX / 2 + 1, 0);
}

static void overlapping_copies_are_refused(NO_STATE)
{
    cl_command_queue queue = rig.queues[0];
    size_t step = rig.alignment;
    cl_mem whole = rig_buffer(0, 3 * step, NULL);
    cl_mem low = rig_sub_buffer(whole, 0, 0, 2 * step),
           high = rig_sub_buffer(whole, 0, step, 2 * step);
    EXPECT(CL_MEM_COPY_OVERLAP, clEnqueueCopyBuffer(queue, whole, whole, 0, 7, 8, 0, NULL, NULL));
    EXPECT(CL_MEM_COPY_OVERLAP, clEnqueueCopyBuffer(queue, whole, whole, 7, 0, 8, 0, NULL, NULL));
    EXPECT(CL_MEM_COPY_OVERLAP, clEnqueueCopyBuffer(queue, low, high, step, 7, 8, 0, NULL, NULL));
    EXPECT(CL_MEM_COPY_OVERLAP,
           clEnqueueCopyBufferRect(queue, whole, whole, zero, (size_t[]){3, 3, 1}, box, 8, 32, 8,
                                   32, 0, NULL, NULL));
    EXPECT(CL_MEM_COPY_OVERLAP, clEnqueueCopyBufferRect(queue, low, high, (size_t[]){step, 0, 0},
                                                        zero, box, 0, 0, 0, 0, 0, NULL, NULL));
}

static cl_int try_launch(cl_kernel kernel, cl_uint dimensions, const size_t *offset,
                         const size_t *global, const size_t *local)
{
    return clEnqueueNDRangeKernel(rig.queues[0], kernel, dimensions, offset, global, local, 0, NULL,
                                  NULL);
}

static void wrong_launches_are_refused(NO_STATE)
{
    cl_kernel add = rig_kernel(NULL, "add"), reverse = rig_kernel(NULL, "reverse");
    cl_mem buffer = right().buffer;
    size_t global[4] = {SIZE, 1, 1, 1}, most[3];
    OK(of_device(rig.devices[0], CL_DEVICE_MAX_WORK_ITEM_SIZES, sizeof most, most, NULL));
    OK(clSetKernelArg(add, 0, sizeof buffer, &buffer));
    EXPECT(CL_INVALID_KERNEL_ARGS, try_launch(add, 1, NULL, global, NULL));
    OK(set_add_arguments(add, buffer, 0, 0));
    EXPECT(CL_INVALID_KERNEL, try_launch(NULL, 1, NULL, global, NULL));
    EXPECT(CL_INVALID_WORK_DIMENSION, try_launch(add, 0, NULL, global, NULL));
    EXPECT(CL_INVALID_WORK_DIMENSION, try_launch(add, 4, NULL, global, NULL));
    EXPECT(CL_INVALID_WORK_GROUP_SIZE, try_launch(add, 1, NULL, global, &(size_t){7}));
    EXPECT(CL_INVALID_WORK_GROUP_SIZE, try_launch(add, 3, NULL, most, most));
    /* Both limits are passed here, and the specification sets no order among errors. */
    size_t wide = 2 * most[0];
    cl_int code = try_launch(add, 1, NULL, &wide, &wide);
    EXPECT(true, code == CL_INVALID_WORK_ITEM_SIZE || code == CL_INVALID_WORK_GROUP_SIZE);
    EXPECT(CL_INVALID_GLOBAL_OFFSET,
           try_launch(add, 1, &(size_t){SIZE_MAX - 1}, global, &(size_t){GROUP}));
    OK(clSetKernelArg(reverse, 0, sizeof buffer, &buffer));
    OK(clSetKernelArg(reverse, 1, GROUP, NULL));
    EXPECT(CL_INVALID_WORK_GROUP_SIZE, try_launch(reverse, 1, NULL, global, &(size_t){GROUP / 2}));
    EXPECT(CL_INVALID_WORK_GROUP_SIZE, clEnqueueTask(rig.queues[0], reverse, 0, NULL, NULL));
}

static void a_launch_with_too_much_local_memory_is_refused(NO_STATE)
{
    cl_kernel reverse = rig_kernel(NULL, "reverse");
    cl_mem buffer = right().buffer;
    OK(clSetKernelArg(reverse, 0, sizeof buffer, &buffer));
    OK(clSetKernelArg(reverse, 1,
                      query_ulong(of_device, rig.devices[0], CL_DEVICE_LOCAL_MEM_SIZE) + 1, NULL));
    EXPECT(CL_OUT_OF_RESOURCES, launch(rig.queues[0], reverse, GROUP, UNORDERED));
}

int main(int argc, char **argv)
{
    const struct CMUnitTest tests[] = {
        TEST(wrong_wait_lists_are_refused),
        TEST(objects_of_another_context_are_refused),
        TEST(a_missing_buffer_is_refused),
        TEST(host_access_flags_bind_the_host_only),
        TEST(ranges_out_of_bounds_are_refused),
        TEST(ranges_that_wrap_around_are_refused),
        TEST(wrong_values_in_transfers_are_refused),
        TEST(wrong_maps_and_unmaps_are_refused),
        TEST(wrong_boxes_are_refused),
        TEST(boxes_that_wrap_around_are_refused),
        TEST(overlapping_copies_are_refused),
        TEST(wrong_launches_are_refused),
        TEST(a_launch_with_too_much_local_memory_is_refused),
    };
    return RUN_TESTS(tests, argc, argv);
}
