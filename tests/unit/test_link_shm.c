/* What is particular to shared memory: neither the memory nor its indices are trusted. */
#include "base/alloc.h"
#include "net/shm/copy.h"
#include "net/shm/mapping.h"
#include "unit/net_fixture.h"

#include <fcntl.h>
#include <sys/mman.h>
#include <sys/stat.h>

static void an_index_outside_the_ring_fails_the_link(void **state)
{
    (void)state;
    for (int is_writing = 0; is_writing < 2; is_writing++) {
        struct yk_link *dialer, *link;
        struct yk_arrival arrival = dial_new_door(YK_TRANSPORT_SHM, YK_CHANNEL_CONTROL, &dialer);
        struct yk_shm_mapping mapping;
        assert_int_equal(yk_shm_mapping_open(arrival.memory, YK_CHANNEL_CONTROL, &mapping), YK_OK);
        assert_int_equal(yk_link_accept(&arrival, NULL, &link), YK_OK);

        char byte = 0;
        size_t count;
        if (is_writing) {
            mapping.indices[YK_SIDE_ACCEPTOR].reader.index = 1;
            assert_int_equal(link->ops->write(link, &byte, 1, &count), YK_ERR_PROTOCOL);
        } else {
            mapping.indices[YK_SIDE_DIALER].writer.index = mapping.capacity + 1;
        }
        assert_int_equal(link->ops->read(link, &byte, 1, &count), YK_ERR_PROTOCOL);

        yk_shm_mapping_close(&mapping);
        link->ops->close(link);
        dialer->ops->close(dialer);
    }
}

static void a_link_can_be_widened_only_before_it_is_written(void **state)
{
    (void)state;
    enum { MOST = 16 << 20 };
    uint8_t *sent = yk_alloc(MOST), *got = yk_alloc(MOST);
    for (size_t i = 0; i < MOST; i++)
        sent[i] = (uint8_t)(i % 251);
    for (int is_late = 0; is_late < 2; is_late++) {
        struct yk_link *ends[2];
        struct yk_arrival arrival = dial_new_door(YK_TRANSPORT_SHM, YK_CHANNEL_BULK, &ends[0]);
        size_t taken, given;
        assert_int_equal(yk_link_accept(&arrival, NULL, &ends[1]), YK_OK);
        assert_int_equal(ends[0]->ops->read(ends[0], got, 1, &given), YK_OK);
        if (!is_late)
            ends[1]->window->widen(ends[1]);
        for (int turn = 0; turn < 4; turn++) {
            struct yk_link *from = ends[turn % 2], *to = ends[!(turn % 2)];
            assert_int_equal(from->ops->write(from, sent + turn, MOST - 4, &taken), YK_OK);
            ends[1]->window->widen(ends[1]);
            assert_int_equal(to->ops->read(to, got, MOST, &given), YK_OK);
            assert_int_equal(taken, is_late ? 1 << 20 : 8 << 20);
            assert_int_equal(given, taken);
            assert_true(memcmp(got, sent + turn, given) == 0);
        }
        ends[0]->ops->close(ends[0]);
        ends[1]->ops->close(ends[1]);
    }
    free(sent);
    free(got);
}

static void assert_memory_is_refused(off_t size_change, int seals)
{
    size_t before = count_descriptors();
    struct yk_link *dialer, *link = NULL;
    struct yk_arrival arrival = dial_new_door(YK_TRANSPORT_SHM, YK_CHANNEL_BULK, &dialer);
    struct stat facts;
    assert_int_equal(fstat(arrival.memory, &facts), 0);
    close(arrival.memory);
    arrival.memory = memfd_create("other", MFD_CLOEXEC | MFD_ALLOW_SEALING);
    assert_int_equal(ftruncate(arrival.memory, facts.st_size + size_change), 0);
    assert_int_equal(fcntl(arrival.memory, F_ADD_SEALS, seals), 0);

    assert_int_equal(yk_link_accept(&arrival, NULL, &link), YK_ERR_PROTOCOL);
    assert_null(link);
    dialer->ops->close(dialer);
    assert_int_equal(count_descriptors(), before);
}

static void memory_that_is_short_or_could_shrink_is_refused(void **state)
{
    (void)state;
    assert_memory_is_refused(-4096, F_SEAL_SHRINK | F_SEAL_GROW | F_SEAL_SEAL);
    assert_memory_is_refused(0, F_SEAL_GROW | F_SEAL_SEAL);
}

static void the_bell_rings_only_for_a_sleeper_and_only_once(void **state)
{
    (void)state;
    struct yk_link *ends[2];
    connect_ends(YK_TRANSPORT_SHM, YK_CHANNEL_CONTROL, ends);
    struct pollfd entry;
    char bells[8];
    assert_true(ends[1]->ops->arm(ends[1], POLLIN, &entry));
    ends[1]->ops->disarm(ends[1], &entry);
    assert_int_equal(trade_bytes(ends), YK_OK);
    assert_int_equal(poll(&entry, 1, 0), 0);

    assert_true(ends[1]->ops->arm(ends[1], POLLIN, &entry));
    for (int i = 0; i < 3; i++)
        assert_int_equal(write_all(ends[0], "x", 1), YK_OK);
    assert_int_equal(poll(&entry, 1, 0), 1);
    assert_int_equal(recv(entry.fd, bells, sizeof bells, MSG_PEEK), 1);
    ends[1]->ops->disarm(ends[1], &entry);
    assert_int_equal(poll(&entry, 1, 0), 0);
    ends[0]->ops->close(ends[0]);
    ends[1]->ops->close(ends[1]);
}

static void assert_exact(void (*copy)(uint8_t *, const uint8_t *, size_t, size_t))
{
    uint8_t from[2048], to[1024], expected[1024];
    for (size_t i = 0; i < sizeof from; i++)
        from[i] = (uint8_t)(i % 251 + 1);
    for (size_t offset = 0; offset < 64; offset++)
        for (size_t size = 0; size < 300; size++) {
            memset(to, 0, sizeof to);
            memset(expected, 0, sizeof expected);
            memcpy(expected + offset, from + size % 17, size);
            copy(to + offset, from + size % 17, size, size + 15 * offset);
            assert_true(memcmp(to, expected, sizeof to) == 0);
        }
}

static void both_copies_are_exact_at_every_size_and_alignment(void **state)
{
    (void)state;
    assert_exact(yk_copy_through_cache);
    assert_exact(yk_copy_past_cache);
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(an_index_outside_the_ring_fails_the_link),
        cmocka_unit_test(a_link_can_be_widened_only_before_it_is_written),
        cmocka_unit_test(memory_that_is_short_or_could_shrink_is_refused),
        cmocka_unit_test(the_bell_rings_only_for_a_sleeper_and_only_once),
        cmocka_unit_test(both_copies_are_exact_at_every_size_and_alignment),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
