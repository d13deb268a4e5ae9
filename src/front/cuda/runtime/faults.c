/* How the host's uses of managed memory reach managed.c: as faults, or before a system call, which
 * would fail on a protected page and not fault. */
#undef _FORTIFY_SOURCE
#include "front/cuda/runtime/managed.h"

#include <dlfcn.h>
#include <errno.h>
#include <signal.h>
#include <stdatomic.h>
#include <stdio.h>
#include <sys/uio.h>
#include <unistd.h>

enum { FAULT_OF_WRITE = 2, FAULT_OF_INSTRUCTION = 16 };

static struct sigaction earlier;

static long long cause_of(const ucontext_t *context)
{
#ifdef __x86_64__
    return context->uc_mcontext.gregs[REG_ERR];
#else
    (void)context;
    return 0;
#endif
}

/* The fault is the thread's own doing, and neither the C library's allocator nor OpenCL touches
 * managed memory. So it is safe to call them. */
static void on_fault(int number, siginfo_t *facts, void *context)
{
    int saved_errno = errno;
    long long cause = cause_of(context);
    bool is_served = facts->si_code == SEGV_ACCERR && !(cause & FAULT_OF_INSTRUCTION) &&
                     yk_managed_serve_fault((uintptr_t)facts->si_addr, cause & FAULT_OF_WRITE);
    errno = saved_errno;
    if (is_served)
        return;
    if (earlier.sa_handler == SIG_DFL || earlier.sa_handler == SIG_IGN) {
        sigaction(number, &earlier, NULL);
        raise(number);
    } else if (earlier.sa_flags & SA_SIGINFO) {
        earlier.sa_sigaction(number, facts, context);
    } else {
        earlier.sa_handler(number);
    }
}

void yk_managed_catch_faults(void)
{
    sigaction(SIGSEGV,
              &(struct sigaction){.sa_sigaction = on_fault, .sa_flags = SA_SIGINFO | SA_RESTART},
              &earlier);
}

static void *next_function(void *_Atomic *known, const char *name)
{
    return *known ? *known : (*known = dlsym(RTLD_NEXT, name));
}

#define NEXT(name)                                                                                 \
    __extension__({                                                                                \
        static void *_Atomic known;                                                                \
        (__typeof__(&(name)))next_function(&known, #name);                                         \
    })

// NOLINTBEGIN(readability-inconsistent-declaration-parameter-name)

YK_EXPORTED ssize_t read(int file, void *bytes, size_t size)
{
    yk_managed_open((uintptr_t)bytes, size, true);
    return NEXT(read)(file, bytes, size);
}

YK_EXPORTED ssize_t pread(int file, void *bytes, size_t size, off_t offset)
{
    yk_managed_open((uintptr_t)bytes, size, true);
    return NEXT(pread)(file, bytes, size, offset);
}

YK_EXPORTED size_t fread(void *bytes, size_t size, size_t count, FILE *file)
{
    yk_managed_open((uintptr_t)bytes, size * count, true);
    return NEXT(fread)(bytes, size, count, file);
}

YK_EXPORTED ssize_t write(int file, const void *bytes, size_t size)
{
    yk_managed_open((uintptr_t)bytes, size, false);
    return NEXT(write)(file, bytes, size);
}

YK_EXPORTED ssize_t pwrite(int file, const void *bytes, size_t size, off_t offset)
{
    yk_managed_open((uintptr_t)bytes, size, false);
    return NEXT(pwrite)(file, bytes, size, offset);
}

YK_EXPORTED size_t fwrite(const void *bytes, size_t size, size_t count, FILE *file)
{
    yk_managed_open((uintptr_t)bytes, size * count, false);
    return NEXT(fwrite)(bytes, size, count, file);
}

/* C++ streams write with this. */
YK_EXPORTED ssize_t writev(int file, const struct iovec *parts, int count)
{
    for (int i = 0; i < count; i++)
        yk_managed_open((uintptr_t)parts[i].iov_base, parts[i].iov_len, false);
    return NEXT(writev)(file, parts, count);
}

// NOLINTEND(readability-inconsistent-declaration-parameter-name)
