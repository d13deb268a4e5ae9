/* The lives of commands, blocks and buffers. */
#include "sim/session.h"

#include <string.h>

struct sim_command *sim_command_create(enum yk_record_kind kind)
{
    struct sim_command *command = yk_alloc(sizeof *command);
    command->references = 1; /* dropped when it ends */
    command->command.record.kind = kind;
    command->command.record.uses = command->uses;
    return command;
}

struct sim_command *sim_command_hold(struct sim_command *command)
{
    command->references++;
    return command;
}

void sim_command_drop(struct sim_command *command)
{
    if (!command || --command->references > 0)
        return;
    sim_block_drop(command->block);
    free(command->seen);
    free(command);
}

void sim_command_add_use(struct sim_command *command, struct sim_buffer *buffer,
                         struct yk_region region, enum yk_access access)
{
    uint32_t index = command->command.record.use_count++;
    command->uses[index] = (struct yk_use){buffer->id, region, access};
    command->buffers[index] = buffer;
}

struct sim_block *sim_block_create(size_t size)
{
    struct sim_block *block = yk_alloc(sizeof *block);
    *block = (struct sim_block){.references = 1, .size = size, .bytes = yk_alloc(size)};
    dice_fill(&sim_dice, block->bytes, size);
    block->model = yk_duplicate(block->bytes, size);
    return block;
}

void sim_block_drop(struct sim_block *block)
{
    if (!block || --block->references > 0)
        return;
    free(block->bytes);
    free(block->model);
    free(block);
}

static void admit_fact(struct sim_session *session, enum yk_record_kind kind,
                       struct sim_buffer *buffer, uint32_t flags)
{
    struct sim_command *fact = sim_command_create(kind);
    fact->command.record.flags = flags;
    sim_command_add_use(fact, buffer, yk_region_of(0, buffer->size), YK_ACCESS_READ);
    yk_gate_admit(&session->log.gate, &fact->command, NULL, NULL, 0);
    sim_wake(&session->client.actor);
}

struct sim_buffer *sim_buffer_declare(struct sim_session *session, uint64_t id, uint64_t size,
                                      uint32_t flags)
{
    struct sim_buffer *buffer = yk_alloc(sizeof *buffer);
    *buffer = (struct sim_buffer){.id = id, .size = size, .holds = 1, .host = yk_alloc(size)};
    buffer->crumbles = session->settings.crumbles;
    buffer->spoilt = yk_alloc(size);
    buffer->from_host = yk_alloc(size);
    buffer->holders = yk_alloc_array(size, sizeof *buffer->holders);
    if (session->settings.loses_nodes)
        buffer->survival = yk_alloc_array(size, sizeof *buffer->survival);
    if (flags & YK_HOST_HAS_IT) {
        dice_fill(&sim_dice, buffer->host, size);
        memset(buffer->from_host, true, size);
        for (uint64_t i = 0; i < size; i++)
            buffer->holders[i] = 1;
    }
    buffer->model = yk_duplicate(buffer->host, size);
    yk_table_insert(&session->buffers, id, buffer);
    admit_fact(session, YK_RECORD_DECLARE, buffer, flags);
    return buffer;
}

void sim_buffer_detach(struct sim_session *session, struct sim_buffer *buffer)
{
    admit_fact(session, YK_RECORD_DETACH, buffer, 0);
}

/* The host's copy goes at once, as a program's may, so that a sanitizer sees any later use. */
void sim_buffer_release(struct sim_session *session, struct sim_buffer *buffer)
{
    if (--buffer->holds > 0)
        return;
    yk_table_remove(&session->buffers, buffer->id);
    free(buffer->host);
    buffer->host = NULL;
    admit_fact(session, YK_RECORD_FORGET, buffer, 0);
}

void sim_buffer_free(struct sim_buffer *buffer)
{
    free(buffer->model);
    free(buffer->spoilt);
    free(buffer->holders);
    free(buffer->from_host);
    free(buffer->survival);
    free(buffer);
}
