/* Mapping and migrating. The host's copy of a buffer is one more replica: a map brings bytes there
 * only if it lacks them, and after an unmap they stay there until a device needs them. An image is
 * mapped with the program's pitches, so unless that is its host copy, a map is a read and an unmap
 * is a write. */
#include "icd/image.h"
#include "icd/memory.h"
#include "icd/sharing.h"
#include "icd/transfer.h"

enum { MAX_MIGRATED = 65536 };

static cl_int check_map_flags(cl_mem memory, cl_map_flags flags)
{
    if (flags != CL_MAP_WRITE_INVALIDATE_REGION &&
        (flags & ~(cl_map_flags)(CL_MAP_READ | CL_MAP_WRITE)))
        return CL_INVALID_VALUE;
    bool reads = flags & CL_MAP_READ, writes = flags & ~(cl_map_flags)CL_MAP_READ;
    if ((reads && (memory->flags & (CL_MEM_HOST_WRITE_ONLY | CL_MEM_HOST_NO_ACCESS))) ||
        (writes && (memory->flags & (CL_MEM_HOST_READ_ONLY | CL_MEM_HOST_NO_ACCESS))))
        return CL_INVALID_OPERATION;
    return CL_SUCCESS;
}

static bool is_mapped_in_host_copy(cl_mem memory)
{
    return !memory->pixels || ((memory->flags & CL_MEM_USE_HOST_PTR) &&
                               memory->pixels->host == memory->root->buffer.host + memory->origin);
}

static cl_int map_host_copy(const struct yk_enqueue *call, cl_mem buffer, cl_map_flags flags,
                            struct yk_mapping *mapping)
{
    enum yk_access access = flags == CL_MAP_WRITE_INVALIDATE_REGION ? YK_ACCESS_OVERWRITE
                            : mapping->writes                       ? YK_ACCESS_UPDATE
                                                                    : YK_ACCESS_READ;
    if (buffer->root->home) /* its home keeps the latest bytes until the unmap */
        access = YK_ACCESS_READ;
    if (yk_memory_make_host_copy(buffer->root) != CL_SUCCESS)
        return CL_MAP_FAILURE;
    mapping->address = buffer->root->buffer.host + buffer->origin + mapping->region.offset;
    cl_event command = yk_enqueue_create(call, YK_RECORD_TOUCH, 1, 0, NULL);
    yk_enqueue_add_use(command, buffer, mapping->region, access);
    yk_enqueue_add_change(command, mapping->address,
                          yk_region_end(&mapping->region) - mapping->region.offset);
    return yk_enqueue_submit(call, command);
}

static cl_int map_by_reading(const struct yk_enqueue *call, cl_mem image, cl_map_flags flags,
                             struct yk_mapping *mapping)
{
    struct yk_pixels *pixels = image->pixels;
    if (!pixels->host)
        pixels->host = yk_memory_allocate(yk_pixels_host_bytes(pixels), true, &pixels->host_block);
    if (!pixels->host)
        return CL_MAP_FAILURE;
    mapping->address = pixels->host + mapping->host_region.offset;
    mapping->host_region.offset = 0;
    if (flags == CL_MAP_WRITE_INVALIDATE_REGION || !yk_sharing_can_write(mapping->address))
        return yk_enqueue_nothing(call, YK_ROLE_WORK);
    return yk_transfer_submit(call, true, image, mapping->region, mapping->address,
                              mapping->host_region);
}

static void *map(const struct yk_enqueue *call, cl_mem memory, cl_map_flags flags,
                 struct yk_mapping mapping, cl_int *errcode_ret)
{
    cl_int status = check_map_flags(memory, flags);
    if (status != CL_SUCCESS)
        return yk_created(NULL, status, errcode_ret);
    YK_LOCKED();
    mapping.writes = flags != CL_MAP_READ; /* drivers take no flags at all as both */
    struct yk_enqueue watched = *call;
    if (mapping.writes)
        watched.event = &mapping.map;
    status = (is_mapped_in_host_copy(memory) ? map_host_copy : map_by_reading)(&watched, memory,
                                                                               flags, &mapping);
    if (mapping.map && call->event)
        *call->event = yk_handle_hold(mapping.map);
    else if (mapping.map)
        mapping.map->handle.program_references = 0;
    if (status == CL_SUCCESS) {
        memory->mappings = yk_grow(memory->mappings, &memory->mapping_capacity,
                                   memory->mapping_count + 1, sizeof mapping);
        memory->mappings[memory->mapping_count++] = mapping;
    }
    return yk_created(mapping.address, status, errcode_ret);
}

void *yk_clEnqueueMapBuffer(cl_command_queue queue, cl_mem buffer, cl_bool blocks,
                            cl_map_flags flags, size_t offset, size_t size, cl_uint wait_count,
                            const cl_event *wait_list, cl_event *event, cl_int *errcode_ret)
{
    struct yk_enqueue call = {queue, CL_COMMAND_MAP_BUFFER, wait_count, wait_list, event, blocks};
    cl_int status = yk_enqueue_check(&call);
    if (status == CL_SUCCESS)
        status = yk_enqueue_check_buffer(&call, buffer);
    if (status == CL_SUCCESS && (size == 0 || size > buffer->size || offset > buffer->size - size))
        status = CL_INVALID_VALUE;
    if (status != CL_SUCCESS)
        return yk_created(NULL, status, errcode_ret);
    return map(&call, buffer, flags, (struct yk_mapping){.region = yk_region_of(offset, size)},
               errcode_ret);
}

void *yk_clEnqueueMapImage(cl_command_queue queue, cl_mem image, cl_bool blocks, cl_map_flags flags,
                           const size_t *origin, const size_t *extent, size_t *row_pitch,
                           size_t *slice_pitch, cl_uint wait_count, const cl_event *wait_list,
                           cl_event *event, cl_int *errcode_ret)
{
    struct yk_enqueue call = {queue, CL_COMMAND_MAP_IMAGE, wait_count, wait_list, event, blocks};
    cl_int status = yk_image_check_box(&call, image, origin, extent);
    if (status == CL_SUCCESS &&
        (!row_pitch || (!slice_pitch && yk_pixels_host_slice_pitch(image->pixels) != 0)))
        status = CL_INVALID_VALUE;
    if (status != CL_SUCCESS)
        return yk_created(NULL, status, errcode_ret);
    const struct yk_pixels *pixels = image->pixels;
    *row_pitch = pixels->host_row_pitch;
    if (slice_pitch)
        *slice_pitch = yk_pixels_host_slice_pitch(pixels);
    struct yk_mapping mapping = {.region = yk_box_region(pixels->pitch, origin, extent),
                                 .host_region = yk_box_region(pixels->host_pitch, origin, extent)};
    return map(&call, image, flags, mapping, errcode_ret);
}

static cl_int write_back(const struct yk_enqueue *call, cl_mem memory,
                         const struct yk_mapping *mapping)
{
    if (!is_mapped_in_host_copy(memory))
        return yk_transfer_submit(call, false, memory, mapping->region, mapping->address,
                                  mapping->host_region);
    cl_event command = yk_enqueue_create(call, YK_RECORD_TOUCH, 1, 0, NULL);
    const struct yk_command *map = &mapping->map->job.command;
    if (map->state == YK_COMMAND_ENDED && map->status == YK_OK)
        command->job.command.record.flags |= YK_IS_UNMAP;
    yk_enqueue_add_use(command, memory, mapping->region, YK_ACCESS_OVERWRITE);
    return yk_enqueue_submit(call, command);
}

cl_int yk_clEnqueueUnmapMemObject(cl_command_queue queue, cl_mem memory, void *address,
                                  cl_uint wait_count, const cl_event *wait_list, cl_event *event)
{
    struct yk_enqueue call = {queue, CL_COMMAND_UNMAP_MEM_OBJECT, wait_count, wait_list, event,
                              false};
    cl_int status = yk_enqueue_check(&call);
    if (status == CL_SUCCESS)
        status = yk_enqueue_check_handle(&call, memory);
    if (status == CL_SUCCESS)
        status = yk_memory_refusal(memory, queue->device);
    if (status != CL_SUCCESS)
        return status;
    YK_LOCKED();
    size_t at = memory->mapping_count;
    while (at > 0 && memory->mappings[at - 1].address != address)
        at--;
    if (at == 0)
        return CL_INVALID_VALUE;
    struct yk_mapping mapping = memory->mappings[at - 1];
    memory->mappings[at - 1] = memory->mappings[--memory->mapping_count];
    if (!mapping.writes)
        return yk_enqueue_nothing(&call, YK_ROLE_WORK);

    /* If the map fails, its memory is stale and must not become the contents. */
    cl_event *with_map = yk_alloc_array((size_t)wait_count + 1, sizeof *with_map);
    for (cl_uint i = 0; i < wait_count; i++)
        with_map[i] = wait_list[i];
    with_map[call.wait_count++] = mapping.map;
    call.wait_list = with_map;
    status = write_back(&call, memory, &mapping);
    free(with_map);
    yk_handle_drop(mapping.map);
    return status;
}

static cl_int check_migration(const struct yk_enqueue *call, cl_uint count, const cl_mem *buffers,
                              cl_mem_migration_flags flags)
{
    const cl_mem_migration_flags known =
        CL_MIGRATE_MEM_OBJECT_HOST | CL_MIGRATE_MEM_OBJECT_CONTENT_UNDEFINED;
    cl_int status = yk_enqueue_check(call);
    if (status != CL_SUCCESS)
        return status;
    if (count == 0 || !buffers || (flags & ~known))
        return CL_INVALID_VALUE;
    for (cl_uint i = 0; i < count; i++) {
        status = yk_enqueue_check_handle(call, buffers[i]);
        if (status == CL_SUCCESS && !(flags & CL_MIGRATE_MEM_OBJECT_HOST))
            status = yk_memory_refusal(buffers[i], call->queue->device);
        if (status != CL_SUCCESS)
            return status;
    }
    return count <= MAX_MIGRATED ? CL_SUCCESS : CL_OUT_OF_RESOURCES;
}

cl_int yk_clEnqueueMigrateMemObjects(cl_command_queue queue, cl_uint count, const cl_mem *buffers,
                                     cl_mem_migration_flags flags, cl_uint wait_count,
                                     const cl_event *wait_list, cl_event *event)
{
    struct yk_enqueue call = {queue, CL_COMMAND_MIGRATE_MEM_OBJECTS, wait_count, wait_list, event,
                              false};
    cl_int status = check_migration(&call, count, buffers, flags);
    if (status != CL_SUCCESS)
        return status;
    YK_LOCKED();
    if (flags & CL_MIGRATE_MEM_OBJECT_CONTENT_UNDEFINED)
        return yk_enqueue_nothing(&call, YK_ROLE_WORK);
    bool to_host = flags & CL_MIGRATE_MEM_OBJECT_HOST;
    for (cl_uint i = 0; to_host && i < count; i++)
        if (yk_memory_make_host_copy(buffers[i]->root) != CL_SUCCESS)
            return CL_OUT_OF_HOST_MEMORY;
    cl_event command =
        yk_enqueue_create(&call, to_host ? YK_RECORD_TOUCH : YK_RECORD_MARK, count, 0, NULL);
    for (cl_uint i = 0; i < count; i++) {
        cl_mem buffer = buffers[i];
        yk_enqueue_add_use(command, buffer, yk_region_of(0, buffer->size), YK_ACCESS_READ);
        if (to_host)
            yk_enqueue_add_change(command, buffer->root->buffer.host + buffer->origin,
                                  buffer->size);
    }
    return yk_enqueue_submit(&call, command);
}
