/* What the files about programs and kernels share. */
#ifndef YK_ICD_PROGRAM_H
#define YK_ICD_PROGRAM_H

#include "icd/api.h"

/* Needs the lock. A device named twice counts once, and the spanning one stands for its members. */
cl_program yk_program_create(cl_context context, enum yk_program_origin origin, cl_uint count,
                             const cl_device_id *devices);

/* The part for the device or its nearest ancestor; NULL if there is none. For the spanning device
 * it is the leading part, and needs the lock. */
struct yk_program_part *yk_program_part(cl_program program, cl_device_id device);

static inline bool yk_part_is_executable(const struct yk_program_part *part)
{
    return part->status == CL_BUILD_SUCCESS && part->type == CL_PROGRAM_BINARY_TYPE_EXECUTABLE;
}

static inline const char *yk_part_log(const struct yk_program_part *part)
{
    if (part->refusal)
        return part->refusal;
    return part->build ? yk_answers_text(&part->build->result.answers, CL_PROGRAM_BUILD_LOG) : "";
}

/* Whether the program is for the device or an ancestor of it. Without the lock. */
bool yk_program_has_device(cl_program program, cl_device_id device);

/* Any part that has an executable, or NULL. */
const struct yk_program_part *yk_program_executable(cl_program program);

static inline const char *yk_kernel_name(const struct yk_kernel_description *description)
{
    return yk_answers_text(&description->answers, CL_KERNEL_FUNCTION_NAME);
}

/* binary_save.c and binary_load.c. All need the lock, and may wait. */

/* The driver's own binary of the part, from its node if need be. */
cl_int yk_program_fetch_binary(cl_program program, struct yk_program_part *part,
                               struct yk_span *binary);

/* What the program gets as the binary for the device at that place of its list. Start first. */
void yk_program_start_saving(cl_program program);
cl_int yk_program_save(cl_program program, cl_uint place, struct yk_span *bytes);

/* The work of clCreateProgramWithBinary, whose arguments have been checked. */
void yk_program_load(cl_program program, cl_uint count, const cl_device_id *devices,
                     const size_t *lengths, const unsigned char **binaries, cl_int *statuses);

/* Starts the part's executable, or notes why there can be none. */
void yk_part_build_binary(struct yk_program_part *part, struct yk_build_request request);

/* span_program.c. All need the lock. */

/* The part that speaks for all: the first of those that got furthest. */
struct yk_program_part *yk_span_leading_part(cl_program program);

/* The outcome of a build that has ended on every member: it is enough that one succeeded. */
cl_int yk_span_settle_build(cl_program program, cl_int first_failure);

/* The members' logs as one, to be freed. */
char *yk_span_log(cl_program program);

/* Kernels test the macros of extensions and features, and all members must read them as the device
 * reports them. If the request's text has to change, it then lies in `text`. */
void yk_span_hide_macros(cl_device_id span, struct yk_build_request *request,
                         struct yk_bytes *text);

/* loan.c: an executable for a device that the program was not built for, or NULL. Needs the lock,
 * may wait, and lasts until the loans are returned. */
struct yk_build *yk_loan_take(cl_program program, cl_device_id device);
void yk_loans_return(cl_program program);

/* kernel_parts.c. Gives a new kernel its parts; needs the lock. */
cl_int yk_kernel_join_family(cl_kernel kernel, const char *name);
void yk_kernel_leave_family(cl_kernel kernel);

/* NULL if the kernel cannot run on that device. Without the lock. */
struct yk_kernel_part *yk_kernel_part(cl_kernel kernel, cl_device_id device);

/* The local memory of a launch with the present arguments. */
uint64_t yk_kernel_local_memory(cl_kernel kernel, const struct yk_kernel_part *part);

#endif
