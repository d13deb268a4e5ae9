/* Finds the devices of the installed drivers, and opens and closes them. */
#include "device/opencl/driver.h"

#include "device/fpga/fpga.h"

enum { MAX_PLATFORMS = 64 };

static bool is_of_kind(cl_device_type type, enum yk_device_kind kind)
{
    static const cl_device_type TYPES[] = {[YK_DEVICES_ALL] = CL_DEVICE_TYPE_ALL,
                                           [YK_DEVICES_CPU] = CL_DEVICE_TYPE_CPU,
                                           [YK_DEVICES_GPU] = CL_DEVICE_TYPE_GPU,
                                           [YK_DEVICES_FPGA] = CL_DEVICE_TYPE_ACCELERATOR};
    return type & TYPES[kind];
}

struct search {
    const struct yk_device_choice *choice;
    struct yk_device **devices;
    uint32_t count, seen, accelerators_seen;
    bool has_seen_fpga;
};

static void search_platform(struct search *search, cl_platform_id platform, bool cpus)
{
    const struct yk_device_choice *choice = search->choice;
    cl_device_id ids[YK_MAX_DEVICES];
    cl_uint count = 0;
    if (clGetDeviceIDs(platform, CL_DEVICE_TYPE_ALL, YK_MAX_DEVICES, ids, &count) != CL_SUCCESS)
        return;
    for (cl_uint i = 0; i < count && i < YK_MAX_DEVICES && search->count < YK_MAX_DEVICES; i++) {
        cl_device_type type = 0;
        if (clGetDeviceInfo(ids[i], CL_DEVICE_TYPE, sizeof type, &type, NULL) != CL_SUCCESS ||
            cpus != ((type & CL_DEVICE_TYPE_CPU) != 0))
            continue;
        search->seen++;
        search->has_seen_fpga |= is_of_kind(type, YK_DEVICES_FPGA);
        bool is_ours =
            cpus || search->accelerators_seen++ % choice->sibling_count == choice->sibling;
        if (is_ours && is_of_kind(type, choice->offered) && is_of_kind(type, choice->wanted))
            search->devices[search->count++] =
                yk_driver_describe_device(platform, ids[i], choice->allowance);
    }
}

static cl_uint list_platforms(const struct yk_device_choice *choice,
                              cl_platform_id platforms[MAX_PLATFORMS])
{
    cl_uint count = 0;
    yk_driver_choose_pocl_cache(choice);
    if (clGetPlatformIDs(MAX_PLATFORMS, platforms, &count) != CL_SUCCESS)
        return 0;
    return YK_MIN(count, MAX_PLATFORMS);
}

/* A simulation is far slower than any device, so only a client or a node that names it gets it. */
static bool asks_for_fpga(const struct yk_device_choice *choice)
{
    return (choice->offered == YK_DEVICES_FPGA || choice->wanted == YK_DEVICES_FPGA) &&
           is_of_kind(CL_DEVICE_TYPE_ACCELERATOR, choice->offered) &&
           is_of_kind(CL_DEVICE_TYPE_ACCELERATOR, choice->wanted);
}

static void add_simulated_fpga(struct search *search, struct yk_error *problem)
{
    cl_platform_id platform;
    cl_device_id id;
    if (yk_fpga_find(&platform, &id, problem) != YK_OK)
        return;
    search->devices[search->count++] =
        yk_driver_describe_device(platform, id, search->choice->allowance);
    yk_error_set(problem, "%s", "");
}

uint32_t yk_driver_discover(const struct yk_device_choice *choice,
                            struct yk_device *devices[YK_MAX_DEVICES], struct yk_error *problem)
{
    cl_platform_id platforms[MAX_PLATFORMS];
    cl_uint count = list_platforms(choice, platforms);
    struct search search = {.choice = choice, .devices = devices};
    for (int cpus = 0; cpus <= 1; cpus++)
        for (cl_uint i = 0; i < count; i++)
            search_platform(&search, platforms[i], cpus);
    if (search.seen == 0)
        yk_error_set(problem, "no OpenCL driver there has a device; " YK_DRIVER_CURE);
    if (!search.has_seen_fpga && asks_for_fpga(choice))
        add_simulated_fpga(&search, problem);
    return search.count;
}

struct yk_device *yk_driver_find_compiler(const struct yk_device_choice *choice)
{
    static const cl_device_type PREFERRED[] = {CL_DEVICE_TYPE_CPU, CL_DEVICE_TYPE_ALL};
    cl_platform_id platforms[MAX_PLATFORMS];
    cl_uint count = list_platforms(choice, platforms);
    for (size_t rank = 0; rank < YK_COUNT_OF(PREFERRED); rank++) {
        for (cl_uint i = 0; i < count; i++) {
            cl_device_id id;
            cl_bool compiles = CL_FALSE;
            if (clGetDeviceIDs(platforms[i], PREFERRED[rank], 1, &id, NULL) == CL_SUCCESS)
                clGetDeviceInfo(id, CL_DEVICE_COMPILER_AVAILABLE, sizeof compiles, &compiles, NULL);
            if (compiles)
                return yk_driver_describe_device(platforms[i], id, choice->allowance);
        }
    }
    return NULL;
}

const struct yk_answers *yk_device_answers(const struct yk_device *device)
{
    return &device->answers;
}

bool yk_device_is_cpu(const struct yk_device *device)
{
    return device->type & CL_DEVICE_TYPE_CPU;
}

static struct {
    cl_device_id id;
    cl_context context;
} early;

void yk_devices_start_early(const struct yk_device_choice *choice)
{
    struct yk_device *devices[YK_MAX_DEVICES];
    uint32_t count =
        choice->wanted == YK_DEVICES_NULL ? 0 : yk_driver_discover(choice, devices, NULL);
    if (count > 0 && !yk_device_is_cpu(devices[0]) && yk_driver_open_context(devices[0]) == YK_OK) {
        early.id = devices[0]->id;
        early.context = devices[0]->context;
        devices[0]->context = NULL;
    }
    while (count > 0)
        yk_device_destroy(devices[--count]);
}

yk_status yk_driver_open_context(struct yk_device *device)
{
    if (!device->context && early.id == device->id) {
        device->context = early.context;
        early.id = NULL;
    }
    cl_int status = CL_SUCCESS;
    /* A loader refuses to have a platform named that it did not find itself. */
    cl_context_properties properties[] = {CL_CONTEXT_PLATFORM,
                                          (cl_context_properties)device->platform, 0};
    if (!device->context)
        device->context = clCreateContext(yk_fpga_is_platform(device->platform) ? NULL : properties,
                                          1, &device->id, NULL, NULL, &status);
    return status;
}

yk_status yk_driver_open(struct yk_device *device)
{
    if (device->downloads)
        return YK_OK;
    cl_int status = yk_driver_open_context(device);
    if (status == CL_SUCCESS && !device->uploads)
        device->uploads = clCreateCommandQueue(device->context, device->id, 0, &status);
    if (status == CL_SUCCESS)
        device->downloads = clCreateCommandQueue(device->context, device->id, 0, &status);
    if (status == CL_SUCCESS)
        device->shares_memory = yk_driver_shares_memory(device);
    return status;
}

static void release_queue(cl_command_queue queue)
{
    if (!queue)
        return;
    clFinish(queue);
    clReleaseCommandQueue(queue);
}

void yk_device_destroy(struct yk_device *device)
{
    for (size_t i = 0; i < YK_COUNT_OF(device->lanes); i++)
        release_queue(device->lanes[i]);
    release_queue(device->downloads);
    if (device->uploads)
        clFinish(device->uploads);
    for (size_t i = 0; i < YK_COUNT_OF(device->reducers); i++)
        if (device->reducers[i])
            yk_artefact_release(device->reducers[i]);
    yk_driver_free_memory(device);
    release_queue(device->uploads);
    for (size_t i = 0; i < YK_SAMPLER_COUNT; i++)
        if (device->samplers[i])
            clReleaseSampler(device->samplers[i]);
    if (device->context)
        clReleaseContext(device->context);
    if (device->id != device->root)
        clReleaseDevice(device->id);
    yk_arena_free(&device->arena);
    free(device);
}
