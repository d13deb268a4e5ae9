/* What the measurements of Yoke's collectives and of MPI's share. Both programs take
 * "BYTES CALLS NAME...", and print "NAME MILLISECONDS" for each: the median of that many calls. */
#ifndef BENCH_COLLECTIVE_TRIAL_H
#define BENCH_COLLECTIVE_TRIAL_H

#include <stdbool.h>
#include <stddef.h>

enum collective { BROADCAST, ALL_REDUCE, ALL_TO_ALL, ALL_GATHER, REDUCE, REDUCE_SCATTER, SCAN };

/* The floats of a member's source and target, in text that is both C and OpenCL C. They are small
 * whole numbers, so sums are exact in any order. */
#define COLLECTIVE_VALUES                                                                          \
    static inline float source_value(size_t member, size_t at)                                     \
    {                                                                                              \
        return (float)((at * 7 + member * 13) % 251);                                              \
    }                                                                                              \
    static inline float target_value(int kind, size_t members, size_t member, size_t piece,        \
                                     size_t at)                                                    \
    {                                                                                              \
        float sum = 0;                                                                             \
        if (kind == BROADCAST)                                                                     \
            return source_value(0, at);                                                            \
        if (kind == ALL_TO_ALL || kind == ALL_GATHER)                                              \
            return source_value(at / piece,                                                        \
                                (kind == ALL_TO_ALL ? member * piece : 0) + at % piece);           \
        for (size_t i = 0; i < (kind == SCAN ? member + 1 : members); i++)                         \
            sum += source_value(i, (kind == REDUCE_SCATTER ? member * piece : 0) + at);            \
        return sum;                                                                                \
    }

struct trial {
    enum collective kind;
    size_t members;
    size_t piece, source_count, target_count; /* in floats */
};

struct contestant {
    size_t members;
    bool prints;
    void (*prepare)(const struct trial *trial);
    double (*call)(
        const struct trial *trial); /* seconds from its start until all members have ended */
    bool (*check_and_release)(const struct trial *trial);
};

/* BYTES is the length of the larger of a member's two buffers. */
void collective_trials_run(int argc, char **argv, const struct contestant *contestant);

#endif
