#include "cli/nvcc_libraries.h"

#include "base/alloc.h"

#include <fnmatch.h>
#include <string.h>

/* Exact enough to spare a user's own libcublas_helpers. */
static const struct {
    const char *pattern, *product;
} refused[] = {
    {"cublas?(Lt)", "cuBLAS"},
    {"nvblas", "cuBLAS"},
    {"cufft?(w|Mp)", "cuFFT"},
    {"curand", "cuRAND"},
    {"cusolver?(Mg|Mp)", "cuSOLVER"},
    {"cusparse?(Lt)", "cuSPARSE"},
    {"cudnn?(_adv*|_cnn*|_engines*|_graph|_heuristic|_ops*)", "cuDNN"},
    {"nccl", "NCCL"},
    {"npp@(c|s|ial|icc|idei|if|ig|im|ist|isu|itc)", "NPP"},
    {"nvrtc?(-builtins)", "NVRTC"},
};

static bool names(const char *word, const char *pattern)
{
    bool is_flag = strncmp(word, "-l", 2) == 0, is_bare = is_flag && word[2] != ':';
    if (*word == '-' && !is_flag)
        return false;
    const char *name = is_bare ? word + 2 : basename(is_flag ? word + 3 : word);
    char *whole =
        yk_format(is_bare ? "%s?(_static*)" : "lib%s?(_static*).@(a|so|so.[0-9]*)", pattern);
    bool matches = fnmatch(whole, name, FNM_EXTMATCH) == 0;
    free(whole);
    return matches;
}

bool yk_nvcc_is_runtime(const char *word)
{
    return names(word, "cudart");
}

const char *yk_nvcc_refused_product(const char *word)
{
    for (size_t i = 0; i < YK_COUNT_OF(refused); i++)
        if (names(word, refused[i].pattern))
            return refused[i].product;
    return NULL;
}
