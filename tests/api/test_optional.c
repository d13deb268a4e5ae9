/* Features that only some drivers have. A test is skipped unless the first device has its feature.
 */
#include "expect.h"
#include "kernels.h"

#define OP(code, ...)                                                                              \
    (sizeof((cl_uint[]){0, __VA_ARGS__}) / sizeof(cl_uint) << 16 | (code)), __VA_ARGS__

enum { CONSTANT_ID = 7, FIRST_VALUE = 5 };
enum { PUT = 1, CONSTANT, UINT, VOID, POINTER, SIGNATURE, OUT, START, BOUND };

/* kernel void put(global uint *out) { *out = a specialization constant; } */
static const cl_uint MODULE[] = {
    0x07230203,
    0x10000,
    0,
    BOUND,
    0,
    OP(17, 4),
    OP(17, 6),                                  /* Capability Addresses, Kernel */
    OP(14, 2, 2),                               /* MemoryModel Physical64 OpenCL */
    OP(15, 6, PUT, 'p' | 'u' << 8 | 't' << 16), /* EntryPoint Kernel */
    OP(71, CONSTANT, 1, CONSTANT_ID),           /* Decorate SpecId */
    OP(21, UINT, 32, 0),                        /* TypeInt */
    OP(50, UINT, CONSTANT, FIRST_VALUE),        /* SpecConstant */
    OP(19, VOID),                               /* TypeVoid */
    OP(32, POINTER, 5, UINT),                   /* TypePointer CrossWorkgroup */
    OP(33, SIGNATURE, VOID, POINTER),           /* TypeFunction */
    OP(54, VOID, PUT, 0, SIGNATURE),            /* Function */
    OP(55, POINTER, OUT),                       /* FunctionParameter */
    OP(248, START),                             /* Label */
    OP(62, OUT, CONSTANT),                      /* Store */
    1 << 16 | 253,                              /* Return */
    1 << 16 | 56,                               /* FunctionEnd */
};

static void expect_put(cl_program program, cl_uint expected)
{
    cl_int status;
    cl_mem out = rig_buffer(0, sizeof expected, NULL);
    OK(clBuildProgram(program, 1, rig.devices, NULL, NULL, NULL));
    cl_kernel put = clCreateKernel(program, "put", &status);
    OK(status);
    OK(clSetKernelArg(put, 0, sizeof out, &out));
    OK(clEnqueueTask(rig.queues[0], put, 0, NULL, NULL));
    ASSERT_HOLDS(rig.queues[0], out, (uint8_t *)&expected, sizeof expected);
    OK(clReleaseKernel(put));
}

static void il_runs_with_the_constants_that_were_set(NO_STATE)
{
    if (!strstr(query_text(of_device, rig.devices[0], CL_DEVICE_IL_VERSION), "SPIR-V"))
        skip();
    cl_int status;
    cl_uint copy[COUNT_OF(MODULE)];
    cl_program program = clCreateProgramWithIL(rig.context, MODULE, sizeof MODULE, &status);
    OK(status);
    OK(of_program(program, CL_PROGRAM_IL, sizeof copy, copy, NULL));
    assert_memory_equal(copy, MODULE, sizeof MODULE);
    EXPECT_TEXT("", query_text(of_program, program, CL_PROGRAM_SOURCE));
    expect_put(program, FIRST_VALUE);
    OK(clSetProgramSpecializationConstant(program, CONSTANT_ID, 4, &(cl_uint){8}));
    OK(clSetProgramSpecializationConstant(program, CONSTANT_ID, 4, &(cl_uint){9}));
    EXPECT(CL_INVALID_SPEC_ID, clSetProgramSpecializationConstant(program, 1, 4, copy));
    EXPECT(CL_INVALID_VALUE, clSetProgramSpecializationConstant(program, CONSTANT_ID, 2, copy));
    EXPECT(CL_INVALID_PROGRAM, clSetProgramSpecializationConstant(rig_program(";"), 1, 4, copy));
    expect_put(program, 9);
    OK(clReleaseProgram(program));
    EXPECT_REFUSED(CL_INVALID_VALUE, clCreateProgramWithIL, rig.context,
                   "This is not SPIR-V, sorry.", 24);
    EXPECT_REFUSED(CL_INVALID_VALUE, clCreateProgramWithIL, rig.context, NULL, 4);
}

static void listed_built_in_kernels_can_be_made(NO_STATE)
{
    const char *names = query_text(of_device, rig.devices[0], CL_DEVICE_BUILT_IN_KERNELS);
    EXPECT_REFUSED(CL_INVALID_VALUE, clCreateProgramWithBuiltInKernels, rig.context, 1, rig.devices,
                   "no.such.kernel");
    if (!*names)
        return;
    cl_program program = rig_keep_program(
        clCreateProgramWithBuiltInKernels(rig.context, 1, rig.devices, names, NULL));
    EXPECT(strlen(names), strlen(query_text(of_program, program, CL_PROGRAM_KERNEL_NAMES)));
    if (strcmp(names, "put") == 0) /* the one that a shim has */
        expect_put(program, FIRST_VALUE);
}

static size_t ask_of_sub_groups(cl_kernel kernel, cl_kernel_sub_group_info query,
                                const size_t local[2])
{
    size_t answer = 0, size = 0;
    OK(clGetKernelSubGroupInfo(kernel, rig.devices[0], query, 2 * sizeof *local, local,
                               sizeof answer, &answer, &size));
    EXPECT(sizeof answer, size);
    return answer;
}

static void sub_group_queries_agree_with_each_other(NO_STATE)
{
    if (query_uint(of_device, rig.devices[0], CL_DEVICE_MAX_NUM_SUB_GROUPS) == 0)
        skip();
    cl_kernel kernel = rig_kernel(NULL, "add");
    size_t local[2] = {64, 2}, wanted = 2, size = 0;
    EXPECT(128, ask_of_sub_groups(kernel, CL_KERNEL_MAX_SUB_GROUP_SIZE_FOR_NDRANGE, local) *
                    ask_of_sub_groups(kernel, CL_KERNEL_SUB_GROUP_COUNT_FOR_NDRANGE, local));
    OK(clGetKernelSubGroupInfo(kernel, rig.devices[0], CL_KERNEL_LOCAL_SIZE_FOR_SUB_GROUP_COUNT,
                               sizeof wanted, &wanted, sizeof local, local, &size));
    EXPECT(sizeof local, size);
    EXPECT(wanted, ask_of_sub_groups(kernel, CL_KERNEL_SUB_GROUP_COUNT_FOR_NDRANGE, local));
    EXPECT(CL_INVALID_VALUE,
           clGetKernelSubGroupInfo(kernel, rig.devices[0], 1, 0, NULL, sizeof size, &size, NULL));
}

static void a_2d_image_on_a_buffer_keeps_its_pitch(NO_STATE)
{
    size_t pitch =
        4 * (size_t)query_uint(of_device, rig.devices[0], CL_DEVICE_IMAGE_PITCH_ALIGNMENT);
    if (pitch == 0)
        skip();
    pitch *= 4;
    cl_int status;
    uint8_t *model = rig_bytes(3 * pitch, 1);
    cl_mem buffer = rig_buffer_of(model, 3 * pitch);
    cl_image_desc shape = {.image_type = CL_MEM_OBJECT_IMAGE2D,
                           .image_width = 3,
                           .image_height = 3,
                           .image_row_pitch = pitch,
                           .buffer = buffer};
    cl_mem image = clCreateImage(rig.context, 0, &(cl_image_format){CL_RGBA, CL_UNSIGNED_INT8},
                                 &shape, NULL, &status);
    OK(status);
    OK(clEnqueueFillImage(rig.queues[0], image, (cl_uint[]){1, 2, 3, 4}, (size_t[]){2, 1, 0},
                          (size_t[]){1, 1, 1}, 0, NULL, NULL));
    OK(clEnqueueWriteImage(rig.queues[0], image, CL_TRUE, (size_t[]){0, 1, 0}, (size_t[]){1, 2, 1},
                           0, 0, "abcdefgh", 0, NULL, NULL));
    memcpy(model + pitch + 8, (uint8_t[]){1, 2, 3, 4}, 4);
    for (size_t i = 0; i < 8; i++)
        model[(1 + i / 4) * pitch + i % 4] = (uint8_t)('a' + i);
    ASSERT_HOLDS(rig.queues[1], buffer, model, 3 * pitch);
    OK(clReleaseMemObject(image));
}

int main(int argc, char **argv)
{
    const struct CMUnitTest tests[] = {
        TEST(il_runs_with_the_constants_that_were_set),
        TEST(listed_built_in_kernels_can_be_made),
        TEST(sub_group_queries_agree_with_each_other),
        TEST(a_2d_image_on_a_buffer_keeps_its_pitch),
    };
    return RUN_TESTS(tests, argc, argv);
}
