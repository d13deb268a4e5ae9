#include "cli/oversight.h"

#include "cli/command.h"
#include "cli/display.h"
#include "cli/vigil.h"

#include "base/alloc.h"
#include "base/process.h"
#include "net/silence.h"
#include "net/socket.h"

#include <errno.h>
#include <fcntl.h>
#include <poll.h>
#include <stdarg.h>
#include <string.h>
#include <sys/wait.h>
#include <unistd.h>

#define MS UINT64_C(1000000)
#define START_NS (60000 * MS)

/* The neighbours of a copy that has crashed give verdicts, which may outrun the news of it. */
#define VERDICT_NS (50 * MS)

/* A leader that exits after a signal differs from its followers, and must be let finish. */
#define PROMPTED_NS (1000 * MS)

/* A crash that is the program's own comes in every copy, and is then told as the leader's. */
#define CRASH_NS (500 * MS)

/* For the followers to catch up with a leader that has exited. */
#define LAG_NS (1000 * MS)
#define LAG_PER_COPY_NS (20 * MS)

enum weight { DIFFERENT_END = 1, VERDICT, CRASH, NO_START };

static uint32_t follower_count(const struct yk_oversight *self)
{
    return self->leader.copies.count - 1;
}

static bool has_begun(const struct yk_oversight *self)
{
    return self->started_count == follower_count(self);
}

yk_status yk_oversight_open(struct yk_oversight *self, const struct yk_options *options,
                            const char *job, size_t own_place, const char *program,
                            struct yk_error *error)
{
    uint32_t own = (uint32_t)own_place + 1, count = YK_MAX((uint32_t)options->node_count, own);
    struct yk_oversight made = {.options = options,
                                .leader.copies = {own, count, own},
                                .program = program,
                                .looked_at = yk_clock_now()};
    snprintf(made.leader.job, sizeof made.leader.job, "%s", job);
    made.line =
        yk_switchboard_call(&made.leader, &(struct yk_switchboard_call){.kind = YK_CALL_OVERSIGHT});
    if (made.line < 0 || pipe2(made.gate, O_CLOEXEC) != 0) {
        yk_error_set(error, "cannot reach the job's first rank: %s; check 'ulimit -n'",
                     strerror(errno));
        yk_socket_close(made.line);
        return YK_ERR_SYSTEM;
    }
    made.fates = yk_alloc_array(count + 1, sizeof *made.fates);
    memset(made.fates, -1, (count + 1) * sizeof *made.fates);
    *self = made;
    return YK_OK;
}

void yk_oversight_close(struct yk_oversight *self)
{
    if (!self->options)
        return;
    yk_socket_close(self->line);
    close(self->gate[0]);
    close(self->gate[1]);
    free(self->fates);
    *self = (struct yk_oversight){0};
}

void yk_oversight_await_followers(const struct yk_oversight *self)
{
    char leave;
    if (!has_begun(self) && TEMP_FAILURE_RETRY(read(self->gate[0], &leave, 1)) != 1)
        _exit(YK_EXIT_FAILURE);
}

/* ---- Complaints ---- */

/* The text begins with the name of `copy`, unless that is 0. */
__attribute__((format(printf, 5, 6))) static void complain(struct yk_oversight *self,
                                                           enum weight weight, int status,
                                                           uint32_t copy, const char *format, ...)
{
    struct yk_complaint *complaint = &self->complaint;
    uint64_t due = yk_clock_now() + (self->is_prompted   ? PROMPTED_NS
                                     : weight == CRASH   ? CRASH_NS
                                     : weight == VERDICT ? VERDICT_NS
                                                         : 0);
    complaint->due = complaint->weight ? YK_MIN(complaint->due, due) : due;
    if ((int)weight <= complaint->weight)
        return;
    complaint->weight = (int)weight;
    complaint->status = status;

    char text[sizeof complaint->text] = "";
    if (copy) {
        char *place = yk_vigil_describe(self->options, copy - 1);
        snprintf(text, sizeof text, "the copy of '%.200s' on %.300s ", self->program, place);
        free(place);
    }
    size_t length = strlen(text);
    va_list values;
    va_start(values, format);
    vsnprintf(text + length, sizeof text - length, format, values);
    va_end(values);
    yk_display_clean(yk_span_of_text(text), complaint->text, sizeof complaint->text);
}

/* The dynamic loader's message has gone to /dev/null, with the rest of a follower's. */
static const char *cure_for(int fate)
{
    enum { LOADER_FAILED = 127 };
    return yk_process_status(fate) == LOADER_FAILED
               ? "check that its host has the program's libraries"
               : "look for something that differs between the copies";
}

static void note_start(struct yk_oversight *self)
{
    self->started_count++;
    if (!has_begun(self))
        return;
    self->waited = 0;
    if (write(self->gate[1], "", 1) != 1)
        complain(self, NO_START, YK_EXIT_FAILURE, 0, "cannot start the program: %s; try again",
                 strerror(errno));
}

static void note_end(struct yk_oversight *self, uint32_t copy, int fate)
{
    if (self->fates[copy] >= 0)
        return;
    self->fates[copy] = fate;
    if (self->ended_count++ == 0) {
        self->first_ended = copy;
        self->looked_at = yk_clock_now();
    }
    if (WIFSIGNALED(fate))
        complain(self, CRASH, yk_process_status(fate), copy,
                 "died of signal %d (%s); look for a lack of memory there, or for something that "
                 "differs between the copies",
                 WTERMSIG(fate), strsignal(WTERMSIG(fate)));
}

static void note(struct yk_oversight *self, const struct yk_news *news)
{
    int length = (int)strnlen(news->text, sizeof news->text);
    while (length > 0 && news->text[length - 1] == '\n')
        length--;
    if (news->copy < 1 || news->copy > self->leader.copies.count)
        return;
    if (news->kind == YK_NEWS_STARTED)
        note_start(self);
    else if (news->kind == YK_NEWS_UNSTARTED)
        complain(self, NO_START, news->number, news->copy, "did not start: %.*s", length,
                 news->text);
    else if (news->kind == YK_NEWS_ENDED)
        note_end(self, news->copy, news->number);
    else
        complain(self, VERDICT, YK_EXIT_COPIES_DIFFER, 0, "%.*s", length, news->text);
}

static void hear_news(struct yk_oversight *self)
{
    for (size_t given = 1; given > 0 && self->line >= 0;) {
        if (yk_socket_receive(self->line, (char *)&self->news + self->news_size,
                              sizeof self->news - self->news_size, &given) != YK_OK) {
            close(self->line);
            self->line = -1;
            return;
        }
        self->news_size += given;
        if (self->news_size == sizeof self->news) {
            note(self, &self->news);
            self->news_size = 0;
        }
    }
}

/* ---- Waiting ---- */

/* How long the present wait may last, or 0. */
static uint64_t limit_of_wait(const struct yk_oversight *self)
{
    if (!has_begun(self))
        return START_NS;
    return self->ended_count > 0 ? self->options->node_timeout_ms * MS : 0;
}

/* By Ctrl-Z, or by a pager that has yet to take its output. Followers have neither. */
static bool is_held_up(pid_t leader)
{
    siginfo_t facts = {0};
    struct pollfd output = {STDOUT_FILENO, POLLOUT, 0};
    return (waitid(P_PID, (id_t)leader, &facts, WSTOPPED | WNOHANG | WNOWAIT) == 0 &&
            facts.si_pid == leader) ||
           poll(&output, 1, 0) == 0;
}

static void count_wait(struct yk_oversight *self, pid_t leader)
{
    uint64_t limit = limit_of_wait(self);
    if (limit == 0)
        return;
    uint64_t passed = yk_silence_time_awake(limit, &self->looked_at);
    self->waited += has_begun(self) && is_held_up(leader) ? 0 : passed;
    if (self->waited < limit)
        return;
    if (has_begun(self))
        complain(self, DIFFERENT_END, YK_EXIT_COPIES_DIFFER, self->first_ended,
                 "exited with status %d, but the leader still runs %g s later; %s, or raise "
                 "--node-timeout",
                 yk_process_status(self->fates[self->first_ended]),
                 self->options->node_timeout_ms / 1000.0, cure_for(self->fates[self->first_ended]));
    else
        complain(self, NO_START, YK_EXIT_FAILURE, 0,
                 "%u of the program's copies did not start within %g s; look for a file system "
                 "that hangs",
                 follower_count(self) - self->started_count, (double)START_NS / 1e9);
}

int yk_oversight_descriptor(const struct yk_oversight *self)
{
    return self->options ? self->line : -1;
}

int yk_oversight_patience_ms(const struct yk_oversight *self)
{
    if (self->complaint.weight)
        return yk_socket_ms_until(self->complaint.due);
    uint64_t limit = self->options ? limit_of_wait(self) : 0;
    return limit ? (int)(yk_silence_period(limit) / MS) : -1;
}

bool yk_oversight_look(struct yk_oversight *self, pid_t leader)
{
    if (!self->options)
        return false;
    hear_news(self);
    count_wait(self, leader);
    /* Its death would have the followers fail too, and their news could pass for the cause. */
    if (self->complaint.weight == VERDICT && !self->is_prompted)
        kill(leader, SIGSTOP);
    return self->complaint.weight && yk_clock_now() >= self->complaint.due;
}

bool yk_oversight_compare_ends(struct yk_oversight *self, int leaders_fate)
{
    if (!self->options || !has_begun(self))
        return false;
    uint64_t deadline = yk_clock_now() + LAG_NS + LAG_PER_COPY_NS * follower_count(self);
    do
        hear_news(self);
    while (self->line >= 0 && !self->complaint.weight && self->ended_count < follower_count(self) &&
           yk_socket_wait(self->line, POLLIN, deadline));
    for (uint32_t copy = 1; copy <= self->leader.copies.count; copy++)
        if (self->fates[copy] >= 0 && self->fates[copy] != leaders_fate)
            complain(self, DIFFERENT_END, YK_EXIT_COPIES_DIFFER, copy,
                     "exited with status %d, but the leader with %d; %s",
                     yk_process_status(self->fates[copy]), yk_process_status(leaders_fate),
                     cure_for(self->fates[copy]));
    return self->complaint.weight != 0;
}
