/* The cudaMemcpy and cudaMemset families. Pointers say where they lead, so a direction is only
 * checked. */
#include "front/cuda/runtime/managed.h"
#include "front/cuda/runtime/modules.h"

#include <string.h>

struct side {
    uint8_t *start;
    size_t pitch, slice_pitch;
    /* What locate() finds. */
    struct yk_allocation *allocation;
    cl_mem buffer; /* NULL on the host */
    size_t offset, reach;
};

static bool is_empty(struct cudaExtent extent)
{
    return extent.width == 0 || extent.height == 0 || extent.depth == 0;
}

static struct side side_of(const void *start, size_t pitch)
{
    return (struct side){(uint8_t *)start, pitch};
}

static cudaError_t locate(struct side *side, struct cudaExtent extent, bool must_be_allocated)
{
    size_t rows, slices;
    if (side->pitch < extent.width)
        return cudaErrorInvalidPitchValue;
    if (!side->start || __builtin_mul_overflow(side->pitch, extent.height - 1, &rows) ||
        __builtin_add_overflow(rows, extent.width, &rows) ||
        (extent.depth > 1 && side->slice_pitch < rows) ||
        __builtin_mul_overflow(side->slice_pitch, extent.depth - 1, &slices) ||
        __builtin_add_overflow(rows, slices, &side->reach))
        return cudaErrorInvalidValue;
    struct yk_allocation *it = yk_allocation_near((uintptr_t)side->start);
    bool is_held = it && yk_allocation_holds(it, (uintptr_t)side->start, side->reach);
    side->allocation = is_held ? it : NULL;
    if (!is_held)
        return must_be_allocated || (it && it->kind != YK_REGISTERED_MEMORY) ? cudaErrorInvalidValue
                                                                             : cudaSuccess;
    side->buffer = yk_allocation_is_on_host(it) ? NULL : it->buffer;
    side->offset = (uintptr_t)side->start - yk_allocation_base(it);
    return cudaSuccess;
}

static bool is_one_run(const struct side *side, struct cudaExtent extent)
{
    return side->reach == extent.width * extent.height * extent.depth;
}

static void hand_to_device(const struct side *side, struct cudaExtent extent, bool is_written)
{
    if (!side->allocation || !side->allocation->pages)
        return;
    size_t offset = side->offset - side->allocation->margin;
    yk_managed_upload(side->allocation, offset, side->reach,
                      is_written && is_one_run(side, extent));
    if (is_written)
        yk_managed_outdate(side->allocation, offset, side->reach);
}

static cl_int copy_run(const struct side *to, size_t to_skip, const struct side *from,
                       size_t from_skip, size_t size, cl_bool blocks)
{
    if (to->buffer && from->buffer)
        return to->start + to_skip == from->start + from_skip
                   ? CL_SUCCESS
                   : clEnqueueCopyBuffer(yk_cuda.queue, from->buffer, to->buffer,
                                         from->offset + from_skip, to->offset + to_skip, size, 0,
                                         NULL, NULL);
    if (to->buffer)
        return clEnqueueWriteBuffer(yk_cuda.queue, to->buffer, blocks, to->offset + to_skip, size,
                                    from->start + from_skip, 0, NULL, NULL);
    if (from->buffer)
        return clEnqueueReadBuffer(yk_cuda.queue, from->buffer, blocks, from->offset + from_skip,
                                   size, to->start + to_skip, 0, NULL, NULL);
    memmove(to->start + to_skip, from->start + from_skip, size);
    return CL_SUCCESS;
}

static cl_int copy_box(const struct side *to, const struct side *from, struct cudaExtent extent,
                       cl_bool blocks)
{
    const size_t region[] = {extent.width, extent.height, extent.depth}, zero[3] = {0};
    const size_t target[] = {to->offset % to->pitch, to->offset / to->pitch, 0},
                 source[] = {from->offset % from->pitch, from->offset / from->pitch, 0};
    size_t to_slice = extent.depth > 1 ? to->slice_pitch : 0,
           from_slice = extent.depth > 1 ? from->slice_pitch : 0;
    if (is_one_run(to, extent) && is_one_run(from, extent))
        return copy_run(to, 0, from, 0, to->reach, blocks);
    if (to->buffer && !from->buffer)
        return clEnqueueWriteBufferRect(yk_cuda.queue, to->buffer, blocks, target, zero, region,
                                        to->pitch, to_slice, from->pitch, from_slice, from->start,
                                        0, NULL, NULL);
    if (from->buffer && !to->buffer)
        return clEnqueueReadBufferRect(yk_cuda.queue, from->buffer, blocks, source, zero, region,
                                       from->pitch, from_slice, to->pitch, to_slice, to->start, 0,
                                       NULL, NULL);
    if (from->buffer != to->buffer)
        return clEnqueueCopyBufferRect(yk_cuda.queue, from->buffer, to->buffer, source, target,
                                       region, from->pitch, from_slice, to->pitch, to_slice, 0,
                                       NULL, NULL);
    /* Within one buffer OpenCL allows only equal pitches. */
    cl_int status = CL_SUCCESS;
    for (size_t z = 0; z < extent.depth; z++)
        for (size_t y = 0; y < extent.height && status == CL_SUCCESS; y++)
            status = copy_run(to, z * to_slice + y * to->pitch, from,
                              z * from_slice + y * from->pitch, extent.width, blocks);
    return status;
}

static cudaError_t copy(struct side to, struct side from, struct cudaExtent extent,
                        enum cudaMemcpyKind kind, bool is_async)
{
    YK_CUDA_CALL();
    if (kind > cudaMemcpyDefault || is_empty(extent))
        return yk_cuda_result(kind > cudaMemcpyDefault ? cudaErrorInvalidMemcpyDirection
                                                       : cudaSuccess);
    cudaError_t code =
        locate(&to, extent, kind == cudaMemcpyHostToDevice || kind == cudaMemcpyDeviceToDevice);
    if (code == cudaSuccess)
        code = locate(&from, extent,
                      kind == cudaMemcpyDeviceToHost || kind == cudaMemcpyDeviceToDevice);
    if (code != cudaSuccess || yk_cuda.failure)
        return yk_cuda_result(code);
    /* The program may use pageable memory again as soon as any call returns. */
    bool blocks = !(to.buffer && from.buffer) && !(is_async && to.allocation && from.allocation);
    if (!to.buffer && !from.buffer)
        yk_cuda_finish();
    hand_to_device(&from, extent, false);
    hand_to_device(&to, extent, true);
    cl_int status = copy_box(&to, &from, extent, blocks);
    if (status == CL_MEM_COPY_OVERLAP)
        return yk_cuda_result(cudaErrorInvalidValue);
    yk_cuda_check(status == CL_SUCCESS && !blocks ? clFlush(yk_cuda.queue) : status);
    if (blocks)
        yk_cuda_read_notes();
    return yk_cuda_result(cudaSuccess);
}

static cudaError_t copy_bytes(void *target, const void *source, size_t size,
                              enum cudaMemcpyKind kind, bool is_async)
{
    return copy(side_of(target, size), side_of(source, size), (struct cudaExtent){size, 1, 1}, kind,
                is_async);
}

cudaError_t yk_cuda_copy(void *target, const void *source, size_t size)
{
    return copy_bytes(target, source, size, cudaMemcpyDefault, false);
}

cudaError_t cudaMemcpy(void *dst, const void *src, size_t count, enum cudaMemcpyKind kind)
{
    return copy_bytes(dst, src, count, kind, false);
}

cudaError_t cudaMemcpyAsync(void *dst, const void *src, size_t count, enum cudaMemcpyKind kind,
                            cudaStream_t stream)
{
    (void)stream;
    return copy_bytes(dst, src, count, kind, true);
}

cudaError_t cudaMemcpyPeer(void *dst, int dstDevice, const void *src, int srcDevice, size_t count)
{
    YK_CUDA_CALL();
    return dstDevice || srcDevice ? yk_cuda_result(cudaErrorInvalidDevice)
                                  : cudaMemcpy(dst, src, count, cudaMemcpyDeviceToDevice);
}

cudaError_t cudaMemcpyPeerAsync(void *dst, int dstDevice, const void *src, int srcDevice,
                                size_t count, cudaStream_t stream)
{
    (void)stream;
    return cudaMemcpyPeer(dst, dstDevice, src, srcDevice, count);
}

cudaError_t cudaMemcpy2D(void *dst, size_t dpitch, const void *src, size_t spitch, size_t width,
                         size_t height, enum cudaMemcpyKind kind)
{
    return copy(side_of(dst, dpitch), side_of(src, spitch), (struct cudaExtent){width, height, 1},
                kind, false);
}

cudaError_t cudaMemcpy2DAsync(void *dst, size_t dpitch, const void *src, size_t spitch,
                              size_t width, size_t height, enum cudaMemcpyKind kind,
                              cudaStream_t stream)
{
    (void)stream;
    return copy(side_of(dst, dpitch), side_of(src, spitch), (struct cudaExtent){width, height, 1},
                kind, true);
}

static struct side side_in(struct cudaPitchedPtr volume, struct cudaPos corner)
{
    uint8_t *start = volume.ptr ? (uint8_t *)volume.ptr +
                                      (corner.z * volume.ysize + corner.y) * volume.pitch + corner.x
                                : NULL;
    return (struct side){start, volume.pitch, volume.pitch * volume.ysize};
}

static cudaError_t copy_volume(const struct cudaMemcpy3DParms *it, bool is_async)
{
    YK_CUDA_CALL();
    if (!it || it->srcArray || it->dstArray)
        return yk_cuda_result(cudaErrorInvalidValue);
    return copy(side_in(it->dstPtr, it->dstPos), side_in(it->srcPtr, it->srcPos), it->extent,
                it->kind, is_async);
}

cudaError_t cudaMemcpy3D(const struct cudaMemcpy3DParms *p)
{
    return copy_volume(p, false);
}

cudaError_t cudaMemcpy3DAsync(const struct cudaMemcpy3DParms *p, cudaStream_t stream)
{
    (void)stream;
    return copy_volume(p, true);
}

static cudaError_t copy_symbol(const void *symbol, size_t offset, void *other, size_t count,
                               enum cudaMemcpyKind kind, bool is_target, bool is_async)
{
    YK_CUDA_CALL();
    size_t size;
    uint8_t *start = yk_cuda_find_variable(symbol, &size);
    if (!start || offset > size || count > size - offset)
        return yk_cuda_result(start ? cudaErrorInvalidValue : cudaErrorInvalidSymbol);
    if (kind == cudaMemcpyHostToHost ||
        kind == (is_target ? cudaMemcpyDeviceToHost : cudaMemcpyHostToDevice))
        return yk_cuda_result(cudaErrorInvalidMemcpyDirection);
    return copy_bytes(is_target ? start + offset : other, is_target ? other : start + offset, count,
                      kind, is_async);
}

cudaError_t cudaMemcpyToSymbol(const void *symbol, const void *src, size_t count, size_t offset,
                               enum cudaMemcpyKind kind)
{
    return copy_symbol(symbol, offset, (void *)src, count, kind, true, false);
}

cudaError_t cudaMemcpyFromSymbol(void *dst, const void *symbol, size_t count, size_t offset,
                                 enum cudaMemcpyKind kind)
{
    return copy_symbol(symbol, offset, dst, count, kind, false, false);
}

cudaError_t cudaMemcpyToSymbolAsync(const void *symbol, const void *src, size_t count,
                                    size_t offset, enum cudaMemcpyKind kind, cudaStream_t stream)
{
    (void)stream;
    return copy_symbol(symbol, offset, (void *)src, count, kind, true, true);
}

cudaError_t cudaMemcpyFromSymbolAsync(void *dst, const void *symbol, size_t count, size_t offset,
                                      enum cudaMemcpyKind kind, cudaStream_t stream)
{
    (void)stream;
    return copy_symbol(symbol, offset, dst, count, kind, false, true);
}

static cl_int fill_run(const struct side *side, size_t skip, size_t size, int value)
{
    uint8_t pattern[16];
    size_t unit = sizeof pattern;
    memset(side->buffer ? pattern : side->start + skip, value, side->buffer ? unit : size);
    while ((side->offset + skip) % unit != 0 || size % unit != 0)
        unit /= 2;
    return side->buffer ? clEnqueueFillBuffer(yk_cuda.queue, side->buffer, pattern, unit,
                                              side->offset + skip, size, 0, NULL, NULL)
                        : CL_SUCCESS;
}

static cudaError_t fill(struct side side, struct cudaExtent extent, int value)
{
    YK_CUDA_CALL();
    cudaError_t code = is_empty(extent) ? cudaSuccess : locate(&side, extent, true);
    if (code != cudaSuccess || is_empty(extent))
        return yk_cuda_result(code == cudaSuccess ? code : cudaErrorInvalidValue);
    if (!side.buffer)
        yk_cuda_finish();
    hand_to_device(&side, extent, true);
    if (is_one_run(&side, extent))
        extent = (struct cudaExtent){side.reach, 1, 1};
    for (size_t z = 0; z < extent.depth; z++)
        for (size_t y = 0; y < extent.height && !yk_cuda.failure; y++)
            yk_cuda_check(
                fill_run(&side, z * side.slice_pitch + y * side.pitch, extent.width, value));
    return yk_cuda_result(yk_cuda_check(clFlush(yk_cuda.queue)));
}

cudaError_t cudaMemset(void *devPtr, int value, size_t count)
{
    return cudaMemset2D(devPtr, count, value, count, 1);
}

cudaError_t cudaMemset2D(void *devPtr, size_t pitch, int value, size_t width, size_t height)
{
    return fill(side_of(devPtr, pitch), (struct cudaExtent){width, height, 1}, value);
}

cudaError_t cudaMemset3D(struct cudaPitchedPtr pitchedDevPtr, int value, struct cudaExtent extent)
{
    return fill(side_in(pitchedDevPtr, (struct cudaPos){0}), extent, value);
}

cudaError_t cudaMemsetAsync(void *devPtr, int value, size_t count, cudaStream_t stream)
{
    (void)stream;
    return cudaMemset(devPtr, value, count);
}

cudaError_t cudaMemset2DAsync(void *devPtr, size_t pitch, int value, size_t width, size_t height,
                              cudaStream_t stream)
{
    (void)stream;
    return cudaMemset2D(devPtr, pitch, value, width, height);
}

cudaError_t cudaMemset3DAsync(struct cudaPitchedPtr pitchedDevPtr, int value,
                              struct cudaExtent extent, cudaStream_t stream)
{
    (void)stream;
    return cudaMemset3D(pitchedDevPtr, value, extent);
}
