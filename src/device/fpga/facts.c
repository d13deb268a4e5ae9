/* What the device says of itself, and the calls for what it lacks. */
#include "device/fpga/objects.h"

#define VERSION "OpenCL 1.2 Yoke " YOKE_VERSION

enum {
    WORD = sizeof(cl_uint),
    LONG = sizeof(cl_ulong),
    SIZE = sizeof(size_t),
    DOUBLES = CL_FP_DENORM | CL_FP_INF_NAN | CL_FP_ROUND_TO_NEAREST | CL_FP_FMA,
};

static const struct {
    cl_device_info query;
    const char *text;
} TEXTS[] = {
    {CL_DEVICE_NAME, "Yoke FPGA (simulated by Verilator)"},
    {CL_DEVICE_VENDOR, "Yoke"},
    {CL_DRIVER_VERSION, YOKE_VERSION},
    {CL_DEVICE_PROFILE, "FULL_PROFILE"},
    {CL_DEVICE_VERSION, VERSION},
    {CL_DEVICE_OPENCL_C_VERSION, "OpenCL C 1.2"},
    {CL_DEVICE_EXTENSIONS, YK_CIRCUIT_EXTENSIONS},
    {CL_DEVICE_BUILT_IN_KERNELS, ""},
};

static const struct fact {
    cl_device_info first, last; /* which may be 0 */
    size_t size;
    uint64_t number;
} FACTS[] = {
    {CL_DEVICE_TYPE, 0, LONG, CL_DEVICE_TYPE_ACCELERATOR},
    {CL_DEVICE_VENDOR_ID, 0, WORD, 0},
    {CL_DEVICE_MAX_WORK_ITEM_DIMENSIONS, 0, WORD, 3},
    {CL_DEVICE_MAX_WORK_GROUP_SIZE, 0, SIZE, YK_CIRCUIT_MOST_GROUP_ITEMS},
    {CL_DEVICE_PREFERRED_VECTOR_WIDTH_CHAR, CL_DEVICE_PREFERRED_VECTOR_WIDTH_DOUBLE, WORD, 1},
    {CL_DEVICE_NATIVE_VECTOR_WIDTH_CHAR, CL_DEVICE_NATIVE_VECTOR_WIDTH_DOUBLE, WORD, 1},
    {CL_DEVICE_PREFERRED_VECTOR_WIDTH_HALF, 0, WORD, 0},
    {CL_DEVICE_NATIVE_VECTOR_WIDTH_HALF, 0, WORD, 0},
    /* So that a nanosecond of profiling is a cycle. */
    {CL_DEVICE_MAX_CLOCK_FREQUENCY, 0, WORD, 1000},
    {CL_DEVICE_PROFILING_TIMER_RESOLUTION, 0, SIZE, 1},
    {CL_DEVICE_ADDRESS_BITS, 0, WORD, 32},
    {CL_DEVICE_GLOBAL_MEM_SIZE, 0, LONG, 2U << 30},
    {CL_DEVICE_MAX_MEM_ALLOC_SIZE, 0, LONG, YK_BOARD_MOST_BUFFER_BYTES},
    {CL_DEVICE_MAX_CONSTANT_BUFFER_SIZE, 0, LONG, YK_BOARD_MOST_BUFFER_BYTES},
    {CL_DEVICE_MAX_CONSTANT_ARGS, 0, WORD, YK_CIRCUIT_MOST_PARAMETERS},
    {CL_DEVICE_MAX_PARAMETER_SIZE, 0, SIZE, 1024},
    {CL_DEVICE_MEM_BASE_ADDR_ALIGN, 0, WORD, 8 * YK_FPGA_ALIGNMENT},
    {CL_DEVICE_MIN_DATA_TYPE_ALIGN_SIZE, 0, WORD, YK_FPGA_ALIGNMENT},
    {CL_DEVICE_GLOBAL_MEM_CACHE_TYPE, 0, WORD, CL_READ_WRITE_CACHE},
    {CL_DEVICE_GLOBAL_MEM_CACHELINE_SIZE, 0, WORD, YK_CIRCUIT_BUS_BYTES},
    {CL_DEVICE_GLOBAL_MEM_CACHE_SIZE, 0, LONG, YK_CIRCUIT_CACHE_LINES *YK_CIRCUIT_BUS_BYTES},
    {CL_DEVICE_LOCAL_MEM_TYPE, 0, WORD, CL_LOCAL},
    {CL_DEVICE_LOCAL_MEM_SIZE, 0, LONG, YK_CIRCUIT_LOCAL_BYTES},
    {CL_DEVICE_SINGLE_FP_CONFIG, 0, LONG, DOUBLES | CL_FP_CORRECTLY_ROUNDED_DIVIDE_SQRT},
    {CL_DEVICE_DOUBLE_FP_CONFIG, 0, LONG, DOUBLES | CL_FP_ROUND_TO_ZERO | CL_FP_ROUND_TO_INF},
    {CL_DEVICE_IMAGE_SUPPORT, 0, WORD, CL_FALSE},
    {CL_DEVICE_MAX_READ_IMAGE_ARGS, CL_DEVICE_MAX_WRITE_IMAGE_ARGS, WORD, 0},
    {CL_DEVICE_IMAGE2D_MAX_WIDTH, CL_DEVICE_IMAGE3D_MAX_DEPTH, SIZE, 0},
    {CL_DEVICE_IMAGE_MAX_BUFFER_SIZE, CL_DEVICE_IMAGE_MAX_ARRAY_SIZE, SIZE, 0},
    {CL_DEVICE_MAX_SAMPLERS, 0, WORD, 0},
    {CL_DEVICE_ERROR_CORRECTION_SUPPORT, 0, WORD, CL_FALSE},
    {CL_DEVICE_HOST_UNIFIED_MEMORY, 0, WORD, CL_FALSE},
    {CL_DEVICE_ENDIAN_LITTLE, CL_DEVICE_COMPILER_AVAILABLE, WORD, CL_TRUE},
    {CL_DEVICE_LINKER_AVAILABLE, 0, WORD, CL_TRUE},
    {CL_DEVICE_PREFERRED_INTEROP_USER_SYNC, 0, WORD, CL_TRUE},
    {CL_DEVICE_EXECUTION_CAPABILITIES, 0, LONG, CL_EXEC_KERNEL},
    {CL_DEVICE_QUEUE_PROPERTIES, 0, LONG, CL_QUEUE_PROFILING_ENABLE},
    {CL_DEVICE_PRINTF_BUFFER_SIZE, 0, SIZE, 0},
    {CL_DEVICE_PARTITION_MAX_SUB_DEVICES, 0, WORD, 0},
    {CL_DEVICE_PARTITION_PROPERTIES, 0, SIZE, 0},
    {CL_DEVICE_PARTITION_TYPE, 0, 0, 0},
    {CL_DEVICE_PARTITION_AFFINITY_DOMAIN, 0, LONG, 0},
};

static cl_int describe_device(cl_device_id device, cl_device_info query, size_t room, void *value,
                              size_t *size)
{
    (void)device;
    static const size_t ITEMS[] = {YK_CIRCUIT_MOST_GROUP_ITEMS, YK_CIRCUIT_MOST_GROUP_ITEMS,
                                   YK_CIRCUIT_MOST_GROUP_ITEMS};
    struct yk_fpga_reply reply = {room, value, size};
    if (query == CL_DEVICE_MAX_WORK_ITEM_SIZES)
        return yk_fpga_answer(reply, ITEMS, sizeof ITEMS);
    if (query == CL_DEVICE_MAX_COMPUTE_UNITS)
        return yk_fpga_answer_number(reply, yk_fpga_settings.copies, WORD);
    for (size_t i = 0; i < YK_COUNT_OF(TEXTS); i++)
        if (query == TEXTS[i].query)
            return yk_fpga_answer_text(reply, TEXTS[i].text);
    for (const struct fact *it = FACTS; it < FACTS + YK_COUNT_OF(FACTS); it++)
        if (query >= it->first && query <= YK_MAX(it->first, it->last))
            return yk_fpga_answer_number(reply, it->number, it->size);
    return CL_INVALID_VALUE;
}

static cl_int describe_platform(cl_platform_id platform, cl_platform_info query, size_t room,
                                void *value, size_t *size)
{
    (void)platform;
    return yk_fpga_answer_text((struct yk_fpga_reply){room, value, size},
                               query == CL_PLATFORM_VERSION ? VERSION : "");
}

/* The API fixes these parameters. */
// NOLINTBEGIN(misc-unused-parameters)
#pragma GCC diagnostic ignored "-Wunused-parameter"

static cl_context
create_context(const cl_context_properties *properties, cl_uint count, const cl_device_id *devices,
               void(CL_CALLBACK *notify)(const char *, const void *, size_t, void *),
               void *argument, cl_int *status)
{
    return yk_fpga_made(devices[0], CL_SUCCESS, status);
}

static cl_int release_context(cl_context context)
{
    return CL_SUCCESS;
}

static void *find_function(cl_platform_id platform, const char *name)
{
    return NULL;
}

static cl_int divide_device(cl_device_id device, const cl_device_partition_property *properties,
                            cl_uint room, cl_device_id *devices, cl_uint *count)
{
    return CL_INVALID_VALUE;
}

static cl_int list_formats(cl_context context, cl_mem_flags flags, cl_mem_object_type type,
                           cl_uint room, cl_image_format *formats, cl_uint *count)
{
    *count = 0;
    return CL_SUCCESS;
}

static cl_mem create_image(cl_context context, cl_mem_flags flags, const cl_image_format *format,
                           const cl_image_desc *shape, void *memory, cl_int *status)
{
    return yk_fpga_made(NULL, CL_INVALID_OPERATION, status);
}

static cl_sampler create_sampler(cl_context context, cl_bool is_normalised,
                                 cl_addressing_mode addressing, cl_filter_mode filter,
                                 cl_int *status)
{
    return yk_fpga_made(NULL, CL_INVALID_OPERATION, status);
}

static cl_program find_built_in(cl_context context, cl_uint count, const cl_device_id *devices,
                                const char *names, cl_int *status)
{
    return yk_fpga_made(NULL, CL_INVALID_VALUE, status);
}
// NOLINTEND(misc-unused-parameters)

void yk_fpga_offer_device(cl_icd_dispatch *calls)
{
    calls->clGetDeviceInfo = describe_device;
    calls->clGetPlatformInfo = describe_platform;
    calls->clCreateContext = create_context;
    calls->clReleaseContext = release_context;
    calls->clGetExtensionFunctionAddressForPlatform = find_function;
    calls->clCreateSubDevices = divide_device;
    calls->clGetSupportedImageFormats = list_formats;
    calls->clCreateImage = create_image;
    calls->clCreateSampler = create_sampler;
    calls->clCreateProgramWithBuiltInKernels = find_built_in;
}
