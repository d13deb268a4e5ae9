/* Programs. A binary is BINARY_FORMAT with its zero byte, a byte with its cl_program_binary_type,
 * and then each module's size, in four bytes with the lowest first, and its LLVM 16 bitcode. */
#include "device/fpga/objects.h"

#include <endian.h>
#include <string.h>

static const char BINARY_FORMAT[] = "yoke-fpga-1";

/* The API has the device, and callbacks that the node does not use, among the parameters. */
// NOLINTBEGIN(misc-unused-parameters)
#pragma GCC diagnostic ignored "-Wunused-parameter"

typedef void(CL_CALLBACK *notice)(cl_program program, void *argument);

static void destroy(struct yk_fpga_object *object)
{
    struct yk_fpga_program *program = (struct yk_fpga_program *)object;
    yk_fpga_unload(&program->apart);
    yk_fpga_unload(&program->aliased);
    yk_arena_free(&program->arena);
    yk_arena_free(&program->aliased_arena);
}

static struct yk_fpga_program *new_program(size_t most_modules)
{
    struct yk_fpga_program *program = yk_fpga_new(sizeof *program, destroy);
    program->modules = yk_arena_take(&program->arena, most_modules, sizeof *program->modules);
    program->log = "";
    return program;
}

static void add_module(struct yk_fpga_program *program, struct yk_span module)
{
    program->modules[program->module_count++] = yk_arena_copy(&program->arena, module);
}

static cl_program from_source(cl_context context, cl_uint count, const char **texts,
                              const size_t *sizes, cl_int *status)
{
    struct yk_fpga_program *program = new_program(1);
    program->text =
        yk_arena_copy(&program->arena, (struct yk_span){(const uint8_t *)*texts, *sizes});
    return yk_fpga_made(program, CL_SUCCESS, status);
}

/* Takes the next module off the bytes. */
static bool next_module(struct yk_span *rest, struct yk_span *module)
{
    uint32_t size;
    if (rest->size < sizeof size)
        return false;
    memcpy(&size, rest->data, sizeof size);
    *module = (struct yk_span){rest->data + sizeof size, le32toh(size)};
    if (module->size == 0 || module->size > rest->size - sizeof size)
        return false;
    *rest = (struct yk_span){module->data + module->size, rest->size - sizeof size - module->size};
    return true;
}

static cl_program from_binary(cl_context context, cl_uint count, const cl_device_id *devices,
                              const size_t *sizes, const unsigned char **binaries, cl_int *statuses,
                              cl_int *status)
{
    size_t heading = sizeof BINARY_FORMAT + 1, module_count = 0;
    if (*sizes < heading || memcmp(*binaries, BINARY_FORMAT, sizeof BINARY_FORMAT) != 0)
        return yk_fpga_made(NULL, CL_INVALID_BINARY, status);
    struct yk_span all = {*binaries + heading, *sizes - heading}, rest = all, module;
    while (next_module(&rest, &module))
        module_count++;
    if (rest.size > 0 || module_count == 0)
        return yk_fpga_made(NULL, CL_INVALID_BINARY, status);
    struct yk_fpga_program *program = new_program(module_count);
    program->type = (*binaries)[heading - 1];
    while (next_module(&all, &module))
        add_module(program, module);
    return yk_fpga_made(program, CL_SUCCESS, status);
}

static cl_int describe(cl_program handle, cl_program_info query, size_t room, void *value,
                       size_t *size)
{
    const struct yk_fpga_program *program = (struct yk_fpga_program *)handle;
    struct yk_bytes binary = {0};
    cl_int status = CL_SUCCESS;
    yk_bytes_append(&binary, BINARY_FORMAT, sizeof BINARY_FORMAT);
    yk_bytes_append(&binary, &(uint8_t){(uint8_t)program->type}, 1);
    for (uint32_t i = 0; i < program->module_count; i++) {
        yk_bytes_append(&binary, &(uint32_t){htole32((uint32_t)program->modules[i].size)}, 4);
        yk_bytes_append(&binary, program->modules[i].data, program->modules[i].size);
    }
    if (query == CL_PROGRAM_BINARIES)
        memcpy(*(uint8_t **)value, binary.memory, yk_bytes_size(&binary));
    else if (query == CL_PROGRAM_BINARY_SIZES)
        status = yk_fpga_answer_number((struct yk_fpga_reply){room, value, size},
                                       yk_bytes_size(&binary), sizeof(size_t));
    else
        status = CL_INVALID_VALUE;
    yk_bytes_free(&binary);
    return status;
}

static cl_int describe_build(cl_program handle, cl_device_id device, cl_program_build_info query,
                             size_t room, void *value, size_t *size)
{
    const struct yk_fpga_program *program = (struct yk_fpga_program *)handle;
    struct yk_fpga_reply reply = {room, value, size};
    return query == CL_PROGRAM_BUILD_LOG ? yk_fpga_answer_text(reply, program->log)
           : query == CL_PROGRAM_BINARY_TYPE
               ? yk_fpga_answer_number(reply, program->type, sizeof(cl_uint))
               : CL_INVALID_VALUE;
}

static bool finish(struct yk_fpga_program *program)
{
    if (!yk_fpga_synthesise(program, false, &program->arena, &program->apart, &program->log))
        return false;
    program->type = CL_PROGRAM_BINARY_TYPE_EXECUTABLE;
    return true;
}

static cl_int build(cl_program handle, cl_uint count, const cl_device_id *devices,
                    const char *options, notice notify, void *argument)
{
    struct yk_fpga_program *program = (struct yk_fpga_program *)handle;
    return (!program->text.data ||
            yk_fpga_compile(program, &(struct yk_fpga_source){.options = options})) &&
                   finish(program)
               ? CL_SUCCESS
               : CL_BUILD_PROGRAM_FAILURE;
}

static cl_int compile(cl_program handle, cl_uint count, const cl_device_id *devices,
                      const char *options, cl_uint header_count, const cl_program *headers,
                      const char **names, notice notify, void *argument)
{
    struct yk_fpga_program *program = (struct yk_fpga_program *)handle;
    if (!yk_fpga_compile(program, &(struct yk_fpga_source){options, header_count, headers, names}))
        return CL_COMPILE_PROGRAM_FAILURE;
    program->type = CL_PROGRAM_BINARY_TYPE_COMPILED_OBJECT;
    return CL_SUCCESS;
}

static cl_program link_programs(cl_context context, cl_uint count, const cl_device_id *devices,
                                const char *options, cl_uint input_count, const cl_program *handles,
                                notice notify, void *argument, cl_int *status)
{
    struct yk_fpga_program *const *inputs = (struct yk_fpga_program *const *)handles;
    size_t module_count = 0;
    for (cl_uint i = 0; i < input_count; i++)
        module_count += inputs[i]->module_count;
    struct yk_fpga_program *program = new_program(module_count);
    for (cl_uint i = 0; i < input_count; i++)
        for (uint32_t at = 0; at < inputs[i]->module_count; at++)
            add_module(program, inputs[i]->modules[at]);
    if (options && strstr(options, "-create-library"))
        program->type = CL_PROGRAM_BINARY_TYPE_LIBRARY;
    return yk_fpga_made(
        program, program->type || finish(program) ? CL_SUCCESS : CL_LINK_PROGRAM_FAILURE, status);
}
// NOLINTEND(misc-unused-parameters)

static cl_int release(cl_program program)
{
    return yk_fpga_release(program);
}

void yk_fpga_offer_programs(cl_icd_dispatch *calls)
{
    calls->clCreateProgramWithSource = from_source;
    calls->clCreateProgramWithBinary = from_binary;
    calls->clGetProgramInfo = describe;
    calls->clGetProgramBuildInfo = describe_build;
    calls->clBuildProgram = build;
    calls->clCompileProgram = compile;
    calls->clLinkProgram = link_programs;
    calls->clReleaseProgram = release;
}
