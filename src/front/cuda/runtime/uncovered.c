/* Every function of the toolkit's library that this one does not define, so that a program which
 * refers to one still starts, and one which calls it is told. The build lists them all in
 * `functions.def`. */
#include "front/cuda/runtime/refusal.h"

#define FUNCTION(name)                                                                             \
    __attribute__((weak, visibility("default"))) void name(void)                                   \
    {                                                                                              \
        yk_cuda_refuse("this program calls %s, which Yoke's CUDA runtime does not cover", #name);  \
    }

#include "functions.def"
