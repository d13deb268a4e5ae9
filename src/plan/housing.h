/* Keeps each member of the spanning device within its memory. While all the program's buffers would
 * fit a member, it holds whole buffers. Otherwise it holds a window of each, which its node takes
 * for a buffer of its own, and what was needed longest ago makes way. Bytes that only it had go to
 * the host's store. */
#ifndef YK_PLAN_HOUSING_H
#define YK_PLAN_HOUSING_H

#include "plan/planner.h"

/* Windows begin at multiples of this, which suits every driver's sub-buffers. */
enum { YK_WINDOW_ALIGNMENT = 4096 };

/* NULL if the memory is no member's. */
struct yk_shelf *yk_housing_shelf(const struct yk_planner *planner, struct yk_memory memory);

/* Whether the shelf holds windows of a buffer of this size. */
static inline bool yk_housing_is_tight(const struct yk_planner *planner,
                                       const struct yk_shelf *shelf, uint64_t size)
{
    return planner->declared_bytes > shelf->room.limit || size > shelf->largest;
}

/* What one memory would have to hold at once for the record, if that is too much. */
struct yk_shortfall yk_housing_shortfall(const struct yk_planner *planner,
                                         const struct yk_record *record);

/* Gives each memory of the record windows that hold its uses. */
void yk_housing_provide(struct yk_planner *planner, const struct yk_record *record);

#endif
