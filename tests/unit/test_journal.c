#include "base/alloc.h"
#include "base/journal.h"
#include "base/tally.h"
#include "unit/dice.h"

#include <fcntl.h>
#include <glob.h>
#include <setjmp.h>
#include <stdarg.h>
#include <stdio.h>
#include <string.h>
#include <sys/stat.h>
#include <unistd.h>

#include <cmocka.h>

enum { ENTRY_COUNT = 3000 };

static char folder[32], *journals;
static char letters[2 * YK_JOURNAL_MAX_NAME];

static int make_folder(void **state)
{
    (void)state;
    memset(letters, 'k', sizeof letters - 1);
    snprintf(folder, sizeof folder, "/tmp/yoke-journal-XXXXXX");
    if (!mkdtemp(folder))
        return -1;
    journals = yk_format("%s/" YK_JOURNAL_FOLDER, folder);
    return setenv(YK_VARIABLE_TALLY_FOLDER, folder, 1) || mkdir(journals, 0700);
}

static char *only_file(void)
{
    char *pattern = yk_format("%s/*", journals), *path = NULL;
    glob_t found;
    if (glob(pattern, 0, NULL, &found) == 0 && found.gl_pathc == 1)
        path = yk_duplicate_text(found.gl_pathv[0]);
    globfree(&found);
    free(pattern);
    return path;
}

static int remove_folder(void **state)
{
    (void)state;
    char *path = only_file();
    if (path)
        unlink(path);
    free(path);
    rmdir(journals);
    free(journals);
    return rmdir(folder);
}

/* Names of every length, and past the limit. */
static struct yk_entry entry_number(uint32_t number)
{
    return (struct yk_entry){1 + number % (YK_ENTRY_KIND_END - 1),
                             number,
                             ~number,
                             (uint64_t)number << 33,
                             UINT64_MAX - number,
                             number * 7,
                             letters + number % sizeof letters};
}

static void write_entries(void)
{
    struct yk_journal *journal = yk_journal_open();
    for (uint32_t i = 0; i < ENTRY_COUNT; i++) {
        struct yk_entry entry = entry_number(i);
        yk_journal_add(journal, &entry);
    }
    yk_journal_close(journal);
}

static void expect_next(void *count, const struct yk_entry *entry)
{
    struct yk_entry wanted = entry_number((*(uint32_t *)count)++);
    assert_true(entry->kind == wanted.kind && entry->node == wanted.node &&
                entry->index == wanted.index && entry->start == wanted.start &&
                entry->end == wanted.end && entry->bytes == wanted.bytes);
    assert_int_equal(strlen(entry->name), strnlen(wanted.name, YK_JOURNAL_MAX_NAME));
}

static void entries_come_back_whole_and_in_order_over_many_pages(void **state)
{
    (void)state;
    uint32_t count = 0;
    write_entries();
    yk_journal_read(journals, expect_next, &count);
    assert_int_equal(count, ENTRY_COUNT);
}

static void expect_sound(void *count, const struct yk_entry *entry)
{
    ++*(uint32_t *)count;
    assert_in_range(entry->kind, 1, YK_ENTRY_KIND_END - 1);
    assert_in_range(strlen(entry->name), 0, 256 * 1024);
}

static void a_damaged_file_gives_only_sound_entries(void **state)
{
    (void)state;
    write_entries();
    char *path = only_file();
    int file = open(path, O_RDWR | O_CLOEXEC);
    uint64_t size = (uint64_t)lseek(file, 0, SEEK_END);
    uint32_t count = 0;
    struct dice dice = {1};
    for (int round = 0; round < 100; round++) {
        for (int i = 0; i < 20; i++) {
            uint32_t junk = (uint32_t)dice_next(&dice) >> dice_roll(&dice, 0, 31);
            assert_int_equal(pwrite(file, &junk, 4, (off_t)dice_roll(&dice, 0, size / 4 - 1) * 4),
                             4);
        }
        count = 0;
        yk_journal_read(journals, expect_sound, &count);
    }
    assert_in_range(count, 1, ENTRY_COUNT - 1);
    close(file);
    free(path);
}

static void without_its_folder_there_is_no_journal(void **state)
{
    (void)state;
    assert_int_equal(rmdir(journals), 0);
    assert_null(yk_journal_open());
}

#define JOURNAL_TEST(name) cmocka_unit_test_setup_teardown(name, make_folder, remove_folder)

int main(void)
{
    const struct CMUnitTest tests[] = {
        JOURNAL_TEST(entries_come_back_whole_and_in_order_over_many_pages),
        JOURNAL_TEST(a_damaged_file_gives_only_sound_entries),
        JOURNAL_TEST(without_its_folder_there_is_no_journal),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
