/* A loop's commands: uploads, launches, and what comes back. */
#include "front/openmp/runtime/launch.h"
#include "front/openmp/runtime/maps.h"

#include "base/alloc.h"
#include "base/clock.h"

#include <string.h>

/* The bytes that a loose pointer may write, as they were. Only those that change are stored, since
 * the others may be a neighbour's, or the stack of this very code. */
struct snapshot {
    struct yk_run run;
    const struct yk_block *block;
    uint8_t *bytes;
};

struct partials {
    cl_mem buffer;
    size_t capacity;
};

struct execution {
    struct yk_launch *launch;
    bool is_in_region, must_wait;
    cl_int status;
    struct snapshot *snapshots;
    size_t snapshot_count;
};

static struct partials *partials; /* for each argument of each slab */
static size_t partials_count;

static void note(struct execution *execution, cl_int status)
{
    execution->status = yk_status_first(execution->status, status);
}

static cl_command_queue turn_to(const struct yk_launch *launch, const struct yk_slab *slab)
{
    return yk_omp_turn_to(slab->device, launch->slab_count > 1);
}

static void for_touched(const struct yk_launch *launch, size_t index, void (*act)(struct yk_run))
{
    for (size_t s = 0; s < launch->slab_count; s++) {
        const struct yk_touched *touched = &launch->slabs[s].touched[index];
        for (size_t i = 0; i < touched->needed.count; i++)
            act(touched->needed.runs[i]);
        for (size_t i = 0; i < touched->written.count; i++)
            act(touched->written.runs[i]);
    }
}

/* An ordinary loop works on the host's memory, whatever is mapped. */
static bool stays_on_host(const struct execution *execution, size_t index)
{
    const struct yk_launch *launch = execution->launch;
    return launch->pointers[index].is_loose || launch->arguments[index].role >= YOKE_OMP_INPUT ||
           !(execution->is_in_region || launch->loop->traits & YOKE_OMP_IS_TARGET);
}

static bool has_aliases(const struct yk_launch *launch)
{
    for (size_t i = 0; i < launch->argument_count; i++)
        for (size_t j = 0; j < i; j++)
            if (launch->pointers[i].block &&
                launch->pointers[i].block == launch->pointers[j].block &&
                !(yk_is_only_read(&launch->arguments[i]) && yk_is_only_read(&launch->arguments[j])))
                return true;
    return false;
}

static void find_blocks(struct execution *execution)
{
    struct yk_launch *launch = execution->launch;
    struct yk_run *extents = yk_alloc_array(launch->argument_count, sizeof *extents);
    for (size_t i = 0; i < launch->argument_count; i++) {
        extents[i] = launch->pointers[i].extent;
        if (stays_on_host(execution, i))
            for_touched(launch, i, yk_blocks_settle);
    }
    note(execution, yk_blocks_provide(extents, launch->argument_count));
    for (size_t i = 0; execution->status == CL_SUCCESS && i < launch->argument_count; i++)
        if (yk_run_size(extents[i]))
            launch->pointers[i].block = yk_block_of(extents[i]);
    free(extents);
    if (execution->status == CL_SUCCESS && has_aliases(launch) &&
        !(launch->kernel = yk_omp_kernel(launch, launch->build, true)))
        note(execution, CL_BUILD_PROGRAM_FAILURE);
}

static size_t offset_of(const struct snapshot *snapshot)
{
    return yk_run_size((struct yk_run){snapshot->block->origin, snapshot->run.start});
}

/* They may hold what a sanitizer knows to be no object. */
__attribute__((no_sanitize("address"))) static void copy_plainly(uint8_t *to, struct yk_run from)
{
    for (size_t i = 0, size = yk_run_size(from); i < size; i++)
        to[i] = from.start[i];
}

static void upload_snapshots(struct execution *execution)
{
    const struct yk_launch *launch = execution->launch;
    struct yk_runs all = {0};
    for (size_t i = 0; i < launch->argument_count; i++)
        for (size_t s = 0; launch->pointers[i].is_loose && s < launch->slab_count; s++)
            for (size_t r = 0; r < launch->slabs[s].touched[i].written.count; r++)
                yk_runs_add(&all, launch->slabs[s].touched[i].written.runs[r]);
    /* Runs that only touch have become one, and may lie in two blocks. */
    execution->snapshots =
        yk_alloc_array(all.count + launch->argument_count, sizeof(struct snapshot));
    for (size_t i = 0; i < launch->argument_count; i++) {
        struct yk_block *block = launch->pointers[i].block;
        for (size_t r = 0; block && r < all.count && execution->status == CL_SUCCESS; r++) {
            struct yk_run run = yk_run_common(all.runs[r], block->run);
            if (!yk_run_size(run))
                continue;
            struct snapshot *snapshot = &execution->snapshots[execution->snapshot_count++];
            *snapshot = (struct snapshot){run, block, malloc(2 * yk_run_size(run))};
            if (!snapshot->bytes) {
                note(execution, CL_OUT_OF_HOST_MEMORY);
                break;
            }
            copy_plainly(snapshot->bytes, run);
            note(execution, clEnqueueWriteBuffer(yk_omp_devices.latest, block->buffer, CL_FALSE,
                                                 offset_of(snapshot), yk_run_size(run),
                                                 snapshot->bytes, 0, NULL, NULL));
            yk_runs_add(&block->valid, run);
            execution->must_wait = true;
        }
        if (block)
            yk_runs_remove(&all, block->run);
    }
    yk_runs_free(&all);
}

static void store_changes(const struct snapshot *snapshot)
{
    size_t size = yk_run_size(snapshot->run);
    const uint8_t *before = snapshot->bytes;
    uint8_t *after = snapshot->bytes + size;
    yk_omp_insist(clEnqueueReadBuffer(yk_omp_devices.latest, snapshot->block->buffer, CL_TRUE,
                                      offset_of(snapshot), size, after, 0, NULL, NULL),
                  "fetch results");
    yk_run_store_changes(snapshot->run, before, after);
}

static void upload(struct execution *execution)
{
    const struct yk_launch *launch = execution->launch;
    upload_snapshots(execution);
    for (size_t s = 0; s < launch->slab_count; s++) {
        turn_to(launch, &launch->slabs[s]);
        for (size_t i = 0; i < launch->argument_count; i++) {
            const struct yk_runs *needed = &launch->slabs[s].touched[i].needed;
            for (size_t r = 0; r < needed->count; r++)
                execution->must_wait |=
                    yk_block_upload(launch->pointers[i].block, needed->runs[r], &execution->status);
        }
        if (launch->slab_count > 1 || yk_omp_wants_time(launch))
            note(execution, clFinish(yk_omp_devices.latest));
    }
}

static size_t count_groups(const struct yk_launch *launch, const struct yk_slab *slab)
{
    size_t global[YK_MOST_RANGES], local[YK_MOST_RANGES], count = 1;
    yk_omp_geometry(launch, slab, global, local);
    for (size_t i = 0; i < launch->range_count; i++)
        count *= global[i] / local[i];
    return count;
}

static cl_mem partials_for(struct execution *execution, size_t place, size_t size)
{
    size_t old_count = partials_count;
    partials = yk_grow(partials, &partials_count, place + 1, sizeof *partials);
    memset(partials + old_count, 0, (partials_count - old_count) * sizeof *partials);
    struct partials *own = &partials[place];
    if (own->capacity < size) {
        cl_int status;
        if (own->buffer)
            clReleaseMemObject(own->buffer);
        own->buffer =
            clCreateBuffer(yk_omp_devices.context, CL_MEM_READ_WRITE, size, NULL, &status);
        own->capacity = own->buffer ? size : 0;
        note(execution, status);
    }
    return own->buffer;
}

static cl_command_queue queue_of(const struct yk_launch *launch, const struct yk_slab *slab)
{
    return launch->slab_count > 1 ? yk_omp_devices.all[slab->device].timed_queue
                                  : yk_omp_devices.latest;
}

static void start_slab(struct execution *execution, size_t number)
{
    const struct yk_launch *launch = execution->launch;
    struct yk_slab *slab = &launch->slabs[number];
    struct yk_binding *bindings = yk_alloc_array(launch->argument_count, sizeof *bindings);
    for (size_t i = 0; i < launch->argument_count; i++) {
        const struct yoke_omp_argument *argument = &launch->arguments[i];
        struct yk_block *block = launch->pointers[i].block;
        if (yk_is_reduction(argument)) {
            execution->must_wait = true;
            bindings[i].buffer = partials_for(execution, number * launch->argument_count + i,
                                              count_groups(launch, slab) * argument->size);
        } else if (block) {
            bindings[i] = (struct yk_binding){
                block->buffer, (cl_long)((uintptr_t)argument->address - (uintptr_t)block->origin)};
            block->home = slab->device;
        } else if (yk_is_pointer(argument) && argument->address) {
            /* A pointer that is never followed may still be compared with null. */
            bindings[i].buffer = partials_for(execution, number * launch->argument_count + i, 1);
        }
    }
    size_t global[YK_MOST_RANGES], local[YK_MOST_RANGES];
    yk_omp_geometry(launch, slab, global, local);
    note(execution, yk_omp_bind(launch, slab, bindings));
    if (execution->status == CL_SUCCESS)
        note(execution, clEnqueueNDRangeKernel(queue_of(launch, slab), launch->kernel,
                                               (cl_uint)launch->range_count, NULL, global, local, 0,
                                               NULL, launch->slab_count > 1 ? &slab->event : NULL));
    note(execution, clFlush(queue_of(launch, slab)));
    free(bindings);
}

/* Unless it has to, the host does not wait, so that the loops of an iteration queue up. */
static void run_slabs(struct execution *execution)
{
    const struct yk_launch *launch = execution->launch;
    bool is_timed = yk_omp_wants_time(launch);
    uint64_t start = yk_clock_now();
    for (size_t s = 0; s < launch->slab_count; s++)
        if (launch->slabs[s].count)
            start_slab(execution, s);
    if (execution->must_wait || is_timed || launch->slab_count > 1 ||
        execution->status != CL_SUCCESS)
        for (size_t s = 0; s < launch->slab_count; s++)
            note(execution, clFinish(queue_of(launch, &launch->slabs[s])));
    if (is_timed)
        yk_omp_learn_time(launch, (double)(yk_clock_now() - start) * 1e-9);
}

static void reduce(const struct yk_launch *launch, size_t index)
{
    const struct yoke_omp_argument *variable = &launch->arguments[index];
    yk_blocks_settle(
        (struct yk_run){variable->address, (uint8_t *)variable->address + variable->size});
    for (size_t s = 0; s < launch->slab_count; s++) {
        size_t count = count_groups(launch, &launch->slabs[s]);
        uint8_t *values = yk_alloc_unzeroed(count * variable->size);
        if (count)
            yk_omp_insist(clEnqueueReadBuffer(yk_omp_devices.latest,
                                              partials[s * launch->argument_count + index].buffer,
                                              CL_TRUE, 0, count * variable->size, values, 0, NULL,
                                              NULL),
                          "fetch a reduction");
        yk_omp_reduce(variable, values, count);
        free(values);
    }
}

static void take_results(const struct execution *execution)
{
    const struct yk_launch *launch = execution->launch;
    for (size_t i = 0; i < execution->snapshot_count; i++)
        store_changes(&execution->snapshots[i]);
    for (size_t i = 0; i < launch->argument_count; i++) {
        const struct yk_pointer *pointer = &launch->pointers[i];
        for (size_t s = 0; !pointer->is_loose && s < launch->slab_count; s++) {
            const struct yk_runs *written = &launch->slabs[s].touched[i].written;
            for (size_t r = 0; r < written->count; r++) {
                yk_runs_add(&pointer->block->valid, written->runs[r]);
                yk_runs_add(&pointer->block->newer, written->runs[r]);
            }
        }
    }
    for (size_t i = 0; i < launch->argument_count; i++)
        if (stays_on_host(execution, i))
            for_touched(launch, i, yk_blocks_settle);
        else if (!execution->is_in_region)
            for_touched(launch, i, yk_maps_settle_others);
    for (size_t i = 0; i < launch->argument_count; i++)
        if (yk_is_reduction(&launch->arguments[i]))
            reduce(launch, i);
}

bool yk_omp_execute(struct yk_launch *launch, bool is_in_region)
{
    struct execution execution = {.launch = launch, .is_in_region = is_in_region};
    turn_to(launch, launch->slabs);
    find_blocks(&execution);
    bool has_started = execution.status == CL_SUCCESS, can_go_back = !yk_blocks_hold_newer();
    if (has_started) {
        /* A failure that shows before any result has come back loses nothing. */
        execution.must_wait = can_go_back;
        upload(&execution);
        run_slabs(&execution);
    }
    if (has_started && !can_go_back)
        yk_omp_insist(execution.status, "run a loop");
    if (execution.status == CL_SUCCESS)
        take_results(&execution);
    else if (execution.status != CL_BUILD_PROGRAM_FAILURE)
        yk_error_set(&launch->refusal, "%s (OpenCL error %d)",
                     execution.status == CL_INVALID_BUFFER_SIZE ||
                             execution.status == CL_MEM_OBJECT_ALLOCATION_FAILURE
                         ? "the device has no room for its data"
                         : "the device failed",
                     execution.status);
    for (size_t i = 0; i < execution.snapshot_count; i++)
        free(execution.snapshots[i].bytes);
    free(execution.snapshots);
    return execution.status == CL_SUCCESS;
}
