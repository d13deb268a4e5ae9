/* A lane is one in-order queue of a driver. Fences cost time in drivers, so a task gets one only if
 * somebody is likely to wait for it; the others end with the next fence behind them. */
#include "node/session.h"

#include "base/clock.h"

#include <string.h>

enum {
    /* Drivers block the caller when their queue is full, which would stop the whole node. */
    MAX_IN_DRIVER = 256,
    MAX_PER_FENCE = 64,
    /* Each device's copies go through two more lanes, which the planner does not know of. */
    UPLOAD_LANE = YK_LAST_LANE + 1,
    DOWNLOAD_LANE,
    LANE_KEYS,
    CLOCKED = YK_TIMED | YK_TRACED,
};

/* Tasks, or one copy, that end together. */
struct batch {
    struct yk_list_node in_lane;
    struct yk_fence fence; /* none if they end as soon as the batches before them have */
    size_t task_count, printer_count;
    struct yk_copy *copy;
    yk_status status;
    bool wakes, may_print;
};

struct lane {
    struct yk_list_node in_busy;
    bool is_busy;
    struct yk_device *device;
    uint32_t number;
    struct yk_list backlog, issued, batches;
    size_t issued_count, task_count;
    struct batch open; /* the issued tasks behind the last batch */
    bool open_has_work;
    uint64_t free_at; /* when the latest task whose times are known ended */
};

static struct lane *lane_of(struct yk_list_node *node)
{
    return YK_CONTAINER_OF(node, struct lane, in_busy);
}

static struct batch *oldest_batch(const struct lane *lane)
{
    return lane->batches.first ? YK_CONTAINER_OF(lane->batches.first, struct batch, in_lane) : NULL;
}

static struct lane *find_lane(struct yk_session *session, uint32_t device, uint32_t number)
{
    uint64_t key = (uint64_t)device * LANE_KEYS + number;
    struct lane *lane = yk_table_find(&session->lanes, key);
    if (!lane) {
        lane = yk_alloc(sizeof *lane);
        lane->device = session->devices[device];
        lane->number = number;
        yk_table_insert(&session->lanes, key, lane);
    }
    return lane;
}

size_t yk_lanes_count(struct yk_session *session, const struct yk_instruction *task, int change)
{
    if (task->lane == 0)
        return 0;
    return find_lane(session, task->device, task->lane)->task_count += (size_t)change;
}

static struct lane *busy_lane(struct yk_session *session, uint32_t device, uint32_t number)
{
    struct lane *lane = find_lane(session, device, number);
    if (!lane->is_busy)
        yk_list_append(&session->busy_lanes, &lane->in_busy);
    lane->is_busy = true;
    return lane;
}

void yk_lanes_add(struct yk_session *session, struct yk_task *task)
{
    struct lane *lane = busy_lane(session, task->instruction.device, task->instruction.lane);
    yk_list_append(&lane->backlog, &task->in_queue);
}

void yk_lanes_begin_copy(struct yk_session *session, struct yk_copy *copy)
{
    struct lane *lane =
        busy_lane(session, copy->transfer->device,
                  copy->transfer->operation == YK_OP_RECEIVE ? UPLOAD_LANE : DOWNLOAD_LANE);
    struct batch *batch = yk_alloc(sizeof *batch);
    batch->copy = copy;
    batch->status = yk_device_begin_copy(lane->device, copy, &batch->fence);
    yk_list_append(&lane->batches, &batch->in_lane);
}

/* `fence` is that of the newest task, if it has one. */
static void close_batch(struct lane *lane, struct yk_fence fence)
{
    struct batch *batch = yk_alloc(sizeof *batch);
    *batch = lane->open;
    batch->fence = fence;
    if (!fence.last && lane->open_has_work) {
        struct yk_instruction marker = {.operation = YK_OP_JOIN, .lane = lane->number};
        batch->status = yk_device_enqueue(lane->device, &marker, NULL, &batch->fence);
        /* Without a fence, only this keeps memory from being freed under a running kernel. */
        if (batch->status != YK_OK)
            yk_device_finish(lane->device, lane->number);
    }
    yk_list_append(&lane->batches, &batch->in_lane);
    lane->open = (struct batch){0};
    lane->open_has_work = false;
}

static bool needs_fence(const struct lane *lane, const struct yk_task *task)
{
    const struct yk_task *next = yk_task_of(lane->backlog.first);
    return task->is_awaited || (task->instruction.flags & (YK_OBSERVED | CLOCKED)) || !next ||
           next->instruction.operation == YK_OP_JOIN || lane->open.task_count == MAX_PER_FENCE ||
           lane->issued_count == MAX_IN_DRIVER;
}

/* A task that reaches the driver gets a start time, which also records that it did. Returns false
 * if the task must wait. */
static bool issue_next(struct yk_session *session, struct lane *lane)
{
    struct yk_task *task = yk_task_of(lane->backlog.first);
    const struct yk_instruction *instruction = &task->instruction;
    const struct yk_program *program =
        instruction->operation == YK_OP_LAUNCH
            ? yk_table_find(&session->programs, instruction->launch.build)
            : NULL;
    task->status = yk_status_first(task->status, session->end);
    if (task->status != YK_OK) {
        yk_output_forget(&session->worker->output, session); /* it may have waited for a turn */
    } else if (program && program->printing == YK_PRINTS_LIKELY) {
        if (!yk_output_hold(&session->worker->output, session))
            return false;
        lane->open.printer_count++;
    }
    yk_list_pop(&lane->backlog);
    yk_list_append(&lane->issued, &task->in_queue);
    lane->issued_count++;
    lane->open.task_count++;
    bool closes = needs_fence(lane, task);
    /* A GPU starts sooner on a kernel that has no event, and a marker behind it costs less. */
    bool own_fence = closes && (lane->backlog.first || (instruction->flags & CLOCKED) ||
                                yk_device_is_cpu(lane->device));
    struct yk_fence fence = {0};
    if (task->status == YK_OK && instruction->operation != YK_OP_JOIN) {
        uint64_t now = instruction->flags & CLOCKED ? yk_clock_now() : 1;
        task->status =
            yk_device_enqueue(lane->device, instruction, program ? program->artefact : NULL,
                              own_fence ? &fence : NULL);
        if (task->status == YK_OK || task->status == YK_ERR_POISONED) {
            task->start_time = now;
            lane->open_has_work = true;
            lane->open.may_print |= program && program->printing != YK_PRINTS_HARDLY;
        }
    }
    if (task->status != YK_OK)
        yk_engine_cancel(task, task->status);
    if (closes)
        close_batch(lane, fence);
    return true;
}

bool yk_lanes_issue(struct yk_session *session)
{
    bool moved = false;
    YK_LIST_EACH (node, &session->busy_lanes) {
        struct lane *lane = lane_of(node);
        if (!lane->backlog.first || lane->issued_count == MAX_IN_DRIVER)
            continue;
        if (!issue_next(session, lane))
            continue;
        while (lane->backlog.first && lane->issued_count < MAX_IN_DRIVER &&
               issue_next(session, lane))
            continue;
        if (lane->open.task_count > 0)
            close_batch(lane, (struct yk_fence){0});
        yk_device_flush(lane->device, lane->number);
        moved = true;
    }
    return moved;
}

static void end_tasks(struct yk_session *session, struct lane *lane, const struct batch *batch)
{
    session->may_have_printed |= batch->may_print;
    for (size_t i = 0; i < batch->task_count; i++) {
        struct yk_task *task = yk_task_of(yk_list_pop(&lane->issued));
        bool started = task->start_time != 0;
        uint64_t start, end;
        if (started && (task->instruction.flags & CLOCKED) && batch->fence.last &&
            yk_fence_times(&batch->fence, &start, &end)) {
            /* The driver counts from a moment within the enqueue, so its times come out early. */
            task->start_time = YK_MAX(task->start_time + start, lane->free_at);
            task->end_time = lane->free_at = task->start_time + (end - start);
        }
        lane->issued_count--;
        yk_tasks_complete(session, task, started ? batch->status : YK_OK, started);
    }
    yk_output_release(&session->worker->output, batch->printer_count);
}

/* A stream sends a failed piece too, and its stage may hold what the driver's last user left. */
static void end_copy(struct yk_copy *copy, yk_status status)
{
    if (status != YK_OK && copy->transfer->operation == YK_OP_SEND)
        memset(copy->bytes, 0, copy->size);
    copy->status = status;
    copy->ended = true;
}

static bool end_oldest_batch(struct yk_session *session, struct lane *lane)
{
    struct batch *batch = oldest_batch(lane);
    if (!batch || (batch->fence.last && !yk_fence_has_ended(&batch->fence, &batch->status)))
        return false;
    yk_list_remove(&lane->batches, &batch->in_lane);
    end_tasks(session, lane, batch);
    if (batch->copy)
        end_copy(batch->copy, batch->status);
    yk_list_append(&session->spent_batches, &batch->in_lane);
    return true;
}

/* Releasing a fence takes a while, so it waits until the news of its end has gone out. */
static void release_spent(struct yk_session *session)
{
    for (struct yk_list_node *node; (node = yk_list_pop(&session->spent_batches));) {
        struct batch *batch = YK_CONTAINER_OF(node, struct batch, in_lane);
        yk_fence_release(&batch->fence);
        free(batch);
    }
}

bool yk_lanes_poll(struct yk_session *session)
{
    bool moved = false;
    release_spent(session);
    for (struct yk_list_node *node = session->busy_lanes.first, *next; node; node = next) {
        struct lane *lane = lane_of(node);
        next = node->next;
        while (end_oldest_batch(session, lane))
            moved = true;
        if (lane->batches.first || lane->backlog.first)
            continue;
        yk_list_remove(&session->busy_lanes, node);
        lane->is_busy = false;
    }
    return moved;
}

bool yk_lanes_are_busy(const struct yk_session *session, bool on_cpu)
{
    YK_LIST_EACH (node, &session->busy_lanes)
        if (yk_device_is_cpu(lane_of(node)->device) == on_cpu)
            return true;
    return false;
}

bool yk_lanes_arm(struct yk_session *session)
{
    bool armed = true;
    YK_LIST_EACH (node, &session->busy_lanes) {
        struct batch *batch = oldest_batch(lane_of(node));
        if (batch && batch->fence.last && !batch->wakes)
            batch->wakes = yk_fence_wake(&batch->fence, &session->worker->waker);
        armed &= batch && batch->wakes;
    }
    return armed;
}

void yk_lanes_free(struct yk_session *session)
{
    release_spent(session);
    yk_table_free(&session->lanes, free);
}
