/* A check that may crash or hang, and so runs in a child. The child reports findings as usual, and
 * announces its steps, so that the doctor can say in which one it died or fell silent. */
#ifndef YK_CLI_TRIAL_H
#define YK_CLI_TRIAL_H

#include "cli/finding.h"

#include "base/status.h"

#include <signal.h>

struct yk_trial {
    /* Runs in the child. Returns 0, or else has said why on standard error. */
    int (*body)(void *subject);
    void *subject;
    size_t subject_size; /* so many of its bytes come back from the child */

    /* For the finding if the child does not end well, until it announces another step. */
    enum yk_verdict verdict;
    const char *topic, *step, *cure;
};

/* Reads the time limit of a step from the environment. */
yk_status yk_trial_read_limit(struct yk_error *error);

/* Returns whether the child ended well. A signal that ends the doctor ends the child first. */
bool yk_trial_run(const struct yk_trial *trial);

/* For the child and the programs that it runs. The step is a noun, such as "the test of X". */
void yk_trial_announce(const char *topic, const char *cure, const char *step_format, ...)
    __attribute__((format(printf, 3, 4)));

/* Holds back the signals that end the doctor, for a caller that has something to remove after a
 * trial. They still cut the trial short. Set the mask to `before` afterwards. */
void yk_trial_hold_signals(sigset_t *before);

#endif
