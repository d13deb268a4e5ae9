/* The whole gateway on a device, against OpenSSL, on seeded random packets. */
#include "gateway.h"
#include "peer.h"

#include <setjmp.h>
#include <stdarg.h>

#include <cmocka.h>

enum { TUNNELS = 3 * SUITE_COUNT, PACKETS = 3000, MOST_PLAIN_BYTES = 65400 };

struct item {
    struct peer *peer;
    uint8_t *given, *result;
    size_t plain_size, size, result_size;
    bool is_inbound;
    enum fate fate;
};

static struct rig {
    struct port port;
    struct peer *peers;
    struct tunnels tunnels;
    struct device device;
    struct item items[PACKETS];
    size_t count, next;
    uint64_t last_stamp;
    bool is_disordered, pauses, has_paused;
} rig;

static enum supply give(struct port *port, struct arrival *arrival)
{
    (void)port;
    if (rig.next == rig.count)
        return ENDED;
    rig.has_paused = rig.pauses && rig.next % 7 == 0 && !rig.has_paused;
    if (rig.has_paused)
        return DRY;
    const struct item *it = &rig.items[rig.next++];
    memcpy(arrival->bytes, it->given, arrival->size = it->size);
    arrival->side = it->is_inbound ? OUTSIDE : INSIDE;
    arrival->stamp = rig.next;
    return ARRIVED;
}

static void do_not_wait(struct port *port, uint64_t nanoseconds)
{
    (void)port;
    (void)nanoseconds;
}

static bool take(struct port *port, const struct departure *departure)
{
    (void)port;
    struct item *it = &rig.items[departure->stamp - 1];
    rig.is_disordered |= departure->stamp <= rig.last_stamp;
    rig.last_stamp = departure->stamp;
    it->result =
        memcpy(zeroed(departure->size, 1), departure->bytes, it->result_size = departure->size);
    return true;
}

static struct item *add(unsigned tunnel, size_t size, bool is_inbound)
{
    static uint8_t plain[MOST_PACKET_BYTES];
    static uint32_t sequence;
    struct item *it = &rig.items[rig.count];
    *it = (struct item){.peer = &rig.peers[tunnel],
                        .given = zeroed(size + MOST_OVERHEAD, 1),
                        .plain_size = size,
                        .size = size,
                        .is_inbound = is_inbound,
                        .fate = is_inbound ? DECRYPTED : ENCRYPTED};
    peer_make_plain(it->peer, rig.count++, is_inbound ? plain : it->given, size);
    if (is_inbound)
        it->size = peer_seal(it->peer, ++sequence, plain, size, it->given);
    return it;
}

static void check_item(size_t index)
{
    static uint8_t wanted[MOST_PACKET_BYTES], opened[MOST_PACKET_BYTES];
    struct item *it = &rig.items[index];
    assert_int_equal(it->result != NULL, it->fate < FIRST_DROP);
    if (!it->result)
        return;
    peer_make_plain(it->peer, index, wanted, it->plain_size);
    assert_int_equal(it->is_inbound ? it->result_size
                                    : peer_open(it->peer, it->result, it->result_size, opened),
                     it->plain_size);
    assert_memory_equal(it->is_inbound ? it->result : opened, wanted, it->plain_size);
}

static void run(struct gateway_settings settings)
{
    static struct gateway gateway;
    struct counts wanted = {0};
    settings.mtu = MOST_PACKET_BYTES;
    gateway_open(&gateway, &rig.device, &rig.tunnels, settings);
    gateway_run(&gateway, &rig.port);
    gateway_close(&gateway);
    assert_false(rig.is_disordered);
    for (size_t i = 0; i < rig.count; i++) {
        check_item(i);
        wanted.packets[rig.items[i].fate]++;
    }
    assert_memory_equal(&gateway.counts, &wanted, sizeof wanted);
}

static int clear(void **state)
{
    (void)state;
    for (size_t i = 0; i < rig.count; i++) {
        free(rig.items[i].given);
        free(rig.items[i].result);
    }
    rig.count = rig.next = rig.last_stamp = 0;
    return 0;
}

static const struct gateway_settings USUAL = {.batch_bytes = USUAL_BATCH_BYTES,
                                              .deadline_ns = USUAL_DEADLINE_NS};

static void random_packets_of_both_directions_match_openssl_in_their_order(void **state)
{
    bool shared = rig.device.shares_memory;
    for (uint64_t seed = 0; seed < 8; seed++) {
        uint64_t dice = seed;
        while (rig.count < PACKETS) {
            size_t most =
                next_random(&dice) % 200 ? (next_random(&dice) % 2 ? 200 : 1600) : MOST_PLAIN_BYTES;
            unsigned tunnel = (unsigned)(next_random(&dice) % TUNNELS);
            size_t size = 28 + next_random(&dice) % (most - 28);
            add(tunnel, size, next_random(&dice) % 2);
        }
        rig.device.shares_memory = seed % 2 ? !shared : shared;
        rig.pauses = seed / 2 == 1;
        run((struct gateway_settings){.batch_bytes = seed / 2 == 2 ? 8192 : USUAL_BATCH_BYTES,
                                      .deadline_ns = seed / 2 * USUAL_DEADLINE_NS,
                                      .keeps_arrival_order = seed / 2 == 3});
        clear(state);
    }
    rig.device.shares_memory = shared;
    rig.pauses = false;
}

static void a_change_to_any_byte_after_the_spi_is_found_and_moves_no_window(void **state)
{
    (void)state;
    for (unsigned tunnel = 0; tunnel < SUITE_COUNT; tunnel++) {
        for (size_t at = 24;; at++) {
            struct item *it = add(tunnel, 70, true);
            if (at >= it->size)
                break;
            /* A sequence number rises by far, so a window that followed it would refuse the rest.
             */
            if (at < 28)
                it->given[24] = (uint8_t)at;
            else
                it->given[at] ^= (uint8_t)(1 << at % 8);
            it->fate = FORGED_TAG;
        }
    }
    run(USUAL);
}

static void a_packet_that_comes_twice_in_a_batch_is_released_once(void **state)
{
    (void)state;
    for (unsigned tunnel = 0; tunnel < SUITE_COUNT; tunnel++) {
        const struct item *first = add(tunnel, 100, true);
        struct item *second = add(tunnel, 100, true);
        memcpy(second->given, first->given, first->size);
        second->fate = REPLAYED;
    }
    run(USUAL);
}

static void the_last_sequence_number_is_used_and_then_none(void **state)
{
    (void)state;
    rig.tunnels.senders[TUNNELS - 1].sequence = UINT32_MAX - 2;
    for (int i = 0; i < 5; i++)
        add(TUNNELS - 1, 100, false)->fate = i < 2 ? ENCRYPTED : EXHAUSTED;
    add(0, 100, false);
    run(USUAL);
    assert_int_equal(read_32(rig.items[1].result + 24), UINT32_MAX);
}

static void successive_ivs_of_cbc_differ_in_half_their_bits(void **state)
{
    (void)state;
    while (rig.count < 1000)
        add(0, 64, false);
    run(USUAL);
    for (size_t bit = 0; bit < 128; bit++) {
        unsigned changes = 0;
        for (size_t i = 1; i < rig.count; i++)
            changes +=
                (rig.items[i].result[28 + bit / 8] ^ rig.items[i - 1].result[28 + bit / 8]) >>
                    bit % 8 &
                1;
        assert_in_range(changes, 380, 620); /* over seven deviations */
    }
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(random_packets_of_both_directions_match_openssl_in_their_order),
        cmocka_unit_test_teardown(a_change_to_any_byte_after_the_spi_is_found_and_moves_no_window,
                                  clear),
        cmocka_unit_test_teardown(a_packet_that_comes_twice_in_a_batch_is_released_once, clear),
        cmocka_unit_test_teardown(the_last_sequence_number_is_used_and_then_none, clear),
        cmocka_unit_test_teardown(successive_ivs_of_cbc_differ_in_half_their_bits, clear),
    };
    rig.port = (struct port){.receive = give, .wait = do_not_wait, .send = take};
    rig.peers = peers_create(TUNNELS, 0, SUITE_COUNT);
    peers_configure(rig.peers, TUNNELS, USUAL_WINDOW, &rig.tunnels);
    device_open(&rig.device, 0, NULL);
    device_take_keys(&rig.device, rig.tunnels.keys, TUNNELS);
    print_message("On %s\n", rig.device.name);
    return cmocka_run_group_tests(tests, NULL, NULL);
}
