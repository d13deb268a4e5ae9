/* Usage: keep_binary build|compile|link|load FILE
 * The first three save a program's binary for the first device. Its source includes step.h of the
 * working folder, and the last two give it a header as well. `load` makes the binary an executable,
 * checks what its kernel does, and prints the first error's code, or 0. */
#include "../api/expect.h"
#include "../api/kernels.h"

static const char SOURCE[] = "#include \"step.h\"\n"
                             "#ifdef EMBEDDED\n"
                             "#include \"factor.h\"\n"
                             "#endif\n"
                             "kernel void add(global uchar *bytes, uint count, uint amount) {\n"
                             "    bytes[get_global_id(0)] += amount * FACTOR + STEP;\n"
                             "}\n";

enum { FACTOR = 2, STEP = 5, MAX_BYTES = 4 * MIB };

static cl_program link_alone(cl_program object)
{
    return rig_keep_program(clLinkProgram(rig.context, 0, NULL, "", 1, &object, NULL, NULL, NULL));
}

static void save(const char *step, FILE *file)
{
    cl_program program = rig_program(SOURCE), header = rig_program("#define FACTOR 2\n");
    if (strcmp(step, "build") == 0)
        OK(clBuildProgram(program, 0, NULL, "-I . -DFACTOR=2", NULL, NULL));
    else
        OK(clCompileProgram(program, 0, NULL, "-I . -DEMBEDDED", 1, &header,
                            &(const char *){"factor.h"}, NULL, NULL));
    if (strcmp(step, "link") == 0)
        program = link_alone(program);
    size_t size = query_size(of_program, program, CL_PROGRAM_BINARY_SIZES);
    uint8_t *binary = rig_bytes(size, 0);
    OK(of_program(program, CL_PROGRAM_BINARIES, sizeof binary, &binary, NULL));
    assert_int_equal(fwrite(binary, size, 1, file), 1);
}

static cl_int load(FILE *file)
{
    uint8_t *binary = rig_bytes(MAX_BYTES, 0), *model = rig_bytes(KIB, 1);
    size_t size = fread(binary, 1, MAX_BYTES, file);
    cl_int status, own;
    cl_program program = clCreateProgramWithBinary(rig.context, 1, rig.devices, &size,
                                                   (const uint8_t **)&binary, &own, &status);
    assert_int_equal(own, status);
    if (status != CL_SUCCESS)
        return status;
    rig_keep_program(program);
    if (query_uint(of_build, program, CL_PROGRAM_BINARY_TYPE) == CL_PROGRAM_BINARY_TYPE_EXECUTABLE)
        OK(clBuildProgram(program, 0, NULL, NULL, NULL, NULL));
    else
        program = link_alone(program);
    cl_mem buffer = rig_buffer_of(model, KIB);
    OK(launch_add(rig.queues[0], rig_kernel(program, "add"), buffer, KIB, 3, UNORDERED));
    add_on_host(model, KIB, 3 * FACTOR + STEP);
    ASSERT_HOLDS(rig.queues[0], buffer, model, KIB);
    return CL_SUCCESS;
}

int main(int argc, char **argv)
{
    bool loads = argc == 3 && strcmp(argv[1], "load") == 0;
    FILE *file = argc == 3 ? fopen(argv[2], loads ? "rb" : "wb") : NULL;
    if (!file)
        return EXIT_FAILURE;
    OK(clGetPlatformIDs(1, &rig.platform, NULL));
    OK(clGetDeviceIDs(rig.platform, CL_DEVICE_TYPE_ALL, 1, rig.devices, NULL));
    rig_open_on(rig.devices[0], rig.devices[0]);
    rig_begin_test(NULL);
    if (loads)
        printf("%d\n", load(file));
    else
        save(argv[1], file);
    rig_end_test(NULL);
    rig_close(NULL);
    return fclose(file) != 0;
}
