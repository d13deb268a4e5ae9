/* The sums and copies of collectives. On a CPU the worker does them itself: the bytes have just
 * come through its cache, and a driver would take longer to wake than the work does. */
#include "node/session.h"

#include "base/clock.h"

/* Links are served again after this much. */
enum { STEP_BYTES = 512 * 1024 };

void yk_combines_add(struct yk_session *session, struct yk_task *task)
{
    struct yk_instruction *instruction = &task->instruction;
    if (yk_device_computes_here(session->devices[instruction->device])) {
        yk_list_append(&session->combines, &task->in_queue);
        return;
    }
    instruction->lane = instruction->flags & YK_TRACED ? YK_COMBINE_LANE : YK_LAST_LANE;
    yk_lanes_count(session, instruction, 1);
    yk_lanes_add(session, task);
}

bool yk_combines_step(struct yk_session *session)
{
    struct yk_task *task = yk_task_of(session->combines.first);
    if (!task)
        return false;
    const struct yk_instruction *instruction = &task->instruction;
    uint64_t left = instruction->uses->region.width - task->position,
             size = YK_MIN(left, STEP_BYTES);
    if (task->position == 0 && (instruction->flags & YK_TRACED))
        task->start_time = yk_clock_now();
    yk_device_combine_here(session->devices[instruction->device], instruction, task->position,
                           size);
    task->position += size;
    if (size == left) {
        yk_list_pop(&session->combines);
        yk_tasks_complete(session, task, YK_OK, true);
    }
    return true;
}
