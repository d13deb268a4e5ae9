#include "study/writing.h"

#include <stdarg.h>
#include <stdio.h>

__attribute__((format(printf, 2, 0))) static void write_list(struct yk_bytes *text,
                                                             const char *format, va_list arguments)
{
    va_list again;
    va_copy(again, arguments);
    int size = vsnprintf(NULL, 0, format, arguments);
    if (size > 0) {
        vsnprintf((char *)yk_bytes_reserve(text, (size_t)size + 1), (size_t)size + 1, format,
                  again);
        text->end += (size_t)size;
    }
    va_end(again);
}

void yk_write(struct yk_bytes *text, const char *format, ...)
{
    va_list arguments;
    va_start(arguments, format);
    write_list(text, format, arguments);
    va_end(arguments);
}

struct yk_span yk_write_end(struct yk_bytes *text, struct yk_arena *arena)
{
    struct yk_span copy = yk_arena_copy(arena, yk_bytes_span(text));
    yk_bytes_free(text);
    return copy;
}

const char *yk_write_string(struct yk_arena *arena, const char *format, ...)
{
    struct yk_bytes text = {0};
    va_list arguments;
    va_start(arguments, format);
    write_list(&text, format, arguments);
    va_end(arguments);
    return (const char *)yk_write_end(&text, arena).data;
}
