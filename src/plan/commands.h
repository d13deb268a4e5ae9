/* The steps that planning a command in one place and planning it in parts have in common. */
#ifndef YK_PLAN_COMMANDS_H
#define YK_PLAN_COMMANDS_H

#include "plan/planner.h"

static inline uint32_t yk_commands_reporting_flags(const struct yk_record *record)
{
    return YK_REPORTS | (record->flags & (YK_OBSERVED | YK_TIMED));
}

/* The instruction for a record that works on its device, without its flags and uses. */
struct yk_instruction yk_commands_work_of(const struct yk_record *record);

uint64_t yk_commands_emit_turn(struct yk_planner *planner, const struct yk_record *record);
void yk_commands_send_user_memory(const struct yk_record *part, uint64_t turn,
                                  struct yk_dependencies *before_receive,
                                  struct yk_instruction *receive);
struct yk_point yk_commands_stand_in(struct yk_planner *planner, const struct yk_record *record);

#endif
