/* What names mean where a body is being read. */
#ifndef YK_PTX_NAMES_H
#define YK_PTX_NAMES_H

#include "front/cuda/ptx/code.h"

enum { YK_PTX_NAME_BUCKETS = 1024 };

struct yk_ptx_names {
    struct yk_ptx_code *code;
    struct yk_ptx_binding *bindings;
    size_t count, capacity;
    size_t first_visible; /* those before belong to callers */
    size_t buckets[YK_PTX_NAME_BUCKETS];
    /* Operands by the address of a name, for what exists once, however often it is met. */
    struct yk_table singles;
    struct yk_ptx_operand dynamic_shared;
    uint64_t dynamic_alignment;
};

/* With a `range`, the name is the stem of so many registers, as in %r<9>. */
void yk_ptx_bind(struct yk_ptx_names *names, const char *name, struct yk_ptx_operand meaning,
                 uint32_t range);
void yk_ptx_bind_shared(struct yk_ptx_names *names, const struct yk_ptx_declaration *declaration);
void yk_ptx_unbind_to(struct yk_ptx_names *names, size_t count);

/* A variable gives its address. */
struct yk_ptx_operand yk_ptx_resolve(struct yk_ptx_names *names, const char *name);

/* Once all shared variables are known. */
void yk_ptx_names_finish(struct yk_ptx_names *names);

#endif
