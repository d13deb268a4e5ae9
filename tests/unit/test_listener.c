/* Who gets a worker, and whose links it gets. A listener runs in a child, and has no driver. */
#include "node/listener.h"
#include "unit/net_fixture.h"
#include "wire/message.h"

#include "base/alloc.h"
#include "base/clock.h"

#include <signal.h>
#include <sys/prctl.h>
#include <sys/wait.h>

enum { NEVER_MS = 100 * PATIENCE_MS };

static struct yk_address address;
static pid_t listener;
static struct yk_link *links[128];
static size_t link_count;

static void start_listener(size_t max_clients, unsigned hello_when_full_ms, unsigned hello_ms)
{
    struct yk_node_config config = {.key = &test_key,
                                    .sibling_count = 1,
                                    .max_clients = max_clients,
                                    .hello_when_full_ms = hello_when_full_ms,
                                    .hello_ms = hello_ms};
    struct yk_door *door;
    choose_address(&address, YK_TRANSPORT_TCP);
    assert_int_equal(yk_door_open(&address, &test_key, false, &door, NULL), YK_OK);
    fflush(NULL);
    listener = fork();
    if (listener == 0) {
        prctl(PR_SET_PDEATHSIG, SIGKILL);
        setenv("OCL_ICD_VENDORS", "/dev/null", 1);
        _exit(yk_listener_run(door, "of the test", &config, NULL) != YK_OK);
    }
    yk_door_close(door);
}

static int stop_listener(void **state)
{
    (void)state;
    int fate = -1;
    if (listener > 0 && kill(listener, SIGTERM) == 0)
        waitpid(listener, &fate, 0);
    while (link_count > 0) {
        struct yk_link *link = links[--link_count];
        link->ops->close(link);
    }
    return fate;
}

static struct yk_greeting call_of(uint8_t session, enum yk_channel channel)
{
    return (struct yk_greeting){
        .session = {[15] = session}, .to = 1, .channel = channel, .transport = YK_TRANSPORT_TCP};
}

static struct yk_link *let_in(struct yk_greeting greeting)
{
    struct yk_link *link = NULL;
    assert_int_equal(yk_link_dial(&address, &test_key, &greeting, PATIENCE_MS, &link, NULL), YK_OK);
    if (link)
        links[link_count++] = link;
    return link;
}

static void assert_finds_it_full(struct yk_greeting greeting)
{
    struct yk_link *link = NULL;
    struct yk_error error;
    char name[YK_ADDRESS_TEXT_SIZE];
    yk_address_format(&address, name);
    assert_int_equal(yk_link_dial(&address, &test_key, &greeting, PATIENCE_MS, &link, &error),
                     YK_ERR_RESOURCES);
    assert_true(!link && strstr(error.text, name) && strstr(error.text, "--max-clients"));
}

static void assert_is_closed(struct yk_link *link)
{
    assert_int_equal(read_all(link, &(char){0}, 1), YK_ERR_LINK);
}

static void ask(struct yk_link *control, struct yk_message message, enum yk_message_type awaited)
{
    struct yk_bytes bytes = {0};
    struct yk_arena arena = {0};
    yk_message_encode(&message, &bytes);
    assert_int_equal(write_all(control, yk_bytes_data(&bytes), yk_bytes_size(&bytes)), YK_OK);
    yk_bytes_free(&bytes);
    for (message.frame.size = 0; message.frame.size == 0;) {
        assert_int_equal(read_all(control, yk_bytes_reserve(&bytes, 1), 1), YK_OK);
        bytes.end++;
        assert_int_equal(yk_message_decode(yk_bytes_span(&bytes), &arena, &message), YK_OK);
    }
    assert_int_equal(message.type, awaited);
    yk_bytes_free(&bytes);
    yk_arena_free(&arena);
}

static struct yk_link *begin_session(uint8_t session)
{
    struct yk_span self = yk_span_of_text("@unused");
    struct yk_link *control = let_in(call_of(session, YK_CHANNEL_CONTROL));
    ask(control,
        (struct yk_message){.type = YK_MESSAGE_HELLO,
                            .hello = {.node_count = 1, .addresses = &self}},
        YK_MESSAGE_WELCOME);
    return control;
}

static void assert_is_served(struct yk_link *control)
{
    ask(control, (struct yk_message){.type = YK_MESSAGE_CLOCK}, YK_MESSAGE_CLOCK);
}

static void a_full_node_still_takes_the_links_of_its_sessions_and_some_watchers(void **state)
{
    (void)state;
    start_listener(2, NEVER_MS, NEVER_MS);
    struct yk_link *first = begin_session(1);
    begin_session(2);
    assert_finds_it_full(call_of(3, YK_CHANNEL_CONTROL));

    struct yk_greeting peer = call_of(1, YK_CHANNEL_CONTROL);
    peer.from = 2;
    let_in(peer);
    let_in(call_of(1, YK_CHANNEL_BULK));
    assert_is_served(first);

    struct yk_greeting watcher = call_of(10, YK_CHANNEL_CONTROL);
    watcher.only_watches = true;
    for (int i = 0; i < 64; i++, watcher.session[15]++)
        let_in(watcher);
    assert_finds_it_full(watcher);
    watcher.channel = YK_CHANNEL_PROBE;
    let_in(watcher);
}

static void a_link_joins_only_the_session_that_it_names_and_only_once(void **state)
{
    (void)state;
    start_listener(0, 0, 0);
    struct yk_link *control = begin_session(1);
    assert_is_closed(let_in(call_of(2, YK_CHANNEL_BULK)));
    assert_is_closed(let_in(call_of(1, YK_CHANNEL_CONTROL)));
    let_in(call_of(1, YK_CHANNEL_BULK));
    assert_is_closed(let_in(call_of(1, YK_CHANNEL_BULK)));
    assert_is_served(control);
}

static void a_silent_client_gives_its_seat_to_a_newcomer_and_an_idle_one_does_not(void **state)
{
    (void)state;
    start_listener(2, 50, NEVER_MS);
    struct yk_link *idle = begin_session(1), *silent = let_in(call_of(2, YK_CHANNEL_CONTROL));
    struct yk_link *newcomer = begin_session(3);
    assert_is_closed(silent);
    assert_is_served(idle);
    assert_is_served(newcomer);
}

static void a_silent_client_is_dropped_in_the_end_though_nobody_calls(void **state)
{
    (void)state;
    enum { HELLO_MS = 200 };
    start_listener(0, 0, HELLO_MS);
    uint64_t start = yk_clock_now();
    struct yk_link *first = let_in(call_of(1, YK_CHANNEL_CONTROL));
    struct yk_link *second = let_in(call_of(2, YK_CHANNEL_CONTROL));
    assert_is_closed(first);
    assert_true((yk_clock_now() - start) / 1000000 >= HELLO_MS);
    assert_is_closed(second);
}

#define TEST(name) cmocka_unit_test_teardown(name, stop_listener)

int main(void)
{
    const struct CMUnitTest tests[] = {
        TEST(a_full_node_still_takes_the_links_of_its_sessions_and_some_watchers),
        TEST(a_link_joins_only_the_session_that_it_names_and_only_once),
        TEST(a_silent_client_gives_its_seat_to_a_newcomer_and_an_idle_one_does_not),
        TEST(a_silent_client_is_dropped_in_the_end_though_nobody_calls),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
