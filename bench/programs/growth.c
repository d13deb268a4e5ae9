/* Usage: yoke-bench-growth commands|buffers|kibibytes COUNT
 * The client that `yoke-bench --growth` watches. It prints 0 when it is ready, and then the seconds
 * of its work, while it still holds all that it made. After each it waits for a line of input. */
#include "clock.h"
#include "fail.h"
#include "programs/cl_setup.h"

#include <stdio.h>
#include <stdlib.h>
#include <string.h>

enum { SMALL_WORDS = 256 };

static void report(double seconds)
{
    printf("%.6f\n", seconds);
    fflush(stdout);
    if (getchar() == EOF)
        exit(EXIT_SUCCESS);
}

/* Each buffer is made on the host, changed on each device in turn, and read back. */
static void use_buffers(const struct setup *setup, size_t count, size_t words, size_t launches)
{
    cl_uint *host = allocate_or_fail(words * sizeof *host);
    cl_mem *buffers = allocate_or_fail(count * sizeof *buffers);
    cl_command_queue queue = setup->queues[0];
    for (size_t i = 0; i < words; i++)
        host[i] = 1;
    double start = clock_now();
    for (size_t i = 0; i < count; i++)
        buffers[i] = setup_buffer(setup, host, words);
    for (cl_uint device = 0; device < setup->device_count; device++) {
        queue = setup->queues[device];
        for (size_t i = 0; i < count * launches; i++)
            setup_increment(setup, queue, buffers[i % count], words, NULL, NULL);
        check_cl(clFinish(queue), "finish a queue");
    }
    for (size_t i = 0; i < count; i++) {
        check_cl(clEnqueueReadBuffer(queue, buffers[i], CL_TRUE, 0, words * sizeof *host, host, 0,
                                     NULL, NULL),
                 "read a buffer");
        if (host[words - 1] != 1 + launches * setup->device_count)
            fail(EXIT_FAILURE, "wrong result in buffer %zu", i);
    }
    if (launches > 1 || count * words > SMALL_WORDS)
        report(clock_now() - start);
    for (size_t i = 0; i < count; i++)
        clReleaseMemObject(buffers[i]);
    free(buffers);
    free(host);
}

int main(int argc, char **argv)
{
    struct setup setup;
    size_t count = multiple_or_fail(2, "the count", argc == 3 ? argv[2] : NULL);
    setup_open(&setup);
    use_buffers(&setup, 1, SMALL_WORDS, 1);
    report(0);
    if (strcmp(argv[1], "commands") == 0)
        use_buffers(&setup, 1, SMALL_WORDS, count);
    else if (strcmp(argv[1], "buffers") == 0)
        use_buffers(&setup, count, SMALL_WORDS, 1);
    else
        use_buffers(&setup, 1, count * SMALL_WORDS, 1);
    setup_close(&setup);
    return EXIT_SUCCESS;
}
