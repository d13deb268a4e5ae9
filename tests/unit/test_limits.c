/* The options that are times, sizes and counts. */
#include "options_fixture.h"

#include "dice.h"

#include "base/amount.h"

static void limits_have_their_usual_values(void **state)
{
    (void)state;
    accept_as(YK_SCOPE_SERVE, WORDS("--key", "k"));
    assert_int_equal(options.max_clients, 128);
    assert_int_equal(options.handshake_timeout_ms, 10000);
    assert_int_equal(options.memory_limit, 0);
    accept_as(YK_SCOPE_CLIENT, WORDS(NULL));
    assert_int_equal(options.node_timeout_ms, 10000);
    assert_int_equal(options.memory_limit, 0);
}

static void times_are_seconds_to_three_decimals(void **state)
{
    (void)state;
    static const struct {
        char *text;
        unsigned ms;
    } good[] = {{"0.1", 100},  {".25", 250},     {"3.", 3000}, {"2 s", 2000}, {"2S", 2000},
                {"007", 7000}, {"1.2349", 1234}, {"off", 0},   {"OFF", 0},    {"86400", 86400000}};
    for (size_t i = 0; i < YK_COUNT_OF(good); i++) {
        accept_as(YK_SCOPE_RUN, WORDS("--node-timeout", good[i].text));
        assert_int_equal(options.node_timeout_ms, good[i].ms);
    }
    char *bad[] = {"0",     "0.099", "86400.001", "-1", "1,5",         "1e3",
                   "500ms", "2m",    "s",         ".",  "4294968.296", "18446744073709551.716"};
    for (size_t i = 0; i < YK_COUNT_OF(bad); i++) {
        refuse_as(YK_SCOPE_RUN, WORDS("--node-timeout", bad[i]), "--node-timeout cannot be");
        refuse_as(YK_SCOPE_SERVE, WORDS("--key=k", "--handshake-timeout", bad[i]), "to 86400");
    }
    refuse_as(YK_SCOPE_SERVE, WORDS("--key=k", "--handshake-timeout=off"), "cannot be 'off'");
}

static void sizes_are_in_powers_of_1024_however_they_are_spelt(void **state)
{
    (void)state;
    static const struct {
        char *text;
        uint64_t bytes;
    } good[] = {{"4096", 4096},
                {"1 B", 1},
                {"2k", 2048},
                {"512M", 536870912},
                {"1.5 GB", 1610612736},
                {"2GiB", 2147483648},
                {".5t", 549755813888},
                {"16777215T", 0xffffff0000000000},
                {"Off", 0}};
    for (size_t i = 0; i < YK_COUNT_OF(good); i++) {
        accept_as(YK_SCOPE_SERVE, WORDS("--key=k", "--memory-limit", good[i].text));
        assert_int_equal(options.memory_limit, good[i].bytes);
    }
    char *bad[] = {"0",   "0G",  "0.5", "-1G", "G",         "1,5G",
                   "1iB", "1GG", "1P",  "50%", "16777216T", "18446744073709551617"};
    for (size_t i = 0; i < YK_COUNT_OF(bad); i++)
        refuse_as(YK_SCOPE_RUN, WORDS("--memory-limit", bad[i]), "such as 512M");
}

static void any_size_is_read_exactly_or_refused(void **state)
{
    (void)state;
    struct dice dice = {5};
    for (int round = 0; round < 2000; round++) {
        uint64_t whole = (uint64_t)dice_roll(&dice, 0, INT32_MAX) << 33 >> dice_roll(&dice, 0, 63);
        uint32_t eighths = dice_roll(&dice, 0, 7), power = dice_roll(&dice, 1, 4);
        char text[64];
        snprintf(text, sizeof text, "%llu.%03u%c", (unsigned long long)whole, eighths * 125,
                 " KMGT"[power]);
        uint64_t bytes = 0;
        bool fits = whole >> (64 - 10 * power) == 0;
        assert_int_equal(yk_amount_read_bytes(text, &bytes), fits);
        assert_int_equal(bytes, fits ? (whole * 8 + eighths) << (10 * power - 3) : 0);
    }
}

static void the_limits_of_a_door_are_for_serve_alone(void **state)
{
    (void)state;
    accept_as(YK_SCOPE_SERVE, WORDS("--key=k", "--max-clients=16384", "--handshake-timeout=0.5"));
    assert_int_equal(options.max_clients, 16384);
    assert_int_equal(options.handshake_timeout_ms, 500);
    refuse_as(YK_SCOPE_SERVE, WORDS("--key=k", "--max-clients=0"), "from 1 to 16384");
    refuse_as(YK_SCOPE_SERVE, WORDS("--key=k", "--max-clients=16385"), "from 1 to 16384");
    refuse_as(YK_SCOPE_SERVE, WORDS("--key=k", "--node-timeout=1"), "unknown option");
    refuse_as(YK_SCOPE_RUN, WORDS("--max-clients=1"), "unknown option");
}

static void a_client_reads_back_the_limits_of_its_run(void **state)
{
    (void)state;
    accept_as(YK_SCOPE_RUN, WORDS("--node-timeout=2.05", "--memory-limit=5G"));
    yk_options_export(&options);
    accept_as(YK_SCOPE_CLIENT, WORDS(NULL));
    assert_int_equal(options.node_timeout_ms, 2050);
    assert_int_equal(options.memory_limit, 5368709120);

    accept_as(YK_SCOPE_RUN, WORDS("--node-timeout=off", "--memory-limit=off"));
    yk_options_export(&options);
    accept_as(YK_SCOPE_CLIENT, WORDS(NULL));
    assert_int_equal(options.node_timeout_ms, 0);
    assert_int_equal(options.memory_limit, 0);
}

static void one_file_sets_the_limits_of_a_node_and_of_its_clients(void **state)
{
    (void)state;
    setenv("YOKE_CONFIG",
           file_with("key = /k\nnode-timeout = 30 s\nMemory_Limit = '8 GB' # each\n"
                     "YOKE_MAX_CLIENTS=4\r\nhandshake-timeout = 2.5"),
           1);
    accept_as(YK_SCOPE_SERVE, WORDS(NULL));
    assert_int_equal(options.max_clients, 4);
    assert_int_equal(options.handshake_timeout_ms, 2500);
    assert_int_equal(options.memory_limit, 8589934592);
    accept_as(YK_SCOPE_CLIENT, WORDS(NULL));
    assert_int_equal(options.node_timeout_ms, 30000);
    assert_int_equal(options.memory_limit, 8589934592);

    setenv("YOKE_NODE_TIMEOUT", "off", 1);
    accept_as(YK_SCOPE_RUN, WORDS("--memory-limit=off"));
    assert_int_equal(options.node_timeout_ms, 0);
    assert_int_equal(options.memory_limit, 0);

    file_with("\nmemory-limit = 1,5G");
    refuse_as(YK_SCOPE_SERVE, WORDS("--key=k"), ":2: memory-limit cannot be '1,5G'");
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        TEST(limits_have_their_usual_values),
        TEST(times_are_seconds_to_three_decimals),
        TEST(sizes_are_in_powers_of_1024_however_they_are_spelt),
        TEST(any_size_is_read_exactly_or_refused),
        TEST(the_limits_of_a_door_are_for_serve_alone),
        TEST(a_client_reads_back_the_limits_of_its_run),
        TEST(one_file_sets_the_limits_of_a_node_and_of_its_clients),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
