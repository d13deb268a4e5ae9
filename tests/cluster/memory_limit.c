/* Programs for test_memory_limit.sh, which gives each of two nodes a limit of LIMIT bytes. */
#include "../api/expect.h"
#include "../api/pictures.h"

#include <CL/cl_yoke.h>

enum { LIMIT = 4 * MIB };

static cl_mem create(size_t size)
{
    cl_int status;
    cl_mem buffer = clCreateBuffer(rig.context, 0, size, NULL, &status);
    OK(status);
    return buffer;
}

static cl_int write_to(int device, cl_mem buffer, const uint8_t *bytes, size_t size)
{
    return clEnqueueWriteBuffer(rig.queues[device], buffer, CL_TRUE, 0, size, bytes, 0, NULL, NULL);
}

static void expect_limit(cl_device_id device)
{
    EXPECT(LIMIT, query_ulong(of_device, device, CL_DEVICE_GLOBAL_MEM_SIZE));
    EXPECT(LIMIT, query_ulong(of_device, device, CL_DEVICE_MAX_MEM_ALLOC_SIZE));
}

static void buffers_above_the_stated_limit_are_refused(NO_STATE)
{
    const cl_device_partition_property counts[] = {CL_DEVICE_PARTITION_BY_COUNTS, 1, 0, 0};
    cl_device_id part;
    expect_limit(rig.devices[0]);
    expect_limit(rig.devices[1]);
    if (clCreateSubDevices(rig.devices[0], counts, 1, &part, NULL) == CL_SUCCESS) {
        expect_limit(part);
        OK(clReleaseDevice(part));
    }
    EXPECT_REFUSED(CL_INVALID_BUFFER_SIZE, clCreateBuffer, rig.context, 0, LIMIT + 1, NULL);
    uint8_t *model = rig_bytes(LIMIT, 1);
    cl_mem largest = rig_buffer_of(model, LIMIT);
    change_on_device(0, largest, model, KIB);
    ASSERT_HOLDS(rig.queues[0], largest, model, LIMIT);
}

static void a_full_node_fails_only_the_command_that_needs_more(NO_STATE)
{
    uint8_t *model = rig_bytes(LIMIT - 1, 1), *other = rig_bytes(MIB, 2);
    cl_mem most = create(LIMIT - 1), last = create(1), late = create(MIB);
    OK(write_to(0, most, model, LIMIT - 1));
    OK(write_to(0, last, other, 1));
    EXPECT(CL_MEM_OBJECT_ALLOCATION_FAILURE, write_to(0, rig_buffer(0, 1, NULL), other, 1));
    EXPECT(CL_MEM_OBJECT_ALLOCATION_FAILURE, write_to(0, late, other, MIB));
    cl_event *event = rig_event();
    OK(launch_add(rig.queues[0], rig_kernel(NULL, "add"), late, KIB, 1,
                  (struct order){.event = event}));
    EXPECT(CL_EXEC_STATUS_ERROR_FOR_EVENTS_IN_WAIT_LIST, clWaitForEvents(1, event));
    EXPECT(CL_MEM_OBJECT_ALLOCATION_FAILURE, status_of(*event));

    change_on_device(0, most, model, KIB);
    ASSERT_HOLDS(rig.queues[0], most, model, LIMIT - 1);
    OK(write_to(1, late, other, MIB));
    OK(launch_add(rig.queues[0], rig_kernel(NULL, "add"), late, KIB, 1, UNORDERED));
    EXPECT(CL_MEM_OBJECT_ALLOCATION_FAILURE, clFinish(rig.queues[0]));
    ASSERT_HOLDS(rig.queues[1], late, other, MIB);

    OK(clReleaseMemObject(most));
    change_on_device(0, late, other, KIB);
    ASSERT_HOLDS(rig.queues[0], late, other, MIB);
    OK(clReleaseMemObject(late));
    OK(clReleaseMemObject(last));
}

static void released_buffers_make_room_at_once(NO_STATE)
{
    uint8_t *model = rig_bytes(KIB, 1);
    for (int round = 0; round < 50; round++) {
        cl_mem large = create(LIMIT - KIB), small = create(KIB);
        OK(write_to(0, large, model, KIB));
        OK(write_to(0, small, model, KIB));
        change_on_device(1, large, model, KIB);
        OK(clReleaseMemObject(large));
        OK(clReleaseMemObject(small));
    }
}

static void discrete_an_image_with_pixels_of_its_own_counts_twice(NO_STATE)
{
    static const size_t HALF_OF_LIMIT[3] = {KIB, LIMIT / 2 / KIB / PIXEL, 1};
    static const cl_uint COLOUR[4] = {0};
    cl_mem byte = create(1);
    OK(write_to(0, byte, rig_bytes(1, 1), 1));
    struct picture picture =
        make_picture(CL_MEM_OBJECT_IMAGE2D, HALF_OF_LIMIT, CL_MEM_COPY_HOST_PTR, 0);
    OK(clEnqueueFillImage(rig.queues[0], picture.image, COLOUR, picture.whole.origin, HALF_OF_LIMIT,
                          0, NULL, NULL));
    EXPECT(CL_MEM_OBJECT_ALLOCATION_FAILURE, clFinish(rig.queues[0]));
    OK(clReleaseMemObject(byte));
    fill_picture(rig.queues[0], &picture, picture.whole, UNORDERED);
    ASSERT_SHOWS(rig.queues[0], &picture);
    EXPECT(CL_MEM_OBJECT_ALLOCATION_FAILURE,
           write_to(0, rig_buffer(0, 1, NULL), rig_bytes(1, 1), 1));
}

static void collectives_that_do_not_fit_change_nothing(NO_STATE)
{
    uint8_t *old = rig_bytes(MIB, 1), *model = rig_bytes(MIB, 2);
    cl_mem ballast = create(LIMIT - MIB + 1), source = rig_buffer_of(model, MIB);
    cl_mem targets[] = {rig_buffer_of(old, MIB), rig_buffer_of(old, MIB)};
    OK(write_to(1, ballast, old, 1));
    OK(clEnqueueBroadcastBuffer(rig.queues, source, 2, targets, 0, NULL, MIB, 0, NULL, NULL));
    for (int i = 0; i < 2; i++) {
        EXPECT(CL_MEM_OBJECT_ALLOCATION_FAILURE, clFinish(rig.queues[i]));
        ASSERT_HOLDS(rig.queues[i], targets[i], old, MIB);
    }
    OK(clReleaseMemObject(ballast));

    /* The targets fit, but not together with the scratch. */
    OK(clEnqueueAllReduceBuffer(rig.queues, 2, (cl_mem[]){source, source}, targets, NULL, NULL,
                                MIB / 2, CL_SIGNED_INT32, 0, NULL, NULL));
    for (int i = 0; i < 2; i++) {
        EXPECT(CL_MEM_OBJECT_ALLOCATION_FAILURE, clFinish(rig.queues[i]));
        ASSERT_HOLDS(rig.queues[i], targets[i], old, MIB);
    }

    /* A buffer that is several targets on one device counts once. */
    cl_command_queue queues[] = {rig.queues[1], rig.queues[1]};
    cl_mem whole = rig_buffer(0, LIMIT, NULL);
    OK(clEnqueueBroadcastBuffer(queues, source, 2, (cl_mem[]){whole, whole}, 0, (size_t[]){0, MIB},
                                MIB, 0, NULL, NULL));
    ASSERT_HOLDS(rig.queues[1], whole, model, MIB);
}

static void a_refusal_keeps_no_earlier_result_from_the_programs_memory(NO_STATE)
{
    require_cpus();
    uint8_t *memory = rig_bytes(KIB, 1), *model = rig_bytes(KIB, 1);
    cl_mem shared = rig_buffer(CL_MEM_USE_HOST_PTR, KIB, memory);
    cl_event *refused = rig_event();
    OK(launch_add(rig.queues[0], rig_kernel(NULL, "add"), shared, KIB, 1, UNORDERED));
    OK(launch_mix(rig.queues[0], rig_kernel(NULL, "mix_in"), shared, rig_buffer(0, LIMIT, NULL),
                  KIB, (struct order){.event = refused}));
    EXPECT(CL_EXEC_STATUS_ERROR_FOR_EVENTS_IN_WAIT_LIST, clWaitForEvents(1, refused));
    EXPECT(CL_MEM_OBJECT_ALLOCATION_FAILURE, status_of(*refused));
    OK(clFinish(rig.queues[0]));
    add_on_host(model, KIB, 1);
    ASSERT_SAME(memory, model, KIB);
}

int main(int argc, char **argv)
{
    const struct CMUnitTest tests[] = {
        TEST(discrete_an_image_with_pixels_of_its_own_counts_twice),
        TEST(buffers_above_the_stated_limit_are_refused),
        TEST(a_full_node_fails_only_the_command_that_needs_more),
        TEST(a_refusal_keeps_no_earlier_result_from_the_programs_memory),
        TEST(released_buffers_make_room_at_once),
        TEST(collectives_that_do_not_fit_change_nothing),
    };
    return RUN_TESTS(tests, argc, argv);
}
