/* An attached buffer has a home: between records, that replica is the origin of all its bytes, and
 * every other is stale. So a record that uses it at home changes nothing that another node needs to
 * know, and their planners may skip it. */
#ifndef YK_PLAN_ATTACHED_H
#define YK_PLAN_ATTACHED_H

#include "plan/planner.h"

/* After a command has been planned: attaches, sends home what it wrote elsewhere, and forgets the
 * copies that it fetched. */
void yk_attached_keep_promises(struct yk_planner *planner, const struct yk_record *record);

bool yk_attached_is_written(const struct yk_planner *planner, const struct yk_record *record);

/* For a TOUCH that writes: the host's copy may go once the command has ended, so its bytes leave
 * before. Returns the host's instruction that reports it. */
uint64_t yk_attached_send_home(struct yk_planner *planner, const struct yk_record *record,
                               uint64_t touch);

/* A crossing is a copy between attached buffers that are not both at home on the queue's device.
 * It is one transfer from home to home. */
bool yk_attached_is_crossing(const struct yk_planner *planner, const struct yk_record *record);
struct yk_place yk_attached_plan_crossing(struct yk_planner *planner,
                                          const struct yk_record *record);

#endif
