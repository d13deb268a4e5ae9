/* The evaluator and the codec, on random formulas. YOKE_FOOTPRINT_ROUNDS asks for a longer run. */
#include "footprint/codec.h"
#include "footprint/memo.h"
#include "unit/random_formulas.h"

#include <setjmp.h>
#include <stdarg.h>
#include <string.h>

#include <cmocka.h>

enum { MOST_SIZE = 1024, ROUNDS = 4000 };

enum { IS_READ = 1, IS_WRITTEN = 2, IS_CERTAIN = 4 };

struct trial {
    struct draft draft;
    struct yk_footprint footprint;
    struct yk_launch launch;
    struct yk_argument arguments[DRAFT_SCALARS + 1];
    uint64_t scalars[DRAFT_SCALARS], sizes[DRAFT_SCALARS + 1];
    struct yk_slab slab;
    struct point point;
    uint8_t real[MOST_SIZE], predicted[MOST_SIZE];
    uint64_t store_edges[MOST_SIZE]; /* the starts and sizes of the stores to a byte, or-ed */
};

static void choose_launch(struct trial *trial, struct dice *dice)
{
    struct yk_launch *launch = &trial->launch;
    *launch =
        (struct yk_launch){.dimensions = dice_roll(dice, 1, dice_one_in(dice, 3) ? 3 : 2),
                           .argument_count = DRAFT_SCALARS + 1,
                           .arguments = trial->arguments,
                           .values = {(const uint8_t *)trial->scalars, sizeof trial->scalars}};
    bool has_local = !dice_one_in(dice, 5);
    uint32_t most = launch->dimensions == 1 ? 7 : 5 - launch->dimensions;
    for (uint32_t i = 0; i < 3; i++) {
        bool exists = i < launch->dimensions;
        trial->point.local[i] = exists ? dice_roll(dice, 1, most) : 1;
        launch->global[i] = trial->point.local[i] * (exists ? dice_roll(dice, 1, most + 1) : 1);
        launch->local[i] = has_local ? trial->point.local[i] : 0;
        launch->offset[i] = exists && dice_one_in(dice, 4) ? draft_number(dice) & INT64_MAX : 0;
    }
    trial->arguments[0] = (struct yk_argument){YK_ARGUMENT_BUFFER, 0};
    trial->sizes[0] = dice_one_in(dice, 3) ? dice_roll(dice, 1, MOST_SIZE) : MOST_SIZE;
    for (uint32_t i = 0; i < DRAFT_SCALARS; i++) {
        trial->arguments[i + 1] = (struct yk_argument){YK_ARGUMENT_VALUE, 8};
        trial->scalars[i] = draft_number(dice);
    }
    uint32_t cut = dice_roll(dice, 0, launch->dimensions - 1);
    uint64_t unit = has_local ? launch->local[cut] : 1, units = launch->global[cut] / unit;
    uint64_t first = dice_roll(dice, 0, units - 1);
    trial->slab = (struct yk_slab){cut, first * unit, dice_roll(dice, 1, units - first) * unit};
}

static struct trial *make_trial(uint64_t seed)
{
    static struct trial trial;
    struct dice dice = {seed};
    draft_formulas(&trial.draft, &dice);
    assert_true(yk_formulas_are_well_formed(&trial.draft.formulas));
    trial.footprint = (struct yk_footprint){.name = "trial", .formulas = &trial.draft.formulas};
    choose_launch(&trial, &dice);
    trial.point.launch = &trial.launch;
    trial.point.data = dice;
    trial.point.is_cut_short = false;
    return &trial;
}

static void make_accesses(struct trial *trial)
{
    static const uint8_t marks[] = {IS_READ, IS_WRITTEN, IS_WRITTEN | IS_CERTAIN};
    const struct yk_formulas *formulas = &trial->draft.formulas;
    for (uint32_t i = 0; i < formulas->site_count; i++) {
        const struct yk_site *site = &formulas->sites[i];
        uint64_t start = trial->point.values[site->offset];
        for (uint64_t j = 0; j < site->bytes && trial->point.values[site->guard]; j++) {
            if (start + j >= trial->sizes[0])
                continue;
            trial->real[start + j] |= marks[site->kind];
            trial->store_edges[start + j] |=
                site->kind == YK_PATTERN_READ ? 0 : start | site->grain;
        }
    }
}

/* The value of a loop that was cut short is not its true one, so such points are left out. */
static void run_rounds(struct trial *trial, uint32_t loop)
{
    struct point *point = &trial->point;
    if (loop == trial->draft.loop_count) {
        bool was_cut_short = point->is_cut_short;
        point->is_cut_short = false;
        point_evaluate(point, &trial->draft.formulas);
        if (!point->is_cut_short)
            make_accesses(trial);
        point->is_cut_short |= was_cut_short;
        return;
    }
    for (point->rounds[loop] = 0; point->rounds[loop] < ROUND_LIMIT; point->rounds[loop]++) {
        run_rounds(trial, loop + 1);
        if (!point->values[trial->draft.limits[loop]])
            break;
    }
}

static void run_slab(struct trial *trial)
{
    const uint64_t *global = trial->launch.global;
    memset(trial->real, 0, sizeof trial->real);
    memset(trial->store_edges, 0, sizeof trial->store_edges);
    for (uint64_t item = 0; item < global[0] * global[1] * global[2]; item++) {
        uint64_t *ids = trial->point.ids;
        ids[0] = item % global[0];
        ids[1] = item / global[0] % global[1];
        ids[2] = item / global[0] / global[1];
        if (ids[trial->slab.dimension] - trial->slab.first < trial->slab.count)
            run_rounds(trial, 0);
    }
}

static void blame(const struct trial *trial, uint64_t seed, const char *fault, uint64_t byte)
{
    struct yk_arena arena = {0};
    struct yk_description description = yk_footprint_describe(&trial->footprint, &arena);
    for (uint32_t i = 0; i < description.pointers[0].pattern_count; i++)
        print_error("%s\n", description.pointers[0].patterns[i].text);
    yk_arena_free(&arena);
    fail_msg("seed %llu: byte %llu %s", (unsigned long long)seed, (unsigned long long)byte, fault);
}

static void predict(struct trial *trial, uint64_t seed)
{
    static const uint8_t marks[] = {IS_READ, IS_READ | IS_WRITTEN, IS_WRITTEN | IS_CERTAIN};
    struct yk_touches touches = {0};
    yk_footprint_touches(&trial->footprint, &trial->launch, trial->sizes, trial->slab, &touches);
    assert_in_range(touches.count, 0, YK_MAX_TOUCHES_PER_ARGUMENT);
    memset(trial->predicted, 0, sizeof trial->predicted);
    for (size_t i = 0; i < touches.count; i++) {
        const struct yk_touch *touch = &touches.items[i];
        assert_int_equal(touch->argument, 0);
        assert_true(yk_region_fits(&touch->region, trial->sizes[0]));
        for (uint64_t row = 0; row < yk_region_row_count(&touch->region); row++) {
            uint64_t start = yk_region_row_start(&touch->region, row);
            assert_int_equal((start | touch->region.width) % touch->grain, 0);
            for (uint64_t at = start; at < start + touch->region.width; at++) {
                trial->predicted[at] |= marks[touch->access];
                if (touch->access != YK_ACCESS_READ && trial->store_edges[at] % touch->grain)
                    blame(trial, seed, "is stored in pieces below the grain", at);
            }
        }
    }
    free(touches.items);
}

static void touches_hold_every_access_and_overwrite_only_what_is_certain(void **state)
{
    (void)state;
    const char *wanted = getenv("YOKE_FOOTPRINT_ROUNDS");
    uint64_t rounds = wanted ? strtoull(wanted, NULL, 10) : ROUNDS, busy = 0, exact = 0;
    for (uint64_t seed = 1; seed <= rounds; seed++) {
        struct trial *trial = make_trial(seed);
        run_slab(trial);
        predict(trial, seed);
        bool is_busy = false, is_exact = true;
        for (uint64_t at = 0; at < MOST_SIZE; at++) {
            uint8_t real = trial->real[at], predicted = trial->predicted[at];
            if (real & ~predicted & (IS_READ | IS_WRITTEN))
                blame(trial, seed, "is touched outside the footprint", at);
            if (predicted & ~real & IS_CERTAIN && !trial->point.is_cut_short)
                blame(trial, seed, "is not certainly written", at);
            is_busy |= real;
            is_exact &= !((real ^ predicted) & (IS_WRITTEN | IS_CERTAIN));
        }
        busy += is_busy;
        exact += is_busy && is_exact;
        assert_true(yk_footprint_work(&trial->footprint, &trial->launch) >= 1);
    }
    /* Or else touching everything would pass. */
    assert_true(busy > rounds / 3);
    assert_true(exact > busy / 2);
}

static void assert_remembered(struct yk_memo *memo, const struct trial *trial)
{
    struct yk_touches got = {0}, expected = {0};
    assert_ptr_equal(
        yk_memo_touches(memo, &trial->footprint, &trial->launch, trial->sizes, trial->slab, &got),
        yk_footprint_touches(&trial->footprint, &trial->launch, trial->sizes, trial->slab,
                             &expected));
    assert_int_equal(got.count, expected.count);
    for (size_t i = 0; i < got.count; i++) {
        assert_int_equal(got.items[i].access, expected.items[i].access);
        assert_memory_equal(&got.items[i].region, &expected.items[i].region,
                            sizeof(struct yk_region));
    }
    free(got.items);
    free(expected.items);
}

static void a_memo_answers_as_the_footprint_does_whatever_changes(void **state)
{
    (void)state;
    for (uint64_t seed = 1; seed <= ROUNDS / 20; seed++) {
        struct trial *trial = make_trial(seed);
        struct yk_memo memo = {0};
        assert_remembered(&memo, trial);
        assert_remembered(&memo, trial);
        assert_int_equal(memo.answers.count, 1);
        uint64_t *inputs[] = {&trial->scalars[seed % DRAFT_SCALARS], &trial->sizes[0],
                              &trial->launch.offset[0], &trial->launch.global[0]};
        for (size_t i = 0; i < YK_COUNT_OF(inputs); i++) {
            *inputs[i] += YK_MAX(1, trial->launch.local[0]);
            assert_remembered(&memo, trial);
        }
        trial->slab = (struct yk_slab){0, 0, trial->launch.global[0]};
        assert_remembered(&memo, trial);
        yk_memo_free(&memo);
    }
}

static void an_analysis_comes_back_from_its_bytes_and_from_no_part_of_them(void **state)
{
    (void)state;
    for (uint64_t seed = 1; seed <= 20; seed++) {
        struct trial *trial = make_trial(seed);
        const struct yk_formulas *formulas = &trial->draft.formulas;
        trial->footprint.obstacle = seed % 2 ? "line 3: printf" : NULL;
        trial->footprint.sees_whole = seed % 8;
        struct yk_analysis analysis = {NULL, 1, &trial->footprint, yk_span_of_text("source")}, read;
        struct yk_bytes bytes = {0};
        struct yk_arena arena = {0};
        yk_analysis_encode(&analysis, &bytes);
        for (size_t size = 0; size < yk_bytes_size(&bytes); size += 1 + size / 32)
            assert_false(yk_analysis_decode((struct yk_span){bytes.memory, size}, &arena, &read));
        assert_true(yk_analysis_decode(yk_bytes_span(&bytes), &arena, &read));
        assert_null(read.failure);
        assert_int_equal(read.kernel_count, 1);
        assert_string_equal((const char *)read.divisible.data, "source");
        assert_string_equal(read.kernels->name, "trial");
        assert_int_equal(read.kernels->obstacle != NULL, seed % 2);
        assert_int_equal(read.kernels->sees_whole, seed % 8);
        const struct yk_formulas *copy = read.kernels->formulas;
        assert_int_equal(copy->term_count, formulas->term_count);
        for (uint32_t i = 0; i < copy->term_count; i++) {
            assert_int_equal(copy->terms[i].kind, formulas->terms[i].kind);
            assert_int_equal(copy->terms[i].value, formulas->terms[i].value);
            assert_memory_equal(copy->terms[i].operands, formulas->terms[i].operands, 12);
        }
        assert_memory_equal(copy->sites, formulas->sites,
                            formulas->site_count * sizeof *copy->sites);
        assert_memory_equal(copy->loops, formulas->loops,
                            formulas->loop_count * sizeof *copy->loops);

        bytes.memory[4]++; /* the version */
        assert_false(yk_analysis_decode(yk_bytes_span(&bytes), &arena, &read));
        yk_bytes_free(&bytes);
        yk_arena_free(&arena);
    }
}

static void a_term_that_uses_itself_is_refused(void **state)
{
    (void)state;
    struct trial *trial = make_trial(1);
    uint32_t offset = trial->draft.sites[0].offset;
    trial->draft.terms[offset].operands[0] = offset;
    struct yk_analysis analysis = {.kernel_count = 1, .kernels = &trial->footprint};
    struct yk_bytes bytes = {0};
    struct yk_arena arena = {0};
    yk_analysis_encode(&analysis, &bytes);
    assert_false(yk_analysis_decode(yk_bytes_span(&bytes), &arena, &analysis));
    yk_bytes_free(&bytes);
    yk_arena_free(&arena);
}

static void a_launch_with_other_arguments_touches_all_of_them(void **state)
{
    (void)state;
    struct trial *trial = make_trial(1);
    struct yk_touches touches = {0};
    trial->launch.argument_count--;
    assert_non_null(yk_footprint_touches(&trial->footprint, &trial->launch, trial->sizes,
                                         trial->slab, &touches));
    assert_int_equal(touches.count, 1);
    assert_int_equal(touches.items[0].access, YK_ACCESS_UPDATE);
    assert_int_equal(yk_region_bytes(&touches.items[0].region), trial->sizes[0]);
    free(touches.items);
}

static void the_divisible_forms_arguments_must_fit_the_device_and_a_launch(void **state)
{
    (void)state;
    static struct yk_argument arguments[YK_MAX_ARGUMENTS] = {
        {YK_ARGUMENT_BUFFER, 0}, {YK_ARGUMENT_NULL, 0}, {YK_ARGUMENT_VALUE, 880}};
    struct yk_launch launch = {.argument_count = 3, .arguments = arguments};
    assert_true(yk_analysis_has_room(&launch, 896 + 64 + 16));
    assert_false(yk_analysis_has_room(&launch, 896 + 64 + 15));
    arguments[2].number++; /* the ulong8 moves to its next place */
    assert_false(yk_analysis_has_room(&launch, 1024));
    arguments[2].number = YK_MAX_VALUE_BYTES - 64;
    assert_false(yk_analysis_has_room(&launch, UINT64_MAX));
    for (size_t i = 2; i < YK_MAX_ARGUMENTS; i++)
        arguments[i] = (struct yk_argument){YK_ARGUMENT_VALUE, 1};
    launch.argument_count = YK_MAX_ARGUMENTS - 3;
    assert_true(yk_analysis_has_room(&launch, UINT64_MAX));
    launch.argument_count++;
    assert_false(yk_analysis_has_room(&launch, UINT64_MAX));
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(touches_hold_every_access_and_overwrite_only_what_is_certain),
        cmocka_unit_test(a_memo_answers_as_the_footprint_does_whatever_changes),
        cmocka_unit_test(an_analysis_comes_back_from_its_bytes_and_from_no_part_of_them),
        cmocka_unit_test(a_term_that_uses_itself_is_refused),
        cmocka_unit_test(a_launch_with_other_arguments_touches_all_of_them),
        cmocka_unit_test(the_divisible_forms_arguments_must_fit_the_device_and_a_launch),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
