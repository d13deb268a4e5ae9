/* Building, compiling and linking, with headers that only the program's own machine has. */
#include "expect.h"
#include "kernels.h"

#include <sys/stat.h>
#include <unistd.h>

#define ANSWER "kernel void answer(global int *out) { if (get_global_id(0) == 0) *out = VALUE; }\n"

static cl_int answer_of(cl_program program, int device)
{
    cl_int value = 0, status;
    cl_mem out = rig_buffer(0, sizeof value, NULL);
    cl_kernel kernel = clCreateKernel(program, "answer", &status);
    OK(status);
    OK(clSetKernelArg(kernel, 0, sizeof out, &out));
    OK(launch(rig.queues[device], kernel, 1, UNORDERED));
    OK(clEnqueueReadBuffer(rig.queues[device], out, CL_TRUE, 0, sizeof value, &value, 0, NULL,
                           NULL));
    OK(clReleaseKernel(kernel));
    return value;
}

static cl_build_status build_status(cl_program program, int device)
{
    cl_build_status status;
    OK(clGetProgramBuildInfo(program, rig.devices[device], CL_PROGRAM_BUILD_STATUS, sizeof status,
                             &status, NULL));
    return status;
}

static void CL_CALLBACK count_build(cl_program program, void *counter)
{
    cl_build_status status = CL_BUILD_IN_PROGRESS;
    of_build(program, CL_PROGRAM_BUILD_STATUS, sizeof status, &status, NULL);
    *(atomic_int *)counter += status == CL_BUILD_SUCCESS;
}

static void a_source_in_pieces_is_built_and_the_program_is_told(NO_STATE)
{
    static atomic_int built;
    const char *pieces[] = {"#define VALUE 12345", "\n", ANSWER};
    size_t lengths[] = {strlen("#define VALUE 12"), 0, 0};
    cl_int status;
    cl_program program = clCreateProgramWithSource(rig.context, 3, pieces, lengths, &status);
    OK(status);
    EXPECT_TEXT("#define VALUE 12\n" ANSWER, query_text(of_program, program, CL_PROGRAM_SOURCE));
    EXPECT(CL_BUILD_NONE, build_status(program, 0));
    EXPECT(CL_PROGRAM_BINARY_TYPE_NONE, query_uint(of_build, program, CL_PROGRAM_BINARY_TYPE));
    OK(clBuildProgram(program, 0, NULL, NULL, count_build, &built));
    assert_true(eventually(&built, 1));
    EXPECT(12, answer_of(program, 0));
    EXPECT(12, answer_of(program, 1));
    OK(clReleaseProgram(program));
}

static void a_failed_build_has_a_log_and_can_be_repeated(NO_STATE)
{
    cl_program program = rig_program("\n\n" ANSWER);
    EXPECT(CL_BUILD_PROGRAM_FAILURE,
           clBuildProgram(program, 0, NULL, "-DVALUE=misspelt", NULL, NULL));
    EXPECT(CL_BUILD_ERROR, build_status(program, 0));
    const char *log = query_text(of_build, program, CL_PROGRAM_BUILD_LOG);
    assert_non_null(strstr(log, "misspelt"));
    assert_non_null(strstr(log, ":3:"));
    EXPECT_REFUSED(CL_INVALID_PROGRAM_EXECUTABLE, clCreateKernel, program, "answer");
    OK(clBuildProgram(program, 0, NULL, "-D VALUE=5", NULL, NULL));
    assert_null(strstr(query_text(of_build, program, CL_PROGRAM_BUILD_LOG), "misspelt"));
    EXPECT(5, answer_of(program, 1));
}

static void a_program_built_for_one_device_runs_only_there(NO_STATE)
{
    cl_program program = rig_program("\n\n" ANSWER);
    OK(clBuildProgram(program, 1, &rig.devices[1], "-D VALUE=5", NULL, NULL));
    EXPECT(CL_BUILD_SUCCESS, build_status(program, 1));
    EXPECT(5, answer_of(program, 1));
    cl_kernel kernel = rig_kernel(program, "answer");
    cl_mem out = rig_buffer(0, sizeof(cl_int), NULL);
    OK(clSetKernelArg(kernel, 0, sizeof out, &out));
    EXPECT(CL_INVALID_PROGRAM_EXECUTABLE, launch(rig.queues[0], kernel, 1, UNORDERED));
    EXPECT(CL_BUILD_NONE, build_status(program, 0));
}

static cl_program link_programs(cl_uint count, const cl_program *programs, const char *options)
{
    cl_int status;
    cl_program linked =
        clLinkProgram(rig.context, 0, NULL, options, count, programs, NULL, NULL, &status);
    OK(status);
    return linked;
}

static void objects_and_libraries_link_with_embedded_headers(NO_STATE)
{
    cl_program headers[] = {rig_program("#include \"base.h\"\nint twice(int x);\n"),
                            rig_program("#define VALUE twice(21)\n")};
    const char *names[] = {"lib/twice.h", "base.h"};
    cl_program caller = rig_program("#include \"lib/twice.h\"\n" ANSWER);
    cl_program callee = rig_program("int twice(int x) { return FACTOR * x; }");
    OK(clCompileProgram(caller, 0, NULL, NULL, 2, headers, names, NULL, NULL));
    OK(clCompileProgram(callee, 0, NULL, "-DFACTOR=2", 0, NULL, NULL, NULL, NULL));
    EXPECT(CL_PROGRAM_BINARY_TYPE_COMPILED_OBJECT,
           query_uint(of_build, caller, CL_PROGRAM_BINARY_TYPE));
    cl_program library = link_programs(1, &callee, "-create-library");
    EXPECT(CL_PROGRAM_BINARY_TYPE_LIBRARY, query_uint(of_build, library, CL_PROGRAM_BINARY_TYPE));
    cl_program whole = link_programs(2, (cl_program[]){caller, library}, NULL);
    OK(clReleaseProgram(library));
    EXPECT(CL_PROGRAM_BINARY_TYPE_EXECUTABLE, query_uint(of_build, whole, CL_PROGRAM_BINARY_TYPE));
    EXPECT(42, answer_of(whole, 0));
    EXPECT(42, answer_of(whole, 1));
    OK(clReleaseProgram(whole));

    cl_int status;
    cl_program broken = clLinkProgram(rig.context, 0, NULL, NULL, 1, &caller, NULL, NULL, &status);
    EXPECT(CL_LINK_PROGRAM_FAILURE, status);
    if (broken)
        OK(clReleaseProgram(broken));
}

static void a_failed_compilation_has_a_log(NO_STATE)
{
    cl_program program = rig_program("#include \"nowhere.h\"\n");
    EXPECT(CL_COMPILE_PROGRAM_FAILURE,
           clCompileProgram(program, 1, rig.devices, NULL, 0, NULL, NULL, NULL, NULL));
    assert_non_null(strstr(query_text(of_build, program, CL_PROGRAM_BUILD_LOG), "nowhere.h"));
}

static void put(const char *path, const char *text)
{
    FILE *file = fopen(path, "w");
    assert_non_null(file);
    fputs(text, file);
    assert_int_equal(fclose(file), 0);
}

static void includes_of_every_kind_are_found_and_edits_are_seen(NO_STATE)
{
    static const char *const folders[] = {"work", "near", "far", "made"};
    static const char *const files[][2] = {
        {"work/here.h", "#define HERE 1\n"},
        {"near/outer.h", "#include \"../far/inner.h\"\n"},
        {"far/inner.h", "#define INNER 20\n"},
        {"far/searched.h", "#define SEARCHED 300\n"},
        {"absolute.h", "#define ABSOLUTE 4000\n"},
        {"made/named.h", "#define NAMED 50000\n"},
    };
    char top[] = "/tmp/yoke_api_XXXXXX", source[1024], options[256];
    assert_non_null(mkdtemp(top));
    assert_int_equal(chdir(top), 0);
    for (size_t i = 0; i < COUNT_OF(folders); i++)
        assert_int_equal(mkdir(folders[i], 0700), 0);
    for (size_t i = 0; i < COUNT_OF(files); i++)
        put(files[i][0], files[i][1]);
    assert_int_equal(chdir("work"), 0);
    snprintf(options, sizeof options, "-I . -I ../near -I%s/far -D FOLDER=%s/made", top, top);
    snprintf(source, sizeof source,
             "#define QUOTE(x) #x\n#define NAME(x) QUOTE(x)\n"
             "#include \"here.h\"\n#include \"outer.h\"\n#include <searched.h>\n"
             "#include \"%s/absolute.h\"\n#include NAME(FOLDER/named.h)\n"
             "#if 0\n#include \"absent.h\"\n#endif\n"
             "#define VALUE HERE + INNER + SEARCHED + ABSOLUTE + NAMED\n" ANSWER,
             top);
    cl_program program = rig_program(source);
    EXPECT(CL_SUCCESS, clBuildProgram(program, 0, NULL, options, NULL, NULL));
    EXPECT(54321, answer_of(program, 0));
    EXPECT_TEXT(source, query_text(of_program, program, CL_PROGRAM_SOURCE));
    EXPECT_TEXT(options, query_text(of_build, program, CL_PROGRAM_BUILD_OPTIONS));

    put("../far/inner.h", "#define INNER 70\n");
    put("../made/named.h", "#define NAMED 90000\n");
    program = rig_program(source);
    EXPECT(CL_SUCCESS, clBuildProgram(program, 0, NULL, options, NULL, NULL));

    assert_int_equal(chdir(top), 0);
    for (size_t i = 0; i < COUNT_OF(files); i++)
        EXPECT(0, unlink(files[i][0]));
    for (size_t i = 0; i < COUNT_OF(folders); i++)
        EXPECT(0, rmdir(folders[i]));
    EXPECT(0, chdir("/") || rmdir(top));
    /* Headers are read by the build, and not by the first launch. */
    EXPECT(94371, answer_of(program, 1));
}

static void binaries_load_into_a_program_that_runs(NO_STATE)
{
    cl_program built = rig_shared_program();
    size_t sizes[2];
    OK(clGetProgramInfo(built, CL_PROGRAM_BINARY_SIZES, sizeof sizes, sizes, NULL));
    uint8_t *binaries[2] = {rig_bytes(sizes[0], 0), rig_bytes(sizes[1], 0)};
    OK(clGetProgramInfo(built, CL_PROGRAM_BINARIES, sizeof binaries, binaries, NULL));
    cl_int status;
    cl_program loaded = clCreateProgramWithBinary(rig.context, 2, rig.devices, sizes,
                                                  (const uint8_t **)binaries, NULL, &status);
    OK(status);
    OK(clBuildProgram(loaded, 0, NULL, NULL, NULL, NULL));
    cl_kernel add = rig_kernel(loaded, "add");
    OK(clReleaseProgram(loaded));
    uint8_t *model = rig_bytes(KIB, 1);
    cl_mem buffer = rig_buffer_of(model, KIB);
    for (int device = 0; device < 2; device++) {
        OK(launch_add(rig.queues[device], add, buffer, KIB, 3, UNORDERED));
        add_on_host(model, KIB, 3);
        ASSERT_HOLDS(rig.queues[device], buffer, model, KIB);
    }
}

int main(int argc, char **argv)
{
    const struct CMUnitTest tests[] = {
        TEST(binaries_load_into_a_program_that_runs),
        TEST(a_source_in_pieces_is_built_and_the_program_is_told),
        TEST(a_failed_build_has_a_log_and_can_be_repeated),
        TEST(a_program_built_for_one_device_runs_only_there),
        TEST(objects_and_libraries_link_with_embedded_headers),
        TEST(a_failed_compilation_has_a_log),
        TEST(includes_of_every_kind_are_found_and_edits_are_seen),
    };
    return RUN_TESTS(tests, argc, argv);
}
