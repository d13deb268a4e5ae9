#include "accord/slicer.h"

#include "base/alloc.h"

enum {
    MOST_PIECES = 32,
    DIRECTIONS = 4, /* 0 is the planner's own tag */
    STEPS_OF_PIECE = YK_MAX_NEIGHBOURS + 2,
};

_Static_assert(MOST_PIECES *DIRECTIONS <= YK_TAG_STEP, "the tags of pieces must fit");
_Static_assert(MOST_PIECES *STEPS_OF_PIECE + 1 < YK_SLICER_STEP, "their numbers must fit");

/* One receive of the host's, on its way through this copy. */
struct spreading {
    const struct yk_slicer *slicer;
    const struct yk_instruction *receive;
    uint64_t last_number;
    uint32_t from; /* the neighbour that passes it on; or this copy, if its own node sends it */
    uint64_t arrival, earlier_pieces;
};

static bool is_transfer(const struct yk_instruction *instruction)
{
    return instruction->operation == YK_OP_SEND || instruction->operation == YK_OP_RECEIVE;
}

static void pass_as_join(const struct yk_slicer *slicer, uint32_t node,
                         const struct yk_instruction *transfer)
{
    struct yk_instruction join = {.number = transfer->number,
                                  .record = transfer->record,
                                  .operation = YK_OP_JOIN,
                                  .flags = transfer->flags & ~(uint32_t)YK_TRACED,
                                  .dependency_count = transfer->dependency_count,
                                  .dependencies = transfer->dependencies};
    slicer->sink(slicer->owner, node, &join);
}

static uint64_t emit(struct spreading *spreading, struct yk_instruction *instruction)
{
    instruction->number = ++spreading->last_number;
    spreading->slicer->sink(spreading->slicer->owner, YK_HOST, instruction);
    return instruction->number;
}

/* A copy may send one piece to all its neighbours at once, so each direction has a tag. */
static uint64_t tag_of(const struct spreading *spreading, uint64_t piece, uint32_t from,
                       uint32_t to)
{
    const struct yk_copies *copies = &spreading->slicer->copies;
    uint32_t place = yk_copies_place(copies, to);
    return spreading->receive->tag + piece * DIRECTIONS +
           (place < yk_copies_place(copies, from) ? 3 : 1 + place % 2);
}

static void spread_piece(struct spreading *spreading, uint64_t piece, struct yk_region region,
                         bool is_last)
{
    const struct yk_copies *copies = &spreading->slicer->copies;
    const struct yk_instruction *whole = spreading->receive;
    struct yk_use use = {whole->uses->buffer, region, whole->uses->access};
    struct yk_instruction step = *whole;
    step.flags = 0;
    step.uses = &use;
    if (spreading->from != copies->self) {
        step.peer = spreading->from;
        step.tag = tag_of(spreading, piece, spreading->from, copies->self);
        spreading->arrival = emit(spreading, &step);
    }

    uint64_t ends[STEPS_OF_PIECE] = {yk_dependency(spreading->arrival, true)};
    uint32_t end_count = 1, neighbours[YK_MAX_NEIGHBOURS];
    use.access = YK_ACCESS_READ;
    step.operation = YK_OP_SEND;
    step.dependencies = ends;
    step.dependency_count = 1;
    for (uint32_t i = 0, count = yk_copies_neighbours(copies, neighbours); i < count; i++) {
        if (neighbours[i] == spreading->from)
            continue;
        step.peer = neighbours[i];
        step.tag = tag_of(spreading, piece, copies->self, step.peer);
        ends[end_count++] = yk_dependency(emit(spreading, &step), false);
    }

    if (piece > 0)
        ends[end_count++] = yk_dependency(spreading->earlier_pieces, true);
    step.dependency_count = end_count;
    step.flags = is_last ? whole->flags : 0;
    step.number = spreading->earlier_pieces = is_last ? whole->number : ++spreading->last_number;
    pass_as_join(spreading->slicer, YK_HOST, &step);
}

static void spread(const struct yk_slicer *slicer, const struct yk_instruction *receive)
{
    struct spreading spreading = {.slicer = slicer,
                                  .receive = receive,
                                  .last_number = receive->number - YK_SLICER_STEP,
                                  .from = yk_copies_towards(&slicer->copies, receive->peer)};
    if (spreading.from == slicer->copies.self) {
        struct yk_instruction from_node = *receive;
        from_node.flags &= YK_TRACED;
        spreading.arrival = emit(&spreading, &from_node);
    }
    const struct yk_region *region = &receive->uses->region;
    uint64_t size = yk_region_bytes(region), count = YK_MIN(size / slicer->piece, MOST_PIECES);
    if (count <= 1 || !yk_region_is_contiguous(region)) {
        spread_piece(&spreading, 0, *region, true);
        return;
    }
    for (uint64_t piece = 0, step = size / count; piece < count; piece++) {
        bool is_last = piece + 1 == count;
        spread_piece(
            &spreading, piece,
            yk_region_of(region->offset + piece * step, is_last ? size - piece * step : step),
            is_last);
    }
}

static void slice_for_host(const struct yk_slicer *slicer, const struct yk_instruction *planned)
{
    const struct yk_copies *copies = &slicer->copies;
    uint64_t dependencies[YK_MAX_DEPENDENCIES];
    struct yk_instruction own = *planned;
    own.number *= YK_SLICER_STEP;
    own.dependencies = dependencies;
    for (uint32_t i = 0; i < own.dependency_count; i++)
        dependencies[i] =
            yk_dependency(yk_dependency_number(planned->dependencies[i]) * YK_SLICER_STEP,
                          yk_dependency_is_strict(planned->dependencies[i]));
    bool is_with_node = is_transfer(&own) && own.peer != YK_HOST;
    if (is_with_node && own.operation == YK_OP_RECEIVE && own.use_count > 0 && copies->count > 1)
        spread(slicer, &own);
    else if (is_with_node && own.peer != copies->self)
        pass_as_join(slicer, YK_HOST, &own);
    else
        slicer->sink(slicer->owner, YK_HOST, &own);
}

void yk_slicer_take(const struct yk_slicer *slicer, uint32_t node,
                    const struct yk_instruction *instruction)
{
    if (node == YK_HOST)
        slice_for_host(slicer, instruction);
    else if (node == slicer->copies.self && instruction->peer > slicer->copies.count)
        pass_as_join(slicer, node, instruction);
    else if (node == slicer->copies.self)
        slicer->sink(slicer->owner, node, instruction);
}
