/* Where along the cut dimension a kernel's time goes, as the portions of its launches have shown.
 */
#ifndef YK_DIVIDE_TERRAIN_H
#define YK_DIVIDE_TERRAIN_H

#include "partition/profile.h"

enum { YK_TERRAIN_CELLS = 1024 };

/* So that the cost of all of them is a number that yk_scale takes. */
#define YK_TERRAIN_MAX_GRANULES (UINT64_C(1) << 36)

/* All zeros is flat. */
struct yk_terrain {
    uint32_t dimension;
    uint64_t granules;
    uint64_t times[YK_TERRAIN_CELLS]; /* of a granule in each cell of a survey; 0 if unknown */
};

/* A terrain as it was at one moment. It points into itself. */
struct yk_survey {
    bool is_rugged; /* else it is flat, since changes of speed could explain the times */
    struct yk_profile profile;
    struct yk_cell cells[YK_TERRAIN_CELLS];
};

void yk_terrain_survey(struct yk_terrain *terrain, uint32_t dimension, uint64_t granules,
                       struct yk_survey *survey);

/* These granules took this time. Within them, it is spread as the survey had it. */
void yk_terrain_note(struct yk_terrain *terrain, const struct yk_survey *survey, uint64_t first,
                     uint64_t count, uint64_t time);

static inline uint64_t yk_survey_cost(const struct yk_survey *survey, uint64_t first, uint64_t end)
{
    return (uint64_t)yk_profile_cost(&survey->profile, first, end);
}

/* How many granules from one side of a range come nearest to this cost. */
uint64_t yk_survey_reach(const struct yk_survey *survey, uint64_t first, uint64_t end,
                         bool from_end, uint64_t cost);

#endif
