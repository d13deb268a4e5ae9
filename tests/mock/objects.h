/* What the files of the mock driver share. */
#ifndef YK_TESTS_MOCK_OBJECTS_H
#define YK_TESTS_MOCK_OBJECTS_H

#include "base/list.h"
#include "mock/driver.h"
#include "mock/require.h"

#include <string.h>

#define CL_USE_DEPRECATED_OPENCL_1_2_APIS
#include <CL/cl.h>

/* The last parameters of every clEnqueue function. */
#define ORDER_PARAMETERS cl_uint wait_count, const cl_event *wait_list, cl_event *event
#define ORDER_ARGUMENTS wait_count, wait_list, event

enum mock_kind { DEVICE = 0x6d6f636b, CONTEXT, QUEUE, EVENT, MEMORY, SAMPLER, PROGRAM, KERNEL };

/* The start of every object. */
struct mock_object {
    enum mock_kind kind;
    unsigned references;
    struct mock_object *parent; /* which it holds; or NULL */
    void *owned;                /* freed with it */
};

struct _cl_device_id {
    struct mock_object object;
    enum mock_device model;
};

struct _cl_context {
    struct mock_object object;
    enum mock_device model;
};

struct _cl_mem {
    struct mock_object object;
    cl_mem_object_type type;
    uint8_t *bytes;
    size_t size;
    size_t pitch[3], extent[3]; /* of an image */
};

/* Bytes that lie `pitch` apart along each axis. */
struct mock_box {
    uint8_t *start;
    size_t pitch[3];
};

enum { MOCK_MAX_ARGUMENTS = 4 };

struct mock_work {
    struct mock_box to, from; /* with no `from`, `to` is filled; with neither, nothing moves */
    size_t extent[3];
    cl_mem held[MOCK_MAX_ARGUMENTS];
    bool prints, blocks;
};

/* Returns NULL, and sets `status` unless that is NULL, if the call is to fail. */
void *mock_create(enum mock_kind kind, size_t size, void *parent, cl_int *status);
void *mock_refuse(cl_int failure, cl_int *status);
void *mock_check(const void *object, enum mock_kind kind);
void *mock_hold(void *object);
cl_int mock_release(void *object, enum mock_kind kind);

bool mock_call_fails(void);
bool mock_command_fails(void);

/* Answers a query in the way of every clGet*Info. */
cl_int mock_answer(const void *answer, size_t size, size_t room, void *value, size_t *size_needed);
#define ANSWER(type, answer) mock_answer(&(type){answer}, sizeof(type), room, value, size_needed)
#define ANSWER_TEXT(text) mock_answer(text, strlen(text) + 1, room, value, size_needed)

cl_int mock_enqueue(cl_command_queue queue, struct mock_work work, ORDER_PARAMETERS);

#endif
