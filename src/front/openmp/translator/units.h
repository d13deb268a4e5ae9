/* The files of one command: its sources, and the objects that `yoke cc -c` has made of others. */
#ifndef YK_FRONT_OPENMP_UNITS_H
#define YK_FRONT_OPENMP_UNITS_H

#include "front/openmp/translator/tree.h"

struct yk_job {
    struct yk_command_line line;
    struct yk_strings compiler;
    struct yk_unit *units; /* in the order of their words */
    char *folder;
};

/* Returns false if a source cannot be preprocessed, for a reason that the compiler will give when
 * it is asked again. */
bool yk_units_read(struct yk_job *job);

/* Whether any has a loop that is yet to be translated. */
bool yk_units_have_work(const struct yk_job *job);

/* Returns false after an error message. */
bool yk_units_translate(struct yk_job *job);

/* A temporary file with the source's own name, from which the compiler makes its outputs' names. */
const char *yk_unit_temporary(const struct yk_job *job, const struct yk_unit *unit,
                              const char *ending);

/* Where the command writes what it makes of the unit. */
const char *yk_unit_output(const struct yk_job *job, const struct yk_unit *unit,
                           const char *ending);

/* Adds the trailers to the objects that the command has made. Returns false after a message. */
bool yk_units_seal_objects(const struct yk_job *job);

#endif
