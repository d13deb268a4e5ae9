/* Queues and launches on the spanning device. Every call needs the lock. */
#ifndef YK_ICD_SPREAD_H
#define YK_ICD_SPREAD_H

#include "icd/api.h"

/* A lane on each member, for a queue of the spanning device. */
void yk_spread_take_lanes(cl_command_queue queue);
void yk_spread_give_lanes(cl_command_queue queue);

/* What a launch needs to be divided or narrowed, which lasts as long as the part's build; NULL if
 * it is to run as it is. The first call for a kernel waits for the analysis. */
struct yk_recipe *yk_spread_recipe(cl_kernel kernel, const struct yk_kernel_part *part);

#endif
