#include "cli/command.h"

#include "net/key.h"

#include <stdlib.h>

static int keygen(struct yk_options *options, char **operands)
{
    (void)options;
    if (!operands[0] || !*operands[0] || operands[1])
        return yk_command_fail(YK_EXIT_USAGE,
                               "keygen writes one file; name it, as in 'yoke keygen cluster.key'");
    struct yk_key key;
    struct yk_error error;
    if (yk_key_generate(operands[0], &key, &error) != YK_OK)
        return yk_command_fail(YK_EXIT_FAILURE, "%s", error.text);
    return EXIT_SUCCESS;
}

const struct yk_command yk_command_keygen = {
    .name = "keygen",
    .summary = "Make a key for standing nodes",
    .operands = " FILE",
    .description = "Writes a new random key to FILE, which must not exist and which only you can\n"
                   "read. Copy it to every node and client. Whoever holds it can run code on the\n"
                   "nodes.",
    .main = keygen,
};
