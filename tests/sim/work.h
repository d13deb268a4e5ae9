/* What copies, fills and kernels do to bytes, for the devices and the model alike. It follows
 * regions by itself, so that a fault in the product's way of doing that shows. */
#ifndef YK_SIM_WORK_H
#define YK_SIM_WORK_H

#include "model/instruction.h"

enum { SIM_MAX_USES = 20 };

/* The region's bytes, packed, for the caller to free. */
uint8_t *sim_gather(const struct yk_region *region, const uint8_t *base);
void sim_scatter(const struct yk_region *region, uint8_t *base, const uint8_t *packed);
void sim_set(const struct yk_region *region, uint8_t *base, uint8_t value);

/* Does a COPY, FILL or LAUNCH. `bases` has the buffer of each use. Every byte that a kernel writes
 * depends on its values and on every byte that it reads. */
void sim_work(const struct yk_instruction *instruction, uint8_t *const *bases);

static inline uint64_t sim_row_start(const struct yk_region *region, uint64_t row)
{
    return region->offset + row / region->rows * region->slice_pitch +
           row % region->rows * region->row_pitch;
}

#endif
