/* Costs are for one work-item, in the time of a simple operation. */
#include "tuner/model.h"

#include "base/alloc.h"
#include "tuner/working_set.h"

#include <math.h>

static const double GROUP_COST = 100, ROW_COST = 10;
static const double MISS_COSTS[] = {8, 16};
/* A prefetcher needs some lines of a run to catch on. */
static const double RUN_COST = 400;
/* The part of a kernel without loops that stays as slow in vectors. */
static const double SCALAR_PART = 0.3;
/* A vector of neighbouring doubles touches so many lines for each of one work-item's. */
static const double VECTOR_LINES = 3;
static const double MASK_COST = 3, MASKED_PART = 0.2;
/* All else being equal, smaller groups even out better. */
static const double COST_OF_DOUBLING = 0.002;
/* Sizes within so many doublings of one on the shortlist count as dearer, by up to this factor. */
static const double LIKE_DOUBLINGS = 4, LIKENESS_FACTOR = 1.25;
/* A GPU's unit holds some groups at once, and needs many warps to hide its latencies. */
static const double GPU_GROUPS_PER_UNIT = 16, GPU_ITEMS_PER_UNIT = 2048, GPU_LINE_COST = 32;

enum {
    FREE_PLACES = 2,    /* of the shortlist, which go by cost alone */
    FOLLOWED_RUNS = 40, /* a prefetcher follows about so many at once */
    FEWEST_ROWS = 4,
};

struct model {
    const struct yk_tune_request *request;
    struct yk_working_sets *sets;
    double operations; /* of a work-item */
    bool gains_from_vectors;
};

/* Whether a CPU prefers rows, small tiles or columns can hang on what the model cannot see, such as
 * where buffers lie. So the shortlist's last places go to the shapes that it lacks. */
enum shape { OTHER_SHAPE, TILE, COLUMN, SHAPE_COUNT };

struct estimate {
    struct yk_candidate_size size;
    enum shape shape;
    double cost;
};

/* A CPU driver runs a row of a group, then its rows and planes, and then the next groups. Each box
 * of that order repeats the one before, and what neighbours share stays only if that one fits. */
enum { ITEM, GROUP_ROW, GROUP_PLANE, GROUP, ROW_OF_GROUPS, PLANE_OF_GROUPS, BOXES };

static void list_boxes(const struct model *model, const struct yk_group *group,
                       uint64_t boxes[BOXES][3])
{
    for (uint32_t box = 0; box < BOXES; box++)
        for (uint32_t i = 0; i < 3; i++)
            boxes[box][i] = box > GROUP + i ? yk_launch_extent(&model->request->launch, i)
                            : box > i       ? group->sizes[i]
                                            : 1;
}

static double items_of(const uint64_t box[3])
{
    return (double)box[0] * (double)box[1] * (double)box[2];
}

static double misses_of(const struct model *model, uint64_t boxes[BOXES][3], size_t level)
{
    struct yk_working_set inner = yk_working_set_of(model->sets, boxes[ITEM]);
    double misses = inner.lines;
    for (size_t box = GROUP_ROW; box < BOXES; box++) {
        if (items_of(boxes[box]) == items_of(boxes[box - 1]))
            continue;
        double kept = fmax(0, fmin(1, 1.5 - inner.loads[level]));
        if (kept == 0)
            break;
        inner = yk_working_set_of(model->sets, boxes[box]);
        misses += kept * fmin(0, inner.lines / items_of(boxes[box]) - misses);
    }
    return misses;
}

/* A driver does not vectorize across a kernel's own loops, and a vector that gathers its lanes from
 * many lines is no faster. */
static bool gains_from_vectors(const struct model *model)
{
    uint64_t item[] = {1, 1, 1}, vector[] = {model->request->device.lanes, 1, 1};
    return !yk_footprint_has_loops(model->request->footprint) &&
           yk_working_set_of(model->sets, vector).lines <=
               VECTOR_LINES * yk_working_set_of(model->sets, item).lines;
}

static double computing_of(const struct model *model, const struct yk_group *group)
{
    uint64_t row = group->sizes[0], lanes = model->request->device.lanes;
    if (!model->gains_from_vectors)
        return model->operations;
    double in_vectors = (double)(row - row % lanes) / (double)row;
    return model->operations * (1 - in_vectors * (1 - SCALAR_PART));
}

static double cost_on_cpu(const struct model *model, struct yk_candidate_size *size)
{
    const struct yk_group *group = &size->group;
    uint64_t boxes[BOXES][3];
    list_boxes(model, group, boxes);
    double items = items_of(boxes[GROUP]), misses = misses_of(model, boxes, 0);
    double far_misses = misses_of(model, boxes, 1);
    /* Groups of one row go on where the one before has ended. */
    struct yk_working_set stream =
        yk_working_set_of(model->sets, boxes[items > group->sizes[0] ? GROUP : ROW_OF_GROUPS]);
    size->misses = (uint64_t)(misses * 1000);
    return computing_of(model, group) + GROUP_COST / items + ROW_COST / group->sizes[0] +
           misses * MISS_COSTS[0] +
           far_misses * (MISS_COSTS[1] + RUN_COST * stream.runs / fmax(1, stream.lines));
}

/* The work-items of a warp fetch their lines together, and those of a group share a cache. */
static double cost_on_gpu(const struct model *model, struct yk_candidate_size *size)
{
    const struct yk_tune_device *device = &model->request->device;
    uint64_t warp[3], whole[3], left = device->lanes;
    for (uint32_t i = 0; i < 3; i++) {
        whole[i] = size->group.sizes[i];
        warp[i] = YK_MAX(1, YK_MIN(left, whole[i]));
        left /= warp[i];
    }
    double items = items_of(whole), lanes = (double)device->lanes;
    double misses = yk_working_set_of(model->sets, whole).lines / items;
    double fetches = yk_working_set_of(model->sets, warp).lines / items_of(warp);
    double occupancy = fmin(1, items * GPU_GROUPS_PER_UNIT / GPU_ITEMS_PER_UNIT);
    size->misses = (uint64_t)(misses * 1000);
    return (model->operations * ceil(items / lanes) * lanes / items +
            (fetches + misses) * GPU_LINE_COST + GROUP_COST / items) /
           sqrt(occupancy);
}

/* Units wait for the last group. Groups differ in time, which costs half of one on average. */
static double imbalance_of(const struct model *model, double groups)
{
    double units = (double)model->request->device.units;
    return units > 1 ? fmax(ceil(groups / units), groups / units + 0.5) * units / groups : 1;
}

static struct estimate estimate(const struct model *model, struct yk_group group)
{
    const struct yk_tune_request *request = model->request;
    struct estimate it = {.size.group = group};
    double groups = 1, items = (double)yk_group_items(&group);
    for (uint32_t i = 0; i < 3; i++)
        groups *= (double)yk_group_count(&group, &request->launch, i);
    it.cost = (request->device.is_gpu ? cost_on_gpu : cost_on_cpu)(model, &it.size);
    if (group.is_masked) {
        double extra = groups * items / (double)yk_launch_items(&request->launch) - 1;
        it.cost = (it.cost + MASK_COST) * (1 + extra * MASKED_PART);
    }
    it.cost *= imbalance_of(model, groups) * (1 + COST_OF_DOUBLING * log2(items));
    uint64_t box[] = {group.sizes[0], group.sizes[1], group.sizes[2]};
    struct yk_working_set set = yk_working_set_of(model->sets, box);
    it.size.working_set = (uint64_t)set.lines * request->device.caches.line;
    if (!request->device.is_gpu && !group.is_masked && box[0] <= request->device.lanes &&
        box[1] * box[2] >= FEWEST_ROWS && set.runs <= FOLLOWED_RUNS)
        it.shape = box[0] == 1 ? COLUMN : TILE;
    return it;
}

/* The model is rough, so trials are spread over sizes that would behave differently. */
static void discourage_likes(struct estimate *estimates, size_t count, const uint64_t sizes[3])
{
    for (size_t i = 0; i < count; i++) {
        double doublings = 0;
        for (size_t d = 0; d < 3; d++)
            doublings += fabs(log2(estimates[i].size.group.sizes[d] / (double)YK_MAX(1, sizes[d])));
        estimates[i].cost *= pow(LIKENESS_FACTOR, fmax(0, 1 - doublings / LIKE_DOUBLINGS));
    }
}

static struct estimate *find_best(struct estimate *estimates, size_t count, const bool *is_wanted)
{
    struct estimate *best = estimates;
    for (struct estimate *it = estimates; it < estimates + count; it++) {
        int lead = is_wanted ? is_wanted[it->shape] - is_wanted[best->shape] : 0;
        best = lead > 0 || (lead == 0 && it->cost < best->cost) ? it : best;
    }
    return best;
}

struct yk_shortlist yk_model_shortlist(const struct yk_tune_request *request)
{
    const struct yk_launch *launch = &request->launch;
    struct model model = {.request = request,
                          .sets = yk_working_sets_create(request),
                          .operations = (double)yk_footprint_work(request->footprint, launch) /
                                        (double)yk_launch_items(launch)};
    model.gains_from_vectors = gains_from_vectors(&model);
    size_t count;
    struct yk_group *groups = yk_space_list(launch, &request->device.limits, &count);
    struct estimate *estimates = yk_alloc_array(count, sizeof *estimates);
    for (size_t i = 0; i < count; i++)
        estimates[i] = estimate(&model, groups[i]);
    struct yk_shortlist shortlist = {.space = count + 1};
    if (launch->local[0] != 0)
        discourage_likes(estimates, count, launch->local);
    bool lacks[SHAPE_COUNT] = {[TILE] = true, [COLUMN] = true};
    while (count > 0 && shortlist.count < YK_MOST_CANDIDATES) {
        struct estimate *best =
            find_best(estimates, count, shortlist.count < FREE_PLACES ? NULL : lacks);
        lacks[best->shape] = false;
        struct yk_candidate_size size = shortlist.candidates[shortlist.count++] = best->size;
        *best = estimates[--count];
        const uint32_t *sides = size.group.sizes;
        discourage_likes(estimates, count, (uint64_t[]){sides[0], sides[1], sides[2]});
    }
    free(estimates);
    free(groups);
    yk_working_sets_destroy(model.sets);
    return shortlist;
}
