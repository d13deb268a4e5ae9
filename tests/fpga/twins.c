#include "twins.h"

enum { MOST_ARGUMENTS = 24 };

cl_program build_for(int device, const char *source, const char *options)
{
    cl_program program = rig_program(source);
    cl_int status = clBuildProgram(program, device == BOTH ? 2 : 1, &rig.devices[device == FPGA],
                                   options, NULL, NULL);
    for (int i = 0; status != CL_SUCCESS && i < 2; i++) {
        static char log[64 * KIB];
        if (clGetProgramBuildInfo(program, rig.devices[i], CL_PROGRAM_BUILD_LOG, sizeof log, log,
                                  NULL) == CL_SUCCESS)
            fputs(log, stderr);
    }
    OK(status);
    return program;
}

uint64_t run_on(int device, cl_kernel kernel, struct shape shape, const struct argument *arguments,
                size_t count, uint8_t **results)
{
    cl_command_queue queue = rig_queue(device, CL_QUEUE_PROFILING_ENABLE);
    cl_mem buffers[MOST_ARGUMENTS] = {0};
    cl_event *event = rig_event();
    cl_ulong start, end;
    for (cl_uint i = 0; i < count; i++) {
        const struct argument *it = &arguments[i];
        if (it->bytes && !it->is_value)
            buffers[i] = rig_buffer_of(it->bytes, it->size);
        if (buffers[i] || it->same_as)
            OK(clSetKernelArg(kernel, i, sizeof(cl_mem),
                              &buffers[it->same_as ? it->same_as - 1 : (int)i]));
        else
            OK(clSetKernelArg(kernel, i, it->size, it->bytes));
    }
    OK(clEnqueueNDRangeKernel(queue, kernel, shape.dimensions, shape.offset, shape.global,
                              shape.local[0] ? shape.local : NULL, 0, NULL, event));
    for (size_t i = 0; i < count; i++) {
        results[i] = buffers[i] ? rig_bytes(arguments[i].size, 0) : NULL;
        if (buffers[i])
            OK(clEnqueueReadBuffer(queue, buffers[i], CL_TRUE, 0, arguments[i].size, results[i], 0,
                                   NULL, NULL));
    }
    OK(clWaitForEvents(1, event));
    OK(clGetEventProfilingInfo(*event, CL_PROFILING_COMMAND_START, sizeof start, &start, NULL));
    OK(clGetEventProfilingInfo(*event, CL_PROFILING_COMMAND_END, sizeof end, &end, NULL));
    return end - start;
}

void assert_twins(cl_kernel kernel, struct shape shape, const struct argument *arguments,
                  size_t count)
{
    uint8_t *results[2][MOST_ARGUMENTS];
    bool has_changed = false;
    for (int device = CPU; device <= FPGA; device++)
        run_on(device, kernel, shape, arguments, count, results[device]);
    for (size_t i = 0; i < count; i++) {
        if (!results[CPU][i] || !results[FPGA][i] || !arguments[i].bytes)
            continue;
        if (memcmp(results[FPGA][i], results[CPU][i], arguments[i].size) != 0)
            print_error("argument %zu differs\n", i);
        ASSERT_SAME(results[FPGA][i], results[CPU][i], arguments[i].size);
        has_changed |= memcmp(results[CPU][i], arguments[i].bytes, arguments[i].size) != 0;
    }
    assert_true(has_changed);
}

size_t count_of_cases(size_t usual)
{
    const char *text = getenv("YOKE_TEST_COUNT");
    return text ? strtoul(text, NULL, 10) : usual;
}
