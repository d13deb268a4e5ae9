#include "options_fixture.h"

#include "dice.h"

#include "base/bytes.h"

/* `expected` is each host as [USER@]NAME/LINE, with a space after it. */
static void assert_hosts(const char *expected)
{
    char text[1000] = "", *end = text;
    for (const struct yk_host *host = options.hosts; host < options.hosts + options.host_count;
         host++)
        end += sprintf(end, "%s%s%s/%zu ", host->user ? host->user : "", host->user ? "@" : "",
                       host->name, host->line);
    assert_string_equal(text, expected);
    assert_int_equal(options.transport, YK_TRANSPORT_MPI);
    assert_int_equal(options.local_count + options.node_count, 0);
}

static void assert_file_gives(const char *text, const char *expected)
{
    accept_as(YK_SCOPE_RUN, WORDS("--hostfile", file_with(text)));
    assert_hosts(expected);
}

static void refuse_file(const char *text, const char *cause)
{
    refuse_as(YK_SCOPE_RUN, WORDS("--hostfile", file_with(text)), cause);
}

static void each_way_of_writing_a_host_is_read(void **state)
{
    (void)state;
    assert_file_gives("a slots=4 max_slots=8\nb:4\nme@c.example.org:2\nd username = you CPU= 0",
                      "a/1 b/2 me@c.example.org/3 you@d/4 ");
    assert_file_gives("10.0.0.1:2\n::1 slots=1\n[fd00::2]\nme@[fd00::3]:4\nfe80::1%ib0\nfd00::4:8",
                      "10.0.0.1/1 ::1/2 fd00::2/3 me@fd00::3/4 fe80::1%ib0/5 fd00::4:8/6 ");
    assert_file_gives("// old\na#one\n\xef\xbb\xbf"
                      "b // two",
                      "a/2 b/3 ");
}

static void a_host_counts_once_at_its_first_place(void **state)
{
    (void)state;
    assert_file_gives("B\na\nb\nme@A:2\nFD00::1\n[fd00:0::01]\n", "B/1 a/2 FD00::1/5 ");
}

static void utf16_is_read_if_it_has_its_mark(void **state)
{
    (void)state;
    accept_as(YK_SCOPE_RUN, WORDS("--hostfile", file_with_bytes("\xff\xfez\0\r\0\n\0y\0", 10)));
    assert_hosts("z/1 y/2 ");
    accept_as(YK_SCOPE_RUN, WORDS("--hostfile", file_with_bytes("\xfe\xff\0z\0#\x4e\x2d", 8)));
    assert_hosts("z/1 ");
    refuse_as(YK_SCOPE_RUN, WORDS("--hostfile", file_with_bytes("z\0\n\0", 4)), "as UTF-8");
    refuse_as(YK_SCOPE_RUN, WORDS("--hostfile", file_with_bytes("\xff\xfez", 3)), "as UTF-8");
}

#define PICK(dice, ...)                                                                            \
    ((const char *[]){                                                                             \
        __VA_ARGS__})[dice_roll(dice, 0, YK_COUNT_OF(((const char *[]){__VA_ARGS__})) - 1)]

static void the_layout_of_a_file_changes_neither_hosts_nor_line_numbers(void **state)
{
    (void)state;
    struct dice dice = {2};
    for (int round = 0; round < 500; round++) {
        char text[2000], expected[400] = "", *listed = expected;
        char *end = stpcpy(text, PICK(&dice, "", "\xef\xbb\xbf"));
        const char *newline = PICK(&dice, "\n", "\r\n", "\r");
        bool is_seen[6] = {false};
        for (uint32_t line = 1, count = dice_roll(&dice, 1, 15); line <= count; line++) {
            end = stpcpy(end, PICK(&dice, "", " ", "\t "));
            if (line == count || !dice_one_in(&dice, 3)) {
                uint32_t host = dice_roll(&dice, 0, 5);
                end += sprintf(end, "%s%u", is_seen[host] ? PICK(&dice, "n", "N") : "n", host);
                end = stpcpy(end, PICK(&dice, "", ":8", " slots=2", "\tSlots = 2  Max-Slots =4"));
                if (!is_seen[host])
                    listed += sprintf(listed, "n%u/%u ", host, line);
                is_seen[host] = true;
            }
            end = stpcpy(end, PICK(&dice, "", "  ", "#n9", " # caf\xe9 x=1"));
            end = stpcpy(end, line < count ? newline : PICK(&dice, "", newline));
        }
        assert_file_gives(text, expected);
    }
}

static void a_bad_line_is_named(void **state)
{
    (void)state;
    const char *hosts[] = {"-oProxy", "a;b",  "$(a)",   "`a`",     "a,b",   "a/b",
                           "ssh://a", "a:",   "a:b",    "@a",      "-l@a",  "a@",
                           "a@b@c",   "[a]",  "[::1",   ":::1",    "::1%;", "10.0.0.256",
                           "10.0.1",  "a..b", "n[1-4]", "slots=2", "^a",    "caf\xc3\xa9"};
    for (size_t i = 0; i < YK_COUNT_OF(hosts); i++) {
        char text[80], cause[80];
        sprintf(text, "good\r\n\r\n%s\r\n", hosts[i]);
        sprintf(cause, ":3: '%s' is not a host", hosts[i]);
        refuse_file(text, cause);
    }
    refuse_file("a\nb slotz=2", ":2: unknown key 'slotz'");
    refuse_file("a slots=two", ":1: slots cannot be 'two'");
    refuse_file("a slots=", ":1: slots cannot be ''");
    refuse_file("a b", ":1: 'b' follows the host");
    refuse_file("a =2", ":1: unknown key ''");
    refuse_file("a username=-x", ":1: username cannot be");
    refuse_file("a port=2222", "~/.ssh/config");
}

static void what_is_no_hostfile_is_refused(void **state)
{
    (void)state;
    refuse_file("", "lists no host");
    refuse_file("\xef\xbb\xbf# a\n\n", "lists no host");
    refuse_as(YK_SCOPE_RUN, WORDS("--hostfile", "/"), "name a file");
    refuse_as(YK_SCOPE_RUN, WORDS("--hostfile", "/dev/zero"), "over 16 MiB");
    char *long_path = yk_format("/missing/%0200d/%0200d/%0200d/hosts", 0, 0, 0);
    refuse_as(YK_SCOPE_RUN, WORDS("--hostfile", long_path), "0/hosts: No such file");
    free(long_path);
}

static void there_may_be_as_many_hosts_as_the_limit_and_no_more(void **state)
{
    (void)state;
    struct yk_bytes text = {0};
    for (int i = 0; i < 2 * YK_MAX_NODES; i++)
        text.end += (size_t)sprintf((char *)yk_bytes_reserve(&text, 16), "n%d\n", i % YK_MAX_NODES);
    accept_as(YK_SCOPE_RUN, WORDS("--hostfile", file_with((char *)yk_bytes_data(&text))));
    assert_int_equal(options.host_count, YK_MAX_NODES);
    yk_bytes_append(&text, "more", 5);
    refuse_file((char *)yk_bytes_data(&text), ":8193: there are more than 4096 hosts");
    yk_bytes_free(&text);
}

static void a_hostfile_is_one_of_the_ways_to_choose_nodes(void **state)
{
    (void)state;
    char *path = file_with("a\nb\n");
    refuse_as(YK_SCOPE_RUN, WORDS("--hostfile", path, "-n", "2"), "only one of them");
    refuse_as(YK_SCOPE_RUN, WORDS("--hostfile", path, "--cores", "1"), "only one of them");
    refuse_as(YK_SCOPE_RUN, WORDS("--hostfile", path, "--nodes", "@a"), "only one of them");
    refuse_as(YK_SCOPE_RUN, WORDS("--hostfile", path, "--transport=tcp"), "talk over MPI");
    refuse_as(YK_SCOPE_RUN, WORDS("--hostfile", path, "--key=k"), "no use");
    refuse_as(YK_SCOPE_RUN, WORDS("--hostfile", path, "--devices=cpu,gpu,cpu"), "for 2 nodes");
    setenv("YOKE_NODES", "@outer", 1);
    setenv("YOKE_TRANSPORT", "shm", 1);
    accept_as(YK_SCOPE_RUN, WORDS("--hostfile", path));
    assert_hosts("a/1 b/2 ");
    assert_string_equal(options.hostfile, path);
    setenv("YOKE_HOSTFILE", "/missing", 1);
    accept_as(YK_SCOPE_RUN, WORDS("-n", "2"));
    assert_int_equal(options.host_count, 0);
}

static void allocate(const char *list)
{
    setenv("SLURM_JOB_ID", "7", 1);
    setenv("SLURM_JOB_NODELIST", list, 1);
}

static void assert_list_gives(const char *list, const char *expected)
{
    allocate(list);
    accept_as(YK_SCOPE_RUN, WORDS("program"));
    assert_hosts(expected);
    assert_null(options.hostfile);
}

static void slurm_lists_expand_as_scontrol_expands_them(void **state)
{
    (void)state;
    assert_list_gives("n[01-03,7],gpu[1-2]-ib[0-1]",
                      "n01/0 n02/0 n03/0 n7/0 gpu1-ib0/0 gpu1-ib1/0 gpu2-ib0/0 gpu2-ib1/0 ");
    assert_list_gives("a[8-010],b[009-10]", "a8/0 a9/0 a10/0 b009/0 b010/0 ");
    assert_list_gives("a,,b 10.0.0.[1-2],A", "a/0 b/0 10.0.0.1/0 10.0.0.2/0 ");

    const char *bad[] = {"n[3-1]", "n[1,]", "n[]",    "n[1-2", "n1]",
                         "n[a]",   "n[1-]", "n[[1]]", ",",     "-n"};
    for (size_t i = 0; i < YK_COUNT_OF(bad); i++) {
        allocate(bad[i]);
        refuse_as(YK_SCOPE_RUN, WORDS("program"), "cannot read Slurm's list");
    }
    allocate("n[1-64]-[1-64]");
    accept_as(YK_SCOPE_RUN, WORDS("program"));
    assert_int_equal(options.host_count, YK_MAX_NODES);
    allocate("n[0-999999999999999999]");
    refuse_as(YK_SCOPE_RUN, WORDS("program"), "more than 4096 hosts");
}

static void any_set_of_hosts_survives_slurms_notation(void **state)
{
    (void)state;
    struct dice dice = {3};
    for (int round = 0; round < 300; round++) {
        char list[200] = "n", *end = list + 1, expected[600] = "", *listed = expected;
        int width = (int)dice_roll(&dice, 1, 4);
        uint32_t last = dice_roll(&dice, 0, 100);
        for (uint32_t i = 0, count = dice_roll(&dice, 1, 6); i < count; i++) {
            uint32_t first = last + dice_roll(&dice, 1, 5);
            last = first + dice_roll(&dice, 0, 4);
            end += sprintf(end, "%c%0*u", i ? ',' : '[', width, first);
            if (last > first)
                end += sprintf(end, "-%0*u", width, last);
            for (uint32_t number = first; number <= last; number++)
                listed += sprintf(listed, "n%0*u/0 ", width, number);
        }
        *end = ']';
        assert_list_gives(list, expected);
    }
}

static void assert_no_job(enum yk_scope scope, char **words, size_t local_count)
{
    accept_as(scope, words);
    assert_int_equal(options.host_count, 0);
    assert_int_equal(options.local_count, local_count);
}

static void an_allocation_is_taken_only_when_nothing_else_chooses(void **state)
{
    (void)state;
    setenv("SLURM_NODELIST", "old", 1);
    assert_no_job(YK_SCOPE_RUN, WORDS("program"), 1);
    setenv("SLURM_JOB_ID", "7", 1);
    setenv("SLURM_STEP_NUM_TASKS", "1", 1);
    accept_as(YK_SCOPE_RUN, WORDS("--transport=mpi"));
    assert_hosts("old/0 ");

    setenv("YOKE_CONFIG", file_with("nodes = a:1\nkey = /k\ntransport = tls\n"), 1);
    assert_list_gives("new", "new/0 ");
    assert_no_job(YK_SCOPE_RUN, WORDS("-n", "2"), 2);
    assert_no_job(YK_SCOPE_RUN, WORDS("--transport=tcp"), 0);
    assert_no_job(YK_SCOPE_STATUS, WORDS(NULL), 0);
    setenv("SLURM_STEP_NUM_TASKS", "2", 1);
    assert_no_job(YK_SCOPE_RUN, WORDS("program"), 1);
    assert_int_equal(options.transport, YK_TRANSPORT_AUTO);
    unsetenv("SLURM_STEP_NUM_TASKS");
    setenv("YOKE_NODES", "@outer", 1);
    assert_no_job(YK_SCOPE_RUN, WORDS("program"), 0);
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        TEST(each_way_of_writing_a_host_is_read),
        TEST(a_host_counts_once_at_its_first_place),
        TEST(utf16_is_read_if_it_has_its_mark),
        TEST(the_layout_of_a_file_changes_neither_hosts_nor_line_numbers),
        TEST(a_bad_line_is_named),
        TEST(what_is_no_hostfile_is_refused),
        TEST(there_may_be_as_many_hosts_as_the_limit_and_no_more),
        TEST(a_hostfile_is_one_of_the_ways_to_choose_nodes),
        TEST(slurm_lists_expand_as_scontrol_expands_them),
        TEST(any_set_of_hosts_survives_slurms_notation),
        TEST(an_allocation_is_taken_only_when_nothing_else_chooses),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
