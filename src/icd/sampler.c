/* Samplers. A launch carries one as a number, from which the node makes its driver's. */
#include "icd/api.h"
#include "icd/reply.h"

static void destroy(void *object)
{
    cl_sampler sampler = object;
    yk_table_remove(&yk_platform.samplers, (uintptr_t)sampler);
    free((void *)sampler->properties.data);
    yk_handle_drop(sampler->context);
}

static cl_sampler create(cl_context context, cl_ulong normalized, cl_ulong addressing,
                         cl_ulong filter, cl_int *errcode_ret)
{
    if (!yk_is(context, YK_HANDLE_CONTEXT))
        return yk_created(NULL, CL_INVALID_CONTEXT, errcode_ret);
    if (!yk_context_offers(context, CL_DEVICE_IMAGE_SUPPORT))
        return yk_created(NULL, CL_INVALID_OPERATION, errcode_ret);
    if (normalized > CL_TRUE || addressing < CL_ADDRESS_NONE ||
        addressing > CL_ADDRESS_MIRRORED_REPEAT ||
        (filter != CL_FILTER_NEAREST && filter != CL_FILTER_LINEAR))
        return yk_created(NULL, CL_INVALID_VALUE, errcode_ret);
    YK_LOCKED();
    cl_sampler sampler = yk_handle_create(sizeof *sampler, YK_HANDLE_SAMPLER, destroy);
    sampler->context = yk_handle_hold(context);
    sampler->number = (uint32_t)(addressing - CL_ADDRESS_NONE) * YK_SAMPLER_ADDRESSING_STEP +
                      (filter == CL_FILTER_LINEAR ? YK_SAMPLER_LINEAR : 0) +
                      (normalized ? YK_SAMPLER_NORMALIZED : 0);
    yk_table_insert(&yk_platform.samplers, (uintptr_t)sampler, sampler);
    return yk_created(sampler, CL_SUCCESS, errcode_ret);
}

cl_sampler yk_clCreateSampler(cl_context context, cl_bool normalized, cl_addressing_mode addressing,
                              cl_filter_mode filter, cl_int *errcode_ret)
{
    return create(context, normalized, addressing, filter, errcode_ret);
}

cl_sampler yk_clCreateSamplerWithProperties(cl_context context,
                                            const cl_sampler_properties *properties,
                                            cl_int *errcode_ret)
{
    /* In the order of the properties' numbers. */
    cl_ulong values[3] = {CL_TRUE, CL_ADDRESS_CLAMP, CL_FILTER_NEAREST};
    bool is_given[3] = {false, false, false};
    size_t count = 0;
    for (; yk_is(context, YK_HANDLE_CONTEXT) && properties && properties[count]; count += 2) {
        cl_ulong which = properties[count] - CL_SAMPLER_NORMALIZED_COORDS;
        if (which >= YK_COUNT_OF(values) || is_given[which])
            return yk_created(NULL, CL_INVALID_VALUE, errcode_ret);
        is_given[which] = true;
        values[which] = properties[count + 1];
    }
    cl_sampler sampler = create(context, values[0], values[1], values[2], errcode_ret);
    size_t size = properties ? (count + 1) * sizeof *properties : 0;
    if (sampler)
        sampler->properties = (struct yk_span){yk_duplicate(properties, size), size};
    return sampler;
}

cl_int yk_clRetainSampler(cl_sampler sampler)
{
    return yk_handle_retain(sampler, YK_HANDLE_SAMPLER, CL_INVALID_SAMPLER);
}

cl_int yk_clReleaseSampler(cl_sampler sampler)
{
    return yk_handle_release(sampler, YK_HANDLE_SAMPLER, CL_INVALID_SAMPLER);
}

cl_int yk_clGetSamplerInfo(cl_sampler sampler, cl_sampler_info query, size_t room, void *value,
                           size_t *size)
{
    struct yk_reply reply = {room, value, size};
    if (!yk_is(sampler, YK_HANDLE_SAMPLER))
        return CL_INVALID_SAMPLER;
    YK_LOCKED();
    switch (query) {
    case CL_SAMPLER_REFERENCE_COUNT:
        return yk_reply_uint(reply, sampler->handle.program_references);
    case CL_SAMPLER_CONTEXT:
        return yk_reply_pointer(reply, sampler->context);
    case CL_SAMPLER_NORMALIZED_COORDS:
        return yk_reply_uint(reply, sampler->number & YK_SAMPLER_NORMALIZED);
    case CL_SAMPLER_ADDRESSING_MODE:
        return yk_reply_uint(reply, CL_ADDRESS_NONE + sampler->number / YK_SAMPLER_ADDRESSING_STEP);
    case CL_SAMPLER_FILTER_MODE:
        return yk_reply_uint(reply, sampler->number & YK_SAMPLER_LINEAR ? CL_FILTER_LINEAR
                                                                        : CL_FILTER_NEAREST);
    case CL_SAMPLER_PROPERTIES:
        return yk_reply_bytes(reply, sampler->properties.data, sampler->properties.size);
    default:
        return CL_INVALID_VALUE;
    }
}
