#include "cli/finding.h"

#include "cli/command.h"
#include "cli/display.h"

#include <errno.h>
#include <stdarg.h>
#include <stdlib.h>
#include <string.h>
#include <unistd.h>

static const char *const labels[YK_FINDING_KINDS] = {"ok       ", "warning  ", "problem  "};

static size_t counts[YK_FINDING_KINDS];

/* Past the C library's buffer, which a child would inherit and a driver may have written to. */
static void put(enum yk_verdict verdict, const char *text)
{
    char clean[1024];
    yk_display_clean(yk_span_of_text(text), clean, sizeof clean);
    dprintf(STDOUT_FILENO, "%s%s\n", labels[verdict], clean);
    counts[verdict]++;
}

void yk_finding_report(enum yk_verdict verdict, const char *topic, const char *format, ...)
{
    char text[1024];
    size_t start = (size_t)snprintf(text, sizeof text, "%-6.16s  ", topic);
    va_list arguments;
    va_start(arguments, format);
    vsnprintf(text + start, sizeof text - start, format, arguments);
    va_end(arguments);
    put(verdict, text);
}

bool yk_finding_relay(const char *line, enum yk_verdict *verdict)
{
    for (enum yk_verdict kind = 0; kind < YK_FINDING_KINDS; kind++) {
        size_t length = strlen(labels[kind]);
        if (strncmp(line, labels[kind], length) == 0) {
            put(kind, line + length);
            *verdict = kind;
            return true;
        }
    }
    return false;
}

int yk_finding_sum_up(void)
{
    size_t problems = counts[YK_FINDING_PROBLEM], warnings = counts[YK_FINDING_WARNING];
    if (dprintf(STDOUT_FILENO, "%zu problem%s, %zu warning%s\n", problems,
                yk_display_plural(problems), warnings, yk_display_plural(warnings)) < 0)
        return yk_command_fail(YK_EXIT_FAILURE, "cannot write the output: %s; send it elsewhere",
                               strerror(errno));
    return problems ? YK_EXIT_FAILURE : EXIT_SUCCESS;
}
