/* What a node makes of messages that no planner sends, and of drivers that fail half way. The mocks
 * end the process where a driver would go astray, and each test ends with their check for leaks. */
#include "mock/node.h"

#include <CL/cl.h>
#include <setjmp.h>
#include <stdarg.h>
#include <string.h>
#include <unistd.h>

#include <cmocka.h>

typedef void **test_state;
#define TEST(name) cmocka_unit_test_setup_teardown(name, begin, end)
#define NO_STATE test_state state __attribute__((unused))

enum { MAX_RECORDS = 2048, UNREPORTED = 1, BUFFER = 1, BYTES = 24, BUILD = 1 };

static const struct yk_image_shape PLAIN_SHAPE = {
    CL_MEM_OBJECT_IMAGE2D, CL_RGBA, CL_UNSIGNED_INT8, CL_MEM_READ_WRITE, {3, 2, 1}, 0};

static struct {
    uint64_t last_number;
    yk_status statuses[MAX_RECORDS], built;
    uint8_t parcel[BYTES];
} client;

static void hear(unsigned session, uint32_t peer, const struct yk_message *message)
{
    (void)session, (void)peer;
    if (message->type == YK_MESSAGE_REPORT)
        client.statuses[message->report.record] = message->report.status;
    if (message->type == YK_MESSAGE_BUILT)
        client.built = message->built.status;
    if (message->type == YK_MESSAGE_PARCEL && message->parcel.bytes.size == BYTES)
        memcpy(client.parcel, message->parcel.bytes.data, BYTES);
}

static void say(struct yk_message message)
{
    yk_message_encode(&message, &mock_node_end(0, YK_HOST, YK_CHANNEL_CONTROL)->to_node);
    mock_node_settle();
}

static bool is_hung_up(void)
{
    return !mock_node_end(0, YK_HOST, YK_CHANNEL_CONTROL)->link;
}

static int begin(NO_STATE)
{
    memset(&client, 0, sizeof client);
    mock_world.hear = hear;
    mock_node_connect(0);
    say(mock_hello(true));
    return 0;
}

static int end(NO_STATE)
{
    mock_node_reset();
    return 0;
}

/* Returns where its status will be. */
static const yk_status *instruct(struct yk_instruction instruction)
{
    instruction.number = instruction.record = ++client.last_number;
    instruction.flags = YK_REPORTS;
    assert_true(instruction.record < MAX_RECORDS);
    client.statuses[instruction.record] = UNREPORTED;
    say((struct yk_message){.type = YK_MESSAGE_INSTRUCTION, .instruction = instruction});
    return &client.statuses[instruction.record];
}

/* With one use, of the buffer's first bytes. */
static const yk_status *instruct_on(uint64_t size, struct yk_instruction instruction)
{
    struct yk_use use = {BUFFER, yk_region_of(0, size),
                         instruction.operation == YK_OP_SEND ? YK_ACCESS_READ
                                                             : YK_ACCESS_OVERWRITE};
    instruction.use_count = 1;
    instruction.uses = &use;
    return instruct(instruction);
}

static void allocate(enum mock_device device, uint64_t size)
{
    assert_int_equal(
        *instruct_on(size, (struct yk_instruction){.operation = YK_OP_ALLOCATE, .device = device}),
        YK_OK);
}

static void release(enum mock_device device)
{
    assert_int_equal(
        *instruct_on(1, (struct yk_instruction){.operation = YK_OP_FREE, .device = device}), YK_OK);
}

static const yk_status *fill(enum mock_device device)
{
    return instruct_on(BYTES, (struct yk_instruction){.operation = YK_OP_FILL,
                                                      .device = device,
                                                      .lane = 1,
                                                      .pattern = yk_span_of_text("x")});
}

static const yk_status *paint(struct yk_image image)
{
    return instruct_on(yk_image_bytes(&image.shape),
                       (struct yk_instruction){.operation = YK_OP_PAINT,
                                               .lane = 1,
                                               .image_count = 1,
                                               .images = &image,
                                               .pattern = yk_span_of_text("0123456789abcdef")});
}

static void build(struct yk_build_request request)
{
    client.built = UNREPORTED;
    say((struct yk_message){.type = YK_MESSAGE_BUILD, .build = request});
}

static void build_from_source(void)
{
    build((struct yk_build_request){.build = BUILD, .folder = yk_span_of_text("/")});
}

static void a_buffer_that_is_freed_stays_until_its_users_have_ended(NO_STATE)
{
    enum { LARGE = 1 << 20 };
    for (enum mock_device device = MOCK_GPU; device <= MOCK_CPU; device++) {
        allocate(device, LARGE);
        mock_world.holds_driver = true;
        const yk_status *filled = fill(device);
        const yk_status *received = instruct_on(
            1,
            (struct yk_instruction){.operation = YK_OP_RECEIVE, .device = device, .tag = device});
        release(device);
        const yk_status *too_late = fill(device);
        mock_world.holds_driver = false;
        mock_node_settle();
        assert_int_equal(*filled, YK_OK);
        assert_int_equal(*too_late, YK_ERR_PROTOCOL);
        assert_int_equal(mock_node_buffer_bytes(), LARGE);
        say((struct yk_message){.type = YK_MESSAGE_PARCEL,
                                .parcel = {device, YK_OK, yk_span_of_text("x")}});
        assert_int_equal(*received, YK_OK);
        assert_int_equal(mock_node_buffer_bytes(), 0);
    }
}

static void a_build_that_is_dropped_stays_until_it_has_been_linked(NO_STATE)
{
    build_from_source();
    mock_world.holds_builds = true;
    build((struct yk_build_request){.build = BUILD + 1,
                                    .step = YK_BUILD_LINK,
                                    .input_count = 1,
                                    .inputs = (uint64_t[]){BUILD}});
    say((struct yk_message){.type = YK_MESSAGE_DROP_BUILD, .number = BUILD});
    assert_true(mock_node_build_one());
    mock_node_settle();
    assert_int_equal(client.built, YK_OK);
}

/* Of the kernel whose first parameter is a buffer. */
static yk_status launch_with(struct yk_argument first)
{
    struct yk_argument arguments[] = {
        first, {YK_ARGUMENT_NULL, 0}, {YK_ARGUMENT_LOCAL, 4}, {YK_ARGUMENT_VALUE, 8}};
    struct yk_launch launch = {
        .build = BUILD,
        .kernel = MOCK_KERNEL_OF_BUFFERS,
        .dimensions = 1,
        .argument_count = 4,
        .arguments = arguments,
        .values =
            yk_span_of_text(first.kind == YK_ARGUMENT_VALUE ? "not a handle...." : "12345678")};
    return *instruct(
        (struct yk_instruction){.operation = YK_OP_LAUNCH, .lane = 1, .launch = launch});
}

static void a_driver_is_never_given_anything_else_for_a_handle(NO_STATE)
{
    build_from_source();
    assert_int_equal(launch_with((struct yk_argument){YK_ARGUMENT_NULL, 0}), YK_OK);
    assert_int_equal(launch_with((struct yk_argument){YK_ARGUMENT_VALUE, 8}), CL_INVALID_ARG_VALUE);
    assert_int_equal(launch_with((struct yk_argument){YK_ARGUMENT_SAMPLER, 0}),
                     CL_INVALID_ARG_VALUE);
    /* This leaves the driver with no metadata. */
    build((struct yk_build_request){.build = BUILD, .step = YK_BUILD_FINISH});
    assert_int_equal(launch_with((struct yk_argument){YK_ARGUMENT_NULL, 0}), YK_OK);
    assert_int_equal(launch_with((struct yk_argument){YK_ARGUMENT_VALUE, 8}), CL_INVALID_ARG_VALUE);
}

static void pixels_outside_an_image_never_reach_a_driver(NO_STATE)
{
    struct yk_image good = {0, PLAIN_SHAPE, {1, 1, 0}, {2, 1, 1}}, bad[6];
    for (size_t i = 0; i < YK_COUNT_OF(bad); i++)
        bad[i] = good;
    bad[0].origin[0] = 2;
    bad[1].origin[1] = UINT64_MAX;
    bad[2].extent[2] = 0;
    bad[3].shape.type = CL_MEM_OBJECT_IMAGE1D;
    bad[4].shape.size[2] = 2;
    bad[5].shape.type = CL_MEM_OBJECT_BUFFER;
    for (size_t i = 0; i < YK_COUNT_OF(bad); i++) {
        allocate(MOCK_GPU, 2 * BYTES);
        assert_int_equal(*paint(good), YK_OK);
        paint(bad[i]);
        assert_true(is_hung_up());
        end(NULL);
        begin(NULL);
    }
}

static void an_image_that_is_pushed_out_of_the_cache_is_forgotten(NO_STATE)
{
    enum { MORE_THAN_CACHED = 1030 };
    struct yk_image image = {0, PLAIN_SHAPE, {0}, {1, 1, 1}};
    allocate(MOCK_GPU, 1 << 20);
    assert_int_equal(*paint(image), YK_OK);
    for (uint64_t i = 1; i <= MORE_THAN_CACHED; i++) {
        image.shape.buffer_row_pitch = 16 * i;
        assert_int_equal(*paint(image), YK_OK);
    }
    assert_int_equal(*instruct_on(BYTES, (struct yk_instruction){.operation = YK_OP_SEND}), YK_OK);
}

static void a_copy_that_fails_half_way_has_ended_and_poisons_its_target(NO_STATE)
{
    struct yk_use uses[] = {{BUFFER, {0, 2, 1, 2, 0, 4}, YK_ACCESS_READ},
                            {BUFFER, {12, 2, 1, 2, 0, 4}, YK_ACCESS_OVERWRITE}};
    allocate(MOCK_CPU, 1 << 20);
    assert_int_equal(*fill(MOCK_CPU), YK_OK);
    mock_world.holds_driver = true;
    mock_driver_fail_call(1);
    const yk_status *copied = instruct((struct yk_instruction){
        .operation = YK_OP_COPY, .device = MOCK_CPU, .lane = 1, .use_count = 2, .uses = uses});
    mock_world.holds_driver = false;
    mock_node_settle();
    assert_true(*copied < YK_OK);
    assert_int_equal(
        *instruct_on(BYTES, (struct yk_instruction){.operation = YK_OP_SEND, .device = MOCK_CPU}),
        YK_ERR_POISONED);
    release(MOCK_CPU);
}

static void a_fill_of_pixels_that_fails_half_way_poisons_them(NO_STATE)
{
    enum { CALLS_UP_TO_THE_FIRST_PIXEL = 3 };
    struct yk_image line = {
        0,
        {CL_MEM_OBJECT_IMAGE1D_BUFFER, CL_RGBA, CL_UNSIGNED_INT8, 0, {6, 1, 1}, BYTES},
        {0},
        {6, 1, 1}};
    allocate(MOCK_GPU, BYTES);
    assert_int_equal(*fill(MOCK_GPU), YK_OK);
    mock_driver_fail_call(CALLS_UP_TO_THE_FIRST_PIXEL);
    assert_true(*paint(line) < YK_OK);
    assert_int_equal(*instruct_on(BYTES, (struct yk_instruction){.operation = YK_OP_SEND}),
                     YK_ERR_POISONED);
}

static void pixels_that_were_on_their_way_to_a_lost_node_land_in_no_later_buffer(NO_STATE)
{
    static const uint8_t LATER[BYTES] = "the bytes of a later one";
    allocate(MOCK_GPU, BYTES);
    assert_int_equal(*paint((struct yk_image){0, PLAIN_SHAPE, {0}, {3, 2, 1}}), YK_OK);
    say((struct yk_message){.type = YK_MESSAGE_NODE_LOST, .number = MOCK_LOWER_NODE});
    assert_int_equal(*instruct_on(BYTES, (struct yk_instruction){.operation = YK_OP_SEND,
                                                                 .peer = MOCK_LOWER_NODE}),
                     YK_ERR_LINK);
    release(MOCK_GPU);
    allocate(MOCK_GPU, BYTES);
    say((struct yk_message){.type = YK_MESSAGE_PARCEL, .parcel = {1, YK_OK, {LATER, BYTES}}});
    instruct_on(BYTES, (struct yk_instruction){.operation = YK_OP_RECEIVE, .tag = 1});
    assert_int_equal(
        *instruct_on(BYTES, (struct yk_instruction){.operation = YK_OP_SEND, .tag = 2}), YK_OK);
    assert_memory_equal(client.parcel, LATER, BYTES);
}

static void bytes_may_be_sent_onto_themselves(NO_STATE)
{
    allocate(MOCK_CPU, BYTES);
    struct yk_use shifted = {BUFFER, yk_region_of(1, BYTES - 1), YK_ACCESS_OVERWRITE};
    const yk_status *received = instruct((struct yk_instruction){.operation = YK_OP_RECEIVE,
                                                                 .device = MOCK_CPU,
                                                                 .peer = MOCK_SELF,
                                                                 .use_count = 1,
                                                                 .uses = &shifted});
    instruct_on(BYTES - 1, (struct yk_instruction){
                               .operation = YK_OP_SEND, .device = MOCK_CPU, .peer = MOCK_SELF});
    assert_int_equal(*received, YK_OK);
}

static void a_bulk_link_from_which_nothing_is_expected_any_more_lets_the_node_sleep(NO_STATE)
{
    enum { LARGE = 2 * YK_WIRE_MAX_PARCEL_BYTES };
    allocate(MOCK_CPU, LARGE);
    const yk_status *received =
        instruct_on(LARGE, (struct yk_instruction){.operation = YK_OP_RECEIVE, .device = MOCK_CPU});
    say((struct yk_message){.type = YK_MESSAGE_PARCEL, .parcel.status = YK_ERR_POISONED});
    assert_int_equal(*received, YK_ERR_POISONED);
    mock_node_end(0, YK_HOST, YK_CHANNEL_BULK)->has_gone = true;
    mock_node_settle();
}

/* The mock link looks at the bytes. */
static void a_download_that_fails_sends_none_of_the_old_bytes_of_its_stage(NO_STATE)
{
    enum { LARGE = 2 * YK_WIRE_MAX_PARCEL_BYTES, CALLS_THAT_MAKE_A_STAGE = 2 };
    allocate(MOCK_GPU, LARGE);
    const yk_status *sent = instruct_on(LARGE, (struct yk_instruction){.operation = YK_OP_SEND});
    mock_driver_fail_call(CALLS_THAT_MAKE_A_STAGE);
    say((struct yk_message){.type = YK_MESSAGE_READY});
    assert_int_equal(*sent, CL_OUT_OF_RESOURCES);
}

int main(int argc, char **argv)
{
    const struct CMUnitTest tests[] = {
        TEST(a_buffer_that_is_freed_stays_until_its_users_have_ended),
        TEST(a_build_that_is_dropped_stays_until_it_has_been_linked),
        TEST(a_driver_is_never_given_anything_else_for_a_handle),
        TEST(pixels_outside_an_image_never_reach_a_driver),
        TEST(an_image_that_is_pushed_out_of_the_cache_is_forgotten),
        TEST(a_copy_that_fails_half_way_has_ended_and_poisons_its_target),
        TEST(a_fill_of_pixels_that_fails_half_way_poisons_them),
        TEST(pixels_that_were_on_their_way_to_a_lost_node_land_in_no_later_buffer),
        TEST(bytes_may_be_sent_onto_themselves),
        TEST(a_bulk_link_from_which_nothing_is_expected_any_more_lets_the_node_sleep),
        TEST(a_download_that_fails_sends_none_of_the_old_bytes_of_its_stage),
    };
    /* The node takes the descriptor for itself. */
    stdout = fdopen(dup(STDOUT_FILENO), "w");
    cmocka_set_test_filter(argc > 1 ? argv[1] : "*");
    return cmocka_run_group_tests(tests, NULL, NULL);
}
