/* Children that cannot outlive their parent, and the ending of whole families. */
#ifndef YK_BASE_PROCESS_H
#define YK_BASE_PROCESS_H

#include "base/status.h"

#include <signal.h>
#include <stdbool.h>

/* Like fork, but the child gets `orphan_signal`, unless that is 0, when this process dies. */
yk_status yk_process_fork(int orphan_signal, pid_t *child, struct yk_error *error);

/* The exit status that a shell makes of what waitpid reports. */
int yk_process_status(int fate);

/* Returns whether the child has ended within that time, and then reaps it. SIGCHLD must be
 * blocked. */
bool yk_process_await(pid_t child, uint64_t milliseconds, int *fate);

/* What a brief command prints, to be freed; or NULL if it fails. Its messages are dropped. */
char *yk_process_output(char **command);

/* Runs a command that cannot outlive the calling thread, with its output and its messages in these
 * files, which may be one, or NULL. Returns what waitpid reports, or -1. */
enum { YK_PROCESS_NOT_RUN = 127 };
int yk_process_run(const char *const *command, const char *output, const char *messages);

/* Returns once this process has no child. For a subreaper that means no descendant. With
 * `is_patient` they get a moment to end by themselves, and then SIGTERM, before SIGKILL.
 * SIGCHLD must be blocked. */
void yk_process_end_children(bool is_patient);

/* Gives all but these children a moment to end by themselves. SIGCHLD must be blocked. */
void yk_process_await_children_but(const pid_t *spared, size_t count);

/* Makes this process a subreaper, unless it has children: `exec` hands down those of a shell,
 * which are not its to end. Returns whether it did. */
bool yk_process_adopt_orphans(void);

/* As yk_process_end_children without patience, for all but these children and their descendants. */
void yk_process_kill_children_but(const pid_t *spared, size_t count);

/* Returns only if `command` cannot be executed, with the status that a shell gives for that, and
 * errno set. */
int yk_process_execute(char **command);

#endif
