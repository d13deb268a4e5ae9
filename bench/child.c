#include "child.h"

#include "clock.h"
#include "fail.h"

#include <errno.h>
#include <poll.h>
#include <signal.h>
#include <stdarg.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <sys/prctl.h>
#include <sys/socket.h>
#include <sys/wait.h>
#include <unistd.h>

enum { GRACE_SECONDS = 3 };

static volatile sig_atomic_t caught;

void command_add(struct command *command, ...)
{
    va_list words;
    va_start(words, command);
    for (const char *word; (word = va_arg(words, const char *));) {
        char *copy = command->text + command->used;
        if (command->count == MAX_WORDS)
            fail(EXIT_FAILURE, "the command line of %s is too long", command->words[0]);
        format_or_fail(copy, sizeof command->text - command->used, "%s", word);
        command->used += strlen(copy) + 1;
        command->words[command->count++] = copy;
    }
    va_end(words);
}

static void note_signal(int number)
{
    caught = number;
}

void child_catch_signals(void)
{
    struct sigaction action = {.sa_handler = note_signal};
    sigaction(SIGINT, &action, NULL);
    sigaction(SIGTERM, &action, NULL);
    sigaction(SIGHUP, &action, NULL);
}

static _Noreturn void become(const struct command *command, int channel)
{
    /* A session and not only a group, so that writing to the terminal cannot stop it. */
    setsid();
    dup2(channel, STDIN_FILENO);
    dup2(channel, STDOUT_FILENO);
    if (command->prepare)
        command->prepare(command->context);
    /* After `prepare`, because entering a user namespace may clear it. */
    prctl(PR_SET_PDEATHSIG, SIGTERM);
    execvp(command->words[0], command->words);
    fail(127, "cannot run %s: %s", command->words[0], strerror(errno));
}

void child_start(struct child *child, const char *name, const struct command *command,
                 unsigned seconds)
{
    int ends[2];
    if (socketpair(AF_UNIX, SOCK_STREAM | SOCK_CLOEXEC, 0, ends) != 0)
        fail(EXIT_FAILURE, "cannot make a socket pair: %s", strerror(errno));
    fflush(NULL);
    pid_t pid = fork();
    if (pid < 0)
        fail(EXIT_FAILURE, "cannot fork: %s", strerror(errno));
    if (pid == 0)
        become(command, ends[1]);
    close(ends[1]);
    *child = (struct child){name, pid, ends[0], clock_now() + seconds, false};
}

/* Leaves it unreaped, so that its id still names its group and nobody else's. */
static bool has_ended(const struct child *child)
{
    siginfo_t info = {0};
    return waitid(P_PID, (id_t)child->pid, &info, WEXITED | WNOHANG | WNOWAIT) != 0 || info.si_pid;
}

/* Wakes seldom, so as not to disturb what is being measured. */
static bool await_output(struct child *child)
{
    struct pollfd channel = {.fd = child->channel, .events = POLLIN};
    while (!caught && !child->late) {
        bool ended = has_ended(child);
        child->late = clock_now() > child->deadline;
        if (poll(&channel, 1, ended ? 0 : 250) > 0)
            return true;
        if (ended)
            break;
    }
    return false;
}

bool child_read_line(struct child *child, char line[LINE_SIZE])
{
    size_t length = 0;
    char byte = '\0';
    while (await_output(child) && read(child->channel, &byte, 1) == 1 && byte != '\n')
        if (length < LINE_SIZE - 1)
            line[length++] = byte;
    line[length] = '\0';
    return length > 0 || byte == '\n';
}

/* Asks first, because `yoke run` and mpirun have processes and files of their own to clear away. */
static int end_group(struct child *child)
{
    int status = 0;
    double deadline = clock_now() + GRACE_SECONDS;
    kill(-child->pid, SIGTERM);
    while (!has_ended(child) && clock_now() < deadline)
        poll(NULL, 0, 10);
    kill(-child->pid, SIGKILL);
    kill(child->pid, SIGKILL);
    while (waitpid(child->pid, &status, 0) < 0 && errno == EINTR)
        continue;
    return status;
}

bool child_finish(struct child *child)
{
    shutdown(child->channel, SHUT_WR);
    while (!caught && !child->late && !has_ended(child)) {
        poll(NULL, 0, 10);
        child->late = clock_now() > child->deadline;
    }
    int status = end_group(child);
    close(child->channel);
    if (caught)
        fail(128 + caught, "interrupted");
    if (child->late)
        say("%s ran out of time; --time-limit gives it more", child->name);
    else if (WIFSIGNALED(status))
        say("%s was ended by a signal: %s", child->name, strsignal(WTERMSIG(status)));
    else if (status != 0)
        say("%s failed with status %d", child->name, WEXITSTATUS(status));
    return !child->late && status == 0;
}
