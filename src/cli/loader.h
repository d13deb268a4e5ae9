/* Steers the OpenCL loaders: a program sees only Yoke, and a node sees the user's own drivers. */
#ifndef YK_CLI_LOADER_H
#define YK_CLI_LOADER_H

#include "base/status.h"

/* The path of a file that was installed with this program, named from the folder above bin/. */
yk_status yk_loader_find_file(const char *name, const char *cure, char **found,
                              struct yk_error *error);

/* That of Yoke's OpenCL library. */
yk_status yk_loader_find_library(char **library, struct yk_error *error);

/* Has a run's folder offer that library. */
yk_status yk_loader_make_vendors(const char *folder, struct yk_error *error);

/* Sets this process's variables so that loaders find what it offers, and nothing else. */
void yk_loader_redirect(const char *folder);

/* Undoes the yk_loader_redirect of an outer `yoke run`, if there was one. */
void yk_loader_restore(void);

/* Fails if a loader in this process would find no driver but Yoke. Loads none. */
yk_status yk_loader_check_drivers(struct yk_error *error);

#endif
