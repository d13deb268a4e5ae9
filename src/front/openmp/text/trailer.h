/* What `yoke cc -c` adds at the end of an object file, so that a loop can be translated when it is
 * linked with the functions that it calls. Linkers pass over it, and any tool that rewrites the
 * object drops it, so it never describes other code than its own.
 *
 * Its strings each end with a zero byte: "pending" or "done", the source's path, its preprocessed
 * text, and the flags. Then come their size in 20 digits, and "yoke-unit-1". */
#ifndef YK_FRONT_OPENMP_TRAILER_H
#define YK_FRONT_OPENMP_TRAILER_H

#include "front/openmp/text/strings.h"

struct yk_trailer {
    bool is_pending; /* a loop calls a function of another file */
    const char *path, *preprocessed;
    struct yk_strings flags;
};

struct yk_span yk_trailer_encode(const struct yk_trailer *trailer);

/* Returns false if the file has none of this version. The strings point into it. */
bool yk_trailer_decode(struct yk_span file, struct yk_trailer *trailer);

#endif
