#include "front/cuda/runtime/modules.h"

#include "front/cuda/fatbin.h"

#include <link.h>

enum { WRAPPER_MAGIC = 0x466243b1 };

struct wrapper {
    uint32_t magic, version;
    const uint8_t *container;
};

struct yk_cuda_module *yk_cuda_modules;
static struct yk_cuda_module *retired;
static struct yk_table kernels;

static struct yk_cuda_module *module_of(void **handle)
{
    return YK_CONTAINER_OF(handle, struct yk_cuda_module, handle);
}

bool yk_cuda_read_module(struct yk_cuda_module *module)
{
    if (module->is_read)
        return !*module->flaw.text;
    struct yk_bytes text = {0};
    struct yk_span container = {module->container,
                                module->container ? yk_fatbin_size(module->container) : 0};
    if (yk_fatbin_find_ptx(container, &text, &module->flaw) == YK_OK)
        yk_ptx_module_read(yk_bytes_span(&text), &module->ptx, &module->flaw);
    module->text_size = yk_bytes_size(&text);
    module->is_read = true;
    yk_bytes_free(&text);
    return !*module->flaw.text;
}

struct yk_cuda_kernel *yk_cuda_find_kernel(const void *key)
{
    return yk_table_find(&kernels, (uintptr_t)key);
}

static void destroy(struct yk_cuda_module *module)
{
    yk_cuda_free_variables(module);
    for (struct yk_cuda_kernel *kernel; (kernel = module->kernels); free(kernel)) {
        module->kernels = kernel->next;
        if (kernel->built)
            clReleaseKernel(kernel->built);
        if (yk_cuda.suspect == kernel->name)
            yk_cuda.suspect = NULL;
        free(kernel->translation.values);
        free(kernel->name);
    }
    for (struct yk_cuda_variable *variable; (variable = module->variables); free(variable))
        module->variables = variable->next;
    yk_ptx_module_free(&module->ptx);
    free(module);
}

static int holds_address(struct dl_phdr_info *object, size_t size, void *address)
{
    (void)size;
    for (const ElfW(Phdr) *it = object->dlpi_phdr; it < object->dlpi_phdr + object->dlpi_phnum;
         it++)
        if (it->p_type == PT_LOAD &&
            (uintptr_t)address - object->dlpi_addr - it->p_vaddr < it->p_memsz)
            return true;
    return false;
}

/* dladdr would wait for a thread in dlopen, whose constructors wait for the runtime's lock. */
static bool is_loaded(const struct yk_cuda_module *module)
{
    return dl_iterate_phdr(holds_address, (void *)module->handle) != 0;
}

/* Freeing makes CUDA calls, which come here again, so the list is taken out of their sight. */
static void destroy_retired(bool all_are_closed)
{
    struct yk_cuda_module *left = retired, *kept = NULL;
    retired = NULL;
    while (left) {
        struct yk_cuda_module *module = left;
        left = module->next;
        if (all_are_closed || !is_loaded(module)) {
            destroy(module);
        } else {
            module->next = kept;
            kept = module;
        }
    }
    retired = kept;
}

void yk_cuda_destroy_closed_modules(void)
{
    destroy_retired(false);
}

YK_EXPORTED void **__cudaRegisterFatBinary(const struct wrapper *wrapper)
{
    YK_CUDA_LOCKED();
    /* The program is not exiting, and this library may lie where a closed one did. */
    destroy_retired(true);
    struct yk_cuda_module *module = yk_alloc(sizeof *module);
    module->handle = wrapper;
    module->container = wrapper->magic == WRAPPER_MAGIC ? wrapper->container : NULL;
    module->next = yk_cuda_modules;
    yk_cuda_modules = module;
    return (void **)&module->handle;
}

YK_EXPORTED void __cudaRegisterFatBinaryEnd(void **handle)
{
    (void)handle;
}

/* Its memory stays for now, since exit handlers that run later may still read its variables. */
YK_EXPORTED void __cudaUnregisterFatBinary(void **handle)
{
    YK_CUDA_LOCKED();
    struct yk_cuda_module *module = module_of(handle), **link = &yk_cuda_modules;
    if (yk_cuda.queue)
        yk_cuda_read_notes();
    for (const struct yk_cuda_kernel *kernel = module->kernels; kernel; kernel = kernel->next) {
        if (yk_cuda_find_kernel(kernel->stub) == kernel)
            yk_table_remove(&kernels, (uintptr_t)kernel->stub);
        yk_table_remove(&kernels, (uintptr_t)kernel);
    }
    while (*link && *link != module)
        link = &(*link)->next;
    if (*link)
        *link = module->next;
    module->next = retired;
    retired = module;
}

/* The compiler passes more arguments, which say nothing. Files that have one template share its
 * stub. */
YK_EXPORTED void __cudaRegisterFunction(void **handle, const void *stub, const char *unused,
                                        const char *name)
{
    static uint32_t count;
    YK_CUDA_LOCKED();
    struct yk_cuda_module *module = module_of(handle);
    struct yk_cuda_kernel kernel = {module->kernels, module, stub, yk_duplicate_text(name),
                                    count++};
    (void)unused;
    module->kernels = yk_duplicate(&kernel, sizeof kernel);
    if (!yk_cuda_find_kernel(stub))
        yk_table_insert(&kernels, (uintptr_t)stub, module->kernels);
    yk_table_insert(&kernels, (uintptr_t)module->kernels, module->kernels);
}

static void add_variable(void **handle, const void *shadow, void **managed_pointer,
                         const char *name)
{
    YK_CUDA_LOCKED();
    struct yk_cuda_module *module = module_of(handle);
    struct yk_cuda_variable variable = {module->variables, module, shadow, managed_pointer, name};
    module->variables = yk_duplicate(&variable, sizeof variable);
}

YK_EXPORTED void __cudaRegisterVar(void **handle, const void *shadow, const char *unused,
                                   const char *name)
{
    (void)unused;
    add_variable(handle, shadow, NULL, name);
}

YK_EXPORTED void __cudaRegisterManagedVar(void **handle, void **pointer, const char *unused,
                                          const char *name)
{
    (void)unused;
    add_variable(handle, NULL, pointer, name);
}

/* The program calls this before it first uses a __managed__ variable. */
YK_EXPORTED char __cudaInitModule(void **handle)
{
    YK_CUDA_CALL();
    yk_cuda_bank_address(module_of(handle), YK_PTX_CONSTANT_BANK);
    return 1;
}

YK_EXPORTED cudaError_t __cudaGetKernel(cudaKernel_t *handle, const void *stub)
{
    YK_CUDA_LOCKED();
    *handle = (cudaKernel_t)yk_cuda_find_kernel(stub);
    return *handle ? cudaSuccess : cudaErrorInvalidDeviceFunction;
}
