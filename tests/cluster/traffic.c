/* Programs whose traffic test_traffic.sh knows to the byte. It runs them one at a time. */
#include "../api/kernels.h"

static void chain(NO_STATE)
{
    uint8_t *model = rig_bytes(MIB, 1);
    cl_mem buffer = rig_buffer_of(model, MIB);
    for (int step = 0; step < 6; step++)
        change_on_device(step / 2 % 2, buffer, model, MIB);
    ASSERT_HOLDS(rig.queues[1], buffer, model, KIB);
}

static void read_only(NO_STATE)
{
    uint8_t *table = rig_bytes(MIB, 2);
    cl_mem shared = rig_buffer(CL_MEM_READ_ONLY | CL_MEM_COPY_HOST_PTR, MIB, table);
    uint8_t *models[2] = {rig_bytes(KIB, 3), rig_bytes(KIB, 4)};
    cl_mem own[2] = {rig_buffer_of(models[0], KIB), rig_buffer_of(models[1], KIB)};
    cl_kernel mix = rig_kernel(NULL, "mix_in");
    for (int step = 0; step < 6; step++) {
        OK(launch_mix(rig.queues[step % 2], mix, own[step % 2], shared, KIB, UNORDERED));
        mix_on_host(models[step % 2], table, KIB);
    }
    for (int device = 0; device < 2; device++)
        ASSERT_HOLDS(rig.queues[device], own[device], models[device], KIB);
}

static void halves(NO_STATE)
{
    uint8_t *model = rig_bytes(MIB, 5);
    cl_mem buffer = rig_buffer_of(model, MIB);
    for (int step = 0; step < 4; step++) {
        size_t origin = (size_t)(step % 2) * MIB / 2;
        change_on_device(step % 2, rig_sub_buffer(buffer, 0, origin, MIB / 2), model + origin,
                         MIB / 2);
    }
    ASSERT_HOLDS(rig.queues[0], buffer, model, MIB);
}

static void overwrite_and_map(NO_STATE)
{
    uint8_t *model = rig_bytes(MIB, 6);
    cl_mem buffer = rig_buffer_of(model, MIB);
    memset(model, 7, MIB - KIB);
    OK(clEnqueueFillBuffer(rig.queues[0], buffer, model, 1, 0, MIB - KIB, 0, NULL, NULL));
    change_on_device(0, buffer, model, MIB);
    for (int again = 0; again < 3; again++) {
        cl_int status;
        uint8_t *view = clEnqueueMapBuffer(rig.queues[1], buffer, CL_TRUE, CL_MAP_READ, MIB / 2,
                                           MIB / 2, 0, NULL, NULL, &status);
        OK(status);
        ASSERT_SAME(view, model + MIB / 2, MIB / 2);
        OK(clEnqueueUnmapMemObject(rig.queues[1], buffer, view, 0, NULL, NULL));
    }
}

/* The table is read-only and changes once; the sum is waited for after every other launch. */
static void host_pointers(NO_STATE)
{
    uint8_t *table = rig_bytes(MIB, 7), *model = rig_bytes(KIB, 8);
    cl_mem shared = rig_buffer(CL_MEM_READ_ONLY | CL_MEM_USE_HOST_PTR, MIB, table);
    cl_mem sum = rig_buffer(CL_MEM_USE_HOST_PTR, KIB, rig_bytes(KIB, 8));
    cl_kernel mix = rig_kernel(NULL, "mix_in");
    for (int step = 0; step < 8; step++) {
        table[MIB - 1] ^= step == 4;
        OK(launch_mix(rig.queues[0], mix, sum, shared, KIB, UNORDERED));
        mix_on_host(model, table, KIB);
        if (step % 2)
            OK(clFinish(rig.queues[0]));
    }
    ASSERT_HOLDS(rig.queues[0], sum, model, KIB);
}

static void many_returns(NO_STATE)
{
    uint8_t *host = rig_bytes(16 * (size_t)MIB, 1), *model = rig_bytes(KIB, 1);
    cl_mem buffer = rig_buffer(CL_MEM_USE_HOST_PTR, 16 * (size_t)MIB, host);
    for (uint8_t step = 0; step < 80; step++) {
        OK(clEnqueueFillBuffer(rig.queues[0], buffer, &step, 1, step, 1, 0, NULL, NULL));
        OK(clFinish(rig.queues[0]));
        model[step] = step;
    }
    ASSERT_SAME(host, model, KIB);
}

int main(int argc, char **argv)
{
    const struct CMUnitTest tests[] = {TEST(chain),         TEST(read_only),
                                       TEST(halves),        TEST(overwrite_and_map),
                                       TEST(host_pointers), TEST(many_returns)};
    return RUN_TESTS(tests, argc, argv);
}
