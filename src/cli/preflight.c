#include "cli/preflight.h"

#include "cli/leader.h"
#include "cli/loader.h"
#include "cli/probe.h"

#include "node/cores.h"

/* The user may not know that a config file has chosen the nodes, so the message says where. */
static yk_status check_standing_nodes(const struct yk_options *options, struct yk_error *error)
{
    struct yk_error cause;
    yk_status status = yk_probe_nodes(options, options->nodes_line ? &cause : error);
    if (status != YK_OK && options->nodes_line)
        yk_error_set(error, "%.200s:%zu: %s", options->config, options->nodes_line, cause.text);
    return status;
}

yk_status yk_preflight_check(const struct yk_options *options, struct yk_error *error)
{
    struct yk_copy_identity copy;
    if (yk_copy_identify(&copy) && !options->nodes_are_inherited)
        return YK_FAIL(error, YK_ERR_INVALID,
                       "a program that runs under --replicate cannot choose other nodes, since "
                       "each copy would; leave out -n, --cores, --hostfile, --nodes and --dry-run");
    if (options->replicates && options->nodes)
        return YK_OK; /* those of an outer run, whose gateway may be on another host */
    if (options->nodes)
        return check_standing_nodes(options, error);
    yk_status status = options->replicates ? yk_leader_check(error) : YK_OK;
    if (status == YK_OK)
        status = yk_cores_check(options, error);
    return status == YK_OK && !options->hosts && yk_options_need_drivers(options)
               ? yk_loader_check_drivers(error)
               : status;
}
