/* Catches the faults on managed memory, whatever the program does about signals. */
#include "front/cuda/runtime/managed.h"

#include "front/cuda/runtime/next.h"

#include <errno.h>
#include <signal.h>

enum { FAULT_OF_WRITE = 2, FAULT_OF_INSTRUCTION = 16 };

static struct sigaction earlier; /* what the program believes is installed */
static atomic_bool is_catching;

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
        YK_NEXT(sigaction)(number, &earlier, NULL);
        raise(number);
    } else if (earlier.sa_flags & SA_SIGINFO) {
        earlier.sa_sigaction(number, facts, context);
    } else {
        earlier.sa_handler(number);
    }
}

void yk_managed_catch_faults(void)
{
    YK_NEXT(sigaction)
    (SIGSEGV,
     &(struct sigaction){.sa_sigaction = on_fault,
                         .sa_flags = SA_SIGINFO | SA_RESTART | SA_NODEFER},
     &earlier);
    is_catching = true;
}

// NOLINTBEGIN(readability-inconsistent-declaration-parameter-name)

YK_EXPORTED int sigaction(int number, const struct sigaction *action, struct sigaction *old)
{
    if (number != SIGSEGV || !is_catching)
        return YK_NEXT(sigaction)(number, action, old);
    struct sigaction before = earlier;
    if (action)
        earlier = *action;
    if (old)
        *old = before;
    return 0;
}

YK_EXPORTED sighandler_t signal(int number, sighandler_t handler)
{
    struct sigaction old;
    if (number != SIGSEGV || !is_catching)
        return YK_NEXT(signal)(number, handler);
    sigaction(number, &(struct sigaction){.sa_handler = handler}, &old);
    return old.sa_handler;
}

/* A fault whose signal is blocked ends the process. */
static const sigset_t *without_faults(int how, const sigset_t *signals, sigset_t *room)
{
    if (!signals || how == SIG_UNBLOCK)
        return signals;
    *room = *signals;
    sigdelset(room, SIGSEGV);
    return room;
}

YK_EXPORTED int pthread_sigmask(int how, const sigset_t *signals, sigset_t *old)
{
    sigset_t room;
    return YK_NEXT(pthread_sigmask)(how, without_faults(how, signals, &room), old);
}

YK_EXPORTED int sigprocmask(int how, const sigset_t *signals, sigset_t *old)
{
    sigset_t room;
    return YK_NEXT(sigprocmask)(how, without_faults(how, signals, &room), old);
}

// NOLINTEND(readability-inconsistent-declaration-parameter-name)
