// A short stand-in for all results of an exact form. The hash alone decides whether they are right.
// The rest is there to find out which operands went wrong.
#pragma once

#include "compare.h"

// A check is one letter of hash over a column, a row or a plane of the tuples, as operands.h lays
// them out. A wrong result lies where three wrong checks meet.
enum { AXES = 3, CHECKS = 2 * EDGES + MAX_TUPLES / PLANE_TUPLES, SAMPLES = 3 };

struct Digest {
    b64 hash, sum;
    char checks[CHECKS + 1];
    b64 samples[SAMPLES];
};

static int check_index(int tuple, int axis)
{
    return axis * EDGES + (axis == 0   ? tuple % EDGES
                           : axis == 1 ? tuple / EDGES % EDGES
                                       : tuple / PLANE_TUPLES);
}

// One among the edge values, one among the related operands and one among the random ones.
static int sample_tuple(const Form &form, int sample)
{
    static const int percent[SAMPLES] = {18, 61, 87};
    return form.tuple_count * percent[sample] / 100;
}

static b64 hash_term(int tuple, b64 result)
{
    return scramble(result + (tuple + 1) * 0x2545f4914f6cdd1dull);
}

static Digest digest_of(const Form &form)
{
    static const char letters[] =
        "0123456789ABCDEFGHIJKLMNOPQRSTUVWXYZabcdefghijklmnopqrstuvwxyz+-";
    Digest digest = {};
    b64 checks[CHECKS] = {};
    for (int tuple = 0; tuple < form.tuple_count; tuple++) {
        const b64 term = hash_term(tuple, form.results[tuple]);
        digest.hash += term;
        digest.sum += form.results[tuple];
        for (int axis = 0; axis < AXES; axis++)
            checks[check_index(tuple, axis)] += term;
    }
    for (int check = 0; check < CHECKS; check++)
        digest.checks[check] = letters[scramble(checks[check] + check) % 64];
    for (int sample = 0; sample < SAMPLES; sample++)
        digest.samples[sample] = form.results[sample_tuple(form, sample)];
    return digest;
}

// If just one result is wrong, the sums tell by how much and the hashes tell which.
static bool print_lone_wrong_result(const Form &form, const Digest &expected, const Digest &actual)
{
    for (int tuple = 0; tuple < form.tuple_count; tuple++) {
        const b64 corrected = form.results[tuple] + expected.sum - actual.sum;
        if (actual.hash - hash_term(tuple, form.results[tuple]) + hash_term(tuple, corrected) ==
            expected.hash) {
            print_case(form, tuple, &corrected);
            return true;
        }
    }
    return false;
}

static void print_suspects(const Form &form, const Digest &expected, const Digest &actual)
{
    int suspects = 0;
    for (int tuple = 0; tuple < form.tuple_count; tuple++) {
        int wrong_checks = 0;
        for (int axis = 0; axis < AXES; axis++)
            wrong_checks += expected.checks[check_index(tuple, axis)] !=
                            actual.checks[check_index(tuple, axis)];
        if (wrong_checks == AXES && suspects++ < CASES_PRINTED)
            print_case(form, tuple, NULL);
    }
    printf("FAIL %s: several results differ; %d tuples are suspect\n", form.name, suspects);
}

static bool digest_agrees(const Form &form, const Digest &expected)
{
    const Digest actual = digest_of(form);
    if (actual.hash == expected.hash)
        return true;
    if (print_lone_wrong_result(form, expected, actual)) {
        printf("FAIL %s: one result differs\n", form.name);
        return false;
    }
    for (int sample = 0; sample < SAMPLES; sample++)
        if (actual.samples[sample] != expected.samples[sample])
            print_case(form, sample_tuple(form, sample), &expected.samples[sample]);
    print_suspects(form, expected, actual);
    return false;
}
