#include "kernel/metadata.h"

#include <string.h>

bool yk_is_kernel(LLVMValueRef function)
{
    return !LLVMIsDeclaration(function) &&
           LLVMGetFunctionCallConv(function) == LLVMSPIRKERNELCallConv;
}

bool yk_kernel_metadata(LLVMValueRef kernel, const char *list, uint32_t count, LLVMValueRef *items)
{
    LLVMContextRef context = LLVMGetTypeContext(LLVMTypeOf(kernel));
    unsigned kind = LLVMGetMDKindIDInContext(context, list, (unsigned)strlen(list));
    bool is_found = false;
    size_t entry_count;
    LLVMValueMetadataEntry *entries = LLVMGlobalCopyAllMetadata(kernel, &entry_count);
    for (unsigned i = 0; i < entry_count && !is_found; i++) {
        LLVMValueRef node =
            LLVMMetadataAsValue(context, LLVMValueMetadataEntriesGetMetadata(entries, i));
        is_found = LLVMValueMetadataEntriesGetKind(entries, i) == kind &&
                   LLVMGetMDNodeNumOperands(node) == count;
        if (is_found)
            LLVMGetMDNodeOperands(node, items);
    }
    LLVMDisposeValueMetadataEntries(entries);
    return is_found;
}

const char **yk_kernel_texts(LLVMValueRef kernel, const char *list, struct yk_arena *arena)
{
    uint32_t count = LLVMCountParams(kernel);
    const char **texts = yk_arena_take(arena, count, sizeof *texts);
    LLVMValueRef *items = yk_arena_take(arena, count, sizeof *items);
    yk_kernel_metadata(kernel, list, count, items);
    for (uint32_t i = 0; i < count; i++) {
        unsigned size = 0;
        const char *text = items[i] ? LLVMGetMDString(items[i], &size) : NULL;
        texts[i] =
            (const char *)yk_arena_copy(arena, (struct yk_span){(const uint8_t *)text, size}).data;
    }
    return texts;
}
