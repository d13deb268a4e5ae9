/* A feature that the devices report as absent is refused with the specified code. A test is
 * skipped on a platform that has its feature. */
#include "expect.h"

/* Skips the test unless both devices answer with zero, or with nothing. */
static void require_absent(cl_device_info name)
{
    for (int device = 0; device < 2; device++) {
        uint8_t answer[KIB] = {0};
        OK(of_device(rig.devices[device], name, sizeof answer, answer, NULL));
        for (size_t i = 0; i < sizeof answer; i++)
            if (answer[i])
                skip();
    }
}

static void expect_unlisted(const char *extension, const char *feature)
{
    for (int device = 0; device < 2; device++) {
        cl_name_version features[128];
        size_t size = 0;
        EXPECT(NULL,
               strstr(query_text(of_device, rig.devices[device], CL_DEVICE_EXTENSIONS), extension));
        OK(of_device(rig.devices[device], CL_DEVICE_OPENCL_C_FEATURES, sizeof features, features,
                     &size));
        for (size_t i = 0; i < size / sizeof *features; i++)
            EXPECT(NULL, strstr(features[i].name, feature));
    }
}

static void intermediate_languages_are_refused(NO_STATE)
{
    require_absent(CL_DEVICE_IL_VERSION);
    cl_uint words[5] = {0x07230203, 0x10000};
    EXPECT(0, query_length(of_device, rig.devices[0], CL_DEVICE_ILS_WITH_VERSION));
    EXPECT(NULL, strstr(query_text(of_device, rig.devices[0], CL_DEVICE_EXTENSIONS),
                        "cl_khr_il_program"));
    EXPECT(0, query_length(of_program, rig_program(";"), CL_PROGRAM_IL));
    EXPECT_REFUSED(CL_INVALID_OPERATION, clCreateProgramWithIL, rig.context, words, sizeof words);
    EXPECT(CL_INVALID_OPERATION, clSetProgramSpecializationConstant(rig_program(";"), 0, 4, words));
}

static void shared_virtual_memory_is_refused(NO_STATE)
{
    require_absent(CL_DEVICE_SVM_CAPABILITIES);
    cl_command_queue queue = rig.queues[0];
    cl_kernel kernel = rig_kernel(NULL, "add");
    void *bytes = rig_bytes(16, 1);
    EXPECT(NULL, clSVMAlloc(rig.context, CL_MEM_READ_WRITE, 16, 0));
    EXPECT(CL_FALSE, query_uint(of_buffer, rig_buffer(0, 8, NULL), CL_MEM_USES_SVM_POINTER));
    EXPECT(CL_INVALID_OPERATION, clEnqueueSVMFree(queue, 1, &bytes, NULL, NULL, 0, NULL, NULL));
    EXPECT(CL_INVALID_OPERATION,
           clEnqueueSVMMemcpy(queue, CL_TRUE, bytes, "from", 4, 0, NULL, NULL));
    EXPECT(CL_INVALID_OPERATION, clEnqueueSVMMemFill(queue, bytes, "x", 1, 4, 0, NULL, NULL));
    EXPECT(CL_INVALID_OPERATION,
           clEnqueueSVMMap(queue, CL_TRUE, CL_MAP_READ, bytes, 4, 0, NULL, NULL));
    EXPECT(CL_INVALID_OPERATION, clEnqueueSVMUnmap(queue, bytes, 0, NULL, NULL));
    EXPECT(CL_INVALID_OPERATION,
           clEnqueueSVMMigrateMem(queue, 1, (const void *[]){bytes}, NULL, 0, 0, NULL, NULL));
    EXPECT(CL_INVALID_OPERATION, clSetKernelArgSVMPointer(kernel, 0, bytes));
    EXPECT(CL_INVALID_OPERATION,
           clSetKernelExecInfo(kernel, CL_KERNEL_EXEC_INFO_SVM_PTRS, sizeof bytes, &bytes));
}

static void pipes_are_refused(NO_STATE)
{
    require_absent(CL_DEVICE_PIPE_SUPPORT);
    expect_unlisted("pipe", "pipes");
    EXPECT(0, query_uint(of_device, rig.devices[0], CL_DEVICE_MAX_PIPE_ARGS));
    EXPECT(0, query_uint(of_device, rig.devices[0], CL_DEVICE_PIPE_MAX_PACKET_SIZE));
    EXPECT_REFUSED(CL_INVALID_OPERATION, clCreatePipe, rig.context, 0, 4, 4, NULL);
    EXPECT(CL_INVALID_MEM_OBJECT,
           clGetPipeInfo(rig_buffer(0, 8, NULL), CL_PIPE_PACKET_SIZE, 0, NULL, &(size_t){0}));
}

static void queues_on_the_device_are_refused(NO_STATE)
{
    require_absent(CL_DEVICE_DEVICE_ENQUEUE_CAPABILITIES);
    cl_queue_properties on_device[] = {
        CL_QUEUE_PROPERTIES, CL_QUEUE_ON_DEVICE | CL_QUEUE_OUT_OF_ORDER_EXEC_MODE_ENABLE, 0};
    expect_unlisted("device_enqueue", "device_enqueue");
    EXPECT(0, query_uint(of_device, rig.devices[0], CL_DEVICE_MAX_ON_DEVICE_QUEUES));
    EXPECT(0, query_ulong(of_device, rig.devices[0], CL_DEVICE_QUEUE_ON_DEVICE_PROPERTIES));
    EXPECT(NULL, query_pointer(of_queue, rig.queues[0], CL_QUEUE_DEVICE_DEFAULT));
    EXPECT(CL_INVALID_COMMAND_QUEUE, of_queue(rig.queues[0], CL_QUEUE_SIZE, 0, NULL, &(size_t){0}));
    EXPECT_REFUSED(CL_INVALID_QUEUE_PROPERTIES, clCreateCommandQueueWithProperties, rig.context,
                   rig.devices[0], on_device);
    EXPECT(CL_INVALID_OPERATION,
           clSetDefaultDeviceCommandQueue(rig.context, rig.devices[0], rig.queues[0]));
}

static void CL_CALLBACK native_function(void *arguments)
{
    (void)arguments;
    abort();
}

static void native_kernels_are_refused(NO_STATE)
{
    if (query_ulong(of_device, rig.devices[0], CL_DEVICE_EXECUTION_CAPABILITIES) &
        CL_EXEC_NATIVE_KERNEL)
        skip();
    EXPECT(CL_INVALID_OPERATION, clEnqueueNativeKernel(rig.queues[0], native_function, NULL, 0, 0,
                                                       NULL, NULL, 0, NULL, NULL));
}

static void sub_group_queries_are_refused(NO_STATE)
{
    require_absent(CL_DEVICE_MAX_NUM_SUB_GROUPS);
    size_t count;
    EXPECT(CL_INVALID_OPERATION, clGetKernelSubGroupInfo(rig_kernel(NULL, "add"), rig.devices[0],
                                                         CL_KERNEL_MAX_NUM_SUB_GROUPS, 0, NULL,
                                                         sizeof count, &count, NULL));
}

int main(int argc, char **argv)
{
    const struct CMUnitTest tests[] = {
        TEST(intermediate_languages_are_refused),
        TEST(shared_virtual_memory_is_refused),
        TEST(pipes_are_refused),
        TEST(queues_on_the_device_are_refused),
        TEST(native_kernels_are_refused),
        TEST(sub_group_queries_are_refused),
    };
    return RUN_TESTS(tests, argc, argv);
}
