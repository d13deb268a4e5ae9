/* What each option is called, who reads it, and how its text becomes a value. */
#include "base/options_reading.h"

#include "base/alloc.h"
#include "base/amount.h"
#include "base/words.h"

#include <string.h>

enum { LEAST_MS = 100, MOST_MS = 86400 * 1000, MOST_CLIENTS = 16384 };

const char *const yk_transport_names[] = {"auto", "shm", "tcp", "tls", "mpi", NULL};
const char *const yk_host_pointer_names[] = {"shared", "cached", NULL};
const char *const yk_span_mode_names[] = {"off", "auto", "always", NULL};
const char *const yk_device_kind_names[] = {"all", "cpu", "gpu", "fpga", "null", NULL};
static const char *const switch_names[] = {"off", "on", NULL};

static bool read_name(const char *text, const char *const *names, unsigned *index)
{
    for (unsigned i = 0; names[i]; i++) {
        if (yk_text_is_name(text, names[i])) {
            *index = i;
            return true;
        }
    }
    return false;
}

static bool read_count(const char *text, size_t most, size_t *count)
{
    unsigned long long value = yk_text_is_number(text) ? strtoull(text, NULL, 10) : 0;
    if (value < 1 || value > most)
        return false;
    *count = (size_t)value;
    return true;
}

static bool take_node_count(struct yk_draft *draft, const char *text)
{
    return read_count(text, YK_MAX_NODES, &draft->options.local_count);
}

static bool take_cores(struct yk_draft *draft, const char *item)
{
    if (!draft->options.cores)
        draft->options.cores = yk_alloc_array(YK_MAX_NODES, sizeof *draft->options.cores);
    return read_count(item, YK_MAX_CORES, &draft->options.cores[draft->core_count++]);
}

static bool take_node(struct yk_draft *draft, const char *item)
{
    struct yk_options *options = &draft->options;
    if (!options->nodes)
        options->nodes = yk_alloc_array(YK_MAX_NODES, sizeof *options->nodes);
    options->nodes[options->node_count++] = yk_duplicate_text(item);
    return true;
}

static bool take_listen(struct yk_draft *draft, const char *text)
{
    const char *port = text + (text[0] == ':');
    draft->options.listen =
        yk_text_is_number(port) ? yk_format(YK_DEFAULT_HOST ":%s", port) : yk_duplicate_text(text);
    return true;
}

static bool take_key(struct yk_draft *draft, const char *text)
{
    draft->options.key = yk_duplicate_text(text);
    return true;
}

static bool take_transport(struct yk_draft *draft, const char *text)
{
    unsigned index;
    if (!read_name(text, yk_transport_names, &index))
        return false;
    draft->options.transport = (enum yk_transport)index;
    return true;
}

static bool take_devices(struct yk_draft *draft, const char *item)
{
    struct yk_options *options = &draft->options;
    unsigned index;
    if (!read_name(item, yk_device_kind_names, &index))
        return false;
    if (!options->devices)
        options->devices = yk_alloc_array(YK_MAX_NODES, sizeof *options->devices);
    options->devices[options->device_kind_count++] = (enum yk_device_kind)index;
    return true;
}

static bool take_span(struct yk_draft *draft, const char *text)
{
    unsigned index;
    if (!read_name(text, yk_span_mode_names, &index))
        return false;
    draft->options.span = (enum yk_span_mode)index;
    return true;
}

static bool read_switch(const char *text, bool *is_on)
{
    static const char *const answers[] = {"off", "on",    "0",    "1", "no",
                                          "yes", "false", "true", NULL};
    unsigned index;
    if (!read_name(text, answers, &index))
        return false;
    *is_on = index % 2;
    return true;
}

static bool take_replicate(struct yk_draft *draft, const char *text)
{
    return read_switch(text, &draft->options.replicates);
}

static bool take_tune(struct yk_draft *draft, const char *text)
{
    return read_switch(text, &draft->options.tunes);
}

static bool take_dry_run(struct yk_draft *draft, const char *text)
{
    size_t *count = &draft->options.dry_run_nodes;
    return read_count(text, YK_MAX_NODES, count) && *count > 1;
}

static bool take_host_pointers(struct yk_draft *draft, const char *text)
{
    unsigned index;
    if (!read_name(text, yk_host_pointer_names, &index))
        return false;
    draft->options.host_pointers = (enum yk_host_pointers)index;
    return true;
}

static bool take_hostfile(struct yk_draft *draft, const char *text)
{
    draft->options.hostfile = yk_duplicate_text(text);
    return true;
}

static bool take_mpirun_args(struct yk_draft *draft, const char *text)
{
    return yk_words_append(&draft->options.mpirun_arguments, text);
}

static bool take_stats(struct yk_draft *draft, const char *text)
{
    draft->options.stats = yk_duplicate_text(text);
    return true;
}

static bool take_trace(struct yk_draft *draft, const char *text)
{
    draft->options.trace = yk_duplicate_text(text);
    return strcmp(text, "-") != 0;
}

static bool take_exhaustive(struct yk_draft *draft, const char *text)
{
    (void)text;
    draft->options.is_exhaustive = true;
    return true;
}

static bool take_report(struct yk_draft *draft, const char *text)
{
    draft->options.report = yk_duplicate_text(text);
    return strcmp(text, "-") != 0;
}

static bool take_json(struct yk_draft *draft, const char *text)
{
    (void)text;
    draft->options.wants_json = true;
    return true;
}

static bool read_seconds(const char *text, unsigned *ms)
{
    uint64_t value;
    if (!yk_amount_read_ms(text, &value) || value < LEAST_MS || value > MOST_MS)
        return false;
    *ms = (unsigned)value;
    return true;
}

static bool take_watch(struct yk_draft *draft, const char *text)
{
    return read_seconds(text, &draft->options.watch_ms);
}

static bool take_node_timeout(struct yk_draft *draft, const char *text)
{
    return yk_text_is_name(text, YK_NO_LIMIT) ||
           read_seconds(text, &draft->options.node_timeout_ms);
}

static bool take_handshake_timeout(struct yk_draft *draft, const char *text)
{
    return read_seconds(text, &draft->options.handshake_timeout_ms);
}

static bool take_memory_limit(struct yk_draft *draft, const char *text)
{
    uint64_t *limit = &draft->options.memory_limit;
    return yk_text_is_name(text, YK_NO_LIMIT) || (yk_amount_read_bytes(text, limit) && *limit > 0);
}

static bool take_max_clients(struct yk_draft *draft, const char *text)
{
    return read_count(text, MOST_CLIENTS, &draft->options.max_clients);
}

enum {
    STARTERS = YK_SCOPE_RUN | YK_SCOPE_STATUS,
    EVERY_SCOPE = YK_SCOPE_CLIENT | YK_SCOPE_RUN | YK_SCOPE_SERVE | YK_SCOPE_STATUS,
};

const struct yk_option_row yk_option_table[YK_OPTION_COUNT] = {
    [YK_OPTION_NODE_COUNT] = {.flag = "-n",
                              .value = "N",
                              .variable = "YOKE_NODE_COUNT",
                              .scopes = STARTERS,
                              .chooses_nodes = true,
                              .take = take_node_count,
                              .expected = "a number of nodes from 1 to 4096",
                              .help = "Start N nodes here, each on an equal share of the cores. "
                                      "Default: 1, or one for each kind that --devices lists."},
    [YK_OPTION_CORES] = {.flag = "--cores",
                         .value = "A,B,...",
                         .variable = "YOKE_CORES",
                         .scopes = STARTERS,
                         .form = YK_FORM_LIST,
                         .chooses_nodes = true,
                         .take = take_cores,
                         .expected = "a number of cores for each node, such as 4,2",
                         .help = "Start nodes here that are pinned to these numbers of cores."},
    [YK_OPTION_HOSTFILE] = {.flag = "--hostfile",
                            .value = "FILE",
                            .variable = "YOKE_HOSTFILE",
                            .scopes = STARTERS,
                            .form = YK_FORM_PATH,
                            .chooses_nodes = true,
                            .take = take_hostfile,
                            .expected = "a file with one host on each line",
                            .help = "Start one node on each host of FILE, through mpirun."},
    [YK_OPTION_NODES] = {.flag = "--nodes",
                         .value = "HOST:PORT,...",
                         .variable = "YOKE_NODES",
                         .scopes = STARTERS | YK_SCOPE_CLIENT,
                         .form = YK_FORM_LIST,
                         .chooses_nodes = true,
                         .take = take_node,
                         .expected = "up to 4096 addresses as HOST:PORT, with commas between them",
                         .help = "Use standing nodes, which 'yoke serve' started. Needs --key."},
    [YK_OPTION_LISTEN] =
        {.flag = "--listen",
         .value = "HOST:PORT",
         .variable = "YOKE_LISTEN",
         .scopes = YK_SCOPE_SERVE,
         .chooses_nodes = true,
         .take = take_listen,
         .expected = "an address as HOST:PORT",
         .help = "Where to listen; port 0 takes any free one. Default: " YK_DEFAULT_LISTEN "."},
    [YK_OPTION_KEY] = {.flag = "--key",
                       .value = "FILE",
                       .variable = "YOKE_KEY",
                       .scopes = EVERY_SCOPE,
                       .form = YK_FORM_PATH,
                       .take = take_key,
                       .expected = "the file that 'yoke keygen' made",
                       .help = "The cluster's key, from 'yoke keygen'."},
    [YK_OPTION_TRANSPORT] =
        {.flag = "--transport",
         .value = "auto|shm|tcp|tls|mpi",
         .variable = "YOKE_TRANSPORT",
         .scopes = EVERY_SCOPE,
         .take = take_transport,
         .expected = "auto, shm, tcp, tls or mpi",
         .help = "auto is shm here, mpi in a job, and otherwise tls. tcp does not encrypt.",
         .serve_help =
             "tls refuses clients that ask for plain tcp. Default: both. mpi is only for jobs."},
    [YK_OPTION_MPIRUN_ARGS] =
        {.flag = "--mpirun-args",
         .value = "'ARGS'",
         .variable = "YOKE_MPIRUN_ARGS",
         .scopes = STARTERS,
         .form = YK_FORM_WORDS,
         .take = take_mpirun_args,
         .expected = "arguments for mpirun, with every quote closed",
         .help = "More arguments for a job's mpirun, such as '--mca btl tcp,self'."},
    [YK_OPTION_DEVICES] = {.flag = "--devices",
                           .value = "all|cpu|gpu|fpga|null",
                           .variable = "YOKE_DEVICES",
                           .scopes = EVERY_SCOPE,
                           .form = YK_FORM_LIST,
                           .take = take_devices,
                           .expected = "all, cpu, gpu, fpga or null",
                           .help =
                               "The kind of device to use, or a list with one kind for each node.",
                           .serve_help = "The kind of device to offer. Default: all."},
    [YK_OPTION_SPAN] =
        {.flag = "--span",
         .value = "auto|always|off",
         .implied = "auto",
         .names = yk_span_mode_names,
         .variable = "YOKE_SPAN",
         .scopes = YK_SCOPE_CLIENT | YK_SCOPE_RUN,
         .take = take_span,
         .expected = "auto, always or off",
         .help = "Show one device made of all. auto divides launches if it pays, always if safe."},
    [YK_OPTION_REPLICATE] = {.flag = "--replicate",
                             .value = "on|off",
                             .implied = "on",
                             .names = switch_names,
                             .variable = "YOKE_REPLICATE",
                             .scopes = YK_SCOPE_CLIENT | YK_SCOPE_RUN,
                             .take = take_replicate,
                             .expected = "on or off",
                             .help = "Run a copy of the program beside every node, as an MPI job."},
    [YK_OPTION_DRY_RUN] =
        {.flag = "--dry-run",
         .value = "N",
         .variable = "YOKE_DRY_RUN",
         .scopes = YK_SCOPE_CLIENT | YK_SCOPE_RUN,
         .chooses_nodes = true,
         .take = take_dry_run,
         .expected = "a number of nodes from 2 to 4096",
         .help = "Plan as one of N replicated nodes, on a null device that computes nothing."},
    [YK_OPTION_TUNE] = {.flag = "--tune",
                        .value = "on|off",
                        .implied = "on",
                        .names = switch_names,
                        .variable = "YOKE_TUNE",
                        .scopes = YK_SCOPE_CLIENT | YK_SCOPE_RUN,
                        .take = take_tune,
                        .expected = "on or off",
                        .help = "Choose work-group sizes, where results cannot depend on them."},
    [YK_OPTION_HOST_POINTERS] =
        {.flag = "--host-pointers",
         .value = "shared|cached",
         .variable = "YOKE_HOST_POINTERS",
         .scopes = YK_SCOPE_CLIENT | YK_SCOPE_RUN,
         .take = take_host_pointers,
         .expected = "shared or cached",
         .help = "cached is faster if CL_MEM_USE_HOST_PTR memory is always mapped for use."},
    [YK_OPTION_NODE_TIMEOUT] =
        {.flag = "--node-timeout",
         .value = "SECONDS|off",
         .usual = "10",
         .variable = "YOKE_NODE_TIMEOUT",
         .scopes = YK_SCOPE_CLIENT | YK_SCOPE_RUN,
         .take = take_node_timeout,
         .expected = "a number of seconds from 0.1 to 86400, or off",
         .help = "A node that is frozen or cut off counts as lost within this time. Default: 10."},
    [YK_OPTION_MEMORY_LIMIT] =
        {.flag = "--memory-limit",
         .value = "SIZE|off",
         .variable = "YOKE_MEMORY_LIMIT",
         .scopes = YK_SCOPE_CLIENT | YK_SCOPE_RUN | YK_SCOPE_SERVE,
         .take = take_memory_limit,
         .expected = "a size such as 512M or 8G, or off",
         .help = "The most that a program's buffers may take on each node. Default: off.",
         .serve_help = "The most that one client's buffers may take here. Default: off."},
    [YK_OPTION_MAX_CLIENTS] = {.flag = "--max-clients",
                               .value = "N",
                               .usual = "128",
                               .variable = "YOKE_MAX_CLIENTS",
                               .scopes = YK_SCOPE_SERVE,
                               .take = take_max_clients,
                               .expected = "a number of clients from 1 to 16384",
                               .help =
                                   "Turn clients away while this many are served. Default: 128."},
    [YK_OPTION_HANDSHAKE_TIMEOUT] = {.flag = "--handshake-timeout",
                                     .value = "SECONDS",
                                     .usual = "10",
                                     .variable = "YOKE_HANDSHAKE_TIMEOUT",
                                     .scopes = YK_SCOPE_SERVE,
                                     .take = take_handshake_timeout,
                                     .expected = "a number of seconds from 0.1 to 86400",
                                     .help =
                                         "How long a caller has to prove the key. Default: 10."},
    [YK_OPTION_STATS] =
        {.flag = "--stats",
         .value = "FILE|-",
         .variable = "YOKE_STATS",
         .scopes = YK_SCOPE_RUN,
         .form = YK_FORM_PATH,
         .take = take_stats,
         .expected = "the name of a file to write, or - for a table",
         .help = "Write launches and bytes moved to FILE as JSON; - prints a table on stderr."},
    [YK_OPTION_TRACE] =
        {.flag = "--trace",
         .value = "FILE",
         .variable = "YOKE_TRACE",
         .scopes = YK_SCOPE_RUN,
         .form = YK_FORM_PATH,
         .take = take_trace,
         .expected = "the name of a file to write",
         .help = "Write the run's timeline to FILE, as Chrome trace JSON for Perfetto."},
    [YK_OPTION_EXHAUSTIVE] = {.flag = "--exhaustive",
                              .implied = "",
                              .scopes = YK_SCOPE_TUNE,
                              .take = take_exhaustive,
                              .help = "Also time every size, and compare. That takes minutes."},
    [YK_OPTION_REPORT] = {.flag = "--report",
                          .value = "FILE",
                          .scopes = YK_SCOPE_TUNE,
                          .form = YK_FORM_PATH,
                          .take = take_report,
                          .expected = "the name of a file to write",
                          .help = "Also write the report to FILE as JSON, with every size's time."},
    [YK_OPTION_JSON] = {.flag = "--json",
                        .implied = "",
                        .scopes = YK_SCOPE_STATUS,
                        .take = take_json,
                        .help = "Print JSON in place of the table."},
    [YK_OPTION_WATCH] = {.flag = "--watch",
                         .value = "SECONDS",
                         .implied = "2",
                         .scopes = YK_SCOPE_STATUS,
                         .take = take_watch,
                         .expected = "a number of seconds from 0.1 to 86400",
                         .help = "Ask again at this interval, until Ctrl-C. Default: 2."},
    [YK_OPTION_CONFIG] =
        {.flag = "--config",
         .value = "FILE",
         .variable = "YOKE_CONFIG",
         .scopes = EVERY_SCOPE,
         .expected = "a config file, or /dev/null for none",
         .help = "Read options from FILE. Default: ~/.config/yoke/config, or /etc/yoke/config."},
};

static bool take_list(const struct yk_option_row *row, struct yk_draft *draft, const char *text)
{
    char *copy = yk_duplicate_text(text), *rest = copy;
    bool is_valid = true;
    for (size_t count = 0; is_valid && rest; count++) {
        const char *item = yk_text_trim(strsep(&rest, ","));
        is_valid = count < YK_MAX_NODES && *item && row->take(draft, item);
    }
    free(copy);
    return is_valid;
}

yk_status yk_options_take(enum yk_option option, const struct yk_given *given,
                          struct yk_draft *draft, struct yk_error *error)
{
    const struct yk_option_row *row = &yk_option_table[option];
    const char *text = given->text ? given->text : row->usual;
    if (!text || !row->take ||
        (row->form == YK_FORM_LIST ? take_list(row, draft, text) : row->take(draft, text)))
        return YK_OK;
    return YK_FAIL(error, YK_ERR_INVALID, "%s cannot be '%.80s'; give %s", given->name, text,
                   row->expected);
}
