#include "fail.h"

#include <errno.h>
#include <stdarg.h>
#include <stdio.h>
#include <stdlib.h>

static void say_list(const char *format, va_list arguments)
{
    char text[1024];
    vsnprintf(text, sizeof text, format, arguments);
    fprintf(stderr, "%s: %s\n", program_invocation_short_name, text);
}

void say(const char *format, ...)
{
    va_list arguments;
    va_start(arguments, format);
    say_list(format, arguments);
    va_end(arguments);
}

void fail(int status, const char *format, ...)
{
    va_list arguments;
    va_start(arguments, format);
    say_list(format, arguments);
    va_end(arguments);
    exit(status);
}

void *allocate_or_fail(size_t size)
{
    void *memory = calloc(1, size);
    if (!memory)
        fail(EXIT_FAILURE, "no memory for %zu bytes", size);
    return memory;
}

void format_or_fail(char *text, size_t size, const char *format, ...)
{
    va_list arguments;
    va_start(arguments, format);
    int length = vsnprintf(text, size, format, arguments);
    va_end(arguments);
    if (length < 0 || (size_t)length >= size)
        fail(EXIT_FAILURE, "a path or an option is too long: %.60s...", text);
}

size_t multiple_or_fail(size_t unit, const char *flag, const char *text)
{
    enum { MAX_NUMBER = 1 << 30 };
    char *end = NULL;
    unsigned long long number = text ? strtoull(text, &end, 10) : 0;
    if (number == 0 || number > MAX_NUMBER || number % unit != 0 || *end)
        fail(EXIT_USAGE, "%s cannot be '%s'; give a multiple of %zu up to %d", flag,
             text ? text : "", unit, MAX_NUMBER);
    return number;
}
