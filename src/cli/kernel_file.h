/* A file of OpenCL C that a command is given, with its -D and -I. */
#ifndef YK_CLI_KERNEL_FILE_H
#define YK_CLI_KERNEL_FILE_H

#include "base/arena.h"
#include "base/status.h"

#define YK_KERNEL_FILE_HELP                                                                        \
    "  -D NAME[=VALUE]\n"                                                                          \
    "      Define a macro, as the program's build options or its device would.\n"                  \
    "  -I FOLDER\n"                                                                                \
    "      Look for headers in FOLDER too.\n"

struct yk_kernel_file {
    const char *command; /* such as "analyze" */
    /* For the command's own flags. It moves `*at` to the last word that it takes, and leaves any
     * other to yk_kernel_file_take_flag. */
    yk_status (*take_flag)(struct yk_kernel_file *file, char ***at, struct yk_error *error);
    const char *path;
    struct yk_bytes source;  /* starts with the lines that stand for -D, which need no quoting */
    struct yk_bytes folders; /* as build options */
};

yk_status yk_kernel_file_take_arguments(struct yk_kernel_file *file, char **arguments,
                                        struct yk_error *error);
yk_status yk_kernel_file_take_flag(struct yk_kernel_file *file, char ***at, struct yk_error *error);

/* Completes `source`, and sets the build options that go with it. */
yk_status yk_kernel_file_read(struct yk_kernel_file *file, struct yk_arena *arena,
                              const char **options, struct yk_error *error);
void yk_kernel_file_free(struct yk_kernel_file *file);

#endif
