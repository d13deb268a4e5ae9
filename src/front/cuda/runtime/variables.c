/* __device__, __constant__ and __managed__ variables. */
#include "front/cuda/runtime/modules.h"

#include <string.h>

static uint8_t *address_of(const struct yk_cuda_module *module, const struct yk_ptx_symbol *symbol)
{
    return module->banks[symbol->bank] ? module->banks[symbol->bank]->start + symbol->offset : NULL;
}

static const struct yk_ptx_symbol *symbol_of(const struct yk_cuda_variable *variable)
{
    const struct yk_ptx_symbol *symbol = yk_ptx_module_find(&variable->module->ptx, variable->name);
    return symbol && !symbol->function && symbol->space != YK_PTX_SHARED ? symbol : NULL;
}

static void initialise(struct yk_cuda_module *module)
{
    for (size_t i = 0; i < module->ptx.bank_count; i++)
        if (module->banks[i])
            cudaMemset(module->banks[i]->start, 0, module->banks[i]->size);
    for (const struct yk_ptx_symbol *symbol = module->ptx.symbols; symbol; symbol = symbol->next) {
        if (symbol->initial.size == 0)
            continue;
        uint8_t *bytes = yk_duplicate(symbol->initial.data, symbol->initial.size);
        for (const struct yk_ptx_relocation *it = symbol->relocations; it; it = it->next) {
            uint64_t address;
            memcpy(&address, bytes + it->offset, sizeof address);
            address += (uintptr_t)address_of(module, it->target);
            memcpy(bytes + it->offset, &address, sizeof address);
        }
        yk_cuda_copy(address_of(module, symbol), bytes, symbol->initial.size);
        free(bytes);
    }
}

static void allocate_banks(struct yk_cuda_module *module)
{
    if (!yk_cuda_read_module(module))
        yk_cuda_refuse("a CUDA variable cannot be used: %s", module->flaw.text);
    module->banks = yk_alloc_array(module->ptx.bank_count, sizeof *module->banks);
    for (size_t i = 0; i < module->ptx.bank_count; i++) {
        struct yk_ptx_bank bank = module->ptx.banks[i];
        if (bank.size == 0)
            continue;
        module->banks[i] = yk_allocation_create(i == YK_PTX_CONSTANT_BANK ? YK_CONSTANT_MEMORY
                                                : bank.is_managed         ? YK_MANAGED_MEMORY
                                                                          : YK_DEVICE_MEMORY,
                                                bank.size);
        if (!module->banks[i])
            yk_cuda_refuse("the device has no room for a CUDA variable of %zu bytes",
                           (size_t)bank.size);
        module->banks[i]->is_variable = true;
    }
    initialise(module);
    for (struct yk_cuda_variable *variable = module->variables; variable; variable = variable->next)
        if (variable->managed_pointer && symbol_of(variable))
            variable->shadow = *variable->managed_pointer = address_of(module, symbol_of(variable));
}

uint8_t *yk_cuda_bank_address(struct yk_cuda_module *module, uint32_t bank)
{
    if (!module->banks)
        allocate_banks(module);
    return module->banks[bank] ? module->banks[bank]->start : NULL;
}

uint8_t *yk_cuda_find_variable(const void *symbol, size_t *size)
{
    for (struct yk_cuda_module *module = yk_cuda_modules; symbol && module; module = module->next) {
        for (const struct yk_cuda_variable *variable = module->variables; variable;
             variable = variable->next) {
            if (variable->shadow != symbol)
                continue;
            yk_cuda_bank_address(module, YK_PTX_CONSTANT_BANK);
            const struct yk_ptx_symbol *found = symbol_of(variable);
            if (found && found->flaw)
                yk_cuda_refuse("the CUDA variable %.200s %s", variable->name, found->flaw);
            *size = found ? found->declaration.size : 0;
            return found ? address_of(module, found) : NULL;
        }
    }
    return NULL;
}

void yk_cuda_free_variables(struct yk_cuda_module *module)
{
    if (!module->banks)
        return;
    yk_cuda_finish();
    for (size_t i = 0; i < module->ptx.bank_count; i++)
        if (module->banks[i])
            yk_allocation_destroy(module->banks[i]);
    free(module->banks);
    module->banks = NULL;
}

void yk_cuda_reset_variables(void)
{
    for (struct yk_cuda_module *module = yk_cuda_modules; module; module = module->next)
        if (module->banks)
            initialise(module);
}

static cudaError_t describe(const void *symbol, void **address, size_t *size)
{
    YK_CUDA_CALL();
    size_t found_size;
    void *found = yk_cuda_find_variable(symbol, &found_size);
    if (!found || !address || !size)
        return yk_cuda_result(found ? cudaErrorInvalidValue : cudaErrorInvalidSymbol);
    *address = found;
    *size = found_size;
    return yk_cuda_result(cudaSuccess);
}

cudaError_t cudaGetSymbolAddress(void **devPtr, const void *symbol)
{
    return describe(symbol, devPtr, &(size_t){0});
}

cudaError_t cudaGetSymbolSize(size_t *size, const void *symbol)
{
    return describe(symbol, &(void *){NULL}, size);
}
