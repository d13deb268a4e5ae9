/* The host's C compiler, and the files that pass between it and the translator. */
#ifndef YK_FRONT_OPENMP_COMPILER_H
#define YK_FRONT_OPENMP_COMPILER_H

#include "front/openmp/text/command_line.h"

/* The compiler, with the flags that every call of it gets. Empty after an error message. */
struct yk_strings yk_compiler_command(const struct yk_command_line *line);

/* Adds what a program needs. Returns false after an error message. */
bool yk_compiler_add_libraries(const struct yk_command_line *line, struct yk_strings *command);

/* Returns its exit status. A signal that would end this process ends the command instead. */
int yk_compiler_run(const struct yk_strings *command, bool hides_messages);

/* These give NULL or false after an error message. The path "-" is standard output. */
const char *yk_compiler_read(const char *path);
bool yk_compiler_write(const char *path, const char *text);

#endif
