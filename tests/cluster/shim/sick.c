/* A node with the one fault that SICKNESS names:
 *   name     its device's name holds control characters, and bytes that are not UTF-8
 *   build    nothing builds
 *   result   kernels are not run
 *   stall    a build never ends
 *   stuck    a launch never ends
 *   slow     each build, and the first launch, keeps its caller for 1.5 s
 *   delay    each send on a socket is late
 *   narrow   sends take time in proportion to their size
 *   damage   a bit of each large send is flipped */
#include "shim.h"

#include <stdlib.h>
#include <sys/socket.h>
#include <unistd.h>

// NOLINTBEGIN(readability-inconsistent-declaration-parameter-name,misc-unused-parameters)
#pragma GCC diagnostic ignored "-Wunused-parameter"

enum { LARGE = 16 * 1024, SLOW_US = 1500 * 1000 };

static bool suffers(const char *sickness)
{
    const char *chosen = getenv("SICKNESS");
    return chosen && strcmp(chosen, sickness) == 0;
}

cl_int clGetDeviceInfo(cl_device_id device, cl_device_info query, size_t room, void *value,
                       size_t *size)
{
    if (query == CL_DEVICE_NAME && suffers("name"))
        return ANSWER_TEXT("r\xc3\xa9sum\xc3\xa9 \033[2J\n\xc2\x9b\xff\xc0\xaf\xed\xa0\x80\" end");
    return REAL(clGetDeviceInfo)(device, query, room, value, size);
}

cl_int clBuildProgram(cl_program program, cl_uint count, const cl_device_id *devices,
                      const char *options, void(CL_CALLBACK *notify)(cl_program, void *),
                      void *user_data)
{
    while (suffers("stall"))
        pause();
    if (suffers("slow"))
        usleep(SLOW_US);
    if (suffers("build"))
        return CL_COMPILER_NOT_AVAILABLE;
    return REAL(clBuildProgram)(program, count, devices, options, notify, user_data);
}

cl_int clEnqueueNDRangeKernel(cl_command_queue queue, cl_kernel kernel, cl_uint dimensions,
                              const size_t *offset, const size_t *global, const size_t *local,
                              cl_uint wait_count, const cl_event *wait_list, cl_event *event)
{
    while (suffers("stuck"))
        pause();
    static bool has_launched;
    if (suffers("slow") && !has_launched)
        usleep(SLOW_US);
    has_launched = true;
    if (suffers("result"))
        return clEnqueueMarkerWithWaitList(queue, wait_count, wait_list, event);
    return REAL(clEnqueueNDRangeKernel)(queue, kernel, dimensions, offset, global, local,
                                        wait_count, wait_list, event);
}

ssize_t send(int socket, const void *bytes, size_t size, int flags)
{
    if (suffers("damage") && size >= LARGE) {
        unsigned char copy[LARGE];
        memcpy(copy, bytes, LARGE);
        copy[LARGE / 2] ^= 1;
        return REAL(send)(socket, copy, LARGE, flags);
    }
    if (suffers("delay"))
        usleep(5000);
    if (suffers("narrow") && size >= LARGE) {
        size = LARGE;
        usleep(LARGE / 4);
    }
    return REAL(send)(socket, bytes, size, flags);
}

// NOLINTEND(readability-inconsistent-declaration-parameter-name,misc-unused-parameters)
