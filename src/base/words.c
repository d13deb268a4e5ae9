#include "base/words.h"

#include "base/alloc.h"
#include "base/text.h"

#include <string.h>

/* Copies the word at `at` without its quoting. Returns its end, or NULL if it has none. */
static const char *read_word(const char *at, char *word)
{
    char quote = '\0';
    for (; *at && (quote || !yk_text_is_space(*at)); at++) {
        if (*at == quote) {
            quote = '\0';
        } else if (!quote && (*at == '\'' || *at == '"')) {
            quote = *at;
        } else if (*at == '\\' && (!quote || (quote == '"' && strchr("\"\\$`\n", at[1])))) {
            if (!*++at)
                return NULL;
            if (*at != '\n')
                *word++ = *at;
        } else {
            *word++ = *at;
        }
    }
    *word = '\0';
    return quote ? NULL : at;
}

/* A backslash at the end of a line only joins it to the next. */
static const char *skip_gap(const char *at)
{
    while (yk_text_is_space(*at) || (at[0] == '\\' && at[1] == '\n'))
        at++;
    return at;
}

bool yk_words_append(char ***words, const char *text)
{
    char *word = yk_alloc(strlen(text) + 1);
    const char *at = text;
    while (at && *(at = skip_gap(at)))
        at = read_word(at, word);
    bool is_valid = at != NULL;

    size_t count = 0;
    while (*words && (*words)[count])
        count++;
    size_t capacity = count;
    for (at = text; is_valid && at && *(at = skip_gap(at));) {
        at = read_word(at, word);
        *words = yk_grow(*words, &capacity, count + 2, sizeof **words);
        (*words)[count++] = yk_duplicate_text(word);
        (*words)[count] = NULL;
    }
    free(word);
    return is_valid;
}

void yk_words_free(char **words)
{
    for (size_t i = 0; words && words[i]; i++)
        free(words[i]);
    free(words);
}
