#include "programs/halo.h"

#include "fail.h"

#include <stdlib.h>
#include <string.h>

enum { CELLS = 64, LEFT = 0, RIGHT = 1 };

static const char SOURCE[] =
    "kernel void advance(global const uint *old, global const uint *ghosts, global uint *cells,\n"
    "                    global uint *edges) {\n"
    "    size_t i = get_global_id(0), last = get_global_size(0) - 1;\n"
    "    uint left = i > 0 ? old[i - 1] : ghosts[0], right = i < last ? old[i + 1] : ghosts[1];\n"
    "    cells[i] = 3 * left + old[i] + 5 * right;\n"
    "    if (i == 0) edges[0] = cells[i];\n"
    "    if (i == last) edges[1] = cells[i];\n"
    "}\n";

/* The pairs are for even and odd steps. Edges have buffers of their own, because OpenCL lets no
 * device read a buffer while another writes any part of it. */
struct slab {
    cl_mem cells[2], edges[2], ghosts;
    cl_kernel kernels[2];
    cl_event launched;
};

struct halo {
    const struct fleet *fleet;
    struct slab *slabs;
};

static cl_uint first_value(size_t cell, size_t count)
{
    return (cl_uint)(cell % count) * 2654435761U + 1;
}

static void open_slab(struct halo *halo, cl_program program, cl_uint device)
{
    const struct fleet *fleet = halo->fleet;
    struct slab *slab = &halo->slabs[device];
    size_t count = (size_t)fleet->setup.device_count * CELLS, start = (size_t)device * CELLS;
    cl_uint cells[CELLS];
    cl_uint ghosts[] = {first_value(start + count - 1, count), first_value(start + CELLS, count)};
    for (size_t i = 0; i < CELLS; i++)
        cells[i] = first_value(start + i, count);
    slab->ghosts = fleet_buffer(fleet, device, ghosts, 2);
    for (int parity = 0; parity < 2; parity++) {
        slab->cells[parity] = fleet_buffer(fleet, device, cells, CELLS);
        slab->edges[parity] = fleet_buffer(fleet, device, cells, 2);
    }
    fleet_finish(fleet, device, 1);
    for (int parity = 0; parity < 2; parity++) {
        cl_mem arguments[] = {slab->cells[parity], slab->ghosts, slab->cells[!parity],
                              slab->edges[parity]};
        slab->kernels[parity] = create_kernel(program, "advance");
        for (cl_uint i = 0; i < sizeof arguments / sizeof *arguments; i++)
            check_cl(clSetKernelArg(slab->kernels[parity], i, sizeof(cl_mem), &arguments[i]),
                     "set an argument");
    }
}

struct halo *halo_open(const struct fleet *fleet)
{
    struct halo *halo = allocate_or_fail(sizeof *halo);
    halo->fleet = fleet;
    halo->slabs = allocate_or_fail(fleet->setup.device_count * sizeof *halo->slabs);
    cl_program program = build_program(fleet->setup.context, SOURCE);
    for (cl_uint device = 0; device < fleet->setup.device_count; device++)
        open_slab(halo, program, device);
    clReleaseProgram(program);
    return halo;
}

void halo_close(struct halo *halo)
{
    for (cl_uint device = 0; device < halo->fleet->setup.device_count; device++) {
        const struct slab *slab = &halo->slabs[device];
        for (int parity = 0; parity < 2; parity++) {
            clReleaseKernel(slab->kernels[parity]);
            clReleaseMemObject(slab->cells[parity]);
            clReleaseMemObject(slab->edges[parity]);
        }
        clReleaseMemObject(slab->ghosts);
    }
    free(halo->slabs);
    free(halo);
}

static void fetch_ghost(cl_command_queue queue, const struct slab *slab,
                        const struct slab *neighbour, size_t side, size_t parity)
{
    check_cl(clEnqueueCopyBuffer(queue, neighbour->edges[parity], slab->ghosts,
                                 (RIGHT - side) * sizeof(cl_uint), side * sizeof(cl_uint),
                                 sizeof(cl_uint), 1, &neighbour->launched, NULL),
             "copy an edge");
}

/* A launch needs no wait list. It overwrites the edges of two steps ago, and its queue has since
 * waited for a launch of each neighbour that came after that neighbour's copy of them. */
static void take_step(struct halo *halo, struct halo_ring ring, size_t parity)
{
    static const size_t ITEMS = CELLS;
    struct slab *slabs = halo->slabs + ring.first;
    const cl_command_queue *queues = halo->fleet->setup.queues + ring.first;
    for (cl_uint i = 0; i < ring.count; i++) {
        check_cl(clEnqueueNDRangeKernel(queues[i], slabs[i].kernels[parity], 1, NULL, &ITEMS, NULL,
                                        0, NULL, &slabs[i].launched),
                 "launch the kernel");
        /* OpenCL asks for this before another queue waits for the event. */
        check_cl(clFlush(queues[i]), "flush a queue");
    }
    for (cl_uint i = 0; i < ring.count && !ring.skips_copies; i++) {
        fetch_ghost(queues[i], &slabs[i], &slabs[(i > 0 ? i : ring.count) - 1], LEFT, parity);
        fetch_ghost(queues[i], &slabs[i], &slabs[i + 1 < ring.count ? i + 1 : 0], RIGHT, parity);
    }
    for (cl_uint i = 0; i < ring.count; i++)
        clReleaseEvent(slabs[i].launched);
}

void halo_advance(struct halo *halo, struct halo_ring ring, size_t steps)
{
    for (size_t step = 0; step < steps; step++)
        take_step(halo, ring, step % 2);
    fleet_finish(halo->fleet, ring.first, ring.count);
}

/* The caller frees them. */
static cl_uint *cells_after(size_t steps, size_t count)
{
    cl_uint *cells = allocate_or_fail(count * sizeof *cells);
    cl_uint *old = allocate_or_fail(count * sizeof *old);
    for (size_t i = 0; i < count; i++)
        cells[i] = first_value(i, count);
    for (size_t step = 0; step < steps; step++) {
        memcpy(old, cells, count * sizeof *old);
        for (size_t i = 0; i < count; i++)
            cells[i] = 3 * old[(i + count - 1) % count] + old[i] + 5 * old[(i + 1) % count];
    }
    free(old);
    return cells;
}

void halo_check(const struct halo *halo, size_t steps)
{
    const struct setup *setup = &halo->fleet->setup;
    cl_uint *expected = cells_after(steps, (size_t)setup->device_count * CELLS), got[CELLS];
    for (size_t device = 0; device < setup->device_count; device++) {
        check_cl(clEnqueueReadBuffer(setup->queues[device], halo->slabs[device].cells[0], CL_TRUE,
                                     0, sizeof got, got, 0, NULL, NULL),
                 "read a slab");
        if (memcmp(got, expected + device * CELLS, sizeof got) != 0)
            fail(EXIT_FAILURE, "wrong result: the slab of device %zu differs from the host's",
                 device);
    }
    free(expected);
}
