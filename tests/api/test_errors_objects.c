/* The codes that the specification names for wrong calls that make, query or change objects. */
#include "expect.h"
#include "kernels.h"

static const cl_bitfield unknown_bit = (cl_bitfield)1 << 62;

static void wrong_searches_for_devices_are_refused(NO_STATE)
{
    cl_device_id device;
    cl_uint count;
    EXPECT(CL_INVALID_DEVICE_TYPE, clGetDeviceIDs(rig.platform, 0, 1, &device, &count));
    EXPECT(CL_INVALID_DEVICE_TYPE, clGetDeviceIDs(rig.platform, 1 << 20, 1, &device, &count));
    EXPECT(CL_INVALID_VALUE, clGetDeviceIDs(rig.platform, CL_DEVICE_TYPE_ALL, 0, &device, &count));
    EXPECT(CL_INVALID_VALUE, clGetDeviceIDs(rig.platform, CL_DEVICE_TYPE_ALL, 1, NULL, NULL));
    EXPECT(CL_DEVICE_NOT_FOUND,
           clGetDeviceIDs(rig.platform, CL_DEVICE_TYPE_CUSTOM, 1, &device, NULL));
}

static void wrong_contexts_are_refused(NO_STATE)
{
    cl_context_properties platform = (cl_context_properties)rig.platform;
    cl_context_properties plain[] = {CL_CONTEXT_PLATFORM, platform, 0};
    cl_context_properties unknown[] = {CL_CONTEXT_PLATFORM, platform, 0x7fff, 1, 0};
    cl_context_properties twice[] = {CL_CONTEXT_PLATFORM, platform, CL_CONTEXT_PLATFORM, platform,
                                     0};
    cl_device_id *devices = rig.devices, half[] = {rig.devices[0], NULL};
    EXPECT_REFUSED(CL_INVALID_PROPERTY, clCreateContext, unknown, 1, devices, NULL, NULL);
    EXPECT_REFUSED(CL_INVALID_PROPERTY, clCreateContext, twice, 1, devices, NULL, NULL);
    EXPECT_REFUSED(CL_INVALID_VALUE, clCreateContext, plain, 0, devices, NULL, NULL);
    EXPECT_REFUSED(CL_INVALID_VALUE, clCreateContext, plain, 1, NULL, NULL, NULL);
    EXPECT_REFUSED(CL_INVALID_VALUE, clCreateContext, plain, 1, devices, NULL, &rig);
    EXPECT_REFUSED(CL_INVALID_DEVICE, clCreateContext, plain, 2, half, NULL, NULL);
    EXPECT_REFUSED(CL_INVALID_PROPERTY, clCreateContextFromType, unknown, CL_DEVICE_TYPE_ALL, NULL,
                   NULL);
    EXPECT_REFUSED(CL_INVALID_VALUE, clCreateContextFromType, plain, CL_DEVICE_TYPE_ALL, NULL,
                   &rig);
    EXPECT_REFUSED(CL_INVALID_DEVICE_TYPE, clCreateContextFromType, plain, 0, NULL, NULL);
    EXPECT_REFUSED(CL_DEVICE_NOT_FOUND, clCreateContextFromType, plain, CL_DEVICE_TYPE_CUSTOM, NULL,
                   NULL);
    EXPECT(CL_INVALID_VALUE, clSetContextDestructorCallback(rig.context, NULL, NULL));
}

static void wrong_queues_are_refused(NO_STATE)
{
    static const cl_queue_properties invalid[][3] = {
        {0x7fff, 1, 0},
        {CL_QUEUE_PROPERTIES, (cl_bitfield)1 << 62, 0},
        {CL_QUEUE_PROPERTIES, CL_QUEUE_ON_DEVICE_DEFAULT, 0},
        {CL_QUEUE_SIZE, 4096, 0},
    };
    cl_device_id device = rig.devices[1];
    EXPECT_REFUSED(CL_INVALID_DEVICE, clCreateCommandQueue, rig_context(1), device, 0);
    EXPECT_REFUSED(CL_INVALID_DEVICE, clCreateCommandQueueWithProperties, rig_context(1), device,
                   NULL);
    EXPECT_REFUSED(CL_INVALID_DEVICE, clCreateCommandQueueWithProperties, rig.context, NULL, NULL);
    EXPECT_REFUSED(CL_INVALID_VALUE, clCreateCommandQueue, rig.context, device, unknown_bit);
    for (size_t i = 0; i < COUNT_OF(invalid); i++)
        EXPECT_REFUSED(CL_INVALID_VALUE, clCreateCommandQueueWithProperties, rig.context, device,
                       invalid[i]);
}

static void wrong_buffers_are_refused(NO_STATE)
{
    cl_context context = rig.context;
    char host[8];
    size_t most = 0;
    for (int i = 0; i < 2; i++) {
        size_t limit = query_ulong(of_device, rig.devices[i], CL_DEVICE_MAX_MEM_ALLOC_SIZE);
        most = limit > most ? limit : most;
    }
    EXPECT_REFUSED(CL_INVALID_VALUE, clCreateBuffer, context, unknown_bit, 8, NULL);
    EXPECT_REFUSED(CL_INVALID_VALUE, clCreateBuffer, context, CL_MEM_READ_ONLY | CL_MEM_WRITE_ONLY,
                   8, NULL);
    EXPECT_REFUSED(CL_INVALID_VALUE, clCreateBuffer, context, CL_MEM_READ_ONLY | CL_MEM_READ_WRITE,
                   8, NULL);
    EXPECT_REFUSED(CL_INVALID_VALUE, clCreateBuffer, context,
                   CL_MEM_HOST_READ_ONLY | CL_MEM_HOST_NO_ACCESS, 8, NULL);
    EXPECT_REFUSED(CL_INVALID_VALUE, clCreateBuffer, context,
                   CL_MEM_USE_HOST_PTR | CL_MEM_ALLOC_HOST_PTR, 8, host);
    EXPECT_REFUSED(CL_INVALID_VALUE, clCreateBuffer, context,
                   CL_MEM_USE_HOST_PTR | CL_MEM_COPY_HOST_PTR, 8, host);
    EXPECT_REFUSED(CL_INVALID_BUFFER_SIZE, clCreateBuffer, context, 0, 0, NULL);
    if (!strstr(query_text(of_device, rig.devices[0], CL_DEVICE_VENDOR), "NVIDIA")) /* takes more */
        EXPECT_REFUSED(CL_INVALID_BUFFER_SIZE, clCreateBuffer, context, 0, most + 1, NULL);
    EXPECT_REFUSED(CL_INVALID_HOST_PTR, clCreateBuffer, context, 0, 8, host);
    EXPECT_REFUSED(CL_INVALID_HOST_PTR, clCreateBuffer, context, CL_MEM_USE_HOST_PTR, 8, NULL);
    EXPECT_REFUSED(CL_INVALID_HOST_PTR, clCreateBuffer, context, CL_MEM_COPY_HOST_PTR, 8, NULL);
    EXPECT_REFUSED(CL_INVALID_PROPERTY, clCreateBufferWithProperties, context,
                   (cl_mem_properties[]){0x7fff, 1, 0}, 0, 8, NULL);
    EXPECT(CL_INVALID_VALUE, clSetMemObjectDestructorCallback(rig_buffer(0, 8, NULL), NULL, NULL));
    assert_null(clCreateBuffer(context, 0, 0, NULL, NULL));
}

static cl_mem cut(cl_mem parent, cl_mem_flags flags, size_t origin, size_t size, cl_int *status)
{
    return clCreateSubBuffer(parent, flags, CL_BUFFER_CREATE_TYPE_REGION,
                             &(cl_buffer_region){origin, size}, status);
}

static void wrong_sub_buffers_are_refused(NO_STATE)
{
    static const cl_mem_flags clashes[][2] = {
        {CL_MEM_WRITE_ONLY, CL_MEM_READ_WRITE},
        {CL_MEM_WRITE_ONLY, CL_MEM_READ_ONLY},
        {CL_MEM_READ_ONLY, CL_MEM_READ_WRITE},
        {CL_MEM_READ_ONLY, CL_MEM_WRITE_ONLY},
        {CL_MEM_HOST_WRITE_ONLY, CL_MEM_HOST_READ_ONLY},
        {CL_MEM_HOST_READ_ONLY, CL_MEM_HOST_WRITE_ONLY},
        {CL_MEM_HOST_NO_ACCESS, CL_MEM_HOST_READ_ONLY},
        {CL_MEM_HOST_NO_ACCESS, CL_MEM_HOST_WRITE_ONLY},
        {0, CL_MEM_USE_HOST_PTR},
        {0, CL_MEM_ALLOC_HOST_PTR},
        {0, CL_MEM_COPY_HOST_PTR},
    };
    size_t step = rig.alignment;
    cl_mem parent = rig_buffer(0, 2 * step, NULL);
    for (size_t i = 0; i < COUNT_OF(clashes); i++)
        EXPECT_REFUSED(CL_INVALID_VALUE, cut, rig_buffer(clashes[i][0], 8, NULL), clashes[i][1], 0,
                       8);
    EXPECT_REFUSED(CL_INVALID_MEM_OBJECT, cut, rig_sub_buffer(parent, 0, 0, 8), 0, 0, 4);
    EXPECT_REFUSED(CL_INVALID_VALUE, cut, parent, 0, step, step + 1);
    EXPECT_REFUSED(CL_INVALID_VALUE, cut, parent, 0, step, SIZE_MAX);
    EXPECT_REFUSED(CL_INVALID_BUFFER_SIZE, cut, parent, 0, 0, 0);
    EXPECT_REFUSED(CL_MISALIGNED_SUB_BUFFER_OFFSET, cut, parent, 0, 1, 8);
    EXPECT_REFUSED(CL_INVALID_VALUE, clCreateSubBuffer, parent, 0, 0x7fff,
                   &(cl_buffer_region){0, 8});
    EXPECT_REFUSED(CL_INVALID_VALUE, clCreateSubBuffer, parent, 0, CL_BUFFER_CREATE_TYPE_REGION,
                   NULL);
}

static void wrong_programs_and_builds_are_refused(NO_STATE)
{
    const char *source = "kernel void k(void) {}", *none = NULL;
    cl_program program = rig_program(source);
    cl_device_id *devices = rig.devices;
    size_t size;
    EXPECT_REFUSED(CL_INVALID_VALUE, clCreateProgramWithSource, rig.context, 0, &source, NULL);
    EXPECT_REFUSED(CL_INVALID_VALUE, clCreateProgramWithSource, rig.context, 1, NULL, NULL);
    EXPECT_REFUSED(CL_INVALID_VALUE, clCreateProgramWithSource, rig.context, 1, &none, NULL);
    EXPECT_REFUSED(CL_INVALID_VALUE, clCreateProgramWithBuiltInKernels, rig.context, 1, devices,
                   "no_such_kernel");
    EXPECT(CL_INVALID_PROGRAM_EXECUTABLE,
           of_program(program, CL_PROGRAM_NUM_KERNELS, sizeof size, &size, NULL));
    EXPECT(CL_INVALID_PROGRAM_EXECUTABLE,
           of_program(program, CL_PROGRAM_KERNEL_NAMES, 0, NULL, &size));
    EXPECT(CL_INVALID_PROGRAM_EXECUTABLE,
           clCreateKernelsInProgram(program, 0, NULL, &(cl_uint){0}));
    EXPECT_REFUSED(CL_INVALID_PROGRAM_EXECUTABLE, clCreateKernel, program, "k");
    EXPECT(CL_INVALID_VALUE, clBuildProgram(program, 1, NULL, NULL, NULL, NULL));
    EXPECT(CL_INVALID_VALUE, clBuildProgram(program, 0, devices, NULL, NULL, NULL));
    EXPECT(CL_INVALID_VALUE, clBuildProgram(program, 0, NULL, NULL, NULL, &rig));
    EXPECT(CL_INVALID_BUILD_OPTIONS,
           clBuildProgram(program, 0, NULL, "-cl-no-such-option", NULL, NULL));
    assert_non_null(rig_kernel(NULL, "add"));
    EXPECT(CL_INVALID_OPERATION, clBuildProgram(rig_shared_program(), 0, NULL, NULL, NULL, NULL));
    EXPECT(CL_INVALID_OPERATION,
           clCompileProgram(rig_shared_program(), 0, NULL, NULL, 0, NULL, NULL, NULL, NULL));
}

static void wrong_binaries_are_refused(NO_STATE)
{
    const unsigned char *junk = rig_bytes(64, 1), *none = NULL;
    size_t size = 64, zero = 0;
    cl_int each = CL_SUCCESS;
    cl_device_id *devices = rig.devices;
    EXPECT_REFUSED(CL_INVALID_VALUE, clCreateProgramWithBinary, rig.context, 0, devices, &size,
                   &junk, NULL);
    EXPECT_REFUSED(CL_INVALID_VALUE, clCreateProgramWithBinary, rig.context, 1, devices, NULL,
                   &junk, NULL);
    EXPECT_REFUSED(CL_INVALID_VALUE, clCreateProgramWithBinary, rig.context, 1, devices, &zero,
                   &junk, NULL);
    EXPECT_REFUSED(CL_INVALID_VALUE, clCreateProgramWithBinary, rig.context, 1, devices, &size,
                   &none, NULL);
    EXPECT_REFUSED(CL_INVALID_DEVICE, clCreateProgramWithBinary, rig_context(1), 1, devices + 1,
                   &size, &junk, NULL);
    EXPECT_REFUSED(CL_INVALID_BINARY, clCreateProgramWithBinary, rig.context, 1, devices, &size,
                   &junk, &each);
    EXPECT(CL_INVALID_BINARY, each);
}

static void a_device_outside_the_program_is_refused(NO_STATE)
{
    const char *source = "kernel void k(void) {}";
    cl_int status;
    cl_device_id stranger = rig.devices[1];
    cl_context context = rig_context(1);
    cl_program program = clCreateProgramWithSource(context, 1, &source, NULL, &status);
    OK(status);
    EXPECT(CL_INVALID_DEVICE,
           clGetProgramBuildInfo(program, stranger, CL_PROGRAM_BUILD_LOG, 0, NULL, &(size_t){0}));
    EXPECT(CL_INVALID_DEVICE, clBuildProgram(program, 1, &stranger, NULL, NULL, NULL));
    EXPECT(CL_INVALID_DEVICE,
           clCompileProgram(program, 1, &stranger, NULL, 0, NULL, NULL, NULL, NULL));
    EXPECT_REFUSED(CL_INVALID_DEVICE, clLinkProgram, context, 1, &stranger, NULL, 1, &program, NULL,
                   NULL);
    OK(clReleaseProgram(program));
}

static void wrong_compilations_and_links_are_refused(NO_STATE)
{
    cl_program program = rig_program("kernel void k(void) {}"), none = NULL;
    cl_context context = rig.context;
    const char *name = "a.h";
    EXPECT(CL_INVALID_VALUE, clCompileProgram(program, 1, NULL, NULL, 0, NULL, NULL, NULL, NULL));
    EXPECT(CL_INVALID_VALUE, clCompileProgram(program, 0, NULL, NULL, 1, NULL, &name, NULL, NULL));
    EXPECT(CL_INVALID_VALUE,
           clCompileProgram(program, 0, NULL, NULL, 1, &program, NULL, NULL, NULL));
    EXPECT(CL_INVALID_VALUE,
           clCompileProgram(program, 0, NULL, NULL, 0, &program, &name, NULL, NULL));
    EXPECT(CL_INVALID_VALUE, clCompileProgram(program, 0, NULL, NULL, 0, NULL, NULL, NULL, &rig));
    EXPECT(CL_INVALID_COMPILER_OPTIONS,
           clCompileProgram(program, 0, NULL, "-cl-no-such-option", 0, NULL, NULL, NULL, NULL));
    OK(clCompileProgram(program, 0, NULL, NULL, 0, NULL, NULL, NULL, NULL));
    EXPECT_REFUSED(CL_INVALID_PROGRAM_EXECUTABLE, clCreateKernel, program, "k");
    EXPECT_REFUSED(CL_INVALID_VALUE, clLinkProgram, context, 0, NULL, NULL, 0, &program, NULL,
                   NULL);
    EXPECT_REFUSED(CL_INVALID_VALUE, clLinkProgram, context, 0, NULL, NULL, 1, NULL, NULL, NULL);
    EXPECT_REFUSED(CL_INVALID_VALUE, clLinkProgram, context, 1, NULL, NULL, 1, &program, NULL,
                   NULL);
    EXPECT_REFUSED(CL_INVALID_VALUE, clLinkProgram, context, 0, NULL, NULL, 1, &program, NULL,
                   &rig);
    EXPECT_REFUSED(CL_INVALID_PROGRAM, clLinkProgram, context, 0, NULL, NULL, 1, &none, NULL, NULL);
    cl_program mixed[] = {program, rig_program("void never_compiled(void) {}")};
    EXPECT_REFUSED(CL_INVALID_OPERATION, clLinkProgram, context, 0, NULL, NULL, 2, mixed, NULL,
                   NULL);
    EXPECT_REFUSED(CL_INVALID_LINKER_OPTIONS, clLinkProgram, context, 0, NULL, "-cl-no-such-option",
                   1, &program, NULL, NULL);
}

static void wrong_kernels_and_arguments_are_refused(NO_STATE)
{
    cl_program program = rig_shared_program();
    cl_kernel echo = rig_kernel(NULL, "echo"), reverse = rig_kernel(NULL, "reverse"), one;
    cl_mem buffer = rig_buffer(0, 8, NULL);
    cl_long16 value = {{0}};
    size_t size;
    EXPECT_REFUSED(CL_INVALID_KERNEL_NAME, clCreateKernel, program, "ad");
    EXPECT_REFUSED(CL_INVALID_VALUE, clCreateKernel, program, NULL);
    EXPECT(CL_INVALID_VALUE, clCreateKernelsInProgram(program, 1, &one, NULL));
    EXPECT(CL_INVALID_ARG_INDEX, clSetKernelArg(echo, 8, sizeof buffer, &buffer));
    EXPECT(CL_INVALID_ARG_SIZE, clSetKernelArg(echo, 0, 4, &buffer));
    EXPECT(CL_INVALID_ARG_SIZE, clSetKernelArg(echo, 1, 4, &value));
    EXPECT(CL_INVALID_ARG_SIZE, clSetKernelArg(echo, 1, 0, &value));
    EXPECT(CL_INVALID_ARG_SIZE, clSetKernelArg(echo, 3, 8, &value));
    EXPECT(CL_INVALID_ARG_SIZE, clSetKernelArg(echo, 4, 8, &value));
    EXPECT(CL_INVALID_ARG_SIZE, clSetKernelArg(echo, 5, 4, &value));
    EXPECT(CL_INVALID_ARG_VALUE, clSetKernelArg(echo, 5, 8, NULL));
    EXPECT(CL_INVALID_ARG_VALUE, clSetKernelArg(reverse, 1, 8, &value));
    EXPECT(CL_INVALID_ARG_INDEX, clGetKernelArgInfo(echo, 8, CL_KERNEL_ARG_NAME, 0, NULL, &size));
    EXPECT(CL_INVALID_DEVICE, clGetKernelWorkGroupInfo(echo, NULL, CL_KERNEL_WORK_GROUP_SIZE,
                                                       sizeof size, &size, NULL));
    EXPECT(CL_INVALID_VALUE,
           of_work_group(echo, CL_KERNEL_GLOBAL_WORK_SIZE, sizeof value, &value, NULL));
}

static void CL_CALLBACK never_called(cl_event event, cl_int status, void *data)
{
    (void)event, (void)status, (void)data;
    abort();
}

static void wrong_uses_of_events_are_refused(NO_STATE)
{
    cl_event gate = rig_gate(), *plain = rig_event(), *timed = rig_event();
    cl_ulong time;
    cl_int unavailable = CL_PROFILING_INFO_NOT_AVAILABLE;
    OK(clEnqueueMarkerWithWaitList(rig.queues[0], 0, NULL, plain));
    OK(clEnqueueMarkerWithWaitList(rig_queue(0, CL_QUEUE_PROFILING_ENABLE), 1, &gate, timed));
    OK(clWaitForEvents(1, plain));
    EXPECT(unavailable, of_profile(*plain, CL_PROFILING_COMMAND_END, sizeof time, &time, NULL));
    EXPECT(unavailable, of_profile(*timed, CL_PROFILING_COMMAND_END, sizeof time, &time, NULL));
    EXPECT(CL_INVALID_VALUE, clWaitForEvents(0, plain));
    EXPECT(CL_INVALID_VALUE, clWaitForEvents(1, NULL));
    EXPECT(CL_INVALID_EVENT, clWaitForEvents(2, (cl_event[]){*plain, NULL}));
    EXPECT(CL_INVALID_VALUE, clSetEventCallback(gate, CL_COMPLETE, NULL, NULL));
    EXPECT(CL_INVALID_VALUE, clSetEventCallback(gate, CL_QUEUED, never_called, NULL));
    EXPECT(CL_INVALID_EVENT, clSetUserEventStatus(*plain, CL_COMPLETE));
    EXPECT(CL_INVALID_VALUE, clSetUserEventStatus(gate, CL_RUNNING));
    OK(clSetUserEventStatus(gate, CL_COMPLETE));
    EXPECT(CL_INVALID_OPERATION, clSetUserEventStatus(gate, -1));
    EXPECT(unavailable, of_profile(gate, CL_PROFILING_COMMAND_END, sizeof time, &time, NULL));
}

/* The loader passes such a handle on, since every kind begins with the same dispatch table. */
static void a_handle_of_another_kind_is_refused(NO_STATE)
{
    void *buffer = rig_buffer(0, 8, NULL), *event = rig_gate();
    const char *source = "";
    size_t size;
    EXPECT(CL_INVALID_DEVICE, of_device(buffer, CL_DEVICE_NAME, 0, NULL, &size));
    EXPECT(CL_INVALID_CONTEXT, of_context(buffer, CL_CONTEXT_DEVICES, 0, NULL, &size));
    EXPECT(CL_INVALID_COMMAND_QUEUE, of_queue(buffer, CL_QUEUE_DEVICE, 0, NULL, &size));
    EXPECT(CL_INVALID_MEM_OBJECT, of_buffer(event, CL_MEM_SIZE, 0, NULL, &size));
    EXPECT(CL_INVALID_PROGRAM, of_program(buffer, CL_PROGRAM_CONTEXT, 0, NULL, &size));
    EXPECT(CL_INVALID_KERNEL, of_kernel(buffer, CL_KERNEL_CONTEXT, 0, NULL, &size));
    EXPECT(CL_INVALID_EVENT, of_event(buffer, CL_EVENT_CONTEXT, 0, NULL, &size));
    /* Going on would wreck a platform that does not tell the kinds apart. */
    assert_int_equal(take_missed_expectations(), 0);
    EXPECT(CL_INVALID_DEVICE, clRetainDevice(buffer));
    EXPECT(CL_INVALID_CONTEXT, clReleaseContext(buffer));
    EXPECT(CL_INVALID_COMMAND_QUEUE, clReleaseCommandQueue(buffer));
    EXPECT(CL_INVALID_MEM_OBJECT, clReleaseMemObject(event));
    EXPECT(CL_INVALID_PROGRAM, clReleaseProgram(buffer));
    EXPECT(CL_INVALID_KERNEL, clReleaseKernel(buffer));
    EXPECT(CL_INVALID_EVENT, clReleaseEvent(buffer));
    EXPECT(CL_INVALID_COMMAND_QUEUE, clFinish(buffer));
    EXPECT(CL_INVALID_COMMAND_QUEUE, clFlush(buffer));
    EXPECT(CL_INVALID_PROGRAM, clBuildProgram(buffer, 0, NULL, NULL, NULL, NULL));
    EXPECT(CL_INVALID_KERNEL, clSetKernelArg(buffer, 0, sizeof size, &size));
    EXPECT(CL_INVALID_MEM_OBJECT, clSetKernelArg(rig_kernel(NULL, "add"), 0, sizeof event, &event));
    EXPECT(CL_INVALID_KERNEL, launch(rig.queues[0], buffer, 1, UNORDERED));
    EXPECT(CL_INVALID_COMMAND_QUEUE,
           clEnqueueReadBuffer(buffer, buffer, CL_TRUE, 0, 8, &size, 0, NULL, NULL));
    EXPECT(CL_INVALID_MEM_OBJECT,
           clEnqueueReadBuffer(rig.queues[0], event, CL_TRUE, 0, 8, &size, 0, NULL, NULL));
    EXPECT(CL_INVALID_EVENT_WAIT_LIST,
           clEnqueueMarkerWithWaitList(rig.queues[0], 1, (cl_event[]){buffer}, NULL));
    EXPECT_REFUSED(CL_INVALID_CONTEXT, clCreateBuffer, buffer, 0, 8, NULL);
    EXPECT_REFUSED(CL_INVALID_CONTEXT, clCreateUserEvent, buffer);
    EXPECT_REFUSED(CL_INVALID_CONTEXT, clCreateCommandQueue, buffer, rig.devices[0], 0);
    EXPECT_REFUSED(CL_INVALID_CONTEXT, clCreateProgramWithSource, buffer, 1, &source, NULL);
    EXPECT_REFUSED(CL_INVALID_PROGRAM, clCreateKernel, buffer, "add");
    EXPECT_REFUSED(CL_INVALID_KERNEL, clCloneKernel, buffer);
}

int main(int argc, char **argv)
{
    const struct CMUnitTest tests[] = {
        TEST(wrong_searches_for_devices_are_refused),
        TEST(wrong_contexts_are_refused),
        TEST(wrong_queues_are_refused),
        TEST(wrong_buffers_are_refused),
        TEST(wrong_sub_buffers_are_refused),
        TEST(wrong_programs_and_builds_are_refused),
        TEST(wrong_binaries_are_refused),
        TEST(a_device_outside_the_program_is_refused),
        TEST(wrong_compilations_and_links_are_refused),
        TEST(wrong_kernels_and_arguments_are_refused),
        TEST(wrong_uses_of_events_are_refused),
        TEST(a_handle_of_another_kind_is_refused),
    };
    return RUN_TESTS(tests, argc, argv);
}
