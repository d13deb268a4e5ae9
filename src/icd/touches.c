#include "icd/touches.h"

#include "client/study.h"
#include "footprint/analysis.h"
#include "icd/program.h"

#include <string.h>

_Static_assert(CL_MOST_TOUCHES_PER_ARGUMENT_YOKE == YK_MAX_TOUCHES_PER_ARGUMENT, "one limit");

static const struct yk_footprint *find_footprint(cl_kernel kernel, cl_device_id device)
{
    struct yk_study *study = yk_kernel_study(kernel, device);
    const struct yk_analysis *analysis = NULL;
    for (cl_uint i = 0; study && i < yk_device_real_count(device); i++) {
        cl_device_id real = yk_device_real(device, i);
        const struct yk_analysis *own =
            yk_device_is_lost(real) ? analysis
                                    : yk_study_finish(yk_platform.client, study, real->remote);
        if (analysis && own != analysis)
            return NULL;
        analysis = own;
    }
    for (uint32_t i = 0; analysis && i < analysis->kernel_count; i++)
        if (strcmp(analysis->kernels[i].name, yk_kernel_name(kernel->parts->description)) == 0)
            return &analysis->kernels[i];
    return NULL;
}

static cl_int evaluate(const struct yk_footprint *footprint, cl_kernel kernel,
                       struct yk_launch launch, struct yk_touches *touches)
{
    uint64_t *sizes = yk_alloc_array(kernel->argument_count, sizeof *sizes);
    struct yk_bytes values = {0};
    cl_int status = CL_SUCCESS;
    launch.argument_count = kernel->argument_count;
    launch.arguments = yk_alloc_array(kernel->argument_count, sizeof *launch.arguments);
    for (cl_uint i = 0; i < kernel->argument_count && status == CL_SUCCESS; i++) {
        const struct yk_kernel_argument *it = &kernel->arguments[i];
        launch.arguments[i] = (struct yk_argument){it->kind, it->size};
        if (!it->is_set)
            status = CL_INVALID_KERNEL_ARGS;
        else if (it->kind == YK_ARGUMENT_VALUE)
            yk_bytes_append(&values, it->value, it->size);
        else if (it->kind == YK_ARGUMENT_BUFFER &&
                 (!yk_table_find(&yk_platform.memories, (uintptr_t)it->memory) ||
                  it->memory->serial != it->serial))
            status = CL_INVALID_MEM_OBJECT;
        else if (it->kind == YK_ARGUMENT_BUFFER)
            sizes[i] = it->memory->size;
    }
    launch.values = yk_bytes_span(&values);
    if (status == CL_SUCCESS && yk_launch_items(&launch) > 0)
        yk_footprint_touches(footprint, &launch, sizes, (struct yk_slab){0, 0, launch.global[0]},
                             touches);
    yk_bytes_free(&values);
    free(launch.arguments);
    free(sizes);
    return status;
}

/* Rows are given as the run around them. */
static cl_touch_yoke publish(const struct yk_touch *touch)
{
    uint64_t size = yk_region_end(&touch->region) - touch->region.offset;
    bool fills = touch->access == YK_ACCESS_OVERWRITE && size == yk_region_bytes(&touch->region);
    return (cl_touch_yoke){touch->argument,
                           touch->access == YK_ACCESS_READ ? CL_TOUCH_READ_YOKE
                           : fills                         ? CL_TOUCH_OVERWRITE_YOKE
                                                           : CL_TOUCH_UPDATE_YOKE,
                           touch->region.offset, size};
}

cl_int yk_clGetLaunchTouchesYOKE(cl_command_queue queue, cl_kernel kernel, cl_uint dimensions,
                                 const size_t *offset, const size_t *global, const size_t *local,
                                 cl_uint room, cl_touch_yoke *touches, cl_uint *count)
{
    struct yk_launch launch;
    struct yk_touches found = {0};
    cl_int status =
        yk_is(queue, YK_HANDLE_QUEUE)
            ? yk_launch_describe(queue, kernel, dimensions, offset, global, local, &launch)
            : CL_INVALID_COMMAND_QUEUE;
    if (status != CL_SUCCESS)
        return status;
    YK_LOCKED();
    const struct yk_footprint *footprint = find_footprint(kernel, queue->device);
    status = footprint ? evaluate(footprint, kernel, launch, &found) : CL_INVALID_OPERATION;
    if (status == CL_SUCCESS && (!count || found.count > (touches ? room : 0)))
        status = CL_INVALID_VALUE;
    for (size_t i = 0; status == CL_SUCCESS && touches && i < found.count; i++)
        touches[i] = publish(&found.items[i]);
    if (status == CL_SUCCESS)
        *count = (cl_uint)found.count;
    free(found.items);
    return status;
}
