/* Puts the client's questions to a driver. */
#include "device/opencl/driver.h"

enum { MAX_FORMATS = 4096, MAX_SUB_GROUP_SIZES = 8 };

/* The specification and the conformance tests differ on whether a padding channel takes room. */
static bool has_expected_size(const struct yk_device *device, cl_mem_flags flags,
                              const cl_image_format *format)
{
    cl_channel_order order = format->image_channel_order;
    size_t expected = yk_image_pixel_bytes(order, format->image_channel_data_type), size = 0;
    if (order != CL_Rx && order != CL_RGx && order != CL_RGBx && order != CL_sRGBx)
        return expected != 0;
    cl_image_desc pixel = {
        .image_type = CL_MEM_OBJECT_IMAGE2D, .image_width = 1, .image_height = 1};
    cl_mem image = clCreateImage(device->context, flags, format, &pixel, NULL, NULL);
    if (!image)
        return false;
    clGetImageInfo(image, CL_IMAGE_ELEMENT_SIZE, sizeof size, &size, NULL);
    clReleaseMemObject(image);
    return size == expected;
}

static cl_int list_formats(const struct yk_device *device, cl_mem_flags flags,
                           cl_mem_object_type type, struct yk_arena *arena, struct yk_span *bytes)
{
    cl_image_format *formats = yk_arena_take(arena, MAX_FORMATS, sizeof *formats);
    cl_uint count = 0, kept = 0;
    cl_int status =
        clGetSupportedImageFormats(device->context, flags, type, MAX_FORMATS, formats, &count);
    for (cl_uint i = 0; status == CL_SUCCESS && i < count && i < MAX_FORMATS; i++)
        if (has_expected_size(device, flags & ~(cl_mem_flags)CL_MEM_KERNEL_READ_AND_WRITE,
                              &formats[i]))
            formats[kept++] = formats[i];
    *bytes = (struct yk_span){(const uint8_t *)formats, kept * sizeof *formats};
    return status;
}

static cl_int try_allocation(const struct yk_device *device, uint64_t size)
{
    cl_int status;
    cl_mem buffer = clCreateBuffer(device->context, CL_MEM_READ_WRITE, size, NULL, &status);
    if (status == CL_SUCCESS)
        clReleaseMemObject(buffer);
    return status;
}

static cl_int ask_of_sub_groups(const struct yk_device *device, const struct yk_question *question,
                                const struct yk_artefact *artefact, struct yk_arena *arena,
                                struct yk_span *bytes)
{
    enum { KERNEL, QUERY, ROOM, INPUT };
    const uint64_t *numbers = question->numbers;
    size_t input[MAX_SUB_GROUP_SIZES], count = question->count - INPUT, size = 0;
    if (question->count < INPUT || count > YK_COUNT_OF(input) || !artefact ||
        artefact->device != device || numbers[KERNEL] >= artefact->kernel_count)
        return CL_INVALID_VALUE;
    __typeof__(&clGetKernelSubGroupInfo) ask = clGetKernelSubGroupInfo;
    if (yk_driver_version(device) < 210)
        yk_driver_find_function(device, "clGetKernelSubGroupInfoKHR", &ask);
    if (!ask)
        return CL_INVALID_OPERATION;
    for (size_t i = 0; i < count; i++)
        input[i] = numbers[INPUT + i];
    /* For one query, the room says how many dimensions are wanted. */
    size_t room = YK_MIN(numbers[ROOM], sizeof input);
    uint8_t *answer = yk_arena_take(arena, sizeof input, 1);
    cl_int status = ask(artefact->kernels[numbers[KERNEL]].kernel, device->id,
                        (cl_kernel_sub_group_info)numbers[QUERY], count * sizeof *input,
                        count ? input : NULL, room, answer, &size);
    *bytes = (struct yk_span){answer, YK_MIN(size, room)};
    return status;
}

yk_status yk_device_answer(struct yk_device *device, const struct yk_question *question,
                           const struct yk_artefact *artefact, struct yk_arena *arena,
                           struct yk_span *bytes)
{
    const uint64_t *numbers = question->numbers;
    if (question->kind == YK_QUESTION_IMAGE_FORMATS && question->count == 2)
        return list_formats(device, numbers[0], (cl_mem_object_type)numbers[1], arena, bytes);
    if (question->kind == YK_QUESTION_ALLOCATION && question->count == 1)
        return try_allocation(device, numbers[0]);
    if (question->kind == YK_QUESTION_SUB_GROUPS)
        return ask_of_sub_groups(device, question, artefact, arena, bytes);
    return YK_ERR_PROTOCOL;
}

yk_status yk_driver_partition(const struct yk_device *device, const struct yk_question *question,
                              struct yk_device **devices, uint32_t room, uint32_t *count)
{
    /* The spare zeros end the list, whatever the client sent. */
    cl_device_partition_property *properties =
        yk_alloc_array(question->count + 3, sizeof *properties);
    for (uint32_t i = 0; i < question->count; i++)
        properties[i] = (cl_device_partition_property)question->numbers[i];
    cl_uint made = 0;
    cl_int status = clCreateSubDevices(device->id, properties, 0, NULL, &made);
    if (status == CL_SUCCESS && (made == 0 || made > room))
        status = made == 0 ? CL_DEVICE_PARTITION_FAILED : CL_OUT_OF_RESOURCES;
    cl_device_id *ids = yk_alloc_array(status == CL_SUCCESS ? made : 0, sizeof *ids);
    if (status == CL_SUCCESS)
        status = clCreateSubDevices(device->id, properties, made, ids, NULL);
    for (cl_uint i = 0; status == CL_SUCCESS && i < made; i++) {
        devices[i] = yk_driver_describe_device(device->platform, ids[i], device->allowance);
        devices[i]->root = device->root;
    }
    *count = made;
    free(ids);
    free(properties);
    return status;
}
