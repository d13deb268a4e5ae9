#include "cli/trial.h"

#include "cli/display.h"

#include "base/alloc.h"
#include "base/clock.h"
#include "base/process.h"

#include <errno.h>
#include <fcntl.h>
#include <poll.h>
#include <stdarg.h>
#include <stdio.h>
#include <string.h>
#include <sys/mman.h>
#include <sys/signalfd.h>
#include <sys/wait.h>
#include <unistd.h>

#define LIMIT_VARIABLE "YOKE_DOCTOR_SECONDS"
#define STEP_MARK "step\t"
#define MESSAGE_MARK "yoke: "

enum { MOST_SECONDS = 3600, END_MS = 5000, LINE_SIZE = 2048, KEPT_MESSAGES = 20 };
enum stream { FINDINGS, MESSAGES, STREAM_COUNT };

static unsigned limit_seconds = 30;

struct reader {
    int pipe; /* -1 after its end */
    char line[LINE_SIZE];
    size_t size;
};

struct child {
    pid_t process;
    int fate;
    bool has_ended, has_reported_fault;
    uint64_t heard_at;
    char topic[17], step[512], cure[512];
    struct reader streams[STREAM_COUNT];
    char messages[KEPT_MESSAGES][512]; /* the first lines of its standard error */
    size_t message_count;
};

yk_status yk_trial_read_limit(struct yk_error *error)
{
    const char *text = getenv(LIMIT_VARIABLE);
    if (!text || !*text)
        return YK_OK;
    char *end;
    long seconds = strtol(text, &end, 10);
    if (*end || seconds < 1 || seconds > MOST_SECONDS)
        return YK_FAIL(error, YK_ERR_INVALID,
                       LIMIT_VARIABLE " cannot be '%.80s'; give a number of seconds from 1 to %d",
                       text, MOST_SECONDS);
    limit_seconds = (unsigned)seconds;
    return YK_OK;
}

void yk_trial_announce(const char *topic, const char *cure, const char *step_format, ...)
{
    char step[512], clean[sizeof step];
    va_list arguments;
    va_start(arguments, step_format);
    vsnprintf(step, sizeof step, step_format, arguments);
    va_end(arguments);
    yk_display_clean(yk_span_of_text(step), clean, sizeof clean);
    dprintf(STDOUT_FILENO, STEP_MARK "%s\t%s\t%s\n", topic, clean, cure);
}

/* ---- Signals ---- */

/* Not those that are ignored, as under nohup: held back, they would count as having come. */
static sigset_t ending_signals(void)
{
    static const int NUMBERS[] = {SIGHUP, SIGINT, SIGTERM, SIGPIPE};
    sigset_t set;
    sigemptyset(&set);
    for (size_t i = 0; i < YK_COUNT_OF(NUMBERS); i++) {
        struct sigaction action;
        if (sigaction(NUMBERS[i], NULL, &action) == 0 && action.sa_handler != SIG_IGN)
            sigaddset(&set, NUMBERS[i]);
    }
    return set;
}

void yk_trial_hold_signals(sigset_t *before)
{
    sigset_t set = ending_signals();
    sigprocmask(SIG_BLOCK, &set, before);
}

/* ---- Listening ---- */

static void set_step(struct child *child, const char *topic, const char *step, const char *cure)
{
    snprintf(child->topic, sizeof child->topic, "%s", topic);
    snprintf(child->step, sizeof child->step, "%s", step);
    snprintf(child->cure, sizeof child->cure, "%s", cure);
    child->heard_at = yk_clock_now();
}

static void hear_line(struct child *child, enum stream stream, char *line)
{
    enum yk_verdict verdict;
    if (stream == FINDINGS && strncmp(line, STEP_MARK, strlen(STEP_MARK)) == 0) {
        char *rest = line + strlen(STEP_MARK);
        const char *topic = strsep(&rest, "\t"), *step = strsep(&rest, "\t");
        if (rest)
            set_step(child, topic, step, rest);
    } else if (stream == FINDINGS && yk_finding_relay(line, &verdict)) {
        child->has_reported_fault |= verdict == YK_FINDING_PROBLEM;
        child->heard_at = yk_clock_now();
    } else if (line[strspn(line, "- \r")]) {
        /* Yoke's own word often comes after a long complaint of a driver or of mpirun. */
        bool is_ours = strncmp(line, MESSAGE_MARK, strlen(MESSAGE_MARK)) == 0;
        if (child->message_count < (is_ours ? KEPT_MESSAGES : KEPT_MESSAGES - 4))
            yk_display_clean(yk_span_of_text(line), child->messages[child->message_count++],
                             sizeof *child->messages);
    }
}

/* Takes all that a pipe can hold. */
static void hear_stream(struct child *child, enum stream which)
{
    static char bytes[64 * 1024];
    struct reader *stream = &child->streams[which];
    ssize_t count = read(stream->pipe, bytes, sizeof bytes);
    if (count <= 0) {
        close(stream->pipe);
        stream->pipe = -1;
    }
    for (ssize_t i = 0; i < count; i++) {
        if (bytes[i] == '\n') {
            stream->line[stream->size] = '\0';
            stream->size = 0;
            hear_line(child, which, stream->line);
        } else if (stream->size + 1 < LINE_SIZE) {
            stream->line[stream->size++] = bytes[i];
        }
    }
}

/* Listens for a moment. The pipes cannot tell of the child's end, since a driver's daemon may keep
 * them open. Returns whether a signal is pending, which stays so. */
static bool hear(struct child *child, int signals)
{
    child->has_ended = waitpid(child->process, &child->fate, WNOHANG) == child->process;
    struct pollfd entries[STREAM_COUNT + 1] = {[STREAM_COUNT] = {.fd = signals, .events = POLLIN}};
    for (enum stream stream = 0; stream < STREAM_COUNT; stream++)
        entries[stream] = (struct pollfd){.fd = child->streams[stream].pipe, .events = POLLIN};
    int timeout_ms = child->has_ended ? 0 : entries[FINDINGS].fd < 0 ? 1 : 50;
    (void)poll(entries, YK_COUNT_OF(entries), timeout_ms);
    for (enum stream stream = 0; stream < STREAM_COUNT; stream++)
        if (entries[stream].revents)
            hear_stream(child, stream);
    return entries[STREAM_COUNT].revents != 0;
}

/* SIGTERM lets a run clean up first. No wait is endless: a child that is stuck in a driver may not
 * even die of SIGKILL. */
static void end_child(struct child *child, int number)
{
    if (child->has_ended)
        return;
    kill(child->process, number);
    uint64_t deadline = yk_clock_now() + (uint64_t)END_MS * 1000000;
    while (!child->has_ended && yk_clock_now() < deadline)
        hear(child, -1);
}

/* ---- The outcome ---- */

static void report_failure(struct child *child, enum yk_verdict verdict)
{
    int number = WIFSIGNALED(child->fate) ? WTERMSIG(child->fate) : WEXITSTATUS(child->fate) - 128;
    if (number > 0 && number < SIGRTMIN) {
        yk_finding_report(verdict, child->topic, "%s died of signal %d (%s); %s", child->step,
                          number, strsignal(number), child->cure);
        return;
    }
    for (size_t i = 0; i < child->message_count; i++) {
        char *message = child->messages[i];
        if (strncmp(message, MESSAGE_MARK, strlen(MESSAGE_MARK)) != 0)
            continue;
        yk_finding_report(verdict, child->topic, "%s failed: %s", child->step,
                          message + strlen(MESSAGE_MARK));
        *message = '\0';
        return;
    }
    yk_finding_report(verdict, child->topic, "%s ended with status %d; %s", child->step,
                      WEXITSTATUS(child->fate), child->cure);
}

static bool follow(struct child *child, enum yk_verdict verdict, int signals)
{
    bool is_signalled = false, is_late = false;
    while (!child->has_ended && !is_signalled && !is_late) {
        is_signalled = hear(child, signals);
        is_late = yk_clock_now() - child->heard_at > limit_seconds * (uint64_t)1000000000;
    }
    is_late &= !child->has_ended;
    if (is_late)
        yk_finding_report(verdict, child->topic,
                          "%s did not end within %u s; %s, or raise " LIMIT_VARIABLE, child->step,
                          limit_seconds, child->cure);
    end_child(child, SIGTERM);
    end_child(child, SIGKILL);
    if (is_signalled)
        return false;
    bool is_well = !is_late && child->fate == 0;
    if (!is_well && !is_late)
        report_failure(child, verdict);
    for (size_t i = 0; (!is_well || child->has_reported_fault) && i < child->message_count; i++)
        if (child->messages[i][0])
            fprintf(stderr, "    %s\n", child->messages[i]);
    return is_well;
}

/* ---- The start ---- */

static _Noreturn void become_child(const struct yk_trial *trial, int pipes[][2], void *shared)
{
    dup2(open("/dev/null", O_RDONLY | O_CLOEXEC), STDIN_FILENO);
    dup2(pipes[FINDINGS][1], STDOUT_FILENO);
    dup2(pipes[MESSAGES][1], STDERR_FILENO);
    sigset_t held = ending_signals();
    sigprocmask(SIG_UNBLOCK, &held, NULL);
    int status = trial->body(trial->subject);
    if (trial->subject_size > 0)
        memcpy(shared, trial->subject, trial->subject_size);
    _exit(status);
}

static void close_if_open(int file)
{
    if (file >= 0)
        close(file);
}

bool yk_trial_run(const struct yk_trial *trial)
{
    /* With SIGCHLD ignored, which exec hands down, the child would leave no status. */
    signal(SIGCHLD, SIG_DFL);
    sigset_t before, ending = ending_signals();
    yk_trial_hold_signals(&before);
    int pipes[STREAM_COUNT][2] = {{-1, -1}, {-1, -1}};
    int signals = signalfd(-1, &ending, SFD_CLOEXEC);
    size_t shared_size = trial->subject_size + 1;
    void *shared =
        mmap(NULL, shared_size, PROT_READ | PROT_WRITE, MAP_SHARED | MAP_ANONYMOUS, -1, 0);
    struct child child = {0};
    struct yk_error error;
    yk_status status;
    if (signals < 0 || shared == MAP_FAILED || pipe2(pipes[FINDINGS], O_CLOEXEC) != 0 ||
        pipe2(pipes[MESSAGES], O_CLOEXEC) != 0)
        status = YK_FAIL(&error, YK_ERR_SYSTEM, "cannot set up a check: %s; see 'ulimit -a'",
                         strerror(errno));
    else
        status = yk_process_fork(SIGKILL, &child.process, &error);
    if (status == YK_OK && child.process == 0)
        become_child(trial, pipes, shared);

    for (enum stream stream = 0; stream < STREAM_COUNT; stream++) {
        child.streams[stream].pipe = pipes[stream][0];
        close_if_open(pipes[stream][1]);
    }
    set_step(&child, trial->topic, trial->step, trial->cure);
    if (status != YK_OK)
        yk_finding_report(YK_FINDING_PROBLEM, trial->topic, "%s", error.text);
    bool is_well = status == YK_OK && follow(&child, trial->verdict, signals);
    if (is_well && trial->subject_size > 0)
        memcpy(trial->subject, shared, trial->subject_size);

    for (enum stream stream = 0; stream < STREAM_COUNT; stream++)
        close_if_open(child.streams[stream].pipe);
    if (shared != MAP_FAILED)
        munmap(shared, shared_size);
    close_if_open(signals);
    sigprocmask(SIG_SETMASK, &before, NULL);
    return is_well;
}
