#include "hostfile.h"

#include "fail.h"

#include <errno.h>
#include <netdb.h>
#include <stdbool.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <sys/mman.h>
#include <unistd.h>

enum { MAX_HOSTS = 4096 };

struct hosts {
    char *entries[MAX_HOSTS]; /* each is [USER@]HOST */
    size_t count;
};

static const char *host_of(const char *entry)
{
    const char *at = strchr(entry, '@');
    return at ? at + 1 : entry;
}

/* Cuts a line down to its first word, without the brackets of an IPv6 address. */
static char *entry_of(char *line)
{
    static const char BYTE_ORDER_MARK[] = "\xef\xbb\xbf";
    if (strncmp(line, BYTE_ORDER_MARK, strlen(BYTE_ORDER_MARK)) == 0)
        line += strlen(BYTE_ORDER_MARK);
    line += strspn(line, " \t");
    line[strcspn(line, " \t\r\n#]")] = '\0';
    char *bracket = strchr(line, '[');
    if (bracket)
        memmove(bracket, bracket + 1, strlen(bracket));
    return line;
}

static void add_entry(struct hosts *hosts, const char *entry)
{
    for (size_t i = 0; i < hosts->count; i++)
        if (strcmp(host_of(hosts->entries[i]), host_of(entry)) == 0)
            return;
    if (hosts->count == MAX_HOSTS)
        fail(EXIT_USAGE, "--hostfile takes at most %d hosts", MAX_HOSTS);
    size_t size = strlen(entry) + 1;
    hosts->entries[hosts->count++] = memcpy(allocate_or_fail(size), entry, size);
}

static void read_hosts(struct hosts *hosts, const char *path)
{
    FILE *file = fopen(path, "re");
    char *line = NULL;
    size_t capacity = 0;
    if (!file)
        fail(EXIT_USAGE, "cannot read --hostfile %s: %s", path, strerror(errno));
    while (getline(&line, &capacity, file) > 0) {
        const char *entry = entry_of(line);
        if (*entry)
            add_entry(hosts, entry);
    }
    free(line);
    fclose(file);
}

/* A socket can only be bound to an address of its own machine. */
static bool is_this_machine(const char *host)
{
    struct addrinfo hints = {.ai_socktype = SOCK_DGRAM}, *addresses;
    bool found = false;
    if (getaddrinfo(host, NULL, &hints, &addresses) != 0)
        return false;
    for (const struct addrinfo *each = addresses; each && !found; each = each->ai_next) {
        int probe = socket(each->ai_family, SOCK_DGRAM | SOCK_CLOEXEC, 0);
        if (probe < 0)
            continue;
        found = bind(probe, each->ai_addr, each->ai_addrlen) == 0;
        close(probe);
    }
    freeaddrinfo(addresses);
    return found;
}

/* In memory, so that there is nothing to remove however the program ends. */
static void write_hosts(char *const *entries, size_t count, char path[PATH_MAX])
{
    int file = memfd_create("hostfile", MFD_CLOEXEC);
    for (size_t i = 0; i < count; i++)
        if (file < 0 || dprintf(file, "%s slots=1\n", entries[i]) < 0)
            fail(EXIT_FAILURE, "cannot make a hostfile: %s", strerror(errno));
    format_or_fail(path, PATH_MAX, "/proc/%d/fd/%d", (int)getpid(), file);
}

void hostfiles_make(struct hostfiles *files, const char *path)
{
    struct hosts hosts = {0};
    read_hosts(&hosts, path);
    if (hosts.count < 2)
        fail(EXIT_USAGE, "--hostfile needs two hosts, and %s has %zu", path, hosts.count);
    write_hosts(hosts.entries, 2, files->pair);

    size_t moved = is_this_machine(host_of(hosts.entries[0])) ? 0 : 1;
    char *last = hosts.entries[moved];
    hosts.entries[moved] = hosts.entries[1];
    memmove(hosts.entries + 1, hosts.entries + 2, (hosts.count - 2) * sizeof *hosts.entries);
    hosts.entries[hosts.count - 1] = last;
    write_hosts(hosts.entries, hosts.count, files->job);
    for (size_t i = 0; i < hosts.count; i++)
        free(hosts.entries[i]);
}
