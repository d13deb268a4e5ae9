#include "front/openmp/runtime/devices.h"

#include "base/alloc.h"
#include "base/status.h"

#include <pthread.h>
#include <stdio.h>
#include <unistd.h>

enum { MOST_PLATFORMS = 16, EXIT_UNAVAILABLE = 69 };

struct yk_omp_devices yk_omp_devices;

static pthread_mutex_t lock = PTHREAD_RECURSIVE_MUTEX_INITIALIZER_NP;
static bool has_opened, is_forked;

bool yk_omp_lock(void)
{
    return !is_forked && pthread_mutex_lock(&lock) == 0;
}

void yk_omp_unlock(void)
{
    pthread_mutex_unlock(&lock);
}

void yk_omp_insist(cl_int status, const char *action)
{
    if (status == CL_SUCCESS)
        return;
    yk_warn("cannot %s: OpenCL error %d, and what only the devices held is lost; look for an "
            "access outside an array, or set YOKE_OMP_DEVICE=host",
            action, status);
    fflush(NULL);
    _exit(EXIT_UNAVAILABLE);
}

static cl_uint count_devices(cl_platform_id platform, cl_device_type type)
{
    cl_uint count = 0;
    return clGetDeviceIDs(platform, type, 0, NULL, &count) == CL_SUCCESS ? count : 0;
}

static clGetLaunchTouchesYOKE_fn touches_of(cl_platform_id platform)
{
    return (clGetLaunchTouchesYOKE_fn)clGetExtensionFunctionAddressForPlatform(
        platform, "clGetLaunchTouchesYOKE");
}

/* Yoke's, or else one with a GPU, or else any with a device. */
static cl_platform_id choose_platform(void)
{
    cl_platform_id platforms[MOST_PLATFORMS], best = NULL;
    cl_uint count = 0;
    int best_rank = 0;
    clGetPlatformIDs(MOST_PLATFORMS, platforms, &count);
    for (cl_uint i = 0; i < count && i < MOST_PLATFORMS; i++) {
        int rank = !count_devices(platforms[i], CL_DEVICE_TYPE_ALL)  ? 0
                   : touches_of(platforms[i])                        ? 3
                   : count_devices(platforms[i], CL_DEVICE_TYPE_GPU) ? 2
                                                                     : 1;
        if (rank > best_rank) {
            best = platforms[i];
            best_rank = rank;
        }
    }
    return best;
}

#define ASK(id, name, answer) clGetDeviceInfo(id, name, sizeof(answer), &(answer), NULL)

static struct yk_omp_device describe(cl_device_id id)
{
    struct yk_omp_device device = {.id = id, .units = 1};
    cl_device_type type = 0;
    cl_device_fp_config single = 0;
    cl_ulong largest = 0, memory = 0;
    cl_uint megahertz = 0;
    ASK(id, CL_DEVICE_TYPE, type);
    ASK(id, CL_DEVICE_SINGLE_FP_CONFIG, single);
    ASK(id, CL_DEVICE_MAX_COMPUTE_UNITS, device.units);
    ASK(id, CL_DEVICE_MAX_CLOCK_FREQUENCY, megahertz);
    ASK(id, CL_DEVICE_MAX_MEM_ALLOC_SIZE, largest);
    ASK(id, CL_DEVICE_GLOBAL_MEM_SIZE, memory);
    device.is_cpu = type & CL_DEVICE_TYPE_CPU;
    device.is_gpu = device.has_wide_units = type & CL_DEVICE_TYPE_GPU;
    device.rounds_exactly = single & CL_FP_CORRECTLY_ROUNDED_DIVIDE_SQRT;
    /* Only a start: a loop's own times replace these. A GPU's lane waits long for each result. */
    device.lanes = device.units * (device.has_wide_units ? 1024.0 : 1.0);
    device.lane_speed = (megahertz ? megahertz : 1000) * (device.has_wide_units ? 5e4 : 2e6);
    yk_omp_devices.largest_buffer = YK_MIN(yk_omp_devices.largest_buffer, largest);
    yk_omp_devices.least_memory = YK_MIN(yk_omp_devices.least_memory, memory);
    return device;
}

static void note_fork(void)
{
    is_forked = true;
}

static void open_platform(cl_platform_id platform)
{
    struct yk_omp_devices *devices = &yk_omp_devices;
    cl_uint count = count_devices(platform, CL_DEVICE_TYPE_ALL);
    cl_device_id *ids = yk_alloc_array(count, sizeof *ids);
    clGetDeviceIDs(platform, CL_DEVICE_TYPE_ALL, count, ids, NULL);
    devices->context = clCreateContext(NULL, count, ids, NULL, NULL, NULL);
    devices->all = yk_alloc_array(count, sizeof *devices->all);
    devices->largest_buffer = devices->least_memory = SIZE_MAX;
    devices->get_touches = touches_of(platform);
    for (cl_uint i = 0; devices->context && i < count; i++) {
        struct yk_omp_device device = describe(ids[i]);
        size_t place = devices->count++;
        for (; place > 0 && device.is_gpu && !devices->all[place - 1].is_gpu; place--)
            devices->all[place] = devices->all[place - 1];
        devices->all[place] = device;
    }
    if (devices->count == 1) {
        devices->all->is_cpu = count_devices(platform, CL_DEVICE_TYPE_CPU);
        devices->all->is_gpu = count_devices(platform, CL_DEVICE_TYPE_GPU);
    }
    free(ids);
}

bool yk_omp_open_devices(void)
{
    if (has_opened)
        return yk_omp_devices.count;
    has_opened = true;
    pthread_atfork(NULL, NULL, note_fork);
    cl_platform_id platform = choose_platform();
    if (platform)
        open_platform(platform);
    if (!yk_omp_devices.count)
        yk_warn("no OpenCL device was found, so loops run as ordinary OpenMP; see 'yoke doctor'");
    return yk_omp_devices.count;
}

cl_command_queue yk_omp_turn_to(size_t device, bool is_timed)
{
    struct yk_omp_device *chosen = &yk_omp_devices.all[device];
    cl_command_queue *queue = is_timed ? &chosen->timed_queue : &chosen->queue;
    cl_int status = CL_SUCCESS;
    if (!*queue)
        *queue = clCreateCommandQueue(yk_omp_devices.context, chosen->id,
                                      is_timed ? CL_QUEUE_PROFILING_ENABLE : 0, &status);
    yk_omp_insist(status, "make a queue");
    if (yk_omp_devices.latest && yk_omp_devices.latest != *queue)
        yk_omp_insist(clFinish(yk_omp_devices.latest), "finish a loop");
    return yk_omp_devices.latest = *queue;
}
