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
    [COLUMN_SHM] = {"shm", ROWS_OPENCL, "opencl", "Yoke over shared memory"},
    [COLUMN_TCP] = {"tcp", ROWS_OPENCL, "opencl", "Yoke over TCP on loopback"},
    [COLUMN_TLS] = {"tls", ROWS_OPENCL, "opencl", "Yoke over TLS on loopback"},
    [COLUMN_POCL_REMOTE] = {"pocl-remote", ROWS_OPENCL, "opencl",
                            "PoCL-Remote with two unpinned servers, in a network namespace"},
    [COLUMN_SOCKET] = {"socket", ROWS_SOCKET, "socket", "a bare TCP socket on loopback"},
    [COLUMN_MPI] = {"mpi", ROWS_MPI, "mpi", "Open MPI over TCP on loopback"},
};

int column_find(const char *name)
{
    for (int column = 0; column < COLUMN_COUNT; column++)
        if (strcmp(COLUMNS[column].name, name) == 0)
            return column;
    return -1;
}

void columns_prepare(struct columns *columns, const struct settings *settings, unsigned set)
{
    columns->settings = settings;
    setenv("POCL_DEVICES", "pthread", 1);
    setenv("POCL_MAX_PTHREAD_COUNT", "1", 1);
    setenv("POCL_CPU_MAX_CU_COUNT", "1", 1); /* its name from PoCL 4 on */
    format_or_fail(columns->yoke, PATH_MAX, "%s/yoke", settings->folder);
    if (set & COLUMNS_YOKE && access(columns->yoke, X_OK) != 0)
        fail(EXIT_FAILURE, "cannot run %s: %s; run `make`", columns->yoke, strerror(errno));
    if (is_in_set(set, COLUMN_POCL_REMOTE))
        pocl_remote_find(&columns->remote, settings);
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

static void begin_mpirun(struct command *command)
{
    command_add(command, "mpirun", "-n", "2", "--host", "localhost:2", "--allow-run-as-root",
                "--oversubscribe", NULL);
    /* Left to itself it would use shared memory, and look for ssh. */
    command_add(command, "--mca", "pml", "ob1", "--mca", "btl", "self,tcp", "--mca",
                "btl_tcp_if_include", "lo", "--mca", "oob_tcp_if_include", "lo", "--mca", "plm",
                "isolated", NULL);
}

void columns_begin_command(const struct columns *columns, int column, struct command *command)
{
    const struct settings *settings = columns->settings;
    if (is_in_set(COLUMNS_YOKE, column)) {
        command_add(command, columns->yoke, "run", "--cores", settings->cores, "--transport",
                    COLUMNS[column].name, "--devices", settings->devices, "--", NULL);
    } else if (column == COLUMN_NATIVE) {
        command->prepare = drivers_select;
        command->context = columns->native_driver;
    } else if (column == COLUMN_PINNED) {
        command->prepare = prepare_pinned;
        command->context = columns;
    } else if (column == COLUMN_POCL_REMOTE) {
        command->prepare = pocl_remote_enter;
        command->context = &columns->remote;
    } else if (column == COLUMN_MPI) {
        begin_mpirun(command);
    }
}
