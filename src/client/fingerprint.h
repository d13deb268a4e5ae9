/* Tells whether bytes have changed, without a copy of them. */
#ifndef YK_CLIENT_FINGERPRINT_H
#define YK_CLIENT_FINGERPRINT_H

#include "base/bytes.h"

#include <stdbool.h>

struct yk_fingerprint {
    uint8_t bytes[16];
};

/* Returns false if none can be taken. Needs the client's lock. */
bool yk_fingerprint_take(struct yk_span bytes, struct yk_fingerprint *fingerprint);

#endif
