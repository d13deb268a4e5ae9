/* GMAC runs at the speed of memory, and under a random key two different texts of a terabyte agree
 * with a chance below 2^-90. Nothing here is secret. */
#include "client/fingerprint.h"

#include <openssl/core_names.h>
#include <openssl/evp.h>
#include <sys/random.h>

static uint8_t key[16], nonce[12];

static EVP_MAC_CTX *create_context(void)
{
    static char cipher[] = "AES-128-GCM";
    /* Programs call OpenCL from exit handlers, which may run after OpenSSL's own. */
    if (!OPENSSL_init_crypto(OPENSSL_INIT_NO_ATEXIT, NULL) ||
        getrandom(key, sizeof key, 0) != sizeof key)
        return NULL;
    EVP_MAC *mac = EVP_MAC_fetch(NULL, "GMAC", NULL);
    EVP_MAC_CTX *context = mac ? EVP_MAC_CTX_new(mac) : NULL;
    EVP_MAC_free(mac);
    OSSL_PARAM settings[] = {OSSL_PARAM_construct_utf8_string(OSSL_MAC_PARAM_CIPHER, cipher, 0),
                             OSSL_PARAM_END};
    if (context && EVP_MAC_CTX_set_params(context, settings))
        return context;
    EVP_MAC_CTX_free(context);
    return NULL;
}

bool yk_fingerprint_take(struct yk_span bytes, struct yk_fingerprint *fingerprint)
{
    static EVP_MAC_CTX *context;
    if (!context)
        context = create_context();
    OSSL_PARAM settings[] = {
        OSSL_PARAM_construct_octet_string(OSSL_MAC_PARAM_IV, nonce, sizeof nonce), OSSL_PARAM_END};
    size_t size;
    return context && EVP_MAC_init(context, key, sizeof key, settings) &&
           EVP_MAC_update(context, bytes.data, bytes.size) &&
           EVP_MAC_final(context, fingerprint->bytes, &size, sizeof fingerprint->bytes);
}
