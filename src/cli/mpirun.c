#include "cli/mpirun.h"

#include "cli/command.h"
#include "cli/loader.h"

#include "base/alloc.h"
#include "base/bytes.h"
#include "base/process.h"
#include "node/node.h"

#include <errno.h>
#include <string.h>
#include <unistd.h>

#define SRUN_ARGUMENTS "OMPI_MCA_plm_slurm_args"
#define RANK_PROGRAM "libexec/yoke/yoke-rank"

struct command {
    char **words;
    size_t count, capacity;
};

static void add_owned(struct command *command, char *word)
{
    command->words =
        yk_grow(command->words, &command->capacity, command->count + 2, sizeof *command->words);
    command->words[command->count++] = word;
    command->words[command->count] = NULL;
}

static void add_all(struct command *command, const char *const *words)
{
    for (; words && *words; words++)
        add_owned(command, yk_duplicate_text(*words));
}

#define ADD(command, ...) add_all(command, (const char *const[]){__VA_ARGS__, NULL})

/* Where several MPIs are installed, Debian gives the plain name to any one of them. */
static const char *find_mpirun(void)
{
    static const char *const names[] = {"mpirun", "mpirun.openmpi"};
    for (size_t i = 0; i < YK_COUNT_OF(names); i++) {
        char *version = yk_process_output((char *[]){(char *)names[i], "--version", NULL});
        bool is_right = version && (strstr(version, "Open MPI") || strstr(version, "OpenRTE"));
        free(version);
        if (is_right)
            return names[i];
    }
    return NULL;
}

static yk_status find_programs(const char **mpirun, char **rank, struct yk_error *error)
{
    *mpirun = find_mpirun();
    if (!*mpirun)
        return YK_FAIL(error, YK_ERR_RESOURCES,
                       "a job needs Open MPI's mpirun, which is not on PATH; load your site's "
                       "module, or use 'apt install openmpi-bin'");
    return yk_loader_find_file(
        RANK_PROGRAM, "for MPI jobs, install libopenmpi-dev and build Yoke again", rank, error);
}

yk_status yk_mpirun_check(struct yk_error *error)
{
    const char *mpirun;
    char *rank;
    yk_status status = find_programs(&mpirun, &rank, error);
    if (status == YK_OK)
        free(rank);
    return status;
}

/* Open MPI gives rank 0 to this host wherever it is listed, and the others in their order. */
static yk_status write_hostfile(const struct yk_options *options, size_t own_place,
                                const char *path, struct yk_error *error)
{
    FILE *file = fopen(path, "we");
    if (file)
        fputs("localhost slots=1\n", file);
    for (size_t i = 0; file && i < options->host_count; i++) {
        const struct yk_host *host = &options->hosts[i];
        if (i != own_place)
            fprintf(file, "%s%s%s slots=1\n", host->user ? host->user : "", host->user ? "@" : "",
                    host->name);
    }
    if (!file || fclose(file) != 0)
        return YK_FAIL(error, YK_ERR_SYSTEM,
                       "cannot write %s: %s; set TMPDIR to a folder with room", path,
                       strerror(errno));
    return YK_OK;
}

/* So that the nodes on other hosts choose their drivers as one on this host would. */
static void forward_driver_variables(struct command *command)
{
    static const char *const prefixes[] = {"OCL_ICD_", "OPENCL_VENDOR_PATH=", "POCL_"};
    for (char **setting = environ; *setting; setting++) {
        for (size_t i = 0; i < YK_COUNT_OF(prefixes); i++) {
            if (strncmp(*setting, prefixes[i], strlen(prefixes[i])) != 0)
                continue;
            ADD(command, "-x");
            add_owned(command, yk_duplicate(*setting, strcspn(*setting, "=")));
        }
    }
}

static bool user_gives(const struct yk_options *options, const char *flag)
{
    for (char **word = options->mpirun_arguments; word && *word; word++)
        if (**word == '-' && strcmp(*word + strspn(*word, "-"), flag) == 0)
            return true;
    return false;
}

yk_status yk_mpirun_prepare(const struct yk_options *options, const char *job, size_t own_place,
                            const char *folder, char ***words, struct yk_error *error)
{
    const char *mpirun;
    char *rank, *hostfile = yk_format("%s/hosts", folder);
    yk_status status = options->hosts ? write_hostfile(options, own_place, hostfile, error) : YK_OK;
    if (status == YK_OK)
        status = find_programs(&mpirun, &rank, error);
    if (status != YK_OK) {
        free(hostfile);
        return status;
    }
    size_t node_count = options->host_count + options->local_count;
    struct command command = {0};
    ADD(&command, mpirun, "--stdin", "none", "--oversubscribe", "-n");
    add_owned(&command, yk_format("%zu", YK_MAX(node_count, own_place + 1)));
    if (geteuid() == 0)
        ADD(&command, "--allow-run-as-root");
    /* A node's drivers want all the cores of its host. */
    if (!user_gives(options, "bind-to"))
        ADD(&command, "--bind-to", "none");
    if (options->hosts) {
        ADD(&command, "--hostfile", hostfile, "--map-by", "node");
        forward_driver_variables(&command);
    } else {
        ADD(&command, "--host", "localhost");
    }
    add_all(&command, (const char *const *)options->mpirun_arguments);
    ADD(&command, rank, YOKE_VERSION, job);
    add_owned(&command, yk_format("%zu", own_place));
    add_owned(&command, yk_format("%zu", node_count));
    add_owned(&command, yk_format("%u", options->node_timeout_ms));
    ADD(&command, options->replicates ? "replicated" : "central",
        options->hosts ? "hosts" : "local");
    for (size_t i = 0; options->cores && i < node_count; i++)
        add_owned(&command, yk_format("%zu", options->cores[i]));
    free(rank);
    free(hostfile);
    *words = command.words;
    return YK_OK;
}

/* Left to itself, the srun that mpirun calls would choose other nodes than it was asked for, and
 * would wait for the step that `yoke` may be running in. */
static void steer_srun(const struct yk_options *options, size_t own_place)
{
    struct yk_bytes list = {0};
    size_t count = 0;
    for (size_t i = 0; i < options->host_count; i++) {
        if (i == own_place)
            continue;
        yk_bytes_append(&list, ",", count++ > 0);
        yk_bytes_append(&list, options->hosts[i].name, strlen(options->hosts[i].name));
    }
    yk_bytes_append(&list, "", 1);
    const char *users = getenv(SRUN_ARGUMENTS);
    char *arguments =
        yk_format("--overlap --nodes=%zu --nodelist=%s%s%s", count,
                  (const char *)yk_bytes_data(&list), users ? " " : "", users ? users : "");
    if (count > 0)
        setenv(SRUN_ARGUMENTS, arguments, 1);
    free(arguments);
    yk_bytes_free(&list);
}

void yk_mpirun_execute(const struct yk_options *options, size_t own_place, char **command)
{
    static const char *const defaults[][2] = {
        /* Yoke has chosen the hosts, and this one need not be in an allocation. */
        {"OMPI_MCA_ras", "^slurm"},
        /* Otherwise names lose their domains, and IPv6 addresses are refused. */
        {"OMPI_MCA_orte_keep_fqdn_hostnames", "1"},
        {"OMPI_MCA_regx", "naive"},
        /* A rank has nothing to save when the job is aborted. */
        {"OMPI_MCA_odls_base_sigkill_timeout", "0"},
        /* A rank yields and sleeps by itself, when it knows that it has nothing to do. */
        {"OMPI_MCA_mpi_yield_when_idle", "0"},
        /* Drivers run their linkers as children. */
        {"OMPI_MCA_mpi_warn_on_fork", "0"},
        /* The stack of a crashed kernel says nothing. */
        {"OMPI_MCA_opal_signal", ""},
    };
    for (size_t i = 0; i < YK_COUNT_OF(defaults); i++)
        setenv(defaults[i][0], defaults[i][1], 0);
    /* On one machine the search for fabrics would take most of the start, and each rank would
     * open a port for nothing. */
    if (!options->hosts) {
        setenv("OMPI_MCA_pml", "ob1", 0);
        setenv("OMPI_MCA_btl", "self,vader", 0);
    }
    if (getenv("SLURM_JOB_ID") || getenv("SLURM_JOBID"))
        steer_srun(options, own_place);
    yk_node_hide_drivers_from_hwloc();
    execvp(command[0], command);
    _exit(yk_command_fail(YK_EXIT_FAILURE, "cannot run %s: %s; check Open MPI's installation",
                          command[0], strerror(errno)));
}
