#include "analyser/job.h"

#include "client/include_scan.h"
#include "client/include_set.h"
#include "model/extensions.h"

#include <string.h>

void yk_strings_add(struct yk_strings *strings, const char *string)
{
    strings->items =
        yk_grow(strings->items, &strings->capacity, strings->count + 1, sizeof *strings->items);
    strings->items[strings->count++] = string;
}

bool yk_names_is(struct yk_span identifier, const char *text)
{
    return strlen(text) == identifier.size && memcmp(identifier.data, text, identifier.size) == 0;
}

bool yk_names_is_among(struct yk_span identifier, const char *list)
{
    for (struct yk_span item; yk_extensions_next(&list, &item);)
        if (item.size == identifier.size && memcmp(item.data, identifier.data, item.size) == 0)
            return true;
    return false;
}

struct yk_name *yk_names_find(struct yk_job *job, struct yk_span text)
{
    uint64_t key = yk_include_hash(YK_INCLUDE_HASH_START, text.data, text.size);
    struct yk_name *name;
    for (; (name = yk_table_find(&job->names, key)); key++)
        if (yk_names_is(text, name->text))
            return name;
    name = yk_arena_take(&job->arena, 1, sizeof *name);
    name->text = (const char *)yk_arena_copy(&job->arena, text).data;
    yk_table_insert(&job->names, key, name);
    return name;
}

static bool is_word(char byte)
{
    return yk_include_is_word(byte) || byte == '$';
}

static const char *skip_literal(const char *at)
{
    char quote = *at++;
    for (; *at && *at != '\n' && *at != quote; at++)
        at += at[0] == '\\' && at[1] && at[1] != '\n';
    return at + (*at == quote);
}

bool yk_names_next(const char **at, struct yk_span *identifier)
{
    while (**at && **at != '\n') {
        const char *start = *at;
        if (*start == '"' || *start == '\'') {
            *at = skip_literal(start);
            continue;
        }
        bool is_number = *start >= '0' && *start <= '9';
        while (is_word(**at) || (is_number && **at == '.'))
            ++*at;
        *identifier = (struct yk_span){(const uint8_t *)start, (size_t)(*at - start)};
        if (identifier->size > 0 && !is_number)
            return true;
        *at += identifier->size == 0;
    }
    return false;
}

void yk_names_ask(struct yk_job *job, struct yk_name *name, bool needs_value)
{
    const struct yk_macro *answer = name->answer;
    if (answer && (answer->needs_value || !answer->is_defined || !needs_value))
        return;
    if (!name->is_asked)
        yk_strings_add(&job->asked, name->text);
    name->is_asked = job->has_open_questions = true;
    name->needs_value |= needs_value;
}
