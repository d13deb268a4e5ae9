#include "mirror/wrap.h"

#include "base/alloc.h"

#include <dlfcn.h>
#include <string.h>

extern struct yk_mirror_next __start_yk_next[] __attribute__((visibility("hidden")));
extern struct yk_mirror_next __stop_yk_next[] __attribute__((visibility("hidden")));

/* Of a function that has several versions, dlsym may find the oldest. */
static const char *version_of(const char *name)
{
    static const char *const VERSIONS[][2] = {
        {"glob", "GLIBC_2.27"},         {"posix_spawn", "GLIBC_2.15"},
        {"posix_spawnp", "GLIBC_2.15"}, {"pthread_cond_timedwait", "GLIBC_2.3.2"},
        {"realpath", "GLIBC_2.3"},      {"pthread_getaffinity_np", "GLIBC_2.32"},
        {"nftw", "GLIBC_2.3.3"},        {"sched_getaffinity", "GLIBC_2.3.4"},
    };
    for (size_t i = 0; i < YK_COUNT_OF(VERSIONS); i++)
        if (strcmp(name, VERSIONS[i][0]) == 0)
            return VERSIONS[i][1];
    return NULL;
}

void *yk_mirror_look_up(struct yk_mirror_next *next)
{
    const char *version = version_of(next->name);
    void *function = version ? dlvsym(RTLD_NEXT, next->name, version) : NULL;
    next->function = function ? function : dlsym(RTLD_NEXT, next->name);
    return next->function;
}

void yk_mirror_look_up_all(void)
{
    for (struct yk_mirror_next *next = __start_yk_next; next != __stop_yk_next; next++)
        yk_mirror_look_up(next);
    (void)dlerror(); /* the program must not find an error of ours */
}
