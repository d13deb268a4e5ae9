/* The sequential model: one copy of each buffer, and one record at a time in log order. It runs a
 * record once that has ended, since what a command does depends on whether it failed. */
#include "sim/session.h"

#include <inttypes.h>
#include <string.h>

void sim_model_note_fate(struct sim_session *session, uint64_t record, yk_status status,
                         bool started)
{
    sim_command_of(yk_log_find(&session->log, record))->fate = status == YK_OK ? SIM_FATE_DONE
                                                               : started       ? SIM_FATE_SPOILT
                                                                               : SIM_FATE_UNTOUCHED;
}

static void compare(const struct sim_command *command, const uint8_t *expected, size_t size)
{
    sim_reach.good_reads++;
    if (memcmp(command->seen, expected, size) == 0)
        return;
    size_t at = 0;
    while (command->seen[at] == expected[at])
        at++;
    sim_fail("record %" PRIu64 " gives %#x at byte %zu, where the model has %#x",
             command->command.record.number, command->seen[at], at, expected[at]);
}

static void check_inputs(const struct sim_command *command)
{
    for (uint32_t i = 0; i < command->command.record.use_count; i++) {
        const struct yk_use *use = &command->uses[i];
        if (use->access == YK_ACCESS_OVERWRITE)
            continue;
        uint8_t *spoilt = sim_gather(&use->region, command->buffers[i]->spoilt);
        bool is_spoilt = memchr(spoilt, true, yk_region_bytes(&use->region)) != NULL;
        free(spoilt);
        if (is_spoilt)
            sim_fail("record %" PRIu64 " succeeds on the bytes of a writer that failed",
                     command->command.record.number);
    }
}

static void mark_outputs(const struct sim_command *command, bool spoilt)
{
    for (uint32_t i = 0; i < command->command.record.use_count; i++)
        if (command->uses[i].access != YK_ACCESS_READ)
            sim_set(&command->uses[i].region, command->buffers[i]->spoilt, spoilt);
}

static void move(const struct yk_region *from, const uint8_t *source, const struct yk_region *to,
                 uint8_t *target)
{
    uint8_t *packed = sim_gather(from, source);
    sim_scatter(to, target, packed);
    free(packed);
}

static void work(struct sim_command *command, enum yk_operation operation)
{
    const struct yk_record *record = &command->command.record;
    struct yk_instruction instruction = {.operation = operation,
                                         .use_count = record->use_count,
                                         .uses = command->uses,
                                         .pattern = record->pattern,
                                         .launch = record->launch};
    uint8_t *bases[SIM_MAX_USES] = {0};
    for (uint32_t i = 0; i < record->use_count; i++)
        bases[i] = command->buffers[i]->model;
    sim_work(&instruction, bases);
}

static void take_effect(struct sim_command *command)
{
    const struct yk_record *record = &command->command.record;
    const struct yk_region *region = &command->uses[0].region;
    struct sim_buffer *buffer = command->buffers[0];
    if (record->kind == YK_RECORD_READ) {
        move(region, buffer->model, &record->user_region, command->block->model);
        compare(command, command->block->model, command->block->size);
    } else if (record->kind == YK_RECORD_WRITE) {
        move(&record->user_region, command->block->model, region, buffer->model);
    } else if (record->kind == YK_RECORD_COPY) {
        work(command, YK_OP_COPY);
    } else if (record->kind == YK_RECORD_FILL) {
        work(command, YK_OP_FILL);
    } else if (record->kind == YK_RECORD_LAUNCH) {
        work(command, YK_OP_LAUNCH);
    } else if (command->is_unmap) {
        sim_scatter(region, buffer->model, command->seen);
    } else if (command->is_map && command->uses[0].access != YK_ACCESS_OVERWRITE) {
        compare(command, buffer->model + region->offset, region->width);
    }
}

static void run_record(struct sim_command *command)
{
    enum yk_record_kind kind = command->command.record.kind;
    enum sim_fate fate = command->is_cancelled ? SIM_FATE_UNTOUCHED : command->fate;
    if (kind == YK_RECORD_FORGET) {
        sim_buffer_free(command->buffers[0]);
    } else if (fate == SIM_FATE_DONE || command->is_unmap) {
        check_inputs(command);
        take_effect(command);
        mark_outputs(command, false);
    } else if (kind == YK_RECORD_READ && !command->is_cancelled) {
        /* A failed read may leave anything behind, and a later write may send that. */
        memcpy(command->block->model, command->seen, command->block->size);
    } else if (fate == SIM_FATE_SPOILT) {
        mark_outputs(command, true);
    }
}

void sim_model_note_end(struct sim_session *session, struct sim_command *command)
{
    if (command->command.record.kind == YK_RECORD_READ)
        command->seen = yk_duplicate(command->block->bytes, command->block->size);
    if (command->is_map)
        command->seen = sim_gather(&command->uses[0].region, command->buffers[0]->host);
    while (session->logged.first) {
        struct sim_command *oldest =
            YK_CONTAINER_OF(session->logged.first, struct sim_command, in_logged);
        if (!oldest->has_ended)
            break;
        yk_list_pop(&session->logged);
        run_record(oldest);
        sim_command_drop(oldest);
    }
}
