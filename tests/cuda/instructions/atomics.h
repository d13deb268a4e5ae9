// atom and red: first on a word of the thread's own, where edge values can be crossed, and then on
// words that many threads contend for, with operations whose outcome does not depend on order.
#pragma once

#include "operands.h"
#include "suite.h"

enum { BLOCK_WORDS = 8, GRID_WORDS = 8 };

struct AtomicPlaces {
    b64 global, shared;
    b64 generic;     // global or shared, differing from thread to thread
    b64 block_words; // shared, and zero at the start
    int grid_word;   // how many columns away the result lies that this thread contends for
};

#define OWN_WORD(type, place) ADDRESS(b64, places.place), A(type), B(type), C(type)
#define ATOM_PTX(op, space, type, operands)                                                        \
    ".reg ." #type " before, after; st" space "." #type " [%1], %2; " op                           \
    " before, [%1], " operands ";"                                                                 \
    "ld" space "." #type " after, [%1];"
#define ATOM_32(op, space, place, operands)                                                        \
    FORM(op, b64, ATOM_PTX(op, space, b32, operands) "mov.b64 %0, {after, before};",               \
         OWN_WORD(b32, place))
#define ATOM_64(op, space, place, operands)                                                        \
    FORM(op, b64, ATOM_PTX(op, space, b64, operands) "mad.lo.u64 %0, before, 65521, after;",       \
         OWN_WORD(b64, place))
// A float is a result by itself, so that a NaN is known as one.
#define ATOM_FLOAT(op, space, place, type, which)                                                  \
    FORM(op "/" which, type, ATOM_PTX(op, space, type, "%3") "mov." #type " %0, " which ";",       \
         OWN_WORD(type, place))
#define RED(op, space, place, type)                                                                \
    FORM(op, type,                                                                                 \
         "st" space "." #type " [%1], %2; " op " [%1], %3; ld" space "." #type " %0, [%1];",       \
         OWN_WORD(type, place))

HOST_DEVICE void uncontended_forms(Cursor &cursor, const Operands &x, const AtomicPlaces &places)
{
    ATOM_32("atom.global.add.u32", ".global", global, "%3");
    ATOM_32("atom.global.inc.u32", ".global", global, "%3");
    ATOM_32("atom.global.min.s32", ".global", global, "%3");
    ATOM_32("atom.global.and.b32", ".global", global, "%3");
    ATOM_32("atom.global.cas.b32", ".global", global, "%3, %4");
    ATOM_32("atom.shared.dec.u32", ".shared", shared, "%3");
    ATOM_32("atom.shared.max.u32", ".shared", shared, "%3");
    ATOM_32("atom.shared.or.b32", ".shared", shared, "%3");
    ATOM_32("atom.shared.exch.b32", ".shared", shared, "%3");
    ATOM_32("atom.xor.b32", "", generic, "%3");
    ATOM_32("atom.max.s32", "", generic, "%3");
    ATOM_32("atom.acq_rel.gpu.add.s32", "", generic, "%3");
    ATOM_64("atom.global.max.s64", ".global", global, "%3");
    ATOM_64("atom.global.or.b64", ".global", global, "%3");
    ATOM_64("atom.relaxed.sys.global.exch.b64", ".global", global, "%3");
    ATOM_64("atom.shared.add.u64", ".shared", shared, "%3");
    ATOM_64("atom.cta.shared.min.u64", ".shared", shared, "%3");
    ATOM_64("atom.and.b64", "", generic, "%3");
    ATOM_64("atom.cas.b64", "", generic, "%3, %4");
    // The f32 sum flushes subnormals in global memory and keeps them in shared memory.
    ATOM_FLOAT("atom.global.add.f32", ".global", global, f32, "before");
    ATOM_FLOAT("atom.global.add.f32", ".global", global, f32, "after");
    ATOM_FLOAT("atom.shared.add.f32", ".shared", shared, f32, "after");
    ATOM_FLOAT("atom.global.add.f64", ".global", global, f64, "after");
    ATOM_FLOAT("atom.add.f64", "", generic, f64, "before");
    ATOM_FLOAT("atom.add.f64", "", generic, f64, "after");
    RED("red.global.dec.u32", ".global", global, b32);
    RED("red.global.min.u32", ".global", global, b32);
    RED("red.release.gpu.global.xor.b64", ".global", global, b64);
    RED("red.shared.inc.u32", ".shared", shared, b32);
    RED("red.shared.and.b32", ".shared", shared, b32);
    RED("red.shared.add.f64", ".shared", shared, f64);
    RED("red.or.b32", "", generic, b32);
    RED("red.max.u64", "", generic, b64);
}

#define GRID_CONTENDS(op, type, ptx, value)                                                        \
    FORM_IN_PLACE(op "/contended", type, places.grid_word,                                         \
                  ".reg .b64 word; .reg ." #type " before; cvta.to.global.u64 word, %0;" ptx,      \
                  IN(type, value))
#define GRID_ATOM(op, type, value) GRID_CONTENDS(op, type, op " before, [word], %1;", value)
#define GRID_RED(op, type, value) GRID_CONTENDS(op, type, op " [word], %1;", value)

HOST_DEVICE void grid_contention_forms(Cursor &cursor, const Operands &x,
                                       const AtomicPlaces &places)
{
    GRID_ATOM("atom.global.add.u64", b64, x.of_b64[0]);
    GRID_ATOM("atom.global.inc.u32", b32, 100);
    GRID_ATOM("atom.global.dec.u32", b32, 100);
    GRID_RED("red.global.add.u32", b32, x.of_b32[0]);
    GRID_RED("red.global.xor.b32", b32, x.of_b32[0]);
    GRID_RED("red.global.min.s64", b64, x.of_b64[0] | 1);
    // Sums of small integers are exact in any order.
    GRID_RED("red.global.add.f32", f32, x.of_b32[0] & 1023);
    GRID_ATOM("atom.global.add.f64", f64, x.of_b32[0]);
    GRID_CONTENDS("atom.global.cas.b32", b32,
                  ".reg .b32 guess, sum; .reg .pred lost; mov.b32 before, 0;"
                  "retry: mov.b32 guess, before; add.u32 sum, guess, %1;"
                  "atom.global.cas.b32 before, [word], guess, sum;"
                  "setp.ne.b32 lost, before, guess; @lost bra retry;",
                  x.of_b32[0]);
}

HOST_DEVICE void block_contention_forms(Cursor &cursor, const Operands &x,
                                        const AtomicPlaces &places)
{
#define WORDS ADDRESS(b64, places.block_words)
    // Every bit gets set only if each thread drew a ticket of its own.
    EFFECT(".reg .b32 ticket; .reg .b64 bit; atom.shared.add.u32 ticket, [%0], 1;"
           "shl.b64 bit, 1, ticket; red.shared.or.b64 [%0+8], bit;",
           WORDS);
    // Each value put in either comes out once or is the one that stays.
    EFFECT(".reg .b32 taken; atom.shared.exch.b32 taken, [%0+16], %1; red.shared.add.u32 [%0+24], "
           "taken;",
           WORDS, B(b32));
    EFFECT("red.shared.max.s32 [%0+32], %1;", WORDS, B(b32));
    EFFECT("red.shared.add.f32 [%0+40], %1;", WORDS, IN(f32, x.of_b32[1] & 1023));
    EFFECT(".reg .b64 t; cvta.shared.u64 t, %0; red.add.u64 [t+48], %1;", WORDS, B(b64));
    EFFECT("bar.sync 0;");
    FORM("atom.shared.add.u32/contended", b64, "ld.shared.u64 %0, [%1+8];", WORDS);
    FORM("atom.shared.exch.b32/contended", b32,
         ".reg .b32 t; ld.shared.u32 t, [%1+16]; ld.shared.u32 %0, [%1+24]; add.u32 %0, %0, t;",
         WORDS, B(b32));
    FORM("red.shared.max.s32/contended", b32, "ld.shared.u32 %0, [%1+32];", WORDS, B(b32));
    FORM("red.shared.add.f32/contended", f32, "ld.shared.f32 %0, [%1+40];", WORDS);
    FORM("red.add.u64/contended", b64, "ld.shared.u64 %0, [%1+48];", WORDS, B(b64));
#undef WORDS
}

HOST_DEVICE void atomic_forms(Cursor &cursor, const Operands &x, const AtomicPlaces &places)
{
    uncontended_forms(cursor, x, places);
    grid_contention_forms(cursor, x, places);
    block_contention_forms(cursor, x, places);
}

extern "C" __global__ void atomic_kernel(b64 *results, const Operands *tuples, b64 *global_words)
{
    __shared__ b64 own_words[BLOCK_THREADS], block_words[BLOCK_WORDS];
    const int tuple = blockIdx.x * BLOCK_THREADS + threadIdx.x;
    const Operands x = tuples[tuple];
    if (threadIdx.x < BLOCK_WORDS)
        block_words[threadIdx.x] = 0;
    __syncthreads();

    b64 *global = &global_words[tuple], *shared = &own_words[threadIdx.x];
    AtomicPlaces places;
    places.global = __cvta_generic_to_global(global);
    places.shared = __cvta_generic_to_shared(shared);
    places.generic = (b64)(tuple % 3 ? global : shared);
    places.block_words = __cvta_generic_to_shared(block_words);
    places.grid_word = tuple % GRID_WORDS - tuple;
    Cursor cursor = {results + tuple};
    atomic_forms(cursor, x, places);
}

static void describe_atomics(Cursor &cursor, int tuple)
{
    atomic_forms(cursor, general_operands(tuple), AtomicPlaces());
}

static void run_atomics(b64 *results)
{
    DeviceArray<Operands> tuples(MAX_TUPLES, general_operands);
    DeviceArray<b64> words(MAX_TUPLES);
    atomic_kernel<<<MAX_TUPLES / BLOCK_THREADS, BLOCK_THREADS>>>(results, tuples.elements,
                                                                 words.elements);
    wait_for_kernel("atomic_kernel");
}

static const Suite atomic_suite = {"", MAX_TUPLES, describe_atomics, run_atomics};
