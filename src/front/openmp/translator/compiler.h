/* The host's C compiler, and the files that pass between it and the translator. */
#ifndef YK_FRONT_OPENMP_COMPILER_H
#define YK_FRONT_OPENMP_COMPILER_H

#include "front/openmp/text/command_line.h"

/* The compiler, with the flags that every call of it gets. Empty after an error message. */
struct yk_strings yk_compiler_command(const struct yk_command_line *line);

#define YK_WORDS(...) ((const char *const[]){__VA_ARGS__, NULL})

/* That, then the line's words of these kinds, and then more. */
struct yk_strings yk_compiler_line(const struct yk_strings *compiler,
                                   const struct yk_command_line *line, unsigned kinds,
                                   const char *const *more);

/* Adds what a program needs. Returns false after an error message. */
bool yk_compiler_add_libraries(const struct yk_command_line *line, struct yk_strings *command);

/* Returns its exit status. A signal that would end this process ends the command instead. */
int yk_compiler_run(const struct yk_strings *command, bool hides_messages);

/* With a zero byte after it. Its data is NULL if it is no plain file that can be read. */
struct yk_span yk_compiler_read(const char *path);

/* `mode` is fopen's, and the path "-" is standard output. Returns false after an error message. */
bool yk_compiler_write(const char *path, const char *mode, struct yk_span bytes);

#endif
