/* A mock OpenCL driver, linked in place of the loader. It compiles and computes nothing, and checks
 * as little as the laxest of drivers: it ends the process where such a one would go astray. Its
 * commands run only when told to, and then touch all memory that they were given. */
#ifndef YK_TESTS_MOCK_DRIVER_H
#define YK_TESTS_MOCK_DRIVER_H

#include <stdbool.h>
#include <stddef.h>

/* In the order in which a node finds them. */
enum mock_device {
    MOCK_GPU,     /* OpenCL 1.2 with memory of its own, and NVIDIA's quirks */
    MOCK_CPU,     /* works in host pointers */
    MOCK_ODD_CPU, /* the same, but not for images */
    MOCK_DEVICE_COUNT,
};

/* Every program has these. It fails to build if its text has "error", and prints if "printf". */
enum mock_kernel {
    MOCK_KERNEL_OF_BUFFERS, /* (global, constant, local, long) */
    MOCK_KERNEL_OF_IMAGES,  /* (read_only image, write_only image, sampler, global) */
    MOCK_KERNEL_OF_NOTHING,
    MOCK_KERNEL_COUNT,
};

/* What is at the start of a device's new memory, as if another client had left it there. */
enum { MOCK_OLD_BYTE = 0xa5 };

/* Runs the oldest flushed command of one of the queues that have one. Returns false if none has. */
bool mock_driver_run_one(unsigned choice);

/* The call that could fail, after `passed` more of them, does. */
void mock_driver_fail_call(unsigned passed);
void mock_driver_fail_next_command(void);
void mock_driver_heal(void);

size_t mock_driver_live_objects(void);

#endif
