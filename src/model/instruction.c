#include "model/instruction.h"

static bool has_same_shape(const struct yk_region *a, const struct yk_region *b)
{
    return a->width == b->width && a->rows == b->rows && a->slices == b->slices;
}

static bool is_fill(const struct yk_instruction *instruction)
{
    size_t size = instruction->pattern.size;
    return instruction->use_count == 1 && size > 0 && size <= YK_MAX_PATTERN_BYTES &&
           yk_region_row_count(&instruction->uses[0].region) == 1 &&
           instruction->uses[0].region.width % size == 0;
}

static bool fits_its_use(const struct yk_instruction *instruction, const struct yk_image *image)
{
    if (image->use >= instruction->use_count)
        return false;
    const struct yk_region *region = &instruction->uses[image->use].region;
    return yk_region_row_count(region) == 1 && region->width == yk_image_bytes(&image->shape);
}

static bool paints_inside(const struct yk_image *image)
{
    for (size_t axis = 0; axis < 3; axis++)
        if (image->extent[axis] == 0 || image->extent[axis] > image->shape.size[axis] ||
            image->origin[axis] > image->shape.size[axis] - image->extent[axis])
            return false;
    return true;
}

static bool is_combination(const struct yk_instruction *instruction)
{
    const struct yk_reduction *reduction = &instruction->reduction;
    const struct yk_use *uses = instruction->uses;
    if (instruction->use_count == 0 || instruction->use_count > 3 ||
        reduction->type >= YK_NUMBER_TYPE_COUNT || reduction->operation >= YK_OPERATOR_COUNT)
        return false;
    for (uint32_t i = 0; i < instruction->use_count; i++)
        if (yk_region_row_count(&uses[i].region) != 1 || uses[i].region.width != uses->region.width)
            return false;
    return instruction->use_count < 3 || uses->region.width % yk_number_size(reduction->type) == 0;
}

static bool suits_operation(const struct yk_instruction *instruction)
{
    bool in_lane = instruction->lane != 0;
    switch (instruction->operation) {
    case YK_OP_JOIN:
        return true;
    case YK_OP_ALLOCATE:
    case YK_OP_FREE:
    case YK_OP_DISCARD:
        return !in_lane && instruction->use_count == 1;
    case YK_OP_SEND:
    case YK_OP_RECEIVE:
        return !in_lane && instruction->use_count <= 1;
    case YK_OP_COPY:
        return in_lane && instruction->use_count == 2 &&
               has_same_shape(&instruction->uses[0].region, &instruction->uses[1].region);
    case YK_OP_FILL:
        return is_fill(instruction);
    case YK_OP_LAUNCH:
        return in_lane && yk_launch_is_well_formed(&instruction->launch, instruction->use_count,
                                                   instruction->image_count);
    case YK_OP_PAINT:
        return in_lane && instruction->use_count == 1 && instruction->image_count == 1 &&
               instruction->pattern.size == YK_COLOUR_BYTES && paints_inside(instruction->images);
    case YK_OP_COMBINE:
        return !in_lane && is_combination(instruction);
    case YK_OP_MERGE:
        return !in_lane && instruction->use_count == 2 && instruction->grain > 0;
    case YK_OP_TURN:
        return !in_lane && instruction->use_count == 0;
    default:
        return false;
    }
}

bool yk_instruction_is_well_formed(const struct yk_instruction *instruction)
{
    if (instruction->device >= YK_MAX_DEVICES || instruction->lane > YK_LANES_PER_DEVICE)
        return false;
    for (uint32_t i = 0; i < instruction->use_count; i++)
        if (instruction->uses[i].access > YK_ACCESS_VIEW ||
            !yk_region_fits(&instruction->uses[i].region, UINT64_MAX))
            return false;
    for (uint32_t i = 0; i < instruction->image_count; i++)
        if (!fits_its_use(instruction, &instruction->images[i]))
            return false;
    return suits_operation(instruction);
}
