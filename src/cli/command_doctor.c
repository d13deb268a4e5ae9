/* The order of the checks. One that must fail because an earlier one did is left out, so that each
 * fault is told once. */
#include "cli/command.h"
#include "cli/doctor.h"
#include "cli/job.h"
#include "cli/leader.h"
#include "cli/loader.h"
#include "cli/mpi_job.h"
#include "cli/mpirun.h"
#include "cli/trial.h"

#include "base/alloc.h"
#include "net/key.h"

#include <string.h>

#define NO_CONFIG "/dev/null"
#define JOB_CURE                                                                                   \
    "check that 'mpirun hostname' works on the same hosts, with no password asked, and that Yoke " \
    "is at the same path on each"

struct run {
    struct yk_options options; /* a shallow copy */
    char *examination;         /* the operand of `yoke examine` */
};

static int run_examination(void *subject)
{
    struct run *run = subject;
    /* Files that the user has configured for real runs are not ours to overwrite. */
    run->options.stats = run->options.trace = NULL;
    return yk_job_run(&run->options,
                      (char *[]){"/proc/self/exe", "examine", run->examination, NULL});
}

/* ---- MPI ---- */

static bool try_small_job(const struct yk_options *options)
{
    struct run run = {{.local_count = 2,
                       .transport = YK_TRANSPORT_MPI,
                       .mpirun_arguments = options->mpirun_arguments},
                      "job"};
    return yk_trial_run(&(struct yk_trial){.body = run_examination,
                                           .subject = &run,
                                           .verdict = YK_FINDING_WARNING,
                                           .topic = "mpi",
                                           .step = "a job of 2 nodes on this machine",
                                           .cure = "check that 'mpirun -n 1 hostname' works"});
}

/* Returns false if MPI is needed and missing. A job that is needed is tried later, as it is. */
static bool check_mpi(const struct yk_options *options, bool can_start_nodes)
{
    struct yk_error error;
    bool is_needed = yk_mpi_job_is_wanted(options);
    if (yk_mpirun_check(&error) != YK_OK) {
        yk_finding_report(is_needed ? YK_FINDING_PROBLEM : YK_FINDING_WARNING, "mpi", "%s%s",
                          is_needed ? "" : "jobs cannot start: ", error.text);
        return !is_needed;
    }
    if (is_needed || !can_start_nodes)
        yk_finding_report(YK_FINDING_OK, "mpi", "Open MPI and Yoke's rank program are installed");
    else if (try_small_job(options))
        yk_finding_report(YK_FINDING_OK, "mpi", "a job of 2 nodes starts here, answers and ends");
    return true;
}

/* The nodes are then examined by one process, as in any other job. */
static void check_replication(struct yk_options *options)
{
    struct yk_error error;
    if (options->replicates && yk_leader_check(&error) != YK_OK)
        yk_finding_report(YK_FINDING_PROBLEM, "mpi", "%s", error.text);
    else if (options->replicates)
        yk_finding_report(YK_FINDING_OK, "mpi", "the library for --replicate is installed");
    options->replicates = false;
    options->dry_run_nodes = 0;
}

/* ---- The key ---- */

static bool uses_key(const struct yk_options *options)
{
    for (size_t i = 0; i < options->node_count; i++)
        if (yk_options_transport_of(options, i) != YK_TRANSPORT_SHM)
            return true;
    return options->transport == YK_TRANSPORT_TCP || options->transport == YK_TRANSPORT_TLS;
}

/* Returns false if a key is needed and bad. */
static bool check_key(const struct yk_options *options)
{
    struct yk_key key;
    struct yk_error error;
    if (!options->key) {
        yk_finding_report(YK_FINDING_OK, "key", "these nodes need no key file");
    } else if (yk_key_load(options->key, &key, &error) == YK_OK) {
        explicit_bzero(&key, sizeof key);
        yk_finding_report(YK_FINDING_OK, "key", "%s is a key that only its owner can read",
                          options->key);
    } else {
        yk_finding_report(uses_key(options) ? YK_FINDING_PROBLEM : YK_FINDING_WARNING, "key", "%s",
                          error.text);
        return !uses_key(options);
    }
    return true;
}

/* ---- The nodes ---- */

static void examine(const struct yk_options *options, char *examination)
{
    struct run run = {*options, examination};
    bool is_job = yk_mpi_job_is_wanted(options);
    yk_trial_run(&(struct yk_trial){.body = run_examination,
                                    .subject = &run,
                                    .verdict = YK_FINDING_PROBLEM,
                                    .topic = is_job ? "mpi" : "node",
                                    .step = is_job ? "the start of the job" : "the start of a run",
                                    .cure = is_job ? JOB_CURE : "try 'yoke devices'"});
}

struct roll_call {
    const struct yk_options *options;
    bool can_serve[YK_MAX_NODES];
};

static int call_roll(void *subject)
{
    struct roll_call *call = subject;
    struct yk_error error;
    if (yk_doctor_check_nodes(call->options, call->can_serve, &error) != YK_OK)
        return yk_command_fail(YK_EXIT_FAILURE, "%s", error.text);
    return EXIT_SUCCESS;
}

/* NAME@DOOR. Such a node is known by its place in the list, so none before it can be left out. */
static bool is_of_job(const char *address)
{
    return address[0] != '@' && strchr(address, '@');
}

/* A program would wait for each silent node, so only those that have answered are examined. */
static void check_running_nodes(const struct yk_options *options)
{
    struct roll_call call = {.options = options};
    if (!yk_trial_run(&(struct yk_trial){.body = call_roll,
                                         .subject = &call,
                                         .subject_size = sizeof call,
                                         .verdict = YK_FINDING_PROBLEM,
                                         .topic = "node",
                                         .step = "the call to the nodes",
                                         .cure = "ask fewer nodes at a time"}))
        return;
    struct yk_options living = *options;
    living.nodes = yk_alloc_array(options->node_count, sizeof *living.nodes);
    living.devices = yk_alloc_array(options->node_count, sizeof *living.devices);
    size_t count = 0;
    for (size_t i = 0; i < options->node_count; i++) {
        if (!call.can_serve[i] || (count < i && is_of_job(options->nodes[i])))
            continue;
        living.nodes[count] = options->nodes[i];
        living.devices[count++] = yk_options_devices_of(options, i);
    }
    living.node_count = living.device_kind_count = count;
    if (count > 0)
        examine(&living, "devices");
    free(living.devices);
    free(living.nodes);
}

/* ---- The command ---- */

static int doctor(struct yk_options *options, char **operands)
{
    (void)operands;
    struct yk_error error;
    if (yk_trial_read_limit(&error) != YK_OK)
        return yk_command_fail(YK_EXIT_USAGE, "%s", error.text);
    options->span = YK_SPAN_OFF; /* each device and each link is examined by itself */
    if (options->config)
        yk_finding_report(YK_FINDING_OK, "config", "%s is in use", options->config);
    else
        yk_finding_report(YK_FINDING_OK, "config", "no config file is in use");

    yk_loader_restore();
    bool needs_drivers = options->local_count > 0;
    struct yk_doctor_drivers drivers = yk_doctor_check_drivers(needs_drivers);
    bool has_drivers = drivers.device_count > 0 && !drivers.any_is_unsafe;
    bool has_loader = yk_doctor_check_loader(&drivers);
    bool has_mpi = check_mpi(options, has_drivers && has_loader);
    check_replication(options);
    bool has_key = check_key(options);
    yk_doctor_check_analyser(options->span != YK_SPAN_OFF);

    if (!has_loader || !has_mpi || !has_key || (needs_drivers && !has_drivers))
        yk_finding_report(YK_FINDING_WARNING, "node",
                          "nodes and links are not checked; mend the problems above first");
    else if (options->node_count > 0)
        check_running_nodes(options);
    else
        examine(options, "all");
    return yk_finding_sum_up();
}

/* The config file is to blame if the options read differently without it. */
static int refuse(char **arguments, const struct yk_error *error)
{
    setenv("YOKE_CONFIG", NO_CONFIG, 1);
    for (char **at = arguments; *at; at++) {
        if (strncmp(*at, "--config=", strlen("--config=")) == 0 && (*at)[strlen("--config=")])
            *at = "--config=" NO_CONFIG;
        else if (strcmp(*at, "--config") == 0 && at[1] && at[1][0] != '-')
            *++at = NO_CONFIG;
    }
    struct yk_options options;
    struct yk_error other;
    char **operands;
    if (yk_options_from_arguments(YK_SCOPE_RUN, arguments, &options, &operands, &other) == YK_OK)
        yk_options_free(&options);
    else if (strcmp(other.text, error->text) == 0)
        return yk_command_fail(YK_EXIT_USAGE, "%s", error->text);
    yk_finding_report(YK_FINDING_PROBLEM, "config", "%s", error->text);
    return yk_finding_sum_up();
}

const struct yk_command yk_command_doctor = {
    .name = "doctor",
    .summary = "Check drivers, loader, MPI, key, analyser, nodes and links",
    .operands = "",
    .description = "Checks all that 'yoke run' with the same options would need, measures the\n"
                   "links, and says how to mend each fault. Exits with status 1 if there is a\n"
                   "problem.",
    .scope = YK_SCOPE_RUN,
    .main = doctor,
    .refuse = refuse,
};
