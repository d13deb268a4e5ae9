/* The lines of `yoke doctor`: a verdict, a topic, and "cause; cure" unless all is well. */
#ifndef YK_CLI_FINDING_H
#define YK_CLI_FINDING_H

#include <stdbool.h>

enum yk_verdict { YK_FINDING_OK, YK_FINDING_WARNING, YK_FINDING_PROBLEM, YK_FINDING_KINDS };

/* Writes one line to standard output at once, whatever the text in it holds, and counts it. */
void yk_finding_report(enum yk_verdict verdict, const char *topic, const char *format, ...)
    __attribute__((format(printf, 3, 4)));

/* Reports a line that another process wrote, if it is a finding, and returns whether it was. */
bool yk_finding_relay(const char *line, enum yk_verdict *verdict);

/* Writes the last line, and returns the exit status. */
int yk_finding_sum_up(void);

#endif
