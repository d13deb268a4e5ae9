/* OpenSSL's error queue belongs to the host program's thread. So every call here that can add to it
 * lies between a mark and a pop, and SSL_get_error, which would be misled by the program's own
 * entries, is not used: the BIO itself notes why it had nothing to give. */
#include "net/tcp/tls.h"

#include "base/alloc.h"
#include "base/bytes.h"
#include "net/socket.h"
#include "net/tcp/psk.h"
#include "net/tcp/ration.h"

#include <openssl/err.h>
#include <pthread.h>
#include <string.h>

enum {
    RECORD = SSL3_RT_MAX_PLAIN_LENGTH,
    CONTROL_BATCH = 2 * RECORD,
    BULK_BATCH = 32 * RECORD,
    /* AES-GCM is safe for about 2^24 records under one key, and OpenSSL does not count them. */
    RECORDS_PER_KEY = 1 << 22,
};

struct yk_tls {
    SSL *ssl;
    struct yk_psk psk;
    struct yk_ration ration;
    int socket;
    struct yk_bytes in, out; /* records that OpenSSL has yet to read, and the socket to take */
    size_t batch;            /* the most bytes for one system call; 0 at a door */
    size_t records_under_key, records_per_key;
    bool is_established;
    bool is_starved; /* OpenSSL's last call stopped for want of input */
    yk_status failure;
};

static BIO_METHOD *bio_method;

static void fail(struct yk_tls *tls, yk_status status)
{
    tls->failure = yk_status_first(tls->failure, status);
}

static bool reads_ahead(const struct yk_tls *tls)
{
    return tls->batch && tls->is_established;
}

/* Never refuses, so OpenSSL is never left in the middle of a write. */
static int bio_write(BIO *bio, const char *bytes, size_t size, size_t *taken)
{
    struct yk_tls *tls = BIO_get_data(bio);
    yk_bytes_append(&tls->out, bytes, size);
    *taken = size;
    return 1;
}

static int bio_read(BIO *bio, char *bytes, size_t size, size_t *given)
{
    struct yk_tls *tls = BIO_get_data(bio);
    *given = YK_MIN(size, yk_bytes_size(&tls->in));
    if (*given) {
        memcpy(bytes, tls->in.memory + tls->in.start, *given);
        yk_bytes_consume(&tls->in, *given);
    } else if (!reads_ahead(tls)) {
        fail(tls, yk_socket_receive(tls->socket, bytes, size, given));
    }
    if (!tls->is_established && !yk_ration_spend(&tls->ration, bytes, *given)) {
        fail(tls, YK_ERR_PROTOCOL);
        *given = 0;
    }
    tls->is_starved = *given == 0;
    BIO_clear_retry_flags(bio);
    if (tls->is_starved)
        BIO_set_retry_read(bio);
    return !tls->is_starved;
}

static long bio_control(BIO *bio, int command, long number, void *pointer)
{
    (void)bio;
    (void)number;
    (void)pointer;
    return command == BIO_CTRL_FLUSH;
}

static void make_bio_method(void)
{
    BIO_METHOD *made = BIO_meth_new(BIO_TYPE_SOURCE_SINK, "yoke");
    if (made && BIO_meth_set_write_ex(made, bio_write) && BIO_meth_set_read_ex(made, bio_read) &&
        BIO_meth_set_ctrl(made, bio_control))
        bio_method = made;
    else
        BIO_meth_free(made);
}

static bool attach_bio(struct yk_tls *tls)
{
    static pthread_once_t once = PTHREAD_ONCE_INIT;
    pthread_once(&once, make_bio_method);
    BIO *bio = bio_method ? BIO_new(bio_method) : NULL;
    if (!bio)
        return false;
    BIO_set_data(bio, tls);
    BIO_set_init(bio, 1);
    SSL_set_bio(tls->ssl, bio, bio);
    return true;
}

/* Returns whether nothing is left to send. */
static bool push(struct yk_tls *tls)
{
    size_t held = yk_bytes_size(&tls->out), sent = 0;
    if (held) {
        fail(tls, yk_socket_send(tls->socket, yk_bytes_data(&tls->out), held, &sent));
        yk_bytes_consume(&tls->out, sent);
    }
    return sent == held;
}

/* Returns how many bytes came. */
static size_t pull(struct yk_tls *tls)
{
    size_t received = 0;
    uint8_t *room = yk_bytes_reserve(&tls->in, tls->batch);
    fail(tls, yk_socket_receive(tls->socket, room, tls->batch, &received));
    tls->in.end += received;
    return received;
}

static yk_status handshake_failure(void)
{
    switch (ERR_GET_REASON(ERR_peek_last_error())) {
    case SSL_R_BINDER_DOES_NOT_VERIFY:
    /* Which alert tells of a wrong key depends on the other end's version of OpenSSL. */
    case SSL_R_SSLV3_ALERT_ILLEGAL_PARAMETER:
    case SSL_R_TLSV1_ALERT_DECRYPT_ERROR:
        return YK_ERR_DENIED;
    default:
        return YK_ERR_PROTOCOL;
    }
}

static void shake_hands(struct yk_tls *tls)
{
    ERR_set_mark();
    tls->is_starved = false;
    if (SSL_do_handshake(tls->ssl) == 1) {
        /* "Reused" is OpenSSL's word for a handshake that rested on the key. */
        tls->is_established = SSL_session_reused(tls->ssl);
        if (!tls->is_established)
            fail(tls, YK_ERR_DENIED);
        explicit_bzero(&tls->psk.key, sizeof tls->psk.key);
    } else if (!tls->is_starved) {
        fail(tls, handshake_failure());
    }
    ERR_pop_to_mark();
    push(tls);
}

/* Moves the handshake on, and returns whether bytes can flow. */
static bool is_ready(struct yk_tls *tls)
{
    if (yk_tls_is_shaking_hands(tls))
        shake_hands(tls);
    return tls->is_established && tls->failure == YK_OK;
}

static void encrypt_records(struct yk_tls *tls, const uint8_t *bytes, size_t size)
{
    ERR_set_mark();
    if (tls->records_under_key >= tls->records_per_key) {
        tls->records_under_key = 0;
        if (!SSL_key_update(tls->ssl, SSL_KEY_UPDATE_NOT_REQUESTED))
            fail(tls, YK_ERR_PROTOCOL);
    }
    size_t written;
    if (!SSL_write_ex(tls->ssl, bytes, size, &written) || written != size)
        fail(tls, YK_ERR_PROTOCOL);
    tls->records_under_key += (size + RECORD - 1) / RECORD;
    ERR_pop_to_mark();
}

yk_status yk_tls_write(struct yk_tls *tls, const void *bytes, size_t size, size_t *taken)
{
    size_t done = 0;
    while (is_ready(tls) && push(tls) && done < size) {
        size_t piece = YK_MIN(size - done, YK_MAX(tls->batch, RECORD));
        encrypt_records(tls, (const uint8_t *)bytes + done, piece);
        done += piece;
    }
    if (tls->failure == YK_OK)
        *taken = done;
    return tls->failure;
}

static bool holds_records(const struct yk_tls *tls)
{
    return yk_bytes_size(&tls->in) > 0 || SSL_pending(tls->ssl) > 0;
}

/* Decrypts until `size` bytes are there or the input runs out, and returns how many are. */
static size_t decrypt_records(struct yk_tls *tls, uint8_t *bytes, size_t size)
{
    size_t done = 0, count;
    ERR_set_mark();
    do {
        tls->is_starved = false;
        if (!SSL_read_ex(tls->ssl, bytes + done, size - done, &count)) {
            if (!tls->is_starved)
                fail(tls, YK_ERR_PROTOCOL);
            break;
        }
        done += count;
    } while (done < size && (!reads_ahead(tls) || holds_records(tls)));
    ERR_pop_to_mark();
    return done;
}

static size_t read_in_batches(struct yk_tls *tls, uint8_t *bytes, size_t size)
{
    size_t done = holds_records(tls) ? decrypt_records(tls, bytes, size) : 0;
    /* A short batch has emptied the socket, and asking again would only cost a system call. */
    for (size_t pulled = tls->batch; pulled == tls->batch && done < size && !tls->failure;) {
        pulled = pull(tls);
        if (pulled)
            done += decrypt_records(tls, bytes + done, size - done);
    }
    return done;
}

yk_status yk_tls_read(struct yk_tls *tls, void *bytes, size_t size, size_t *given)
{
    size_t done = 0;
    if (is_ready(tls) && size > 0)
        done = tls->batch ? read_in_batches(tls, bytes, size) : decrypt_records(tls, bytes, size);
    /* Bytes that came before a failure are given first; the next call reports it. */
    if (done == 0 && tls->failure != YK_OK)
        return tls->failure;
    *given = done;
    return YK_OK;
}

yk_status yk_tls_flush(struct yk_tls *tls, bool *drained)
{
    if (is_ready(tls))
        push(tls);
    if (tls->failure == YK_OK)
        *drained = yk_bytes_size(&tls->out) == 0;
    return tls->failure;
}

void yk_tls_limit_key(struct yk_tls *tls, size_t records)
{
    tls->records_per_key = records;
}

bool yk_tls_is_shaking_hands(const struct yk_tls *tls)
{
    return !tls->is_established && tls->failure == YK_OK;
}

bool yk_tls_holds_input(const struct yk_tls *tls)
{
    return tls->is_established && holds_records(tls);
}

bool yk_tls_has_failed(const struct yk_tls *tls)
{
    return tls->failure != YK_OK;
}

short yk_tls_events(const struct yk_tls *tls, short wishes)
{
    if (!yk_tls_is_shaking_hands(tls))
        return wishes;
    if (!wishes)
        return 0;
    return yk_bytes_size(&tls->out) ? POLLIN | POLLOUT : POLLIN;
}

static size_t batch_of(const struct yk_greeting *greeting)
{
    if (!greeting)
        return 0;
    return greeting->channel == YK_CHANNEL_BULK ? BULK_BATCH : CONTROL_BATCH;
}

yk_status yk_tls_open(int socket, const struct yk_key *key, const struct yk_greeting *greeting,
                      enum yk_side side, struct yk_tls **tls)
{
    /* Without OpenSSL's own exit handler, links still work in those of the program. */
    if (!OPENSSL_init_ssl(OPENSSL_INIT_NO_ATEXIT, NULL))
        return YK_ERR_SYSTEM;

    struct yk_tls *made = yk_alloc(sizeof *made);
    made->socket = socket;
    made->batch = batch_of(greeting);
    yk_tls_limit_key(made, RECORDS_PER_KEY);
    made->ration.is_for_caller = side == YK_SIDE_ACCEPTOR;
    ERR_set_mark();
    if (yk_psk_init(&made->psk, key, greeting))
        made->ssl = yk_psk_connection(&made->psk, side);
    bool is_made = made->ssl && attach_bio(made);
    ERR_pop_to_mark();
    if (!is_made) {
        yk_tls_close(made);
        return YK_ERR_SYSTEM;
    }
    /* The dialer speaks first, so that from here on either end only waits for the other. */
    if (side == YK_SIDE_DIALER)
        shake_hands(made);
    *tls = made;
    return YK_OK;
}

void yk_tls_close(struct yk_tls *tls)
{
    if (!tls)
        return;
    SSL_free(tls->ssl);
    yk_bytes_free(&tls->in);
    yk_bytes_free(&tls->out);
    explicit_bzero(&tls->psk, sizeof tls->psk);
    free(tls);
}
