/* Programs for drivers with quirks. test_quirks.sh runs each behind the shim that has its quirk. */
#include "../api/expect.h"
#include "../api/kernels.h"
#include "shim/unequal.h"

#include <CL/cl_ext.h>

enum { BUS_NV = 0x4008, SLOT_NV = 0x4009 };

/* One line for each device. */
static void identities(NO_STATE)
{
    for (int i = 0; i < 2; i++) {
        cl_device_pci_bus_info_khr address;
        cl_ulong uuid[2];
        OK(of_device(rig.devices[i], CL_DEVICE_PCI_BUS_INFO_KHR, sizeof address, &address, NULL));
        OK(of_device(rig.devices[i], CL_DEVICE_UUID_KHR, sizeof uuid, uuid, NULL));
        EXPECT(address.pci_bus, query_uint(of_device, rig.devices[i], BUS_NV));
        EXPECT(address.pci_device << 3 | address.pci_function,
               query_uint(of_device, rig.devices[i], SLOT_NV));
        EXPECT(true, address.pci_bus < 256 && address.pci_device < 32 && address.pci_function < 8);
        EXPECT(32, query_uint(of_device, rig.devices[i], CL_DEVICE_WARP_SIZE_NV));
        printf("device %u:%u.%u %016lx%016lx\n", address.pci_bus, address.pci_device,
               address.pci_function, uuid[0], uuid[1]);
    }
}

static void what_is_not_carried_is_hidden_from_kernels_too(NO_STATE)
{
    const char *extensions = query_text(of_device, rig.devices[0], CL_DEVICE_EXTENSIONS);
    EXPECT(NULL, strstr(extensions, "mipmap"));
    EXPECT(true, strstr(extensions, "cl_khr_fp64 ") && strstr(extensions, " cl_khr_subgroups"));
    EXPECT(0, query_length(of_device, rig.devices[0], CL_DEVICE_OPENCL_C_FEATURES));
    cl_program program =
        rig_program("\xef\xbb\xbf#if defined cl_khr_mipmap_image || defined __opencl_c_pipes\n"
                    "#error shown\n"
                    "#elif __LINE__ != 3 || !defined cl_khr_fp64\n"
                    "#error changed\n"
                    "#endif\n");
    OK(clBuildProgram(program, 1, rig.devices, NULL, NULL, NULL));
}

static void an_old_driver_takes_the_platforms_language_and_queries(NO_STATE)
{
    OK(clBuildProgram(rig_program("#if __OPENCL_C_VERSION__ != 120\n#error\n#endif\n"), 1,
                      rig.devices, "-w -cl-std=CL3.0", NULL, NULL));
    EXPECT(CL_MAKE_VERSION(1, 2, 0),
           query_uint(of_device, rig.devices[0], CL_DEVICE_NUMERIC_VERSION));
    EXPECT(3 * sizeof(cl_name_version),
           query_length(of_device, rig.devices[0], CL_DEVICE_OPENCL_C_ALL_VERSIONS));
    expect_answers_between(of_device, rig.devices[0], CL_DEVICE_IMAGE_PITCH_ALIGNMENT,
                           CL_DEVICE_NUMERIC_VERSION);
    expect_answers_between(of_device, rig.devices[0], CL_DEVICE_EXTENSIONS_WITH_VERSION,
                           CL_DEVICE_LATEST_CONFORMANCE_VERSION_PASSED);
}

static void unequal_a_large_buffer_works_where_it_is_taken(NO_STATE)
{
    size_t size = 2 * (size_t)STATED_BUFFER_BYTES;
    uint8_t *model = rig_bytes(size, 1);
    cl_mem buffer = rig_buffer_of(model, size);
    change_on_device(0, buffer, model, size);
    EXPECT(CL_MEM_OBJECT_ALLOCATION_FAILURE,
           launch_add(rig.queues[1], rig_kernel(NULL, "add"), buffer, size, 1, UNORDERED));
    EXPECT(CL_MEM_OBJECT_ALLOCATION_FAILURE,
           clEnqueueWriteBuffer(rig.queues[1], rig_sub_buffer(buffer, 0, 0, 8), CL_TRUE, 0, 8,
                                "12345678", 0, NULL, NULL));
    ASSERT_HOLDS(rig.queues[0], buffer, model, size);

    cl_int status;
    cl_context strict = clCreateContext(NULL, 1, &rig.devices[1], NULL, NULL, &status);
    OK(status);
    EXPECT_REFUSED(CL_INVALID_BUFFER_SIZE, clCreateBuffer, strict, 0, size, NULL);
    OK(clReleaseContext(strict));
}

static void unequal_a_late_failure_to_allocate_comes_at_the_next_wait(NO_STATE)
{
    cl_mem buffer = rig_buffer(0, REAL_BUFFER_BYTES + 1, NULL);
    OK(clEnqueueFillBuffer(rig.queues[0], buffer, "x", 1, 0, 1, 0, NULL, NULL));
    EXPECT(CL_MEM_OBJECT_ALLOCATION_FAILURE, clFinish(rig.queues[0]));
    OK(clFinish(rig.queues[0]));
}

static void unequal_a_wide_image_works_where_it_fits(NO_STATE)
{
    size_t origin[3] = {0, 0, 0}, extent[3] = {NARROW_IMAGE_WIDTH + 1, 1, 1}, size = 4 * extent[0];
    uint8_t *got = rig_bytes(size, 1), *expected = memset(rig_bytes(size, 2), 7, size);
    cl_uint colour[4] = {7, 7, 7, 7};
    cl_int status;
    cl_mem image = clCreateImage2D(rig.context, 0, &(cl_image_format){CL_RGBA, CL_UNSIGNED_INT8},
                                   extent[0], 1, 0, NULL, &status);
    OK(status);
    OK(clEnqueueFillImage(rig.queues[0], image, colour, origin, extent, 0, NULL, NULL));
    EXPECT(CL_INVALID_IMAGE_SIZE,
           clEnqueueFillImage(rig.queues[1], image, colour, origin, extent, 0, NULL, NULL));
    OK(clEnqueueReadImage(rig.queues[0], image, CL_TRUE, origin, extent, 0, 0, got, 0, NULL, NULL));
    ASSERT_SAME(got, expected, size);
    OK(clReleaseMemObject(image));
}

int main(int argc, char **argv)
{
    const struct CMUnitTest tests[] = {
        TEST(identities),
        TEST(what_is_not_carried_is_hidden_from_kernels_too),
        TEST(an_old_driver_takes_the_platforms_language_and_queries),
        TEST(unequal_a_large_buffer_works_where_it_is_taken),
        TEST(unequal_a_late_failure_to_allocate_comes_at_the_next_wait),
        TEST(unequal_a_wide_image_works_where_it_fits),
    };
    return RUN_TESTS(tests, argc, argv);
}
