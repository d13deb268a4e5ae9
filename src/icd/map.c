/* Mapping and migrating. The host's copy of a buffer is one more replica: a map brings bytes there
 * only if it lacks them, and after an unmap they stay there until a device needs them. */
#include "icd/enqueue.h"

enum { MAX_MIGRATED = 65536 };

static cl_int check_map(const struct yk_enqueue *call, cl_mem buffer, cl_map_flags flags,
                        size_t offset, size_t size)
{
    cl_int status = yk_enqueue_check(call);
    if (status == CL_SUCCESS)
        status = yk_enqueue_check_buffer(call, buffer);
    if (status != CL_SUCCESS)
        return status;
    if (size == 0 || size > buffer->size || offset > buffer->size - size ||
        (flags != CL_MAP_WRITE_INVALIDATE_REGION &&
         (flags & ~(cl_map_flags)(CL_MAP_READ | CL_MAP_WRITE))))
        return CL_INVALID_VALUE;
    bool reads = flags & CL_MAP_READ, writes = flags & ~(cl_map_flags)CL_MAP_READ;
    if ((reads && (buffer->flags & (CL_MEM_HOST_WRITE_ONLY | CL_MEM_HOST_NO_ACCESS))) ||
        (writes && (buffer->flags & (CL_MEM_HOST_READ_ONLY | CL_MEM_HOST_NO_ACCESS))))
        return CL_INVALID_OPERATION;
    return CL_SUCCESS;
}

static void may_change(struct yk_job *job, const uint8_t *address, size_t size)
{
    uintptr_t from = (uintptr_t)address;
    job->changes_from = job->changes_to ? YK_MIN(job->changes_from, from) : from;
    job->changes_to = YK_MAX(job->changes_to, from + size);
}

static cl_int map(const struct yk_enqueue *call, cl_mem buffer, enum yk_access access,
                  struct yk_mapping *mapping)
{
    YK_LOCKED();
    cl_mem root = yk_memory_root(buffer);
    if (yk_memory_make_host_copy(root) != CL_SUCCESS)
        return CL_MAP_FAILURE;
    mapping->address = root->buffer.host + buffer->origin + mapping->offset;
    cl_event command = yk_enqueue_create(call, YK_RECORD_TOUCH, 1, 0, NULL);
    yk_enqueue_add_use(command, buffer, yk_region_of(mapping->offset, mapping->size), access);
    may_change(&command->job, mapping->address, mapping->size);
    cl_int status = yk_enqueue_submit(call, command);
    if (status != CL_SUCCESS)
        return status;
    buffer->mappings = yk_grow(buffer->mappings, &buffer->mapping_capacity,
                               buffer->mapping_count + 1, sizeof *mapping);
    buffer->mappings[buffer->mapping_count++] = *mapping;
    return CL_SUCCESS;
}

void *yk_clEnqueueMapBuffer(cl_command_queue queue, cl_mem buffer, cl_bool blocks,
                            cl_map_flags flags, size_t offset, size_t size, cl_uint wait_count,
                            const cl_event *wait_list, cl_event *event, cl_int *errcode_ret)
{
    struct yk_enqueue call = {queue, CL_COMMAND_MAP_BUFFER, wait_count, wait_list, event, blocks};
    /* Drivers take no flags at all as both. */
    struct yk_mapping mapping = {NULL, offset, size, flags != CL_MAP_READ};
    enum yk_access access = flags == CL_MAP_WRITE_INVALIDATE_REGION ? YK_ACCESS_OVERWRITE
                            : mapping.writes                        ? YK_ACCESS_UPDATE
                                                                    : YK_ACCESS_READ;
    cl_int status = check_map(&call, buffer, flags, offset, size);
    if (status == CL_SUCCESS)
        status = map(&call, buffer, access, &mapping);
    return yk_created(mapping.address, status, errcode_ret);
}

cl_int yk_clEnqueueUnmapMemObject(cl_command_queue queue, cl_mem buffer, void *address,
                                  cl_uint wait_count, const cl_event *wait_list, cl_event *event)
{
    struct yk_enqueue call = {queue, CL_COMMAND_UNMAP_MEM_OBJECT, wait_count, wait_list, event,
                              false};
    cl_int status = yk_enqueue_check(&call);
    if (status == CL_SUCCESS)
        status = yk_enqueue_check_buffer(&call, buffer);
    if (status != CL_SUCCESS && status != CL_MISALIGNED_SUB_BUFFER_OFFSET)
        return status;
    YK_LOCKED();
    size_t at = buffer->mapping_count;
    while (at > 0 && buffer->mappings[at - 1].address != address)
        at--;
    if (at == 0)
        return CL_INVALID_VALUE;
    struct yk_mapping mapping = buffer->mappings[at - 1];
    buffer->mappings[at - 1] = buffer->mappings[--buffer->mapping_count];
    if (!mapping.writes)
        return yk_enqueue_nothing(&call, YK_ROLE_WORK);
    cl_event command = yk_enqueue_create(&call, YK_RECORD_TOUCH, 1, 0, NULL);
    yk_enqueue_add_use(command, buffer, yk_region_of(mapping.offset, mapping.size),
                       YK_ACCESS_OVERWRITE);
    return yk_enqueue_submit(&call, command);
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
        status = yk_enqueue_check_buffer(call, buffers[i]);
        if (status != CL_SUCCESS && status != CL_MISALIGNED_SUB_BUFFER_OFFSET)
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
        if (yk_memory_make_host_copy(yk_memory_root(buffers[i])) != CL_SUCCESS)
            return CL_OUT_OF_HOST_MEMORY;
    cl_event command =
        yk_enqueue_create(&call, to_host ? YK_RECORD_TOUCH : YK_RECORD_MARK, count, 0, NULL);
    for (cl_uint i = 0; i < count; i++) {
        cl_mem buffer = buffers[i];
        yk_enqueue_add_use(command, buffer, yk_region_of(0, buffer->size), YK_ACCESS_READ);
        if (to_host)
            may_change(&command->job, yk_memory_root(buffer)->buffer.host + buffer->origin,
                       buffer->size);
    }
    return yk_enqueue_submit(&call, command);
}
