/* Yoke's replacement for the CUDA runtime, and how a program comes to load it. */
#ifndef YK_CLI_CUDA_RUNTIME_H
#define YK_CLI_CUDA_RUNTIME_H

#include <stdbool.h>

#define YK_CUDA_RUNTIME "libcudart.so.13"
#define YK_CUDA_ABSENCE                                                                            \
    "this Yoke was built without CUDA; install the CUDA 13 toolkit, and build Yoke again"

/* The folder that holds the library, to be freed; or NULL if this Yoke has none. */
char *yk_cuda_runtime_folder(void);

/* Whether the program's own file links it. */
bool yk_cuda_runtime_is_needed(const char *program);

/* Sets this process's variables so that `program` and its descendants load the library. Warns if
 * that is a CUDA program that cannot. */
void yk_cuda_runtime_offer(const char *program);

#endif
