#include "base/alloc.h"

#include "base/status.h"

#include <stdarg.h>
#include <stdio.h>
#include <string.h>

static void *or_abort(void *memory)
{
    if (!memory) {
        yk_warn("out of memory");
        abort();
    }
    return memory;
}

void *yk_alloc(size_t size)
{
    /* glibc's calloc passes by the per-thread cache, which makes it slower on the hot paths. */
    void *memory = or_abort(malloc(size ? size : 1));
    explicit_bzero(memory, size);
    return memory;
}

void *yk_alloc_unzeroed(size_t size)
{
    return or_abort(malloc(size ? size : 1));
}

void *yk_alloc_array(size_t count, size_t size)
{
    return or_abort(calloc(count ? count : 1, size));
}

void *yk_duplicate(const void *bytes, size_t size)
{
    char *copy = or_abort(malloc(size + 1));
    if (size)
        memcpy(copy, bytes, size);
    copy[size] = '\0';
    return copy;
}

char *yk_duplicate_text(const char *text)
{
    return yk_duplicate(text, strlen(text));
}

char *yk_format(const char *format, ...)
{
    char *text = NULL;
    va_list arguments;
    va_start(arguments, format);
    int length = vasprintf(&text, format, arguments);
    va_end(arguments);
    return or_abort(length < 0 ? NULL : text);
}

void *yk_grow(void *array, size_t *capacity, size_t needed, size_t item_size)
{
    if (array && needed <= *capacity)
        return array;
    size_t grown = YK_MAX(*capacity * 2, needed);
    *capacity = YK_MAX(grown, 4);
    return or_abort(reallocarray(array, *capacity, item_size));
}
