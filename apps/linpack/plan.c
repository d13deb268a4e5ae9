#include "plan.h"

#include "fail.h"

#include <limits.h>
#include <math.h>
#include <stdio.h>

enum {
    /* Wider strips gain nothing more from fewer launches. */
    WIDEST_STRIP = 3072,
    /* So that shares can be about right. */
    FEWEST_STRIPS = 24,
};

static const double MIB = 1 << 20;

/* As a double, since the sizes of a run that is refused may fit nothing else. */
static double bytes_in(size_t numbers)
{
    return (double)numbers * sizeof(double);
}

static double staging_bytes(const struct plan *plan)
{
    return STAGING_BLOCKS * bytes_in(plan_block_row_size(plan));
}

static double strip_bytes(const struct plan *plan)
{
    return bytes_in(plan_strip_size(plan)) + staging_bytes(plan);
}

static double transit_bytes(const struct plan *plan)
{
    return 2 * bytes_in(plan_panel_size(plan)) +
           2 * bytes_in(area(plan_relay_rows(plan), plan->strip_stride));
}

/* NVIDIA's driver takes as much of a device's memory as it pins of the host's. */
static double device_bytes_for(const struct plan *plan, const struct device *device, int strips)
{
    double pinned = transit_bytes(plan) +
                    (plan->grid.rows.size > 1 ? plan->strip_count * staging_bytes(plan) : 0);
    return 2 * bytes_in(plan_panel_size(plan)) + bytes_in(plan_block_row_size(plan)) +
           (device->is_cpu ? 0 : pinned) + strips * strip_bytes(plan);
}

int plan_device_strips(const struct plan *plan, const struct device *device)
{
    double largest = fmax(bytes_in(plan_panel_size(plan)),
                          fmax(bytes_in(plan_strip_size(plan)), staging_bytes(plan)));
    double room = (device->bytes - device_bytes_for(plan, device, 0)) / strip_bytes(plan);
    return largest > device->largest_buffer ? 0 : (int)fmin(plan->strip_count, fmax(0, room));
}

static void cut_strips(struct plan *plan, int blocks)
{
    plan->strip_width = blocks * plan->block;
    plan->strip_stride = round_up(plan->strip_width, 16) + 8;
    plan->strip_count = divide_up(
        divide_up(divide_up(plan->order + 1, plan->block), plan->grid.columns.size), blocks);
}

static const struct device *find_cramped(const struct plan *plan, const struct machine *machine)
{
    for (int i = 0; i < machine->device_count; i++)
        if (plan_device_strips(plan, &machine->devices[i]) == 0)
            return &machine->devices[i];
    return NULL;
}

static int least_of_grid(const struct plan *plan, int value)
{
    MPI_Allreduce(MPI_IN_PLACE, &value, 1, MPI_INT, MPI_MIN, plan->grid.all);
    return value;
}

static void choose_strips(struct plan *plan, const struct machine *machine)
{
    int own_blocks = divide_up(plan->order / plan->block + 1, plan->grid.columns.size);
    int blocks = smaller(WIDEST_STRIP / plan->block,
                         machine->device_count > 0 ? own_blocks / FEWEST_STRIPS : own_blocks);
    blocks = larger(1, blocks);
    for (cut_strips(plan, blocks); blocks > 1 && find_cramped(plan, machine);)
        cut_strips(plan, --blocks);
    cut_strips(plan, least_of_grid(plan, blocks));
    int room = machine->device_count > 0 ? 0 : plan->strip_count;
    for (int i = 0; i < machine->device_count; i++)
        room = smaller(plan->strip_count, room + plan_device_strips(plan, &machine->devices[i]));
    plan->strips_in_pass = least_of_grid(plan, room);
}

static bool host_holds_all(const struct plan *plan, const struct machine *machine)
{
    return machine->device_count == 0 || plan->strips_in_pass < plan->strip_count;
}

static double host_bytes(const struct plan *plan, const struct machine *machine)
{
    double width = fmin(plan->strip_count, divide_up(plan->columns, plan->strip_width));
    double diagonal = bytes_in(area(smaller(plan->rows, plan->columns) + plan->block, plan->block));
    double bytes = transit_bytes(plan) + diagonal;
    if (host_holds_all(plan, machine))
        bytes += width * strip_bytes(plan);
    else if (plan->grid.rows.size > 1)
        bytes += width * staging_bytes(plan);
    /* A panel that is kept takes the place of a strip's lower rows, but has its own top. */
    if (plan->strips_in_pass < plan->strip_count)
        bytes += bytes_in(area(plan->columns, plan_panel_stride(plan, 0))) +
                 (machine->device_count > 0 ? 0 : width * strip_bytes(plan) / 2);
    for (int i = 0, left = plan->strips_in_pass; i < machine->device_count; i++) {
        const struct device *device = &machine->devices[i];
        int strips = smaller(left, plan_device_strips(plan, device));
        bytes += device->uses_host_memory ? device_bytes_for(plan, device, strips) : 0;
        left -= device->uses_host_memory ? strips : 0;
    }
    return bytes;
}

struct plan plan_make(const struct machine *machine, struct grid grid, int order, int block)
{
    struct plan plan = {.grid = grid, .order = order, .block = smaller(block, order + 1)};
    plan.grid.rows.block = plan.grid.columns.block = plan.block;
    plan.top = round_up(plan.block, TILE_SIDE);
    const struct device *cramped = NULL;
    double needs[2] = {0}; /* bytes, and ranks */
    if (grid.all != MPI_COMM_NULL) {
        plan.rows = axis_count(&plan.grid.rows, order);
        plan.columns = axis_count(&plan.grid.columns, order + 1);
        choose_strips(&plan, machine);
        cramped = find_cramped(&plan, machine);
        needs[0] = host_bytes(&plan, machine);
        needs[1] = 1;
    }
    MPI_Allreduce(MPI_IN_PLACE, needs, 2, MPI_DOUBLE, MPI_SUM, machine->neighbours);

    char run[80], host[MPI_MAX_PROCESSOR_NAME], error[MESSAGE_SIZE] = "";
    snprintf(run, sizeof run, "N = %d with NB = %d on a %d x %d grid", order, block, grid.rows.size,
             grid.columns.size);
    MPI_Get_processor_name(host, &(int){0});
    if (needs[0] > machine->free_bytes)
        snprintf(error, sizeof error,
                 "%s needs %.0f MiB of memory on %.100s, which has %.0f free; lower N, or use more "
                 "machines",
                 run, needs[0] / MIB, host, machine->free_bytes / MIB);
    else if (cramped)
        snprintf(
            error, sizeof error,
            "%s needs %.1f MiB on %s, of which a rank may use %.1f, in buffers of %.0f at most; "
            "lower NB, or raise P",
            run, device_bytes_for(&plan, cramped, 1) / MIB, cramped->name, cramped->bytes / MIB,
            cramped->largest_buffer / MIB);
    refuse_if_any(error);
    if (grid.all != MPI_COMM_NULL) {
        double spare = (machine->free_bytes - needs[0]) / needs[1] / strip_bytes(&plan) / 2;
        plan.host_strips =
            host_holds_all(&plan, machine) ? INT_MAX : (int)fmin(plan.strip_count, spare);
    }
    return plan;
}
