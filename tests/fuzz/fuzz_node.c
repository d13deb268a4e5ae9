/* Whatever its clients, its peers, its links and its drivers do, and in whatever order, a node
 * stays within its memory, sends only frames, comes to rest, and in the end lets go of everything.
 * The input is a list of deeds, each of which takes as many bytes as it needs. */
#include "fuzz/node/invent.h"

#include "wire/mark.h"

#include <string.h>

enum {
    LONGEST_BODY = 48,
    LONGEST_STREAM = 6 << 20,
    /* More than a driver's queue takes, and than a buffer keeps sub-buffers. */
    LONGEST_BURST = 300,
    /* Keeps the slowest input within a second or so. */
    MAX_FRAMES = 1000,
    MAX_STREAMED_BYTES = 16 << 20,
};

struct run {
    struct inventor inventor;
    struct beliefs beliefs[MOCK_SESSION_COUNT];
    unsigned session;
    size_t frames, streamed_bytes;
};

static struct mock_end *pick_end(struct run *run)
{
    uint32_t peer = pick(&run->inventor, MOCK_PEER_COUNT);
    return mock_node_end(run->session, peer, pick(&run->inventor, MOCK_CHANNEL_COUNT));
}

/* What the decoder refuses would only end the link, and has a fuzzer of its own. */
static bool send_frame(struct run *run, uint32_t from, struct yk_span frame)
{
    struct yk_message message;
    if (yk_message_decode(frame, &run->inventor.arena, &message) != YK_OK ||
        message.frame.size == 0)
        return false;
    yk_bytes_append(&mock_node_end(run->session, from, YK_CHANNEL_CONTROL)->to_node, frame.data,
                    frame.size);
    run->frames++;
    return true;
}

static void send_message(struct run *run, uint32_t from, struct yk_message message)
{
    struct yk_bytes frame = {0};
    yk_message_encode(&message, &frame);
    send_frame(run, (uint32_t)vary(&run->inventor, from, MOCK_PEER_COUNT - 1),
               yk_bytes_span(&frame));
    yk_bytes_free(&frame);
}

static void instruct(struct run *run)
{
    static const enum yk_operation OPERATIONS[] = {
        YK_OP_ALLOCATE, YK_OP_FREE, YK_OP_JOIN,   YK_OP_SEND,   YK_OP_RECEIVE, YK_OP_RECEIVE,
        YK_OP_COPY,     YK_OP_FILL, YK_OP_LAUNCH, YK_OP_LAUNCH, YK_OP_PAINT};
    struct inventor *it = &run->inventor;
    send_message(run, YK_HOST, invent_instruction(it, PICK_FROM(it, OPERATIONS)));
}

/* One instruction many times, with its first use moving along. */
static void instruct_in_burst(struct run *run)
{
    struct inventor *it = &run->inventor;
    struct yk_message message = invent_instruction(it, pick(it, 2) ? YK_OP_LAUNCH : YK_OP_RECEIVE);
    struct yk_instruction *instruction = &message.instruction;
    it->is_wild = false;
    for (uint32_t left = pick(it, 16) == 15 ? LONGEST_BURST : 3; left > 0; left--) {
        send_message(run, YK_HOST, message);
        instruction->number = ++it->beliefs->last_number;
        instruction->tag++;
        instruction->uses->region.offset++;
    }
}

static void build(struct run *run)
{
    send_message(run, YK_HOST, invent_build(&run->inventor));
}

static void ask(struct run *run)
{
    send_message(run, YK_HOST, invent_question(&run->inventor));
}

/* Of any type, also one that this file has never heard of: the shortest body that decodes. */
static void send_anything(struct run *run)
{
    struct inventor *it = &run->inventor;
    uint32_t from = pick(it, 2) ? pick(it, MOCK_PEER_COUNT) : YK_HOST;
    uint8_t frame[YK_WIRE_HEADER_BYTES + LONGEST_BODY] = {
        [4] = YK_WIRE_VERSION, [5] = (uint8_t)pick(it, YK_MESSAGE_TYPE_COUNT)};
    for (size_t length = 0; length < LONGEST_BODY; length++) {
        frame[0] = (uint8_t)length;
        if (send_frame(run, from, (struct yk_span){frame, YK_WIRE_HEADER_BYTES + length}))
            return;
        frame[YK_WIRE_HEADER_BYTES + length] = (uint8_t)pick(it, it->is_wild ? 256 : 4);
    }
}

static void drop_build(struct run *run)
{
    send_message(run, YK_HOST,
                 (struct yk_message){.type = YK_MESSAGE_DROP_BUILD,
                                     .number = pick(&run->inventor, BUILD_COUNT)});
}

/* A recent one, or the one that is still to come. */
static struct transfer pick_transfer(struct run *run)
{
    const struct beliefs *beliefs = run->inventor.beliefs;
    uint32_t age = pick(&run->inventor, TAG_COUNT);
    struct transfer transfer = beliefs->transfers[(beliefs->last_tag - age) % TAG_COUNT];
    if (age == TAG_COUNT - 1) {
        transfer = beliefs->transfers[beliefs->last_tag % TAG_COUNT];
        transfer.tag = beliefs->last_tag + 1;
    }
    return transfer;
}

static void answer_transfer(struct run *run)
{
    struct transfer transfer = pick_transfer(run);
    send_message(run, transfer.peer, invent_word(&run->inventor, &transfer));
}

static void append_mark(struct inventor *it, uint64_t tag, struct yk_bytes *bytes)
{
    uint8_t mark[YK_WIRE_MARK_BYTES];
    tag = vary(it, tag, UINT64_MAX);
    yk_mark_encode(tag, invent_status(it), mark);
    yk_bytes_append(bytes, mark, sizeof mark);
}

static void stream(struct run *run)
{
    struct inventor *it = &run->inventor;
    struct transfer transfer = pick_transfer(run);
    struct yk_bytes *bytes = &mock_node_end(run->session, transfer.peer, YK_CHANNEL_BULK)->to_node;
    bool is_cut_short = pick(it, 4) == 3;
    size_t size = vary(it, transfer.size >> is_cut_short, LONGEST_STREAM);
    append_mark(it, transfer.tag, bytes);
    memset(yk_bytes_reserve(bytes, size), 0, size);
    bytes->end += size;
    run->streamed_bytes += size;
    if (!is_cut_short)
        append_mark(it, transfer.tag, bytes);
}

static void change_link(struct run *run)
{
    struct inventor *it = &run->inventor;
    struct mock_end *end = pick_end(run);
    uint32_t change = pick(it, 8);
    if (change < 3)
        end->is_stalled = !end->is_stalled;
    else if (change < 5)
        end->most_at_once = 500 * (size_t)pick(it, 4);
    else if (change < 7)
        end->has_gone = true;
    else
        yk_bytes_append(&end->to_node, "\xff\xff\xff\xff\xff\xff", YK_WIRE_HEADER_BYTES);
}

static void admit(struct run *run)
{
    struct inventor *it = &run->inventor;
    uint32_t peer = pick(it, MOCK_PEER_COUNT), channel = pick(it, MOCK_CHANNEL_COUNT);
    mock_node_admit(run->session, peer, channel, pick(it, 4) == 3);
}

/* Unless it is wild, it gives the device a buffer and a program, which most deeds need. */
static void turn_to_device(struct run *run)
{
    struct inventor *it = &run->inventor;
    it->beliefs->device = pick(it, 8) == 7 ? pick(it, DEVICE_COUNT) : pick(it, MOCK_DEVICE_COUNT);
    if (it->is_wild || it->beliefs->buffer_sizes[it->beliefs->device][0] != 0)
        return;
    struct inventor plain = {.beliefs = it->beliefs};
    send_message(run, YK_HOST, invent_instruction(&plain, YK_OP_ALLOCATE));
    struct yk_message message = invent_build(&plain);
    message.build.step = YK_BUILD_FINISH; /* needs no folder, which would be slow to make */
    message.build.options = yk_span_of_text("-cl-kernel-arg-info");
    send_message(run, YK_HOST, message);
    yk_arena_free(&plain.arena);
}

static void turn_to_session(struct run *run)
{
    struct inventor *it = &run->inventor;
    run->session = pick(it, MOCK_SESSION_COUNT);
    it->beliefs = &run->beliefs[run->session];
    if (mock_node_end(run->session, YK_HOST, YK_CHANNEL_CONTROL)->link)
        return;
    *it->beliefs = (struct beliefs){0};
    mock_world.link_kind = pick(it, MOCK_LINK_KIND_COUNT);
    /* Small sizes take short transfers through all that long ones meet. */
    mock_world.sizes =
        pick(it, 4) == 3 ? YK_EXCHANGE_USUAL_SIZES : (struct yk_exchange_sizes){1024, 4096};
    if (pick(it, 8) == 7)
        mock_node_admit(run->session, YK_HOST, YK_CHANNEL_CONTROL, false);
    else
        mock_node_connect(run->session);
    send_message(run, YK_HOST, invent_hello(it));
    turn_to_device(run);
}

static void change_world(struct run *run)
{
    struct inventor *it = &run->inventor;
    uint32_t change = pick(it, 8);
    if (change < 2)
        mock_world.holds_driver = !mock_world.holds_driver;
    else if (change == 2)
        mock_world.holds_builds = !mock_world.holds_builds;
    else if (change == 3)
        mock_world.fails_dials = !mock_world.fails_dials;
    else if (change == 4)
        mock_node_pass_time(UINT64_C(1) << (28 + pick(it, 8)));
    else if (change == 5)
        mock_driver_fail_next_command();
    else
        mock_driver_fail_call(pick(it, 16));
}

static void let_one_finish(struct run *run)
{
    uint32_t choice = pick(&run->inventor, 8);
    if (choice == 7)
        mock_node_build_one();
    else
        mock_driver_run_one(choice);
}

int LLVMFuzzerTestOneInput(const uint8_t *data, size_t size)
{
    static void (*const DEEDS[])(struct run *
                                 run) = {instruct,      instruct,        instruct,
                                         instruct,      instruct,        instruct,
                                         instruct,      instruct,        instruct_in_burst,
                                         build,         drop_build,      ask,
                                         send_anything, answer_transfer, answer_transfer,
                                         stream,        stream,          change_link,
                                         admit,         turn_to_device,  turn_to_session,
                                         change_world,  change_world,    let_one_finish};
    struct run run = {.inventor.input = {data, size}};
    struct inventor *it = &run.inventor;
    turn_to_session(&run);
    mock_node_settle();
    while (it->input.size > 0 && run.frames < MAX_FRAMES &&
           run.streamed_bytes < MAX_STREAMED_BYTES) {
        uint32_t manner = pick(it, 64), turns = manner % 8;
        it->is_wild = manner / 8 == 7;
        PICK_FROM(it, DEEDS)(&run);
        yk_arena_reset(&it->arena);
        if (turns < 4)
            mock_node_settle();
        else
            mock_node_turn(turns - 4);
    }
    yk_arena_free(&it->arena);
    mock_node_reset();
    return 0;
}
