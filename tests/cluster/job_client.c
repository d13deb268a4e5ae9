/* Programs for the tests of jobs and traces, on the first two devices. Its arguments are one of:
 *   pass COUNT   adds 1 to a buffer on each device in turn, and checks it
 *   churn        prints "ready", and moves large buffers in every direction until it is killed
 *   endless      prints "ready" once the second device has a kernel that never ends, and waits
 *   print N      has kernels on the second device print N on each of 200 lines */
#include "../api/expect.h"
#include "../api/kernels.h"

enum { LARGE = 8 * MIB };

static void say_ready(void)
{
    puts("ready");
    fflush(stdout);
}

static void pass(long count)
{
    uint8_t *model = rig_bytes(MIB, 1);
    cl_mem buffer = rig_buffer_of(model, MIB);
    for (long i = 0; i < count; i++)
        change_on_device((int)(i % 2), buffer, model, MIB);
    ASSERT_HOLDS(rig.queues[0], buffer, model, MIB);
}

static _Noreturn void churn(void)
{
    uint8_t *bytes = rig_bytes(LARGE, 1);
    cl_mem up = rig_buffer(0, LARGE, NULL), across = rig_buffer_of(bytes, LARGE);
    cl_command_queue reader = rig_queue(1, 0);
    uint8_t *down = rig_bytes(LARGE, 2);
    for (int round = 0;; round++) {
        cl_command_queue queue = rig.queues[round % 2];
        size_t from = round % 2 ? LARGE / 2 : 0;
        OK(clEnqueueWriteBuffer(reader, up, CL_FALSE, 0, LARGE, bytes, 0, NULL, NULL));
        OK(clEnqueueReadBuffer(reader, up, CL_FALSE, 0, LARGE, down, 0, NULL, NULL));
        OK(clEnqueueCopyBuffer(queue, across, across, from, LARGE / 2 - from, LARGE / 2, 0, NULL,
                               NULL));
        OK(clFinish(queue));
        OK(clFinish(reader));
        if (round == 1)
            say_ready();
    }
}

static cl_kernel kernel_on_second_device(const char *source)
{
    cl_program program = rig_program(source);
    OK(clBuildProgram(program, 1, &rig.devices[1], NULL, NULL, NULL));
    return rig_kernel(program, "k");
}

static void run_for_ever(void)
{
    cl_kernel kernel = kernel_on_second_device(
        "kernel void k(volatile global int *flag) { while (*flag != 12345) {} }");
    cl_mem flag = rig_buffer_of(rig_bytes(KIB, 0), KIB);
    OK(clSetKernelArg(kernel, 0, sizeof flag, &flag));
    OK(launch(rig.queues[1], kernel, GROUP, UNORDERED));
    OK(clFlush(rig.queues[1]));
    say_ready();
    clFinish(rig.queues[1]);
}

static void print(cl_int number)
{
    cl_kernel kernel = kernel_on_second_device(
        "kernel void k(int n) { if (get_global_id(0) == 0) printf(\"%d\\n\", n); }");
    OK(clSetKernelArg(kernel, 0, sizeof number, &number));
    /* So that two of these programs print at the same time. */
    getchar();
    for (int i = 1; i <= 200; i++) {
        OK(launch(rig.queues[1], kernel, GROUP, UNORDERED));
        if (i % 10 == 0)
            OK(clFinish(rig.queues[1]));
    }
}

int main(int count, char **arguments)
{
    const char *mode = count > 1 ? arguments[1] : "";
    long number = count > 2 ? strtol(arguments[2], NULL, 10) : 0;
    rig_open(NULL);
    rig_begin_test(NULL);
    if (strcmp(mode, "pass") == 0)
        pass(number);
    else if (strcmp(mode, "churn") == 0)
        churn();
    else if (strcmp(mode, "endless") == 0)
        run_for_ever();
    else if (strcmp(mode, "print") == 0)
        print((cl_int)number);
    else
        return EXIT_FAILURE;
    rig_end_test(NULL);
    return rig_close(NULL);
}
