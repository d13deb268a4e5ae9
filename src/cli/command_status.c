#include "cli/command.h"
#include "cli/job.h"
#include "cli/status_view.h"
#include "cli/watch.h"

#include "base/alloc.h"
#include "base/clock.h"

#include <errno.h>
#include <signal.h>
#include <string.h>
#include <sys/ioctl.h>
#include <unistd.h>

#define CURSOR_HOME "\033[H"
#define ERASE_LINE "\033[K"
#define ERASE_BELOW "\033[J"

/* Of the latest sample that was shown. */
static volatile sig_atomic_t exit_status;

/* A watch has nothing to undo: it sets no mode of the terminal, and buffers no output. */
static void end_watch(int number)
{
    (void)number;
    _exit(exit_status);
}

static void append(struct yk_bytes *output, const char *text)
{
    yk_bytes_append(output, text, strlen(text));
}

/* In one write if it can be, so that neither a signal nor a redraw shows half a sample. */
static bool emit(struct yk_bytes *output)
{
    while (yk_bytes_size(output) > 0) {
        ssize_t written = write(STDOUT_FILENO, yk_bytes_data(output), yk_bytes_size(output));
        if (written < 0 && errno != EINTR)
            return false;
        if (written > 0)
            yk_bytes_consume(output, (size_t)written);
    }
    return true;
}

/* All zeros if the output is no terminal. */
static struct winsize measure_terminal(void)
{
    struct winsize size = {0};
    if (isatty(STDOUT_FILENO) && (ioctl(STDOUT_FILENO, TIOCGWINSZ, &size) != 0 || !size.ws_col))
        size = (struct winsize){.ws_row = 24, .ws_col = 80};
    return size;
}

static void append_title(size_t answers, size_t count, struct yk_bytes *output)
{
    char clock[16], title[80];
    time_t now = time(NULL);
    strftime(clock, sizeof clock, "%T", localtime_r(&now, &(struct tm){0}));
    snprintf(title, sizeof title, "%s  %zu of %zu nodes answered\n", clock, answers, count);
    append(output, title);
}

/* Stays above the last row, or the terminal would scroll the headings away. */
static void redraw(const char *lines, size_t rows, struct yk_bytes *output)
{
    size_t count = 0;
    for (const char *at = lines; *at; at++)
        count += *at == '\n';
    size_t shown = count < rows || rows < 4 ? count : rows - 2;
    append(output, CURSOR_HOME);
    for (size_t i = 0; i < shown; i++) {
        size_t length = strcspn(lines, "\n") + 1;
        append(output, ERASE_LINE);
        yk_bytes_append(output, lines, length);
        lines += length;
    }
    append(output, ERASE_BELOW);
    if (shown < count) {
        char rest[48];
        snprintf(rest, sizeof rest, "(%zu more lines)\n", count - shown);
        append(output, rest);
    }
}

static void compose(const struct yk_options *options, const struct yk_sample *samples,
                    size_t answers, struct yk_bytes *output)
{
    size_t count = options->node_count;
    struct winsize size = measure_terminal();
    const char *terminal = getenv("TERM");
    if (options->wants_json) {
        yk_status_json(samples, count, options->watch_ms > 0, output);
    } else if (!options->watch_ms) {
        yk_status_table(samples, count, false, size.ws_col, output);
    } else if (size.ws_col == 0 || (terminal && strcmp(terminal, "dumb") == 0)) {
        append_title(answers, count, output);
        yk_status_table(samples, count, true, size.ws_col, output);
        append(output, "\n");
    } else {
        struct yk_bytes lines = {0};
        append_title(answers, count, &lines);
        yk_status_table(samples, count, true, size.ws_col, &lines);
        char *text = yk_duplicate(yk_bytes_data(&lines), yk_bytes_size(&lines));
        redraw(text, size.ws_row, output);
        free(text);
        yk_bytes_free(&lines);
    }
}

static void sleep_until(uint64_t time)
{
    struct timespec end = {(time_t)(time / 1000000000), (long)(time % 1000000000)};
    while (clock_nanosleep(CLOCK_MONOTONIC, TIMER_ABSTIME, &end, NULL) == EINTR)
        continue;
}

static int show_nodes(const struct yk_options *options)
{
    if (options->watch_ms) {
        signal(SIGINT, end_watch);
        signal(SIGTERM, end_watch);
    }
    struct yk_watch *watch;
    struct yk_error error;
    if (yk_watch_start(options, &watch, &error) != YK_OK)
        return yk_command_fail(YK_EXIT_FAILURE, "%s", error.text);
    for (;;) {
        uint64_t start = yk_clock_now();
        const struct yk_sample *samples = yk_watch_sample(watch, options->watch_ms / 2);
        size_t answers = 0;
        for (size_t i = 0; i < options->node_count; i++)
            answers += samples[i].has_answered;
        struct yk_bytes output = {0};
        compose(options, samples, answers, &output);
        exit_status = answers == options->node_count ? EXIT_SUCCESS : YK_EXIT_FAILURE;
        if (!emit(&output))
            return yk_command_fail(
                YK_EXIT_FAILURE, "cannot write the output: %s; send it elsewhere", strerror(errno));
        yk_bytes_free(&output);
        if (!options->watch_ms)
            return exit_status;
        sleep_until(start + (uint64_t)options->watch_ms * 1000000);
    }
}

/* The run's program is this command again, which then finds the nodes in its environment. */
static int start_and_show_nodes(struct yk_options *options)
{
    char watch[32], *program[5] = {"/proc/self/exe", "status"}, **next = program + 2;
    snprintf(watch, sizeof watch, "--watch=%u.%03u", options->watch_ms / 1000,
             options->watch_ms % 1000);
    if (options->watch_ms)
        *next++ = watch;
    if (options->wants_json)
        *next = "--json";
    return yk_job_run(options, program);
}

static int status(struct yk_options *options, char **operands)
{
    (void)operands;
    if (options->node_count)
        return show_nodes(options);
    if (options->local_count || options->host_count)
        return start_and_show_nodes(options);
    return yk_command_fail(YK_EXIT_USAGE,
                           "no nodes to ask; give --nodes HOST:PORT,... --key FILE, list them in "
                           "the config file, or run this below 'yoke run'");
}

const struct yk_command yk_command_status = {
    .name = "status",
    .summary = "Show each node's devices, clients, memory and traffic",
    .operands = "",
    .description = "Shows the devices, clients, memory and traffic of standing nodes, or of the\n"
                   "'yoke run' above it. Exits with status 1 if a node does not answer.",
    .scope = YK_SCOPE_STATUS,
    .main = status,
};
