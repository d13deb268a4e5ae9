/* NVIDIA's libraries, as the words of a link name them: -lNAME, -l:FILE or a file's path. */
#ifndef YK_CLI_NVCC_LIBRARIES_H
#define YK_CLI_NVCC_LIBRARIES_H

#include <stdbool.h>

/* Whether it is the CUDA runtime, static or shared. */
bool yk_nvcc_is_runtime(const char *word);

/* The product's name, such as "cuBLAS", if it is one that cannot run on Yoke; or NULL. */
const char *yk_nvcc_refused_product(const char *word);

#endif
