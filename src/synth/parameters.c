/* A kernel's parameters, and the settings that hold its arguments. */
#include "synth/lower.h"

#include "kernel/metadata.h"
#include "synth/names.h"

#include <stdio.h>
#include <string.h>

struct yk_cell *yk_lower_setting(struct yk_graph *graph, uint32_t word)
{
    return yk_cell_make(graph, YK_CELL_SETTING, 32, word, NULL, NULL, NULL);
}

static void take_group_size(struct yk_lowering *self)
{
    struct yk_circuit *circuit = &self->graph->circuit;
    LLVMValueRef sizes[3] = {0};
    uint64_t items = 1;
    circuit->most_group_items = self->graph->options.group_items;
    if (!yk_kernel_metadata(self->function, "reqd_work_group_size", 3, sizes))
        return;
    for (int i = 0; i < 3; i++) {
        circuit->required_group[i] = (uint32_t)LLVMConstIntGetZExtValue(sizes[i]);
        items *= YK_MIN(circuit->required_group[i], YK_CIRCUIT_MOST_GROUP_ITEMS + 1);
    }
    if (items > YK_CIRCUIT_MOST_GROUP_ITEMS)
        yk_lower_refuse(self, "a work-group of more than %d", YK_CIRCUIT_MOST_GROUP_ITEMS);
    else
        circuit->most_group_items = (uint32_t)items;
}

static void take_value(struct yk_lowering *self, LLVMValueRef value,
                       const struct yk_circuit_parameter *parameter)
{
    struct yk_cell *words = NULL;
    for (uint32_t i = 0; 4 * i < parameter->bytes; i++)
        words = yk_cell_join(self->graph, yk_lower_setting(self->graph, parameter->first_word + i),
                             words);
    yk_lower_set(self, value, yk_lower_unpack(self, LLVMTypeOf(value), words));
}

void yk_lower_parameters(struct yk_lowering *self)
{
    struct yk_arena *arena = &self->graph->arena;
    struct yk_circuit *circuit = &self->graph->circuit;
    size_t size;
    const char *name = LLVMGetValueName2(self->function, &size);
    snprintf(circuit->name, sizeof circuit->name, "%s", name);
    self->graph->stem = yk_identifier_of(arena, name);
    if (strlen(self->graph->stem) >= sizeof circuit->name)
        yk_lower_refuse(self, "a kernel whose name has %d letters or more", YK_CIRCUIT_NAME_BYTES);
    if (LLVMCountParams(self->function) > YK_CIRCUIT_MOST_PARAMETERS)
        yk_lower_refuse(self, "more than %d parameters", YK_CIRCUIT_MOST_PARAMETERS);
    take_group_size(self);
    const char **names = yk_kernel_texts(self->function, "kernel_arg_name", arena),
               **types = yk_kernel_texts(self->function, "kernel_arg_type", arena),
               **bases = yk_kernel_texts(self->function, "kernel_arg_base_type", arena),
               **qualifiers = yk_kernel_texts(self->function, "kernel_arg_type_qual", arena);
    circuit->word_count = YK_WORD_ARGUMENTS;
    for (uint32_t i = 0; i < LLVMCountParams(self->function) && !self->refusal; i++) {
        struct yk_circuit_parameter *it = &circuit->parameters[circuit->parameter_count++];
        LLVMValueRef value = LLVMGetParam(self->function, i);
        LLVMTypeRef copied = yk_copied_type(self->function, i),
                    type = copied ? copied : LLVMTypeOf(value);
        snprintf(it->name, sizeof it->name, "%s", names[i]);
        snprintf(it->type, sizeof it->type, "%s", types[i]);
        snprintf(it->qualifiers, sizeof it->qualifiers, "%s", qualifiers[i]);
        bool is_pointer = LLVMGetTypeKind(type) == LLVMPointerTypeKind;
        if (is_pointer && (!strchr(bases[i], '*') || strstr(qualifiers[i], "pipe")))
            yk_lower_refuse(self, "the %s `%s`", types[i], names[i]);
        it->space = is_pointer ? (enum yk_space)LLVMGetPointerAddressSpace(type) : YK_SPACE_PRIVATE;
        it->bytes = (uint32_t)YK_MIN(LLVMABISizeOfType(self->layout, type), 1U << 20);
        it->first_word = circuit->word_count;
        circuit->word_count += (it->bytes + 3) / 4;
        if (circuit->word_count > YK_CIRCUIT_MOST_WORDS)
            yk_lower_refuse(self, "arguments of more than %d bytes",
                            4 * (YK_CIRCUIT_MOST_WORDS - YK_WORD_ARGUMENTS));
        else if (!copied)
            take_value(self, value, it);
    }
}
