#include "base/alloc.h"
#include "net/greeting.h"
#include "net/listener.h"
#include "net/socket.h"
#include "unit/net_fixture.h"

#include <netinet/in.h>
#include <netinet/tcp.h>
#include <openssl/err.h>

static struct served_door served;

static void serve(enum yk_transport transport, bool encrypted_only)
{
    open_door(&served, transport, encrypted_only);
    start_serving(&served);
}

static int connect_bare(void)
{
    int made = socket(served.address.is_local ? AF_UNIX : AF_INET, SOCK_STREAM | SOCK_CLOEXEC, 0);
    struct sockaddr_un local;
    struct sockaddr_in remote = {
        AF_INET, htons(served.address.port), {htonl(INADDR_LOOPBACK)}, {0}};
    if (served.address.is_local)
        assert_int_equal(
            connect(made, (struct sockaddr *)&local, yk_socket_local_name(&served.address, &local)),
            0);
    else
        assert_int_equal(connect(made, (struct sockaddr *)&remote, sizeof remote), 0);
    return made;
}

static void assert_closed_without_a_word(int socket)
{
    char byte;
    assert_int_equal(poll(&(struct pollfd){socket, POLLIN, 0}, 1, PATIENCE_MS), 1);
    assert_true(recv(socket, &byte, 1, 0) <= 0);
    close(socket);
}

static void assert_comes_through(enum yk_transport transport)
{
    struct yk_greeting greeting = greeting_for(transport, YK_CHANNEL_BULK);
    struct yk_link *ends[2];
    assert_int_equal(
        yk_link_dial(&served.address, &test_key, &greeting, PATIENCE_MS, &ends[0], NULL), YK_OK);
    struct yk_arrival arrival = take_arrival(&served);
    assert_memory_equal(&arrival.greeting, &greeting, offsetof(struct yk_greeting, only_watches));
    assert_int_equal(arrival.memory >= 0, transport == YK_TRANSPORT_SHM);
    assert_int_equal(yk_link_accept(&arrival, &test_key, &ends[1]), YK_OK);
    assert_int_equal(trade_bytes(ends), YK_OK);
    ends[0]->ops->close(ends[0]);
    ends[1]->ops->close(ends[1]);
}

static void assert_dial_fails(const struct yk_key *key, enum yk_transport transport, int timeout_ms,
                              yk_status status, const char *cause)
{
    struct yk_greeting greeting = greeting_for(transport, YK_CHANNEL_CONTROL);
    struct yk_link *link = NULL;
    struct yk_error error;
    char name[YK_ADDRESS_TEXT_SIZE];
    assert_int_equal(yk_link_dial(&served.address, key, &greeting, timeout_ms, &link, &error),
                     status);
    yk_address_format(&served.address, name);
    assert_null(link);
    assert_non_null(strstr(error.text, name));
    assert_non_null(strstr(error.text, cause));
    assert_non_null(strstr(error.text, "; "));
    assert_int_equal(ERR_peek_error(), 0);
}

static void a_greeting_reaches_the_worker_and_a_probe_does_not(void **state)
{
    (void)state;
    for (enum yk_transport transport = YK_TRANSPORT_SHM; transport <= YK_TRANSPORT_TLS;
         transport++) {
        size_t before = count_descriptors();
        struct yk_greeting probe = greeting_for(transport, YK_CHANNEL_PROBE);
        serve(transport, false);
        assert_int_equal(yk_link_dial(&served.address, &test_key, &probe, PATIENCE_MS, NULL, NULL),
                         YK_OK);
        assert_comes_through(transport);
        close_door(&served);
        assert_int_equal(count_descriptors(), before);
    }
}

static void a_wrong_key_or_none_is_named_and_lets_nobody_in(void **state)
{
    (void)state;
    struct yk_key wrong = test_key;
    wrong.bytes[31] ^= 1;
    serve(YK_TRANSPORT_TLS, false);
    assert_dial_fails(&wrong, YK_TRANSPORT_TLS, PATIENCE_MS, YK_ERR_DENIED, "wrong key");
    assert_dial_fails(&wrong, YK_TRANSPORT_TCP, PATIENCE_MS, YK_ERR_DENIED, "wrong key");
    assert_dial_fails(NULL, YK_TRANSPORT_TLS, PATIENCE_MS, YK_ERR_DENIED, "needs a key");
    assert_comes_through(YK_TRANSPORT_TLS);
    close_door(&served);
}

static void an_encrypted_only_door_refuses_plain_tcp(void **state)
{
    (void)state;
    serve(YK_TRANSPORT_TLS, true);
    assert_dial_fails(&test_key, YK_TRANSPORT_TCP, PATIENCE_MS, YK_ERR_DENIED, "--transport tls");
    assert_dial_fails(&test_key, YK_TRANSPORT_SHM, PATIENCE_MS, YK_ERR_INVALID, "--transport");
    assert_comes_through(YK_TRANSPORT_TLS);
    close_door(&served);
}

static void a_stray_request_or_a_greeting_without_the_key_gets_nothing(void **state)
{
    (void)state;
    static const char request[] = "GET / HTTP/1.1\r\nHost: localhost\r\n\r\n";
    serve(YK_TRANSPORT_TCP, false);
    int stray = connect_bare();
    assert_int_equal(send(stray, request, sizeof request - 1, 0), sizeof request - 1);
    assert_closed_without_a_word(stray);

    uint8_t bytes[YK_GREETING_SIZE];
    struct yk_greeting greeting = greeting_for(YK_TRANSPORT_TCP, YK_CHANNEL_CONTROL);
    yk_greeting_encode(&greeting, bytes);
    stray = connect_bare();
    assert_int_equal(send(stray, bytes, sizeof bytes, 0), sizeof bytes);
    assert_closed_without_a_word(stray);
    close_door(&served);
}

static void silent_callers_at_a_full_door_make_room(void **state)
{
    (void)state;
    int silent[3];
    open_door(&served, YK_TRANSPORT_TLS, false);
    yk_door_limit(served.door, YK_COUNT_OF(silent), 100 * PATIENCE_MS);
    start_serving(&served);
    for (size_t i = 0; i < YK_COUNT_OF(silent); i++)
        silent[i] = connect_bare();
    assert_int_equal(send(silent[1], "\x16\x03\x01", 3, 0), 3);
    assert_comes_through(YK_TRANSPORT_TLS);
    assert_closed_without_a_word(silent[0]);
    close_door(&served);
    assert_closed_without_a_word(silent[1]);
    assert_closed_without_a_word(silent[2]);
}

static void a_silent_caller_is_dropped_at_the_deadline(void **state)
{
    (void)state;
    open_door(&served, YK_TRANSPORT_TLS, false);
    yk_door_limit(served.door, 8, 20);
    start_serving(&served);
    assert_closed_without_a_word(connect_bare());
    close_door(&served);
}

static void *dial_and_close(void *result)
{
    struct yk_greeting greeting = greeting_for(YK_TRANSPORT_TCP, YK_CHANNEL_CONTROL);
    struct yk_link *link;
    yk_status status =
        yk_link_dial(&served.address, &test_key, &greeting, PATIENCE_MS, &link, NULL);
    if (status == YK_OK)
        link->ops->close(link);
    *(yk_status *)result = status;
    return NULL;
}

static void many_threads_dial_at_once_and_get_undelayed_sockets(void **state)
{
    (void)state;
    pthread_t threads[16];
    static yk_status results[16];
    serve(YK_TRANSPORT_TCP, false);
    for (size_t i = 0; i < YK_COUNT_OF(threads); i++)
        assert_int_equal(pthread_create(&threads[i], NULL, dial_and_close, &results[i]), 0);
    for (size_t i = 0; i < YK_COUNT_OF(threads); i++) {
        pthread_join(threads[i], NULL);
        assert_int_equal(results[i], YK_OK);
        struct yk_arrival arrival = take_arrival(&served);
        int undelayed = 0;
        getsockopt(arrival.socket, IPPROTO_TCP, TCP_NODELAY, &undelayed, &(socklen_t){sizeof(int)});
        assert_true(undelayed);
        yk_arrival_close(&arrival);
    }
    close_door(&served);
}

static enum yk_verdict verdict_on(const uint8_t *bytes, size_t size)
{
    int caller = connect_bare();
    for (size_t i = 0; i < size; i++)
        assert_int_equal(send(caller, bytes + i, 1, 0), 1);
    uint8_t said[YK_ANSWER_SIZE];
    struct yk_answer answer;
    assert_int_equal(recv(caller, said, sizeof said, MSG_WAITALL), sizeof said);
    assert_int_equal(yk_answer_decode(said, &answer), YK_OK);
    close(caller);
    return answer.verdict;
}

static void a_door_judges_a_greeting_that_comes_byte_by_byte(void **state)
{
    (void)state;
    uint8_t bytes[YK_GREETING_SIZE];
    serve(YK_TRANSPORT_SHM, false);
    struct yk_greeting greeting = greeting_for(YK_TRANSPORT_SHM, YK_CHANNEL_PROBE);
    yk_greeting_encode(&greeting, bytes);
    assert_memory_equal(bytes + 8, "a test session\0\0\3\0\0\0\2\1\0\0\3\1\0", sizeof bytes - 8);
    assert_int_equal(verdict_on(bytes, sizeof bytes), YK_VERDICT_WELCOME);
    bytes[7] = 0x7f;
    assert_int_equal(verdict_on(bytes, 8), YK_VERDICT_OTHER_VERSION);

    struct yk_greeting bad[] = {greeting_for(YK_TRANSPORT_SHM, YK_CHANNEL_BULK), /* no memory */
                                greeting_for(YK_TRANSPORT_TCP, YK_CHANNEL_PROBE),
                                greeting_for(YK_TRANSPORT_AUTO, YK_CHANNEL_PROBE), greeting};
    bad[3].to = YK_MAX_NODES + 1;
    for (size_t i = 0; i < YK_COUNT_OF(bad); i++) {
        yk_greeting_encode(&bad[i], bytes);
        assert_int_equal(verdict_on(bytes, sizeof bytes), YK_VERDICT_MALFORMED);
    }
    close_door(&served);
}

/* A socket keeps the user that it connected or listened as, so one process can play both. */
static void neither_end_of_a_local_link_deals_with_another_user(void **state)
{
    (void)state;
    enum { NOBODY = 65534 };
    if (geteuid() != 0 || seteuid(NOBODY) != 0)
        skip();
    open_door(&served, YK_TRANSPORT_SHM, false);
    int stranger = connect_bare();
    assert_int_equal(seteuid(0), 0);
    yk_door_limit(served.door, 8, 100 * PATIENCE_MS);
    assert_dial_fails(NULL, YK_TRANSPORT_SHM, PATIENCE_MS, YK_ERR_DENIED, "another user");
    start_serving(&served);
    assert_closed_without_a_word(stranger);
    close_door(&served);
}

static void a_socket_never_takes_the_place_of_a_closed_standard_stream(void **state)
{
    (void)state;
    int saved = dup(STDIN_FILENO);
    close(STDIN_FILENO);
    int made = yk_socket_open(AF_UNIX);
    dup2(saved, STDIN_FILENO);
    close(saved);
    assert_true(made > STDERR_FILENO);
    close(made);
}

struct impostor {
    int listener;
    struct yk_span reply;
};

static void *reply_once(void *argument)
{
    const struct impostor *impostor = argument;
    char heard[1024];
    poll(&(struct pollfd){impostor->listener, POLLIN, 0}, 1, PATIENCE_MS);
    int caller = accept4(impostor->listener, NULL, NULL, SOCK_CLOEXEC);
    if (recv(caller, heard, sizeof heard, 0) > 0 && impostor->reply.size)
        send(caller, impostor->reply.data, impostor->reply.size, MSG_NOSIGNAL);
    close(caller);
    return NULL;
}

static void assert_reply_fails(enum yk_transport transport, const char *reply, size_t size,
                               yk_status status, const char *cause)
{
    struct impostor impostor = {-1, {(const uint8_t *)reply, size}};
    pthread_t thread;
    choose_address(&served.address, transport);
    assert_int_equal(yk_listener_open(&served.address, &impostor.listener, NULL), YK_OK);
    assert_int_equal(pthread_create(&thread, NULL, reply_once, &impostor), 0);
    assert_dial_fails(&test_key, transport, PATIENCE_MS, status, cause);
    pthread_join(thread, NULL);
    close(impostor.listener);
}

static void another_version_or_another_service_is_named(void **state)
{
    (void)state;
    assert_reply_fails(YK_TRANSPORT_SHM, "YOKE\xe7\3\0\0\1", 9, YK_ERR_PROTOCOL, "protocol 999");
    assert_reply_fails(YK_TRANSPORT_TLS, "HTTP/1.1 400", 12, YK_ERR_PROTOCOL, "not a Yoke node");
    assert_reply_fails(YK_TRANSPORT_TLS, "", 0, YK_ERR_LINK, "without an answer");
}

static void a_door_that_is_frozen_or_gone_is_named(void **state)
{
    (void)state;
    for (enum yk_transport transport = YK_TRANSPORT_SHM; transport <= YK_TRANSPORT_TLS;
         transport++) {
        size_t before = count_descriptors();
        open_door(&served, transport, false);
        assert_dial_fails(&test_key, transport, 20, YK_ERR_LINK, "timed out");
        yk_door_close(served.door);
        assert_dial_fails(&test_key, transport, PATIENCE_MS, YK_ERR_LINK, "refused");
        assert_int_equal(count_descriptors(), before);
    }
}

/* An empty label is no name at all, so the resolver asks no server about it. */
static void an_unknown_host_is_named(void **state)
{
    (void)state;
    assert_int_equal(yk_address_parse("no..such:1", &served.address, NULL), YK_OK);
    assert_dial_fails(&test_key, YK_TRANSPORT_TLS, PATIENCE_MS, YK_ERR_LINK, "unknown host");
}

static void a_door_needs_a_free_port_and_a_key(void **state)
{
    (void)state;
    struct yk_door *second;
    struct yk_error error;
    open_door(&served, YK_TRANSPORT_TLS, false);
    assert_int_equal(yk_door_open(&served.address, &test_key, false, &second, &error),
                     YK_ERR_SYSTEM);
    assert_non_null(strstr(error.text, "another port"));
    yk_door_close(served.door);
    assert_int_equal(yk_door_open(&served.address, NULL, false, &second, &error), YK_ERR_INVALID);
    assert_non_null(strstr(error.text, "yoke keygen"));
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(a_greeting_reaches_the_worker_and_a_probe_does_not),
        cmocka_unit_test(a_wrong_key_or_none_is_named_and_lets_nobody_in),
        cmocka_unit_test(an_encrypted_only_door_refuses_plain_tcp),
        cmocka_unit_test(a_stray_request_or_a_greeting_without_the_key_gets_nothing),
        cmocka_unit_test(silent_callers_at_a_full_door_make_room),
        cmocka_unit_test(a_silent_caller_is_dropped_at_the_deadline),
        cmocka_unit_test(many_threads_dial_at_once_and_get_undelayed_sockets),
        cmocka_unit_test(a_door_judges_a_greeting_that_comes_byte_by_byte),
        cmocka_unit_test(neither_end_of_a_local_link_deals_with_another_user),
        cmocka_unit_test(a_socket_never_takes_the_place_of_a_closed_standard_stream),
        cmocka_unit_test(another_version_or_another_service_is_named),
        cmocka_unit_test(a_door_that_is_frozen_or_gone_is_named),
        cmocka_unit_test(an_unknown_host_is_named),
        cmocka_unit_test(a_door_needs_a_free_port_and_a_key),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
