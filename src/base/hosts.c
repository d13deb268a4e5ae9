#include "base/hosts.h"

#include "base/alloc.h"
#include "base/cluster.h"

#include <arpa/inet.h>
#include <search.h>
#include <string.h>

#define PLAIN_LETTERS "abcdefghijklmnopqrstuvwxyzABCDEFGHIJKLMNOPQRSTUVWXYZ" YK_TEXT_DIGITS "._-"

static bool is_plain(const char *text)
{
    size_t size = strspn(text, PLAIN_LETTERS);
    return size > 0 && size <= YK_HOST_MAX_NAME && !text[size] && text[0] != '-';
}

bool yk_host_is_name(const char *text)
{
    struct in_addr address;
    if (!is_plain(text) || text[0] == '.' || strstr(text, ".."))
        return false;
    /* A resolver would read 10.0.1 or 010.0.0.1 as some other machine's address. */
    bool is_dotted_number = strchr(text, '.') && !text[strspn(text, YK_TEXT_DIGITS ".")];
    return !is_dotted_number || inet_pton(AF_INET, text, &address) == 1;
}

/* Returns the zone with its '%', which is "" if there is none; or NULL for no address. */
static const char *read_ipv6(const char *text, struct in6_addr *address)
{
    char digits[INET6_ADDRSTRLEN] = "";
    size_t size = strcspn(text, "%");
    if (size >= sizeof digits || (text[size] && !is_plain(text + size + 1)))
        return NULL;
    memcpy(digits, text, size);
    return inet_pton(AF_INET6, digits, address) == 1 ? text + size : NULL;
}

bool yk_host_is_ipv6(const char *text)
{
    struct in6_addr address;
    return strlen(text) <= YK_HOST_MAX_NAME && read_ipv6(text, &address);
}

bool yk_host_is_user(const char *text)
{
    return is_plain(text);
}

/* The one spelling that all spellings of a host share. */
static char *identity_of(const char *name)
{
    struct in6_addr address;
    char digits[INET6_ADDRSTRLEN];
    const char *zone = strchr(name, ':') ? read_ipv6(name, &address) : NULL;
    if (zone)
        return yk_format("%s%s", inet_ntop(AF_INET6, &address, digits, sizeof digits), zone);
    char *identity = yk_duplicate_text(name);
    for (char *at = identity; *at; at++)
        *at = yk_text_lower(*at);
    return identity;
}

static int compare(const void *one, const void *other)
{
    return strcmp(one, other);
}

bool yk_hosts_add(struct yk_hosts *hosts, const struct yk_host *host)
{
    char *identity = identity_of(host->name);
    bool is_known = tfind(identity, &hosts->seen, compare) != NULL;
    if (is_known || hosts->count == YK_MAX_NODES || !tsearch(identity, &hosts->seen, compare)) {
        free(identity);
        return is_known;
    }
    hosts->items = yk_grow(hosts->items, &hosts->capacity, hosts->count + 1, sizeof *hosts->items);
    hosts->items[hosts->count++] =
        (struct yk_host){yk_duplicate_text(host->name),
                         host->user ? yk_duplicate_text(host->user) : NULL, host->line};
    return true;
}

struct yk_host *yk_hosts_release(struct yk_hosts *hosts, size_t *count)
{
    struct yk_host *items = hosts->items;
    *count = hosts->count;
    tdestroy(hosts->seen, free);
    *hosts = (struct yk_hosts){0};
    return items;
}

void yk_hosts_free_items(struct yk_host *items, size_t count)
{
    for (size_t i = 0; i < count; i++) {
        free(items[i].name);
        free(items[i].user);
    }
    free(items);
}

void yk_hosts_free(struct yk_hosts *hosts)
{
    size_t count;
    struct yk_host *items = yk_hosts_release(hosts, &count);
    yk_hosts_free_items(items, count);
}
