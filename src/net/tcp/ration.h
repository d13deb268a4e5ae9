/* What the other end may make OpenSSL read before it has proved the key. */
#ifndef YK_NET_TCP_RATION_H
#define YK_NET_TCP_RATION_H

#include <stdbool.h>
#include <stddef.h>
#include <stdint.h>

/* An honest handshake takes a tenth of this. The rest is for the key shares of later versions,
 * which must get far enough to be told of the mismatch. */
enum { YK_RATION_BYTES = 4096 };

/* Start with `is_for_caller`, and zeros elsewhere. */
struct yk_ration {
    bool is_for_caller;
    size_t spent;
    uint8_t head[9]; /* the headers of the first record, and of the message in it */
};

/* Takes the stream's next bytes. Returns false if OpenSSL must not see them. */
bool yk_ration_spend(struct yk_ration *ration, const void *bytes, size_t size);

#endif
