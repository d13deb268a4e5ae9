#include "base/options.h"

#include "base/alloc.h"
#include "base/bytes.h"

#include <ctype.h>
#include <string.h>
#include <strings.h>

#define DEFAULT_HOST "127.0.0.1"
#define DEFAULT_LISTEN DEFAULT_HOST ":7655"

/* ---- Values ---- */

static const char *const transport_names[] = {"auto", "shm", "tcp", "tls", NULL};
static const char *const host_pointer_names[] = {"shared", "cached", NULL};
static const char *const device_names[] = {"all", "cpu", "gpu", "fpga", NULL};

/* Options, and the number of items of `cores`, which must yet be squared with `local_count`. */
struct draft {
    struct yk_options options;
    size_t core_count;
};

static bool is_local(const char *address)
{
    return address[0] == '@';
}

static bool read_name(const char *text, const char *const *names, unsigned *index)
{
    for (unsigned i = 0; names[i]; i++) {
        if (strcasecmp(text, names[i]) == 0) {
            *index = i;
            return true;
        }
    }
    return false;
}

static bool is_number(const char *text)
{
    return *text && text[strspn(text, "0123456789")] == '\0';
}

static bool read_count(const char *text, size_t most, size_t *count)
{
    unsigned long long value = is_number(text) ? strtoull(text, NULL, 10) : 0;
    if (value < 1 || value > most)
        return false;
    *count = (size_t)value;
    return true;
}

static bool take_node_count(struct draft *draft, const char *text)
{
    return read_count(text, YK_MAX_NODES, &draft->options.local_count);
}

static bool take_cores(struct draft *draft, const char *item)
{
    if (!draft->options.cores)
        draft->options.cores = yk_alloc_array(YK_MAX_NODES, sizeof *draft->options.cores);
    return read_count(item, YK_MAX_CORES, &draft->options.cores[draft->core_count++]);
}

static bool take_node(struct draft *draft, const char *item)
{
    struct yk_options *options = &draft->options;
    if (!options->nodes)
        options->nodes = yk_alloc_array(YK_MAX_NODES, sizeof *options->nodes);
    options->nodes[options->node_count++] = yk_duplicate_text(item);
    return true;
}

static bool take_listen(struct draft *draft, const char *text)
{
    const char *port = text + (text[0] == ':');
    draft->options.listen =
        is_number(port) ? yk_format(DEFAULT_HOST ":%s", port) : yk_duplicate_text(text);
    return true;
}

static bool take_key(struct draft *draft, const char *text)
{
    draft->options.key = yk_duplicate_text(text);
    return true;
}

static bool take_transport(struct draft *draft, const char *text)
{
    unsigned index;
    if (!read_name(text, transport_names, &index))
        return false;
    draft->options.transport = (enum yk_transport)index;
    return true;
}

static bool take_devices(struct draft *draft, const char *item)
{
    struct yk_options *options = &draft->options;
    unsigned index;
    if (!read_name(item, device_names, &index))
        return false;
    if (!options->devices)
        options->devices = yk_alloc_array(YK_MAX_NODES, sizeof *options->devices);
    options->devices[options->device_kind_count++] = (enum yk_device_kind)index;
    return true;
}

static bool take_host_pointers(struct draft *draft, const char *text)
{
    unsigned index;
    if (!read_name(text, host_pointer_names, &index))
        return false;
    draft->options.host_pointers = (enum yk_host_pointers)index;
    return true;
}

static bool take_stats(struct draft *draft, const char *text)
{
    draft->options.stats = yk_duplicate_text(text);
    return strcmp(text, "-") != 0;
}

/* ---- The table ---- */

enum option {
    NODE_COUNT,
    CORES,
    NODES,
    LISTEN,
    KEY,
    TRANSPORT,
    DEVICES,
    HOST_POINTERS,
    STATS,
    OPTION_COUNT
};

enum { EVERY_SCOPE = YK_SCOPE_CLIENT | YK_SCOPE_RUN | YK_SCOPE_SERVE };

static const struct row {
    const char *flag, *value, *variable;
    unsigned scopes;
    bool is_list; /* then `take` gets each item in turn, and at most YK_MAX_NODES of them */
    bool (*take)(struct draft *draft, const char *text);
    const char *expected;   /* ends the sentence "give ..." */
    const char *help;       /* one line */
    const char *serve_help; /* where it differs */
} table[OPTION_COUNT] = {
    [NODE_COUNT] = {"-n", "N", "YOKE_NODE_COUNT", YK_SCOPE_RUN, false, take_node_count,
                    "a number of nodes from 1 to 4096",
                    "Start N nodes here, each on an equal share of the cores. Default: 1.", NULL},
    [CORES] = {"--cores", "A,B,...", "YOKE_CORES", YK_SCOPE_RUN, true, take_cores,
               "a number of cores for each node, such as 4,2",
               "Start nodes here that are pinned to these numbers of cores.", NULL},
    [NODES] = {"--nodes", "HOST:PORT,...", "YOKE_NODES", YK_SCOPE_CLIENT | YK_SCOPE_RUN, true,
               take_node, "up to 4096 addresses as HOST:PORT, with commas between them",
               "Use standing nodes, which 'yoke serve' started. Needs --key.", NULL},
    [LISTEN] = {"--listen", "HOST:PORT", "YOKE_LISTEN", YK_SCOPE_SERVE, false, take_listen,
                "an address as HOST:PORT",
                "Where to listen; port 0 takes any free one. Default: " DEFAULT_LISTEN ".", NULL},
    [KEY] = {"--key", "FILE", "YOKE_KEY", EVERY_SCOPE, false, take_key,
             "the file that 'yoke keygen' made", "The cluster's key, from 'yoke keygen'.", NULL},
    [TRANSPORT] = {"--transport", "auto|shm|tcp|tls", "YOKE_TRANSPORT", EVERY_SCOPE, false,
                   take_transport, "auto, shm, tcp or tls",
                   "auto is shm here and tls elsewhere. tcp authenticates but does not encrypt.",
                   "tls refuses clients that ask for plain tcp. Default: accept both."},
    [DEVICES] = {"--devices", "all|cpu|gpu|fpga", "YOKE_DEVICES", EVERY_SCOPE, true, take_devices,
                 "all, cpu, gpu or fpga",
                 "The kind of device to use, or a list with one kind for each node.",
                 "The kind of device to offer. Default: all."},
    [HOST_POINTERS] = {"--host-pointers", "shared|cached", "YOKE_HOST_POINTERS",
                       YK_SCOPE_CLIENT | YK_SCOPE_RUN, false, take_host_pointers,
                       "shared or cached",
                       "cached is faster if CL_MEM_USE_HOST_PTR memory is always mapped for use.",
                       NULL},
    [STATS] = {"--stats", "FILE", "YOKE_STATS", YK_SCOPE_RUN, false, take_stats,
               "the name of a file to write",
               "Write the run's launches and bytes moved to FILE, as JSON.", NULL},
};

/* ---- Gathering each option's text ---- */

struct reading {
    enum yk_scope scope;
    const char *texts[OPTION_COUNT];
    bool is_flag[OPTION_COUNT];
    struct draft draft;
};

/* Messages name an option as the user gave it. */
static const char *name_of(const struct reading *reading, enum option option)
{
    return reading->is_flag[option] ? table[option].flag : table[option].variable;
}

/* Returns OPTION_COUNT if there is none. `attached` is the value in --x=v and in -nv. */
static enum option find_flag(enum yk_scope scope, const char *argument, const char **attached)
{
    for (enum option option = 0; option < OPTION_COUNT; option++) {
        size_t length = strlen(table[option].flag);
        if (!(table[option].scopes & scope) || strncmp(argument, table[option].flag, length) != 0)
            continue;
        const char *tail = argument + length;
        if (*tail == '\0' || *tail == '=' || (length == 2 && is_number(tail))) {
            *attached = *tail ? tail + (*tail == '=') : NULL;
            return option;
        }
    }
    return OPTION_COUNT;
}

/* Moves `cursor` past one flag and its value. */
static yk_status gather_flag(struct reading *reading, char ***cursor, struct yk_error *error)
{
    const char *argument = *(*cursor)++, *text = NULL;
    enum option option = find_flag(reading->scope, argument, &text);
    if (option == OPTION_COUNT)
        return YK_FAIL(error, YK_ERR_INVALID, "unknown option '%.80s'; --help lists the options",
                       argument);
    const struct row *row = &table[option];
    if (!text && **cursor && strncmp(**cursor, "--", 2) != 0)
        text = *(*cursor)++;
    if (!text || !*text)
        return YK_FAIL(error, YK_ERR_INVALID, "%s has no value; give %s", row->flag, row->expected);
    if (reading->texts[option] && strcmp(reading->texts[option], text) != 0)
        return YK_FAIL(error, YK_ERR_INVALID, "%s is both '%.80s' and '%.80s'; give it once",
                       row->flag, reading->texts[option], text);
    reading->texts[option] = text;
    reading->is_flag[option] = true;
    return YK_OK;
}

static yk_status gather_flags(struct reading *reading, char ***cursor, struct yk_error *error)
{
    struct yk_options *options = &reading->draft.options;
    while (**cursor && (**cursor)[0] == '-') {
        options->wants_help = strcmp(**cursor, "--help") == 0 || strcmp(**cursor, "-h") == 0;
        options->wants_version = strcmp(**cursor, "--version") == 0;
        if (options->wants_help || options->wants_version || strcmp(**cursor, "--") == 0) {
            ++*cursor;
            break;
        }
        yk_status status = gather_flag(reading, cursor, error);
        if (status != YK_OK)
            return status;
    }
    return YK_OK;
}

/* These three options answer one question, so a flag for any beats the variables of all. */
static bool flags_choose_nodes(const struct reading *reading)
{
    return reading->is_flag[NODE_COUNT] || reading->is_flag[CORES] || reading->is_flag[NODES];
}

static void gather_variables(struct reading *reading)
{
    for (enum option option = 0; option < OPTION_COUNT; option++) {
        bool chooses_nodes = option == NODE_COUNT || option == CORES || option == NODES;
        if (!(table[option].scopes & reading->scope) || reading->is_flag[option] ||
            (chooses_nodes && flags_choose_nodes(reading)))
            continue;
        const char *text = getenv(table[option].variable);
        reading->texts[option] = text && *text ? text : NULL;
    }
}

/* ---- From text to values ---- */

static char *trim(char *text)
{
    while (isspace((unsigned char)*text))
        text++;
    for (char *end = text + strlen(text); end > text && isspace((unsigned char)end[-1]);)
        *--end = '\0';
    return text;
}

static bool take_list(const struct row *row, struct draft *draft, const char *text)
{
    char *copy = yk_duplicate_text(text), *rest = copy;
    bool is_valid = true;
    for (size_t count = 0; is_valid && rest; count++) {
        const char *item = trim(strsep(&rest, ","));
        is_valid = count < YK_MAX_NODES && *item && row->take(draft, item);
    }
    free(copy);
    return is_valid;
}

static yk_status take_texts(struct reading *reading, struct yk_error *error)
{
    for (enum option option = 0; option < OPTION_COUNT; option++) {
        const struct row *row = &table[option];
        const char *text = reading->texts[option];
        if (text && !(row->is_list ? take_list(row, &reading->draft, text)
                                   : row->take(&reading->draft, text)))
            return YK_FAIL(error, YK_ERR_INVALID, "%s cannot be '%.80s'; give %s",
                           name_of(reading, option), text, row->expected);
    }
    return YK_OK;
}

/* ---- Options that must agree ---- */

static yk_status settle_local_count(struct reading *reading, struct yk_error *error)
{
    struct yk_options *options = &reading->draft.options;
    size_t core_count = reading->draft.core_count;
    if (options->nodes && (options->local_count || core_count))
        return YK_FAIL(error, YK_ERR_INVALID,
                       "%s starts nodes here, but %s names standing ones; give only one of them",
                       name_of(reading, core_count ? CORES : NODE_COUNT), name_of(reading, NODES));
    if (options->local_count && core_count && options->local_count != core_count)
        return YK_FAIL(error, YK_ERR_INVALID, "%s is %zu, but %s lists %zu; give only one of them",
                       name_of(reading, NODE_COUNT), options->local_count, name_of(reading, CORES),
                       core_count);
    if (!options->nodes && !options->local_count)
        options->local_count = YK_MAX(core_count, 1);
    return YK_OK;
}

/* A variable that was meant for other nodes, such as those of an outer run, yields to the flags. */
static bool yields(const struct reading *reading, enum option option)
{
    return !reading->is_flag[option] && (flags_choose_nodes(reading) || reading->is_flag[LISTEN]);
}

static yk_status settle_address(struct reading *reading, const char *address,
                                struct yk_error *error)
{
    struct yk_options *options = &reading->draft.options;
    if (options->transport != YK_TRANSPORT_AUTO &&
        (options->transport == YK_TRANSPORT_SHM) != is_local(address)) {
        if (!yields(reading, TRANSPORT))
            return YK_FAIL(error, YK_ERR_INVALID, "%s %s does not work with '%.80s'; give %s",
                           name_of(reading, TRANSPORT), transport_names[options->transport],
                           address, is_local(address) ? "shm" : "tls or tcp");
        options->transport = YK_TRANSPORT_AUTO;
    }
    if (!is_local(address) && !options->key)
        return YK_FAIL(error, YK_ERR_INVALID,
                       "a node at '%.80s' needs a key; give %s, the same file on every machine "
                       "('yoke keygen FILE' makes one)",
                       address, reading->scope == YK_SCOPE_CLIENT ? "YOKE_KEY" : "--key FILE");
    return YK_OK;
}

static yk_status settle_devices(struct reading *reading, size_t node_count, struct yk_error *error)
{
    struct yk_options *options = &reading->draft.options;
    if (options->device_kind_count <= 1 || options->device_kind_count == node_count)
        return YK_OK;
    if (!yields(reading, DEVICES))
        return YK_FAIL(error, YK_ERR_INVALID,
                       "%s lists %zu kinds for %zu node%s; give one kind, or one for each node",
                       name_of(reading, DEVICES), options->device_kind_count, node_count,
                       node_count == 1 ? "" : "s");
    options->device_kind_count = 0;
    return YK_OK;
}

static yk_status settle_nodes(struct reading *reading, struct yk_error *error)
{
    struct yk_options *options = &reading->draft.options;
    yk_status status = YK_OK;
    for (size_t i = 0; status == YK_OK && i < options->node_count; i++)
        status = settle_address(reading, options->nodes[i], error);
    size_t count = options->node_count + options->local_count;
    options->nodes_are_inherited = options->nodes && !reading->is_flag[NODES];
    return status == YK_OK && count ? settle_devices(reading, count, error) : status;
}

static yk_status settle_run(struct reading *reading, struct yk_error *error)
{
    const struct yk_options *options = &reading->draft.options;
    yk_status status = settle_local_count(reading, error);
    if (status != YK_OK)
        return status;
    /* Most likely --nodes was forgotten, and to run here in silence would hide that. */
    if (reading->is_flag[KEY] && !options->nodes && options->transport != YK_TRANSPORT_TCP &&
        options->transport != YK_TRANSPORT_TLS)
        return YK_FAIL(error, YK_ERR_INVALID,
                       "--key has no use with local nodes over shm; add --nodes, or leave it out");
    return settle_nodes(reading, error);
}

static yk_status settle_serve(struct reading *reading, struct yk_error *error)
{
    struct yk_options *options = &reading->draft.options;
    if (!options->listen)
        options->listen = yk_duplicate_text(DEFAULT_LISTEN);
    yk_status status = settle_address(reading, options->listen, error);
    return status != YK_OK ? status : settle_devices(reading, 1, error);
}

static yk_status settle(struct reading *reading, struct yk_error *error)
{
    gather_variables(reading);
    yk_status status = take_texts(reading, error);
    if (status != YK_OK)
        return status;
    if (reading->scope == YK_SCOPE_RUN)
        return settle_run(reading, error);
    if (reading->scope == YK_SCOPE_SERVE)
        return settle_serve(reading, error);
    return settle_nodes(reading, error);
}

/* ---- The interface ---- */

/* A message quotes the user's text, and must still be one line. */
static void flatten(struct yk_error *error)
{
    for (char *at = error->text; *at; at++)
        if (iscntrl((unsigned char)*at))
            *at = '?';
}

yk_status yk_options_from_arguments(enum yk_scope scope, char **arguments,
                                    struct yk_options *options, char ***rest,
                                    struct yk_error *error)
{
    struct reading reading = {.scope = scope};
    struct yk_options *result = &reading.draft.options;
    yk_status status = gather_flags(&reading, &arguments, error);
    if (status == YK_OK && !result->wants_help && !result->wants_version)
        status = settle(&reading, error);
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
    free(options->cores);
    free(options->stats);
    free(options->listen);
    *options = (struct yk_options){0};
}

static void append_item(struct yk_bytes *list, const char *item)
{
    if (yk_bytes_size(list))
        yk_bytes_append(list, ",", 1);
    yk_bytes_append(list, item, strlen(item));
}

static void export_list(enum option option, struct yk_bytes *list)
{
    if (yk_bytes_size(list)) {
        yk_bytes_append(list, "", 1);
        setenv(table[option].variable, (const char *)yk_bytes_data(list), 1);
    }
    yk_bytes_free(list);
}

void yk_options_export(const struct yk_options *options)
{
    for (enum option option = 0; option < OPTION_COUNT; option++)
        if (table[option].scopes & YK_SCOPE_RUN)
            unsetenv(table[option].variable);

    struct yk_bytes list = {0};
    for (size_t i = 0; i < options->node_count; i++)
        append_item(&list, options->nodes[i]);
    export_list(NODES, &list);
    for (size_t i = 0; i < YK_MAX(options->device_kind_count, 1); i++)
        append_item(&list, device_names[yk_options_devices_of(options, i)]);
    export_list(DEVICES, &list);
    setenv(table[TRANSPORT].variable, transport_names[options->transport], 1);
    setenv(table[HOST_POINTERS].variable, host_pointer_names[options->host_pointers], 1);
    if (options->key)
        setenv(table[KEY].variable, options->key, 1);
}

void yk_options_print_help(enum yk_scope scope, FILE *stream)
{
    for (const struct row *row = table; row < table + OPTION_COUNT; row++)
        if (row->scopes & scope)
            fprintf(stream, "  %s %s  (%s)\n      %s\n", row->flag, row->value, row->variable,
                    scope == YK_SCOPE_SERVE && row->serve_help ? row->serve_help : row->help);
}

enum yk_device_kind yk_options_devices_of(const struct yk_options *options, size_t node)
{
    if (options->device_kind_count == 1)
        return options->devices[0];
    return node < options->device_kind_count ? options->devices[node] : YK_DEVICES_ALL;
}

enum yk_transport yk_options_transport_of(const struct yk_options *options, size_t node)
{
    if (options->transport != YK_TRANSPORT_AUTO)
        return options->transport;
    return is_local(options->nodes[node]) ? YK_TRANSPORT_SHM : YK_TRANSPORT_TLS;
}
