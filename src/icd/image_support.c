/* Which images each device can hold. A driver lists its formats only in a context, which is slow to
 * make, so it is asked when a program first needs to know. */
#include "icd/image.h"
#include "icd/memory.h"

#include <string.h>

struct yk_format_list {
    struct yk_format_list *next;
    uint64_t asked[2]; /* the kernel's access, and the type */
    struct yk_span formats;
};

static bool has_images(cl_device_id device)
{
    return yk_answers_number(&device->answers, CL_DEVICE_IMAGE_SUPPORT, 0);
}

static cl_int ask_formats(cl_device_id device, cl_mem_flags flags, cl_mem_object_type type,
                          struct yk_span *formats)
{
    flags &= YK_KERNEL_ACCESS_FLAGS | CL_MEM_KERNEL_READ_AND_WRITE;
    uint64_t asked[2] = {flags ? flags : CL_MEM_READ_WRITE, type};
    *formats = (struct yk_span){0};
    if (!has_images(device) ||
        ((flags & CL_MEM_KERNEL_READ_AND_WRITE) &&
         yk_answers_number(&device->answers, CL_DEVICE_MAX_READ_WRITE_IMAGE_ARGS, 0) == 0))
        return CL_SUCCESS;
    struct yk_format_list *list = device->format_lists;
    while (list && memcmp(list->asked, asked, sizeof asked) != 0)
        list = list->next;
    if (!list) {
        struct yk_question question = {
            .kind = YK_QUESTION_IMAGE_FORMATS, .count = 2, .numbers = asked};
        struct yk_response response;
        yk_status status =
            yk_client_ask(yk_platform.client, device->remote, question, &device->arena, &response);
        if (status != YK_OK)
            return yk_public_status(status);
        list = yk_arena_take(&device->arena, 1, sizeof *list);
        *list = (struct yk_format_list){device->format_lists, {asked[0], asked[1]}, response.bytes};
        device->format_lists = list;
    }
    *formats = list->formats;
    return CL_SUCCESS;
}

static bool is_among(struct yk_span formats, const void *format)
{
    for (size_t at = 0; formats.data && at + sizeof(cl_image_format) <= formats.size;
         at += sizeof(cl_image_format))
        if (memcmp(formats.data + at, format, sizeof(cl_image_format)) == 0)
            return true;
    return false;
}

/* Of the spanning device, those that all its members have, but for the lost. The caller frees. */
static cl_int find_formats(cl_device_id device, cl_mem_flags flags, cl_mem_object_type type,
                           struct yk_bytes *formats)
{
    cl_int status = CL_SUCCESS;
    const char *asked_kind = NULL;
    for (cl_uint i = 0; i < yk_device_real_count(device); i++) {
        cl_device_id real = yk_device_real(device, i);
        if (asked_kind && strcmp(real->kind, asked_kind) == 0)
            continue;
        struct yk_span own, so_far = yk_bytes_span(formats);
        status = ask_formats(real, flags, type, &own);
        if (status != CL_SUCCESS)
            continue;
        struct yk_bytes shared = {0};
        for (size_t at = 0; at + sizeof(cl_image_format) <= own.size; at += sizeof(cl_image_format))
            if (!asked_kind || is_among(so_far, own.data + at))
                yk_bytes_append(&shared, own.data + at, sizeof(cl_image_format));
        yk_bytes_free(formats);
        *formats = shared;
        asked_kind = real->kind;
    }
    return asked_kind ? CL_SUCCESS : status;
}

/* An image is never divided. */
static cl_int judge_size(cl_mem image, cl_device_id device)
{
    cl_int status = CL_MEM_OBJECT_ALLOCATION_FAILURE;
    for (cl_uint i = 0; status != CL_SUCCESS && i < yk_device_real_count(device); i++)
        status = yk_memory_judge_size(image, yk_device_real(device, i));
    return status;
}

static bool is_within_limits(const struct yk_image_shape *shape, cl_device_id device)
{
    static const cl_device_info LIMITS[][3] = {
        {CL_DEVICE_IMAGE2D_MAX_WIDTH, CL_DEVICE_IMAGE2D_MAX_HEIGHT},
        {CL_DEVICE_IMAGE3D_MAX_WIDTH, CL_DEVICE_IMAGE3D_MAX_HEIGHT, CL_DEVICE_IMAGE3D_MAX_DEPTH},
        {CL_DEVICE_IMAGE2D_MAX_WIDTH, CL_DEVICE_IMAGE2D_MAX_HEIGHT, CL_DEVICE_IMAGE_MAX_ARRAY_SIZE},
        {CL_DEVICE_IMAGE2D_MAX_WIDTH},
        {CL_DEVICE_IMAGE2D_MAX_WIDTH, CL_DEVICE_IMAGE_MAX_ARRAY_SIZE},
        {CL_DEVICE_IMAGE_MAX_BUFFER_SIZE},
    }; /* in the order of the types' numbers */
    const cl_device_info *limits = LIMITS[shape->type - CL_MEM_OBJECT_IMAGE2D];
    for (size_t axis = 0; axis < 3; axis++)
        if (limits[axis] &&
            shape->size[axis] > yk_answers_number(&device->answers, limits[axis], 0))
            return false;
    return true;
}

static cl_int judge_rows_on_buffer(cl_mem image, cl_device_id device)
{
    const struct yk_answers *answers = &device->answers;
    const struct yk_pixels *pixels = image->pixels;
    uint64_t step =
        yk_answers_number(answers, CL_DEVICE_IMAGE_PITCH_ALIGNMENT, 0) * pixels->pitch[0];
    if (step == 0)
        return CL_INVALID_OPERATION;
    return pixels->pitch[1] % step == 0 ? CL_SUCCESS : CL_INVALID_IMAGE_FORMAT_DESCRIPTOR;
}

cl_int yk_image_judge(cl_mem image, cl_device_id device)
{
    const struct yk_image_shape *shape = &image->pixels->shape;
    if (!has_images(device))
        return CL_INVALID_OPERATION;
    if (!is_within_limits(shape, device))
        return CL_INVALID_IMAGE_SIZE;
    struct yk_bytes formats = {0};
    cl_int status = find_formats(device, shape->kernel_access, shape->type, &formats);
    if (status == CL_SUCCESS &&
        !is_among(yk_bytes_span(&formats),
                  &(cl_image_format){shape->channel_order, shape->channel_type}))
        status = CL_IMAGE_FORMAT_NOT_SUPPORTED;
    yk_bytes_free(&formats);
    if (status == CL_SUCCESS && shape->type == CL_MEM_OBJECT_IMAGE2D &&
        shape->buffer_row_pitch != 0)
        status = judge_rows_on_buffer(image, device);
    return status == CL_SUCCESS ? judge_size(image, device) : status;
}

/* The union of the devices' formats. */
cl_int yk_clGetSupportedImageFormats(cl_context context, cl_mem_flags flags,
                                     cl_mem_object_type type, cl_uint room,
                                     cl_image_format *formats, cl_uint *count)
{
    if (!yk_is(context, YK_HANDLE_CONTEXT))
        return CL_INVALID_CONTEXT;
    if (!yk_memory_flags_are_valid(flags & ~(cl_mem_flags)CL_MEM_KERNEL_READ_AND_WRITE) ||
        type < CL_MEM_OBJECT_IMAGE2D || type > CL_MEM_OBJECT_IMAGE1D_BUFFER ||
        (formats && room == 0))
        return CL_INVALID_VALUE;
    YK_LOCKED();
    struct yk_bytes all = {0};
    cl_int status = CL_SUCCESS;
    bool has_answer = false; /* a lost node must not hide what the others have */
    for (cl_uint i = 0; i < context->device_count; i++) {
        struct yk_bytes found = {0};
        status = find_formats(context->devices[i], flags, type, &found);
        struct yk_span own = yk_bytes_span(&found);
        has_answer |= status == CL_SUCCESS;
        for (size_t at = 0; at + sizeof *formats <= own.size; at += sizeof *formats)
            if (!is_among(yk_bytes_span(&all), own.data + at))
                yk_bytes_append(&all, own.data + at, sizeof *formats);
        yk_bytes_free(&found);
    }
    size_t found = yk_bytes_size(&all) / sizeof *formats;
    if (formats && found > 0)
        memcpy(formats, yk_bytes_data(&all), YK_MIN(found, room) * sizeof *formats);
    if (count && has_answer)
        *count = (cl_uint)found;
    yk_bytes_free(&all);
    return has_answer ? CL_SUCCESS : status;
}
