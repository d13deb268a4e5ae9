/* A loop is walked twice. A trial round, with data in the place of what the loop carries, shows how
 * each of those values changes. The second walk has them as terms of the round's number. */
#include "kernel/walk.h"

#include "base/alloc.h"

/* Trials double the work at each depth, so they end after this many instructions. */
enum { STEPS_WITH_TRIALS = 400000, MOST_LIMITS = 4 };

struct limit {
    yk_guard test; /* that a round must pass for another to follow */
    yk_node trips;
};

struct loop {
    struct yk_block *header;
    yk_guard entry;
    yk_node counter;
    uint32_t limit_count;
    struct limit limits[MOST_LIMITS];
    bool is_counted; /* nothing but its limits ends it */
};

struct carried {
    LLVMValueRef phi;
    struct yk_value first, before, after;
};

static size_t list_carried(struct yk_walk *walk, const struct yk_block *header,
                           struct carried **list)
{
    size_t count = 0, capacity = 0;
    for (LLVMValueRef phi = LLVMGetFirstInstruction(header->code); LLVMIsAPHINode(phi);
         phi = LLVMGetNextInstruction(phi)) {
        *list = yk_grow(*list, &capacity, count + 1, sizeof **list);
        (*list)[count++] = (struct carried){phi, yk_walk_merge(walk, header, phi, false), {0}, {0}};
    }
    return count;
}

/* Sets the header's values, and returns the counter that they are terms of. */
static yk_node solve_carried(struct yk_walk *walk, struct yk_block *header)
{
    struct carried *list = NULL;
    size_t count = list_carried(walk, header, &list);
    struct yk_recurrence recurrence = {.fresh = walk->terms.count + 1};
    yk_node counter = yk_terms_counter(&walk->terms, walk->depth);
    for (size_t i = 0; i < count; i++) {
        list[i].before = yk_walk_any(walk, LLVMTypeOf(list[i].phi));
        yk_walk_set(walk, list[i].phi, &list[i].before);
    }
    if (count > 0 && walk->steps < STEPS_WITH_TRIALS) {
        size_t access_count = walk->access_count, loop_count = walk->loop_count;
        yk_walk_blocks(walk, header);
        walk->access_count = access_count;
        walk->loop_count = loop_count;
        walk->loops[walk->loop].cost = 0;
        recurrence.again = yk_walk_arrivals(walk, header, true);
        for (size_t i = 0; i < count; i++)
            list[i].after = yk_walk_merge(walk, header, list[i].phi, true);
    }
    for (size_t i = 0; i < count; i++) {
        struct yk_value solved = list[i].before;
        for (uint32_t lane = 0; lane < list[i].after.count; lane++) {
            recurrence.first = list[i].first.lanes[lane];
            recurrence.before = list[i].before.lanes[lane];
            recurrence.after = list[i].after.lanes[lane];
            solved.lanes[lane] = yk_walk_solve(walk, &recurrence, counter);
        }
        yk_walk_set(walk, list[i].phi, &solved);
    }
    free(list);
    return counter;
}

static void find_limits(struct yk_walk *walk, struct loop *loop)
{
    struct yk_logic *logic = &walk->logic;
    yk_guard again = yk_walk_arrivals(walk, loop->header, true), all_tests = logic->always;
    struct yk_atoms atoms;
    yk_logic_list_atoms(again, &atoms);
    for (uint32_t i = 0; i < atoms.count && loop->limit_count < MOST_LIMITS; i++) {
        yk_guard test = yk_logic_implied(logic, again, atoms.items[i]);
        yk_node trips =
            test ? yk_walk_trips(walk, loop->counter, atoms.items[i], test->then == logic->always)
                 : NULL;
        if (!trips)
            continue;
        loop->limits[loop->limit_count++] = (struct limit){test, trips};
        all_tests = yk_logic_and(logic, all_tests, test);
    }
    loop->is_counted = loop->limit_count > 0 && all_tests == again;
}

static yk_node is_within(struct yk_walk *walk, const struct loop *loop, uint32_t limit, bool passed)
{
    return yk_terms_binary(&walk->terms, passed ? YK_TERM_BELOW_TRIPS : YK_TERM_UP_TO_TRIPS, false,
                           loop->counter, loop->limits[limit].trips);
}

/* Turns guards within a round into guards that also say which rounds there are. */
static void place_accesses(struct yk_walk *walk, const struct loop *loop, size_t first)
{
    struct yk_logic *logic = &walk->logic;
    yk_guard runs = loop->entry;
    if (!loop->is_counted)
        runs = yk_logic_and(logic, runs, yk_logic_of_term(logic, yk_terms_data(&walk->terms, 1)));
    for (size_t i = first; i < walk->access_count; i++) {
        yk_guard guard = walk->accesses[i].guard;
        for (uint32_t j = 0; j < loop->limit_count; j++) {
            bool passed = yk_logic_implies(logic, guard, loop->limits[j].test);
            if (passed)
                guard = yk_logic_given(logic, guard, loop->limits[j].test);
            guard = yk_logic_and(logic, guard,
                                 yk_logic_of_term(logic, is_within(walk, loop, j, passed)));
        }
        walk->accesses[i].guard = yk_logic_and(logic, runs, guard);
    }
}

static yk_node last_round(struct yk_walk *walk, const struct loop *loop)
{
    yk_node last = loop->is_counted ? NULL : yk_terms_data(&walk->terms, 64);
    for (uint32_t i = 0; i < loop->limit_count; i++) {
        yk_node trips = loop->limits[i].trips;
        last = last ? yk_terms_binary(&walk->terms, YK_TERM_MIN, false, last, trips) : trips;
    }
    return last;
}

static bool is_used_outside(const struct yk_walk *walk, LLVMValueRef value,
                            const struct yk_block *header)
{
    for (LLVMUseRef use = LLVMGetFirstUse(value); use; use = LLVMGetNextUse(use)) {
        const struct yk_block *block =
            yk_flow_block(&walk->flow, LLVMGetInstructionParent(LLVMGetUser(use)));
        if (block && !yk_block_is_in_loop(block, header))
            return true;
    }
    return false;
}

static void fix_values(struct yk_walk *walk, const struct yk_block *block,
                       const struct yk_block *header, struct yk_substitution *last)
{
    for (LLVMValueRef at = LLVMGetFirstInstruction(block->code); at;
         at = LLVMGetNextInstruction(at)) {
        if (!is_used_outside(walk, at, header))
            continue;
        struct yk_value value = yk_walk_value(walk, at);
        for (uint32_t i = 0; i < value.count; i++)
            value.lanes[i] = yk_terms_substitute(&walk->terms, last, value.lanes[i]);
        yk_walk_set(walk, at, &value);
    }
}

/* After the loop, its values are those of the last round. Its data get new names, or a test of them
 * there would seem to complete one that an earlier round made. Some exit is taken, or the launch
 * never ends, so the first one takes what the others leave. */
static void leave_loop(struct yk_walk *walk, const struct loop *loop)
{
    struct yk_logic *logic = &walk->logic;
    struct yk_substitution last = {loop->counter, last_round(walk, loop), true, {0}};
    struct yk_edge *first_exit = NULL;
    yk_guard rest = loop->entry;
    for (uint32_t i = loop->header->place; i <= loop->header->last_place; i++) {
        const struct yk_block *block = walk->flow.blocks[i];
        if (!yk_block_is_in_loop(block, loop->header))
            continue;
        fix_values(walk, block, loop->header, &last);
        for (struct yk_edge *edge = block->first_out; edge; edge = edge->next_out) {
            if (yk_block_is_in_loop(edge->to, loop->header))
                continue;
            if (!first_exit) {
                first_exit = edge;
                continue;
            }
            yk_guard taken = yk_logic_substitute(logic, &last, edge->guard);
            edge->guard = yk_logic_and(logic, rest, taken);
            rest = yk_logic_and(logic, rest, yk_logic_not(logic, taken));
        }
    }
    if (first_exit)
        first_exit->guard = rest;
    yk_table_free(&last.done, NULL);
}

void yk_walk_loop(struct yk_walk *walk, struct yk_block *header)
{
    struct loop loop = {.header = header, .entry = yk_walk_arrivals(walk, header, false)};
    uint32_t outer = walk->loop, own = (uint32_t)walk->loop_count++;
    size_t first_access = walk->access_count;
    walk->loops = yk_grow(walk->loops, &walk->loop_capacity, walk->loop_count, sizeof *walk->loops);
    walk->loops[own] = (struct yk_loop_note){outer, walk->logic.always->term, 0};
    walk->loop = own;
    walk->depth++;
    loop.counter = solve_carried(walk, header);
    yk_walk_blocks(walk, header);
    walk->depth--;
    walk->loop = outer;

    find_limits(walk, &loop);
    if (loop.limit_count > 0)
        walk->loops[own].runs = is_within(walk, &loop, 0, true);
    place_accesses(walk, &loop, first_access);
    leave_loop(walk, &loop);
}
