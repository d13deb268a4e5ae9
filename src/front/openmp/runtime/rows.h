/* Arrays of pointers, such as `double **`. A table and all that it leads to are packed into one
 * array for a loop. There an entry holds the distance from itself to its row, or 0 for null. */
#ifndef YK_FRONT_OPENMP_ROWS_H
#define YK_FRONT_OPENMP_ROWS_H

#include "front/openmp/runtime/launch.h"

struct yk_packs;

/* Gives the launch arguments that point to the packs. Returns NULL if it has no table, or else if
 * the launch has got a refusal. */
struct yk_packs *yk_rows_pack(struct yk_launch *launch);

/* Stores the rows that the loop may have written, if it has run, and frees the packs. */
void yk_rows_unpack(struct yk_packs *packs, bool has_run);

#endif
