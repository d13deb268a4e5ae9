#include "base/alloc.h"
#include "base/tally.h"

#include <dirent.h>
#include <setjmp.h>
#include <signal.h>
#include <stdarg.h>
#include <stdio.h>
#include <string.h>
#include <sys/wait.h>
#include <unistd.h>

#include <cmocka.h>

static char folder[32];
static struct yk_tally_sum sum;

static int make_folder(void **state)
{
    (void)state;
    snprintf(folder, sizeof folder, "/tmp/yoke-tally-XXXXXX");
    return mkdtemp(folder) ? setenv(YK_VARIABLE_TALLY_FOLDER, folder, 1) : -1;
}

static int remove_folder(void **state)
{
    (void)state;
    yk_tally_sum_free(&sum);
    DIR *listing = opendir(folder);
    if (!listing)
        return -1;
    for (const struct dirent *entry; (entry = readdir(listing));)
        unlinkat(dirfd(listing), entry->d_name, 0);
    closedir(listing);
    return rmdir(folder);
}

static void launch(struct yk_tally *tally, const char *name, uint32_t node)
{
    yk_tally_launch(tally, yk_tally_kernel(tally, name), false, NULL);
    yk_tally_chunk(tally, node);
}

static void without_the_variable_nothing_is_counted(void **state)
{
    (void)state;
    unsetenv(YK_VARIABLE_TALLY_FOLDER);
    struct yk_tally *tally = yk_tally_open(1);
    assert_null(tally);
    yk_tally_transfer(tally, 0, 1, 10);
    launch(tally, "a", 1);
    yk_tally_close(tally);
    sum = yk_tally_sum(folder, 1);
    assert_int_equal(sum.kernel_count + sum.nodes[0].launches + sum.traffic.host_to_node, 0);
}

static void a_transfer_counts_by_its_direction_and_at_both_ends(void **state)
{
    (void)state;
    const uint64_t large = UINT64_C(5) << 32;
    struct yk_tally *tally = yk_tally_open(2);
    yk_tally_transfer(tally, 0, 1, large);
    yk_tally_transfer(tally, 1, 2, 20);
    yk_tally_transfer(tally, 2, 0, 3);
    yk_tally_transfer(tally, 2, 2, 1000);
    yk_tally_transfer(tally, 0, 0, 1000);
    yk_tally_close(tally);
    sum = yk_tally_sum(folder, 2);
    assert_int_equal(sum.traffic.host_to_node, large);
    assert_int_equal(sum.traffic.node_to_node, 20);
    assert_int_equal(sum.traffic.node_to_host, 3);
    assert_int_equal(sum.nodes[0].bytes_received, large);
    assert_int_equal(sum.nodes[0].bytes_sent, 20);
    assert_int_equal(sum.nodes[1].bytes_received, 20);
    assert_int_equal(sum.nodes[1].bytes_sent, 3);
}

static void processes_add_up_even_if_they_were_killed(void **state)
{
    (void)state;
    for (uint32_t node = 1; node <= 2; node++) {
        pid_t child = fork();
        if (child == 0) {
            struct yk_tally *tally = yk_tally_open(2);
            launch(tally, "shared", 1);
            launch(tally, node == 1 ? "zeta" : "alpha", node);
            yk_tally_kernel(tally, "never_launched");
            raise(SIGKILL);
        }
        assert_int_equal(waitpid(child, NULL, 0), child);
    }
    sum = yk_tally_sum(folder, 2);
    assert_int_equal(sum.nodes[0].launches, 3);
    assert_int_equal(sum.nodes[1].launches, 1);
    assert_int_equal(sum.kernel_count, 3);
    assert_string_equal(sum.kernels[0].name, "alpha");
    assert_string_equal(sum.kernels[1].name, "shared");
    assert_string_equal(sum.kernels[2].name, "zeta");
    assert_int_equal(sum.kernels[1].launches, 2);
}

static void a_kernel_counts_calls_and_a_node_chunks(void **state)
{
    (void)state;
    for (size_t process = 0; process < 2; process++) {
        struct yk_tally *tally = yk_tally_open(2);
        uint32_t kernel = yk_tally_kernel(tally, "k");
        yk_tally_launch(tally, kernel, true, NULL);
        yk_tally_chunk(tally, 1);
        yk_tally_chunk(tally, 2);
        if (process == 1) {
            yk_tally_launch(tally, kernel, false, "first");
            yk_tally_launch(tally, kernel, false, "the second");
        }
        yk_tally_close(tally);
    }
    sum = yk_tally_sum(folder, 2);
    assert_int_equal(sum.kernels[0].launches, 4);
    assert_int_equal(sum.kernels[0].split_launches, 2);
    assert_string_equal(sum.kernels[0].unsplit_reason, "first");
    assert_int_equal(sum.nodes[1].launches, 2);
}

static void the_messages_of_all_processes_add_up(void **state)
{
    (void)state;
    for (size_t process = 0; process < 2; process++) {
        struct yk_tally *tally = yk_tally_open(2);
        yk_tally_messages(tally, 0, 3);
        yk_tally_messages(tally, 1, 4);
        yk_tally_close(tally);
    }
    sum = yk_tally_sum(folder, 2);
    assert_int_equal(sum.host.control_messages, 6);
    assert_int_equal(sum.nodes[0].control_messages, 8);
    assert_int_equal(sum.nodes[1].control_messages, 0);
}

static void a_long_reason_is_cut_between_characters(void **state)
{
    (void)state;
    char reason[2 * YK_TALLY_REASON_BYTES + 1] = "";
    for (size_t i = 0; i + 1 < sizeof reason; i++)
        reason[i] = "é"[i % 2];
    struct yk_tally *tally = yk_tally_open(1);
    yk_tally_launch(tally, yk_tally_kernel(tally, "k"), false, reason);
    yk_tally_close(tally);
    sum = yk_tally_sum(folder, 1);
    reason[YK_TALLY_REASON_BYTES - 2] = '\0';
    assert_string_equal(sum.kernels[0].unsplit_reason, reason);
}

static void names_of_any_length_stay_whole_and_keep_their_numbers(void **state)
{
    (void)state;
    enum { SHORT_COUNT = 600, LONGEST = 1 << 20 };
    char *letters = memset(yk_alloc(LONGEST + 1), 'k', LONGEST);
    struct yk_tally *tally = yk_tally_open(1);
    uint32_t first = yk_tally_kernel(tally, "k");
    for (size_t length = 2; length <= SHORT_COUNT; length++)
        launch(tally, letters + LONGEST - length, 1);
    launch(tally, letters, 1);
    assert_int_equal(yk_tally_kernel(tally, "k"), first);
    yk_tally_launch(tally, first, false, NULL);
    yk_tally_close(tally);

    sum = yk_tally_sum(folder, 1);
    assert_int_equal(sum.kernel_count, SHORT_COUNT + 1);
    for (size_t i = 0; i < sum.kernel_count; i++) {
        assert_int_equal(strlen(sum.kernels[i].name), i < SHORT_COUNT ? i + 1 : LONGEST);
        assert_int_equal(sum.kernels[i].launches, 1);
    }
    free(letters);
}

static void a_client_with_more_nodes_than_the_run_counts_only_in_the_totals(void **state)
{
    (void)state;
    struct yk_tally *tally = yk_tally_open(300);
    yk_tally_transfer(tally, 0, 300, 7);
    yk_tally_close(tally);
    sum = yk_tally_sum(folder, 1);
    assert_int_equal(sum.traffic.host_to_node, 7);
    assert_int_equal(sum.nodes[0].bytes_received, 0);
}

static void write_filled_file(int byte, size_t size)
{
    char *path = yk_format("%s/damaged-%d-%zu", folder, byte, size);
    FILE *file = fopen(path, "w");
    free(path);
    assert_non_null(file);
    for (size_t i = 0; i < size; i++)
        fputc(byte, file);
    fclose(file);
}

static void damaged_files_are_passed_over(void **state)
{
    (void)state;
    write_filled_file(0, 0);
    write_filled_file(0, 4096);
    write_filled_file(0xff, 9);
    write_filled_file(0xff, 4096);
    struct yk_tally *tally = yk_tally_open(1);
    launch(tally, "good", 1);
    yk_tally_close(tally);
    sum = yk_tally_sum(folder, 1);
    assert_int_equal(sum.kernel_count, 1);
    assert_int_equal(sum.nodes[0].launches, 1);
    assert_int_equal(sum.traffic.host_to_node, 0);
}

#define TEST(name) cmocka_unit_test_setup_teardown(name, make_folder, remove_folder)

int main(void)
{
    const struct CMUnitTest tests[] = {
        TEST(without_the_variable_nothing_is_counted),
        TEST(a_transfer_counts_by_its_direction_and_at_both_ends),
        TEST(processes_add_up_even_if_they_were_killed),
        TEST(a_kernel_counts_calls_and_a_node_chunks),
        TEST(the_messages_of_all_processes_add_up),
        TEST(a_long_reason_is_cut_between_characters),
        TEST(names_of_any_length_stay_whole_and_keep_their_numbers),
        TEST(a_client_with_more_nodes_than_the_run_counts_only_in_the_totals),
        TEST(damaged_files_are_passed_over),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
