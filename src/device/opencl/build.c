/* Runs a driver's compiler and linker. */
#include "device/opencl/driver.h"

enum { MAX_BINARY_BYTES = 128 << 20, NVIDIA_VENDOR_ID = 0x10de };

/* Only the metadata that this option keeps can tell a constant buffer from a global one. */
static const char KEEP_ARGUMENT_INFO[] = "-cl-kernel-arg-info";

static cl_program from_text(const struct yk_device *device, struct yk_span text, cl_int *status)
{
    /* Some drivers refuse an empty string, which is a valid program. */
    const char *string = text.size ? (const char *)text.data : "\n";
    size_t size = text.size ? text.size : 1;
    return clCreateProgramWithSource(device->context, 1, &string, &size, status);
}

static cl_int compile_object(const struct yk_device *device, cl_program program,
                             const struct yk_build_request *request, const char *options,
                             struct yk_arena *arena)
{
    cl_uint count = 0;
    cl_program *headers = yk_arena_take(arena, request->header_count, sizeof *headers);
    const char **names = yk_arena_take(arena, request->header_count, sizeof *names);
    cl_int status = CL_SUCCESS;
    while (status == CL_SUCCESS && count < request->header_count) {
        names[count] = (const char *)yk_arena_copy(arena, request->headers[count].name).data;
        headers[count] = from_text(device, request->headers[count].text, &status);
        count += status == CL_SUCCESS;
    }
    if (status == CL_SUCCESS)
        status = clCompileProgram(program, 1, &device->id, options, count, count ? headers : NULL,
                                  count ? names : NULL, NULL, NULL);
    while (count > 0)
        clReleaseProgram(headers[--count]);
    return status;
}

static cl_program from_il(const struct yk_device *device, const struct yk_build_request *request,
                          cl_int *status)
{
    __typeof__(&clCreateProgramWithIL) create = clCreateProgramWithIL;
    if (yk_driver_version(device) < 210)
        yk_driver_find_function(device, "clCreateProgramWithILKHR", &create);
    *status = CL_INVALID_OPERATION;
    if (!create || !*yk_answers_text(&device->answers, CL_DEVICE_IL_VERSION))
        return NULL;
    cl_program program = create(device->context, request->text.data, request->text.size, status);
    if (*status != CL_SUCCESS)
        return NULL;
    for (uint32_t i = 0; *status == CL_SUCCESS && i < request->constants.count; i++) {
        const struct yk_answer *constant = &request->constants.items[i];
        *status = yk_driver_version(device) < 220
                      ? CL_INVALID_OPERATION
                      : clSetProgramSpecializationConstant(
                            program, constant->query, constant->value.size, constant->value.data);
    }
    return program;
}

static cl_program compile_with(const struct yk_device *device,
                               const struct yk_build_request *request, const char *added_option,
                               struct yk_arena *arena, cl_int *status)
{
    cl_program program =
        request->is_il ? from_il(device, request, status)
                       : from_text(device, yk_driver_adapt_source(device, request, arena), status);
    if (*status != CL_SUCCESS)
        return program;
    char *options =
        yk_format("%s %s", added_option, yk_driver_adapt_options(device, request->options, arena));
    *status = request->step == YK_BUILD_COMPILE
                  ? compile_object(device, program, request, options, arena)
                  : clBuildProgram(program, 1, &device->id, options, NULL, NULL);
    free(options);
    return program;
}

/* With KEEP_ARGUMENT_INFO, NVIDIA's compiler makes bad PTX of a kernel that has no arguments. A
 * whole build then fails and can be tried again; an object would fail only when it is linked. */
static cl_program compile(const struct yk_device *device, const struct yk_build_request *request,
                          struct yk_arena *arena, cl_int *status)
{
    bool is_nvidia =
        yk_answers_number(&device->answers, CL_DEVICE_VENDOR_ID, 0) == NVIDIA_VENDOR_ID;
    if (!is_nvidia || request->step == YK_BUILD_WHOLE) {
        cl_program program = compile_with(device, request, KEEP_ARGUMENT_INFO, arena, status);
        if (!is_nvidia || *status != CL_BUILD_PROGRAM_FAILURE)
            return program;
        clReleaseProgram(program);
    }
    return compile_with(device, request, "", arena, status);
}

static cl_program link_inputs(const struct yk_device *device,
                              const struct yk_build_request *request,
                              struct yk_artefact *const *inputs, struct yk_arena *arena,
                              cl_int *status)
{
    cl_program *programs = yk_arena_take(arena, request->input_count, sizeof *programs);
    for (uint32_t i = 0; i < request->input_count; i++)
        programs[i] = inputs[i]->program;
    return clLinkProgram(device->context, 1, &device->id, (const char *)request->options.data,
                         request->input_count, programs, NULL, NULL, status);
}

static cl_program load(const struct yk_device *device, const struct yk_build_request *request,
                       struct yk_arena *arena, cl_int *status)
{
    if (request->is_il)
        return from_il(device, request, status);
    const unsigned char *binary = request->text.data;
    cl_program program = clCreateProgramWithBinary(device->context, 1, &device->id,
                                                   &request->text.size, &binary, NULL, status);
    if (*status != CL_SUCCESS)
        return NULL;
    if (request->step == YK_BUILD_FINISH)
        *status =
            clBuildProgram(program, 1, &device->id,
                           yk_driver_adapt_options(device, request->options, arena), NULL, NULL);
    return program;
}

/* The specification has such a program ready at once, but PoCL wants it built. */
static cl_program find_built_in(const struct yk_device *device,
                                const struct yk_build_request *request, cl_int *status)
{
    cl_program program = clCreateProgramWithBuiltInKernels(
        device->context, 1, &device->id, (const char *)request->text.data, status);
    if (*status != CL_SUCCESS)
        return NULL;
    cl_int built = clBuildProgram(program, 1, &device->id, "", NULL, NULL);
    *status = built == CL_INVALID_OPERATION ? CL_SUCCESS : built;
    return program;
}

static cl_int export_binary(const struct yk_artefact *artefact, struct yk_arena *arena,
                            struct yk_span *binary)
{
    size_t size = 0;
    cl_int status =
        clGetProgramInfo(artefact->program, CL_PROGRAM_BINARY_SIZES, sizeof size, &size, NULL);
    if (status != CL_SUCCESS || size == 0)
        return status;
    if (size > MAX_BINARY_BYTES)
        return CL_OUT_OF_RESOURCES;
    unsigned char *bytes = yk_arena_take(arena, size, 1);
    status = clGetProgramInfo(artefact->program, CL_PROGRAM_BINARIES, sizeof bytes, &bytes, NULL);
    if (status == CL_SUCCESS)
        *binary = (struct yk_span){bytes, size};
    return status;
}

static cl_int ask_build(const void *subject, cl_uint query, size_t size, void *value,
                        size_t *size_needed)
{
    const struct yk_artefact *artefact = subject;
    return clGetProgramBuildInfo(artefact->program, artefact->device->id, query, size, value,
                                 size_needed);
}

static cl_int create_kernels(struct yk_artefact *artefact, struct yk_arena *arena,
                             struct yk_build_result *result)
{
    cl_uint count = 0;
    /* A library or an object has no kernels, and drivers differ in how they say so. */
    if (clCreateKernelsInProgram(artefact->program, 0, NULL, &count) != CL_SUCCESS || count == 0)
        return CL_SUCCESS;
    cl_kernel *kernels = yk_arena_take(arena, count, sizeof *kernels);
    cl_int status = clCreateKernelsInProgram(artefact->program, count, kernels, NULL);
    if (status != CL_SUCCESS)
        return status;
    artefact->kernel_count = result->kernel_count = count;
    artefact->kernels = yk_alloc_array(count, sizeof *artefact->kernels);
    result->kernels = yk_arena_take(arena, count, sizeof *result->kernels);
    for (cl_uint i = 0; i < count; i++) {
        yk_driver_describe_kernel(artefact->device, kernels[i], arena, &result->kernels[i]);
        uint32_t arguments = result->kernels[i].parameter_count;
        uint8_t *allowed_kinds = yk_alloc(arguments);
        for (uint32_t at = 0; at < arguments; at++)
            allowed_kinds[at] = yk_driver_allowed_kinds(&result->kernels[i].parameters[at]);
        artefact->kernels[i] = (struct yk_driver_kernel){
            kernels[i], arguments, yk_alloc_array(arguments, sizeof(struct yk_binding)),
            allowed_kinds};
    }
    return CL_SUCCESS;
}

static bool has_kernels(const struct yk_build_request *request, const struct yk_answers *answers)
{
    if (request->step == YK_BUILD_LINK)
        return yk_answers_number(answers, CL_PROGRAM_BINARY_TYPE, 0) !=
               CL_PROGRAM_BINARY_TYPE_LIBRARY;
    return request->step != YK_BUILD_COMPILE && request->step != YK_BUILD_LOAD;
}

static cl_program make_program(const struct yk_device *device,
                               const struct yk_build_request *request,
                               struct yk_artefact *const *inputs, struct yk_arena *arena,
                               cl_int *status)
{
    if (request->step == YK_BUILD_LINK)
        return link_inputs(device, request, inputs, arena, status);
    if (request->step == YK_BUILD_LOAD || request->step == YK_BUILD_FINISH)
        return load(device, request, arena, status);
    if (request->step == YK_BUILD_BUILT_IN)
        return find_built_in(device, request, status);
    return compile(device, request, arena, status);
}

struct yk_artefact *yk_device_build(struct yk_device *device,
                                    const struct yk_build_request *request,
                                    struct yk_artefact *const *inputs, struct yk_arena *arena,
                                    struct yk_build_result *result)
{
    *result = (struct yk_build_result){.build = request->build, .status = CL_INVALID_VALUE};
    if (request->step == YK_BUILD_EXPORT) {
        if (request->input_count == 1)
            result->status = export_binary(inputs[0], arena, &result->binary);
        return NULL;
    }
    struct yk_cache_turn turn = yk_driver_take_cache_turn(device, request);
    cl_program program = make_program(device, request, inputs, arena, &result->status);
    if (result->status != CL_SUCCESS && yk_driver_retake_cache_turn(&turn)) {
        if (program)
            clReleaseProgram(program);
        program = make_program(device, request, inputs, arena, &result->status);
    }
    yk_driver_end_cache_turn(&turn, result->status == CL_SUCCESS);
    if (!program)
        return NULL;

    struct yk_artefact *artefact = yk_alloc(sizeof *artefact);
    artefact->device = device;
    artefact->holders = 1;
    artefact->program = program;
    yk_driver_ask(ask_build, artefact, CL_PROGRAM_BUILD_LOG,
                  CL_PROGRAM_BUILD_GLOBAL_VARIABLE_TOTAL_SIZE, arena, &result->answers);
    if (result->status == CL_SUCCESS && has_kernels(request, &result->answers))
        result->status = create_kernels(artefact, arena, result);
    if (result->status == CL_SUCCESS)
        return artefact;
    yk_artefact_release(artefact);
    return NULL;
}

bool yk_artefact_belongs_to(const struct yk_artefact *artefact, const struct yk_device *device)
{
    return artefact->device == device;
}

struct yk_artefact *yk_artefact_hold(struct yk_artefact *artefact)
{
    artefact->holders++;
    return artefact;
}

void yk_artefact_release(struct yk_artefact *artefact)
{
    if (--artefact->holders > 0)
        return;
    for (cl_uint i = 0; i < artefact->kernel_count; i++) {
        clReleaseKernel(artefact->kernels[i].kernel);
        free(artefact->kernels[i].bindings);
        free(artefact->kernels[i].allowed_kinds);
    }
    clReleaseProgram(artefact->program);
    free(artefact->kernels);
    free(artefact);
}
