/* The mock driver's platforms, devices and contexts. */
#include "mock/objects.h"

enum { COMPUTE_UNITS = 4, NVIDIA_VENDOR_ID = 0x10de };

static struct _cl_platform_id {
    const char *name, *version;
    enum mock_device first, last;
} platforms[] = {{"Portable Computing Language", "OpenCL 3.0 mock", MOCK_CPU, MOCK_ODD_CPU},
                 {"Mock", "OpenCL 1.2 mock", MOCK_GPU, MOCK_GPU}};

static struct _cl_device_id roots[MOCK_DEVICE_COUNT] = {
    {{.kind = DEVICE, .references = 1}, MOCK_GPU},
    {{.kind = DEVICE, .references = 1}, MOCK_CPU},
    {{.kind = DEVICE, .references = 1}, MOCK_ODD_CPU}};

cl_int clGetPlatformIDs(cl_uint room, cl_platform_id *ids, cl_uint *count)
{
    *count = YK_COUNT_OF(platforms);
    for (cl_uint i = 0; i < *count && i < room; i++)
        ids[i] = &platforms[i];
    return mock_call_fails() ? CL_OUT_OF_HOST_MEMORY : CL_SUCCESS;
}

cl_int clGetPlatformInfo(cl_platform_id platform, cl_platform_info query, size_t room, void *value,
                         size_t *size_needed)
{
    const char *text = query == CL_PLATFORM_NAME ? platform->name : platform->version;
    return ANSWER_TEXT(text);
}

void *clGetExtensionFunctionAddressForPlatform(cl_platform_id platform, const char *name)
{
    (void)platform, (void)name;
    return NULL;
}

cl_int clGetDeviceIDs(cl_platform_id platform, cl_device_type type, cl_uint room, cl_device_id *ids,
                      cl_uint *count)
{
    (void)type;
    *count = platform->last - platform->first + 1;
    for (cl_uint i = 0; i < *count && i < room; i++)
        ids[i] = &roots[platform->first + i];
    return CL_SUCCESS;
}

cl_int clGetDeviceInfo(cl_device_id device, cl_device_info query, size_t room, void *value,
                       size_t *size_needed)
{
    static const cl_name_version FEATURE = {0, "__opencl_c_pipes"};
    bool is_gpu = ((cl_device_id)mock_check(device, DEVICE))->model == MOCK_GPU;
    switch (query) {
    case CL_DEVICE_TYPE:
        return ANSWER(cl_device_type, is_gpu ? CL_DEVICE_TYPE_GPU : CL_DEVICE_TYPE_CPU);
    case CL_DEVICE_VENDOR_ID:
        return ANSWER(cl_uint, is_gpu ? NVIDIA_VENDOR_ID : 0);
    case CL_DEVICE_HOST_UNIFIED_MEMORY:
        return ANSWER(cl_bool, !is_gpu);
    case CL_DEVICE_GLOBAL_MEM_SIZE:
    case CL_DEVICE_MAX_MEM_ALLOC_SIZE:
        return ANSWER(cl_ulong, 1 << 30);
    case CL_DEVICE_MAX_PARAMETER_SIZE:
        return ANSWER(size_t, 16);
    case CL_DEVICE_OPENCL_C_VERSION:
        return ANSWER_TEXT("OpenCL C 1.2");
    case CL_DEVICE_IL_VERSION:
        return ANSWER_TEXT("SPIR-V_1.0");
    case CL_DEVICE_EXTENSIONS:
        return ANSWER_TEXT("cl_khr_mipmap_image cl_intel_required_subgroup_size");
    case CL_DEVICE_OPENCL_C_FEATURES:
        return mock_answer(&FEATURE, sizeof FEATURE, room, value, size_needed);
    default:
        return CL_INVALID_VALUE;
    }
}

cl_int clCreateSubDevices(cl_device_id device, const cl_device_partition_property *properties,
                          cl_uint room, cl_device_id *ids, cl_uint *count)
{
    cl_uint made = 0;
    if (properties[0] == CL_DEVICE_PARTITION_BY_COUNTS)
        while (properties[made + 1] != CL_DEVICE_PARTITION_BY_COUNTS_LIST_END)
            made++;
    else if (properties[0] == CL_DEVICE_PARTITION_EQUALLY && properties[1] > 0)
        made = (cl_uint)(COMPUTE_UNITS / properties[1]);
    else
        return CL_INVALID_VALUE;
    if (made > COMPUTE_UNITS || (ids && room < made) || mock_call_fails())
        return CL_DEVICE_PARTITION_FAILED;
    for (cl_uint i = 0; ids && i < made; i++) {
        ids[i] = mock_create(DEVICE, sizeof *ids[i], mock_check(device, DEVICE), NULL);
        ids[i]->model = device->model;
    }
    if (count)
        *count = made;
    return CL_SUCCESS;
}

cl_int clReleaseDevice(cl_device_id device)
{
    return mock_release(device, DEVICE);
}

cl_context clCreateContext(const cl_context_properties *properties, cl_uint count,
                           const cl_device_id *devices,
                           void(CL_CALLBACK *notify)(const char *, const void *, size_t, void *),
                           void *user_data, cl_int *status)
{
    (void)properties, (void)count, (void)notify, (void)user_data;
    cl_context context =
        mock_create(CONTEXT, sizeof *context, mock_check(*devices, DEVICE), status);
    if (context)
        context->model = (*devices)->model;
    return context;
}

cl_int clReleaseContext(cl_context context)
{
    return mock_release(context, CONTEXT);
}

cl_sampler clCreateSampler(cl_context context, cl_bool is_normalized, cl_addressing_mode addressing,
                           cl_filter_mode filter, cl_int *status)
{
    (void)is_normalized, (void)filter;
    REQUIRE(addressing >= CL_ADDRESS_NONE && addressing <= CL_ADDRESS_MIRRORED_REPEAT);
    return mock_create(SAMPLER, sizeof(struct mock_object), mock_check(context, CONTEXT), status);
}

cl_int clReleaseSampler(cl_sampler sampler)
{
    return mock_release(sampler, SAMPLER);
}
