#include "cli/leader.h"

#include "cli/loader.h"
#include "cli/search.h"

#include "base/alloc.h"
#include "base/orders.h"
#include "node/cores.h"

#include <errno.h>
#include <string.h>
#include <sys/socket.h>
#include <unistd.h>

#define MIRROR "lib/yoke/libyoke-mirror.so"
#define PRELOAD "LD_PRELOAD"
#define DRIVER_THREADS "POCL_MAX_PTHREAD_COUNT"

static yk_status find_mirror(char **mirror, struct yk_error *error)
{
    return yk_loader_find_file(MIRROR, "--replicate needs it, so build or install Yoke again",
                               mirror, error);
}

yk_status yk_leader_check(struct yk_error *error)
{
    char *mirror;
    yk_status status = find_mirror(&mirror, error);
    if (status != YK_OK)
        return status;
    if (strpbrk(mirror, " :"))
        status = YK_FAIL(error, YK_ERR_INVALID,
                         "--replicate cannot preload %.300s, since " PRELOAD " has no way to hold "
                         "a space or a colon; move Yoke to a path without them",
                         mirror);
    free(mirror);
    return status;
}

/* Followers inherit the cores of their ranks. What a share means for drivers is the node's own. */
static void move_beside_node(const struct yk_options *options, size_t node)
{
    bool was_set = getenv(DRIVER_THREADS) != NULL;
    yk_cores_take_share(options, node);
    if (!was_set)
        unsetenv(DRIVER_THREADS);
}

/* If the job has gone meanwhile, `yoke run` learns of that in its own way. */
static void send_orders(const struct yk_orders *orders, int line)
{
    struct yk_bytes bytes = {0};
    yk_orders_encode(orders, &bytes);
    while (yk_bytes_size(&bytes) > 0) {
        ssize_t sent = send(line, yk_bytes_data(&bytes), yk_bytes_size(&bytes), MSG_NOSIGNAL);
        if (sent < 0)
            break;
        yk_bytes_consume(&bytes, (size_t)sent);
    }
    yk_bytes_free(&bytes);
}

yk_status yk_leader_prepare(const struct yk_options *options, const struct yk_copy_identity *leader,
                            const char *run_folder, char **arguments, int line,
                            struct yk_error *error)
{
    char *working_folder = getcwd(NULL, 0), *library = NULL, *mirror = NULL;
    if (!working_folder)
        return YK_FAIL(error, YK_ERR_SYSTEM,
                       "cannot name the working folder to the program's other copies: %s; start "
                       "from a folder that every host has",
                       strerror(errno));
    yk_status status = yk_loader_find_library(&library, error);
    if (status == YK_OK)
        status = find_mirror(&mirror, error);
    if (status == YK_OK) {
        yk_search_put_first(PRELOAD, mirror);
        yk_copy_export(leader);
        if (options->local_count)
            move_beside_node(options, leader->copies.self - 1);
        send_orders(&(struct yk_orders){yk_heritage_take(), working_folder, run_folder, library,
                                        mirror, arguments, environ},
                    line);
    }
    free(mirror);
    free(library);
    free(working_folder);
    return status;
}
