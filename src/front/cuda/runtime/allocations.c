#include "front/cuda/runtime/managed.h"

#include <string.h>
#include <sys/mman.h>

enum { LARGEST_MARGIN = 64 * 1024, MARGIN_DIVISOR = 16, CLEARANCE_STEP = 64 << 20 };

/* Where addresses are asked for. They are then the same in each copy of a replicated program, and
 * those of a freed allocation are not soon another's. */
#define FIRST_ADDRESS (UINT64_C(2) << 44)
#define LAST_ADDRESS (UINT64_C(5) << 44)

struct yk_allocations yk_allocations;

static size_t round_up(size_t size, size_t step)
{
    return (size + step - 1) / step * step;
}

static size_t count_starting_by(uintptr_t address)
{
    size_t low = 0, high = yk_allocations.count;
    while (low < high) {
        size_t middle = (low + high) / 2;
        if ((uintptr_t)yk_allocations.items[middle]->start -
                yk_allocations.items[middle]->clearance <=
            address)
            low = middle + 1;
        else
            high = middle;
    }
    return low;
}

struct yk_allocation *yk_allocation_near(uintptr_t address)
{
    size_t count = count_starting_by(address);
    struct yk_allocation *last = count ? yk_allocations.items[count - 1] : NULL;
    return last && address <= (uintptr_t)last->start + last->size + last->clearance ? last : NULL;
}

bool yk_allocation_holds(const struct yk_allocation *allocation, uintptr_t address, size_t size)
{
    uintptr_t offset = address - (uintptr_t)allocation->start;
    return offset <= allocation->size && size <= allocation->size - offset;
}

static struct yk_allocation *enlist(struct yk_allocation allocation)
{
    struct yk_allocations *all = &yk_allocations;
    size_t place = count_starting_by((uintptr_t)allocation.start);
    all->items = yk_grow(all->items, &all->capacity, all->count + 1, sizeof *all->items);
    memmove(all->items + place + 1, all->items + place,
            (all->count++ - place) * sizeof *all->items);
    all->device_bytes += yk_allocation_is_on_host(&allocation) ? 0 : allocation.size;
    return all->items[place] = yk_duplicate(&allocation, sizeof allocation);
}

cl_mem yk_allocation_buffer(struct yk_allocation *allocation)
{
    if (allocation->buffer)
        return allocation->buffer;
    allocation->buffer = clCreateBuffer(yk_cuda.context, CL_MEM_READ_WRITE,
                                        yk_allocation_extent(allocation), NULL, NULL);
    /* NVIDIA's driver would otherwise allocate it in its first launch, which the program may be
     * timing. */
    if (allocation->buffer && yk_cuda.is_nvidia)
        clEnqueueMigrateMemObjects(yk_cuda.queue, 1, &allocation->buffer,
                                   CL_MIGRATE_MEM_OBJECT_CONTENT_UNDEFINED, 0, NULL, NULL);
    return allocation->buffer;
}

static uint8_t *reserve(size_t size)
{
    static uint64_t next = FIRST_ADDRESS;
    next = next + size > LAST_ADDRESS ? FIRST_ADDRESS : next;
    void *wish = (void *)(uintptr_t)next; // NOLINT(performance-no-int-to-ptr)
    uint8_t *addresses =
        mmap(wish, size, PROT_NONE, MAP_PRIVATE | MAP_ANONYMOUS | MAP_NORESERVE, -1, 0);
    next += size;
    return addresses == MAP_FAILED ? NULL : addresses;
}

struct yk_allocation *yk_allocation_create(enum yk_allocation_kind kind, size_t size)
{
    size_t memory = yk_cuda_device_number(CL_DEVICE_GLOBAL_MEM_SIZE);
    if (size > (kind == YK_PINNED_MEMORY ? FIRST_ADDRESS
                                         : memory - YK_MIN(memory, yk_allocations.device_bytes)))
        return NULL;
    struct yk_allocation wish = {kind, .size = size,
                                 .clearance = round_up(size + 1, CLEARANCE_STEP)};
    if (kind != YK_CONSTANT_MEMORY)
        wish.margin =
            YK_MIN(round_up(size / MARGIN_DIVISOR + 1, YK_CUDA_ALIGNMENT), LARGEST_MARGIN);
    uint8_t *addresses = reserve(3 * wish.clearance);
    if (!addresses)
        return NULL;
    wish.start = addresses + wish.clearance;
    struct yk_allocation *it = enlist(wish);
    if (kind == YK_PINNED_MEMORY
            ? mprotect(it->start, size, PROT_READ | PROT_WRITE) == 0
            : yk_allocation_buffer(it) && (kind != YK_MANAGED_MEMORY || yk_managed_map(it)))
        return it;
    yk_allocation_destroy(it);
    return NULL;
}

struct yk_allocation *yk_allocation_register(void *start, size_t size)
{
    size_t before = count_starting_by((uintptr_t)start);
    const struct yk_allocation *near = yk_allocation_near((uintptr_t)start);
    if ((near && (near->clearance > 0 || yk_allocation_holds(near, (uintptr_t)start, 1))) ||
        count_starting_by((uintptr_t)start + size - 1) != before)
        return NULL;
    /* The margin gives its bytes the same alignment in the buffer. */
    return enlist((struct yk_allocation){YK_REGISTERED_MEMORY, .start = start, .size = size,
                                         .margin = (uintptr_t)start % YK_CUDA_ALIGNMENT});
}

void yk_allocation_destroy(struct yk_allocation *allocation)
{
    struct yk_allocations *all = &yk_allocations;
    size_t after = count_starting_by((uintptr_t)allocation->start);
    memmove(all->items + after - 1, all->items + after,
            (all->count-- - after) * sizeof *all->items);
    all->device_bytes -= yk_allocation_is_on_host(allocation) ? 0 : allocation->size;
    if (allocation->buffer)
        clReleaseMemObject(allocation->buffer);
    if (allocation->pages)
        yk_managed_unmap(allocation);
    if (allocation->kind != YK_REGISTERED_MEMORY)
        munmap(allocation->start - allocation->clearance, 3 * allocation->clearance);
    free(allocation);
}
