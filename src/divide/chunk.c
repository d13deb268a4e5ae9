/* Makes the record that runs one slab of a launch: its geometry, its arguments and its uses. */
#include "divide/draft.h"

#include "footprint/analysis.h"
#include "plan/housing.h"
#include "plan/placement.h"

#include <string.h>

enum { FEW_ROWS = 32, BYTES_AS_DEAR_AS_A_ROW = 512 };

static const char *list_touches(struct yk_draft *draft, const struct yk_chunk *chunk,
                                struct yk_touches *touches)
{
    const struct yk_record *record = &draft->record;
    const struct yk_launch *launch = &record->launch;
    uint64_t *sizes = yk_arena_take(&draft->arena, launch->argument_count, sizeof *sizes);
    for (uint32_t i = 0; i < launch->argument_count; i++)
        if (launch->arguments[i].kind == YK_ARGUMENT_BUFFER)
            sizes[i] = record->uses[launch->arguments[i].number].region.width;
    touches->count = 0;
    const struct yk_footprint *footprint = chunk->form->footprint;
    return chunk->memo
               ? yk_memo_touches(chunk->memo, footprint, launch, sizes, chunk->slab, touches)
               : yk_footprint_touches(footprint, launch, sizes, chunk->slab, touches);
}

static bool is_cut(const struct yk_record *record, const struct yk_chunk *chunk)
{
    return chunk->slab.count < record->launch.global[chunk->slab.dimension];
}

/* Following rows takes the directory time, at this launch and at later ones. So a use becomes its
 * hull if the bytes that this would fetch cost less. */
static void widen_if_cheap(const struct yk_chunk *chunk, struct yk_use *use)
{
    uint64_t rows = yk_region_row_count(&use->region), lacking = 0;
    if (rows <= FEW_ROWS)
        return;
    const struct yk_buffer_entry *buffer = yk_placement_buffer(chunk->planner, use->buffer);
    /* Where writers have cut it into rows already, a read gains nothing. */
    YK_LIST_EACH (node, &buffer->replicas)
        if (use->access == YK_ACCESS_READ &&
            YK_CONTAINER_OF(node, struct yk_replica, in_buffer)->bytes.count > rows)
            return;
    struct yk_region hull =
        yk_region_of(use->region.offset, yk_region_end(&use->region) - use->region.offset);
    struct yk_supplies supplies = {0};
    yk_directory_locate(buffer, &hull, chunk->where.node,
                        yk_directory_find_replica(buffer, chunk->where), &supplies);
    for (size_t i = 0; i < supplies.count; i++)
        lacking += supplies.items[i].replica ? yk_region_bytes(&supplies.items[i].region) : 0;
    free(supplies.items);
    if (lacking > rows * BYTES_AS_DEAR_AS_A_ROW)
        return;
    use->region = hull;
    use->access = use->access == YK_ACCESS_READ ? YK_ACCESS_READ : YK_ACCESS_UPDATE;
}

/* The record's uses keep their places, as views, since the arguments and images point to them. */
static void add_uses(struct yk_draft *draft, const struct yk_chunk *chunk, struct yk_record *part,
                     const struct yk_touches *touches)
{
    const struct yk_record *record = &draft->record;
    for (size_t i = 0; i < touches->count; i++) {
        const struct yk_touch *touch = &touches->items[i];
        uint64_t index = record->launch.arguments[touch->argument].number;
        const struct yk_use *whole = &record->uses[index];
        struct yk_use use = {whole->buffer, touch->region,
                             whole->access == YK_ACCESS_READ ? YK_ACCESS_READ : touch->access};
        use.region.offset += whole->region.offset;
        if (use.access == YK_ACCESS_READ || !is_cut(record, chunk))
            widen_if_cheap(chunk, &use);
        part->uses[index].access = YK_ACCESS_VIEW;
        part->uses[part->use_count++] = use;
        draft->rows += yk_region_row_count(&use.region);
        if (yk_access_writes(use.access) && (draft->grain == 0 || touch->grain < draft->grain))
            draft->grain = touch->grain;
    }
}

/* What orders a launch against the allocation of a buffer is a use of its bytes. */
static void touch_untouched(const struct yk_record *record, struct yk_record *part)
{
    for (uint32_t i = 0; i < record->launch.argument_count; i++) {
        const struct yk_argument *argument = &record->launch.arguments[i];
        struct yk_use *view =
            &part->uses[argument->kind == YK_ARGUMENT_BUFFER ? argument->number : 0];
        if (argument->kind != YK_ARGUMENT_BUFFER || view->access == YK_ACCESS_VIEW)
            continue;
        view->access = YK_ACCESS_VIEW;
        part->uses[part->use_count++] =
            (struct yk_use){view->buffer, yk_region_of(view->region.offset, 1), YK_ACCESS_READ};
    }
}

static bool has_room(const struct yk_record *record, const struct yk_chunk *chunk)
{
    return yk_analysis_has_room(&record->launch, chunk->form->parameter_bytes);
}

/* Returns whether a view no longer starts where its argument does. */
static bool trim_views(const struct yk_record *record, const struct yk_chunk *chunk,
                       const struct yk_touches *touches, struct yk_record *part)
{
    const struct yk_shelf *shelf = yk_housing_shelf(chunk->planner, chunk->where);
    bool is_shifted = false;
    for (uint32_t i = 0; shelf && i < record->launch.argument_count; i++) {
        if (record->launch.arguments[i].kind != YK_ARGUMENT_BUFFER)
            continue;
        struct yk_use *view = &part->uses[record->launch.arguments[i].number];
        if (!yk_housing_is_tight(chunk->planner, shelf,
                                 yk_placement_buffer(chunk->planner, view->buffer)->size))
            continue;
        uint64_t origin = view->region.offset, start = UINT64_MAX, end = origin + 1;
        for (size_t t = 0; t < touches->count; t++) {
            if (touches->items[t].argument != i)
                continue;
            start = YK_MIN(start, origin + touches->items[t].region.offset);
            end = YK_MAX(end, origin + yk_region_end(&touches->items[t].region));
        }
        bool shifts = chunk->shifts && chunk->form->readiness != YK_FORM_REFUSED && start < end &&
                      chunk->form->parameters[i].kind == YK_PARAMETER_GLOBAL &&
                      has_room(record, chunk);
        start = shifts ? YK_MAX(origin, start - start % YK_WINDOW_ALIGNMENT) : origin;
        view->region = yk_region_of(start, end - start);
        is_shifted |= start != origin;
    }
    return is_shifted;
}

static void append_value(struct yk_launch *launch, uint8_t *values, const void *value, size_t size)
{
    launch->arguments[launch->argument_count++] = (struct yk_argument){YK_ARGUMENT_VALUE, size};
    memcpy(values + launch->values.size, value, size);
    launch->values.size += size;
}

static void use_divisible_form(struct yk_draft *draft, const struct yk_chunk *chunk,
                               struct yk_record *part)
{
    const struct yk_launch *given = &draft->record.launch;
    struct yk_launch *launch = &part->launch;
    size_t count = given->argument_count;
    if (!has_room(&draft->record, chunk)) {
        draft->refusal =
            "it asks for its launch's geometry, and its arguments leave no room for that";
        return;
    }
    if (chunk->form->readiness == YK_FORM_REFUSED)
        draft->refusal = "it asks for its launch's geometry, and no form of it that can be divided "
                         "could be built";
    draft->lacks_forms |= chunk->form->readiness == YK_FORM_UNBUILT;
    launch->build = chunk->form->divisible_build;
    launch->kernel = chunk->form->divisible_kernel;
    launch->arguments = yk_arena_take(&draft->arena, 2 * count + 1, sizeof *launch->arguments);
    uint8_t *values = yk_arena_take(
        &draft->arena, given->values.size + sizeof(struct yk_whole) + count * sizeof(uint64_t), 1);
    if (count > 0)
        memcpy(launch->arguments, given->arguments, count * sizeof *given->arguments);
    if (given->values.size > 0)
        memcpy(values, given->values.data, given->values.size);
    launch->values.data = values;

    uint32_t dimension = chunk->slab.dimension;
    uint64_t size = given->global[dimension], group = YK_MAX(1, given->local[dimension]);
    struct yk_whole whole = {.dimension = dimension,
                             .offset = given->offset[dimension],
                             .size = size,
                             .groups = (size - 1) / group + 1,
                             .first_group = chunk->slab.first / group};
    /* Only the driver knows the groups of a launch that is not cut and gives no size for them. */
    if (chunk->slab.count == size)
        whole.dimension = UINT64_MAX;
    append_value(launch, values, &whole, sizeof whole);
    for (size_t i = 0; i < count; i++) {
        uint64_t index = given->arguments[i].number, base = 0;
        if (given->arguments[i].kind == YK_ARGUMENT_BUFFER)
            base = part->uses[index].region.offset - draft->record.uses[index].region.offset;
        if (chunk->form->parameters[i].kind == YK_PARAMETER_GLOBAL)
            append_value(launch, values, &base, sizeof base);
    }
}

struct yk_record *yk_chunk_add(struct yk_draft *draft, const struct yk_chunk *chunk,
                               struct yk_touches *touches)
{
    const struct yk_record *record = &draft->record;
    const struct yk_footprint *footprint = chunk->form->footprint;
    struct yk_record *part = &record->parts[draft->record.part_count++];
    uint32_t dimension = chunk->slab.dimension;
    *part = (struct yk_record){.kind = YK_RECORD_LAUNCH,
                               .where = chunk->where,
                               .use_count = record->use_count,
                               .uses = record->uses,
                               .image_count = record->image_count,
                               .images = record->images,
                               .launch = record->launch};
    part->launch.build = chunk->form->build;
    part->launch.kernel = chunk->form->kernel;
    part->launch.offset[dimension] += chunk->slab.first;
    part->launch.global[dimension] = chunk->slab.count;
    for (uint32_t i = 0; chunk->local && i < record->launch.dimensions; i++)
        part->launch.local[i] = chunk->local[i];
    if (!footprint)
        return part;

    const char *obstacle = list_touches(draft, chunk, touches);
    size_t room = 2 * (size_t)record->use_count + touches->count;
    if (room > YK_MAX_ARGUMENTS / 2)
        obstacle = "it has too many buffers";
    if (is_cut(record, chunk) && obstacle)
        draft->refusal = obstacle;
    bool is_spared = chunk->spares_first && chunk->slab.first == 0 &&
                     chunk->form->readiness == YK_FORM_UNBUILT &&
                     (footprint->sees_only_start >> dimension & 1);
    bool needs_whole =
        is_cut(record, chunk) && (footprint->sees_whole >> dimension & 1) && !is_spared;
    draft->spares_form |= is_spared;
    if (room > YK_MAX_ARGUMENTS / 2) {
        /* A portion runs even so, since the launch as a whole was found safe. */
        if (needs_whole)
            use_divisible_form(draft, chunk, part);
        return part;
    }
    part->uses = yk_arena_take(&draft->arena, room, sizeof *part->uses);
    for (uint32_t i = 0; i < record->use_count; i++)
        part->uses[i] = record->uses[i];
    add_uses(draft, chunk, part, touches);
    touch_untouched(record, part);
    if (trim_views(record, chunk, touches, part) || needs_whole)
        use_divisible_form(draft, chunk, part);
    return part;
}
