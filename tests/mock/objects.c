/* The lifetimes of the mock driver's objects, and the failures that it is told to have. */
#include "mock/objects.h"

static size_t live_objects;
static unsigned calls_to_failure; /* 0 for never */
static bool next_command_fails;

size_t mock_driver_live_objects(void)
{
    return live_objects;
}

void mock_driver_fail_call(unsigned passed)
{
    calls_to_failure = passed + 1;
}

void mock_driver_fail_next_command(void)
{
    next_command_fails = true;
}

void mock_driver_heal(void)
{
    calls_to_failure = 0;
    next_command_fails = false;
}

bool mock_call_fails(void)
{
    return calls_to_failure > 0 && --calls_to_failure == 0;
}

bool mock_command_fails(void)
{
    bool fails = next_command_fails;
    next_command_fails = false;
    return fails;
}

void *mock_refuse(cl_int failure, cl_int *status)
{
    if (status)
        *status = failure;
    return NULL;
}

void *mock_create(enum mock_kind kind, size_t size, void *parent, cl_int *status)
{
    if (kind != EVENT && kind != DEVICE && kind != KERNEL && mock_call_fails())
        return mock_refuse(CL_OUT_OF_RESOURCES, status);
    struct mock_object *object = yk_alloc(size);
    *object = (struct mock_object){kind, 1, mock_hold(parent), NULL};
    live_objects++;
    if (status)
        *status = CL_SUCCESS;
    return object;
}

void *mock_check(const void *object, enum mock_kind kind)
{
    const struct mock_object *it = object;
    REQUIRE(it && it->kind == kind && it->references > 0);
    return (void *)object;
}

void *mock_hold(void *object)
{
    if (object)
        ((struct mock_object *)object)->references++;
    return object;
}

cl_int mock_release(void *object, enum mock_kind kind)
{
    for (struct mock_object *it = mock_check(object, kind), *parent; it && --it->references == 0;
         it = parent) {
        parent = it->parent;
        free(it->owned);
        free(it);
        live_objects--;
    }
    return CL_SUCCESS;
}

cl_int mock_answer(const void *answer, size_t size, size_t room, void *value, size_t *size_needed)
{
    if (value && room < size)
        return CL_INVALID_VALUE;
    if (value)
        memcpy(value, answer, size);
    if (size_needed)
        *size_needed = size;
    return CL_SUCCESS;
}
