#include "net/tcp/ration.h"

#include "base/alloc.h"

#include <string.h>

enum { HANDSHAKE_RECORD = 22, MESSAGE_HEADER_BYTES = 4 };

/* OpenSSL makes room for a ClientHello of up to 128 KiB on the word of its header. So the hello
 * must be the whole of the first record (RFC 8446, 5.1 and 4), which OpenSSL reads before it looks.
 */
static bool is_whole_hello(const uint8_t *head)
{
    size_t record = (size_t)head[3] << 8 | head[4];
    size_t message = (size_t)head[6] << 16 | (size_t)head[7] << 8 | head[8];
    return head[0] == HANDSHAKE_RECORD && record == MESSAGE_HEADER_BYTES + message;
}

bool yk_ration_spend(struct yk_ration *ration, const void *bytes, size_t size)
{
    size_t before = ration->spent;
    if (before < sizeof ration->head)
        memcpy(ration->head + before, bytes, YK_MIN(size, sizeof ration->head - before));
    ration->spent += size;
    if (ration->spent > YK_RATION_BYTES)
        return false;
    return !ration->is_for_caller || ration->spent < sizeof ration->head ||
           is_whole_hello(ration->head);
}
