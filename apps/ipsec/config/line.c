#include "config/line.h"

#include "fail.h"

#include <arpa/inet.h>
#include <ctype.h>
#include <stdarg.h>
#include <strings.h>

struct line line_before(const char *text, size_t size, char *error)
{
    size_t mark = size >= 3 && memcmp(text, "\xef\xbb\xbf", 3) == 0 ? 3 : 0;
    *error = '\0';
    return (struct line){.rest = text + mark, .end = text + size, .next_number = 1, .error = error};
}

bool line_refuse(struct line *line, const char *format, ...)
{
    if (*line->error)
        return false;
    int used = snprintf(line->error, MESSAGE_SIZE, "line %d: ", line->number);
    va_list arguments;
    va_start(arguments, format);
    vsnprintf(line->error + used, (size_t)(MESSAGE_SIZE - used), format, arguments);
    va_end(arguments);
    return false;
}

/* Appends one line of the file, without its comment and the spaces at its end. */
static bool append_part(struct line *line, size_t *length)
{
    bool is_comment = false;
    for (; line->rest < line->end && *line->rest != '\n' && *line->rest != '\r'; line->rest++) {
        is_comment |= *line->rest == '#';
        if (*line->rest == '\0')
            return line_refuse(line, "it has a zero byte, as UTF-16 does; save the file as UTF-8");
        if (!is_comment && *length + 1 == sizeof line->text)
            return line_refuse(line, "it has over %d bytes; shorten it", MOST_LINE_BYTES - 1);
        if (!is_comment)
            line->text[(*length)++] = *line->rest;
    }
    line->rest += line->end - line->rest > 1 && memcmp(line->rest, "\r\n", 2) == 0;
    line->rest += line->rest < line->end;
    line->next_number++;
    while (*length > 0 && isspace((unsigned char)line->text[*length - 1]))
        --*length;
    line->text[*length] = '\0';
    return true;
}

static bool split(struct line *line)
{
    static const char SPACES[] = " \t\f\v";
    for (char *at = line->text; *(at += strspn(at, SPACES));) {
        if (line->count == MOST_WORDS)
            return line_refuse(line, "it has over %d words; shorten it", MOST_WORDS);
        bool is_quoted = *at == '"' || *at == '\'';
        char *end = is_quoted ? strchr(at + 1, *at) : at + strcspn(at, SPACES);
        if (!end)
            return line_refuse(line, "word %d has an open quote; close it", line->count + 1);
        line->words[line->count++] = at + is_quoted;
        at = end + (*end != '\0');
        *end = '\0';
    }
    return true;
}

bool line_advance(struct line *line)
{
    line->count = line->taken = 0;
    while (line->count == 0 && line->rest < line->end && !*line->error) {
        size_t length = 0;
        line->number = line->next_number;
        while (append_part(line, &length) && length > 0 && line->text[length - 1] == '\\')
            length--;
        if (!*line->error)
            split(line);
    }
    return line_has_more(line);
}

bool line_has_more(const struct line *line)
{
    return line->taken < line->count && !*line->error;
}

bool line_takes(struct line *line, const char *keyword)
{
    bool is_it = line_has_more(line) && strcasecmp(line->words[line->taken], keyword) == 0;
    line->taken += is_it;
    return is_it;
}

bool line_takes_short(struct line *line, const char *keyword)
{
    const char *word = line_has_more(line) ? line->words[line->taken] : "";
    bool is_it = *word && strncasecmp(word, keyword, strlen(word)) == 0;
    line->taken += is_it;
    return is_it;
}

static char *take_value(struct line *line)
{
    if (line_has_more(line))
        return line->words[line->taken++];
    line_refuse(line, "it ends where a value is due; add it");
    return NULL;
}

static bool read_number(const char *word, int base, uint32_t most, uint32_t *number)
{
    char *end;
    unsigned long long value = strtoull(word, &end, base);
    *number = (uint32_t)value;
    return isdigit((unsigned char)*word) && !*end && value <= most;
}

uint32_t line_number(struct line *line, uint32_t least, uint32_t most)
{
    const char *word = take_value(line);
    uint32_t number;
    if (word && read_number(word, 0, most, &number) && number >= least)
        return number;
    return line_refuse(line, "word %d is not valid; give a number from %u to %u", line->taken,
                       least, most);
}

int line_choice(struct line *line, const char *const *names, const char *cure)
{
    for (int i = 0; names[i]; i++)
        if (line_takes(line, names[i]))
            return i;
    take_value(line);
    return line_refuse(line, "word %d is not supported; %s", line->taken, cure);
}

struct address line_address(struct line *line, uint8_t *version, struct address *mask)
{
    struct address address = {0};
    char *word = take_value(line), *slash = word && mask ? strchr(word, '/') : NULL;
    if (!word)
        return address;
    if (slash)
        *slash = '\0';
    uint8_t found = strchr(word, ':') ? 6 : 4, bytes[sizeof address] = {0};
    uint32_t bits = found == 4 ? 32 : 128;
    if (inet_pton(found == 4 ? AF_INET : AF_INET6, word, &address) != 1 ||
        (slash && !read_number(slash + 1, 10, bits, &bits)))
        line_refuse(line, "word %d is no address; give one such as %s", line->taken,
                    mask ? "10.1.0.0/16 or fd00::/64" : "192.0.2.1 or 2001:db8::1");
    else if (*version && *version != found)
        line_refuse(line, "word %d mixes IPv4 and IPv6; give src and dst of one kind", line->taken);
    *version = found;
    if (!mask || *line->error)
        return address;
    for (uint32_t bit = 0; bit < bits; bit++)
        bytes[bit / 8] |= (uint8_t)(0x80 >> bit % 8);
    memcpy(mask, bytes, sizeof *mask);
    return address_masked(address, *mask);
}

uint32_t line_key(struct line *line, void *key, uint32_t room)
{
    const char *word = take_value(line);
    if (!word)
        return 0;
    bool is_hex = strncasecmp(word, "0x", 2) == 0;
    const char *digits = word + 2 * is_hex;
    size_t count = strlen(digits), size = is_hex ? (count + 1) / 2 : count;
    if (size == 0 || size > room)
        return line_refuse(line, "the key in word %d has %zu bytes; give 1 to %u", line->taken,
                           size, room);
    if (!is_hex) {
        memcpy(key, word, size);
        return (uint32_t)size;
    }
    /* As for ip, an odd count of digits lacks the first. */
    uint8_t *bytes = memset(key, 0, size);
    for (size_t i = 0; i < count; i++) {
        int digit = tolower((unsigned char)digits[i]);
        if (!isxdigit(digit))
            return line_refuse(line, "the key in word %d is not hexadecimal; check it",
                               line->taken);
        uint8_t *byte = &bytes[(i + count % 2) / 2];
        *byte = (uint8_t)(*byte << 4 | (isdigit(digit) ? digit - '0' : digit - 'a' + 10));
    }
    return (uint32_t)size;
}

void line_refuse_word(struct line *line)
{
    static const char *const UNSUPPORTED[] = {
        "mark",       "output-mark",   "if_id",          "limit", "encap",
        "coa",        "ctx",           "offload",        "comp",  "tfcpad",
        "extra-flag", "replay-seq-hi", "replay-oseq-hi", "dev",   "key",
        "flag",       "tmpl"};
    for (size_t i = 0; i < sizeof UNSUPPORTED / sizeof *UNSUPPORTED; i++)
        if (line_takes(line, UNSUPPORTED[i]))
            line_refuse(line, "'%s' in word %d is not supported; remove it", UNSUPPORTED[i],
                        line->taken);
    line_refuse(line, "word %d is not known there; see ip-xfrm(8)", line->taken + 1);
}
