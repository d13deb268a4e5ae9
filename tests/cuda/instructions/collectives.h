// Warp and block operations. One kernel runs them in control flow that is the same for the whole
// block, and another in divergent flow, since a translation may treat the two quite differently.
#pragma once

#include "roles.h"
#include "suite.h"

// Each exchange through shared memory has its own words, so none needs a second barrier.
enum Exchange { IN_WARP, AT_BAR, AT_BARRIER, AT_TWO_BARRIERS, EXCHANGES };

struct Member {
    Role role;
    b32 mask, thread;
    b32 words; // the shared address of b32[EXCHANGES][PLANAR_THREADS]
};

#define VALUE IN(b32, me.role.value)
#define MASK IN(b32, me.mask)
#define WORD(exchange, thread) ADDRESS(b32, me.words + 4 * (exchange * PLANAR_THREADS + thread))
#define PREDICATE_VOTE ".reg .pred p, vote; setp.ne.u32 vote, %1, 0; "

#define SHUFFLE_INPUTS(mode)                                                                       \
    VALUE, IN(b32, me.role.shuffle_operand[mode]),                                                 \
        IN(b32, me.role.segment | (mode == UP ? 0 : 31)), MASK
#define SHUFFLE(op, mode)                                                                          \
    FORM(op "/d|p", b64,                                                                           \
         ".reg .b32 d, in_range; .reg .pred p; " op " d|p, %1, %2, %3, %4;"                        \
         "selp.u32 in_range, 1, 0, p; mov.b64 %0, {d, in_range};",                                 \
         SHUFFLE_INPUTS(mode))
#define VOTE(op, operand)                                                                          \
    FORM(op "/" operand, b32, PREDICATE_VOTE op " p, " operand ", %2;" RESULT_P,                   \
         IN(b32, me.role.vote), MASK)
#define MATCH_ALL(op, type)                                                                        \
    FORM(op, b64,                                                                                  \
         ".reg .b32 d, same; .reg .pred p; " op " d|p, %1, %2;"                                    \
         "selp.u32 same, 1, 0, p; mov.b64 %0, {d, same};",                                         \
         IN(type, me.role.key), MASK)
#define REDUX(op) OP2(op, b32, VALUE, MASK)

HOST_DEVICE void warp_forms(Cursor &cursor, const Member &me)
{
    SHUFFLE("shfl.sync.up.b32", UP);
    SHUFFLE("shfl.sync.down.b32", DOWN);
    SHUFFLE("shfl.sync.bfly.b32", BUTTERFLY);
    SHUFFLE("shfl.sync.idx.b32", INDEXED);
    VOTE("vote.sync.all.pred", "vote");
    VOTE("vote.sync.any.pred", "!vote");
    VOTE("vote.sync.uni.pred", "vote");
    FORM("vote.sync.ballot.b32", b32, PREDICATE_VOTE "vote.sync.ballot.b32 %0, vote, %2;",
         IN(b32, me.role.vote), MASK);
    OP2("match.any.sync.b64", b32, IN(b64, me.role.key), MASK);
    MATCH_ALL("match.all.sync.b32", b32);
    REDUX("redux.sync.add.s32");
    REDUX("redux.sync.min.s32");
    FORM("bar.warp.sync", b32, "st.shared.u32 [%1], %3; bar.warp.sync %4; ld.shared.u32 %0, [%2];",
         WORD(IN_WARP, me.thread), WORD(IN_WARP, me.role.warp_peer), VALUE, MASK);
    // The group has just met. Whether another group runs along with it is up to the scheduler.
    FORM("activemask.b32", b32, "activemask.b32 %0; and.b32 %0, %0, %1;",
         IN(b32, ~me.role.other_group), MASK);
}

// Other types and operators of the same instructions, for which divergence changes nothing more.
HOST_DEVICE void further_warp_forms(Cursor &cursor, const Member &me)
{
    FORM("shfl.sync.bfly.b32/immediate", b32, "shfl.sync.bfly.b32 %0, %1, 5, 31, -1;", VALUE);
    OP2("match.any.sync.b32", b32, IN(b32, me.role.key), MASK);
    MATCH_ALL("match.all.sync.b64", b64);
    REDUX("redux.sync.min.u32");
    REDUX("redux.sync.max.s32");
    REDUX("redux.sync.max.u32");
    REDUX("redux.sync.and.b32");
    REDUX("redux.sync.or.b32");
    REDUX("redux.sync.xor.b32");
}

#define BLOCK_EXCHANGE(op, exchange)                                                               \
    FORM(op, b32, "st.shared.u32 [%1], %3; " op " 0; ld.shared.u32 %0, [%2];",                     \
         WORD(exchange, me.thread), WORD(exchange, me.role.block_peer), VALUE)
#define BLOCK_VOTE(op, operand)                                                                    \
    FORM(op "/" operand, b32, PREDICATE_VOTE op " p, 0, " operand ";" RESULT_P,                    \
         IN(b32, me.role.vote))

HOST_DEVICE void block_forms(Cursor &cursor, const Member &me)
{
    BLOCK_EXCHANGE("bar.sync", AT_BAR);
    FORM("bar.red.popc.u32", b32, PREDICATE_VOTE "bar.red.popc.u32 %0, 0, vote;",
         IN(b32, me.role.vote));
    BLOCK_VOTE("bar.red.and.pred", "vote");
    BLOCK_VOTE("bar.red.or.pred", "!vote");
    BLOCK_EXCHANGE("barrier.sync", AT_BARRIER);
}

HOST_DEVICE void uniform_forms(Cursor &cursor, Member me)
{
    me.mask = ~0u;
    warp_forms(cursor, me);
    further_warp_forms(cursor, me);
    block_forms(cursor, me);
}

HOST_DEVICE void forms_in_a_branch(Cursor cursor, const Member &me)
{
    warp_forms(cursor, me);
    FORM("shfl.sync.idx.b32/trips-differ-by-warp", b32,
         ".reg .b32 left, other; .reg .pred more; mov.b32 %0, %1; mov.b32 left, %5;"
         "again: shfl.sync.idx.b32 other, %0, %2, %3, %4; mad.lo.u32 %0, %0, 3, other;"
         "setp.ne.u32 more, left, 0; sub.u32 left, left, 1; @more bra again;",
         SHUFFLE_INPUTS(INDEXED), IN(b32, me.role.warp));
}

HOST_DEVICE void divergent_forms(Cursor &cursor, Member me)
{
    me.mask = me.role.mask;
    if (me.role.exits && !DESCRIBING)
        return;
    const Cursor in_branch = reserve_rows(cursor, 16);
    if (me.role.takes_part || DESCRIBING)
        forms_in_a_branch(in_branch, me);
    block_forms(cursor, me);
    // Unlike bar.sync, barrier.sync lets the threads meet at different instructions.
    FORM("barrier.sync/two-places", b32,
         ".reg .pred second_warp; setp.eq.u32 second_warp, %4, 1; @second_warp bra other;"
         "st.shared.u32 [%1], %3; barrier.sync 0; ld.shared.u32 %0, [%2]; bra done;"
         "other: st.shared.u32 [%1], %4; barrier.sync 0; ld.shared.u32 %0, [%2]; not.b32 %0, %0;"
         "done:",
         WORD(AT_TWO_BARRIERS, me.thread), WORD(AT_TWO_BARRIERS, me.role.block_peer), VALUE,
         IN(b32, me.role.warp));
}

#define COLLECTIVE_SUITE(flow)                                                                     \
    extern "C" __global__ void flow##_kernel(b64 *results, const Role *roles)                      \
    {                                                                                              \
        __shared__ b32 words[EXCHANGES][PLANAR_THREADS];                                           \
        const b32 thread = threadIdx.y * blockDim.x + threadIdx.x;                                 \
        const int tuple = blockIdx.x * blockDim.x * blockDim.y + thread;                           \
        Cursor cursor = {results + tuple};                                                         \
        flow##_forms(cursor, {roles[tuple], 0, thread, (b32)__cvta_generic_to_shared(words)});     \
    }                                                                                              \
    static void describe_##flow(Cursor &cursor, int tuple)                                         \
    {                                                                                              \
        flow##_forms(cursor, {flow##_role(tuple)});                                                \
    }                                                                                              \
    static void run_##flow(b64 *results)                                                           \
    {                                                                                              \
        DeviceArray<Role> roles(COLLECTIVE_TUPLES, flow##_role);                                   \
        flow##_kernel<<<COLLECTIVE_BLOCKS, RAGGED_THREADS>>>(results, roles.elements);             \
        wait_for_kernel(#flow "_kernel in ragged blocks");                                         \
        flow##_kernel<<<COLLECTIVE_BLOCKS, dim3(PLANAR_WIDTH, PLANAR_HEIGHT)>>>(                   \
            results + RAGGED_TUPLES, roles.elements + RAGGED_TUPLES);                              \
        wait_for_kernel(#flow "_kernel in 2-D blocks");                                            \
    }                                                                                              \
    static const Suite flow##_suite = {"/" #flow, COLLECTIVE_TUPLES, describe_##flow, run_##flow}

COLLECTIVE_SUITE(uniform);
COLLECTIVE_SUITE(divergent);
