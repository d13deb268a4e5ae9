/* Whole files of Yoke's own, which need no message. */
#ifndef YK_BASE_FILE_H
#define YK_BASE_FILE_H

#include "base/arena.h"

#include <stdbool.h>

/* Sets errno if it fails. */
bool yk_file_write(const char *path, struct yk_span bytes);

/* With a zero byte after it. Empty if it cannot be read. */
struct yk_span yk_file_read(const char *path, struct yk_arena *arena);

#endif
