#include "pocl_remote.h"

#include "child.h"
#include "clock.h"
#include "drivers.h"
#include "fail.h"

#include <errno.h>
#include <fcntl.h>
#include <net/if.h>
#include <poll.h>
#include <sched.h>
#include <signal.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <sys/ioctl.h>
#include <sys/prctl.h>
#include <sys/socket.h>
#include <sys/wait.h>
#include <unistd.h>

/* A server listens on three ports in a row. In a new namespace all are free. */
enum { FIRST_PORT = 11000, PORTS_EACH = 3, START_SECONDS = 30 };

static bool write_text(const char *path, const char *text)
{
    int file = open(path, O_WRONLY | O_CLOEXEC);
    if (file < 0)
        return false;
    bool written = write(file, text, strlen(text)) >= 0;
    close(file);
    return written;
}

/* Without privilege, a network namespace needs a user namespace. Ids map to themselves in it. */
static bool unshare_as_user(void)
{
    char user[32], group[32];
    snprintf(user, sizeof user, "%u %u 1", geteuid(), geteuid());
    snprintf(group, sizeof group, "%u %u 1", getegid(), getegid());
    return unshare(CLONE_NEWUSER | CLONE_NEWNET) == 0 && write_text("/proc/self/uid_map", user) &&
           write_text("/proc/self/setgroups", "deny") && write_text("/proc/self/gid_map", group);
}

static bool raise_loopback(void)
{
    struct ifreq request = {.ifr_name = "lo", .ifr_flags = IFF_UP};
    int handle = socket(AF_INET, SOCK_DGRAM | SOCK_CLOEXEC, 0);
    if (handle < 0)
        return false;
    bool raised = ioctl(handle, SIOCSIFFLAGS, &request) == 0;
    close(handle);
    return raised;
}

static void isolate(void)
{
    if ((unshare(CLONE_NEWNET) != 0 && !unshare_as_user()) || !raise_loopback())
        fail(EXIT_FAILURE,
             "will not start pocld, which listens on every address, without a network namespace: "
             "%s; allow user namespaces, or run as root",
             strerror(errno));
}

/* Tries it in a child, so that a refusal comes before the measuring and not amid it. */
static void require_isolation(void)
{
    int status = 0;
    fflush(NULL);
    pid_t pid = fork();
    if (pid == 0) {
        isolate();
        _exit(EXIT_SUCCESS);
    }
    if (pid < 0 || waitpid(pid, &status, 0) < 0)
        fail(EXIT_FAILURE, "cannot try out a network namespace: %s", strerror(errno));
    if (status != 0)
        exit(EXIT_FAILURE);
}

static bool find_library(const char *prefix, char library[PATH_MAX])
{
    static const char *const folders[] = {"lib", "lib64"};
    for (size_t i = 0; i < sizeof folders / sizeof *folders; i++) {
        char path[PATH_MAX];
        format_or_fail(path, sizeof path, "%s/%s/libpocl.so", prefix, folders[i]);
        if (realpath(path, library))
            return true;
    }
    return false;
}

void pocl_remote_find(struct pocl_remote *remote, const struct settings *settings)
{
    char library[PATH_MAX];
    format_or_fail(remote->server, PATH_MAX, "%s/bin/pocld", settings->pocl_remote);
    if (access(remote->server, X_OK) != 0 || !find_library(settings->pocl_remote, library))
        fail(EXIT_USAGE,
             "%s lacks bin/pocld or lib/libpocl.so; install a PoCL there that was built with "
             "ENABLE_REMOTE_CLIENT and ENABLE_REMOTE_SERVER",
             settings->pocl_remote);
    require_isolation();
    drivers_folder_for_library(library, remote->client_driver);
    for (int i = 0; i < POCL_REMOTE_SERVERS; i++)
        drivers_folder_for_kind(settings, settings->kinds[i], remote->server_drivers[i]);
}

static pid_t start_server(const char *server, const char *driver, int port)
{
    char port_text[16];
    pid_t pid = fork();
    if (pid < 0)
        fail(EXIT_FAILURE, "cannot fork: %s", strerror(errno));
    if (pid > 0)
        return pid;
    prctl(PR_SET_PDEATHSIG, SIGKILL);
    dup2(STDERR_FILENO, STDOUT_FILENO);
    drivers_select(driver);
    /* At its default level it reports the client's leaving as errors. */
    setenv("POCLD_LOGLEVEL", "off", 0);
    snprintf(port_text, sizeof port_text, "%d", port);
    execl(server, server, "-a", "127.0.0.1", "-p", port_text, (char *)NULL);
    fail(127, "cannot run %s: %s", server, strerror(errno));
}

/* Reads the kernel's table, since a server takes any connection for a client. */
static bool is_listening(int port)
{
    static const char *const tables[] = {"/proc/self/net/tcp", "/proc/self/net/tcp6"};
    char line[LINE_SIZE], local[16];
    bool found = false;
    snprintf(local, sizeof local, ":%04X 0000", (unsigned)port);
    for (size_t i = 0; i < sizeof tables / sizeof *tables && !found; i++) {
        FILE *table = fopen(tables[i], "r");
        if (!table)
            continue;
        while (!found && fgets(line, sizeof line, table))
            found = strstr(line, local) != NULL;
        fclose(table);
    }
    return found;
}

/* A client needs the first two of its ports. */
static void await_server(pid_t server, int port)
{
    double deadline = clock_now() + START_SECONDS;
    while (!is_listening(port) || !is_listening(port + 1)) {
        if (waitpid(server, NULL, WNOHANG) != 0 || clock_now() > deadline)
            fail(EXIT_FAILURE, "pocld did not start; POCLD_LOGLEVEL=info shows why");
        poll(NULL, 0, 20);
    }
}

void pocl_remote_enter(const void *context)
{
    const struct pocl_remote *remote = context;
    isolate();
    for (int i = 0; i < POCL_REMOTE_SERVERS; i++) {
        int port = FIRST_PORT + i * PORTS_EACH;
        char name[32], address[32];
        await_server(start_server(remote->server, remote->server_drivers[i], port), port);
        snprintf(name, sizeof name, "POCL_REMOTE%d_PARAMETERS", i);
        snprintf(address, sizeof address, "127.0.0.1:%d/0", port);
        setenv(name, address, 1);
    }
    setenv("POCL_DEVICES", "remote remote", 1);
    drivers_select(remote->client_driver);
}
