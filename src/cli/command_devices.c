/* `yoke devices` is a run whose program is `yoke print-devices`, an ordinary OpenCL client. So the
 * table shows just what a program would see. */
#include "cli/command.h"
#include "cli/job.h"
#include "cli/sample.h"

#include "base/alloc.h"

#include <CL/cl_yoke.h>
#include <string.h>

static char *text_of(cl_device_id device, cl_device_info query)
{
    size_t size = 0;
    if (clGetDeviceInfo(device, query, 0, NULL, &size) != CL_SUCCESS)
        return yk_duplicate_text("?");
    char *text = yk_alloc(size + 1);
    clGetDeviceInfo(device, query, size, text, NULL);
    return text;
}

static int column_width(const cl_device_id *devices, cl_uint count, cl_device_info query,
                        const char *heading)
{
    size_t width = strlen(heading);
    for (cl_uint i = 0; i < count; i++) {
        char *text = text_of(devices[i], query);
        width = YK_MAX(width, strlen(text));
        free(text);
    }
    return (int)width;
}

static void print_row(cl_device_id device, int address_width, int name_width)
{
    cl_uint node = 0, units = 0;
    cl_device_type type = 0;
    cl_ulong memory = 0;
    clGetDeviceInfo(device, CL_DEVICE_NODE_INDEX_YOKE, sizeof node, &node, NULL);
    clGetDeviceInfo(device, CL_DEVICE_TYPE, sizeof type, &type, NULL);
    clGetDeviceInfo(device, CL_DEVICE_MAX_COMPUTE_UNITS, sizeof units, &units, NULL);
    clGetDeviceInfo(device, CL_DEVICE_GLOBAL_MEM_SIZE, sizeof memory, &memory, NULL);
    char *address = text_of(device, CL_DEVICE_NODE_NAME_YOKE);
    char *name = text_of(device, CL_DEVICE_NAME);
    bool is_large = memory >= 1 << 30;
    printf("%-4u  %-*s  %-5s  %-*s  %5u  %6.1f %s\n", node, address_width, address,
           yk_sample_type_name(type), name_width, name, units,
           (double)memory / (is_large ? 1 << 30 : 1 << 20), is_large ? "GiB" : "MiB");
    free(name);
    free(address);
}

static int print_devices(struct yk_options *options, char **operands)
{
    (void)options;
    (void)operands;
    cl_platform_id platform;
    cl_uint count = 0;
    if (clGetPlatformIDs(1, &platform, NULL) != CL_SUCCESS ||
        clGetDeviceIDs(platform, CL_DEVICE_TYPE_ALL, 0, NULL, &count) != CL_SUCCESS || count == 0)
        return yk_command_fail(YK_EXIT_FAILURE,
                               "no node has a device of the kind asked for; try --devices all, "
                               "and check each node's drivers with clinfo");
    cl_device_id *devices = yk_alloc_array(count, sizeof *devices);
    clGetDeviceIDs(platform, CL_DEVICE_TYPE_ALL, count, devices, NULL);
    int address_width = column_width(devices, count, CL_DEVICE_NODE_NAME_YOKE, "ADDRESS");
    int name_width = column_width(devices, count, CL_DEVICE_NAME, "NAME");
    printf("NODE  %-*s  TYPE   %-*s  UNITS      MEMORY\n", address_width, "ADDRESS", name_width,
           "NAME");
    for (cl_uint i = 0; i < count; i++)
        print_row(devices[i], address_width, name_width);
    free(devices);
    return EXIT_SUCCESS;
}

static int run_print_devices(struct yk_options *options, char **operands)
{
    (void)operands;
    /* Copies would see the same devices. */
    options->replicates &= options->nodes_are_inherited;
    return yk_job_run(options, (char *[]){"/proc/self/exe", "print-devices", NULL});
}

const struct yk_command yk_command_devices = {
    .name = "devices",
    .summary = "List the devices that a program would see",
    .operands = "",
    .description = "Lists the devices that 'yoke run' with the same options would show a program.",
    .scope = YK_SCOPE_RUN,
    .main = run_print_devices,
};

const struct yk_command yk_command_print_devices = {
    .name = "print-devices",
    .operands = "",
    .description = "The program that 'yoke devices' runs.",
    .main = print_devices,
};
