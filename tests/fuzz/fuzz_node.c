/* Whatever its clients, its peers, its links and its drivers do, and in whatever order, a node
 * stays within its memory, sends only frames and no old bytes of a device, comes to rest, and in
 * the end lets go of everything. The input is a list of deeds, each of which takes as many bytes as
 * it needs. */
#include "fuzz/node/invent.h"

#include "wire/mark.h"

#include <string.h>

enum {
    LONGEST_BODY = 48,
    LONGEST_STREAM = 128 << 10,
    /* More than a driver's queue takes, and than a buffer keeps sub-buffers. */
    LONGEST_BURST = 300,
    /* Keeps the slowest input within a second or so. */
    MAX_FRAMES = 1000,
    MAX_STREAMED_BYTES = 1 << 20,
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

static void send_bytes(struct run *run, uint32_t from, enum yk_channel channel,
                       struct yk_span bytes)
{
    if (!run->inventor.beliefs->is_relayed[from]) {
        yk_bytes_append(&mock_node_end(run->session, from, channel)->to_node, bytes.data,
                        bytes.size);
        return;
    }
    for (size_t done = 0; done < bytes.size; done += YK_WIRE_MAX_RELAY_BYTES) {
        struct yk_span piece = {bytes.data + done,
                                YK_MIN(bytes.size - done, YK_WIRE_MAX_RELAY_BYTES)};
        struct yk_message message = {.type = YK_MESSAGE_RELAY,
                                     .relay = {from, channel == YK_CHANNEL_BULK, 0, piece}};
        yk_message_encode(&message,
                          &mock_node_end(run->session, YK_HOST, YK_CHANNEL_CONTROL)->to_node);
    }
}

/* What the decoder refuses would only end the link, and has a fuzzer of its own. */
static bool send_frame(struct run *run, uint32_t from, struct yk_span frame)
{
    struct yk_message message;
    if (yk_message_decode(frame, &run->inventor.arena, &message) != YK_OK ||
        message.frame.size == 0)
        return false;
    send_bytes(run, from, YK_CHANNEL_CONTROL, frame);
    run->inventor.beliefs->spoken[from] += frame.size;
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
        YK_OP_COPY,     YK_OP_FILL, YK_OP_LAUNCH, YK_OP_LAUNCH, YK_OP_PAINT,   YK_OP_COMBINE};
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
        uint32_t byte = pick(it, it->is_wild ? 256 : 4);
        frame[YK_WIRE_HEADER_BYTES + length] = byte == MOCK_OLD_BYTE ? 0 : (uint8_t)byte;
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
    uint64_t tag = beliefs->last_tag - age % YK_MAX(beliefs->last_tag, 1);
    struct transfer transfer = beliefs->transfers[tag % TAG_COUNT];
    if (age == TAG_COUNT - 1) {
        transfer = beliefs->transfers[beliefs->last_tag % TAG_COUNT];
        transfer.tag = beliefs->last_tag + 1;
    }
    return transfer;
}

static void append_mark(struct inventor *it, uint64_t tag, struct yk_bytes *bytes)
{
    uint8_t mark[YK_WIRE_MARK_BYTES];
    tag = vary(it, tag, UINT64_MAX);
    yk_mark_encode(tag, invent_status(it), mark);
    yk_bytes_append(bytes, mark, sizeof mark);
}

static void stream(struct run *run, struct transfer transfer)
{
    struct inventor *it = &run->inventor;
    struct yk_bytes bytes = {0};
    bool is_cut_short = pick(it, 4) == 3;
    size_t size = vary(it, transfer.size >> is_cut_short, LONGEST_STREAM);
    append_mark(it, transfer.tag, &bytes);
    memset(yk_bytes_reserve(&bytes, size + YK_WIRE_MARK_BYTES), 0, size);
    bytes.end += size;
    run->streamed_bytes += size;
    if (!is_cut_short)
        append_mark(it, transfer.tag, &bytes);
    send_bytes(run, transfer.peer, YK_CHANNEL_BULK, yk_bytes_span(&bytes));
    yk_bytes_free(&bytes);
}

/* Mostly as its other end would. */
static void answer(struct run *run, struct transfer transfer)
{
    struct inventor *it = &run->inventor;
    bool is_large = transfer.size > mock_world.sizes.parcel;
    if (vary(it, !transfer.is_send && is_large && pick(it, 8) != 7, true))
        stream(run, transfer);
    else if (!transfer.is_send || is_large || it->is_wild)
        send_message(run, transfer.peer, invent_word(it, &transfer));
}

static void answer_transfer(struct run *run)
{
    answer(run, pick_transfer(run));
}

/* All steps of a transfer, which chance would seldom bring together. */
static void transfer_at_once(struct run *run)
{
    struct inventor *it = &run->inventor;
    send_message(run, YK_HOST, invent_instruction(it, pick(it, 2) ? YK_OP_SEND : YK_OP_RECEIVE));
    struct transfer transfer = it->beliefs->transfers[it->beliefs->last_tag % TAG_COUNT];
    mock_node_settle();
    answer(run, transfer);
    if (!transfer.is_send || pick(it, 2))
        return;
    mock_node_settle();
    send_message(run, transfer.peer,
                 (struct yk_message){.type = YK_MESSAGE_RECEIPT, .number = transfer.tag});
}

static void keep_in_step(struct run *run)
{
    struct transfer transfer = pick_transfer(run);
    if (transfer.peer != MOCK_HIGHER_NODE)
        transfer.peer = MOCK_LOWER_NODE;
    send_message(run, transfer.peer, invent_number(&run->inventor, &transfer));
}

/* The first time, the peer turns to the client as its way here. From then on it grants credit. */
static void relay(struct run *run)
{
    struct inventor *it = &run->inventor;
    uint32_t peer = pick(it, 2) ? MOCK_HIGHER_NODE : MOCK_LOWER_NODE;
    if (it->beliefs->is_relayed[peer]) {
        struct yk_relay_piece piece = {.peer = vary_small(it, peer, YK_MAX_NODES),
                                       .is_bulk = pick(it, 2)};
        piece.credit = vary(it, UINT64_C(1) << pick(it, 14), UINT64_MAX);
        send_message(run, YK_HOST, (struct yk_message){.type = YK_MESSAGE_RELAY, .relay = piece});
        return;
    }
    it->beliefs->is_relayed[peer] = true;
    uint64_t from = vary(it, pick(it, 4) == 3 ? 0 : it->beliefs->spoken[peer], UINT64_MAX);
    send_message(run, peer, (struct yk_message){.type = YK_MESSAGE_RESEND, .number = from});
    if (pick(it, 4) != 3)
        send_message(run, peer, (struct yk_message){.type = YK_MESSAGE_RESENT});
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
    message.build.text = yk_span_of_text(pick(it, 2) ? "printf" : "kernel");
    message.build.options = yk_span_of_text("-cl-kernel-arg-info");
    send_message(run, YK_HOST, message);
    yk_arena_free(&plain.arena);
}

static void connect_if_closed(struct run *run)
{
    struct inventor *it = &run->inventor;
    it->beliefs = &run->beliefs[run->session];
    if (mock_node_end(run->session, YK_HOST, YK_CHANNEL_CONTROL)->link)
        return;
    *it->beliefs = (struct beliefs){0};
    mock_world.link_kind = pick(it, 2) ? pick(it, MOCK_LINK_KIND_COUNT) : MOCK_LINK_PLAIN;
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

static void turn_to_session(struct run *run)
{
    run->session = (run->session + 1) % MOCK_SESSION_COUNT;
    connect_if_closed(run);
}

static void wait_for_checks(uint32_t count)
{
    for (; count > 0; count--) {
        mock_node_pass_time(UINT64_C(1000000) * USUAL_TIMEOUT_MS / YK_EXCHANGE_PATIENCE);
        mock_node_turn(2);
    }
}

static void change_world(struct run *run)
{
    struct inventor *it = &run->inventor;
    uint32_t change = pick(it, 9);
    if (change < 2)
        mock_world.holds_driver = !mock_world.holds_driver;
    else if (change == 2)
        mock_world.holds_builds = !mock_world.holds_builds;
    else if (change == 3)
        mock_world.fails_dials = !mock_world.fails_dials;
    else if (change == 4)
        wait_for_checks(1 + pick(it, 2 * YK_EXCHANGE_PATIENCE));
    else if (change == 8)
        mock_world.holds_dials = !mock_world.holds_dials;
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
    else if (choice == 6)
        mock_node_dial_one();
    else
        mock_driver_run_one(choice);
}

static void do_deed(struct run *run)
{
    static const struct {
        void (*deed)(struct run *run);
        uint32_t weight;
    } DEEDS[] = {{instruct, 10},
                 {instruct_in_burst, 1},
                 {build, 1},
                 {drop_build, 1},
                 {ask, 1},
                 {send_anything, 1},
                 {answer_transfer, 3},
                 {transfer_at_once, 3},
                 {keep_in_step, 1},
                 {relay, 1},
                 {change_link, 2},
                 {admit, 1},
                 {turn_to_device, 1},
                 {turn_to_session, 2},
                 {change_world, 3},
                 {let_one_finish, 2}};
    uint32_t total = 0, index = 0;
    for (size_t i = 0; i < YK_COUNT_OF(DEEDS); i++)
        total += DEEDS[i].weight;
    for (uint32_t lot = pick(&run->inventor, total); lot >= DEEDS[index].weight; index++)
        lot -= DEEDS[index].weight;
    DEEDS[index].deed(run);
}

/* Left to itself, libFuzzer would spend minutes on inputs too short for a few deeds, and most of
 * its time on the slowest. Flags on the command line come later, and so win. */
int LLVMFuzzerInitialize(int *count, char ***arguments)
{
    static char *const USUAL[] = {"-len_control=0", "-max_len=400",
                                  "-entropic_scale_per_exec_time=1"};
    static char **all;
    all = yk_alloc_array((size_t)*count + YK_COUNT_OF(USUAL) + 1, sizeof *all);
    all[0] = **arguments;
    memcpy(all + 1, USUAL, sizeof USUAL);
    memcpy(all + 1 + YK_COUNT_OF(USUAL), *arguments + 1, (size_t)(*count - 1) * sizeof *all);
    *count += (int)YK_COUNT_OF(USUAL);
    *arguments = all;
    return 0;
}

int LLVMFuzzerTestOneInput(const uint8_t *data, size_t size)
{
    struct run run = {.inventor.input = {data, size}};
    struct inventor *it = &run.inventor;
    mock_world.holds_driver = pick(it, 4) == 3;
    connect_if_closed(&run);
    mock_node_settle();
    while (it->input.size > 0 && run.frames < MAX_FRAMES &&
           run.streamed_bytes < MAX_STREAMED_BYTES) {
        uint32_t manner = pick(it, 64), turns = manner % 8;
        it->is_wild = manner / 8 == 7;
        connect_if_closed(&run);
        do_deed(&run);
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
