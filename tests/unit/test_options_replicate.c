#include "options_fixture.h"

static void replication_makes_a_job_of_any_nodes_that_are_started(void **state)
{
    (void)state;
    accept_as(YK_SCOPE_RUN, WORDS("--replicate", "true"));
    assert_true(options.replicates);
    assert_string_equal(rest[0], "true");
    assert_int_equal(options.local_count, 1);
    assert_int_equal(options.transport, YK_TRANSPORT_MPI);

    accept_as(YK_SCOPE_RUN, WORDS("--replicate", "--cores=1,1", "--mpirun-args=-q"));
    assert_int_equal(options.transport, YK_TRANSPORT_MPI);
    accept_as(YK_SCOPE_RUN, WORDS("--replicate", "--hostfile", file_with("a\nb\n")));
    assert_true(options.replicates);
    assert_int_equal(options.host_count, 2);
}

static void replication_is_turned_on_and_off_by_the_usual_words(void **state)
{
    (void)state;
    const char *words[][2] = {{"off", "ON"}, {"0", "1"}, {"no", "yes"}, {"False", "true"}};
    for (size_t i = 0; i < 2 * YK_COUNT_OF(words); i++) {
        setenv("YOKE_REPLICATE", words[i / 2][i % 2], 1);
        accept_as(YK_SCOPE_RUN, WORDS("program"));
        assert_int_equal(options.replicates, i % 2);
    }
    accept_as(YK_SCOPE_RUN, WORDS("--replicate=off"));
    assert_false(options.replicates);
    assert_int_equal(options.transport, YK_TRANSPORT_AUTO);
    refuse_as(YK_SCOPE_RUN, WORDS("--replicate=4"), "--replicate cannot be '4'");
}

static void replication_refuses_other_transports_and_running_nodes(void **state)
{
    (void)state;
    refuse_as(YK_SCOPE_RUN, WORDS("--replicate", "--transport=shm"),
              "--transport shm does not work with --replicate");
    refuse_as(YK_SCOPE_RUN, WORDS("--replicate", "--nodes=a:1", "--key=k"), "but --nodes names");
    setenv("YOKE_REPLICATE", "on", 1);
    refuse_as(YK_SCOPE_RUN, WORDS("--nodes=@a"), "YOKE_REPLICATE starts its nodes");
    setenv("YOKE_NODES", "rank0@a", 1);
    refuse_as(YK_SCOPE_RUN, WORDS("program"), "but YOKE_NODES names");

    setenv("YOKE_COPY", "1,1,1,a", 1);
    accept_as(YK_SCOPE_RUN, WORDS("program"));
    assert_true(options.replicates && options.nodes_are_inherited);
}

static void weaker_settings_give_way(void **state)
{
    (void)state;
    setenv("YOKE_CONFIG", file_with("replicate = on\n"), 1);
    accept_as(YK_SCOPE_RUN, WORDS("-n2"));
    assert_true(options.replicates);
    accept_as(YK_SCOPE_RUN, WORDS("--nodes=@a"));
    assert_false(options.replicates);

    setenv("YOKE_CONFIG", file_with("nodes = a:1, b:1\nkey = k\ndevices = gpu\n"), 1);
    setenv("YOKE_TRANSPORT", "tls", 1);
    accept_as(YK_SCOPE_RUN, WORDS("--replicate", "-n2"));
    assert_int_equal(options.transport, YK_TRANSPORT_MPI);
    setenv("SLURM_JOB_ID", "1", 1);
    setenv("SLURM_JOB_NODELIST", "n[1-4]", 1);
    accept_as(YK_SCOPE_RUN, WORDS("--dry-run=8"));
    assert_int_equal(options.local_count, 1);
    assert_int_equal(options.node_count + options.host_count, 0);
    assert_int_equal(options.transport, YK_TRANSPORT_SHM);
    assert_int_equal(yk_options_devices_of(&options, 0), YK_DEVICES_NULL);
}

static void a_dry_run_has_one_local_node_with_a_null_device_and_no_copies(void **state)
{
    (void)state;
    accept_as(YK_SCOPE_RUN, WORDS("--dry-run", "4096", "--replicate", "--devices=null", "-n1"));
    assert_int_equal(options.dry_run_nodes, 4096);
    assert_false(options.replicates);
    assert_int_equal(options.transport, YK_TRANSPORT_SHM);

    refuse_as(YK_SCOPE_RUN, WORDS("--dry-run=1"), "from 2 to 4096");
    refuse_as(YK_SCOPE_RUN, WORDS("--dry-run=4097"), "from 2 to 4096");
    refuse_as(YK_SCOPE_RUN, WORDS("--dry-run", "program"), "--dry-run cannot be 'program'");
    refuse_as(YK_SCOPE_RUN, WORDS("--dry-run=8", "-n2"), "but -n asks");
    refuse_as(YK_SCOPE_RUN, WORDS("--dry-run=8", "--cores=1,1"), "but --cores asks");
    refuse_as(YK_SCOPE_RUN, WORDS("--dry-run=8", "--nodes=@a"), "but --nodes asks");
    refuse_as(YK_SCOPE_RUN, WORDS("--dry-run=8", "--hostfile", file_with("a")), "but --hostfile");
    refuse_as(YK_SCOPE_RUN, WORDS("--dry-run=8", "--devices=cpu"), "but --devices asks");
    refuse_as(YK_SCOPE_RUN, WORDS("--dry-run=8", "--transport=mpi"), "mpi does not work");
}

static void a_client_has_these_modes_from_a_run_and_never_from_a_file(void **state)
{
    (void)state;
    char *node = "@a";
    yk_options_export(&(struct yk_options){.nodes = &node, .node_count = 1, .replicates = true});
    accept_as(YK_SCOPE_CLIENT, WORDS(NULL));
    assert_true(options.replicates);

    yk_options_export(&(struct yk_options){.nodes = &node, .node_count = 1, .dry_run_nodes = 64});
    accept_as(YK_SCOPE_CLIENT, WORDS(NULL));
    assert_false(options.replicates);
    assert_int_equal(options.dry_run_nodes, 64);
    assert_int_equal(options.node_count, 1);

    clearenv();
    setenv("YOKE_CONFIG", file_with("nodes = @a\nreplicate = on\ndry-run = 8\n"), 1);
    accept_as(YK_SCOPE_CLIENT, WORDS(NULL));
    assert_int_equal(options.replicates + options.dry_run_nodes, 0);
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        TEST(replication_makes_a_job_of_any_nodes_that_are_started),
        TEST(replication_is_turned_on_and_off_by_the_usual_words),
        TEST(replication_refuses_other_transports_and_running_nodes),
        TEST(weaker_settings_give_way),
        TEST(a_dry_run_has_one_local_node_with_a_null_device_and_no_copies),
        TEST(a_client_has_these_modes_from_a_run_and_never_from_a_file),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
