/* Programs that are built for some devices only, and binaries that outlive their process. */
#include "expect.h"
#include "kernels.h"

#include <sys/wait.h>
#include <unistd.h>

static void assert_adds(cl_kernel add, int device)
{
    uint8_t *model = rig_bytes(KIB, 1);
    cl_mem buffer = rig_buffer_of(model, KIB);
    OK(launch_add(rig.queues[device], add, buffer, KIB, 3, UNORDERED));
    add_on_host(model, KIB, 3);
    ASSERT_HOLDS(rig.queues[device], buffer, model, KIB);
}

/* With the options of rig_shared_program, so that a driver's cache has it. */
static cl_program build_for(cl_program program, int device)
{
    OK(clBuildProgram(program, 1, &rig.devices[device], "-cl-kernel-arg-info", NULL, NULL));
    return program;
}

static void only_the_device_that_was_built_for_has_a_binary(NO_STATE)
{
    cl_program program = build_for(rig_program(kernels_source), 1);
    size_t sizes[2] = {1, 0};
    EXPECT(2, query_uint(of_program, program, CL_PROGRAM_NUM_DEVICES));
    OK(of_program(program, CL_PROGRAM_BINARY_SIZES, sizeof sizes, sizes, NULL));
    assert_int_equal(sizes[0], 0);
    assert_int_not_equal(sizes[1], 0);
    uint8_t *binaries[2] = {NULL, rig_bytes(sizes[1], 0)};
    OK(of_program(program, CL_PROGRAM_BINARIES, sizeof binaries, binaries, NULL));

    cl_int status = 1;
    cl_program loaded = rig_keep_program(clCreateProgramWithBinary(
        rig.context, 1, &rig.devices[1], &sizes[1], (const uint8_t **)&binaries[1], &status, NULL));
    EXPECT(CL_SUCCESS, status);
    EXPECT(rig.devices[1], query_pointer(of_program, loaded, CL_PROGRAM_DEVICES));
    OK(clBuildProgram(loaded, 0, NULL, NULL, NULL, NULL));
    cl_kernel add = rig_kernel(loaded, "add");
    assert_adds(add, 1);
    EXPECT(CL_INVALID_PROGRAM_EXECUTABLE, launch(rig.queues[0], add, 1, UNORDERED));
}

static void the_other_device_can_be_built_for_later(NO_STATE)
{
    cl_program program = build_for(rig_program(kernels_source), 1);
    cl_kernel add = clCreateKernel(program, "add", NULL);
    assert_non_null(add);
    assert_adds(add, 1);
    OK(clReleaseKernel(add));
    build_for(program, 0);
    EXPECT(CL_BUILD_SUCCESS, query_uint(of_build, program, CL_PROGRAM_BUILD_STATUS));
    add = rig_kernel(program, "add");
    assert_adds(add, 0);
    assert_adds(add, 1);
}

/* The work of the earlier process: both sizes, and then both binaries, on standard output. */
static int save_binaries(void)
{
    size_t sizes[2];
    alarm(100);
    rig_open(NULL);
    OK(of_program(rig_shared_program(), CL_PROGRAM_BINARY_SIZES, sizeof sizes, sizes, NULL));
    uint8_t *binaries[2] = {rig_bytes(sizes[0], 0), rig_bytes(sizes[1], 0)};
    OK(of_program(rig_shared_program(), CL_PROGRAM_BINARIES, sizeof binaries, binaries, NULL));
    fwrite(sizes, sizeof sizes, 1, stdout);
    for (int i = 0; i < 2; i++)
        fwrite(binaries[i], sizes[i], 1, stdout);
    return fflush(stdout) || ferror(stdout);
}

static void binaries_that_an_earlier_process_saved_can_be_loaded(NO_STATE)
{
    FILE *file = tmpfile();
    assert_non_null(file);
    int descriptor = fileno(file), how = -1;
    pid_t child = fork();
    if (child == 0) {
        dup2(descriptor, STDOUT_FILENO);
        execl("/proc/self/exe", "saver", "--save", (char *)NULL);
        _exit(EXIT_FAILURE);
    }
    assert_int_equal(waitpid(child, &how, 0), child);
    assert_int_equal(how, 0);

    size_t sizes[2] = {0};
    const uint8_t *binaries[2];
    rewind(file);
    assert_int_equal(fread(sizes, sizeof sizes, 1, file), 1);
    for (int i = 0; i < 2; i++) {
        uint8_t *binary = rig_bytes(sizes[i], 0);
        assert_int_equal(fread(binary, sizes[i], 1, file), 1);
        binaries[i] = binary;
    }
    fclose(file);
    cl_program loaded = rig_keep_program(
        clCreateProgramWithBinary(rig.context, 2, rig.devices, sizes, binaries, NULL, NULL));
    OK(clBuildProgram(loaded, 0, NULL, NULL, NULL, NULL));
    assert_adds(rig_kernel(loaded, "add"), 0);
    assert_adds(rig_kernel(loaded, "add"), 1);
}

int main(int argc, char **argv)
{
    if (argc == 2 && strcmp(argv[1], "--save") == 0)
        return save_binaries();
    const struct CMUnitTest tests[] = {
        TEST(only_the_device_that_was_built_for_has_a_binary),
        TEST(the_other_device_can_be_built_for_later),
        TEST(binaries_that_an_earlier_process_saved_can_be_loaded),
    };
    return RUN_TESTS(tests, argc, argv);
}
