#include "device.h"

#include "fail.h"
#include "numbers.h"

#include <math.h>
#include <stdio.h>
#include <string.h>

enum { MOST_PLATFORMS = 16, MOST_DEVICES = 1024 };

/* What a driver keeps for itself, for each process. */
static const double DRIVERS_PART = 1.0 / 64, DRIVERS_BYTES = 768 << 20;

static cl_ulong number_of(cl_device_id id, cl_device_info name)
{
    cl_ulong number = 0;
    clGetDeviceInfo(id, name, sizeof number, &number, NULL);
    return number;
}

static bool is_yoke(cl_platform_id platform)
{
    char name[256] = "";
    clGetPlatformInfo(platform, CL_PLATFORM_NAME, sizeof name, name, NULL);
    return strncmp(name, "Yoke", 4) == 0;
}

static cl_device_type type_of(enum device_choice choice, cl_platform_id platform)
{
    if (choice == DEVICES_GPU || choice == DEVICES_CPU)
        return choice == DEVICES_GPU ? CL_DEVICE_TYPE_GPU : CL_DEVICE_TYPE_CPU;
    return choice == DEVICES_ALL || is_yoke(platform)
               ? CL_DEVICE_TYPE_ALL
               : CL_DEVICE_TYPE_GPU | CL_DEVICE_TYPE_ACCELERATOR;
}

static struct device describe(cl_device_id id, cl_platform_id platform, int users, double limit)
{
    struct device device = {.id = id,
                            .is_cpu = number_of(id, CL_DEVICE_TYPE) & CL_DEVICE_TYPE_CPU,
                            .largest_buffer = (double)number_of(id, CL_DEVICE_MAX_MEM_ALLOC_SIZE)};
    char name[1024] = "An OpenCL device";
    clGetDeviceInfo(id, CL_DEVICE_NAME, sizeof name, name, NULL);
    snprintf(device.name, sizeof device.name, "%.127s", name);
    device.uses_host_memory = device.is_cpu && !is_yoke(platform);
    double bytes = (double)number_of(id, CL_DEVICE_GLOBAL_MEM_SIZE) * (1 - DRIVERS_PART) / users;
    device.bytes = fmax(bytes / 2, bytes - (device.is_cpu ? 0 : DRIVERS_BYTES));
    device.bytes = limit > 0 ? fmin(device.bytes, limit) : device.bytes;
    return device;
}

/* One context has all of a platform's devices, so that memory which is pinned for one is for all.
 */
static void join(struct device *devices, int count)
{
    cl_device_id ids[MOST_DEVICES];
    for (int i = 0; i < count; i++)
        ids[i] = devices[i].id;
    cl_int status;
    cl_context context = clCreateContext(NULL, (cl_uint)count, ids, NULL, NULL, &status);
    device_check(devices, status, "make a context");
    for (int i = 0; i < count; i++)
        clRetainContext(devices[i].context = context);
    clReleaseContext(context);
}

int devices_find(const struct options *options, int place, int ranks, struct device **devices)
{
    cl_platform_id platforms[MOST_PLATFORMS], homes[MOST_DEVICES];
    cl_device_id found[MOST_DEVICES], listed[MOST_DEVICES];
    cl_uint platform_count = 0;
    int total = 0, count = 0;
    if (options->devices != DEVICES_NONE)
        clGetPlatformIDs(MOST_PLATFORMS, platforms, &platform_count);
    for (int p = 0; p < smaller((int)platform_count, MOST_PLATFORMS); p++) {
        cl_uint length = 0;
        clGetDeviceIDs(platforms[p], type_of(options->devices, platforms[p]), MOST_DEVICES, listed,
                       &length);
        for (int i = 0; i < smaller((int)length, MOST_DEVICES) && total < MOST_DEVICES; i++) {
            homes[total] = platforms[p];
            found[total] = listed[i];
            total += number_of(listed[i], CL_DEVICE_DOUBLE_FP_CONFIG) != 0;
        }
    }

    /* Devices are dealt to the ranks in turn, or the ranks to the devices if those are fewer. */
    *devices = allocate((size_t)total, sizeof **devices);
    for (int i = total ? place % total : 0, first = 0; i < total; i += ranks) {
        int users = larger(1, divide_up(ranks - smaller(i, ranks), total));
        (*devices)[count++] = describe(found[i], homes[i], users, options->device_bytes);
        if (i + ranks >= total || homes[i + ranks] != homes[i]) {
            join(*devices + first, count - first);
            first = count;
        }
    }
    return count;
}
