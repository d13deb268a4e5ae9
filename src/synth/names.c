#include "synth/names.h"

#include "base/alloc.h"
#include "study/writing.h"

#include <ctype.h>
#include <stdio.h>
#include <string.h>

struct yk_called yk_called_by(LLVMValueRef instruction)
{
    struct yk_called callee = {.lanes = 1};
    if (LLVMIsACallInst(instruction))
        callee.function = LLVMIsAFunction(LLVMGetCalledValue(instruction));
    if (!callee.function)
        return callee;
    size_t size;
    const char *name = LLVMGetValueName2(callee.function, &size);
    char *at = (char *)name;
    size_t length = strncmp(name, "_Z", 2) == 0 ? strtoul(name + 2, &at, 10) : 0;
    callee.is_mangled = length > 0 && length <= strlen(at);
    snprintf(callee.name, sizeof callee.name, "%.*s", (int)(callee.is_mangled ? length : size),
             callee.is_mangled ? at : name);
    if (!callee.is_mangled)
        return callee;
    /* Past a pointer with its address space and qualifiers, and a vector. */
    at += length + (at[length] == 'P');
    at += strncmp(at, "U3AS", 4) == 0 && at[4] ? 5 : 0;
    at += strspn(at, "rVK");
    if (strncmp(at, "Dv", 2) == 0) {
        callee.lanes = (unsigned)strtoul(at + 2, &at, 10);
        at += *at == '_';
    }
    callee.letter = *at;
    return callee;
}

bool yk_is_barrier(LLVMValueRef instruction)
{
    struct yk_called callee = yk_called_by(instruction);
    return callee.is_mangled && LLVMIsDeclaration(callee.function) &&
           (strcmp(callee.name, "barrier") == 0 || strcmp(callee.name, "work_group_barrier") == 0);
}

bool yk_is_fence(LLVMValueRef instruction)
{
    struct yk_called callee = yk_called_by(instruction);
    return callee.is_mangled && LLVMIsDeclaration(callee.function) &&
           (strcmp(callee.name, "mem_fence") == 0 || strcmp(callee.name, "read_mem_fence") == 0 ||
            strcmp(callee.name, "write_mem_fence") == 0);
}

LLVMTypeRef yk_copied_type(LLVMValueRef function, unsigned parameter)
{
    LLVMAttributeRef attribute =
        LLVMGetEnumAttributeAtIndex(function, parameter + 1, yk_attribute_kind("byval"));
    return attribute ? LLVMGetTypeAttributeValue(attribute) : NULL;
}

LLVMValueRef yk_first_instruction(LLVMValueRef function)
{
    LLVMBasicBlockRef block = LLVMGetFirstBasicBlock(function);
    return block ? LLVMGetFirstInstruction(block) : NULL;
}

LLVMValueRef yk_next_instruction(LLVMValueRef instruction)
{
    LLVMValueRef next = LLVMGetNextInstruction(instruction);
    LLVMBasicBlockRef block =
        next ? NULL : LLVMGetNextBasicBlock(LLVMGetInstructionParent(instruction));
    return block ? LLVMGetFirstInstruction(block) : next;
}

const char *yk_identifier_of(struct yk_arena *arena, const char *text)
{
    struct yk_bytes name = {0};
    for (const unsigned char *at = (const unsigned char *)text; *at; at++)
        yk_write(&name, *at < 128 && (isalnum(*at) || *at == '_') ? "%c" : "_x%02x", *at);
    return (const char *)yk_write_end(&name, arena).data;
}
