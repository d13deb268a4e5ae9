#include "base/text.h"

#include "base/alloc.h"

#include <errno.h>
#include <fcntl.h>
#include <iconv.h>
#include <stdarg.h>
#include <stdio.h>
#include <string.h>
#include <unistd.h>

#define BYTE_ORDER_MARK "\xef\xbb\xbf"
#define NO_BREAK_SPACE "\xc2\xa0"

enum { PIECE_SIZE = 16384 };

char yk_text_lower(char letter)
{
    return (char)(letter >= 'A' && letter <= 'Z' ? letter - 'A' + 'a' : letter);
}

bool yk_text_is_space(char letter)
{
    return letter && strchr(YK_TEXT_SPACES, letter);
}

bool yk_text_is_number(const char *text)
{
    return *text && text[strspn(text, YK_TEXT_DIGITS)] == '\0';
}

static int fold(char letter)
{
    return letter == '_' ? '-' : yk_text_lower(letter);
}

bool yk_text_is_name(const char *text, const char *name)
{
    for (; *text && fold(*text) == fold(*name); text++)
        name++;
    return !*text && !*name;
}

char *yk_text_trim(char *text)
{
    text += strspn(text, YK_TEXT_SPACES);
    for (char *end = text + strlen(text); end > text && yk_text_is_space(end[-1]);)
        *--end = '\0';
    return text;
}

/* ---- Files ---- */

/* The end of a path says more than its start. */
static struct yk_text named_after(const char *path)
{
    struct yk_text text = {0};
    size_t size = strlen(path), room = sizeof text.name - sizeof "...";
    snprintf(text.name, sizeof text.name, "%s%s", size > room ? "..." : "",
             path + size - YK_MIN(size, room));
    return text;
}

/* Returns 0 or an errno. Stops soon after `most` bytes, for the file may have no end. */
static int read_bytes(const char *path, size_t most, struct yk_bytes *bytes)
{
    int file = open(path, O_RDONLY | O_CLOEXEC | O_NOCTTY);
    if (file < 0)
        return errno;
    int failure = 0;
    for (ssize_t size = 1; size && !failure && yk_bytes_size(bytes) <= most;) {
        size = read(file, yk_bytes_reserve(bytes, PIECE_SIZE), PIECE_SIZE);
        if (size >= 0)
            bytes->end += (size_t)size;
        else if (errno != EINTR)
            failure = errno;
    }
    close(file);
    return failure;
}

yk_status yk_text_read(const char *path, const char *kind, size_t most_mib, struct yk_text *text,
                       struct yk_error *error)
{
    struct yk_text named = named_after(path);
    struct yk_bytes bytes = {0};
    int failure = read_bytes(path, most_mib << 20, &bytes);
    yk_status status;
    if (failure)
        status = YK_FAIL(error, YK_ERR_INVALID, "cannot read the %s %s: %s; %s", kind, named.name,
                         strerror(failure),
                         failure == EISDIR   ? "name a file"
                         : failure == EACCES ? "check its permissions"
                                             : "check the path");
    else if (yk_bytes_size(&bytes) > most_mib << 20)
        status = YK_FAIL(error, YK_ERR_INVALID,
                         "%s is over %zu MiB, which is too large for a %s; check the path",
                         named.name, most_mib, kind);
    else
        status = yk_text_decode(path, yk_bytes_span(&bytes), text, error);
    yk_bytes_free(&bytes);
    return status;
}

static bool is_utf16(struct yk_span bytes)
{
    return bytes.data && bytes.size >= 2 &&
           (memcmp(bytes.data, "\xff\xfe", 2) == 0 || memcmp(bytes.data, "\xfe\xff", 2) == 0);
}

/* Returns NULL if the bytes are not what their mark claims. */
static char *convert_utf16(struct yk_span bytes, size_t *size)
{
    iconv_t converter = iconv_open("UTF-8", "UTF-16");
    if ((intptr_t)converter == -1)
        return NULL;
    size_t room = 2 * bytes.size;
    char *converted = yk_alloc(room + 1), *from = (char *)bytes.data, *to = converted;
    bool is_whole = iconv(converter, &from, &bytes.size, &to, &room) != (size_t)-1;
    iconv_close(converter);
    if (!is_whole) {
        free(converted);
        return NULL;
    }
    *size = (size_t)(to - converted);
    return converted;
}

yk_status yk_text_decode(const char *path, struct yk_span bytes, struct yk_text *text,
                         struct yk_error *error)
{
    struct yk_text decoded = named_after(path);
    size_t size = bytes.size;
    decoded.memory = is_utf16(bytes) ? convert_utf16(bytes, &size) : yk_duplicate(bytes.data, size);
    if (!decoded.memory || strlen(decoded.memory) != size) {
        free(decoded.memory);
        return YK_FAIL(error, YK_ERR_INVALID,
                       "%s is not text in UTF-8, or in UTF-16 with a byte order mark; "
                       "save it as UTF-8",
                       decoded.name);
    }
    decoded.rest = decoded.memory;
    *text = decoded;
    return YK_OK;
}

/* Text that was copied from a web page has them, and no message could show the difference. */
static void replace_no_break_spaces(char *line)
{
    char *to = line;
    for (const char *from = line; *from; from++) {
        if (strncmp(from, NO_BREAK_SPACE, strlen(NO_BREAK_SPACE)) == 0) {
            *to++ = ' ';
            from++;
        } else {
            *to++ = *from;
        }
    }
    *to = '\0';
}

char *yk_text_next_line(struct yk_text *text)
{
    char *line = text->rest;
    if (!*line)
        return NULL;
    char *end = line + strcspn(line, "\r\n");
    text->rest = end + (end[0] == '\r' && end[1] == '\n' ? 2 : end[0] != '\0');
    *end = '\0';
    text->line++;
    /* On any line, because files get joined with cat. */
    while (strncmp(line, BYTE_ORDER_MARK, strlen(BYTE_ORDER_MARK)) == 0)
        line += strlen(BYTE_ORDER_MARK);
    replace_no_break_spaces(line);
    return yk_text_trim(line);
}

void yk_text_blame(const struct yk_text *text, struct yk_error *error, const char *format, ...)
{
    char message[sizeof error->text];
    va_list arguments;
    va_start(arguments, format);
    vsnprintf(message, sizeof message, format, arguments);
    va_end(arguments);
    yk_error_set(error, "%s:%zu: %s", text->name, text->line, message);
}

void yk_text_free(struct yk_text *text)
{
    free(text->memory);
    *text = (struct yk_text){0};
}
