/* Where along the cut dimension a kernel's time goes, as the portions of its launches have shown.
 */
#ifndef YK_DIVIDE_TERRAIN_H
#define YK_DIVIDE_TERRAIN_H

#include <stdbool.h>
#include <stdint.h>

enum { YK_TERRAIN_CELLS = 1024 };

/* All zeros is flat. */
struct yk_terrain {
    uint32_t dimension;
    uint64_t times[YK_TERRAIN_CELLS]; /* of equal parts of the range */
};

/* A terrain as it was at one moment, over a launch of so many granules. Costs have no unit, and no
 * granule costs nothing. */
struct yk_survey {
    uint64_t granules;
    bool is_rugged; /* else all granules count alike, since changes of speed could explain it */
    uint64_t before[YK_TERRAIN_CELLS + 1];
};

void yk_terrain_survey(struct yk_terrain *terrain, uint32_t dimension, uint64_t granules,
                       struct yk_survey *survey);

/* These granules took this time. Within them, it is spread as the survey had it. */
void yk_terrain_note(struct yk_terrain *terrain, const struct yk_survey *survey, uint64_t first,
                     uint64_t count, uint64_t time);

uint64_t yk_survey_cost(const struct yk_survey *survey, uint64_t first, uint64_t end);

/* How many granules from one side of a range come nearest to this cost. */
uint64_t yk_survey_reach(const struct yk_survey *survey, uint64_t first, uint64_t end,
                         bool from_end, uint64_t cost);

#endif
