/* One run of a translated loop, and what its stages share. */
#ifndef YK_FRONT_OPENMP_LAUNCH_H
#define YK_FRONT_OPENMP_LAUNCH_H

#include "front/openmp/runtime/blocks.h"
#include "front/openmp/runtime/exports.h"

#include "base/status.h"

enum { YK_MOST_RANGES = 3, YK_LARGEST_GROUP = 256 /* the kernels' local arrays have this size */ };

struct yk_omp_build {
    cl_kernel kernels[2]; /* for pointers that are apart, and for any */
    size_t largest_group;
    bool has_failed;
    unsigned runs;
    double slowness; /* measured over expected time, or 0 */
};

/* What lasts from one run of a loop to the next. */
struct yk_loop_state {
    struct yk_omp_build *builds; /* for each device, and then for all at once */
    size_t touched_bytes;
    cl_balancer_yoke balancer;
    size_t balanced_count, balanced_granule;
    bool has_warned;
};

/* What a slab does through one pointer. */
struct yk_touched {
    struct yk_runs needed, written;
};

/* The iterations that one device runs: a part of the outermost range. */
struct yk_slab {
    size_t device, skipped, count;
    struct yk_touched *touched; /* for each argument */
    cl_event event;
};

struct yk_pointer {
    struct yk_run extent;
    /* It may be thought to write what belongs to other objects, or other threads. */
    bool is_loose;
    struct yk_block *block;
};

struct yk_launch {
    struct yoke_omp_loop *loop;
    struct yk_loop_state *state;
    const struct yoke_omp_range *ranges;
    const struct yoke_omp_argument *arguments;
    size_t argument_count, range_count;
    size_t counts[YK_MOST_RANGES], group[YK_MOST_RANGES]; /* the outermost first */
    double iterations;
    size_t build; /* an index of the state's */
    cl_kernel kernel;
    struct yk_slab *slabs;
    size_t slab_count;
    struct yk_pointer *pointers; /* for each argument */
    struct yk_error refusal;     /* why the host must run it */
};

static inline bool yk_is_pointer(const struct yoke_omp_argument *argument)
{
    return argument->role >= YOKE_OMP_READS && argument->role <= YOKE_OMP_RESULT;
}

static inline bool yk_is_only_read(const struct yoke_omp_argument *argument)
{
    return argument->role == YOKE_OMP_READS || argument->role == YOKE_OMP_INPUT;
}

static inline bool yk_is_reduction(const struct yoke_omp_argument *argument)
{
    return argument->role >= YOKE_OMP_SUM;
}

/* ---- choice.c ---- */

/* What the loop asks for, unless the environment overrides it. */
int yk_omp_resource_of(const struct yoke_omp_loop *loop);

/* The index of the build to use, which is that of a device or the count of devices. Only devices
 * that can build the loop are chosen. Returns false if there is none. */
bool yk_omp_choose(struct yk_launch *launch, int resource, size_t *build);

/* The devices that `all` means for this process. Returns their count. */
size_t yk_omp_own_devices(int resource, size_t *devices);

bool yk_omp_wants_time(const struct yk_launch *launch);
void yk_omp_learn_time(const struct yk_launch *launch, double seconds);

/* ---- kernels.c ---- */

struct yk_loop_state *yk_omp_state_of(struct yoke_omp_loop *loop);

/* Returns NULL and gives the reason if it does not build. */
cl_kernel yk_omp_kernel(struct yk_launch *launch, size_t index, bool has_aliases);

void yk_omp_choose_group(struct yk_launch *launch);

/* In OpenCL's order, in which the innermost range is the first. */
void yk_omp_geometry(const struct yk_launch *launch, const struct yk_slab *slab, size_t *global,
                     size_t *local);

struct yk_binding {
    cl_mem buffer;
    cl_long offset;
};

/* Sets all arguments. `bindings` has an entry for each, of which values need none. */
cl_int yk_omp_bind(const struct yk_launch *launch, const struct yk_slab *slab,
                   const struct yk_binding *bindings);

/* ---- reach.c ---- */

/* Fills the slabs' touches and the pointers' extents, or gives the reason why it cannot. */
bool yk_omp_find_reach(struct yk_launch *launch);

/* ---- reduce.c ---- */

/* Combines `count` partial results with the variable's value, in their order. */
void yk_omp_reduce(const struct yoke_omp_argument *variable, const uint8_t *partials, size_t count);

/* ---- execute.c ---- */

/* Moves the data and runs the slabs, or gives the reason why not and has changed nothing. */
bool yk_omp_execute(struct yk_launch *launch, bool is_in_region);

#endif
