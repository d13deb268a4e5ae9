#include "cli/hosts.h"

#include "base/alloc.h"
#include "base/process.h"

#include <ifaddrs.h>
#include <netdb.h>
#include <netinet/in.h>
#include <string.h>
#include <unistd.h>

/* NULL if it has no address. */
static struct addrinfo *resolve(const char *name)
{
    struct addrinfo *list;
    return getaddrinfo(name, NULL, &(struct addrinfo){.ai_socktype = SOCK_STREAM}, &list) == 0
               ? list
               : NULL;
}

static bool is_same_address(const struct sockaddr *a, const struct sockaddr *b)
{
    if (!a || a->sa_family != b->sa_family)
        return false;
    if (a->sa_family == AF_INET)
        return ((const struct sockaddr_in *)a)->sin_addr.s_addr ==
               ((const struct sockaddr_in *)b)->sin_addr.s_addr;
    return a->sa_family == AF_INET6 &&
           IN6_ARE_ADDR_EQUAL(&((const struct sockaddr_in6 *)a)->sin6_addr,
                              &((const struct sockaddr_in6 *)b)->sin6_addr);
}

static bool has_own_address(const struct addrinfo *list, const struct ifaddrs *interfaces)
{
    for (; list; list = list->ai_next)
        for (const struct ifaddrs *own = interfaces; own; own = own->ifa_next)
            if (is_same_address(own->ifa_addr, list->ai_addr))
                return true;
    return false;
}

static bool is_own_name(const struct yk_options *options, const char *name)
{
    char own[256] = "";
    gethostname(own, sizeof own - 1);
    const char *slurm_name = options->hostfile ? NULL : getenv("SLURMD_NODENAME");
    if (strcasecmp(name, "localhost") == 0 || strcasecmp(name, own) == 0 ||
        (slurm_name && strcmp(name, slurm_name) == 0))
        return true;
    own[strcspn(own, ".")] = '\0';
    return strcasecmp(name, own) == 0;
}

/* Another launcher than plain ssh may know hosts by names of its own. */
static bool has_other_launcher(const struct yk_options *options)
{
    for (char **word = options->mpirun_arguments; word && *word; word++)
        if (strstr(*word, "plm") || strstr(*word, "_agent"))
            return true;
    for (char **setting = environ; *setting; setting++)
        if (strstr(*setting, "_MCA_plm") || strstr(*setting, "_MCA_orte_rsh_agent="))
            return true;
    const char *allocation = getenv("SLURM_JOB_ID");
    return allocation && *allocation;
}

/* ssh's own config may give the name another meaning, or have it looked up elsewhere. */
static bool ssh_may_know(const char *name)
{
    char *settings = yk_process_output((char *[]){"ssh", "-G", "--", (char *)name, NULL});
    if (!settings)
        return false;
    char *plain = yk_format("\nhostname %s\n", name);
    bool may_know = !strcasestr(settings, plain) || strstr(settings, "\nproxyjump ") ||
                    strstr(settings, "\nproxycommand ") ||
                    !strstr(settings, "\ncanonicalizehostname false\n");
    free(plain);
    free(settings);
    return may_know;
}

static yk_status name_unknown(const struct yk_options *options, const struct yk_host *host,
                              struct yk_error *error)
{
    return YK_FAIL(error, YK_ERR_INVALID,
                   "%.200s:%zu: unknown host '%.100s'; correct the name, or give its address",
                   options->hostfile, host->line, host->name);
}

static void remove_host(struct yk_options *options, size_t index)
{
    size_t behind = --options->host_count - index;
    free(options->hosts[index].name);
    free(options->hosts[index].user);
    memmove(&options->hosts[index], &options->hosts[index + 1], behind * sizeof *options->hosts);
    if (options->device_kind_count > 1) {
        options->device_kind_count--;
        memmove(&options->devices[index], &options->devices[index + 1],
                behind * sizeof *options->devices);
    }
}

yk_status yk_hosts_settle(struct yk_options *options, size_t *own_place, struct yk_error *error)
{
    struct ifaddrs *interfaces = NULL;
    (void)getifaddrs(&interfaces);
    size_t place = SIZE_MAX;
    yk_status status = YK_OK;
    for (size_t i = 0; status == YK_OK && i < options->host_count; i++) {
        const struct yk_host *host = &options->hosts[i];
        bool is_own = is_own_name(options, host->name);
        struct addrinfo *list = is_own || !options->hostfile ? NULL : resolve(host->name);
        if (list) {
            is_own = has_own_address(list, interfaces);
            freeaddrinfo(list);
        } else if (!is_own && !has_other_launcher(options) && !ssh_may_know(host->name)) {
            status = name_unknown(options, host, error);
        }
        if (is_own && place == SIZE_MAX)
            place = i;
        else if (is_own)
            remove_host(options, i--);
    }
    freeifaddrs(interfaces);
    if (status == YK_OK)
        *own_place = YK_MIN(place, options->host_count);
    return status;
}

bool yk_hosts_blame(const struct yk_options *options, struct yk_error *error)
{
    for (size_t i = 0; options->hostfile && i < options->host_count; i++) {
        const struct yk_host *host = &options->hosts[i];
        if (is_own_name(options, host->name))
            continue;
        struct addrinfo *list = resolve(host->name);
        if (list)
            freeaddrinfo(list);
        else if (!ssh_may_know(host->name))
            return name_unknown(options, host, error) != YK_OK;
    }
    return false;
}
