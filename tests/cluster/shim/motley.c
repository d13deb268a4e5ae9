/* Three unlike devices. The first is as the driver has it. The second is a GPU of another make that
 * can do less, and whose compiler defines OTHER. The third has no compiler. */
#include "motley.h"
#include "shim.h"

// NOLINTBEGIN(readability-inconsistent-declaration-parameter-name)

static cl_uint place_of(cl_device_id device)
{
    cl_platform_id platform = NULL;
    cl_device_id devices[2] = {NULL};
    REAL(clGetDeviceInfo)(device, CL_DEVICE_PLATFORM, sizeof platform, &platform, NULL);
    clGetDeviceIDs(platform, CL_DEVICE_TYPE_ALL, 2, devices, NULL);
    return device == devices[0] ? 0 : device == devices[1] ? 1 : 2;
}

static cl_int answer_as_other(cl_device_id device, cl_device_info query, size_t room, void *value,
                              size_t *size)
{
    static const size_t SIZES[] = {OTHER_GROUP, OTHER_GROUP, OTHER_DEPTH};
    switch (query) {
    case CL_DEVICE_TYPE:
        return ANSWER(cl_device_type, CL_DEVICE_TYPE_GPU);
    case CL_DEVICE_NAME:
    case CL_DEVICE_VENDOR:
        return ANSWER_TEXT("Other");
    case CL_DEVICE_VERSION:
        return ANSWER_TEXT("OpenCL 1.2 Other");
    case CL_DEVICE_EXTENSIONS:
        return ANSWER_TEXT("cl_nv_device_attribute_query cl_khr_byte_addressable_store");
    case CL_DEVICE_WARP_SIZE_NV:
        return ANSWER(cl_uint, 32);
    case CL_DEVICE_DOUBLE_FP_CONFIG:
        return ANSWER(cl_device_fp_config, 0);
    case CL_DEVICE_MAX_WORK_GROUP_SIZE:
        return ANSWER(size_t, OTHER_GROUP);
    case CL_DEVICE_MAX_WORK_ITEM_SIZES:
        return shim_answer(room, value, size, SIZES, sizeof SIZES);
    case CL_DEVICE_MEM_BASE_ADDR_ALIGN:
        return ANSWER(cl_uint, OTHER_ALIGNMENT * 8);
    case CL_DEVICE_LOCAL_MEM_SIZE:
        return ANSWER(cl_ulong, UINT32_MAX);
    case CL_DEVICE_HOST_UNIFIED_MEMORY:
        return ANSWER(cl_bool, CL_FALSE);
    default:
        return query > CL_DEVICE_PRINTF_BUFFER_SIZE
                   ? CL_INVALID_VALUE
                   : REAL(clGetDeviceInfo)(device, query, room, value, size);
    }
}

cl_int clGetDeviceInfo(cl_device_id device, cl_device_info query, size_t room, void *value,
                       size_t *size)
{
    if (query == CL_DEVICE_GLOBAL_MEM_SIZE || query == CL_DEVICE_MAX_MEM_ALLOC_SIZE)
        return ANSWER(cl_ulong, MOTLEY_MEMORY);
    if (query == CL_DEVICE_MAX_COMPUTE_UNITS)
        return ANSWER(cl_uint, MOTLEY_UNITS);
    if (query == CL_DEVICE_COMPILER_AVAILABLE && place_of(device) == 2)
        return ANSWER(cl_bool, CL_FALSE);
    return place_of(device) == 1 ? answer_as_other(device, query, room, value, size)
                                 : REAL(clGetDeviceInfo)(device, query, room, value, size);
}

/* The first device has only the driver's first two formats, and the second lacks the first. */
cl_int clGetSupportedImageFormats(cl_context context, cl_mem_flags flags, cl_mem_object_type type,
                                  cl_uint room, cl_image_format *formats, cl_uint *count)
{
    cl_device_id device = NULL;
    cl_image_format all[3] = {{0}};
    clGetContextInfo(context, CL_CONTEXT_DEVICES, sizeof device, &device, NULL);
    cl_int status = REAL(clGetSupportedImageFormats)(context, flags, type, 3, all, NULL);
    for (cl_uint i = 0; formats && i < 2 && i < room; i++)
        formats[i] = all[i + (place_of(device) == 1)];
    if (count)
        *count = 2;
    return status;
}

cl_int clBuildProgram(cl_program program, cl_uint count, const cl_device_id *devices,
                      const char *options, void(CL_CALLBACK *notify)(cl_program, void *),
                      void *user_data)
{
    char longer[4096];
    snprintf(longer, sizeof longer, "%s%s", options ? options : "",
             devices && place_of(devices[0]) == 1 ? " -DOTHER" : "");
    return REAL(clBuildProgram)(program, count, devices, longer, notify, user_data);
}

// NOLINTEND(readability-inconsistent-declaration-parameter-name)
