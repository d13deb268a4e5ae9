#include "site.h"

#include "dice.h"

#include <arpa/inet.h>
#include <dirent.h>
#include <errno.h>
#include <fcntl.h>
#include <net/if_arp.h>
#include <sched.h>
#include <signal.h>
#include <stdlib.h>
#include <string.h>
#include <sys/ioctl.h>
#include <sys/prctl.h>
#include <sys/wait.h>
#include <unistd.h>

enum { START_PATIENCE_US = 60 * 1000 * 1000 };

static const char *const HOST_NAMES[NODES] = {"beta", "gamma", "delta"};
static const char *const HOST_ADDRESSES[NODES + 1] = {"10.77.0.2", "10.77.0.3", "10.77.0.4",
                                                      "10.77.0.1"};

void site_give_up(const char *what)
{
    fprintf(stderr, "campaign_director: cannot %s: %s\n", what, strerror(errno));
    exit(EXIT_FAILURE);
}

static void await_address(struct node *node)
{
    char line[256];
    for (int64_t end = now_us() + START_PATIENCE_US; now_us() < end; sleep_us(2000)) {
        rewind(node->messages);
        while (fgets(line, sizeof line, node->messages))
            if (strchr(line, '\n') && sscanf(line, "yoke: listening on %63s", node->address) == 1)
                return;
    }
    errno = ETIMEDOUT;
    site_give_up("start a node");
}

static void start_node(const struct site *site, struct node *node, unsigned index, bool is_local)
{
    char listen[64], path[64];
    if (is_local)
        snprintf(listen, sizeof listen, "@yoke-campaign-%d-%u", (int)getpid(), index);
    else
        snprintf(listen, sizeof listen, "%s:0",
                 site->has_hosts ? HOST_ADDRESSES[index] : "127.0.0.1");
    snprintf(path, sizeof path, "node-%u-%s.err", index, is_local ? "shm" : "tcp");
    unlink(path);
    int messages = open(path, O_WRONLY | O_CREAT | O_APPEND | O_CLOEXEC, 0600);
    if (messages < 0 || !(node->messages = fopen(path, "re")) || (node->listener = fork()) < 0)
        site_give_up("start a node");
    if (node->listener == 0) {
        const char *words[] = {"on",  HOST_NAMES[index], "yoke", "serve", "--devices",
                               "cpu", "--listen",        listen, "--key", "key",
                               NULL};
        const char **command = site->has_hosts && !is_local ? words : words + 2;
        prctl(PR_SET_PDEATHSIG, SIGKILL);
        dup2(messages, STDOUT_FILENO);
        dup2(messages, STDERR_FILENO);
        execvp(command[0], (char **)command);
        site_give_up("run yoke serve");
    }
    close(messages);
    await_address(node);
}

static int open_socket_beside(pid_t process)
{
    char path[64];
    snprintf(path, sizeof path, "/proc/%d/ns/net", (int)process);
    int here = open("/proc/self/ns/net", O_RDONLY), there = open(path, O_RDONLY);
    if (setns(there, CLONE_NEWNET) != 0)
        site_give_up("enter a host");
    int made = socket(AF_INET, SOCK_DGRAM | SOCK_CLOEXEC, 0);
    if (made < 0 || setns(here, CLONE_NEWNET) != 0)
        site_give_up("make a socket on a host");
    close(here);
    close(there);
    return made;
}

void site_start(struct site *site)
{
    for (unsigned is_local = 0; is_local < 2; is_local++)
        for (unsigned index = 0; index < NODES; index++)
            if (!site->nodes[is_local][index].listener)
                start_node(site, &site->nodes[is_local][index], index, is_local);
    for (unsigned host = 0; site->has_hosts && host <= CLIENT_HOST; host++)
        if (!site->sockets[host])
            site->sockets[host] =
                open_socket_beside(host == CLIENT_HOST ? getpid() : site->nodes[0][host].listener);
}

void site_stop_node(struct node *node)
{
    if (!node->listener)
        return;
    site_signal_workers(node, SIGKILL);
    kill(node->listener, SIGKILL);
    waitpid(node->listener, NULL, 0);
    fclose(node->messages);
    *node = (struct node){0};
}

static pid_t parent_of(const char *process)
{
    char path[300], text[256] = "";
    snprintf(path, sizeof path, "/proc/%s/stat", process);
    int file = open(path, O_RDONLY | O_CLOEXEC);
    if (file < 0)
        return 0;
    const char *after_name = read(file, text, sizeof text - 1) > 0 ? strrchr(text, ')') : NULL;
    close(file);
    return after_name ? (pid_t)strtol(after_name + strlen(") S "), NULL, 10) : 0;
}

unsigned site_signal_workers(const struct node *node, int signal)
{
    unsigned count = 0;
    DIR *processes = opendir("/proc");
    if (!processes)
        site_give_up("list processes");
    for (const struct dirent *entry; (entry = readdir(processes));) {
        pid_t process = (pid_t)strtol(entry->d_name, NULL, 10);
        if (process > 0 && node->listener > 0 && parent_of(entry->d_name) == node->listener)
            count += kill(process, signal) == 0;
    }
    closedir(processes);
    return count;
}

/* Frames go to a hardware address that nobody has. The sender sees no error, as it would with a
 * route or a link that is down, and no packet filter is needed. */
void site_set_way(const struct site *site, unsigned from, unsigned to, bool is_cut)
{
    struct sockaddr_in address = {.sin_family = AF_INET};
    struct arpreq request = {.arp_ha = {ARPHRD_ETHER, {2, 0, 0, 0, 0, 1}},
                             .arp_flags = ATF_PERM | ATF_COM,
                             .arp_dev = "eth0"};
    inet_pton(AF_INET, HOST_ADDRESSES[to], &address.sin_addr);
    memcpy(&request.arp_pa, &address, sizeof address);
    if (ioctl(site->sockets[from], is_cut ? SIOCSARP : SIOCDARP, &request) != 0)
        site_give_up(is_cut ? "cut a link" : "restore a link");
}
