/* The first byte picks the scope. The rest is words, each ended by a zero byte: variables if they
 * begin with YOKE_, and otherwise arguments. */
#include "base/alloc.h"
#include "base/options.h"

#include <string.h>

enum { MAX_ARGUMENTS = 32 };

static void require(bool condition)
{
    if (!condition)
        abort();
}

/* Whatever a run accepts, its program must read back unchanged. */
static void check_export(const struct yk_options *options)
{
    struct yk_options client;
    yk_options_export(options);
    require(yk_options_from_environment(&client, NULL) == YK_OK);
    require(client.node_count == options->node_count);
    require(client.node_timeout_ms == options->node_timeout_ms);
    require(client.memory_limit == options->memory_limit);
    for (size_t i = 0; i < client.node_count; i++) {
        require(strcmp(client.nodes[i], options->nodes[i]) == 0);
        require(yk_options_devices_of(&client, i) == yk_options_devices_of(options, i));
        require(yk_options_transport_of(&client, i) == yk_options_transport_of(options, i));
    }
    yk_options_free(&client);
}

int LLVMFuzzerTestOneInput(const uint8_t *data, size_t size)
{
    static const enum yk_scope scopes[] = {YK_SCOPE_RUN, YK_SCOPE_SERVE, YK_SCOPE_CLIENT,
                                           YK_SCOPE_STATUS};
    if (size == 0)
        return 0;
    enum yk_scope scope = scopes[data[0] % YK_COUNT_OF(scopes)];
    char *words = yk_duplicate(data, size), *arguments[MAX_ARGUMENTS + 1] = {0}, **rest;
    size_t count = 0;
    clearenv();
    setenv("YOKE_CONFIG", "/dev/null", 1);
    for (char *word = words + 1; word < words + size; word += strlen(word) + 1) {
        /* These would open whatever path came next. Their files have targets of their own. */
        if (strcasestr(word, "config") || strcasestr(word, "hostfile"))
            continue;
        if (strncmp(word, "YOKE_", 5) == 0)
            putenv(word);
        else if (count < MAX_ARGUMENTS)
            arguments[count++] = word;
    }

    struct yk_options options;
    struct yk_error error = {""};
    if (yk_options_from_arguments(scope, arguments, &options, &rest, &error) == YK_OK) {
        require(rest >= arguments && rest <= arguments + count);
        if (scope == YK_SCOPE_RUN && !options.wants_help && !options.wants_version) {
            require(!!options.node_count + !!options.local_count + !!options.host_count == 1);
            check_export(&options);
        }
        yk_options_free(&options);
    } else {
        require(strstr(error.text, "; ") && !strchr(error.text, '\n'));
    }
    clearenv();
    free(words);
    return 0;
}
