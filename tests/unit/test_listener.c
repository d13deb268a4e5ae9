/* Who gets a worker, and whose links it gets. The node runs in a child. */
#include "node/listener.h"
#include "node/lone_worker.h"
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

/* One worker for all sessions, as a job's rank has. */
static void start_shared_worker(void)
{
    static struct served_door served;
    static const struct yk_node_config config = {.devices = YK_DEVICES_CPU, .sibling_count = 1};
    open_door(&served, YK_TRANSPORT_TCP, false);
    address = served.address;
    fflush(NULL);
    listener = fork();
    if (listener == 0) {
        prctl(PR_SET_PDEATHSIG, SIGKILL);
        yk_node_prepare_process();
        start_serving(&served);
        struct yk_board *board = yk_board_open();
        _exit(yk_lone_worker_run(&config, board, yk_board_take_seat(board), served.channel[1]) !=
              YK_OK);
    }
    yk_door_close(served.door);
}

static int close_links_and_wait(void)
{
    while (link_count > 0) {
        struct yk_link *link = links[--link_count];
        link->ops->close(link);
    }
    int fate = -1;
    waitpid(listener, &fate, 0);
    return fate;
}

static int stop_worker(void **state)
{
    (void)state;
    return listener <= 0 || (link_count == 0 && kill(listener, SIGKILL)) || close_links_and_wait();
}

static int stop_listener(void **state)
{
    (void)state;
    return listener <= 0 || kill(listener, SIGTERM) || close_links_and_wait();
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

/* Only the answer's numbers last. */
static struct yk_message ask(struct yk_link *control, struct yk_message message,
                             enum yk_message_type awaited)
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
    return message;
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

static yk_status use_buffer(struct yk_link *control, uint64_t number, enum yk_operation operation)
{
    struct yk_use whole = {7, yk_region_of(0, 64), YK_ACCESS_OVERWRITE};
    struct yk_instruction instruction = {.number = number,
                                         .record = number,
                                         .operation = operation,
                                         .flags = YK_REPORTS | YK_OBSERVED,
                                         .use_count = 1,
                                         .uses = &whole};
    if (operation == YK_OP_FILL) {
        instruction.lane = 2;
        instruction.pattern = yk_span_of_text("x");
    }
    struct yk_message message = {.type = YK_MESSAGE_INSTRUCTION, .instruction = instruction};
    return ask(control, message, YK_MESSAGE_REPORT).report.status;
}

static yk_status build(struct yk_link *control, struct yk_build_request request)
{
    struct yk_message message = {.type = YK_MESSAGE_BUILD, .build = request};
    return ask(control, message, YK_MESSAGE_BUILT).built.status;
}

static void sessions_of_one_worker_cannot_name_each_others_buffers_or_programs(void **state)
{
    (void)state;
    start_shared_worker();
    struct yk_link *owner = begin_session(1), *other = begin_session(2);
    assert_int_equal(use_buffer(owner, 1, YK_OP_ALLOCATE), YK_OK);
    assert_int_equal(use_buffer(other, 1, YK_OP_FILL), YK_ERR_PROTOCOL);
    use_buffer(other, 2, YK_OP_FREE);
    assert_int_equal(use_buffer(owner, 2, YK_OP_FILL), YK_OK);

    struct yk_build_request make = {.build = 1,
                                    .step = YK_BUILD_COMPILE,
                                    .text = yk_span_of_text("void f(void) {}"),
                                    .folder = yk_span_of_text("/")};
    struct yk_build_request fetch = {
        .build = 2, .step = YK_BUILD_EXPORT, .input_count = 1, .inputs = &make.build};
    assert_int_equal(build(owner, make), YK_OK);
    assert_int_equal(build(other, fetch), YK_ERR_INVALID);
    assert_int_equal(build(owner, fetch), YK_OK);
}

#define TEST(name) cmocka_unit_test_teardown(name, stop_listener)

int main(void)
{
    const struct CMUnitTest tests[] = {
        TEST(a_full_node_still_takes_the_links_of_its_sessions_and_some_watchers),
        TEST(a_link_joins_only_the_session_that_it_names_and_only_once),
        TEST(a_silent_client_gives_its_seat_to_a_newcomer_and_an_idle_one_does_not),
        TEST(a_silent_client_is_dropped_in_the_end_though_nobody_calls),
        cmocka_unit_test_teardown(
            sessions_of_one_worker_cannot_name_each_others_buffers_or_programs, stop_worker),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
