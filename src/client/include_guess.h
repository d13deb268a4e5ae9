/* Finds the files that an include could name through macros.
 *
 * Only the driver can expand the macros, since their choice may depend on its own. But a name can
 * only be made of the words in the include and in the macros that those words lead to, so the
 * files and folders whose names are spelled from these words are enough. Most often no macro
 * builds a name out of parts, and then only the names that are written out whole count. */
#ifndef YK_CLIENT_INCLUDE_GUESS_H
#define YK_CLIENT_INCLUDE_GUESS_H

#include "client/include_set.h"

struct yk_include_guess;

struct yk_include_guess *yk_include_guess_create(struct yk_include_set *set);
void yk_include_guess_destroy(struct yk_include_guess *guess);

/* Takes in the units added since the last call, adds the files that can now be spelled, and edits
 * the absolute paths in the macros concerned. Call it again whenever the set has grown. */
void yk_include_guess_extend(struct yk_include_guess *guess);

#endif
