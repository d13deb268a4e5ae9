/* The shell around the divider: asks it about each command that is next in the log, and tells it
 * the times of parts and transfers. */
#include "client/recipe.h"
#include "client/state.h"

#include "base/clock.h"

#include <inttypes.h>

/* A smaller transfer says more about latency than about the link's speed. */
enum { SMALLEST_TIMED_FLOW = 256 * 1024 };

void yk_client_form_span(struct yk_client *client, const struct yk_span_member *members,
                         uint32_t count)
{
    struct yk_shelf *shelves = yk_alloc_array(count, sizeof *shelves);
    uint64_t *speeds = yk_alloc_array(count, sizeof *speeds);
    for (uint32_t i = 0; i < count; i++) {
        shelves[i] = (struct yk_shelf){.memory = members[i].device->memory,
                                       .room.limit = members[i].memory,
                                       .largest = members[i].largest};
        speeds[i] = members[i].speed;
    }
    yk_planner_set_shelves(&client->log.planner, shelves, count);
    client->span.crew =
        yk_crew_create(&client->log.planner, speeds, client->options.span == YK_SPAN_ALWAYS);
    free(speeds);
    free(shelves);
}

static bool divide_launch(struct yk_client *client, struct yk_job *job)
{
    struct yk_span_state *span = &client->span;
    struct yk_recipe *recipe = job->recipe;
    job->decided_at = yk_clock_now();
    struct yk_occasion occasion = {job->lanes, job->decided_at - span->began_at,
                                   recipe->waiting - 1};
    yk_recipe_update(client, recipe);
    while (!yk_divide_launch(span->crew, recipe->habit, &job->command.record, &occasion,
                             &job->division))
        if (!yk_recipe_update(client, recipe))
            return false;
    yk_recipe_update(client, recipe);
    return true;
}

bool yk_spread_decide(struct yk_client *client, struct yk_job *job)
{
    struct yk_record *record = &job->command.record;
    if (job->lanes && client->span.began_at == 0)
        client->span.began_at = yk_clock_now();
    if (job->lanes && job->recipe) {
        if (client->log.is_held && !client->span.has_news)
            return false;
        client->span.has_news = false;
        if (!divide_launch(client, job))
            return false;
    } else if (job->lanes) {
        yk_divide_command(client->span.crew, record, job->lanes, &job->division);
    } else if (job->recipe && job->recipe->forms->footprint) {
        yk_divide_narrow(&client->log.planner, job->recipe->forms, record, &job->division);
    } else if (record->kind == YK_RECORD_FORGET && client->span.crew) {
        yk_crew_forget(client->span.crew, record->uses->buffer);
    }
    if (job->recipe)
        job->recipe->waiting--;
    job->spans_its_wait |= record->part_count > 1;
    return true;
}

bool yk_spread_wants_times(const struct yk_client *client, const struct yk_instruction *instruction)
{
    if (instruction->operation == YK_OP_RECEIVE)
        return instruction->use_count > 0 &&
               yk_region_bytes(&instruction->uses->region) >= SMALLEST_TIMED_FLOW;
    return instruction->operation == YK_OP_LAUNCH &&
           yk_job_of(yk_log_find(&client->log, instruction->record))->division.times;
}

void yk_spread_hear(struct yk_client *client, uint32_t node, const struct yk_work_span *span)
{
    const struct yk_planner *planner = &client->log.planner;
    uint64_t time = span->end_time > span->start_time ? span->end_time - span->start_time : 0;
    if (span->operation == YK_OP_RECEIVE && span->bytes >= SMALLEST_TIMED_FLOW &&
        span->start_time != 0 && span->peer != node)
        yk_crew_note_flow(client->span.crew, span->peer, node, span->bytes, time);
    struct yk_job *job = yk_job_of(yk_log_find(&client->log, span->record));
    if (span->operation != YK_OP_LAUNCH || !job || !job->division.times)
        return;
    for (uint32_t i = 0; i < planner->shelf_count; i++)
        if (yk_memory_is(planner->shelves[i].memory, (struct yk_memory){node, span->device}))
            job->division.times[i] += time;
}

void yk_spread_end(struct yk_client *client, struct yk_job *job)
{
    struct yk_record *record = &job->command.record;
    uint64_t began_at = YK_MAX(job->decided_at, client->span.last_end);
    client->span.last_end = yk_clock_now();
    if (job->lanes && job->recipe)
        yk_habit_learn(job->recipe->habit, client->span.crew, &job->division,
                       client->span.last_end - began_at, job->command.status == YK_OK);
    client->span.has_news |= job->division.times != NULL;
    yk_arena_free(&job->division.arena);
    job->division = (struct yk_division){0};
    record->part_count = record->merge_count = 0;
}

void yk_spread_explain_refusal(struct yk_client *client, const struct yk_job *job, uint64_t bytes)
{
    const struct yk_planner *planner = &client->log.planner;
    struct yk_recipe *recipe = job->recipe;
    bool *has_warned = recipe ? &recipe->has_warned : &client->span.has_warned;
    uint64_t most = 0, largest = 0;
    if (*has_warned)
        return;
    *has_warned = true;
    for (uint32_t i = 0; i < planner->shelf_count; i++) {
        most = YK_MAX(most, planner->shelves[i].room.limit);
        largest = YK_MAX(largest, planner->shelves[i].largest);
    }
    char *what = recipe ? yk_format("kernel %s must run whole (%s), and", recipe->name,
                                    job->division.whole_reason)
                        : yk_duplicate_text("a command");
    yk_warn("%s needs %" PRIu64 " bytes on one device, but no member of the spanning device holds "
            "more than %" PRIu64 ", or %" PRIu64 " of one buffer; use smaller buffers, or raise "
            "--memory-limit",
            what, bytes, most, YK_MIN(most, largest));
    free(what);
}
