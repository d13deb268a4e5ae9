/* From source to working sets, and to the sizes that the model puts first. */
#include "kernel/compile.h"
#include "tuner/model.h"
#include "tuner/working_set.h"

#include <setjmp.h>
#include <stdarg.h>
#include <stdio.h>

#include <cmocka.h>

enum { SIDE = 2048 };

static struct yk_arena arena;

/* It passes through its encoding, as it does on its way to the tuner. */
static struct yk_tune_request request_for(const char *body, uint64_t columns, uint64_t rows)
{
    static struct yk_argument arguments[] = {{YK_ARGUMENT_BUFFER, 0}, {YK_ARGUMENT_BUFFER, 1}};
    static const uint64_t sizes[] = {UINT64_C(4) * SIDE * SIDE, UINT64_C(4) * SIDE * SIDE};
    char source[1024];
    snprintf(source, sizeof source,
             "kernel void k(global float *out, global const float *in) {\n"
             "    int x = get_global_id(0), y = get_global_id(1), n = %d; %s }",
             SIDE, body);
    struct yk_tune_request request = {
        .device = {.units = 8,
                   .lanes = 8,
                   .caches = {64, {{32 << 10, 8}, {1 << 20, 16}}},
                   .limits = {4096, {4096, 4096, 4096}, 7}},
        .footprint = analyse(source, "spir64", "-cl-std=CL1.2", &arena).kernels,
        .launch = {.dimensions = 2,
                   .global = {columns, rows},
                   .argument_count = 2,
                   .arguments = arguments},
        .sizes = sizes};
    struct yk_bytes bytes = {0};
    yk_tune_request_encode(&request, &bytes);
    assert_true(yk_tune_request_decode(yk_bytes_span(&bytes), &arena, &request));
    yk_bytes_free(&bytes);
    return request;
}

static struct yk_working_set working_set(const char *body, uint64_t columns, uint64_t rows)
{
    struct yk_tune_request request = request_for(body, SIDE, SIDE);
    struct yk_working_sets *sets = yk_working_sets_create(&request);
    struct yk_working_set set = yk_working_set_of(sets, (uint64_t[]){columns, rows, 1});
    yk_working_sets_destroy(sets);
    return set;
}

static void lines_that_accesses_share_count_once(void **state)
{
    (void)state;
    assert_int_equal(working_set("out[y * n + x] += in[y * n + x];", 64, 8).lines, 2 * 4 * 8);
    assert_int_equal(working_set("out[x * n + y] = 1;", 64, 8).lines, 64);
    /* A cross: four lines in ten rows, and one more on each side in eight. */
    struct yk_working_set cross = working_set(
        "int i = y * n + x; out[i] = in[i - 1] + in[i + 1] + in[i - n] + in[i + n];", 64, 8);
    assert_int_equal(cross.lines, 4 * 8 + 4 * 10 + 2 * 8);
}

static void rows_a_power_of_two_apart_crowd_a_cache(void **state)
{
    (void)state;
    assert_true(working_set("out[y * n + x] = 1;", 16, 16).loads[0] == 2);
    assert_true(working_set("out[y * (n - 16) + x] = 1;", 16, 16).loads[0] < 0.1);
}

static struct yk_group favourite(struct yk_tune_request request)
{
    struct yk_shortlist shortlist = yk_model_shortlist(&request);
    assert_int_equal(shortlist.count, YK_MOST_CANDIDATES);
    return shortlist.candidates[0].group;
}

static void groups_follow_the_order_of_the_bytes(void **state)
{
    (void)state;
    struct yk_group by_rows = favourite(request_for("out[y * n + x] = in[y * n + x];", SIDE, SIDE));
    assert_true(by_rows.sizes[0] >= 256);
    struct yk_group across = favourite(request_for("out[x * n + y] = in[x * n + y];", SIDE, SIDE));
    assert_true(across.sizes[0] <= 8 && across.sizes[1] >= 64);
}

static void a_cpu_also_tries_a_small_tile_and_a_column(void **state)
{
    (void)state;
    struct yk_tune_request request = request_for("out[y * n + x] = in[y * n + x];", SIDE, SIDE);
    struct yk_shortlist shortlist = yk_model_shortlist(&request);
    int tiles = 0, columns = 0;
    for (size_t i = 0; i < shortlist.count; i++) {
        const uint32_t *sizes = shortlist.candidates[i].group.sizes;
        bool is_small = sizes[0] <= request.device.lanes && sizes[1] >= 4 && sizes[1] <= 16;
        tiles += is_small && sizes[0] > 1;
        columns += is_small && sizes[0] == 1;
    }
    assert_int_equal(tiles, 1);
    assert_int_equal(columns, 1);
}

static void every_core_gets_several_groups(void **state)
{
    (void)state;
    struct yk_group group =
        favourite(request_for("for (int k = 0; k < n; k++) out[x] += in[x * n + k];", 256, 1));
    assert_true(group.sizes[0] <= 8);
}

static void a_prime_range_is_masked_where_that_is_allowed(void **state)
{
    (void)state;
    struct yk_tune_request request = request_for("out[x] = in[x];", 1000003, 1);
    assert_true(favourite(request).is_masked);
    request.device.limits.maskable = 0;
    assert_int_equal(yk_model_shortlist(&request).count, 1);
}

static void a_gpu_gets_whole_warps_within_its_limit(void **state)
{
    (void)state;
    struct yk_tune_request request = request_for("out[y * n + x] = in[y * n + x];", SIDE, SIDE);
    request.device.is_gpu = true;
    request.device.lanes = 32;
    request.device.limits.items = 256;
    struct yk_group group = favourite(request);
    assert_true(group.sizes[0] >= 16);
    assert_in_range(yk_group_items(&group), 128, 256);
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(lines_that_accesses_share_count_once),
        cmocka_unit_test(rows_a_power_of_two_apart_crowd_a_cache),
        cmocka_unit_test(groups_follow_the_order_of_the_bytes),
        cmocka_unit_test(a_cpu_also_tries_a_small_tile_and_a_column),
        cmocka_unit_test(every_core_gets_several_groups),
        cmocka_unit_test(a_prime_range_is_masked_where_that_is_allowed),
        cmocka_unit_test(a_gpu_gets_whole_warps_within_its_limit),
    };
    int failures = cmocka_run_group_tests(tests, NULL, NULL);
    yk_arena_free(&arena);
    return failures;
}
