#include "cli/process.h"

#include "base/clock.h"

#include <dirent.h>
#include <errno.h>
#include <stdlib.h>
#include <string.h>
#include <sys/prctl.h>
#include <sys/wait.h>
#include <unistd.h>

enum { LINGER_MS = 500, TERMINATE_MS = 2000, KILL_ROUND_MS = 20 };

yk_status yk_process_fork(int orphan_signal, pid_t *child, struct yk_error *error)
{
    pid_t parent = getpid(), process = fork();
    if (process < 0)
        return YK_FAIL(error, YK_ERR_SYSTEM,
                       "cannot start a process: %s; use fewer nodes, or raise 'ulimit -u'",
                       strerror(errno));
    if (process == 0) {
        prctl(PR_SET_PDEATHSIG, orphan_signal);
        if (getppid() != parent)
            raise(orphan_signal);
    }
    *child = process;
    return YK_OK;
}

int yk_process_status(int fate)
{
    return WIFSIGNALED(fate) ? 128 + WTERMSIG(fate) : WEXITSTATUS(fate);
}

/* Asks the kernel and reaps nothing, so the number cannot pass to a stranger meanwhile. */
static bool is_child(pid_t process)
{
    siginfo_t facts;
    return process > 0 && waitid(P_PID, (id_t)process, &facts, WEXITED | WNOHANG | WNOWAIT) == 0;
}

/* Returns whether any child could be signalled: one that has changed its user cannot. */
static bool signal_children(int number)
{
    DIR *listing = opendir("/proc");
    if (!listing)
        return false;
    bool reached = false;
    for (const struct dirent *entry; (entry = readdir(listing));) {
        pid_t process = (pid_t)strtol(entry->d_name, NULL, 10);
        if (is_child(process))
            reached |= kill(process, number) == 0;
    }
    closedir(listing);
    return reached;
}

/* Returns whether all have ended. */
static bool await_children(uint64_t milliseconds)
{
    sigset_t ended;
    sigemptyset(&ended);
    sigaddset(&ended, SIGCHLD);
    uint64_t deadline = yk_clock_now() + milliseconds * 1000000;
    for (;;) {
        pid_t process = waitpid(-1, NULL, WNOHANG);
        if (process > 0)
            continue;
        uint64_t now = yk_clock_now();
        if (process < 0 || now >= deadline)
            return process < 0;
        struct timespec rest = {(time_t)((deadline - now) / 1000000000),
                                (long)((deadline - now) % 1000000000)};
        sigtimedwait(&ended, NULL, &rest);
    }
}

void yk_process_end_children(bool is_patient)
{
    if (is_patient) {
        /* Such as a filter that is still writing out the last of the program's output. */
        if (await_children(LINGER_MS))
            return;
        signal_children(SIGTERM);
        if (await_children(TERMINATE_MS))
            return;
    }
    /* Each round's orphans are the next round's children. */
    while (signal_children(SIGKILL) && !await_children(KILL_ROUND_MS))
        continue;
}
