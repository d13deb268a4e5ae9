/* What a client sends for a build stays in the node's folders, and those do not outlive it. */
#include "dice.h"

#include "base/folder.h"
#include "node/include_tree.h"
#include "node/scratch.h"

#include <ftw.h>
#include <limits.h>
#include <setjmp.h>
#include <stdarg.h>
#include <stdio.h>
#include <string.h>
#include <sys/stat.h>
#include <unistd.h>

#include <cmocka.h>

/* TMPDIR lies deeper in the sandbox than any path here climbs, so an escape can be seen. */
enum { MAX_PARTS = 5, DEPTH = MAX_PARTS + 1, PATH_BYTES = 64 };

static char sandbox[PATH_MAX], temporary[PATH_MAX];

static int set_up(void **state)
{
    (void)state;
    char pattern[] = "/tmp/yoke-test-XXXXXX";
    if (!mkdtemp(pattern) || !realpath(pattern, sandbox) || chdir(sandbox) != 0)
        return -1;
    for (int i = 0; i < DEPTH; i++)
        if (mkdir("a", 0700) != 0 || chdir("a") != 0)
            return -1;
    return !getcwd(temporary, sizeof temporary) || setenv("TMPDIR", temporary, 1);
}

static int tear_down(void **state)
{
    (void)state;
    yk_folder_remove(sandbox);
    return chdir("/");
}

static size_t entry_count;

static int count_entry(const char *path, const struct stat *facts, int type, struct FTW *place)
{
    (void)path, (void)facts, (void)type;
    entry_count += place->level > 0;
    return 0;
}

static size_t count_below(const char *folder)
{
    entry_count = 0;
    assert_int_equal(nftw(folder, count_entry, 16, FTW_PHYS), 0);
    return entry_count;
}

static void make_path(struct dice *dice, char path[PATH_BYTES])
{
    static const char *const parts[] = {"..",  "..",  ".",  "",     "a",    "b", "...",
                                        "..a", ".. ", "-I", "..\\", "link", "~"};
    char *end = stpcpy(path, dice_one_in(dice, 8) ? "" : "/");
    for (uint32_t left = dice_roll(dice, 1, MAX_PARTS); left > 0; left--) {
        end = stpcpy(end, parts[dice_roll(dice, 0, YK_COUNT_OF(parts) - 1)]);
        end = stpcpy(end, left > 1 ? "/" : "");
    }
    if (dice_one_in(dice, 8))
        path[dice_roll(dice, 0, (size_t)(end - path))] = '\0';
}

static void assert_all_is_in_the_mirror(size_t count_before)
{
    char here[PATH_MAX];
    assert_non_null(getcwd(here, sizeof here));
    assert_memory_equal(here, temporary, strlen(temporary));
    assert_memory_equal(here + strlen(temporary), "/yoke-build-", strlen("/yoke-build-"));
    *strchrnul(here + strlen(temporary) + 1, '/') = '\0';
    assert_int_equal(count_below(sandbox), count_before + 1 + count_below(here));
    struct stat facts;
    assert_int_equal(stat(here, &facts), 0);
    assert_int_equal(facts.st_mode & 0777, 0700);
}

static void no_path_leads_out_of_the_mirror(void **state)
{
    (void)state;
    assert_int_equal(symlink("..", "link"), 0);
    size_t before = count_below(sandbox), entered = 0, refused = 0;
    struct dice dice = {7};
    for (int round = 0; round < 1000; round++) {
        char paths[3][PATH_BYTES];
        for (size_t i = 0; i < YK_COUNT_OF(paths); i++)
            make_path(&dice, paths[i]);
        struct yk_source_file files[] = {{.path = paths[0]}, {.path = paths[1]}};
        struct yk_sources sources = {.folder = paths[2], .files = files, .file_count = 2};
        struct yk_include_tree *tree;
        yk_status status = yk_include_tree_enter(&sources, &tree, NULL);
        refused += status == YK_ERR_PROTOCOL;
        if (status == YK_OK) {
            entered++;
            assert_all_is_in_the_mirror(before);
            yk_include_tree_leave(tree);
        }
        assert_int_equal(count_below(sandbox), before);
    }
    assert_true(entered > 50 && refused > 50);
}

/* The kernel's own resolution of each step is the judge. */
static bool walk_stays_below(const char *top, char *name)
{
    assert_int_equal(chdir(top), 0);
    bool stays = name[0] != '/';
    for (char *step, here[PATH_MAX]; stays && (step = strtok(name, "/")); name = NULL) {
        mkdir(step, 0700);
        assert_int_equal(chdir(step), 0);
        assert_non_null(getcwd(here, sizeof here));
        stays = strlen(here) >= strlen(top);
    }
    return stays;
}

static void a_header_name_is_refused_exactly_if_it_leaves_its_folder(void **state)
{
    (void)state;
    size_t confined = 0;
    struct dice dice = {8};
    for (int round = 0; round < 1000; round++) {
        char path[PATH_BYTES];
        make_path(&dice, path);
        char *name = path + (path[0] == '/');
        bool is_confined = yk_include_name_is_confined(name);
        confined += is_confined;
        assert_int_equal(is_confined, walk_stays_below(temporary, name));
    }
    assert_in_range(confined, 100, 900);
}

static void a_sweep_takes_only_folders_that_nobody_holds_and_follows_no_link(void **state)
{
    (void)state;
    struct yk_scratch held = yk_scratch_open(), left = yk_scratch_open();
    struct yk_scratch linked = yk_scratch_open();
    assert_int_equal(mkdir("kept", 0700) | mkdir("kept/inner", 0700), 0);
    assert_int_equal(rmdir(linked.path), 0);
    assert_int_equal(symlink("kept", linked.path), 0);
    assert_int_equal(chdir(left.path), 0);
    assert_int_equal(symlink("../kept", "link") | mkdir("build", 0700), 0);
    assert_int_equal(chdir(".."), 0);
    close(left.lock);

    yk_scratch_sweep();
    assert_int_not_equal(access(left.path, F_OK), 0);
    assert_int_equal(access(held.path, F_OK), 0);
    yk_scratch_close(&held);
    yk_scratch_close(&linked);
    assert_int_equal(access("kept/inner", F_OK), 0);
    assert_int_equal(count_below("."), 2);
    free(left.path);
}

#define TEST(name) cmocka_unit_test_setup_teardown(name, set_up, tear_down)

int main(void)
{
    const struct CMUnitTest tests[] = {
        TEST(no_path_leads_out_of_the_mirror),
        TEST(a_header_name_is_refused_exactly_if_it_leaves_its_folder),
        TEST(a_sweep_takes_only_folders_that_nobody_holds_and_follows_no_link),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
