/* Usage: attached_random ROUNDS
 * A random program on attached buffers of all devices, against a model on the host. Each command
 * waits for the latest on each of its buffers, so only events order the queues. */
#include "../api/kernels.h"

#include <CL/cl_yoke.h>

enum { MOST_DEVICES = 16, BUFFERS = 12, SIZE = 512, STEPS = 400 };

struct slot {
    cl_mem buffer;
    int home; /* or -1 */
    cl_event latest;
    uint8_t model[SIZE];
};

static cl_device_id devices[MOST_DEVICES];
static cl_command_queue queues[MOST_DEVICES];
static cl_uint device_count;
static cl_context context;
static cl_kernel add, mix;
static struct slot slots[BUFFERS];
static uint64_t dice;
static int rounds;

static uint32_t roll(uint32_t count)
{
    return (uint32_t)(next_random(&dice) % count);
}

static void set_latest(struct slot *slot, cl_event event)
{
    if (slot->latest)
        OK(clReleaseEvent(slot->latest));
    if ((slot->latest = event))
        OK(clRetainEvent(event));
}

static void change_home(struct slot *slot)
{
    if (slot->home >= 0 && roll(4) == 0) {
        clDetachBufferFromDevice(slot->buffer, devices[slot->home]);
        slot->home = -1;
    } else {
        slot->home = (int)roll(device_count);
        clAttachBufferToDevice(slot->buffer, devices[slot->home]);
    }
}

static void renew(struct slot *slot)
{
    cl_int status;
    if (slot->buffer)
        OK(clReleaseMemObject(slot->buffer));
    set_latest(slot, NULL);
    for (size_t i = 0; i < SIZE; i++)
        slot->model[i] = (uint8_t)roll(256);
    slot->buffer = clCreateBuffer(context, CL_MEM_COPY_HOST_PTR, SIZE, slot->model, &status);
    OK(status);
    slot->home = -1;
    change_home(slot);
}

static void check(struct slot *slot)
{
    uint8_t bytes[SIZE];
    OK(clEnqueueReadBuffer(queues[roll(device_count)], slot->buffer, CL_TRUE, 0, SIZE, bytes,
                           slot->latest != NULL, slot->latest ? &slot->latest : NULL, NULL));
    ASSERT_SAME(bytes, slot->model, SIZE);
}

static void enqueue(struct slot *to, struct slot *from)
{
    cl_event waits[2], event;
    cl_uint count = 0, kind = roll(10), size = 1 + roll(SIZE), offset = roll(SIZE - size + 1);
    if (to->latest)
        waits[count++] = to->latest;
    if (from->latest)
        waits[count++] = from->latest;
    struct order order = {count, count ? waits : NULL, &event};
    bool is_away = to->home < 0 || (kind >= 5 && roll(4) == 0);
    cl_command_queue queue = queues[is_away ? roll(device_count) : (uint32_t)to->home];
    if (kind < 3 || (from == to && kind < 8)) {
        queue = to->home < 0 ? queue : queues[to->home];
        OK(launch_add(queue, add, to->buffer, size, offset, order));
        add_on_host(to->model, size, offset);
    } else if (kind < 5) {
        OK(launch_mix(queue, mix, to->buffer, from->buffer, size, order));
        mix_on_host(to->model, from->model, size);
    } else if (kind < 8) {
        OK(clEnqueueCopyBuffer(queue, from->buffer, to->buffer, 0, offset, size, count, order.after,
                               &event));
        memcpy(to->model + offset, from->model, size);
    } else if (kind < 9) {
        OK(clEnqueueFillBuffer(queue, to->buffer, &(uint8_t){(uint8_t)size}, 1, offset, size, count,
                               order.after, &event));
        memset(to->model + offset, (uint8_t)size, size);
    } else {
        OK(clEnqueueMarkerWithWaitList(queue, count, order.after, &event));
    }
    set_latest(to, event);
    set_latest(from, event);
    OK(clReleaseEvent(event));
}

static void take_a_step(void)
{
    struct slot *slot = &slots[roll(BUFFERS)];
    uint32_t choice = roll(100);
    if (choice < 1)
        renew(slot);
    else if (choice < 3)
        change_home(slot);
    else if (choice < 5)
        check(slot);
    else if (choice < 6 && slot->latest)
        OK(clWaitForEvents(1, &slot->latest));
    else if (choice < 7)
        OK(clFinish(queues[roll(device_count)]));
    else
        enqueue(slot, &slots[roll(BUFFERS)]);
}

static void open_all_devices(void)
{
    cl_platform_id platform;
    cl_int status;
    const char *source = kernels_source;
    OK(clGetPlatformIDs(1, &platform, NULL));
    OK(clGetDeviceIDs(platform, CL_DEVICE_TYPE_ALL, MOST_DEVICES, devices, &device_count));
    assert_in_range(device_count, 2, MOST_DEVICES);
    context = clCreateContext(NULL, device_count, devices, NULL, NULL, &status);
    cl_program program = clCreateProgramWithSource(context, 1, &source, NULL, &status);
    OK(clBuildProgram(program, 0, NULL, "-cl-kernel-arg-info", NULL, NULL));
    add = clCreateKernel(program, "add", &status);
    mix = clCreateKernel(program, "mix_in", &status);
    for (cl_uint i = 0; i < device_count; i++)
        queues[i] = clCreateCommandQueue(context, devices[i], 0, &status);
    OK(status);
}

static void the_buffers_match_the_model(NO_STATE)
{
    open_all_devices();
    for (int round = 0; round < rounds; round++) {
        dice = first_seed() + (uint64_t)round;
        for (size_t i = 0; i < BUFFERS; i++)
            renew(&slots[i]);
        for (int step = 0; step < STEPS; step++)
            take_a_step();
        for (size_t i = 0; i < BUFFERS; i++)
            check(&slots[i]);
    }
}

int main(int argc, char **argv)
{
    const struct CMUnitTest tests[] = {cmocka_unit_test(the_buffers_match_the_model)};
    rounds = argc > 1 ? (int)strtol(argv[1], NULL, 10) : 1;
    return cmocka_run_group_tests(tests, NULL, NULL);
}
