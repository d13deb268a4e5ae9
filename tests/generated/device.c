#include "device.h"

#define CL_USE_DEPRECATED_OPENCL_1_2_APIS
#include <CL/cl.h>
#include <string.h>

static struct {
    cl_context context;
    cl_command_queue queue;
    cl_program program;
    cl_mem roots[ROOT_COUNT];
    struct yk_arena written; /* what writes that have not ended may still read */
    bool is_spoiled;
} device;

static void require(cl_int status, const char *what)
{
    if (status != CL_SUCCESS)
        give_up("cannot %s: OpenCL error %d", what, status);
}

void device_open(const char *source, bool spoiled)
{
    static char log[1 << 16];
    cl_platform_id platform;
    cl_device_id id;
    cl_int status;
    device.is_spoiled = spoiled;
    require(clGetPlatformIDs(1, &platform, NULL), "find a platform");
    require(clGetDeviceIDs(platform, CL_DEVICE_TYPE_ALL, 1, &id, NULL), "find a device");
    device.context = clCreateContext(NULL, 1, &id, NULL, NULL, &status);
    require(status, "create a context");
    device.queue = clCreateCommandQueue(device.context, id, 0, &status);
    require(status, "create a queue");
    device.program = clCreateProgramWithSource(device.context, 1, &source, NULL, &status);
    require(status, "create the program");
    /* With the option that Yoke's nodes add, they find in PoCL's cache what a native run compiled.
     */
    char name[64] = "";
    clGetPlatformInfo(platform, CL_PLATFORM_NAME, sizeof name, name, NULL);
    const char *options = strstr(name, "Yoke") ? "-w" : "-cl-kernel-arg-info -w";
    if (clBuildProgram(device.program, 0, NULL, options, NULL, NULL) != CL_SUCCESS) {
        clGetProgramBuildInfo(device.program, id, CL_PROGRAM_BUILD_LOG, sizeof log, log, NULL);
        give_up("cannot build the program:\n%s", log);
    }
}

void device_close(void)
{
    clReleaseProgram(device.program);
    clReleaseCommandQueue(device.queue);
    clReleaseContext(device.context);
    yk_arena_free(&device.written);
}

void device_begin(const uint8_t *memory)
{
    for (size_t i = 0; i < ROOT_COUNT; i++) {
        cl_int status;
        device.roots[i] = clCreateBuffer(device.context, CL_MEM_COPY_HOST_PTR, ROOT_BYTES,
                                         (void *)(memory + i * ROOT_BYTES), &status);
        require(status, "create a buffer");
    }
}

void device_end(void)
{
    require(clFinish(device.queue), "finish");
    for (size_t i = 0; i < ROOT_COUNT; i++)
        clReleaseMemObject(device.roots[i]);
    yk_arena_reset(&device.written);
}

static cl_mem root_at(uint32_t address)
{
    return device.roots[address / ROOT_BYTES];
}

/* With a reference of its own. Equal views are one object. */
static cl_mem buffer_for(const struct launch *launch, uint32_t place, const cl_mem *earlier)
{
    struct view view = launch->views[place];
    cl_mem buffer = view.size == ROOT_BYTES ? root_at(view.address) : NULL;
    for (uint32_t i = 0; i < place; i++)
        if (earlier[i] && launch->views[i].address == view.address)
            buffer = earlier[i];
    cl_int status;
    if (buffer)
        status = clRetainMemObject(buffer);
    else
        buffer =
            clCreateSubBuffer(root_at(view.address), 0, CL_BUFFER_CREATE_TYPE_REGION,
                              &(cl_buffer_region){view.address % ROOT_BYTES, view.size}, &status);
    require(status, "create a sub-buffer");
    return buffer;
}

void device_launch(const struct launch *launch)
{
    struct geometry geometry = launch->kernel.geometry;
    cl_mem buffers[MAX_PARAMETERS] = {0};
    cl_int status;
    cl_kernel kernel = clCreateKernel(device.program, launch->kernel.name, &status);
    require(status, "create a kernel");
    for (uint32_t i = 0; i < launch->kernel.parameter_count; i++) {
        const struct parameter *parameter = &launch->kernel.parameters[i];
        if (is_buffer(parameter)) {
            buffers[i] = buffer_for(launch, i, buffers);
            status = clSetKernelArg(kernel, i, sizeof(cl_mem), &buffers[i]);
        } else if (parameter->kind == NULL_POINTER) {
            status = clSetKernelArg(kernel, i, sizeof(cl_mem), NULL);
        } else if (parameter->kind == LOCAL_TILE) {
            status = clSetKernelArg(kernel, i, LOCAL_WORDS * sizeof(cl_uint), NULL);
        } else {
            status = clSetKernelArg(kernel, i, parameter->size, parameter->value);
        }
        require(status, "set an argument");
    }
    if (device.is_spoiled && geometry.global[0] > geometry.local[0])
        geometry.global[0] -= geometry.local[0];
    status = clEnqueueNDRangeKernel(device.queue, kernel, geometry.dimensions, geometry.offset,
                                    geometry.global, geometry.gives_local ? geometry.local : NULL,
                                    0, NULL, NULL);
    for (uint32_t i = 0; i < MAX_PARAMETERS; i++)
        if (buffers[i])
            clReleaseMemObject(buffers[i]);
    clReleaseKernel(kernel);
    require(status, "launch a kernel");
}

bool device_took_launch(void)
{
    cl_int status = clFinish(device.queue);
    if (status != CL_MEM_OBJECT_ALLOCATION_FAILURE)
        require(status, "run a kernel");
    return status == CL_SUCCESS;
}

static void *map(struct view range, cl_map_flags flags)
{
    cl_int status;
    void *mapped =
        clEnqueueMapBuffer(device.queue, root_at(range.address), CL_TRUE, flags,
                           range.address % ROOT_BYTES, range.size, 0, NULL, NULL, &status);
    require(status, "map a buffer");
    return mapped;
}

static void unmap(struct view range, void *mapped)
{
    require(clEnqueueUnmapMemObject(device.queue, root_at(range.address), mapped, 0, NULL, NULL),
            "unmap a buffer");
}

void device_read(struct view range, uint8_t *bytes, bool by_map)
{
    if (by_map) {
        void *mapped = map(range, CL_MAP_READ);
        memcpy(bytes, mapped, range.size);
        unmap(range, mapped);
        return;
    }
    require(clEnqueueReadBuffer(device.queue, root_at(range.address), CL_TRUE,
                                range.address % ROOT_BYTES, range.size, bytes, 0, NULL, NULL),
            "read a buffer");
}

void device_write(struct view range, const uint8_t *bytes, bool by_map)
{
    if (by_map) {
        void *mapped = map(range, range.size % 2 ? CL_MAP_WRITE : CL_MAP_WRITE_INVALIDATE_REGION);
        memcpy(mapped, bytes, range.size);
        unmap(range, mapped);
        return;
    }
    struct yk_span copy = yk_arena_copy(&device.written, (struct yk_span){bytes, range.size});
    require(clEnqueueWriteBuffer(device.queue, root_at(range.address), CL_FALSE,
                                 range.address % ROOT_BYTES, range.size, copy.data, 0, NULL, NULL),
            "write a buffer");
}

void device_copy(struct view from, uint32_t to)
{
    require(clEnqueueCopyBuffer(device.queue, root_at(from.address), root_at(to),
                                from.address % ROOT_BYTES, to % ROOT_BYTES, from.size, 0, NULL,
                                NULL),
            "copy a buffer");
}

void device_fill(struct view range, uint8_t value)
{
    require(clEnqueueFillBuffer(device.queue, root_at(range.address), &value, 1,
                                range.address % ROOT_BYTES, range.size, 0, NULL, NULL),
            "fill a buffer");
}
