/* The program that `yoke-bench --start` times. Usage: yoke-bench-relay LEAST-DEVICES
 * A buffer goes from each device to the next, and each adds 1 to all of it. */
#include "fail.h"
#include "programs/cl_setup.h"

#include <stdlib.h>

enum { WORDS = 1024 };

static void relay(const struct setup *setup, cl_uint words[WORDS])
{
    cl_mem buffer = setup_buffer(setup, words, WORDS);
    cl_event last = NULL;
    for (cl_uint i = 0; i < setup->device_count; i++) {
        cl_event before = last;
        setup_increment(setup, setup->queues[i], buffer, WORDS, before, &last);
        check_cl(clFlush(setup->queues[i]), "flush a queue");
        if (before)
            clReleaseEvent(before);
    }
    check_cl(clEnqueueReadBuffer(setup->queues[0], buffer, CL_TRUE, 0, WORDS * sizeof *words, words,
                                 1, &last, NULL),
             "read the buffer");
    clReleaseEvent(last);
    clReleaseMemObject(buffer);
}

int main(int argc, char **argv)
{
    struct setup setup;
    cl_uint words[WORDS];
    if (argc != 2)
        fail(EXIT_USAGE, "give the number of devices to expect");
    setup_open(&setup);
    if (setup.device_count < strtoul(argv[1], NULL, 10))
        fail(EXIT_FAILURE, "the platform has %u devices, not %s", setup.device_count, argv[1]);
    for (cl_uint i = 0; i < WORDS; i++)
        words[i] = i;
    relay(&setup, words);
    for (cl_uint i = 0; i < WORDS; i++)
        if (words[i] != i + setup.device_count)
            fail(EXIT_FAILURE, "wrong result: word %u is %u and should be %u", i, words[i],
                 i + setup.device_count);
    setup_close(&setup);
    return 0;
}
