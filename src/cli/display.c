#include "cli/display.h"

#include <inttypes.h>
#include <stdbool.h>
#include <stdio.h>
#include <string.h>

/* Returns the length of the character at the start of `text`, or 0 if that is not UTF-8. */
static size_t decode(struct yk_span text, uint32_t *point)
{
    static const uint32_t LEAST[] = {0, 0, 0x80, 0x800, 0x10000};
    uint8_t first = text.data[0];
    *point = first;
    if (first < 0x80)
        return 1;
    size_t length = first >= 0xf0 ? 4 : first >= 0xe0 ? 3 : 2;
    if (first < 0xc0 || first >= 0xf8 || length > text.size)
        return 0;
    *point &= 0x7fu >> length;
    for (size_t i = 1; i < length; i++) {
        if ((text.data[i] & 0xc0) != 0x80)
            return 0;
        *point = *point << 6 | (text.data[i] & 0x3fu);
    }
    bool is_surrogate = *point >= 0xd800 && *point <= 0xdfff;
    return *point < LEAST[length] || *point > 0x10ffff || is_surrogate ? 0 : length;
}

/* The later ranges end a line, or turn the direction of what follows. */
static bool is_control(uint32_t point)
{
    return point < 0x20 || (point >= 0x7f && point < 0xa0) ||
           (point >= 0x2028 && point <= 0x202e) || (point >= 0x2066 && point <= 0x2069);
}

void yk_display_clean(struct yk_span raw, char *clean, size_t room)
{
    size_t size = 0;
    while (raw.size > 0) {
        uint32_t point;
        size_t length = decode(raw, &point), taken = length ? length : 1;
        bool is_kept = length > 0 && !is_control(point);
        size_t given = is_kept ? length : 1;
        if (size + given >= room)
            break;
        memcpy(clean + size, is_kept ? (const char *)raw.data : "?", given);
        size += given;
        raw = (struct yk_span){raw.data + taken, raw.size - taken};
    }
    clean[size] = '\0';
}

/* No locale is assumed, so all that takes three bytes or more counts as wide. */
static size_t width_of(char byte)
{
    uint8_t value = (uint8_t)byte;
    return value >= 0xe0 ? 2 : (value & 0xc0) != 0x80;
}

size_t yk_display_width(const char *clean)
{
    size_t width = 0;
    while (*clean)
        width += width_of(*clean++);
    return width;
}

size_t yk_display_fit(const char *clean, size_t columns)
{
    size_t size = 0;
    while (clean[size] && width_of(clean[size]) <= columns)
        columns -= width_of(clean[size++]);
    return size;
}

struct yk_figure yk_display_amount(double amount, double step)
{
    const char *unit = " KMGTPEZ";
    for (; amount >= 999.5 && unit[1]; unit++)
        amount /= step;
    struct yk_figure figure;
    int is_scaled = *unit != ' ';
    snprintf(figure.text, sizeof figure.text, "%.*f%.*s", is_scaled && amount < 9.95, amount,
             is_scaled, unit);
    return figure;
}

struct yk_figure yk_display_duration(uint64_t milliseconds)
{
    uint64_t seconds = milliseconds / 1000, minutes = seconds / 60, hours = minutes / 60;
    struct yk_figure figure;
    char *text = figure.text;
    if (hours >= 24)
        snprintf(text, sizeof figure, "%" PRIu32 "d%02" PRIu64 "h", (uint32_t)(hours / 24),
                 hours % 24);
    else if (hours > 0)
        snprintf(text, sizeof figure, "%" PRIu64 "h%02" PRIu64 "m", hours % 24, minutes % 60);
    else if (minutes > 0)
        snprintf(text, sizeof figure, "%" PRIu64 "m%02" PRIu64 "s", minutes % 60, seconds % 60);
    else
        snprintf(text, sizeof figure, "%" PRIu64 "s", seconds % 60);
    return figure;
}
