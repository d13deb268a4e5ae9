/* Loads and stores, and the notes that every access to a buffer leaves. */
#include "kernel/walk.h"

#include "base/alloc.h"

enum { MOST_TABLE_ITEMS = 4096 };

static void note(struct yk_walk *walk, struct yk_access_note access)
{
    walk->accesses = yk_grow(walk->accesses, &walk->access_capacity, walk->access_count + 1,
                             sizeof *walk->accesses);
    access.line = yk_walk_line(walk);
    access.is_volatile = yk_walk_is_volatile(walk);
    walk->accesses[walk->access_count++] = access;
}

void yk_walk_access_everything(struct yk_walk *walk, enum yk_access_kind kind)
{
    yk_node anywhere = yk_terms_data(&walk->terms, 64);
    for (uint32_t i = 0; i < walk->formulas->parameter_count; i++)
        if (walk->formulas->parameters[i].is_buffer)
            note(walk, (struct yk_access_note){i, kind, anywhere, walk->guard, 1, 1, 0, false});
}

/* The offset of any item, and in `guard` which items there are. */
static yk_node offset_of_item(struct yk_walk *walk, yk_node start,
                              const struct yk_transfer *transfer, yk_guard *guard)
{
    struct yk_terms *terms = &walk->terms;
    if (transfer->offset)
        start = yk_terms_add(terms, start, transfer->offset);
    if (transfer->count) {
        uint32_t bits = transfer->count->bits;
        yk_node counter = yk_terms_counter(terms, walk->depth + 1);
        yk_node zero = yk_terms_constant(terms, bits, 0);
        yk_node trips =
            yk_terms_trips(terms, 0, zero, yk_terms_constant(terms, bits, 1), transfer->count);
        yk_node exists = trips->kind == YK_TERM_TRIPS
                             ? yk_terms_binary(terms, YK_TERM_BELOW_TRIPS, false, counter, trips)
                             : yk_terms_data(terms, 1);
        *guard = yk_logic_and(&walk->logic, *guard, yk_logic_of_term(&walk->logic, exists));
        yk_node item = yk_terms_resize(terms, counter, start->bits, false);
        start = yk_terms_add(
            terms, start, yk_terms_binary(terms, YK_TERM_MULTIPLY, false, item, transfer->stride));
    }
    return yk_terms_resize(terms, start, 64, false);
}

static void note_transfer(struct yk_walk *walk, struct yk_access_note access,
                          const struct yk_transfer *transfer)
{
    uint64_t edges = transfer->grain | transfer->bytes | transfer->padding | YK_MAX_GRAIN;
    access.grain = (uint32_t)(edges & -edges);
    access.bytes = (uint32_t)transfer->bytes;
    if (transfer->bytes + transfer->padding > YK_MAX_SITE_BYTES) {
        access.offset = yk_terms_data(&walk->terms, 64);
        access.bytes = access.grain = 1;
    } else if (transfer->padding) {
        if (access.kind == YK_STORES)
            note(walk, access);
        access.bytes += (uint32_t)transfer->padding;
        access.kind = access.kind == YK_LOADS ? YK_LOADS : YK_MAY_STORE;
    }
    note(walk, access);
}

void yk_walk_access(struct yk_walk *walk, LLVMValueRef pointer, struct yk_transfer transfer)
{
    struct yk_origins origins = yk_walk_origins(walk, pointer);
    if (origins.is_wild) {
        yk_walk_obstruct(walk, yk_walk_line(walk),
                         "a pointer that comes from memory or an integer");
        yk_walk_access_everything(walk, transfer.kind == YK_LOADS ? YK_LOADS : YK_MAY_STORE);
    }
    if (origins.count == 0 || transfer.bytes == 0)
        return;
    struct yk_value value = yk_walk_value(walk, pointer);
    yk_guard guard = walk->guard;
    yk_node offset = offset_of_item(walk, value.lanes[YK_LANE_OFFSET], &transfer, &guard);
    for (uint32_t i = 0; i < origins.count; i++) {
        struct yk_access_note access = {
            origins.arguments[i], transfer.kind, offset, guard, 0, 0, 0, false};
        if (origins.count > 1 || origins.is_other) {
            yk_node base = yk_terms_constant(&walk->terms, YK_BASE_BITS, access.argument);
            yk_node is_chosen = yk_terms_binary(&walk->terms, YK_TERM_EQUAL, false,
                                                value.lanes[YK_LANE_BASE], base);
            access.guard =
                yk_logic_and(&walk->logic, guard, yk_logic_of_term(&walk->logic, is_chosen));
        }
        note_transfer(walk, access, &transfer);
    }
}

void yk_walk_access_anywhere(struct yk_walk *walk, LLVMValueRef pointer)
{
    yk_node anywhere = yk_terms_data(&walk->terms, walk->pointer_bits);
    yk_walk_access(walk, pointer,
                   (struct yk_transfer){.kind = YK_MAY_STORE, .bytes = 1, .offset = anywhere});
}

void yk_walk_atomic(struct yk_walk *walk, LLVMValueRef pointer, const char *name)
{
    if (!yk_walk_may_be_shared(walk, pointer))
        return;
    yk_walk_obstruct(walk, yk_walk_line(walk), "%s on `%s`", name,
                     yk_walk_pointer_name(walk, pointer));
    yk_walk_access_anywhere(walk, pointer);
}

/* A driver may store a vector element by element, and one of three as if it had four. */
struct yk_transfer yk_walk_transfer_of(struct yk_walk *walk, enum yk_access_kind kind,
                                       LLVMTypeRef type)
{
    uint64_t element = LLVMStoreSizeOfType(walk->layout, yk_type_element(type));
    LLVMTypeKind form = LLVMGetTypeKind(type);
    return (struct yk_transfer){
        .kind = kind,
        .bytes = LLVMStoreSizeOfType(walk->layout, type),
        .grain = form == LLVMStructTypeKind || form == LLVMArrayTypeKind ? 1 : element,
        .padding = yk_type_lanes(type) == 3 ? element : 0,
    };
}

static bool read_field(struct yk_walk *walk, struct yk_value *value)
{
    struct yk_value pointer = yk_walk_operand(walk, 0);
    yk_node base = pointer.lanes[YK_LANE_BASE], offset = pointer.lanes[YK_LANE_OFFSET];
    uint32_t bits = value->lanes[0]->bits;
    if (base->kind != YK_TERM_CONSTANT || !yk_table_find(&walk->fixed_structs, base->value) ||
        offset->kind != YK_TERM_CONSTANT || offset->value > YK_MAX_VALUE_BYTES || bits % 8)
        return false;
    for (uint32_t i = 0; i < value->count; i++)
        value->lanes[i] = yk_terms_leaf(&walk->terms, YK_TERM_ARGUMENT, bits,
                                        base->value << 32 | (offset->value + i * bits / 8));
    return true;
}

struct extremes {
    int64_t least, most;
    uint32_t items_left;
};

static bool find_extremes(LLVMValueRef table, LLVMTypeRef item, struct extremes *extremes)
{
    if (!table || extremes->items_left == 0)
        return false;
    extremes->items_left--;
    if (LLVMIsAConstantInt(table) && LLVMTypeOf(table) == item) {
        extremes->least = YK_MIN(extremes->least, LLVMConstIntGetSExtValue(table));
        extremes->most = YK_MAX(extremes->most, LLVMConstIntGetSExtValue(table));
        return true;
    }
    if (LLVMGetTypeKind(LLVMTypeOf(table)) != LLVMArrayTypeKind)
        return false;
    for (unsigned i = 0; i < LLVMGetArrayLength(LLVMTypeOf(table)); i++)
        if (!find_extremes(LLVMGetAggregateElement(table, i), item, extremes))
            return false;
    return true;
}

static bool is_array_of(LLVMTypeRef type, LLVMTypeRef item)
{
    while (LLVMGetTypeKind(type) == LLVMArrayTypeKind)
        type = LLVMGetElementType(type);
    return type == item;
}

/* What comes from a constant table, such as a stencil's offsets, lies between its extremes. */
static void bound_by_table(struct yk_walk *walk, struct yk_value *value)
{
    LLVMTypeRef item = LLVMTypeOf(walk->instruction);
    LLVMValueRef table = LLVMGetOperand(walk->instruction, 0);
    while ((LLVMIsAGetElementPtrInst(table) ||
            (LLVMIsAConstantExpr(table) && LLVMGetConstOpcode(table) == LLVMGetElementPtr)) &&
           is_array_of(LLVMGetGEPSourceElementType(table), item))
        table = LLVMGetOperand(table, 0);
    struct extremes extremes = {INT64_MAX, INT64_MIN, MOST_TABLE_ITEMS};
    if (!LLVMIsAGlobalVariable(table) || !LLVMIsGlobalConstant(table) ||
        !find_extremes(LLVMGetInitializer(table), item, &extremes) ||
        extremes.least > extremes.most)
        return;
    struct yk_terms *terms = &walk->terms;
    yk_node any = value->lanes[0],
            least = yk_terms_constant(terms, any->bits, (uint64_t)extremes.least);
    yk_node most = yk_terms_constant(terms, any->bits, (uint64_t)extremes.most);
    value->lanes[0] =
        least == most
            ? least
            : yk_terms_binary(terms, YK_TERM_MIN, true,
                              yk_terms_binary(terms, YK_TERM_MAX, true, any, least), most);
}

struct yk_value yk_walk_load(struct yk_walk *walk)
{
    LLVMValueRef pointer = LLVMGetOperand(walk->instruction, 0);
    LLVMTypeRef type = LLVMTypeOf(walk->instruction);
    if (LLVMGetOrdering(walk->instruction) != LLVMAtomicOrderingNotAtomic)
        yk_walk_atomic(walk, pointer, "an atomic load");
    yk_walk_access(walk, pointer, yk_walk_transfer_of(walk, YK_LOADS, type));
    struct yk_value value = yk_walk_any(walk, type);
    if (value.count && !yk_type_is_pointer(type) && !read_field(walk, &value))
        bound_by_table(walk, &value);
    return value;
}

/* Clang writes `v[i].x = 1` as a load and a store of all of v[i], where a driver may store x alone.
 */
static bool keeps_some_lanes(LLVMValueRef stored, LLVMValueRef pointer)
{
    if (!LLVMIsAInsertElementInst(stored) && !LLVMIsAShuffleVectorInst(stored))
        return false;
    LLVMValueRef old = LLVMGetOperand(stored, 0);
    return LLVMIsALoadInst(old) && LLVMGetOperand(old, 0) == pointer;
}

void yk_walk_store(struct yk_walk *walk)
{
    LLVMValueRef stored = LLVMGetOperand(walk->instruction, 0);
    LLVMValueRef pointer = LLVMGetOperand(walk->instruction, 1);
    if (LLVMGetOrdering(walk->instruction) != LLVMAtomicOrderingNotAtomic)
        yk_walk_atomic(walk, pointer, "an atomic store");
    if (yk_walk_origins(walk, stored).count)
        yk_walk_obstruct(walk, yk_walk_line(walk), "a pointer into `%s` is stored in memory",
                         yk_walk_pointer_name(walk, stored));
    enum yk_access_kind kind = YK_MAY_STORE;
    if (yk_walk_may_be_shared(walk, pointer) && !keeps_some_lanes(stored, pointer))
        kind = yk_walk_kind_of_store(walk, stored);
    struct yk_transfer transfer = yk_walk_transfer_of(walk, kind, LLVMTypeOf(stored));
    transfer.grain |= LLVMGetAlignment(walk->instruction);
    yk_walk_access(walk, pointer, transfer);
}
