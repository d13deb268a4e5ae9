/* Standard output, fork and exit. Most scenes need a process of their own, for which this program
 * starts itself again with --scene and the scene's name. */
#include "kernels.h"

#include <sys/wait.h>
#include <unistd.h>

enum { SCENE_STATUS = 42 };

static void set_stage(void)
{
    rig_open(NULL);
    rig_begin_test(NULL);
}

static void use_both_devices(void)
{
    uint8_t *model = rig_bytes(KIB, 1);
    cl_mem buffer = rig_buffer_of(model, KIB);
    change_on_device(0, buffer, model, KIB);
    change_on_device(1, buffer, model, KIB);
    ASSERT_HOLDS(rig.queues[0], buffer, model, KIB);
}

static void scene_printf(void)
{
    set_stage();
    cl_kernel say = rig_kernel(NULL, "say");
    for (cl_int i = 0; i < 4; i++) {
        OK(clSetKernelArg(say, 0, sizeof i, &i));
        OK(launch(rig.queues[i / 2], say, 1, UNORDERED));
        OK(clFinish(rig.queues[i / 2]));
        if (i % 2) {
            puts("host");
            fflush(stdout);
        }
    }
}

static void work_and_release(void)
{
    use_both_devices();
    rig_end_test(NULL);
    rig_close(NULL);
    puts("handled");
}

/* Registered before the first OpenCL call, so that it runs after any handler of the platform's. */
static void scene_exit_handler(void)
{
    atexit(work_and_release);
    set_stage();
    use_both_devices();
}

static void scene_pending_work(void)
{
    set_stage();
    uint8_t *host = rig_bytes(4 * MIB, 1);
    cl_mem buffer = rig_buffer_of(host, 4 * MIB);
    cl_kernel add = rig_kernel(NULL, "add");
    cl_event gate = rig_gate();
    /* PoCL cannot exit while it compiles, so the kernel has run once before. */
    change_on_device(0, buffer, host, 4 * MIB);
    OK(launch_add(rig.queues[1], add, rig_buffer(0, 1, NULL), 1, 1,
                  (struct order){1, &gate, NULL}));
    for (int i = 0; i < 20; i++) {
        OK(launch_add(rig.queues[0], add, buffer, 4 * MIB, 1, UNORDERED));
        OK(clEnqueueReadBuffer(rig.queues[0], buffer, CL_FALSE, 0, 4 * MIB, host, 0, NULL, NULL));
    }
}

static void assert_exits_with(pid_t child, int expected)
{
    int how;
    assert_int_equal(waitpid(child, &how, 0), child);
    assert_true(WIFEXITED(how));
    assert_int_equal(WEXITSTATUS(how), expected);
}

static void scene_fork_first(void)
{
    pid_t child = fork();
    assert_true(child >= 0);
    set_stage();
    use_both_devices();
    if (child > 0)
        assert_exits_with(child, SCENE_STATUS);
}

static const struct {
    const char *name;
    void (*play)(void);
} scenes[] = {
    {"printf", scene_printf},
    {"exit-handler", scene_exit_handler},
    {"pending-work", scene_pending_work},
    {"fork-first", scene_fork_first},
};

static int play(const char *name)
{
    /* A scene that hangs must not outlast the test. */
    alarm(100);
    for (size_t i = 0; i < COUNT_OF(scenes); i++) {
        if (strcmp(scenes[i].name, name) == 0) {
            scenes[i].play();
            return SCENE_STATUS;
        }
    }
    return EXIT_FAILURE;
}

static void assert_scene_prints(const char *name, const char *expected)
{
    FILE *output = tmpfile();
    assert_non_null(output);
    int descriptor = fileno(output);
    pid_t child = fork();
    if (child == 0) {
        dup2(descriptor, STDOUT_FILENO);
        execl("/proc/self/exe", "scene", "--scene", name, (char *)NULL);
        _exit(EXIT_FAILURE);
    }
    assert_exits_with(child, SCENE_STATUS);
    char text[512] = "";
    assert_true(pread(descriptor, text, sizeof text - 1, 0) >= 0);
    fclose(output);
    assert_string_equal(text, expected);
}

static void printf_reaches_standard_output_before_the_queue_finishes(NO_STATE)
{
    assert_scene_prints("printf",
                        "device 0 0.5\ndevice 1 0.5\nhost\ndevice 2 0.5\ndevice 3 0.5\nhost\n");
}

static void an_exit_handler_can_still_use_the_devices(NO_STATE)
{
    assert_scene_prints("exit-handler", "handled\n");
}

static void a_program_can_exit_with_work_pending_and_harms_no_other(NO_STATE)
{
    assert_scene_prints("pending-work", "");
    use_both_devices();
}

static void both_sides_of_an_early_fork_get_the_devices(NO_STATE)
{
    assert_scene_prints("fork-first", "");
}

static void children_that_exit_leave_the_parents_work_alone(NO_STATE)
{
    uint8_t *model = rig_bytes(MIB, 1);
    cl_mem buffer = rig_buffer_of(model, MIB);
    cl_kernel add = rig_kernel(NULL, "add");
    change_on_device(1, buffer, model, MIB);
    for (int i = 0; i < 5; i++) {
        OK(launch_add(rig.queues[1], add, buffer, MIB, 1, UNORDERED));
        fflush(NULL);
        pid_t child = fork();
        if (child == 0) {
            alarm(30);
            exit(SCENE_STATUS);
        }
        assert_exits_with(child, SCENE_STATUS);
    }
    add_on_host(model, MIB, 5);
    ASSERT_HOLDS(rig.queues[1], buffer, model, MIB);
    use_both_devices();
}

int main(int argc, char **argv)
{
    if (argc == 3 && strcmp(argv[1], "--scene") == 0)
        return play(argv[2]);
    const struct CMUnitTest tests[] = {
        TEST(printf_reaches_standard_output_before_the_queue_finishes),
        TEST(an_exit_handler_can_still_use_the_devices),
        TEST(a_program_can_exit_with_work_pending_and_harms_no_other),
        TEST(both_sides_of_an_early_fork_get_the_devices),
        TEST(children_that_exit_leave_the_parents_work_alone),
    };
    return RUN_TESTS(tests, argc, argv);
}
