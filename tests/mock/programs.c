/* The mock driver's programs and kernels. */
#include "mock/objects.h"

struct _cl_program {
    struct mock_object object;
    bool is_faulty, prints, has_metadata, is_built;
};

struct parameter {
    const char *type;
    cl_kernel_arg_address_qualifier address;
    cl_kernel_arg_access_qualifier access;
    enum mock_kind object; /* 0 for a value or local memory */
};

static const struct {
    cl_uint count;
    struct parameter parameters[MOCK_MAX_ARGUMENTS];
} KERNELS[MOCK_KERNEL_COUNT] = {
    [MOCK_KERNEL_OF_BUFFERS] =
        {4,
         {{"int*", CL_KERNEL_ARG_ADDRESS_GLOBAL, CL_KERNEL_ARG_ACCESS_NONE, MEMORY},
          {"int*", CL_KERNEL_ARG_ADDRESS_CONSTANT, CL_KERNEL_ARG_ACCESS_NONE, MEMORY},
          {"int*", CL_KERNEL_ARG_ADDRESS_LOCAL, CL_KERNEL_ARG_ACCESS_NONE, 0},
          {"long", CL_KERNEL_ARG_ADDRESS_PRIVATE, CL_KERNEL_ARG_ACCESS_NONE, 0}}},
    [MOCK_KERNEL_OF_IMAGES] =
        {4,
         {{"image2d_t", CL_KERNEL_ARG_ADDRESS_GLOBAL, CL_KERNEL_ARG_ACCESS_READ_ONLY, MEMORY},
          {"image2d_t", CL_KERNEL_ARG_ADDRESS_GLOBAL, CL_KERNEL_ARG_ACCESS_WRITE_ONLY, MEMORY},
          {"sampler_t", CL_KERNEL_ARG_ADDRESS_PRIVATE, CL_KERNEL_ARG_ACCESS_NONE, SAMPLER},
          {"int*", CL_KERNEL_ARG_ADDRESS_GLOBAL, CL_KERNEL_ARG_ACCESS_NONE, MEMORY}}},
};

struct _cl_kernel {
    struct mock_object object;
    cl_program program;
    enum mock_kernel which;
    cl_mem arguments[MOCK_MAX_ARGUMENTS]; /* not held, as the specification allows */
};

static cl_program create(cl_context context, const void *text, size_t size, cl_int *status)
{
    cl_program program =
        mock_create(PROGRAM, sizeof *program, mock_check(context, CONTEXT), status);
    if (program) {
        program->is_faulty = memmem(text, size, "error", strlen("error"));
        program->prints = memmem(text, size, "printf", strlen("printf"));
    }
    return program;
}

cl_program clCreateProgramWithSource(cl_context context, cl_uint count, const char **texts,
                                     const size_t *sizes, cl_int *status)
{
    REQUIRE(count == 1);
    return create(context, *texts, *sizes, status);
}

cl_program clCreateProgramWithIL(cl_context context, const void *text, size_t size, cl_int *status)
{
    return create(context, text, size, status);
}

cl_program clCreateProgramWithBinary(cl_context context, cl_uint count, const cl_device_id *devices,
                                     const size_t *sizes, const unsigned char **binaries,
                                     cl_int *statuses, cl_int *status)
{
    REQUIRE(count == 1 && mock_check(*devices, DEVICE) && !statuses);
    return create(context, *binaries, *sizes, status);
}

cl_program clCreateProgramWithBuiltInKernels(cl_context context, cl_uint count,
                                             const cl_device_id *devices, const char *names,
                                             cl_int *status)
{
    REQUIRE(count == 1 && mock_check(*devices, DEVICE));
    return create(context, names, strlen(names), status);
}

cl_int clSetProgramSpecializationConstant(cl_program program, cl_uint id, size_t size,
                                          const void *value)
{
    mock_check(program, PROGRAM);
    free(yk_duplicate(value, size));
    return id < 4 ? CL_SUCCESS : CL_INVALID_SPEC_ID;
}

cl_int clBuildProgram(cl_program program, cl_uint count, const cl_device_id *devices,
                      const char *options, void(CL_CALLBACK *notify)(cl_program, void *),
                      void *user_data)
{
    REQUIRE(mock_check(program, PROGRAM) && count == 1 && mock_check(*devices, DEVICE) && !notify &&
            !user_data);
    program->has_metadata = strstr(options, "-cl-kernel-arg-info");
    program->is_built = !program->is_faulty && !mock_call_fails();
    return program->is_built ? CL_SUCCESS : CL_BUILD_PROGRAM_FAILURE;
}

cl_int clCompileProgram(cl_program program, cl_uint count, const cl_device_id *devices,
                        const char *options, cl_uint header_count, const cl_program *headers,
                        const char **names, void(CL_CALLBACK *notify)(cl_program, void *),
                        void *user_data)
{
    for (cl_uint i = 0; i < header_count; i++)
        program->is_faulty |=
            ((cl_program)mock_check(headers[i], PROGRAM))->is_faulty || strlen(names[i]) == 0;
    cl_int status = clBuildProgram(program, count, devices, options, notify, user_data);
    program->is_built = false;
    return status == CL_SUCCESS ? status : CL_COMPILE_PROGRAM_FAILURE;
}

cl_program clLinkProgram(cl_context context, cl_uint count, const cl_device_id *devices,
                         const char *options, cl_uint input_count, const cl_program *inputs,
                         void(CL_CALLBACK *notify)(cl_program, void *), void *user_data,
                         cl_int *status)
{
    cl_program program =
        input_count > 0 ? create(context, "", 0, status) : mock_refuse(CL_INVALID_VALUE, status);
    if (!program)
        return NULL;
    for (cl_uint i = 0; i < input_count; i++)
        program->prints |= ((cl_program)mock_check(inputs[i], PROGRAM))->prints;
    if (clBuildProgram(program, count, devices, options, notify, user_data) != CL_SUCCESS)
        *status = CL_LINK_PROGRAM_FAILURE;
    return program;
}

cl_int clReleaseProgram(cl_program program)
{
    return mock_release(program, PROGRAM);
}

cl_int clGetProgramInfo(cl_program program, cl_program_info query, size_t room, void *value,
                        size_t *size_needed)
{
    static const char BINARY[] = "binary";
    mock_check(program, PROGRAM);
    return query == CL_PROGRAM_BINARY_SIZES
               ? ANSWER(size_t, sizeof BINARY)
               : mock_answer(BINARY, sizeof BINARY, sizeof BINARY, *(void **)value, NULL);
}

cl_int clGetProgramBuildInfo(cl_program program, cl_device_id device, cl_program_build_info query,
                             size_t room, void *value, size_t *size_needed)
{
    REQUIRE(mock_check(program, PROGRAM) && mock_check(device, DEVICE));
    return query == CL_PROGRAM_BUILD_LOG ? ANSWER_TEXT("log") : CL_INVALID_VALUE;
}

cl_int clCreateKernelsInProgram(cl_program program, cl_uint room, cl_kernel *kernels,
                                cl_uint *count)
{
    mock_check(program, PROGRAM);
    if (!program->is_built || mock_call_fails())
        return CL_INVALID_PROGRAM_EXECUTABLE;
    for (cl_uint i = 0; i < room && i < MOCK_KERNEL_COUNT; i++) {
        kernels[i] = mock_create(KERNEL, sizeof *kernels[i], program, NULL);
        kernels[i]->program = program;
        kernels[i]->which = i;
    }
    if (count)
        *count = MOCK_KERNEL_COUNT;
    return CL_SUCCESS;
}

cl_int clReleaseKernel(cl_kernel kernel)
{
    return mock_release(kernel, KERNEL);
}

cl_int clGetKernelInfo(cl_kernel kernel, cl_kernel_info query, size_t room, void *value,
                       size_t *size_needed)
{
    return query == CL_KERNEL_NUM_ARGS ? ANSWER(cl_uint, KERNELS[kernel->which].count)
                                       : CL_INVALID_VALUE;
}

cl_int clGetKernelWorkGroupInfo(cl_kernel kernel, cl_device_id device,
                                cl_kernel_work_group_info query, size_t room, void *value,
                                size_t *size_needed)
{
    REQUIRE(mock_check(kernel, KERNEL) && mock_check(device, DEVICE));
    return query == CL_KERNEL_WORK_GROUP_SIZE ? ANSWER(size_t, 64) : CL_INVALID_VALUE;
}

cl_int clGetKernelSubGroupInfo(cl_kernel kernel, cl_device_id device,
                               cl_kernel_sub_group_info query, size_t input_size, const void *input,
                               size_t room, void *value, size_t *size_needed)
{
    REQUIRE(mock_check(kernel, KERNEL) && mock_check(device, DEVICE));
    free(yk_duplicate(input, input_size));
    memset(value, 0, room);
    return ANSWER(size_t, query);
}

static const struct parameter *parameter_of(cl_kernel kernel, cl_uint index)
{
    mock_check(kernel, KERNEL);
    REQUIRE(index < KERNELS[kernel->which].count);
    return &KERNELS[kernel->which].parameters[index];
}

cl_int clGetKernelArgInfo(cl_kernel kernel, cl_uint index, cl_kernel_arg_info query, size_t room,
                          void *value, size_t *size_needed)
{
    const struct parameter *parameter = parameter_of(kernel, index);
    if (!kernel->program->has_metadata)
        return CL_KERNEL_ARG_INFO_NOT_AVAILABLE;
    return query == CL_KERNEL_ARG_ADDRESS_QUALIFIER  ? ANSWER(cl_uint, parameter->address)
           : query == CL_KERNEL_ARG_ACCESS_QUALIFIER ? ANSWER(cl_uint, parameter->access)
           : query == CL_KERNEL_ARG_TYPE_NAME        ? ANSWER_TEXT(parameter->type)
                                                     : CL_INVALID_VALUE;
}

/* Like real drivers, it follows whatever it is given as a handle. */
static cl_int set_object(cl_kernel kernel, cl_uint index, const void *value)
{
    const struct parameter *parameter = parameter_of(kernel, index);
    struct mock_object *object = NULL;
    if (value)
        memcpy(&object, value, sizeof object);
    if (!object && !strchr(parameter->type, '*'))
        return CL_INVALID_ARG_VALUE;
    if (object && object->kind != parameter->object) {
        REQUIRE(!kernel->program->has_metadata &&
                (object->kind == MEMORY || object->kind == SAMPLER));
        return CL_INVALID_ARG_VALUE;
    }
    if (parameter->object == MEMORY)
        kernel->arguments[index] = (cl_mem)object;
    return CL_SUCCESS;
}

cl_int clSetKernelArg(cl_kernel kernel, cl_uint index, size_t size, const void *value)
{
    const struct parameter *parameter = parameter_of(kernel, index);
    if (parameter->address == CL_KERNEL_ARG_ADDRESS_LOCAL)
        return value ? CL_INVALID_ARG_VALUE : CL_SUCCESS;
    if (size != sizeof(cl_long))
        return CL_INVALID_ARG_SIZE;
    if (parameter->object)
        return set_object(kernel, index, value);
    if (value)
        free(yk_duplicate(value, size));
    return value ? CL_SUCCESS : CL_INVALID_ARG_VALUE;
}

cl_int clEnqueueNDRangeKernel(cl_command_queue queue, cl_kernel kernel, cl_uint dimensions,
                              const size_t *offset, const size_t *global, const size_t *local,
                              ORDER_PARAMETERS)
{
    (void)offset, (void)local;
    REQUIRE(mock_check(kernel, KERNEL) && dimensions >= 1 && dimensions <= 3 && global);
    struct mock_work work = {.prints = kernel->program->prints};
    for (size_t i = 0; i < MOCK_MAX_ARGUMENTS; i++)
        work.held[i] = kernel->arguments[i] ? mock_check(kernel->arguments[i], MEMORY) : NULL;
    return mock_enqueue(queue, work, ORDER_ARGUMENTS);
}
