#include "cli/command.h"
#include "cli/loader.h"

#include "base/alloc.h"
#include "node/listener.h"
#include "node/scratch.h"

#include <stdlib.h>

/* Enough for a client to wait for thousands of other nodes that are down. */
enum { HELLO_MS = 10 * 60 * 1000 };

static yk_status listen_at(struct yk_address *address, const struct yk_options *options,
                           struct yk_error *error)
{
    struct yk_key key;
    struct yk_node_config config = {.key = address->is_local ? NULL : &key,
                                    .devices = yk_options_devices_of(options, 0),
                                    .title = options->listen,
                                    .sibling_count = 1,
                                    .memory_limit = options->memory_limit,
                                    .max_clients = options->max_clients,
                                    .hello_when_full_ms = options->handshake_timeout_ms,
                                    .hello_ms = YK_MAX(options->handshake_timeout_ms, HELLO_MS)};
    yk_status status = config.key ? yk_key_load(options->key, &key, error) : YK_OK;
    if (status != YK_OK)
        return status;
    yk_loader_restore();
    status = yk_options_need_drivers(options) ? yk_loader_check_drivers(error) : YK_OK;
    if (status != YK_OK)
        return status;

    struct yk_door *door;
    status =
        yk_door_open(address, config.key, options->transport == YK_TRANSPORT_TLS, &door, error);
    if (status != YK_OK)
        return status;
    yk_door_limit(door, YK_DOOR_USUAL_CALLERS, (int)options->handshake_timeout_ms);
    yk_scratch_sweep();
    char name[YK_ADDRESS_TEXT_SIZE];
    yk_address_format(address, name);
    yk_listener_hold_signals();
    yk_warn("listening on %s", name);
    return yk_listener_run(door, name, &config, error);
}

static int serve(struct yk_options *options, char **operands)
{
    (void)operands;
    struct yk_address address;
    struct yk_error error;
    if (yk_address_parse(options->listen, &address, &error) != YK_OK)
        return yk_command_fail(YK_EXIT_USAGE, "%s", error.text);
    if (listen_at(&address, options, &error) != YK_OK)
        return yk_command_fail(YK_EXIT_FAILURE, "%s", error.text);
    return EXIT_SUCCESS;
}

const struct yk_command yk_command_serve = {
    .name = "serve",
    .summary = "Offer this machine's devices as a standing node",
    .operands = "",
    .description = "Offers this machine's OpenCL devices to clients that hold the key, until\n"
                   "SIGTERM or SIGINT. Prints its address on standard error when it is ready.",
    .scope = YK_SCOPE_SERVE,
    .main = serve,
};
