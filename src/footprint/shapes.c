#include "footprint/shapes.h"

#include "base/alloc.h"
#include "footprint/domain.h"

#include <string.h>

/* Reading a gap of this many bytes costs less than keeping track of it. */
enum { SMALL_GAP = 64 };

static uint64_t extent_of(const struct yk_axis *axes, uint32_t count)
{
    uint64_t extent = 1;
    for (uint32_t i = 0; i < count; i++)
        extent += axes[i].pitch * (axes[i].count - 1);
    return extent;
}

uint64_t yk_shape_end(const struct yk_shape *shape)
{
    return shape->offset + extent_of(shape->axes, 3);
}

uint64_t yk_shape_bytes(const struct yk_shape *shape)
{
    return shape->axes[0].count * shape->axes[1].count * shape->axes[2].count;
}

/* Makes one axis of two, and returns whether that adds no byte. */
static bool absorb(struct yk_axis *fine, struct yk_axis coarse)
{
    uint64_t pitch = yk_common_divisor(fine->pitch, coarse.pitch);
    bool is_exact = pitch == fine->pitch && coarse.pitch <= pitch * fine->count;
    uint64_t reach = fine->pitch * (fine->count - 1) + coarse.pitch * (coarse.count - 1);
    *fine = (struct yk_axis){pitch, reach / pitch + 1};
    return is_exact;
}

static void sort_axes(struct yk_axis *axes, uint32_t count)
{
    for (uint32_t i = 1; i < count; i++) {
        struct yk_axis axis = axes[i];
        uint32_t at = i;
        for (; at > 0 && axes[at - 1].pitch > axis.pitch; at--)
            axes[at] = axes[at - 1];
        axes[at] = axis;
    }
}

/* The axis whose gaps are the smallest part of it. */
static uint32_t densest_axis(const struct yk_axis *axes, uint32_t count)
{
    uint32_t best = 1;
    for (uint32_t i = 2; i < count; i++)
        if ((yk_wide)extent_of(axes, i) * axes[best].pitch >
            (yk_wide)extent_of(axes, best) * axes[i].pitch)
            best = i;
    return best;
}

/* The first axis that does not leave gaps between copies of what is finer, or 0. */
static uint32_t crowded_axis(const struct yk_axis *axes, uint32_t count)
{
    for (uint32_t i = 1; i < count; i++)
        if (axes[i].pitch < extent_of(axes, i) ||
            (yk_wide)axes[i - 1].pitch * axes[i - 1].count == axes[i].pitch)
            return i;
    return 0;
}

bool yk_shape_span(struct yk_shape *shape, struct yk_axis *axes, uint32_t count)
{
    struct yk_axis kept[YK_MAX_VARIABLES + 2];
    uint32_t kept_count = 1;
    kept[0] = (struct yk_axis){1, 1};
    sort_axes(axes, count);
    for (uint32_t i = 0; i < count; i++)
        if (axes[i].count > 1 && axes[i].pitch > 0)
            kept[kept_count++] = axes[i];
    bool is_exact = true;
    for (uint32_t at; (at = crowded_axis(kept, kept_count)) || kept_count > 3;) {
        at = at ? at : densest_axis(kept, kept_count);
        is_exact &= absorb(&kept[at - 1], kept[at]);
        memmove(kept + at, kept + at + 1, (--kept_count - at) * sizeof *kept);
    }
    for (uint32_t i = 0; i < 3; i++)
        shape->axes[i] = i < kept_count ? kept[i] : (struct yk_axis){0, 1};
    return is_exact;
}

static void note_widening(struct yk_shape *shape)
{
    if (shape->access == YK_ACCESS_OVERWRITE)
        shape->access = YK_ACCESS_UPDATE;
}

static void close_finest_gaps(struct yk_shape *shape)
{
    struct yk_axis axes[] = {{1, extent_of(shape->axes, 2)}, shape->axes[2]};
    yk_shape_span(shape, axes, 2);
    note_widening(shape);
}

/* The counts of a shape along the axes of another; false if it has a pitch that the other lacks. */
static bool count_along(const struct yk_shape *shape, const struct yk_shape *frame,
                        uint64_t counts[3])
{
    counts[0] = shape->axes[0].count;
    counts[1] = counts[2] = 1;
    for (uint32_t i = 1; i < 3 && shape->axes[i].count > 1; i++) {
        uint32_t place = shape->axes[i].pitch == frame->axes[1].pitch ? 1 : 2;
        if (shape->axes[i].pitch != frame->axes[place].pitch)
            return false;
        counts[place] = shape->axes[i].count;
    }
    return true;
}

static bool contains(const struct yk_shape *outer, const struct yk_shape *inner)
{
    uint64_t counts[3], rest = inner->offset - outer->offset;
    if (inner->offset < outer->offset || yk_shape_end(inner) > yk_shape_end(outer))
        return false;
    if (outer->axes[1].count == 1)
        return true;
    if (!count_along(inner, outer, counts)) {
        struct yk_shape wider = *inner;
        close_finest_gaps(&wider);
        return contains(outer, &wider);
    }
    for (uint32_t i = 3; i-- > 0;) {
        uint64_t pitch = outer->axes[i].pitch, place = pitch ? rest / pitch : 0;
        if (place + counts[i] > outer->axes[i].count)
            return false;
        rest -= place * pitch;
    }
    return true;
}

/* Succeeds if `later` continues or overlaps `first` along one axis, and is like it in the others.
 */
static bool extend(const struct yk_shape *first, const struct yk_shape *later,
                   struct yk_shape *joined)
{
    const struct yk_shape *frame =
        later->axes[2].count > 1 || first->axes[1].count == 1 ? later : first;
    uint64_t counts[3], later_counts[3], apart = later->offset - first->offset;
    if (!count_along(first, frame, counts) || !count_along(later, frame, later_counts))
        return false;
    for (uint32_t i = 0; i < 3 && frame->axes[i].pitch; i++) {
        uint64_t pitch = frame->axes[i].pitch;
        if (counts[(i + 1) % 3] != later_counts[(i + 1) % 3] ||
            counts[(i + 2) % 3] != later_counts[(i + 2) % 3] ||
            apart > (yk_wide)pitch * counts[i] || apart % pitch)
            continue;
        struct yk_axis axes[3];
        for (uint32_t j = 0; j < 3; j++)
            axes[j] = (struct yk_axis){frame->axes[j].pitch, counts[j]};
        axes[i].count = YK_MAX(counts[i], apart / pitch + later_counts[i]);
        *joined = *first;
        if (yk_shape_span(joined, axes, 3))
            return true;
    }
    return false;
}

/* Whether a run that is read would hold the other shape, were it a little longer. */
static bool nearly_holds(const struct yk_shape *run, const struct yk_shape *other)
{
    return run->access == YK_ACCESS_READ && run->axes[1].count == 1 &&
           other->offset + SMALL_GAP >= run->offset &&
           yk_shape_end(other) <= yk_shape_end(run) + SMALL_GAP;
}

static struct yk_shape run_around(const struct yk_shape *first, const struct yk_shape *later)
{
    struct yk_shape run = *first;
    uint64_t end = YK_MAX(yk_shape_end(first), yk_shape_end(later));
    yk_shape_span(&run, &(struct yk_axis){1, end - first->offset}, 1);
    note_widening(&run);
    return run;
}

/* Makes `shape` the union of the two, if that is a shape. */
static bool join(struct yk_shape *shape, const struct yk_shape *other)
{
    const struct yk_shape *first = shape->offset <= other->offset ? shape : other;
    const struct yk_shape *later = first == shape ? other : shape;
    struct yk_shape joined;
    if (shape->access != other->access)
        return false;
    if (contains(first, later))
        joined = *first;
    else if (contains(later, first))
        joined = *later;
    else if (nearly_holds(first, later) || nearly_holds(later, first))
        joined = run_around(first, later);
    else if (!extend(first, later, &joined))
        return false;
    *shape = joined;
    return true;
}

static struct yk_shape take_out(struct yk_shapes *shapes, uint32_t index)
{
    struct yk_shape shape = shapes->items[index];
    shapes->items[index] = shapes->items[--shapes->count];
    return shape;
}

/* A shape that covers both: two copies of one if they are alike, or else all that lies between. */
static struct yk_shape enclose(const struct yk_shape *first, const struct yk_shape *later)
{
    if (memcmp(first->axes, later->axes, sizeof first->axes) != 0)
        return run_around(first, later);
    struct yk_shape both = *first;
    struct yk_axis axes[] = {
        first->axes[0], first->axes[1], first->axes[2], {later->offset - first->offset, 2}};
    if (!yk_shape_span(&both, axes, 4) || first->access != later->access)
        note_widening(&both);
    return both;
}

static bool comes_after(const struct yk_shape *a, const struct yk_shape *b)
{
    bool a_reads = a->access == YK_ACCESS_READ, b_reads = b->access == YK_ACCESS_READ;
    return a_reads != b_reads ? a_reads : a->offset > b->offset;
}

/* By insertion, since qsort may order equals differently on each machine. */
static void sort_shapes(struct yk_shapes *shapes)
{
    for (uint32_t i = 1; i < shapes->count; i++) {
        struct yk_shape shape = shapes->items[i];
        uint32_t at = i;
        for (; at > 0 && comes_after(&shapes->items[at - 1], &shape); at--)
            shapes->items[at] = shapes->items[at - 1];
        shapes->items[at] = shape;
    }
}

/* Replaces the two neighbours for which that adds the fewest bytes. There are more than two. */
static void enclose_cheapest(struct yk_shapes *shapes)
{
    sort_shapes(shapes);
    yk_wide least = YK_ENDLESS;
    uint32_t best = 0;
    for (uint32_t i = 0; i + 1 < shapes->count; i++) {
        const struct yk_shape *first = &shapes->items[i], *later = first + 1;
        if ((first->access == YK_ACCESS_READ) != (later->access == YK_ACCESS_READ))
            continue;
        struct yk_shape both = enclose(first, later);
        yk_wide added =
            (yk_wide)yk_shape_bytes(&both) - yk_shape_bytes(first) - yk_shape_bytes(later);
        if (added < least) {
            least = added;
            best = i;
        }
    }
    struct yk_shape both = enclose(&shapes->items[best], &shapes->items[best + 1]);
    shapes->count -= 2;
    memmove(&shapes->items[best], &shapes->items[best + 2], (shapes->count - best) * sizeof both);
    yk_shapes_add(shapes, both);
}

void yk_shapes_add(struct yk_shapes *shapes, struct yk_shape shape)
{
    while (shape.access == YK_ACCESS_READ && shape.axes[1].count > 1 &&
           shape.axes[1].pitch - shape.axes[0].count <= SMALL_GAP)
        close_finest_gaps(&shape);
    for (uint32_t i = shapes->count; i-- > 0;) {
        if (join(&shape, &shapes->items[i])) {
            take_out(shapes, i);
            i = shapes->count;
        }
    }
    if (shapes->count == YK_MAX_SHAPES)
        enclose_cheapest(shapes);
    shapes->items[shapes->count++] = shape;
}

static bool has_too_many_rows(const struct yk_shape *shape)
{
    return shape->axes[1].count * shape->axes[2].count > YK_REGION_MAX_TRACKED_ROWS;
}

static void limit_rows(struct yk_shapes *shapes)
{
    for (uint32_t i = shapes->count; i-- > 0;) {
        if (!has_too_many_rows(&shapes->items[i]))
            continue;
        struct yk_shape shape = take_out(shapes, i);
        close_finest_gaps(&shape);
        yk_shapes_add(shapes, shape);
        i = shapes->count;
    }
}

/* Drops the shapes of one access that lie in a shape of another, which says all that they do. */
static void drop_covered(struct yk_shapes *shapes, enum yk_access inner, enum yk_access outer)
{
    for (uint32_t i = shapes->count; i-- > 0;) {
        const struct yk_shape *shape = &shapes->items[i];
        for (uint32_t j = 0; j < shapes->count && shape->access == inner; j++) {
            const struct yk_shape *cover = &shapes->items[j];
            if (cover->access == outer && contains(cover, shape)) {
                take_out(shapes, i);
                break;
            }
        }
    }
}

static struct yk_region region_of(const struct yk_shape *shape)
{
    const struct yk_axis *axes = shape->axes;
    return (struct yk_region){shape->offset, axes[0].count, axes[1].count,
                              axes[2].count, axes[1].pitch, axes[2].pitch};
}

/* The end of a buffer may cut a piece short. */
static uint32_t grain_of(const struct yk_shapes *shapes)
{
    uint64_t edges = shapes->grain;
    for (uint32_t i = 0; i < shapes->count; i++) {
        struct yk_region region = region_of(&shapes->items[i]);
        if (shapes->items[i].access != YK_ACCESS_READ)
            edges |= region.offset | region.width | region.row_pitch | region.slice_pitch;
    }
    return (uint32_t)(edges & -edges);
}

void yk_shapes_finish(struct yk_shapes *shapes, uint32_t argument, struct yk_touches *touches)
{
    if (shapes->count == 0)
        return;
    drop_covered(shapes, YK_ACCESS_UPDATE, YK_ACCESS_OVERWRITE);
    while (shapes->count > YK_MAX_TOUCHES_PER_ARGUMENT)
        enclose_cheapest(shapes);
    limit_rows(shapes);
    drop_covered(shapes, YK_ACCESS_READ, YK_ACCESS_UPDATE);
    sort_shapes(shapes);
    touches->items = yk_grow(touches->items, &touches->capacity, touches->count + shapes->count,
                             sizeof *touches->items);
    uint32_t grain = grain_of(shapes);
    for (uint32_t i = 0; i < shapes->count; i++) {
        const struct yk_shape *shape = &shapes->items[i];
        touches->items[touches->count++] = (struct yk_touch){
            argument, shape->access, region_of(shape), shape->access == YK_ACCESS_READ ? 1 : grain};
    }
}
