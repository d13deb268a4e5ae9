#include "front/openmp/text/source.h"

#include "base/alloc.h"
#include "base/text.h"

enum { DEEPEST_INCLUDE = 256 };

struct reader {
    struct yk_source *source;
    struct yk_writer text;
    struct yk_line next;
    bool is_system[DEEPEST_INCLUDE];
    size_t depth;
    bool has_marker; /* since the last line */
};

static const char *line_text(const struct reader *reader, const struct yk_line *line)
{
    const char *start = yk_writer_text(&reader->text) + line->start;
    return start + strspn(start, " \t");
}

static void read_marker(struct reader *reader, const char *line, const char *end)
{
    const char *open = memchr(line, '"', (size_t)(end - line)), *close = end;
    while (open && *--close != '"')
        continue;
    if (!open || close == open)
        return;
    const char *flags = yk_cc_trimmed(close + 1, end), *file = yk_cc_trimmed(open, close + 1);
    struct yk_source *source = reader->source;
    if (yk_cc_is_among("1", flags) && ++reader->depth < DEEPEST_INCLUDE) {
        reader->is_system[reader->depth] = yk_cc_is_among("3", flags);
        if (source->line_count && reader->is_system[reader->depth] && !reader->next.is_system)
            source->lines[source->line_count - 1].opens_system = true;
    } else if (yk_cc_is_among("2", flags) && reader->depth) {
        reader->depth--;
    }
    reader->next = (struct yk_line){
        .number = strtoul(line + 1, NULL, 10),
        .file = yk_cc_equal(file, reader->next.file) ? reader->next.file : file,
        .is_system = reader->is_system[YK_MIN(reader->depth, DEEPEST_INCLUDE - 1)]};
    reader->has_marker = true;
}

/* GCC breaks a line around each macro from a system header. */
static bool continues_line(const struct reader *reader, const char *line)
{
    const struct yk_source *source = reader->source;
    const struct yk_line *last = source->line_count ? &source->lines[source->line_count - 1] : NULL;
    return last && reader->has_marker && last->number == reader->next.number &&
           last->file == reader->next.file && *line_text(reader, last) != '#' && *line != '#';
}

static void read_line(struct reader *reader, const char *line, const char *end)
{
    struct yk_source *source = reader->source;
    const char *first = line + strspn(line, " \t");
    if (first == end) {
        /* Blank lines are made again from the numbers. */
    } else if (continues_line(reader, first)) {
        reader->text.text[reader->text.size - 1] = ' ';
        yk_writer_add(&reader->text, "%s\n", yk_cc_trimmed(first, end));
    } else {
        reader->next.start = reader->text.size;
        source->lines[source->line_count++] = reader->next;
        yk_writer_put(&reader->text, line, (size_t)(end - line));
        yk_writer_put(&reader->text, "\n", 1);
    }
    reader->has_marker &= first == end;
    reader->next.number++;
}

static size_t end_of(const struct yk_source *source, size_t line)
{
    return line + 1 < source->line_count ? source->lines[line + 1].start : source->size;
}

static void find_directives(struct yk_source *source)
{
    char *parsed = memcpy(yk_cc_take(source->size + 1, 1), source->text, source->size);
    struct yk_directive **link = &source->directives;
    source->parsed = parsed;
    for (size_t i = 0; i < source->line_count; i++) {
        size_t start = source->lines[i].start, end = end_of(source, i) - 1;
        if (parsed[start + strspn(parsed + start, " \t")] != '#')
            continue;
        const char *line = yk_cc_trimmed(strchr(parsed + start, '#') + 1, parsed + end);
        bool is_pragma = yk_cc_starts(line, "pragma");
        if (is_pragma && (*link = yk_directive_parse(line + strlen("pragma")))) {
            (*link)->start = start;
            (*link)->end = end;
            link = &(*link)->next;
        }
        /* Of all others, only this one changes what the text means. */
        if (!yk_cc_starts(line, "pragma pack"))
            memset(parsed + start, ' ', end - start);
    }
    for (struct yk_directive *it = source->directives; it; it = it->next)
        it->statement = yk_source_next_token(source, it->end);
}

void yk_source_read(struct yk_source *source, const char *preprocessed)
{
    size_t most_lines = 1;
    for (const char *at = preprocessed; *at; at++)
        most_lines += *at == '\n';
    *source = (struct yk_source){.lines = yk_cc_take(most_lines, sizeof *source->lines)};
    struct reader reader = {.source = source, .next = {.number = 1, .file = "\"\""}};
    source->lines[0] = reader.next;
    for (const char *line = preprocessed, *end; *line; line = *end ? end + 1 : end) {
        end = strchrnul(line, '\n');
        if (line[0] == '#' && line[1] == ' ' && line[2] >= '0' && line[2] <= '9')
            read_marker(&reader, line, end);
        else
            read_line(&reader, line, end);
    }
    source->text = yk_writer_text(&reader.text);
    source->size = reader.text.size;
    find_directives(source);
}

const struct yk_line *yk_source_line(const struct yk_source *source, size_t offset)
{
    size_t low = 0, high = source->line_count;
    while (high - low > 1) {
        size_t middle = low + (high - low) / 2;
        *(source->lines[middle].start <= offset ? &low : &high) = middle;
    }
    return &source->lines[low];
}

const char *yk_source_place(const struct yk_source *source, size_t offset)
{
    const struct yk_line *line = yk_source_line(source, offset);
    struct yk_writer place = {0};
    for (const char *at = line->file + 1; at[1]; at++) {
        at += *at == '\\' && at[2];
        yk_writer_put(&place, at, 1);
    }
    yk_writer_add(&place, ":%zu", line->number);
    return yk_writer_text(&place);
}

size_t yk_source_next_token(const struct yk_source *source, size_t offset)
{
    const char *at = source->parsed + offset;
    while (*(at += strspn(at, YK_TEXT_SPACES)) == '#')
        at = strchrnul(at, '\n');
    return (size_t)(at - source->parsed);
}

/* Room doubles at each power of two. */
void yk_source_replace(struct yk_source *source, size_t start, size_t end, const char *text)
{
    size_t count = source->edit_count++;
    if ((count & (count - 1)) == 0) {
        struct yk_edit *edits = yk_cc_take(2 * count + 1, sizeof *edits);
        source->edits = count ? memcpy(edits, source->edits, count * sizeof *edits) : edits;
    }
    source->edits[count] = (struct yk_edit){start, end, count, text};
}

/* ---- Writing ---- */

static int compare_edits(const void *left, const void *right)
{
    const struct yk_edit *a = left, *b = right;
    if (a->start != b->start)
        return a->start < b->start ? -1 : 1;
    return a->order < b->order ? -1 : a->order > b->order;
}

/* The headers may show more under a feature macro, such as _GNU_SOURCE. */
static bool is_shown(const struct yk_line *line, const char *text, bool is_for_reader)
{
    text += strspn(text, " \t");
    if (is_for_reader && line->is_system)
        return false;
    if (yk_cc_starts(text, "#include"))
        return line->opens_system;
    if (!yk_cc_starts(text, "#define") && !yk_cc_starts(text, "#undef"))
        return true;
    const char *name_end = text + strlen("#define ") + strcspn(text + strlen("#define "), " (\n");
    return yk_cc_starts(text, "#define _") && yk_cc_starts(name_end - strlen("_SOURCE"), "_SOURCE");
}

static void mark_line(struct yk_writer *out, const struct yk_line *line)
{
    bool is_within_line = out->size && out->text[out->size - 1] != '\n';
    yk_writer_add(out, "%s# %zu %s%s\n", is_within_line ? "\n" : "", line->number, line->file,
                  line->is_system ? " 3" : "");
}

const char *yk_source_write(struct yk_source *source, bool is_for_reader)
{
    struct yk_writer out = {0};
    if (source->edit_count)
        qsort(source->edits, source->edit_count, sizeof *source->edits, compare_edits);
    yk_writer_add(&out, "%s", yk_writer_text(&source->prologue));
    const struct yk_line *previous = NULL;
    for (size_t i = 0, edit = 0; i < source->line_count; i++) {
        const struct yk_line *line = &source->lines[i];
        size_t at = line->start, end = end_of(source, i);
        bool shows = is_shown(line, source->text + at, is_for_reader);
        bool follows =
            previous && previous->file == line->file && previous->number + 1 == line->number;
        if (shows && !follows && is_for_reader)
            yk_writer_add(&out, "\n");
        else if (shows && !follows)
            mark_line(&out, line);
        for (; edit < source->edit_count && source->edits[edit].start < end; edit++) {
            const struct yk_edit *change = &source->edits[edit];
            if (shows) {
                yk_writer_add(&out, "%.*s%s", (int)(change->start - at), source->text + at,
                              change->text);
                if (!is_for_reader && strchr(change->text, '\n'))
                    mark_line(&out, line);
            }
            at = change->end;
        }
        if (shows) {
            yk_writer_put(&out, source->text + at, end - at);
            previous = line;
        }
    }
    yk_writer_add(&out, "%s", yk_writer_text(&source->epilogue));
    return yk_writer_text(&out);
}
