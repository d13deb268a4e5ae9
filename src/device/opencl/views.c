/* The sub-buffers that a node makes for kernels' arguments. NVIDIA's driver crashes when one is
 * destroyed while a younger one that overlaps it lives, so they go all at once, the youngest first.
 */
#include "device/opencl/driver.h"

enum { MAX_VIEWS = 256 };

yk_status yk_driver_view(struct yk_allocation *allocation, const struct yk_region *region,
                         cl_mem *view)
{
    struct yk_view wanted = {{region->offset, region->width}, NULL};
    if (wanted.region.origin == 0 && wanted.region.size == allocation->size) {
        *view = allocation->buffer;
        return YK_OK;
    }
    for (size_t i = 0; i < allocation->view_count; i++) {
        const struct yk_view *known = &allocation->views[i];
        if (known->region.origin == wanted.region.origin &&
            known->region.size == wanted.region.size) {
            *view = known->buffer;
            return YK_OK;
        }
    }
    cl_int status;
    wanted.buffer = clCreateSubBuffer(allocation->buffer, CL_MEM_READ_WRITE,
                                      CL_BUFFER_CREATE_TYPE_REGION, &wanted.region, &status);
    if (status != CL_SUCCESS)
        return status;
    allocation->views = yk_grow(allocation->views, &allocation->view_capacity,
                                allocation->view_count + 1, sizeof wanted);
    allocation->views[allocation->view_count++] = wanted;
    *view = wanted.buffer;
    return YK_OK;
}

void yk_driver_release_views(struct yk_allocation *allocation)
{
    while (allocation->view_count > 0)
        clReleaseMemObject(allocation->views[--allocation->view_count].buffer);
}

void yk_driver_trim_views(struct yk_device *device, struct yk_allocation *allocation)
{
    if (allocation->view_count <= MAX_VIEWS)
        return;
    /* What an image or a queued kernel still holds would be destroyed later, in another order. */
    if (!device->shares_memory) {
        if (allocation->images)
            return;
        for (uint32_t lane = 1; lane <= YK_LANES_PER_DEVICE; lane++)
            yk_device_finish(device, lane);
    }
    yk_driver_release_views(allocation);
    device->era++;
}
