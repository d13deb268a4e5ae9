/* Which device runs a loop. */
#include "front/openmp/runtime/launch.h"

#include "base/alloc.h"
#include "base/config.h"

#include <math.h>

#define OVERRIDE "YOKE_OMP_DEVICE"
#define BYTES_PER_SECOND 8e9

/* The first run includes the driver's compiling, and later ones are not worth a wait. */
enum { TIMED_RUNS = 4 };

static const char *const RESOURCES[] = {"any", "cpu", "gpu", "all", "host"};

static int read_override(void)
{
    const char *offload = yk_config_variable("OMP_TARGET_OFFLOAD");
    const char *chosen = yk_config_variable(OVERRIDE);
    if (!chosen)
        return offload && yk_text_is_name(offload, "disabled") ? YOKE_OMP_HOST : -1;
    for (size_t i = 0; i < YK_COUNT_OF(RESOURCES); i++)
        if (yk_text_is_name(chosen, RESOURCES[i]))
            return (int)i;
    yk_warn(OVERRIDE " is '%.40s', and is ignored; give cpu, gpu, any, all or host", chosen);
    return -1;
}

int yk_omp_resource_of(const struct yoke_omp_loop *loop)
{
    static bool has_read;
    static int override;
    if (!has_read)
        override = read_override();
    has_read = true;
    return override >= 0 ? override : loop->resource;
}

/* ---- The ranks of a host ---- */

struct place {
    size_t rank, count;
};

static struct place place_among_ranks(void)
{
    static const char *const variables[][2] = {
        {"OMPI_COMM_WORLD_LOCAL_RANK", "OMPI_COMM_WORLD_LOCAL_SIZE"},
        {"MPI_LOCALRANKID", "MPI_LOCALNRANKS"},
        {"SLURM_LOCALID", "SLURM_STEP_TASKS_PER_NODE"}, /* as in "4(x2),3" */
    };
    static struct place place;
    for (size_t i = 0; !place.count && i < YK_COUNT_OF(variables); i++) {
        const char *rank = getenv(variables[i][0]), *count = getenv(variables[i][1]);
        if (rank && count) {
            place.rank = strtoul(rank, NULL, 10);
            place.count = YK_MAX(strtoul(count, NULL, 10), place.rank + 1);
        }
    }
    place.count = YK_MAX(place.count, 1);
    return place;
}

static bool suits(const struct yk_omp_device *device, int resource)
{
    return resource == YOKE_OMP_CPU ? device->is_cpu : resource != YOKE_OMP_GPU || device->is_gpu;
}

size_t yk_omp_own_devices(int resource, size_t *devices)
{
    size_t count = 0, own = 0;
    for (size_t i = 0; i < yk_omp_devices.count; i++)
        if (suits(&yk_omp_devices.all[i], resource))
            devices[count++] = i;
    struct place place = place_among_ranks();
    for (size_t i = count ? place.rank % count : 0; i < count; i += place.count)
        devices[own++] = devices[i];
    return own;
}

/* ---- Expected times ---- */

static double guess_seconds(const struct yk_launch *launch, size_t index)
{
    const struct yk_omp_device *device = &yk_omp_devices.all[index];
    return fmax(1, launch->iterations / device->lanes) * launch->loop->operations /
           device->lane_speed;
}

/* What the loop turned out to cost on another device is the best guess for an untried one. */
static double slowness_on(const struct yk_loop_state *state, size_t device)
{
    double slowness = state->builds[device].slowness;
    for (size_t i = 0; slowness == 0 && i < yk_omp_devices.count; i++)
        slowness = state->builds[i].slowness;
    return slowness > 0 ? slowness : 1;
}

/* Bytes that are kept on another device must move. Those of the host cost all devices alike, but
 * more where they cross a bus. */
static double seconds_to_move(const struct yk_launch *launch, size_t device)
{
    size_t kept = 0, elsewhere = 0, touched = launch->state->touched_bytes;
    for (size_t i = 0; i < launch->argument_count; i++) {
        uint8_t *address = launch->arguments[i].address;
        const struct yk_block *block =
            yk_is_pointer(&launch->arguments[i])
                ? yk_block_of((struct yk_run){address, yk_address_plus(address, 1)})
                : NULL;
        size_t size = block ? yk_run_size(yk_runs_hull(&block->valid)) : 0;
        kept += size;
        elsewhere += block && block->home != device ? size : 0;
    }
    double from_host = (double)(touched - YK_MIN(kept, touched));
    double crossing = yk_omp_devices.all[device].has_wide_units ? 1.25 : 1;
    return ((double)elsewhere + from_host * crossing) / BYTES_PER_SECOND;
}

static size_t find_soonest(const struct yk_launch *launch, const size_t *devices, size_t count)
{
    size_t best = yk_omp_devices.count;
    double least = INFINITY;
    for (size_t i = 0; i < count; i++) {
        size_t device = devices[i];
        const struct yk_omp_build *build = &launch->state->builds[device];
        /* Noise must not send a loop round like devices, each of which would compile it. */
        double seconds = count == 1 ? 0
                                    : guess_seconds(launch, device) * (build->runs ? 1 : 1.25) *
                                              slowness_on(launch->state, device) +
                                          seconds_to_move(launch, device);
        if (!build->has_failed && seconds < least) {
            least = seconds;
            best = device;
        }
    }
    return best;
}

bool yk_omp_choose(struct yk_launch *launch, int resource, size_t *build)
{
    static bool has_warned;
    size_t all = yk_omp_devices.count, *devices = yk_alloc_array(all, sizeof *devices);
    size_t count = yk_omp_own_devices(resource, devices);
    if (!count) {
        if (!has_warned)
            yk_warn("%s: there is no %s device, so the loop runs on another; see 'yoke devices'",
                    launch->loop->place, RESOURCES[resource]);
        has_warned = true;
        count = yk_omp_own_devices(YOKE_OMP_ANY, devices);
    }
    /* Only Yoke lets several devices write one buffer. */
    bool is_chosen = resource == YOKE_OMP_ALL && count > 1 && yk_omp_devices.get_touches &&
                     !(launch->loop->traits & YOKE_OMP_HAS_ATOMICS) &&
                     yk_omp_kernel(launch, *build = all, false);
    while (!is_chosen && (*build = find_soonest(launch, devices, count)) < all)
        is_chosen = yk_omp_kernel(launch, *build, false);
    free(devices);
    return is_chosen;
}

bool yk_omp_wants_time(const struct yk_launch *launch)
{
    return yk_omp_devices.count > 1 && launch->build < yk_omp_devices.count &&
           launch->state->builds[launch->build].runs < TIMED_RUNS;
}

void yk_omp_learn_time(const struct yk_launch *launch, double seconds)
{
    struct yk_omp_build *build = &launch->state->builds[launch->build];
    double slowness = seconds / guess_seconds(launch, launch->build);
    if (build->runs++ > 0)
        build->slowness = build->slowness > 0 ? fmin(build->slowness, slowness) : slowness;
}
