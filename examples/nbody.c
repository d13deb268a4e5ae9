/* An n-body simulation on all devices of the first OpenCL platform. It is ordinary OpenCL 1.2.
 *
 * Each device moves a slice of the bodies, and after each step copies every slice into its own
 * view of the whole system. The result is checked against the host and against a single device.
 *
 * Usage: nbody [BODIES] */
#define CL_USE_DEPRECATED_OPENCL_1_2_APIS
#include <CL/cl.h>
#include <math.h>
#include <stdbool.h>
#include <stdint.h>
#include <stdio.h>
#include <stdlib.h>
#include <time.h>

enum { MAX_DEVICES = 64, GROUP = 64, STEPS = 10, DEFAULT_BODIES = 6144, MAX_BODIES = 1 << 24 };
static const float TIME_STEP = 0.01f;
static const float SOFTENING = 0.01f; /* added to squared distances, to tame close encounters */
static const double TOLERANCE = 2e-5;

static const char *const SOURCE =
    "kernel void advance(global const float4 *all, uint count, uint first, float time_step,\n"
    "                    float softening, global float4 *velocity, global float4 *moved)\n"
    "{\n"
    "    size_t i = get_global_id(0);\n"
    "    float4 self = all[first + i];\n"
    "    float3 pull = 0;\n"
    "    for (uint j = 0; j < count; j++) {\n"
    "        float3 d = all[j].xyz - self.xyz;\n"
    "        float squared = d.x * d.x + d.y * d.y + d.z * d.z + softening;\n"
    "        pull += d * (all[j].w / (squared * sqrt(squared)));\n"
    "    }\n"
    "    float4 v = velocity[i] + (float4)(pull * time_step, 0);\n"
    "    velocity[i] = v;\n"
    "    moved[i] = self + v * time_step;\n"
    "}\n";

struct machine {
    cl_context context;
    cl_kernel kernel;
    cl_uint count;
    cl_device_id devices[MAX_DEVICES];
    cl_command_queue queues[MAX_DEVICES];
};

struct bodies {
    size_t count;        /* a multiple of GROUP */
    cl_float4 *position; /* the fourth component is the mass */
    cl_float4 *velocity;
};

/* One device's share of the work. */
struct slice {
    cl_command_queue queue;
    size_t first, count;
    cl_mem all, velocity;
    /* Steps take turns, so that one can be written while slower devices still read the other. */
    cl_mem moved[2];
};

static void check(cl_int status, const char *what)
{
    if (status == CL_SUCCESS)
        return;
    fprintf(stderr, "nbody: cannot %s: OpenCL error %d\n", what, status);
    exit(1);
}

static double now(void)
{
    struct timespec time;
    clock_gettime(CLOCK_MONOTONIC, &time);
    return (double)time.tv_sec + (double)time.tv_nsec / 1e9;
}

static cl_kernel build_kernel(cl_context context)
{
    cl_int status;
    const char *source = SOURCE;
    cl_program program = clCreateProgramWithSource(context, 1, &source, NULL, &status);
    check(status, "create the program");
    check(clBuildProgram(program, 0, NULL, "", NULL, NULL), "build the program");
    cl_kernel kernel = clCreateKernel(program, "advance", &status);
    check(status, "create the kernel");
    clReleaseProgram(program);
    return kernel;
}

static void machine_open(struct machine *machine)
{
    cl_platform_id platform;
    cl_int status;
    check(clGetPlatformIDs(1, &platform, NULL), "find a platform");
    check(clGetDeviceIDs(platform, CL_DEVICE_TYPE_ALL, MAX_DEVICES, machine->devices,
                         &machine->count),
          "find a device");
    if (machine->count > MAX_DEVICES)
        machine->count = MAX_DEVICES;
    machine->context = clCreateContext(NULL, machine->count, machine->devices, NULL, NULL, &status);
    check(status, "create a context");
    for (cl_uint i = 0; i < machine->count; i++) {
        char name[1024];
        check(clGetDeviceInfo(machine->devices[i], CL_DEVICE_NAME, sizeof name, name, NULL),
              "name a device");
        printf("device %u: %s\n", i, name);
        machine->queues[i] =
            clCreateCommandQueue(machine->context, machine->devices[i], 0, &status);
        check(status, "create a queue");
    }
    machine->kernel = build_kernel(machine->context);
}

static void machine_close(struct machine *machine)
{
    clReleaseKernel(machine->kernel);
    for (cl_uint i = 0; i < machine->count; i++)
        clReleaseCommandQueue(machine->queues[i]);
    clReleaseContext(machine->context);
}

/* Between -1 and 1, and the same sequence everywhere. */
static float next_random(uint64_t *state)
{
    *state = *state * 6364136223846793005u + 1442695040888963407u;
    return (float)(*state >> 40) / (float)(1 << 23) - 1;
}

/* A spinning cloud of total mass 1. */
static struct bodies bodies_create(size_t count)
{
    struct bodies bodies = {count, calloc(count, sizeof(cl_float4)),
                            calloc(count, sizeof(cl_float4))};
    uint64_t state = 1;
    if (!bodies.position || !bodies.velocity)
        check(CL_OUT_OF_HOST_MEMORY, "allocate the bodies");
    for (size_t i = 0; i < count; i++) {
        float *position = bodies.position[i].s;
        for (int axis = 0; axis < 3; axis++)
            position[axis] = next_random(&state);
        position[3] = 1 / (float)count;
        bodies.velocity[i].s[0] = -position[1];
        bodies.velocity[i].s[1] = position[0];
    }
    return bodies;
}

static void bodies_free(struct bodies *bodies)
{
    free(bodies->position);
    free(bodies->velocity);
}

static bool is_close(const cl_float4 *a, const cl_float4 *b)
{
    bool close = true;
    for (int axis = 0; axis < 4; axis++)
        close = close && fabs((double)a->s[axis] - b->s[axis]) <= TOLERANCE;
    return close;
}

static bool bodies_agree(const struct bodies *a, const struct bodies *b)
{
    for (size_t i = 0; i < a->count; i++)
        if (!is_close(&a->position[i], &b->position[i]) ||
            !is_close(&a->velocity[i], &b->velocity[i]))
            return false;
    return true;
}

static void accelerate_on_host(struct bodies *bodies, size_t i)
{
    double pull[3] = {0};
    for (size_t j = 0; j < bodies->count; j++) {
        double d[3], squared = SOFTENING;
        for (int axis = 0; axis < 3; axis++) {
            d[axis] = (double)bodies->position[j].s[axis] - bodies->position[i].s[axis];
            squared += d[axis] * d[axis];
        }
        for (int axis = 0; axis < 3; axis++)
            pull[axis] += d[axis] * bodies->position[j].s[3] / (squared * sqrt(squared));
    }
    for (int axis = 0; axis < 3; axis++)
        bodies->velocity[i].s[axis] += (float)(pull[axis] * TIME_STEP);
}

static void simulate_on_host(struct bodies *bodies)
{
    for (int step = 0; step < STEPS; step++) {
        for (size_t i = 0; i < bodies->count; i++)
            accelerate_on_host(bodies, i);
        for (size_t i = 0; i < bodies->count; i++)
            for (int axis = 0; axis < 3; axis++)
                bodies->position[i].s[axis] += bodies->velocity[i].s[axis] * TIME_STEP;
    }
}

static cl_mem create_buffer(cl_context context, cl_mem_flags flags, size_t count, cl_float4 *from)
{
    cl_int status;
    cl_mem buffer = clCreateBuffer(context, flags | (from ? CL_MEM_COPY_HOST_PTR : 0),
                                   count * sizeof *from, from, &status);
    check(status, "create a buffer");
    return buffer;
}

static struct slice slice_create(const struct machine *machine, const struct bodies *bodies,
                                 cl_uint index, cl_uint slices)
{
    size_t groups = bodies->count / GROUP;
    struct slice slice = {.queue = machine->queues[index],
                          .first = groups * index / slices * GROUP};
    slice.count = groups * (index + 1) / slices * GROUP - slice.first;
    slice.all = create_buffer(machine->context, CL_MEM_READ_ONLY, bodies->count, bodies->position);
    slice.velocity = create_buffer(machine->context, CL_MEM_READ_WRITE, slice.count,
                                   bodies->velocity + slice.first);
    for (int turn = 0; turn < 2; turn++)
        slice.moved[turn] = create_buffer(machine->context, CL_MEM_WRITE_ONLY, slice.count, NULL);
    return slice;
}

static void slice_free(struct slice *slice)
{
    clReleaseMemObject(slice->all);
    clReleaseMemObject(slice->velocity);
    for (int turn = 0; turn < 2; turn++)
        clReleaseMemObject(slice->moved[turn]);
}

static void set_argument(cl_kernel kernel, cl_uint index, size_t size, const void *value)
{
    check(clSetKernelArg(kernel, index, size, value), "set an argument");
}

static cl_event slice_advance(const struct slice *slice, cl_kernel kernel, size_t total, int turn)
{
    cl_uint count = (cl_uint)total, first = (cl_uint)slice->first;
    size_t group = GROUP;
    cl_event done;
    set_argument(kernel, 0, sizeof(cl_mem), &slice->all);
    set_argument(kernel, 1, sizeof count, &count);
    set_argument(kernel, 2, sizeof first, &first);
    set_argument(kernel, 3, sizeof TIME_STEP, &TIME_STEP);
    set_argument(kernel, 4, sizeof SOFTENING, &SOFTENING);
    set_argument(kernel, 5, sizeof(cl_mem), &slice->velocity);
    set_argument(kernel, 6, sizeof(cl_mem), &slice->moved[turn]);
    check(clEnqueueNDRangeKernel(slice->queue, kernel, 1, NULL, &slice->count, &group, 0, NULL,
                                 &done),
          "launch the kernel");
    check(clFlush(slice->queue), "flush a queue");
    return done;
}

static void slice_gather(const struct slice *to, const struct slice *from, int turn, cl_event after)
{
    check(clEnqueueCopyBuffer(to->queue, from->moved[turn], to->all, 0,
                              from->first * sizeof(cl_float4), from->count * sizeof(cl_float4), 1,
                              &after, NULL),
          "copy a slice");
}

static void slice_read(const struct slice *slice, struct bodies *bodies)
{
    size_t size = slice->count * sizeof(cl_float4);
    check(clEnqueueReadBuffer(slice->queue, slice->all, CL_TRUE, slice->first * sizeof(cl_float4),
                              size, bodies->position + slice->first, 0, NULL, NULL),
          "read the positions");
    check(clEnqueueReadBuffer(slice->queue, slice->velocity, CL_TRUE, 0, size,
                              bodies->velocity + slice->first, 0, NULL, NULL),
          "read the velocities");
}

/* Returns the seconds taken, with the transfers to and from the devices. */
static double simulate(const struct machine *machine, cl_uint devices, struct bodies *bodies)
{
    struct slice slices[MAX_DEVICES];
    cl_event moved[MAX_DEVICES];
    double start = now();
    for (cl_uint i = 0; i < devices; i++)
        slices[i] = slice_create(machine, bodies, i, devices);
    for (int step = 0; step < STEPS; step++) {
        for (cl_uint i = 0; i < devices; i++)
            moved[i] = slice_advance(&slices[i], machine->kernel, bodies->count, step % 2);
        for (cl_uint from = 0; from < devices; from++) {
            for (cl_uint to = 0; to < devices; to++)
                slice_gather(&slices[to], &slices[from], step % 2, moved[from]);
            clReleaseEvent(moved[from]);
        }
    }
    for (cl_uint i = 0; i < devices; i++)
        slice_read(&slices[i], bodies);
    for (cl_uint i = 0; i < devices; i++)
        slice_free(&slices[i]);
    return now() - start;
}

/* On a system small enough for the host. Also makes each driver compile before anything is timed.
 */
static bool compare_with_host(const struct machine *machine)
{
    size_t count = (size_t)GROUP * (machine->count + 3);
    struct bodies expected = bodies_create(count), got = bodies_create(count);
    simulate_on_host(&expected);
    simulate(machine, machine->count, &got);
    bool agree = bodies_agree(&expected, &got);
    printf("%zu bodies, all devices against the host: %s\n", count, agree ? "correct" : "WRONG");
    bodies_free(&expected);
    bodies_free(&got);
    return agree;
}

static bool compare_with_one_device(const struct machine *machine, size_t count)
{
    struct bodies alone = bodies_create(count), together = bodies_create(count);
    double one = simulate(machine, 1, &alone);
    printf("%zu bodies, %d steps, one device:  %.3f s\n", count, STEPS, one);
    double all = simulate(machine, machine->count, &together);
    printf("%zu bodies, %d steps, all devices: %.3f s\n", count, STEPS, all);
    bool agree = bodies_agree(&alone, &together);
    printf("%zu bodies, all devices against one: %s\n", count, agree ? "correct" : "WRONG");
    if (agree)
        printf("speed-up on %u device%s: %.2f\n", machine->count, machine->count == 1 ? "" : "s",
               one / all);
    bodies_free(&alone);
    bodies_free(&together);
    return agree;
}

int main(int argc, char **argv)
{
    char *rest = NULL;
    size_t count = argc > 1 ? strtoul(argv[1], &rest, 10) : DEFAULT_BODIES;
    if (argc > 2 || (rest && *rest) || count == 0 || count > MAX_BODIES) {
        fprintf(stderr, "usage: nbody [BODIES], from 1 to %d (default %d)\n", MAX_BODIES,
                DEFAULT_BODIES);
        return 2;
    }
    setvbuf(stdout, NULL, _IOLBF, 0);

    struct machine machine;
    machine_open(&machine);
    /* Whole work-groups, and at least one for each device. */
    size_t groups = (count + GROUP - 1) / GROUP;
    count = (groups > machine.count ? groups : machine.count) * GROUP;
    bool correct = compare_with_host(&machine) && compare_with_one_device(&machine, count);
    machine_close(&machine);
    return correct ? 0 : 1;
}
