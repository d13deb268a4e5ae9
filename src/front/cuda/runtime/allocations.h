/* The memory that kernels can reach. An allocation has an OpenCL buffer and a range of this
 * process's addresses, so that a pointer says by itself where it leads. */
#ifndef YK_CUDA_ALLOCATIONS_H
#define YK_CUDA_ALLOCATIONS_H

#include "front/cuda/runtime/runtime.h"

enum yk_allocation_kind {
    YK_DEVICE_MEMORY,
    YK_CONSTANT_MEMORY,
    YK_MANAGED_MEMORY,
    YK_PINNED_MEMORY,
    YK_REGISTERED_MEMORY
};

struct yk_allocation {
    enum yk_allocation_kind kind;
    bool is_variable; /* of a module, and not the program's to free */
    unsigned flags;
    uint8_t *start;
    size_t size;
    /* Programs read a little outside their allocations, and a GPU lets them. So the buffer has
     * more. */
    size_t margin;
    /* And they pass pointers such as `array - 1`, so this much on each side belongs to no other. */
    size_t clearance;
    cl_mem buffer;          /* of host memory, only once a kernel has used it */
    struct yk_pages *pages; /* of managed memory */
};

struct yk_allocations {
    struct yk_allocation **items; /* by address */
    size_t count, capacity;
    size_t device_bytes;
};

extern struct yk_allocations yk_allocations;

static inline bool yk_allocation_is_on_host(const struct yk_allocation *allocation)
{
    return allocation->kind >= YK_PINNED_MEMORY;
}

static inline uintptr_t yk_allocation_base(const struct yk_allocation *allocation)
{
    return (uintptr_t)allocation->start - allocation->margin;
}

static inline size_t yk_allocation_extent(const struct yk_allocation *allocation)
{
    return allocation->size + 2 * allocation->margin;
}

/* These return NULL if there is no room. */
struct yk_allocation *yk_allocation_create(enum yk_allocation_kind kind, size_t size);
struct yk_allocation *yk_allocation_register(void *start, size_t size);
cl_mem yk_allocation_buffer(struct yk_allocation *allocation);

void yk_allocation_destroy(struct yk_allocation *allocation);

/* Within its clearance too; or NULL. */
struct yk_allocation *yk_allocation_near(uintptr_t address);

bool yk_allocation_holds(const struct yk_allocation *allocation, uintptr_t address, size_t size);

/* copies.c: between memory of any two kinds. */
cudaError_t yk_cuda_copy(void *target, const void *source, size_t size);

#endif
