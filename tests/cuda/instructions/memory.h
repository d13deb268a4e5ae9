// Loads, stores, address conversions and fences. Each thread works on cells of its own.
#pragma once

#include "operands.h"
#include "suite.h"

struct alignas(16) Cell {
    b64 low, high;
};

enum { CONSTANT_CELLS = 32 };
__constant__ Cell constant_cells[CONSTANT_CELLS];

// Addresses of cells, each in the space of its name.
struct Places {
    b64 global, shared, local, constant;
    b64 generic;   // global, shared or local, differing from thread to thread
    b64 read_only; // global, and never written by the kernel
    b64 uniform;   // like read_only, and the same for the whole block as ldu requires
};

#define AT(place) ADDRESS(b64, places.place), A(b64), B(b64)
#define LOAD(op, type, place, offset) FORM(op, type, op " %0, [%1+" #offset "];", AT(place))
#define LOAD_PARAMETER(op, type, offset)                                                           \
    FORM(op, type, op " %0, [memory_kernel_param_3+" #offset "];")

// The odd weight keeps every bit of both halves, and shows when they are swapped.
#define RESULT_OF_HALVES " mad.lo.u64 %0, high, 65521, low;"
#define LOAD_V2_B64(op, place)                                                                     \
    FORM(op, b64, ".reg .b64 low, high; " op " {low, high}, [%1];" RESULT_OF_HALVES, AT(place))
#define LOAD_V4_B32(op, place)                                                                     \
    FORM(op, b64,                                                                                  \
         ".reg .b32 t<4>; .reg .b64 low, high; " op " {t0, t1, t2, t3}, [%1];"                     \
         "mov.b64 low, {t0, t1}; mov.b64 high, {t2, t3};" RESULT_OF_HALVES,                        \
         AT(place))
#define LOAD_V2_B32(op, place)                                                                     \
    FORM(op, b64, ".reg .b32 a, b; " op " {a, b}, [%1+8]; mov.b64 %0, {a, b};", AT(place))
#define LOAD_V4_B16(op, place)                                                                     \
    FORM(op, b64,                                                                                  \
         ".reg .b16 t<4>; " op " {t0, t1, t2, t3}, [%1+8]; mov.b64 %0, {t0, t1, t2, t3};",         \
         AT(place))

HOST_DEVICE void load_forms(Cursor &cursor, const Operands &x, const Places &places)
{
    LOAD("ld.global.s8", b32, global, 3);
    LOAD("ld.global.u8", b16, global, 9);
    LOAD("ld.global.s16", b64, global, 6);
    LOAD("ld.global.s32", b64, global, 4);
    LOAD("ld.global.f64", f64, global, 8);
    LOAD("ld.shared.s8", b16, shared, 15);
    LOAD("ld.shared.u16", b32, shared, 2);
    LOAD("ld.shared.f32", f32, shared, 12);
    LOAD("ld.local.s16", b32, local, 10);
    LOAD("ld.local.u32", b64, local, 4);
    LOAD("ld.const.s8", b64, constant, 5);
    LOAD("ld.const.u32", b32, constant, 12);
    LOAD("ld.s8", b32, generic, 7);
    LOAD("ld.u16", b16, generic, 14);
    LOAD("ld.b64", b64, generic, 8);
    LOAD("ld.volatile.global.u32", b32, global, 8);
    LOAD("ld.volatile.shared.u64", b64, shared, 0);
    LOAD("ld.global.ca.u32", b32, global, 0);
    LOAD("ld.global.cg.u16", b16, global, 4);
    LOAD("ld.global.cs.u64", b64, global, 8);
    LOAD("ld.global.cv.f32", f32, global, 12);
    LOAD("ld.global.lu.u32", b32, read_only, 4);
    LOAD("ld.global.nc.s16", b32, read_only, 2);
    LOAD("ld.global.nc.L1::no_allocate.L2::128B.u32", b32, read_only, 8);
    LOAD("ld.relaxed.gpu.global.u32", b32, global, 4);
    LOAD("ld.acquire.cta.shared.u32", b32, shared, 8);
    LOAD("ld.acquire.sys.global.u64", b64, global, 0);
    LOAD("ldu.global.u32", b32, uniform, 4);
    LOAD_PARAMETER("ld.param.s8", b32, 7);
    LOAD_PARAMETER("ld.param.u16", b32, 10);
    LOAD_PARAMETER("ld.param.f64", f64, 8);
    LOAD_V2_B64("ld.global.v2.u64", global);
    LOAD_V2_B64("ld.const.v2.f64", constant);
    LOAD_V2_B32("ld.local.v2.u32", local);
    LOAD_V2_B32("ldu.global.v2.f32", uniform);
    LOAD_V4_B32("ld.global.nc.v4.f32", read_only);
    LOAD_V4_B32("ld.shared.v4.u32", shared);
    LOAD_V4_B32("ld.v4.b32", generic);
    LOAD_V4_B16("ld.global.v4.s8", global);
    LOAD_V4_B16("ld.shared.v4.u16", shared);
    FORM("ld.const.u64/symbol", b64, "ld.const.u64 %0, [constant_cells+40];");
    FORM("ld.global.u32/negative-offset", b32, "ld.global.u32 %0, [%1+-12];",
         ADDRESS(b64, places.global + 16), A(b64));
    FORM("ld.shared.u32/32-bit-address", b32, "ld.shared.u32 %0, [%1+4];",
         ADDRESS(b32, places.shared), A(b64));
}

#define THROUGH_CVTA(op, load, address)                                                            \
    FORM(op, b64, ".reg .b64 t; " op " t, %1; " load " %0, [t+8];", ADDRESS(b64, address), B(b64))
#define THROUGH_CVTA_AND_BACK(space, place)                                                        \
    FORM("cvta.to." space ".u64", b64,                                                             \
         ".reg .b64 t; cvta." space ".u64 t, %1; add.u64 t, t, 8; cvta.to." space ".u64 t, t;"     \
         "ld." space ".u64 %0, [t];",                                                              \
         AT(place))
#define IS_SPACE(op) FORM(op, b32, ".reg .pred p; " op " p, %1;" RESULT_P, AT(generic))

HOST_DEVICE void address_forms(Cursor &cursor, const Operands &x, const Places &places)
{
    THROUGH_CVTA("cvta.global.u64", "ld.u64", places.global);
    THROUGH_CVTA("cvta.shared.u64", "ld.u64", places.shared);
    THROUGH_CVTA("cvta.local.u64", "ld.u64", places.local);
    THROUGH_CVTA("cvta.const.u64", "ld.u64", places.constant);
    THROUGH_CVTA_AND_BACK("global", global);
    THROUGH_CVTA_AND_BACK("shared", shared);
    THROUGH_CVTA_AND_BACK("local", local);
    THROUGH_CVTA_AND_BACK("const", constant);
    IS_SPACE("isspacep.global");
    IS_SPACE("isspacep.shared");
    IS_SPACE("isspacep.local");
    IS_SPACE("isspacep.const");
    FORM("isspacep.const/constant", b32,
         ".reg .pred p; .reg .b64 t; cvta.const.u64 t, %1; isspacep.const p, t;" RESULT_P,
         AT(constant));
}

// The whole cell is set before and read after, so that a store of too many bytes shows.
#define STORE(op, space, place, operands, ...)                                                     \
    FORM(op, b64,                                                                                  \
         ".reg .b64 low, high; st" space ".v2.u64 [%1], {%2, %2}; " op " " operands ";"            \
         "ld" space ".v2.u64 {low, high}, [%1];" RESULT_OF_HALVES,                                 \
         ADDRESS(b64, places.place), A(b64), __VA_ARGS__)

HOST_DEVICE void store_forms(Cursor &cursor, const Operands &x, const Places &places)
{
    STORE("st.global.u8", ".global", global, "[%1+5], %3", B(b32));
    STORE("st.global.f32", ".global", global, "[%1+4], %3", B(f32));
    STORE("st.global.v4.u8", ".global", global, "[%1+4], {%3, %4, %4, %4}", B(b16), C(b16));
    STORE("st.global.v2.f64", ".global", global, "[%1], {%3, %4}", B(f64), C(f64));
    STORE("st.shared.u16", ".shared", shared, "[%1+10], %3", B(b64));
    STORE("st.shared.v4.u32", ".shared", shared, "[%1], {%3, %4, 7, %3}", B(b32), C(b32));
    STORE("st.local.s8", ".local", local, "[%1+15], %3", B(b16));
    STORE("st.local.v2.f32", ".local", local, "[%1+8], {%3, %4}", B(f32), C(f32));
    STORE("st.u32", "", generic, "[%1+12], %3", B(b32));
    STORE("st.v2.u16", "", generic, "[%1+4], {%3, %4}", B(b16), C(b16));
    STORE("st.volatile.shared.u32", ".shared", shared, "[%1+8], %3", B(b32));
    STORE("st.global.wb.u16", ".global", global, "[%1+2], %3", B(b16));
    STORE("st.global.cg.u32", ".global", global, "[%1+8], %3", B(b32));
    STORE("st.global.cs.f64", ".global", global, "[%1+8], %3", B(f64));
    STORE("st.global.wt.u64", ".global", global, "[%1], %3", B(b64));
    STORE("st.relaxed.cta.shared.u32", ".shared", shared, "[%1+4], %3", B(b32));
    STORE("st.release.gpu.global.u64", ".global", global, "[%1+8], %3", B(b64));
}

// These have no result. What can be checked is that the thread goes on and finds its store intact.
#define BETWEEN_STORE_AND_LOAD(op, operands)                                                       \
    FORM(op, b32, "st.global.u32 [%1], %2; " op operands "; ld.volatile.global.u32 %0, [%1];",     \
         ADDRESS(b64, places.global), IN(b32, x.of_b32[0] + cursor.row))

HOST_DEVICE void fence_and_hint_forms(Cursor &cursor, const Operands &x, const Places &places)
{
    BETWEEN_STORE_AND_LOAD("membar.cta", "");
    BETWEEN_STORE_AND_LOAD("membar.gl", "");
    BETWEEN_STORE_AND_LOAD("membar.sys", "");
    BETWEEN_STORE_AND_LOAD("fence.sc.cta", "");
    BETWEEN_STORE_AND_LOAD("fence.acq_rel.gpu", "");
    BETWEEN_STORE_AND_LOAD("nanosleep.u32", " 20");
    BETWEEN_STORE_AND_LOAD("prefetch.global.L1", " [%1]");
    BETWEEN_STORE_AND_LOAD("prefetch.global.L2", " [%1]");
}

HOST_DEVICE void memory_forms(Cursor &cursor, const Operands &x, const Places &places)
{
    load_forms(cursor, x, places);
    address_forms(cursor, x, places);
    store_forms(cursor, x, places);
    fence_and_hint_forms(cursor, x, places);
}

// LOAD_PARAMETER finds `parameter` by the kernel's name and its position.
extern "C" __global__ void memory_kernel(b64 *results, const Operands *tuples, Cell *global_cells,
                                         Cell parameter)
{
    __shared__ Cell shared_cells[BLOCK_THREADS];
    const int tuple = blockIdx.x * BLOCK_THREADS + threadIdx.x;
    const Operands x = tuples[tuple];
    Cell local = {x.of_b64[0], x.of_b64[1]};
    Cell *global = &global_cells[tuple], *shared = &shared_cells[threadIdx.x];
    *global = *shared = local;

    Places places;
    places.global = __cvta_generic_to_global(global);
    places.shared = __cvta_generic_to_shared(shared);
    places.local = __cvta_generic_to_local(&local);
    places.constant = __cvta_generic_to_constant(&constant_cells[tuple % CONSTANT_CELLS]);
    places.generic = (b64)(tuple % 3 == 0 ? global : tuple % 3 == 1 ? shared : &local);
    places.read_only = __cvta_generic_to_global(tuples[tuple].of_b64);
    places.uniform = __cvta_generic_to_global(tuples[blockIdx.x * BLOCK_THREADS].of_b64);
    Cursor cursor = {results + tuple};
    memory_forms(cursor, x, places);
}

static void describe_memory(Cursor &cursor, int tuple)
{
    memory_forms(cursor, general_operands(tuple), Places());
}

static void run_memory(b64 *results)
{
    Random random(0);
    Cell constants[CONSTANT_CELLS];
    for (Cell &cell : constants) {
        cell.low = random.bits();
        cell.high = random.bits();
    }
    CUDA(cudaMemcpyToSymbol(constant_cells, constants, sizeof constants));
    DeviceArray<Operands> tuples(MAX_TUPLES, general_operands);
    DeviceArray<Cell> cells(MAX_TUPLES);
    const Cell parameter = {0x8899aabbccddeeff, 0xc1d2e3f495a6b788};
    memory_kernel<<<MAX_TUPLES / BLOCK_THREADS, BLOCK_THREADS>>>(results, tuples.elements,
                                                                 cells.elements, parameter);
    wait_for_kernel("memory_kernel");
}

static const Suite memory_suite = {"", MAX_TUPLES, describe_memory, run_memory};
