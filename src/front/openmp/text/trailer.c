#include "front/openmp/text/trailer.h"

#include "base/text.h"

#include <stdlib.h>

#define VERSION "yoke-unit-1"

enum { DIGITS = 20, FOOT_SIZE = DIGITS + sizeof VERSION - 1, FIXED_STRINGS = 3 };

static void put_string(struct yk_writer *out, const char *text)
{
    yk_writer_put(out, text, strlen(text) + 1);
}

struct yk_span yk_trailer_encode(const struct yk_trailer *trailer)
{
    struct yk_writer out = {0};
    put_string(&out, trailer->is_pending ? "pending" : "done");
    put_string(&out, trailer->path);
    put_string(&out, trailer->preprocessed);
    for (size_t i = 0; i < trailer->flags.count; i++)
        put_string(&out, trailer->flags.items[i]);
    yk_writer_add(&out, "%0*zu" VERSION, DIGITS, out.size);
    return (struct yk_span){(const uint8_t *)out.text, out.size};
}

bool yk_trailer_decode(struct yk_span file, struct yk_trailer *trailer)
{
    if (file.size < FOOT_SIZE)
        return false;
    const char *foot = (const char *)file.data + file.size - FOOT_SIZE;
    const char *digits = yk_cc_trimmed(foot, foot + DIGITS);
    size_t size = strtoull(digits, NULL, 10);
    if (memcmp(foot + DIGITS, VERSION, FOOT_SIZE - DIGITS) != 0 || !yk_text_is_number(digits) ||
        size == 0 || size > file.size - FOOT_SIZE || foot[-1] != '\0')
        return false;
    struct yk_strings strings = {0};
    for (const char *at = foot - size; at < foot; at += strlen(at) + 1)
        yk_strings_add(&strings, at);
    if (strings.count < FIXED_STRINGS)
        return false;
    *trailer = (struct yk_trailer){
        yk_cc_equal(strings.items[0], "pending"), strings.items[1], strings.items[2], {0}};
    for (size_t i = FIXED_STRINGS; i < strings.count; i++)
        yk_strings_add(&trailer->flags, strings.items[i]);
    return true;
}
