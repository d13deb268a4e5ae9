#include "base/amount.h"

#include "base/text.h"

#include <string.h>

/* Reads a number to three decimals, and returns what follows it and any blanks; or NULL. */
static const char *read_decimal(const char *text, uint64_t *whole, uint64_t *thousandths)
{
    size_t digits = 0;
    *whole = *thousandths = 0;
    for (; *text >= '0' && *text <= '9'; text++, digits++)
        if (__builtin_mul_overflow(*whole, 10, whole) ||
            __builtin_add_overflow(*whole, *text - '0', whole))
            return NULL;
    if (*text == '.')
        for (uint64_t worth = 100; *++text >= '0' && *text <= '9'; worth /= 10, digits++)
            *thousandths += (uint64_t)(*text - '0') * worth;
    return digits > 0 ? text + strspn(text, " \t") : NULL;
}

static bool scale(uint64_t whole, uint64_t thousandths, uint64_t unit, uint64_t *amount)
{
    uint64_t sum;
    if (__builtin_mul_overflow(whole, unit, &sum) ||
        __builtin_add_overflow(sum, thousandths * unit / 1000, &sum))
        return false;
    *amount = sum;
    return true;
}

bool yk_amount_read_ms(const char *text, uint64_t *ms)
{
    uint64_t whole, thousandths;
    const char *unit = read_decimal(text, &whole, &thousandths);
    return unit && (!*unit || yk_text_is_name(unit, "s")) && scale(whole, thousandths, 1000, ms);
}

bool yk_amount_read_bytes(const char *text, uint64_t *bytes)
{
    static const char PREFIXES[] = "kKmMgGtT";
    uint64_t whole, thousandths, size = 1;
    const char *unit = read_decimal(text, &whole, &thousandths);
    if (!unit)
        return false;
    const char *prefix = *unit ? strchr(PREFIXES, *unit) : NULL;
    if (prefix) {
        size <<= 10 * ((prefix - PREFIXES) / 2 + 1);
        unit++;
    }
    return (!*unit || yk_text_is_name(unit, "b") || (prefix && yk_text_is_name(unit, "ib"))) &&
           scale(whole, thousandths, size, bytes);
}
