/* Checks the plan as it is made. A twin planner gets the same records and must emit the same, and
 * each transfer is judged against a plain record of which memories have each byte. */
#include "sim/session.h"

#include <inttypes.h>
#include <string.h>

static void encode(struct yk_bytes *output, uint32_t node, const struct yk_instruction *instruction)
{
    struct yk_message message = {.type = YK_MESSAGE_INSTRUCTION, .instruction = *instruction};
    yk_bytes_append(output, &node, sizeof node);
    yk_message_encode(&message, output);
}

static void on_twin_instruction(void *owner, uint32_t node,
                                const struct yk_instruction *instruction)
{
    encode(&((struct sim_audit *)owner)->expected, node, instruction);
}

void sim_audit_init(struct sim_session *session)
{
    yk_planner_init(&session->audit.twin, session->settings.node_count, on_twin_instruction,
                    &session->audit);
}

void sim_audit_free(struct sim_audit *audit)
{
    yk_planner_free(&audit->twin);
    yk_bytes_free(&audit->expected);
    yk_bytes_free(&audit->actual);
}

void sim_audit_record(struct sim_audit *audit, const struct sim_command *command)
{
    struct yk_use uses[SIM_MAX_USES];
    struct yk_record record = command->command.record;
    record.uses = memcpy(uses, command->uses, sizeof uses);
    if (command->is_cancelled) {
        record.kind = YK_RECORD_MARK;
        record.use_count = 0;
    }
    audit->reports = 0;
    audit->place = yk_planner_plan(&audit->twin, &record);
}

static bool is_same_point(struct yk_point a, struct yk_point b)
{
    return a.node == b.node && a.number == b.number;
}

void sim_audit_place(struct sim_audit *audit, const struct sim_command *command)
{
    const struct yk_command *planned = &command->command;
    size_t size = yk_bytes_size(&audit->expected);
    if (size != yk_bytes_size(&audit->actual) ||
        (size &&
         memcmp(yk_bytes_data(&audit->expected), yk_bytes_data(&audit->actual), size) != 0) ||
        !is_same_point(audit->place.done, planned->place.done) ||
        !is_same_point(audit->place.order, planned->place.order))
        sim_fail("two planners differ on record %" PRIu64, planned->record.number);
    if (audit->reports != (command->queue != NULL))
        sim_fail("record %" PRIu64 " has %u reports", planned->record.number, audit->reports);
    yk_bytes_consume(&audit->expected, size);
    yk_bytes_consume(&audit->actual, size);
}

void sim_audit_fact(void *session, const struct yk_record *fact)
{
    struct sim_session *self = session;
    yk_planner_plan(&self->audit.twin, fact);
    self->has_doubts |= fact->kind == YK_RECORD_LOSS || (fact->flags & YK_HAS_FAILED);
}

static struct sim_buffer *buffer_of(const struct sim_command *command, uint64_t id)
{
    for (uint32_t i = 0; i < command->command.record.use_count; i++)
        if (command->uses[i].buffer == id)
            return command->buffers[i];
    sim_fail("record %" PRIu64 " moves a buffer that it does not use",
             command->command.record.number);
}

/* For each byte of the buffer, whether the command has a reason to fetch it. */
static uint8_t *mark_needed(const struct sim_command *command, const struct sim_buffer *buffer)
{
    uint8_t *needed = yk_alloc(buffer->size);
    for (uint32_t i = 0; i < command->command.record.use_count; i++) {
        bool widened;
        struct yk_region region = yk_region_tracked(&command->uses[i].region, &widened);
        if (command->buffers[i] == buffer &&
            (widened || command->uses[i].access != YK_ACCESS_OVERWRITE))
            sim_set(&region, needed, true);
    }
    return needed;
}

static const char *fault_in_fetch(const struct sim_buffer *buffer, uint64_t byte,
                                  struct yk_memory from, struct yk_memory to, bool has_doubts)
{
    uint32_t holders = buffer->holders[byte];
    if (!(holders & sim_bit_of(from)))
        return "its sender does not have";
    if (has_doubts)
        return NULL;
    if (holders & sim_bit_of(to))
        return "its receiver has";
    if (from.node != to.node && (holders & sim_bits_of_node(to.node)))
        return "the receiver's node has";
    if (from.node == YK_HOST && !buffer->from_host[byte])
        return "passes through the host";
    return NULL;
}

static void audit_fetch(const struct sim_command *command, const struct yk_use *use,
                        struct yk_memory from, struct yk_memory to, bool has_doubts)
{
    struct sim_buffer *buffer = buffer_of(command, use->buffer);
    uint8_t *needed = mark_needed(command, buffer);
    for (uint64_t row = 0; row < yk_region_row_count(&use->region); row++) {
        uint64_t start = sim_row_start(&use->region, row);
        for (uint64_t byte = start; byte < start + use->region.width; byte++) {
            const char *fault = needed[byte] ? fault_in_fetch(buffer, byte, from, to, has_doubts)
                                             : "it does not need";
            if (fault)
                sim_fail("record %" PRIu64 " fetches byte %" PRIu64 ", which %s",
                         command->command.record.number, byte, fault);
            if (buffer->survival && (buffer->holders[byte] & sim_bit_of(to)))
                buffer->survival[byte].changed_by = command->command.record.number;
            buffer->holders[byte] |= sim_bit_of(to);
        }
    }
    free(needed);
    if (from.node != YK_HOST && to.node != YK_HOST && from.node != to.node)
        sim_reach.node_to_node_bytes += yk_region_bytes(&use->region);
}

/* A rectangle travels whole, but a run crosses a link only where the host lacks it. */
static void audit_delivery(const struct sim_command *command, const struct yk_use *use,
                           struct yk_memory from)
{
    const struct yk_record *record = &command->command.record;
    const struct yk_region *wanted = &command->uses[0].region;
    if (from.node == YK_HOST || !yk_region_is_contiguous(wanted) ||
        !yk_region_is_contiguous(&record->user_region))
        return;
    for (uint64_t row = 0; row < yk_region_row_count(&use->region); row++) {
        uint64_t start = sim_row_start(&use->region, row) - record->user_region.offset;
        for (uint64_t byte = start; byte < start + use->region.width; byte++)
            if (command->buffers[0]->holders[wanted->offset + byte] & SIM_HOST_BIT)
                sim_fail("record %" PRIu64 " reads from a node what the host has", record->number);
    }
}

static void note_writes(const struct sim_command *command, struct yk_memory memory)
{
    for (uint32_t i = 0; i < command->command.record.use_count; i++) {
        bool widened;
        struct yk_region region = yk_region_tracked(&command->uses[i].region, &widened);
        sim_reach.widened_uses += widened;
        if (command->uses[i].access == YK_ACCESS_READ)
            continue;
        sim_set(&region, command->buffers[i]->from_host, memory.node == YK_HOST);
        for (uint64_t row = 0; row < yk_region_row_count(&region); row++) {
            uint32_t *holders = command->buffers[i]->holders + sim_row_start(&region, row);
            for (uint64_t byte = 0; byte < region.width; byte++)
                holders[byte] = sim_bit_of(memory);
        }
    }
}

void sim_audit_instruction(struct sim_session *session, uint32_t node,
                           const struct yk_instruction *instruction)
{
    struct sim_audit *audit = &session->audit;
    const struct sim_command *command =
        sim_command_of(yk_log_find(&session->log, instruction->record));
    struct yk_memory memory = {node, instruction->device};
    bool reports = instruction->flags & YK_REPORTS;
    encode(&audit->actual, node, instruction);
    audit->reports += reports;
    sim_reach.full_dependencies += instruction->dependency_count == YK_MAX_DEPENDENCIES;
    if (instruction->operation == YK_OP_SEND)
        audit->sender = memory;
    /* A home gets bytes that no command needs there, and other memories forget theirs. */
    if (instruction->operation == YK_OP_RECEIVE && instruction->use_count > 0 &&
        !session->settings.attaches) {
        bool is_delivery = instruction->uses->buffer == YK_USER_MEMORY;
        if (is_delivery && !session->has_doubts)
            audit_delivery(command, instruction->uses, audit->sender);
        else if (!is_delivery && !reports)
            audit_fetch(command, instruction->uses, audit->sender, memory, session->has_doubts);
    }
    if (reports && !command->is_cancelled)
        note_writes(command, memory);
}
