/* What every link promises, tested over each kind but MPI, which has mpi/test_link_mpi.c. */
#include "unit/link_suite.h"

#include <fcntl.h>
#include <signal.h>
#include <sys/wait.h>

struct kind {
    const char *name;
    enum yk_transport transport;
    enum yk_channel channel;
    size_t loopback_capacity;
};

static const struct kind *kind;
static size_t descriptors_before;

static int open_ends(void **state)
{
    (void)state;
    loopback_capacity = kind->loopback_capacity;
    descriptors_before = count_descriptors();
    if (kind->loopback_capacity)
        ends[0] = ends[1] = yk_link_loopback(kind->loopback_capacity);
    else
        connect_ends(kind->transport, kind->channel, ends);
    return 0;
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
        TESTS_OF_EVERY_LINK,
        LINK_TEST(an_idle_link_gives_nothing_and_lets_its_reader_sleep),
    };
    const struct CMUnitTest for_two_ends[] = {
        TESTS_OF_TWO_ENDS,
        LINK_TEST(two_threads_that_sleep_at_every_turn_lose_no_wake_up),
        LINK_TEST(an_armed_writer_wakes_although_others_used_the_link_meanwhile),
        LINK_TEST(the_last_words_of_a_killed_process_come_before_the_end),
        LINK_TEST(a_forked_child_that_closes_its_copies_does_no_harm),
        LINK_TEST(no_descriptor_survives_an_exec_or_blocks),
    };

    signal(SIGPIPE, SIG_DFL);
    make_pattern();

    int failures = 0;
    for (kind = kinds; kind < kinds + YK_COUNT_OF(kinds); kind++) {
        print_message("Over %s:\n", kind->name);
        failures += cmocka_run_group_tests_name(kind->name, for_all, NULL, NULL);
        if (!kind->loopback_capacity)
            failures += cmocka_run_group_tests_name(kind->name, for_two_ends, NULL, NULL);
    }
    return failures != 0;
}
