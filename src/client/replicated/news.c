/* What one copy has heard and all must know. News is a list of items: a kind, a node, and bytes. */
#include "client/replicated/replicated.h"

#include "base/tally.h"
#include "wire/codec.h"

enum item_kind {
    FRAME,
    FRAME_FOR_LEADER, /* it only shows something to the user */
    OUTPUT,           /* for the leader too */
    SHARED,
};

struct item {
    uint32_t kind, node;
    struct yk_span bytes;
    uint64_t launch; /* of output */
};

static void code_item(struct yk_codec *codec, struct item *item)
{
    yk_codec_small(codec, &item->kind, SHARED);
    yk_codec_small(codec, &item->node, YK_MAX_NODES);
    yk_codec_span(codec, &item->bytes, SIZE_MAX);
    if (item->kind == OUTPUT)
        yk_codec_number(codec, &item->launch, UINT64_MAX);
}

static bool next_item(struct yk_codec *reader, struct item *item)
{
    if (reader->input.size == 0)
        return false;
    code_item(reader, item);
    return !reader->failed;
}

static void add_item(struct yk_bytes *news, struct item item)
{
    code_item(&(struct yk_codec){.output = news}, &item);
}

void yk_news_add(struct yk_client *client, uint32_t node, const struct yk_message *message)
{
    enum yk_message_type type = message->type;
    bool is_for_leader = type == YK_MESSAGE_WARNING || type == YK_MESSAGE_TRAFFIC ||
                         (type == YK_MESSAGE_SPAN && !client->span.crew);
    struct yk_message copy = *message;
    struct yk_bytes frame = {0};
    yk_message_encode(&copy, &frame);
    add_item(&client->replicated->news, (struct item){is_for_leader ? FRAME_FOR_LEADER : FRAME,
                                                      node, yk_bytes_span(&frame), 0});
    yk_bytes_free(&frame);
}

void yk_news_add_shared(struct yk_client *client, struct yk_span bytes)
{
    add_item(&client->replicated->news, (struct item){SHARED, YK_HOST, bytes, 0});
}

/* A node does not say which launch printed, but sends the text before that one's report. */
void yk_news_add_output(struct yk_client *client, uint32_t node, struct yk_span text)
{
    uint64_t launch = yk_ledger_first_awaited(&client->replicated->ledger, YK_RECORD_LAUNCH);
    add_item(&client->replicated->news, (struct item){OUTPUT, node, text, launch});
}

/* A copy and its node read one clock. A time of 0 is none. */
static uint64_t on_leaders_clock(const struct yk_client *client, uint64_t time)
{
    return time ? time + client->replicated->leaders_clock.lead : 0;
}

/* That a command has succeeded is no news: the reach says that. */
yk_status yk_news_add_report(struct yk_client *client, uint32_t node, struct yk_report report)
{
    struct yk_command *command = yk_log_find(&client->log, report.record);
    if (!command || !command->is_awaited_here || command->place.done.node != node)
        return YK_ERR_PROTOCOL;
    yk_ledger_note_report(&client->replicated->ledger, command);
    client->progress.has_news |= client->replicated->is_in_round;
    if (report.status == YK_OK && !(command->record.flags & YK_TIMED))
        return YK_OK;
    report.queue_time = on_leaders_clock(client, yk_job_of(command)->times[YK_TIME_QUEUED]);
    report.start_time = on_leaders_clock(client, report.start_time);
    report.end_time = on_leaders_clock(client, report.end_time);
    yk_news_add(client, node, &(struct yk_message){.type = YK_MESSAGE_REPORT, .report = report});
    return YK_OK;
}

void yk_news_add_span(struct yk_client *client, uint32_t node, struct yk_work_span span)
{
    span.start_time = on_leaders_clock(client, span.start_time);
    span.end_time = on_leaders_clock(client, span.end_time);
    yk_news_add(client, node, &(struct yk_message){.type = YK_MESSAGE_SPAN, .span = span});
}

void yk_news_divide(struct yk_span news, struct yk_bytes *for_all, struct yk_bytes *for_leader)
{
    struct yk_codec reader = {.input = news};
    for (struct item item = {0}; next_item(&reader, &item);)
        if (item.kind != FRAME_FOR_LEADER && item.kind != OUTPUT)
            add_item(for_all, item);
        else if (for_leader)
            add_item(for_leader, item);
}

/* Every copy reports a command of the host's. It has ended when the last has. */
static void apply_times(struct yk_job *job, const struct yk_report *report, uint64_t now)
{
    uint64_t *times = job->times, end = YK_MIN(report->end_time, now);
    if (times[YK_TIME_ENDED] == 0) {
        times[YK_TIME_QUEUED] = times[YK_TIME_SUBMITTED] = YK_MIN(report->queue_time, end);
        times[YK_TIME_STARTED] = YK_MIN(report->start_time, end);
    }
    times[YK_TIME_ENDED] = YK_MAX(times[YK_TIME_ENDED], end);
}

static void apply_report(struct yk_client *client, uint32_t node, const struct yk_report *report)
{
    struct yk_job *job = yk_job_of(yk_log_find(&client->log, report->record));
    if (!job || job->is_private) {
        yk_verdict_on_private_failure(client, node, report->status);
        return;
    }
    job->command.agreed_status = yk_status_first(job->command.agreed_status, report->status);
    job->spans_its_wait |= node == YK_HOST;
    apply_times(job, report, client->replicated->now);
}

static yk_status apply_frame(struct yk_client *client, const struct item *item,
                             struct yk_arena *arena)
{
    struct yk_message message;
    yk_arena_reset(arena);
    if (item->node > client->node_count ||
        yk_message_decode(item->bytes, arena, &message) != YK_OK || message.frame.size == 0)
        return YK_ERR_PROTOCOL;
    if (message.type == YK_MESSAGE_REPORT)
        apply_report(client, item->node, &message.report);
    else if (message.type == YK_MESSAGE_TRAFFIC)
        yk_tally_messages(client->tally, item->node, message.number);
    else if (message.type == YK_MESSAGE_SPAN)
        return yk_jobs_hear_span(client, item->node, &message.span);
    else
        return yk_session_hear(client, item->node, &message);
    return YK_OK;
}

yk_status yk_news_apply(struct yk_client *client, struct yk_span news)
{
    struct yk_codec reader = {.input = news};
    struct yk_arena arena = {0};
    yk_status status = YK_OK;
    for (struct item item = {0};
         status == YK_OK && !client->is_cut_off && next_item(&reader, &item);) {
        if (item.kind == SHARED)
            yk_bytes_append(&client->replicated->shared, item.bytes.data, item.bytes.size);
        else if (item.kind == OUTPUT)
            add_item(&client->replicated->output, item);
        else
            status = apply_frame(client, &item, &arena);
    }
    yk_arena_free(&arena);
    return reader.failed ? YK_ERR_PROTOCOL : status;
}

/* The items lie in one block, in the order in which they came. */
static int compare_outputs(const void *first, const void *second)
{
    const struct item *a = first, *b = second;
    return a->launch != b->launch
               ? (a->launch > b->launch) - (a->launch < b->launch)
               : (a->bytes.data > b->bytes.data) - (a->bytes.data < b->bytes.data);
}

void yk_news_print(struct yk_client *client, uint64_t number)
{
    struct yk_bytes *output = &client->replicated->output, later = {0};
    struct yk_codec reader = {.input = yk_bytes_span(output)};
    struct item *due = NULL;
    size_t count = 0, capacity = 0;
    for (struct item item = {0}; next_item(&reader, &item);) {
        if (item.launch > number) {
            add_item(&later, item);
            continue;
        }
        due = yk_grow(due, &capacity, count + 1, sizeof *due);
        due[count++] = item;
    }
    if (count > 0)
        qsort(due, count, sizeof *due, compare_outputs);
    for (size_t i = 0; i < count; i++)
        yk_session_print(due[i].bytes);
    free(due);
    yk_bytes_free(output);
    *output = later;
}
