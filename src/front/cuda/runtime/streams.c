/* Streams and events. A stream is only a name, since all work runs in the order of its calls. */
#include "front/cuda/runtime/managed.h"

#include "base/table.h"

struct CUstream_st {
    unsigned flags;
};

struct CUevent_st {
    unsigned flags;
    cl_event marker; /* NULL until it is recorded */
};

static struct yk_table streams, events;

static void *create_handle(struct yk_table *table, const void *contents, size_t size)
{
    void *handle = yk_duplicate(contents, size);
    yk_table_insert(table, (uintptr_t)handle, handle);
    return handle;
}

/* NULL if it is none. */
static const struct CUstream_st *find_stream(cudaStream_t stream)
{
    static const struct CUstream_st DEFAULT;
    return (uintptr_t)stream <= (uintptr_t)cudaStreamPerThread
               ? &DEFAULT
               : yk_table_find(&streams, (uintptr_t)stream);
}

static bool is_event(cudaEvent_t event)
{
    return yk_table_find(&events, (uintptr_t)event);
}

cudaError_t cudaStreamCreateWithPriority(cudaStream_t *pStream, unsigned flags, int priority)
{
    YK_CUDA_CALL();
    (void)priority; /* the range has only 0 */
    if (!pStream || flags > cudaStreamNonBlocking)
        return yk_cuda_result(cudaErrorInvalidValue);
    *pStream = create_handle(&streams, &(struct CUstream_st){flags}, sizeof **pStream);
    return yk_cuda_result(cudaSuccess);
}

cudaError_t cudaStreamCreateWithFlags(cudaStream_t *pStream, unsigned flags)
{
    return cudaStreamCreateWithPriority(pStream, flags, 0);
}

cudaError_t cudaStreamCreate(cudaStream_t *pStream)
{
    return cudaStreamCreateWithPriority(pStream, cudaStreamDefault, 0);
}

cudaError_t cudaStreamDestroy(cudaStream_t stream)
{
    YK_CUDA_CALL();
    void *known = yk_table_remove(&streams, (uintptr_t)stream);
    cudaError_t code = known ? cudaSuccess : cudaErrorInvalidResourceHandle;
    free(known);
    return yk_cuda_result(code);
}

cudaError_t cudaStreamGetFlags(cudaStream_t hStream, unsigned *flags)
{
    YK_CUDA_CALL();
    const struct CUstream_st *it = find_stream(hStream);
    if (it && flags)
        *flags = it->flags;
    return yk_cuda_result(!it     ? cudaErrorInvalidResourceHandle
                          : flags ? cudaSuccess
                                  : cudaErrorInvalidValue);
}

cudaError_t cudaStreamGetPriority(cudaStream_t hStream, int *priority)
{
    if (priority)
        *priority = 0;
    return cudaStreamGetFlags(hStream, priority ? &(unsigned){0} : NULL);
}

cudaError_t cudaStreamIsCapturing(cudaStream_t stream, enum cudaStreamCaptureStatus *pCaptureStatus)
{
    if (pCaptureStatus)
        *pCaptureStatus = cudaStreamCaptureStatusNone;
    return cudaStreamGetFlags(stream, pCaptureStatus ? &(unsigned){0} : NULL);
}

cudaError_t cudaStreamSynchronize(cudaStream_t stream)
{
    YK_CUDA_CALL();
    return yk_cuda_result(find_stream(stream) ? yk_cuda_finish() : cudaErrorInvalidResourceHandle);
}

static cudaError_t place_marker(cl_event *marker)
{
    if (*marker)
        clReleaseEvent(*marker);
    *marker = NULL;
    yk_cuda_check(clEnqueueMarkerWithWaitList(yk_cuda.queue, 0, NULL, marker));
    return yk_cuda_check(clFlush(yk_cuda.queue));
}

static cudaError_t query(cl_event marker)
{
    cl_int status = CL_COMPLETE;
    if (marker)
        clGetEventInfo(marker, CL_EVENT_COMMAND_EXECUTION_STATUS, sizeof status, &status, NULL);
    return status > CL_COMPLETE ? cudaErrorNotReady : yk_cuda_check(status);
}

/* It waits: a program may expect an idle stream to be ready, and a new marker never is. */
cudaError_t cudaStreamQuery(cudaStream_t stream)
{
    return cudaStreamSynchronize(stream);
}

cudaError_t cudaStreamWaitEvent(cudaStream_t stream, cudaEvent_t event, unsigned flags)
{
    YK_CUDA_CALL();
    (void)flags;
    return yk_cuda_result(find_stream(stream) && is_event(event) ? cudaSuccess
                                                                 : cudaErrorInvalidResourceHandle);
}

cudaError_t cudaLaunchHostFunc(cudaStream_t stream, cudaHostFn_t fn, void *userData)
{
    cudaError_t code = cudaStreamSynchronize(stream);
    if (code == cudaSuccess)
        fn(userData);
    return code;
}

cudaError_t cudaStreamAddCallback(cudaStream_t stream, cudaStreamCallback_t callback,
                                  void *userData, unsigned flags)
{
    (void)flags;
    cudaError_t code = cudaStreamSynchronize(stream);
    if (code != cudaErrorInvalidResourceHandle)
        callback(stream, code, userData);
    return code;
}

cudaError_t cudaEventCreateWithFlags(cudaEvent_t *event, unsigned flags)
{
    YK_CUDA_CALL();
    if (!event || flags > (cudaEventBlockingSync | cudaEventDisableTiming | cudaEventInterprocess))
        return yk_cuda_result(cudaErrorInvalidValue);
    *event = create_handle(&events, &(struct CUevent_st){flags}, sizeof **event);
    return yk_cuda_result(cudaSuccess);
}

cudaError_t cudaEventCreate(cudaEvent_t *event)
{
    return cudaEventCreateWithFlags(event, cudaEventDefault);
}

cudaError_t cudaEventDestroy(cudaEvent_t event)
{
    YK_CUDA_CALL();
    if (!yk_table_remove(&events, (uintptr_t)event))
        return yk_cuda_result(cudaErrorInvalidResourceHandle);
    if (event->marker)
        clReleaseEvent(event->marker);
    free(event);
    return yk_cuda_result(cudaSuccess);
}

cudaError_t cudaEventRecord(cudaEvent_t event, cudaStream_t stream)
{
    YK_CUDA_CALL();
    return yk_cuda_result(find_stream(stream) && is_event(event) ? place_marker(&event->marker)
                                                                 : cudaErrorInvalidResourceHandle);
}

cudaError_t cudaEventRecordWithFlags(cudaEvent_t event, cudaStream_t stream, unsigned flags)
{
    (void)flags;
    return cudaEventRecord(event, stream);
}

cudaError_t cudaEventQuery(cudaEvent_t event)
{
    YK_CUDA_CALL();
    return yk_cuda_result(is_event(event) ? query(event->marker) : cudaErrorInvalidResourceHandle);
}

cudaError_t cudaEventSynchronize(cudaEvent_t event)
{
    YK_CUDA_CALL();
    if (is_event(event) && event->marker) {
        yk_cuda_check(clWaitForEvents(1, &event->marker));
        yk_cuda_read_notes();
    }
    return cudaEventQuery(event);
}

cudaError_t cudaEventElapsedTime(float *ms, cudaEvent_t start, cudaEvent_t end)
{
    YK_CUDA_CALL();
    const cudaEvent_t both[] = {start, end};
    cl_ulong times[2] = {0};
    for (size_t i = 0; i < YK_COUNT_OF(both); i++) {
        if (!is_event(both[i]) || !both[i]->marker || (both[i]->flags & cudaEventDisableTiming))
            return yk_cuda_result(cudaErrorInvalidResourceHandle);
        if (query(both[i]->marker) != cudaSuccess)
            return yk_cuda_result(cudaErrorNotReady);
        yk_cuda_check(clGetEventProfilingInfo(both[i]->marker, CL_PROFILING_COMMAND_END,
                                              sizeof *times, &times[i], NULL));
    }
    if (ms)
        *ms = (float)((double)(int64_t)(times[1] - times[0]) / 1e6);
    return yk_cuda_result(ms ? cudaSuccess : cudaErrorInvalidValue);
}
