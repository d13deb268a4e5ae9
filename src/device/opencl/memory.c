/* Buffers and pinned memory. */
#include "device/opencl/driver.h"

#include "base/pages.h"

#include <string.h>

enum {
    /* Drivers' own allocations have slack, and kernels that run natively lean on it. */
    SLACK_BYTES = 256,
    STAGE_SLAB_BYTES = 1 << 20,
    /* Libraries make and free small buffers at every call, and drivers are slow at both. */
    MAX_SPARE_BYTES = 64 * 1024,
};

/* OpenCL lets a driver keep a private copy of a host pointer, so try both directions. */
static bool is_seen_to_share(const struct yk_device *device)
{
    if (!yk_device_is_cpu(device) ||
        !yk_answers_number(&device->answers, CL_DEVICE_HOST_UNIFIED_MEMORY, 0))
        return false;
    if (yk_answers_number(&device->answers, CL_DEVICE_MEM_BASE_ADDR_ALIGN, 0) >
        8 * YK_DRIVER_ALIGNMENT)
        return false;
    /* Aligned no better than real buffers will be. */
    static _Alignas(2 * YK_DRIVER_ALIGNMENT) uint32_t room[2 * YK_DRIVER_ALIGNMENT];
    uint32_t *cell = room + YK_DRIVER_ALIGNMENT / sizeof *room, written = 0x5a5a5a5a, read = 0;
    *cell = 0;
    cl_mem buffer = clCreateBuffer(device->context, CL_MEM_USE_HOST_PTR, sizeof *cell, cell, NULL);
    if (!buffer)
        return false;
    bool shares = clEnqueueWriteBuffer(device->uploads, buffer, CL_TRUE, 0, sizeof written,
                                       &written, 0, NULL, NULL) == CL_SUCCESS &&
                  *cell == written;
    *cell = ~written;
    shares = shares &&
             clEnqueueReadBuffer(device->uploads, buffer, CL_TRUE, 0, sizeof read, &read, 0, NULL,
                                 NULL) == CL_SUCCESS &&
             read == ~written;
    clReleaseMemObject(buffer);
    return shares;
}

/* The trial waits for the driver, and so for any kernel of another client. So it is made once in a
 * process, before any client can have given the device work. */
bool yk_driver_shares_memory(const struct yk_device *device)
{
    static struct yk_table outcomes;
    static const bool OUTCOMES[] = {false, true};
    const bool *shares = yk_table_find(&outcomes, (uintptr_t)device->root);
    if (!shares) {
        shares = &OUTCOMES[is_seen_to_share(device)];
        yk_table_insert(&outcomes, (uintptr_t)device->root, (void *)shares);
    }
    return *shares;
}

static yk_status create_buffer(const struct yk_device *device, struct yk_allocation *allocation)
{
    cl_int status;
    cl_mem_flags flags = CL_MEM_READ_WRITE;
    if (device->shares_memory) {
        if (allocation->size < SIZE_MAX / 2)
            allocation->block = calloc(1, allocation->size + YK_DRIVER_ALIGNMENT + SLACK_BYTES);
        if (!allocation->block)
            return CL_MEM_OBJECT_ALLOCATION_FAILURE;
        yk_pages_prefer_large(allocation->block, allocation->size);
        allocation->address =
            (uint8_t *)allocation->block + -(uintptr_t)allocation->block % YK_DRIVER_ALIGNMENT;
        flags |= CL_MEM_USE_HOST_PTR;
    }
    allocation->has_old_bytes = !device->shares_memory;
    allocation->buffer =
        clCreateBuffer(device->context, flags, allocation->size, allocation->address, &status);
    if (status == CL_SUCCESS)
        return status;
    free(allocation->block);
    allocation->block = allocation->address = NULL;
    return status == CL_INVALID_BUFFER_SIZE ? CL_MEM_OBJECT_ALLOCATION_FAILURE : status;
}

/* Gives an allocation its memory, of which a spare has all but the allowance's consent. */
static yk_status provide(const struct yk_device *device, struct yk_allocation *allocation)
{
    struct yk_allowance *allowance = device->allowance;
    if (!allowance->take(allowance, allocation->size))
        return CL_MEM_OBJECT_ALLOCATION_FAILURE;
    yk_status status = allocation->buffer ? YK_OK : create_buffer(device, allocation);
    allocation->is_provided = status == YK_OK;
    if (status != YK_OK)
        allowance->give_back(allowance, allocation->size);
    return status;
}

static void withdraw(struct yk_device *device, struct yk_allocation *allocation)
{
    yk_driver_forget_images(device, allocation);
    if (allocation->is_provided)
        device->allowance->give_back(device->allowance, allocation->size);
    allocation->is_provided = false;
}

struct yk_allocation *yk_driver_allocation(const struct yk_device *device, uint64_t buffer)
{
    return yk_table_find(&device->allocations, buffer);
}

static struct yk_allocation *take_spare(struct yk_device *device, uint64_t size)
{
    for (size_t i = 0; i < YK_DRIVER_SPARES; i++) {
        struct yk_allocation *spare = device->spares[i];
        if (spare && spare->size == size) {
            device->spares[i] = NULL;
            if (spare->address)
                memset(spare->address, 0, size);
            return spare;
        }
    }
    return NULL;
}

yk_status yk_driver_allocate(struct yk_device *device, uint64_t buffer, uint64_t size)
{
    if (yk_driver_allocation(device, buffer))
        return YK_ERR_PROTOCOL;
    struct yk_allocation *allocation = take_spare(device, size);
    if (!allocation) {
        allocation = yk_alloc(sizeof *allocation);
        allocation->size = size;
    }
    yk_table_insert(&device->allocations, buffer, allocation);
    return provide(device, allocation);
}

static void release(struct yk_device *device, struct yk_allocation *allocation)
{
    if (!allocation)
        return;
    device->era++;
    yk_driver_forget_clearing(allocation);
    yk_driver_release_views(allocation);
    if (allocation->buffer)
        clReleaseMemObject(allocation->buffer);
    free(allocation->views);
    free(allocation->block);
    free(allocation);
}

void yk_device_free(struct yk_device *device, uint64_t buffer)
{
    struct yk_allocation *allocation = yk_driver_allocation(device, buffer);
    if (!allocation)
        return;
    allocation->is_freed = allocation->open_uses > 0;
    if (allocation->is_freed)
        return;
    yk_table_remove(&device->allocations, buffer);
    /* An image's store that was begun for a transfer which then failed may be still to come. */
    bool is_at_rest = !allocation->copying;
    withdraw(device, allocation);
    if (is_at_rest && allocation->buffer && allocation->size <= MAX_SPARE_BYTES) {
        struct yk_allocation **slot = &device->spares[device->next_spare++ % YK_DRIVER_SPARES];
        struct yk_allocation *displaced = *slot;
        *slot = allocation;
        allocation = displaced;
    }
    release(device, allocation);
}

void yk_driver_free_memory(struct yk_device *device)
{
    size_t cursor = 0;
    for (struct yk_allocation *it; (it = yk_table_next(&device->allocations, &cursor));) {
        withdraw(device, it);
        release(device, it);
    }
    yk_table_free(&device->allocations, NULL);
    for (size_t i = 0; i < YK_DRIVER_SPARES; i++)
        release(device, device->spares[i]);
    for (size_t i = 0; i < device->mapping_count; i++) {
        const struct yk_mapping *mapping = &device->mappings[i];
        clEnqueueUnmapMemObject(device->uploads, mapping->buffer, mapping->address, 0, NULL, NULL);
        clFinish(device->uploads);
        clReleaseMemObject(mapping->buffer);
    }
    free(device->mappings);
    for (size_t i = 0; i < YK_DRIVER_STAGE_SIZES; i++)
        free(device->stages[i].free_stages);
    yk_table_free(&device->pinned, NULL);
}

static yk_status begin_use(const struct yk_device *device, const struct yk_use *use)
{
    struct yk_allocation *allocation = yk_driver_allocation(device, use->buffer);
    if (!allocation || allocation->is_freed || yk_region_end(&use->region) > allocation->size)
        return YK_ERR_PROTOCOL;
    yk_status status = allocation->is_provided ? YK_OK : provide(device, allocation);
    allocation->open_uses += status == YK_OK;
    return status;
}

static void end_uses(struct yk_device *device, const struct yk_use *uses, uint32_t count)
{
    for (uint32_t i = 0; i < count; i++) {
        struct yk_allocation *allocation = yk_driver_allocation(device, uses[i].buffer);
        if (--allocation->open_uses == 0 && allocation->is_freed)
            yk_device_free(device, uses[i].buffer);
    }
}

yk_status yk_driver_begin_uses(struct yk_device *device, const struct yk_instruction *instruction)
{
    for (uint32_t i = 0; i < instruction->use_count; i++) {
        yk_status status = begin_use(device, &instruction->uses[i]);
        if (status != YK_OK) {
            end_uses(device, instruction->uses, i);
            return status;
        }
    }
    return YK_OK;
}

void yk_driver_end_uses(struct yk_device *device, const struct yk_instruction *instruction)
{
    end_uses(device, instruction->uses, instruction->use_count);
}

yk_status yk_driver_open_transfer(struct yk_device *device, const struct yk_instruction *transfer,
                                  uint8_t **memory)
{
    struct yk_allocation *allocation = yk_driver_allocation(device, transfer->uses->buffer);
    bool uploads = transfer->operation == YK_OP_RECEIVE;
    allocation->version += uploads;
    *memory = allocation->address;
    if (allocation->address)
        return YK_OK;
    cl_command_queue queue = uploads ? device->uploads : device->downloads;
    yk_status status = yk_driver_clear_for_transfer(allocation, transfer, queue);
    return status == YK_OK ? yk_driver_settle_buffer(allocation, queue) : status;
}

/* A buffer's mapping is what drivers pin. Both stay as long as the device. */
static uint8_t *map_for_good(struct yk_device *device, cl_mem_flags flags, uint8_t *memory,
                             size_t size)
{
    cl_mem buffer = clCreateBuffer(device->context, flags, size, memory, NULL);
    if (!buffer)
        return NULL;
    uint8_t *mapped = clEnqueueMapBuffer(device->uploads, buffer, CL_TRUE,
                                         CL_MAP_READ | CL_MAP_WRITE, 0, size, 0, NULL, NULL, NULL);
    if (!mapped) {
        clReleaseMemObject(buffer);
        return NULL;
    }
    device->mappings = yk_grow(device->mappings, &device->mapping_capacity,
                               device->mapping_count + 1, sizeof *device->mappings);
    device->mappings[device->mapping_count++] = (struct yk_mapping){buffer, mapped};
    return mapped;
}

static struct yk_stage_pool *pool_of(struct yk_device *device, size_t size)
{
    for (size_t i = 0; i < YK_DRIVER_STAGE_SIZES; i++) {
        struct yk_stage_pool *pool = &device->stages[i];
        if (pool->size == 0)
            pool->size = size;
        if (pool->size == size)
            return pool;
    }
    return NULL;
}

void yk_driver_give_stage(struct yk_device *device, uint8_t *stage, size_t size)
{
    struct yk_stage_pool *pool = pool_of(device, size);
    pool->free_stages = yk_grow(pool->free_stages, &pool->capacity, pool->count + 1, sizeof stage);
    pool->free_stages[pool->count++] = stage;
}

uint8_t *yk_driver_take_stage(struct yk_device *device, size_t size)
{
    struct yk_stage_pool *pool = pool_of(device, size);
    if (!pool)
        return NULL;
    if (pool->count > 0)
        return pool->free_stages[--pool->count];
    size_t slab_size = YK_MAX(size, STAGE_SLAB_BYTES);
    uint8_t *slab = map_for_good(device, CL_MEM_ALLOC_HOST_PTR, NULL, slab_size);
    for (size_t offset = size; slab && offset + size <= slab_size; offset += size)
        yk_driver_give_stage(device, slab + offset, size);
    return slab;
}

bool yk_driver_pin(struct yk_device *device, uint8_t *memory, size_t size, bool is_unused)
{
    void *outcome = yk_table_find(&device->pinned, (uintptr_t)memory);
    if (!outcome && is_unused) {
        outcome = map_for_good(device, CL_MEM_USE_HOST_PTR, memory, size) == memory ? (void *)memory
                                                                                    : device;
        yk_table_insert(&device->pinned, (uintptr_t)memory, outcome);
    }
    return outcome == memory;
}
