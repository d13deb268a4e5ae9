/* The names of LLVM's functions and attributes, and names for Verilog. */
#ifndef YK_SYNTH_NAMES_H
#define YK_SYNTH_NAMES_H

#include "kernel/prepare.h"

/* Called with a parameter's index and that of a word of its argument. */
#define YK_ARGUMENT_WORD "yoke.argument"

struct yk_called {
    LLVMValueRef function; /* NULL unless the instruction calls one */
    bool is_mangled;
    char name[80]; /* as the source has it */
    /* Of the first parameter, or what it points to: the letter that stands for its elements in
     * mangled names, as 'j' does for uint, and how many it has. */
    char letter;
    unsigned lanes;
};

struct yk_called yk_called_by(LLVMValueRef instruction);
bool yk_is_barrier(LLVMValueRef instruction);
bool yk_is_fence(LLVMValueRef instruction);

/* The type of a struct that a function takes by value; else NULL. */
LLVMTypeRef yk_copied_type(LLVMValueRef function, unsigned parameter);

/* Through all blocks. */
LLVMValueRef yk_first_instruction(LLVMValueRef function);
LLVMValueRef yk_next_instruction(LLVMValueRef instruction);

/* The text, with a code for each byte that no identifier may have. */
const char *yk_identifier_of(struct yk_arena *arena, const char *text);

#endif
