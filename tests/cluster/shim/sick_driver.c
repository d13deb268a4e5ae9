/* Not preloaded, but named by an .icd file: a driver that has no platform, or that will "crash" or
 * "hang" if SICKNESS says so. */
#include "shim.h"

#include <stdlib.h>
#include <unistd.h>

static cl_int get_platforms(cl_uint room, cl_platform_id *platforms, cl_uint *count)
{
    (void)room;
    (void)platforms;
    const char *sickness = getenv("SICKNESS");
    if (sickness && strcmp(sickness, "crash") == 0)
        abort();
    while (sickness && strcmp(sickness, "hang") == 0)
        pause();
    if (count)
        *count = 0;
    return CL_PLATFORM_NOT_FOUND_KHR;
}

void *clGetExtensionFunctionAddress(const char *func_name)
{
    return strcmp(func_name, "clIcdGetPlatformIDsKHR") == 0 ? (void *)get_platforms : NULL;
}
