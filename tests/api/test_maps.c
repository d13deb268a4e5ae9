/* Mapping, for each kind of host memory and each flag. */
#include "expect.h"
#include "kernels.h"

static const cl_mem_flags kinds[] = {0, CL_MEM_COPY_HOST_PTR, CL_MEM_USE_HOST_PTR,
                                     CL_MEM_ALLOC_HOST_PTR,
                                     CL_MEM_ALLOC_HOST_PTR | CL_MEM_COPY_HOST_PTR};

static uint8_t *map(int device, cl_mem buffer, cl_map_flags flags, size_t offset, size_t size)
{
    cl_int status;
    void *bytes = clEnqueueMapBuffer(rig.queues[device], buffer, CL_TRUE, flags, offset, size, 0,
                                     NULL, NULL, &status);
    OK(status);
    return bytes;
}

static void unmap(int device, cl_mem buffer, void *bytes)
{
    OK(clEnqueueUnmapMemObject(rig.queues[device], buffer, bytes, 0, NULL, NULL));
    OK(clFinish(rig.queues[device]));
}

static void check_mapping(cl_mem_flags kind, cl_map_flags flags, size_t size)
{
    size_t whole = size + 11;
    uint8_t *model = rig_bytes(whole, 1), *patch = rig_bytes(size, 2);
    bool given = kind & (CL_MEM_USE_HOST_PTR | CL_MEM_COPY_HOST_PTR);
    cl_mem buffer = rig_buffer(kind, whole, given ? rig_bytes(whole, 1) : NULL);
    if (!given)
        OK(clEnqueueWriteBuffer(rig.queues[0], buffer, CL_TRUE, 0, whole, model, 0, NULL, NULL));
    change_on_device(0, buffer, model, whole);
    uint8_t *bytes = map(1, buffer, flags, 5, size);
    if (flags != CL_MAP_WRITE_INVALIDATE_REGION)
        ASSERT_SAME(bytes, model + 5, size);
    if (flags != CL_MAP_READ) {
        /* With CL_MAP_WRITE, the bytes that the program leaves alone must survive. */
        size_t count = flags == CL_MAP_WRITE_INVALIDATE_REGION ? size : (size + 1) / 2;
        memcpy(bytes, patch, count);
        memcpy(model + 5, patch, count);
    }
    unmap(1, buffer, bytes);
    change_on_device(0, buffer, model, whole);
    ASSERT_HOLDS(rig.queues[1], buffer, model, whole);
}

static void every_flag_works_on_every_kind_of_buffer(NO_STATE)
{
    static const cl_map_flags flags[] = {CL_MAP_READ, CL_MAP_WRITE, CL_MAP_READ | CL_MAP_WRITE,
                                         CL_MAP_WRITE_INVALIDATE_REGION};
    static const size_t sizes[] = {1, 32 * KIB + 1, MIB + 1};
    for (size_t i = 0; i < COUNT_OF(kinds); i++)
        for (size_t j = 0; j < COUNT_OF(flags); j++)
            for (size_t k = 0; k < COUNT_OF(sizes); k++)
                check_mapping(kinds[i], flags[j], sizes[k]);
}

static void the_programs_own_memory_is_what_gets_mapped(NO_STATE)
{
    size_t size = 4 * rig.alignment;
    uint8_t *host = rig_bytes(size, 1), *model = rig_bytes(size, 1);
    cl_mem buffer = rig_buffer(CL_MEM_USE_HOST_PTR, size, host);
    cl_mem part = rig_sub_buffer(buffer, 0, rig.alignment, 100);
    change_on_device(1, buffer, model, size);
    uint8_t *bytes = map(0, part, CL_MAP_READ, 3, 50);
    assert_ptr_equal(bytes, host + rig.alignment + 3);
    ASSERT_SAME(bytes, model + rig.alignment + 3, 50);
    unmap(0, part, bytes);
}

static void a_buffer_can_be_read_into_and_written_from_its_own_host_memory(NO_STATE)
{
    uint8_t *host = rig_bytes(MIB, 1), *model = rig_bytes(MIB, 1);
    cl_mem buffer = rig_buffer(CL_MEM_USE_HOST_PTR, MIB, host);
    change_on_device(0, buffer, model, MIB);
    OK(clEnqueueReadBuffer(rig.queues[0], buffer, CL_TRUE, 0, MIB, host, 0, NULL, NULL));
    ASSERT_SAME(host, model, MIB);
    host[9] = ++model[9];
    OK(clEnqueueWriteBuffer(rig.queues[0], buffer, CL_TRUE, 0, MIB, host, 0, NULL, NULL));
    change_on_device(0, buffer, model, MIB);
    ASSERT_HOLDS(rig.queues[1], buffer, model, MIB);
}

static void several_mappings_can_be_open_and_are_counted(NO_STATE)
{
    uint8_t *model = rig_bytes(300, 1);
    cl_mem buffer = rig_buffer_of(model, 300);
    change_on_device(1, buffer, model, 300);
    uint8_t *low = map(0, buffer, CL_MAP_WRITE, 0, 100),
            *high = map(1, buffer, CL_MAP_WRITE, 200, 100);
    low[99] = ++model[99];
    high[0] = ++model[200];
    uint8_t *first = map(0, buffer, CL_MAP_READ, 100, 100),
            *second = map(0, buffer, CL_MAP_READ, 100, 100);
    EXPECT(4, query_uint(of_buffer, buffer, CL_MEM_MAP_COUNT));
    unmap(0, buffer, first);
    ASSERT_SAME(second, model + 100, 100);
    unmap(1, buffer, high);
    unmap(0, buffer, second);
    unmap(0, buffer, low);
    EXPECT(0, query_uint(of_buffer, buffer, CL_MEM_MAP_COUNT));
    change_on_device(1, buffer, model, 300);
    ASSERT_HOLDS(rig.queues[1], buffer, model, 300);
}

static void a_map_that_does_not_block_is_ready_when_its_event_is(NO_STATE)
{
    uint8_t *model = rig_bytes(MIB, 1);
    cl_mem buffer = rig_buffer_of(model, MIB);
    cl_event gate = rig_gate(), *added = rig_event(), *mapped = rig_event();
    cl_int status;
    OK(launch_add(rig.queues[0], rig_kernel(NULL, "add"), buffer, MIB, 3,
                  (struct order){1, &gate, added}));
    uint8_t *bytes = clEnqueueMapBuffer(rig.queues[1], buffer, CL_FALSE, CL_MAP_READ, 0, MIB, 1,
                                        added, mapped, &status);
    OK(status);
    OK(clSetUserEventStatus(gate, CL_COMPLETE));
    OK(clWaitForEvents(1, mapped));
    add_on_host(model, MIB, 3);
    ASSERT_SAME(bytes, model, MIB);
    unmap(1, buffer, bytes);
}

static void an_unmap_takes_the_bytes_only_after_the_read_into_them(NO_STATE)
{
    uint8_t *model = rig_bytes(MIB, 1);
    cl_mem from = rig_buffer_of(model, MIB), staging = rig_buffer(CL_MEM_ALLOC_HOST_PTR, MIB, NULL);
    cl_event gate = rig_gate();
    change_on_device(0, from, model, MIB);
    uint8_t *bytes = map(1, staging, CL_MAP_WRITE_INVALIDATE_REGION, 0, MIB);
    OK(clEnqueueReadBuffer(rig.queues[1], from, CL_FALSE, 0, MIB, bytes, 1, &gate, NULL));
    OK(clEnqueueUnmapMemObject(rig.queues[1], staging, bytes, 0, NULL, NULL));
    OK(clSetUserEventStatus(gate, CL_COMPLETE));
    change_on_device(1, staging, model, MIB);
    ASSERT_HOLDS(rig.queues[0], staging, model, MIB);
}

int main(int argc, char **argv)
{
    const struct CMUnitTest tests[] = {
        TEST(every_flag_works_on_every_kind_of_buffer),
        TEST(the_programs_own_memory_is_what_gets_mapped),
        TEST(a_buffer_can_be_read_into_and_written_from_its_own_host_memory),
        TEST(several_mappings_can_be_open_and_are_counted),
        TEST(a_map_that_does_not_block_is_ready_when_its_event_is),
        TEST(an_unmap_takes_the_bytes_only_after_the_read_into_them),
    };
    return RUN_TESTS(tests, argc, argv);
}
