/* The math library against the host's long double, within the ulps that OpenCL allows. The first
 * two tests give its source to the driver, which is quick; the others make circuits of it. */
#include "operands.h"
#include "twins.h"

#include "library.h"

#include <math.h>

static long double rsqrt_of(long double x)
{
    return 1 / sqrtl(x);
}

static long double powr_of(long double x, long double y)
{
    bool is_undefined = (y == 0 && (x == 0 || isinf(x))) || (x == 1 && isinf(y));
    return !(x >= 0) || isnan(y) || is_undefined ? NAN : powl(fabsl(x), y);
}

static long double scaled_by(long double x, long double y)
{
    return ldexpl(x, fabsl(y) < 3000 ? (int)y : 1);
}

static long double power_by(long double x, long double y)
{
    return powl(x, fabsl(y) < 3000 ? (int)y : 1);
}

static long double fraction_of(long double x)
{
    return frexpl(x, &(int){0});
}

static const struct function {
    const char *name;
    double ulps;
    long double (*of_one)(long double), (*of_two)(long double, long double);
} FUNCTIONS[] = {
    {"exp", 3, expl, NULL},          {"exp2", 3, exp2l, NULL},     {"exp10", 3, exp10l, NULL},
    {"expm1", 3, expm1l, NULL},      {"log", 3, logl, NULL},       {"log2", 3, log2l, NULL},
    {"log10", 3, log10l, NULL},      {"log1p", 2, log1pl, NULL},   {"pow", 16, NULL, powl},
    {"powr", 16, NULL, powr_of},     {"pown", 16, NULL, power_by}, {"cbrt", 2, cbrtl, NULL},
    {"sin", 4, sinl, NULL},          {"cos", 4, cosl, NULL},       {"tan", 5, tanl, NULL},
    {"asin", 4, asinl, NULL},        {"acos", 4, acosl, NULL},     {"atan", 5, atanl, NULL},
    {"atan2", 6, NULL, atan2l},      {"sinh", 4, sinhl, NULL},     {"cosh", 4, coshl, NULL},
    {"tanh", 5, tanhl, NULL},        {"rsqrt", 2, rsqrt_of, NULL}, {"hypot", 4, NULL, hypotl},
    {"fmod", 0, NULL, fmodl},        {"floor", 0, floorl, NULL},   {"ceil", 0, ceill, NULL},
    {"trunc", 0, truncl, NULL},      {"rint", 0, rintl, NULL},     {"round", 0, roundl, NULL},
    {"logb", 0, logbl, NULL},        {"fdim", 0.5, NULL, fdiml},   {"ldexp", 0.5, NULL, scaled_by},
    {"frexp", 0, fraction_of, NULL},
};

static double ulps_between(bool is_double, double got, long double exact)
{
    int exponent, digits = (int)fraction_bits(is_double) + 1, least = is_double ? -1021 : -125;
    double rounded = is_double ? (double)exact : (float)exact;
    if (isnan(exact) || isnan(got))
        return isnan(exact) && isnan(got) ? 0 : INFINITY;
    if (exact == 0 && got == 0)
        return !signbit(got) == !signbit(exact) ? 0 : INFINITY;
    if (isinf(rounded) && got == rounded)
        return 0;
    frexpl(exact, &exponent);
    long double near = isinf(got) ? copysignl(ldexpl(1, is_double ? 1024 : 128), got) : got;
    return isinf(exact) ? INFINITY
                        : (double)ldexpl(fabsl(near - exact), digits - YK_MAX(exponent, least));
}

static double draw(struct dice *dice, bool is_double, size_t special, double other)
{
    double share = (double)(dice_next(dice) >> 11) * 0x1p-53 * (dice_one_in(dice, 4) ? -1 : 1);
    double sizes[] = {share,
                      1 + share / 2,
                      10 * share,
                      (is_double ? 750 : 110) * share,
                      round(40 * share),
                      round(1e4 * share) * M_PI_2};
    uint64_t bits = special < SPECIAL_COUNT ? special_bits(is_double, (uint32_t)special)
                    : dice_one_in(dice, 3)
                        ? any_bits(dice, is_double, bits_of(is_double, other))
                        : bits_of(is_double, sizes[dice_roll(dice, 0, COUNT_OF(sizes) - 1)]);
    return real_of(is_double, bits);
}

static void add_kernel(FILE *source, const struct function *it, bool is_double, bool is_library)
{
    bool takes_integer = it->of_two == scaled_by || it->of_two == power_by;
    fprintf(source,
            "kernel void of_%1$s(global const %2$s *a, global const %2$s *b, global %2$s *out)\n"
            "{ size_t i = get_global_id(0); int e; out[i] = %3$s%1$s%4$s(a[i]%5$s); }\n",
            it->name, is_double ? "double" : "float", is_library ? "yoke_" : "",
            !is_library ? ""
            : is_double ? "_d"
                        : "_f",
            takes_integer                              ? ", fabs(b[i]) < 3000 ? (int)b[i] : 1"
            : it->of_two                               ? ", b[i]"
            : it->of_one == fraction_of && !is_library ? ", &e"
                                                       : "");
}

/* Returns whether it is within its ulps. */
static bool check(int device, cl_program program, const struct function *it, bool is_double)
{
    size_t count = count_of_cases(20000), size = is_double ? sizeof(double) : sizeof(float);
    struct dice dice = {first_seed()};
    uint8_t *columns[3];
    struct argument arguments[3];
    char name[32];
    for (int i = 0; i < 3; i++)
        arguments[i] = (struct argument){.size = count * size,
                                         .bytes = columns[i] = rig_bytes(count * size, 1)};
    for (size_t row = 0; row < count; row++) {
        bool is_special = row / SPECIAL_COUNT < SPECIAL_COUNT;
        double a = draw(&dice, is_double, is_special ? row % SPECIAL_COUNT : SIZE_MAX, 1);
        memcpy(columns[0] + row * size, &(uint64_t){bits_of(is_double, a)}, size);
        memcpy(columns[1] + row * size,
               &(uint64_t){bits_of(is_double, draw(&dice, is_double, row / SPECIAL_COUNT, a))},
               size);
    }
    snprintf(name, sizeof name, "of_%s", it->name);
    run_on(device, rig_kernel(program, name), (struct shape){.dimensions = 1, .global = {count}},
           arguments, 3, columns);
    double worst = -1, at[3] = {0};
    for (size_t row = 0; row < count; row++) {
        double reals[3];
        for (int i = 0; i < 3; i++) {
            uint64_t bits = 0;
            memcpy(&bits, columns[i] + row * size, size);
            reals[i] = real_of(is_double, bits);
        }
        double ulps =
            ulps_between(is_double, reals[2],
                         it->of_two ? it->of_two(reals[0], reals[1]) : it->of_one(reals[0]));
        if (ulps > worst)
            memcpy(at, reals, sizeof at);
        worst = fmax(worst, ulps);
    }
    print_message("%-6s %5.2f of %4.1f ulps: %a, %a gives %a\n", it->name, worst, it->ulps, at[0],
                  at[1], at[2]);
    return worst <= it->ulps;
}

/* `names` has a space before and after each, or is NULL for all. */
static void check_all(int device, bool is_double, const char *names)
{
    char *text, word[32];
    size_t size;
    bool is_chosen[COUNT_OF(FUNCTIONS)], is_well = true;
    FILE *source = open_memstream(&text, &size);
    for (int bits = 32; device == CPU && bits <= 64; bits *= 2)
        fprintf(source, "%s#undef BITS\n#define BITS %d\n%s%s", bits == 32 ? INTEGERS_SOURCE : "",
                bits, REALS_SOURCE, TRANSCENDENTALS_SOURCE);
    for (size_t i = 0; i < COUNT_OF(FUNCTIONS); i++) {
        snprintf(word, sizeof word, " %s ", FUNCTIONS[i].name);
        is_chosen[i] = !names || strstr(names, word);
        if (is_chosen[i])
            add_kernel(source, &FUNCTIONS[i], is_double, device == CPU);
    }
    fclose(source);
    cl_program program = build_for(device, text, "-w");
    free(text);
    for (size_t i = 0; i < COUNT_OF(FUNCTIONS); i++)
        is_well = (!is_chosen[i] || check(device, program, &FUNCTIONS[i], is_double)) && is_well;
    assert_true(is_well);
}

static void source_is_accurate_in_single_precision(NO_STATE)
{
    check_all(CPU, false, NULL);
}

static void source_is_accurate_in_double_precision(NO_STATE)
{
    check_all(CPU, true, NULL);
}

static void one_circuit_is_accurate(NO_STATE)
{
    check_all(FPGA, false, " sin ");
}

static void all_circuits_are_accurate_in_single_precision(NO_STATE)
{
    check_all(FPGA, false, NULL);
}

static void all_circuits_are_accurate_in_double_precision(NO_STATE)
{
    check_all(FPGA, true, NULL);
}

int main(int count, char **arguments)
{
    const struct CMUnitTest tests[] = {
        TEST(source_is_accurate_in_single_precision), TEST(source_is_accurate_in_double_precision),
        TEST(one_circuit_is_accurate), TEST(all_circuits_are_accurate_in_single_precision),
        TEST(all_circuits_are_accurate_in_double_precision)};
    return RUN_TESTS(tests, count, arguments);
}
