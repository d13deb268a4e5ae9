/* A shim is preloaded into nodes, and makes their driver act like another. Shims can be stacked. */
#ifndef YK_TESTS_CLUSTER_SHIM_SHIM_H
#define YK_TESTS_CLUSTER_SHIM_SHIM_H

#include <CL/cl_ext.h>
#include <dlfcn.h>
#include <stdbool.h>
#include <stdio.h>
#include <string.h>

#define REAL(name) ((__typeof__(&(name)))dlsym(RTLD_NEXT, #name))

/* Within a clGet*Info whose last parameters are `room`, `value` and `size`. */
#define ANSWER(type, ...) shim_answer(room, value, size, &(type){__VA_ARGS__}, sizeof(type))
#define ANSWER_TEXT(text) shim_answer(room, value, size, text, strlen(text) + 1)

static inline cl_int shim_answer(size_t room, void *value, size_t *size, const void *bytes,
                                 size_t count)
{
    if (value && room < count)
        return CL_INVALID_VALUE;
    if (value)
        memcpy(value, bytes, count);
    if (size)
        *size = count;
    return CL_SUCCESS;
}

#endif
