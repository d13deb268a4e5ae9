/* Whatever words the input holds must come back after each of their letters is quoted. */
#include "base/alloc.h"
#include "base/words.h"

#include <stdint.h>
#include <string.h>

static void check_round_trip(const char *word)
{
    char *quoted = yk_alloc(3 * strlen(word) + 3), *end = stpcpy(quoted, "''"), **again = NULL;
    for (const char *at = word; *at; at++) {
        char quote = *at == '\'' ? '"' : '\'';
        end = mempcpy(end, (char[]){quote, *at, quote}, 3);
    }
    if (!yk_words_append(&again, quoted) || !again || strcmp(again[0], word) != 0 || again[1])
        abort();
    yk_words_free(again);
    free(quoted);
}

int LLVMFuzzerTestOneInput(const uint8_t *data, size_t size)
{
    char *text = yk_duplicate(data, size), **words = NULL;
    if (!yk_words_append(&words, text) && words)
        abort();
    for (size_t i = 0; words && words[i]; i++)
        check_round_trip(words[i]);
    yk_words_free(words);
    free(text);
    return 0;
}
