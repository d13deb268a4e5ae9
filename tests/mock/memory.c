/* The mock driver's buffers and images, and the commands that move their bytes. */
#include "mock/objects.h"

#include "model/image.h"

#include <sanitizer/asan_interface.h>

enum { MAX_BYTES = 1 << 20, MAX_OLD_BYTES = 32 << 10, NODES_SLACK_BYTES = 256 };

static const size_t START[3] = {0, 0, 0};

static cl_mem create(cl_mem_object_type type, void *parent, uint8_t *bytes, size_t size,
                     cl_int *status)
{
    if (size == 0 || size > MAX_BYTES)
        return mock_refuse(CL_INVALID_BUFFER_SIZE, status);
    cl_mem memory = mock_create(MEMORY, sizeof *memory, parent, status);
    if (!memory)
        return NULL;
    memory->type = type;
    memory->size = size;
    memory->bytes = bytes ? bytes : (memory->object.owned = yk_alloc_array(size, 1));
    if (!bytes) /* touching every page would take most of a fuzzer's time */
        memset(memory->bytes, MOCK_OLD_BYTE, YK_MIN(size, MAX_OLD_BYTES));
    return memory;
}

cl_mem clCreateBuffer(cl_context context, cl_mem_flags flags, size_t size, void *host,
                      cl_int *status)
{
    REQUIRE(!(flags & CL_MEM_USE_HOST_PTR) == !host);
    /* Only a client's buffer has these flags. The room behind it would hide small overruns. */
    if (flags == (CL_MEM_READ_WRITE | CL_MEM_USE_HOST_PTR))
        ASAN_POISON_MEMORY_REGION((uint8_t *)host + size, NODES_SLACK_BYTES);
    return create(CL_MEM_OBJECT_BUFFER, mock_check(context, CONTEXT), host, size, status);
}

static uint8_t *bytes_at(cl_mem buffer, size_t offset, size_t size)
{
    mock_check(buffer, MEMORY);
    REQUIRE(buffer->type == CL_MEM_OBJECT_BUFFER);
    REQUIRE(size > 0 && size <= buffer->size && offset <= buffer->size - size);
    return buffer->bytes + offset;
}

cl_mem clCreateSubBuffer(cl_mem buffer, cl_mem_flags flags, cl_buffer_create_type type,
                         const void *info, cl_int *status)
{
    (void)flags, (void)type;
    const cl_buffer_region *region = info;
    return create(CL_MEM_OBJECT_BUFFER, buffer, bytes_at(buffer, region->origin, region->size),
                  region->size, status);
}

static bool read_extent(const cl_image_desc *it, size_t extent[3])
{
    cl_mem_object_type type = it->image_type;
    bool is_line = type == CL_MEM_OBJECT_IMAGE1D || type == CL_MEM_OBJECT_IMAGE1D_BUFFER;
    extent[0] = it->image_width;
    extent[1] = is_line                               ? 1
                : type == CL_MEM_OBJECT_IMAGE1D_ARRAY ? it->image_array_size
                                                      : it->image_height;
    extent[2] = type == CL_MEM_OBJECT_IMAGE3D         ? it->image_depth
                : type == CL_MEM_OBJECT_IMAGE2D_ARRAY ? it->image_array_size
                                                      : 1;
    return type >= CL_MEM_OBJECT_IMAGE2D && type <= CL_MEM_OBJECT_IMAGE1D_BUFFER;
}

cl_mem clCreateImage(cl_context context, cl_mem_flags flags, const cl_image_format *format,
                     const cl_image_desc *description, void *host, cl_int *status)
{
    size_t extent[3], pitch[3];
    pitch[0] = yk_image_pixel_bytes(format->image_channel_order, format->image_channel_data_type);
    if (!(flags & CL_MEM_USE_HOST_PTR) != !host)
        return mock_refuse(CL_INVALID_HOST_PTR, status);
    if (pitch[0] == 0 || !read_extent(description, extent))
        return mock_refuse(CL_INVALID_IMAGE_DESCRIPTOR, status);
    pitch[1] = YK_MAX(description->image_row_pitch, extent[0] * pitch[0]);
    pitch[2] = extent[1] * pitch[1];
    size_t size = extent[2] * pitch[2];
    cl_mem buffer = description->buffer;
    mock_check(context, CONTEXT);
    cl_mem image =
        buffer ? create(description->image_type, buffer, bytes_at(buffer, 0, size), size, status)
               : create(description->image_type, context, context->model == MOCK_CPU ? host : NULL,
                        size, status);
    if (image) {
        memcpy(image->pitch, pitch, sizeof pitch);
        memcpy(image->extent, extent, sizeof extent);
    }
    return image;
}

cl_int clReleaseMemObject(cl_mem memory)
{
    return mock_release(memory, MEMORY);
}

cl_int clGetImageInfo(cl_mem image, cl_image_info query, size_t room, void *value,
                      size_t *size_needed)
{
    REQUIRE(query == CL_IMAGE_ELEMENT_SIZE);
    return ANSWER(size_t, image->pitch[0]);
}

cl_int clGetSupportedImageFormats(cl_context context, cl_mem_flags flags, cl_mem_object_type type,
                                  cl_uint room, cl_image_format *formats, cl_uint *count)
{
    static const cl_image_format FORMATS[] = {
        {CL_RGBA, CL_UNSIGNED_INT8}, {CL_Rx, CL_FLOAT}, {CL_RGB, CL_UNORM_INT_101010_2}};
    (void)flags, (void)type;
    mock_check(context, CONTEXT);
    *count = YK_COUNT_OF(FORMATS);
    return mock_answer(FORMATS, sizeof FORMATS, room * sizeof *formats, formats, NULL);
}

static struct mock_box packed(const void *bytes, size_t pixel_bytes, const size_t extent[3])
{
    size_t row = pixel_bytes * extent[0];
    return (struct mock_box){(uint8_t *)bytes, {pixel_bytes, row, row * extent[1]}};
}

static struct mock_box run_of(cl_mem buffer, size_t offset, size_t size)
{
    return (struct mock_box){bytes_at(buffer, offset, size), {1, 0, 0}};
}

static struct mock_box rectangle_of(cl_mem buffer, const size_t origin[3], const size_t extent[3],
                                    size_t row_pitch)
{
    REQUIRE(origin[2] == 0 && extent[2] == 1 && extent[1] > 0 && row_pitch >= extent[0]);
    return (struct mock_box){bytes_at(buffer, origin[0] + origin[1] * row_pitch,
                                      (extent[1] - 1) * row_pitch + extent[0]),
                             {1, row_pitch, 0}};
}

static struct mock_box pixels_of(cl_mem image, const size_t origin[3], const size_t extent[3])
{
    mock_check(image, MEMORY);
    struct mock_box box = {.start = image->bytes};
    for (size_t axis = 0; axis < 3; axis++) {
        REQUIRE(extent[axis] > 0 && extent[axis] <= image->extent[axis] &&
                origin[axis] <= image->extent[axis] - extent[axis]);
        box.start += origin[axis] * image->pitch[axis];
        box.pitch[axis] = image->pitch[axis];
    }
    return box;
}

static struct mock_box packed_pixels(cl_mem buffer, size_t offset, cl_mem image,
                                     const size_t extent[3])
{
    size_t size = image->pitch[0] * extent[0] * extent[1] * extent[2];
    return packed(bytes_at(buffer, offset, size), image->pitch[0], extent);
}

static struct mock_work move(struct mock_box to, struct mock_box from, const size_t extent[3],
                             cl_mem first, cl_mem second, cl_bool blocks)
{
    return (struct mock_work){to,    from,  {extent[0], extent[1], extent[2]}, {first, second},
                              false, blocks};
}

cl_int clEnqueueReadBuffer(cl_command_queue queue, cl_mem buffer, cl_bool blocks, size_t offset,
                           size_t size, void *bytes, ORDER_PARAMETERS)
{
    size_t extent[3] = {size, 1, 1};
    return mock_enqueue(
        queue,
        move(packed(bytes, 1, extent), run_of(buffer, offset, size), extent, buffer, NULL, blocks),
        ORDER_ARGUMENTS);
}

cl_int clEnqueueWriteBuffer(cl_command_queue queue, cl_mem buffer, cl_bool blocks, size_t offset,
                            size_t size, const void *bytes, ORDER_PARAMETERS)
{
    size_t extent[3] = {size, 1, 1};
    return mock_enqueue(
        queue,
        move(run_of(buffer, offset, size), packed(bytes, 1, extent), extent, buffer, NULL, blocks),
        ORDER_ARGUMENTS);
}

cl_int clEnqueueCopyBuffer(cl_command_queue queue, cl_mem from, cl_mem to, size_t from_offset,
                           size_t to_offset, size_t size, ORDER_PARAMETERS)
{
    return mock_enqueue(queue,
                        move(run_of(to, to_offset, size), run_of(from, from_offset, size),
                             (size_t[]){size, 1, 1}, to, from, false),
                        ORDER_ARGUMENTS);
}

cl_int clEnqueueFillBuffer(cl_command_queue queue, cl_mem buffer, const void *pattern,
                           size_t pattern_size, size_t offset, size_t size, ORDER_PARAMETERS)
{
    free(yk_duplicate(pattern, pattern_size));
    return mock_enqueue(queue,
                        move(run_of(buffer, offset, size), (struct mock_box){0},
                             (size_t[]){size, 1, 1}, buffer, NULL, false),
                        ORDER_ARGUMENTS);
}

cl_int clEnqueueReadBufferRect(cl_command_queue queue, cl_mem buffer, cl_bool blocks,
                               const size_t *origin, const size_t *host_origin,
                               const size_t *extent, size_t row_pitch, size_t slice_pitch,
                               size_t host_row_pitch, size_t host_slice_pitch, void *bytes,
                               ORDER_PARAMETERS)
{
    REQUIRE(!memcmp(host_origin, START, sizeof START) &&
            !(slice_pitch | host_row_pitch | host_slice_pitch));
    return mock_enqueue(queue,
                        move(packed(bytes, 1, extent),
                             rectangle_of(buffer, origin, extent, row_pitch), extent, buffer, NULL,
                             blocks),
                        ORDER_ARGUMENTS);
}

cl_int clEnqueueWriteBufferRect(cl_command_queue queue, cl_mem buffer, cl_bool blocks,
                                const size_t *origin, const size_t *host_origin,
                                const size_t *extent, size_t row_pitch, size_t slice_pitch,
                                size_t host_row_pitch, size_t host_slice_pitch, const void *bytes,
                                ORDER_PARAMETERS)
{
    REQUIRE(!memcmp(host_origin, START, sizeof START) &&
            !(slice_pitch | host_row_pitch | host_slice_pitch));
    return mock_enqueue(queue,
                        move(rectangle_of(buffer, origin, extent, row_pitch),
                             packed(bytes, 1, extent), extent, buffer, NULL, blocks),
                        ORDER_ARGUMENTS);
}

cl_int clEnqueueCopyBufferRect(cl_command_queue queue, cl_mem from, cl_mem to,
                               const size_t *from_origin, const size_t *to_origin,
                               const size_t *extent, size_t from_row_pitch, size_t from_slice_pitch,
                               size_t to_row_pitch, size_t to_slice_pitch, ORDER_PARAMETERS)
{
    REQUIRE(!(from_slice_pitch | to_slice_pitch));
    return mock_enqueue(queue,
                        move(rectangle_of(to, to_origin, extent, to_row_pitch),
                             rectangle_of(from, from_origin, extent, from_row_pitch), extent, to,
                             from, false),
                        ORDER_ARGUMENTS);
}

cl_int clEnqueueReadImage(cl_command_queue queue, cl_mem image, cl_bool blocks,
                          const size_t *origin, const size_t *extent, size_t row_pitch,
                          size_t slice_pitch, void *bytes, ORDER_PARAMETERS)
{
    REQUIRE(!(row_pitch | slice_pitch));
    return mock_enqueue(queue,
                        move(packed(bytes, image->pitch[0], extent),
                             pixels_of(image, origin, extent), extent, image, NULL, blocks),
                        ORDER_ARGUMENTS);
}

cl_int clEnqueueWriteImage(cl_command_queue queue, cl_mem image, cl_bool blocks,
                           const size_t *origin, const size_t *extent, size_t row_pitch,
                           size_t slice_pitch, const void *bytes, ORDER_PARAMETERS)
{
    REQUIRE(!(row_pitch | slice_pitch));
    return mock_enqueue(queue,
                        move(pixels_of(image, origin, extent),
                             packed(bytes, image->pitch[0], extent), extent, image, NULL, blocks),
                        ORDER_ARGUMENTS);
}

cl_int clEnqueueFillImage(cl_command_queue queue, cl_mem image, const void *colour,
                          const size_t *origin, const size_t *extent, ORDER_PARAMETERS)
{
    (void)colour;
    return mock_enqueue(
        queue,
        move(pixels_of(image, origin, extent), (struct mock_box){0}, extent, image, NULL, false),
        ORDER_ARGUMENTS);
}

/* As NVIDIA's driver does, for a copy to or from a buffer. */
static bool refuses_layers(cl_mem image, const size_t extent[3])
{
    return image->type == CL_MEM_OBJECT_IMAGE1D_ARRAY && extent[1] > 1;
}

cl_int clEnqueueCopyBufferToImage(cl_command_queue queue, cl_mem buffer, cl_mem image,
                                  size_t offset, const size_t *origin, const size_t *extent,
                                  ORDER_PARAMETERS)
{
    struct mock_work work =
        move(pixels_of(image, origin, extent), packed_pixels(buffer, offset, image, extent), extent,
             image, buffer, false);
    return refuses_layers(image, extent) ? CL_INVALID_VALUE
                                         : mock_enqueue(queue, work, ORDER_ARGUMENTS);
}

cl_int clEnqueueCopyImageToBuffer(cl_command_queue queue, cl_mem image, cl_mem buffer,
                                  const size_t *origin, const size_t *extent, size_t offset,
                                  ORDER_PARAMETERS)
{
    struct mock_work work = move(packed_pixels(buffer, offset, image, extent),
                                 pixels_of(image, origin, extent), extent, image, buffer, false);
    return refuses_layers(image, extent) ? CL_INVALID_VALUE
                                         : mock_enqueue(queue, work, ORDER_ARGUMENTS);
}

void *clEnqueueMapBuffer(cl_command_queue queue, cl_mem buffer, cl_bool blocks, cl_map_flags flags,
                         size_t offset, size_t size, ORDER_PARAMETERS, cl_int *status)
{
    (void)flags;
    uint8_t *bytes = bytes_at(buffer, offset, size);
    cl_int outcome = mock_enqueue(queue, (struct mock_work){.held = {buffer}, .blocks = blocks},
                                  ORDER_ARGUMENTS);
    if (status)
        *status = outcome;
    return outcome == CL_SUCCESS ? bytes : NULL;
}

cl_int clEnqueueUnmapMemObject(cl_command_queue queue, cl_mem buffer, void *mapped,
                               ORDER_PARAMETERS)
{
    bytes_at(buffer, (size_t)((uint8_t *)mapped - buffer->bytes), 1);
    return mock_enqueue(queue, (struct mock_work){.held = {buffer}}, ORDER_ARGUMENTS);
}
