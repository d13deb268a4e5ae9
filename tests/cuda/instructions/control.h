// Branches, guards, calls, the ways to end a thread, and the special registers.
#pragma once

#include "operands.h"
#include "suite.h"

#define PREDICATE_LESS ".reg .pred p; setp.lt.s32 p, %1, %2; "

HOST_DEVICE void branch_forms(Cursor &cursor, const Operands &x)
{
    FORM("@p", b32, PREDICATE_LESS "mov.b32 %0, %1; @p sub.u32 %0, %1, %2;", A(b32), B(b32));
    FORM("@!p", b32, PREDICATE_LESS "mov.b32 %0, %1; @!p sub.u32 %0, %1, %2;", A(b32), B(b32));
    FORM("@p/changes-its-guard", b32, PREDICATE_LESS "@p setp.lt.u32 p, %1, %2;" RESULT_P, A(b32),
         B(b32));
    FORM_IN_PLACE("@p/store", b32, 0, PREDICATE_LESS "@p st.u32 [%0], %2;", A(b32), B(b32));
    FORM("bra/forward", b32,
         PREDICATE_LESS "@!p bra other; add.u32 %0, %1, %2; bra done;"
                        "other: xor.b32 %0, %1, %2; done:",
         A(b32), B(b32));
    FORM("bra.uni", b32, "mov.b32 %0, %1; bra.uni done; not.b32 %0, %1; done:", A(b32));
    FORM("bra/loop", b32,
         ".reg .pred p; .reg .b32 left; mov.b32 left, %1; mov.b32 %0, 0;"
         "again: mad.lo.u32 %0, %0, 3, left; shr.u32 left, left, 1; setp.ne.u32 p, left, 0; @p bra "
         "again;",
         A(b32));
    FORM("bra/loop-with-two-entries", b32,
         PREDICATE_LESS
         ".reg .b32 left; mov.b32 left, %1; mov.b32 %0, %2; @p bra middle;"
         "top: mad.lo.u32 %0, %0, 3, 1;"
         "middle: xor.b32 %0, %0, left; shr.u32 left, left, 4; setp.ne.u32 p, left, 0; @p bra top;",
         A(b32), B(b32));
    FORM("brx.idx", b32,
         "mov.b32 %0, %1; targets: .branchtargets twice, inverse, done, twice; brx.idx %2, targets;"
         "inverse: not.b32 %0, %0; twice: add.u32 %0, %0, %0; done:",
         A(b32), IN(b32, x.of_b32[1] % 4));
}

struct MixedFields {
    signed char tiny;
    b16 small;
    f32 single;
    b64 large;
};

static __device__ __noinline__ b64 mix_scalars(signed char tiny, b16 small, b32 word, b64 large)
{
    return large * 3 + (b64)tiny * small + word;
}

static __device__ __noinline__ f64 scale_by_float(f64 value, f32 factor)
{
    return value * factor;
}

static __device__ __noinline__ short narrow_result(b32 word)
{
    return (short)(word >> 3);
}

static __device__ __noinline__ MixedFields change_fields(MixedFields fields, b32 word)
{
    return {(signed char)(fields.small ^ word), (b16)fields.tiny, same_bits<f32>(word),
            fields.large + same_bits<b32>(fields.single)};
}

static __device__ __noinline__ b64 mix_changed_fields(MixedFields fields, b32 word)
{
    const MixedFields changed = change_fields(fields, word);
    return mix_scalars(changed.tiny, changed.small, same_bits<b32>(changed.single), changed.large);
}

static __device__ __noinline__ void exit_if_odd(b32 word)
{
    if (word % 2)
        asm volatile("exit;" ::: "memory");
}

HOST_DEVICE void call_forms(Cursor &cursor, const Operands &x)
{
    FORM_IN_C("call/integers", b64,
              mix_scalars((signed char)x.of_b16[0], x.of_b16[1], x.of_b32[2], x.of_b64[0]), A(b16),
              B(b16), C(b32), A(b64));
    FORM_IN_C("call/floats", f64, scale_by_float(x.of_f64[0], x.of_f32[1]), A(f64), B(f32));
    FORM_IN_C("call/narrow-result-in-a-branch", b32,
              x.of_b32[1] % 2 ? narrow_result(x.of_b32[0]) : 1, A(b32), B(b32));
    FORM_IN_C("call/structs-nested", b64,
              mix_changed_fields({(signed char)x.of_b16[0], x.of_b16[1], x.of_f32[2], x.of_b64[0]},
                                 x.of_b32[1]),
              A(b16), B(b16), C(f32), A(b64), B(b32));
}

#define SPECIAL(name) FORM("%" name, b32, "mov.u32 %0, %%" name ";")
#define SPECIAL_VECTOR(name)                                                                       \
    SPECIAL(name ".x");                                                                            \
    SPECIAL(name ".y");                                                                            \
    SPECIAL(name ".z")

HOST_DEVICE void special_register_forms(Cursor &cursor)
{
    SPECIAL_VECTOR("tid");
    SPECIAL_VECTOR("ntid");
    SPECIAL_VECTOR("ctaid");
    SPECIAL_VECTOR("nctaid");
    SPECIAL("laneid");
    SPECIAL("lanemask_eq");
    SPECIAL("lanemask_lt");
    SPECIAL("lanemask_le");
    SPECIAL("lanemask_gt");
    SPECIAL("lanemask_ge");
    SPECIAL("dynamic_smem_size");
    FORM("WARP_SZ", b32, "mov.u32 %0, WARP_SZ;");
}

// A thread that has ended leaves its later results zero.
HOST_DEVICE void ending_forms(Cursor &cursor, const Operands &x)
{
    FORM("ret", b32, PREDICATE_LESS "@p ret; mov.b32 %0, 1;", A(b32), B(b32));
    FORM("exit", b32, PREDICATE_LESS "@p exit; mov.b32 %0, 1;", A(b32), C(b32));
    FORM_IN_C("exit/in-a-call", b32, (exit_if_odd(x.of_b32[0]), 1), A(b32));
}

HOST_DEVICE void control_forms(Cursor &cursor, const Operands &x)
{
    branch_forms(cursor, x);
    call_forms(cursor, x);
    special_register_forms(cursor);
    ending_forms(cursor, x);
}

extern "C" __global__ void control_kernel(b64 *results, const Operands *tuples)
{
    const int block = (blockIdx.z * gridDim.y + blockIdx.y) * gridDim.x + blockIdx.x;
    const int thread = (threadIdx.z * blockDim.y + threadIdx.y) * blockDim.x + threadIdx.x;
    const int tuple = block * BLOCK_THREADS + thread;
    const Operands x = tuples[tuple];
    Cursor cursor = {results + tuple};
    control_forms(cursor, x);
}

static void describe_control(Cursor &cursor, int tuple)
{
    control_forms(cursor, general_operands(tuple));
}

static void run_control(b64 *results)
{
    // The extents differ, so that no axis can pass for another.
    constexpr dim3 grid(2, 8, 4), block(8, 4, 2);
    static_assert(block.x * block.y * block.z == BLOCK_THREADS &&
                      grid.x * grid.y * grid.z * BLOCK_THREADS == MAX_TUPLES,
                  "there must be one thread for each tuple");
    const int dynamic_shared_bytes = 768;
    DeviceArray<Operands> tuples(MAX_TUPLES, general_operands);
    control_kernel<<<grid, block, dynamic_shared_bytes>>>(results, tuples.elements);
    wait_for_kernel("control_kernel");
}

static const Suite control_suite = {"", MAX_TUPLES, describe_control, run_control};
