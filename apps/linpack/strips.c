#include "strips.h"

#include "fail.h"
#include "matrix.h"
#include "shares.h"

#include <stdlib.h>
#include <string.h>

int strip_start(const struct plan *plan, int number)
{
    size_t start = area(number, plan->strip_width) * (size_t)plan->grid.columns.size;
    return start < (size_t)plan->order ? (int)start : plan->order;
}

void copy_numbers(double *to, const double *from, size_t count, int threads)
{
    const size_t piece = 1 << 16;
#pragma omp parallel for num_threads(threads) if (count > piece)
    for (size_t at = 0; at < count; at += piece)
        memcpy(to + at, from + at, bytes_of(count - at < piece ? count - at : piece));
}

static void corrupt(const struct run *run, const struct strip *strip, int local_row,
                    double *numbers)
{
    const struct grid *grid = &run->plan.grid;
    int row = run->plan.order / 2, column = run->plan.order / 3;
    int place = axis_count(&grid->columns, column) - strip->first;
    if (axis_global(&grid->rows, local_row) == row &&
        axis_owner(&grid->columns, column) == grid->columns.own && place >= 0 &&
        place < strip->width)
        numbers[place] += 1;
}

static void generate(const struct run *run, const struct strip *strip, int first_row, int count,
                     double *numbers)
{
#pragma omp parallel for num_threads(run->machine->threads)
    for (int i = 0; i < count; i++) {
        double *row = numbers + area(i, run->plan.strip_stride);
        matrix_generate_row(&run->plan.grid, first_row + i, strip->first, strip->width, row);
        if (run->options->corrupts)
            corrupt(run, strip, first_row + i, row);
    }
}

static void map_on_host(const struct run *run, struct strip *strip, int rows)
{
    strip->host_rows = rows;
    strip->numbers = map_numbers(area(rows, run->plan.strip_stride));
}

static void leave_host(const struct run *run, struct strip *strip)
{
    unmap_numbers(strip->numbers, area(strip->host_rows, run->plan.strip_stride));
    strip->numbers = NULL;
}

static void leave_device(struct strip *strip)
{
    if (!strip->buffer)
        return;
    clReleaseMemObject(strip->buffer);
    clReleaseMemObject(strip->device_staging);
    strip->buffer = strip->device_staging = NULL;
}

/* A strip that is not on the host is generated on the way. */
static void upload(struct run *run, struct strip *strip, struct device *device)
{
    const struct plan *plan = &run->plan;
    strip->buffer = device_allocate(device, bytes_of(plan_strip_size(plan)));
    strip->device_staging =
        device_allocate(device, STAGING_BLOCKS * bytes_of(plan_block_row_size(plan)));
    cl_event events[2] = {0};
    for (int row = 0, side = 0; row < plan->rows; row += plan_relay_rows(plan), side ^= 1) {
        int count = smaller(plan_relay_rows(plan), plan->rows - row);
        size_t offset = area(row, plan->strip_stride), size = area(count, plan->strip_stride);
        double *relay = run->relays[side].numbers;
        device_wait(device, &events[side]);
        if (strip->numbers)
            copy_numbers(relay, strip->numbers + offset, size, run->machine->threads);
        else
            generate(run, strip, row, count, relay);
        events[side] =
            device_write(device, strip->buffer, bytes_of(offset), bytes_of(size), relay, NULL);
    }
    device_wait(device, &events[0]);
    device_wait(device, &events[1]);
    leave_host(run, strip);
}

static void download(struct run *run, struct strip *strip, int rows)
{
    const struct plan *plan = &run->plan;
    struct device *device = strip->worker->device;
    int step = plan_relay_rows(plan);
    device_finish(device);
    map_on_host(run, strip, rows);
    cl_event events[2] = {0};
    /* Each turn starts one piece, and copies the one before it. */
    for (int row = 0, side = 0; row < rows + step; row += step, side ^= 1) {
        if (row < rows)
            events[side] =
                device_read(device, strip->buffer, bytes_of(area(row, plan->strip_stride)),
                            bytes_of(area(smaller(step, rows - row), plan->strip_stride)),
                            run->relays[side].numbers, NULL);
        device_wait(device, &events[!side]);
        if (row > 0)
            copy_numbers(
                strip->numbers + area(row - step, plan->strip_stride), run->relays[!side].numbers,
                area(smaller(step, rows - row + step), plan->strip_stride), run->machine->threads);
    }
    leave_device(strip);
}

void strip_move(struct run *run, struct strip *strip, struct worker *worker)
{
    if (strip->buffer)
        download(run, strip, run->plan.rows);
    if (worker->device)
        upload(run, strip, worker->device);
    if (strip->worker)
        strip->worker->strips--;
    worker->strips++;
    strip->worker = worker;
}

/* From the last strip to the first, so that those that are left at any time are shared well. */
static void hand_out_pass(struct run *run)
{
    run->pass_first = run->pass_end;
    run->pass_end = smaller(run->plan.strip_count, run->pass_first + run->plan.strips_in_pass);
    for (int i = run->pass_end; i-- > run->pass_first;)
        if (run->strips[i].width > 0)
            strip_move(run, &run->strips[i], shares_choose_worker(run));
}

void strips_create(struct run *run)
{
    const struct plan *plan = &run->plan;
    run->strips = allocate((size_t)plan->strip_count, sizeof *run->strips);
    for (int i = 0; i < plan->strip_count; i++) {
        int first = i * plan->strip_width;
        run->strips[i] =
            (struct strip){.first = first,
                           .width = larger(0, smaller(plan->strip_width, plan->columns - first)),
                           .staging = run->staging.numbers +
                                      (size_t)i * STAGING_BLOCKS * plan_block_row_size(plan)};
    }
    hand_out_pass(run);
    for (struct strip *strip = run->strips; strip < run->strips + plan->strip_count; strip++) {
        if (strip->buffer || strip->width == 0)
            continue;
        map_on_host(run, strip, plan->rows);
        generate(run, strip, 0, plan->rows, strip->numbers);
    }
}

bool strips_begin_next_pass(struct run *run)
{
    if (run->pass_end == run->plan.strip_count)
        return false;
    run_turn_to(run, MOVING);
    for (int i = run->pass_first; i < run->pass_end; i++) {
        struct strip *strip = &run->strips[i];
        if (strip->buffer)
            download(run, strip, axis_count(&run->plan.grid.rows, strip_start(&run->plan, i + 1)));
        if (strip->worker)
            strip->worker->strips--;
        strip->worker = NULL;
    }
    hand_out_pass(run);
    return true;
}

void strips_destroy(struct run *run)
{
    for (int i = 0; i < run->plan.strip_count; i++) {
        leave_host(run, &run->strips[i]);
        leave_device(&run->strips[i]);
    }
    free(run->strips);
}
