#include "options_fixture.h"

#include "dice.h"

#include <limits.h>
#include <sys/stat.h>

#define CLUSTER "nodes = a:1, [::1]:7655\nkey = /k\ntransport = tcp\ndevices = cpu,gpu\n"

static void configure(const char *text)
{
    setenv("YOKE_CONFIG", file_with(text), 1);
}

static void refuse_file(const char *text, const char *cause)
{
    configure(text);
    refuse_as(YK_SCOPE_RUN, WORDS("program"), cause);
}

static void assert_has_the_cluster(void)
{
    assert_int_equal(options.node_count, 2);
    assert_string_equal(options.nodes[1], "[::1]:7655");
    assert_string_equal(options.key, "/k");
    assert_int_equal(options.transport, YK_TRANSPORT_TCP);
    assert_int_equal(yk_options_devices_of(&options, 1), YK_DEVICES_GPU);
}

static void one_file_serves_every_scope(void **state)
{
    (void)state;
    configure(CLUSTER "listen = 80\nstats = -\nmpirun-args = -v\n");
    accept_as(YK_SCOPE_CLIENT, WORDS(NULL));
    assert_has_the_cluster();
    assert_null(options.stats);
    accept_as(YK_SCOPE_STATUS, WORDS(NULL));
    assert_has_the_cluster();
    accept_as(YK_SCOPE_RUN, WORDS("program"));
    assert_has_the_cluster();
    assert_string_equal(options.stats, "-");
    assert_string_equal(options.config, getenv("YOKE_CONFIG"));
    assert_int_equal(options.nodes_line, 1);
    assert_false(options.nodes_are_inherited || options.mpirun_arguments);
    accept_as(YK_SCOPE_SERVE, WORDS(NULL));
    assert_string_equal(options.listen, "127.0.0.1:80");
    assert_int_equal(options.node_count + options.device_kind_count, 0);

    configure("hostfile = /missing\ntransport = mpi\nkey = /k\n");
    accept_as(YK_SCOPE_SERVE, WORDS(NULL));
    assert_int_equal(options.transport, YK_TRANSPORT_AUTO);
    accept_as(YK_SCOPE_CLIENT, WORDS(NULL));
    assert_int_equal(options.node_count, 0);
}

static char *write_key(struct dice *dice, char *end, const char *key)
{
    if (dice_one_in(dice, 3))
        end = stpcpy(end, "YOKE_");
    for (; *key; key++)
        *end++ = (char)(dice_one_in(dice, 2) ? *key : *key == '-' ? '_' : *key - 'a' + 'A');
    return end;
}

static void neither_order_nor_layout_changes_what_a_file_says(void **state)
{
    (void)state;
    static const char *const settings[][2] = {{"nodes", "a:1, [::1]:7655"},
                                              {"key", "/k"},
                                              {"transport", "tcp"},
                                              {"devices", "cpu,gpu"},
                                              {"host-pointers", "cached"}};
    static const char *const gaps[] = {"", " ", "\t\xc2\xa0 "}, *const quotes[] = {"", "'", "\""},
                             *const tails[] = {"", " ", " # it's = \"x\""},
                             *const newlines[] = {"\n", "\r\n", "\r", "\n\n #key = /no\n"};
    struct dice dice = {4};
    for (int round = 0; round < 500; round++) {
        char text[2000], *end = stpcpy(text, dice_one_in(&dice, 2) ? "\xef\xbb\xbf" : "");
        uint32_t first = dice_roll(&dice, 0, 4), count = dice_roll(&dice, 5, 8);
        for (uint32_t i = 0; i < count; i++) {
            const char *const *setting = settings[(first + i) % 5];
            const char *quote = quotes[dice_roll(&dice, 0, 2)], *gap = gaps[dice_roll(&dice, 0, 2)];
            end = write_key(&dice, stpcpy(end, gap), setting[0]);
            end += sprintf(end, "%s=%s%s%s%s", gap, gap, quote, setting[1], quote);
            end = stpcpy(end, tails[dice_roll(&dice, 0, 2)]);
            if (i + 1 < count || dice_one_in(&dice, 2))
                end = stpcpy(end, newlines[dice_roll(&dice, 0, 3)]);
        }
        configure(text);
        accept_as(YK_SCOPE_CLIENT, WORDS(NULL));
        assert_has_the_cluster();
        assert_int_equal(options.host_pointers, YK_HOST_POINTERS_CACHED);
    }
}

static void quotes_and_hashes_within_a_value_are_kept(void **state)
{
    (void)state;
    configure("stats = /o'brien/a#1 # it's\ntrace = \" /b # 2\"#c\ntransport = mpi\n"
              "mpirun-args = '-x' A='b # c' # d\nversion = 1\n");
    assert_int_equal(chdir("/usr"), 0);
    accept_as(YK_SCOPE_RUN, WORDS("program"));
    assert_string_equal(options.stats, "/o'brien/a#1");
    assert_string_equal(options.trace, "/usr/ /b # 2");
    assert_string_equal(options.mpirun_arguments[0], "-x");
    assert_string_equal(options.mpirun_arguments[1], "A=b # c");
    assert_null(options.mpirun_arguments[2]);
}

static void a_mistake_is_named_with_its_line(void **state)
{
    (void)state;
    refuse_file("\r\n# a\r\nnodez = a:1", ":3: unknown key 'nodez'");
    refuse_file("[yoke]\nalso bad", ":1: '[yoke]' is not a setting");
    refuse_file("nodes: a:1 # x=y", ":1: 'nodes: a:1 # x=y' is not a setting");
    refuse_file("key = # none", ":1: key has no value");
    refuse_file("key = ''", ":1: key has no value");
    refuse_file("key = \"/k", ":1: the value of key opens a quote");
    refuse_file("\nNode_Count = 0", ":2: Node_Count cannot be '0'");
    refuse_file("nodes = a:1,b", ":1: 'b' is not an address");
    refuse_file("nodes = a:1 b:2", ":1: 'a:1 b:2' is not an address");
    refuse_file("nodes = ::1:7655", ":1: '::1:7655' is not an address");
    refuse_file("nodes = a:65536", ":1: 'a:65536' is not an address");
    refuse_file("listen = 1\n\nYOKE_LISTEN = 2", ":3: YOKE_LISTEN is '2', but '1' on line 1");
    refuse_file("json = 1", ":1: json cannot be set");
    refuse_file("config = other", ":1: config cannot be set");
    refuse_file("key = ~/k", ":1: ~/ has no meaning");
    refuse_file("\nnodes = a:1", ":2 needs a key");
    refuse_file("node-count = 2\nnodes = @a", ":1 starts nodes here, but nodes at ");
    refuse_file("[new]\nnew = 1\nversion = 2", ":3: the file is of version 2");
    refuse_file("version = one", ":1: version cannot be 'one'");
    refuse_as(YK_SCOPE_RUN, WORDS("--config", "/dev/zero"), "over 1 MiB");
    configure("devices = tpu");
    refuse_as(YK_SCOPE_RUN, WORDS("--devices=cpu"), ":1: devices cannot be 'tpu'");
}

static void a_flag_beats_a_variable_and_both_beat_the_file(void **state)
{
    (void)state;
    configure(CLUSTER);
    setenv("YOKE_TRANSPORT", "tls", 1);
    accept_as(YK_SCOPE_RUN, WORDS("--key", "mine"));
    assert_int_equal(options.node_count, 2);
    assert_int_equal(options.transport, YK_TRANSPORT_TLS);
    assert_string_equal(options.key, "mine");
    refuse_as(YK_SCOPE_RUN, WORDS("--transport", "shm"), "or -n for local nodes");

    unsetenv("YOKE_TRANSPORT");
    setenv("YOKE_NODES", "c:1,d:1", 1);
    accept_as(YK_SCOPE_CLIENT, WORDS(NULL));
    assert_string_equal(options.nodes[0], "c:1");
    assert_string_equal(options.key, "/k");
    assert_int_equal(options.transport, YK_TRANSPORT_TCP);
    assert_int_equal(options.device_kind_count + options.nodes_line, 0);
}

static void local_nodes_take_nothing_that_was_meant_for_a_cluster(void **state)
{
    (void)state;
    const char *files[] = {CLUSTER, "hostfile = /missing\ntransport = mpi\nmpirun-args = -v",
                           "listen = 80\ntransport = tls", "key = /k\ntransport = tls"};
    for (size_t i = 0; i < YK_COUNT_OF(files); i++) {
        configure(files[i]);
        accept_as(YK_SCOPE_RUN, WORDS("-n", "2"));
        assert_int_equal(options.local_count, 2);
        assert_int_equal(options.transport, YK_TRANSPORT_AUTO);
        assert_false(options.key || options.device_kind_count || options.mpirun_arguments);
    }
    configure("node-count = 3\ntransport = tcp\nkey = /k\ndevices = gpu");
    accept_as(YK_SCOPE_RUN, WORDS("-n", "2"));
    assert_int_equal(options.transport, YK_TRANSPORT_TCP);
    assert_string_equal(options.key, "/k");
    assert_int_equal(yk_options_devices_of(&options, 1), YK_DEVICES_GPU);
}

static void nothing_below_a_run_reads_the_file(void **state)
{
    (void)state;
    configure("key = /k\ntrace = /t");
    accept_as(YK_SCOPE_RUN, WORDS("program"));
    yk_options_export(&options);
    accept_as(YK_SCOPE_RUN, WORDS("program"));
    assert_false(options.key || options.trace || options.config);
}

static void write_file(const char *path, const char *text)
{
    FILE *file = fopen(path, "w");
    assert_non_null(file);
    fputs(text, file);
    fclose(file);
}

static void assert_path(const char *path, const char *folder, const char *rest_of_path)
{
    assert_memory_equal(path, folder, strlen(folder));
    assert_string_equal(path + strlen(folder), rest_of_path);
}

static void only_the_first_file_found_is_read_and_paths_start_from_it(void **state)
{
    (void)state;
    char pattern[] = "/tmp/yoke-test-XXXXXX", home[PATH_MAX];
    assert_non_null(realpath(mkdtemp(pattern), home));
    assert_int_equal(chdir(home), 0);
    const char *folders[] = {".config", ".config/yoke", "yoke"};
    for (size_t i = 0; i < YK_COUNT_OF(folders); i++)
        assert_int_equal(mkdir(folders[i], 0700), 0);
    write_file(".config/yoke/config", "stats = s.json\ntrace = ~/t.json");
    write_file("yoke/config", "stats = ../x.json");

    unsetenv("YOKE_CONFIG");
    setenv("HOME", home, 1);
    setenv("XDG_CONFIG_HOME", ".", 1);
    accept_as(YK_SCOPE_RUN, WORDS("program"));
    assert_path(options.stats, home, "/.config/yoke/s.json");
    assert_path(options.trace, home, "/t.json");
    setenv("XDG_CONFIG_HOME", home, 1);
    accept_as(YK_SCOPE_RUN, WORDS("program"));
    assert_path(options.stats, home, "/yoke/../x.json");
    assert_null(options.trace);
    setenv("YOKE_CONFIG", "missing", 1);
    refuse_as(YK_SCOPE_RUN, WORDS("program"), "config file missing: No such file");
    accept_as(YK_SCOPE_RUN, WORDS("--config", ".config/yoke/config"));
    assert_path(options.stats, home, "/.config/yoke/s.json");

    const char *made[] = {"yoke/config",  "yoke",    ".config/yoke/config",
                          ".config/yoke", ".config", home};
    for (size_t i = 0; i < YK_COUNT_OF(made); i++)
        assert_int_equal(remove(made[i]), 0);
    assert_int_equal(chdir("/"), 0);
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        TEST(one_file_serves_every_scope),
        TEST(neither_order_nor_layout_changes_what_a_file_says),
        TEST(quotes_and_hashes_within_a_value_are_kept),
        TEST(a_mistake_is_named_with_its_line),
        TEST(a_flag_beats_a_variable_and_both_beat_the_file),
        TEST(local_nodes_take_nothing_that_was_meant_for_a_cluster),
        TEST(nothing_below_a_run_reads_the_file),
        TEST(only_the_first_file_found_is_read_and_paths_start_from_it),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
