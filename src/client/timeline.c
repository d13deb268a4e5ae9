/* Notes when things happened, on the host's clock, for --trace and --stats -. */
#include "client/state.h"

#include "base/clock.h"
#include "base/journal.h"
#include "base/tally.h"

#include <CL/cl.h>
#include <unistd.h>

static void note(struct yk_client *client, enum yk_tally_time what, uint32_t kernel,
                 struct yk_entry entry)
{
    entry.end = YK_MAX(entry.end, entry.start);
    yk_tally_time(client->tally, what, entry.node, kernel, entry.end - entry.start);
    yk_journal_add(client->journal, &entry);
}

bool yk_timeline_wants(const struct yk_instruction *instruction)
{
    if (instruction->operation == YK_OP_RECEIVE)
        return instruction->use_count > 0;
    return instruction->operation == YK_OP_COMBINE ||
           (instruction->lane != 0 && instruction->operation != YK_OP_JOIN);
}

void yk_timeline_name_device(struct yk_client *client, struct yk_memory device,
                             const struct yk_answers *answers)
{
    yk_journal_add(client->journal,
                   &(struct yk_entry){.kind = YK_ENTRY_DEVICE,
                                      .node = device.node,
                                      .index = device.device,
                                      .name = yk_answers_text(answers, CL_DEVICE_NAME)});
}

yk_status yk_timeline_hear(struct yk_client *client, uint32_t node, const struct yk_work_span *span)
{
    if (span->peer > client->node_count)
        return YK_ERR_PROTOCOL;
    uint64_t lead = client->nodes[node].clock.lead;
    struct yk_entry entry = {YK_ENTRY_MEMORY,
                             node,
                             span->device,
                             span->start_time - lead,
                             span->end_time - lead,
                             span->bytes,
                             span->operation == YK_OP_COPY      ? "copy"
                             : span->operation == YK_OP_COMBINE ? "collective"
                                                                : "fill"};
    struct yk_command *command = yk_log_find(&client->log, span->record);
    if (span->operation == YK_OP_RECEIVE) {
        entry.kind = YK_ENTRY_TRANSFER;
        entry.index = span->peer;
        entry.name = "transfer";
        note(client, YK_TALLY_RECEIVING, 0, entry);
    } else if (span->operation != YK_OP_LAUNCH) {
        note(client, YK_TALLY_COMPUTING, 0, entry);
    } else if (command) {
        uint32_t kernel = YK_CONTAINER_OF(command, struct yk_job, command)->tally_kernel;
        entry.kind = YK_ENTRY_KERNEL;
        entry.name = yk_tally_kernel_name(client->tally, kernel);
        note(client, YK_TALLY_COMPUTING, kernel, entry);
    }
    if (node != YK_HOST)
        yk_session_watch_clock(client, node);
    return YK_OK;
}

/* A node builds one program at a time, so a build begins when the one before it has ended. */
void yk_timeline_note_build(struct yk_client *client, const struct yk_build *build)
{
    uint64_t *built_at = &client->nodes[build->node].built_at;
    uint64_t start = YK_MAX(build->asked_at, *built_at);
    *built_at = yk_clock_now();
    note(client, YK_TALLY_BUILDING, 0,
         (struct yk_entry){YK_ENTRY_BUILD, build->node, 0, start, *built_at, 0, "build"});
}

void yk_timeline_note_wait(struct yk_client *client, uint64_t since)
{
    note(client, YK_TALLY_WAITING, 0,
         (struct yk_entry){YK_ENTRY_WAIT, YK_HOST, (uint32_t)getpid(), since, yk_clock_now(), 0,
                           "wait"});
}
