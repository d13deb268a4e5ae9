/* The tests that every kind of link passes. The includer defines open_ends and close_ends. */
#ifndef YK_TESTS_LINK_SUITE_H
#define YK_TESTS_LINK_SUITE_H

#include "base/alloc.h"
#include "unit/net_fixture.h"

enum { STREAM_SIZE = 6 << 20, LARGEST_PIECE = 1 << 20 };

static struct yk_link *ends[2]; /* the same link twice for a loopback */
static size_t loopback_capacity;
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

static void close_end(size_t side)
{
    if (ends[side])
        ends[side]->ops->close(ends[side]);
    ends[side] = NULL;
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
    size_t ways = loopback_capacity ? 1 : 2;
    size_t size = loopback_capacity ? 100000 : STREAM_SIZE;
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
    if (loopback_capacity)
        assert_int_equal(unread, loopback_capacity);
    for (bool drained; unread > 0; unread -= fetch(ends[1], scratch, LARGEST_PIECE))
        assert_int_equal(ends[0]->ops->flush(ends[0], &drained), YK_OK);
    assert_int_equal(write_all(ends[0], "!", 1), YK_OK);
    assert_int_equal(read_all(ends[1], scratch, 1), YK_OK);
    assert_int_equal(scratch[0][0], '!');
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

/* SIGPIPE is at its default, so it would end this program. */
static void a_blocked_writer_fails_without_a_signal_when_the_reader_goes(void **state)
{
    (void)state;
    assert_int_equal(trade_bytes(ends), YK_OK);
    struct pollfd entry;
    ends[1]->ops->arm(ends[1], POLLIN, &entry);
    if (ends[1]->borrower)
        ends[1]->ops->disarm(ends[1], &entry); /* its fabric outlives it */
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

static void make_pattern(void)
{
    uint64_t seed = 7;
    for (size_t i = 0; i < sizeof pattern; i++)
        pattern[i] = (uint8_t)next_random(&seed);
}

#define LINK_TEST(name) cmocka_unit_test_setup_teardown(name, open_ends, close_ends)

#define TESTS_OF_EVERY_LINK                                                                        \
    LINK_TEST(random_pieces_arrive_whole_and_in_order_both_ways),                                  \
        LINK_TEST(nobody_sleeps_beside_unread_bytes_or_free_room),                                 \
        LINK_TEST(a_full_link_takes_more_once_it_has_been_read)

#define TESTS_OF_TWO_ENDS                                                                          \
    LINK_TEST(a_blocked_writer_fails_without_a_signal_when_the_reader_goes),                       \
        LINK_TEST(an_end_that_goes_before_it_spoke_fails_the_other)

#endif
