#include "mirror/callers.h"

#include "mirror/process.h"

#include <dlfcn.h>
#include <link.h>
#include <string.h>
#include <sys/auxv.h>

struct yk_mirror_range yk_mirror_client_code;
static struct yk_mirror_range own_code, program_code;
static atomic_bool has_opencl;

static void remember(struct yk_mirror_range *range, const void *address)
{
    struct dl_find_object object;
    if (_dl_find_object((void *)address, &object) != 0)
        return;
    range->start = (uintptr_t)object.dlfo_map_start;
    range->size = (uintptr_t)object.dlfo_map_end - (uintptr_t)object.dlfo_map_start;
}

void yk_mirror_callers_start(void)
{
    remember(&own_code, &own_code);
    remember(&program_code, (const void *)getauxval(AT_ENTRY)); // NOLINT(performance-no-int-to-ptr)
}

static bool begins(const char *text, const char *start)
{
    return strncmp(text, start, strlen(start)) == 0;
}

bool yk_mirror_caller_is_program(const void *caller)
{
    if (caller == YK_MIRROR_PROGRAM || yk_mirror_range_holds(&program_code, caller))
        return true;
    if (yk_mirror_range_holds(&own_code, caller))
        return false;
    struct dl_find_object object;
    if (_dl_find_object((void *)caller, &object) != 0)
        return true;
    const char *path = object.dlfo_link_map->l_name, *slash = strrchr(path, '/');
    const char *name = slash ? slash + 1 : path;
    if (begins(name, "libyoke.so")) {
        remember(&yk_mirror_client_code, caller);
        has_opencl = true;
        return false;
    }
    if (begins(name, "libOpenCL.so")) {
        has_opencl = true;
        return false;
    }
    /* There is no telling for whom OpenSSL works, once Yoke may be one of its users. */
    if (begins(name, "libcrypto.so") || begins(name, "libssl.so"))
        return !has_opencl;
    /* Each host has its own ways of looking up users and names. */
    return !begins(name, "libnss_");
}
