/* What the files about programs and kernels share. */
#ifndef YK_ICD_PROGRAM_H
#define YK_ICD_PROGRAM_H

#include "icd/api.h"

/* Needs the lock. A device named twice counts once. */
cl_program yk_program_create(cl_context context, cl_uint count, const cl_device_id *devices);

/* NULL if the program is not for that device. */
struct yk_program_part *yk_program_part(cl_program program, cl_device_id device);

static inline bool yk_part_is_executable(const struct yk_program_part *part)
{
    return part->status == CL_BUILD_SUCCESS && part->type == CL_PROGRAM_BINARY_TYPE_EXECUTABLE;
}

/* Any part that has an executable, or NULL. */
const struct yk_program_part *yk_program_executable(cl_program program);

static inline const char *yk_kernel_name(const struct yk_kernel_description *description)
{
    return yk_answers_text(&description->answers, CL_KERNEL_FUNCTION_NAME);
}

/* NULL if the kernel was not built for that device. */
struct yk_kernel_part *yk_kernel_part(cl_kernel kernel, cl_device_id device);

/* The local memory of a launch with the present arguments. */
uint64_t yk_kernel_local_memory(cl_kernel kernel, const struct yk_kernel_part *part);

#endif
