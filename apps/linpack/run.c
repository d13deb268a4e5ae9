#include "run.h"

#include "fail.h"
#include "panel.h"
#include "shares.h"
#include "strips.h"
#include "swaps.h"

#include <stdlib.h>

/* A buffer that stays mapped is OpenCL's way to pinned memory. */
static struct pinned pin(const struct run *run, size_t count, bool is_wanted)
{
    const struct device *device = run->workers->device;
    if (!is_wanted || !device || device->is_cpu || (double)bytes_of(count) > device->largest_buffer)
        return (struct pinned){.numbers = map_numbers(count), .count = count};
    cl_int status;
    struct pinned it = {.count = count};
    it.buffer =
        clCreateBuffer(device->context, CL_MEM_ALLOC_HOST_PTR, bytes_of(count), NULL, &status);
    device_check(device, status, "pin memory");
    it.numbers =
        clEnqueueMapBuffer(device->copying, it.buffer, CL_TRUE, CL_MAP_WRITE_INVALIDATE_REGION, 0,
                           bytes_of(count), 0, NULL, NULL, &status);
    device_check(device, status, "pin memory");
    return it;
}

static void unpin(const struct run *run, const struct pinned *it)
{
    if (!it->buffer) {
        unmap_numbers(it->numbers, it->count);
        return;
    }
    clEnqueueUnmapMemObject(run->workers->device->copying, it->buffer, it->numbers, 0, NULL, NULL);
    device_finish(run->workers->device);
    clReleaseMemObject(it->buffer);
}

static struct worker worker_on(struct device *device, const struct plan *plan)
{
    struct worker worker = {.device = device,
                            .room = plan_device_strips(plan, device),
                            .rate = device->rate,
                            .solved = device_allocate(device, bytes_of(plan_block_row_size(plan))),
                            .vector = device_allocate(device, bytes_of((size_t)plan->block)),
                            .product = device_allocate(device, bytes_of((size_t)plan->rows))};
    for (int side = 0; side < 2; side++) {
        worker.panels[side] = device_allocate(device, bytes_of(plan_panel_size(plan)));
        worker.moves[side] = device_allocate(device, swaps_most_bytes(plan));
    }
    device->totals = (struct device_totals){0};
    return worker;
}

static void dismiss(struct worker *worker)
{
    device_finish(worker->device);
    for (int side = 0; side < 2; side++) {
        event_drop(&worker->uploaded[side]);
        event_drop(&worker->finished[side]);
        clReleaseMemObject(worker->panels[side]);
        clReleaseMemObject(worker->moves[side]);
    }
    clReleaseMemObject(worker->solved);
    clReleaseMemObject(worker->vector);
    clReleaseMemObject(worker->product);
}

void run_open(struct run *run, const struct plan *plan, const struct machine *machine,
              const struct options *options)
{
    size_t panel_count = (size_t)divide_up(plan->order, plan->block);
    *run =
        (struct run){.plan = *plan,
                     .machine = machine,
                     .options = options,
                     .worker_count = machine->device_count + 1,
                     .workers = allocate((size_t)machine->device_count + 1, sizeof *run->workers),
                     .kept_panels = allocate(panel_count, sizeof *run->kept_panels),
                     .diagonal_blocks = allocate(panel_count, sizeof *run->diagonal_blocks)};
    for (int i = 0; i < machine->device_count; i++)
        run->workers[i] = worker_on(&machine->devices[i], plan);
    run->cpu = &run->workers[machine->device_count];
    run->cpu->room = options->spares_cpu && machine->device_count > 0 ? 0 : plan->host_strips;
    run->cpu->rate = machine->cpu_rate;

    for (int side = 0; side < 2; side++) {
        run->panels[side] = (struct panel){.memory = pin(run, plan_panel_size(plan), true),
                                           .side = side,
                                           .broadcast = MPI_REQUEST_NULL,
                                           .swaps = swaps_create(plan)};
        run->relays[side] = pin(run, area(plan_relay_rows(plan), plan->strip_stride), true);
    }
    run->staging = pin(run, (size_t)plan->strip_count * STAGING_BLOCKS * plan_block_row_size(plan),
                       plan->grid.rows.size > 1);
    run->shares = shares_create(run);
    strips_create(run);
}

void run_close(struct run *run)
{
    for (struct worker *worker = run->workers; worker < run->cpu; worker++)
        dismiss(worker);
    strips_destroy(run);
    shares_destroy(run->shares);
    unpin(run, &run->staging);
    for (int side = 0; side < 2; side++) {
        unpin(run, &run->relays[side]);
        unpin(run, &run->panels[side].memory);
        swaps_destroy(&run->panels[side].swaps);
    }
    for (int i = 0; i < divide_up(run->plan.order, run->plan.block); i++) {
        panel_forget(run, i);
        free(run->diagonal_blocks[i]);
    }
    free(run->diagonal_blocks);
    free(run->kept_panels);
    free(run->workers);
}

enum host_task run_turn_to(struct run *run, enum host_task task)
{
    enum host_task before = run->task;
    double now = MPI_Wtime();
    run->host_seconds[before] += now - run->task_start;
    run->task_start = now;
    run->task = task;
    return before;
}

void run_wait(struct run *run, const struct worker *worker, cl_event *event)
{
    enum host_task before = run_turn_to(run, AWAITING_DEVICES);
    device_wait(worker->device, event);
    run_turn_to(run, before);
}
