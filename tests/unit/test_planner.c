#include "plan/planner.h"
#include "unit/dice.h"

#include <setjmp.h>
#include <stdarg.h>
#include <string.h>

#include <cmocka.h>

enum { NODES = 3, BUFFER = 1, SIZE = 1 << 20, MOST_EMITTED = 8192 };

static const struct yk_memory HOST = {YK_HOST, 0}, A = {1, 0}, A2 = {1, 1}, B = {2, 0}, C = {3, 0};

struct emitted {
    uint32_t node;
    struct yk_instruction instruction;
    struct yk_use use; /* the first, if it has one */
    uint64_t dependencies[YK_MAX_DEPENDENCIES];
};

struct transfer {
    struct yk_memory from, to;
    struct yk_region region; /* at the sender */
};

static struct yk_planner planner;
static struct emitted emitted[MOST_EMITTED];
static size_t emitted_count, latest; /* `latest` is the first instruction of the last record */
static uint64_t last_record;

static void collect(void *owner, uint32_t node, const struct yk_instruction *instruction)
{
    (void)owner;
    assert_true(emitted_count < MOST_EMITTED && yk_instruction_is_well_formed(instruction));
    struct emitted *it = &emitted[emitted_count++];
    *it = (struct emitted){.node = node, .instruction = *instruction};
    if (instruction->use_count > 0)
        it->use = instruction->uses[0];
    memcpy(it->dependencies, instruction->dependencies,
           instruction->dependency_count * sizeof *it->dependencies);
}

static int set_up(void **state)
{
    (void)state;
    emitted_count = last_record = 0;
    yk_planner_init(&planner, NODES, collect, NULL);
    return 0;
}

static int tear_down(void **state)
{
    (void)state;
    yk_planner_free(&planner);
    return 0;
}

static struct yk_place plan(struct yk_record record, struct yk_region region, enum yk_access access)
{
    struct yk_use use = {BUFFER, region, access};
    record.number = ++last_record;
    record.lane = record.lane ? record.lane : 1;
    record.uses = &use;
    record.use_count = 1;
    record.launch.dimensions = 1;
    record.user_region = region;
    latest = emitted_count;
    return yk_planner_plan(&planner, &record);
}

static struct yk_point command(enum yk_record_kind kind, struct yk_memory where,
                               struct yk_region region, enum yk_access access)
{
    return plan((struct yk_record){.kind = kind, .where = where}, region, access).done;
}

static void declare(uint32_t flags)
{
    plan((struct yk_record){.kind = YK_RECORD_DECLARE, .flags = flags}, yk_region_of(0, SIZE),
         YK_ACCESS_READ);
}

static struct yk_point reads(struct yk_memory where, uint64_t offset, uint64_t size)
{
    return command(YK_RECORD_LAUNCH, where, yk_region_of(offset, size), YK_ACCESS_READ);
}

static struct yk_point updates(struct yk_memory where, uint64_t offset, uint64_t size)
{
    return command(YK_RECORD_LAUNCH, where, yk_region_of(offset, size), YK_ACCESS_UPDATE);
}

static const struct emitted *at(struct yk_point point)
{
    size_t i = 0;
    while (i + 1 < emitted_count &&
           (emitted[i].node != point.node || emitted[i].instruction.number != point.number))
        i++;
    assert_true(emitted[i].node == point.node && emitted[i].instruction.number == point.number);
    return &emitted[i];
}

static bool waits_directly(const struct emitted *later, const struct emitted *earlier)
{
    if (later->instruction.operation == YK_OP_RECEIVE &&
        earlier->instruction.operation == YK_OP_SEND &&
        later->instruction.tag == earlier->instruction.tag)
        return true;
    for (uint32_t i = 0; later->node == earlier->node && i < later->instruction.dependency_count;
         i++)
        if (yk_dependency_number(later->dependencies[i]) == earlier->instruction.number)
            return true;
    return false;
}

/* Through any number of dependencies and transfers. */
static bool follows(struct yk_point later, struct yk_point earlier)
{
    static bool reached[MOST_EMITTED];
    size_t first = (size_t)(at(earlier) - emitted), last = (size_t)(at(later) - emitted);
    memset(reached, 0, sizeof reached);
    reached[last] = true;
    for (size_t i = last; i > first; i--)
        for (size_t j = first; reached[i] && j < i; j++)
            reached[j] |= waits_directly(&emitted[i], &emitted[j]);
    return reached[first];
}

static size_t count_latest(enum yk_operation operation)
{
    size_t count = 0;
    for (size_t i = latest; i < emitted_count; i++)
        count += emitted[i].instruction.operation == operation;
    return count;
}

static void assert_memory_is(const struct emitted *it, struct yk_memory memory)
{
    assert_int_equal(it->node, memory.node);
    assert_int_equal(it->instruction.device, memory.device);
}

/* The last record made exactly these transfers, in this order. */
static void assert_transfers(const struct transfer *expected, size_t count)
{
    const struct emitted *send = &emitted[latest];
    assert_int_equal(count_latest(YK_OP_SEND), count);
    for (size_t i = 0; i < count; i++, send++) {
        while (send->instruction.operation != YK_OP_SEND)
            send++;
        assert_memory_is(send, expected[i].from);
        assert_memory_is(send + 1, expected[i].to);
        assert_true(waits_directly(send + 1, send));
        assert_memory_equal(&send->use.region, &expected[i].region, sizeof expected[i].region);
    }
}

static void assert_transfer(struct yk_memory from, struct yk_memory to, uint64_t offset,
                            uint64_t size)
{
    assert_transfers(&(struct transfer){from, to, yk_region_of(offset, size)}, 1);
}

static void only_the_missing_bytes_move(void **state)
{
    (void)state;
    declare(YK_HOST_HAS_IT);
    assert_int_equal(emitted_count, 0);
    reads(A, 100, 50);
    assert_transfer(HOST, A, 100, 50);
    reads(A, 110, 40);
    assert_transfers(NULL, 0);
    reads(A, 90, 100);
    assert_transfers(
        (struct transfer[]){{HOST, A, yk_region_of(90, 10)}, {HOST, A, yk_region_of(150, 40)}}, 2);
}

static void bytes_that_nobody_wrote_never_move(void **state)
{
    (void)state;
    declare(0);
    reads(A, 0, SIZE);
    assert_transfers(NULL, 0);
    command(YK_RECORD_READ, A, yk_region_of(0, 64), YK_ACCESS_READ);
    assert_transfers(NULL, 0);
    assert_int_equal(count_latest(YK_OP_FILL), 1);
}

static void bytes_go_from_node_to_node_even_when_the_host_has_them(void **state)
{
    (void)state;
    declare(0);
    struct yk_point writer = updates(A, 0, 256);
    command(YK_RECORD_TOUCH, A, yk_region_of(0, 256), YK_ACCESS_READ);
    assert_transfer(A, HOST, 0, 256);
    struct yk_point reader = reads(B, 0, 256);
    assert_transfer(A, B, 0, 256);
    assert_true(follows(reader, writer));
}

static void a_read_only_use_keeps_the_other_copies(void **state)
{
    (void)state;
    declare(0);
    updates(A, 0, 256);
    reads(B, 0, 256);
    reads(C, 0, 256);
    reads(A, 0, 256);
    assert_transfers(NULL, 0);
    reads(B, 0, 256);
    assert_transfers(NULL, 0);
}

static void an_update_makes_only_its_own_bytes_stale(void **state)
{
    (void)state;
    declare(0);
    updates(A, 0, 256);
    updates(B, 64, 32);
    assert_transfer(A, B, 64, 32);
    reads(A, 0, 256);
    assert_transfer(B, A, 64, 32);
}

static void disjoint_views_on_two_devices_do_not_wait_for_each_other(void **state)
{
    (void)state;
    declare(YK_HOST_HAS_IT);
    struct yk_point left = updates(A, 0, 128);
    for (int round = 0; round < 3; round++) {
        assert_false(follows(updates(A2, 128, 128), left));
        struct yk_point right = updates(B, 256, 128), earlier = left;
        assert_false(follows(right, left));
        left = updates(A, 0, 128);
        assert_transfers(NULL, 0);
        assert_false(follows(left, right));
        assert_true(follows(left, earlier));
    }
}

static void a_copy_on_the_readers_node_is_used_wherever_it_begins(void **state)
{
    (void)state;
    declare(0);
    updates(B, 0, 300);
    reads(A2, 100, 50);
    reads(A, 0, 300);
    assert_transfers((struct transfer[]){{B, A, yk_region_of(0, 100)},
                                         {A2, A, yk_region_of(100, 50)},
                                         {B, A, yk_region_of(150, 150)}},
                     3);
    command(YK_RECORD_TOUCH, B, yk_region_of(200, 100), YK_ACCESS_READ);
    command(YK_RECORD_READ, B, yk_region_of(0, 300), YK_ACCESS_READ);
    assert_transfers(
        (struct transfer[]){{B, HOST, yk_region_of(0, 200)}, {HOST, HOST, yk_region_of(200, 100)}},
        2);
}

static void an_overwrite_fetches_nothing_and_says_that_old_bytes_are_lost(void **state)
{
    (void)state;
    declare(0);
    updates(A, 0, 256);
    struct yk_point write = command(YK_RECORD_WRITE, B, yk_region_of(0, 256), YK_ACCESS_OVERWRITE);
    assert_transfer(HOST, B, 0, 256);
    assert_int_equal(at(write)->use.access, YK_ACCESS_REPLACE);
    write = command(YK_RECORD_WRITE, B, yk_region_of(0, 256), YK_ACCESS_OVERWRITE);
    assert_int_equal(at(write)->use.access, YK_ACCESS_OVERWRITE);
}

static void the_rows_of_a_rectangle_travel_as_one_transfer(void **state)
{
    (void)state;
    struct yk_region column = {8, 4, 100, 1, 64, 0};
    declare(YK_HOST_HAS_IT);
    reads(A, 0, SIZE);
    command(YK_RECORD_WRITE, B, column, YK_ACCESS_OVERWRITE);
    reads(A, 0, SIZE);
    assert_transfers(&(struct transfer){B, A, column}, 1);
}

static void a_rectangle_of_too_many_rows_fetches_the_bytes_between(void **state)
{
    (void)state;
    struct yk_region comb = {0, 1, YK_REGION_MAX_TRACKED_ROWS + 1, 1, 2, 0};
    declare(0);
    updates(A, 0, SIZE);
    command(YK_RECORD_WRITE, B, comb, YK_ACCESS_OVERWRITE);
    assert_transfers(
        (struct transfer[]){{A, B, yk_region_of(0, yk_region_end(&comb))}, {HOST, B, comb}}, 2);
}

static void a_write_waits_for_its_turn_unless_its_source_is_ready(void **state)
{
    (void)state;
    declare(0);
    struct yk_point launch = updates(A, 0, 8);
    struct yk_edge edge = {{launch, launch}, false};
    struct yk_record write = {.kind = YK_RECORD_WRITE, .where = A, .edge_count = 1, .edges = &edge};
    plan(write, yk_region_of(8, 8), YK_ACCESS_OVERWRITE);
    assert_int_equal(count_latest(YK_OP_TURN), 1);
    write.flags = YK_SOURCE_READY;
    assert_true(follows(plan(write, yk_region_of(16, 8), YK_ACCESS_OVERWRITE).done, launch));
    assert_int_equal(count_latest(YK_OP_TURN), 0);
}

static void a_writer_follows_every_reader_although_the_history_stays_small(void **state)
{
    (void)state;
    enum { READERS = 1000 };
    static struct yk_point readers[READERS];
    struct dice dice = {1};
    declare(0);
    updates(A, 0, SIZE);
    const struct yk_replica *replica =
        yk_directory_find_replica(yk_table_find(&planner.buffers, BUFFER), A);
    for (size_t i = 0; i < READERS; i++) {
        uint64_t offset = dice_roll(&dice, 0, SIZE / 2);
        readers[i] = reads(A, offset, dice_roll(&dice, 1, 8192));
        assert_true(replica->bytes.count <= 256);
    }
    struct yk_point writer = updates(A, 0, SIZE);
    assert_int_equal(replica->bytes.count, 1);
    for (size_t i = 0; i < READERS; i += 37)
        assert_true(follows(writer, readers[i]));
}

static void first_contents_are_discarded_once_they_are_all_stale(void **state)
{
    (void)state;
    declare(YK_HOST_HAS_IT | YK_HOST_IS_SEED);
    updates(A, 0, SIZE - 1);
    assert_int_equal(count_latest(YK_OP_DISCARD), 0);
    updates(B, SIZE - 1, 1);
    assert_int_equal(count_latest(YK_OP_DISCARD), 1);
}

static void forgetting_frees_each_replica_after_its_last_use(void **state)
{
    (void)state;
    declare(0);
    updates(A, 0, 8);
    struct yk_point reader = reads(B, 0, 8);
    command(YK_RECORD_FORGET, HOST, yk_region_of(0, SIZE), YK_ACCESS_READ);
    assert_int_equal(count_latest(YK_OP_FREE), 2);
    assert_true(follows((struct yk_point){B.node, reader.number + 1}, reader));
    assert_int_equal(planner.buffers.count, 0);
}

static void a_reclaim_spares_the_bytes_that_the_host_lacks(void **state)
{
    (void)state;
    declare(YK_HOST_HAS_IT);
    reads(A, 0, SIZE);
    updates(A, 100, 50);
    struct yk_point reclaim =
        command(YK_RECORD_RECLAIM, A, yk_region_of(0, 1000), YK_ACCESS_UPDATE);
    assert_int_equal(count_latest(YK_OP_SEND), 0);
    struct yk_point reader = reads(A, 0, SIZE);
    uint64_t sent = 0;
    for (size_t i = latest; i < emitted_count; i++)
        if (emitted[i].instruction.operation == YK_OP_SEND)
            sent += yk_region_bytes(&emitted[i].use.region);
    assert_int_equal(sent, 950);
    assert_true(follows(reader, reclaim));
}

static void lose(struct yk_memory memory)
{
    plan((struct yk_record){.kind = YK_RECORD_LOSS, .where = memory}, yk_region_of(0, 0),
         YK_ACCESS_READ);
}

static void end_reader(uint64_t record, struct yk_memory where, uint64_t size, uint32_t flags)
{
    plan(
        (struct yk_record){
            .kind = YK_RECORD_OUTCOME, .flags = flags, .where = where, .subject = record},
        yk_region_of(0, size), YK_ACCESS_READ);
}

static void after_a_loss_a_confirmed_copy_supplies_those_in_doubt(void **state)
{
    (void)state;
    declare(0);
    updates(C, 0, 200);
    reads(A, 0, 100);
    reads(B, 0, 100);
    assert_true(planner.doubt.is_open);
    end_reader(last_record, B, 100, 0);
    lose(C);
    reads(B, 0, 100);
    assert_transfers(NULL, 0);
    assert_false(planner.doubt.is_open);
    reads(A, 0, 200);
    assert_transfers(
        (struct transfer[]){{B, A, yk_region_of(0, 100)}, {C, A, yk_region_of(100, 100)}}, 2);
}

static void a_copy_in_doubt_is_kept_unless_a_sure_one_can_replace_it(void **state)
{
    (void)state;
    declare(0);
    updates(C, 0, 100);
    reads(A, 0, 100);
    end_reader(last_record, A, 100, YK_HAS_FAILED);
    reads(A, 0, 100);
    assert_transfer(C, A, 0, 100);
    lose(C);
    reads(A, 0, 100);
    assert_transfers(NULL, 0);
    reads(B, 0, 100);
    assert_transfer(A, B, 0, 100);
}

static void a_reader_confirms_no_copy_that_came_after_it(void **state)
{
    (void)state;
    declare(YK_HOST_HAS_IT);
    reads(A, 0, 100);
    uint64_t early_reader = last_record;
    updates(B, 0, 100);
    reads(A, 0, 100);
    end_reader(early_reader, A, 100, 0);
    lose(C);
    reads(A, 0, 100);
    assert_transfer(B, A, 0, 100);
}

#define PLANNER_TEST(name) cmocka_unit_test_setup_teardown(name, set_up, tear_down)

int main(void)
{
    const struct CMUnitTest tests[] = {
        PLANNER_TEST(only_the_missing_bytes_move),
        PLANNER_TEST(bytes_that_nobody_wrote_never_move),
        PLANNER_TEST(bytes_go_from_node_to_node_even_when_the_host_has_them),
        PLANNER_TEST(a_read_only_use_keeps_the_other_copies),
        PLANNER_TEST(an_update_makes_only_its_own_bytes_stale),
        PLANNER_TEST(disjoint_views_on_two_devices_do_not_wait_for_each_other),
        PLANNER_TEST(a_copy_on_the_readers_node_is_used_wherever_it_begins),
        PLANNER_TEST(an_overwrite_fetches_nothing_and_says_that_old_bytes_are_lost),
        PLANNER_TEST(the_rows_of_a_rectangle_travel_as_one_transfer),
        PLANNER_TEST(a_rectangle_of_too_many_rows_fetches_the_bytes_between),
        PLANNER_TEST(a_write_waits_for_its_turn_unless_its_source_is_ready),
        PLANNER_TEST(a_writer_follows_every_reader_although_the_history_stays_small),
        PLANNER_TEST(first_contents_are_discarded_once_they_are_all_stale),
        PLANNER_TEST(a_reclaim_spares_the_bytes_that_the_host_lacks),
        PLANNER_TEST(forgetting_frees_each_replica_after_its_last_use),
        PLANNER_TEST(after_a_loss_a_confirmed_copy_supplies_those_in_doubt),
        PLANNER_TEST(a_copy_in_doubt_is_kept_unless_a_sure_one_can_replace_it),
        PLANNER_TEST(a_reader_confirms_no_copy_that_came_after_it),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
