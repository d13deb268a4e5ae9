/* The float units against the host's, bit for bit, on YOKE_TEST_COUNT triples of operands. All NaNs
 * count as one. The first triples are all those of special values. */
#include "operands.h"
#include "twins.h"

#include <inttypes.h>
#include <math.h>

static const char SOURCE[] =
    "#pragma OPENCL FP_CONTRACT OFF\n"
    "#define OUT(n) global ulong *out##n\n"
    "kernel void units(global const ulong *in0, global const ulong *in1, global const ulong *in2,\n"
    "                  OUT(0), OUT(1), OUT(2), OUT(3), OUT(4), OUT(5), OUT(6), OUT(7), OUT(8), "
    "OUT(9))\n"
    "{\n"
    "    size_t i = get_global_id(0);\n"
    "    F a = REAL((U)in0[i]), b = REAL((U)in1[i]), c = REAL((U)in2[i]);\n"
    "    out0[i] = BITS(a + b);\n"
    "    out1[i] = BITS(a * b);\n"
    "    out2[i] = BITS(a / b);\n"
    "    out3[i] = BITS(sqrt(a));\n"
    "    out4[i] = BITS(fma(a, b, c));\n"
    "    out5[i] = BITS((F)((long)in0[i] >> in1[i]));\n"
    "    out6[i] = OTHER_BITS((OTHER)a);\n"
    "    out7[i] = (a < b) | (a == b) << 1 | (a > b) << 2 | (a != b) << 3;\n"
    "    out8[i] = convert_long_sat(a);\n"
    "    out9[i] = convert_uint_sat(a);\n"
    "}\n";

static const char *const OPERATIONS[] = {
    "+", "*", "/", "sqrt", "fma", "from long", "conversion", "comparison", "to long", "to uint"};
enum { INPUTS = 3, OUTPUTS = COUNT_OF(OPERATIONS), FIRST_INTEGER = 7, CONVERSION = 6 };

static void work_out(bool is_double, const uint64_t in[INPUTS], uint64_t out[OUTPUTS])
{
    double a = real_of(is_double, in[0]), b = real_of(is_double, in[1]),
           c = real_of(is_double, in[2]);
    float x = (float)a, y = (float)b, z = (float)c;
    int64_t whole = (int64_t)in[0] >> in[1] % 64;
    double doubles[] = {a + b, a * b, a / b, sqrt(a), fma(a, b, c), (double)whole};
    float singles[] = {x + y, x * y, x / y, sqrtf(x), fmaf(x, y, z), (float)whole};
    for (size_t i = 0; i < COUNT_OF(doubles); i++)
        out[i] = bits_of(is_double, is_double ? doubles[i] : singles[i]);
    out[CONVERSION] = bits_of(!is_double, a);
    out[7] = (uint64_t)((a < b) | (a == b) << 1 | (a > b) << 2 | (a != b) << 3);
    out[8] = (uint64_t)(isnan(a)       ? 0
                        : a >= 0x1p63  ? INT64_MAX
                        : a <= -0x1p63 ? INT64_MIN
                                       : (int64_t)a);
    out[9] = !(a > 0) ? 0 : a >= 0x1p32 ? UINT32_MAX : (uint32_t)a;
}

static void draw(struct dice *dice, bool is_double, size_t index, uint64_t in[INPUTS])
{
    for (int i = 0; i < INPUTS; i++, index /= SPECIAL_COUNT)
        in[i] = special_bits(is_double, (uint32_t)(index % SPECIAL_COUNT));
    if (index == 0)
        return;
    in[0] = any_bits(dice, is_double, dice_next(dice));
    in[1] = any_bits(dice, is_double, in[0]);
    in[2] = any_bits(dice, is_double,
                     bits_of(is_double, real_of(is_double, in[0]) * real_of(is_double, in[1])));
}

static void check_units(bool is_double, const char *options)
{
    size_t count = count_of_cases(32768) / 64 * 64;
    struct dice dice = {first_seed()};
    struct argument arguments[INPUTS + OUTPUTS];
    uint64_t *columns[INPUTS + OUTPUTS], in[INPUTS], expected[OUTPUTS];
    for (int i = 0; i < INPUTS + OUTPUTS; i++) {
        columns[i] = (uint64_t *)rig_bytes(count * sizeof(uint64_t), 1);
        arguments[i] = (struct argument){.size = count * sizeof(uint64_t), .bytes = columns[i]};
    }
    for (size_t row = 0; row < count; row++) {
        draw(&dice, is_double, row, in);
        for (int i = 0; i < INPUTS; i++)
            columns[i][row] = in[i];
    }
    run_on(FPGA, rig_kernel(build_for(FPGA, SOURCE, options), "units"),
           (struct shape){.dimensions = 1, .global = {count}}, arguments, COUNT_OF(arguments),
           (uint8_t **)columns);
    for (size_t row = 0; row < count; row++) {
        work_out(is_double, (uint64_t[]){columns[0][row], columns[1][row], columns[2][row]},
                 expected);
        for (int i = 0; i < OUTPUTS; i++) {
            uint64_t got = columns[INPUTS + i][row];
            bool is_wide = is_double != (i == CONVERSION);
            if (got != expected[i] && !(i < FIRST_INTEGER && isnan(real_of(is_wide, got)) &&
                                        isnan(real_of(is_wide, expected[i]))))
                fail_msg("%s of %" PRIx64 ", %" PRIx64 ", %" PRIx64 " gives %" PRIx64
                         ", not %" PRIx64,
                         OPERATIONS[i], columns[0][row], columns[1][row], columns[2][row], got,
                         expected[i]);
        }
    }
    print_message("%d operations on %zu triples\n", OUTPUTS, count);
}

static void single_precision_matches_the_host(NO_STATE)
{
    check_units(
        false,
        "-DF=float -DU=uint -DREAL=as_float -DBITS=as_uint -DOTHER=double -DOTHER_BITS=as_ulong");
}

static void double_precision_matches_the_host(NO_STATE)
{
    check_units(
        true,
        "-DF=double -DU=ulong -DREAL=as_double -DBITS=as_ulong -DOTHER=float -DOTHER_BITS=as_uint");
}

int main(int count, char **arguments)
{
    const struct CMUnitTest tests[] = {TEST(single_precision_matches_the_host),
                                       TEST(double_precision_matches_the_host)};
    return RUN_TESTS(tests, count, arguments);
}
