#include "base/alloc.h"
#include "base/folder.h"
#include "study/analyser.h"
#include "study/cache.h"
#include "study/probe.h"
#include "study/writing.h"
#include "unit/dice.h"

#include <CL/cl.h>
#include <fcntl.h>
#include <glob.h>
#include <pthread.h>
#include <setjmp.h>
#include <stdarg.h>
#include <stdio.h>
#include <string.h>
#include <sys/stat.h>
#include <unistd.h>

#include <cmocka.h>

static char folder[32];
static struct yk_arena arena;

static int make_folder(void **state)
{
    (void)state;
    snprintf(folder, sizeof folder, "/tmp/yoke-study-XXXXXX");
    return mkdtemp(folder) ? 0 : -1;
}

static int remove_folder(void **state)
{
    (void)state;
    yk_folder_remove(folder);
    yk_arena_free(&arena);
    return 0;
}

static glob_t list_entries(void)
{
    glob_t found = {0};
    glob(yk_write_string(&arena, "%s/*/*", folder), 0, NULL, &found);
    return found;
}

static const char *find(const char *key)
{
    struct yk_span value;
    return yk_cache_find(folder, yk_span_of_text(key), &arena, &value) ? (const char *)value.data
                                                                       : "";
}

static void store(const char *key, const char *value)
{
    yk_cache_store(folder, yk_span_of_text(key), yk_span_of_text(value));
}

static void an_entry_with_any_byte_changed_or_cut_off_is_missing_until_it_is_replaced(void **state)
{
    (void)state;
    store("key", "value");
    glob_t found = list_entries();
    struct stat facts;
    assert_int_equal(found.gl_pathc, 1);
    assert_int_equal(stat(found.gl_pathv[0], &facts), 0);
    for (off_t at = 0; at < facts.st_size; at++) {
        assert_string_equal(find("key"), "value");
        int file = open(found.gl_pathv[0], O_RDWR);
        assert_int_equal(pwrite(file, "\xee", 1, at), 1);
        assert_string_equal(find("key"), "");
        assert_int_equal(ftruncate(file, at), 0);
        assert_string_equal(find("key"), "");
        close(file);
        store("key", "value");
    }
    assert_string_equal(find("kez"), "");
    globfree(&found);
}

/* Fills the shelf of an entry with files that were used long ago. */
static void crowd(const char *entry, int count, off_t bytes)
{
    for (int i = 0; i < count; i++) {
        int file = open(yk_write_string(&arena, "%s.%d", entry, i), O_CREAT | O_WRONLY, 0600);
        assert_int_equal(ftruncate(file, bytes), 0);
        assert_int_equal(futimens(file, (struct timespec[]){{i + 1, 0}, {i + 1, 0}}), 0);
        close(file);
    }
}

static void a_full_shelf_loses_what_was_used_longest_ago(void **state)
{
    (void)state;
    store("key", "old");
    glob_t found = list_entries();
    const char *entry = yk_write_string(&arena, "%s", found.gl_pathv[0]);
    globfree(&found);
    const struct {
        int count;
        off_t bytes;
        size_t left;
    } cases[] = {{6, YK_CACHE_SHELF_BYTES / 4, 4},
                 {YK_CACHE_SHELF_FILES + 9, 0, YK_CACHE_SHELF_FILES}};
    for (size_t i = 0; i < YK_COUNT_OF(cases); i++) {
        unlink(entry);
        crowd(entry, cases[i].count, cases[i].bytes);
        store("key", "new");
        assert_string_equal(find("key"), "new");
        found = list_entries();
        assert_int_equal(found.gl_pathc, cases[i].left);
        globfree(&found);
        assert_int_not_equal(access(yk_write_string(&arena, "%s.0", entry), F_OK), 0);
        assert_int_equal(access(yk_write_string(&arena, "%s.%d", entry, cases[i].count - 1), F_OK),
                         0);
    }
}

static void *store_and_find(void *letter)
{
    static const size_t SIZE = 20000;
    struct yk_arena own = {0};
    struct yk_span key = yk_span_of_text("shared"), value;
    uint8_t *bytes = memset(yk_arena_take(&own, SIZE, 1), *(const char *)letter, SIZE);
    bool is_sound = true;
    for (int i = 0; i < 30 && is_sound; i++) {
        yk_cache_store(folder, key, (struct yk_span){bytes, SIZE});
        is_sound = yk_cache_find(folder, key, &own, &value) && value.size == SIZE &&
                   memcmp(value.data, value.data + 1, SIZE - 1) == 0;
    }
    yk_arena_free(&own);
    return is_sound ? letter : NULL;
}

static void writers_of_one_key_always_find_one_whole_value(void **state)
{
    (void)state;
    static char letters[] = "abc";
    pthread_t threads[3];
    for (int i = 0; i < 3; i++)
        assert_int_equal(pthread_create(&threads[i], NULL, store_and_find, &letters[i]), 0);
    for (int i = 0; i < 3; i++) {
        void *result;
        pthread_join(threads[i], &result);
        assert_non_null(result);
    }
}

static void only_what_a_device_promises_is_settled_without_a_probe(void **state)
{
    (void)state;
    static const char EXTENSIONS[] = "cl_khr_icd cl_khr_fp64";
    struct yk_answer items[] = {
        {CL_DEVICE_EXTENSIONS, {(const uint8_t *)EXTENSIONS, sizeof EXTENSIONS}}};
    struct yk_answers device = {1, items};
    struct yk_macro macro = {.name = "cl_khr_fp64"};
    assert_true(yk_probe_settle(&device, (struct yk_macros){1, &macro}));
    assert_true(macro.is_defined);
    struct yk_macro unsettled[] = {{.name = "cl_khr_fp64", .needs_value = true},
                                   {.name = "cl_khr_icd"},
                                   {.name = "cl_khr_int64_base_atomics"},
                                   {.name = "__IMAGE_SUPPORT__"}};
    for (size_t i = 0; i < YK_COUNT_OF(unsettled); i++)
        assert_false(yk_probe_settle(&device, (struct yk_macros){1, &unsettled[i]}));
}

static void an_inquiry_survives_its_encoding_and_no_part_of_it_passes(void **state)
{
    (void)state;
    struct dice dice = {7};
    uint8_t text[300];
    dice_fill(&dice, text, sizeof text);
    struct yk_macro macro = {"LONG_MIN", true, true, false, UINT64_C(1) << 63};
    struct yk_named_text file = {yk_span_of_text("/a.h"), {text, 100}};
    struct yk_inquiry sent = {{.text = {text, sizeof text}, .file_count = 1, .files = &file},
                              .address_bits = 32,
                              .macros = {1, &macro}},
                      got;
    struct yk_bytes bytes = {0};
    yk_inquiry_encode(&sent, &bytes);
    struct yk_span encoded = yk_write_end(&bytes, &arena);
    for (size_t size = 0; size < encoded.size; size++)
        assert_false(yk_inquiry_decode((struct yk_span){encoded.data, size}, &arena, &got));
    assert_true(yk_inquiry_decode(encoded, &arena, &got));
    assert_int_equal(got.address_bits, 32);
    assert_memory_equal(got.sources.text.data, text, sizeof text);
    assert_memory_equal(got.sources.files[0].text.data, text, 100);
    assert_string_equal(got.macros.items[0].name, "LONG_MIN");
    assert_int_equal(got.macros.items[0].value, macro.value);
}

static void an_analyser_that_is_gone_or_dies_unheard_still_yields_a_reply(void **state)
{
    (void)state;
    static const uint8_t LARGE[1 << 20]; /* more than the socket holds */
    const char *paths[] = {"/nonexistent", "/bin/true"}, *causes[] = {"cannot start", "no reply"};
    for (size_t i = 0; i < YK_COUNT_OF(paths); i++) {
        struct yk_analyser analyser = {.path = paths[i], .limit_ms = 60 * 1000};
        struct yk_reply reply;
        assert_true(yk_reply_decode(
            yk_analyser_ask(&analyser, (struct yk_span){LARGE, sizeof LARGE}, &arena), &arena,
            &reply));
        assert_int_equal(reply.kind, YK_REPLY_ABSENT);
        assert_non_null(strstr(reply.text, causes[i]));
    }
}

#define TEST(name) cmocka_unit_test_setup_teardown(name, make_folder, remove_folder)

int main(void)
{
    const struct CMUnitTest tests[] = {
        TEST(an_entry_with_any_byte_changed_or_cut_off_is_missing_until_it_is_replaced),
        TEST(a_full_shelf_loses_what_was_used_longest_ago),
        TEST(writers_of_one_key_always_find_one_whole_value),
        TEST(only_what_a_device_promises_is_settled_without_a_probe),
        TEST(an_inquiry_survives_its_encoding_and_no_part_of_it_passes),
        TEST(an_analyser_that_is_gone_or_dies_unheard_still_yields_a_reply),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
