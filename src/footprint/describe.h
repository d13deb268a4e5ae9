/* A footprint in words, for `yoke analyze`. */
#ifndef YK_FOOTPRINT_DESCRIBE_H
#define YK_FOOTPRINT_DESCRIBE_H

#include "base/arena.h"
#include "footprint/footprint.h"

enum yk_precision {
    YK_PRECISION_EXACT,   /* every address and guard follows from the launch alone */
    YK_PRECISION_BOUNDED, /* data decide which accesses happen, within bounds that are known */
    YK_PRECISION_UNKNOWN, /* some access may be anywhere in the buffer */
};

enum yk_pattern_kind { YK_PATTERN_READ, YK_PATTERN_MAY_WRITE, YK_PATTERN_MUST_WRITE };

struct yk_pattern {
    enum yk_pattern_kind kind;
    enum yk_precision precision;
    uint32_t line;    /* of its first access; 0 if unknown */
    const char *text; /* one line, such as "4 bytes at 4 * global_id(0) if global_id(0) < n" */
};

/* A parameter that points to global or constant memory. With no pattern, it is not touched. */
struct yk_pointer_description {
    uint32_t argument;
    const char *name;
    enum yk_precision precision; /* the worst of its patterns */
    uint32_t pattern_count;
    struct yk_pattern *patterns;
};

struct yk_description {
    enum yk_precision precision; /* the worst of its pointers */
    uint32_t obstacle_line;      /* of the footprint's obstacle; 0 if it has none */
    uint32_t pointer_count;
    struct yk_pointer_description *pointers;
};

/* What it points to lies in the arena or in the footprint. */
struct yk_description yk_footprint_describe(const struct yk_footprint *footprint,
                                            struct yk_arena *arena);

const char *yk_precision_name(enum yk_precision precision);  /* "exact", "bounded", "unknown" */
const char *yk_pattern_kind_name(enum yk_pattern_kind kind); /* "read", "may-write", "must-write" */

#endif
