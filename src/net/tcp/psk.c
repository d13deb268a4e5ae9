#include "net/tcp/psk.h"

#include <pthread.h>
#include <string.h>

static OSSL_LIB_CTX *library;
static SSL_CTX *context;

static SSL_SESSION *session_of(SSL *ssl, const struct yk_key *key)
{
    static const unsigned char aes_128_gcm_sha256[] = {0x13, 0x01};
    const SSL_CIPHER *cipher = SSL_CIPHER_find(ssl, aes_128_gcm_sha256);
    SSL_SESSION *session = SSL_SESSION_new();
    if (cipher && session && SSL_SESSION_set1_master_key(session, key->bytes, sizeof key->bytes) &&
        SSL_SESSION_set_cipher(session, cipher) &&
        SSL_SESSION_set_protocol_version(session, TLS1_3_VERSION))
        return session;
    SSL_SESSION_free(session);
    return NULL;
}

static int offer_key(SSL *ssl, const EVP_MD *digest, const unsigned char **identity, size_t *size,
                     SSL_SESSION **session)
{
    (void)digest;
    const struct yk_psk *psk = SSL_get_app_data(ssl);
    *identity = psk->identity;
    *size = psk->identity_size;
    *session = session_of(ssl, &psk->key);
    return *session != NULL;
}

static int find_key(SSL *ssl, const unsigned char *identity, size_t size, SSL_SESSION **session)
{
    const struct yk_psk *psk = SSL_get_app_data(ssl);
    bool is_known = size == psk->identity_size && memcmp(identity, psk->identity, size) == 0;
    *session = is_known ? session_of(ssl, &psk->key) : NULL;
    return *session != NULL;
}

static bool configure(SSL_CTX *made)
{
    SSL_CTX_set_options(made, SSL_OP_NO_TICKET);
    SSL_CTX_clear_options(made, SSL_OP_ENABLE_MIDDLEBOX_COMPAT | SSL_OP_ALLOW_NO_DHE_KEX);
    SSL_CTX_set_session_cache_mode(made, SSL_SESS_CACHE_OFF);
    /* A certificate is thus refused by its length, before it is read. */
    SSL_CTX_set_max_cert_list(made, 0);
    SSL_CTX_set_psk_use_session_callback(made, offer_key);
    SSL_CTX_set_psk_find_session_callback(made, find_key);
    return SSL_CTX_set_min_proto_version(made, TLS1_3_VERSION) &&
           SSL_CTX_set_max_proto_version(made, TLS1_3_VERSION) &&
           SSL_CTX_set_ciphersuites(made, "TLS_AES_128_GCM_SHA256") &&
           SSL_CTX_set1_groups_list(made, "X25519") && SSL_CTX_set_num_tickets(made, 0);
}

static void make_context(void)
{
    /* A library context apart from the host program's: its choice of providers does not reach the
     * links, and its clean-up at exit does not free their ciphers. */
    library = OSSL_LIB_CTX_new();
    SSL_CTX *made = library ? SSL_CTX_new_ex(library, NULL, TLS_method()) : NULL;
    if (made && configure(made)) {
        context = made;
        return;
    }
    SSL_CTX_free(made);
    OSSL_LIB_CTX_free(library);
}

bool yk_psk_init(struct yk_psk *psk, const struct yk_key *key, const struct yk_greeting *greeting)
{
    static pthread_once_t once = PTHREAD_ONCE_INIT;
    pthread_once(&once, make_context);
    if (!context)
        return false;
    const char *label = greeting ? "yoke link" : "yoke door";
    psk->key = *key;
    psk->identity_size = strlen(label);
    memcpy(psk->identity, label, psk->identity_size);
    if (!greeting)
        return true;
    uint8_t bytes[YK_GREETING_SIZE], *hash = psk->identity + psk->identity_size;
    yk_greeting_encode(greeting, bytes);
    psk->identity_size += SHA256_DIGEST_LENGTH;
    return EVP_Q_digest(library, "SHA256", NULL, bytes, sizeof bytes, hash, NULL);
}

SSL *yk_psk_connection(struct yk_psk *psk, enum yk_side side)
{
    SSL *ssl = SSL_new(context);
    if (!ssl || !SSL_set_app_data(ssl, psk)) {
        SSL_free(ssl);
        return NULL;
    }
    if (side == YK_SIDE_DIALER) {
        /* No authority is trusted, so a server that shows a certificate in place of the key fails.
         */
        SSL_set_verify(ssl, SSL_VERIFY_PEER, NULL);
        SSL_set_connect_state(ssl);
    } else {
        SSL_set_accept_state(ssl);
    }
    return ssl;
}
