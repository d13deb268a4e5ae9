#include "column.h"

#include "drivers.h"
#include "fail.h"
#include "row.h"

#include <errno.h>
#include <sched.h>
#include <stdlib.h>
#include <string.h>
#include <unistd.h>

const struct column_info COLUMNS[COLUMN_COUNT] = {
    [COLUMN_NATIVE] = {"native", ROWS_ONE_DEVICE, "opencl", "the vendor's driver, as users run it"},
    [COLUMN_PINNED] = {"pinned", ROWS_ONE_DEVICE, "opencl", "the same, held to one node's cores"},
    [COLUMN_THREADS] = {"threads", 0, NULL, "the same, with a thread for each of all nodes' cores"},
    [COLUMN_SHM] = {"shm", ROWS_OPENCL, "opencl", "Yoke over shared memory"},
    [COLUMN_TCP] = {"tcp", ROWS_OPENCL, "opencl", "Yoke over TCP on loopback"},
    [COLUMN_TLS] = {"tls", ROWS_OPENCL, "opencl", "Yoke over TLS on loopback"},
    [COLUMN_MPI] = {"mpi", ROWS_OPENCL, "opencl", "Yoke over MPI, which uses shared memory"},
    [COLUMN_MPI_TCP] = {"mpi-tcp", ROWS_OPENCL, "opencl", "Yoke over MPI, held to TCP on loopback"},
    [COLUMN_HOSTS] = {"hosts", ROWS_OPENCL, "opencl", "Yoke as a job on the hosts of --hostfile"},
    [COLUMN_SPAN] = {"span", 0, NULL, "Yoke with --span, over shared memory"},
    [COLUMN_REPLICATE] = {"replicate", 0, NULL, "Yoke with --span and --replicate"},
    [COLUMN_HOSTS_SPAN] = {"hosts-span", 0, NULL, "Yoke with --span, on the hosts of --hostfile"},
    [COLUMN_POCL_REMOTE] = {"pocl-remote", ROWS_OPENCL, "opencl",
                            "PoCL-Remote with two unpinned servers, in a network namespace"},
    [COLUMN_SOCKET] = {"socket", ROWS_SOCKET, "socket", "a bare TCP socket on loopback"},
    [COLUMN_OMPI_SHM] = {"ompi-shm", ROWS_MPI, "mpi",
                         "plain Open MPI, set up as for mpi; or an application written for it"},
    [COLUMN_OMPI_TCP] = {"ompi-tcp", ROWS_MPI, "mpi", "plain Open MPI, set up as for mpi-tcp"},
    [COLUMN_OMPI_HOSTS] = {"ompi-hosts", ROWS_MPI, "mpi",
                           "plain Open MPI between the first two hosts of --hostfile"},
};

#define OVER_LOOPBACK "--mca pml ob1 --mca btl self,tcp --mca btl_tcp_if_include lo"

/* Arguments of mpirun, without quotes. Yoke and its baseline must take the same path. */
static const char *const MPIRUN_ARGUMENTS[COLUMN_COUNT] = {
    [COLUMN_MPI_TCP] = OVER_LOOPBACK,
    [COLUMN_OMPI_TCP] = OVER_LOOPBACK,
    [COLUMN_OMPI_SHM] = "--mca pml ob1", /* as `yoke run` chooses on one machine */
};

int column_find(const char *name)
{
    for (int column = 0; column < COLUMN_COUNT; column++)
        if (strcmp(COLUMNS[column].name, name) == 0)
            return column;
    return -1;
}

static void hold_pocl_to(unsigned threads)
{
    char count[16];
    format_or_fail(count, sizeof count, "%u", threads);
    setenv("POCL_MAX_PTHREAD_COUNT", count, 1);
    setenv("POCL_CPU_MAX_CU_COUNT", count, 1); /* its name from PoCL 4 on */
}

void columns_prepare(struct columns *columns, const struct settings *settings, unsigned set)
{
    columns->settings = settings;
    setenv("POCL_DEVICES", "pthread", 1);
    hold_pocl_to(1);
    format_or_fail(columns->yoke, PATH_MAX, "%s/yoke", settings->folder);
    if (set & COLUMNS_YOKE && access(columns->yoke, X_OK) != 0)
        fail(EXIT_FAILURE, "cannot run %s: %s; run `make`", columns->yoke, strerror(errno));
    if (is_in_set(set, COLUMN_POCL_REMOTE))
        pocl_remote_find(&columns->remote, settings);
    if (set & COLUMNS_HOSTS)
        hostfiles_make(&columns->hostfiles, settings->hostfile);
    if (set & COLUMNS_NATIVE)
        drivers_folder_for_kind(settings, settings->kinds[0], columns->native_driver);
}

static void pin_to_first_cores(unsigned count)
{
    cpu_set_t cores;
    if (sched_getaffinity(0, sizeof cores, &cores) != 0)
        fail(EXIT_FAILURE, "cannot list the cores: %s", strerror(errno));
    for (size_t core = CPU_SETSIZE; core-- > 0 && (unsigned)CPU_COUNT(&cores) > count;)
        CPU_CLR(core, &cores);
    if (sched_setaffinity(0, sizeof cores, &cores) != 0)
        fail(EXIT_FAILURE, "cannot pin the program: %s", strerror(errno));
}

static void prepare_pinned(const void *context)
{
    const struct columns *columns = context;
    drivers_select(columns->native_driver);
    pin_to_first_cores(columns->settings->first_node_cores);
}

static void prepare_threads(const void *context)
{
    const struct columns *columns = context;
    drivers_select(columns->native_driver);
    hold_pocl_to(columns->settings->all_cores);
}

static void join_mpirun_arguments(const struct settings *settings, int column, char text[PATH_MAX])
{
    const char *own = MPIRUN_ARGUMENTS[column];
    format_or_fail(text, PATH_MAX, "%s%s%s", own ? own : "", own ? " " : "",
                   settings->mpirun_arguments);
}

static void begin_mpirun(const struct columns *columns, int column, unsigned ranks,
                         struct command *command)
{
    char arguments[PATH_MAX], *rest, count[16], host[32];
    format_or_fail(count, sizeof count, "%u", ranks);
    format_or_fail(host, sizeof host, "localhost:%u", ranks);
    command_add(command, "mpirun", "-n", count, "--allow-run-as-root", NULL);
    if (column == COLUMN_OMPI_HOSTS) {
        /* These let IPv6 addresses and full names through, as `yoke run` does. */
        command_add(command, "--hostfile", columns->hostfiles.pair, "--mca", "regx", "naive",
                    "--mca", "orte_keep_fqdn_hostnames", "1", NULL);
        /* Hosts may be containers of one machine, whose ranks would fight over its first core. */
        command_add(command, "--bind-to", "none", "--mca", "mpi_yield_when_idle", "1", NULL);
    } else {
        /* Left to itself it would look for ssh. */
        command_add(command, "--host", host, "--oversubscribe", "--mca", "oob_tcp_if_include", "lo",
                    "--mca", "plm", "isolated", NULL);
    }
    join_mpirun_arguments(columns->settings, column, arguments);
    for (char *word = strtok_r(arguments, " \t", &rest); word; word = strtok_r(NULL, " \t", &rest))
        command_add(command, word, NULL);
}

static void begin_yoke(const struct columns *columns, int column, const char *hostfile,
                       struct command *command)
{
    const struct settings *settings = columns->settings;
    bool is_job = is_in_set(COLUMNS_JOB, column);
    char count[16], arguments[PATH_MAX];
    command_add(command, columns->yoke, "run", "--transport",
                is_job                  ? "mpi"
                : column == COLUMN_SPAN ? "shm"
                                        : COLUMNS[column].name,
                "--devices", settings->devices, NULL);
    if (is_in_set(COLUMNS_SPAN, column))
        command_add(command, "--span", column == COLUMN_REPLICATE ? "--replicate" : NULL, NULL);
    format_or_fail(count, sizeof count, "%u", settings->start);
    if (is_in_set(COLUMNS_HOSTS, column))
        command_add(command, "--hostfile", hostfile, NULL);
    else if (settings->start)
        command_add(command, "-n", count, NULL);
    else
        command_add(command, "--cores", settings->cores, NULL);
    join_mpirun_arguments(settings, column, arguments);
    if (is_job && *arguments)
        command_add(command, "--mpirun-args", arguments, NULL);
    command_add(command, "--", NULL);
}

void columns_begin_command(const struct columns *columns, int column, struct command *command)
{
    if (is_in_set(COLUMNS_YOKE, column)) {
        begin_yoke(columns, column, columns->hostfiles.job, command);
    } else if (column == COLUMN_NATIVE) {
        command->prepare = drivers_select;
        command->context = columns->native_driver;
    } else if (is_in_set(COLUMNS_NATIVE, column)) {
        command->prepare = column == COLUMN_PINNED ? prepare_pinned : prepare_threads;
        command->context = columns;
    } else if (column == COLUMN_POCL_REMOTE) {
        command->prepare = pocl_remote_enter;
        command->context = &columns->remote;
    } else if (is_in_set(COLUMNS_OMPI, column)) {
        begin_mpirun(columns, column, 2, command);
    }
}

void columns_begin_application(const struct columns *columns, int column, struct command *command)
{
    if (is_in_set(COLUMNS_YOKE, column)) {
        begin_yoke(columns, column, columns->settings->hostfile, command);
    } else if (is_in_set(COLUMNS_OMPI, column)) {
        columns_begin_command(columns, COLUMN_NATIVE, command);
        begin_mpirun(columns, column, columns->settings->node_count, command);
        command_add(command, "--map-by", "hwthread", "--bind-to", "hwthread:overload-allowed",
                    NULL);
    } else {
        columns_begin_command(columns, column, command);
    }
}
