/* The board's memory is the node's. Transfers take no simulated cycles. */
#include "device/fpga/objects.h"

#include <string.h>

/* Every command here has a wait list, which the one order of commands makes idle. */
// NOLINTBEGIN(misc-unused-parameters)
#pragma GCC diagnostic ignored "-Wunused-parameter"

static void destroy(struct yk_fpga_object *object)
{
    struct yk_fpga_buffer *buffer = (struct yk_fpga_buffer *)object;
    yk_fpga_release(buffer->parent);
    free(buffer->block);
}

static cl_mem create(cl_context context, cl_mem_flags flags, size_t size, void *memory,
                     cl_int *status)
{
    if (size == 0 || size > YK_BOARD_MOST_BUFFER_BYTES)
        return yk_fpga_made(NULL, CL_INVALID_BUFFER_SIZE, status);
    void *block = NULL;
    if (!(flags & CL_MEM_USE_HOST_PTR) && posix_memalign(&block, YK_FPGA_ALIGNMENT, size) != 0)
        return yk_fpga_made(NULL, CL_MEM_OBJECT_ALLOCATION_FAILURE, status);
    struct yk_fpga_buffer *buffer = yk_fpga_new(sizeof *buffer, destroy);
    buffer->block = block;
    buffer->bytes = block ? block : memory;
    buffer->size = size;
    return yk_fpga_made(buffer, CL_SUCCESS, status);
}

static cl_mem create_part(cl_mem whole, cl_mem_flags flags, cl_buffer_create_type type,
                          const void *description, cl_int *status)
{
    const cl_buffer_region *region = description;
    if (region->origin % YK_FPGA_ALIGNMENT != 0)
        return yk_fpga_made(NULL, CL_MISALIGNED_SUB_BUFFER_OFFSET, status);
    struct yk_fpga_buffer *part = yk_fpga_new(sizeof *part, destroy);
    part->parent = yk_fpga_hold(whole);
    part->bytes = part->parent->bytes + region->origin;
    part->size = region->size;
    return yk_fpga_made(part, CL_SUCCESS, status);
}

static cl_int release(cl_mem buffer)
{
    return yk_fpga_release(buffer);
}

/* The first byte of a rectangle of one slice, in a buffer or else in the node's memory. */
struct side {
    cl_mem buffer;
    uint8_t *bytes;
    size_t pitch;
};

static struct side side_of(cl_mem buffer, const void *memory, size_t offset, size_t row,
                           size_t pitch)
{
    uint8_t *first = buffer ? ((struct yk_fpga_buffer *)buffer)->bytes : (uint8_t *)memory;
    return (struct side){buffer, first + offset + row * pitch, pitch};
}

struct copy {
    struct yk_fpga_command command;
    struct side from, to;
    size_t width, rows;
    uint8_t pattern[128]; /* of a fill, each of whose rows is one */
};

static cl_int run_copy(struct yk_fpga_command *command)
{
    const struct copy *it = (struct copy *)command;
    for (size_t row = 0; row < it->rows; row++)
        memmove(it->to.bytes + row * it->to.pitch, it->from.bytes + row * it->from.pitch,
                it->width);
    return CL_COMPLETE;
}

static struct copy *new_copy(struct side from, struct side to, size_t width, size_t rows)
{
    struct copy *it = yk_fpga_command_new(sizeof *it, run_copy, 2);
    it->command.held[0] = yk_fpga_hold(from.buffer);
    it->command.held[1] = yk_fpga_hold(to.buffer);
    it->from = from;
    it->to = to;
    it->width = width;
    it->rows = rows;
    return it;
}

static cl_int copy(cl_command_queue queue, struct side from, struct side to, size_t width,
                   size_t rows, cl_bool blocks, cl_event *event)
{
    return yk_fpga_submit(queue, &new_copy(from, to, width, rows)->command, blocks, event);
}

static cl_int read_bytes(cl_command_queue queue, cl_mem buffer, cl_bool blocks, size_t offset,
                         size_t size, void *memory, cl_uint count, const cl_event *waits,
                         cl_event *event)
{
    return copy(queue, side_of(buffer, NULL, offset, 0, 0), side_of(NULL, memory, 0, 0, 0), size, 1,
                blocks, event);
}

static cl_int write_bytes(cl_command_queue queue, cl_mem buffer, cl_bool blocks, size_t offset,
                          size_t size, const void *memory, cl_uint count, const cl_event *waits,
                          cl_event *event)
{
    return copy(queue, side_of(NULL, memory, 0, 0, 0), side_of(buffer, NULL, offset, 0, 0), size, 1,
                blocks, event);
}

static cl_int copy_bytes(cl_command_queue queue, cl_mem from, cl_mem to, size_t from_offset,
                         size_t to_offset, size_t size, cl_uint count, const cl_event *waits,
                         cl_event *event)
{
    return copy(queue, side_of(from, NULL, from_offset, 0, 0), side_of(to, NULL, to_offset, 0, 0),
                size, 1, CL_FALSE, event);
}

static cl_int read_rows(cl_command_queue queue, cl_mem buffer, cl_bool blocks, const size_t *origin,
                        const size_t *host_origin, const size_t *extent, size_t pitch, size_t slice,
                        size_t host_pitch, size_t host_slice, void *memory, cl_uint count,
                        const cl_event *waits, cl_event *event)
{
    return copy(queue, side_of(buffer, NULL, origin[0], origin[1], pitch),
                side_of(NULL, memory, 0, 0, extent[0]), extent[0], extent[1], blocks, event);
}

static cl_int write_rows(cl_command_queue queue, cl_mem buffer, cl_bool blocks,
                         const size_t *origin, const size_t *host_origin, const size_t *extent,
                         size_t pitch, size_t slice, size_t host_pitch, size_t host_slice,
                         const void *memory, cl_uint count, const cl_event *waits, cl_event *event)
{
    return copy(queue, side_of(NULL, memory, 0, 0, extent[0]),
                side_of(buffer, NULL, origin[0], origin[1], pitch), extent[0], extent[1], blocks,
                event);
}

static cl_int copy_rows(cl_command_queue queue, cl_mem from, cl_mem to, const size_t *from_origin,
                        const size_t *to_origin, const size_t *extent, size_t from_pitch,
                        size_t from_slice, size_t to_pitch, size_t to_slice, cl_uint count,
                        const cl_event *waits, cl_event *event)
{
    return copy(queue, side_of(from, NULL, from_origin[0], from_origin[1], from_pitch),
                side_of(to, NULL, to_origin[0], to_origin[1], to_pitch), extent[0], extent[1],
                CL_FALSE, event);
}

static cl_int fill(cl_command_queue queue, cl_mem buffer, const void *pattern, size_t pattern_size,
                   size_t offset, size_t size, cl_uint count, const cl_event *waits,
                   cl_event *event)
{
    if (pattern_size == 0 || pattern_size > sizeof((struct copy *)0)->pattern ||
        size % pattern_size)
        return CL_INVALID_VALUE;
    struct copy *it = new_copy((struct side){0}, side_of(buffer, NULL, offset, 0, pattern_size),
                               pattern_size, size / pattern_size);
    it->from.bytes = memcpy(it->pattern, pattern, pattern_size);
    return yk_fpga_submit(queue, &it->command, CL_FALSE, event);
}

/* The node maps only new buffers, to pin memory. */
static void *map(cl_command_queue queue, cl_mem buffer, cl_bool blocks, cl_map_flags flags,
                 size_t offset, size_t size, cl_uint count, const cl_event *waits, cl_event *event,
                 cl_int *status)
{
    return yk_fpga_made(side_of(buffer, NULL, offset, 0, 0).bytes, CL_SUCCESS, status);
}

static cl_int unmap(cl_command_queue queue, cl_mem buffer, void *memory, cl_uint count,
                    const cl_event *waits, cl_event *event)
{
    return CL_SUCCESS;
}
// NOLINTEND(misc-unused-parameters)

void yk_fpga_offer_buffers(cl_icd_dispatch *calls)
{
    calls->clCreateBuffer = create;
    calls->clCreateSubBuffer = create_part;
    calls->clReleaseMemObject = release;
    calls->clEnqueueReadBuffer = read_bytes;
    calls->clEnqueueWriteBuffer = write_bytes;
    calls->clEnqueueCopyBuffer = copy_bytes;
    calls->clEnqueueReadBufferRect = read_rows;
    calls->clEnqueueWriteBufferRect = write_rows;
    calls->clEnqueueCopyBufferRect = copy_rows;
    calls->clEnqueueFillBuffer = fill;
    calls->clEnqueueMapBuffer = map;
    calls->clEnqueueUnmapMemObject = unmap;
}
