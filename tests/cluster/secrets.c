/* Sends a different text on each leg of a tour, in a small buffer and in a large one, which take
 * different links: "small-up-" to the first device, "tnbmm.vq." from there to the second, and
 * "uocnn/wr/" home; likewise "large-up-", "mbshf.vq." and "nctig/wr/". Each device adds 1. */
#include "../api/expect.h"
#include "../api/kernels.h"

static void tour(const char *text, size_t size)
{
    uint8_t *bytes = rig_bytes(size, 1);
    for (size_t i = 0; i < size; i++)
        bytes[i] = (uint8_t)text[i % strlen(text)];
    cl_mem buffer = rig_buffer_of(bytes, size);
    cl_kernel add = rig_kernel(NULL, "add");
    for (int device = 0; device < 2; device++) {
        OK(launch_add(rig.queues[device], add, buffer, size, 1, UNORDERED));
        OK(clFinish(rig.queues[device]));
        add_on_host(bytes, size, 1);
    }
    ASSERT_HOLDS(rig.queues[1], buffer, bytes, size);
}

static void texts_go_round(NO_STATE)
{
    tour("small-up-", KIB);
    tour("large-up-", MIB);
}

int main(int argc, char **argv)
{
    const struct CMUnitTest tests[] = {TEST(texts_go_round)};
    return RUN_TESTS(tests, argc, argv);
}
