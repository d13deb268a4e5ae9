/* Plans a command whose parts run in several memories. */
#ifndef YK_PLAN_PARTS_H
#define YK_PLAN_PARTS_H

#include "plan/planner.h"

struct yk_place yk_parts_plan(struct yk_planner *planner, const struct yk_record *record);

/* Whether this use of parts[index] is also its neighbour's, so that runs of it with this many bytes
 * come from the part before, where there is one, and not from their origin. */
enum { YK_SMALLEST_PASSED = 512 << 10 };
bool yk_parts_is_passed(const struct yk_record *parts, uint32_t count, uint32_t index,
                        const struct yk_use *use);

#endif
