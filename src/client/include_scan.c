#include "client/include_scan.h"

#include "base/alloc.h"

#include <string.h>

enum { END = -1 };

struct scanner {
    struct yk_span source;
    size_t at;
    yk_directive_visitor *visit;
    void *context;
    bool once;
    /* The directive being read, from after its #. Other lines are passed over without a copy. */
    bool keeping;
    char *line;
    size_t *offsets;
    size_t size, line_capacity, offset_capacity;
};

static bool is_blank(int byte)
{
    return byte == ' ' || byte == '\t' || byte == '\f' || byte == '\v' || byte == '\0';
}

static bool ends_line(int byte)
{
    return byte == '\n' || byte == '\r' || byte == END;
}

/* Compilers allow blanks between the backslash and the end of the line. */
static size_t skip_continuations(struct yk_span source, size_t at)
{
    while (at < source.size && source.data[at] == '\\') {
        size_t end = at + 1;
        while (end < source.size && is_blank(source.data[end]))
            end++;
        if (end == source.size || !ends_line(source.data[end]))
            break;
        bool crlf =
            source.data[end] == '\r' && end + 1 < source.size && source.data[end + 1] == '\n';
        at = end + (crlf ? 2 : 1);
    }
    return at;
}

static int peek(struct scanner *scanner)
{
    scanner->at = skip_continuations(scanner->source, scanner->at);
    return scanner->at < scanner->source.size ? scanner->source.data[scanner->at] : END;
}

/* Moves past `text` if that comes next. */
static bool accept(struct scanner *scanner, const char *text)
{
    size_t start = scanner->at;
    for (; *text; text++, scanner->at++) {
        if (peek(scanner) != *text) {
            scanner->at = start;
            return false;
        }
    }
    return true;
}

static void keep(struct scanner *scanner, int byte, size_t offset)
{
    if (!scanner->keeping)
        return;
    size_t needed = scanner->size + 1;
    scanner->line = yk_grow(scanner->line, &scanner->line_capacity, needed, 1);
    scanner->offsets = yk_grow(scanner->offsets, &scanner->offset_capacity, needed, sizeof(size_t));
    scanner->line[scanner->size] = (char)byte;
    scanner->offsets[scanner->size++] = offset;
}

/* Moves past the next byte, which is not the end, and returns it. */
static int take(struct scanner *scanner)
{
    int byte = peek(scanner);
    keep(scanner, byte, scanner->at++);
    return byte;
}

static bool skip_comment(struct scanner *scanner)
{
    if (accept(scanner, "//")) {
        while (!ends_line(peek(scanner)))
            scanner->at++;
        return true;
    }
    if (!accept(scanner, "/*"))
        return false;
    while (peek(scanner) != END && !accept(scanner, "*/"))
        scanner->at++;
    return true;
}

/* A quote without its partner, as in prose under #if 0, reaches to the end of the line. */
static void take_quoted(struct scanner *scanner, int closer)
{
    take(scanner);
    while (!ends_line(peek(scanner))) {
        int byte = take(scanner);
        if (byte == closer)
            return;
        if (byte == '\\' && !ends_line(peek(scanner)))
            take(scanner);
    }
}

static bool line_ends_with(const struct scanner *scanner, size_t end, const char *text)
{
    size_t size = strlen(text);
    return end >= size && memcmp(scanner->line + end - size, text, size) == 0;
}

/* Two slashes inside <a//b.h> start no comment. */
static bool expects_file_name(const struct scanner *scanner)
{
    size_t end = scanner->size;
    while (end > 0 && (scanner->line[end - 1] == ' ' || scanner->line[end - 1] == '('))
        end--;
    return line_ends_with(scanner, end, "include") || line_ends_with(scanner, end, "include_next");
}

static void read_line(struct scanner *scanner)
{
    do {
        while (is_blank(peek(scanner)))
            scanner->at++;
    } while (skip_comment(scanner));
    scanner->size = 0;
    scanner->keeping = accept(scanner, "#") || accept(scanner, "%:") || accept(scanner, "?\?=");
    for (int byte = peek(scanner); !ends_line(byte); byte = peek(scanner)) {
        size_t start = scanner->at;
        if (byte == '/' && skip_comment(scanner))
            keep(scanner, ' ', start);
        else if (byte == '"' || byte == '\'')
            take_quoted(scanner, byte);
        else if (byte == '<' && expects_file_name(scanner))
            take_quoted(scanner, '>');
        else
            keep(scanner, is_blank(byte) ? ' ' : byte, scanner->at++);
    }
    scanner->at++;
}

static size_t skip_spaces(const struct scanner *scanner, size_t at)
{
    while (at < scanner->size && scanner->line[at] == ' ')
        at++;
    return at;
}

static size_t skip_word(const struct scanner *scanner, size_t at)
{
    while (at < scanner->size && yk_include_is_word(scanner->line[at]))
        at++;
    return at;
}

static bool word_is(const struct scanner *scanner, size_t at, const char *word)
{
    size_t size = skip_word(scanner, at) - at;
    return size == strlen(word) && memcmp(scanner->line + at, word, size) == 0;
}

static void report(const struct scanner *scanner, struct yk_directive directive, size_t start,
                   size_t end)
{
    if (start >= end)
        return;
    directive.text = scanner->line + start;
    directive.offsets = scanner->offsets + start;
    directive.size = end - start;
    scanner->visit(scanner->context, &directive);
}

static void report_operand(const struct scanner *scanner, size_t start, size_t end, bool next)
{
    start = skip_spaces(scanner, start);
    if (start >= end)
        return;
    struct yk_directive directive = {.kind = YK_DIRECTIVE_COMPUTED, .next = next};
    char opener = scanner->line[start];
    if (opener != '"' && opener != '<') {
        report(scanner, directive, start, end);
        return;
    }
    directive.kind = YK_DIRECTIVE_LITERAL;
    directive.angled = opener == '<';
    const char *name = scanner->line + start + 1;
    const char *closer = memchr(name, directive.angled ? '>' : '"', end - start - 1);
    if (closer && !memchr(name, '\0', (size_t)(closer - name)))
        report(scanner, directive, start + 1, (size_t)(closer - scanner->line));
}

static size_t find_closing_bracket(const struct scanner *scanner, size_t opener)
{
    size_t depth = 0;
    bool quoted = false;
    for (size_t at = opener; at < scanner->size; at++) {
        char byte = scanner->line[at];
        quoted ^= byte == '"';
        if (!quoted && byte == '(')
            depth++;
        if (!quoted && byte == ')' && --depth == 0)
            return at;
    }
    return scanner->size;
}

static void report_has_includes(const struct scanner *scanner, size_t at)
{
    while (at < scanner->size) {
        bool next = word_is(scanner, at, "__has_include_next");
        bool asks = next || word_is(scanner, at, "__has_include");
        at = skip_spaces(scanner, YK_MAX(skip_word(scanner, at), at + 1));
        if (asks && at < scanner->size && scanner->line[at] == '(') {
            size_t end = find_closing_bracket(scanner, at);
            report_operand(scanner, at + 1, end, next);
            at = end;
        }
    }
}

static void report_directive(struct scanner *scanner)
{
    size_t name = skip_spaces(scanner, 0);
    size_t rest = skip_spaces(scanner, skip_word(scanner, name));
    bool next = word_is(scanner, name, "include_next");
    if (next || word_is(scanner, name, "include") || word_is(scanner, name, "import")) {
        report_operand(scanner, rest, scanner->size, next);
    } else if (word_is(scanner, name, "define")) {
        report(scanner, (struct yk_directive){.kind = YK_DIRECTIVE_DEFINE}, rest, scanner->size);
        report_has_includes(scanner, rest);
    } else if (word_is(scanner, name, "if") || word_is(scanner, name, "elif")) {
        report_has_includes(scanner, rest);
    } else if (word_is(scanner, name, "pragma") && word_is(scanner, rest, "once")) {
        scanner->once = true;
    }
}

static size_t skip_byte_order_mark(struct yk_span source)
{
    return source.size >= 3 && memcmp(source.data, "\xef\xbb\xbf", 3) == 0 ? 3 : 0;
}

bool yk_include_scan(struct yk_span source, yk_directive_visitor *visit, void *context)
{
    struct scanner scanner = {.source = source, .visit = visit, .context = context};
    scanner.at = skip_byte_order_mark(source);
    while (scanner.at < source.size) {
        read_line(&scanner);
        if (scanner.size > 0)
            report_directive(&scanner);
    }
    free(scanner.line);
    free(scanner.offsets);
    return scanner.once;
}

void yk_include_scan_lines(struct yk_span source, void (*visit)(void *context, const char *line),
                           void *context)
{
    struct scanner scanner = {.source = source, .at = skip_byte_order_mark(source)};
    while (scanner.at < source.size) {
        read_line(&scanner);
        if (scanner.size == 0)
            continue;
        keep(&scanner, '\0', scanner.at);
        visit(context, scanner.line);
    }
    free(scanner.line);
    free(scanner.offsets);
}
