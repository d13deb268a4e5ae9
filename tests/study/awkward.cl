/* What the divisible form must keep. In each kernel the first global pointer is written, the second
 * is read, and a third is NULL. It is built with -D ROUNDS=3 and -D twice=twice_too. */
#include "awkward.inc"

typedef global uint *const fixed_pointer;
typedef uint row[64];
struct pair {
    uint a, b;
};

size_t(group)(uint);
uint no_arguments();
kernel void callee(global uint *, const global uint *);

#undef twice
uint twice(uint yoke_cut)
{
    return 2 * yoke_cut + no_arguments();
}

size_t group(uint dimension)
{
    return get_group_id(dimension);
}

uint no_arguments(void)
{
    return as_uint((int)GEOMETRY(num_groups)(0)) + 100 * (uint)group(1);
}

__attribute__((overloadable)) uint pick(uint x)
{
    return x + (uint)get_global_size(1);
}

__attribute__((overloadable)) uint pick(float x)
{
    return as_uint(x);
}

KERNEL(geometry, global uint *const restrict out __attribute__((unused)), const global uint in[],
       global void *absent, constant uint *table, local uint *shared, uint one)
{
    uint hash = in[PLACE] + table[1] + (absent == 0);
    shared[get_local_id(1) * 2 + get_local_id(0)] = hash;
    barrier(CLK_LOCAL_MEM_FENCE);
    uint d = 0;
#pragma unroll TURNS
    for (int i = 0; i < ROUNDS; i++) {
        hash = MIX(hash, get_group_id(d++));
        hash = MIX(hash, get_num_groups(i) + 7 * get_global_size(i * one));
        hash = MIX(hash, get_global_offset(i) + 7 * get_global_id(i));
    }
    hash = MIX(hash, get_global_linear_id() + twice(shared[0]) + pick(one));
    out[PLACE] = MIX(hash, pick(FLT_MAX / (hash | 2) * M_PI_F + sqrt((float)hash)));
}

kernel void caller(fixed_pointer out, global row in, global struct pair absent[const][2])
{
    _Pragma("OPENCL FP_CONTRACT OFF")
    callee(out, in);
    out[PLACE] += as_uint(in[PLACE] * 1.1f + in[0] * -1.1f) + !absent + sizeof(UINT_MAX) + LIMIT;
}

kernel void callee(global uint *out, const global uint *in)
{
#pragma unroll
    for (int i = 0; i < 2; i++)
        out[PLACE] += in[PLACE + i] + (uint)get_group_id(get_local_id(0)) + (uint)strange("@)"[0]);
}
