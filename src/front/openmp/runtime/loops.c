/* The calls that run loops and regions. */
#include "front/openmp/runtime/extents.h"
#include "front/openmp/runtime/launch.h"
#include "front/openmp/runtime/rows.h"

#include "base/alloc.h"

#include <math.h>

/* From the program's own OpenMP library. */
extern int omp_in_parallel(void) __attribute__((weak));

/* Regions that the thread with the lock is in. */
static unsigned region_depth;

static size_t count_iterations(const struct yoke_omp_range *range)
{
    if (range->step > 0 && range->end > range->first)
        return ((size_t)range->end - (size_t)range->first - 1) / (size_t)range->step + 1;
    if (range->step < 0 && range->end < range->first)
        return ((size_t)range->first - (size_t)range->end - 1) / -(size_t)range->step + 1;
    return 0;
}

/* ---- Slabs ---- */

static void make_slabs(struct yk_launch *launch, size_t count)
{
    launch->slab_count = count;
    launch->slabs = yk_alloc_array(count, sizeof *launch->slabs);
    for (size_t i = 0; i < count; i++)
        launch->slabs[i].touched =
            yk_alloc_array(launch->argument_count, sizeof(struct yk_touched));
}

static void free_slabs(struct yk_launch *launch)
{
    for (size_t s = 0; s < launch->slab_count; s++) {
        for (size_t i = 0; i < launch->argument_count; i++) {
            yk_runs_free(&launch->slabs[s].touched[i].needed);
            yk_runs_free(&launch->slabs[s].touched[i].written);
        }
        if (launch->slabs[s].event)
            clReleaseEvent(launch->slabs[s].event);
        free(launch->slabs[s].touched);
    }
    free(launch->slabs);
    launch->slabs = NULL;
    launch->slab_count = 0;
}

static void make_balancer(const struct yk_launch *launch, const size_t *devices, size_t count)
{
    struct yk_loop_state *state = launch->state;
    cl_uint *weights = yk_alloc_array(count, sizeof *weights);
    for (size_t i = 0; i < count; i++) {
        const struct yk_omp_device *device = &yk_omp_devices.all[devices[i]];
        weights[i] = (cl_uint)fmax(1, device->lanes * device->lane_speed / 1e8);
    }
    if (state->balancer)
        clReleaseBalancerYOKE(state->balancer);
    cl_int status;
    state->balancer =
        clCreateBalancerYOKE((cl_uint)count, launch->counts[0], launch->group[0], weights, &status);
    yk_omp_insist(status, "share out a loop");
    state->balanced_count = launch->counts[0];
    state->balanced_granule = launch->group[0];
    free(weights);
}

static void share_out(struct yk_launch *launch)
{
    const struct yk_loop_state *state = launch->state;
    size_t *devices = yk_alloc_array(yk_omp_devices.count, sizeof *devices);
    make_slabs(launch, yk_omp_own_devices(YOKE_OMP_ALL, devices));
    if (state->balanced_count != launch->counts[0] || state->balanced_granule != launch->group[0])
        make_balancer(launch, devices, launch->slab_count);
    for (size_t i = 0; i < launch->slab_count; i++) {
        struct yk_slab *slab = &launch->slabs[i];
        slab->device = devices[i];
        clGetBalancerShareYOKE(state->balancer, (cl_uint)i, &slab->skipped, &slab->count);
    }
    free(devices);
}

static void rebalance(const struct yk_launch *launch)
{
    for (size_t i = 0; i < launch->slab_count; i++)
        if (launch->slabs[i].event)
            clReportBalancerEventYOKE(launch->state->balancer, (cl_uint)i, launch->slabs[i].event);
    clRebalanceYOKE(launch->state->balancer, NULL);
}

/* Yoke would run such slabs one after another. A flag is too small to matter. */
static bool slabs_write_the_same(const struct yk_launch *launch)
{
    bool do_meet = false;
    for (size_t i = 0; i < launch->argument_count; i++) {
        struct yk_runs earlier = {0};
        for (size_t s = 0; launch->arguments[i].role == YOKE_OMP_WRITES && s < launch->slab_count;
             s++) {
            const struct yk_runs *written = &launch->slabs[s].touched[i].written;
            for (size_t r = 0; r < written->count; r++) {
                do_meet |= yk_runs_meet(&earlier, written->runs[r]);
                yk_runs_add(&earlier, written->runs[r]);
            }
        }
        yk_runs_free(&earlier);
    }
    return do_meet;
}

/* ---- A loop ---- */

static bool plan(struct yk_launch *launch, int resource)
{
    free_slabs(launch);
    if (!yk_omp_choose(launch, resource, &launch->build))
        return false;
    launch->kernel = launch->state->builds[launch->build].kernels[false];
    yk_omp_choose_group(launch);
    if (launch->build == yk_omp_devices.count) {
        share_out(launch);
    } else {
        make_slabs(launch, 1);
        launch->slabs->device = launch->build;
        launch->slabs->count = launch->counts[0];
    }
    return yk_omp_find_reach(launch);
}

static bool run_on_devices(struct yk_launch *launch, int resource)
{
    for (size_t i = 0; i < launch->argument_count; i++) {
        const struct yoke_omp_argument *value = &launch->arguments[i];
        if (value->role == YOKE_OMP_VALUE && value->address)
            yk_blocks_download(
                (struct yk_run){value->address, (uint8_t *)value->address + value->size});
    }
    struct yk_packs *packs = yk_rows_pack(launch);
    if (launch->refusal.text[0])
        return false;
    launch->pointers = yk_alloc_array(launch->argument_count, sizeof *launch->pointers);
    bool has_run = plan(launch, resource);
    if (has_run && slabs_write_the_same(launch))
        has_run = plan(launch, YOKE_OMP_ANY);
    has_run = has_run && yk_omp_execute(launch, region_depth > 0);
    if (has_run && launch->slab_count > 1)
        rebalance(launch);
    free_slabs(launch);
    free(launch->pointers);
    if (packs)
        yk_rows_unpack(packs, has_run);
    return has_run;
}

static void tell_refusal(const struct yk_launch *launch)
{
    if (launch->refusal.text[0] && !launch->state->has_warned)
        yk_warn("%s: the loop runs on the host, because %s", launch->loop->place,
                launch->refusal.text);
    launch->state->has_warned |= launch->refusal.text[0] != '\0';
}

/* Inside a team each thread would run the loop, and they would take turns on the device. */
static bool may_offload(int resource)
{
    return resource != YOKE_OMP_HOST && !(omp_in_parallel && omp_in_parallel()) &&
           yk_omp_open_devices();
}

int yoke_omp_run(struct yoke_omp_loop *loop, const struct yoke_omp_range *ranges,
                 const struct yoke_omp_argument *arguments)
{
    struct yk_launch launch = {.loop = loop,
                               .ranges = ranges,
                               .arguments = arguments,
                               .argument_count = (size_t)loop->argument_count,
                               .range_count = (size_t)loop->range_count,
                               .iterations = 1};
    for (size_t i = 0; i < launch.range_count; i++) {
        launch.counts[i] = count_iterations(&ranges[i]);
        launch.iterations *= (double)launch.counts[i];
    }
    if (launch.iterations == 0 || !yk_omp_lock())
        return false;
    int resource = yk_omp_resource_of(loop);
    bool has_run = false;
    if (may_offload(resource)) {
        launch.state = yk_omp_state_of(loop);
        has_run = run_on_devices(&launch, resource);
        tell_refusal(&launch);
    }
    if (!has_run)
        yk_blocks_settle(YK_EVERYWHERE);
    yk_blocks_trim(has_run ? yk_omp_devices.least_memory / 4 : 0);
    yk_omp_unlock();
    return has_run;
}

/* ---- A region ---- */

static bool can_build(struct yoke_omp_loop *loop)
{
    int resource = yk_omp_resource_of(loop);
    if (!may_offload(resource))
        return false;
    struct yk_launch launch = {.loop = loop, .state = yk_omp_state_of(loop), .iterations = 1e9};
    for (size_t i = 0; i <= yk_omp_devices.count; i++)
        if (launch.state->builds[i].kernels[false])
            return true;
    bool is_built = yk_omp_choose(&launch, resource, &launch.build);
    tell_refusal(&launch);
    return is_built;
}

int yoke_omp_begin_region(struct yoke_omp_loop *const *loops, int count)
{
    if (!yk_omp_lock())
        return false;
    yk_blocks_settle(YK_EVERYWHERE);
    bool can_offload = true;
    for (int i = 0; i < count && can_offload; i++)
        can_offload = can_build(loops[i]);
    if (can_offload)
        region_depth++;
    else
        yk_omp_unlock();
    return can_offload;
}

void yoke_omp_end_region(void)
{
    yk_blocks_settle(YK_EVERYWHERE);
    region_depth--;
    yk_omp_unlock();
}

void yoke_omp_gather_bytes(const void *start, unsigned long size)
{
    if (!yk_omp_lock())
        return;
    yk_blocks_settle(
        (struct yk_run){yk_address_plus(start, 0), yk_address_plus(start, (ptrdiff_t)size)});
    yk_omp_unlock();
}

int yoke_omp_follow(const void *start, unsigned long size)
{
    if (yk_omp_lock()) {
        yk_blocks_download(
            (struct yk_run){yk_address_plus(start, 0), yk_address_plus(start, (ptrdiff_t)size)});
        yk_omp_unlock();
    }
    return yk_extent_can_read(start);
}

void yoke_omp_gather(void)
{
    yoke_omp_gather_bytes(NULL, yk_run_size(YK_EVERYWHERE));
}
