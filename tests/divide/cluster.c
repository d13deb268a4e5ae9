/* Carries out the instructions of every node, and checks that each stays within its memory. */
#include "divide/rig.h"

#include "footprint/analysis.h"
#include "model/merge.h"

#include <string.h>

struct block {
    uint64_t size;
    uint8_t bytes[];
};

static struct rig_job *job_of(struct rig *rig, const struct yk_task *task)
{
    return (struct rig_job *)yk_log_find(&rig->log, task->instruction.record);
}

void rig_submit(void *owner, uint32_t node, const struct yk_instruction *instruction)
{
    struct rig *rig = owner;
    assert_non_null(yk_engine_submit(&rig->nodes[node].engine, instruction));
}

static uint8_t *bytes_of(struct rig *rig, uint32_t node, const struct yk_task *task, uint64_t index)
{
    const struct yk_use *use = &task->instruction.uses[index];
    if (use->buffer == YK_USER_MEMORY)
        return job_of(rig, task)->user_memory;
    struct block *block = yk_table_find(&rig->nodes[node].memory, use->buffer);
    assert_non_null(block);
    assert_true(yk_region_fits(&use->region, block->size));
    return block->bytes;
}

static void move(const struct yk_region *from, const uint8_t *source, const struct yk_region *to,
                 uint8_t *target)
{
    uint64_t size = yk_region_bytes(from);
    uint8_t *packed = yk_alloc(size);
    assert_int_equal(size, yk_region_bytes(to));
    yk_region_pack(from, source, 0, packed, size);
    yk_region_unpack(to, target, 0, packed, size);
    free(packed);
}

static uint64_t draw_duration(struct rig *rig, uint32_t node, const struct yk_launch *it)
{
    uint64_t first = YK_MAX(it->offset[0], rig->dear_first);
    uint64_t end = YK_MIN(it->offset[0] + it->global[0], rig->dear_end);
    uint64_t items = it->global[0] + (first < end ? (end - first) * rig->surcharge : 0);
    uint64_t time = items * rig->formulas[it->kernel].work * 1000 / rig->speeds[node - 1];
    return rig->jitter ? time + time * rig_random(rig, rig->jitter + 1) / 100 : time;
}

static void launch(struct rig *rig, uint32_t node, const struct yk_task *task)
{
    const struct yk_launch *it = &task->instruction.launch;
    struct window windows[2];
    for (size_t i = 0; i < 2; i++) {
        const struct yk_region *view = &task->instruction.uses[it->arguments[i].number].region;
        uint64_t base = 0;
        if (it->argument_count > 2)
            memcpy(&base, it->values.data + sizeof(struct yk_whole) + i * sizeof base, sizeof base);
        assert_int_equal(view->offset % 4096, 0);
        void *cells = bytes_of(rig, node, task, it->arguments[i].number) + view->offset;
        windows[i] = (struct window){cells, base / 4, (base + view->width) / 4};
    }
    kernel_run(it->kernel, windows[0], windows[1], rig->cells, it->offset[0], it->global[0]);
    uint64_t time = rig->has_clock ? rig->nodes[node].duration : draw_duration(rig, node, it);
    job_of(rig, task)->time += time;
    if (job_of(rig, task)->division.times)
        job_of(rig, task)->division.times[node - 1] += time;
    rig->elapsed += time / YK_MAX(1, job_of(rig, task)->command.record.part_count);
}

static void work(struct rig *rig, uint32_t number, const struct yk_task *task)
{
    const struct yk_instruction *it = &task->instruction;
    struct rig_node *node = &rig->nodes[number];
    uint64_t width = it->use_count > 0 ? it->uses->region.width : 0;
    if (it->operation == YK_OP_ALLOCATE) {
        struct block *block = yk_alloc(sizeof *block + width);
        block->size = width;
        yk_table_insert(&node->memory, it->uses->buffer, block);
        node->used += width;
        node->most_used = YK_MAX(node->most_used, node->used);
    } else if (it->operation == YK_OP_FREE) {
        bytes_of(rig, number, task, 0);
        free(yk_table_remove(&node->memory, it->uses->buffer));
        node->used -= width;
    } else if (it->operation == YK_OP_FILL) {
        for (uint64_t i = 0; i < width; i++)
            bytes_of(rig, number, task, 0)[it->uses->region.offset + i] =
                it->pattern.data[i % it->pattern.size];
    } else if (it->operation == YK_OP_DISCARD) {
        memset(bytes_of(rig, number, task, 0), 0, width);
    } else if (it->operation == YK_OP_COPY) {
        move(&it->uses[0].region, bytes_of(rig, number, task, 0), &it->uses[1].region,
             bytes_of(rig, number, task, 1));
    } else if (it->operation == YK_OP_MERGE) {
        rig->merges++;
        yk_merge_copies(bytes_of(rig, number, task, 0) + it->uses->region.offset, width,
                        bytes_of(rig, number, task, 1),
                        it->uses[1].region.width / it->uses->region.width, it->grain);
    } else if (it->operation == YK_OP_LAUNCH) {
        launch(rig, number, task);
    }
}

static void take_out(struct rig *rig, size_t place)
{
    size_t behind = --rig->running_count - place;
    memmove(&rig->running[place], &rig->running[place + 1], behind * sizeof(void *));
    memmove(&rig->running_nodes[place], &rig->running_nodes[place + 1], behind * sizeof(uint32_t));
}

static void complete(struct rig *rig, size_t place, yk_status status)
{
    struct yk_task *task = rig->running[place];
    uint32_t node = rig->running_nodes[place], flags = task->instruction.flags;
    struct rig_job *job = job_of(rig, task);
    take_out(rig, place);
    if ((flags & YK_REPORTS) && job->fails)
        status = YK_ERR_RESOURCES;
    bool started = status == YK_OK && task->status == YK_OK;
    status = yk_engine_complete(&rig->nodes[node].engine, task, status, started);
    if (flags & YK_REPORTS)
        yk_gate_report(&rig->log.gate, &job->command, status);
}

void rig_lose(struct rig *rig, uint32_t node)
{
    rig->nodes[node].is_lost = true;
    for (size_t place = rig->running_count; place-- > 0;)
        if (rig->running_nodes[place] == node)
            take_out(rig, place);
    yk_log_note_loss(&rig->log, node);
    for (uint64_t number = 1; number <= rig->log.last_number; number++) {
        struct yk_command *command = yk_log_find(&rig->log, number);
        if (command && command->place.done.node == node && !command->has_outcome)
            yk_gate_report(&rig->log.gate, command, YK_ERR_LINK);
    }
}

static bool try_transfer(struct rig *rig, size_t send)
{
    const struct yk_task *sender = rig->running[send];
    for (size_t i = 0; i < rig->running_count; i++) {
        const struct yk_task *receiver = rig->running[i];
        uint32_t from = rig->running_nodes[send], to = rig->running_nodes[i];
        if (i == send || receiver->instruction.tag != sender->instruction.tag)
            continue;
        if (sender->instruction.use_count > 0 && sender->status == YK_OK &&
            receiver->status == YK_OK) {
            uint64_t bytes = yk_region_bytes(&sender->instruction.uses->region);
            move(&sender->instruction.uses->region, bytes_of(rig, from, sender, 0),
                 &receiver->instruction.uses->region, bytes_of(rig, to, receiver, 0));
            rig->nodes[from].sent += bytes;
            rig->link_bytes += from == to ? 0 : bytes;
            uint64_t start = rig->elapsed;
            rig->elapsed += bytes * rig->flow_ns_per_kib / 1024;
            yk_crew_note_flow(rig->crew, from, to, bytes, start, rig->elapsed);
        }
        yk_status sent = sender->status;
        complete(rig, YK_MAX(i, send), sent);
        complete(rig, YK_MIN(i, send), sent);
        return true;
    }
    return false;
}

static bool try_task(struct rig *rig, size_t place)
{
    const struct yk_task *task = rig->running[place];
    enum yk_operation operation = task->instruction.operation;
    if ((operation == YK_OP_SEND || operation == YK_OP_RECEIVE) &&
        rig->nodes[task->instruction.peer].is_lost) {
        complete(rig, place, YK_ERR_LINK);
        return true;
    }
    if (operation == YK_OP_SEND)
        return try_transfer(rig, place);
    const struct rig_job *job = job_of(rig, task);
    if (operation == YK_OP_RECEIVE ||
        (operation == YK_OP_TURN && job && job->command.waiting_on > 0))
        return false;
    if (operation == YK_OP_TURN) {
        complete(rig, place, job ? job->command.status : YK_ERR_LINK);
        return true;
    }
    for (size_t i = 0; task->instruction.lane != 0 && i < place; i++)
        if (rig->running_nodes[i] == rig->running_nodes[place] &&
            rig->running[i]->instruction.lane == task->instruction.lane)
            return false;
    struct rig_node *node = &rig->nodes[rig->running_nodes[place]];
    if (rig->has_clock && operation == YK_OP_LAUNCH) {
        if (node->free_at == 0) {
            node->duration =
                draw_duration(rig, rig->running_nodes[place], &task->instruction.launch);
            node->free_at = rig->now + node->duration;
        }
        if (node->free_at > rig->now)
            return false;
        node->free_at = 0;
    }
    if (task->status == YK_OK)
        work(rig, rig->running_nodes[place], task);
    complete(rig, place, YK_OK);
    return true;
}

static bool pass_time(struct rig *rig)
{
    uint64_t next = UINT64_MAX;
    for (uint32_t node = 1; node <= rig->members; node++)
        if (rig->nodes[node].free_at > rig->now)
            next = YK_MIN(next, rig->nodes[node].free_at);
    if (next != UINT64_MAX)
        rig->now = next;
    return next != UINT64_MAX;
}

bool rig_step(struct rig *rig)
{
    yk_log_advance(&rig->log);
    for (uint32_t node = 0; node <= rig->members; node++) {
        for (struct yk_task *task;
             !rig->nodes[node].is_lost && (task = yk_engine_next(&rig->nodes[node].engine));) {
            size_t place = rig->running_count++;
            rig->running = yk_grow(rig->running, &rig->running_capacity, place + 1, sizeof(void *));
            rig->running_nodes =
                yk_grow(rig->running_nodes, &rig->running_nodes_capacity, place + 1, sizeof node);
            rig->running[place] = task;
            rig->running_nodes[place] = node;
        }
    }
    size_t count = rig->running_count, start = count > 0 ? rig_random(rig, count) : 0;
    for (size_t i = 0; i < count; i++)
        if (try_task(rig, (start + i) % count))
            return true;
    return pass_time(rig);
}

void rig_finish(struct rig *rig)
{
    while (rig_step(rig) || yk_log_advance(&rig->log))
        continue;
    assert_int_equal(rig->running_count, 0);
    assert_null(rig->order.open.first);
}
