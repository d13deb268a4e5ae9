/* A driver with what Debian's PoCL lacks: a PCI address and a UUID, the same on every node, a
 * feature and an extension that Yoke cannot carry, sub-groups of eight, a built-in kernel, and IL.
 * It takes any SPIR-V for the one module of test_optional.c. */
#include "shim.h"

// NOLINTBEGIN(readability-inconsistent-declaration-parameter-name,misc-unused-parameters)
#pragma GCC diagnostic ignored "-Wunused-parameter"

enum { SUB_GROUP = 8, CONSTANT_ID = 7, BUS_NV = 0x4008, SLOT_NV = 0x4009 };

static cl_uint constant;

cl_int clGetDeviceInfo(cl_device_id device, cl_device_info query, size_t room, void *value,
                       size_t *size)
{
    switch (query) {
    case CL_DEVICE_EXTENSIONS:
        return ANSWER_TEXT(
            "cl_khr_fp64 cl_khr_mipmap_image  cl_khr_pci_bus_info cl_khr_device_uuid "
            "cl_nv_device_attribute_query cl_khr_il_program cl_khr_subgroups");
    case CL_DEVICE_OPENCL_C_FEATURES:
        return ANSWER(cl_name_version, CL_MAKE_VERSION(3, 0, 0), "__opencl_c_pipes");
    case CL_DEVICE_PCI_BUS_INFO_KHR:
        return ANSWER(cl_device_pci_bus_info_khr, 0, 1, 0, 0);
    case CL_DEVICE_UUID_KHR:
    case CL_DRIVER_UUID_KHR:
        return ANSWER_TEXT("0123456789abcde");
    case BUS_NV:
        return ANSWER(cl_uint, 1);
    case SLOT_NV:
        return ANSWER(cl_uint, 0);
    case CL_DEVICE_WARP_SIZE_NV:
    case CL_DEVICE_MAX_NUM_SUB_GROUPS:
        return ANSWER(cl_uint, 32);
    case CL_DEVICE_NON_UNIFORM_WORK_GROUP_SUPPORT: /* though no program is built for it */
        return ANSWER(cl_bool, CL_TRUE);
    case CL_DEVICE_BUILT_IN_KERNELS:
        return ANSWER_TEXT("put");
    case CL_DEVICE_IL_VERSION:
        return ANSWER_TEXT("SPIR-V_1.0");
    default:
        return REAL(clGetDeviceInfo)(device, query, room, value, size);
    }
}

cl_program clCreateProgramWithIL(cl_context context, const void *il, size_t size, cl_int *status)
{
    const char *source = "kernel void put(global uint *out) { *out = CONSTANT; }";
    constant = 5;
    if (size >= 4 && memcmp(il, "\x03\x02\x23\x07", 4) == 0)
        return clCreateProgramWithSource(context, 1, &source, NULL, status);
    *status = CL_INVALID_VALUE;
    return NULL;
}

cl_program clCreateProgramWithBuiltInKernels(cl_context context, cl_uint count,
                                             const cl_device_id *devices, const char *names,
                                             cl_int *status)
{
    /* It takes any name, as Intel's driver does. */
    return clCreateProgramWithIL(context, "\x03\x02\x23\x07", 4, status);
}

cl_int clSetProgramSpecializationConstant(cl_program program, cl_uint id, size_t size,
                                          const void *value)
{
    if (id != CONSTANT_ID || size != sizeof constant)
        return id != CONSTANT_ID ? CL_INVALID_SPEC_ID : CL_INVALID_VALUE;
    memcpy(&constant, value, size);
    return CL_SUCCESS;
}

cl_int clBuildProgram(cl_program program, cl_uint count, const cl_device_id *devices,
                      const char *options, void(CL_CALLBACK *notify)(cl_program, void *),
                      void *user_data)
{
    char longer[4096];
    snprintf(longer, sizeof longer, "-DCONSTANT=%u -Dcl_khr_mipmap_image -D__opencl_c_pipes %s",
             constant, options);
    return REAL(clBuildProgram)(program, count, devices, longer, notify, user_data);
}

cl_int clGetKernelSubGroupInfo(cl_kernel kernel, cl_device_id device,
                               cl_kernel_sub_group_info query, size_t input_size, const void *input,
                               size_t room, void *value, size_t *size)
{
    const size_t *sizes = input;
    size_t items = 1;
    for (size_t i = 0; i < input_size / sizeof *sizes; i++)
        items *= sizes[i];
    if (input && query == CL_KERNEL_MAX_SUB_GROUP_SIZE_FOR_NDRANGE)
        return ANSWER(size_t, SUB_GROUP);
    if (input && query == CL_KERNEL_SUB_GROUP_COUNT_FOR_NDRANGE)
        return ANSWER(size_t, (items + SUB_GROUP - 1) / SUB_GROUP);
    if (input && query == CL_KERNEL_LOCAL_SIZE_FOR_SUB_GROUP_COUNT)
        return shim_answer(room, value, size, (size_t[]){items * SUB_GROUP, 1, 1},
                           room < 3 * sizeof items ? room : 3 * sizeof items);
    return CL_INVALID_VALUE;
}

// NOLINTEND(readability-inconsistent-declaration-parameter-name,misc-unused-parameters)
