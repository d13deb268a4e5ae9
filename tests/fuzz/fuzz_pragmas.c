/* All that `yoke cc` reads without clang: directives, line markers, trailers and command lines. */
#include "front/openmp/text/command_line.h"
#include "front/openmp/text/source.h"
#include "front/openmp/text/trailer.h"

#include "base/alloc.h"

static void read_directive(const struct yk_directive *directive)
{
    for (const struct yk_clause *clause = directive->clauses; clause; clause = clause->next) {
        struct yk_strings items = yk_operands_of(clause).items;
        for (size_t i = 0; i < items.count; i++)
            if (!yk_cc_starts(items.items[i], yk_section_of(items.items[i]).variable))
                abort();
    }
}

static void read_source(const char *text)
{
    struct yk_source source;
    yk_source_read(&source, yk_cc_format("# 1 \"a.c\"\n#pragma omp target map(%s", text));
    for (const struct yk_directive *it = source.directives; it; it = it->next) {
        if (it->start > it->end || it->end > it->statement || it->statement > source.size)
            abort();
        read_directive(it);
        yk_source_replace(&source, it->start, it->end, yk_source_place(&source, it->start));
    }
    yk_source_write(&source, false);
    yk_source_write(&source, true);
}

/* Without response files, which would lead to whatever this machine has. */
static void read_words(char *text)
{
    struct yk_trailer trailer = {.path = "", .preprocessed = ""}, again;
    for (char *word; (word = strsep(&text, " @"));)
        yk_strings_add(&trailer.flags, word);
    struct yk_command_line line;
    yk_command_line_read((char *const *)trailer.flags.items, &line, NULL);
    if (!yk_trailer_decode(yk_trailer_encode(&trailer), &again) ||
        again.flags.count != trailer.flags.count)
        abort();
}

int LLVMFuzzerTestOneInput(const uint8_t *data, size_t size)
{
    char *text = yk_duplicate(data, size);
    read_source(text);
    read_words(text);
    yk_trailer_decode((struct yk_span){data, size}, &(struct yk_trailer){0});
    free(text);
    yk_cc_release();
    return 0;
}
