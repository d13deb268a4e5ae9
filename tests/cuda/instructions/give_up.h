// Ends the program when the test cannot be carried out.
#pragma once

#include <stdarg.h>
#include <stdio.h>
#include <stdlib.h>

[[noreturn]] static void give_up(const char *format, ...)
{
    va_list arguments;
    va_start(arguments, format);
    fputs("instructions: ", stderr);
    vfprintf(stderr, format, arguments);
    fputc('\n', stderr);
    va_end(arguments);
    exit(1);
}

static void *allocate_zeroed(size_t count, size_t size)
{
    void *memory = calloc(count, size);
    if (!memory)
        give_up("out of memory");
    return memory;
}

static FILE *open_file(const char *path, const char *mode)
{
    FILE *file = fopen(path, mode);
    if (!file)
        give_up("cannot open %s", path);
    return file;
}

static void close_file(FILE *file, const char *path)
{
    if (ferror(file) || fclose(file))
        give_up("cannot read or write %s", path);
}
