#include "divide/terrain.h"

#include "divide/crew.h"

#include <string.h>

enum {
    MEAN_CELL = 1 << 16,
    /* So that a place which has become dear is noticed. */
    LEAST_CELL = MEAN_CELL / 64,
    RUGGED_CELL = 3 * MEAN_CELL,
};

void yk_terrain_survey(struct yk_terrain *terrain, uint32_t dimension, uint64_t granules,
                       struct yk_survey *survey)
{
    if (terrain->dimension != dimension)
        memset(terrain->times, 0, sizeof terrain->times);
    terrain->dimension = dimension;
    uint64_t mean = 0;
    bool is_known = true;
    for (size_t i = 0; i < YK_TERRAIN_CELLS; i++) {
        mean += terrain->times[i] / YK_TERRAIN_CELLS;
        is_known &= terrain->times[i] > 0;
    }
    survey->granules = granules;
    survey->is_rugged = false;
    survey->before[0] = 0;
    for (size_t i = 0; i < YK_TERRAIN_CELLS; i++) {
        uint64_t cost = is_known ? yk_scale(terrain->times[i], MEAN_CELL, mean + 1) : MEAN_CELL;
        survey->is_rugged |= cost >= RUGGED_CELL;
        survey->before[i + 1] = survey->before[i] + YK_MAX(cost, LEAST_CELL);
    }
}

static size_t nearest_cell(const struct yk_survey *survey, uint64_t granule)
{
    return (size_t)(yk_scale(granule, 2 * YK_TERRAIN_CELLS, survey->granules) + 1) / 2;
}

void yk_terrain_note(struct yk_terrain *terrain, const struct yk_survey *survey, uint64_t first,
                     uint64_t count, uint64_t time)
{
    size_t start = nearest_cell(survey, first), end = nearest_cell(survey, first + count);
    const uint64_t *before = survey->before;
    /* The cells cover a little more or less than the granules. */
    time = yk_scale(yk_scale(time, survey->granules, count), end - start, YK_TERRAIN_CELLS);
    for (size_t i = start; i < end; i++)
        terrain->times[i] = 1 + (survey->is_rugged ? yk_scale(time, before[i + 1] - before[i],
                                                              before[end] - before[start])
                                                   : time / (end - start));
}

static uint64_t cost_before(const struct yk_survey *survey, uint64_t granule)
{
    if (!survey->is_rugged)
        return granule +
               yk_scale(granule, (uint64_t)MEAN_CELL * YK_TERRAIN_CELLS, survey->granules);
    yk_wide place = (yk_wide)granule * YK_TERRAIN_CELLS;
    size_t cell = (size_t)(place / survey->granules);
    uint64_t within = cell == YK_TERRAIN_CELLS
                          ? 0
                          : yk_scale(survey->before[cell + 1] - survey->before[cell],
                                     (uint64_t)(place % survey->granules), survey->granules);
    return granule + survey->before[cell] + within;
}

uint64_t yk_survey_cost(const struct yk_survey *survey, uint64_t first, uint64_t end)
{
    return cost_before(survey, end) - cost_before(survey, first);
}

uint64_t yk_survey_reach(const struct yk_survey *survey, uint64_t first, uint64_t end,
                         bool from_end, uint64_t cost)
{
    uint64_t low = 0, high = end - first;
    while (low < high) {
        uint64_t count = low + (high - low + 1) / 2;
        uint64_t start = from_end ? end - count : first,
                 last = from_end ? start : start + count - 1;
        uint64_t half_of_last = yk_survey_cost(survey, last, last + 1) / 2;
        if (yk_survey_cost(survey, start, start + count) - half_of_last <= cost)
            low = count;
        else
            high = count - 1;
    }
    return low;
}
