/* Splits text into words as a shell does, with quotes and backslashes, but expands nothing. */
#ifndef YK_BASE_WORDS_H
#define YK_BASE_WORDS_H

#include <stdbool.h>

/* Adds the words of `text` to `*words`, which ends with NULL, or is NULL while it has none.
 * Returns false, and adds none, if a quote is left open or the text ends with a backslash. */
bool yk_words_append(char ***words, const char *text);
void yk_words_free(char **words);

#endif
