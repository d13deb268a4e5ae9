/* For tests whose rig has a driver's device first, and the simulated FPGA second. */
#ifndef YK_TESTS_FPGA_TWINS_H
#define YK_TESTS_FPGA_TWINS_H

#include "api/rig.h"

enum { CPU, FPGA };

/* For both devices, or else for the one. A failure shows the log. */
enum { BOTH = -1 };
cl_program build_for(int device, const char *source, const char *options);

/* A buffer with these bytes, local memory if it has none, or else a value. */
struct argument {
    size_t size;
    const void *bytes;
    bool is_value;
    int same_as; /* the earlier argument whose buffer it is, from 1; or 0 */
};

struct shape {
    cl_uint dimensions;
    size_t global[3], local[3], offset[3];
};

/* Sets `results`, which last until the test ends, to each buffer's bytes. Returns the nanoseconds
 * that profiling gives. */
uint64_t run_on(int device, cl_kernel kernel, struct shape shape, const struct argument *arguments,
                size_t count, uint8_t **results);

/* Both devices leave the same bytes in every buffer. */
void assert_twins(cl_kernel kernel, struct shape shape, const struct argument *arguments,
                  size_t count);

/* YOKE_TEST_COUNT, or the usual one. */
size_t count_of_cases(size_t usual);

#endif
