/* Finds the arrays that each access may reach. Those that share an access share a storage. */
#include "synth/lower.h"

#include "study/writing.h"
#include "synth/names.h"

#include <string.h>

enum {
    /* Each storage's addresses have its number above these bits, so no two arrays seem the same,
     * and none seems null. */
    STORAGE_BITS = 22,
    MOST_STORAGES = 1000,
    LEAST_BYTES = 64,
    MOST_PRIVATE_BYTES = 64 * 1024,
    MOST_TABLE_BYTES = 1 << 20,
};

struct yk_array {
    LLVMValueRef value;
    enum yk_storage_kind kind;
    int parameter; /* or -1 */
    uint32_t offset;
    struct yk_array *next, *leader;
    struct yk_storage *storage; /* of a leader */
    bool has_arguments;
};

LLVMValueRef yk_lower_pointer_of(LLVMValueRef instruction)
{
    if (LLVMIsAStoreInst(instruction))
        return LLVMGetOperand(instruction, 1);
    return LLVMIsALoadInst(instruction) || LLVMIsAAtomicRMWInst(instruction) ||
                   LLVMIsAAtomicCmpXchgInst(instruction)
               ? LLVMGetOperand(instruction, 0)
               : NULL;
}

static unsigned space_of(LLVMValueRef pointer)
{
    return LLVMGetPointerAddressSpace(LLVMTypeOf(pointer));
}

static void add(struct yk_lowering *self, LLVMValueRef value, enum yk_storage_kind kind,
                int parameter)
{
    struct yk_array *array = yk_arena_take(&self->graph->arena, 1, sizeof *array), **end;
    *array =
        (struct yk_array){.value = value, .kind = kind, .parameter = parameter, .leader = array};
    for (end = &self->first_array; *end;)
        end = &(*end)->next;
    *end = array;
    yk_table_insert(&self->arrays, (uintptr_t)value, array);
}

static void add_variables(struct yk_lowering *self, LLVMValueRef user)
{
    for (int i = 0; i < LLVMGetNumOperands(user); i++) {
        LLVMValueRef operand = LLVMGetOperand(user, (unsigned)i);
        if (LLVMIsAConstantExpr(operand))
            add_variables(self, operand);
        if (!LLVMIsAGlobalVariable(operand) || yk_table_find(&self->arrays, (uintptr_t)operand))
            continue;
        if (space_of(operand) == YK_SPACE_LOCAL)
            add(self, operand, YK_STORAGE_LOCAL, -1);
        else if (LLVMIsGlobalConstant(operand) && LLVMGetInitializer(operand))
            add(self, operand, YK_STORAGE_TABLE, -1);
        else
            yk_lower_refuse(self, "a variable of the program that is no defined constant");
    }
}

static struct yk_array *leader_of(struct yk_array *array)
{
    while (array->leader != array)
        array = array->leader;
    return array;
}

static void unite(struct yk_lowering *self, struct yk_array **found, struct yk_array *array)
{
    if (*found && (*found)->kind != array->kind)
        yk_lower_refuse(self,
                        "a pointer that may lead to a buffer or to a constant of the program");
    else if (*found)
        leader_of(array)->leader = leader_of(*found);
    *found = array;
}

static void trace(struct yk_lowering *self, LLVMValueRef pointer, struct yk_table *seen,
                  struct yk_array **found)
{
    if (yk_table_find(seen, (uintptr_t)pointer) || LLVMIsUndef(pointer) ||
        LLVMIsAConstantPointerNull(pointer))
        return;
    yk_table_insert(seen, (uintptr_t)pointer, self);
    struct yk_array *array = yk_table_find(&self->arrays, (uintptr_t)pointer);
    LLVMOpcode opcode = LLVMIsAConstantExpr(pointer) ? LLVMGetConstOpcode(pointer)
                                                     : LLVMGetInstructionOpcode(pointer);
    if (array) {
        unite(self, found, array);
    } else if (opcode == LLVMGetElementPtr || opcode == LLVMFreeze) {
        trace(self, LLVMGetOperand(pointer, 0), seen, found);
    } else if (opcode == LLVMPHI || opcode == LLVMSelect) {
        for (int i = opcode == LLVMSelect; i < LLVMGetNumOperands(pointer); i++)
            trace(self, LLVMGetOperand(pointer, (unsigned)i), seen, found);
    } else {
        for (array = self->first_array; array; array = array->next)
            if (space_of(array->value) == space_of(pointer))
                unite(self, found, array);
    }
}

struct yk_storage *yk_lower_storage(struct yk_lowering *self, LLVMValueRef pointer)
{
    struct yk_table seen = {0};
    struct yk_array *found = NULL;
    trace(self, pointer, &seen, &found);
    yk_table_free(&seen, NULL);
    return found ? leader_of(found)->storage : NULL;
}

static void write_constant(struct yk_lowering *self, LLVMValueRef value, uint8_t *bytes)
{
    LLVMTypeRef type = LLVMTypeOf(value);
    LLVMTypeKind kind = LLVMGetTypeKind(type);
    if (LLVMIsUndef(value) || LLVMIsNull(value))
        return;
    if (LLVMIsAConstantInt(value) || LLVMIsAConstantFP(value)) {
        uint64_t number = yk_lower_value(self, value).at[0]->number;
        for (uint64_t i = 0; i < YK_MIN(LLVMStoreSizeOfType(self->layout, type), 8); i++)
            bytes[i] = (uint8_t)(number >> 8 * i);
        return;
    }
    LLVMValueRef part = LLVMGetAggregateElement(value, 0);
    if (!part)
        yk_lower_refuse(self, "a constant that holds an address");
    for (unsigned i = 0; part; part = LLVMGetAggregateElement(value, ++i))
        write_constant(self, part,
                       bytes + (kind == LLVMStructTypeKind
                                    ? LLVMOffsetOfElement(self->layout, type, i)
                                    : i * LLVMABISizeOfType(self->layout, LLVMTypeOf(part))));
}

/* clang puts the kernel's name and a dot before that of a local variable. */
static const char *name_of(const struct yk_array *array)
{
    size_t size;
    const char *name = LLVMGetValueName2(array->value, &size), *dot = strrchr(name, '.');
    return dot && LLVMIsAGlobalVariable(array->value) ? dot + 1 : size > 0 ? name : "unnamed";
}

static void give_room(struct yk_lowering *self, struct yk_array *array, struct yk_storage **end)
{
    struct yk_graph *graph = self->graph;
    struct yk_array *leader = leader_of(array);
    struct yk_storage *storage = leader->storage;
    const char *name = yk_identifier_of(&graph->arena, name_of(array));
    if (!storage) {
        uint32_t number = 1;
        for (; *end; end = &(*end)->next)
            number++;
        storage = *end = leader->storage = yk_arena_take(&graph->arena, 1, sizeof *storage);
        *storage = (struct yk_storage){.number = number, .name = name, .kind = array->kind};
        if (number > MOST_STORAGES)
            yk_lower_refuse(self, "more than %d arrays", MOST_STORAGES);
    } else {
        storage->name = yk_write_string(&graph->arena, "%.80s, %s", storage->name, name);
    }
    leader->has_arguments |= array->parameter >= 0;
    if (array->parameter >= 0) {
        graph->storage_of[array->parameter] = storage;
        return;
    }
    LLVMTypeRef type = LLVMIsAAllocaInst(array->value) ? LLVMGetAllocatedType(array->value)
                                                       : LLVMGlobalGetValueType(array->value);
    uint64_t size = LLVMABISizeOfType(self->layout, type),
             alignment = YK_MAX(LLVMGetAlignment(array->value), 1);
    array->offset = (uint32_t)((storage->bytes + alignment - 1) / alignment * alignment);
    storage->bytes = (uint32_t)YK_MIN(array->offset + size, 1U << STORAGE_BITS);
    size = YK_MIN(size, 1U << STORAGE_BITS);
    graph->circuit.local_bytes += array->kind == YK_STORAGE_LOCAL ? (uint32_t)size : 0;
    graph->circuit.private_bytes += array->kind == YK_STORAGE_PRIVATE ? (uint32_t)size : 0;
    if (graph->circuit.local_bytes > graph->options.local_bytes)
        yk_lower_refuse(self, "more than %u bytes of local memory", graph->options.local_bytes);
    if (graph->circuit.private_bytes > MOST_PRIVATE_BYTES)
        yk_lower_refuse(self, "more than %d bytes of private memory", MOST_PRIVATE_BYTES);
    if (array->kind == YK_STORAGE_TABLE && storage->bytes > MOST_TABLE_BYTES)
        yk_lower_refuse(self, "a constant of more than %d bytes", MOST_TABLE_BYTES);
}

/* The arguments of a storage lie after its variables, where their settings say. */
static void give_addresses(struct yk_lowering *self)
{
    struct yk_graph *graph = self->graph;
    for (struct yk_array *it = self->first_array; it; it = it->next) {
        struct yk_storage *storage = leader_of(it)->storage;
        if (it->kind == YK_STORAGE_BUFFERS)
            continue;
        struct yk_lanes lanes = it->parameter < 0 ? yk_lower_zeros(self, LLVMTypeOf(it->value))
                                                  : yk_lower_value(self, it->value);
        uint32_t offset = it->parameter < 0 ? it->offset : (storage->bytes + 127) / 128 * 128;
        lanes.at[0] = yk_cell_pair(
            graph, YK_CELL_ADD, lanes.at[0],
            yk_cell_constant(graph, YK_ADDRESS_BITS, storage->number << STORAGE_BITS | offset));
        yk_lower_set(self, it->value, lanes);
    }
    for (struct yk_array *it = self->first_array; it; it = it->next) {
        struct yk_storage *storage = it->storage;
        if (!storage || it->kind == YK_STORAGE_BUFFERS)
            continue;
        if (it->has_arguments)
            storage->bytes = (storage->bytes + 127) / 128 * 128 + graph->options.local_bytes;
        storage->bytes = yk_power_for(YK_MAX(storage->bytes, LEAST_BYTES));
        if (it->kind == YK_STORAGE_TABLE)
            storage->contents = yk_arena_take(&graph->arena, storage->bytes, 1);
    }
    for (struct yk_array *it = self->first_array; it; it = it->next)
        if (it->kind == YK_STORAGE_TABLE)
            write_constant(self, LLVMGetInitializer(it->value),
                           leader_of(it)->storage->contents + it->offset);
}

void yk_lower_arrays(struct yk_lowering *self)
{
    struct yk_graph *graph = self->graph;
    struct yk_array *buffers = NULL;
    for (uint32_t i = 0; i < graph->circuit.parameter_count; i++) {
        enum yk_space space = graph->circuit.parameters[i].space;
        LLVMValueRef value = LLVMGetParam(self->function, i);
        if (space != YK_SPACE_PRIVATE)
            add(self, value, space == YK_SPACE_LOCAL ? YK_STORAGE_LOCAL : YK_STORAGE_BUFFERS,
                (int)i);
        if (graph->options.may_alias && space != YK_SPACE_PRIVATE && space != YK_SPACE_LOCAL)
            unite(self, &buffers, yk_table_find(&self->arrays, (uintptr_t)value));
    }
    for (int round = 0; round < 2; round++) {
        for (LLVMValueRef at = yk_first_instruction(self->function); at;
             at = yk_next_instruction(at)) {
            self->instruction = LLVMGetDebugLocLine(at) ? at : self->instruction;
            graph->top.has_barrier |= yk_is_barrier(at);
            if (round == 0)
                add_variables(self, at);
            if (round == 0 && LLVMIsAAllocaInst(at))
                add(self, at, YK_STORAGE_PRIVATE, -1);
            if (LLVMIsAAllocaInst(at) && !yk_cell_is(yk_lower_operand(self, at, 0).at[0], 1))
                yk_lower_refuse(self, "an array whose size is no constant");
            if (round == 1 && yk_lower_pointer_of(at))
                yk_lower_storage(self, yk_lower_pointer_of(at));
        }
    }
    self->instruction = NULL;
    for (struct yk_array *it = self->first_array; it && !self->refusal; it = it->next)
        give_room(self, it, &graph->storages);
    if (!self->refusal)
        give_addresses(self);
}
