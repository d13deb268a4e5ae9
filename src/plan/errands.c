#include "plan/errands.h"

#include "plan/placement.h"

enum {
    /* So many blocks can be on their way to one device. */
    SLOTS = 16,
    SMALLEST_SLOT = 4096,
};

/* Scratch buffers count down from here, by size, since an old one may outlive its successor's
 * start. */
#define LAST_BUFFER (UINT64_MAX / YK_MAX_DEVICES)

struct yk_spot yk_spot_in_source(const struct yk_errands *errands, struct yk_start source,
                                 uint64_t offset)
{
    return (struct yk_spot){yk_placement_buffer(errands->planner, source.buffer),
                            source.offset + offset, NULL, NULL};
}

struct yk_spot yk_spot_in_target(struct yk_errands *errands, struct yk_member *member,
                                 uint64_t offset)
{
    struct yk_spot spot = yk_spot_in_source(errands, member->target, offset);
    spot.replica = yk_placement_replica(errands->planner, spot.buffer, member->memory);
    spot.member = member;
    return spot;
}

static struct yk_use use_of(const struct yk_spot *spot, uint64_t size, enum yk_access access)
{
    return (struct yk_use){spot->buffer->id, yk_region_of(spot->offset, size), access};
}

static void order_write(struct yk_errands *errands, const struct yk_spot *to,
                        const struct yk_use *use, struct yk_dependencies *before)
{
    yk_dependencies_init(before, &errands->planner->emitter, to->replica->memory.node);
    if (to->member)
        yk_dependencies_add(before, to->member->start, true);
    yk_placement_depend(to->replica, use, before);
}

/* Each memory's scratch is its own, so it has a history but no standing. */
static void note_write(struct yk_errands *errands, const struct yk_spot *to,
                       const struct yk_use *use, uint64_t writer)
{
    if (to->member) {
        yk_placement_note(errands->planner, to->replica, use, writer, 0);
        yk_dependencies_add(&to->member->writes, writer, true);
    } else {
        yk_directory_note_copy(to->replica, &use->region, writer, NULL, &errands->planner->emitter);
    }
}

static void combine(struct yk_errands *errands, const struct yk_spot *out,
                    const struct yk_spot *inputs, uint32_t input_count, uint64_t size)
{
    struct yk_use uses[3] = {use_of(out, size, YK_ACCESS_REPLACE)};
    struct yk_instruction instruction = {.operation = YK_OP_COMBINE,
                                         .device = out->replica->memory.device,
                                         .use_count = input_count + 1,
                                         .uses = uses,
                                         .reduction = errands->reduction};
    struct yk_dependencies before;
    order_write(errands, out, uses, &before);
    for (uint32_t i = 0; i < input_count; i++) {
        uses[i + 1] = use_of(&inputs[i], size, YK_ACCESS_READ);
        yk_placement_depend(inputs[i].replica, &uses[i + 1], &before);
    }
    uint64_t number = yk_emitter_emit(&before, &instruction);
    for (uint32_t i = 0; i < input_count; i++)
        yk_placement_note(errands->planner, inputs[i].replica, &uses[i + 1], number, 0);
    note_write(errands, out, uses, number);
}

/* `region` is within `from`, and goes to the same place relative to `to`. */
static void transfer(struct yk_errands *errands, const struct yk_spot *from,
                     struct yk_region region, const struct yk_spot *to)
{
    struct yk_use sent = {from->buffer->id, region, YK_ACCESS_READ};
    struct yk_use received = {to->buffer->id, region, YK_ACCESS_REPLACE};
    received.region.offset += to->offset - from->offset;
    struct yk_instruction receive = {
        .device = to->replica->memory.device, .use_count = 1, .uses = &received};
    struct yk_dependencies before;
    order_write(errands, to, &received, &before);
    uint64_t send = yk_placement_send(errands->planner, from->replica, &sent, &before, &receive);
    note_write(errands, to, &received, receive.number);
    if (from->replica->memory.node == YK_HOST)
        yk_dependencies_add(&errands->host_sends, send, false);
}

/* With no replica, nobody has written the bytes. */
static void carry(struct yk_errands *errands, const struct yk_spot *from, struct yk_region region,
                  const struct yk_spot *to)
{
    if (from->replica && !yk_memory_is(from->replica->memory, to->replica->memory)) {
        transfer(errands, from, region, to);
        return;
    }
    for (uint64_t row = 0; row < yk_region_row_count(&region); row++) {
        struct yk_spot in = *from, out = *to;
        in.offset = yk_region_row_start(&region, row);
        out.offset += in.offset - from->offset;
        combine(errands, &out, &in, from->replica != NULL, region.width);
    }
}

/* Sets its replica if `memory` has all the bytes. Returns whether they lie there. */
static bool find_in(struct yk_spot *spot, struct yk_memory memory, uint64_t size)
{
    if (spot->replica)
        return yk_memory_is(spot->replica->memory, memory);
    struct yk_region region = yk_region_of(spot->offset, size);
    struct yk_replica *own = yk_directory_find_replica(spot->buffer, memory);
    if (own && yk_directory_holds(own, &region))
        spot->replica = own;
    return spot->replica != NULL;
}

struct yk_memory yk_errands_find_home(struct yk_errands *errands, struct yk_spot spot,
                                      struct yk_memory otherwise)
{
    struct yk_region first = yk_region_of(spot.offset, 1);
    struct yk_supplies *supplies = &errands->planner->supplies;
    if (!find_in(&spot, otherwise, 1) && !spot.replica) {
        yk_directory_locate(spot.buffer, &first, otherwise.node, NULL, supplies);
        spot.replica = supplies->items->replica;
    }
    return spot.replica ? spot.replica->memory : otherwise;
}

void yk_errands_move(struct yk_errands *errands, struct yk_spot from, struct yk_spot to,
                     uint64_t size)
{
    struct yk_region region = yk_region_of(from.offset, size);
    if (find_in(&from, to.replica->memory, size) || from.replica) {
        carry(errands, &from, region, &to);
        return;
    }
    struct yk_supplies *supplies = &errands->planner->supplies;
    yk_directory_locate(from.buffer, &region, to.replica->memory.node, NULL, supplies);
    for (size_t i = 0; i < supplies->count; i++) {
        from.replica = supplies->items[i].replica;
        carry(errands, &from, supplies->items[i].region, &to);
    }
}

static uint32_t scratch_order(uint64_t block)
{
    uint32_t order = 0;
    while ((uint64_t)SMALLEST_SLOT << order < block)
        order++;
    return order;
}

uint64_t yk_errands_scratch_size(uint64_t block)
{
    return (uint64_t)SMALLEST_SLOT * SLOTS << scratch_order(block);
}

uint64_t yk_errands_scratch_growth(const struct yk_planner *planner, struct yk_memory memory,
                                   uint64_t block)
{
    const struct yk_buffer_entry *scratch = planner->scratch;
    uint64_t size = scratch ? scratch->size : 0;
    uint64_t held = scratch && yk_directory_find_replica(scratch, memory) ? size : 0;
    return YK_MAX(size, yk_errands_scratch_size(block)) - held;
}

void yk_errands_drop_scratch(struct yk_planner *planner)
{
    if (planner->scratch)
        yk_placement_forget(planner, planner->scratch->id);
    planner->scratch = NULL;
}

/* It is kept, because new memory costs more than the bytes that pass through it. */
void yk_errands_reserve(struct yk_errands *errands, uint64_t block)
{
    struct yk_planner *planner = errands->planner;
    uint64_t size = yk_errands_scratch_size(block), id = LAST_BUFFER - scratch_order(block);
    if (planner->scratch && planner->scratch->size >= size)
        return;
    yk_errands_drop_scratch(planner);
    planner->scratch = yk_directory_create(id, size);
    yk_table_insert(&planner->buffers, id, planner->scratch);
}

static struct yk_spot take_slot(struct yk_errands *errands, struct yk_memory memory)
{
    struct yk_buffer_entry *scratch = errands->planner->scratch;
    struct yk_replica *replica = yk_placement_replica(errands->planner, scratch, memory);
    return (struct yk_spot){scratch, replica->next_slot++ % SLOTS * (scratch->size / SLOTS),
                            replica, NULL};
}

struct yk_spot yk_errands_reduce(struct yk_errands *errands, struct yk_memory memory,
                                 struct yk_spot first, struct yk_spot second,
                                 const struct yk_spot *out, uint64_t size)
{
    struct yk_spot inputs[] = {first, second};
    const struct yk_spot *newest_slot = NULL;
    for (size_t i = 0; i < YK_COUNT_OF(inputs); i++) {
        if (!find_in(&inputs[i], memory, size)) {
            struct yk_spot slot = take_slot(errands, memory);
            yk_errands_move(errands, inputs[i], slot, size);
            inputs[i] = slot;
        }
        if (inputs[i].buffer == errands->planner->scratch)
            newest_slot = &inputs[i];
    }
    /* A result that stayed in its first slot would be overtaken by the blocks that follow. */
    struct yk_spot result = out ? *out : newest_slot ? *newest_slot : take_slot(errands, memory);
    combine(errands, &result, inputs, 2, size);
    return result;
}
