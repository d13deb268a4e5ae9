/* The rig's kernels, and their footprints, which stand in for those of the analysis. */
#include "divide/rig.h"

static uint32_t *cell(struct window window, uint64_t index)
{
    assert_in_range(index, window.first, window.end - 1);
    return &window.cells[index - window.first];
}

static void run_item(enum kernel kernel, struct window out, struct window in, uint64_t cells,
                     uint64_t i)
{
    uint32_t own = *cell(in, i);
    if (kernel == MAP)
        *cell(out, i) = own * 3 + 1;
    else if (kernel == STENCIL && i >= ROW_CELLS && i < cells - ROW_CELLS)
        *cell(out, i) = *cell(in, i - ROW_CELLS) + *cell(in, i + ROW_CELLS) * 5 - own;
    else if (kernel == TRANSPOSE)
        *cell(out, i % ROW_CELLS * (cells / ROW_CELLS) + i / ROW_CELLS) = own + 7;
    else if (kernel == REVERSE)
        *cell(out, cells - 1 - i) ^= own;
    else if (kernel == FLAG && own % 512 == 0)
        *cell(out, 0) = 0x01020304;
    else if (kernel == GATHER)
        *cell(out, i) = *cell(in, own % cells) + 1;
    else if (kernel == HISTOGRAM)
        ++*cell(out, own % ROW_CELLS);
}

void kernel_run(enum kernel kernel, struct window out, struct window in, uint64_t cells,
                uint64_t first, uint64_t count)
{
    for (uint64_t i = first; i < first + count; i++)
        run_item(kernel, out, in, cells, i);
}

static void add(struct yk_touches *touches, uint32_t argument, enum yk_access access,
                struct yk_region region)
{
    touches->items =
        yk_grow(touches->items, &touches->capacity, touches->count + 1, sizeof *touches->items);
    touches->items[touches->count++] = (struct yk_touch){argument, access, region, 4};
}

static struct yk_region run_of(uint64_t first, uint64_t end)
{
    return yk_region_of(first * 4, (end - first) * 4);
}

const char *yk_footprint_touches(const struct yk_footprint *footprint,
                                 const struct yk_launch *launch, const uint64_t *sizes,
                                 struct yk_slab slab, struct yk_touches *touches)
{
    enum kernel kernel = footprint->formulas->kernel;
    uint64_t cells = sizes[0] / 4, first = launch->offset[0] + slab.first, end = first + slab.count;
    uint64_t halo = kernel == STENCIL ? ROW_CELLS : 0;
    add(touches, 1, YK_ACCESS_READ,
        kernel == GATHER ? run_of(0, cells)
                         : run_of(first - YK_MIN(first, halo), YK_MIN(cells, end + halo)));
    if (kernel == MAP || kernel == GATHER || kernel == STENCIL)
        add(touches, 0, kernel == STENCIL ? YK_ACCESS_UPDATE : YK_ACCESS_OVERWRITE,
            run_of(first, end));
    else if (kernel == TRANSPOSE)
        add(touches, 0, YK_ACCESS_OVERWRITE,
            (struct yk_region){first / ROW_CELLS * 4, slab.count / ROW_CELLS * 4, ROW_CELLS, 1,
                               cells / ROW_CELLS * 4, 0});
    else
        add(touches, 0, YK_ACCESS_UPDATE,
            run_of(0, kernel == FLAG        ? 1
                      : kernel == HISTOGRAM ? ROW_CELLS
                                            : cells));
    return footprint->obstacle;
}

uint64_t yk_footprint_work(const struct yk_footprint *footprint, const struct yk_launch *launch)
{
    return launch->global[0] * footprint->formulas->work;
}

bool yk_footprint_has_loops(const struct yk_footprint *footprint)
{
    (void)footprint;
    return false;
}

uint64_t yk_footprint_unread_arguments(const struct yk_footprint *footprint)
{
    (void)footprint;
    return 0;
}
