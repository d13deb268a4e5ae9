/* Any bytes are safe to decode, what decodes survives a round trip, and an engine finishes every
 * instruction that it accepts. */
#include "engine/engine.h"
#include "wire/mark.h"

#include <string.h>

enum { LONGEST_GUESS = 96 };

struct run {
    struct yk_arena arena;
    struct yk_engine engine;
    struct yk_list started;
};

/* The input may spell numbers the long way, so it is the second and third forms that must agree. */
static void check_round_trip(struct yk_message *message, struct yk_arena *arena)
{
    struct yk_bytes first = {0}, second = {0};
    struct yk_message again;
    yk_message_encode(message, &first);
    size_t size = yk_bytes_size(&first);
    if (size > message->frame.size ||
        yk_message_decode(yk_bytes_span(&first), arena, &again) != YK_OK ||
        again.frame.size != size)
        abort();
    yk_message_encode(&again, &second);
    if (yk_bytes_size(&second) != size || memcmp(first.memory, second.memory, size) != 0)
        abort();
    yk_bytes_free(&first);
    yk_bytes_free(&second);
}

/* The low bits of a task's record say how it ends. */
static bool end_oldest(struct run *run)
{
    for (struct yk_task *task; (task = yk_engine_next(&run->engine));)
        yk_list_append(&run->started, &task->in_queue);
    struct yk_task *task = yk_task_of(yk_list_pop(&run->started));
    if (!task)
        return false;
    uint64_t record = task->instruction.record;
    yk_engine_complete(&run->engine, task, record & 1 ? YK_ERR_RESOURCES : YK_OK, record & 2);
    return true;
}

/* Returns the size of the frame that was taken, or 0. */
static size_t take_frame(struct run *run, struct yk_span input)
{
    struct yk_message message;
    yk_arena_reset(&run->arena);
    if (yk_message_decode(input, &run->arena, &message) != YK_OK || message.frame.size == 0)
        return 0;
    check_round_trip(&message, &run->arena);
    if (message.type == YK_MESSAGE_INSTRUCTION &&
        yk_engine_submit(&run->engine, &message.instruction) && (message.instruction.record & 4))
        end_oldest(run);
    return message.frame.size;
}

/* A short run would seldom find a header that suits its body, so this tries each length. The first
 * byte is the type, and most of its values mean an instruction. */
static size_t take_body(struct run *run, struct yk_span input)
{
    uint8_t frame[YK_WIRE_HEADER_BYTES + LONGEST_GUESS] = {
        [4] = YK_WIRE_VERSION,
        [5] = input.data[0] < YK_MESSAGE_TYPE_COUNT ? input.data[0] : YK_MESSAGE_INSTRUCTION};
    size_t most = YK_MIN(input.size - 1, LONGEST_GUESS);
    memcpy(frame + YK_WIRE_HEADER_BYTES, input.data + 1, most);
    for (size_t length = 1; length <= most; length++) {
        frame[0] = (uint8_t)length;
        if (take_frame(run, (struct yk_span){frame, YK_WIRE_HEADER_BYTES + length}))
            return 1 + length;
    }
    return 0;
}

static void feed(struct yk_span input, size_t (*take)(struct run *run, struct yk_span input))
{
    struct run run = {0};
    for (size_t size; input.size > 0 && (size = take(&run, input)) > 0;)
        input = (struct yk_span){input.data + size, input.size - size};
    while (end_oldest(&run))
        continue;
    if (run.engine.tasks.count > 0)
        abort();
    yk_engine_free(&run.engine);
    yk_arena_free(&run.arena);
}

/* Nor would it often find instructions that are well formed and share bytes, so the input is also
 * taken as the fields of small ones. */
static void feed_small_instructions(const uint8_t *data, size_t size)
{
    struct yk_bytes frames = {0};
    for (uint64_t number = 1; size >= 4; number++, data += 4, size -= 4) {
        uint64_t dependency = data[1] % (2 * number);
        struct yk_use use = {
            .buffer = data[2] & 1,
            .access = data[2] >> 1 & 3,
            .region = {data[2] >> 3, 1 + data[3] % 4u, UINT64_C(1) << data[3] / 8, 1, 4, 0}};
        struct yk_message message = {.type = YK_MESSAGE_INSTRUCTION,
                                     .instruction = {.number = number,
                                                     .record = data[0] & 7,
                                                     .lane = data[0] >> 6,
                                                     .dependency_count = 1,
                                                     .dependencies = &dependency,
                                                     .use_count = 1,
                                                     .uses = &use}};
        /* Marking thousands of rows one by one would take most of the run. */
        if (use.region.rows <= YK_REGION_MAX_TRACKED_ROWS)
            use.region.rows = 1 + data[3] / 32u;
        yk_message_encode(&message, &frames);
    }
    feed(yk_bytes_span(&frames), take_frame);
    yk_bytes_free(&frames);
}

int LLVMFuzzerTestOneInput(const uint8_t *data, size_t size)
{
    feed((struct yk_span){data, size}, take_frame);
    feed((struct yk_span){data, size}, take_body);
    feed_small_instructions(data, size);
    uint64_t tag;
    yk_status status = YK_OK;
    if (size >= YK_WIRE_MARK_BYTES && yk_mark_decode(data, &tag, &status) == YK_OK && status > 0)
        abort();
    return 0;
}
