/* The client that `yoke-bench --idle` watches. For each number on standard input it does that many
 * launches, shared among the devices, and then prints its process id. In between it is idle. */
#include "programs/cl_setup.h"

#include <stdio.h>
#include <stdlib.h>
#include <unistd.h>

enum { BURST = 500 };

/* The devices take turns on one counter, so that transfers and events get their chance to leak. */
static void launch(const struct setup *setup, cl_uint count)
{
    cl_uint done = 0;
    cl_mem counter = setup_buffer(setup, &done, 1);
    for (cl_uint turn = 0; done < count; turn++) {
        cl_command_queue queue = setup->queues[turn % setup->device_count];
        for (cl_uint i = 0; i < BURST && done < count; i++, done++) {
            cl_event event = NULL;
            setup_increment(setup, queue, counter, 1, NULL, i % 2 ? &event : NULL);
            if (event)
                clReleaseEvent(event);
        }
        check_counter(queue, counter, done);
    }
    clReleaseMemObject(counter);
}

int main(void)
{
    struct setup setup;
    char line[32];
    setup_open(&setup);
    while (fgets(line, sizeof line, stdin)) {
        launch(&setup, (cl_uint)strtoul(line, NULL, 10));
        printf("%d\n", (int)getpid());
        fflush(stdout);
    }
    setup_close(&setup);
    return 0;
}
