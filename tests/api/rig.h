/* Two devices in one context, for tests that are plain OpenCL programs and run on any platform.
 * What a rig_ function returns lasts until the end of the test, and is then released. Only the
 * test's own thread may call them, because a failed assertion jumps out of the test. */
#ifndef YK_TESTS_API_RIG_H
#define YK_TESTS_API_RIG_H

#define CL_USE_DEPRECATED_OPENCL_1_0_APIS
#define CL_USE_DEPRECATED_OPENCL_1_1_APIS
#define CL_USE_DEPRECATED_OPENCL_1_2_APIS
#define CL_USE_DEPRECATED_OPENCL_2_2_APIS
#include <CL/cl.h>

#include <setjmp.h>
#include <stdarg.h>
#include <stdatomic.h>
#include <stdbool.h>
#include <stddef.h>
#include <stdint.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>

#include <cmocka.h>

#define COUNT_OF(array) (sizeof(array) / sizeof *(array))
#define OK(call) rig_require(call, #call, __FILE__, __LINE__)
#define TEST(name) cmocka_unit_test_setup_teardown(name, rig_begin_test, rig_end_test)
/* Starts a test: cmocka passes a state, which these tests have no use for. */
typedef void **rig_state;
#define NO_STATE rig_state state __attribute__((unused))
/* The program's first argument, if any, is a pattern for the names of the tests to run. */
#define RUN_TESTS(tests, argc, argv)                                                               \
    (cmocka_set_test_filter((argc) > 1 ? (argv)[1] : "*"),                                         \
     cmocka_run_group_tests(tests, rig_open, rig_close))

/* Every launch uses one group size, because PoCL compiles a kernel again for each. */
enum { KIB = 1 << 10, MIB = 1 << 20, GROUP = 32 };

struct rig {
    cl_platform_id platform;
    cl_device_id devices[2];
    cl_context context;
    cl_command_queue queues[2]; /* in order, one for each device, and new for each test */
    size_t alignment;           /* of a sub-buffer that both devices can use */
};

extern struct rig rig;

int rig_open(void **state);
void rig_open_on(cl_device_id first, cl_device_id second);
int rig_close(void **state);
int rig_begin_test(void **state);
int rig_end_test(void **state);
void rig_require(cl_int status, const char *call, const char *file, int line);

/* Pseudo-random bytes that depend only on the seed. */
uint8_t *rig_bytes(size_t size, uint64_t seed);
uint64_t next_random(uint64_t *state);
/* YOKE_TEST_SEED, or 1. */
uint64_t first_seed(void);

cl_context rig_context(cl_uint device_count);
cl_command_queue rig_queue(int device, cl_command_queue_properties properties);
cl_mem rig_buffer(cl_mem_flags flags, size_t size, void *host);
cl_mem rig_buffer_of(const uint8_t *bytes, size_t size);
cl_mem rig_sub_buffer(cl_mem parent, cl_mem_flags flags, size_t origin, size_t size);
cl_sampler rig_sampler(cl_bool normalized, cl_addressing_mode addressing, cl_filter_mode filter);
/* These take over an object that the test has made, which must not be NULL. */
cl_mem rig_keep_image(cl_mem image);
cl_program rig_keep_program(cl_program program);

/* A user event. One that the test leaves unset is set when the test ends. */
cl_event rig_gate(void);
/* A place for a command's event. */
cl_event *rig_event(void);

/* Not built. */
cl_program rig_program(const char *source);
/* From the binaries that `built` has for both devices. Not built. */
cl_program rig_reloaded(cl_program built);
/* From rig_shared_program if `program` is NULL. */
cl_kernel rig_kernel(cl_program program, const char *name);
/* The kernels of kernels.h, built for both devices on first use. */
cl_program rig_shared_program(void);

/* Reads the buffer's first bytes through the queue, and names the first that differs. */
#define ASSERT_HOLDS(queue, buffer, expected, size)                                                \
    rig_assert_holds(queue, buffer, expected, size, __FILE__, __LINE__)
#define ASSERT_SAME(got, expected, size) rig_assert_same(got, expected, size, __FILE__, __LINE__)
void rig_assert_holds(cl_command_queue queue, cl_mem buffer, const uint8_t *expected, size_t size,
                      const char *file, int line);
void rig_assert_same(const uint8_t *got, const uint8_t *expected, size_t size, const char *file,
                     int line);

/* Waits, without calling OpenCL, until the counter reaches `value`. Gives up after so long that
 * only a hang can explain it. */
bool eventually(atomic_int *counter, int value);

#endif
