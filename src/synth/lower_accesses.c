/* Addresses, loads, stores and atomics. */
#include "synth/lower.h"

enum { MOST_ACCESS_BYTES = 16, ATOMIC_BITS = 32, GROUP_SLOT_BITS = 2, LEAST_ITEM_SLOTS = 128 };

/* The constant is added last, so that the order of accesses can see which are apart. */
struct yk_cell *yk_lower_address(struct yk_lowering *self, LLVMValueRef element_pointer)
{
    struct yk_graph *graph = self->graph;
    uint64_t offset, more;
    struct yk_cell *sum = yk_cell_base(yk_lower_operand(self, element_pointer, 0).at[0], &offset);
    LLVMTypeRef type = LLVMGetGEPSourceElementType(element_pointer);
    if (LLVMGetTypeKind(LLVMTypeOf(element_pointer)) != LLVMPointerTypeKind)
        yk_lower_refuse(self, "a vector of pointers");
    sum = sum ? sum : yk_cell_constant(graph, YK_ADDRESS_BITS, 0);
    for (int i = 1; i < LLVMGetNumOperands(element_pointer); i++) {
        struct yk_cell *index =
            yk_cell_resize(graph, yk_lower_operand(self, element_pointer, (unsigned)i).at[0],
                           YK_ADDRESS_BITS, true);
        if (i > 1 && LLVMGetTypeKind(type) == LLVMStructTypeKind) {
            offset += LLVMOffsetOfElement(self->layout, type, (unsigned)index->number);
            type = LLVMStructGetTypeAtIndex(type, (unsigned)index->number);
            continue;
        }
        type = i > 1 ? LLVMGetElementType(type) : type;
        uint64_t size = LLVMABISizeOfType(self->layout, type);
        index = yk_cell_base(index, &more);
        offset += more * size;
        if (index)
            sum = yk_cell_pair(graph, YK_CELL_ADD, sum,
                               yk_cell_pair(graph, YK_CELL_MULTIPLY, index,
                                            yk_cell_constant(graph, YK_ADDRESS_BITS, size)));
    }
    return yk_cell_pair(graph, YK_CELL_ADD, sum, yk_cell_constant(graph, YK_ADDRESS_BITS, offset));
}

/* An address that is out of bounds stays within the work-item's or the group's own memory. */
static struct yk_cell *in_slot(struct yk_graph *graph, const struct yk_storage *storage,
                               struct yk_cell *address)
{
    bool is_local = storage->kind == YK_STORAGE_LOCAL;
    uint32_t *bits = is_local ? &graph->group_slot_bits : &graph->item_slot_bits;
    *bits =
        is_local
            ? GROUP_SLOT_BITS
            : yk_bits_for(YK_MAX(LEAST_ITEM_SLOTS,
                                 graph->top.has_barrier ? 2 * graph->circuit.most_group_items : 0));
    struct yk_cell *slot = yk_cell_make(
        graph, YK_CELL_ID, *bits, is_local ? YK_ID_GROUP_SLOT : YK_ID_ITEM_SLOT, NULL, NULL, NULL);
    slot->name = is_local ? "group_slot" : "item_slot";
    address = yk_cell_slice(graph, address, 0, yk_bits_for(storage->bytes));
    return yk_cell_resize(graph, yk_cell_join(graph, slot, address), YK_ADDRESS_BITS, false);
}

static struct yk_cell *look_up(struct yk_graph *graph, struct yk_storage *storage,
                               struct yk_cell *address, uint32_t bytes)
{
    uint32_t first = yk_bits_for(bytes);
    struct yk_cell *cell = yk_cell_make(
        graph, YK_CELL_LOOK_UP, 8 * bytes, storage->number,
        yk_cell_slice(graph, address, first, yk_bits_for(storage->bytes) - first), NULL, NULL);
    cell->storage = storage;
    return cell;
}

struct access {
    struct yk_storage *storage;
    struct yk_cell *address;
    enum yk_deed deed;
    bool is_ordered;
};

static struct yk_cell *access_piece(struct yk_lowering *self, const struct access *access,
                                    uint32_t offset, uint32_t bytes, struct yk_cell *data)
{
    struct yk_graph *graph = self->graph;
    struct yk_storage *storage = access->storage;
    struct yk_cell *address = yk_cell_pair(graph, YK_CELL_ADD, access->address,
                                           yk_cell_constant(graph, YK_ADDRESS_BITS, offset));
    if (storage && storage->kind == YK_STORAGE_TABLE && data)
        yk_lower_refuse(self, "a write to a constant");
    if (!storage || self->refusal)
        return yk_cell_constant(graph, 8 * bytes, 0);
    if (storage->kind == YK_STORAGE_TABLE)
        return look_up(graph, storage, address, bytes);
    bool is_buffer = storage->kind == YK_STORAGE_BUFFERS;
    struct yk_cell *inputs[] = {self->enable,
                                is_buffer ? address : in_slot(graph, storage, address), data};
    struct yk_cell *cell =
        yk_cell_place(graph, self->body, YK_CELL_ACCESS, 8 * bytes, data ? 3 : 2, inputs);
    cell->origin = address;
    cell->number = access->deed;
    cell->storage = storage;
    cell->bytes = bytes;
    cell->is_ordered = access->is_ordered && storage->kind != YK_STORAGE_PRIVATE;
    cell->epoch = self->epoch + cell->is_ordered;
    self->epoch += 2 * cell->is_ordered;
    graph->orders_buffers |= is_buffer && cell->is_ordered;
    return cell;
}

/* In pieces that are aligned, so that none lies in two words. */
static struct yk_lanes load_or_store(struct yk_lowering *self, LLVMValueRef it,
                                     const struct access *access)
{
    struct yk_graph *graph = self->graph;
    bool stores = access->deed == YK_DEED_STORE;
    LLVMTypeRef type = LLVMTypeOf(stores ? LLVMGetOperand(it, 0) : it);
    struct yk_lanes lanes = stores ? yk_lower_operand(self, it, 0) : yk_lower_zeros(self, type);
    uint32_t size = (uint32_t)LLVMStoreSizeOfType(self->layout, type);
    uint32_t bytes =
        YK_MIN(LLVMGetAlignment(it), YK_MIN(graph->options.bus_bytes, MOST_ACCESS_BYTES));
    struct yk_cell *loaded = NULL, *data = NULL;
    if (lanes.count == 0 || self->refusal)
        return yk_lower_zeros(self, LLVMTypeOf(it));
    if (stores)
        data = yk_cell_resize(graph, yk_lower_pack(self, type, lanes), 8 * size, false);
    for (uint32_t done = 0; done < size; done += bytes) {
        while (bytes > size - done)
            bytes /= 2;
        struct yk_cell *piece =
            access_piece(self, access, done, bytes,
                         data ? yk_cell_slice(graph, data, 8 * done, 8 * bytes) : NULL);
        loaded = stores ? NULL : yk_cell_join(graph, piece, loaded);
    }
    return yk_lower_unpack(self, LLVMTypeOf(it), loaded);
}

static struct yk_lanes atomic(struct yk_lowering *self, LLVMValueRef it, struct access *access)
{
    static const enum yk_deed DEEDS[] = {[LLVMAtomicRMWBinOpXchg] = YK_DEED_STORE,
                                         [LLVMAtomicRMWBinOpAdd] = YK_DEED_ADD,
                                         [LLVMAtomicRMWBinOpSub] = YK_DEED_ADD,
                                         [LLVMAtomicRMWBinOpAnd] = YK_DEED_AND,
                                         [LLVMAtomicRMWBinOpOr] = YK_DEED_OR,
                                         [LLVMAtomicRMWBinOpXor] = YK_DEED_XOR,
                                         [LLVMAtomicRMWBinOpMax] = YK_DEED_MAX,
                                         [LLVMAtomicRMWBinOpMin] = YK_DEED_MIN,
                                         [LLVMAtomicRMWBinOpUMax] = YK_DEED_UNSIGNED_MAX,
                                         [LLVMAtomicRMWBinOpUMin] = YK_DEED_UNSIGNED_MIN};
    struct yk_graph *graph = self->graph;
    struct yk_lanes result = yk_lower_zeros(self, LLVMTypeOf(it));
    struct yk_cell *operand = yk_lower_operand(self, it, 1).at[0], *data = operand;
    if (LLVMIsAAtomicCmpXchgInst(it)) {
        access->deed = YK_DEED_COMPARE_EXCHANGE;
        data = yk_cell_join(graph, operand, yk_lower_operand(self, it, 2).at[0]);
    } else {
        LLVMAtomicRMWBinOp operation = LLVMGetAtomicRMWBinOp(it);
        access->deed = operation < YK_COUNT_OF(DEEDS) ? DEEDS[operation] : YK_DEED_LOAD;
        if (operation == LLVMAtomicRMWBinOpSub)
            data = yk_cell_pair(graph, YK_CELL_SUBTRACT, result.at[0], operand);
    }
    if (operand->bits != ATOMIC_BITS || access->deed == YK_DEED_LOAD) {
        yk_lower_refuse(self, "this atomic operation");
        return result;
    }
    result.at[0] = access_piece(self, access, 0, ATOMIC_BITS / 8, data);
    if (result.count > 1)
        result.at[1] = yk_cell_pair(graph, YK_CELL_EQUAL, result.at[0], operand);
    return result;
}

struct yk_lanes yk_lower_access(struct yk_lowering *self, LLVMValueRef it)
{
    LLVMValueRef pointer = yk_lower_pointer_of(it);
    struct access access = {yk_lower_storage(self, pointer), yk_lower_value(self, pointer).at[0],
                            LLVMIsAStoreInst(it) ? YK_DEED_STORE : YK_DEED_LOAD, true};
    if (!LLVMIsALoadInst(it) && !LLVMIsAStoreInst(it))
        return atomic(self, it, &access);
    access.is_ordered = LLVMGetVolatile(it) || LLVMGetOrdering(it) != LLVMAtomicOrderingNotAtomic;
    return load_or_store(self, it, &access);
}
