#include "base/options_reading.h"

#include "base/alloc.h"
#include "base/words.h"

#include <string.h>

/* A message quotes the user's text, and must still be one line. */
static void flatten(struct yk_error *error)
{
    for (char *at = error->text; *at; at++)
        if ((unsigned char)*at < ' ' || *at == '\x7f')
            *at = '?';
}

static yk_status read_values(struct yk_reading *reading, struct yk_error *error)
{
    yk_status status = yk_options_gather_rest(reading, error);
    /* Words wait until it is known that they have a use. */
    for (enum yk_option option = 0; status == YK_OK && option < YK_OPTION_COUNT; option++)
        if (yk_option_table[option].form != YK_FORM_WORDS)
            status = yk_options_take(option, &reading->given[option], &reading->draft, error);
    return status != YK_OK ? status : yk_options_settle(reading, error);
}

yk_status yk_options_from_arguments(enum yk_scope scope, char **arguments,
                                    struct yk_options *options, char ***rest,
                                    struct yk_error *error)
{
    struct yk_reading reading = {.scope = scope};
    struct yk_options *result = &reading.draft.options;
    yk_status status = yk_options_gather_flags(&reading, &arguments, error);
    if (status == YK_OK && !result->wants_help && !result->wants_version)
        status = read_values(&reading, error);
    yk_options_free_config(&reading);
    if (status != YK_OK) {
        yk_options_free(result);
        if (error)
            flatten(error);
        return status;
    }
    *options = *result;
    *rest = arguments;
    return YK_OK;
}

yk_status yk_options_from_environment(struct yk_options *options, struct yk_error *error)
{
    char *none[] = {NULL}, **rest;
    return yk_options_from_arguments(YK_SCOPE_CLIENT, none, options, &rest, error);
}

void yk_options_free(struct yk_options *options)
{
    for (size_t i = 0; i < options->node_count; i++)
        free(options->nodes[i]);
    free(options->nodes);
    free(options->key);
    free(options->devices);
    yk_hosts_free_items(options->hosts, options->host_count);
    free(options->hostfile);
    yk_words_free(options->mpirun_arguments);
    free(options->cores);
    free(options->stats);
    free(options->trace);
    free(options->report);
    free(options->config);
    free(options->listen);
    *options = (struct yk_options){0};
}

static void append_item(struct yk_bytes *list, const char *item)
{
    if (yk_bytes_size(list))
        yk_bytes_append(list, ",", 1);
    yk_bytes_append(list, item, strlen(item));
}

static void export_list(enum yk_option option, struct yk_bytes *list)
{
    if (yk_bytes_size(list)) {
        yk_bytes_append(list, "", 1);
        setenv(yk_option_table[option].variable, (const char *)yk_bytes_data(list), 1);
    }
    yk_bytes_free(list);
}

static void export_limits(const struct yk_options *options)
{
    char text[32];
    unsigned ms = options->node_timeout_ms;
    snprintf(text, sizeof text, "%u.%03u", ms / 1000, ms % 1000);
    setenv(yk_option_table[YK_OPTION_NODE_TIMEOUT].variable, ms ? text : YK_NO_LIMIT, 1);
    snprintf(text, sizeof text, "%llu", (unsigned long long)options->memory_limit);
    if (options->memory_limit)
        setenv(yk_option_table[YK_OPTION_MEMORY_LIMIT].variable, text, 1);
}

static void export_replication(const struct yk_options *options)
{
    if (options->replicates)
        setenv(yk_option_table[YK_OPTION_REPLICATE].variable, "on", 1);
    char text[32];
    snprintf(text, sizeof text, "%zu", options->dry_run_nodes);
    if (options->dry_run_nodes)
        setenv(yk_option_table[YK_OPTION_DRY_RUN].variable, text, 1);
}

void yk_options_export(const struct yk_options *options)
{
    for (enum yk_option option = 0; option < YK_OPTION_COUNT; option++)
        if (yk_option_table[option].scopes & YK_SCOPE_RUN)
            unsetenv(yk_option_table[option].variable);

    struct yk_bytes list = {0};
    for (size_t i = 0; i < options->node_count; i++)
        append_item(&list, options->nodes[i]);
    export_list(YK_OPTION_NODES, &list);
    for (size_t i = 0; i < YK_MAX(options->device_kind_count, 1); i++)
        append_item(&list, yk_device_kind_names[yk_options_devices_of(options, i)]);
    export_list(YK_OPTION_DEVICES, &list);
    setenv(yk_option_table[YK_OPTION_TRANSPORT].variable, yk_transport_names[options->transport],
           1);
    setenv(yk_option_table[YK_OPTION_HOST_POINTERS].variable,
           yk_host_pointer_names[options->host_pointers], 1);
    if (options->span != YK_SPAN_OFF)
        setenv(yk_option_table[YK_OPTION_SPAN].variable, yk_span_mode_names[options->span], 1);
    if (options->tunes)
        setenv(yk_option_table[YK_OPTION_TUNE].variable, "on", 1);
    export_replication(options);
    export_limits(options);
    if (options->key)
        setenv(yk_option_table[YK_OPTION_KEY].variable, options->key, 1);
    /* The file has had its effect too. A nested run must not write the same statistics again. */
    setenv(yk_option_table[YK_OPTION_CONFIG].variable, YK_NO_CONFIG, 1);
}

static void print_row(const struct yk_option_row *row, enum yk_scope scope, FILE *stream)
{
    fprintf(stream, "  %s", row->flag);
    if (row->value)
        fprintf(stream, row->implied ? "[=%s]" : " %s", row->value);
    if (row->variable)
        fprintf(stream, "  (%s)", row->variable);
    fprintf(stream, "\n      %s\n",
            scope == YK_SCOPE_SERVE && row->serve_help ? row->serve_help : row->help);
}

void yk_options_print_help(enum yk_scope scope, FILE *stream)
{
    for (enum yk_option option = 0; option < YK_OPTION_COUNT; option++)
        if (yk_option_table[option].scopes & scope)
            print_row(&yk_option_table[option], scope, stream);
}

bool yk_options_need_drivers(const struct yk_options *options)
{
    for (size_t i = 0; i < YK_MAX(options->device_kind_count, 1); i++)
        if (yk_options_devices_of(options, i) != YK_DEVICES_FPGA)
            return true;
    return false;
}

enum yk_device_kind yk_options_devices_of(const struct yk_options *options, size_t node)
{
    if (options->device_kind_count == 1)
        return options->devices[0];
    return node < options->device_kind_count ? options->devices[node] : YK_DEVICES_ALL;
}

enum yk_transport yk_options_transport_of(const struct yk_options *options, size_t node)
{
    /* MPI joins a job's nodes to each other. A program reaches them through a local door. */
    if (options->transport != YK_TRANSPORT_AUTO && options->transport != YK_TRANSPORT_MPI)
        return options->transport;
    return yk_options_is_local(options->nodes[node]) ? YK_TRANSPORT_SHM : YK_TRANSPORT_TLS;
}
