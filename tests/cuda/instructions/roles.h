// The part that each thread plays in the warp and block operations. The host works it out, so that
// no thread waits for one that never comes or reads from one that takes no part.
#pragma once

#include "random.h"

enum { WARP_LANES = 32 };

// How the threads of a block divide. Each block of a launch has one flow and one pattern.
enum Flow {
    EVERY_THREAD,
    ONLY_SECOND_WARP,
    SOME_LANES,
    TWO_GROUPS_OF_LANES,
    TAIL_EXITED, // the mask still names the exited lanes
    SOME_LANES_EXITED,
    FIRST_WARP_EXITED,
    FLOW_COUNT
};
enum Pattern { ALL_TRUE_SAME_KEY, ALL_FALSE_UPPER_KEYS_DIFFER, MIXED, PATTERN_COUNT };

// Two launches: blocks whose last warp is half empty, and 2-D blocks whose rows straddle warps.
enum {
    COLLECTIVE_BLOCKS = (int)FLOW_COUNT * PATTERN_COUNT,
    RAGGED_THREADS = 80,
    PLANAR_WIDTH = 12,
    PLANAR_HEIGHT = 8,
    PLANAR_THREADS = PLANAR_WIDTH * PLANAR_HEIGHT,
    RAGGED_TUPLES = COLLECTIVE_BLOCKS * RAGGED_THREADS,
    COLLECTIVE_TUPLES = RAGGED_TUPLES + COLLECTIVE_BLOCKS * PLANAR_THREADS
};
static_assert((int)COLLECTIVE_TUPLES <= MAX_TUPLES, "the results do not fit in a row");

enum ShuffleMode { UP, DOWN, BUTTERFLY, INDEXED, SHUFFLE_MODES };

struct Role {
    b64 key;
    b32 value, vote;
    b32 exits, takes_part;
    b32 mask;
    b32 other_group; // lanes that run the same instructions under another mask
    b32 segment;     // the width of a shuffle, as bits 8 to 12 of its third operand
    b32 shuffle_operand[SHUFFLE_MODES];
    b32 warp_peer, block_peer; // threads whose stores this one may read
    b32 warp;
};

struct Block {
    int seed, threads;
    Flow flow;
};

struct WarpLanes {
    b32 living, taking_part, first_group;
};

static WarpLanes lanes_of_warp(const Block &block, int warp)
{
    const int tail_start = 41;
    const b32 some = (b32)Random(block.seed * 4 + warp).bits() | 1u << 5;
    WarpLanes lanes = {};
    for (int lane = 0; lane < WARP_LANES && warp * WARP_LANES + lane < block.threads; lane++) {
        if (block.flow != TAIL_EXITED || warp * WARP_LANES + lane < tail_start)
            lanes.living |= 1u << lane;
    }
    if (block.flow == SOME_LANES_EXITED)
        lanes.living &= some;
    if (block.flow == FIRST_WARP_EXITED && warp == 0)
        lanes.living = 0;
    lanes.taking_part = lanes.living;
    if (block.flow == ONLY_SECOND_WARP && warp != 1)
        lanes.taking_part = 0;
    if (block.flow == SOME_LANES)
        lanes.taking_part &= some;
    lanes.first_group = block.flow == TWO_GROUPS_OF_LANES ? some : ~0u;
    return lanes;
}

// The lane whose value a shuffle delivers: the thread's own when the source is out of range.
static int shuffle_source(int mode, int lane, int operand, int width)
{
    const int first = lane & -width, last = first + width - 1;
    if (mode == UP)
        return lane - operand >= first ? lane - operand : lane;
    if (mode == INDEXED)
        return first + operand % width;
    const int source = mode == DOWN ? lane + operand : lane ^ operand;
    return source <= last ? source : lane;
}

static void choose_sources(Role &role, Random &random, int lane, b32 group, int width)
{
    role.segment = (WARP_LANES - width) << 8;
    for (int mode = 0; mode < SHUFFLE_MODES; mode++) {
        int operand;
        do
            operand = random.below(random.below(2) ? width : WARP_LANES);
        while (!(group >> shuffle_source(mode, lane, operand, width) & 1));
        role.shuffle_operand[mode] = operand;
    }
    int peer;
    do
        peer = random.below(WARP_LANES);
    while (!(group >> peer & 1));
    role.warp_peer = role.warp * WARP_LANES + peer;
}

static int living_thread(const Block &block, Random &random)
{
    for (;;) {
        const int thread = random.below(block.threads);
        if (lanes_of_warp(block, thread / WARP_LANES).living >> thread % WARP_LANES & 1)
            return thread;
    }
}

static Role make_role(int tuple, bool divergent)
{
    const bool ragged = tuple < RAGGED_TUPLES;
    const int threads = ragged ? RAGGED_THREADS : PLANAR_THREADS;
    const int in_launch = ragged ? tuple : tuple - RAGGED_TUPLES;
    const int block_index = in_launch / threads, thread = in_launch % threads;
    const int lane = thread % WARP_LANES, pattern = block_index % PATTERN_COUNT;
    const Block block = {tuple - thread, threads,
                         divergent ? (Flow)(block_index / PATTERN_COUNT) : EVERY_THREAD};
    const WarpLanes lanes = lanes_of_warp(block, thread / WARP_LANES);
    const b32 side = lanes.first_group >> lane & 1 ? lanes.first_group : ~lanes.first_group;
    const b32 group = lanes.taking_part & side;

    Random random(tuple);
    Role role = {};
    role.warp = thread / WARP_LANES;
    // Bits that all lanes share keep an `and` or `or` of the warp from being all zeros or ones.
    role.value = ((b32)random.bits() | block.seed << 4) & ~(block.seed << 16);
    role.vote = pattern == MIXED ? random.below(2) : pattern == ALL_TRUE_SAME_KEY;
    role.key = pattern == MIXED ? random.below(4) : 7;
    if (pattern != ALL_TRUE_SAME_KEY)
        role.key |= (b64)random.below(2) << 40;
    role.exits = !(lanes.living >> lane & 1);
    role.takes_part = lanes.taking_part >> lane & 1;
    role.mask = block.flow == TAIL_EXITED ? ~0u : group;
    role.other_group = ~side;
    role.block_peer = living_thread(block, random);
    static const int widths[] = {32, 16, 32, 8, 4, 32, 2};
    if (role.takes_part)
        choose_sources(role, random, lane, group, widths[(block_index + role.warp) % 7]);
    return role;
}

static Role uniform_role(int tuple)
{
    return make_role(tuple, false);
}

static Role divergent_role(int tuple)
{
    return make_role(tuple, true);
}
