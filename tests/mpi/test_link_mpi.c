/* The MPI link, between two ends in one rank. The tests of jobs cross processes and hosts. */
#include "net/greeting.h"
#include "net/mpi/state.h"
#include "unit/link_suite.h"

#include <mpi.h>
#include <stdlib.h>

#ifdef __SANITIZE_ADDRESS__
#include <sanitizer/lsan_interface.h>
#define LEAKING(call) (__lsan_disable(), (call), __lsan_enable())
#else
#define LEAKING(call) (call)
#endif

enum { MIB = 1 << 20, ENOUGH_TURNS = 100 };

static struct yk_fabric *fabric;

static void connect_pair(struct yk_link *pair[2])
{
    struct yk_greeting sent = greeting_for(YK_TRANSPORT_SHM, YK_CHANNEL_BULK), heard;
    pair[0] = yk_fabric_dial(fabric, 0, &sent);
    while (!(pair[1] = yk_fabric_accept(fabric, &heard)))
        continue;
    uint8_t encoded[2][YK_GREETING_SIZE]; /* the structs have padding */
    yk_greeting_encode(&heard, encoded[0]);
    yk_greeting_encode(&sent, encoded[1]);
    assert_memory_equal(encoded[0], encoded[1], YK_GREETING_SIZE);
}

static void settle(void)
{
    for (int turn = 0; turn < ENOUGH_TURNS || yk_post_is_busy(fabric->post); turn++)
        assert_null(yk_fabric_accept(fabric, &(struct yk_greeting){0}));
}

static int open_ends(void **state)
{
    (void)state;
    connect_pair(ends);
    return 0;
}

/* However a test has left its links, nothing of them remains. */
static int close_ends(void **state)
{
    (void)state;
    close_end(0);
    close_end(1);
    settle();
    assert_int_equal(fabric->links.count, 0);
    assert_int_equal(fabric->tags.count, 0);
    assert_null(fabric->released.first);
    return 0;
}

static size_t lend(struct yk_link *link, bool writing, uint8_t *bytes, size_t size)
{
    size_t done = 0;
    assert_int_equal(link->borrower->move(link, writing, bytes, size, &done), YK_OK);
    assert_in_range(done, 0, size);
    return done;
}

/* One end of a stream, which takes it in runs that are lent or copied. */
struct hand {
    struct yk_link *link;
    uint8_t *bytes;
    size_t done, run_end;
    bool writing, lends;
};

static void take_turn(struct hand *hand, uint64_t *seed)
{
    /* A run may also grow while it is lent, as a ring's does. */
    if (hand->done == hand->run_end)
        hand->lends = next_random(seed) % 4 != 0;
    if (hand->done == hand->run_end || next_random(seed) % 8 == 0) {
        size_t more = random_size(seed, STREAM_SIZE) * 3;
        hand->run_end = YK_MIN(hand->run_end + more, STREAM_SIZE);
    }
    uint8_t *bytes = hand->bytes + hand->done;
    size_t size = hand->run_end - hand->done;
    hand->done += hand->lends     ? lend(hand->link, hand->writing, bytes, size)
                  : hand->writing ? offer(hand->link, bytes, size)
                                  : fetch(hand->link, bytes, size);
}

static void lent_and_copied_runs_of_any_size_mix_at_both_ends(void **state)
{
    (void)state;
    for (uint64_t first = 1; first <= 12; first++) {
        memcpy(scratch[0], pattern, STREAM_SIZE);
        memset(scratch[1], 0, STREAM_SIZE);
        struct hand hands[] = {{.link = ends[first % 2], .bytes = scratch[0], .writing = true},
                               {.link = ends[!(first % 2)], .bytes = scratch[1]}};
        for (uint64_t seed = first; hands[0].done < STREAM_SIZE || hands[1].done < STREAM_SIZE;) {
            size_t counted = hands[0].done;
            take_turn(&hands[next_random(&seed) % 2], &seed);
            /* What has been counted is the sender's again. */
            memset(scratch[0] + counted, 0, hands[0].done - counted);
        }
        assert_true(memcmp(scratch[1], pattern, STREAM_SIZE) == 0);
    }
}

static void a_reader_that_does_not_read_holds_its_writer_back(void **state)
{
    (void)state;
    size_t taken = 0;
    for (int turn = 0; turn < 100000; turn++)
        taken += offer(ends[0], pattern, 1);
    assert_in_range(taken, 1, 10000);
    for (int turn = 0; turn < ENOUGH_TURNS; turn++)
        assert_int_equal(lend(ends[1], true, pattern, STREAM_SIZE), 0);
    while (!ends[1]->borrower->recall(ends[1]))
        continue;
}

static void a_slow_reader_lets_only_a_little_freight_in(void **state)
{
    (void)state;
    size_t sent = 0;
    for (int turn = 0; turn < 1000; turn++) {
        size_t at = sent % STREAM_SIZE;
        sent += lend(ends[0], true, pattern + at, STREAM_SIZE - at);
        fetch(ends[1], scratch[0], 100);
    }
    assert_in_range(sent, MIB, 4 * MIB);
    close_end(1);
    while (!ends[0]->borrower->recall(ends[0]))
        continue;
}

static void a_stalled_link_holds_up_no_other(void **state)
{
    (void)state;
    struct yk_link *others[2];
    connect_pair(others);
    lend(others[0], true, pattern + 1, STREAM_SIZE - 1);
    for (size_t sent = 0, received = 0; sent < STREAM_SIZE || received < STREAM_SIZE;) {
        sent += lend(ends[0], true, pattern + sent, STREAM_SIZE - sent);
        received += lend(ends[1], false, scratch[0] + received, STREAM_SIZE - received);
    }
    assert_true(memcmp(scratch[0], pattern, STREAM_SIZE) == 0);
    others[1]->ops->close(others[1]);
    while (!others[0]->borrower->recall(others[0]))
        continue;
    others[0]->ops->close(others[0]);
}

static void recalled_memory_is_never_touched_again(void **state)
{
    (void)state;
    memcpy(scratch[0], pattern, STREAM_SIZE);
    lend(ends[0], true, scratch[0], STREAM_SIZE);
    while (lend(ends[1], false, scratch[1], STREAM_SIZE) == 0 && !yk_post_is_busy(fabric->post))
        continue;
    for (size_t side = 0; side < 2; side++) {
        while (!ends[side]->borrower->recall(ends[side]))
            continue;
        memset(scratch[side], 0, STREAM_SIZE);
        assert_every_call_fails(ends[side]);
    }
    settle();
    assert_true(memcmp(scratch[1], scratch[0], STREAM_SIZE) == 0);
}

static void the_last_words_come_before_the_end(void **state)
{
    (void)state;
    assert_int_equal(write_all(ends[1], pattern, 100000), YK_OK);
    close_end(1);
    settle();
    assert_int_equal(read_all(ends[0], scratch[0], 100000), YK_OK);
    assert_memory_equal(scratch[0], pattern, 100000);
    assert_every_call_fails(ends[0]);
}

static void an_idle_link_lets_its_reader_sleep_and_wakes_it_unasked(void **state)
{
    (void)state;
    settle();
    struct pollfd entry;
    assert_true(ends[1]->ops->arm(ends[1], POLLIN, &entry));
    assert_int_equal(poll(&entry, 1, PATIENCE_MS), 1);
    ends[1]->ops->disarm(ends[1], &entry);
    assert_int_equal(fetch(ends[1], scratch, 1), 0);
}

static void a_link_without_a_free_tag_copies_what_it_is_lent(void **state)
{
    (void)state;
    uint32_t last_tag = fabric->last_tag;
    fabric->last_tag = 0;
    for (size_t sent = 0, received = 0; received < MIB;) {
        sent += lend(ends[0], true, pattern + sent, MIB - sent);
        received += lend(ends[1], false, scratch[0] + received, MIB - received);
    }
    fabric->last_tag = last_tag;
    assert_true(memcmp(scratch[0], pattern, MIB) == 0);
}

static void a_stop_is_heard_only_when_it_is_told(void **state)
{
    (void)state;
    assert_false(yk_fabric_is_stopped(fabric));
    yk_fabric_stop_all(fabric);
    settle();
    assert_true(yk_fabric_is_stopped(fabric));
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        TESTS_OF_EVERY_LINK,
        TESTS_OF_TWO_ENDS,
        LINK_TEST(lent_and_copied_runs_of_any_size_mix_at_both_ends),
        LINK_TEST(a_reader_that_does_not_read_holds_its_writer_back),
        LINK_TEST(a_slow_reader_lets_only_a_little_freight_in),
        LINK_TEST(a_stalled_link_holds_up_no_other),
        LINK_TEST(recalled_memory_is_never_touched_again),
        LINK_TEST(the_last_words_come_before_the_end),
        LINK_TEST(an_idle_link_lets_its_reader_sleep_and_wakes_it_unasked),
        LINK_TEST(a_link_without_a_free_tag_copies_what_it_is_lent),
        cmocka_unit_test(a_stop_is_heard_only_when_it_is_told),
    };
    /* No daemon, no network and no driver. */
    setenv("OMPI_MCA_ess_singleton_isolated", "1", 1);
    setenv("OMPI_MCA_pml", "ob1", 1);
    setenv("OMPI_MCA_btl", "self", 1);
    setenv("HWLOC_COMPONENTS", "-opencl", 1);
    LEAKING(MPI_Init(NULL, NULL));
    char job[32];
    snprintf(job, sizeof job, "yoke-test-%d", getpid());
    fabric = yk_fabric_open(&(struct yk_fabric_layout){job, 1, true});
    make_pattern();
    int failures = cmocka_run_group_tests(tests, NULL, NULL);
    yk_fabric_close(fabric);
    LEAKING(MPI_Finalize());
    return failures != 0;
}
