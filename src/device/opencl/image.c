/* Images and samplers. An image's bytes live in a buffer, like all others, and the driver's image
 * is made when work first needs it. It lies on the buffer's own memory if the driver allows that.
 * Otherwise it has its own pixels, which are loaded when the buffer has changed, and stored when
 * the buffer is next needed. So kernels that pass images to each other copy nothing. */
#include "device/opencl/driver.h"

#include <string.h>

enum { MAX_IMAGES_OF_BUFFER = 1024 };

/* The version of an image that still has the driver's old bytes. */
#define NEVER_LOADED UINT64_MAX

struct yk_driver_image {
    struct yk_driver_image *next; /* the most recently used comes first */
    struct yk_image_shape shape;
    uint64_t offset;
    cl_mem image, beneath; /* the latter is a buffer made for it, or NULL */
    bool is_apart;
    uint64_t version; /* of the allocation, whose bytes it has or is being loaded with */
};

/* As with buffers, the driver may keep a private copy. The width is odd, since some drivers work in
 * place only if the rows are aligned. */
static bool try_image_in_place(const struct yk_device *device)
{
    static _Alignas(2 * YK_DRIVER_ALIGNMENT) uint32_t room[2 * YK_DRIVER_ALIGNMENT];
    static const cl_image_format FORMAT = {CL_RGBA, CL_UNSIGNED_INT8};
    static const cl_image_desc SHAPE = {
        .image_type = CL_MEM_OBJECT_IMAGE2D, .image_width = 3, .image_height = 2};
    static const size_t LAST[3] = {2, 1, 0}, ONE[3] = {1, 1, 1};
    uint32_t *pixels = room + YK_DRIVER_ALIGNMENT / sizeof *room, written = 0x5a5a5a5a, read = 0;
    pixels[5] = 0;
    cl_mem image =
        clCreateImage(device->context, CL_MEM_USE_HOST_PTR, &FORMAT, &SHAPE, pixels, NULL);
    if (!image)
        return false;
    bool in_place = clEnqueueWriteImage(device->uploads, image, CL_TRUE, LAST, ONE, 0, 0, &written,
                                        0, NULL, NULL) == CL_SUCCESS &&
                    pixels[5] == written;
    pixels[5] = ~written;
    in_place = in_place &&
               clEnqueueReadImage(device->uploads, image, CL_TRUE, LAST, ONE, 0, 0, &read, 0, NULL,
                                  NULL) == CL_SUCCESS &&
               read == ~written;
    clReleaseMemObject(image);
    return in_place;
}

static bool works_in_place(struct yk_device *device)
{
    if (device->image_memory == YK_IMAGES_UNTRIED)
        device->image_memory = device->shares_memory && try_image_in_place(device)
                                   ? YK_IMAGES_IN_PLACE
                                   : YK_IMAGES_APART;
    return device->image_memory == YK_IMAGES_IN_PLACE;
}

static cl_image_desc describe(const struct yk_image_shape *shape)
{
    cl_image_desc it = {.image_type = shape->type, .image_width = shape->size[0]};
    if (shape->type == CL_MEM_OBJECT_IMAGE1D_ARRAY)
        it.image_array_size = shape->size[1];
    else if (shape->type != CL_MEM_OBJECT_IMAGE1D && shape->type != CL_MEM_OBJECT_IMAGE1D_BUFFER)
        it.image_height = shape->size[1];
    if (shape->type == CL_MEM_OBJECT_IMAGE2D_ARRAY)
        it.image_array_size = shape->size[2];
    if (shape->type == CL_MEM_OBJECT_IMAGE3D)
        it.image_depth = shape->size[2];
    if (shape->type == CL_MEM_OBJECT_IMAGE2D)
        it.image_row_pitch = shape->buffer_row_pitch;
    return it;
}

/* The driver's buffer for an image that the program made on a buffer. */
static cl_int find_base(const struct yk_device *device, struct yk_allocation *allocation,
                        const struct yk_region *bytes, struct yk_driver_image *it, cl_mem *base)
{
    cl_int status = CL_SUCCESS;
    *base = allocation->buffer;
    if (bytes->offset == 0)
        return status;
    if (!allocation->address)
        return yk_driver_view(allocation, bytes, base);
    /* PoCL makes no image on a sub-buffer, but takes a second buffer on the same memory. */
    *base = it->beneath = clCreateBuffer(device->context, CL_MEM_USE_HOST_PTR, bytes->width,
                                         allocation->address + bytes->offset, &status);
    return status;
}

static cl_int create(struct yk_device *device, struct yk_allocation *allocation,
                     const struct yk_region *bytes, struct yk_driver_image *it)
{
    cl_image_format format = {it->shape.channel_order, it->shape.channel_type};
    cl_image_desc description = describe(&it->shape);
    cl_mem_flags flags =
        it->shape.kernel_access & (CL_MEM_READ_WRITE | CL_MEM_READ_ONLY | CL_MEM_WRITE_ONLY);
    cl_int status = CL_SUCCESS;
    uint8_t *pixels = NULL;
    if (it->shape.buffer_row_pitch != 0) {
        status = find_base(device, allocation, bytes, it, &description.buffer);
    } else if (works_in_place(device)) {
        flags |= CL_MEM_USE_HOST_PTR;
        pixels = allocation->address + bytes->offset;
    } else {
        it->is_apart = device->allowance->take(device->allowance, bytes->width);
        status = it->is_apart ? CL_SUCCESS : CL_MEM_OBJECT_ALLOCATION_FAILURE;
    }
    if (status == CL_SUCCESS)
        it->image = clCreateImage(device->context, flags, &format, &description, pixels, &status);
    return status;
}

static void forget_copying(struct yk_allocation *allocation)
{
    if (allocation->copying)
        clReleaseEvent(allocation->copying);
    allocation->copying = NULL;
}

/* The driver keeps what its queues still use. */
static void destroy_from(struct yk_device *device, struct yk_allocation *allocation,
                         struct yk_driver_image **place)
{
    while (*place) {
        struct yk_driver_image *it = *place;
        *place = it->next;
        if (allocation->unstored == it)
            allocation->unstored = NULL;
        if (it->image)
            clReleaseMemObject(it->image);
        if (it->beneath)
            clReleaseMemObject(it->beneath);
        if (it->is_apart)
            device->allowance->give_back(device->allowance, yk_image_bytes(&it->shape));
        free(it);
        device->era++;
    }
}

void yk_driver_forget_images(struct yk_device *device, struct yk_allocation *allocation)
{
    destroy_from(device, allocation, &allocation->images);
    forget_copying(allocation);
    allocation->version = 0;
}

static cl_int find(struct yk_device *device, const struct yk_use *use,
                   const struct yk_image_shape *shape, struct yk_driver_image **found)
{
    struct yk_allocation *allocation = yk_driver_allocation(device, use->buffer);
    struct yk_driver_image **place = &allocation->images, *it;
    for (size_t passed = 0; (it = *place); place = &it->next, passed++) {
        if (it->offset == use->region.offset && memcmp(&it->shape, shape, sizeof *shape) == 0)
            break;
        /* No launch has this many images, so these are not among its own. */
        if (passed == MAX_IMAGES_OF_BUFFER)
            destroy_from(device, allocation, &it->next);
    }
    if (it) {
        *place = it->next;
    } else {
        it = yk_alloc(sizeof *it);
        it->shape = *shape;
        it->version = NEVER_LOADED;
        it->offset = use->region.offset;
        cl_int status = create(device, allocation, &use->region, it);
        if (status != CL_SUCCESS) {
            destroy_from(device, allocation, &it);
            return status;
        }
    }
    it->next = allocation->images;
    allocation->images = *found = it;
    return CL_SUCCESS;
}

/* NVIDIA's driver copies between a buffer and only the first layer of a 1D array, so those go by
 * way of a mapping. */
static cl_int copy_pixels(cl_command_queue queue, const struct yk_allocation *allocation,
                          const struct yk_driver_image *it, bool loads, cl_event *event)
{
    static const size_t START[3] = {0, 0, 0};
    size_t size[3] = {it->shape.size[0], it->shape.size[1], it->shape.size[2]};
    cl_mem buffer = allocation->buffer;
    cl_int status = loads ? clEnqueueCopyBufferToImage(queue, buffer, it->image, it->offset, START,
                                                       size, 0, NULL, event)
                          : clEnqueueCopyImageToBuffer(queue, it->image, buffer, START, size,
                                                       it->offset, 0, NULL, event);
    if (status != CL_INVALID_VALUE || it->shape.type != CL_MEM_OBJECT_IMAGE1D_ARRAY)
        return status;
    void *mapped =
        clEnqueueMapBuffer(queue, buffer, CL_FALSE, loads ? CL_MAP_READ : CL_MAP_WRITE, it->offset,
                           yk_image_bytes(&it->shape), 0, NULL, NULL, &status);
    if (status != CL_SUCCESS)
        return status;
    status = loads ? clEnqueueWriteImage(queue, it->image, CL_FALSE, START, size, 0, 0, mapped, 0,
                                         NULL, NULL)
                   : clEnqueueReadImage(queue, it->image, CL_FALSE, START, size, 0, 0, mapped, 0,
                                        NULL, NULL);
    return yk_status_first(status, clEnqueueUnmapMemObject(queue, buffer, mapped, 0, NULL,
                                                           status == CL_SUCCESS ? event : NULL));
}

/* Two readers in different queues do not depend on each other, yet the second needs the load or the
 * store that the first began. */
static cl_int await_copying(struct yk_allocation *allocation, cl_command_queue queue)
{
    yk_status status;
    if (!allocation->copying || allocation->copying_queue == queue)
        return CL_SUCCESS;
    if (yk_fence_has_ended(&(struct yk_fence){allocation->copying, NULL}, &status)) {
        forget_copying(allocation);
        return CL_SUCCESS;
    }
    clFlush(allocation->copying_queue);
    return clEnqueueBarrierWithWaitList(queue, 1, &allocation->copying, NULL);
}

static cl_int begin_copying(struct yk_allocation *allocation, cl_command_queue queue,
                            const struct yk_driver_image *it, bool loads)
{
    cl_event copying = NULL;
    cl_int status = copy_pixels(queue, allocation, it, loads, &copying);
    if (status != CL_SUCCESS)
        return status;
    forget_copying(allocation);
    allocation->copying = copying;
    allocation->copying_queue = queue;
    return CL_SUCCESS;
}

yk_status yk_driver_settle_buffer(struct yk_allocation *allocation, cl_command_queue queue)
{
    cl_int status = await_copying(allocation, queue);
    if (status == CL_SUCCESS && allocation->unstored)
        status = begin_copying(allocation, queue, allocation->unstored, false);
    if (status == CL_SUCCESS)
        allocation->unstored = NULL;
    return status;
}

yk_status yk_driver_load_image(struct yk_device *device, const struct yk_instruction *instruction,
                               const struct yk_image *image, cl_mem *loaded)
{
    const struct yk_use *use = &instruction->uses[image->use];
    struct yk_allocation *allocation = yk_driver_allocation(device, use->buffer);
    cl_command_queue queue = device->lanes[instruction->lane];
    struct yk_driver_image *it;
    cl_int status = find(device, use, &image->shape, &it);
    if (status != CL_SUCCESS)
        return status;
    *loaded = it->image;
    if (!it->is_apart || it->version == allocation->version)
        return await_copying(allocation, queue);
    status = yk_driver_settle_buffer(allocation, queue);
    if (status != CL_SUCCESS || (use->access > YK_ACCESS_UPDATE && it->version != NEVER_LOADED))
        return status;
    status = begin_copying(allocation, queue, it, true);
    if (status == CL_SUCCESS)
        it->version = allocation->version;
    return status;
}

yk_status yk_driver_store_image(struct yk_device *device, const struct yk_instruction *instruction,
                                const struct yk_image *image, cl_event *event)
{
    const struct yk_use *use = &instruction->uses[image->use];
    struct yk_allocation *allocation = yk_driver_allocation(device, use->buffer);
    struct yk_driver_image *it;
    if (image->shape.buffer_row_pitch != 0)
        return CL_SUCCESS;
    cl_int status = find(device, use, &image->shape, &it);
    if (status != CL_SUCCESS || !it->is_apart)
        return status;
    allocation->version++;
    /* Links read memory that the node can address without asking the driver, so that cannot wait.
     */
    if (allocation->address)
        status = copy_pixels(device->lanes[instruction->lane], allocation, it, false, event);
    else
        allocation->unstored = it;
    if (status == CL_SUCCESS)
        it->version = allocation->version;
    return status;
}

yk_status yk_driver_sampler(struct yk_device *device, uint64_t number, cl_sampler *sampler)
{
    cl_int status = CL_SUCCESS;
    if (!device->samplers[number])
        device->samplers[number] = clCreateSampler(
            device->context, (number & YK_SAMPLER_NORMALIZED) != 0,
            CL_ADDRESS_NONE + (cl_uint)(number / YK_SAMPLER_ADDRESSING_STEP),
            number & YK_SAMPLER_LINEAR ? CL_FILTER_LINEAR : CL_FILTER_NEAREST, &status);
    *sampler = device->samplers[number];
    return status;
}
