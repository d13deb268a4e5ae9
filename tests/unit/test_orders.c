#include "dice.h"

#include "base/orders.h"

#include <setjmp.h>
#include <stdarg.h>
#include <string.h>

#include <cmocka.h>

enum { MOST_TEXTS = 6, TEXT_SIZE = 12 };

static char **roll_texts(struct dice *dice, uint32_t least, char *list[], char texts[][TEXT_SIZE])
{
    uint32_t count = dice_roll(dice, least, MOST_TEXTS);
    for (uint32_t i = 0; i < count; i++) {
        dice_fill(dice, (uint8_t *)texts[i], TEXT_SIZE);
        texts[i][dice_roll(dice, 0, TEXT_SIZE - 1)] = '\0';
        list[i] = texts[i];
    }
    list[count] = NULL;
    return list;
}

static void assert_texts_equal(char **got, char **meant)
{
    for (; *meant; got++, meant++)
        assert_string_equal(*got, *meant);
    assert_null(*got);
}

static void orders_read_back_and_no_part_of_them_does(void **state)
{
    (void)state;
    struct dice dice = {1};
    for (int round = 0; round < 200; round++) {
        char *lists[2][MOST_TEXTS + 1], texts[2][MOST_TEXTS][TEXT_SIZE];
        struct yk_orders got, sent = {.working_folder = "/a b",
                                      .run_folder = "",
                                      .library = "library",
                                      .mirror = "mirror",
                                      .arguments = roll_texts(&dice, 1, lists[0], texts[0]),
                                      .environment = roll_texts(&dice, 0, lists[1], texts[1])};
        dice_fill(&dice, (uint8_t *)&sent.heritage, sizeof sent.heritage);
        struct yk_bytes bytes = {0};
        yk_orders_encode(&sent, &bytes);
        struct yk_span span = yk_bytes_span(&bytes);
        assert_true(yk_orders_decode(span, &got));
        assert_memory_equal(&got.heritage, &sent.heritage, sizeof sent.heritage);
        assert_string_equal(got.working_folder, "/a b");
        assert_string_equal(got.run_folder, "");
        assert_string_equal(got.library, "library");
        assert_string_equal(got.mirror, "mirror");
        assert_texts_equal(got.arguments, sent.arguments);
        assert_texts_equal(got.environment, sent.environment);
        free(got.arguments);
        while (span.size-- > 0)
            assert_false(yk_orders_decode(span, &got));
        yk_bytes_free(&bytes);
    }
}

static void an_identity_reads_back_and_one_that_cannot_be_is_none(void **state)
{
    (void)state;
    struct yk_copy_identity got, sent = {{7, 4096, 4096}, "yoke-1"};
    yk_copy_export(&sent);
    assert_true(yk_copy_identify(&got));
    assert_memory_equal(&got.copies, &sent.copies, sizeof sent.copies);
    assert_string_equal(got.job, sent.job);

    const char *bad[] = {"",        "1,2,1",   "1,2,1,",     "0,2,1,a",  "3,2,1,a",
                         "1,2,3,a", "1,2,0,a", "1,4097,1,a", "1,-1,1,a", "4294967297,2,1,a"};
    for (size_t i = 0; i < YK_COUNT_OF(bad); i++) {
        setenv(YK_VARIABLE_COPY, bad[i], 1);
        assert_false(yk_copy_identify(&got));
    }
    char *too_long = yk_format("1,1,1,%0*d", YK_JOB_NAME_SIZE, 0);
    setenv(YK_VARIABLE_COPY, too_long, 1);
    free(too_long);
    assert_false(yk_copy_identify(&got));
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(orders_read_back_and_no_part_of_them_does),
        cmocka_unit_test(an_identity_reads_back_and_one_that_cannot_be_is_none),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
