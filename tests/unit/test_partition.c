/* What holds for any sizes and any times. test_balancing.c has what sensible times lead to. */
#include "partition/octave.h"
#include "partition/partition.h"
#include "unit/dice.h"

#include <math.h>
#include <setjmp.h>
#include <stdarg.h>

#include <cmocka.h>

enum { MOST_WORKERS = 12 };

struct game {
    struct dice dice;
    uint32_t workers;
    uint64_t total, granule;
    struct yk_partition *partition;
    uint64_t digest; /* of every share so far */
    unsigned deals;
};

/* From 1 to 2^bits - 1, with each length as likely as any other. */
static uint64_t any_size(struct dice *dice, uint32_t bits)
{
    uint32_t shift = 64 - dice_roll(dice, 1, bits);
    uint64_t size = dice_one_in(dice, 8) ? UINT64_MAX : dice_next(dice);
    return YK_MAX(size >> shift, 1);
}

static void check_shares(struct game *game)
{
    uint64_t next = 0;
    for (uint32_t i = 0; i < game->workers; i++) {
        struct yk_share share = yk_partition_share(game->partition, i);
        assert_int_equal(share.offset, next);
        assert_true(share.size <= game->total - next);
        assert_true(next % game->granule == 0 || next == game->total);
        next += share.size;
        game->digest = game->digest * 1000003 + next;
    }
    assert_int_equal(next, game->total);
}

/* Workers ask in any order, and what each gets must grow into its share. */
static void deal(struct game *game)
{
    uint64_t least[MOST_WORKERS];
    for (uint32_t i = 0; i < game->workers; i++)
        least[i] = any_size(&game->dice, 8);
    if (!yk_partition_begin_dealing(game->partition, least))
        return;
    game->deals++;
    struct yk_share done[MOST_WORKERS] = {0};
    bool has_all[MOST_WORKERS] = {0};
    for (uint32_t left = game->workers; left > 0;) {
        uint32_t i = dice_roll(&game->dice, 0, game->workers - 1);
        if (has_all[i])
            continue;
        struct yk_share hand = yk_partition_deal(game->partition, i);
        left -= has_all[i] = hand.size == 0;
        if (has_all[i])
            continue;
        assert_int_equal(hand.offset % game->granule, 0);
        if (done[i].size == 0 || hand.offset + hand.size == done[i].offset)
            done[i].offset = hand.offset;
        else
            assert_int_equal(hand.offset, done[i].offset + done[i].size);
        done[i].size += hand.size;
    }
    yk_partition_end_dealing(game->partition);
    check_shares(game);
    for (uint32_t i = 0; i < game->workers; i++) {
        struct yk_share share = yk_partition_share(game->partition, i);
        assert_int_equal(share.size, done[i].size);
        assert_true(share.size == 0 || share.offset == done[i].offset);
    }
}

/* A wild time is any at all. Another is in step with the size, give or take a quarter. */
static struct yk_report invent_report(struct game *game, uint32_t worker, bool is_wild)
{
    struct dice *dice = &game->dice;
    struct yk_report report = {.delay = is_wild ? any_size(dice, 64) - 1 : 0};
    for (uint64_t left = yk_partition_share(game->partition, worker).size; left > 0;) {
        bool is_last = report.part_count == YK_MAX_PARTS - 1 || !dice_one_in(dice, 3);
        uint64_t size = is_last ? left : 1 + dice_next(dice) % left;
        uint64_t whole = dice_roll(dice, 300, 400) * UINT64_C(1000000) * (1 + worker % 3);
        report.parts[report.part_count].size = size;
        report.parts[report.part_count++].time =
            is_wild ? any_size(dice, 64) - 1 : (uint64_t)((yk_wide)whole * size / game->total);
        left -= size;
    }
    return report;
}

static struct game play(uint64_t seed)
{
    struct game game = {.dice = {seed}};
    struct dice *dice = &game.dice;
    game.workers = dice_roll(dice, 1, dice_one_in(dice, 4) ? MOST_WORKERS : 4);
    game.total = any_size(dice, dice_one_in(dice, 3) ? 8 : 64);
    game.granule = any_size(dice, dice_one_in(dice, 4) ? 64 : 5);
    game.partition = yk_partition_create(game.workers, game.total, game.granule);
    if (dice_one_in(dice, 2)) {
        uint32_t weights[MOST_WORKERS];
        for (uint32_t i = 0; i < game.workers; i++)
            weights[i] = (uint32_t)any_size(dice, 32) - 1;
        weights[dice_roll(dice, 0, game.workers - 1)] |= 1;
        yk_partition_start(game.partition, weights, dice_roll(dice, 0, 3));
    }
    if (dice_one_in(dice, 4)) {
        uint64_t time = any_size(dice, 64);
        yk_partition_set_move_cost(game.partition, time, (uint32_t)any_size(dice, 32));
    }
    bool is_wild = dice_one_in(dice, 2);
    for (int iteration = 0; iteration < 12; iteration++) {
        check_shares(&game);
        if (dice_one_in(dice, 2))
            deal(&game);
        struct yk_report reports[MOST_WORKERS];
        struct yk_share before[MOST_WORKERS];
        for (uint32_t i = 0; i < game.workers; i++) {
            reports[i] = invent_report(&game, i, is_wild && dice_one_in(dice, 2));
            before[i] = yk_partition_share(game.partition, i);
        }
        bool says_changed = yk_partition_advance(game.partition, reports), has_changed = false;
        for (uint32_t i = 0; i < game.workers; i++)
            has_changed |= before[i].size != yk_partition_share(game.partition, i).size;
        assert_int_equal(says_changed, has_changed);
    }
    yk_partition_destroy(game.partition);
    return game;
}

static void shares_tile_the_range_whatever_is_reported(void **state)
{
    (void)state;
    const char *scale = getenv("YOKE_SIM_SCALE");
    unsigned deals = 0;
    for (uint64_t seed = 0; seed < 60 * (scale ? strtoull(scale, NULL, 10) : 1); seed++)
        deals += play(seed).deals;
    assert_true(deals > 10);
}

static void the_same_calls_give_the_same_shares(void **state)
{
    (void)state;
    for (uint64_t seed = 1000; seed < 1008; seed++)
        assert_int_equal(play(seed).digest, play(seed).digest);
}

static void assert_sizes(const struct yk_partition *partition, const uint64_t *sizes,
                         uint32_t count)
{
    for (uint32_t i = 0; i < count; i++)
        assert_int_equal(yk_partition_share(partition, i).size, sizes[i]);
}

static void first_shares_are_equal_or_follow_the_weights(void **state)
{
    (void)state;
    struct yk_partition *partition = yk_partition_create(4, 1195, 10);
    assert_sizes(partition, (uint64_t[]){300, 300, 300, 295}, 4);
    yk_partition_start(partition, (uint32_t[]){1, 0, UINT32_MAX / 2, UINT32_MAX}, 0);
    assert_sizes(partition, (uint64_t[]){10, 0, 400, 785}, 4);
    yk_partition_start(partition, (uint32_t[]){1, UINT32_MAX, 1, 1}, 0);
    assert_sizes(partition, (uint64_t[]){10, 1170, 10, 5}, 4);
    yk_partition_destroy(partition);

    partition = yk_partition_create(4, 15, 10);
    assert_sizes(partition, (uint64_t[]){10, 5, 0, 0}, 4);
    yk_partition_destroy(partition);

    partition = yk_partition_create(3, UINT64_MAX, 1);
    assert_sizes(partition, (uint64_t[]){UINT64_MAX / 3, UINT64_MAX / 3, UINT64_MAX / 3}, 3);
    yk_partition_destroy(partition);
}

static void logarithms_agree_with_floating_point(void **state)
{
    (void)state;
    struct dice dice = {1};
    for (int i = 0; i < 10000; i++) {
        uint64_t a = any_size(&dice, 62), b = any_size(&dice, 62);
        yk_wide product = (yk_wide)a * b;
        assert_true(fabs((double)yk_log(product) / YK_ONE - log2((double)product)) < 1e-6);
        assert_true(fabs((double)yk_exp(yk_log(product)) / (double)product - 1) < 1e-6);
        assert_true(yk_magnitude(yk_log_sum(yk_log(a), yk_log(b)) - yk_log(a + b)) < 8);
        assert_true(a < b ||
                    yk_magnitude(yk_log_difference(yk_log(a + b), yk_log(b)) - yk_log(a)) < 16);
    }
    assert_true(yk_exp(YK_LOG_OF_ZERO) == 0 && yk_log_difference(0, 1) == YK_LOG_OF_ZERO);
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(shares_tile_the_range_whatever_is_reported),
        cmocka_unit_test(the_same_calls_give_the_same_shares),
        cmocka_unit_test(first_shares_are_equal_or_follow_the_weights),
        cmocka_unit_test(logarithms_agree_with_floating_point),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
