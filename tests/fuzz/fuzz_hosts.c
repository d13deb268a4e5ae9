/* The input is read as a hostfile, and again as Slurm's list of hosts. */
#include "base/alloc.h"
#include "base/cluster.h"
#include "base/hosts.h"

#include <string.h>

static void require(bool condition)
{
    if (!condition)
        abort();
}

static bool is_safe_for_a_shell(const char *word)
{
    for (const char *at = word; *at; at++)
        if (*at <= ' ' || *at > '~' || strchr("!\"#$&'()*,;<=>?@[\\]^`{|}~", *at))
            return false;
    return *word && *word != '-' && strlen(word) <= YK_HOST_MAX_NAME;
}

static void check(yk_status status, struct yk_hosts *hosts, const struct yk_error *error)
{
    require(status == YK_OK ? hosts->count > 0 : strstr(error->text, "; ") != NULL);
    require(hosts->count <= YK_MAX_NODES);
    for (size_t i = 0; i < hosts->count; i++) {
        const struct yk_host *host = &hosts->items[i];
        require(is_safe_for_a_shell(host->name) &&
                (!host->user || is_safe_for_a_shell(host->user)));
        require(i == 0 || strcmp(host->name, hosts->items[0].name) != 0);
    }
    yk_hosts_free(hosts);
}

int LLVMFuzzerTestOneInput(const uint8_t *data, size_t size)
{
    struct yk_hosts hosts = {0};
    struct yk_error error;
    struct yk_text text;
    if (yk_text_decode("hosts", (struct yk_span){data, size}, &text, &error) == YK_OK) {
        check(yk_hosts_parse_file(&text, &hosts, &error), &hosts, &error);
        yk_text_free(&text);
    }
    char *list = yk_duplicate(data, size);
    check(yk_hosts_parse_slurm(list, &hosts, &error), &hosts, &error);
    free(list);
    return 0;
}
