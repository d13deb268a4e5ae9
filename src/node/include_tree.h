/* A private mirror of a client's headers, for the length of one build. */
#ifndef YK_NODE_INCLUDE_TREE_H
#define YK_NODE_INCLUDE_TREE_H

#include "base/status.h"
#include "model/sources.h"

#include <stdbool.h>

struct yk_include_tree;

/* Mirrors the files below a new temporary folder, and makes the mirror of `folder` the working
 * folder. That belongs to the whole process, so the caller serialises builds. A path that is not
 * absolute, or that would lead out of the mirror, fails with YK_ERR_PROTOCOL. */
yk_status yk_include_tree_enter(const struct yk_sources *sources, struct yk_include_tree **tree,
                                struct yk_error *error);

/* Goes back to the earlier working folder, and removes the mirror. */
void yk_include_tree_leave(struct yk_include_tree *tree);

/* PoCL writes each header of a clCompileProgram to a file of that name, below a folder of its own.
 * Returns whether such a name stays below it. */
bool yk_include_name_is_confined(const char *name);

#endif
