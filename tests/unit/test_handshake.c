/* What an end that has not proved the key can get from a handshake, and can make it allocate. */
#include "base/alloc.h"
#include "net/tcp/ration.h"
#include "net/tcp/tls.h"
#include "unit/net_fixture.h"

#include <malloc.h>
#include <openssl/err.h>
#include <openssl/ssl.h>

enum { TURNS = 10, MOST_HELD_BYTES = 128 << 10 };

/* Of OpenSSL's heap, counted from where a test last set them to 0. */
static ptrdiff_t held_bytes, peak_bytes;

static void *counted_realloc(void *old, size_t size, const char *file, int line)
{
    (void)file, (void)line;
    held_bytes -= (ptrdiff_t)malloc_usable_size(old);
    void *made = realloc(old, YK_MAX(size, 1));
    held_bytes += (ptrdiff_t)malloc_usable_size(made);
    peak_bytes = YK_MAX(peak_bytes, held_bytes);
    return made;
}

static void *counted_malloc(size_t size, const char *file, int line)
{
    return counted_realloc(NULL, size, file, line);
}

static void counted_free(void *old, const char *file, int line)
{
    (void)file, (void)line;
    held_bytes -= (ptrdiff_t)malloc_usable_size(old);
    free(old);
}

/* One end of Yoke's, whose other end the test plays on `far`. */
struct end {
    struct yk_tls *tls;
    int near, far;
};

static struct end open_end(enum yk_side side, const struct yk_greeting *greeting)
{
    int sockets[2];
    assert_int_equal(socketpair(AF_UNIX, SOCK_STREAM | SOCK_NONBLOCK, 0, sockets), 0);
    struct end end = {NULL, sockets[0], sockets[1]};
    assert_int_equal(yk_tls_open(end.near, &test_key, greeting, side, &end.tls), YK_OK);
    return end;
}

static void close_end(struct end end)
{
    yk_tls_close(end.tls);
    close(end.near);
    close(end.far);
}

/* Asserts that no byte comes out. */
static yk_status listen_at(struct end end)
{
    char byte;
    size_t count = 0;
    yk_status status = yk_tls_read(end.tls, &byte, 1, &count);
    assert_int_equal(count, 0);
    return status;
}

static void feed(struct end end, const void *bytes, size_t size)
{
    assert_int_equal(send(end.far, bytes, size, 0), size);
}

static void pass_on(struct end from, struct end to, struct yk_bytes *record)
{
    char bytes[YK_RATION_BYTES];
    ssize_t size = recv(from.far, bytes, sizeof bytes, 0);
    if (size > 0)
        feed(to, bytes, (size_t)size);
    if (size > 0 && record)
        yk_bytes_append(record, bytes, (size_t)size);
}

/* All that an honest dialer sends, up to its first byte of data. */
static struct yk_bytes record_call(const struct yk_greeting *greeting)
{
    struct yk_bytes record = {0};
    struct end dialer = open_end(YK_SIDE_DIALER, greeting);
    struct end acceptor = open_end(YK_SIDE_ACCEPTOR, greeting);
    size_t sent = 0, heard = 0;
    for (int turn = 0; turn < TURNS && !heard; turn++) {
        if (!sent)
            assert_int_equal(yk_tls_write(dialer.tls, "x", 1, &sent), YK_OK);
        pass_on(dialer, acceptor, &record);
        assert_int_equal(yk_tls_read(acceptor.tls, &(char){0}, 1, &heard), YK_OK);
        pass_on(acceptor, dialer, NULL);
    }
    assert_int_equal(heard, 1);
    close_end(dialer);
    close_end(acceptor);
    return record;
}

static void a_recorded_call_cannot_be_replayed(void **state)
{
    (void)state;
    struct yk_greeting greeting = greeting_for(YK_TRANSPORT_TLS, YK_CHANNEL_CONTROL);
    for (int is_link = 0; is_link < 2; is_link++) {
        struct yk_bytes record = record_call(is_link ? &greeting : NULL);
        assert_true(yk_bytes_size(&record) < YK_RATION_BYTES / 4);
        held_bytes = peak_bytes = 0;
        struct end end = open_end(YK_SIDE_ACCEPTOR, is_link ? &greeting : NULL);
        feed(end, yk_bytes_data(&record), yk_bytes_size(&record));
        assert_int_equal(listen_at(end), YK_ERR_PROTOCOL);
        print_message("a replayed hello held %td bytes\n", peak_bytes);
        assert_in_range(peak_bytes, 1, MOST_HELD_BYTES);
        close_end(end);
        yk_bytes_free(&record);
    }
}

static void a_recorded_call_does_not_show_its_session(void **state)
{
    (void)state;
    struct yk_greeting greeting = greeting_for(YK_TRANSPORT_TLS, YK_CHANNEL_CONTROL);
    struct yk_bytes record = record_call(&greeting);
    assert_non_null(memmem(yk_bytes_data(&record), yk_bytes_size(&record), "yoke link", 9));
    assert_null(memmem(yk_bytes_data(&record), yk_bytes_size(&record), greeting.session, 8));
    yk_bytes_free(&record);
}

static void a_caller_cannot_ask_for_memory_by_announcing_a_long_hello(void **state)
{
    (void)state;
    static const struct {
        uint8_t bytes[16];
        size_t size;
    } openings[] = {
        {{22, 3, 1, 0, 4, 1, 2, 0, 0}, 9},                  /* a hello of 128 KiB */
        {{22, 3, 1, 0, 1, 1, 22, 3, 1, 0, 3, 2, 0, 0}, 14}, /* its header in two records */
        {{22, 3, 1, 0, 0, 22, 3, 1, 0, 4, 1, 2, 0, 0}, 14}, /* after an empty one */
    };
    for (size_t i = 0; i < YK_COUNT_OF(openings); i++) {
        held_bytes = peak_bytes = 0;
        struct end end = open_end(YK_SIDE_ACCEPTOR, NULL);
        yk_status status = YK_OK;
        for (size_t at = 0; at < openings[i].size && status == YK_OK; at++) {
            feed(end, &openings[i].bytes[at], 1);
            status = listen_at(end);
        }
        assert_in_range(peak_bytes, 1, MOST_HELD_BYTES);
        assert_int_equal(status, YK_ERR_PROTOCOL);
        close_end(end);
    }
}

static void add_to_length(uint8_t *length, size_t amount)
{
    amount += (size_t)length[0] << 8 | length[1];
    length[0] = (uint8_t)(amount >> 8);
    length[1] = (uint8_t)amount;
}

/* Each suite of two bytes becomes an entry in OpenSSL's lists. */
static void a_hello_that_fills_the_ration_with_cipher_suites_stays_small(void **state)
{
    (void)state;
    enum { AT_RECORD = 3, AT_MESSAGE = 7, AT_SUITES = 44, HEAD = AT_SUITES + 2 };
    struct yk_bytes record = record_call(NULL);
    uint8_t *call = (uint8_t *)yk_bytes_data(&record);
    size_t size = 5 + ((size_t)call[AT_RECORD] << 8 | call[AT_RECORD + 1]);
    size_t count = (YK_RATION_BYTES - size) / 2;
    add_to_length(call + AT_RECORD, 2 * count);
    add_to_length(call + AT_MESSAGE, 2 * count);
    add_to_length(call + AT_SUITES, 2 * count);
    uint8_t hello[YK_RATION_BYTES], *at = mempcpy(hello, call, HEAD);
    for (size_t i = 0; i < count; i++)
        at = mempcpy(at, call + HEAD, 2);
    memcpy(at, call + HEAD, size - HEAD);

    held_bytes = peak_bytes = 0;
    struct end end = open_end(YK_SIDE_ACCEPTOR, NULL);
    feed(end, hello, size + 2 * count);
    assert_int_equal(listen_at(end), YK_ERR_DENIED); /* so it was read up to the key's proof */
    print_message("the longest hello held %td bytes\n", peak_bytes);
    assert_in_range(peak_bytes, 1, MOST_HELD_BYTES);
    close_end(end);
    yk_bytes_free(&record);
}

static void neither_end_reads_beyond_the_ration(void **state)
{
    (void)state;
    for (enum yk_side side = YK_SIDE_DIALER; side <= YK_SIDE_ACCEPTOR; side++) {
        uint8_t start[YK_RATION_BYTES] = {22, 3,    3, 0x20, 4, side == YK_SIDE_DIALER ? 2 : 1,
                                          0,  0x20, 0};
        struct end end = open_end(side, NULL);
        feed(end, start, sizeof start);
        assert_int_equal(listen_at(end), YK_OK);
        feed(end, "", 1);
        assert_int_equal(listen_at(end), YK_ERR_PROTOCOL);
        close_end(end);
    }
}

/* Ordinary TLS, which lacks the key. Returns the alert that it gets, as OpenSSL's reason. */
static int fail_against(struct end end, SSL_CTX *context)
{
    SSL *ssl = SSL_new(context);
    assert_true(ssl && SSL_set_fd(ssl, end.far));
    bool is_server = SSL_CTX_get0_certificate(context);
    yk_status status = YK_OK;
    for (int turn = 0; turn < TURNS; turn++) {
        assert_int_not_equal(is_server ? SSL_accept(ssl) : SSL_connect(ssl), 1);
        status = listen_at(end);
    }
    assert_int_not_equal(status, YK_OK);
    int reason = ERR_GET_REASON(ERR_peek_error());
    ERR_clear_error();
    SSL_free(ssl);
    SSL_CTX_free(context);
    close_end(end);
    return reason;
}

static void a_caller_without_the_key_finishes_no_handshake(void **state)
{
    (void)state;
    for (int version = TLS1_2_VERSION; version <= TLS1_3_VERSION; version++) {
        SSL_CTX *context = SSL_CTX_new(TLS_client_method());
        assert_true(context && SSL_CTX_set_max_proto_version(context, version));
        assert_true(fail_against(open_end(YK_SIDE_ACCEPTOR, NULL), context) > SSL_AD_REASON_OFFSET);
    }
}

static void a_certificate_in_place_of_the_key_is_refused_unread(void **state)
{
    (void)state;
    EVP_PKEY *pair = EVP_PKEY_Q_keygen(NULL, NULL, "ED25519");
    X509 *certificate = X509_new();
    SSL_CTX *context = SSL_CTX_new(TLS_server_method());
    assert_true(pair && certificate && context && X509_set_pubkey(certificate, pair) &&
                X509_gmtime_adj(X509_getm_notBefore(certificate), 0) &&
                X509_gmtime_adj(X509_getm_notAfter(certificate), 3600) &&
                X509_sign(certificate, pair, NULL) &&
                SSL_CTX_use_certificate(context, certificate) &&
                SSL_CTX_use_PrivateKey(context, pair));
    /* One that had been read would get the alert for an unknown authority. */
    assert_int_equal(fail_against(open_end(YK_SIDE_DIALER, NULL), context),
                     SSL_R_SSLV3_ALERT_ILLEGAL_PARAMETER);
    X509_free(certificate);
    EVP_PKEY_free(pair);
}

int main(void)
{
    if (!CRYPTO_set_mem_functions(counted_malloc, counted_realloc, counted_free))
        return EXIT_FAILURE;
    /* The first pays for what OpenSSL sets up once. */
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(a_recorded_call_does_not_show_its_session),
        cmocka_unit_test(a_recorded_call_cannot_be_replayed),
        cmocka_unit_test(a_caller_cannot_ask_for_memory_by_announcing_a_long_hello),
        cmocka_unit_test(a_hello_that_fills_the_ration_with_cipher_suites_stays_small),
        cmocka_unit_test(neither_end_reads_beyond_the_ration),
        cmocka_unit_test(a_caller_without_the_key_finishes_no_handshake),
        cmocka_unit_test(a_certificate_in_place_of_the_key_is_refused_unread),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
