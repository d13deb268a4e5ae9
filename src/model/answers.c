#include "model/answers.h"

#include <string.h>

bool yk_answers_find(const struct yk_answers *answers, uint32_t query, struct yk_span *value)
{
    for (uint32_t i = 0; i < answers->count; i++) {
        if (answers->items[i].query == query) {
            *value = answers->items[i].value;
            return true;
        }
    }
    return false;
}

uint64_t yk_answers_number(const struct yk_answers *answers, uint32_t query, uint64_t otherwise)
{
    struct yk_span value;
    uint32_t narrow;
    uint64_t wide;
    if (!yk_answers_find(answers, query, &value))
        return otherwise;
    if (value.size == sizeof narrow) {
        memcpy(&narrow, value.data, sizeof narrow);
        return narrow;
    }
    if (value.size != sizeof wide)
        return otherwise;
    memcpy(&wide, value.data, sizeof wide);
    return wide;
}

size_t yk_answers_size_at(const struct yk_answers *answers, uint32_t query, size_t index)
{
    struct yk_span value;
    size_t item = 0;
    if (yk_answers_find(answers, query, &value) && index < value.size / sizeof item)
        memcpy(&item, value.data + index * sizeof item, sizeof item);
    return item;
}

const char *yk_answers_text(const struct yk_answers *answers, uint32_t query)
{
    struct yk_span value;
    if (!yk_answers_find(answers, query, &value) || value.size == 0 ||
        !memchr(value.data, '\0', value.size))
        return "";
    return (const char *)value.data;
}
