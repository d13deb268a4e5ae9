#include "footprints.h"

#include "footprint/codec.h"
#include "study/analyser.h"

#include <inttypes.h>
#include <stdio.h>
#include <string.h>

enum { SLABS_PER_DIMENSION = 6 };

/* Of each byte, for the slab at hand. Where one buffer is passed twice, either argument may predict
 * an access, as it may in the runtime. */
static struct mark {
    bool may_read, was_written;
    uint8_t grain; /* the finest of the writes that are predicted there, or 0 */
} marks[MEMORY_BYTES];

struct subject {
    struct footprint_check *check;
    const struct yk_footprint *footprint;
    const struct launch *launch;
    const struct trace *trace;
    struct yk_launch model;
    struct yk_argument arguments[MAX_PARAMETERS];
    uint8_t values[MAX_PARAMETERS * MAX_VALUE_BYTES];
    uint64_t sizes[MAX_PARAMETERS];
    struct yk_touches touches;
};

void footprints_analyse(struct footprint_check *check, const char *source, const char *yoke,
                        struct yk_arena *arena)
{
    struct yk_analyser analyser;
    struct yk_error error;
    if (yk_analyser_find(yoke, arena, &analyser, &error) != YK_OK)
        give_up("%s", error.text);
    struct yk_inquiry inquiry = {
        .sources = {.text = yk_span_of_text(source), .folder = yk_span_of_text("/")},
        .address_bits = 64,
        .has_no_device = true,
    };
    struct yk_bytes bytes = {0};
    yk_inquiry_encode(&inquiry, &bytes);
    struct yk_span answer = yk_analyser_ask(&analyser, yk_bytes_span(&bytes), arena);
    yk_bytes_free(&bytes);
    struct yk_reply reply;
    if (!yk_reply_decode(answer, arena, &reply))
        give_up("the analyser's reply is garbled");
    if (reply.kind != YK_REPLY_ANALYSIS ||
        !yk_analysis_decode(reply.analysis, arena, &check->analysis))
        give_up("there is no analysis: %s", reply.text);
    if (check->analysis.failure)
        give_up("the analysis failed: %s", check->analysis.failure);
}

static void model_launch(struct subject *subject)
{
    const struct kernel *kernel = &subject->launch->kernel;
    struct yk_launch *model = &subject->model;
    *model = (struct yk_launch){.dimensions = kernel->geometry.dimensions,
                                .argument_count = kernel->parameter_count,
                                .arguments = subject->arguments,
                                .values = {subject->values, 0}};
    for (int d = 0; d < 3; d++) {
        model->offset[d] = kernel->geometry.offset[d];
        model->global[d] = kernel->geometry.global[d];
        model->local[d] = kernel->geometry.gives_local ? kernel->geometry.local[d] : 0;
    }
    for (uint32_t i = 0, uses = 0; i < kernel->parameter_count; i++) {
        const struct parameter *parameter = &kernel->parameters[i];
        subject->sizes[i] = subject->launch->views[i].size;
        if (is_buffer(parameter)) {
            model->arguments[i] = (struct yk_argument){YK_ARGUMENT_BUFFER, uses++};
        } else if (parameter->kind == NULL_POINTER) {
            model->arguments[i] = (struct yk_argument){YK_ARGUMENT_NULL, 0};
        } else if (parameter->kind == LOCAL_TILE) {
            model->arguments[i] = (struct yk_argument){YK_ARGUMENT_LOCAL, 4 * LOCAL_WORDS};
        } else {
            model->arguments[i] = (struct yk_argument){YK_ARGUMENT_VALUE, parameter->size};
            memcpy(subject->values + model->values.size, parameter->value, parameter->size);
            model->values.size += parameter->size;
        }
    }
}

static void spoil(struct yk_touch *touch, enum spoiling spoiling)
{
    bool is_read = touch->access == YK_ACCESS_READ;
    if (spoiling == (is_read ? SHORT_READS : SHORT_WRITES) && touch->region.width > 1)
        touch->region.width--;
    if (spoiling == CERTAIN_WRITES && touch->access == YK_ACCESS_UPDATE)
        touch->access = YK_ACCESS_OVERWRITE;
    if (spoiling == COARSE_GRAIN && touch->grain < 128)
        touch->grain *= 2;
}

static bool is_well_formed(const struct subject *subject, const struct yk_touch *touch)
{
    bool has_grain =
        touch->grain > 0 && touch->grain <= 128 && !(touch->grain & (touch->grain - 1));
    return touch->argument < subject->model.argument_count &&
           yk_region_fits(&touch->region, subject->sizes[touch->argument]) &&
           yk_region_row_count(&touch->region) <= YK_REGION_MAX_TRACKED_ROWS &&
           (touch->access == YK_ACCESS_READ || has_grain);
}

static struct mark *row_of(const struct subject *subject, const struct yk_touch *touch,
                           uint64_t row)
{
    return marks + subject->launch->views[touch->argument].address +
           yk_region_row_start(&touch->region, row);
}

static void mark_touch(const struct subject *subject, const struct yk_touch *touch)
{
    for (uint64_t row = 0; row < yk_region_row_count(&touch->region); row++) {
        struct mark *mark = row_of(subject, touch, row), *end = mark + touch->region.width;
        for (; mark < end; mark++) {
            mark->may_read |= touch->access != YK_ACCESS_OVERWRITE;
            if (touch->access != YK_ACCESS_READ && (!mark->grain || touch->grain < mark->grain))
                mark->grain = (uint8_t)touch->grain;
        }
    }
}

static char *describe_byte(const struct subject *subject, uint64_t address, const char *fault)
{
    const struct view *views = subject->launch->views;
    size_t i = 0;
    while (address - views[i].address >= views[i].size)
        i++;
    return yk_format("byte %" PRIu64 " of %s %s", address - views[i].address,
                     subject->launch->kernel.parameters[i].name, fault);
}

static char *check_access(const struct subject *subject, const struct access *access)
{
    for (uint32_t address = access->address; address < access->address + access->size; address++) {
        struct mark *mark = &marks[address];
        if (access->kind != STORE && !mark->may_read)
            return describe_byte(subject, address, "is read, outside the footprint");
        if (access->kind == LOAD)
            continue;
        if (!mark->grain)
            return describe_byte(subject, address, "is written, outside the footprint");
        if ((access->address | access->size) % mark->grain != 0)
            return describe_byte(subject, address, "is written in less than the grain");
        mark->was_written = true;
    }
    return NULL;
}

static char *check_overwrite(const struct subject *subject, const struct yk_touch *touch)
{
    for (uint64_t row = 0; row < yk_region_row_count(&touch->region); row++) {
        struct mark *mark = row_of(subject, touch, row), *end = mark + touch->region.width;
        for (; mark < end; mark++)
            if (!mark->was_written)
                return describe_byte(subject, (uint64_t)(mark - marks),
                                     "is not written, though an overwrite is predicted");
    }
    subject->check->overwritten_bytes += yk_region_bytes(&touch->region);
    return NULL;
}

static char *check_trace(const struct subject *subject, struct yk_slab slab)
{
    const size_t *global = subject->launch->kernel.geometry.global;
    size_t pitch = slab.dimension == 0 ? 1 : global[0] * (slab.dimension == 1 ? 1 : global[1]);
    char *fault = NULL;
    for (size_t i = 0; !fault && i < subject->trace->count; i++) {
        const struct access *access = &subject->trace->items[i];
        if (access->item / pitch % global[slab.dimension] - slab.first < slab.count) {
            fault = check_access(subject, access);
            subject->check->accesses++;
        }
    }
    for (size_t i = 0; !fault && i < subject->touches.count; i++)
        if (subject->touches.items[i].access == YK_ACCESS_OVERWRITE)
            fault = check_overwrite(subject, &subject->touches.items[i]);
    return fault;
}

static char *with_touches(const struct subject *subject, struct yk_slab slab, char *fault)
{
    static const char *const verbs[] = {"read", "update", "overwrite", "replace"};
    char *text = NULL;
    size_t size;
    FILE *out = open_memstream(&text, &size);
    fprintf(out,
            "%s\nThe slab is %" PRIu64 " ids from %" PRIu64 " in dimension %u. Predicted:", fault,
            slab.count, slab.first, slab.dimension);
    for (size_t i = 0; i < subject->touches.count; i++) {
        const struct yk_touch *touch = &subject->touches.items[i];
        const struct yk_region *region = &touch->region;
        fprintf(out,
                "\n  %s argument %u: %" PRIu64 " bytes at %" PRIu64 ", %" PRIu64 " rows %" PRIu64
                " apart, %" PRIu64 " slices %" PRIu64 " apart, grain %u",
                verbs[touch->access], touch->argument, region->width, region->offset, region->rows,
                region->row_pitch, region->slices, region->slice_pitch, touch->grain);
    }
    fclose(out);
    free(fault);
    return text;
}

static char *check_slab(struct subject *subject, struct yk_slab slab, bool *is_divisible)
{
    struct yk_touches *touches = &subject->touches;
    touches->count = 0;
    *is_divisible &=
        !yk_footprint_touches(subject->footprint, &subject->model, subject->sizes, slab, touches);
    subject->check->slabs++;
    for (size_t i = 0; i < touches->count; i++) {
        if (!is_well_formed(subject, &touches->items[i]))
            return with_touches(subject, slab, yk_format("touch %zu is malformed", i));
        spoil(&touches->items[i], subject->check->spoiling);
    }
    for (size_t i = 0; i < touches->count; i++)
        mark_touch(subject, &touches->items[i]);
    char *fault = check_trace(subject, slab);
    for (const struct yk_touch *each = touches->items; each < touches->items + touches->count;
         each++)
        memset(row_of(subject, each, 0), 0,
               (yk_region_end(&each->region) - each->region.offset) * sizeof *marks);
    return fault ? with_touches(subject, slab, fault) : NULL;
}

/* The whole launch, its first and last units, and then any. */
static struct yk_slab choose_slab(const struct subject *subject, uint32_t dimension, int turn,
                                  struct dice *dice)
{
    const struct geometry *geometry = &subject->launch->kernel.geometry;
    bool keeps_groups = geometry->gives_local || subject->footprint->sees_groups;
    uint64_t unit = keeps_groups ? geometry->local[dimension] : 1;
    uint64_t units = geometry->global[dimension] / unit;
    uint64_t first = turn < 2 ? 0 : turn == 2 ? units - 1 : dice_roll(dice, 0, units - 1);
    uint64_t count = turn == 0 ? units : turn < 3 ? 1 : dice_roll(dice, 1, units - first);
    return (struct yk_slab){dimension, first * unit, count * unit};
}

char *footprints_check(struct footprint_check *check, const struct launch *launch,
                       const struct trace *trace, struct dice *dice)
{
    struct subject subject = {.check = check, .launch = launch, .trace = trace};
    for (uint32_t i = 0; i < check->analysis.kernel_count; i++)
        if (strcmp(check->analysis.kernels[i].name, launch->kernel.name) == 0)
            subject.footprint = &check->analysis.kernels[i];
    if (!subject.footprint)
        return yk_format("the analysis has no such kernel");
    model_launch(&subject);
    char *fault = NULL;
    bool is_divisible = true;
    for (uint32_t d = 0; d < subject.model.dimensions; d++)
        for (int turn = d > 0; !fault && turn < SLABS_PER_DIMENSION; turn++)
            fault = check_slab(&subject, choose_slab(&subject, d, turn, dice), &is_divisible);
    check->divisible_launches += is_divisible;
    free(subject.touches.items);
    return fault;
}
