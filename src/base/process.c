#include "base/process.h"

#include "base/alloc.h"
#include "base/clock.h"

#include <dirent.h>
#include <errno.h>
#include <fcntl.h>
#include <stdlib.h>
#include <string.h>
#include <sys/prctl.h>
#include <sys/wait.h>
#include <unistd.h>

enum { LINGER_MS = 500, TERMINATE_MS = 2000, KILL_ROUND_MS = 20, MAX_OUTPUT_BYTES = 64 * 1024 };
enum { EXIT_CANNOT_EXECUTE = 126, EXIT_NOT_FOUND = 127 };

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

static void redirect(int stream, const char *path)
{
    int file =
        path ? open(path, O_WRONLY | O_CREAT | O_TRUNC | O_APPEND | O_CLOEXEC, 0600) : stream;
    if (file < 0 || dup2(file, stream) < 0)
        _exit(YK_PROCESS_NOT_RUN);
}

int yk_process_run(const char *const *command, const char *output, const char *messages)
{
    int fate = -1;
    pid_t child;
    if (yk_process_fork(SIGKILL, &child, NULL) != YK_OK)
        return fate;
    if (child == 0) {
        sigset_t none;
        sigemptyset(&none);
        sigprocmask(SIG_SETMASK, &none, NULL);
        redirect(STDOUT_FILENO, output);
        redirect(STDERR_FILENO, messages);
        execvp(command[0], (char *const *)command);
        _exit(YK_PROCESS_NOT_RUN);
    }
    while (waitpid(child, &fate, 0) < 0 && errno == EINTR)
        continue;
    return fate;
}

/* Asks the kernel and reaps nothing, so the number cannot pass to a stranger meanwhile. */
static bool is_child(pid_t process)
{
    siginfo_t facts;
    return process > 0 && waitid(P_PID, (id_t)process, &facts, WEXITED | WNOHANG | WNOWAIT) == 0;
}

static bool is_among(pid_t process, const pid_t *processes, size_t count)
{
    for (size_t i = 0; i < count; i++)
        if (processes[i] == process)
            return true;
    return false;
}

/* Returns whether any child could be signalled: one that has changed its user cannot. Those that
 * have died are reaped. */
static bool signal_children(int number, const pid_t *spared, size_t spared_count)
{
    DIR *listing = opendir("/proc");
    if (!listing)
        return false;
    bool reached = false;
    for (const struct dirent *entry; (entry = readdir(listing));) {
        pid_t process = (pid_t)strtol(entry->d_name, NULL, 10);
        if (!is_child(process) || is_among(process, spared, spared_count))
            continue;
        bool is_signalled = kill(process, number) == 0;
        /* Signal 0 asks who still lives. One that was killed may have left orphans. */
        bool has_ended = waitpid(process, NULL, WNOHANG) == process;
        reached |= is_signalled && (number || !has_ended);
    }
    closedir(listing);
    return reached;
}

/* Returns false if the deadline has passed. */
static bool sleep_until_child_ends(uint64_t deadline)
{
    sigset_t ended;
    sigemptyset(&ended);
    sigaddset(&ended, SIGCHLD);
    uint64_t now = yk_clock_now();
    if (now >= deadline)
        return false;
    struct timespec rest = {(time_t)((deadline - now) / 1000000000),
                            (long)((deadline - now) % 1000000000)};
    sigtimedwait(&ended, NULL, &rest);
    return true;
}

bool yk_process_await(pid_t child, uint64_t milliseconds, int *fate)
{
    uint64_t deadline = yk_clock_now() + milliseconds * 1000000;
    while (waitpid(child, fate, WNOHANG) != child)
        if (!sleep_until_child_ends(deadline))
            return false;
    return true;
}

/* Returns whether all have ended. */
static bool await_children(uint64_t milliseconds)
{
    uint64_t deadline = yk_clock_now() + milliseconds * 1000000;
    for (;;) {
        pid_t process = waitpid(-1, NULL, WNOHANG);
        if (process < 0 || (process == 0 && !sleep_until_child_ends(deadline)))
            return process < 0;
    }
}

int yk_process_execute(char **command)
{
    execvp(command[0], command);
    return errno == ENOENT ? EXIT_NOT_FOUND : EXIT_CANNOT_EXECUTE;
}

static _Noreturn void become_command(char **command, int output)
{
    int nothing = open("/dev/null", O_RDWR);
    dup2(nothing, STDIN_FILENO);
    dup2(output, STDOUT_FILENO);
    dup2(nothing, STDERR_FILENO);
    execvp(command[0], command);
    _exit(EXIT_FAILURE);
}

char *yk_process_output(char **command)
{
    int ends[2], fate = -1;
    pid_t child;
    if (pipe2(ends, O_CLOEXEC) != 0)
        return NULL;
    bool has_child = yk_process_fork(SIGKILL, &child, NULL) == YK_OK;
    if (has_child && child == 0)
        become_command(command, ends[1]);
    close(ends[1]);
    char *text = yk_alloc(MAX_OUTPUT_BYTES + 1);
    size_t size = 0;
    for (ssize_t count; (count = read(ends[0], text + size, MAX_OUTPUT_BYTES - size)) > 0;)
        size += (size_t)count;
    close(ends[0]);
    if (has_child && waitpid(child, &fate, 0) == child && fate == 0)
        return text;
    free(text);
    return NULL;
}

void yk_process_end_children(bool is_patient)
{
    if (is_patient) {
        /* Such as a filter that is still writing out the last of the program's output. */
        if (await_children(LINGER_MS))
            return;
        signal_children(SIGTERM, NULL, 0);
        if (await_children(TERMINATE_MS))
            return;
    }
    /* Each round's orphans are the next round's children. */
    while (signal_children(SIGKILL, NULL, 0) && !await_children(KILL_ROUND_MS))
        continue;
}

void yk_process_await_children_but(const pid_t *spared, size_t count)
{
    uint64_t deadline = yk_clock_now() + LINGER_MS * UINT64_C(1000000);
    while (signal_children(0, spared, count) && sleep_until_child_ends(deadline))
        continue;
}

bool yk_process_adopt_orphans(void)
{
    siginfo_t facts;
    return waitid(P_ALL, 0, &facts, WEXITED | WNOHANG | WNOWAIT) != 0 &&
           prctl(PR_SET_CHILD_SUBREAPER, 1) == 0;
}

void yk_process_kill_children_but(const pid_t *spared, size_t count)
{
    while (signal_children(SIGKILL, spared, count))
        sleep_until_child_ends(yk_clock_now() + KILL_ROUND_MS * UINT64_C(1000000));
}
