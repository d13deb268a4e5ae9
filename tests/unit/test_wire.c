#include "unit/dice.h"
#include "wire/codec.h"
#include "wire/mark.h"

#include <CL/cl.h>
#include <setjmp.h>
#include <stdarg.h>
#include <string.h>

#include <cmocka.h>

static struct yk_bytes frame;
static struct yk_arena arena;

static int set_up(void **state)
{
    (void)state;
    frame = (struct yk_bytes){0};
    arena = (struct yk_arena){0};
    return 0;
}

static int tear_down(void **state)
{
    (void)state;
    yk_bytes_free(&frame);
    yk_arena_free(&arena);
    return 0;
}

static struct yk_message round_trip(struct yk_message message)
{
    struct yk_message decoded;
    yk_bytes_free(&frame);
    yk_message_encode(&message, &frame);
    assert_int_equal(yk_message_decode(yk_bytes_span(&frame), &arena, &decoded), YK_OK);
    assert_int_equal(decoded.frame.size, yk_bytes_size(&frame));
    assert_int_equal(decoded.type, message.type);
    return decoded;
}

static yk_status decode(const uint8_t *bytes, size_t size)
{
    struct yk_message message;
    return yk_message_decode((struct yk_span){bytes, size}, &arena, &message);
}

static void assert_text(struct yk_span span, const char *text)
{
    assert_int_equal(span.size, strlen(text));
    assert_memory_equal(span.data, text, span.size);
}

/* Of any length, since that decides how it is coded. */
static uint64_t roll_number(struct dice *dice)
{
    unsigned shift = dice_roll(dice, 0, 63);
    return dice_next(dice) >> shift;
}

static void roll_numbers(struct dice *dice, uint64_t *numbers, size_t count)
{
    for (size_t i = 0; i < count; i++)
        numbers[i] = roll_number(dice);
}

static void assert_same_use(const struct yk_use *a, const struct yk_use *b)
{
    assert_true(a->buffer == b->buffer && a->access == b->access);
    assert_true(a->region.width == b->region.width && a->region.rows == b->region.rows &&
                a->region.slices == b->region.slices);
    assert_int_equal(a->region.offset, b->region.offset);
    assert_true(a->region.rows == 1 || a->region.row_pitch == b->region.row_pitch);
    assert_true(a->region.slices == 1 || a->region.slice_pitch == b->region.slice_pitch);
}

static void assert_same_instruction(const struct yk_instruction *a, const struct yk_instruction *b)
{
    assert_true(a->number == b->number && a->record == b->record && a->operation == b->operation);
    assert_true(a->flags == b->flags && a->device == b->device && a->lane == b->lane);
    assert_true(a->peer == b->peer && a->tag == b->tag);
    assert_int_equal(a->dependency_count, b->dependency_count);
    for (uint32_t i = 0; i < a->dependency_count; i++)
        assert_int_equal(a->dependencies[i], b->dependencies[i]);
    assert_int_equal(a->use_count, b->use_count);
    for (uint32_t i = 0; i < a->use_count; i++)
        assert_same_use(&a->uses[i], &b->uses[i]);
}

static void random_transfers_arrive_unchanged(void **state)
{
    (void)state;
    struct dice dice = {1};
    for (int round = 0; round < 2000; round++) {
        uint64_t dependencies[YK_MAX_DEPENDENCIES];
        struct yk_use use;
        struct yk_instruction sent = {.dependencies = dependencies, .uses = &use};
        use.buffer = roll_number(&dice) / YK_MAX_DEVICES;
        use.region = dice_rectangle(&dice, 1 << 30);
        use.access = dice_roll(&dice, YK_ACCESS_READ, YK_ACCESS_REPLACE);
        sent.number = roll_number(&dice) / 2;
        sent.record = roll_number(&dice);
        sent.operation = dice_roll(&dice, YK_OP_SEND, YK_OP_RECEIVE);
        sent.flags = dice_roll(&dice, 0, YK_REPORTS | YK_OBSERVED | YK_TIMED);
        sent.device = dice_roll(&dice, 0, YK_MAX_DEVICES - 1);
        sent.lane = dice_roll(&dice, 0, YK_LANES_PER_DEVICE);
        sent.peer = dice_roll(&dice, 0, 1000);
        sent.tag = roll_number(&dice);
        sent.use_count = dice_roll(&dice, 0, 1);
        sent.dependency_count = dice_roll(&dice, 0, YK_MAX_DEPENDENCIES);
        roll_numbers(&dice, dependencies, sent.dependency_count);
        struct yk_message got =
            round_trip((struct yk_message){.type = YK_MESSAGE_INSTRUCTION, .instruction = sent});
        assert_same_instruction(&sent, &got.instruction);
    }
}

static struct yk_message a_launch(void)
{
    static struct yk_argument arguments[] = {{YK_ARGUMENT_VALUE, 4}, {YK_ARGUMENT_LOCAL, 4096}};
    struct yk_launch launch = {.build = UINT64_MAX,
                               .kernel = 7,
                               .dimensions = 3,
                               .offset = {1, 2, 3},
                               .global = {400, 500, 600},
                               .local = {4, 5, 6},
                               .argument_count = 2,
                               .arguments = arguments,
                               .values = yk_span_of_text("abcd")};
    return (struct yk_message){.type = YK_MESSAGE_INSTRUCTION,
                               .instruction = {.operation = YK_OP_LAUNCH, .launch = launch}};
}

static void a_kept_launch_outlasts_its_frame(void **state)
{
    (void)state;
    struct yk_message sent = a_launch(), decoded = round_trip(sent), kept;
    yk_message_keep(&decoded, &arena, &kept);
    memset(yk_bytes_data(&frame), 0, yk_bytes_size(&frame));
    const struct yk_launch *a = &sent.instruction.launch, *b = &kept.instruction.launch;
    assert_true(b->build == a->build && b->kernel == a->kernel && b->dimensions == a->dimensions);
    assert_memory_equal(b->offset, a->offset, sizeof a->offset);
    assert_memory_equal(b->global, a->global, sizeof a->global);
    assert_memory_equal(b->local, a->local, sizeof a->local);
    assert_int_equal(b->argument_count, 2);
    assert_true(b->arguments[1].kind == YK_ARGUMENT_LOCAL && b->arguments[1].number == 4096);
    assert_text(b->values, "abcd");
}

static void a_build_and_its_result_arrive_unchanged(void **state)
{
    (void)state;
    struct yk_named_text file = {yk_span_of_text("/a.h"), yk_span_of_text("int a;")};
    struct yk_message message = {.type = YK_MESSAGE_BUILD,
                                 .build = {.step = YK_BUILD_LINK,
                                           .options = yk_span_of_text("-DX"),
                                           .file_count = 1,
                                           .files = &file,
                                           .input_count = 2,
                                           .inputs = (uint64_t[]){5, 300}}};
    struct yk_build_request build = round_trip(message).build;
    assert_true(build.step == YK_BUILD_LINK && build.header_count == 0 && build.inputs[1] == 300);
    assert_text(build.options, "-DX");
    assert_text(build.files[0].name, "/a.h");
    assert_text(build.files[0].text, "int a;");

    struct yk_answer answer = {UINT32_MAX, yk_span_of_text("name")};
    struct yk_parameter parameter = {YK_PARAMETER_VALUE, 16, 12, true, {1, &answer}};
    struct yk_kernel_description kernel = {.parameter_count = 1, .parameters = &parameter};
    message = (struct yk_message){.type = YK_MESSAGE_BUILT,
                                  .built = {.status = -11, .kernel_count = 1, .kernels = &kernel}};
    struct yk_build_result built = round_trip(message).built;
    assert_int_equal(built.status, -11);
    assert_int_equal(built.kernels[0].parameters[0].other_size, 12);
    assert_true(built.kernels[0].parameters[0].may_be_handle);
    assert_text(built.kernels[0].parameters[0].answers.items[0].value, "name");
}

static void a_paint_arrives_unchanged_and_must_fit_its_use(void **state)
{
    (void)state;
    struct yk_image image = {
        0, {CL_MEM_OBJECT_IMAGE3D, CL_RG, CL_FLOAT, 1, {3, 4, 5}, 0}, {1, 2, 3}, {2, 1, 1}};
    struct yk_use use = {9, yk_region_of(0, 3 * 4 * 5 * 8), YK_ACCESS_UPDATE};
    struct yk_instruction sent = {.operation = YK_OP_PAINT,
                                  .lane = 1,
                                  .use_count = 1,
                                  .image_count = 1,
                                  .uses = &use,
                                  .images = &image,
                                  .pattern = yk_span_of_text("0123456789abcdef")};
    struct yk_instruction got =
        round_trip((struct yk_message){.type = YK_MESSAGE_INSTRUCTION, .instruction = sent})
            .instruction;
    assert_memory_equal(&got.images->shape, &image.shape, sizeof image.shape);
    assert_memory_equal(got.images->origin, image.origin, sizeof image.origin);
    assert_memory_equal(got.images->extent, image.extent, sizeof image.extent);
    assert_text(got.pattern, "0123456789abcdef");
    assert_true(yk_instruction_is_well_formed(&got));
    got.images->shape.size[2]++;
    assert_false(yk_instruction_is_well_formed(&got));
    got.images->shape.size[2] = (UINT64_C(1) << 59) + 5; /* the right size, if it wrapped around */
    assert_false(yk_instruction_is_well_formed(&got));
    image.use = 1;
    assert_false(yk_instruction_is_well_formed(&sent));
}

static void a_question_and_its_response_arrive_unchanged(void **state)
{
    (void)state;
    struct yk_question sent = {7, YK_QUESTION_SUB_GROUPS, 300, 8, 2, (uint64_t[]){1, UINT64_MAX}};
    struct yk_question question =
        round_trip((struct yk_message){.type = YK_MESSAGE_QUESTION, .question = sent}).question;
    assert_true(question.id == 7 && question.kind == sent.kind && question.device == 300 &&
                question.build == 8 && question.count == 2 && question.numbers[1] == UINT64_MAX);

    struct yk_answers device = {1, &(struct yk_answer){5, yk_span_of_text("name")}};
    struct yk_response told = {7, -18, yk_span_of_text("bytes"), 3, 1, &device};
    struct yk_response response =
        round_trip((struct yk_message){.type = YK_MESSAGE_RESPONSE, .response = told}).response;
    assert_true(response.id == 7 && response.status == -18 && response.first_device == 3 &&
                response.device_count == 1);
    assert_text(response.bytes, "bytes");
    assert_text(response.devices[0].items[0].value, "name");
}

static void a_span_and_a_census_arrive_unchanged(void **state)
{
    (void)state;
    struct yk_message sent = {.type = YK_MESSAGE_SPAN,
                              .span = {UINT64_MAX, YK_OP_RECEIVE, 3, 4096, 5, 6, UINT64_MAX - 7}};
    struct yk_work_span span = round_trip(sent).span;
    assert_true(span.record == UINT64_MAX && span.operation == YK_OP_RECEIVE && span.device == 3 &&
                span.peer == 4096 && span.bytes == 5 && span.start_time == 6 &&
                span.end_time == UINT64_MAX - 7);
    sent = (struct yk_message){.type = YK_MESSAGE_CENSUS};
    dice_fill(&(struct dice){1}, (uint8_t *)&sent.census, sizeof sent.census);
    struct yk_census census = round_trip(sent).census;
    assert_memory_equal(&census, &sent.census, sizeof census);
}

static void a_ballot_arrives_unchanged(void **state)
{
    (void)state;
    struct yk_ballot sent = {YK_BALLOT_RESULT, 1, UINT64_MAX, 3, 4, 5, yk_span_of_text("news")};
    struct yk_ballot got =
        round_trip((struct yk_message){.type = YK_MESSAGE_BALLOT, .ballot = sent}).ballot;
    assert_true(got.kind == YK_BALLOT_RESULT && got.round == 1 && got.trail_hash == UINT64_MAX &&
                got.reach == 3 && got.callbacks_run == 4 && got.clock == 5);
    assert_text(got.news, "news");
}

static void part_of_a_frame_is_no_error_but_a_short_or_long_body_is(void **state)
{
    (void)state;
    size_t size = round_trip(a_launch()).frame.size;
    yk_bytes_append(&frame, "", 1);
    uint8_t *bytes = yk_bytes_data(&frame);
    for (size_t part = 0; part < size; part++) {
        struct yk_message message;
        assert_int_equal(yk_message_decode((struct yk_span){bytes, part}, &arena, &message), YK_OK);
        assert_int_equal(message.frame.size, 0);
    }
    for (size_t end = YK_WIRE_HEADER_BYTES; end <= size + 1; end++) {
        bytes[0] = (uint8_t)(end - YK_WIRE_HEADER_BYTES);
        assert_int_equal(decode(bytes, size + 1), end == size ? YK_OK : YK_ERR_PROTOCOL);
    }
}

static void a_bad_header_is_refused_before_its_body_arrives(void **state)
{
    (void)state;
    const uint8_t headers[][YK_WIRE_HEADER_BYTES] = {
        {1, 0, 0, 0, YK_WIRE_VERSION + 1, YK_MESSAGE_CLOCK},
        {1, 0, 0, 0, YK_WIRE_VERSION, YK_MESSAGE_TYPE_COUNT},
        {0, 1, 0, 0, YK_WIRE_VERSION, YK_MESSAGE_REPORT},
        {255, 255, 255, 255, YK_WIRE_VERSION, YK_MESSAGE_BUILD},
    };
    for (size_t i = 0; i < YK_COUNT_OF(headers); i++)
        assert_int_equal(decode(headers[i], sizeof headers[i]), YK_ERR_PROTOCOL);
}

static bool reads_as_number(const char *bytes, uint64_t most)
{
    uint64_t value = 1;
    struct yk_codec codec = {.input = yk_span_of_text(bytes)};
    yk_codec_number(&codec, &value, most);
    assert_int_equal(value, codec.failed ? 0 : most);
    return !codec.failed;
}

static void a_number_that_is_too_large_or_unfinished_is_refused(void **state)
{
    (void)state;
    assert_true(reads_as_number("\xac\x02", 300));
    assert_false(reads_as_number("\xac\x02", 299));
    assert_false(reads_as_number("\xac", UINT64_MAX));
    assert_true(reads_as_number("\xff\xff\xff\xff\xff\xff\xff\xff\xff\x01", UINT64_MAX));
    assert_false(reads_as_number("\xff\xff\xff\xff\xff\xff\xff\xff\xff\x02", UINT64_MAX));
}

static void a_count_cannot_ask_for_more_memory_than_its_frame_justifies(void **state)
{
    (void)state;
    uint32_t count = 0;
    struct yk_codec codec = {
        .input = yk_span_of_text("\x7fxyz"), .arena = &arena, .allowance = UINT64_MAX};
    assert_null(yk_codec_array(&codec, NULL, &count, 1000, 8));
    assert_true(codec.failed && count == 0);
    codec =
        (struct yk_codec){.input = yk_span_of_text("\x03xyz"), .arena = &arena, .allowance = 23};
    assert_null(yk_codec_array(&codec, NULL, &count, 1000, 8));
    assert_true(codec.failed && !arena.blocks);
}

static void a_mark_carries_any_tag_and_status_and_other_bytes_are_no_mark(void **state)
{
    (void)state;
    uint8_t mark[YK_WIRE_MARK_BYTES] = {0};
    uint64_t tag = 0;
    yk_status status = YK_OK;
    assert_int_equal(yk_mark_decode(mark, &tag, &status), YK_ERR_PROTOCOL);
    yk_mark_encode(UINT64_MAX, YK_ERR_POISONED, mark);
    assert_int_equal(yk_mark_decode(mark, &tag, &status), YK_OK);
    assert_true(tag == UINT64_MAX && status == YK_ERR_POISONED);
    mark[YK_WIRE_HEADER_BYTES - 1] = YK_MESSAGE_PARCEL;
    assert_int_equal(yk_mark_decode(mark, &tag, &status), YK_ERR_PROTOCOL);
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        cmocka_unit_test_setup_teardown(random_transfers_arrive_unchanged, set_up, tear_down),
        cmocka_unit_test_setup_teardown(a_kept_launch_outlasts_its_frame, set_up, tear_down),
        cmocka_unit_test_setup_teardown(a_build_and_its_result_arrive_unchanged, set_up, tear_down),
        cmocka_unit_test_setup_teardown(a_paint_arrives_unchanged_and_must_fit_its_use, set_up,
                                        tear_down),
        cmocka_unit_test_setup_teardown(a_question_and_its_response_arrive_unchanged, set_up,
                                        tear_down),
        cmocka_unit_test_setup_teardown(a_span_and_a_census_arrive_unchanged, set_up, tear_down),
        cmocka_unit_test_setup_teardown(a_ballot_arrives_unchanged, set_up, tear_down),
        cmocka_unit_test_setup_teardown(part_of_a_frame_is_no_error_but_a_short_or_long_body_is,
                                        set_up, tear_down),
        cmocka_unit_test_setup_teardown(a_bad_header_is_refused_before_its_body_arrives, set_up,
                                        tear_down),
        cmocka_unit_test_setup_teardown(a_number_that_is_too_large_or_unfinished_is_refused, set_up,
                                        tear_down),
        cmocka_unit_test_setup_teardown(a_count_cannot_ask_for_more_memory_than_its_frame_justifies,
                                        set_up, tear_down),
        cmocka_unit_test_setup_teardown(
            a_mark_carries_any_tag_and_status_and_other_bytes_are_no_mark, set_up, tear_down),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
