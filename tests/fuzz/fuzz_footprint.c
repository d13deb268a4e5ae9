/* The input changes the bytes of a seeded analysis, or stands for them. Whatever is then decoded
 * must encode to the same bytes, and be safe to describe and to evaluate. */
#include "footprint/codec.h"
#include "unit/random_formulas.h"

#include <string.h>

static uint64_t choose_size(struct dice *dice)
{
    return (dice_next(dice) >> dice_roll(dice, dice_one_in(dice, 8) ? 1 : 50, 63)) + 1;
}

static void evaluate(const struct yk_footprint *footprint, struct dice *dice)
{
    struct yk_argument arguments[DRAFT_SCALARS + 1] = {{YK_ARGUMENT_BUFFER, 0}};
    uint64_t scalars[DRAFT_SCALARS], sizes[DRAFT_SCALARS + 1] = {(choose_size(dice) + 1) / 2};
    for (uint32_t i = 0; i < DRAFT_SCALARS; i++) {
        arguments[i + 1] = (struct yk_argument){YK_ARGUMENT_VALUE, 8};
        scalars[i] = dice_one_in(dice, 2) ? draft_number(dice) : choose_size(dice);
    }
    struct yk_launch launch = {.dimensions = dice_roll(dice, 1, 3),
                               .argument_count = DRAFT_SCALARS + 1,
                               .arguments = arguments,
                               .values = {(const uint8_t *)scalars, sizeof scalars}};
    for (uint32_t i = 0; i < launch.dimensions; i++) {
        launch.global[i] = choose_size(dice);
        launch.local[i] = launch.global[i] & -launch.global[i];
        launch.offset[i] = dice_one_in(dice, 4) ? choose_size(dice) - 1 : 0;
    }
    struct yk_touches touches = {0};
    uint64_t first = dice_one_in(dice, 2) ? launch.global[0] - launch.local[0] : 0;
    yk_footprint_touches(footprint, &launch, sizes,
                         (struct yk_slab){0, first, launch.global[0] - first}, &touches);
    if (touches.count > YK_MAX_TOUCHES_PER_ARGUMENT || yk_footprint_work(footprint, &launch) == 0)
        abort();
    for (size_t i = 0; i < touches.count; i++) {
        const struct yk_touch *touch = &touches.items[i];
        if (touch->argument != 0 || !yk_region_fits(&touch->region, sizes[0]) ||
            yk_region_row_count(&touch->region) > YK_REGION_MAX_TRACKED_ROWS)
            abort();
    }
    free(touches.items);
}

static void check(struct yk_span input, struct dice *dice)
{
    struct yk_arena arena = {0};
    struct yk_analysis analysis;
    if (yk_analysis_decode(input, &arena, &analysis)) {
        struct yk_bytes again = {0};
        yk_analysis_encode(&analysis, &again);
        if (!input.data || yk_bytes_size(&again) != input.size ||
            memcmp(again.memory, input.data, input.size) != 0)
            abort();
        yk_bytes_free(&again);
        for (uint32_t i = 0; i < analysis.kernel_count; i++) {
            yk_footprint_describe(&analysis.kernels[i], &arena);
            evaluate(&analysis.kernels[i], dice);
        }
    }
    yk_arena_free(&arena);
}

int LLVMFuzzerTestOneInput(const uint8_t *data, size_t size)
{
    static struct draft draft;
    struct dice dice = {0};
    size_t at = 0;
    for (; at < size && at < 4; at++)
        dice.state = dice.state << 8 | data[at];
    check((struct yk_span){data, size}, &dice);

    draft_formulas(&draft, &dice);
    struct yk_footprint footprint = {.name = "fuzzed", .formulas = &draft.formulas};
    struct yk_bytes bytes = {0};
    yk_analysis_encode(&(struct yk_analysis){.kernel_count = 1, .kernels = &footprint}, &bytes);
    for (; at + 3 <= size; at += 3)
        bytes.memory[(data[at] * 256U + data[at + 1]) % yk_bytes_size(&bytes)] = data[at + 2];
    check(yk_bytes_span(&bytes), &dice);
    yk_bytes_free(&bytes);
    draft.dice = NULL;
    return 0;
}
