/* The program's fat binaries, as their constructors register them, and the kernels made of them. */
#ifndef YK_CUDA_MODULES_H
#define YK_CUDA_MODULES_H

#include "front/cuda/ptx/translate.h"
#include "front/cuda/runtime/allocations.h"

struct yk_cuda_kernel {
    struct yk_cuda_kernel *next;
    struct yk_cuda_module *module;
    const void *stub;
    char *name;
    uint32_t number;
    size_t allowed_dynamic_bytes;
    /* Once it is built. */
    const struct yk_ptx_function *function;
    struct yk_ptx_kernel translation;
    cl_kernel built;
};

struct yk_cuda_variable {
    struct yk_cuda_variable *next;
    struct yk_cuda_module *module;
    const void *shadow;
    void **managed_pointer; /* NULL unless it is __managed__ */
    const char *name;
};

struct yk_cuda_module {
    const void *handle; /* what the program holds is the address of this */
    struct yk_cuda_module *next;
    const uint8_t *container;
    struct yk_cuda_kernel *kernels;
    struct yk_cuda_variable *variables;
    bool is_read;
    struct yk_error flaw; /* empty if it could be read */
    size_t text_size;
    struct yk_ptx_module ptx;
    struct yk_allocation **banks; /* NULL until they are needed */
};

extern struct yk_cuda_module *yk_cuda_modules;

/* modules.c */

/* Returns false if it has a flaw. */
bool yk_cuda_read_module(struct yk_cuda_module *module);

/* Frees what is left of the libraries that have been closed. */
void yk_cuda_destroy_closed_modules(void);

/* By its stub or by its handle; NULL if there is none. */
struct yk_cuda_kernel *yk_cuda_find_kernel(const void *key);

/* variables.c */

uint8_t *yk_cuda_bank_address(struct yk_cuda_module *module, uint32_t bank);

/* Its address on the device; NULL if the symbol is none. */
uint8_t *yk_cuda_find_variable(const void *symbol, size_t *size);

void yk_cuda_free_variables(struct yk_cuda_module *module);

/* Gives all variables their initial values again. */
void yk_cuda_reset_variables(void);

/* builds.c */

/* So that a program's first launches, which it may be timing, find their kernels ready. */
void yk_cuda_build_small_modules(void);

/* Ends the program if it cannot be built. */
void yk_cuda_need_kernel(struct yk_cuda_kernel *kernel);

#endif
