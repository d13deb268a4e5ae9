#include "sim/work.h"

#include "unit/dice.h"

#include <string.h>

uint8_t *sim_gather(const struct yk_region *region, const uint8_t *base)
{
    uint8_t *packed = yk_alloc(yk_region_bytes(region));
    for (uint64_t row = 0; row < yk_region_row_count(region); row++)
        memcpy(packed + row * region->width, base + sim_row_start(region, row), region->width);
    return packed;
}

void sim_scatter(const struct yk_region *region, uint8_t *base, const uint8_t *packed)
{
    for (uint64_t row = 0; row < yk_region_row_count(region); row++)
        memcpy(base + sim_row_start(region, row), packed + row * region->width, region->width);
}

void sim_set(const struct yk_region *region, uint8_t *base, uint8_t value)
{
    for (uint64_t row = 0; row < yk_region_row_count(region); row++)
        memset(base + sim_row_start(region, row), value, region->width);
}

static uint64_t digest(uint64_t sum, const uint8_t *bytes, size_t size)
{
    for (size_t i = 0; i < size; i++)
        sum = sum * 1000003 + bytes[i];
    return sum;
}

static void run_kernel(const struct yk_instruction *instruction, uint8_t *const *bases)
{
    const struct yk_use *uses = instruction->uses;
    struct dice result = {
        digest(1, instruction->launch.values.data, instruction->launch.values.size)};
    for (uint32_t i = 0; i < instruction->use_count; i++)
        result.state = digest(result.state, bases[i] + uses[i].region.offset, uses[i].region.width);
    for (uint32_t i = 0; i < instruction->use_count; i++) {
        /* It leaves some bytes alone, as a kernel that only may write does. */
        uint64_t kept = dice_roll(&result, 0, uses[i].region.width / 2);
        if (uses[i].access != YK_ACCESS_READ)
            dice_fill(&result, bases[i] + uses[i].region.offset, uses[i].region.width - kept);
    }
}

void sim_work(const struct yk_instruction *instruction, uint8_t *const *bases)
{
    const struct yk_region *first = &instruction->uses[0].region;
    if (instruction->operation == YK_OP_COPY) {
        uint8_t *packed = sim_gather(first, bases[0]);
        sim_scatter(&instruction->uses[1].region, bases[1], packed);
        free(packed);
    } else if (instruction->operation == YK_OP_FILL) {
        for (uint64_t at = 0; at < first->width; at += instruction->pattern.size)
            memcpy(bases[0] + first->offset + at, instruction->pattern.data,
                   instruction->pattern.size);
    } else {
        run_kernel(instruction, bases);
    }
}
