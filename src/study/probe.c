#include "study/probe.h"

#include "base/alloc.h"
#include "model/extensions.h"
#include "study/writing.h"

#include <CL/cl.h>
#include <string.h>

/* A kernel's name ends with the macro's place and one of these facts, or a bit of the value. */
enum { FACT_DEFINED = 64, FACT_UNSIGNED };

/* NVIDIA's compiler mistakes a kernel that has no arguments. */
#define KERNEL(suffix) "__kernel void " YK_PROBE_PREFIX suffix "(int unused) {}\n"

/* The conformance suite demands these macros of a device that lists them. A compiler may define
 * more than its device lists, so no absence is settled. */
static const char PROMISED[] =
    "cl_khr_fp64 cl_khr_byte_addressable_store cl_khr_global_int32_base_atomics "
    "cl_khr_global_int32_extended_atomics cl_khr_local_int32_base_atomics "
    "cl_khr_local_int32_extended_atomics cl_khr_int64_base_atomics cl_khr_int64_extended_atomics";

static bool is_promised(const struct yk_answers *device, const struct yk_macro *macro)
{
    if (strcmp(macro->name, "__IMAGE_SUPPORT__") == 0)
        return yk_answers_number(device, CL_DEVICE_IMAGE_SUPPORT, 0);
    if (strcmp(macro->name, "__ENDIAN_LITTLE__") == 0)
        return yk_answers_number(device, CL_DEVICE_ENDIAN_LITTLE, 0);
    return !macro->needs_value && yk_extensions_have(PROMISED, macro->name) &&
           yk_extension_carried(yk_span_of_text(macro->name)) &&
           yk_extensions_have(yk_answers_text(device, CL_DEVICE_EXTENSIONS), macro->name);
}

bool yk_probe_settle(const struct yk_answers *device, struct yk_macros macros)
{
    for (uint32_t i = 0; i < macros.count; i++)
        if (!is_promised(device, &macros.items[i]))
            return false;
    for (struct yk_macro *macro = macros.items; macro < macros.items + macros.count; macro++)
        *macro = (struct yk_macro){macro->name, macro->needs_value, .is_defined = true,
                                   .value = macro->needs_value};
    return true;
}

/* The "+ 0" gives a value to a macro that is empty. */
static void ask_value(const char *name, uint32_t place, struct yk_bytes *source)
{
    yk_write(source, "#if (%s + 0) * 0 - 1 > 0\n" KERNEL("%u_%d") "#endif\n", name, place,
             FACT_UNSIGNED);
    for (int bit = 0; bit < 64; bit++)
        yk_write(source, "#if (%s + 0) >> %d & 1\n" KERNEL("%u_%d") "#endif\n", name, bit, place,
                 bit);
}

void yk_probe_write(struct yk_macros macros, struct yk_bytes *source)
{
    for (uint32_t i = 0; i < macros.count; i++) {
        struct yk_macro *macro = &macros.items[i];
        *macro = (struct yk_macro){.name = macro->name, .needs_value = macro->needs_value};
        yk_write(source, "#ifdef %s\n" KERNEL("%u_%d"), macro->name, i, FACT_DEFINED);
        if (macro->needs_value)
            ask_value(macro->name, i, source);
        yk_write(source, "#endif\n");
    }
    yk_write(source, KERNEL("end"));
}

bool yk_probe_hear(struct yk_macros macros, const char *kernel_name)
{
    if (strncmp(kernel_name, YK_PROBE_PREFIX, strlen(YK_PROBE_PREFIX)) != 0)
        return false;
    const char *suffix = kernel_name + strlen(YK_PROBE_PREFIX);
    char *end;
    unsigned long place = strtoul(suffix, &end, 10);
    if (*end != '_' || place >= macros.count)
        return strncmp(suffix, "end", strlen("end")) == 0;
    unsigned long fact = strtoul(end + 1, NULL, 10);
    struct yk_macro *macro = &macros.items[place];
    macro->is_defined |= fact == FACT_DEFINED;
    macro->is_unsigned |= fact == FACT_UNSIGNED;
    if (fact < 64)
        macro->value |= UINT64_C(1) << fact;
    return false;
}

void yk_probe_describe_compiler(const struct yk_answers *device, struct yk_bytes *description)
{
    static const uint32_t TEXTS[] = {
        CL_DEVICE_NAME,    CL_DEVICE_VENDOR,           CL_DRIVER_VERSION,   CL_DEVICE_VERSION,
        CL_DEVICE_PROFILE, CL_DEVICE_OPENCL_C_VERSION, CL_DEVICE_EXTENSIONS};
    static const uint32_t NUMBERS[] = {CL_DEVICE_TYPE, CL_DEVICE_ADDRESS_BITS,
                                       CL_DEVICE_IMAGE_SUPPORT, CL_DEVICE_SINGLE_FP_CONFIG};
    for (size_t i = 0; i < YK_COUNT_OF(TEXTS); i++)
        yk_write(description, "%s\n", yk_answers_text(device, TEXTS[i]));
    for (size_t i = 0; i < YK_COUNT_OF(NUMBERS); i++)
        yk_write(description, "%llu\n",
                 (unsigned long long)yk_answers_number(device, NUMBERS[i], 0));
}
