/* Kernels, and what a slab of each touches, worked out from their source. */
#ifndef YK_TESTS_KERNEL_CASES_H
#define YK_TESTS_KERNEL_CASES_H

#include "footprint/describe.h"

enum { BUFFER_INTS = 4096 };

/* Work-items 256 to 511 of 1024; or of 64 by 64 the columns or rows 16 to 31; or of 16 by 16 by 16
 * the planes 4 to 7; or the last 232 of 1000. Whole groups have 64 work-items. */
enum cut { LINE, COLUMNS, ROWS, PLANES, REMAINDER };

/* The body sees `out` and `in`, the global ids x, y and z as ints, and `n`. A touch is written in
 * ints, as its access (Read, Update, Overwrite), first row, and perhaps rows/pitch and
 * slices/pitch. A kernel with an obstacle has that in their place. */
struct kernel_case {
    enum cut cut;
    int32_t n;
    const char *body, *expected;
};

static const char preamble[] =
    "#define AT(a, i, j) a[(i) * 64 + (j)]\n"
    "typedef struct { int a, b; } pair;\n"
    "constant int steps[] = {-2, 0, 3};\n"
    "inline int twice(int i) { return 2 * i; }\n"
    "__attribute__((noinline)) void put(global int *p, pair at) { p[at.a + at.b] = 1; }\n"
    "int cells(float width) { return width / 41; }\n"
    "bool is_whole(int a, int b) { return (float)a / b >= 1; }\n"
    "void place(global float2 *p, float first) { float2 v; v.x = first; *p = v; }\n"
    "int again(int i) { return i > 1 ? again(i - 1) + again(i - 2) : i; }\n"
    "int elsewhere(int i);\n";

static const struct kernel_case guard_cases[] = {
    {LINE, 300, "if (x < n) out[x] = in[x];", "out O256-300 in R256-300"},
    {LINE, 300, "if (x >= n) return; out[x] += 1;", "out O256-300 R256-300"},
    {LINE, 100, "if (x < n) out[x] = 1;", ""},
    {LINE, 0, "if (in[x]) out[x] = 1;", "out U256-512 in R256-512"},
    {LINE, 0, "if (in[x]) out[x] = 1; else out[x] = 2;", "out O256-512 in R256-512"},
    {LINE, 300, "if (x < n || in[0]) out[x] = 1;", "out O256-300 U300-512 in R0-1"},
    {LINE, 300, "bool b = x < n; if (b & (x != 256)) out[x] = 1;", "out O257-300"},
    {LINE, 1, "switch (n) { case 0: out[0] = 1; break; case 1: out[x] = 1; default: in[x] = 1; }",
     "out O256-512 in O256-512"},
    {LINE, 0, "if (x % 2) out[x] = 1;", "out O257-258x128/2"},
    {LINE, 0, "if (in[x] > 3) *out = 1;", "out U0-1 in R256-512"},
    {LINE, 0, "if (in) out[x] = 1; else out[0] = 1;", "out O256-512"},
    {LINE, 300, "if (get_global_id(0) - 260 < n) out[x] = 1;", "out O260-512"},
    {LINE, 0, "if (get_local_id(0) == 0) out[get_group_id(0)] = 1;", "out O4-8"},
    {LINE, 300,
     "int i = get_group_id(0) * get_local_size(0) + get_local_id(0); if (i < n) out[i] = 1;",
     "out O256-300"},
    {LINE, 0, "if (cells(41)) out[x] = 1; if (is_whole(41, 41)) in[x] = 1;",
     "out U256-512 in U256-512"},
    {LINE, 0, "in[x + 1]; out[x] = 1;", "out O256-512 in R257-513"},
};

static const struct kernel_case index_cases[] = {
    {LINE, 0, "out[twice(x)] = out[twice(x) + 1] = 1;", "out O512-1024"},
    {LINE, 5, "put(out, (pair){x, n});", "out O261-517"},
    {LINE, 300, "global int *p; if (x < n) p = out + x; if (x < 280) *p = 1;", "out O256-280"},
    {LINE, 1, "(n ? out : in)[x] = 1;", "out O256-512"},
    {LINE, 0, "global int *p = in; if (x < 300) p = out + 4; p[x] = 1;",
     "out O260-304 in O300-512"},
    {LINE, 500, "out[x] = in[max(x - 300, 0)] + in[clamp(x + 1, 0, n)];",
     "out O256-512 in R0-212 R257-501"},
    {LINE, 500, "out[(x + 1) % n] = 1;", "out O0-13 O257-500"},
    {LINE, 0, "out[x >> 2] = in[x & 15] + in[(x & ~63) + 1];",
     "out O64-128 in R0-16 R257-258x4/64"},
    {LINE, 3, "out[mad24(x, n, 1)] = 1;", "out O769-770x256/3"},
    {LINE, 0, "out[(uchar)(x + 128) + 1] = 1;", "out O1-257"},
    {LINE, 0, "out[x + 0xffffff00u] = 1;", "out O0-256"},
    {LINE, 32, "out[x % n * 64 + x / n] = 1;", "out O8-16x32/64"},
    {LINE, 100, "int row = x / n, column = x % n; if (row > 2) out[row * n + column] = 1;",
     "out O300-512"},
    {LINE, 0, "out[x] = in[x ^ 1];", "out O256-512 in R256-512"},
    {LINE, 0, "out[x] = in[in[x]];", "out O256-512 in R0-4096"},
    {LINE, 100, "int i = in[x]; if (i >= 0 && i < n) out[x] = in[i];",
     "out U256-512 in R0-100 R256-512"},
    {LINE, 0, "out[x * 4 + (in[0] & 3)] = 1;", "out U1024-2048 in R0-1"},
    {LINE, 0, "out[x] = in[x + steps[n]];", "out O256-512 in R254-515"},
    {LINE, 0, "int2 at = (int2)(x, 1) * 2; out[at.x + at.y] = 1;", "out O514-515x256/2"},
    {LINE, 0, "out[get_global_size(0) - 1 - x] = 1;", "out O512-768"},
    {LINE, 0, "out[x + get_global_size(n)] = 1;", "out O1280-1536"},
    {LINE, 2, "out[x + get_global_size(n)] = 1;", "out O257-513"},
    {LINE, 3, "out[x + get_global_size(n)] = in[x + get_num_groups(7) + get_group_id(n)];",
     "out U256-513 in R256-513"},
    {COLUMNS, 0, "AT(out, x, y) = AT(in, y, x);", "out O1024-2048 in R16-32x64/64"},
    {ROWS, 63,
     "if (x > 0 && x < n && y > 0 && y < n)"
     "  AT(out, y, x) = AT(in, y - 1, x) + AT(in, y + 1, x) + AT(in, y, x - 1) + AT(in, y, x + 1);",
     "out O1025-1087x16/64 in R961-2111"},
    {ROWS, 63,
     "for (int j = -1; j < 2; j++) for (int i = -1; i < 2; i++)"
     "  *out += AT(in, clamp(y + j, 0, n), clamp(x + i, 0, n));",
     "out O0-1 R0-1 in R960-2112"},
    {PLANES, 16,
     "int c = (z * n + y) * n + x;"
     "out[c] = in[x ? c - 1 : c] + in[y < n - 1 ? c + n : c] + in[z ? c - n * n : c] +"
     "         in[z < n - 1 ? c + n * n : c];",
     "out O1024-2048 in R768-2304"},
};

static const struct kernel_case loop_cases[] = {
    {LINE, 3, "for (int k = 0; k < n; k++) out[x * n + k] = 1;", "out O768-1536"},
    {LINE, 0, "for (int k = 0; k < n; k++) out[x] = 1;", ""},
    {LINE, 0, "int k = 0; do out[x * 4 + k] = 1; while (++k < n);", "out O1024-1025x256/4"},
    {LINE, 4, "for (int k = n - 1; k >= 0; k--) out[x * n + k] = 1;", "out O1024-2048"},
    {LINE, 2400, "for (int i = x; i < n; i += get_global_size(0)) out[i] = 1;",
     "out O256-512x2/1024 O2304-2400"},
    {LINE, 2048, "for (int k = 0; k + get_global_id(0) < n; k += 1024) out[x + k] = 1;",
     "out O256-512x2/1024"},
    {LINE, 2, "for (global int *p = out + x * n, *end = p + n; p != end; p++) *p = 1;",
     "out O512-1024"},
    {LINE, 2,
     "global int *p = out + x * 4; for (int i = 0; i < n; i++) for (int j = n; j--;) *p++ = 1;",
     "out O1024-2048"},
    {LINE, 4, "for (int k = 0; k < n; k++) { if (in[k]) break; out[x * n + k] = 1; }",
     "out U1024-2048 in R0-4"},
    {LINE, 4, "for (int k = 0; k < n; k++) if (in[k]) { out[x * n + k] = 1; break; }",
     "out U1024-2048 in R0-4"},
    {LINE, 4, "for (int k = 0; k < n; k++) if (in[k]) return; out[x] = 1;", "out U256-512 in R0-4"},
    {LINE, 4, "for (int k = 0; k < n; k++) if (in[k]) break; out[x] = 1;", "out O256-512 in R0-4"},
    {LINE, 4,
     "int k = 0, last; do { last = in[k]; if (last && k == 0) out[x] = 1; } while (++k < n);"
     "if (!last) out[x] = 2;",
     "out U256-512 in R0-4"},
    {LINE, 4, "for (int k = 0; k < n; k++) if (in[k]) { out[x] = 1; return; } out[x] = 2;",
     "out O256-512 in R0-4"},
    {LINE, 10, "int k = 0; while (k < n) k += 4; out[x + k] = 1;", "out O268-524"},
    {LINE, 4, "int c = 0; for (int k = 0; k < n; k++) if (in[k]) out[x * n + c++] = 1;",
     "out U1024-2048 in R0-4"},
    {LINE, 8, "for (int s = n; s > 0; s /= 2) out[x] += in[x + s];", "out U256-512 in R257-520"},
    {LINE, 8, "for (int s = 1; s < n; s *= 2) out[x] += in[x + s];", "out U256-512 in R257-519"},
    {LINE, 0, "for (int j = in[x]; j < in[x + 1]; j++) out[x] += in[j];",
     "out U256-512 in R0-4096"},
    {LINE, 2, "global int *a = out, *b = in, *t; while (n--) { a[x] = 1; t = a; a = b; b = t; }",
     "where `out` is written is unknown"},
    {LINE, 256, "for (uchar k = 0; k < n; k++) out[k] = 1;", "out U0-256"},
    {ROWS, 64, "for (int j = y; j < n; j++) AT(out, y, j) = 1;", "out U1040-1088x16/64"},
    {COLUMNS, 64, "for (int k = 0; k < n; k++) AT(out, y, x) += AT(in, k, x);",
     "out O16-32x64/64 R16-32x64/64 in R16-32x64/64"},
};

static const struct kernel_case memory_cases[] = {
    {LINE, 0, "vstore3(vload2(x, in).xyy, x, out);", "out O768-1536 in R512-1024"},
    {LINE, 0, "vstore_half4(vload_half2(x, (global half *)in).xyxy, x, (global half *)out);",
     "out O512-1024 in R256-512"},
    {LINE, 0, "((global int3 *)out)[x] = 1;", "out O1024-1027x256/4 U1024-2048"},
    {LINE, 0, "((global int2 *)out)[x].y = 1;", "out U512-1024"},
    {LINE, 0, "((global pair *)out)[x] = ((global pair *)in)[x + 1];",
     "out O512-1024 in R514-1026"},
    {LINE, 0, "((global pair *)out)[x].b = 1;", "out O513-514x256/2"},
    {LINE, 0, "typedef struct { int a; long b; } s; ((global s *)out)[x] = (s){x, n};",
     "out O1024-1025x256/4 U1025-1026x256/4 O1026-1028x256/4"},
    {LINE, 0, "typedef struct { char a; int b; } s; ((global s *)out)[x] = ((global s *)in)[x];",
     "out U512-1024 in R512-1024"},
    {LINE, 0, "typedef struct { int a; char b; } s; ((global s *)out)[x] = ((global s *)in)[x];",
     "out U512-1024 in R512-1024"},
    {LINE, 0,
     "typedef struct { char a; short b; } s; typedef union { long all; s low; } u;"
     "s t = {x, x}; u v; v.low = t; ((global u *)out)[x] = v;",
     "out U512-1024"},
    {LINE, 0, "pair p; p.a = x; if (n) p.b = in[0]; ((global pair *)out)[x] = p;",
     "out O512-513x256/2 U513-514x256/2"},
    {LINE, 0, "int4 v; v.lo = x; ((global int4 *)out)[x] = v; vstore4(v.wzyx, x, in);",
     "out U1024-2048 in U1024-2048"},
    {LINE, 0, "int4 v; v.lo = x; v.z = 1; v.w = n; ((global float4 *)out)[x] = as_float4(v);",
     "out O1024-2048"},
    {LINE, 0, "int4 v; v.odd = x; vstore2(v.yw, x, out); in[x] = v.w;",
     "out O512-1024 in O256-512"},
    {LINE, 0, "place((global float2 *)out + x, 1);", "out U512-1024"},
    {LINE, 0, "sincos((float2)n, (global float2 *)out + x); frexp(1.f, in + x);",
     "out O512-1024 in O256-512"},
    {LINE, 2,
     "local int tile[64]; int at = get_group_id(0) * 64;"
     "event_t done = async_work_group_strided_copy(tile, in + at * n, 64, n, 0);"
     "wait_group_events(1, &done); async_work_group_copy(out + at, tile, 64, 0);",
     "out O256-512 in R512-1023"},
    {LINE, 0, "local int count; out[x] = atomic_inc(&count);", "out O256-512"},
    {LINE, 0, "out[x] = in + x - in;", "out O256-512"},
};

static const struct kernel_case obstacle_cases[] = {
    {LINE, 0, "atomic_add(out + x, 1);", "atomic_add on `out`"},
    {LINE, 0, "while (x && !((volatile global int *)out)[x - 1]) {} out[x] = 1;",
     "a volatile read of `out`, which is also written"},
    {LINE, 0, "typedef struct { int a[9]; } s; s v = *(volatile global s *)out; out[x] = v.a[n];",
     "a volatile read of `out`, which is also written"},
    {LINE, 0, "out[x] = 1; mem_fence(CLK_GLOBAL_MEM_FENCE); in[x] = out[0];",
     "a fence on global memory, and `out` is read and written"},
    {LINE, 0, "out[in[x]] = 1;", "where `out` is written is unknown"},
    {LINE, 9, "out[in[x] % n] = 1;", "where `out` is written depends on data"},
    {LINE, 0, "for (int k = 0; in[k]; k++) out[x + k] = 1;", "where `out` is written is unknown"},
    {LINE, 0, "printf(\"%d\", x);", "printf"},
    {LINE, 0, "*(global int *)(size_t)n = 1;", "a pointer that comes from memory or an integer"},
    {LINE, 0, "out[x] = (size_t)in;", "the address of `in` is used as a number"},
    {LINE, 0, "out[x] = in == out;", "the addresses of `in` and `out` are compared"},
    {LINE, 0, "global int *both[] = {out, in}; *both[n] = 1;",
     "a pointer into `out` is stored in memory"},
    {LINE, 0, "out[x] = again(n);", "`again` is recursive, or cannot be inlined"},
    {LINE, 0, "out[x] = elsewhere(n);", "a call of `elsewhere`, whose effects are unknown"},
    {LINE, 0, "__asm__(\"\");", "inline assembly"},
    {LINE, 0, "__asm__(\"mov.u32 %0, %%ctaid.x;\" : \"=r\"(out[x]));", "inline assembly"},
    {LINE, 0, "__asm__(\"add.u32 %0, %0, 1; st.global.u32 [8], %0;\" : \"+r\"(n));",
     "inline assembly"},
    {LINE, 0, "__asm__(\"add.u32 %0, %0, 1; exit;\" : \"+r\"(n));", "inline assembly"},
    {LINE, 0, "if (n) goto in; for (;;) { out[x]++; in: if (in[x]++) break; }",
     "the kernel jumps into a loop"},
    {LINE, INT32_MAX, "for (int i = x; i <= n; i++) out[i] = 1;",
     "with these sizes and arguments, a write may be anywhere"},
};

#endif
