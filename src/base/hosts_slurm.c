/* Slurm's lists of hosts, such as n[01-04,7],gpu[1-2]-ib[0-1]. */
#include "base/hosts.h"

#include "base/cluster.h"

#include <stdio.h>
#include <stdlib.h>
#include <string.h>

#define SEPARATORS "," YK_TEXT_SPACES

enum { MAX_DIGITS = 18 };

struct expansion {
    struct yk_hosts *hosts;
    size_t made; /* with repeats, so that the work is bounded too */
    char name[YK_HOST_MAX_NAME + 1];
};

/* Returns the number of digits, which is 0 if there is no number. */
static int read_number(const char **cursor, unsigned long long *number)
{
    size_t size = strspn(*cursor, YK_TEXT_DIGITS);
    if (size == 0 || size > MAX_DIGITS)
        return 0;
    *number = strtoull(*cursor, NULL, 10);
    *cursor += size;
    return (int)size;
}

/* Adds each name that begins with the `size` letters so far and goes on as `pattern` does. Returns
 * the pattern's end, or NULL. Each level adds a digit to the name, which bounds the depth. */
static const char *expand(struct expansion *expansion, size_t size, const char *pattern)
{
    size_t plain = strcspn(pattern, "[" SEPARATORS);
    if (size + plain > YK_HOST_MAX_NAME)
        return NULL;
    memcpy(expansion->name + size, pattern, plain);
    size += plain;
    pattern += plain;
    if (*pattern != '[') {
        expansion->name[size] = '\0';
        bool is_added = ++expansion->made <= YK_MAX_NODES && yk_host_is_name(expansion->name) &&
                        yk_hosts_add(expansion->hosts, &(struct yk_host){.name = expansion->name});
        return is_added ? pattern : NULL;
    }

    const char *close = strchr(pattern, ']'), *end = NULL;
    while (close && pattern != close) {
        unsigned long long first, last;
        pattern++;
        int width = read_number(&pattern, &first);
        if (!width)
            return NULL;
        last = first;
        if (*pattern == '-' && (pattern++, !read_number(&pattern, &last)))
            return NULL;
        if (last < first || (*pattern != ',' && pattern != close))
            return NULL;
        for (unsigned long long number = first; number <= last; number++) {
            int digits = snprintf(expansion->name + size, sizeof expansion->name - size, "%0*llu",
                                  width, number);
            if (!(end = expand(expansion, size + (size_t)digits, close + 1)))
                return NULL;
        }
    }
    return end;
}

yk_status yk_hosts_parse_slurm(const char *list, struct yk_hosts *hosts, struct yk_error *error)
{
    struct expansion expansion = {.hosts = hosts};
    const char *at = list;
    while (at && *(at += strspn(at, SEPARATORS)))
        at = expand(&expansion, 0, at);
    if (expansion.made > YK_MAX_NODES)
        return YK_FAIL(error, YK_ERR_INVALID,
                       "the Slurm allocation has more than %d hosts; list some in a --hostfile",
                       YK_MAX_NODES);
    if (!at || !hosts->count)
        return YK_FAIL(error, YK_ERR_INVALID,
                       "cannot read Slurm's list of hosts, '%.200s'; choose the nodes with "
                       "--hostfile or -n",
                       list);
    return YK_OK;
}
