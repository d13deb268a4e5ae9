#include "fuzz/node/invent.h"

#include <CL/cl.h>

enum { MAX_USES = 4, MAX_DEPENDENCIES = 3, LAUNCH_ARGUMENTS = 4 };

/* On both sides of the sizes of a parcel, a piece and a spare buffer. */
static const uint64_t SIZES[] = {4096,  256,   1,     1024, 1025, 20000,
                                 32769, 65537, 70000, 4096, 256,  9000};

static uint64_t any(struct inventor *it, uint64_t usual)
{
    return vary(it, usual, UINT64_MAX);
}

static uint64_t *size_of(struct inventor *it, uint64_t buffer)
{
    return &it->beliefs->buffer_sizes[it->beliefs->device][(buffer - 1) % BUFFER_COUNT];
}

/* One that is there, if any is. */
static uint64_t pick_buffer(struct inventor *it)
{
    uint64_t buffer = 1 + pick(it, BUFFER_COUNT);
    for (int tries = 0; tries < BUFFER_COUNT && *size_of(it, buffer) == 0; tries++)
        buffer = 1 + buffer % BUFFER_COUNT;
    return buffer;
}

/* Somewhere in a buffer of that size, if it fits. */
static struct yk_region place(struct inventor *it, struct yk_region region, uint64_t size)
{
    region.offset = 0;
    uint64_t room = size - YK_MIN(yk_region_end(&region), size);
    uint32_t where = pick(it, 256);
    region.offset = where == 255 ? room : YK_MIN(room, where);
    return region;
}

static struct yk_region invent_rectangle(struct inventor *it, uint64_t size)
{
    uint64_t slices = 1 + pick(it, 3), rows = 1 + pick(it, 16);
    uint64_t row_pitch = YK_MAX(size / slices / (rows + pick(it, 2)), 1);
    uint64_t width = YK_MAX(row_pitch >> pick(it, 3), 1);
    return (struct yk_region){0,      width,     rows,
                              slices, row_pitch, YK_MAX(size / slices, rows * row_pitch)};
}

static struct yk_region invent_region(struct inventor *it, uint64_t size, bool may_have_rows)
{
    uint32_t form = pick(it, may_have_rows ? 3 : 2);
    if (form == 0)
        return yk_region_of(0, YK_MAX(size, 1));
    return place(it,
                 form == 1 ? yk_region_of(0, YK_MAX(size >> pick(it, 12), 1))
                           : invent_rectangle(it, size),
                 size);
}

static void add_use(struct inventor *it, struct yk_instruction *instruction, uint64_t buffer,
                    struct yk_region region, enum yk_access access)
{
    instruction->uses[instruction->use_count++] = (struct yk_use){
        vary(it, buffer, UINT64_MAX / YK_MAX_DEVICES),
        {any(it, region.offset), any(it, region.width), any(it, region.rows),
         any(it, region.slices), any(it, region.row_pitch), any(it, region.slice_pitch)},
        vary_small(it, access, YK_ACCESS_REPLACE)};
}

static void add_some_use(struct inventor *it, struct yk_instruction *instruction,
                         enum yk_access access, bool may_have_rows)
{
    uint64_t buffer = pick_buffer(it);
    add_use(it, instruction, buffer, invent_region(it, *size_of(it, buffer), may_have_rows),
            access);
}

static enum yk_access pick_writing(struct inventor *it)
{
    return YK_ACCESS_UPDATE + pick(it, 3);
}

static void add_image(struct inventor *it, struct yk_instruction *instruction,
                      enum yk_access access)
{
    static const struct yk_image_shape SHAPES[] = {
        {.type = CL_MEM_OBJECT_IMAGE2D, .size = {3, 2, 1}},
        {.type = CL_MEM_OBJECT_IMAGE3D, .size = {2, 3, 2}},
        {.type = CL_MEM_OBJECT_IMAGE2D_ARRAY, .size = {2, 2, 3}},
        {.type = CL_MEM_OBJECT_IMAGE1D, .size = {5, 1, 1}},
        {.type = CL_MEM_OBJECT_IMAGE1D_ARRAY, .size = {4, 3, 1}},
        {.type = CL_MEM_OBJECT_IMAGE1D_BUFFER, .size = {7, 1, 1}, .buffer_row_pitch = 28},
        {.type = CL_MEM_OBJECT_IMAGE2D, .size = {3, 2, 1}, .buffer_row_pitch = 16}};
    struct yk_image *image = &instruction->images[instruction->image_count++];
    struct yk_image_shape *shape = &image->shape;
    *shape = PICK_FROM(it, SHAPES);
    shape->type = vary_small(it, shape->type, UINT32_MAX);
    shape->channel_order = vary_small(it, CL_RGBA, UINT32_MAX);
    shape->channel_type = vary_small(it, CL_UNSIGNED_INT8, UINT32_MAX);
    shape->kernel_access = vary_small(it, CL_MEM_READ_WRITE, UINT32_MAX);
    shape->buffer_row_pitch = any(it, shape->buffer_row_pitch);
    bool is_part = pick(it, 2);
    for (size_t axis = 0; axis < 3; axis++) {
        shape->size[axis] = any(it, shape->size[axis]);
        image->origin[axis] = any(it, is_part ? shape->size[axis] / 2 : 0);
        image->extent[axis] = any(it, shape->size[axis] - image->origin[axis]);
    }
    image->use = vary_small(it, instruction->use_count, YK_WIRE_MAX_ITEMS);
    uint64_t buffer = pick_buffer(it);
    add_use(it, instruction, buffer,
            place(it, yk_region_of(0, yk_image_bytes(shape)), *size_of(it, buffer)), access);
}

static struct yk_argument invent_argument(struct inventor *it, struct yk_instruction *instruction,
                                          enum yk_argument_kind kind)
{
    uint64_t number = kind == YK_ARGUMENT_BUFFER    ? instruction->use_count
                      : kind == YK_ARGUMENT_IMAGE   ? instruction->image_count
                      : kind == YK_ARGUMENT_SAMPLER ? pick(it, YK_SAMPLER_COUNT)
                                                    : sizeof(cl_long);
    if (kind == YK_ARGUMENT_BUFFER)
        add_some_use(it, instruction, pick(it, 2) ? YK_ACCESS_UPDATE : YK_ACCESS_READ, false);
    if (kind == YK_ARGUMENT_IMAGE)
        add_image(it, instruction, pick(it, 2) ? pick_writing(it) : YK_ACCESS_READ);
    return (struct yk_argument){kind, any(it, number)};
}

static void invent_launch(struct inventor *it, struct yk_instruction *instruction)
{
    static const enum yk_argument_kind KINDS[MOCK_KERNEL_COUNT][LAUNCH_ARGUMENTS] = {
        [MOCK_KERNEL_OF_BUFFERS] = {YK_ARGUMENT_BUFFER, YK_ARGUMENT_BUFFER, YK_ARGUMENT_LOCAL,
                                    YK_ARGUMENT_VALUE},
        [MOCK_KERNEL_OF_IMAGES] = {YK_ARGUMENT_IMAGE, YK_ARGUMENT_IMAGE, YK_ARGUMENT_SAMPLER,
                                   YK_ARGUMENT_NULL}};
    struct yk_launch *launch = &instruction->launch;
    uint32_t kernel = pick(it, MOCK_KERNEL_COUNT);
    launch->build =
        any(it, pick(it, 4) == 3 ? pick(it, BUILD_COUNT) : it->beliefs->device % BUILD_COUNT);
    launch->kernel = vary_small(it, kernel, YK_WIRE_MAX_ITEMS);
    launch->dimensions = vary_small(it, 1, 3);
    launch->offset[0] = any(it, 0);
    launch->global[0] = any(it, 64);
    launch->local[0] = any(it, 0);
    launch->argument_count =
        vary_small(it, kernel == MOCK_KERNEL_OF_NOTHING ? 0 : LAUNCH_ARGUMENTS, LAUNCH_ARGUMENTS);
    launch->arguments = yk_arena_take(&it->arena, LAUNCH_ARGUMENTS, sizeof *launch->arguments);
    uint64_t value_bytes = 0;
    for (uint32_t i = 0; i < launch->argument_count; i++) {
        enum yk_argument_kind kind = vary_small(it, KINDS[kernel][i], YK_ARGUMENT_KIND_COUNT - 1);
        launch->arguments[i] = invent_argument(it, instruction, kind);
        value_bytes += kind == YK_ARGUMENT_VALUE ? launch->arguments[i].number : 0;
    }
    launch->values = zeros(it, vary(it, value_bytes, YK_MAX_VALUE_BYTES));
    if (launch->values.size > 0)
        *(uint8_t *)launch->values.data = (uint8_t)pick(it, 256);
}

static void invent_copy(struct inventor *it, struct yk_instruction *instruction)
{
    uint64_t from = pick_buffer(it), to = pick_buffer(it);
    struct yk_region region = invent_region(it, YK_MIN(*size_of(it, from), *size_of(it, to)), true);
    add_use(it, instruction, from, region, YK_ACCESS_READ);
    if (pick(it, 2)) {
        region.row_pitch = region.width;
        region.slice_pitch = region.width * region.rows;
    }
    add_use(it, instruction, to, place(it, region, *size_of(it, to)), pick_writing(it));
}

static void invent_combination(struct inventor *it, struct yk_instruction *instruction)
{
    uint64_t width = vary(it, 8 * (1 + (uint64_t)pick(it, 8)), UINT64_MAX);
    instruction->reduction =
        (struct yk_reduction){pick(it, YK_NUMBER_TYPE_COUNT), pick(it, YK_OPERATOR_COUNT)};
    for (uint32_t i = 0, count = 1 + pick(it, 3); i < count; i++) {
        uint64_t buffer = pick_buffer(it);
        add_use(it, instruction, buffer, place(it, yk_region_of(0, width), *size_of(it, buffer)),
                i == 0 ? pick_writing(it) : YK_ACCESS_READ);
    }
}

/* A transfer within the node is two instructions with one tag. */
static void invent_transfer(struct inventor *it, struct yk_instruction *instruction)
{
    struct beliefs *beliefs = it->beliefs;
    struct transfer last = beliefs->transfers[beliefs->last_tag % TAG_COUNT];
    enum yk_access access =
        instruction->operation == YK_OP_SEND ? YK_ACCESS_READ : pick_writing(it);
    uint32_t form = pick(it, 8);
    if (form == 7) {
        uint64_t buffer = pick_buffer(it);
        instruction->peer = last.peer;
        instruction->tag = last.tag;
        if (last.size > 0)
            add_use(it, instruction, buffer,
                    place(it, yk_region_of(0, last.size), *size_of(it, buffer)), access);
        return;
    }
    instruction->peer = vary_small(it, pick(it, MOCK_PEER_COUNT), YK_MAX_NODES);
    instruction->tag = any(it, ++beliefs->last_tag);
    if (form != 6)
        add_some_use(it, instruction, access, true);
    beliefs->transfers[beliefs->last_tag % TAG_COUNT] = (struct transfer){
        instruction->peer % MOCK_PEER_COUNT, instruction->operation == YK_OP_SEND, instruction->tag,
        instruction->use_count ? yk_region_bytes(&instruction->uses->region) : 0};
}

static void invent_work(struct inventor *it, struct yk_instruction *instruction)
{
    enum yk_operation operation = instruction->operation;
    if (operation == YK_OP_ALLOCATE || operation == YK_OP_FREE) {
        uint64_t buffer = operation == YK_OP_FREE ? pick_buffer(it) : 1 + pick(it, BUFFER_COUNT);
        uint64_t size = operation == YK_OP_FREE ? *size_of(it, buffer) : PICK_FROM(it, SIZES);
        add_use(it, instruction, buffer, yk_region_of(0, YK_MAX(size, 1)), YK_ACCESS_OVERWRITE);
        *size_of(it, buffer) = operation == YK_OP_FREE ? 0 : size;
    } else if (operation == YK_OP_SEND || operation == YK_OP_RECEIVE) {
        invent_transfer(it, instruction);
    } else if (operation == YK_OP_COPY) {
        invent_copy(it, instruction);
    } else if (operation == YK_OP_FILL) {
        add_some_use(it, instruction, pick_writing(it), false);
        instruction->pattern = zeros(it, vary(it, 1, YK_MAX_PATTERN_BYTES));
    } else if (operation == YK_OP_LAUNCH) {
        invent_launch(it, instruction);
    } else if (operation == YK_OP_COMBINE) {
        invent_combination(it, instruction);
    } else if (operation == YK_OP_PAINT) {
        add_image(it, instruction, pick_writing(it));
        instruction->pattern = zeros(it, vary(it, YK_COLOUR_BYTES, YK_COLOUR_BYTES));
    }
    if (it->is_wild && instruction->use_count < MAX_USES && pick(it, 8) == 7)
        add_some_use(it, instruction, pick_writing(it), true);
}

static uint32_t pick_lane(struct inventor *it, enum yk_operation operation)
{
    if (operation == YK_OP_JOIN)
        return pick(it, 4);
    bool is_in_lane = operation == YK_OP_COPY || operation == YK_OP_FILL ||
                      operation == YK_OP_LAUNCH || operation == YK_OP_PAINT;
    return is_in_lane ? 1 + pick(it, 3) : 0;
}

struct yk_message invent_instruction(struct inventor *it, enum yk_operation operation)
{
    struct yk_instruction made = {.operation = vary_small(it, operation, YK_OP_COUNT - 1)};
    made.record = made.number = vary(it, ++it->beliefs->last_number, UINT64_MAX >> 1);
    made.flags = pick(it, 2 * YK_TRACED);
    made.device = vary_small(it, it->beliefs->device, YK_MAX_DEVICES - 1);
    made.lane = vary_small(it, pick_lane(it, made.operation), YK_LANES_PER_DEVICE);
    made.dependencies = yk_arena_take(&it->arena, MAX_DEPENDENCIES, sizeof *made.dependencies);
    made.uses = yk_arena_take(&it->arena, MAX_USES, sizeof *made.uses);
    made.images = yk_arena_take(&it->arena, MAX_USES, sizeof *made.images);
    made.dependency_count = pick(it, MAX_DEPENDENCIES + 1);
    for (uint32_t i = 0; i < made.dependency_count; i++)
        made.dependencies[i] = any(it, yk_dependency(made.number, false) - 1 - pick(it, 12));
    invent_work(it, &made);
    return (struct yk_message){.type = YK_MESSAGE_INSTRUCTION, .instruction = made};
}
