/* A text as libclang has parsed it. */
#ifndef YK_ANALYSER_UNIT_H
#define YK_ANALYSER_UNIT_H

#include "analyser/job.h"

#include <clang-c/Index.h>

struct yk_unit {
    CXTranslationUnit tree;
    CXFile file;
    const char *error; /* the first, as clang would print it; or NULL */
};

/* unit.c. Returns false only for a mishap. */
bool yk_unit_parse(struct yk_job *job, struct yk_span text, struct yk_unit *unit);
/* Where the text has it, also if it is the argument of a macro; SIZE_MAX if it lies elsewhere. */
size_t yk_unit_offset(const struct yk_unit *unit, CXSourceLocation location);
/* Copies the string into the job's arena, and disposes of it. */
const char *yk_unit_keep(struct yk_job *job, CXString string);
/* Asks for the names in the code that clang lacks, or has a value of its own for. */
bool yk_unit_ask_for_macros(struct yk_job *job, const struct yk_unit *unit);

/* doubles.c: asks for cl_khr_fp64 if an integer may depend on it, and fails if that is absent. */
bool yk_doubles_check(struct yk_job *job, const struct yk_unit *unit);

/* divisible.c: sets the analysis's divisible form, unless in doubt. `unit` is the expanded text. */
void yk_divisible_make(struct yk_job *job, const struct yk_unit *unit);

#endif
