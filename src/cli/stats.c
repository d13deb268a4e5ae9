#include "cli/stats.h"

#include "base/alloc.h"
#include "base/tally.h"
#include "net/address.h"

#include <errno.h>
#include <jansson.h>
#include <string.h>
#include <sys/stat.h>

static yk_status cannot_write(const char *path, struct yk_error *error)
{
    return YK_FAIL(error, YK_ERR_SYSTEM,
                   "cannot write statistics to %.300s: %s; give --stats a file that you can write",
                   path, strerror(errno));
}

yk_status yk_stats_open(const struct yk_options *options, const char *folder, FILE **file,
                        struct yk_error *error)
{
    if (mkdir(folder, 0700) != 0)
        return YK_FAIL(error, YK_ERR_SYSTEM, "cannot make %s: %s; set TMPDIR to a folder with room",
                       folder, strerror(errno));
    FILE *opened = fopen(options->stats, "we");
    if (!opened)
        return cannot_write(options->stats, error);
    setenv(YK_VARIABLE_TALLY_FOLDER, folder, 1);
    *file = opened;
    return YK_OK;
}

/* JSON holds only UTF-8. A name that is something else keeps its ASCII. */
static json_t *name_to_json(const char *name)
{
    json_t *text = json_string(name);
    if (text)
        return text;
    char *plain = yk_duplicate_text(name);
    for (char *at = plain; *at; at++)
        if ((unsigned char)*at > 127)
            *at = '?';
    text = json_string(plain);
    free(plain);
    return text;
}

static json_t *node_to_json(const char *name, const struct yk_tally_node *node)
{
    return json_pack("{so sI sI sI}", "name", name_to_json(name), "launches",
                     (json_int_t)node->launches, "bytes_sent", (json_int_t)node->bytes_sent,
                     "bytes_received", (json_int_t)node->bytes_received);
}

static json_t *kernel_to_json(const struct yk_tally_kernel *kernel)
{
    return json_pack("{so sI si ss si}", "name", name_to_json(kernel->name), "launches",
                     (json_int_t)kernel->launches, "split_launches", 0, "unsplit_reason", "",
                     "tuned_launches", 0);
}

static json_t *sum_to_json(const struct yk_tally_sum *sum, char *const *node_names)
{
    json_t *nodes = json_array(), *kernels = json_array();
    for (size_t i = 0; i < sum->node_count; i++) {
        char *title = yk_address_title(node_names[i]);
        json_array_append_new(nodes, node_to_json(title, &sum->nodes[i]));
        free(title);
    }
    for (size_t i = 0; i < sum->kernel_count; i++)
        json_array_append_new(kernels, kernel_to_json(&sum->kernels[i]));
    return json_pack("{sI sI sI so so}", "bytes_host_to_node",
                     (json_int_t)sum->traffic.host_to_node, "bytes_node_to_host",
                     (json_int_t)sum->traffic.node_to_host, "bytes_node_to_node",
                     (json_int_t)sum->traffic.node_to_node, "nodes", nodes, "kernels", kernels);
}

yk_status yk_stats_write(const struct yk_options *options, const char *folder, FILE *file,
                         struct yk_error *error)
{
    struct yk_tally_sum sum = yk_tally_sum(folder, options->node_count);
    json_t *json = sum_to_json(&sum, options->nodes);
    yk_tally_sum_free(&sum);
    bool is_written = json && json_dumpf(json, file, JSON_INDENT(2)) == 0 && fputc('\n', file) > 0;
    json_decref(json);
    is_written &= fclose(file) == 0;
    return is_written ? YK_OK : cannot_write(options->stats, error);
}
