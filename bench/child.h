/* A child process with a time limit, spoken to by lines. It gets a process group of its own, and
 * whatever it leaves in that group ends with it. */
#ifndef BENCH_CHILD_H
#define BENCH_CHILD_H

#include <limits.h>
#include <stdbool.h>
#include <stddef.h>
#include <sys/types.h>

enum { MAX_WORDS = 128, LINE_SIZE = 256 };

/* Starts out zeroed. It points into itself, so it is never copied. */
struct command {
    char *words[MAX_WORDS + 1];
    size_t count, used;
    char text[4 * PATH_MAX];
    /* If set, runs in the child before exec, to change its environment or its place. */
    void (*prepare)(const void *context);
    const void *context;
};

struct child {
    const char *name; /* for messages */
    pid_t pid;
    int channel; /* its standard input and output */
    double deadline;
    bool late;
};

/* Appends copies of the words, up to a NULL. */
void command_add(struct command *command, ...) __attribute__((sentinel));

/* Makes SIGINT, SIGTERM and SIGHUP end the running child, and then the program through exit. */
void child_catch_signals(void);

void child_start(struct child *child, const char *name, const struct command *command,
                 unsigned seconds);

/* False at the end of its output or of its time. A line that is too long is cut. */
bool child_read_line(struct child *child, char line[LINE_SIZE]);

/* Closes its input and waits for it. If it did not succeed in time, says so and gives false. */
bool child_finish(struct child *child);

#endif
