#include "client/include_options.h"

#include "base/alloc.h"

#include <string.h>

static const char blanks[] = " \t\r\n\f\v";

static const struct {
    const char *flag;
    enum yk_include_option_kind kind;
} flags[] = {
    {"-I", YK_INCLUDE_OPTION_FOLDER},
    {"-include", YK_INCLUDE_OPTION_FILE},
    {"-D", YK_INCLUDE_OPTION_DEFINE},
};

/* A single quote counts only around a whole value, since folders have apostrophes. */
static size_t find_end(const char *options, size_t at, bool quoted)
{
    const char *partner = options[at] == '\'' ? strchr(options + at + 1, '\'') : NULL;
    if (partner)
        at = (size_t)(partner - options);
    for (; options[at] && (quoted || !strchr(blanks, options[at])); at++) {
        quoted ^= options[at] == '"';
        if (options[at] == '\\' && options[at + 1] == ' ')
            at++;
    }
    return at;
}

/* Returns the length of the flag that `word` starts with, or 0. */
static size_t match_flag(const char *word, enum yk_include_option_kind *kind)
{
    for (size_t i = 0; i < YK_COUNT_OF(flags); i++) {
        size_t length = strlen(flags[i].flag);
        if (strncmp(word, flags[i].flag, length) == 0) {
            *kind = flags[i].kind;
            return length;
        }
    }
    return 0;
}

static void trim_quotes(const char *options, bool opened_before, struct yk_include_option *option)
{
    if (option->start == option->end)
        return;
    char first = options[option->start], last = options[option->end - 1];
    if (opened_before && last == '"') {
        option->end--;
    } else if (option->end - option->start >= 2 && first == last && strchr("\"'", first)) {
        option->start++;
        option->end--;
    }
}

bool yk_include_option_next(const char *options, size_t *cursor, struct yk_include_option *option)
{
    for (;;) {
        size_t at = *cursor + strspn(options + *cursor, blanks);
        if (!options[at])
            return false;
        struct yk_include_option found = {0};
        bool quoted = options[at] == '"';
        size_t length = match_flag(options + at + quoted, &found.kind);
        if (length == 0) {
            *cursor = find_end(options, at, false);
            continue;
        }
        at += quoted + length;
        found.start = at + strspn(options + at, blanks);
        *cursor = found.end = find_end(options, found.start, quoted);
        trim_quotes(options, quoted, &found);
        if (found.start < found.end) {
            *option = found;
            return true;
        }
    }
}

char *yk_include_option_path(const char *options, const struct yk_include_option *option)
{
    char *path = yk_alloc(option->end - option->start + 1);
    size_t size = 0;
    for (size_t at = option->start; at < option->end; at++) {
        bool escape = options[at] == '\\' && options[at + 1] == ' ';
        if (options[at] != '"' && !escape)
            path[size++] = options[at];
    }
    return path;
}
