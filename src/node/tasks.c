#include "node/session.h"

#include "base/clock.h"

/* A report costs a message and perhaps a wake-up. While a lane has more to do, the program gains
 * nothing from hearing at once, so its reports gather: the longer the more there is, but never for
 * longer than that work must take. The last task of a lane is reported without delay. */
enum { REPORT_DELAY_PER_TASK_NS = 2000, MAX_REPORT_DELAY_NS = 1000 * 1000 };

static bool is_transfer(const struct yk_instruction *instruction)
{
    return instruction->operation == YK_OP_SEND || instruction->operation == YK_OP_RECEIVE;
}

static bool needs_device(const struct yk_instruction *instruction)
{
    return instruction->use_count > 0 || instruction->lane != 0;
}

yk_status yk_tasks_submit(struct yk_session *session, const struct yk_instruction *instruction)
{
    enum yk_operation operation = instruction->operation;
    if (operation == YK_OP_TURN || operation == YK_OP_DISCARD || operation == YK_OP_MERGE ||
        (operation == YK_OP_FILL && instruction->lane == 0) ||
        (needs_device(instruction) && instruction->device >= session->device_count) ||
        instruction->peer > session->node_count || !yk_engine_submit(&session->engine, instruction))
        return YK_ERR_PROTOCOL;
    yk_lanes_count(session, instruction, 1);
    if (is_transfer(instruction))
        yk_peers_need(session, instruction->peer);
    return YK_OK;
}

void yk_tasks_forward_output(struct yk_session *session)
{
    uint8_t text[YK_WIRE_MAX_OUTPUT_BYTES];
    struct yk_output *output = &session->worker->output;
    session->may_have_printed = false;
    for (size_t size; (size = yk_output_take(output, session, text, sizeof text)) > 0;) {
        struct yk_message message = {.type = YK_MESSAGE_OUTPUT, .text = {text, size}};
        yk_session_tell(session, &message);
    }
}

static void count(const struct yk_session *session, const struct yk_instruction *done)
{
    struct yk_seat *seat = session->worker->seat;
    if (done->operation == YK_OP_LAUNCH)
        yk_seat_add(&seat->launches, 1);
    else if (is_transfer(done) && done->use_count > 0 && done->peer != session->greeting.to)
        yk_seat_add(done->operation == YK_OP_SEND ? &seat->bytes_sent : &seat->bytes_received,
                    yk_region_bytes(&done->uses->region));
}

/* It leaves with the next report, or as if it were one: a node that only helps with a collective
 * has none to make. */
static void post_span(struct yk_session *session, const struct yk_task *task)
{
    struct yk_message message = {.type = YK_MESSAGE_SPAN,
                                 .span = yk_task_span(task, yk_clock_now())};
    yk_exchange_post(session->exchange, YK_HOST, &message);
    if (session->report_due == 0)
        session->report_due = yk_clock_now() + MAX_REPORT_DELAY_NS;
}

void yk_tasks_complete(struct yk_session *session, struct yk_task *task, yk_status status,
                       bool started)
{
    uint32_t flags = task->instruction.flags;
    bool is_in_lane = task->instruction.lane != 0;
    struct yk_message message = {.type = YK_MESSAGE_REPORT,
                                 .report = {.record = task->instruction.record}};
    if (flags & YK_TIMED) {
        message.report.end_time = task->end_time ? task->end_time : yk_clock_now();
        message.report.start_time = task->start_time ? task->start_time : message.report.end_time;
    }
    /* What a kernel printed must be out before the program learns that it has ended. */
    if (session->may_have_printed)
        yk_tasks_forward_output(session);
    if (started && status == YK_OK) {
        count(session, &task->instruction);
        if (flags & YK_TRACED)
            post_span(session, task);
    }
    if (task->holds_buffers)
        yk_device_end_uses(session->devices[task->instruction.device], &task->instruction);
    size_t tasks_behind = yk_lanes_count(session, &task->instruction, -1);
    message.report.status = yk_engine_complete(&session->engine, task, status, started);
    if (flags & YK_REPORTS)
        yk_exchange_post(session->exchange, YK_HOST, &message);
    else if (session->report_due == 0 || !is_in_lane)
        return;
    uint64_t due = session->reported_at +
                   YK_MIN(tasks_behind * REPORT_DELAY_PER_TASK_NS, MAX_REPORT_DELAY_NS) + 1;
    if (session->report_due == 0 || due < session->report_due)
        session->report_due = due;
}

void yk_tasks_push_reports(struct yk_session *session, bool only_if_due)
{
    if (session->report_due == 0)
        return;
    uint64_t now = yk_clock_now();
    if (only_if_due && now < session->report_due)
        return;
    yk_exchange_push(session->exchange, YK_HOST);
    session->reported_at = now;
    session->report_due = 0;
}

static void start_transfer(struct yk_session *session, struct yk_task *task)
{
    const struct yk_instruction *instruction = &task->instruction;
    yk_status status = YK_OK;
    if (instruction->use_count > 0 && task->status == YK_OK)
        status = yk_device_open_transfer(session->devices[instruction->device], instruction,
                                         &task->memory);
    if (status != YK_OK)
        yk_engine_cancel(task, status);
    if (instruction->flags & YK_TIMED)
        task->start_time = yk_clock_now();
    yk_exchange_start(session->exchange, task);
}

static yk_status begin_uses(struct yk_device *device, struct yk_task *task)
{
    yk_status status = yk_device_begin_uses(device, &task->instruction);
    task->holds_buffers = status == YK_OK;
    return status;
}

static void start(struct yk_session *session, struct yk_task *task)
{
    const struct yk_instruction *instruction = &task->instruction;
    struct yk_device *device = session->devices[instruction->device];
    enum yk_operation operation = instruction->operation;
    yk_status status = session->end;
    if (status == YK_OK && needs_device(instruction))
        status = yk_device_open(device);
    if (status == YK_OK && operation == YK_OP_ALLOCATE)
        status =
            yk_device_allocate(device, instruction->uses->buffer, instruction->uses->region.width);
    else if (operation == YK_OP_FREE)
        yk_device_free(device, instruction->uses->buffer);
    else if (status == YK_OK && instruction->use_count > 0)
        status = begin_uses(device, task);
    if (status != YK_OK)
        yk_engine_cancel(task, status);

    if (instruction->lane != 0)
        yk_lanes_add(session, task);
    else if (is_transfer(instruction) && session->end == YK_OK)
        start_transfer(session, task);
    else if (operation == YK_OP_COMBINE && task->status == YK_OK)
        yk_combines_add(session, task);
    else
        yk_tasks_complete(session, task, YK_OK, false);
}

bool yk_tasks_start_ready(struct yk_session *session)
{
    bool moved = false;
    for (struct yk_task *task; (task = yk_engine_next(&session->engine)); moved = true)
        start(session, task);
    return moved;
}
