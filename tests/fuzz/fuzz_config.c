/* The first byte picks the scope, and the rest is a config file. There, a byte from 0x80 to 0x93
 * stands for the start of a line, because a short run would never find the keys. */
#include "base/alloc.h"
#include "base/options.h"

#include <string.h>
#include <sys/mman.h>
#include <unistd.h>

static const char *const starts[] = {
    "\nnodes=", "\nnodes=a:1,[::1]:", "\nnode-count=",   "\ncores=",       "\nlisten=",
    "\nkey=",   "\ntransport=mpi",    "\ntransport=tls", "\ndevices=cpu",  "\nmpirun-args=",
    "\nstats=", "\ntrace=",           "\nversion=",      "\nYOKE_",        "\nhost_pointers=",
    "\nwatch=", "\nnode-timeout=",    "\nmemory-limit=", "\nmax-clients=", "\nhandshake-timeout=",
};

static void require(bool condition)
{
    if (!condition)
        abort();
}

int LLVMFuzzerTestOneInput(const uint8_t *data, size_t size)
{
    static const enum yk_scope scopes[] = {YK_SCOPE_RUN, YK_SCOPE_SERVE, YK_SCOPE_CLIENT,
                                           YK_SCOPE_STATUS};
    if (size == 0)
        return 0;
    enum yk_scope scope = scopes[data[0] % YK_COUNT_OF(scopes)];
    struct yk_bytes text = {0};
    for (size_t i = 1; i < size; i++) {
        size_t start = data[i] ^ 0x80U;
        if (start < YK_COUNT_OF(starts))
            yk_bytes_append(&text, starts[start], strlen(starts[start]));
        else
            yk_bytes_append(&text, &data[i], 1);
    }
    int file = memfd_create("config", 0);
    require(write(file, yk_bytes_data(&text), yk_bytes_size(&text)) >= 0);
    char *path = yk_format("/dev/fd/%d", file), **rest;
    clearenv();

    /* With -n, a hostfile that the input names is not opened. */
    bool starts_nodes = scope == YK_SCOPE_RUN || scope == YK_SCOPE_STATUS;
    char *arguments[] = {"--config", path, starts_nodes ? "-n2" : NULL, NULL};
    struct yk_options options;
    struct yk_error error;
    if (yk_options_from_arguments(scope, arguments, &options, &rest, &error) == YK_OK) {
        require(!starts_nodes || (options.local_count == 2 && !options.nodes && !options.hosts));
        require(!options.key || options.key[0] == '/');
        require(options.node_timeout_ms == 0 || options.node_timeout_ms >= 100);
        require(options.max_clients > 0 && options.handshake_timeout_ms >= 100);
        require(options.handshake_timeout_ms <= INT32_MAX && options.node_timeout_ms <= INT32_MAX);
        yk_options_free(&options);
    } else {
        require(strstr(error.text, "; ") && !strchr(error.text, '\n'));
    }
    free(path);
    close(file);
    yk_bytes_free(&text);
    return 0;
}
