#include "net/tcp/allowance.h"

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

bool yk_allowance_spend(struct yk_allowance *allowance, const void *bytes, size_t size)
{
    size_t before = allowance->spent;
    if (before < sizeof allowance->head)
        memcpy(allowance->head + before, bytes, YK_MIN(size, sizeof allowance->head - before));
    allowance->spent += size;
    if (allowance->spent > YK_ALLOWANCE_BYTES)
        return false;
    return !allowance->is_for_caller || allowance->spent < sizeof allowance->head ||
           is_whole_hello(allowance->head);
}
