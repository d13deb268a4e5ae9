/* The scanner and the option splitter on any bytes. Edits rely on the positions they report. */
#include "base/alloc.h"
#include "client/include_options.h"
#include "client/include_scan.h"

#include <string.h>

static void require(bool condition)
{
    if (!condition)
        abort();
}

static void check_directive(void *context, const struct yk_directive *directive)
{
    const struct yk_span *source = context;
    require(directive->size > 0);
    for (size_t i = 0; i < directive->size; i++) {
        size_t offset = directive->offsets[i];
        require(offset < source->size && (i == 0 || offset > directive->offsets[i - 1]));
        require(directive->text[i] == ' ' || directive->text[i] == (char)source->data[offset]);
    }
}

static void check_options(const char *options)
{
    struct yk_include_option option;
    size_t length = strlen(options), before = 0;
    for (size_t cursor = 0; yk_include_option_next(options, &cursor, &option); before = cursor) {
        require(before < option.start && option.start < option.end);
        require(option.end <= cursor && cursor <= length);
        free(yk_include_option_path(options, &option));
    }
}

int LLVMFuzzerTestOneInput(const uint8_t *data, size_t size)
{
    /* Short runs would seldom find these words by chance. */
    static const char *const starts[] = {"", "#include ", "#define ", "#if __has_include("};
    for (size_t i = 0; i < YK_COUNT_OF(starts); i++) {
        size_t length = strlen(starts[i]);
        uint8_t *text = yk_alloc(length + size);
        memcpy(text, starts[i], length);
        if (size > 0)
            memcpy(text + length, data, size);
        struct yk_span source = {text, length + size};
        yk_include_scan(source, check_directive, &source);
        free(text);
    }
    char *options = yk_duplicate(data, size);
    check_options(options);
    free(options);
    return 0;
}
