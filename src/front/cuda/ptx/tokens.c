#include "front/cuda/ptx/tokens.h"

#include "base/alloc.h"

#include <string.h>

static bool is_digit(uint8_t letter)
{
    return letter >= '0' && letter <= '9';
}

static bool is_in_word(uint8_t letter)
{
    return is_digit(letter) || ((letter | 32) >= 'a' && (letter | 32) <= 'z') || letter == '_' ||
           letter == '$' || letter == '%' || letter == '.';
}

static bool starts_with(const uint8_t *at, const uint8_t *end, const char *pair)
{
    return end - at >= 2 && memcmp(at, pair, 2) == 0;
}

/* Of the word, string, comment or sign that starts here. */
static const uint8_t *find_end(const uint8_t *at, const uint8_t *end)
{
    const uint8_t *found;
    if (starts_with(at, end, "//"))
        return (found = memchr(at, '\n', (size_t)(end - at))) ? found : end;
    if (starts_with(at, end, "/*"))
        return (found = memmem(at + 2, (size_t)(end - at - 2), "*/", 2)) ? found + 2 : end;
    if (*at == '"')
        return (found = memchr(at + 1, '"', (size_t)(end - at - 1))) ? found + 1 : end;
    if (!is_in_word(*at))
        return at + 1;
    while (at < end && (is_in_word(*at) || starts_with(at, end, "::")))
        at += *at == ':' ? 2 : 1;
    return at;
}

struct yk_ptx_token *yk_ptx_split(struct yk_span text, struct yk_arena *arena)
{
    struct yk_ptx_token *tokens = NULL;
    size_t count = 0, capacity = 0;
    uint32_t line = 1;
    for (size_t done = 0; done < text.size && text.data[done];) {
        const uint8_t *at = text.data + done, *end = text.data + text.size;
        size_t size = (size_t)(find_end(at, end) - at);
        if (*at > ' ' && !starts_with(at, end, "//") && !starts_with(at, end, "/*")) {
            tokens = yk_grow(tokens, &capacity, count + 1, sizeof *tokens);
            tokens[count++] = (struct yk_ptx_token){
                (const char *)yk_arena_copy(arena, (struct yk_span){at, size}).data, line};
        }
        for (; size > 0; size--)
            line += text.data[done++] == '\n';
    }
    tokens = yk_grow(tokens, &capacity, count + 1, sizeof *tokens);
    tokens[count] = (struct yk_ptx_token){"", line};
    return tokens;
}

const char *yk_ptx_next(struct yk_ptx_cursor *cursor)
{
    const char *text = cursor->at->text;
    cursor->at += *text != 0;
    return text;
}

bool yk_ptx_sees(const struct yk_ptx_cursor *cursor, const char *text)
{
    return strcmp(cursor->at->text, text) == 0;
}

bool yk_ptx_accept(struct yk_ptx_cursor *cursor, const char *text)
{
    return yk_ptx_sees(cursor, text) && yk_ptx_next(cursor);
}

/* strtod would follow the program's locale. Both parts are exact, so the quotient is well rounded.
 */
static bool read_decimal_fraction(const char *text, struct yk_ptx_number *number)
{
    enum { EXACT_DIGITS = 15 };
    double digits = 0, divisor = 1;
    const char *point = strchr(text, '.');
    if (strlen(text) > EXACT_DIGITS + 1)
        return false;
    for (; *text; text++) {
        if (text != point && !is_digit((uint8_t)*text))
            return false;
        digits = text == point ? digits : digits * 10 + (*text - '0');
        divisor *= text > point ? 10 : 1;
    }
    digits /= divisor;
    memcpy(&number->value, &digits, sizeof digits);
    number->float_bits = 64;
    return true;
}

static bool read_number(const char *text, struct yk_ptx_number *number)
{
    if (!is_digit((uint8_t)*text))
        return false;
    if (strchr(text, '.'))
        return read_decimal_fraction(text, number);
    int mark = *text == '0' ? text[1] | 32 : 0;
    char *end;
    number->float_bits = mark == 'f' ? 32 : mark == 'd' ? 64 : 0;
    number->value = number->float_bits ? strtoull(text + 2, &end, 16)
                    : mark == 'b'      ? strtoull(text + 2, &end, 2)
                                       : strtoull(text, &end, 0);
    return !end[*end == 'U'];
}

bool yk_ptx_accept_number(struct yk_ptx_cursor *cursor, struct yk_ptx_number *number)
{
    struct yk_ptx_cursor after = *cursor;
    bool is_negative = yk_ptx_accept(&after, "-");
    if (!read_number(yk_ptx_next(&after), number))
        return false;
    if (is_negative)
        number->value = number->float_bits ? number->value ^ UINT64_C(1) << (number->float_bits - 1)
                                           : 0 - number->value;
    *cursor = after;
    return true;
}

void yk_ptx_skip_line(struct yk_ptx_cursor *cursor)
{
    for (uint32_t line = cursor->at->line; cursor->at->line == line && *yk_ptx_next(cursor);)
        continue;
}

void yk_ptx_skip_past(struct yk_ptx_cursor *cursor, const char *text)
{
    while (!yk_ptx_accept(cursor, text) && *yk_ptx_next(cursor))
        continue;
}

bool yk_ptx_skip_block(struct yk_ptx_cursor *cursor)
{
    for (size_t depth = 1; depth > 0;) {
        const char *text = yk_ptx_next(cursor);
        if (!*text)
            return false;
        depth += *text == '{';
        depth -= *text == '}';
    }
    return true;
}

struct yk_ptx_type yk_ptx_type_of(const char *name)
{
    static const char *const WIDTHS[] = {"8", "16", "32", "64"};
    if (strcmp(name, "pred") == 0)
        return (struct yk_ptx_type){'p', 1};
    for (size_t i = *name == 'f' ? 2 : 0; *name && strchr("busf", *name) && i < YK_COUNT_OF(WIDTHS);
         i++)
        if (strcmp(name + 1, WIDTHS[i]) == 0)
            return (struct yk_ptx_type){*name, (uint8_t)(8 << i)};
    return (struct yk_ptx_type){0};
}

uint64_t yk_ptx_bits_of(struct yk_ptx_number number, struct yk_ptx_type type)
{
    if (type.kind != 'f' || type.bits == number.float_bits)
        return type.bits < 64 && type.kind != 'p' ? number.value & ((UINT64_C(1) << type.bits) - 1)
                                                  : number.value;
    union {
        float narrow;
        double wide;
        uint32_t narrow_bits;
        uint64_t wide_bits;
    } it = {.wide_bits = number.value};
    if (number.float_bits == 32)
        it.narrow_bits = (uint32_t)number.value;
    double value = number.float_bits == 32 ? it.narrow
                   : number.float_bits     ? it.wide
                                           : (double)(int64_t)number.value;
    if (type.bits == 64) {
        it.wide = value;
        return it.wide_bits;
    }
    it.narrow = (float)value;
    return it.narrow_bits;
}
