#include "front/openmp/text/strings.h"

#include "base/arena.h"
#include "base/text.h"

#include <stdarg.h>
#include <stdio.h>

static struct yk_arena arena;

void *yk_cc_take(size_t count, size_t size)
{
    return yk_arena_take(&arena, count, size);
}

void yk_cc_release(void)
{
    yk_arena_free(&arena);
}

static char *make_room(struct yk_writer *writer, size_t size)
{
    if (writer->size + size >= writer->capacity) {
        writer->capacity = 2 * writer->size + size + 1;
        writer->text =
            memcpy(yk_cc_take(writer->capacity, 1), yk_writer_text(writer), writer->size);
    }
    writer->size += size;
    return writer->text + writer->size - size;
}

static void add_formatted(struct yk_writer *writer, const char *format, va_list arguments)
{
    va_list again;
    va_copy(again, arguments);
    int measured = vsnprintf(NULL, 0, format, arguments);
    size_t size = measured > 0 ? (size_t)measured : 0;
    vsnprintf(make_room(writer, size), size + 1, format, again);
    va_end(again);
}

void yk_writer_put(struct yk_writer *writer, const char *bytes, size_t size)
{
    memcpy(make_room(writer, size), bytes, size);
}

void yk_writer_add(struct yk_writer *writer, const char *format, ...)
{
    va_list arguments;
    va_start(arguments, format);
    add_formatted(writer, format, arguments);
    va_end(arguments);
}

const char *yk_cc_format(const char *format, ...)
{
    struct yk_writer writer = {0};
    va_list arguments;
    va_start(arguments, format);
    add_formatted(&writer, format, arguments);
    va_end(arguments);
    return yk_writer_text(&writer);
}

const char *yk_cc_trimmed(const char *start, const char *end)
{
    while (start < end && yk_text_is_space(*start))
        start++;
    while (start < end && yk_text_is_space(end[-1]))
        end--;
    size_t size = start < end ? (size_t)(end - start) : 0;
    return memcpy(yk_cc_take(size + 1, 1), start, size);
}

const char *yk_cc_quoted(const char *text)
{
    struct yk_writer quoted = {0};
    yk_writer_add(&quoted, "\"");
    for (; *text; text++) {
        if (*text == '\n')
            yk_writer_add(&quoted, text[1] ? "\\n\"\n    \"" : "\\n");
        else if (*text == '"' || *text == '\\' ||
                 (*text == '?' && quoted.text[quoted.size - 1] == '?')) /* no trigraph */
            yk_writer_add(&quoted, "\\%c", *text);
        else if (*text < ' ' || *text > '~')
            yk_writer_add(&quoted, "\\%03o", (unsigned char)*text);
        else
            yk_writer_put(&quoted, text, 1);
    }
    yk_writer_add(&quoted, "\"");
    return yk_writer_text(&quoted);
}

bool yk_cc_is_among(const char *word, const char *words)
{
    size_t length = strlen(word);
    for (const char *at = words; length && (at = strstr(at, word)); at++)
        if ((at == words || at[-1] == ' ') && (at[length] == ' ' || !at[length]))
            return true;
    return false;
}

/* Room doubles at each power of two. */
void yk_strings_add(struct yk_strings *list, const char *item)
{
    if ((list->count & (list->count - 1)) == 0) {
        const char **items = yk_cc_take(2 * list->count + 2, sizeof *items);
        for (size_t i = 0; i < list->count; i++)
            items[i] = list->items[i];
        list->items = items;
    }
    list->items[list->count++] = item;
}

bool yk_strings_have(const struct yk_strings *list, const char *item)
{
    for (size_t i = 0; i < list->count; i++)
        if (yk_cc_equal(list->items[i], item))
            return true;
    return false;
}
