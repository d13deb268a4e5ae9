/* Translates kernels and builds them. The kernels of a small module share one program, since each
 * build takes a driver tens of milliseconds even from its cache. */
#include "front/cuda/runtime/modules.h"

#include <errno.h>
#include <inttypes.h>
#include <stdio.h>
#include <string.h>

enum {
    SMALL_MODULE_BYTES = 256 * 1024,
    SMALL_MODULES_BYTES = 1024 * 1024,
    /* PoCL makes a file name of a kernel's. */
    LONGEST_NAME = 120
};

/* The name in the source, if it is simply mangled: _Z, perhaps L, its length and itself. */
static struct yk_span plain_name(const char *name)
{
    char *rest = NULL;
    size_t length =
        strncmp(name, "_Z", 2) == 0 ? strtoul(name + 2 + (name[2] == 'L'), &rest, 10) : 0;
    return length > 0 && length <= strlen(rest) ? (struct yk_span){(const uint8_t *)rest, length}
                                                : yk_span_of_text(name);
}

/* What OpenCL and --stats know it as. Overloads and instances of a template keep their mangled
 * names. */
static char *choose_name(const struct yk_cuda_kernel *kernel)
{
    struct yk_span name = plain_name(kernel->name);
    for (const struct yk_cuda_kernel *other = kernel->module->kernels; other; other = other->next) {
        struct yk_span taken = plain_name(other->name);
        if (other != kernel && taken.size == name.size &&
            memcmp(taken.data, name.data, name.size) == 0)
            name = yk_span_of_text(kernel->name);
    }
    const char *letters = (const char *)name.data;
    char *chosen = name.size <= LONGEST_NAME ? yk_format("cuda_%.*s", (int)name.size, letters)
                                             : yk_format("cuda_%.*s_%016" PRIx64, LONGEST_NAME,
                                                         letters, yk_ptx_hash(letters, name.size));
    for (char *sign; (sign = strchr(chosen, '$'));)
        *sign = '_';
    return chosen;
}

static yk_status translate(struct yk_cuda_kernel *kernel, struct yk_bytes *text,
                           struct yk_error *error)
{
    struct yk_cuda_module *module = kernel->module;
    if (!yk_cuda_read_module(module))
        return YK_FAIL(error, YK_ERR_INVALID, "%s", module->flaw.text);
    const struct yk_ptx_symbol *symbol = yk_ptx_module_find(&module->ptx, kernel->name);
    if (!symbol || !symbol->function || !symbol->function->body)
        return YK_FAIL(error, YK_ERR_INVALID,
                       "its binary has no PTX for it; build it with 'yoke nvcc'");
    char *name = choose_name(kernel);
    free(kernel->translation.values);
    kernel->translation.values = NULL;
    yk_status status = yk_ptx_translate(&module->ptx, symbol, name, yk_cuda.is_nvidia, text,
                                        &kernel->translation, error);
    kernel->function = status == YK_OK ? symbol->function : NULL;
    free(name);
    return status;
}

static void keep_source(const char *source, const struct yk_cuda_kernel *first)
{
    const char *folder = getenv("YOKE_CUDA_SOURCES");
    if (!folder || !*folder)
        return;
    char *name = choose_name(first), *path = yk_format("%s/%.200s.cl", folder, name);
    FILE *file = fopen(path, "we");
    if (!file || (fputs(source, file) < 0) + (fclose(file) != 0))
        yk_warn("cannot write %.300s: %s; change YOKE_CUDA_SOURCES", path, strerror(errno));
    free(name);
    free(path);
}

static void explain_failure(cl_program program, cl_int status, struct yk_error *error)
{
    size_t size = 0;
    clGetProgramBuildInfo(program, yk_cuda.device, CL_PROGRAM_BUILD_LOG, 0, NULL, &size);
    char *log = yk_alloc(size + 1);
    clGetProgramBuildInfo(program, yk_cuda.device, CL_PROGRAM_BUILD_LOG, size, log, NULL);
    const char *cause = strstr(log, "error") ? strstr(log, "error") : log;
    yk_error_set(error, "the device does not build its translation (OpenCL error %d): %.*s", status,
                 (int)YK_MIN(strcspn(cause, "\n"), 300), cause);
    free(log);
}

/* Of the kernels from `first` to before `end`, builds those that are in the text. */
static yk_status build(struct yk_cuda_kernel *first, const struct yk_cuda_kernel *end,
                       struct yk_span text, struct yk_error *error)
{
    bool is_exact =
        yk_cuda_device_number(CL_DEVICE_SINGLE_FP_CONFIG) & CL_FP_CORRECTLY_ROUNDED_DIVIDE_SQRT;
    char *source = yk_ptx_make_program(text);
    cl_int status;
    keep_source(source, first);
    cl_program program =
        clCreateProgramWithSource(yk_cuda.context, 1, (const char *[]){source}, NULL, &status);
    free(source);
    if (status == CL_SUCCESS)
        status = clBuildProgram(program, 0, NULL,
                                is_exact ? "-w -cl-fp32-correctly-rounded-divide-sqrt" : "-w", NULL,
                                NULL);
    for (struct yk_cuda_kernel *kernel = first; kernel != end && status == CL_SUCCESS;
         kernel = kernel->next) {
        char *name = choose_name(kernel);
        kernel->built = kernel->function ? clCreateKernel(program, name, &status) : NULL;
        free(name);
    }
    if (status != CL_SUCCESS)
        explain_failure(program, status, error);
    clReleaseProgram(program);
    return status;
}

/* What fails here is tried again by itself, and refused only if it is launched. */
void yk_cuda_build_small_modules(void)
{
    size_t bytes = 0;
    for (struct yk_cuda_module *module = yk_cuda_modules; module && bytes < SMALL_MODULES_BYTES;
         module = module->next) {
        if (!module->kernels || !yk_cuda_read_module(module))
            continue;
        struct yk_bytes text = {0};
        bytes += module->text_size;
        for (struct yk_cuda_kernel *kernel = module->kernels;
             kernel && module->text_size <= SMALL_MODULE_BYTES; kernel = kernel->next)
            translate(kernel, &text, NULL);
        if (yk_bytes_size(&text) > 0)
            build(module->kernels, NULL, yk_bytes_span(&text), NULL);
        yk_bytes_free(&text);
    }
}

void yk_cuda_need_kernel(struct yk_cuda_kernel *kernel)
{
    struct yk_bytes text = {0};
    struct yk_error error;
    if (!kernel->built && (translate(kernel, &text, &error) != YK_OK ||
                           build(kernel, kernel->next, yk_bytes_span(&text), &error) != YK_OK)) {
        struct yk_span name = plain_name(kernel->name);
        yk_cuda_refuse("kernel %.*s cannot run: %s", (int)YK_MIN(name.size, 200),
                       (const char *)name.data, error.text);
    }
    yk_bytes_free(&text);
}
