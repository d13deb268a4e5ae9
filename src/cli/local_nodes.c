#include "cli/local_nodes.h"

#include "cli/command.h"

#include "base/alloc.h"
#include "base/process.h"
#include "node/cores.h"
#include "node/listener.h"

#include <errno.h>
#include <fcntl.h>
#include <inttypes.h>
#include <string.h>
#include <sys/prctl.h>
#include <sys/random.h>
#include <unistd.h>

yk_status yk_local_address_choose(struct yk_address *address, struct yk_error *error)
{
    uint64_t random;
    if (getrandom(&random, sizeof random, 0) != sizeof random)
        return YK_FAIL(error, YK_ERR_SYSTEM, "cannot get random bytes: %s; allow getrandom(2)",
                       strerror(errno));
    char text[YK_ADDRESS_TEXT_SIZE];
    snprintf(text, sizeof text, "@yoke-%016" PRIx64, random);
    return yk_address_parse(text, address, error);
}

/* The program's pipes must close when it closes them, and its input must be its own. */
static void leave_standard_streams(void)
{
    int nothing = open("/dev/null", O_RDWR);
    dup2(nothing, STDIN_FILENO);
    dup2(nothing, STDOUT_FILENO);
    close(nothing);
}

static _Noreturn void become_node(const struct yk_options *options, const char *folder,
                                  struct yk_door *door, const struct yk_node_config *config)
{
    /* Out of the terminal's reach: a program that handles Ctrl-C still needs its devices. */
    setpgid(0, 0);
    prctl(PR_SET_NAME, "yoke-node");
    leave_standard_streams();
    setenv("TMPDIR", folder, 1);
    yk_cores_take_share(options, config->sibling);

    struct yk_error error;
    if (yk_listener_run(door, options->nodes[config->sibling], config, &error) != YK_OK)
        _exit(yk_command_fail(YK_EXIT_FAILURE, "%s", error.text));
    _exit(EXIT_SUCCESS);
}

static yk_status start_node(struct yk_options *options, const char *folder,
                            const struct yk_key *key, bool starts_early, pid_t *process,
                            struct yk_error *error)
{
    struct yk_address address = {.host = "127.0.0.1"};
    struct yk_door *door;
    yk_status status = key ? YK_OK : yk_local_address_choose(&address, error);
    if (status == YK_OK)
        status = yk_door_open(&address, key, options->transport == YK_TRANSPORT_TLS, &door, error);
    if (status != YK_OK)
        return status;

    struct yk_node_config config = {.key = key,
                                    .devices = YK_DEVICES_ALL,
                                    .starts_early = starts_early,
                                    .early_devices =
                                        yk_options_devices_of(options, options->node_count),
                                    .sibling = (uint32_t)options->node_count,
                                    .sibling_count = (uint32_t)options->local_count};
    char name[YK_ADDRESS_TEXT_SIZE];
    yk_address_format(&address, name);
    options->nodes[options->node_count++] = yk_duplicate_text(name);
    status = yk_process_fork(SIGKILL, process, error);
    if (status == YK_OK && *process == 0)
        become_node(options, folder, door, &config);
    yk_door_close(door);
    return status;
}

static yk_status obtain_key(struct yk_options *options, const char *folder, struct yk_key *key,
                            struct yk_error *error)
{
    if (options->key)
        return yk_key_load(options->key, key, error);
    options->key = yk_format("%s/key", folder);
    return yk_key_generate(options->key, key, error);
}

yk_status yk_local_nodes_start(struct yk_options *options, const char *folder, bool start_early,
                               pid_t *processes, struct yk_error *error)
{
    struct yk_key key;
    bool has_key = options->transport == YK_TRANSPORT_TCP || options->transport == YK_TRANSPORT_TLS;
    yk_status status = has_key ? obtain_key(options, folder, &key, error) : YK_OK;
    options->nodes = yk_alloc_array(options->local_count, sizeof *options->nodes);
    for (size_t i = 0; status == YK_OK && i < options->local_count; i++)
        status =
            start_node(options, folder, has_key ? &key : NULL, start_early, &processes[i], error);
    return status;
}
