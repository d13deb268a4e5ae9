/* What `yoke analyze` and `yoke doctor` share. */
#ifndef YK_CLI_ANALYZE_H
#define YK_CLI_ANALYZE_H

#include "footprint/analysis.h"
#include "study/inquiry.h"

struct yk_analyzed {
    struct yk_analysis analysis;
    struct yk_macros macros; /* that the program tests or uses, and does not set */
    const char *messages;    /* the compiler's, or "" */
};

/* Analyses the source for no device in particular, and past the cache. A fault of the source is the
 * analysis's failure; any other fails the call. The result lies in the arena. */
yk_status yk_analyze_source(struct yk_span text, const char *options, struct yk_arena *arena,
                            struct yk_analyzed *result, struct yk_error *error);

/* To standard output. */
void yk_analyze_print_text(const struct yk_analyzed *result, struct yk_arena *arena);
void yk_analyze_print_json(const char *path, const struct yk_analyzed *result,
                           struct yk_arena *arena);

#endif
