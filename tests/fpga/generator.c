#include "generator.h"

#include "unit/dice.h"

#include <stdarg.h>
#include <stdio.h>

enum { VARIABLES = 6, INTEGER_TYPES = 8, UINT = 5, FLOAT = 8, DOUBLE = 9, MOST_DEPTH = 3 };

static const char *const TYPES[] = {"char", "uchar", "short", "ushort", "int",
                                    "uint", "long",  "ulong", "float",  "double"};

static const char PRELUDE[] =
    "#pragma OPENCL FP_CONTRACT OFF\n"
    "constant ushort TABLE[] = {3, 141, 59, 2653, 58979, 32, 384, 6264};\n"
    "ulong bits(double x) { return x != x ? 1 : as_ulong(x); }\n"
    "int whole(double x) { return x > -1e9 && x < 1e9 ? (int)x : 7; }\n"
    "uint bits_f(float x) { return x != x ? 1 : as_uint(x); }\n"
    "int whole_f(float x) { return x > -1e9f && x < 1e9f ? (int)x : 7; }\n"
    "kernel void random(global const uint *in, global uint *cells, global ulong *out,\n"
    "                   global uint *counters, local uint *shared, uint n)\n"
    "{\n"
    "    uint size = get_local_size(0) * get_local_size(1);\n"
    "    uint place = get_local_id(1) * get_local_size(0) + get_local_id(0);\n"
    "    uint group = get_group_id(1) * get_num_groups(0) + get_group_id(0);\n"
    "    uint id = group * size + place, array[4];\n"
    "    global uint *own = cells + 4 * id;\n"
    "    local uint tally[2];\n";

static struct {
    struct dice dice;
    char text[1 << 16];
    size_t size;
    uint32_t types[VARIABLES], names;
    int statements_left;
    bool has_barriers, has_array, has_atomics;
} it;

__attribute__((format(printf, 1, 2))) static void say(const char *format, ...)
{
    va_list arguments;
    va_start(arguments, format);
    it.size += (size_t)vsnprintf(it.text + it.size, sizeof it.text - it.size, format, arguments);
    va_end(arguments);
    if (it.size >= sizeof it.text)
        abort();
}

static uint32_t roll(uint32_t count)
{
    return dice_roll(&it.dice, 0, count - 1);
}

#define PICK(...)                                                                                  \
    ((const char *[]){__VA_ARGS__}[roll(YK_COUNT_OF(((const char *[]){__VA_ARGS__})))])

static void value(uint32_t type, int depth);

/* In the form, # is a value of the type, @ a uint, $ a condition, T the type, and W one in which
 * its sums wrap around. */
static void condition(int depth);
static void fill_in(const char *form, uint32_t type, int depth)
{
    for (const char *at = form; *at; at++) {
        if (*at == '#' || *at == '@')
            value(*at == '#' ? type : UINT, depth);
        else if (*at == '$')
            condition(depth);
        else if (*at == 'T' || *at == 'W')
            say("%s", *at == 'T' ? TYPES[type] : type >= 6 ? "ulong" : "uint");
        else
            say("%c", *at);
    }
}

static void condition(int depth)
{
    if (depth > 0 && roll(4) == 0)
        fill_in(PICK("($ && $)", "($ || $)", "!$"), UINT, depth - 1);
    else if (roll(2) == 0)
        fill_in(PICK("(@ & 1)", "((@ >> 3 & 3) != 0)", "((@ ^ id) % 4 == 1)"), UINT, 0);
    else
        fill_in(PICK("(# < #)", "(# >= #)", "(# != #)"), it.types[roll(VARIABLES)], depth - 1);
}

static void leaf(uint32_t type)
{
    uint32_t variable = roll(VARIABLES), from = it.types[variable];
    say("(%s)", TYPES[type]);
    if (roll(5) == 0)
        say("%u", roll(2) ? roll(9) : roll(1U << 30));
    else if (roll(8) == 0)
        say("%s", PICK("id", "n", "place", "get_global_id(0)", "get_global_id(1)", "group"));
    else if (from >= FLOAT && type < FLOAT)
        say("%s%s(v%u)", PICK("bits", "whole"), from == FLOAT ? "_f" : "", variable);
    else
        say("v%u", variable);
}

static void value(uint32_t type, int depth)
{
    if (depth <= 0 || roll(5) == 0) {
        leaf(type);
        return;
    }
    say("(%s)(", TYPES[type]);
    if (roll(6) == 0)
        fill_in(it.has_array && roll(2) ? "array[@ & 3]"
                                        : PICK("in[@ & 4095]", "in[id & 4095]", "own[@ & 3]",
                                               "((global const uchar *)in)[@ & 4095]",
                                               "((global const ulong *)in)[@ & 1023]", "$ ? # : #"),
                type, depth - 1);
    else if (type >= FLOAT)
        fill_in(PICK("# + #", "# - #", "# * #", "# / #", "sqrt(fabs(#))", "fma(#, #, #)", "-#",
                     "floor(#)", "(int)@ >> 20"),
                type, depth - 1);
    else if (roll(12) == 0)
        fill_in(PICK("# / (T)((W)# % 128 | 1)", "# % (T)((W)# % 128 | 1)", "# / 4", "# % 7"), type,
                depth - 1);
    else if (roll(12) == 0)
        say("TABLE[v%u > 0 ? 1 : id & 7]", roll(VARIABLES));
    else
        fill_in(PICK("(W)# + (W)#", "(W)# - (W)#", "(W)# * (W)#", "# ^ #", "# & #", "# | #", "~#",
                     "(W)# << @", "# >> @", "min(#, #)", "max(#, #)", "rotate(#, #)", "clz(#)",
                     "popcount(#)", "add_sat(#, #)", "sub_sat(#, #)", "mul_hi(#, #)", "hadd(#, #)",
                     "abs_diff(#, #)", "(W)# + (W)#", "# ^ #"),
                type, depth - 1);
    say(")");
}

struct scope {
    int depth;
    bool is_uniform, is_in_loop;
};

static void block(struct scope scope);

static void assign(void)
{
    uint32_t variable = roll(VARIABLES), type = it.types[variable];
    say(type >= FLOAT ? "v%u = " : "v%u ^= ", variable);
    value(type, 2);
    say(";\n");
}

static void absorb(const char *form)
{
    say("mixed = mixed * 31 + ");
    fill_in(form, UINT, 1);
    say(";\n");
}

static void vectors(void)
{
    uint32_t type = roll(INTEGER_TYPES);
    fill_in("{ T4 a = (T4)(#, #, 5, #), b = ", type, 0);
    fill_in(PICK("convert_T4(vload4(@ & 511, in));\n",
                 "convert_T4(((global const uint4 *)in)[id & 511]);\n", "a.wzyx ^ (T)93;\n"),
            type, 0);
    fill_in(PICK("a = select(a, b, a < b);\n", "a = max(a, b) >> (T)1;\n", "a.xz = b.yy & a.wx;\n",
                 "a ^= convert_T4_sat(convert_long4(b) / 2 - 70000);\n"),
            type, 0);
    fill_in(PICK("vstore2(convert_uint2(a.lo), @ & 1, own);\n",
                 "*(global uint4 *)own ^= convert_uint4(a);\n", "mixed += any(a == b);\n"),
            type, 0);
    say("mixed ^= a.x ^ a.z ^ a.w; }\n");
}

/* Each counter has one operation, so their order does not matter. */
static void atomic(void)
{
    static const char *const OPERATIONS[] = {"add", "xor", "max", "min"};
    uint32_t operation = roll(YK_COUNT_OF(OPERATIONS));
    if (it.has_barriers && roll(2))
        say("atomic_%s(&tally[%u], ", OPERATIONS[operation % 2], operation % 2);
    else
        say("atomic_%s(&counters[%u + (mixed & 15)], ", OPERATIONS[operation], 16 * operation);
    fill_in("@);\n", UINT, 1);
}

static void exchange(void)
{
    if (roll(3) == 0) {
        say("barrier(CLK_GLOBAL_MEM_FENCE);\n");
        absorb("cells[4 * (group * size + (place + 1 < size ? place + 1 : 0))]");
        say("barrier(CLK_GLOBAL_MEM_FENCE);\n");
        return;
    }
    fill_in("shared[place] = @;\n", UINT, 1);
    say("barrier(CLK_LOCAL_MEM_FENCE);\n");
    absorb("shared[min(size - 1, @ & 31)]");
    say("barrier(CLK_LOCAL_MEM_FENCE);\n");
}

static void loop(struct scope scope)
{
    uint32_t name = it.names++;
    struct scope inner = {scope.depth + 1, scope.is_uniform && it.has_barriers && roll(2), false};
    inner.is_in_loop = !inner.is_uniform;
    if (inner.is_uniform) {
        say("for (uint i%1$u = 0; i%1$u < (in[group + %1$u] & 3); i%1$u++) {\n", name);
        exchange();
    } else if (roll(3) == 0) {
        say("for (uint i%u = in[(id + mixed) & 4095] & 255;", name);
        say(" i%1$u > 1; i%1$u = i%1$u & 1 ? i%1$u - 1 : i%1$u / 4) {\n", name);
    } else {
        say("for (uint i%1$u = 0, end%1$u = ", name);
        fill_in("(@ + id) % 8", UINT, 1);
        say("; i%1$u < end%1$u; i%1$u++) {\n", name);
    }
    say("mixed += i%u;\n", name);
    block(inner);
    say("}\n");
}

/* A loop with a second entry, and a way out that passes what follows it. */
static void tangle(struct scope scope)
{
    uint32_t name = it.names++;
    struct scope inner = {scope.depth + 1, false, false};
    say("{ uint i%u = 0;\n", name);
    fill_in("if ($) ", UINT, 0);
    say("goto middle%u;\ndo {\n", name);
    block(inner);
    say("middle%u:\n", name);
    fill_in("if ($ && $) ", UINT, 0);
    say("goto past%1$u;\nmixed += i%1$u * 5;\n} while (++i%1$u < (mixed & 3));\n", name);
    block(inner);
    say("past%u:; }\n", name);
}

static void branch(struct scope scope)
{
    struct scope inner = {scope.depth + 1, false, scope.is_in_loop};
    bool is_switch = roll(5) == 0;
    fill_in(is_switch ? "switch (@ & 3) {\ncase 0:;\n" : "if ($) {\n", UINT, 1);
    block(inner);
    if (is_switch || roll(2)) {
        say("%s", is_switch ? PICK("case 2:;\n", "break;\ndefault:;\n") : "} else {\n");
        block(inner);
    }
    say("}\n");
}

static void statement(struct scope scope)
{
    uint32_t choice = roll(16);
    it.statements_left--;
    if (choice < 3 && scope.depth < MOST_DEPTH)
        loop(scope);
    else if (choice < 5 && scope.depth < MOST_DEPTH)
        branch(scope);
    else if (choice < 7 && scope.is_in_loop)
        fill_in(PICK("if ($) break;\n", "if ($) continue;\n"), UINT, 1);
    else if (choice < 7 && scope.is_uniform && it.has_barriers)
        exchange();
    else if (choice == 7 && !it.has_barriers)
        fill_in("if ($ && $) { out[2 * id] = mixed; return; }\n", UINT, 0);
    else if (choice == 8)
        fill_in(PICK("own[@ & 3] += @;\n", "((global uchar *)own)[@ & 15] = @;\n"), UINT, 1);
    else if (choice == 9 && it.has_array)
        fill_in("array[@ & 3] = @;\n", UINT, 1);
    else if (choice == 10 && it.has_atomics)
        atomic();
    else if (choice == 12 && !it.has_barriers && scope.depth < MOST_DEPTH && roll(2))
        tangle(scope);
    else if (choice == 13 && roll(2))
        fill_in(PICK("mixed += *($ ? in + id % 8 : own + 1);\n",
                     "*($ ? (global uint *)(out + 2 * id) : own + 2) += @;\n",
                     "mixed ^= own[1]; own[@ & 3] = mixed; mixed += own[2];\n"),
                UINT, 1);
    else if (choice == 11)
        vectors();
    else
        assign();
}

static void block(struct scope scope)
{
    for (uint32_t count = 1 + roll(3); count > 0 && it.statements_left > 0; count--)
        statement(scope);
}

const char *generate_kernel(uint64_t seed)
{
    it.dice = (struct dice){seed};
    it.size = it.names = 0;
    it.has_barriers = roll(5) < 2;
    it.has_array = roll(3) == 0;
    it.has_atomics = roll(3) == 0;
    it.statements_left = 6 + (int)roll(7);
    say("%s    uint mixed = in[id & 4095];\n", PRELUDE);
    for (uint32_t i = 0; i < VARIABLES; i++) {
        it.types[i] = i == 0 && roll(2) ? FLOAT + (roll(4) == 0) : roll(INTEGER_TYPES);
        say("%s v%u = rotate(mixed, %uu) * %s;\n", TYPES[it.types[i]], i, 5 * i,
            it.types[i] >= FLOAT ? "0x1p-28f"
            : i % 2              ? "0x100000001ul"
                                 : "1");
    }
    if (it.has_array)
        say("array[0] = id; array[1] = mixed; array[2] = array[3] = n;\n");
    if (it.has_barriers && it.has_atomics)
        say("if (place == 0) tally[0] = tally[1] = 0;\nbarrier(CLK_LOCAL_MEM_FENCE);\n");
    while (it.statements_left > 0)
        statement((struct scope){0, true, false});
    if (it.has_barriers && it.has_atomics)
        say("barrier(CLK_LOCAL_MEM_FENCE);\nmixed += tally[place & 1];\n");
    say("out[2 * id] ^= mixed%s;\nout[2 * id + 1] = 0", it.has_array ? " ^ array[mixed & 3]" : "");
    for (uint32_t i = 0; i < VARIABLES; i++)
        say(" + %s(v%u)",
            it.types[i] == FLOAT    ? "bits_f"
            : it.types[i] == DOUBLE ? "bits"
                                    : "(ulong)",
            i);
    say(";\n}\n");
    return it.text;
}
