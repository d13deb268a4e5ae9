#include "ocean/by_hand.h"

#include "correct.cl.h"
#include "fail.h"
#include "programs/cl_setup.h"

#include <assert.h>
#include <stdio.h>
#include <stdlib.h>

static_assert(sizeof(struct observation) == 24 && sizeof(struct product) == 20,
              "the kernel reads and writes these by position");

enum { GROUP_SIZE = 128 };

static cl_context context;
static cl_command_queue queue;
static cl_kernel kernel;
static cl_mem input, output;

#define DEFINE_FLOAT(text, name) fprintf(text, "#define %s (%af)\n", #name, (double)(name))
#define DEFINE_INTEGER(text, name) fprintf(text, "#define %s (%d)\n", #name, name)

static char *source_with_definitions(void)
{
    char *source;
    size_t size;
    FILE *text = open_memstream(&source, &size);
    if (!text)
        fail(EXIT_FAILURE, "no memory for the kernel's source");
    DEFINE_FLOAT(text, REFLECTANCE_SCALE);
    DEFINE_FLOAT(text, REFLECTANCE_OFFSET);
    DEFINE_FLOAT(text, ANGLE_SCALE);
    DEFINE_FLOAT(text, ANGLE_OFFSET);
    DEFINE_FLOAT(text, RRS_SCALE);
    DEFINE_FLOAT(text, RRS_OFFSET);
    DEFINE_FLOAT(text, CHLOROPHYLL_FILL);
    DEFINE_FLOAT(text, WATER_INDEX);
    DEFINE_INTEGER(text, PACKED_FILL);
    DEFINE_INTEGER(text, PACKED_LIMIT);
    DEFINE_INTEGER(text, FLAG_BAD_INPUT);
    DEFINE_INTEGER(text, FLAG_HIGH_ZENITH);
    DEFINE_INTEGER(text, FLAG_LAND);
    DEFINE_INTEGER(text, FLAG_CLOUD);
    DEFINE_INTEGER(text, FLAG_GLINT);
    DEFINE_INTEGER(text, FLAG_OUT_OF_RANGE);
    DEFINE_INTEGER(text, FLAG_TURBID);
    DEFINE_INTEGER(text, FLAG_AEROSOL_LIMIT);
    DEFINE_INTEGER(text, FLAG_NOT_CONVERGED);
    DEFINE_INTEGER(text, FLAG_NEGATIVE_RRS);
    DEFINE_INTEGER(text, FLAG_NO_CHLOROPHYLL);
    if (fputs(SOURCE, text) < 0 || fclose(text) != 0)
        fail(EXIT_FAILURE, "no memory for the kernel's source");
    return source;
}

static cl_mem create_buffer(cl_mem_flags flags, size_t size)
{
    cl_int status;
    cl_mem buffer = clCreateBuffer(context, flags, size, NULL, &status);
    check_cl(status, "create a buffer");
    return buffer;
}

const char *by_hand_open(size_t most_pixels)
{
    open_first_device(&context, &queue);
    char *source = source_with_definitions();
    cl_program program = build_program(context, source);
    free(source);
    kernel = create_kernel(program, "correct_by_hand");
    clReleaseProgram(program);
    input = create_buffer(CL_MEM_READ_ONLY, most_pixels * sizeof(struct observation));
    output = create_buffer(CL_MEM_WRITE_ONLY, most_pixels * sizeof(struct product));

    static char name[1024];
    cl_device_id device;
    check_cl(clGetCommandQueueInfo(queue, CL_QUEUE_DEVICE, sizeof device, &device, NULL),
             "find the device");
    check_cl(clGetDeviceInfo(device, CL_DEVICE_NAME, sizeof name, name, NULL), "name the device");
    return name;
}

void by_hand_close(void)
{
    clReleaseMemObject(output);
    clReleaseMemObject(input);
    clReleaseKernel(kernel);
    clReleaseCommandQueue(queue);
    clReleaseContext(context);
}

static void set_argument(cl_uint index, size_t size, const void *value)
{
    check_cl(clSetKernelArg(kernel, index, size, value), "set an argument");
}

void correct_pixels_by_hand(struct atmosphere air, int count,
                            const struct observation *observations, struct product *products)
{
    size_t pixels = (size_t)count, group = GROUP_SIZE, items = (pixels + group - 1) / group * group;
    set_argument(0, sizeof count, &count);
    set_argument(1, sizeof input, &input);
    set_argument(2, sizeof output, &output);
    set_argument(3, sizeof(cl_float8), air.rayleigh_depth);
    set_argument(4, sizeof(cl_float8), air.log_rayleigh_depth);
    set_argument(5, sizeof(cl_float8), air.ozone_depth);
    set_argument(6, sizeof(cl_float8), air.skylight_albedo);
    check_cl(clEnqueueWriteBuffer(queue, input, CL_FALSE, 0, pixels * sizeof *observations,
                                  observations, 0, NULL, NULL),
             "upload a strip");
    check_cl(clEnqueueNDRangeKernel(queue, kernel, 1, NULL, &items, &group, 0, NULL, NULL),
             "launch the kernel");
    check_cl(clEnqueueReadBuffer(queue, output, CL_TRUE, 0, pixels * sizeof *products, products, 0,
                                 NULL, NULL),
             "download a strip");
}
