/* What yoke-ipsec does without a device: its config, policies, windows and scheduler. */
#include "config/config.h"
#include "scheduler.h"

#include <arpa/inet.h>
#include <setjmp.h>
#include <stdarg.h>

#include <cmocka.h>

#define KEY "0xc0ffee00c0ffee00c0ffee00c0ffee00"
#define ENDS "src 192.0.2.1 dst 192.0.2.2 proto esp mode tunnel"
#define CBC " enc cbc(aes) " KEY " auth hmac(sha1) " KEY
#define STATE "xfrm state add " ENDS " spi 0x100"
#define POLICY "xfrm policy add src 10.1.0.0/16 dst 10.2.0.0/16 dir out tmpl " ENDS

static uint32_t below(uint64_t *dice, uint32_t bound)
{
    *dice = *dice * UINT64_C(6364136223846793005) + 1;
    return (uint32_t)(*dice >> 33) % bound;
}

static struct tunnels parsed(const char *text, bool is_mirrored)
{
    struct tunnels tunnels;
    char error[MESSAGE_SIZE];
    if (!config_parse(text, strlen(text), is_mirrored, &tunnels, error))
        fail_msg("%s", error);
    return tunnels;
}

static void a_config_is_read_however_it_was_saved(void **state)
{
    (void)state;
    static const char *const TEXTS[] = {
        STATE CBC "\n" POLICY,
        "\xef\xbb\xbf# tunnels\r\n\r\n" STATE " \\ \r\n\tenc 'cbc(aes)' " KEY
        "\tauth-trunc \"hmac(sha1)\" " KEY " 96 # old\r\n" POLICY "\r\n",
        "xfrm state flush\nxfrm policy flush\nip x s a SPI 256 " ENDS
        " ENC AES 0XC0FFEE00C0FFEE00C0FFEE00C0FFEE00"
        " Auth SHA1 " KEY " flag af-unspec sel src 0.0.0.0/0 dst 0.0.0.0/0\r" POLICY
        " level required"};
    for (size_t i = 0; i < sizeof TEXTS / sizeof *TEXTS; i++) {
        struct tunnels it = parsed(TEXTS[i], false);
        assert_int_equal(it.count, 1);
        assert_int_equal(it.associations->identity.spi, 256);
        assert_int_equal(it.windows->size, USUAL_WINDOW);
        assert_memory_equal(it.keys,
                            (&(struct keys){.cipher = {0xeeffc0, 0xeeffc0, 0xeeffc0, 0xeeffc0},
                                            .hmac = {0xeeffc0, 0xeeffc0, 0xeeffc0, 0xeeffc0},
                                            .cipher_bytes = 16,
                                            .hmac_bytes = 16,
                                            .tag_bytes = 12}),
                            sizeof *it.keys);
        assert_int_equal(it.outbound.count, 1);
        tunnels_free(&it);
    }
}

static void a_bad_line_is_named_and_no_key_is_shown(void **state)
{
    (void)state;
    static const char *const CASES[][2] = {
        {"\n\n" STATE " " KEY, "line 3: word 14 is not known"},
        {STATE " enc " KEY, "line 1: word 15 is not supported"},
        {STATE " replay-window " KEY, "word 15 is not valid"},
        {STATE " src " KEY, "word 15 is no address"},
        {KEY, "it is no 'xfrm state add'"},
        {STATE " enc aes " KEY "ff", "does not suit AES"},
        {STATE " enc aes " KEY "fg", "not hexadecimal"},
        {STATE " aead rfc4106(gcm(aes)) " KEY " 128", "with the salt"},
        {STATE " aead rfc4106(gcm(aes)) 0xc0 128", "with the salt"},
        {STATE " enc aes " KEY, "one cipher and one check"},
        {STATE " enc aes " KEY " auth sha256 " KEY, "cuts SHA-256 to 96 bits"},
        {STATE " enc 'aes " KEY, "open quote"},
        {STATE CBC " flag esn", "only af-unspec"},
        {STATE CBC " flag af-unspec esn", "word 22 is not known"},
        {STATE CBC " encap espinudp 1 1 0.0.0.0", "'encap' in word 20"},
        {STATE CBC " mode transport", "only mode tunnel"},
        {STATE CBC " dst ::1", "mixes IPv4 and IPv6"},
        {STATE CBC " sel src 10.0.0.0/8", "sel must select all"},
        {STATE CBC " spi", "a value is due"},
        {STATE CBC "\n" STATE CBC "\n" POLICY, "line 2: the state of line 1"},
        {STATE CBC "\n" POLICY " reqid 7", "line 2: no state"},
        {STATE CBC "\n" POLICY " tmpl " ENDS, "'tmpl'"},
        {STATE CBC "\nxfrm policy add dir out", "nothing in the clear"},
        {STATE CBC "\nxfrm policy add src 10.0.0.0/33", "no address"},
        {STATE CBC, "no policy"},
        {"", "no state"}};
    for (size_t i = 0; i < sizeof CASES / sizeof *CASES; i++) {
        struct tunnels tunnels;
        char error[MESSAGE_SIZE];
        assert_false(config_parse(CASES[i][0], strlen(CASES[i][0]), false, &tunnels, error));
        if (!strstr(error, CASES[i][1]) || !strstr(error, "; ") || strstr(error, "c0"))
            fail_msg("case %zu: %s", i, error);
        tunnels_free(&tunnels);
    }
}

static void the_latest_state_sends_and_a_mirror_swaps_the_directions(void **state)
{
    (void)state;
    static const char TEXT[] = STATE CBC "\n" STATE "1" CBC "\n" STATE "2 reqid 5" CBC "\n" POLICY;
    struct tunnels it = parsed(TEXT, false);
    assert_int_equal(it.outbound.items->association, 1);
    tunnels_free(&it);
    it = parsed(TEXT, true);
    assert_int_equal(it.outbound.count, 0);
    assert_int_equal(it.inbound.count, 1);
    tunnels_free(&it);
}

struct rule {
    uint32_t addresses[2], bits[2], protocol, port, priority;
};

static bool rule_matches(const struct rule *rule, const uint32_t *addresses,
                         const struct flow *flow)
{
    for (int end = 0; end < 2; end++)
        if ((uint64_t)(rule->addresses[end] ^ addresses[end]) >> (32 - rule->bits[end]))
            return false;
    return (!rule->protocol || rule->protocol == flow->protocol) &&
           (!rule->port || (flow->has_ports && rule->port == flow->ports[1]));
}

static void a_look_up_finds_what_a_search_of_all_policies_finds(void **state)
{
    (void)state;
    enum { RULES = 300 };
    static char text[100 * RULES + 300] = STATE CBC "\n";
    struct rule rules[RULES];
    uint64_t dice = 1;
    for (struct rule *it = rules; it < rules + RULES; it++) {
        for (int end = 0; end < 2; end++) {
            it->addresses[end] = 10u << 24 | below(&dice, 64);
            it->bits[end] = below(&dice, 30) ? 29 + below(&dice, 4) : 0;
        }
        it->protocol = 6 * below(&dice, 2);
        it->port = it->protocol ? below(&dice, 3) : 0;
        it->priority = below(&dice, 20);
        sprintf(text + strlen(text),
                "x p a src 10.0.0.%u/%u dst 10.0.0.%u/%u dir in action block priority %u",
                it->addresses[0] & 255, it->bits[0], it->addresses[1] & 255, it->bits[1],
                it->priority);
        sprintf(text + strlen(text), it->protocol ? " proto tcp dport %u\n" : " index %u\n",
                it->port);
    }
    struct tunnels tunnels = parsed(text, false);
    int misses = 0;
    for (int round = 0; round < 20000; round++) {
        uint32_t addresses[] = {10u << 24 | below(&dice, 80), 10u << 24 | below(&dice, 80)};
        struct flow flow = {{{htonl(addresses[0])}}, {{htonl(addresses[1])}}, .version = 4};
        flow.protocol = below(&dice, 2) ? 6 : 17;
        flow.has_ports = below(&dice, 5);
        flow.ports[1] = (uint16_t)below(&dice, 3);
        const struct rule *best = NULL;
        for (const struct rule *it = rules; it < rules + RULES; it++)
            best = rule_matches(it, addresses, &flow) && (!best || it->priority < best->priority)
                       ? it
                       : best;
        const struct policy *found = policies_find(&tunnels.inbound, &flow);
        assert_int_equal(found ? found->line : 0, best ? best - rules + 2 : 0);
        misses += !best;
    }
    assert_in_range(misses, 100, 19000);
    tunnels_free(&tunnels);
}

static void a_window_takes_each_number_once_and_none_that_is_too_old(void **state)
{
    (void)state;
    enum { SPAN = 1 << 18 };
    static const uint32_t SIZES[] = {1, 32, 64, 65, 1000, MOST_WINDOW};
    static bool has_come[SPAN + 1];
    for (uint64_t seed = 0; seed < 18; seed++) {
        uint32_t size = SIZES[seed % 6], base = seed < 6 ? 0 : seed < 12 ? 70 : UINT32_MAX - SPAN;
        struct replay_window window;
        replay_start(&window, size, base);
        memset(has_come, 0, sizeof has_come);
        uint64_t dice = seed;
        for (int64_t highest = 0; highest < SPAN;) {
            int64_t step = below(&dice, 200) ? (int64_t)below(&dice, size + 40) - size - 10
                                             : below(&dice, 9000);
            int64_t at = highest + step > SPAN             ? SPAN
                         : highest + step < -(int64_t)base ? 0
                                                           : highest + step;
            bool is_fresh = at > 0 && at + size > highest && !has_come[at];
            assert_int_equal(replay_allows(&window, (uint32_t)(base + at)), is_fresh);
            if (!is_fresh)
                continue;
            replay_note(&window, (uint32_t)(base + at));
            has_come[at] = true;
            highest = at > highest ? at : highest;
        }
    }
}

static void neighbouring_jobs_are_alike_and_none_is_lost(void **state)
{
    (void)state;
    enum { COUNT = 3600, KINDS = 2 * 3 * 2 * 3 };
    static struct packet packets[COUNT];
    struct association associations[6];
    struct job *jobs = zeroed(COUNT, sizeof *jobs + 1);
    struct batch batch = {.memory = (uint8_t *)jobs, .count = COUNT, .packets = packets};
    uint64_t dice = 1;
    for (uint8_t i = 0; i < 6; i++)
        associations[i] = (struct association){.integrity = i / 2, .cipher_bytes = i % 2 ? 32 : 16};
    for (uint32_t i = 0; i < COUNT; i++) {
        struct job job = {.association = below(&dice, 6), .verdict_index = i};
        job.length = (uint16_t)(80 + 640 * below(&dice, 3));
        job.opens = (uint16_t)below(&dice, 2);
        packets[i] = (struct packet){
            job, .group = scheduler_group(&associations[job.association], job.length, job.opens)};
    }
    for (int sorts = 0; sorts < 2; sorts++) {
        scheduler_arrange(&batch, sorts);
        bool is_there[COUNT] = {0};
        unsigned runs = 1;
        for (uint32_t i = 0; i < COUNT; i++) {
            const struct job *it = &jobs[i];
            assert_memory_equal(it, &packets[it->verdict_index].job, sizeof *it);
            assert_false(is_there[it->verdict_index]);
            is_there[it->verdict_index] = true;
            assert_int_equal(i >= batch.forward_count,
                             it->opens && associations[it->association].integrity != GCM);
            runs += i > 0 && (it->association != it[-1].association ||
                              it->length != it[-1].length || it->opens != it[-1].opens);
        }
        assert_in_range(runs, sorts ? KINDS : COUNT / 2, sorts ? KINDS : COUNT);
    }
    free(jobs);
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(a_config_is_read_however_it_was_saved),
        cmocka_unit_test(a_bad_line_is_named_and_no_key_is_shown),
        cmocka_unit_test(the_latest_state_sends_and_a_mirror_swaps_the_directions),
        cmocka_unit_test(a_look_up_finds_what_a_search_of_all_policies_finds),
        cmocka_unit_test(a_window_takes_each_number_once_and_none_that_is_too_old),
        cmocka_unit_test(neighbouring_jobs_are_alike_and_none_is_lost),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
