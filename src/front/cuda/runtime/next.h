/* For functions of the C library that this one stands in front of. */
#ifndef YK_CUDA_NEXT_H
#define YK_CUDA_NEXT_H

#include <dlfcn.h>
#include <stdatomic.h>

static inline void *yk_next_function(void *_Atomic *known, const char *name)
{
    if (!atomic_load(known))
        atomic_store(known, dlsym(RTLD_NEXT, name));
    return atomic_load(known);
}

#define YK_NEXT(name)                                                                              \
    __extension__({                                                                                \
        static void *_Atomic known;                                                                \
        (__typeof__(&(name)))yk_next_function(&known, #name);                                      \
    })

#endif
