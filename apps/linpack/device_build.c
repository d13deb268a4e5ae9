#include "device.h"

#include "fail.h"
#include "kernel_sources.h"
#include "numbers.h"

#include <math.h>
#include <stdio.h>
#include <string.h>

const struct form_shape FORM_SHAPES[] = {
    [FORM_CPU] = {64, 64, 1}, [FORM_GPU] = {128, 64, 128}, [FORM_TENSOR] = {128, 64, 128}};

static void release_kernels(cl_kernel *kernels)
{
    for (int i = 0; i < KERNEL_COUNT; i++)
        if (kernels[i])
            clReleaseKernel(kernels[i]);
}

static void explain_failure(const struct device *device, cl_program program, char *error)
{
    static char log[1 << 16];
    *log = '\0';
    clGetProgramBuildInfo(program, device->id, CL_PROGRAM_BUILD_LOG, sizeof log, log, NULL);
    const char *cause = strstr(log, "error") ? strstr(log, "error") : log;
    snprintf(error, MESSAGE_SIZE,
             "%s cannot build the %s kernel (%.*s); change --kernel or --devices", device->name,
             FORM_NAMES[device->form], smaller(160, (int)strcspn(cause, "\n")), cause);
}

static bool build(struct device *device, char *error)
{
    static const char *const NAMES[] = {"product", "move_rows", "transpose", "multiply_vector"};
    static const char *const FORMS[] = {PRODUCT_CPU_SOURCE, PRODUCT_GPU_SOURCE,
                                        PRODUCT_TENSOR_SOURCE};
    const char *sources[] = {PRODUCT_SOURCE, FORMS[device->form], ROWS_SOURCE};
    struct form_shape shape = FORM_SHAPES[device->form];
    char flags[100];
    snprintf(flags, sizeof flags, "-w -DTILE_ROWS=%d -DTILE_COLUMNS=%d -DITEMS=%d", shape.rows,
             shape.columns, shape.items);
    cl_int status;
    cl_program program = clCreateProgramWithSource(device->context, 3, sources, NULL, &status);
    device_check(device, status, "take a program");
    bool is_built = clBuildProgram(program, 1, &device->id, flags, NULL, NULL) == CL_SUCCESS;
    if (!is_built)
        explain_failure(device, program, error);
    for (int i = 0; is_built && i < KERNEL_COUNT; i++) {
        device->kernels[i] = clCreateKernel(program, NAMES[i], &status);
        device_check(device, status, "make a kernel");
    }
    clReleaseProgram(program);
    return is_built;
}

/* Also runs each kernel once, since some drivers compile only then. */
static double measure(struct device *device)
{
    enum { DEPTH = 256, ROUNDS = 3 };
    int side = device->is_cpu ? 512 : 4096;
    while (side > DEPTH && (double)bytes_of(area(side, side + DEPTH)) > device->bytes)
        side /= 2;
    struct view views[2];
    for (int i = 0; i < 2; i++) {
        size_t bytes = bytes_of(area(side, i ? side : DEPTH));
        views[i] = (struct view){device_allocate(device, bytes), 0, side};
        device_check(device,
                     clEnqueueFillBuffer(device->computing, views[i].buffer, &(double){0},
                                         sizeof(double), 0, bytes, 0, NULL, NULL),
                     "fill a buffer");
    }
    struct view factor = views[0], result = views[1];
    device_move_rows(device, factor.buffer, 0, 1, side, result, factor);
    device_transpose(device, DEPTH, DEPTH, result, factor);
    device_multiply_vector(device, DEPTH, DEPTH, result.buffer, factor.buffer, factor);
    double rate = 0;
    for (int round = 0; round < ROUNDS; round++) {
        device_multiply(device, UPDATING, side, side, DEPTH, factor, factor, result);
        device_finish(device);
        rate = fmax(rate, device->totals.flops / fmax(1e-6, device->totals.seconds[UPDATING]));
        device->totals = (struct device_totals){0};
    }
    clReleaseMemObject(factor.buffer);
    clReleaseMemObject(result.buffer);
    return rate;
}

/* Keeps the form if it builds, and is the fastest so far. */
static void try_form(struct device *device, enum form form, char *error)
{
    struct device trial = *device;
    trial.form = form;
    if (!build(&trial, error))
        return;
    trial.rate = measure(&trial);
    release_kernels(trial.rate > device->rate ? device->kernels : trial.kernels);
    if (trial.rate > device->rate)
        *device = trial;
}

static cl_command_queue make_queue(const struct device *device, cl_command_queue_properties flags)
{
    cl_int status;
    cl_command_queue queue = clCreateCommandQueue(device->context, device->id, flags, &status);
    device_check(device, status, "make a queue");
    return queue;
}

void device_open(struct device *device, enum form form, char *error)
{
    device->computing = make_queue(device, CL_QUEUE_PROFILING_ENABLE);
    device->copying = make_queue(device, 0);
    try_form(device, form != FORM_AUTO ? form : device->is_cpu ? FORM_CPU : FORM_GPU, error);
    char vendor[256] = "", ignored[MESSAGE_SIZE];
    clGetDeviceInfo(device->id, CL_DEVICE_VENDOR, sizeof vendor, vendor, NULL);
    if (form == FORM_AUTO && !device->is_cpu && strstr(vendor, "NVIDIA"))
        try_form(device, FORM_TENSOR, ignored);
}

void device_close(struct device *device)
{
    release_kernels(device->kernels);
    clReleaseCommandQueue(device->copying);
    clReleaseCommandQueue(device->computing);
    clReleaseContext(device->context);
}
