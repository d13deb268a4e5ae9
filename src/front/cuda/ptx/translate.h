/* Turns a kernel of a PTX module into OpenCL C. Pure.
 *
 * Registers keep the program's own addresses, so that all arithmetic on pointers is as it was. A
 * load or store subtracts the address at which its buffer begins. Which buffer that is follows from
 * the argument that the address came from. */
#ifndef YK_PTX_TRANSLATE_H
#define YK_PTX_TRANSLATE_H

#include "front/cuda/ptx/module.h"

enum {
    /* Allocations among which a kernel can look for an address whose origin is unknown. */
    YK_PTX_TABLE_SLOTS = 32,
    /* Words of local memory through which threads work together: for each thread, and beyond. */
    YK_PTX_BOARD_THREAD_WORDS = 6,
    YK_PTX_BOARD_WORDS = 4,
};

/* What printf, assert and trap leave for the host. helpers.cl writes the same layout. */
enum yk_ptx_note_kind { YK_PTX_PRINT, YK_PTX_ASSERTION, YK_PTX_TRAP };
struct yk_ptx_note {
    uint64_t kind, text, file, line, function, block[3], thread[3];
    uint8_t arguments[256];
};
enum { YK_PTX_MOST_NOTES = 1 << 15 };
struct yk_ptx_log {
    uint32_t count;   /* which may be more than fit */
    uint32_t failure; /* the greatest kind */
    struct yk_ptx_note notes[];
};

/* A scalar argument: bytes of a parameter, or the address of a bank. */
struct yk_ptx_value {
    bool is_bank;
    uint32_t index, offset, size;
    /* Memory is reached through it, and it is followed by the buffer that it points into and the
     * address of that; and if addresses are compared with the buffer, by its size. */
    bool is_root, is_compared, is_written;
    bool is_cached; /* all loads through it say that the kernel does not change their bytes */
};

/* Its arguments are the values, and then those of the rest that it has, in this order. */
struct yk_ptx_kernel {
    struct yk_ptx_value *values;
    uint32_t value_count;
    bool has_table;          /* a buffer and its address for each slot, in rising order */
    bool has_log;            /* a buffer */
    bool has_dynamic_shared; /* local memory for all shared bytes, and the number of dynamic ones */
    bool has_board;          /* local memory */
    uint64_t shared_bytes, local_bytes;
};

/* Appends the kernel's text. `is_for_nvidia` keeps floating-point and warp instructions as they
 * are, in inline assembly. On success the caller frees `kernel->values`. */
yk_status yk_ptx_translate(const struct yk_ptx_module *module, const struct yk_ptx_symbol *symbol,
                           const char *name, bool is_for_nvidia, struct yk_bytes *text,
                           struct yk_ptx_kernel *kernel, struct yk_error *error);

/* The source of a program of these kernels, which the caller frees. */
char *yk_ptx_make_program(struct yk_span kernels);

#endif
