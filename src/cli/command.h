/* The commands of `yoke`. */
#ifndef YK_CLI_COMMAND_H
#define YK_CLI_COMMAND_H

#include "base/options.h"

enum {
    YK_EXIT_FAILURE = 1,
    YK_EXIT_USAGE = 2,
    YK_EXIT_SILENT_NODE = 69,   /* EX_UNAVAILABLE */
    YK_EXIT_COPIES_DIFFER = 70, /* EX_SOFTWARE */
};

struct yk_command {
    const char *name;
    const char *summary;     /* one line; NULL hides the command */
    const char *operands;    /* as the usage line shows them */
    const char *description; /* for the command's own --help */
    enum yk_scope scope;     /* of its options; 0 if it has none */
    bool reads_own_flags;    /* all but --help and --version reach `main`, with no `options` */

    /* Returns the exit status. `operands` ends with NULL. May change `options`. */
    int (*main)(struct yk_options *options, char **operands);

    /* Returns the exit status if the options are wrong. NULL only prints the error. */
    int (*refuse)(char **arguments, const struct yk_error *error);
};

extern const struct yk_command yk_command_run, yk_command_tune, yk_command_serve, yk_command_keygen,
    yk_command_devices, yk_command_print_devices, yk_command_status, yk_command_doctor,
    yk_command_examine, yk_command_analyze, yk_command_cc, yk_command_nvcc, yk_command_synth;

/* Writes one line to standard error, whatever the user's text in it holds, and returns `status`. */
int yk_command_fail(int status, const char *format, ...) __attribute__((format(printf, 2, 3)));

#endif
