/* The functions of the expanded text, and the calls among them, with their places in the text. */
#ifndef YK_ANALYSER_OUTLINE_H
#define YK_ANALYSER_OUTLINE_H

#include "analyser/unit.h"

struct yk_function {
    CXCursor first; /* its first declaration */
    bool is_kernel, is_defined, takes_dimension;
    bool needs_whole;   /* a kernel, or one that leads to a kernel or to a stand-in */
    unsigned stand_ins; /* as yk_geometry_find gives them, if it is such a built-in */
};

struct yk_declaration {
    struct yk_function *function;
    CXCursor cursor;
    size_t body; /* where its { is, or SIZE_MAX */
};

struct yk_call {
    struct yk_function *caller, *callee; /* the caller is NULL outside functions */
    size_t name, end;                    /* where the callee is named, and just after the ) */
    bool has_arguments;
    bool computes_dimension; /* it asks a work-item function about one that is no constant */
};

struct yk_outline {
    struct yk_declaration *declarations;
    struct yk_call *calls;
    size_t declaration_count, call_count;
};

/* Returns false if the text has something that the outline would not show. The kernels are those
 * of the job's analysis. The caller frees both arrays. */
bool yk_outline_make(struct yk_job *job, const struct yk_unit *unit, struct yk_outline *outline);

bool yk_outline_points_to_global(CXCursor function, unsigned place);
unsigned yk_outline_count_global_pointers(CXCursor function);

#endif
