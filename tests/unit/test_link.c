/* What every link promises, tested over each kind. */
#include "base/alloc.h"
#include "unit/net_fixture.h"

#include <fcntl.h>
#include <signal.h>
#include <sys/wait.h>

enum { STREAM_SIZE = 6 << 20, LARGEST_PIECE = 1 << 20 };

struct kind {
    const char *name;
    enum yk_transport transport;
    enum yk_channel channel;
    size_t loopback_capacity;
};

static const struct kind *kind;
static struct yk_link *ends[2]; /* the same link twice for a loopback */
static size_t descriptors_before;
static uint8_t pattern[STREAM_SIZE], scratch[2][STREAM_SIZE];

static uint32_t next_random(uint64_t *seed)
{
    *seed = *seed * 6364136223846793005u + 1442695040888963407u;
    return (uint32_t)(*seed >> 32);
}

/* Sizes of every order of magnitude are equally likely, and zero is among them. */
static size_t random_size(uint64_t *seed, size_t most)
{
    size_t size = next_random(seed) % ((size_t)LARGEST_PIECE >> next_random(seed) % 20);
    return YK_MIN(size, most);
}

static int open_ends(void **state)
{
    (void)state;
    descriptors_before = count_descriptors();
    if (kind->loopback_capacity)
        ends[0] = ends[1] = yk_link_loopback(kind->loopback_capacity);
    else
        connect_ends(kind->transport, kind->channel, ends);
    return 0;
}

static void close_end(size_t side)
{
    if (ends[side])
        ends[side]->ops->close(ends[side]);
    ends[side] = NULL;
}

static int close_ends(void **state)
{
    (void)state;
    close_end(0);
    if (!kind->loopback_capacity)
        close_end(1);
    assert_int_equal(count_descriptors(), descriptors_before);
    return 0;
}

static size_t offer(struct yk_link *link, const void *bytes, size_t size)
{
    size_t taken = 0;
    assert_int_equal(link->ops->write(link, bytes, size, &taken), YK_OK);
    assert_in_range(taken, 0, size);
    return taken;
}

static size_t fetch(struct yk_link *link, void *bytes, size_t size)
{
    size_t given = 0;
    assert_int_equal(link->ops->read(link, bytes, size, &given), YK_OK);
    assert_in_range(given, 0, size);
    return given;
}

static size_t fill(struct yk_link *link)
{
    size_t total = 0, taken;
    while ((taken = offer(link, pattern, LARGEST_PIECE)) > 0)
        total += taken;
    return total;
}

static void random_pieces_arrive_whole_and_in_order_both_ways(void **state)
{
    (void)state;
    size_t ways = kind->loopback_capacity ? 1 : 2;
    size_t size = kind->loopback_capacity ? 100000 : STREAM_SIZE;
    size_t sent[2] = {0}, received[2] = {0};
    memset(scratch, 0, sizeof scratch);
    for (uint64_t seed = 1; received[0] < size || received[ways - 1] < size;) {
        size_t way = next_random(&seed) % ways;
        bool drained;
        if (next_random(&seed) % 2)
            sent[way] +=
                offer(ends[way], pattern + sent[way], random_size(&seed, size - sent[way]));
        else
            received[way] += fetch(ends[!way], scratch[way] + received[way],
                                   random_size(&seed, size - received[way]));
        assert_int_equal(ends[way]->ops->flush(ends[way], &drained), YK_OK);
    }
    for (size_t way = 0; way < ways; way++)
        assert_true(memcmp(scratch[way], pattern, size) == 0);
}

static void an_idle_link_gives_nothing_and_lets_its_reader_sleep(void **state)
{
    (void)state;
    assert_int_equal(trade_bytes(ends), YK_OK);
    assert_int_equal(fetch(ends[1], scratch, 100), 0);
    struct pollfd entry;
    assert_true(ends[1]->ops->arm(ends[1], POLLIN, &entry));
    assert_int_equal(poll(&entry, 1, 0), 0);
    assert_int_equal(entry.fd<0, kind->loopback_capacity> 0);
    ends[1]->ops->disarm(ends[1], &entry);
}

static void nobody_sleeps_beside_unread_bytes_or_free_room(void **state)
{
    (void)state;
    assert_int_equal(trade_bytes(ends), YK_OK);
    assert_int_equal(sleep_on(ends[0], POLLOUT), YK_OK);
    size_t taken = offer(ends[0], pattern, 10);
    assert_int_not_equal(taken, 0);
    for (size_t i = 0; i < taken; i++) {
        assert_int_equal(sleep_on(ends[1], POLLIN), YK_OK);
        assert_int_equal(fetch(ends[1], scratch, 1), 1);
        assert_int_equal(scratch[0][0], pattern[i]);
    }
}

static void a_full_link_takes_more_once_it_has_been_read(void **state)
{
    (void)state;
    assert_int_equal(trade_bytes(ends), YK_OK);
    size_t unread = fill(ends[0]);
    if (kind->loopback_capacity)
        assert_int_equal(unread, kind->loopback_capacity);
    for (bool drained; unread > 0; unread -= fetch(ends[1], scratch, LARGEST_PIECE))
        assert_int_equal(ends[0]->ops->flush(ends[0], &drained), YK_OK);
    assert_int_equal(write_all(ends[0], "!", 1), YK_OK);
    assert_int_equal(read_all(ends[1], scratch, 1), YK_OK);
    assert_int_equal(scratch[0][0], '!');
}

/* Mostly single bytes, which race with falling asleep; now and then more than the link holds. */
enum { ECHO_ROUNDS = 1500 };

static size_t echo_size(size_t round)
{
    return round % 1000 == 10 ? STREAM_SIZE : 1;
}

static void *echo(void *result)
{
    yk_status status = YK_OK;
    for (size_t round = 0; round < ECHO_ROUNDS && status == YK_OK; round++) {
        status = read_all(ends[1], scratch[1], echo_size(round));
        if (status == YK_OK)
            status = write_all(ends[1], scratch[1], echo_size(round));
    }
    *(yk_status *)result = status;
    return NULL;
}

static void two_threads_that_sleep_at_every_turn_lose_no_wake_up(void **state)
{
    (void)state;
    pthread_t thread;
    static yk_status echoed;
    assert_int_equal(pthread_create(&thread, NULL, echo, &echoed), 0);
    for (size_t round = 0; round < ECHO_ROUNDS; round++) {
        size_t size = echo_size(round);
        const uint8_t *bytes = pattern + (size == 1 ? round : 0);
        assert_int_equal(write_all(ends[0], bytes, size), YK_OK);
        assert_int_equal(read_all(ends[0], scratch[0], size), YK_OK);
        assert_true(memcmp(scratch[0], bytes, size) == 0);
    }
    pthread_join(thread, NULL);
    assert_int_equal(echoed, YK_OK);
}

static void an_armed_writer_wakes_although_others_used_the_link_meanwhile(void **state)
{
    (void)state;
    struct pollfd entry;
    bool sleeps = ends[0]->ops->arm(ends[0], POLLOUT, &entry);
    assert_int_equal(trade_bytes(ends), YK_OK);
    assert_true(!sleeps || poll(&entry, 1, PATIENCE_MS) == 1);
    ends[0]->ops->disarm(ends[0], &entry);
}

static void assert_every_call_fails(struct yk_link *link)
{
    size_t count;
    bool drained;
    struct pollfd entry;
    assert_int_equal(link->ops->read(link, scratch, 1, &count), YK_ERR_LINK);
    assert_int_equal(link->ops->write(link, "x", 1, &count), YK_ERR_LINK);
    assert_int_equal(link->ops->flush(link, &drained), YK_ERR_LINK);
    assert_false(link->ops->arm(link, POLLIN, &entry));
    link->ops->disarm(link, &entry);
}

static void the_last_words_of_a_killed_process_come_before_the_end(void **state)
{
    (void)state;
    pid_t child = fork();
    if (child == 0) {
        if (write_all(ends[1], pattern, 30000) == YK_OK)
            raise(SIGKILL);
        _exit(1);
    }
    close_end(1);
    assert_int_equal(read_all(ends[0], scratch[0], 1), YK_OK);
    int status;
    assert_int_equal(waitpid(child, &status, 0), child);
    assert_true(WIFSIGNALED(status));

    assert_int_equal(sleep_on(ends[0], POLLIN), YK_OK);
    assert_int_equal(read_all(ends[0], scratch[0] + 1, 29999), YK_OK);
    assert_memory_equal(scratch[0], pattern, 30000);
    assert_int_equal(read_all(ends[0], scratch[0], 1), YK_ERR_LINK);
    assert_every_call_fails(ends[0]);
}

/* SIGPIPE is at its default, so it would end this program. */
static void a_blocked_writer_fails_without_a_signal_when_the_reader_goes(void **state)
{
    (void)state;
    assert_int_equal(trade_bytes(ends), YK_OK);
    struct pollfd entry;
    ends[1]->ops->arm(ends[1], POLLIN, &entry);
    close_end(1);
    yk_status status;
    while ((status = write_all(ends[0], pattern, LARGEST_PIECE)) == YK_OK)
        continue;
    assert_int_equal(status, YK_ERR_LINK);
    assert_every_call_fails(ends[0]);
}

static void an_end_that_goes_before_it_spoke_fails_the_other(void **state)
{
    (void)state;
    close_end(1);
    assert_int_equal(read_all(ends[0], scratch, 1), YK_ERR_LINK);
    assert_every_call_fails(ends[0]);
}

static void a_forked_child_that_closes_its_copies_does_no_harm(void **state)
{
    (void)state;
    assert_int_equal(trade_bytes(ends), YK_OK);
    pid_t child = fork();
    if (child == 0) {
        close_end(0);
        close_end(1);
        _exit(0);
    }
    int status;
    assert_int_equal(waitpid(child, &status, 0), child);
    assert_int_equal(status, 0);
    assert_int_equal(trade_bytes(ends), YK_OK);
}

static void no_descriptor_survives_an_exec_or_blocks(void **state)
{
    (void)state;
    for (size_t side = 0; side < 2; side++) {
        struct pollfd entry;
        ends[side]->ops->arm(ends[side], POLLIN, &entry);
        assert_true(fcntl(entry.fd, F_GETFD) == FD_CLOEXEC);
        assert_true(fcntl(entry.fd, F_GETFL) & O_NONBLOCK);
        ends[side]->ops->disarm(ends[side], &entry);
    }
}

#define LINK_TEST(name) cmocka_unit_test_setup_teardown(name, open_ends, close_ends)

int main(void)
{
    static const struct kind kinds[] = {
        {"loopback of 1 byte", .loopback_capacity = 1},
        {"loopback of 4099 bytes", .loopback_capacity = 4099},
        {"shm control", YK_TRANSPORT_SHM, YK_CHANNEL_CONTROL, 0},
        {"shm bulk", YK_TRANSPORT_SHM, YK_CHANNEL_BULK, 0},
        {"tcp", YK_TRANSPORT_TCP, YK_CHANNEL_BULK, 0},
        {"tls control", YK_TRANSPORT_TLS, YK_CHANNEL_CONTROL, 0},
        {"tls bulk", YK_TRANSPORT_TLS, YK_CHANNEL_BULK, 0},
    };
    const struct CMUnitTest for_all[] = {
        LINK_TEST(random_pieces_arrive_whole_and_in_order_both_ways),
        LINK_TEST(an_idle_link_gives_nothing_and_lets_its_reader_sleep),
        LINK_TEST(nobody_sleeps_beside_unread_bytes_or_free_room),
        LINK_TEST(a_full_link_takes_more_once_it_has_been_read),
    };
    const struct CMUnitTest for_two_ends[] = {
        LINK_TEST(two_threads_that_sleep_at_every_turn_lose_no_wake_up),
        LINK_TEST(an_armed_writer_wakes_although_others_used_the_link_meanwhile),
        LINK_TEST(the_last_words_of_a_killed_process_come_before_the_end),
        LINK_TEST(a_blocked_writer_fails_without_a_signal_when_the_reader_goes),
        LINK_TEST(an_end_that_goes_before_it_spoke_fails_the_other),
        LINK_TEST(a_forked_child_that_closes_its_copies_does_no_harm),
        LINK_TEST(no_descriptor_survives_an_exec_or_blocks),
    };

    signal(SIGPIPE, SIG_DFL);
    uint64_t seed = 7;
    for (size_t i = 0; i < sizeof pattern; i++)
        pattern[i] = (uint8_t)next_random(&seed);

    int failures = 0;
    for (kind = kinds; kind < kinds + YK_COUNT_OF(kinds); kind++) {
        print_message("Over %s:\n", kind->name);
        failures += cmocka_run_group_tests_name(kind->name, for_all, NULL, NULL);
        if (!kind->loopback_capacity)
            failures += cmocka_run_group_tests_name(kind->name, for_two_ends, NULL, NULL);
    }
    return failures != 0;
}
