#include "workload.h"

enum { MOST_STEPS = 8, MOST_ROWS = 64, MOST_AUDITED_PIECES = 32, RECENT_EVENTS = 32 };

static uint32_t least_of(uint32_t one, uint32_t other)
{
    return one < other ? one : other;
}

static struct area run_of(uint32_t first, uint32_t width)
{
    return (struct area){first, width, 1, width};
}

static struct area place(struct dice *dice, const struct buffer *buffer, uint32_t width,
                         uint32_t rows)
{
    if (!buffer)
        return run_of(0, width);
    if (rows == 1)
        return run_of(dice_below(dice, buffer->count - width + 1), width);
    uint32_t pitch = dice_between(dice, width, buffer->count / rows);
    uint32_t row = dice_below(dice, buffer->count / pitch - rows + 1);
    return (struct area){row * pitch + dice_below(dice, pitch - width + 1), width, rows, pitch};
}

static void choose_buffers(struct stage *stage, struct command *command)
{
    struct dice *dice = &stage->dice;
    enum verb verb = command->verb;
    unsigned target = dice_below(dice, verb == LAUNCH ? WRITABLE_BUFFERS : BUFFERS);
    unsigned source = (target + dice_between(dice, 1, BUFFERS - 1)) % BUFFERS;
    if (verb == MAP) {
        unsigned use = dice_below(dice, 4);
        command->target = use <= 1 ? &stage->buffers[target] : NULL;
        command->source = use >= 1 ? &stage->buffers[target] : NULL;
        return;
    }
    command->target = verb != READ ? &stage->buffers[target] : NULL;
    command->source = verb != WRITE && verb != FILL ? &stage->buffers[source] : NULL;
}

static uint32_t room_of(const struct command *command)
{
    return least_of(command->target ? command->target->count : UINT32_MAX,
                    command->source ? command->source->count : UINT32_MAX);
}

struct command workload_choose(struct stage *stage, enum verb verb, unsigned node)
{
    struct dice *dice = &stage->dice;
    struct command command = {.verb = verb, .node = node, .salt = dice_roll(dice)};
    choose_buffers(stage, &command);
    uint32_t room = room_of(&command), rows = 1;
    if ((verb == WRITE || verb == READ || verb == COPY) && dice_one_in(dice, 4))
        rows = dice_between(dice, 2, least_of(room, MOST_ROWS));
    uint32_t widest = room / rows >> dice_below(dice, 8);
    uint32_t width = dice_one_in(dice, 4) ? room / rows : 1 + dice_below(dice, widest);
    command.to = place(dice, command.target, width, rows);
    command.from = place(dice, command.source, width, rows);
    if (verb == MAP)
        command.to = command.from = command.target ? command.to : command.from;
    if (verb == LAUNCH && dice_one_in(dice, 8))
        command.spins = dice_below(dice, stage->longest_spins);
    command.blocks = (verb == WRITE || verb == READ || verb == MAP) && dice_one_in(dice, 3);
    command.wants_event = dice_one_in(dice, 2);
    command.wants_callback = dice_one_in(dice, 3);
    return command;
}

struct command workload_choose_whole(struct stage *stage, enum verb verb, unsigned node,
                                     struct buffer *target, struct buffer *source)
{
    struct command command = {.verb = verb,
                              .node = node,
                              .target = target,
                              .source = source,
                              .salt = dice_roll(&stage->dice),
                              .wants_callback = true};
    command.to = command.from = run_of(0, room_of(&command));
    return command;
}

static unsigned choose_node(struct stage *stage, unsigned nodes)
{
    unsigned node = dice_below(&stage->dice, NODES);
    while (!(nodes & 1u << node))
        node = (node + 1) % NODES;
    return node;
}

void workload_add_some(struct round *round)
{
    static const enum verb VERBS[] = {WRITE, WRITE, READ,   READ,   READ,   FILL,
                                      COPY,  COPY,  LAUNCH, LAUNCH, LAUNCH, MAP};
    struct stage *stage = round->stage;
    struct dice *dice = &stage->dice;
    for (unsigned steps = dice_between(dice, 2, MOST_STEPS); steps > 0; steps--) {
        /* Work on a lost node spoils buffers, and too much of it would leave nothing to check. */
        unsigned shunned = dice_one_in(dice, 3) ? 0 : round->lost;
        unsigned node = choose_node(stage, stage->nodes & ~shunned);
        enum verb verb = VERBS[dice_below(dice, COUNT_OF(VERBS))];
        struct command command =
            workload_choose(stage, verb == MAP && round->gate ? READ : verb, node);
        uint32_t age = dice_between(dice, 1, RECENT_EVENTS);
        if (dice_one_in(dice, 8) && age <= stage->receipt_count)
            command.waits[command.wait_count++] =
                &stage->receipts[(stage->receipt_count - age) % RECEIPTS];
        round_add(round, command);
    }
}

void workload_run_round(struct stage *stage)
{
    struct round round;
    if (dice_one_in(&stage->dice, 6))
        stage_replace_buffer(stage, dice_below(&stage->dice, BUFFERS));
    if (dice_one_in(&stage->dice, 12))
        stage_replace_queue(stage, choose_node(stage, stage->nodes));
    round_begin(&round, stage, dice_one_in(&stage->dice, 6));
    workload_add_some(&round);
    workload_add_some(&round);
    round_end(&round);
}

static void audit_buffer(struct stage *stage, struct buffer *buffer)
{
    uint32_t first = 0;
    for (unsigned piece = 0; first < buffer->count && piece < MOST_AUDITED_PIECES; piece++) {
        struct round round;
        round_begin(&round, stage, false);
        bool is_held = buffer->cells[first].holders & ~round.lost;
        uint32_t end = first + 1;
        while (end < buffer->count && (bool)(buffer->cells[end].holders & ~round.lost) == is_held)
            end++;
        round_add(&round, (struct command){.verb = READ,
                                           .node = choose_node(stage, stage->nodes & ~round.lost),
                                           .source = buffer,
                                           .from = run_of(first, end - first),
                                           .blocks = true});
        round_end(&round);
        first = end;
    }
}

void workload_audit(struct stage *stage)
{
    for (unsigned index = 0; index < BUFFERS; index++)
        audit_buffer(stage, &stage->buffers[index]);
}
