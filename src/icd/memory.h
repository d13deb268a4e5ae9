/* What buffers and images share. */
#ifndef YK_ICD_MEMORY_H
#define YK_ICD_MEMORY_H

#include "icd/api.h"

enum {
    YK_KERNEL_ACCESS_FLAGS = CL_MEM_READ_WRITE | CL_MEM_WRITE_ONLY | CL_MEM_READ_ONLY,
    YK_HOST_ACCESS_FLAGS = CL_MEM_HOST_WRITE_ONLY | CL_MEM_HOST_READ_ONLY | CL_MEM_HOST_NO_ACCESS,
    YK_HOST_POINTER_FLAGS = CL_MEM_USE_HOST_PTR | CL_MEM_ALLOC_HOST_PTR | CL_MEM_COPY_HOST_PTR,
};

bool yk_memory_flags_are_valid(cl_mem_flags flags);
bool yk_memory_flags_suit_host(cl_mem_flags flags, const void *host);

/* The flags of an object made on `parent`. Returns false if they would widen the parent's access.
 */
bool yk_memory_inherit_flags(cl_mem parent, cl_mem_flags *flags);

/* Aligned for any type of OpenCL's; NULL if there is no room. `block` is what to free. */
uint8_t *yk_memory_allocate(size_t size, bool zeroed, void **block);
cl_int yk_memory_make_host_copy(cl_mem root);

/* A root that nothing knows of yet; and, under the lock, its publication,
 * once its host copy has the first contents if there are any. */
cl_mem yk_memory_create_root(cl_mem_flags flags, size_t size);
void yk_memory_declare(cl_mem root, cl_context context);

/* Needs the lock. `origin` is within the parent. */
cl_mem yk_memory_create_view(cl_mem parent, cl_mem_flags flags, size_t origin, size_t size);

/* Fills in the object's refusals with what `judge` says of each device, which may take a wait.
 * Returns one of them if no device can hold it. Needs the lock. */
cl_int yk_memory_find_holders(cl_mem memory, cl_context context,
                              cl_int (*judge)(cl_mem memory, cl_device_id device));
cl_int yk_memory_judge_size(cl_mem memory, cl_device_id device);

static inline cl_int yk_memory_refusal(cl_mem memory, cl_device_id device)
{
    return memory->refusals ? memory->refusals[yk_context_place_of(memory->context, device)]
                            : CL_SUCCESS;
}

static inline bool yk_is_image(cl_mem memory)
{
    return yk_is(memory, YK_HANDLE_MEMORY) && memory->pixels;
}

#endif
