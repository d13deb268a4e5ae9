/* A node whose door answers as one of protocol 99 would. */
#include "shim.h"

#include <openssl/ssl.h>

// NOLINTNEXTLINE(readability-inconsistent-declaration-parameter-name)
int SSL_write_ex(SSL *ssl, const void *bytes, size_t size, size_t *written)
{
    static const unsigned char answer[] = {'Y', 'O', 'K', 'E', 99, 0, 0, 0, 1};
    return REAL(SSL_write_ex)(ssl, size == sizeof answer ? answer : bytes, size, written);
}
