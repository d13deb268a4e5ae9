/* The pre-shared key of a cluster, and its file. */
#ifndef YK_NET_KEY_H
#define YK_NET_KEY_H

#include "base/status.h"

struct yk_key {
    uint8_t bytes[32];
};

/* Makes a random key and saves it to a new file that only its owner can read. */
yk_status yk_key_generate(const char *path, struct yk_key *key, struct yk_error *error);
yk_status yk_key_load(const char *path, struct yk_key *key, struct yk_error *error);

#endif
