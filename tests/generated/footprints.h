/* Holds what the analysis predicts for slabs of a launch against what the launch really did. */
#ifndef YK_TESTS_GENERATED_FOOTPRINTS_H
#define YK_TESTS_GENERATED_FOOTPRINTS_H

#include "footprint/analysis.h"
#include "host.h"

/* Ways to falsify each prediction, which show that the check can fail. */
enum spoiling { UNSPOILED, SHORT_READS, SHORT_WRITES, CERTAIN_WRITES, COARSE_GRAIN };

struct footprint_check {
    struct yk_analysis analysis;
    enum spoiling spoiling;
    uint64_t slabs, accesses, overwritten_bytes, divisible_launches;
};

/* Asks the analyser that belongs to the command at the path `yoke`. */
void footprints_analyse(struct footprint_check *check, const char *source, const char *yoke,
                        struct yk_arena *arena);

/* Returns NULL, or the first fault, which the caller frees. */
char *footprints_check(struct footprint_check *check, const struct launch *launch,
                       const struct trace *trace, struct dice *dice);

#endif
