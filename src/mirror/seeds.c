/* Random numbers, and the facts of the host by which programs size their work. */
#include "mirror/call.h"
#include "mirror/clocks.h"

#include <linux/futex.h>
#include <pthread.h>
#include <sched.h>
#include <sys/random.h>
#include <sys/syscall.h>
#include <sys/sysinfo.h>
#include <sys/utsname.h>
#include <unistd.h>

YK_AGREED_BYTES(getrandom, (void *bytes, size_t size, unsigned flags), (bytes, size, flags),
                yk_mirror_begin_seed, NULL, size, bytes, size)
YK_AGREED(int, getentropy, (void *bytes, size_t size), (bytes, size), yk_mirror_begin, NULL, size,
          bytes, size)
YK_AGREED(uint32_t, arc4random, (void), (), yk_mirror_begin, NULL, 0, NULL, 0)
YK_AGREED(uint32_t, arc4random_uniform, (uint32_t bound), (bound), yk_mirror_begin, NULL, bound,
          NULL, 0)

YK_WRAP(void, arc4random_buf, (void *bytes, size_t size))
{
    struct yk_mirror_call call = yk_mirror_begin(YK_CALLER, "arc4random_buf", NULL, size);
    if (!yk_mirror_follows(&call))
        YK_NEXT(arc4random_buf)(bytes, size);
    yk_mirror_agree(&call, 0, bytes, size);
}

/* std::random_device::_M_getval() of libstdc++, which would ask the processor. That library may
 * have been loaded where dlsym does not look, so the kernel answers in its place. */
YK_WRAP(unsigned, _ZNSt13random_device9_M_getvalEv, (void *device))
{
    (void)device;
    struct yk_mirror_call call = yk_mirror_begin(YK_CALLER, "std::random_device", NULL, 0);
    unsigned value = 0;
    if (!yk_mirror_follows(&call))
        YK_NEXT(getentropy)(&value, sizeof value);
    return (unsigned)yk_mirror_agree(&call, value, NULL, 0);
}

/* Run-time libraries make these calls by number, to work with an older libc. */
YK_WRAP(long, syscall, (long number, void *a, void *b, void *c, void *d, void *e, void *f))
{
    struct timespec moved;
    if (number == SYS_clock_gettime)
        return yk_mirror_clock_read(YK_CALLER, (clockid_t)(long)a, b);
    if (number == SYS_futex && ((int)(long)b & FUTEX_CMD_MASK) == FUTEX_WAIT_BITSET) {
        clockid_t clock = (long)b & FUTEX_CLOCK_REALTIME ? CLOCK_REALTIME : CLOCK_MONOTONIC;
        d = (void *)yk_mirror_deadline(YK_CALLER, clock, d, &moved);
    }
    if (number != SYS_getrandom)
        return YK_NEXT(syscall)(number, a, b, c, d, e, f);
    struct yk_mirror_call call = yk_mirror_begin(YK_CALLER, "getrandom", NULL, (size_t)b);
    long result = YK_UNLESS_FOLLOWING(&call, YK_NEXT(syscall)(number, a, b, c, d, e, f));
    return yk_mirror_agree_bytes(&call, result, &(struct iovec){a, (size_t)b}, 1);
}

YK_WRAP(int, gethostname, (char *name, size_t size))
{
    struct yk_mirror_call call = yk_mirror_begin(YK_CALLER, "gethostname", NULL, size);
    int result = YK_UNLESS_FOLLOWING(&call, YK_NEXT(gethostname)(name, size));
    return yk_mirror_agree_text(&call, result == 0, name, size) ? 0 : -1;
}

YK_AGREED(int, uname, (struct utsname * names), (names), yk_mirror_begin, NULL, 0, names,
          sizeof *names)
YK_AGREED(long, gethostid, (void), (), yk_mirror_begin, NULL, 0, NULL, 0)
YK_AGREED(int, sysinfo, (struct sysinfo * facts), (facts), yk_mirror_begin, NULL, 0, facts,
          sizeof *facts)
YK_AGREED(int, getloadavg, (double *loads, int count), (loads, count), yk_mirror_begin, NULL, count,
          loads, (size_t)(count < 3 ? count > 0 ? count : 0 : 3) * sizeof *loads)
YK_AGREED(int, get_nprocs, (void), (), yk_mirror_begin, NULL, 0, NULL, 0)
YK_AGREED(int, get_nprocs_conf, (void), (), yk_mirror_begin, NULL, 0, NULL, 0)
YK_AGREED(long, get_phys_pages, (void), (), yk_mirror_begin, NULL, 0, NULL, 0)
YK_AGREED(long, get_avphys_pages, (void), (), yk_mirror_begin, NULL, 0, NULL, 0)
YK_AGREED(int, sched_getaffinity, (pid_t process, size_t size, cpu_set_t *cores),
          (process, size, cores), yk_mirror_begin, NULL, size, cores, size)
YK_AGREED(int, pthread_getaffinity_np, (pthread_t thread, size_t size, cpu_set_t *cores),
          (thread, size, cores), yk_mirror_begin, NULL, size, cores, size)

static bool differs_between_hosts(int name)
{
    return name == _SC_NPROCESSORS_CONF || name == _SC_NPROCESSORS_ONLN || name == _SC_PHYS_PAGES ||
           name == _SC_AVPHYS_PAGES ||
           (name >= _SC_LEVEL1_ICACHE_SIZE && name <= _SC_LEVEL4_CACHE_LINESIZE);
}

YK_WRAP(long, sysconf, (int name))
{
    if (!differs_between_hosts(name))
        return YK_NEXT(sysconf)(name);
    struct yk_mirror_call call = yk_mirror_begin(YK_CALLER, "sysconf", NULL, (uint64_t)name);
    return yk_mirror_agree(&call, YK_UNLESS_FOLLOWING(&call, YK_NEXT(sysconf)(name)), NULL, 0);
}
