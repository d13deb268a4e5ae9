#include "divide/terrain.h"

#include "divide/crew.h"

enum { RUGGED_TIMES_MEAN = 3 };

/* A profile's lowest level then leaves a cell 1/64 of the mean, so that it is noticed if it becomes
 * dear. */
#define MEAN_LEVEL (-6 * YK_ONE)

void yk_terrain_survey(struct yk_terrain *terrain, uint32_t dimension, uint64_t granules,
                       struct yk_survey *survey)
{
    if (terrain->dimension != dimension || terrain->granules != granules)
        *terrain = (struct yk_terrain){.dimension = dimension, .granules = granules};
    struct yk_profile *profile = &survey->profile;
    *profile = yk_profile_shape(granules, YK_TERRAIN_CELLS);
    profile->cells = survey->cells;
    yk_wide sum = 0;
    uint64_t least = UINT64_MAX, most = 0;
    for (size_t i = 0; i < profile->count; i++) {
        sum += terrain->times[i];
        least = YK_MIN(least, terrain->times[i]);
        most = YK_MAX(most, terrain->times[i]);
    }
    yk_wide mean = sum / YK_MAX(1, profile->count);
    survey->is_rugged = least > 0 && most / RUGGED_TIMES_MEAN >= mean;
    for (size_t i = 0; i < profile->count; i++)
        survey->cells[i].level =
            MEAN_LEVEL + (survey->is_rugged ? yk_log(terrain->times[i]) - yk_log(mean) : 0);
    yk_profile_update(profile);
}

/* A cell goes with its first granule. */
void yk_terrain_note(struct yk_terrain *terrain, const struct yk_survey *survey, uint64_t first,
                     uint64_t count, uint64_t time)
{
    uint64_t width = survey->profile.width, cost = yk_survey_cost(survey, first, first + count);
    for (size_t i = (first + width - 1) / width; i * width < first + count; i++)
        terrain->times[i] = 1 + yk_scale(time, survey->cells[i].density, cost);
}

uint64_t yk_survey_reach(const struct yk_survey *survey, uint64_t first, uint64_t end,
                         bool from_end, uint64_t cost)
{
    uint64_t all = yk_survey_cost(survey, first, end);
    if (cost >= all)
        return end - first;
    uint64_t before = from_end ? all - cost : cost;
    uint64_t bound = yk_profile_reach(&survey->profile, first, before);
    if (bound < end &&
        yk_survey_cost(survey, first, bound) + yk_survey_cost(survey, bound, bound + 1) / 2 <=
            before)
        bound++;
    return from_end ? end - bound : bound - first;
}
