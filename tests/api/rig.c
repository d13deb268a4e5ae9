#include "rig.h"

#include "expect.h"
#include "kernels.h"

#include <unistd.h>

/* In the order of release. */
enum kind { GATE, EVENT, QUEUE, KERNEL, PROGRAM, SAMPLER, BUFFER, CONTEXT, BYTES, KIND_COUNT };

struct held {
    struct held *next;
    void *object;
};

struct rig rig;
static struct held *held[KIND_COUNT];
static cl_program shared_program;

/* cmocka does not say that a failure never returns, and the analyser needs to know. */
static _Noreturn void give_up(const char *file, int line)
{
    _fail(file, line);
    abort();
}

void rig_require(cl_int status, const char *call, const char *file, int line)
{
    if (status == CL_SUCCESS)
        return;
    print_error("%s gave %d\n", call, status);
    give_up(file, line);
}

static void *allocate(size_t size)
{
    void *memory = calloc(1, size);
    if (!memory)
        give_up(__FILE__, __LINE__);
    return memory;
}

static void *hold(enum kind kind, void *object)
{
    struct held *item = allocate(sizeof *item);
    *item = (struct held){held[kind], object};
    held[kind] = item;
    return object;
}

static cl_int release(enum kind kind, void *object)
{
    switch (kind) {
    case GATE:
        return clReleaseEvent(object);
    case EVENT:
        return *(cl_event *)object ? clReleaseEvent(*(cl_event *)object) : CL_SUCCESS;
    case QUEUE:
        return clReleaseCommandQueue(object);
    case KERNEL:
        return clReleaseKernel(object);
    case PROGRAM:
        return clReleaseProgram(object);
    case SAMPLER:
        return clReleaseSampler(object);
    case BUFFER:
        return clReleaseMemObject(object);
    case CONTEXT:
        return clReleaseContext(object);
    default:
        free(object);
        return CL_SUCCESS;
    }
}

int rig_open(NO_STATE)
{
    cl_uint count = 0;
    cl_device_id devices[2];
    OK(clGetPlatformIDs(1, &rig.platform, NULL));
    OK(clGetDeviceIDs(rig.platform, CL_DEVICE_TYPE_ALL, 2, devices, &count));
    if (count < 2)
        fail_msg("two devices are needed: use `yoke run -n 2`, or POCL_DEVICES='pthread pthread'");
    rig_open_on(devices[0], devices[1]);
    return 0;
}

void rig_open_on(cl_device_id first, cl_device_id second)
{
    cl_int status;
    rig.devices[0] = first;
    rig.devices[1] = second;
    rig.context = clCreateContext(NULL, 2, rig.devices, NULL, NULL, &status);
    OK(status);
    for (int i = 0; i < 2; i++) {
        size_t bytes = query_uint(of_device, rig.devices[i], CL_DEVICE_MEM_BASE_ADDR_ALIGN) / 8;
        rig.alignment = bytes > rig.alignment ? bytes : rig.alignment;
    }
}

int rig_close(NO_STATE)
{
    if (shared_program)
        OK(clReleaseProgram(shared_program));
    shared_program = NULL;
    OK(clReleaseContext(rig.context));
    return 0;
}

int rig_begin_test(NO_STATE)
{
    for (int i = 0; i < 2; i++)
        rig.queues[i] = rig_queue(i, 0);
    return 0;
}

int rig_end_test(NO_STATE)
{
    for (struct held *gate = held[GATE]; gate; gate = gate->next)
        if (status_of(gate->object) > CL_COMPLETE)
            OK(clSetUserEventStatus(gate->object, CL_COMPLETE));
    /* What clFinish returns after a failed command is left to the implementation. */
    for (struct held *queue = held[QUEUE]; queue; queue = queue->next)
        clFinish(queue->object);
    for (enum kind kind = GATE; kind < KIND_COUNT; kind++) {
        while (held[kind]) {
            struct held item = *held[kind];
            free(held[kind]);
            held[kind] = item.next;
            EXPECT(CL_SUCCESS, release(kind, item.object));
        }
    }
    assert_int_equal(take_missed_expectations(), 0);
    return 0;
}

static uint32_t next_word(uint64_t *state)
{
    *state = *state * UINT64_C(6364136223846793005) + UINT64_C(1442695040888963407);
    return (uint32_t)(*state >> 32);
}

uint64_t next_random(uint64_t *state)
{
    return next_word(state) >> 1;
}

uint64_t first_seed(void)
{
    const char *chosen = getenv("YOKE_TEST_SEED");
    return chosen ? strtoull(chosen, NULL, 10) : 1;
}

uint8_t *rig_bytes(size_t size, uint64_t seed)
{
    uint8_t *bytes = hold(BYTES, allocate(size));
    size_t done = 0;
    for (; size - done >= sizeof(uint32_t); done += sizeof(uint32_t))
        memcpy(bytes + done, &(uint32_t){next_word(&seed)}, sizeof(uint32_t));
    memcpy(bytes + done, &(uint32_t){next_word(&seed)}, size - done);
    return bytes;
}

cl_context rig_context(cl_uint device_count)
{
    cl_int status;
    cl_context context = clCreateContext(NULL, device_count, rig.devices, NULL, NULL, &status);
    OK(status);
    return hold(CONTEXT, context);
}

cl_command_queue rig_queue(int device, cl_command_queue_properties properties)
{
    cl_int status;
    cl_queue_properties list[] = {CL_QUEUE_PROPERTIES, properties, 0};
    cl_command_queue queue = clCreateCommandQueueWithProperties(rig.context, rig.devices[device],
                                                                properties ? list : NULL, &status);
    OK(status);
    return hold(QUEUE, queue);
}

cl_mem rig_buffer(cl_mem_flags flags, size_t size, void *host)
{
    cl_int status;
    cl_mem buffer = clCreateBuffer(rig.context, flags, size, host, &status);
    OK(status);
    return hold(BUFFER, buffer);
}

cl_mem rig_buffer_of(const uint8_t *bytes, size_t size)
{
    return rig_buffer(CL_MEM_READ_WRITE | CL_MEM_COPY_HOST_PTR, size, (void *)bytes);
}

cl_mem rig_sub_buffer(cl_mem parent, cl_mem_flags flags, size_t origin, size_t size)
{
    cl_int status;
    cl_mem buffer = clCreateSubBuffer(parent, flags, CL_BUFFER_CREATE_TYPE_REGION,
                                      &(cl_buffer_region){origin, size}, &status);
    OK(status);
    return hold(BUFFER, buffer);
}

cl_mem rig_keep_image(cl_mem image)
{
    assert_non_null(image);
    return hold(BUFFER, image);
}

cl_sampler rig_sampler(cl_bool normalized, cl_addressing_mode addressing, cl_filter_mode filter)
{
    cl_int status;
    cl_sampler sampler = clCreateSampler(rig.context, normalized, addressing, filter, &status);
    OK(status);
    return hold(SAMPLER, sampler);
}

cl_event rig_gate(void)
{
    cl_int status;
    cl_event gate = clCreateUserEvent(rig.context, &status);
    OK(status);
    return hold(GATE, gate);
}

cl_event *rig_event(void)
{
    return hold(EVENT, hold(BYTES, allocate(sizeof(cl_event))));
}

cl_program rig_program(const char *source)
{
    cl_int status;
    cl_program program = clCreateProgramWithSource(rig.context, 1, &source, NULL, &status);
    OK(status);
    return hold(PROGRAM, program);
}

cl_program rig_keep_program(cl_program program)
{
    assert_non_null(program);
    return hold(PROGRAM, program);
}

cl_program rig_reloaded(cl_program built)
{
    size_t sizes[2];
    cl_int status;
    OK(clGetProgramInfo(built, CL_PROGRAM_BINARY_SIZES, sizeof sizes, sizes, NULL));
    uint8_t *binaries[2] = {rig_bytes(sizes[0], 0), rig_bytes(sizes[1], 0)};
    OK(clGetProgramInfo(built, CL_PROGRAM_BINARIES, sizeof binaries, binaries, NULL));
    cl_program loaded = clCreateProgramWithBinary(rig.context, 2, rig.devices, sizes,
                                                  (const uint8_t **)binaries, NULL, &status);
    OK(status);
    return hold(PROGRAM, loaded);
}

cl_program rig_shared_program(void)
{
    if (!shared_program) {
        cl_int status;
        const char *source = kernels_source;
        shared_program = clCreateProgramWithSource(rig.context, 1, &source, NULL, &status);
        OK(status);
        OK(clBuildProgram(shared_program, 0, NULL, "-cl-kernel-arg-info", NULL, NULL));
    }
    return shared_program;
}

cl_kernel rig_kernel(cl_program program, const char *name)
{
    cl_int status;
    cl_kernel kernel = clCreateKernel(program ? program : rig_shared_program(), name, &status);
    OK(status);
    return hold(KERNEL, kernel);
}

void rig_assert_same(const uint8_t *got, const uint8_t *expected, size_t size, const char *file,
                     int line)
{
    if (size == 0 || memcmp(got, expected, size) == 0)
        return;
    for (size_t i = 0; i < size; i++) {
        if (got[i] != expected[i]) {
            print_error("byte %zu of %zu is %d, not %d\n", i, size, got[i], expected[i]);
            give_up(file, line);
        }
    }
}

void rig_assert_holds(cl_command_queue queue, cl_mem buffer, const uint8_t *expected, size_t size,
                      const char *file, int line)
{
    uint8_t *got = allocate(size);
    rig_require(clEnqueueReadBuffer(queue, buffer, CL_TRUE, 0, size, got, 0, NULL, NULL),
                "clEnqueueReadBuffer", file, line);
    rig_assert_same(got, expected, size, file, line);
    free(got);
}

bool eventually(atomic_int *counter, int value)
{
    for (int waited = 0; waited < 30000 && *counter < value; waited++)
        usleep(1000);
    return *counter == value;
}
