// How an instruction form is written down. A list of forms is one function compiled twice: on the
// device it runs each form on one tuple of operands, and on the host it describes each form and
// those operands. So names and results cannot get out of step.
#pragma once

#include "give_up.h"

#include <string.h>

typedef unsigned short b16;
typedef unsigned b32;
typedef unsigned long long b64;
typedef float f32;
typedef double f64;

// Results lie in a table with a row for each form and a column for each tuple.
enum { MAX_ROWS = 256, MAX_TUPLES = 4096, MAX_INPUTS = 5 };

enum Type { TYPE_hidden, TYPE_b16, TYPE_b32, TYPE_b64, TYPE_f32, TYPE_f64 };

struct Value {
    Type type;
    b64 bits;
};

// The larger of the two applies. Both are zero for a form whose result is exact.
struct ErrorBound {
    f64 relative, absolute;
};

struct Description {
    const char *name;
    Type result_type;
    ErrorBound bound;
    Value inputs[MAX_INPUTS];
};

#define HOST_DEVICE static __host__ __device__ __forceinline__

// The place of the next form in a list.
struct Cursor {
    b64 *column;       // device only: this thread's result in row 0
    Description *rows; // host only
    int row;
    ErrorBound bound;
};

template <class To, class From> HOST_DEVICE To same_bits(From from)
{
    static_assert(sizeof(To) == sizeof(From), "the sizes differ");
    To to;
    memcpy(&to, &from, sizeof to);
    return to;
}

#define BITS_b16(value) ((b16)(value))
#define BITS_b32(value) ((b32)(value))
#define BITS_b64(value) ((b64)(value))
#define BITS_f32(value) same_bits<b32, f32>(value)
#define BITS_f64(value) same_bits<b64, f64>(value)

// Forms that only some threads reach need rows of their own, or the threads that skip them would
// put all later results in the wrong rows.
HOST_DEVICE Cursor reserve_rows(Cursor &cursor, int count)
{
    Cursor reserved = cursor;
    cursor.row += count;
    return reserved;
}

// In the PTX of a form, %0 is the result and the inputs are %1 and up. In FORM_IN_PLACE, %0 is the
// generic address of the result `shift` columns from the thread's own, which starts as zero.
// EFFECT has no result, so its inputs start at %0.
#ifdef __CUDA_ARCH__

#define DESCRIBING false
#define CONSTRAINT_b16 "h"
#define CONSTRAINT_b32 "r"
#define CONSTRAINT_b64 "l"
#define CONSTRAINT_f32 "f"
#define CONSTRAINT_f64 "d"
#define IN(type, value) CONSTRAINT_##type((type)(value))
#define ADDRESS(type, value) IN(type, value)
#define EFFECT(ptx, ...) asm volatile("{ " ptx " }" : : __VA_ARGS__ : "memory")
#define FORM_IN_C(name, type, expression, ...)                                                     \
    cursor.column[cursor.row++ * MAX_TUPLES] = BITS_##type(expression)
#define FORM(name, type, ptx, ...)                                                                 \
    do {                                                                                           \
        type result;                                                                               \
        asm volatile("{ " ptx " }" : "=" CONSTRAINT_##type(result) : __VA_ARGS__ : "memory");      \
        FORM_IN_C(name, type, result);                                                             \
    } while (0)
#define FORM_IN_PLACE(name, type, shift, ptx, ...)                                                 \
    EFFECT(ptx, "l"(cursor.column + cursor.row++ * MAX_TUPLES + (shift)), __VA_ARGS__)

#else

static void describe(Cursor &cursor, const Description &description)
{
    if (cursor.row >= MAX_ROWS || cursor.rows[cursor.row].name)
        give_up("no free row for the form %s", description.name);
    cursor.rows[cursor.row] = description;
    cursor.rows[cursor.row++].bound = cursor.bound;
}

#define DESCRIBING true
#define IN(type, value)                                                                            \
    {                                                                                              \
        TYPE_##type, BITS_##type(value)                                                            \
    }
#define ADDRESS(type, value)                                                                       \
    {                                                                                              \
        TYPE_hidden, 0 * sizeof(value)                                                             \
    }
#define EFFECT(ptx, ...) (void)0
#define FORM(name, type, ptx, ...) describe(cursor, {name, TYPE_##type, {}, {__VA_ARGS__}})
#define FORM_IN_C(name, type, expression, ...) FORM(name, type, "", __VA_ARGS__)
#define FORM_IN_PLACE(name, type, shift, ptx, ...) FORM(name, type, ptx, __VA_ARGS__)

#endif

// The first, second and third operand of a type in the tuple `x`.
#define A(type) IN(type, x.of_##type[0])
#define B(type) IN(type, x.of_##type[1])
#define C(type) IN(type, x.of_##type[2])

#define OP1(op, type, ...) FORM(op, type, op " %0, %1;", __VA_ARGS__)
#define OP2(op, type, ...) FORM(op, type, op " %0, %1, %2;", __VA_ARGS__)
#define OP3(op, type, ...) FORM(op, type, op " %0, %1, %2, %3;", __VA_ARGS__)
#define UNARY(op, type) FORM(op, type, op " %0, %1;", A(type))
#define BINARY(op, type) FORM(op, type, op " %0, %1, %2;", A(type), B(type))
#define TERNARY(op, type) FORM(op, type, op " %0, %1, %2, %3;", A(type), B(type), C(type))

// The ending of a form whose result is the predicate p, or the pair of p and q.
#define RESULT_P " selp.u32 %0, 1, 0, p;"
#define RESULT_P_Q " selp.u32 %0, 1, 0, p; @q or.b32 %0, %0, 2;"
