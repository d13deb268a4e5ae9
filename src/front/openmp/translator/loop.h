/* An OpenMP loop: its form, its kernel, and the host code that launches it. */
#ifndef YK_FRONT_OPENMP_LOOP_H
#define YK_FRONT_OPENMP_LOOP_H

#include "front/openmp/translator/scope.h"

enum { YK_MOST_RANGES = 3, YK_MOST_DIRECTIVES = 8 };

/* Devices do not keep a variable up to this size, so host code can use it freely. */
enum { YK_LARGEST_SMALL_VARIABLE = 4096 };

/* What holds for all files of a command. */
struct yk_translation {
    struct yk_unit *units; /* that are linked together, and so may use one another's functions */
    unsigned names;        /* that have been made */
};

/* Directives that together say one thing, as `target` does above `parallel for`. */
struct yk_construct {
    const struct yk_directive *directives[YK_MOST_DIRECTIVES];
    size_t count;
    unsigned words;
    const struct yk_node *statement;
    int resource; /* from `#pragma yoke` */
};

/* A `for` whose iterations are spread over work-items. */
struct yk_range {
    const struct yk_node *index;                /* a use of its variable */
    const struct yk_node *first, *bound, *step; /* no step means 1 */
    bool descends;                              /* by the step */
    int past_bound;                             /* 1 for <=, and -1 for >= */
};

struct yk_loop {
    struct yk_loop *next;
    struct yk_translation *translation;
    struct yk_construct construct;
    struct yk_range ranges[YK_MOST_RANGES];
    size_t range_count;
    const struct yk_node *body;
    struct yk_sharing *sharings;
    struct yk_kernel kernel;
    struct yk_scope scope;
    const char *name, *source;
};

/* ---- loop.c ---- */

/* Reads its clauses and its `for` statements. Then, as after each step, see `kernel.refusal`. */
struct yk_loop *yk_loop_read(struct yk_translation *translation,
                             const struct yk_construct *construct);

/* The entry for that name, which is made if there is none. */
struct yk_sharing *yk_sharing_of(struct yk_sharing **sharings, const char *name);

/* Refuses a clause that is not known, and notes what the others say of variables. */
void yk_read_clauses(struct yk_kernel *kernel, const struct yk_construct *construct,
                     struct yk_sharing **sharings);

/* Refuses directives in a statement, from an offset on, that a device cannot honour. */
void yk_check_inner_directives(struct yk_kernel *kernel, const struct yk_node *statement,
                               size_t start);

/* The conditions of its `if` clauses, or NULL. */
const char *yk_construct_condition(const struct yk_construct *construct);

/* ---- kernel.c ---- */

/* An argument of the kernel, of which a capture may have none or two. */
struct yk_argument {
    const struct yk_capture *capture;
    const char *role; /* without YOKE_OMP_ */
    bool is_last_value;
};

size_t yk_arguments_of(const struct yk_capture *capture, struct yk_argument arguments[2]);

/* What the device's pointer for it points to. */
CXType yk_capture_element(const struct yk_capture *capture);

void yk_loop_write_kernel(struct yk_loop *loop);

/* ---- calls.c ---- */

/* As a function's parameter. */
const char *yk_declare_capture(struct yk_kernel *kernel, const struct yk_capture *capture);

/* ---- host.c ---- */

/* Has the loop's statement run only if no device has. `condition` may be NULL. */
void yk_host_wrap_loop(const struct yk_loop *loop, const char *condition);

/* Calls, each with a comma after it, that let host code use memory which devices may keep. */
const char *yk_host_gathering(const struct yk_node *code);

/* Code that begins and ends the maps of a construct. Both are empty if it has none. */
struct yk_map_code {
    const char *before, *after;
};

struct yk_map_code yk_host_maps(struct yk_translation *translation,
                                const struct yk_construct *construct);

/* ---- region.c ---- */

/* A `parallel` with loops in it. Returns the reason if it cannot be translated, or else NULL. */
const char *yk_region_translate(struct yk_translation *translation,
                                const struct yk_construct *construct);

/* ---- rewrite.c ---- */

/* The resource that a `#pragma yoke` names, or -1. */
int yk_resource_of(const struct yk_directive *directive);

/* Makes the edits of a file. Returns false after an error message. */
bool yk_rewrite(struct yk_translation *translation, struct yk_unit *unit);

#endif
