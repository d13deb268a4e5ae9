/* What a command's outcome says of the bytes that it was to write:
 *   success            they are new, and never anything older
 *   doomed from birth  they are as they were
 *   another failure    they are unreadable, all old or all new, for only its report may be lost
 * A read that succeeds must show one of the values that this leaves, and then settles on it. */
#include "round.h"

#include <assert.h>
#include <stdio.h>

enum { SMALLEST_NARROWED = 256 * 1024 };

struct trial {
    const struct round *round;
    struct stage *stage;
    const struct command *command;
    bool has_succeeded;
    char title[160];
};

static int index_of(const struct stage *stage, const struct buffer *buffer)
{
    return buffer ? (int)(buffer - stage->buffers) : -1;
}

static const char *describe(struct trial *trial)
{
    static const char *const VERBS[] = {"write",  "read", "fill",  "copy",
                                        "launch", "map",  "unmap", "marker"};
    const struct command *command = trial->command;
    const struct area *shape = command->verb == READ ? &command->from : &command->to;
    snprintf(trial->title, sizeof trial->title,
             "%s on node %u of %ux%u cells from buffer %d at %u to buffer %d at %u",
             VERBS[command->verb], command->node, shape->rows, shape->width,
             index_of(trial->stage, command->source), command->from.first,
             index_of(trial->stage, command->target), command->to.first);
    return trial->title;
}

static void trace(struct trial *trial)
{
    const struct command *command = trial->command;
    const struct receipt *receipts = trial->stage->receipts;
    printf("  %s%s: call %d", describe(trial), command->blocks ? ", blocking" : "",
           command->call_status);
    if (command->receipt)
        printf(", event e%td %d", command->receipt - receipts, command->receipt->status);
    for (unsigned i = 0; i < command->wait_count; i++)
        printf(", after e%td", command->waits[i] - receipts);
    puts(trial->has_succeeded ? "" : " (no success)");
}

static bool has_failed_wait(const struct command *command)
{
    for (unsigned i = 0; i < command->wait_count; i++)
        if (command->waits[i]->status != CL_COMPLETE)
            return true;
    return false;
}

static struct area whole(const struct buffer *buffer)
{
    assert(buffer);
    return (struct area){0, buffer->count, 1, buffer->count};
}

static bool is_held(const struct buffer *buffer, struct area area, unsigned lost)
{
    for (uint32_t i = 0; i < area_count(&area); i++)
        if (!(buffer->cells[area_cell(&area, i)].holders & ~lost))
            return false;
    return true;
}

static bool are_inputs_held(const struct command *command, unsigned lost)
{
    if (command->verb == LAUNCH)
        return is_held(command->target, whole(command->target), lost) &&
               is_held(command->source, whole(command->source), lost);
    if (command->verb == UNMAP)
        return command->to.rows > 0; /* or else its map has failed */
    return !command->source || is_held(command->source, command->from, lost);
}

/* Once a loss is known, it excuses only the commands that need the lost node. */
static void check_failure(struct trial *trial, bool has_queue_failed_before)
{
    const struct command *command = trial->command;
    unsigned lost = trial->round->lost;
    bool is_own = command->receipt || (command->blocks && !has_queue_failed_before);
    if (is_own && lost && !(lost & 1u << command->node) && !has_failed_wait(command) &&
        are_inputs_held(command, lost))
        stage_complain(trial->stage, EXIT_BROKEN_PROMISE,
                       "a %s failed, though all that it needs has a living copy", describe(trial));
}

static void settle_doubt(struct trial *trial, const struct cell *cell, uint32_t tag)
{
    struct stage *stage = trial->stage;
    bool has_run = tag == cell->doubted_tag;
    if (stage->doubts[cell->doubt] == (has_run ? SEEN_NOT_TO_HAVE_RUN : SEEN_TO_HAVE_RUN))
        stage_complain(stage, EXIT_WRONG_BYTES, "a %s shows that a failed command wrote in part",
                       describe(trial));
    stage->doubts[cell->doubt] = has_run ? SEEN_TO_HAVE_RUN : SEEN_NOT_TO_HAVE_RUN;
}

static void check_bytes(struct trial *trial)
{
    const struct command *command = trial->command;
    struct board *board = trial->stage->board;
    for (uint32_t i = 0; i < area_count(&command->from); i++) {
        uint32_t index = area_cell(&command->from, i), tag;
        struct cell *cell = &command->source->cells[index];
        bool is_whole = cell_decode(command->words + (size_t)i * CELL_WORDS, &tag);
        if (!is_whole || !cell_may_be(cell, tag))
            stage_complain(trial->stage, EXIT_WRONG_BYTES,
                           "a %s shows %s %#x in cell %u, not %#x or one of %d others",
                           describe(trial), is_whole ? "tag" : "junk from", tag, index,
                           cell->tags[0], cell->tag_count - 1);
        if (cell->doubt)
            settle_doubt(trial, cell, tag);
        *(cell->tag_count ? &board->checked_bytes : &board->unchecked_bytes) += CELL_BYTES;
        if (cell->holders & trial->round->lost)
            board->rescued_bytes += CELL_BYTES;
        cell->tags[0] = tag;
        cell->tag_count = 1;
    }
}

static struct cell value_written(const struct command *command, uint32_t index,
                                 const struct cell *old)
{
    if (command->verb != COPY && command->verb != LAUNCH)
        return (struct cell){{cells_tag(command->salt, command->verb == FILL ? 0 : index)},
                             .tag_count = 1};
    assert(command->source);
    const struct cell *source = &command->source->cells[area_cell(&command->from, index)];
    return command->verb == COPY ? *source : cell_mix(old, source, command->salt);
}

static void update_values(const struct trial *trial)
{
    const struct command *command = trial->command;
    if (!command->target || command->verb == MAP)
        return;
    struct stage *stage = trial->stage;
    bool opens_doubt = !trial->has_succeeded && stage->doubt_count + 1 < MOST_DOUBTS;
    uint16_t doubt = opens_doubt ? ++stage->doubt_count : 0;
    for (uint32_t i = 0; i < area_count(&command->to); i++) {
        struct cell *cell = &command->target->cells[area_cell(&command->to, i)];
        struct cell value = value_written(command, i, cell);
        if (trial->has_succeeded) {
            *cell = value;
            continue;
        }
        cell->doubt = value.tag_count == 1 && !cell_may_be(cell, value.tags[0]) ? doubt : 0;
        cell->doubted_tag = value.tags[0];
        cell_widen(cell, &value);
    }
}

static void change_holders(struct buffer *buffer, struct area area, unsigned kept, unsigned added)
{
    for (uint32_t i = 0; i < area_count(&area); i++) {
        struct cell *cell = &buffer->cells[area_cell(&area, i)];
        cell->holders = (uint8_t)((cell->holders & kept) | added);
    }
}

/* A launch with large buffers moves only the cells that it touches. One that fails may have spoilt
 * all of them, even so. */
static bool has_moved_whole_buffers(const struct trial *trial)
{
    const struct command *command = trial->command;
    if (command->verb != LAUNCH)
        return false;
    size_t cells = (size_t)whole(command->source).width + whole(command->target).width;
    return !trial->has_succeeded || cells * CELL_BYTES < SMALLEST_NARROWED;
}

static void update_holders(const struct trial *trial)
{
    const struct command *command = trial->command;
    bool is_whole = has_moved_whole_buffers(trial);
    unsigned place =
        command->verb == MAP || command->verb == UNMAP ? HOST_HOLDER : 1u << command->node;
    unsigned gained = trial->has_succeeded ? place : 0;
    if (is_whole) {
        bool stays = index_of(trial->stage, command->source) >= WRITABLE_BUFFERS;
        change_holders(command->source, whole(command->source), stays ? ~0u : 0, gained);
    } else if (command->verb == COPY || command->verb == MAP || command->verb == LAUNCH) {
        if (command->source)
            change_holders(command->source, command->from, ~0u, gained);
    }
    if (command->target)
        change_holders(command->target, is_whole ? whole(command->target) : command->to, 0, gained);
}

/* Without an event, only its queue can say that a command has failed. */
static bool has_succeeded(const struct round *round, const struct command *command)
{
    if (command->receipt)
        return command->receipt->status == CL_COMPLETE;
    if (command->blocks)
        return command->call_status == CL_SUCCESS;
    return !round->has_queue_failed[command->node] && !has_failed_wait(command);
}

void round_judge(const struct round *round)
{
    struct stage *stage = round->stage;
    bool has_queue_failed[NODES] = {false};
    if (stage->is_traced)
        printf("round with lost nodes %#x%s\n", round->lost, round->gate ? ", gated" : "");
    for (unsigned i = 0; i < round->count; i++) {
        const struct command *command = &round->commands[i];
        struct trial trial = {round, stage, command, has_succeeded(round, command), ""};
        if (stage->is_traced)
            trace(&trial);
        if (trial.has_succeeded && (command->is_doomed || has_failed_wait(command)))
            stage_complain(stage, EXIT_BROKEN_PROMISE, "a %s succeeded, %s", describe(&trial),
                           has_failed_wait(command) ? "after a failed event" : "on a lost node");
        if (!trial.has_succeeded) {
            check_failure(&trial, has_queue_failed[command->node]);
            has_queue_failed[command->node] = true;
            stage->board->errors++;
        } else if (command->source && (command->verb == READ || command->verb == MAP)) {
            check_bytes(&trial);
        }
        if (command->is_doomed)
            continue;
        update_values(&trial);
        update_holders(&trial);
    }
    for (unsigned node = 0; node < NODES; node++)
        stage->board->errors += round->has_queue_failed[node];
}
