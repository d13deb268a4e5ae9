/* What each kind of object says about itself. */
#include "expect.h"
#include "kernels.h"

static void the_platform_describes_itself(NO_STATE)
{
    expect_answers_between(of_platform, rig.platform, CL_PLATFORM_PROFILE,
                           CL_PLATFORM_EXTENSIONS_WITH_VERSION);
    EXPECT_TEXT("FULL_PROFILE", query_text(of_platform, rig.platform, CL_PLATFORM_PROFILE));
    const char *version = query_text(of_platform, rig.platform, CL_PLATFORM_VERSION);
    EXPECT(0, strncmp(version, "OpenCL 3.0 ", 11));
    EXPECT(3, CL_VERSION_MAJOR(query_uint(of_platform, rig.platform, CL_PLATFORM_NUMERIC_VERSION)));
    assert_non_null(
        strstr(query_text(of_platform, rig.platform, CL_PLATFORM_EXTENSIONS), "cl_khr_icd"));
    assert_null(clGetExtensionFunctionAddressForPlatform(rig.platform, "clNoSuchFunction"));
}

static void devices_answer_every_core_query(NO_STATE)
{
    /* The gaps are the numbers of extensions, and reserved ones. */
    static const cl_uint ranges[][2] = {
        {CL_DEVICE_TYPE, CL_DEVICE_DOUBLE_FP_CONFIG},
        {CL_DEVICE_PREFERRED_VECTOR_WIDTH_HALF, CL_DEVICE_NUMERIC_VERSION},
        {CL_DEVICE_EXTENSIONS_WITH_VERSION, CL_DEVICE_GENERIC_ADDRESS_SPACE_SUPPORT},
        {CL_DEVICE_OPENCL_C_FEATURES, CL_DEVICE_LATEST_CONFORMANCE_VERSION_PASSED},
    };
    for (int device = 0; device < 2; device++) {
        for (size_t i = 0; i < COUNT_OF(ranges); i++)
            expect_answers_between(of_device, rig.devices[device], ranges[i][0], ranges[i][1]);
        EXPECT(rig.platform, query_pointer(of_device, rig.devices[device], CL_DEVICE_PLATFORM));
        EXPECT(NULL, query_pointer(of_device, rig.devices[device], CL_DEVICE_PARENT_DEVICE));
        EXPECT(CL_TRUE, query_uint(of_device, rig.devices[device], CL_DEVICE_AVAILABLE));
    }
}

static void both_lists_of_extensions_agree(NO_STATE)
{
    for (int device = 0; device < 2; device++) {
        cl_name_version list[256];
        size_t size = 0, words = 0;
        OK(of_device(rig.devices[device], CL_DEVICE_EXTENSIONS_WITH_VERSION, sizeof list, list,
                     &size));
        const char *text = query_text(of_device, rig.devices[device], CL_DEVICE_EXTENSIONS);
        for (size_t i = 0; i < size / sizeof *list; i++)
            assert_non_null(strstr(text, list[i].name));
        for (const char *at = text; *at; at++)
            words += at[0] != ' ' && (at[1] == ' ' || at[1] == '\0');
        EXPECT(words, size / sizeof *list);
    }
}

static void devices_and_contexts_are_found_by_type(NO_STATE)
{
    cl_uint count = 0;
    cl_int status;
    OK(clGetDeviceIDs(rig.platform, CL_DEVICE_TYPE_DEFAULT, 0, NULL, &count));
    EXPECT(1, count);
    cl_device_type type = query_ulong(of_device, rig.devices[1], CL_DEVICE_TYPE) &
                          ~(cl_device_type)CL_DEVICE_TYPE_DEFAULT;
    OK(clGetDeviceIDs(rig.platform, type, 0, NULL, &count));
    cl_context_properties given[] = {CL_CONTEXT_PLATFORM, (cl_context_properties)rig.platform, 0};
    cl_context_properties kept[3];
    cl_context context = clCreateContextFromType(given, type, NULL, NULL, &status);
    OK(status);
    EXPECT(count, query_uint(of_context, context, CL_CONTEXT_NUM_DEVICES));
    OK(of_context(context, CL_CONTEXT_PROPERTIES, sizeof kept, kept, NULL));
    assert_memory_equal(kept, given, sizeof given);
    OK(clReleaseContext(context));
}

static void a_context_lists_each_device_once(NO_STATE)
{
    cl_int status;
    cl_device_id given[] = {rig.devices[1], rig.devices[1]}, kept[2];
    expect_answers_between(of_context, rig.context, CL_CONTEXT_REFERENCE_COUNT,
                           CL_CONTEXT_NUM_DEVICES);
    EXPECT(0, query_length(of_context, rig.context, CL_CONTEXT_PROPERTIES));
    OK(of_context(rig.context, CL_CONTEXT_DEVICES, sizeof kept, kept, NULL));
    assert_memory_equal(kept, rig.devices, sizeof kept);
    cl_context context = clCreateContext(NULL, 2, given, NULL, NULL, &status);
    OK(status);
    EXPECT(rig.devices[1], query_pointer(of_context, context, CL_CONTEXT_DEVICES));
    OK(clReleaseContext(context));
}

static void a_queue_keeps_its_properties(NO_STATE)
{
    cl_command_queue queue = rig_queue(1, CL_QUEUE_PROFILING_ENABLE);
    cl_queue_properties given[] = {CL_QUEUE_PROPERTIES, CL_QUEUE_PROFILING_ENABLE, 0}, kept[3];
    expect_answers_between(of_queue, queue, CL_QUEUE_CONTEXT, CL_QUEUE_PROPERTIES);
    EXPECT(rig.context, query_pointer(of_queue, queue, CL_QUEUE_CONTEXT));
    EXPECT(rig.devices[1], query_pointer(of_queue, queue, CL_QUEUE_DEVICE));
    EXPECT(CL_QUEUE_PROFILING_ENABLE, query_ulong(of_queue, queue, CL_QUEUE_PROPERTIES));
    OK(of_queue(queue, CL_QUEUE_PROPERTIES_ARRAY, sizeof kept, kept, NULL));
    assert_memory_equal(kept, given, sizeof given);
    EXPECT(0, query_length(of_queue, rig.queues[0], CL_QUEUE_PROPERTIES_ARRAY));
}

static void buffers_and_sub_buffers_describe_themselves(NO_STATE)
{
    size_t size = 4 * rig.alignment;
    uint8_t *host = rig_bytes(size, 1);
    cl_mem_flags flags = CL_MEM_READ_ONLY | CL_MEM_USE_HOST_PTR | CL_MEM_HOST_READ_ONLY;
    cl_mem whole = rig_buffer(flags, size, host), part = rig_sub_buffer(whole, 0, rig.alignment, 5);
    expect_answers_between(of_buffer, whole, CL_MEM_TYPE, CL_MEM_PROPERTIES);
    EXPECT(CL_MEM_OBJECT_BUFFER, query_uint(of_buffer, part, CL_MEM_TYPE));
    EXPECT(flags, query_ulong(of_buffer, whole, CL_MEM_FLAGS));
    EXPECT(flags, query_ulong(of_buffer, part, CL_MEM_FLAGS));
    EXPECT(size, query_size(of_buffer, whole, CL_MEM_SIZE));
    EXPECT(5, query_size(of_buffer, part, CL_MEM_SIZE));
    EXPECT(0, query_size(of_buffer, whole, CL_MEM_OFFSET));
    EXPECT(rig.alignment, query_size(of_buffer, part, CL_MEM_OFFSET));
    EXPECT(host, query_pointer(of_buffer, whole, CL_MEM_HOST_PTR));
    EXPECT(host + rig.alignment, query_pointer(of_buffer, part, CL_MEM_HOST_PTR));
    EXPECT(NULL, query_pointer(of_buffer, rig_buffer_of(host, size), CL_MEM_HOST_PTR));
    EXPECT(NULL, query_pointer(of_buffer, whole, CL_MEM_ASSOCIATED_MEMOBJECT));
    EXPECT(whole, query_pointer(of_buffer, part, CL_MEM_ASSOCIATED_MEMOBJECT));
    EXPECT(rig.context, query_pointer(of_buffer, part, CL_MEM_CONTEXT));
    EXPECT(0, query_length(of_buffer, whole, CL_MEM_PROPERTIES));
}

static void a_buffer_keeps_an_empty_list_of_properties(NO_STATE)
{
    cl_int status;
    cl_mem buffer =
        clCreateBufferWithProperties(rig.context, (cl_mem_properties[]){0}, 0, 8, NULL, &status);
    OK(status);
    EXPECT(0, query_ulong(of_buffer, buffer, CL_MEM_PROPERTIES));
    OK(clReleaseMemObject(buffer));
}

static void a_program_describes_itself(NO_STATE)
{
    cl_program program = rig_shared_program();
    expect_answers_between(of_program, program, CL_PROGRAM_REFERENCE_COUNT, CL_PROGRAM_SOURCE);
    expect_answers_between(of_program, program, CL_PROGRAM_NUM_KERNELS,
                           CL_PROGRAM_SCOPE_GLOBAL_DTORS_PRESENT);
    expect_answers_between(of_build, program, CL_PROGRAM_BUILD_STATUS,
                           CL_PROGRAM_BUILD_GLOBAL_VARIABLE_TOTAL_SIZE);
    EXPECT(rig.context, query_pointer(of_program, program, CL_PROGRAM_CONTEXT));
    EXPECT(2, query_uint(of_program, program, CL_PROGRAM_NUM_DEVICES));
    EXPECT_TEXT(kernels_source, query_text(of_program, program, CL_PROGRAM_SOURCE));
    EXPECT(7, query_size(of_program, program, CL_PROGRAM_NUM_KERNELS));
    EXPECT(strlen("add;add_through_const;mix_in;echo;reverse;locate;say"),
           strlen(query_text(of_program, program, CL_PROGRAM_KERNEL_NAMES)));
    EXPECT(CL_BUILD_SUCCESS, query_uint(of_build, program, CL_PROGRAM_BUILD_STATUS));
    EXPECT(CL_PROGRAM_BINARY_TYPE_EXECUTABLE,
           query_uint(of_build, program, CL_PROGRAM_BINARY_TYPE));
    EXPECT_TEXT("-cl-kernel-arg-info", query_text(of_build, program, CL_PROGRAM_BUILD_OPTIONS));
}

static void a_kernel_describes_itself(NO_STATE)
{
    cl_kernel kernel = rig_kernel(NULL, "reverse");
    size_t required[3];
    expect_answers_between(of_kernel, kernel, CL_KERNEL_FUNCTION_NAME, CL_KERNEL_ATTRIBUTES);
    expect_answers_between(of_work_group, kernel, CL_KERNEL_WORK_GROUP_SIZE,
                           CL_KERNEL_PRIVATE_MEM_SIZE);
    EXPECT_TEXT("reverse", query_text(of_kernel, kernel, CL_KERNEL_FUNCTION_NAME));
    EXPECT(2, query_uint(of_kernel, kernel, CL_KERNEL_NUM_ARGS));
    EXPECT(rig.context, query_pointer(of_kernel, kernel, CL_KERNEL_CONTEXT));
    EXPECT(rig_shared_program(), query_pointer(of_kernel, kernel, CL_KERNEL_PROGRAM));
    OK(of_work_group(kernel, CL_KERNEL_COMPILE_WORK_GROUP_SIZE, sizeof required, required, NULL));
    assert_memory_equal(required, ((size_t[]){GROUP, 1, 1}), sizeof required);
    OK(clSetKernelArg(kernel, 1, 1024, NULL));
    assert_true(query_ulong(of_work_group, kernel, CL_KERNEL_LOCAL_MEM_SIZE) >= 1024);
}

static cl_int of_second_argument(void *kernel, cl_uint name, size_t size, void *value,
                                 size_t *size_ret)
{
    return clGetKernelArgInfo(kernel, 1, name, size, value, size_ret);
}

static void an_argument_describes_itself(NO_STATE)
{
    cl_kernel mix = rig_kernel(NULL, "mix_in"), reverse = rig_kernel(NULL, "reverse");
    getter *get = of_second_argument;
    expect_answers_between(get, mix, CL_KERNEL_ARG_ADDRESS_QUALIFIER, CL_KERNEL_ARG_NAME);
    EXPECT_TEXT("from", query_text(get, mix, CL_KERNEL_ARG_NAME));
    EXPECT_TEXT("uchar*", query_text(get, mix, CL_KERNEL_ARG_TYPE_NAME));
    EXPECT(CL_KERNEL_ARG_TYPE_CONST, query_ulong(get, mix, CL_KERNEL_ARG_TYPE_QUALIFIER));
    EXPECT(CL_KERNEL_ARG_ACCESS_NONE, query_uint(get, mix, CL_KERNEL_ARG_ACCESS_QUALIFIER));
    EXPECT(CL_KERNEL_ARG_ADDRESS_GLOBAL, query_uint(get, mix, CL_KERNEL_ARG_ADDRESS_QUALIFIER));
    EXPECT(CL_KERNEL_ARG_ADDRESS_LOCAL, query_uint(get, reverse, CL_KERNEL_ARG_ADDRESS_QUALIFIER));
}

/* Also releases the event. */
static void expect_command(cl_command_type type, cl_event *event)
{
    OK(clWaitForEvents(1, event));
    expect_answers_between(of_event, *event, CL_EVENT_COMMAND_QUEUE, CL_EVENT_CONTEXT);
    EXPECT(type, query_uint(of_event, *event, CL_EVENT_COMMAND_TYPE));
    EXPECT(rig.queues[1], query_pointer(of_event, *event, CL_EVENT_COMMAND_QUEUE));
    EXPECT(rig.context, query_pointer(of_event, *event, CL_EVENT_CONTEXT));
    EXPECT(CL_COMPLETE, status_of(*event));
    OK(clReleaseEvent(*event));
}

static void an_event_names_its_command(NO_STATE)
{
    cl_command_queue queue = rig.queues[1];
    uint8_t *host = rig_bytes(8, 1);
    cl_mem a = rig_buffer_of(host, 8), b = rig_buffer_of(host, 8);
    size_t zero[3] = {0}, box[3] = {2, 2, 2};
    cl_event event;
    cl_int status;
    OK(clEnqueueReadBuffer(queue, a, CL_TRUE, 0, 8, host, 0, NULL, &event));
    expect_command(CL_COMMAND_READ_BUFFER, &event);
    OK(clEnqueueWriteBuffer(queue, a, CL_FALSE, 0, 8, host, 0, NULL, &event));
    expect_command(CL_COMMAND_WRITE_BUFFER, &event);
    OK(clEnqueueCopyBuffer(queue, a, b, 0, 0, 8, 0, NULL, &event));
    expect_command(CL_COMMAND_COPY_BUFFER, &event);
    OK(clEnqueueFillBuffer(queue, a, host, 1, 0, 8, 0, NULL, &event));
    expect_command(CL_COMMAND_FILL_BUFFER, &event);
    OK(clEnqueueReadBufferRect(queue, a, CL_FALSE, zero, zero, box, 0, 0, 0, 0, host, 0, NULL,
                               &event));
    expect_command(CL_COMMAND_READ_BUFFER_RECT, &event);
    OK(clEnqueueWriteBufferRect(queue, a, CL_TRUE, zero, zero, box, 0, 0, 0, 0, host, 0, NULL,
                                &event));
    expect_command(CL_COMMAND_WRITE_BUFFER_RECT, &event);
    OK(clEnqueueCopyBufferRect(queue, a, b, zero, zero, box, 0, 0, 0, 0, 0, NULL, &event));
    expect_command(CL_COMMAND_COPY_BUFFER_RECT, &event);
    void *map = clEnqueueMapBuffer(queue, a, CL_FALSE, CL_MAP_READ, 0, 8, 0, NULL, &event, &status);
    OK(status);
    expect_command(CL_COMMAND_MAP_BUFFER, &event);
    OK(clEnqueueUnmapMemObject(queue, a, map, 0, NULL, &event));
    expect_command(CL_COMMAND_UNMAP_MEM_OBJECT, &event);
    OK(clEnqueueMigrateMemObjects(queue, 1, &a, 0, 0, NULL, &event));
    expect_command(CL_COMMAND_MIGRATE_MEM_OBJECTS, &event);
    OK(clEnqueueMarkerWithWaitList(queue, 0, NULL, &event));
    expect_command(CL_COMMAND_MARKER, &event);
    OK(clEnqueueBarrierWithWaitList(queue, 0, NULL, &event));
    expect_command(CL_COMMAND_BARRIER, &event);
    OK(launch_add(queue, rig_kernel(NULL, "add"), a, 8, 1, (struct order){.event = &event}));
    expect_command(CL_COMMAND_NDRANGE_KERNEL, &event);
}

static void a_user_event_has_no_queue(NO_STATE)
{
    cl_event gate = rig_gate();
    EXPECT(CL_COMMAND_USER, query_uint(of_event, gate, CL_EVENT_COMMAND_TYPE));
    EXPECT(NULL, query_pointer(of_event, gate, CL_EVENT_COMMAND_QUEUE));
    EXPECT(rig.context, query_pointer(of_event, gate, CL_EVENT_CONTEXT));
    EXPECT(CL_SUBMITTED, status_of(gate));
}

#define EXPECT_COUNTED(get, object, name, retain, release)                                         \
    do {                                                                                           \
        EXPECT(1, query_uint(get, object, name));                                                  \
        OK(retain(object));                                                                        \
        EXPECT(2, query_uint(get, object, name));                                                  \
        OK(release(object));                                                                       \
        EXPECT(1, query_uint(get, object, name));                                                  \
    } while (0)

static void references_are_counted(NO_STATE)
{
    cl_context context = rig_context(1);
    cl_mem buffer = rig_buffer(0, 1, NULL);
    cl_program program = rig_program("kernel void k(void) {}");
    cl_kernel kernel = rig_kernel(NULL, "add");
    cl_event event = rig_gate();
    EXPECT_COUNTED(of_context, context, CL_CONTEXT_REFERENCE_COUNT, clRetainContext,
                   clReleaseContext);
    EXPECT_COUNTED(of_queue, rig.queues[0], CL_QUEUE_REFERENCE_COUNT, clRetainCommandQueue,
                   clReleaseCommandQueue);
    EXPECT_COUNTED(of_buffer, buffer, CL_MEM_REFERENCE_COUNT, clRetainMemObject,
                   clReleaseMemObject);
    EXPECT_COUNTED(of_program, program, CL_PROGRAM_REFERENCE_COUNT, clRetainProgram,
                   clReleaseProgram);
    EXPECT_COUNTED(of_kernel, kernel, CL_KERNEL_REFERENCE_COUNT, clRetainKernel, clReleaseKernel);
    EXPECT_COUNTED(of_event, event, CL_EVENT_REFERENCE_COUNT, clRetainEvent, clReleaseEvent);
    OK(clRetainDevice(rig.devices[0]));
    EXPECT(1, query_uint(of_device, rig.devices[0], CL_DEVICE_REFERENCE_COUNT));
    OK(clReleaseDevice(rig.devices[0]));
}

int main(int argc, char **argv)
{
    const struct CMUnitTest tests[] = {
        TEST(the_platform_describes_itself),
        TEST(devices_answer_every_core_query),
        TEST(both_lists_of_extensions_agree),
        TEST(devices_and_contexts_are_found_by_type),
        TEST(a_context_lists_each_device_once),
        TEST(a_queue_keeps_its_properties),
        TEST(buffers_and_sub_buffers_describe_themselves),
        TEST(a_buffer_keeps_an_empty_list_of_properties),
        TEST(a_program_describes_itself),
        TEST(a_kernel_describes_itself),
        TEST(an_argument_describes_itself),
        TEST(an_event_names_its_command),
        TEST(a_user_event_has_no_queue),
        TEST(references_are_counted),
    };
    return RUN_TESTS(tests, argc, argv);
}
