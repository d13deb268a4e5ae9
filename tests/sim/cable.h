/* Links in memory, which are small and slow, and take and give only part of what they could. */
#ifndef YK_SIM_CABLE_H
#define YK_SIM_CABLE_H

#include "base/list.h"
#include "net/link.h"
#include "sim/world.h"

/* Makes the two ends of a link, each of which wakes its owner when armed. `cables` keeps the memory
 * of both, closed or not, until it is freed. */
void sim_cable_lay(struct yk_list *cables, size_t most_capacity, struct sim_actor *const owners[2],
                   struct yk_link *links[2]);
/* From now on it carries nothing, not even the news that an end has closed. */
void sim_cable_cut(struct yk_link *link);
void sim_cables_free(struct yk_list *cables);

#endif
