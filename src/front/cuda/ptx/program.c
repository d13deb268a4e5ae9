/* Puts before the kernels those helpers that they use, so that one without `double` needs none. */
#include "front/cuda/ptx/translate.h"

#include "base/alloc.h"

#include "helpers.cl.h"

#include <string.h>

static void prepend(struct yk_bytes *text, const char *part, size_t size)
{
    struct yk_bytes longer = {0};
    yk_bytes_append(&longer, part, size);
    yk_bytes_append(&longer, yk_bytes_data(text), yk_bytes_size(text));
    yk_bytes_free(text);
    *text = longer;
}

static bool mentions(const struct yk_bytes *text, const char *name, size_t length)
{
    return memmem(yk_bytes_data(text), yk_bytes_size(text), name, length);
}

static void prepend_if(struct yk_bytes *text, const char *name, const char *line)
{
    if (mentions(text, name, strlen(name)))
        prepend(text, line, strlen(line));
}

/* A helper is a paragraph, whose name is its first word that begins with yk_. It uses only those
 * before. */
static void prepend_helpers(struct yk_bytes *text, const char *paragraph)
{
    const char *gap = strstr(paragraph, "\n\n");
    if (gap)
        prepend_helpers(text, gap + 2);
    const char *end = gap ? gap + 2 : paragraph + strlen(paragraph),
               *name = strstr(paragraph, "yk_");
    if (name && name < end && mentions(text, name, strcspn(name, "(") + 1))
        prepend(text, paragraph, (size_t)(end - paragraph));
}

char *yk_ptx_make_program(struct yk_span kernels)
{
    static const char *const TYPES[] = {"char", "uchar", "short", "ushort", "int",
                                        "uint", "long",  "ulong", "float",  "double"};
    static const char *const WIDTHS[] = {"", "2", "4"};
    struct yk_bytes text = {0};
    yk_bytes_append(&text, kernels.data, kernels.size);
    yk_bytes_append(&text, "\n", 1);
    prepend_helpers(&text, SOURCE);
    for (size_t i = 0; i < YK_COUNT_OF(TYPES) * YK_COUNT_OF(WIDTHS); i++) {
        char *type =
            yk_format("%s%s", TYPES[i / YK_COUNT_OF(WIDTHS)], WIDTHS[i % YK_COUNT_OF(WIDTHS)]);
        char *name = yk_format("yk_any_%s ", type),
             *line = yk_format("typedef %s __attribute__((may_alias)) %s;\n", type, name);
        prepend_if(&text, name, line);
        free(type);
        free(name);
        free(line);
    }
    prepend_if(&text, "atom_", "#pragma OPENCL EXTENSION cl_khr_int64_base_atomics : enable\n");
    prepend_if(&text, "double", "#pragma OPENCL EXTENSION cl_khr_fp64 : enable\n");
    prepend_if(&text, "kernel", "#pragma OPENCL FP_CONTRACT OFF\n");
    char *source = yk_duplicate(yk_bytes_data(&text), yk_bytes_size(&text));
    yk_bytes_free(&text);
    return source;
}
