/* The ways to allocate, copy and fill. */
#include "check.h"

enum { WIDTH = 25, HEIGHT = 7, DEPTH = 3, ROW_BYTES = WIDTH * sizeof(int), ONES = 0x01010101 };

static void case_copies(void)
{
    numbers a, b(10000);
    int host[COUNT], other[COUNT];
    CHECK((size_t)a.at % 256 == 0);
    OK(cudaMemcpy(b.at + 10, a.at + 20, 30 * sizeof(int), cudaMemcpyDeviceToDevice));
    CHECK_EACH(fetch(b.at), COUNT, i >= 10 && i < 40 ? i + 10 : 10000 + i);

    count_from(7, host);
    OK(cudaMemcpy(a.at, host, BYTES, cudaMemcpyDefault));
    OK(cudaMemcpy(b.at, a.at, BYTES, cudaMemcpyDefault));
    OK(cudaMemcpy(other, b.at, BYTES, cudaMemcpyDefault));
    CHECK_EACH(other, COUNT, 7 + i);
    OK(cudaMemcpy(host, other + 1, BYTES - sizeof(int), cudaMemcpyDefault));
    CHECK_EACH(host, COUNT - 1, 8 + i);
    OK(cudaMemcpy(a.at, host, 0, cudaMemcpyHostToDevice));

    numbers c(500);
    OK(cudaMemcpyPeer(a.at, 0, c.at, 0, BYTES));
    OK(cudaMemcpyPeerAsync(b.at, 0, a.at, 0, BYTES));
    CHECK_EACH(fetch(b.at), COUNT, 500 + i);
}

static void case_fills(void)
{
    numbers data;
    OK(cudaMemset(data.at, 0, BYTES));
    /* Only the value's lowest byte counts. */
    OK(cudaMemsetAsync(data.at + 8, 0x201, 8 * sizeof(int)));
    OK(cudaMemset((char *)data.at + 1, 0x7f, 2));
    CHECK_EACH(fetch(data.at), COUNT, i == 0 ? 0x7f7f00 : i >= 8 && i < 16 ? ONES : 0);
}

static void case_rectangles(void)
{
    int host[HEIGHT * WIDTH], *rows;
    size_t pitch;
    numbers packed;
    count_from(100, host, HEIGHT * WIDTH);
    OK(cudaMallocPitch(&rows, &pitch, ROW_BYTES, HEIGHT));
    CHECK(pitch >= ROW_BYTES && pitch % sizeof(int) == 0);
    OK(cudaMemcpy2D(rows, pitch, host, ROW_BYTES, ROW_BYTES, HEIGHT, cudaMemcpyHostToDevice));
    int *second_row = rows + pitch / sizeof(int);
    CHECK_EACH(fetch(second_row, WIDTH), WIDTH, 100 + WIDTH + i);

    OK(cudaMemset2D(second_row + 2, pitch, 1, 3 * sizeof(int), 2));
    OK(cudaMemset2DAsync(rows, pitch, 0, sizeof(int), HEIGHT));
    OK(cudaMemcpy2DAsync(packed.at, ROW_BYTES, rows, pitch, ROW_BYTES, HEIGHT, cudaMemcpyDefault));
    OK(cudaMemcpy2D(host, ROW_BYTES, rows, pitch, ROW_BYTES, HEIGHT, cudaMemcpyDeviceToHost));
    auto expected = [](int x, int y) {
        return x == 0 ? 0 : x >= 2 && x < 5 && y >= 1 && y < 3 ? ONES : 100 + y * WIDTH + x;
    };
    CHECK_EACH(host, HEIGHT * WIDTH, expected(i % WIDTH, i / WIDTH));
    CHECK_EACH(fetch(packed.at), HEIGHT * WIDTH, host[i]);
    OK(cudaFree(rows));
}

static void case_boxes(void)
{
    enum { SLICE = HEIGHT * WIDTH };
    int host[DEPTH * SLICE], corner[2 * 2 * 4];
    cudaExtent whole = make_cudaExtent(ROW_BYTES, HEIGHT, DEPTH);
    cudaPitchedPtr box;
    count_from(0, host, DEPTH * SLICE);
    OK(cudaMalloc3D(&box, whole));
    CHECK(box.pitch >= ROW_BYTES && box.ysize == HEIGHT);

    cudaMemcpy3DParms up = {};
    up.srcPtr = make_cudaPitchedPtr(host, ROW_BYTES, WIDTH, HEIGHT);
    up.dstPtr = box;
    up.extent = whole;
    up.kind = cudaMemcpyHostToDevice;
    OK(cudaMemcpy3D(&up));

    cudaMemcpy3DParms down = {};
    down.srcPtr = box;
    down.srcPos = make_cudaPos(3 * sizeof(int), 2, 1);
    down.dstPtr = make_cudaPitchedPtr(corner, 4 * sizeof(int), 4, 2);
    down.extent = make_cudaExtent(4 * sizeof(int), 2, 2);
    down.kind = cudaMemcpyDeviceToHost;
    OK(cudaMemcpy3D(&down));
    CHECK_EACH(corner, 16, (1 + i / 8) * SLICE + (2 + i / 4 % 2) * WIDTH + 3 + i % 4);

    OK(cudaMemset3D(box, 0, whole));
    OK(cudaMemset3DAsync(box, 1, make_cudaExtent(5 * sizeof(int), 3, 2)));
    OK(cudaMemcpy3DAsync(&down));
    finish();
    CHECK_EACH(corner, 16, i < 2 ? ONES : 0);
    OK(cudaFree(box.ptr));
}

static void case_host_memory(void)
{
    int *pinned, *mapped, *seen;
    numbers data;
    OK(cudaMallocHost(&pinned, BYTES));
    OK(cudaMemcpyAsync(pinned, data.at, BYTES, cudaMemcpyDeviceToHost));
    finish();
    CHECK_EACH(pinned, COUNT, i);
    OK(cudaFreeHost(pinned));

    OK(cudaHostAlloc(&mapped, BYTES, cudaHostAllocMapped));
    OK(cudaHostGetDevicePointer(&seen, mapped, 0));
    /* The second round shows whether a kernel sees what the host has changed since the first. */
    for (int first = 0; first < 20; first += 10) {
        count_from(first, mapped);
        scale<<<BLOCKS, BLOCK>>>(seen, seen, 3, COUNT);
        finish();
        CHECK_EACH(mapped, COUNT, (first + i) * 3 + 1);
    }
    /* What the host writes beside a kernel's items stays. */
    scale<<<BLOCKS, BLOCK>>>(seen, seen, 0, 1);
    mapped[1] = -1;
    finish();
    CHECK(mapped[0] == 1 && mapped[1] == -1);
    OK(cudaFreeHost(mapped));

    int *own = (int *)aligned_alloc(4096, BYTES);
    count_from(40, own);
    OK(cudaHostRegister(own, BYTES, cudaHostRegisterDefault));
    OK(cudaMemcpyAsync(data.at, own, BYTES, cudaMemcpyHostToDevice));
    CHECK_EACH(fetch(data.at), COUNT, 40 + i);
    OK(cudaHostUnregister(own));
    free(own);
}
