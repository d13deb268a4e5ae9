#include "device.h"

#include "fail.h"
#include "kernel_sources.h"

enum { MOST_PLATFORMS = 16, TABLE_BYTES = 256 * 4, BANKS = 32, GPU_GROUP = 64, CPU_GROUP = 16 };

void device_check(cl_int status, const char *action)
{
    if (status != CL_SUCCESS)
        errx(EXIT_FAILURE, "the device failed to %s, with OpenCL error %d; check it and its driver",
             action, status);
}

static cl_ulong number_of(cl_device_id id, cl_device_info name)
{
    cl_ulong number = 0;
    clGetDeviceInfo(id, name, sizeof number, &number, NULL);
    return number;
}

static cl_device_id find(cl_device_type type)
{
    cl_platform_id platforms[MOST_PLATFORMS];
    cl_uint count = 0;
    cl_device_id id;
    clGetPlatformIDs(MOST_PLATFORMS, platforms, &count);
    for (cl_uint i = 0; i < count && i < MOST_PLATFORMS; i++)
        if (clGetDeviceIDs(platforms[i], type, 1, &id, NULL) == CL_SUCCESS &&
            number_of(id, CL_DEVICE_ENDIAN_LITTLE))
            return id;
    return NULL;
}

static void build(struct device *device, const char *more_source, bool is_cpu)
{
    const char *sources[] = {LAYOUT_SOURCE, AES_SOURCE, HMAC_SOURCE,
                             GCM_SOURCE,    ESP_SOURCE, more_source};
    bool has_banks =
        !is_cpu && number_of(device->id, CL_DEVICE_LOCAL_MEM_SIZE) >= BANKS * TABLE_BYTES;
    cl_int status;
    device->program =
        clCreateProgramWithSource(device->context, more_source ? 6 : 5, sources, NULL, &status);
    device_check(status, "take the kernels");
    if (clBuildProgram(device->program, 1, &device->id,
                       has_banks ? "-w -DCOPIES=32" : "-w -DCOPIES=1", NULL, NULL) == CL_SUCCESS)
        return;
    static char log[1 << 16];
    clGetProgramBuildInfo(device->program, device->id, CL_PROGRAM_BUILD_LOG, sizeof log, log, NULL);
    errx(EXIT_FAILURE, "%s cannot build the kernels; choose another with --device. Its log:\n%s",
         device->name, log);
}

void device_open(struct device *device, cl_device_type type, const char *more_source)
{
    *device = (struct device){.id = find(type ? type : CL_DEVICE_TYPE_GPU)};
    if (!device->id && !type)
        device->id = find(CL_DEVICE_TYPE_ALL);
    if (!device->id)
        errx(EXIT_FAILURE, "there is no OpenCL device%s; install a driver, such as pocl-opencl-icd",
             type ? " of that kind" : "");
    clGetDeviceInfo(device->id, CL_DEVICE_NAME, sizeof device->name, device->name, NULL);
    bool is_cpu = number_of(device->id, CL_DEVICE_TYPE) & CL_DEVICE_TYPE_CPU;
    device->shares_memory = number_of(device->id, CL_DEVICE_HOST_UNIFIED_MEMORY);
    device->group_size = is_cpu ? CPU_GROUP : GPU_GROUP;
    cl_int status;
    device->context = clCreateContext(NULL, 1, &device->id, NULL, NULL, &status);
    device_check(status, "make a context");
    build(device, more_source, is_cpu);
}

void device_take_keys(struct device *device, const struct keys *keys, uint32_t count)
{
    cl_command_queue queue = device_queue(device, false);
    size_t key_bytes = count * sizeof *keys;
    cl_mem given = device_buffer(device, CL_MEM_COPY_HOST_PTR, key_bytes, (void *)keys);
    device->tables = device_buffer(device, CL_MEM_READ_WRITE, 2 * TABLE_BYTES, NULL);
    device->schedules =
        device_buffer(device, CL_MEM_READ_WRITE, count * sizeof(struct schedule), NULL);
    cl_kernel make_tables = device_kernel(device, "make_tables"),
              prepare = device_kernel(device, "prepare");
    kernel_pass_buffer(make_tables, 0, device->tables);
    device_launch(device, queue, make_tables, 256, NULL);
    kernel_pass_buffer(prepare, 0, given);
    kernel_pass_number(prepare, 1, count);
    kernel_pass_buffer(prepare, 2, device->schedules);
    kernel_pass_buffer(prepare, 3, device->tables);
    device_launch(device, queue, prepare, count, NULL);
    clEnqueueFillBuffer(queue, given, "", 1, 0, key_bytes, 0, NULL, NULL);
    device_check(clFinish(queue), "take the keys");
    clReleaseKernel(prepare);
    clReleaseKernel(make_tables);
    clReleaseMemObject(given);
    clReleaseCommandQueue(queue);
}

void device_close(struct device *device)
{
    /* A driver may hand the memory to another program as it is. */
    size_t bytes = 0;
    cl_command_queue queue = device_queue(device, false);
    clGetMemObjectInfo(device->schedules, CL_MEM_SIZE, sizeof bytes, &bytes, NULL);
    clEnqueueFillBuffer(queue, device->schedules, "", 1, 0, bytes, 0, NULL, NULL);
    clFinish(queue);
    clReleaseCommandQueue(queue);
    clReleaseMemObject(device->schedules);
    clReleaseMemObject(device->tables);
    clReleaseProgram(device->program);
    clReleaseContext(device->context);
}

cl_command_queue device_queue(const struct device *device, bool is_timed)
{
    cl_int status;
    cl_command_queue queue = clCreateCommandQueue(
        device->context, device->id, is_timed ? CL_QUEUE_PROFILING_ENABLE : 0, &status);
    device_check(status, "make a queue");
    return queue;
}

cl_kernel device_kernel(const struct device *device, const char *name)
{
    cl_int status;
    cl_kernel kernel = clCreateKernel(device->program, name, &status);
    device_check(status, "make a kernel");
    return kernel;
}

cl_mem device_buffer(const struct device *device, cl_mem_flags flags, size_t bytes, void *memory)
{
    cl_int status;
    cl_mem buffer = clCreateBuffer(device->context, flags, bytes, memory, &status);
    device_check(status, "make a buffer");
    return buffer;
}

void kernel_pass_buffer(cl_kernel kernel, cl_uint index, cl_mem buffer)
{
    device_check(clSetKernelArg(kernel, index, sizeof buffer, &buffer), "take an argument");
}

void kernel_pass_number(cl_kernel kernel, cl_uint index, size_t number)
{
    device_check(clSetKernelArg(kernel, index, sizeof(cl_uint), &(cl_uint){(cl_uint)number}),
                 "take an argument");
}

void device_launch(const struct device *device, cl_command_queue queue, cl_kernel kernel,
                   size_t items, cl_event *event)
{
    size_t local = device->group_size, global = (items + local - 1) / local * local;
    device_check(clEnqueueNDRangeKernel(queue, kernel, 1, NULL, &global, &local, 0, NULL, event),
                 "start a kernel");
}
