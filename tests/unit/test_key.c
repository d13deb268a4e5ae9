#include "base/alloc.h"
#include "net/key.h"

#include <setjmp.h>
#include <stdarg.h>
#include <stdio.h>
#include <string.h>
#include <sys/stat.h>
#include <unistd.h>

#include <cmocka.h>

#define HALF "000102030405060708090a0b0c0d0e0f"
#define DIGITS HALF "101112131415161718191a1b1c1d1e1f"

static char folder[64], path[80];

static int make_folder(void **state)
{
    (void)state;
    snprintf(folder, sizeof folder, P_tmpdir "/yoke-key-XXXXXX");
    if (!mkdtemp(folder))
        return -1;
    snprintf(path, sizeof path, "%s/key", folder);
    return 0;
}

static int remove_folder(void **state)
{
    (void)state;
    unlink(path);
    return rmdir(folder);
}

static void assert_load_fails(const char *file, yk_status status, const char *words)
{
    struct yk_key key;
    struct yk_error error;
    assert_int_equal(yk_key_load(file, &key, &error), status);
    assert_non_null(strstr(error.text, file));
    assert_non_null(strstr(error.text, words));
}

static void a_new_key_is_private_loads_back_and_is_never_overwritten(void **state)
{
    (void)state;
    struct yk_key made, loaded, other;
    struct yk_error error;
    struct stat facts;
    umask(0);
    assert_int_equal(yk_key_generate(path, &made, NULL), YK_OK);
    assert_int_equal(stat(path, &facts), 0);
    assert_int_equal(facts.st_mode & 0777, 0600);
    assert_int_equal(yk_key_generate(path, &other, &error), YK_ERR_INVALID);
    assert_non_null(strstr(error.text, "already exists"));
    assert_int_equal(yk_key_load(path, &loaded, NULL), YK_OK);
    assert_memory_equal(&loaded, &made, sizeof made);

    unlink(path);
    assert_int_equal(yk_key_generate(path, &other, NULL), YK_OK);
    assert_memory_not_equal(&other, &made, sizeof made);
}

static void a_file_open_to_others_is_refused_with_the_cure(void **state)
{
    (void)state;
    static const mode_t modes[] = {0640, 0604, 0620, 0602};
    struct yk_key key;
    assert_int_equal(yk_key_generate(path, &key, NULL), YK_OK);
    for (size_t i = 0; i < YK_COUNT_OF(modes); i++) {
        assert_int_equal(chmod(path, modes[i]), 0);
        assert_load_fails(path, YK_ERR_DENIED, "chmod 600");
    }
    assert_int_equal(chmod(path, 0400), 0);
    assert_int_equal(yk_key_load(path, &key, NULL), YK_OK);
}

static void what_is_missing_or_no_plain_file_is_named(void **state)
{
    (void)state;
    assert_load_fails(path, YK_ERR_SYSTEM, "yoke keygen");
    assert_load_fails(folder, YK_ERR_INVALID, "plain file");
    assert_int_equal(mkfifo(path, 0600), 0);
    assert_load_fails(path, YK_ERR_INVALID, "plain file");
}

static void a_key_reads_the_same_however_it_was_saved(void **state)
{
    (void)state;
    static const char *const texts[] = {
        "yoke-key-1 " DIGITS "\n",
        "yoke-key-1 " DIGITS,
        "\xef\xbb\xbfyoke-key-1 " DIGITS "\r\n",
        "\r\n\n  yoke-key-1\t\r\n" DIGITS " \t\n\n",
        "YOKE-Key-1 000102030405060708090A0B0C0D0E0F101112131415161718191A1B1C1D1E1F\r",
    };
    for (size_t i = 0; i < YK_COUNT_OF(texts); i++) {
        struct yk_key key;
        assert_int_equal(yk_key_parse(yk_span_of_text(texts[i]), "k", &key, NULL), YK_OK);
        for (size_t at = 0; at < sizeof key.bytes; at++)
            assert_int_equal(key.bytes[at], at);
    }
}

static void a_bad_key_is_named_without_showing_its_digits(void **state)
{
    (void)state;
    static const char *const cases[][2] = {
        {"", "not a key file"},
        {DIGITS, "not a key file"},
        {"\xff\xfey", "UTF-16"},
        {"yoke-key-2 " DIGITS, "version"},
        {"yoke-key-10 " DIGITS, "version"},
        {"yoke-key-1", "damaged"},
        {"yoke-key-1 " HALF, "damaged"},
        {"yoke-key-1 " DIGITS "0", "damaged"},
        {"yoke-key-1 " HALF "101112131415161718191a1b1c1d1e1g", "damaged"},
        {"yoke-key-1 " DIGITS "\nyoke-key-1 " DIGITS, "damaged"},
    };
    for (size_t i = 0; i < YK_COUNT_OF(cases); i++) {
        struct yk_key key = {{9}};
        struct yk_error error;
        assert_int_equal(yk_key_parse(yk_span_of_text(cases[i][0]), "k", &key, &error),
                         YK_ERR_INVALID);
        assert_non_null(strstr(error.text, cases[i][1]));
        assert_null(strstr(error.text, "0102"));
        assert_int_equal(key.bytes[0], 9);
    }
}

#define FILE_TEST(name) cmocka_unit_test_setup_teardown(name, make_folder, remove_folder)

int main(void)
{
    const struct CMUnitTest tests[] = {
        FILE_TEST(a_new_key_is_private_loads_back_and_is_never_overwritten),
        FILE_TEST(a_file_open_to_others_is_refused_with_the_cure),
        FILE_TEST(what_is_missing_or_no_plain_file_is_named),
        cmocka_unit_test(a_key_reads_the_same_however_it_was_saved),
        cmocka_unit_test(a_bad_key_is_named_without_showing_its_digits),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
