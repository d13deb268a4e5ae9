/* The space of work-group sizes, the searches on a simulated device, and the store's text. */
#include "base/alloc.h"
#include "footprint/formulas.h"
#include "tune/search.h"
#include "tune/store.h"

#include <setjmp.h>
#include <stdarg.h>
#include <string.h>

#include <cmocka.h>

static uint64_t below(uint64_t *dice, uint64_t bound)
{
    *dice = *dice * UINT64_C(6364136223846793005) + 1442695040888963407;
    return (*dice >> 33) % bound;
}

static void every_size_of_a_space_is_one_that_a_driver_takes(void **state)
{
    (void)state;
    uint64_t dice = 1, masked = 0;
    for (int round = 0; round < 300; round++) {
        struct yk_launch launch = {.dimensions = 1 + (uint32_t)below(&dice, 3)};
        struct yk_group_limits limits = {1 + below(&dice, 4096), {1024, 1024, 64}, below(&dice, 8)};
        for (uint32_t d = 0; d < launch.dimensions; d++)
            launch.global[d] = (1 + below(&dice, 300)) << below(&dice, 6);
        size_t count;
        struct yk_group *groups = yk_space_list(&launch, &limits, &count);
        assert_true(count > 0);
        for (const struct yk_group *it = groups; it < groups + count; it++) {
            unsigned uneven = 0;
            for (uint32_t d = 0; d < 3; d++) {
                assert_in_range(it->sizes[d], 1, d < launch.dimensions ? limits.sizes[d] : 1);
                uneven |= (unsigned)(yk_launch_extent(&launch, d) % it->sizes[d] != 0) << d;
            }
            assert_int_equal(uneven & ~limits.maskable, 0);
            assert_int_equal(it->is_masked, uneven != 0);
            assert_true(yk_group_items(it) <= limits.items);
            masked += it->is_masked;
        }
        free(groups);
    }
    assert_true(masked > 0);
}

static void no_mask_makes_an_id_wrap(void **state)
{
    (void)state;
    struct yk_launch launch = {.dimensions = 1, .global = {1000}, .offset = {UINT32_MAX - 1010}};
    struct yk_group_limits limits = {256, {256, 1, 1}, 1};
    assert_true(yk_group_suits(&(struct yk_group){.sizes = {16, 1, 1}}, &launch, &limits));
    assert_false(yk_group_suits(&(struct yk_group){.sizes = {64, 1, 1}}, &launch, &limits));
}

static void a_part_gets_as_much_of_the_size_as_divides_it(void **state)
{
    (void)state;
    struct yk_group group = {.sizes = {256, 8, 1}};
    struct yk_launch part = {.dimensions = 2, .global = {512, 100}, .local = {4, 5}};
    yk_group_fit(&group, &part);
    assert_memory_equal(part.local, ((uint64_t[]){256, 4, 0}), sizeof part.local);
    part = (struct yk_launch){.dimensions = 2, .global = {100, 512}, .local = {5, 4}};
    yk_group_fit(&group, &part);
    assert_memory_equal(part.local, ((uint64_t[]){5, 4, 0}), sizeof part.local);
}

/* ---- A simulated device, on which a work-item's time depends on the length of its group's row */

struct simulation {
    uint32_t percents[13]; /* of the own size's time, by the row's doublings; 0 fails */
    uint64_t item_ns, dice, runs, items, spell;
    bool is_noisy;
    uint32_t scatter; /* each run takes up to so many percent more */
};

static uint64_t simulate(void *owner, const struct yk_group *group, const uint64_t range[3])
{
    struct simulation *it = owner;
    uint32_t row = group->sizes[0];
    assert_true(row == 0 || range[0] % row == 0);
    /* The machine has slow spells of some rounds, and single runs that are disturbed. */
    if (it->runs++ % 16 == 0)
        it->spell = it->is_noisy ? 100 + 70 * below(&it->dice, 2) : 100;
    uint64_t time = range[0] * it->item_ns * (row ? it->percents[__builtin_ctz(row)] : 100) / 100;
    it->items += range[0];
    time += it->scatter ? time * below(&it->dice, it->scatter) / 100 : 0;
    return time * it->spell / 100 * (it->is_noisy && below(&it->dice, 16) == 0 ? 3 : 1);
}

static void ignore_progress(void *owner, size_t done, size_t count)
{
    (void)owner;
    assert_in_range(done, 1, count);
}

static struct yk_loop body = {.cost = 20};
static const struct yk_formulas formulas = {.loop_count = 1, .loops = &body};
static const struct yk_footprint plain = {.formulas = &formulas};
static const struct yk_shortlist SHORTLIST = {.count = 4,
                                              .candidates = {{.group.sizes = {8, 1, 1}},
                                                             {.group.sizes = {64, 1, 1}},
                                                             {.group.sizes = {256, 1, 1}},
                                                             {.group.sizes = {1024, 1, 1}}}};

static struct yk_tune_request request_of(const struct yk_footprint *footprint)
{
    return (struct yk_tune_request){.device = {.units = 2, .limits = {4096, {4096, 1, 1}, 0}},
                                    .footprint = footprint,
                                    .launch = {.dimensions = 1, .global = {1 << 28}}};
}

static struct yk_verdict search(struct simulation *it, const struct yk_footprint *footprint)
{
    struct yk_tune_request request = request_of(footprint);
    struct yk_verdict verdict;
    assert_true(yk_search_briefly(&request, &SHORTLIST, &(struct yk_stopwatch){simulate, NULL, it},
                                  &verdict));
    return verdict;
}

static void a_search_finds_the_fastest_through_noise_on_a_small_sample(void **state)
{
    (void)state;
    for (uint64_t seed = 0; seed < 50; seed++) {
        struct simulation it = {.percents = {[3] = 200, [6] = 90, [8] = 75},
                                .item_ns = 2,
                                .dice = seed,
                                .is_noisy = true};
        struct yk_verdict verdict = search(&it, &plain);
        assert_int_equal(verdict.count, 5);
        assert_int_equal(verdict.chosen, 3);
        assert_in_range(verdict.range[0] * it.item_ns, 2500000, 10000000);
        assert_true(it.items < UINT64_C(1) << 28);
    }
}

static void a_slight_gain_changes_nothing(void **state)
{
    (void)state;
    struct simulation it = {.percents = {[3] = 120, [6] = 98, [8] = 99, [10] = 101}, .item_ns = 2};
    assert_int_equal(search(&it, &plain).chosen, 0);
}

static void scatter_seldom_passes_for_a_gain(void **state)
{
    (void)state;
    int mistakes = 0;
    for (uint64_t seed = 0; seed < 200; seed++) {
        struct simulation it = {.percents = {[3] = 106, [6] = 106, [8] = 106, [10] = 106},
                                .item_ns = 1,
                                .dice = seed,
                                .scatter = 60};
        mistakes += search(&it, &plain).chosen != 0;
    }
    assert_in_range(mistakes, 0, 10);
}

static void a_kernel_that_asks_for_its_range_gets_all_of_it(void **state)
{
    (void)state;
    struct simulation it = {.percents = {[6] = 50}, .item_ns = 2};
    struct yk_verdict verdict =
        search(&it, &(struct yk_footprint){.sees_whole = 1, .formulas = &formulas});
    assert_int_equal(verdict.range[0], 1 << 28);
    assert_int_equal(verdict.chosen, 2);
    assert_true(it.runs <= 8);
}

static void an_exhaustive_search_shows_what_the_choice_misses(void **state)
{
    (void)state;
    struct simulation it = {.percents = {300, 200, 150, 120, 110, 50, 80, 0, 90}, .item_ns = 1};
    struct yk_tune_request request = request_of(&plain);
    struct yk_stopwatch stopwatch = {simulate, ignore_progress, &it};
    size_t count;
    struct yk_trial *trials = yk_search_everything(&request, &stopwatch, &count);
    assert_int_equal(count, 13);
    struct yk_trial chosen = {.group.sizes = {64, 1, 1}};
    struct yk_trial best = yk_search_compare(&request, &stopwatch, trials, count, &chosen);
    assert_int_equal(best.group.sizes[0], 32);
    assert_int_equal(best.ratio, YK_EVEN / 2);
    assert_in_range(chosen.ratio, YK_EVEN * 79 / 100, YK_EVEN * 80 / 100);
    free(trials);
}

/* ---- The store */

#define KEY "00112233445566778899aabbccddeeff"

static enum yk_store_state parse(const char *text, size_t size, struct yk_tuning_entry *last)
{
    struct yk_bytes entries = {0};
    enum yk_store_state state =
        yk_store_parse((struct yk_span){(const uint8_t *)text, size}, &entries);
    if (yk_bytes_size(&entries) > 0)
        memcpy(last, yk_bytes_data(&entries) + yk_bytes_size(&entries) - sizeof *last,
               sizeof *last);
    yk_bytes_free(&entries);
    return state;
}

static void a_store_of_the_first_version_is_read_however_it_was_saved(void **state)
{
    (void)state;
    static const char *const TEXTS[] = {
        "yoke-tuning-1\n" KEY " 64 2 1\nend 1\n",
        "\xef\xbb\xbfYOKE-TUNING-1\r\n\r\n00112233445566778899AABBCCDDEEFF\t64  2 1 \r\nEnd\t1"};
    for (size_t i = 0; i < YK_COUNT_OF(TEXTS); i++) {
        struct yk_tuning_entry entry = {0};
        assert_int_equal(parse(TEXTS[i], strlen(TEXTS[i]), &entry), YK_STORE_WHOLE);
        assert_int_equal(entry.key[10], 0xaa);
        assert_memory_equal(entry.sizes, ((uint32_t[]){64, 2, 1}), sizeof entry.sizes);
    }
}

static void a_store_that_is_cut_anywhere_is_damaged(void **state)
{
    (void)state;
    static const char TEXT[] = "yoke-tuning-1\n" KEY " 64 2 1\n" KEY " 8 1 1\nend 2";
    struct yk_tuning_entry entry;
    for (size_t size = 0; size < strlen(TEXT); size++)
        assert_int_equal(parse(TEXT, size, &entry), YK_STORE_DAMAGED);
    assert_int_equal(parse("yoke-tuning-2\nanything", 22, &entry), YK_STORE_NEWER);
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(every_size_of_a_space_is_one_that_a_driver_takes),
        cmocka_unit_test(no_mask_makes_an_id_wrap),
        cmocka_unit_test(a_part_gets_as_much_of_the_size_as_divides_it),
        cmocka_unit_test(a_search_finds_the_fastest_through_noise_on_a_small_sample),
        cmocka_unit_test(a_slight_gain_changes_nothing),
        cmocka_unit_test(scatter_seldom_passes_for_a_gain),
        cmocka_unit_test(a_kernel_that_asks_for_its_range_gets_all_of_it),
        cmocka_unit_test(an_exhaustive_search_shows_what_the_choice_misses),
        cmocka_unit_test(a_store_of_the_first_version_is_read_however_it_was_saved),
        cmocka_unit_test(a_store_that_is_cut_anywhere_is_damaged),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
