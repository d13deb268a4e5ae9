/* One buffer with sizes and offsets that do not fit 32 bits. large.sh runs it. The host and
 * each device hold a copy. */
#include "../api/expect.h"
#include "../api/kernels.h"

#include <sys/mman.h>

#define FAR ((size_t)1 << 32)
#define SIZE (FAR + MIB)
#define WORDS (SIZE / sizeof(uint64_t))

enum { STRIDE = 509, NEAR = 64 * KIB };

static const char source[] = "kernel void flip(global uchar *bytes, ulong first) {\n"
                             "    bytes[first + get_global_id(0)] ^= 255;\n"
                             "}\n";

static void flip_the_end(int device, cl_kernel flip, uint8_t *tail, size_t count)
{
    OK(clSetKernelArg(flip, 1, sizeof(cl_ulong), &(cl_ulong){SIZE - count}));
    OK(launch(rig.queues[device], flip, count, UNORDERED));
    OK(clFinish(rig.queues[device]));
    for (size_t i = MIB - count; i < MIB; i++)
        tail[i] ^= 255;
}

static void use_far_offsets(cl_mem buffer, uint8_t *tail)
{
    cl_command_queue queue = rig.queues[1];
    uint8_t *bytes = rig_bytes(KIB, 2);
    OK(clEnqueueWriteBuffer(queue, buffer, CL_FALSE, FAR + 5, KIB, bytes, 0, NULL, NULL));
    memcpy(tail + 5, bytes, KIB);
    OK(clEnqueueFillBuffer(queue, buffer, "x", 1, FAR + 2 * KIB, KIB, 0, NULL, NULL));
    memset(tail + 2 * KIB, 'x', KIB);
    OK(clEnqueueCopyBuffer(queue, buffer, buffer, FAR, FAR + 8 * KIB, 4 * KIB, 0, NULL, NULL));
    memcpy(tail + 8 * KIB, tail, 4 * KIB);
    OK(clFinish(queue));
    ASSERT_HOLDS(rig.queues[0], rig_sub_buffer(buffer, 0, FAR + NEAR, KIB), tail + NEAR, KIB);
    OK(clEnqueueReadBuffer(rig.queues[0], buffer, CL_TRUE, FAR + 8 * KIB, KIB, bytes, 0, NULL,
                           NULL));
    ASSERT_SAME(bytes, tail + 8 * KIB, KIB);
}

/* Below FAR, every page has a word that holds its own index. Above it, every byte is modelled. */
static void a_buffer_above_4_gib_goes_to_both_devices_and_back(NO_STATE)
{
    for (int device = 0; device < 2; device++)
        if (query_ulong(of_device, rig.devices[device], CL_DEVICE_MAX_MEM_ALLOC_SIZE) < SIZE)
            skip();
    uint64_t *host = mmap(NULL, SIZE, PROT_READ | PROT_WRITE, MAP_PRIVATE | MAP_ANONYMOUS, -1, 0);
    assert_true(host != MAP_FAILED);
    madvise(host, SIZE, MADV_HUGEPAGE);
    uint8_t *tail = rig_bytes(MIB, 1), *host_tail = (uint8_t *)host + FAR;
    for (size_t i = 0; i < WORDS; i += STRIDE)
        host[i] = i;
    memcpy(host_tail, tail, MIB);

    cl_mem buffer = rig_buffer(0, SIZE, NULL);
    EXPECT(SIZE, query_size(of_buffer, buffer, CL_MEM_SIZE));
    cl_program program = rig_program(source);
    OK(clBuildProgram(program, 0, NULL, NULL, NULL, NULL));
    cl_kernel flip = rig_kernel(program, "flip");
    OK(clSetKernelArg(flip, 0, sizeof buffer, &buffer));
    OK(clEnqueueWriteBuffer(rig.queues[0], buffer, CL_TRUE, 0, SIZE, host, 0, NULL, NULL));
    flip_the_end(0, flip, tail, 2 * KIB);
    flip_the_end(1, flip, tail, KIB);
    use_far_offsets(buffer, tail);

    for (size_t i = 0; i < WORDS; i += STRIDE)
        host[i] = 1;
    OK(clEnqueueReadBuffer(rig.queues[1], buffer, CL_TRUE, 0, SIZE, host, 0, NULL, NULL));
    for (size_t i = 0; i < FAR / sizeof *host; i += STRIDE)
        assert_int_equal(host[i], i);
    ASSERT_SAME(host_tail, tail, MIB);
    munmap(host, SIZE);
}

int main(int argc, char **argv)
{
    const struct CMUnitTest tests[] = {
        TEST(a_buffer_above_4_gib_goes_to_both_devices_and_back),
    };
    return RUN_TESTS(tests, argc, argv);
}
