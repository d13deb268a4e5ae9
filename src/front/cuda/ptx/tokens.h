/* The words of PTX text. An opcode with its modifiers is one word, and so is %tid.x. */
#ifndef YK_PTX_TOKENS_H
#define YK_PTX_TOKENS_H

#include "base/arena.h"

#include <stdbool.h>

struct yk_ptx_token {
    const char *text; /* empty in the last token, and only there */
    uint32_t line;
};

/* Never moves past the last token. */
struct yk_ptx_cursor {
    const struct yk_ptx_token *at;
};

struct yk_ptx_type {
    char kind; /* 'b', 'u', 's', 'f' or 'p'; 0 for none */
    uint8_t bits;
};

struct yk_ptx_number {
    uint64_t value;
    uint8_t float_bits; /* 0 for an integer */
};

/* The caller frees the array. Its texts lie in the arena. */
struct yk_ptx_token *yk_ptx_split(struct yk_span text, struct yk_arena *arena);

const char *yk_ptx_next(struct yk_ptx_cursor *cursor);
bool yk_ptx_sees(const struct yk_ptx_cursor *cursor, const char *text);
bool yk_ptx_accept(struct yk_ptx_cursor *cursor, const char *text);
bool yk_ptx_accept_number(struct yk_ptx_cursor *cursor, struct yk_ptx_number *number);
void yk_ptx_skip_line(struct yk_ptx_cursor *cursor);
void yk_ptx_skip_past(struct yk_ptx_cursor *cursor, const char *text);

/* From just after an opening brace. Returns false if it is never closed. */
bool yk_ptx_skip_block(struct yk_ptx_cursor *cursor);

/* Of a name without its dot, such as "u32". */
struct yk_ptx_type yk_ptx_type_of(const char *name);

/* The bits that a number has as a value of the type. */
uint64_t yk_ptx_bits_of(struct yk_ptx_number number, struct yk_ptx_type type);

#endif
