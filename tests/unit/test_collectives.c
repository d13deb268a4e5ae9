/* Plans of collectives, carried out on simulated memories by real engines, in random legal orders.
 * A dependency that the planner forgets then shows as wrong bytes. */
#include "engine/engine.h"
#include "plan/planner.h"
#include "unit/collective_model.h"

#include <setjmp.h>
#include <stdarg.h>

#include <cmocka.h>

enum { NODES = 9, DEVICES = 2, JUNK = 0xdb };
#define MIB (UINT64_C(1) << 20)

static struct world {
    struct yk_planner planner;
    struct yk_engine engines[NODES + 1];
    struct yk_table memories[NODES + 1], half_transfers;
    struct ready {
        struct yk_task *task;
        uint32_t node;
    } * ready;
    size_t ready_count, ready_capacity;
    uint64_t state, last_record, last_buffer, sent[NODES + 1], received[NODES + 1];
    uint64_t transfers_until_fault; /* 0 for never */
    yk_status outcome;
    bool only_plans;
} world;

static void submit(void *owner, uint32_t node, const struct yk_instruction *instruction)
{
    (void)owner;
    if (instruction->operation == YK_OP_SEND && instruction->use_count > 0 &&
        instruction->peer != node) {
        world.sent[node] += yk_region_bytes(&instruction->uses->region);
        world.received[instruction->peer] += yk_region_bytes(&instruction->uses->region);
    }
    if (!world.only_plans)
        assert_non_null(yk_engine_submit(&world.engines[node], instruction));
}

static void begin(uint64_t seed)
{
    world = (struct world){.state = seed};
    yk_planner_init(&world.planner, NODES, submit, NULL);
}

static void end(void)
{
    yk_planner_free(&world.planner);
    for (uint32_t node = 0; node <= NODES; node++) {
        yk_engine_free(&world.engines[node]);
        yk_table_free(&world.memories[node], free);
    }
    yk_table_free(&world.half_transfers, NULL);
    free(world.ready);
}

static uint64_t key_of(uint64_t buffer, uint32_t device)
{
    return buffer * DEVICES + device;
}

static uint8_t *base_of(uint32_t node, const struct yk_task *task, uint32_t use)
{
    uint8_t *base = yk_table_find(&world.memories[node], key_of(task->instruction.uses[use].buffer,
                                                                task->instruction.device));
    assert_non_null(base);
    return base;
}

static uint8_t *bytes_of(uint32_t node, const struct yk_task *task, uint32_t use)
{
    return base_of(node, task, use) + task->instruction.uses[use].region.offset;
}

static void complete(uint32_t node, struct yk_task *task, yk_status status)
{
    bool reports = task->instruction.flags & YK_REPORTS;
    status = yk_engine_complete(&world.engines[node], task, status, false);
    if (reports)
        world.outcome = yk_status_first(world.outcome, status);
}

static void transfer(uint32_t node, struct yk_task *task)
{
    struct yk_task *other = yk_table_remove(&world.half_transfers, task->instruction.tag);
    if (!other) {
        yk_table_insert(&world.half_transfers, task->instruction.tag, task);
        return;
    }
    bool sends = task->instruction.operation == YK_OP_SEND;
    struct yk_task *send = sends ? task : other, *receive = sends ? other : task;
    uint32_t from = receive->instruction.peer, to = send->instruction.peer;
    assert_int_equal(sends ? from : to, node);
    yk_status status = yk_status_first(send->status, receive->status);
    if (send->instruction.use_count > 0 && world.transfers_until_fault > 0 &&
        --world.transfers_until_fault == 0)
        status = YK_ERR_LINK;
    if (send->instruction.use_count > 0 && status == YK_OK) {
        uint64_t size = yk_region_bytes(&send->instruction.uses->region);
        uint8_t *packed = yk_alloc(size);
        yk_region_pack(&send->instruction.uses->region, base_of(from, send, 0), 0, packed, size);
        yk_region_unpack(&receive->instruction.uses->region, base_of(to, receive, 0), 0, packed,
                         size);
        free(packed);
    }
    complete(from, send, status);
    complete(to, receive, status);
}

static void work(uint32_t node, struct yk_task *task)
{
    const struct yk_instruction *it = &task->instruction;
    if (it->operation == YK_OP_JOIN)
        return;
    uint64_t size = it->uses->region.width, key = key_of(it->uses->buffer, it->device);
    if (it->operation == YK_OP_ALLOCATE)
        yk_table_insert(&world.memories[node], key, memset(yk_alloc(size), JUNK, size));
    else if (it->operation == YK_OP_FREE)
        free(yk_table_remove(&world.memories[node], key));
    else if (it->use_count == 1)
        memset(bytes_of(node, task, 0), 0, size);
    else if (it->use_count == 2)
        memcpy(bytes_of(node, task, 0), bytes_of(node, task, 1), size);
    else
        yk_reduction_apply(it->reduction, bytes_of(node, task, 0), bytes_of(node, task, 1),
                           bytes_of(node, task, 2), size);
}

/* Taking the newest task most of the time lets later blocks overtake earlier ones wherever they
 * can. */
static void run_until_rest(void)
{
    for (;;) {
        for (uint32_t node = 0; node <= NODES; node++)
            for (struct yk_task *task; (task = yk_engine_next(&world.engines[node]));) {
                world.ready = yk_grow(world.ready, &world.ready_capacity, world.ready_count + 1,
                                      sizeof *world.ready);
                world.ready[world.ready_count++] = (struct ready){task, node};
            }
        if (world.ready_count == 0)
            break;
        size_t index =
            roll(&world.state, 4) ? world.ready_count - 1 : roll(&world.state, world.ready_count);
        struct ready next = world.ready[index];
        world.ready[index] = world.ready[--world.ready_count];
        enum yk_operation operation = next.task->instruction.operation;
        if (operation == YK_OP_SEND || operation == YK_OP_RECEIVE) {
            transfer(next.node, next.task);
            continue;
        }
        if (next.task->status == YK_OK)
            work(next.node, next.task);
        complete(next.node, next.task, YK_OK);
    }
    for (uint32_t node = 0; node <= NODES; node++)
        assert_int_equal(world.engines[node].tasks.count, 0);
}

static void plan(struct yk_record record)
{
    record.number = ++world.last_record;
    yk_planner_plan(&world.planner, &record);
}

static void plan_use(enum yk_record_kind kind, uint32_t flags, struct yk_memory where,
                     struct yk_use use)
{
    plan((struct yk_record){
        .kind = kind, .flags = flags, .where = where, .use_count = 1, .uses = &use});
}

/* With the host's copy holding `bytes`, if there are any. */
static struct yk_start declare(uint64_t size, const uint8_t *bytes)
{
    struct yk_start start = {++world.last_buffer, roll(&world.state, 2) * roll(&world.state, 70)};
    uint8_t *host = yk_alloc(start.offset + size + 1);
    if (bytes)
        memcpy(host + start.offset, bytes, size);
    yk_table_insert(&world.memories[YK_HOST], key_of(start.buffer, 0), host);
    plan_use(
        YK_RECORD_DECLARE, bytes ? YK_HOST_HAS_IT : 0, (struct yk_memory){0},
        (struct yk_use){start.buffer, yk_region_of(0, start.offset + size + 1), YK_ACCESS_READ});
    return start;
}

static void move_to(struct yk_memory memory, struct yk_start start, uint64_t from, uint64_t to)
{
    if (from < to)
        plan_use(YK_RECORD_MARK, 0, memory,
                 (struct yk_use){start.buffer, yk_region_of(start.offset + from, to - from),
                                 YK_ACCESS_UPDATE});
}

static struct yk_memory random_memory(uint32_t nodes)
{
    return (struct yk_memory){1 + (uint32_t)roll(&world.state, nodes),
                              (uint32_t)roll(&world.state, DEVICES)};
}

struct trial {
    struct collective call;
    uint8_t *contents[MOST_MEMBERS];
    struct yk_start sources[MOST_MEMBERS], targets[MOST_MEMBERS];
    struct yk_memory memories[MOST_MEMBERS];
};

/* On its member's device, or else unwritten, on the host, or in two parts anywhere. */
static void place_source(struct trial *trial, unsigned i)
{
    size_t size = source_bytes(&trial->call, i), cut = roll(&world.state, size + 1);
    uint64_t way = roll(&world.state, 8);
    trial->contents[i] = yk_alloc(size + 1);
    if (way > 0)
        fill_source(&trial->call, &world.state, trial->contents[i], size);
    trial->sources[i] = declare(size, way > 0 ? trial->contents[i] : NULL);
    if (way > 1)
        move_to(way > 3 ? trial->memories[i] : random_memory(NODES), trial->sources[i], 0, size);
    if (way == 2)
        move_to(random_memory(NODES), trial->sources[i], cut, size);
}

static void plan_trial(struct trial *trial)
{
    const struct collective *call = &trial->call;
    bool has_sizes = call->kind == ALL_TO_ALL_V;
    for (unsigned j = 0; j < target_count(call); j++)
        trial->targets[j] = declare(target_bytes(call, j), NULL);
    struct yk_collective collective = {
        has_sizes ? YK_ALL_TO_ALL : (enum yk_collective_kind)call->kind,
        call->count,
        has_sizes ? 0 : call->bytes,
        has_sizes ? call->sizes : NULL,
        {(enum yk_number_type)call->number, (enum yk_operator)call->operation},
        trial->sources,
        trial->targets,
        trial->memories};
    plan((struct yk_record){
        .kind = YK_RECORD_COLLECTIVE, .where = trial->memories[0], .collective = &collective});
}

static void begin_trial(struct trial *trial, enum kind kind)
{
    uint32_t nodes = roll(&world.state, 2) ? NODES : 3;
    trial->call = random_collective(&world.state, kind,
                                    1 + (unsigned)roll(&world.state, MOST_MEMBERS), MIB / 2);
    for (unsigned i = 0; i < trial->call.count; i++)
        trial->memories[i] = random_memory(nodes);
    for (unsigned i = 0; i < source_count(&trial->call); i++)
        place_source(trial, i);
    plan_trial(trial);
}

/* Returns how many targets are poisoned. Every other must be right. */
static unsigned judge_trial(struct trial *trial)
{
    unsigned poisoned = 0;
    for (unsigned j = 0; j < target_count(&trial->call); j++) {
        struct yk_start start = trial->targets[j];
        struct yk_memory memory = trial->memories[j];
        size_t size = target_bytes(&trial->call, j);
        struct yk_use use = {start.buffer, yk_region_of(start.offset, size), YK_ACCESS_READ};
        struct yk_instruction read = {.device = memory.device, .use_count = 1, .uses = &use};
        if (size == 0)
            continue;
        if (yk_poison_taints(&world.engines[memory.node].poison, &read)) {
            poisoned++;
            continue;
        }
        uint8_t *expected = yk_alloc(size),
                *got = yk_table_find(&world.memories[memory.node],
                                     key_of(start.buffer, memory.device));
        model_target(&trial->call, trial->contents, j, expected);
        assert_true(memcmp(got + start.offset, expected, size) == 0);
        free(expected);
    }
    for (unsigned i = 0; i < source_count(&trial->call); i++)
        free(trial->contents[i]);
    return poisoned;
}

/* Several are planned before any runs, since they share their scratch. */
static void every_collective_matches_its_model_in_any_legal_order(void **state)
{
    (void)state;
    for (uint64_t seed = 1; seed <= 100; seed++) {
        struct trial trials[3];
        begin(seed);
        for (size_t i = 0; i < YK_COUNT_OF(trials); i++)
            begin_trial(&trials[i], i == 0 ? seed % KIND_COUNT : REDUCE + roll(&world.state, 4));
        run_until_rest();
        assert_int_equal(world.outcome, YK_OK);
        for (size_t i = 0; i < YK_COUNT_OF(trials); i++)
            assert_int_equal(judge_trial(&trials[i]), 0);
        assert_int_equal(world.received[YK_HOST], 0);
        end();
    }
}

static void a_failed_transfer_fails_the_whole_and_leaves_no_wrong_bytes_unpoisoned(void **state)
{
    (void)state;
    unsigned failures = 0;
    for (uint64_t seed = 1; seed <= 100; seed++) {
        struct trial trial;
        begin(seed);
        begin_trial(&trial, seed % KIND_COUNT);
        world.transfers_until_fault = 1 + roll(&world.state, 30);
        run_until_rest();
        assert_int_equal(judge_trial(&trial) > 0, world.outcome != YK_OK);
        failures += world.outcome != YK_OK;
        end();
    }
    assert_true(failures > 20);
}

/* Returns the most that a node sends or receives, in percent of one piece. */
static uint64_t busiest_link(enum kind kind, unsigned count, uint64_t bytes)
{
    struct yk_start sources[MOST_MEMBERS], targets[MOST_MEMBERS];
    struct yk_memory memories[MOST_MEMBERS];
    begin(1);
    world.only_plans = true;
    for (uint64_t id = 1; id <= (uint64_t)2 * count; id++)
        plan_use(YK_RECORD_DECLARE, 0, (struct yk_memory){0},
                 (struct yk_use){id, yk_region_of(0, bytes * count), YK_ACCESS_READ});
    for (unsigned i = 0; i < count; i++) {
        sources[i] = (struct yk_start){1 + i, 0};
        targets[i] = (struct yk_start){1 + count + i, 0};
        memories[i] = (struct yk_memory){1 + i, 0};
        move_to(memories[i], sources[i], 0, bytes * count);
    }
    struct yk_collective it = {
        (enum yk_collective_kind)kind, count, bytes, NULL, {0}, sources, targets, memories};
    plan((struct yk_record){.kind = YK_RECORD_COLLECTIVE, .where = memories[0], .collective = &it});
    assert_int_equal(world.sent[YK_HOST] + world.received[YK_HOST], 0);
    uint64_t most = 0;
    for (uint32_t node = 1; node <= NODES; node++)
        most = YK_MAX(most, YK_MAX(world.sent[node], world.received[node]));
    end();
    return most * 100 / bytes;
}

static void no_link_carries_more_of_a_large_payload_than_it_must(void **state)
{
    (void)state;
    for (unsigned count = 2; count <= MOST_MEMBERS; count++) {
        assert_int_equal(busiest_link(BROADCAST, count, 64 * MIB), 100);
        assert_int_equal(busiest_link(SCAN, count, 64 * MIB), 100);
        assert_int_equal(busiest_link(REDUCE, count, 64 * MIB), 100);
        assert_in_range(busiest_link(ALL_REDUCE, count, 64 * MIB), 99,
                        200 * (count - 1) / count + 1);
        assert_int_equal(busiest_link(ALL_GATHER, count, 8 * MIB), 100 * (count - 1));
        assert_int_equal(busiest_link(REDUCE_SCATTER, count, 8 * MIB), 100 * (count - 1));
    }
}

static void a_small_broadcast_takes_a_tree(void **state)
{
    (void)state;
    assert_int_equal(busiest_link(BROADCAST, 8, 100), 300);
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(every_collective_matches_its_model_in_any_legal_order),
        cmocka_unit_test(a_failed_transfer_fails_the_whole_and_leaves_no_wrong_bytes_unpoisoned),
        cmocka_unit_test(no_link_carries_more_of_a_large_payload_than_it_must),
        cmocka_unit_test(a_small_broadcast_takes_a_tree),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
