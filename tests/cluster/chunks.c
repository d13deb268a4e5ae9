/* Usage: chunks ORIGINAL DIVISIBLE OPTIONS
 * Runs each kernel of a source whole, and its divisible form in chunks along each dimension and on
 * pointers that lie past those it is to see. Prints the kernel's name if the bytes agree. */
#include <CL/cl.h>
#include <stdbool.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>

enum { WORDS = 4096, MAX_SOURCE = 1 << 20, MAX_KERNELS = 16, SHIFT = 1024 };

static const size_t OFFSET[] = {3, 5}, SIZE[] = {10, 14}, LOCAL[] = {2, 2};

static cl_device_id device;
static cl_context context;
static cl_command_queue queue;

static void require(bool condition, const char *what)
{
    if (!condition) {
        fprintf(stderr, "chunks: cannot %s\n", what);
        exit(EXIT_FAILURE);
    }
}

static cl_program build(const char *path, const char *options)
{
    static char text[MAX_SOURCE];
    FILE *file = fopen(path, "r");
    require(file, "open a source");
    size_t size = fread(text, 1, sizeof text, file);
    fclose(file);
    cl_program program = clCreateProgramWithSource(context, 1, &(const char *){text}, &size, NULL);
    if (clBuildProgram(program, 1, &device, options, NULL, NULL) == CL_SUCCESS)
        return program;
    clGetProgramBuildInfo(program, device, CL_PROGRAM_BUILD_LOG, sizeof text, text, NULL);
    fprintf(stderr, "%s\n", text);
    exit(EXIT_FAILURE);
}

static cl_mem make_buffer(cl_uint seed)
{
    cl_uint words[WORDS];
    for (cl_uint i = 0; i < WORDS; i++)
        words[i] = (i + seed) * 2654435761u;
    return clCreateBuffer(context, CL_MEM_COPY_HOST_PTR, sizeof words, words, NULL);
}

/* On a CPU, the bytes before a sub-buffer are its parent's. */
static cl_mem shift(cl_mem buffer, size_t bytes)
{
    cl_buffer_region region = {bytes, WORDS * sizeof(cl_uint) - bytes};
    return bytes ? clCreateSubBuffer(buffer, 0, CL_BUFFER_CREATE_TYPE_REGION, &region, NULL)
                 : buffer;
}

static void set(cl_kernel kernel, cl_uint place, size_t size, const void *value)
{
    require(clSetKernelArg(kernel, place, size, value) == CL_SUCCESS, "set an argument");
}

/* Returns the number of the original's arguments. */
static cl_uint set_arguments(cl_kernel original, cl_kernel kernel, const cl_mem buffers[2])
{
    cl_uint count = 0, pointers = 0;
    clGetKernelInfo(original, CL_KERNEL_NUM_ARGS, sizeof count, &count, NULL);
    for (cl_uint i = 0; i < count; i++) {
        cl_kernel_arg_address_qualifier space = 0;
        clGetKernelArgInfo(original, i, CL_KERNEL_ARG_ADDRESS_QUALIFIER, sizeof space, &space,
                           NULL);
        if (space == CL_KERNEL_ARG_ADDRESS_GLOBAL) {
            cl_ulong base = kernel != original && pointers < 2 ? SHIFT * (pointers + 1) : 0;
            set(kernel, i, sizeof(cl_mem),
                &(cl_mem){pointers < 2 ? shift(buffers[pointers], base) : NULL});
            if (kernel != original)
                set(kernel, count + 1 + pointers, sizeof base, &base);
            pointers++;
        } else if (space == CL_KERNEL_ARG_ADDRESS_CONSTANT) {
            set(kernel, i, sizeof(cl_mem), &buffers[1]);
        } else if (space == CL_KERNEL_ARG_ADDRESS_LOCAL) {
            set(kernel, i, 64, NULL);
        } else {
            set(kernel, i, sizeof(cl_uint), &(cl_uint){1});
        }
    }
    return count;
}

static void launch(cl_kernel kernel, const size_t *offset, const size_t *size)
{
    require(clEnqueueNDRangeKernel(queue, kernel, 2, offset, size, LOCAL, 0, NULL, NULL) ==
                CL_SUCCESS,
            "launch");
}

static void launch_chunks(cl_kernel kernel, cl_uint place, size_t cut)
{
    size_t groups = SIZE[cut] / LOCAL[cut], starts[] = {0, 1, 3, groups};
    for (size_t i = 0; i < 3; i++) {
        size_t offset[] = {OFFSET[0], OFFSET[1]}, size[] = {SIZE[0], SIZE[1]};
        offset[cut] += starts[i] * LOCAL[cut];
        size[cut] = (starts[i + 1] - starts[i]) * LOCAL[cut];
        cl_ulong whole[8] = {cut, OFFSET[cut], SIZE[cut], groups, starts[i]};
        set(kernel, place, sizeof whole, whole);
        launch(kernel, offset, size);
    }
}

static void run(cl_kernel original, cl_kernel kernel, size_t cut, cl_uint result[WORDS])
{
    cl_mem buffers[] = {make_buffer(1), make_buffer(77)};
    cl_uint count = set_arguments(original, kernel, buffers);
    if (kernel == original)
        launch(kernel, OFFSET, SIZE);
    else
        launch_chunks(kernel, count, cut);
    require(clEnqueueReadBuffer(queue, buffers[0], CL_TRUE, 0, WORDS * sizeof *result, result, 0,
                                NULL, NULL) == CL_SUCCESS,
            "read the result");
}

static void compare(cl_kernel original, cl_program divisible)
{
    static cl_uint whole[WORDS], parts[WORDS];
    char name[128] = "";
    clGetKernelInfo(original, CL_KERNEL_FUNCTION_NAME, sizeof name, name, NULL);
    cl_kernel kernel = clCreateKernel(divisible, name, NULL);
    require(kernel, "find a kernel in the divisible form");
    size_t demands[2][3] = {0};
    for (int i = 0; i < 2; i++)
        clGetKernelWorkGroupInfo(i ? kernel : original, device, CL_KERNEL_COMPILE_WORK_GROUP_SIZE,
                                 sizeof demands[i], demands[i], NULL);
    require(memcmp(demands[0], demands[1], sizeof demands[0]) == 0, "find the same attributes");
    run(original, original, 0, whole);
    cl_uint first = (cl_uint)(OFFSET[1] * 64 + OFFSET[0]);
    require(whole[first] != (first + 1) * 2654435761u, "see the kernel write");
    for (size_t cut = 0; cut < 2; cut++) {
        run(original, kernel, cut, parts);
        require(memcmp(whole, parts, sizeof whole) == 0, "get the same bytes from chunks");
    }
    puts(name);
}

int main(int count, char **arguments)
{
    cl_platform_id platforms[8];
    cl_uint platform_count = 0, kernel_count = 0;
    require(count == 4, "use these arguments");
    clGetPlatformIDs(8, platforms, &platform_count);
    for (cl_uint i = 0; i < platform_count && i < 8 && !device; i++)
        clGetDeviceIDs(platforms[i], CL_DEVICE_TYPE_CPU, 1, &device, NULL);
    require(device, "find a CPU");
    context = clCreateContext(NULL, 1, &device, NULL, NULL, NULL);
    queue = clCreateCommandQueueWithProperties(context, device, NULL, NULL);
    cl_program original = build(arguments[1], arguments[3]);
    cl_program divisible = build(arguments[2], arguments[3]);
    cl_kernel kernels[MAX_KERNELS];
    require(clCreateKernelsInProgram(original, MAX_KERNELS, kernels, &kernel_count) == CL_SUCCESS,
            "create the kernels");
    for (cl_uint i = 0; i < kernel_count; i++)
        compare(kernels[i], divisible);
    return EXIT_SUCCESS;
}
