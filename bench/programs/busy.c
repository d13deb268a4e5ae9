#include "programs/busy.h"

#include "fail.h"

#include <errno.h>
#include <sched.h>
#include <signal.h>
#include <stdlib.h>
#include <string.h>
#include <sys/prctl.h>
#include <sys/wait.h>
#include <unistd.h>

static pid_t processes[CPU_SETSIZE];
static unsigned process_count;

static void start_on(size_t core)
{
    pid_t parent = getpid(), child = fork();
    if (child < 0)
        fail(EXIT_FAILURE, "cannot start a busy process: %s", strerror(errno));
    if (child == 0) {
        if (prctl(PR_SET_PDEATHSIG, SIGKILL) != 0 || getppid() != parent)
            _exit(EXIT_FAILURE);
        for (volatile unsigned turns = 0;; turns++)
            continue;
    }
    processes[process_count++] = child;
    cpu_set_t one;
    CPU_ZERO(&one);
    CPU_SET(core, &one);
    if (sched_setaffinity(child, sizeof one, &one) != 0)
        fail(EXIT_FAILURE, "cannot pin a busy process: %s", strerror(errno));
}

void busy_start(unsigned first, unsigned count)
{
    cpu_set_t allowed;
    if (sched_getaffinity(0, sizeof allowed, &allowed) != 0 ||
        first + count > (unsigned)CPU_COUNT(&allowed))
        fail(EXIT_FAILURE, "cannot tell the cores of the node to load; use yoke run --cores");
    for (size_t core = 0, rank = 0; rank < first + count; core++)
        if (CPU_ISSET(core, &allowed) && rank++ >= first)
            start_on(core);
}

void busy_stop(void)
{
    for (unsigned i = 0; i < process_count; i++)
        kill(processes[i], SIGKILL);
    while (process_count > 0)
        waitpid(processes[--process_count], NULL, 0);
}
