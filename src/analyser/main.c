/* The analyser takes one inquiry on the socket that is its standard input, and replies there. A
 * worker does the job, while this process keeps the time and cleans up however the worker ends. */
#include "analyser/job.h"

#include "base/clock.h"
#include "node/scratch.h"
#include "study/analyser.h"
#include "study/parcel.h"

#include <poll.h>
#include <signal.h>
#include <sys/prctl.h>
#include <sys/resource.h>
#include <sys/signalfd.h>
#include <sys/socket.h>
#include <sys/wait.h>
#include <unistd.h>

enum { EXIT_USAGE = 2, PATIENCE_MS = 5000 };

static uint64_t after(uint64_t milliseconds)
{
    return yk_clock_now() + milliseconds * 1000000;
}

static struct yk_span encode(struct yk_reply reply, struct yk_arena *arena)
{
    struct yk_bytes bytes = {0};
    yk_reply_encode(&reply, &bytes);
    return yk_write_end(&bytes, arena);
}

static struct yk_span mishap(const char *text, struct yk_arena *arena)
{
    return encode((struct yk_reply){.kind = YK_REPLY_MISHAP, .text = text}, arena);
}

static void lower_limit(int resource, rlim_t most)
{
    struct rlimit limit;
    if (getrlimit(resource, &limit) == 0 && limit.rlim_cur > most) {
        limit.rlim_cur = most;
        setrlimit(resource, &limit);
    }
}

/* A few lines of macros can expand without end. */
static void confine(void)
{
    lower_limit(RLIMIT_CORE, 0);
    lower_limit(RLIMIT_FSIZE, YK_INQUIRY_MAX_BYTES / 2);
#if !defined __SANITIZE_ADDRESS__ && !defined __SANITIZE_THREAD__
    lower_limit(RLIMIT_AS, (rlim_t)4 << 30);
#endif
}

static _Noreturn void work(const struct yk_inquiry *inquiry, const char *folder, int socket)
{
    static struct yk_job job;
    sigset_t none;
    sigemptyset(&none);
    sigprocmask(SIG_SETMASK, &none, NULL);
    dup2(STDOUT_FILENO, STDIN_FILENO);
    confine();
    job = (struct yk_job){.inquiry = *inquiry, .folder = folder};
    yk_job_do(&job);
    _exit(!yk_parcel_send(socket, encode(job.reply, &job.arena), UINT64_MAX));
}

/* Returns a descriptor that is ready once somebody wants this process to end. */
static int catch_signals(void)
{
    sigset_t signals;
    sigemptyset(&signals);
    sigaddset(&signals, SIGTERM);
    sigaddset(&signals, SIGINT);
    sigaddset(&signals, SIGHUP);
    sigprocmask(SIG_BLOCK, &signals, NULL);
    return signalfd(-1, &signals, SFD_CLOEXEC);
}

static struct yk_span await_reply(int socket, int signals, uint64_t limit_ms,
                                  struct yk_arena *arena)
{
    struct pollfd waits[] = {{socket, POLLIN, 0}, {STDIN_FILENO, POLLIN, 0}, {signals, POLLIN, 0}};
    struct yk_span reply;
    if (poll(waits, YK_COUNT_OF(waits), (int)limit_ms) == 0)
        return mishap(
            yk_write_string(arena,
                            "the analysis took more than %g s; set " YK_VARIABLE_ANALYSIS_TIMEOUT
                            " to allow more",
                            (double)limit_ms / 1000),
            arena);
    if (!waits[0].revents)
        return mishap("the analyser was told to end", arena);
    if (!yk_parcel_receive(socket, arena, &reply, after(PATIENCE_MS)))
        return mishap("the analyser crashed, or ran out of memory", arena);
    return reply;
}

static struct yk_span supervise(const struct yk_inquiry *inquiry, const char *folder, int signals,
                                uint64_t limit_ms, struct yk_arena *arena)
{
    int ends[2];
    pid_t supervisor = getpid(), worker = -1;
    prctl(PR_SET_CHILD_SUBREAPER, 1);
    if (socketpair(AF_UNIX, SOCK_STREAM | SOCK_CLOEXEC, 0, ends) != 0 || (worker = fork()) < 0)
        return mishap(yk_write_string(arena, "the analyser cannot fork (%m); raise 'ulimit -u'"),
                      arena);
    /* Both do it, so that the group is there whichever runs first. */
    setpgid(worker, worker);
    if (worker == 0) {
        prctl(PR_SET_PDEATHSIG, SIGKILL);
        if (getppid() != supervisor)
            _exit(EXIT_FAILURE);
        work(inquiry, folder, ends[1]);
    }
    close(ends[1]);
    struct yk_span reply = await_reply(ends[0], signals, limit_ms, arena);
    kill(-worker, SIGKILL);
    while (waitpid(-worker, NULL, 0) > 0)
        continue;
    return reply;
}

static struct yk_span reply_to(struct yk_span message, uint64_t limit_ms, struct yk_arena *arena)
{
    struct yk_inquiry inquiry;
    if (!yk_inquiry_decode(message, arena, &inquiry))
        return mishap(YK_ANALYSER_OTHER_VERSION, arena);
    int signals = catch_signals();
    yk_scratch_sweep();
    struct yk_scratch scratch = yk_scratch_open();
    if (!scratch.path)
        return mishap(yk_write_string(arena, "cannot make a folder in %.200s; check TMPDIR",
                                      yk_scratch_parent()),
                      arena);
    struct yk_span reply = supervise(&inquiry, scratch.path, signals, limit_ms, arena);
    yk_scratch_close(&scratch);
    return reply;
}

/* The one argument is the time limit, in milliseconds. */
int main(int count, char **arguments)
{
    struct yk_arena arena = {0};
    struct yk_span message;
    uint64_t limit_ms = count == 2 ? strtoul(arguments[1], NULL, 10) : 0;
    int status = EXIT_USAGE;
    if (limit_ms == 0 || limit_ms > INT32_MAX ||
        !yk_parcel_receive(STDIN_FILENO, &arena, &message, after(limit_ms + PATIENCE_MS))) {
        yk_warn("yoke-analyser is for Yoke to start; use 'yoke analyze'");
    } else {
        message = reply_to(message, limit_ms, &arena);
        status = !yk_parcel_send(STDIN_FILENO, message, after(PATIENCE_MS));
    }
    yk_arena_free(&arena);
    return status;
}
