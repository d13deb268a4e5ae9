#include "expect.h"

cl_int refusal_code;
static int missed;

void expect_equal(intmax_t expected, intmax_t value, const char *text, const char *file, int line)
{
    if (value == expected)
        return;
    print_error("%s:%d: %s is %jd, not %jd\n", file, line, text, value, expected);
    missed++;
}

int take_missed_expectations(void)
{
    int count = missed;
    missed = 0;
    return count;
}

cl_int refusal(const void *made)
{
    cl_int code = made ? CL_SUCCESS : refusal_code;
    refusal_code = CL_SUCCESS;
    return code;
}

cl_int of_platform(void *object, cl_uint name, size_t size, void *value, size_t *size_ret)
{
    return clGetPlatformInfo(object, name, size, value, size_ret);
}

cl_int of_device(void *object, cl_uint name, size_t size, void *value, size_t *size_ret)
{
    return clGetDeviceInfo(object, name, size, value, size_ret);
}

cl_int of_context(void *object, cl_uint name, size_t size, void *value, size_t *size_ret)
{
    return clGetContextInfo(object, name, size, value, size_ret);
}

cl_int of_queue(void *object, cl_uint name, size_t size, void *value, size_t *size_ret)
{
    return clGetCommandQueueInfo(object, name, size, value, size_ret);
}

cl_int of_buffer(void *object, cl_uint name, size_t size, void *value, size_t *size_ret)
{
    return clGetMemObjectInfo(object, name, size, value, size_ret);
}

cl_int of_program(void *object, cl_uint name, size_t size, void *value, size_t *size_ret)
{
    return clGetProgramInfo(object, name, size, value, size_ret);
}

cl_int of_build(void *object, cl_uint name, size_t size, void *value, size_t *size_ret)
{
    return clGetProgramBuildInfo(object, rig.devices[0], name, size, value, size_ret);
}

cl_int of_kernel(void *object, cl_uint name, size_t size, void *value, size_t *size_ret)
{
    return clGetKernelInfo(object, name, size, value, size_ret);
}

cl_int of_work_group(void *object, cl_uint name, size_t size, void *value, size_t *size_ret)
{
    return clGetKernelWorkGroupInfo(object, rig.devices[0], name, size, value, size_ret);
}

cl_int of_event(void *object, cl_uint name, size_t size, void *value, size_t *size_ret)
{
    return clGetEventInfo(object, name, size, value, size_ret);
}

cl_int of_profile(void *object, cl_uint name, size_t size, void *value, size_t *size_ret)
{
    return clGetEventProfilingInfo(object, name, size, value, size_ret);
}

cl_int of_image(void *object, cl_uint name, size_t size, void *value, size_t *size_ret)
{
    return clGetImageInfo(object, name, size, value, size_ret);
}

cl_int of_sampler(void *object, cl_uint name, size_t size, void *value, size_t *size_ret)
{
    return clGetSamplerInfo(object, name, size, value, size_ret);
}

static void expect_of_query(cl_uint name, const char *what, intmax_t expected, intmax_t value)
{
    char text[80];
    snprintf(text, sizeof text, "for query 0x%x, %s", name, what);
    expect_equal(expected, value, text, __FILE__, __LINE__);
}

static void query_exactly(getter *get, void *object, cl_uint name, size_t size, void *value)
{
    size_t answered = 0;
    expect_of_query(name, "the status", CL_SUCCESS, get(object, name, size, value, &answered));
    expect_of_query(name, "the size", (intmax_t)size, (intmax_t)answered);
}

cl_uint query_uint(getter *get, void *object, cl_uint name)
{
    cl_uint value = 0;
    query_exactly(get, object, name, sizeof value, &value);
    return value;
}

cl_ulong query_ulong(getter *get, void *object, cl_uint name)
{
    cl_ulong value = 0;
    query_exactly(get, object, name, sizeof value, &value);
    return value;
}

size_t query_size(getter *get, void *object, cl_uint name)
{
    size_t value = 0;
    query_exactly(get, object, name, sizeof value, &value);
    return value;
}

void *query_pointer(getter *get, void *object, cl_uint name)
{
    void *value = NULL;
    query_exactly(get, object, name, sizeof value, &value);
    return value;
}

size_t query_length(getter *get, void *object, cl_uint name)
{
    size_t size = 0;
    expect_of_query(name, "the status", CL_SUCCESS, get(object, name, 0, NULL, &size));
    return size;
}

const char *query_text(getter *get, void *object, cl_uint name)
{
    size_t size = query_length(get, object, name);
    char *text = (char *)rig_bytes(size + 1, 1);
    text[size] = '\0';
    query_exactly(get, object, name, size, text);
    expect_of_query(name, "the size of the text", (intmax_t)strlen(text) + 1, (intmax_t)size);
    return text;
}

cl_int status_of(cl_event event)
{
    return (cl_int)query_uint(of_event, event, CL_EVENT_COMMAND_EXECUTION_STATUS);
}

void expect_answers(getter *get, void *object, const cl_uint *names, size_t count)
{
    for (size_t i = 0; i < count; i++) {
        size_t size = query_length(get, object, names[i]), answered = 0;
        uint8_t *room = rig_bytes(size + 8, 1), *before = rig_bytes(size + 8, 1);
        expect_of_query(names[i], "the status", CL_SUCCESS,
                        get(object, names[i], size + 8, room, &answered));
        expect_of_query(names[i], "the size", (intmax_t)size, (intmax_t)answered);
        expect_of_query(names[i], "the overrun", 0, memcmp(room + size, before + size, 8));
        if (size > 0)
            expect_of_query(names[i], "the status with too little room", CL_INVALID_VALUE,
                            get(object, names[i], size - 1, room, NULL));
    }
    expect_of_query(0x7fff, "the status", CL_INVALID_VALUE,
                    get(object, 0x7fff, 0, NULL, &(size_t){0}));
}

void expect_answers_between(getter *get, void *object, cl_uint first, cl_uint last)
{
    for (cl_uint name = first; name <= last; name++)
        expect_answers(get, object, &name, 1);
}

void require_cpus(void)
{
    for (int device = 0; device < 2; device++)
        if (!(query_ulong(of_device, rig.devices[device], CL_DEVICE_TYPE) & CL_DEVICE_TYPE_CPU))
            skip();
}
