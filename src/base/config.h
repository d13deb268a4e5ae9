/* Where the config file lies, and its `key = value` lines. The options say what the keys mean. */
#ifndef YK_BASE_CONFIG_H
#define YK_BASE_CONFIG_H

#include "base/text.h"

struct yk_config_entry {
    const char *key, *value; /* within the text; neither is empty, unless quotes made it so */
    size_t line;
};

/* A variable's value, or NULL if it is empty or the program runs with another user's rights. */
const char *yk_config_variable(const char *name);

/* The path of the user's file, or else of the machine's, or NULL. Free it. */
char *yk_config_find(void);

/* Every entry but `version`, in the file's order. Free the array. */
yk_status yk_config_parse(struct yk_text *text, struct yk_config_entry **entries, size_t *count,
                          struct yk_error *error);

/* What `path` means when it is written in the file `config`. Free it. Returns NULL if it begins
 * with ~/ and there is no home. */
char *yk_config_resolve(const char *config, const char *path);

#endif
