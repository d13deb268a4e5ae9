/* The hosts of a job, and the two ways in which clusters list them. No name is resolved here. */
#ifndef YK_BASE_HOSTS_H
#define YK_BASE_HOSTS_H

#include "base/text.h"

enum { YK_HOST_MAX_NAME = 255 };

struct yk_host {
    char *name;  /* a name or an address; IPv6 has no brackets */
    char *user;  /* for ssh, or NULL */
    size_t line; /* of the hostfile, from 1; 0 for a host of a Slurm allocation */
};

/* Names go onto the command lines of ssh and of a remote shell, so these tests admit nothing that
 * either would take for an option or for syntax. */
bool yk_host_is_name(const char *text); /* or an IPv4 address */
bool yk_host_is_ipv6(const char *text); /* without brackets */
bool yk_host_is_user(const char *text);

/* Distinct hosts, in the order in which they first came. All zeros is an empty list. */
struct yk_hosts {
    struct yk_host *items;
    size_t count, capacity;
    void *seen;
};

/* Copies the host, unless it is there already. Returns false if there is no room for it. */
bool yk_hosts_add(struct yk_hosts *hosts, const struct yk_host *host);
void yk_hosts_free(struct yk_hosts *hosts);

/* Gives up the list's items, which the caller frees with yk_hosts_free_items. */
struct yk_host *yk_hosts_release(struct yk_hosts *hosts, size_t *count);
void yk_hosts_free_items(struct yk_host *items, size_t count);

/* These add at least one host, or fail. The caller frees the list either way. */
yk_status yk_hosts_parse_file(struct yk_text *text, struct yk_hosts *hosts, struct yk_error *error);
yk_status yk_hosts_parse_slurm(const char *list, struct yk_hosts *hosts, struct yk_error *error);

#endif
