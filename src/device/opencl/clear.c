/* A driver's new buffer may hold what another client left there, so it is filled with zeros. That
 * waits for its first use, since most buffers begin with an upload of all their bytes, and a fill
 * would make that wait for the device's kernels. */
#include "device/opencl/driver.h"

/* Keeps each fill's count of bytes within 32 bits. */
enum { PIECE_BYTES = 1 << 30 };

static cl_int begin_clearing(struct yk_allocation *allocation, cl_command_queue queue)
{
    static const uint32_t ZERO = 0;
    size_t pattern_size = allocation->size % sizeof ZERO ? 1 : sizeof ZERO;
    cl_event event = NULL;
    for (uint64_t done = 0; done < allocation->size; done += PIECE_BYTES) {
        uint64_t left = allocation->size - done;
        cl_int status = clEnqueueFillBuffer(queue, allocation->buffer, &ZERO, pattern_size, done,
                                            YK_MIN(left, PIECE_BYTES), 0, NULL,
                                            left <= PIECE_BYTES ? &event : NULL);
        if (status != CL_SUCCESS) {
            clFinish(queue); /* earlier pieces must not land on what another queue writes next */
            return status;
        }
    }
    allocation->has_old_bytes = false;
    allocation->clearing = event;
    allocation->clearing_queue = queue;
    return CL_SUCCESS;
}

/* A fill that has failed keeps its event, and so fails every use. */
yk_status yk_driver_clear(struct yk_allocation *allocation, cl_command_queue queue)
{
    if (allocation->has_old_bytes)
        return begin_clearing(allocation, queue);
    if (!allocation->clearing)
        return CL_SUCCESS;
    yk_status status = CL_SUCCESS;
    if (yk_fence_has_ended(&(struct yk_fence){allocation->clearing, NULL}, &status)) {
        if (status == CL_SUCCESS)
            yk_driver_forget_clearing(allocation);
    } else if (allocation->clearing_queue != queue) {
        clFlush(allocation->clearing_queue);
        status = clEnqueueBarrierWithWaitList(queue, 1, &allocation->clearing, NULL);
    }
    return status;
}

void yk_driver_forget_clearing(struct yk_allocation *allocation)
{
    if (allocation->clearing)
        clReleaseEvent(allocation->clearing);
    allocation->clearing = NULL;
}

static bool uploads_all(const struct yk_allocation *allocation,
                        const struct yk_instruction *transfer)
{
    const struct yk_region *region = &transfer->uses->region;
    return transfer->operation == YK_OP_RECEIVE && yk_region_is_contiguous(region) &&
           yk_region_bytes(region) == allocation->size;
}

yk_status yk_driver_clear_for_transfer(struct yk_allocation *allocation,
                                       const struct yk_instruction *transfer,
                                       cl_command_queue queue)
{
    if (allocation->has_old_bytes && uploads_all(allocation, transfer))
        return CL_SUCCESS;
    return yk_driver_clear(allocation, queue);
}

/* Only with the last piece, since an upload can break off. */
void yk_driver_note_copy(struct yk_allocation *allocation, const struct yk_copy *copy)
{
    if (allocation->has_old_bytes && uploads_all(allocation, copy->transfer) &&
        copy->position + copy->size == allocation->size)
        allocation->has_old_bytes = false;
}
