/* The pre-shared key of a cluster, and its file: the word "yoke-key-1", then 64 hexadecimal digits.
 * Letter case, white space around the two words and a byte order mark make no difference. */
#ifndef YK_NET_KEY_H
#define YK_NET_KEY_H

#include "base/bytes.h"
#include "base/status.h"

struct yk_key {
    uint8_t bytes[32];
};

/* Makes a random key and saves it to a new file that only its owner can read. */
yk_status yk_key_generate(const char *path, struct yk_key *key, struct yk_error *error);

/* Refuses, with YK_ERR_DENIED, a file that its group or others can read or write. */
yk_status yk_key_load(const char *path, struct yk_key *key, struct yk_error *error);

/* Reads the contents of a key file. `path` only names it in the error. */
yk_status yk_key_parse(struct yk_span text, const char *path, struct yk_key *key,
                       struct yk_error *error);

#endif
