/* What a kernel says, and how it stops. The script checks the texts. */
#include "check.h"

#include <assert.h>

enum deed { PRINTS, ASSERTS, TRAPS };

__global__ void report(deed wanted)
{
    if (blockIdx.x != 1 || threadIdx.x != 3)
        return;
    if (wanted == PRINTS)
        printf("thread %d of block %u: %s %5.2f %lld %#x %c 100%%\n", (int)threadIdx.x, blockIdx.x,
               "text", 1.5f, -(1ll << 40), 255, 'z');
    assert(wanted != ASSERTS);
    if (wanted == TRAPS)
        __trap();
}

static void case_printf(void)
{
    report<<<2, BLOCK>>>(PRINTS);
    finish();
}

/* Such an error outlasts cudaGetLastError, and fails later calls. */
static void check_sticky(deed wanted, cudaError_t expected)
{
    void *memory;
    report<<<2, BLOCK>>>(wanted);
    GIVES(expected, cudaDeviceSynchronize());
    GIVES(expected, cudaGetLastError());
    GIVES(expected, cudaMalloc(&memory, BYTES));
}

static void case_assert(void)
{
    check_sticky(ASSERTS, cudaErrorAssert);
}

static void case_trap(void)
{
    check_sticky(TRAPS, cudaErrorLaunchFailure);
}
