/* Options that must agree, and the defaults that depend on other options. */
#include "base/options_reading.h"

#include "base/alloc.h"
#include "base/switchboard.h"

#include <sys/stat.h>

enum { MOST_HOSTFILE_MIB = 16 }; /* PBS writes a line for each core */

static const char *name_of(const struct yk_reading *reading, enum yk_option option)
{
    return reading->given[option].name;
}

static bool is_flag(const struct yk_reading *reading, enum yk_option option)
{
    return reading->given[option].source == YK_SOURCE_FLAG;
}

/* A setting that was meant for other nodes, such as those of an outer run, gives way to a stronger
 * choice of nodes. What a config file says may be meant for the clients of `yoke serve`. */
static bool yields(const struct yk_reading *reading, enum yk_option option)
{
    enum yk_source source = reading->given[option].source;
    return source < reading->chooser ||
           (source == YK_SOURCE_CONFIG && reading->scope == YK_SCOPE_SERVE);
}

/* ---- Which nodes ---- */

static yk_status refuse_two_choices(const struct yk_reading *reading, struct yk_error *error)
{
    const struct yk_options *options = &reading->draft.options;
    size_t core_count = reading->draft.core_count;
    const char *local = name_of(reading, core_count ? YK_OPTION_CORES : YK_OPTION_NODE_COUNT);
    const char *hostfile = name_of(reading, YK_OPTION_HOSTFILE);
    const char *nodes = name_of(reading, YK_OPTION_NODES);
    if ((local || hostfile) && nodes)
        return YK_FAIL(error, YK_ERR_INVALID,
                       "%s starts nodes %s, but %s names standing ones; give only one of them",
                       local ? local : hostfile, local ? "here" : "as a job", nodes);
    if (local && hostfile)
        return YK_FAIL(error, YK_ERR_INVALID,
                       "%s starts nodes here, but %s starts one on each of its hosts; "
                       "give only one of them",
                       local, hostfile);
    if (options->local_count && core_count && options->local_count != core_count)
        return YK_FAIL(error, YK_ERR_INVALID, "%s is %zu, but %s lists %zu; give only one of them",
                       name_of(reading, YK_OPTION_NODE_COUNT), options->local_count, local,
                       core_count);
    return YK_OK;
}

static yk_status read_hostfile(const char *path, struct yk_hosts *hosts, struct yk_error *error)
{
    struct yk_text text;
    yk_status status = yk_text_read(path, "hostfile", MOST_HOSTFILE_MIB, &text, error);
    if (status != YK_OK)
        return status;
    status = yk_hosts_parse_file(&text, hosts, error);
    yk_text_free(&text);
    return status;
}

static yk_status settle_hosts(struct yk_reading *reading, struct yk_error *error)
{
    struct yk_options *options = &reading->draft.options;
    if (options->transport != YK_TRANSPORT_AUTO && options->transport != YK_TRANSPORT_MPI &&
        !yields(reading, YK_OPTION_TRANSPORT))
        return YK_FAIL(error, YK_ERR_INVALID,
                       "%s %s does not work with %s, whose nodes talk over MPI; leave one out",
                       name_of(reading, YK_OPTION_TRANSPORT),
                       yk_transport_names[options->transport],
                       name_of(reading, YK_OPTION_HOSTFILE));
    options->transport = YK_TRANSPORT_MPI;
    struct yk_hosts hosts = {0};
    yk_status status = options->hostfile ? read_hostfile(options->hostfile, &hosts, error)
                                         : yk_hosts_parse_slurm(reading->slurm_list, &hosts, error);
    options->hosts = yk_hosts_release(&hosts, &options->host_count);
    return status;
}

static yk_status settle_choice(struct yk_reading *reading, struct yk_error *error)
{
    struct yk_options *options = &reading->draft.options;
    yk_status status = refuse_two_choices(reading, error);
    if (status != YK_OK)
        return status;
    if (options->hostfile || reading->slurm_list)
        return settle_hosts(reading, error);
    if (!options->nodes && !options->local_count)
        options->local_count = reading->draft.core_count ? reading->draft.core_count
                               : reading->scope & YK_SCOPE_RUN
                                   ? YK_MAX(options->device_kind_count, 1)
                                   : 0;
    return YK_OK;
}

/* ---- Replicated and dry runs ---- */

/* Whether these are the nodes of an outer run, which has done all that its mode needs. */
static bool is_nested(const struct yk_reading *reading)
{
    return reading->given[YK_OPTION_NODES].source == YK_SOURCE_VARIABLE &&
           yk_options_is_local(reading->draft.options.nodes[0]);
}

static bool gives_way(const struct yk_reading *reading, enum yk_option option, enum yk_option mode)
{
    return yields(reading, option) || reading->given[option].source < reading->given[mode].source;
}

static yk_status impose_transport(struct yk_reading *reading, enum yk_option mode,
                                  enum yk_transport needed, struct yk_error *error)
{
    enum yk_transport *transport = &reading->draft.options.transport;
    if (*transport != YK_TRANSPORT_AUTO && *transport != needed &&
        !gives_way(reading, YK_OPTION_TRANSPORT, mode))
        return YK_FAIL(error, YK_ERR_INVALID,
                       "%s %s does not work with %s, which needs %s; leave one out",
                       name_of(reading, YK_OPTION_TRANSPORT), yk_transport_names[*transport],
                       name_of(reading, mode), yk_transport_names[needed]);
    *transport = needed;
    return YK_OK;
}

static yk_status settle_dry_run(struct yk_reading *reading, struct yk_error *error)
{
    struct yk_options *options = &reading->draft.options;
    const char *name = name_of(reading, YK_OPTION_DRY_RUN);
    const char *rival = options->hostfile ? name_of(reading, YK_OPTION_HOSTFILE) : NULL;
    if (options->nodes && (!is_nested(reading) || options->node_count > 1))
        rival = name_of(reading, YK_OPTION_NODES);
    if (options->local_count > 1)
        rival = name_of(reading, options->cores ? YK_OPTION_CORES : YK_OPTION_NODE_COUNT);
    if (rival)
        return YK_FAIL(error, YK_ERR_INVALID,
                       "%s starts one node here, but %s asks for others; give only one of them",
                       name, rival);
    if (options->devices &&
        (options->device_kind_count > 1 || options->devices[0] != YK_DEVICES_NULL) &&
        !gives_way(reading, YK_OPTION_DEVICES, YK_OPTION_DRY_RUN))
        return YK_FAIL(error, YK_ERR_INVALID,
                       "%s has only a null device, but %s asks for others; leave one out", name,
                       name_of(reading, YK_OPTION_DEVICES));
    free(options->devices);
    options->devices = yk_alloc(sizeof *options->devices);
    options->devices[0] = YK_DEVICES_NULL;
    options->device_kind_count = 1;
    options->replicates = false; /* it has no copies */
    return impose_transport(reading, YK_OPTION_DRY_RUN, YK_TRANSPORT_SHM, error);
}

static yk_status settle_replication(struct yk_reading *reading, struct yk_error *error)
{
    struct yk_options *options = &reading->draft.options;
    struct yk_copy_identity copy;
    if (!options->nodes)
        return impose_transport(reading, YK_OPTION_REPLICATE, YK_TRANSPORT_MPI, error);
    if (is_nested(reading) && yk_copy_identify(&copy))
        return YK_OK;
    if (reading->given[YK_OPTION_REPLICATE].source == YK_SOURCE_CONFIG &&
        yields(reading, YK_OPTION_REPLICATE)) {
        options->replicates = false;
        return YK_OK;
    }
    return YK_FAIL(error, YK_ERR_INVALID,
                   "%s starts its nodes as an MPI job, but %s names ones that run already; give -n "
                   "or --hostfile",
                   name_of(reading, YK_OPTION_REPLICATE), name_of(reading, YK_OPTION_NODES));
}

/* ---- What must fit the nodes ---- */

static yk_status settle_address(struct yk_reading *reading, const char *address,
                                struct yk_error *error)
{
    struct yk_options *options = &reading->draft.options;
    bool is_local = yk_options_is_local(address);
    bool needs_local =
        options->transport == YK_TRANSPORT_SHM || options->transport == YK_TRANSPORT_MPI;
    if (options->transport != YK_TRANSPORT_AUTO && needs_local != is_local) {
        if (!yields(reading, YK_OPTION_TRANSPORT) && options->nodes_line)
            return YK_FAIL(
                error, YK_ERR_INVALID,
                "%s does not work with %s; give another transport, or -n for local nodes",
                yk_transport_names[options->transport], name_of(reading, YK_OPTION_NODES));
        if (!yields(reading, YK_OPTION_TRANSPORT))
            return YK_FAIL(error, YK_ERR_INVALID, "%s %s does not work with '%.80s'; give %s",
                           name_of(reading, YK_OPTION_TRANSPORT),
                           yk_transport_names[options->transport], address,
                           is_local ? "shm" : "tls or tcp");
        options->transport = YK_TRANSPORT_AUTO;
    }
    if (!is_local && !options->key && options->nodes_line)
        return YK_FAIL(error, YK_ERR_INVALID,
                       "%s needs a key; add the line key = FILE, the same file on every machine "
                       "('yoke keygen FILE' makes one)",
                       name_of(reading, YK_OPTION_NODES));
    if (!is_local && !options->key)
        return YK_FAIL(error, YK_ERR_INVALID,
                       "a node at '%.80s' needs a key; give %s, the same file on every machine "
                       "('yoke keygen FILE' makes one)",
                       address, reading->scope == YK_SCOPE_CLIENT ? "YOKE_KEY" : "--key FILE");
    return YK_OK;
}

static yk_status settle_devices(struct yk_reading *reading, size_t node_count,
                                struct yk_error *error)
{
    struct yk_options *options = &reading->draft.options;
    if (options->device_kind_count <= 1 || options->device_kind_count == node_count)
        return YK_OK;
    if (!yields(reading, YK_OPTION_DEVICES))
        return YK_FAIL(error, YK_ERR_INVALID,
                       "%s lists %zu kinds for %zu node%s; give one kind, or one for each node",
                       name_of(reading, YK_OPTION_DEVICES), options->device_kind_count, node_count,
                       node_count == 1 ? "" : "s");
    options->device_kind_count = 0;
    return YK_OK;
}

static yk_status settle_nodes(struct yk_reading *reading, struct yk_error *error)
{
    struct yk_options *options = &reading->draft.options;
    if (reading->given[YK_OPTION_NODES].source == YK_SOURCE_CONFIG)
        options->nodes_line = reading->settings[YK_OPTION_NODES].line;
    yk_status status = YK_OK;
    for (size_t i = 0; status == YK_OK && i < options->node_count; i++)
        status = settle_address(reading, options->nodes[i], error);
    size_t count = options->node_count + options->local_count + options->host_count;
    options->nodes_are_inherited = reading->given[YK_OPTION_NODES].source == YK_SOURCE_VARIABLE;
    return status == YK_OK && count ? settle_devices(reading, count, error) : status;
}

/* Most likely --nodes was forgotten, and to run without them in silence would hide that. */
static yk_status refuse_idle_key(const struct yk_reading *reading, struct yk_error *error)
{
    const struct yk_options *options = &reading->draft.options;
    if (!is_flag(reading, YK_OPTION_KEY) || (!options->local_count && !options->host_count) ||
        options->transport == YK_TRANSPORT_TCP || options->transport == YK_TRANSPORT_TLS)
        return YK_OK;
    return YK_FAIL(error, YK_ERR_INVALID, "--key has no use with %s; add --nodes, or leave it out",
                   options->transport == YK_TRANSPORT_MPI ? "an MPI job" : "local nodes over shm");
}

static yk_status settle_mpirun(struct yk_reading *reading, struct yk_error *error)
{
    const struct yk_options *options = &reading->draft.options;
    bool is_job =
        options->transport == YK_TRANSPORT_MPI && (options->local_count || options->host_count);
    if (is_job && !is_flag(reading, YK_OPTION_MPIRUN_ARGS))
        return yk_options_take(YK_OPTION_MPIRUN_ARGS, &reading->given[YK_OPTION_MPIRUN_ARGS],
                               &reading->draft, error);
    if (!is_job && options->mpirun_arguments)
        return YK_FAIL(error, YK_ERR_INVALID,
                       "--mpirun-args has no use, for no MPI job is started; add --hostfile or "
                       "-n N --transport mpi, or leave it out");
    return YK_OK;
}

/* ---- Files to write ---- */

static bool is_one_inode(const char *one, const char *other)
{
    struct stat first, second;
    return stat(one, &first) == 0 && stat(other, &second) == 0 && first.st_dev == second.st_dev &&
           first.st_ino == second.st_ino;
}

/* Neither need exist yet. */
static bool is_one_file(const char *one, const char *other)
{
    const char *names[] = {basename(one), basename(other)};
    char *folders[] = {yk_format("%.*s.", (int)(names[0] - one), one),
                       yk_format("%.*s.", (int)(names[1] - other), other)};
    bool is_one_name = strcmp(names[0], names[1]) == 0 && is_one_inode(folders[0], folders[1]);
    free(folders[0]);
    free(folders[1]);
    return is_one_name || strcmp(one, other) == 0 || is_one_inode(one, other);
}

static yk_status refuse_one_output(const struct yk_reading *reading, struct yk_error *error)
{
    const struct yk_options *options = &reading->draft.options;
    const enum yk_option outputs[] = {YK_OPTION_STATS, YK_OPTION_TRACE, YK_OPTION_REPORT};
    const char *paths[] = {options->stats, options->trace, options->report};
    for (size_t i = 0; i < YK_COUNT_OF(paths); i++)
        for (size_t j = 0; paths[i] && j < i; j++)
            if (paths[j] && strcmp(paths[j], "-") != 0 && is_one_file(paths[j], paths[i]))
                return YK_FAIL(
                    error, YK_ERR_INVALID, "%s and %s both name '%.80s'; give each its own file",
                    name_of(reading, outputs[j]), name_of(reading, outputs[i]), paths[i]);
    return YK_OK;
}

/* ---- Each scope ---- */

static yk_status settle_command(struct yk_reading *reading, struct yk_error *error)
{
    const struct yk_options *options = &reading->draft.options;
    yk_status status = settle_choice(reading, error);
    if (status == YK_OK && options->dry_run_nodes)
        status = settle_dry_run(reading, error);
    if (status == YK_OK && options->replicates)
        status = settle_replication(reading, error);
    if (status == YK_OK)
        status = refuse_idle_key(reading, error);
    if (status == YK_OK)
        status = settle_nodes(reading, error);
    if (status == YK_OK)
        status = settle_mpirun(reading, error);
    return status != YK_OK ? status : refuse_one_output(reading, error);
}

static yk_status settle_serve(struct yk_reading *reading, struct yk_error *error)
{
    struct yk_options *options = &reading->draft.options;
    if (options->transport == YK_TRANSPORT_MPI) {
        if (!yields(reading, YK_OPTION_TRANSPORT))
            return YK_FAIL(error, YK_ERR_INVALID,
                           "%s mpi does not work with a standing node; give tls or tcp, or start "
                           "a job with 'yoke run --hostfile'",
                           name_of(reading, YK_OPTION_TRANSPORT));
        options->transport = YK_TRANSPORT_AUTO;
    }
    if (!options->listen)
        options->listen = yk_duplicate_text(YK_DEFAULT_LISTEN);
    yk_status status = settle_address(reading, options->listen, error);
    return status != YK_OK ? status : settle_devices(reading, 1, error);
}

yk_status yk_options_settle(struct yk_reading *reading, struct yk_error *error)
{
    if (reading->scope & (YK_SCOPE_RUN | YK_SCOPE_STATUS))
        return settle_command(reading, error);
    if (reading->scope == YK_SCOPE_SERVE)
        return settle_serve(reading, error);
    return settle_nodes(reading, error);
}
