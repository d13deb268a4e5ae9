/* What a node sends through the client when its links to another node break. The test plays the
 * client, on the far side of a loopback link. */
#include "exchange/exchange.h"

#include <setjmp.h>
#include <stdarg.h>
#include <string.h>

#include <cmocka.h>

enum { SELF = 1, OTHER = 2, LINK_BYTES = 64 * 1024, POLLS_TO_VISIT_ALL = 100 };

static bool always(void *owner, uint32_t peer)
{
    (void)owner;
    (void)peer;
    return true;
}

static void warn(struct yk_exchange *exchange, const char *text)
{
    struct yk_message message = {.type = YK_MESSAGE_WARNING,
                                 .text = {(const uint8_t *)text, strlen(text)}};
    yk_exchange_tell(exchange, OTHER, &message);
}

/* Where each text stands in what the node has sent the client since the last call, or -1. */
static void read_places(struct yk_exchange *exchange, struct yk_link *client,
                        const char *const texts[2], ptrdiff_t places[2])
{
    static char sent[LINK_BYTES];
    size_t size = 0;
    assert_true(yk_exchange_flush(exchange));
    assert_int_equal(client->ops->read(client, sent, sizeof sent, &size), YK_OK);
    assert_true(size > 0);
    for (size_t i = 0; i < 2; i++) {
        const char *found = memmem(sent, size, texts[i], strlen(texts[i]));
        places[i] = found ? found - sent : -1;
    }
}

static void answer_as_the_other_node(struct yk_link *client)
{
    struct yk_bytes inner = {0}, outer = {0};
    size_t taken = 0;
    yk_message_encode(&(struct yk_message){.type = YK_MESSAGE_RESEND}, &inner);
    yk_message_encode(
        &(struct yk_message){.type = YK_MESSAGE_RELAY,
                             .relay = {.peer = OTHER, .bytes = yk_bytes_span(&inner)}},
        &outer);
    assert_int_equal(
        client->ops->write(client, yk_bytes_data(&outer), yk_bytes_size(&outer), &taken), YK_OK);
    assert_int_equal(taken, yk_bytes_size(&outer));
    yk_bytes_free(&inner);
    yk_bytes_free(&outer);
}

static void frames_pass_the_client_only_once_the_other_node_has_answered(void **state)
{
    (void)state;
    static const struct yk_exchange_hooks HOOKS = {.may_relay = always};
    static const char *const TEXTS[2] = {"from before the break", "from after the break"};
    struct yk_exchange *exchange =
        yk_exchange_create(SELF, OTHER, YK_EXCHANGE_USUAL_SIZES, &HOOKS, NULL);
    struct yk_link *client = yk_link_loopback(LINK_BYTES);
    ptrdiff_t places[2];
    assert_int_equal(yk_exchange_attach(exchange, YK_HOST, YK_CHANNEL_CONTROL, client), YK_OK);

    warn(exchange, TEXTS[0]);
    yk_exchange_break(exchange, OTHER, YK_ERR_PROTOCOL);
    warn(exchange, TEXTS[1]);
    read_places(exchange, client, TEXTS, places);
    assert_true(places[0] == -1 && places[1] == -1);

    answer_as_the_other_node(client);
    for (int i = 0; i < POLLS_TO_VISIT_ALL; i++)
        yk_exchange_poll(exchange);
    read_places(exchange, client, TEXTS, places);
    assert_true(0 <= places[0] && places[0] < places[1]);
    yk_exchange_destroy(exchange);
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(frames_pass_the_client_only_once_the_other_node_has_answered),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
