#include "engine/engine.h"

#include <assert.h>
#include <string.h>

struct yk_failure {
    uint64_t number;
    yk_status status;
};

void yk_engine_free(struct yk_engine *engine)
{
    yk_table_free(&engine->tasks, free);
    yk_table_free(&engine->failures_by_number, NULL);
    yk_poison_free(&engine->poison);
    free(engine->failures);
}

static void *append_copy(char **end, const void *bytes, size_t size)
{
    void *copy = *end;
    if (size)
        memcpy(copy, bytes, size);
    *end += size;
    return copy;
}

/* One allocation: the task, its edges, then all that its instruction points to. */
static struct yk_task *create_task(const struct yk_instruction *instruction)
{
    const struct yk_launch *launch = &instruction->launch;
    size_t edges = instruction->dependency_count * sizeof(struct yk_task_edge);
    size_t uses = instruction->use_count * sizeof *instruction->uses;
    size_t images = instruction->image_count * sizeof *instruction->images;
    size_t arguments = launch->argument_count * sizeof *launch->arguments;
    struct yk_task *task = yk_alloc(sizeof *task + edges + uses + images + arguments +
                                    launch->values.size + instruction->pattern.size);
    struct yk_instruction *copy = &task->instruction;
    char *end = (char *)(task + 1) + edges;
    *copy = *instruction;
    copy->dependencies = NULL;
    copy->dependency_count = 0;
    copy->uses = append_copy(&end, instruction->uses, uses);
    copy->images = append_copy(&end, instruction->images, images);
    copy->launch.arguments = append_copy(&end, launch->arguments, arguments);
    copy->launch.values.data = append_copy(&end, launch->values.data, launch->values.size);
    copy->pattern.data = append_copy(&end, instruction->pattern.data, instruction->pattern.size);
    return task;
}

static bool share_a_lane(const struct yk_task *a, const struct yk_task *b)
{
    return a->instruction.lane != 0 && a->instruction.lane == b->instruction.lane &&
           a->instruction.device == b->instruction.device;
}

static void link_dependency(struct yk_engine *engine, struct yk_task *task, uint64_t dependency,
                            struct yk_task_edge *edge)
{
    uint64_t number = yk_dependency_number(dependency);
    bool strict = yk_dependency_is_strict(dependency);
    struct yk_task *from = yk_table_find(&engine->tasks, number);
    if (!from) {
        const struct yk_failure *failure = yk_table_find(&engine->failures_by_number, number);
        if (strict && failure)
            task->status = yk_status_first(task->status, failure->status);
        return;
    }
    if (strict)
        task->status = yk_status_first(task->status, from->status);
    bool same_lane = share_a_lane(from, task);
    *edge =
        (struct yk_task_edge){.to = task,
                              .strict = strict,
                              .blocks = !(same_lane && from->is_handed_out && !from->holds_lane)};
    *(from->last_follower ? &from->last_follower->next : &from->first_follower) = edge;
    from->last_follower = edge;
    from->is_awaited |= !same_lane;
    task->blockers += edge->blocks;
    task->open_dependencies++;
}

struct yk_task *yk_engine_submit(struct yk_engine *engine, const struct yk_instruction *instruction)
{
    if (instruction->number <= engine->last_number || !yk_instruction_is_well_formed(instruction))
        return NULL;
    engine->last_number = instruction->number;
    struct yk_task *task = create_task(instruction);
    struct yk_task_edge *edges = (struct yk_task_edge *)(task + 1);
    for (uint32_t i = 0; i < instruction->dependency_count; i++)
        link_dependency(engine, task, instruction->dependencies[i], &edges[i]);
    yk_table_insert(&engine->tasks, instruction->number, task);
    if (task->blockers == 0)
        yk_list_append(&engine->ready, &task->in_queue);
    return task;
}

static void unblock(struct yk_engine *engine, struct yk_task_edge *edge)
{
    if (edge->blocks && --edge->to->blockers == 0)
        yk_list_append(&engine->ready, &edge->to->in_queue);
    edge->blocks = false;
}

void yk_engine_cancel(struct yk_task *task, yk_status status)
{
    task->status = yk_status_first(task->status, status);
    for (struct yk_task_edge *edge = task->first_follower; edge; edge = edge->next)
        if (edge->strict)
            edge->to->status = yk_status_first(edge->to->status, task->status);
}

/* A kernel that ran on poisoned bytes might crash or never end. But what is ahead of it in its lane
 * may yet overwrite them, so then it waits for that. */
static bool judge_inputs(const struct yk_engine *engine, struct yk_task *task)
{
    if (task->status != YK_OK || !yk_poison_taints(&engine->poison, &task->instruction))
        return true;
    task->awaits_lane = task->open_dependencies > 0;
    if (task->awaits_lane)
        return false;
    task->inputs_poisoned = true;
    task->status = YK_ERR_POISONED;
    return true;
}

struct yk_task *yk_engine_next(struct yk_engine *engine)
{
    struct yk_task *task;
    while ((task = yk_task_of(yk_list_pop(&engine->ready))) && !judge_inputs(engine, task))
        continue;
    if (!task)
        return NULL;
    task->is_handed_out = true;
    task->holds_lane = task->status != YK_OK;
    for (struct yk_task_edge *edge = task->first_follower; edge; edge = edge->next)
        if (share_a_lane(task, edge->to) && !task->holds_lane)
            unblock(engine, edge);
    if (task->status != YK_OK)
        yk_engine_cancel(task, task->status);
    return task;
}

static void remember_failure(struct yk_engine *engine, uint64_t number, yk_status status)
{
    if (!engine->failures)
        engine->failures = yk_alloc_array(YK_ENGINE_REMEMBERED_FAILURES, sizeof *engine->failures);
    struct yk_failure *slot =
        &engine->failures[engine->failure_count++ % YK_ENGINE_REMEMBERED_FAILURES];
    yk_table_remove(&engine->failures_by_number, slot->number);
    *slot = (struct yk_failure){number, status};
    yk_table_insert(&engine->failures_by_number, number, slot);
}

yk_status yk_engine_complete(struct yk_engine *engine, struct yk_task *task, yk_status status,
                             bool started)
{
    const struct yk_instruction *instruction = &task->instruction;
    assert(task->is_handed_out);
    status = yk_status_first(task->status, status);
    if (status == YK_OK && yk_poison_taints(&engine->poison, instruction)) {
        task->inputs_poisoned = true;
        status = YK_ERR_POISONED;
    }
    yk_poison_note(&engine->poison, instruction, status, started || task->inputs_poisoned);
    if (status != YK_OK) {
        yk_engine_cancel(task, status);
        remember_failure(engine, instruction->number, status);
    }
    for (struct yk_task_edge *edge = task->first_follower; edge; edge = edge->next) {
        unblock(engine, edge);
        if (--edge->to->open_dependencies == 0 && edge->to->awaits_lane)
            yk_list_append(&engine->ready, &edge->to->in_queue);
    }
    yk_table_remove(&engine->tasks, instruction->number);
    free(task);
    return status;
}
