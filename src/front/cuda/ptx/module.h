/* The variables and functions of one PTX text. Bodies are read only when a kernel is translated, so
 * that one which is not covered spoils no other. Pure. */
#ifndef YK_PTX_MODULE_H
#define YK_PTX_MODULE_H

#include "base/status.h"
#include "base/table.h"
#include "front/cuda/ptx/tokens.h"

enum yk_ptx_space {
    YK_PTX_GENERIC,
    YK_PTX_GLOBAL,
    YK_PTX_CONSTANT,
    YK_PTX_SHARED,
    YK_PTX_LOCAL,
    YK_PTX_PARAMETER
};

struct yk_ptx_declaration {
    const char *name;
    struct yk_ptx_type type; /* none if it is not covered, as of a texture */
    uint64_t size, alignment;
    bool is_open_array, is_managed;
};

/* A bank is one allocation. All constants share one, and so do the compiler's own literals. */
enum { YK_PTX_CONSTANT_BANK, YK_PTX_LITERAL_BANK, YK_PTX_FIRST_OWN_BANK };

struct yk_ptx_bank {
    uint64_t size;
    bool is_managed;
};

/* The initial value at `offset` is the address of `target`, plus what is there. */
struct yk_ptx_relocation {
    struct yk_ptx_relocation *next;
    uint64_t offset;
    const struct yk_ptx_symbol *target;
};

struct yk_ptx_function {
    bool is_kernel;
    uint32_t parameter_count, result_count;
    struct yk_ptx_declaration *parameters, *results;
    uint64_t most_threads;           /* 0 if it states none */
    const struct yk_ptx_token *body; /* after its brace; NULL if it is only declared */
};

struct yk_ptx_symbol {
    struct yk_ptx_symbol *next, *same_hash;
    struct yk_ptx_declaration declaration;
    const char *flaw;                 /* why no kernel can use it; or NULL */
    struct yk_ptx_function *function; /* NULL for a variable */
    enum yk_ptx_space space;
    uint32_t bank;
    uint64_t offset;
    struct yk_span initial; /* zeros follow */
    struct yk_ptx_relocation *relocations;
};

struct yk_ptx_module {
    struct yk_arena arena;
    struct yk_ptx_token *tokens;
    struct yk_ptx_symbol *symbols;
    struct yk_table by_hash;
    struct yk_ptx_bank *banks;
    size_t bank_count, bank_capacity;
};

/* The module is to be freed even if this fails. */
yk_status yk_ptx_module_read(struct yk_span text, struct yk_ptx_module *module,
                             struct yk_error *error);
void yk_ptx_module_free(struct yk_ptx_module *module);
struct yk_ptx_symbol *yk_ptx_module_find(const struct yk_ptx_module *module, const char *name);

/* Of a name without its dot. */
enum yk_ptx_space yk_ptx_space_of(const char *name);

/* From after the state space to before any initial value. */
bool yk_ptx_read_declaration(struct yk_ptx_cursor *cursor, struct yk_ptx_declaration *declaration);

uint64_t yk_ptx_hash(const char *name, size_t length);

/* Returns the offset of room for the declaration, at the end of `size` bytes, and adds it to them.
 */
uint64_t yk_ptx_place(uint64_t *size, const struct yk_ptx_declaration *declaration);

#endif
