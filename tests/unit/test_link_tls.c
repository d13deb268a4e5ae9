/* What is particular to TLS: what it hides and binds, and how it shares OpenSSL with a program. */
#include "net/tcp/tls.h"
#include "unit/net_fixture.h"

#include <openssl/err.h>
#include <openssl/ssl.h>
#include <stdlib.h>
#include <sys/ioctl.h>
#include <sys/wait.h>

static void close_ends(struct yk_link *ends[2])
{
    ends[0]->ops->close(ends[0]);
    ends[1]->ops->close(ends[1]);
}

static int socket_of(struct yk_link *link)
{
    struct pollfd entry;
    link->ops->arm(link, POLLIN, &entry);
    link->ops->disarm(link, &entry);
    return entry.fd;
}

static bool shows_on_the_socket(enum yk_transport transport)
{
    static const char secret[] = "a pattern that a capture would show";
    struct yk_link *ends[2];
    connect_ends(transport, YK_CHANNEL_BULK, ends);
    assert_int_equal(trade_bytes(ends), YK_OK);
    assert_int_equal(write_all(ends[0], secret, sizeof secret), YK_OK);
    assert_int_equal(sleep_on(ends[1], POLLIN), YK_OK);
    char seen[256];
    ssize_t size = recv(socket_of(ends[1]), seen, sizeof seen, MSG_PEEK);
    assert_in_range(size, sizeof secret, sizeof seen);
    close_ends(ends);
    return memmem(seen, (size_t)size, secret, 8) != NULL;
}

static void bytes_show_on_a_tcp_socket_but_not_on_a_tls_one(void **state)
{
    (void)state;
    assert_true(shows_on_the_socket(YK_TRANSPORT_TCP));
    assert_false(shows_on_the_socket(YK_TRANSPORT_TLS));
}

static void a_forged_record_fails_the_link_after_the_honest_ones(void **state)
{
    (void)state;
    static const uint8_t forged[5 + 32] = {0x17, 3, 3, 0, 32};
    struct yk_link *ends[2];
    char bytes[8];
    connect_ends(YK_TRANSPORT_TLS, YK_CHANNEL_CONTROL, ends);
    assert_int_equal(trade_bytes(ends), YK_OK);
    assert_int_equal(write_all(ends[0], "true", 4), YK_OK);
    assert_int_equal(send(socket_of(ends[0]), forged, sizeof forged, 0), sizeof forged);
    assert_int_equal(read_all(ends[1], bytes, sizeof bytes), YK_ERR_PROTOCOL);
    assert_memory_equal(bytes, "true", 4);
    assert_int_equal(ERR_peek_error(), 0);
    close_ends(ends);
}

static void a_worker_with_another_key_or_greeting_gets_no_link(void **state)
{
    (void)state;
    for (int changes_key = 0; changes_key < 2; changes_key++) {
        struct yk_link *ends[2];
        struct yk_arrival arrival = dial_new_door(YK_TRANSPORT_TLS, YK_CHANNEL_BULK, &ends[0]);
        struct yk_key key = test_key;
        (changes_key ? key.bytes : arrival.greeting.session)[15] ^= 1;
        assert_int_equal(yk_link_accept(&arrival, &key, &ends[1]), YK_OK);
        assert_int_equal(trade_bytes(ends), changes_key ? YK_ERR_DENIED : YK_ERR_PROTOCOL);
        assert_int_equal(ERR_peek_error(), 0);
        close_ends(ends);
    }
}

static void the_programs_own_openssl_errors_neither_mislead_nor_vanish(void **state)
{
    (void)state;
    struct yk_link *ends[2];
    connect_ends(YK_TRANSPORT_TLS, YK_CHANNEL_CONTROL, ends);
    assert_int_equal(trade_bytes(ends), YK_OK);
    ERR_raise(ERR_LIB_USER, 77);
    assert_int_equal(trade_bytes(ends), YK_OK);
    assert_int_equal(ERR_GET_REASON(ERR_get_error()), 77);
    assert_int_equal(ERR_get_error(), 0);
    close_ends(ends);
}

/* Returns how many bytes that took on the socket. */
static int pass_byte(struct yk_tls *ends[2], int receiving_socket)
{
    size_t count;
    char byte = 0;
    int size = 0;
    assert_int_equal(yk_tls_write(ends[0], "x", 1, &count), YK_OK);
    assert_int_equal(ioctl(receiving_socket, FIONREAD, &size), 0);
    assert_int_equal(yk_tls_read(ends[1], &byte, 1, &count), YK_OK);
    assert_int_equal(byte, 'x');
    return size;
}

static void the_traffic_key_changes_after_its_share_of_records(void **state)
{
    (void)state;
    int sockets[2];
    struct yk_tls *ends[2];
    struct yk_greeting greeting = greeting_for(YK_TRANSPORT_TLS, YK_CHANNEL_CONTROL);
    assert_int_equal(socketpair(AF_UNIX, SOCK_STREAM | SOCK_CLOEXEC, 0, sockets), 0);
    for (enum yk_side side = YK_SIDE_DIALER; side <= YK_SIDE_ACCEPTOR; side++)
        assert_int_equal(yk_tls_open(sockets[side], &test_key, &greeting, side, &ends[side]),
                         YK_OK);
    bool drained;
    for (size_t turn = 1; yk_tls_is_shaking_hands(ends[1]); turn ^= 1)
        assert_int_equal(yk_tls_flush(ends[turn], &drained), YK_OK);

    yk_tls_limit_key(ends[0], 3);
    int one_record = pass_byte(ends, sockets[1]);
    for (int i = 1; i < 10; i++)
        assert_int_equal(pass_byte(ends, sockets[1]) > one_record, i % 3 == 0);
    for (size_t side = 0; side < 2; side++) {
        yk_tls_close(ends[side]);
        close(sockets[side]);
    }
}

static struct yk_link *late_ends[2];

static void use_links_late(void)
{
    bool works = trade_bytes(late_ends) == YK_OK;
    close_ends(late_ends);
    _exit(works ? 0 : 1);
}

/* Handlers run in reverse, so one that OpenSSL registered would run before this one. */
static void exit_with_links_open(bool program_uses_openssl)
{
    atexit(use_links_late);
    if (program_uses_openssl)
        OPENSSL_init_ssl(0, NULL);
    connect_ends(YK_TRANSPORT_TLS, YK_CHANNEL_CONTROL, late_ends);
    if (trade_bytes(late_ends) != YK_OK)
        _exit(1);
    exit(2);
}

/* This comes first, because the children must find OpenSSL untouched. */
static void links_work_in_an_exit_handler(void **state)
{
    (void)state;
    for (int program_uses_openssl = 0; program_uses_openssl < 2; program_uses_openssl++) {
        fflush(NULL);
        pid_t child = fork();
        if (child == 0)
            exit_with_links_open(program_uses_openssl);
        int status;
        assert_int_equal(waitpid(child, &status, 0), child);
        assert_int_equal(status, 0);
    }
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(links_work_in_an_exit_handler),
        cmocka_unit_test(the_traffic_key_changes_after_its_share_of_records),
        cmocka_unit_test(bytes_show_on_a_tcp_socket_but_not_on_a_tls_one),
        cmocka_unit_test(a_forged_record_fails_the_link_after_the_honest_ones),
        cmocka_unit_test(a_worker_with_another_key_or_greeting_gets_no_link),
        cmocka_unit_test(the_programs_own_openssl_errors_neither_mislead_nor_vanish),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
