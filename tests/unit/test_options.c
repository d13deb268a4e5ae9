#include "options_fixture.h"

#include "dice.h"

#include "base/bytes.h"

static void a_run_without_options_has_one_local_node(void **state)
{
    (void)state;
    accept_as(YK_SCOPE_RUN, WORDS("program"));
    assert_int_equal(options.local_count, 1);
    assert_int_equal(options.node_count, 0);
    assert_int_equal(options.transport, YK_TRANSPORT_AUTO);
    assert_int_equal(yk_options_devices_of(&options, 0), YK_DEVICES_ALL);
    assert_null(options.stats);
}

static void values_may_be_attached_or_apart_and_in_any_case(void **state)
{
    (void)state;
    accept_as(YK_SCOPE_RUN, WORDS("-n3", "--transport=TcP", "--devices", "GPU, cpu ,Fpga"));
    assert_int_equal(options.local_count, 3);
    assert_int_equal(options.transport, YK_TRANSPORT_TCP);
    assert_int_equal(yk_options_devices_of(&options, 0), YK_DEVICES_GPU);
    assert_int_equal(yk_options_devices_of(&options, 1), YK_DEVICES_CPU);
    assert_int_equal(yk_options_devices_of(&options, 2), YK_DEVICES_FPGA);

    accept_as(YK_SCOPE_RUN, WORDS("-n=4096", "--devices=gpu", "--stats=A=b,c.json"));
    assert_int_equal(options.local_count, 4096);
    assert_int_equal(yk_options_devices_of(&options, 4095), YK_DEVICES_GPU);
    assert_string_equal(options.stats, "A=b,c.json");
}

static void flags_end_at_the_program_or_at_two_dashes(void **state)
{
    (void)state;
    char **words = WORDS("-n", "2", "program", "-n", "5", "--help");
    accept_as(YK_SCOPE_RUN, words);
    assert_ptr_equal(rest, words + 2);
    assert_int_equal(options.local_count, 2);
    assert_false(options.wants_help);

    words = WORDS("--", "--version", "--");
    accept_as(YK_SCOPE_RUN, words);
    assert_ptr_equal(rest, words + 1);
    assert_false(options.wants_version);
}

static void cores_imply_the_number_of_nodes(void **state)
{
    (void)state;
    accept_as(YK_SCOPE_RUN, WORDS("--cores", "4,2,1"));
    assert_int_equal(options.local_count, 3);
    assert_memory_equal(options.cores, ((size_t[]){4, 2, 1}), 3 * sizeof(size_t));
    accept_as(YK_SCOPE_RUN, WORDS("--cores", "4,2", "-n", "2"));
    assert_int_equal(options.local_count, 2);
}

static void bad_values_are_refused_by_name(void **state)
{
    (void)state;
    char *counts[] = {"0", "-1", "+1", "4097", "2x", "1.5", "0x2", "18446744073709551617", "1\n2"};
    for (size_t i = 0; i < YK_COUNT_OF(counts); i++)
        refuse_as(YK_SCOPE_RUN, WORDS("-n", counts[i]), "-n cannot be");
    char *lists[] = {"1,", ",1", "1,,1", "1,0", "one", " "};
    for (size_t i = 0; i < YK_COUNT_OF(lists); i++)
        refuse_as(YK_SCOPE_RUN, WORDS("--cores", lists[i]), "--cores cannot be");
    refuse_as(YK_SCOPE_RUN, WORDS("--transport", "udp"), "auto, shm, tcp, tls or mpi");
    refuse_as(YK_SCOPE_RUN, WORDS("--devices", "tpu"), "all, cpu, gpu, fpga or null");
    refuse_as(YK_SCOPE_RUN, WORDS("--trace", "-"), "--trace cannot be");
    setenv("YOKE_TRANSPORT", "udp", 1);
    refuse_as(YK_SCOPE_RUN, WORDS("program"), "YOKE_TRANSPORT cannot be 'udp'");
}

static void unknown_flags_and_missing_values_are_refused(void **state)
{
    (void)state;
    refuse_as(YK_SCOPE_RUN, WORDS("--statsx", "f"), "unknown option '--statsx'");
    refuse_as(YK_SCOPE_RUN, WORDS("--listen", "a:1"), "unknown option '--listen'");
    refuse_as(YK_SCOPE_SERVE, WORDS("-n", "2"), "unknown option '-n'");
    refuse_as(YK_SCOPE_RUN, WORDS("-n"), "-n has no value");
    refuse_as(YK_SCOPE_RUN, WORDS("--stats=", "program"), "--stats has no value");
    refuse_as(YK_SCOPE_RUN, WORDS("--stats", "--", "program"), "--stats has no value");
}

static void a_list_may_be_as_long_as_the_limit_and_no_longer(void **state)
{
    (void)state;
    struct yk_bytes list = {0};
    for (size_t i = 0; i < YK_MAX_NODES; i++)
        yk_bytes_append(&list, ",@a", 3);
    yk_bytes_append(&list, ",@a", 4);
    accept_as(YK_SCOPE_RUN, WORDS("--nodes", (char *)yk_bytes_data(&list) + 4));
    assert_int_equal(options.node_count, YK_MAX_NODES);
    refuse_as(YK_SCOPE_RUN, WORDS("--nodes", (char *)yk_bytes_data(&list) + 1), "up to 4096");
    yk_bytes_free(&list);
}

static void contradictions_are_refused(void **state)
{
    (void)state;
    refuse_as(YK_SCOPE_RUN, WORDS("-n", "2", "-n", "3"), "-n is both '2' and '3'");
    refuse_as(YK_SCOPE_RUN, WORDS("-n", "3", "--cores", "1,1"), "-n is 3, but --cores lists 2");
    refuse_as(YK_SCOPE_RUN, WORDS("-n", "1", "--nodes", "@a"), "-n starts nodes here");
    refuse_as(YK_SCOPE_RUN, WORDS("--cores", "1", "--nodes", "@a"), "--cores starts nodes here");
    accept_as(YK_SCOPE_RUN, WORDS("--devices", "cpu,fpga"));
    assert_int_equal(options.local_count, 2);
    refuse_as(YK_SCOPE_RUN, WORDS("-n", "3", "--devices", "cpu,gpu"), "2 kinds for 3 nodes");
    refuse_as(YK_SCOPE_RUN, WORDS("--nodes", "a:1"), "needs a key");
    refuse_as(YK_SCOPE_RUN, WORDS("--key", "k"), "add --nodes");
    refuse_as(YK_SCOPE_RUN, WORDS("--nodes=a:1", "--key=k", "--transport=shm"), "tls or tcp");
    refuse_as(YK_SCOPE_RUN, WORDS("--nodes=@a", "--transport=tls"), "give shm");
    setenv("YOKE_NODES", "@a", 1);
    setenv("YOKE_NODE_COUNT", "2", 1);
    refuse_as(YK_SCOPE_RUN, WORDS("program"), "YOKE_NODE_COUNT starts nodes here, but YOKE_NODES");
}

static void a_flag_beats_its_variable_and_an_empty_variable_is_unset(void **state)
{
    (void)state;
    setenv("YOKE_TRANSPORT", "nonsense", 1);
    setenv("YOKE_NODE_COUNT", "5", 1);
    setenv("YOKE_NODES", "", 1);
    accept_as(YK_SCOPE_RUN, WORDS("--transport", "tls"));
    assert_int_equal(options.transport, YK_TRANSPORT_TLS);
    assert_int_equal(options.local_count, 5);
}

static void flags_that_choose_nodes_beat_the_variables_meant_for_other_nodes(void **state)
{
    (void)state;
    setenv("YOKE_NODES", "@a,@b,@c", 1);
    setenv("YOKE_DEVICES", "cpu,gpu,cpu", 1);
    setenv("YOKE_TRANSPORT", "shm", 1);
    accept_as(YK_SCOPE_RUN, WORDS("program"));
    assert_int_equal(options.node_count, 3);
    assert_true(options.nodes_are_inherited);

    accept_as(YK_SCOPE_RUN, WORDS("--cores", "1,1"));
    assert_int_equal(options.node_count, 0);
    assert_int_equal(options.local_count, 2);
    assert_int_equal(yk_options_devices_of(&options, 1), YK_DEVICES_ALL);

    setenv("YOKE_NODE_COUNT", "2", 1);
    accept_as(YK_SCOPE_RUN, WORDS("--nodes", "a:1", "--key", "k"));
    assert_int_equal(options.local_count, 0);
    assert_false(options.nodes_are_inherited);
    assert_int_equal(yk_options_transport_of(&options, 0), YK_TRANSPORT_TLS);
}

static void a_client_reads_back_what_a_run_exports(void **state)
{
    (void)state;
    setenv("YOKE_STATS", "outer.json", 1);
    accept_as(YK_SCOPE_RUN, WORDS("--nodes", "@Here, [::1]:9", "--key=/k", "--devices=all,gpu",
                                  "--host-pointers", "Cached"));
    yk_options_export(&options);
    assert_null(getenv("YOKE_STATS"));
    yk_options_free(&options);
    assert_int_equal(yk_options_from_environment(&options, NULL), YK_OK);
    assert_int_equal(options.node_count, 2);
    assert_string_equal(options.nodes[0], "@Here");
    assert_string_equal(options.nodes[1], "[::1]:9");
    assert_string_equal(options.key, "/k");
    assert_int_equal(options.host_pointers, YK_HOST_POINTERS_CACHED);
    assert_int_equal(yk_options_transport_of(&options, 0), YK_TRANSPORT_SHM);
    assert_int_equal(yk_options_transport_of(&options, 1), YK_TRANSPORT_TLS);
    assert_int_equal(yk_options_devices_of(&options, 1), YK_DEVICES_GPU);
}

static void span_may_stand_alone_and_takes_only_its_own_words(void **state)
{
    (void)state;
    accept_as(YK_SCOPE_RUN, WORDS("-n", "2"));
    assert_int_equal(options.span, YK_SPAN_OFF);
    accept_as(YK_SCOPE_RUN, WORDS("--span", "7z"));
    assert_int_equal(options.span, YK_SPAN_AUTO);
    assert_string_equal(rest[0], "7z");
    accept_as(YK_SCOPE_RUN, WORDS("--span", "Always", "program"));
    assert_int_equal(options.span, YK_SPAN_ALWAYS);
    assert_string_equal(rest[0], "program");
    refuse_as(YK_SCOPE_RUN, WORDS("--span=yes"), "give auto, always or off");

    yk_options_free(&options);
    setenv("YOKE_SPAN", "always", 1);
    assert_int_equal(yk_options_from_environment(&options, NULL), YK_OK);
    assert_int_equal(options.span, YK_SPAN_ALWAYS);
    accept_as(YK_SCOPE_RUN, WORDS("--span=off"));
    yk_options_export(&options);
    yk_options_free(&options);
    assert_int_equal(yk_options_from_environment(&options, NULL), YK_OK);
    assert_int_equal(options.span, YK_SPAN_OFF);
}

static void a_client_ignores_the_variables_of_the_commands(void **state)
{
    (void)state;
    setenv("YOKE_NODE_COUNT", "nonsense", 1);
    assert_int_equal(yk_options_from_environment(&options, NULL), YK_OK);
    assert_int_equal(options.node_count + options.local_count, 0);
}

static void a_standing_node_listens_on_loopback_unless_told_otherwise(void **state)
{
    (void)state;
    accept_as(YK_SCOPE_SERVE, WORDS("--key", "k"));
    assert_string_equal(options.listen, "127.0.0.1:7655");
    accept_as(YK_SCOPE_SERVE, WORDS("--key", "k", "--listen", ":80"));
    assert_string_equal(options.listen, "127.0.0.1:80");
    accept_as(YK_SCOPE_SERVE, WORDS("--key", "k", "--listen", "0"));
    assert_string_equal(options.listen, "127.0.0.1:0");
    refuse_as(YK_SCOPE_SERVE, WORDS("--listen", "a:1"), "needs a key");
    refuse_as(YK_SCOPE_SERVE, WORDS("--key", "k", "--devices", "cpu,gpu"), "2 kinds for 1 node;");
}

static void help_works_beside_bad_variables_and_lists_only_its_scope(void **state)
{
    (void)state;
    setenv("YOKE_DEVICES", "nonsense", 1);
    accept_as(YK_SCOPE_SERVE, WORDS("--help"));
    assert_true(options.wants_help);

    char text[4096] = "";
    FILE *stream = fmemopen(text, sizeof text, "w");
    yk_options_print_help(YK_SCOPE_SERVE, stream);
    fclose(stream);
    assert_non_null(strstr(text, "--listen HOST:PORT  (YOKE_LISTEN)"));
    assert_null(strstr(text, "--cores"));
}

static void mpi_makes_ranks_of_local_nodes_and_reaches_them_through_shared_memory(void **state)
{
    (void)state;
    accept_as(YK_SCOPE_RUN, WORDS("--transport", "MPI", "-n", "3"));
    assert_int_equal(options.transport, YK_TRANSPORT_MPI);
    assert_int_equal(options.local_count, 3);
    refuse_as(YK_SCOPE_RUN, WORDS("--transport=mpi", "--key=k"), "no use with an MPI job");
    refuse_as(YK_SCOPE_RUN, WORDS("--transport=mpi", "--nodes=a:1", "--key=k"), "tls or tcp");
    refuse_as(YK_SCOPE_SERVE, WORDS("--transport=mpi", "--listen=@a"), "standing node");

    setenv("YOKE_TRANSPORT", "mpi", 1);
    setenv("YOKE_NODES", "@door,b@door", 1);
    accept_as(YK_SCOPE_CLIENT, WORDS(NULL));
    assert_int_equal(yk_options_transport_of(&options, 0), YK_TRANSPORT_SHM);
    assert_int_equal(yk_options_transport_of(&options, 1), YK_TRANSPORT_SHM);
    accept_as(YK_SCOPE_RUN, WORDS("--nodes=a:1", "--key=k"));
    assert_int_equal(yk_options_transport_of(&options, 0), YK_TRANSPORT_TLS);
}

static void assert_mpirun_gets(char **expected)
{
    size_t i = 0;
    for (; expected[i]; i++)
        assert_string_equal(options.mpirun_arguments[i], expected[i]);
    assert_null(options.mpirun_arguments[i]);
}

static void mpirun_arguments_are_split_as_a_shell_would_and_add_up(void **state)
{
    (void)state;
    setenv("YOKE_TRANSPORT", "mpi", 1);
    setenv("YOKE_MPIRUN_ARGS", "-x \\\n A", 1);
    accept_as(YK_SCOPE_RUN, WORDS("program"));
    assert_mpirun_gets(WORDS("-x", "A"));
    accept_as(YK_SCOPE_RUN, WORDS("--mpirun-args", "--mca btl tcp,self", "--mpirun-args", "",
                                  "--mpirun-args=--a='b c'\"\\\"\\d\" '' $HOME\\ *", "program"));
    assert_mpirun_gets(WORDS("--mca", "btl", "tcp,self", "--a=b c\"\\d", "", "$HOME *"));
    assert_string_equal(rest[0], "program");
    refuse_as(YK_SCOPE_RUN, WORDS("--mpirun-args", "'a"), "every quote closed");
    refuse_as(YK_SCOPE_RUN, WORDS("--mpirun-args", "a\\"), "--mpirun-args cannot be");
    refuse_as(YK_SCOPE_RUN, WORDS("--mpirun-args", "--", "program"), "has no value");
}

static void any_words_survive_any_way_of_quoting_them(void **state)
{
    (void)state;
    static const char letters[] = "a- \t'\"\\$#=\xc3";
    struct dice dice = {1};
    for (int round = 0; round < 500; round++) {
        char words[4][8] = {""}, *expected[5] = {0}, text[160] = "", *end = text;
        for (uint32_t i = 0, count = dice_roll(&dice, 1, 4); i < count; i++) {
            expected[i] = words[i];
            end = stpcpy(end, dice_one_in(&dice, 2) ? " ''" : "\t\n\"\"");
            for (uint32_t j = 0, size = dice_roll(&dice, 0, 7); j < size; j++) {
                char letter = words[i][j] = letters[dice_roll(&dice, 0, sizeof letters - 2)];
                if (letter != '\'' && dice_one_in(&dice, 3))
                    end += sprintf(end, "'%c'", letter);
                else if (dice_one_in(&dice, 2))
                    end += sprintf(end, "\"%s%c\"", strchr("\"\\", letter) ? "\\" : "", letter);
                else
                    end += sprintf(end, "\\%c", letter);
            }
        }
        accept_as(YK_SCOPE_RUN, WORDS("--transport=mpi", "--mpirun-args", text));
        assert_mpirun_gets(expected);
    }
}

static void without_a_job_mpirun_arguments_are_refused_only_as_a_flag(void **state)
{
    (void)state;
    refuse_as(YK_SCOPE_RUN, WORDS("--mpirun-args", "-v"), "no MPI job");
    refuse_as(YK_SCOPE_RUN, WORDS("--nodes=b@a", "--transport=mpi", "--mpirun-args=-v"),
              "no MPI job");
    setenv("YOKE_MPIRUN_ARGS", "-v 'open", 1);
    accept_as(YK_SCOPE_RUN, WORDS("program"));
    assert_null(options.mpirun_arguments);
}

static void statistics_and_a_trace_go_to_different_places(void **state)
{
    (void)state;
    setenv("YOKE_TRACE", "t.json", 1);
    refuse_as(YK_SCOPE_RUN, WORDS("--stats", "t.json"), "--stats and YOKE_TRACE both name");
    refuse_as(YK_SCOPE_RUN, WORDS("--stats", ".//t.json"), "both name");
    accept_as(YK_SCOPE_RUN, WORDS("--stats", "-", "program"));
    assert_string_equal(options.stats, "-");
    assert_string_equal(options.trace, "t.json");
    yk_options_export(&options);
    assert_null(getenv("YOKE_TRACE"));
}

static void status_has_no_default_node_and_flags_of_its_own(void **state)
{
    (void)state;
    setenv("YOKE_STATS", "s.json", 1);
    accept_as(YK_SCOPE_STATUS, WORDS(NULL));
    assert_int_equal(options.node_count + options.local_count + options.host_count, 0);
    assert_false(options.watch_ms || options.wants_json || options.stats);
    accept_as(YK_SCOPE_STATUS, WORDS("--watch", "--json", "--cores", "1,1"));
    assert_int_equal(options.watch_ms, 2000);
    assert_true(options.wants_json);
    assert_int_equal(options.local_count, 2);
    accept_as(YK_SCOPE_STATUS, WORDS("--watch=.1"));
    assert_int_equal(options.watch_ms, 100);
    accept_as(YK_SCOPE_STATUS, WORDS("--watch", "12.3456"));
    assert_int_equal(options.watch_ms, 12345);

    char *bad[] = {"--watch=0.099", "--watch=-1",    "--watch=.",          "--watch=1,5",
                   "--watch=1e3",   "--watch=86401", "--watch=4294968.296"};
    for (size_t i = 0; i < YK_COUNT_OF(bad); i++)
        refuse_as(YK_SCOPE_STATUS, WORDS(bad[i]), "--watch cannot be");
    refuse_as(YK_SCOPE_STATUS, WORDS("--json=yes"), "takes no value");
    refuse_as(YK_SCOPE_STATUS, WORDS("--trace=t"), "unknown option");
    refuse_as(YK_SCOPE_RUN, WORDS("--json"), "unknown option");
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        TEST(a_run_without_options_has_one_local_node),
        TEST(values_may_be_attached_or_apart_and_in_any_case),
        TEST(flags_end_at_the_program_or_at_two_dashes),
        TEST(cores_imply_the_number_of_nodes),
        TEST(bad_values_are_refused_by_name),
        TEST(unknown_flags_and_missing_values_are_refused),
        TEST(a_list_may_be_as_long_as_the_limit_and_no_longer),
        TEST(contradictions_are_refused),
        TEST(a_flag_beats_its_variable_and_an_empty_variable_is_unset),
        TEST(flags_that_choose_nodes_beat_the_variables_meant_for_other_nodes),
        TEST(a_client_reads_back_what_a_run_exports),
        TEST(span_may_stand_alone_and_takes_only_its_own_words),
        TEST(a_client_ignores_the_variables_of_the_commands),
        TEST(a_standing_node_listens_on_loopback_unless_told_otherwise),
        TEST(help_works_beside_bad_variables_and_lists_only_its_scope),
        TEST(mpi_makes_ranks_of_local_nodes_and_reaches_them_through_shared_memory),
        TEST(mpirun_arguments_are_split_as_a_shell_would_and_add_up),
        TEST(any_words_survive_any_way_of_quoting_them),
        TEST(without_a_job_mpirun_arguments_are_refused_only_as_a_flag),
        TEST(statistics_and_a_trace_go_to_different_places),
        TEST(status_has_no_default_node_and_flags_of_its_own),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
