/* Whose code has called. Yoke's own calls come at other times in each copy, and are not agreed. */
#ifndef YK_MIRROR_CALLERS_H
#define YK_MIRROR_CALLERS_H

#include <stdatomic.h>
#include <stdbool.h>
#include <stdint.h>

/* Stands for a caller that is known to be the program. */
#define YK_MIRROR_PROGRAM ((const void *)0)

struct yk_mirror_range {
    _Atomic uintptr_t start, size;
};

/* Of libyoke.so, from its first call. It is never unloaded. */
extern struct yk_mirror_range yk_mirror_client_code;

static inline bool yk_mirror_range_holds(struct yk_mirror_range *range, const void *address)
{
    uintptr_t size = range->size; /* written last, so read first */
    return (uintptr_t)address - range->start < size;
}

void yk_mirror_callers_start(void);
bool yk_mirror_caller_is_program(const void *caller);

#endif
