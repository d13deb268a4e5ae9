/* Turns a user's arguments for nvcc into those that make a program for Yoke: one that holds PTX and
 * links Yoke's runtime. */
#ifndef YK_CLI_NVCC_LINE_H
#define YK_CLI_NVCC_LINE_H

#include "base/status.h"

/* Fails if the arguments ask for what Yoke cannot run. `command` begins with `nvcc`; free it with
 * yk_words_free. */
yk_status yk_nvcc_line_make(const char *nvcc, const char *runtime_folder, char **arguments,
                            char ***command, struct yk_error *error);

#endif
