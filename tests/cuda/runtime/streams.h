/* Streams, events and host functions. */
#include "check.h"

static void case_streams(void)
{
    cudaStream_t first, second;
    cudaEvent_t start, stop, ready;
    numbers in;
    int *middle, *out, *host;
    OK(cudaStreamCreate(&first));
    OK(cudaStreamCreateWithFlags(&second, cudaStreamNonBlocking));
    OK(cudaEventCreate(&start));
    OK(cudaEventCreate(&stop));
    OK(cudaEventCreateWithFlags(&ready, cudaEventDisableTiming));
    OK(cudaMallocHost(&host, BYTES));

    OK(cudaEventRecord(start, first));
    OK(cudaMallocAsync(&middle, BYTES, first));
    scale<<<BLOCKS, BLOCK, 0, first>>>(middle, in.at, 2, COUNT);
    OK(cudaEventRecord(ready, first));
    OK(cudaStreamWaitEvent(second, ready));
    OK(cudaMallocAsync(&out, BYTES, second));
    scale<<<BLOCKS, BLOCK, 0, second>>>(out, middle, 3, COUNT);
    OK(cudaMemcpyAsync(host, out, BYTES, cudaMemcpyDeviceToHost, second));
    OK(cudaFreeAsync(middle, second));
    OK(cudaFreeAsync(out, second));
    OK(cudaEventRecord(stop, second));
    OK(cudaEventSynchronize(stop));
    CHECK_EACH(host, COUNT, (i * 2 + 1) * 3 + 1);

    float milliseconds = -1;
    OK(cudaEventElapsedTime(&milliseconds, start, stop));
    CHECK(milliseconds >= 0 && milliseconds < 600000);
    GIVES(cudaErrorInvalidResourceHandle, cudaEventElapsedTime(&milliseconds, start, ready));
    GIVES(cudaErrorInvalidResourceHandle, cudaGetLastError());
    OK(cudaEventQuery(ready));
    OK(cudaStreamSynchronize(second));
    OK(cudaStreamQuery(second));

    OK(cudaEventDestroy(start));
    OK(cudaEventDestroy(stop));
    OK(cudaEventDestroy(ready));
    OK(cudaStreamDestroy(first));
    OK(cudaStreamDestroy(second));
    OK(cudaFreeHost(host));
}

static void negate_all(void *values)
{
    for (int i = 0; i < COUNT; i++)
        ((int *)values)[i] *= -1;
}

static void note_status(cudaStream_t, cudaError_t status, void *note)
{
    *(cudaError_t *)note = status;
}

/* The function must see the copy before it, and the copy after it must see its work. */
static void case_host_functions(void)
{
    cudaStream_t stream;
    cudaError_t noted = cudaErrorUnknown;
    numbers data;
    int *host;
    OK(cudaStreamCreate(&stream));
    OK(cudaMallocHost(&host, BYTES));
    scale<<<BLOCKS, BLOCK, 0, stream>>>(data.at, data.at, 2, COUNT);
    OK(cudaMemcpyAsync(host, data.at, BYTES, cudaMemcpyDeviceToHost, stream));
    OK(cudaLaunchHostFunc(stream, negate_all, host));
    OK(cudaMemcpyAsync(data.at, host, BYTES, cudaMemcpyHostToDevice, stream));
    OK(cudaStreamAddCallback(stream, note_status, &noted, 0));
    /* The default stream waits for this one. */
    CHECK_EACH(fetch(data.at), COUNT, -(i * 2 + 1));
    OK(cudaStreamSynchronize(stream));
    OK(noted);
    OK(cudaStreamDestroy(stream));
    OK(cudaFreeHost(host));
}
