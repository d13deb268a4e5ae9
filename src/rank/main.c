/* The program that `yoke run` gives to mpirun:
 *
 *     yoke-rank VERSION JOB GATEWAY-PLACE NODE-COUNT TIMEOUT-MS MODE hosts
 *     yoke-rank VERSION JOB GATEWAY-PLACE NODE-COUNT TIMEOUT-MS MODE local [CORES-OF-EACH-NODE...]
 *
 * MODE is "central" or "replicated".
 */
#include "base/alloc.h"
#include "base/thread.h"
#include "node/cores.h"
#include "rank/rank.h"

#include <mpi.h>
#include <signal.h>
#include <string.h>
#include <sys/syscall.h>
#include <unistd.h>

enum { VERSION = 1, JOB, GATEWAY_PLACE, NODE_COUNT, TIMEOUT_MS, MODE, PLACES, FIRST_CORES };

/* mpirun then ends the other ranks. */
static _Noreturn void give_up(const char *reason)
{
    yk_warn("%s", reason);
    _exit(EXIT_FAILURE);
}

static struct pollfd parent = {.fd = -1, .events = POLLIN};

static void *await_end_of_parent(void *unused)
{
    (void)unused;
    while (poll(&parent, 1, -1) <= 0)
        continue;
    _exit(EXIT_FAILURE);
}

/* Open MPI takes a second to end a rank whose daemon has gone. The death signal of prctl would not
 * do: it comes when the daemon's thread ends, and one with many ranks forks them from several. */
static void end_with_parent(void)
{
    parent.fd = (int)syscall(SYS_pidfd_open, getppid(), 0);
    if (parent.fd >= 0)
        yk_thread_start(await_end_of_parent, NULL, "yoke-parent");
}

/* The parent is this job's daemon, which would wait for mpirun until TCP gives up. */
static _Noreturn void end_cut_off(void)
{
    syscall(SYS_pidfd_send_signal, parent.fd, SIGTERM, NULL, 0);
    _exit(EXIT_FAILURE);
}

static uint32_t number_in(const char *text)
{
    return text ? (uint32_t)strtoul(text, NULL, 10) : 0;
}

static void take_share_of_machine(struct yk_rank_config *config, char **cores)
{
    struct yk_options options = {.local_count = config->node_count};
    if (cores[0])
        options.cores = yk_alloc_array(config->node_count, sizeof *options.cores);
    for (size_t i = 0; i < config->node_count && cores[i]; i++)
        options.cores[i] = number_in(cores[i]);
    size_t allowed = yk_cores_allowed();
    config->layout.is_one_machine = true;
    config->layout.ranks_per_core = (unsigned)((config->node_count + allowed - 1) / allowed);
    config->node.sibling = config->rank;
    config->node.sibling_count = config->node_count;
    yk_cores_take_share(&options, config->rank);
    free(options.cores);
}

/* Open MPI empties that folder however the job ends. */
static void keep_files_in_session_folder(void)
{
    const char *folder = getenv("OMPI_FILE_LOCATION");
    if (folder && access(folder, W_OK) == 0)
        setenv("TMPDIR", folder, 1);
}

static void prepare_for_copy(struct yk_rank_config *config)
{
    config->replicates = true;
    config->copy.copies = (struct yk_copies){yk_rank_place(config, config->rank) + 1,
                                             YK_MAX(config->node_count, config->gateway_place + 1),
                                             config->gateway_place + 1};
    snprintf(config->copy.job, sizeof config->copy.job, "%s", config->layout.job);
    struct yk_error error;
    if (config->rank != 0 && yk_minder_start(&config->minder, &config->copy, &error) != YK_OK)
        give_up(error.text);
}

static void check_version(const char *expected)
{
    char host[256] = "";
    gethostname(host, sizeof host - 1);
    if (strcmp(expected, YOKE_VERSION) != 0)
        give_up(yk_format("%s has Yoke " YOKE_VERSION ", but the launching host has %.20s; "
                          "install the same version on every host",
                          host, expected));
}

int main(int count, char **arguments)
{
    if (count < FIRST_CORES)
        give_up("this program is a part of 'yoke run'; use 'yoke run --hostfile FILE'");
    check_version(arguments[VERSION]);
    yk_node_prepare_process();
    yk_node_hide_drivers_from_hwloc();

    /* MPI starts threads, so the environment and the cores are settled before it. */
    static struct yk_rank_config config = {.node = {.devices = YK_DEVICES_ALL, .sibling_count = 1}};
    config.gateway_place = number_in(arguments[GATEWAY_PLACE]);
    config.layout.job = arguments[JOB];
    config.rank = number_in(getenv("OMPI_COMM_WORLD_RANK"));
    config.node_count = number_in(arguments[NODE_COUNT]);
    config.timeout_ms = number_in(arguments[TIMEOUT_MS]);
    config.end_cut_off = end_cut_off;
    if (strcmp(arguments[PLACES], "local") == 0 && config.rank < config.node_count)
        take_share_of_machine(&config, arguments + FIRST_CORES);
    /* Open MPI's default asks the kernel about every peer's socket at every look. */
    setenv("OMPI_MCA_opal_event_include", "epoll", 0);
    keep_files_in_session_folder();
    if (strcmp(arguments[MODE], "replicated") == 0)
        prepare_for_copy(&config);
    end_with_parent();

    int support, rank, rank_count;
    MPI_Init_thread(NULL, NULL, MPI_THREAD_SERIALIZED, &support);
    MPI_Comm_rank(MPI_COMM_WORLD, &rank);
    MPI_Comm_size(MPI_COMM_WORLD, &rank_count);
    if ((uint32_t)rank != config.rank ||
        (uint32_t)rank_count != YK_MAX(config.node_count, config.gateway_place + 1))
        give_up("the job has the wrong number of ranks; give mpirun no arguments that change it, "
                "and check that it belongs to the Open MPI that Yoke was built with");

    struct yk_error error;
    if (yk_rank_run(&config, &error) != YK_OK)
        give_up(error.text);
    MPI_Finalize();
    _exit(EXIT_SUCCESS);
}
