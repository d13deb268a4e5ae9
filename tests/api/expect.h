/* Queries, and checks that let a test go on, so that one run lists every wrong answer. The test
 * fails when it ends. */
#ifndef YK_TESTS_API_EXPECT_H
#define YK_TESTS_API_EXPECT_H

#include "rig.h"

#define EXPECT(expected, value)                                                                    \
    expect_equal((intmax_t)(expected), (intmax_t)(value), #value, __FILE__, __LINE__)
#define EXPECT_TEXT(expected, text) EXPECT(0, strcmp(expected, text))

/* For a call whose last argument is errcode_ret, which this adds. It must return NULL. */
#define EXPECT_REFUSED(expected, function, ...)                                                    \
    expect_equal(expected, refusal(function(__VA_ARGS__, &refusal_code)),                          \
                 #function "(" #__VA_ARGS__ ")", __FILE__, __LINE__)

void expect_equal(intmax_t expected, intmax_t value, const char *text, const char *file, int line);
int take_missed_expectations(void);

extern cl_int refusal_code;
/* The code of a call that returned NULL, and otherwise CL_SUCCESS. */
cl_int refusal(const void *made);

/* The clGet*Info functions under one type. Where one takes a device, it gets the first. */
typedef cl_int getter(void *object, cl_uint name, size_t size, void *value, size_t *size_ret);
getter of_platform, of_device, of_context, of_queue, of_buffer, of_program, of_build, of_kernel,
    of_work_group, of_event, of_profile, of_image, of_sampler;

/* These expect the answer to have the size of the type. */
cl_uint query_uint(getter *get, void *object, cl_uint name);
cl_ulong query_ulong(getter *get, void *object, cl_uint name);
size_t query_size(getter *get, void *object, cl_uint name);
void *query_pointer(getter *get, void *object, cl_uint name);
/* The text lasts until the end of the test. */
const char *query_text(getter *get, void *object, cl_uint name);
size_t query_length(getter *get, void *object, cl_uint name);
cl_int status_of(cl_event event);

/* Skips the test unless both devices are CPUs. */
void require_cpus(void);

/* Each query must give its size, write no more than that, and refuse less room. */
void expect_answers(getter *get, void *object, const cl_uint *names, size_t count);
/* The same, for the names from `first` to `last`. */
void expect_answers_between(getter *get, void *object, cl_uint first, cl_uint last);

#endif
