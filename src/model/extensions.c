#include "model/extensions.h"

#include "base/alloc.h"

#include <string.h>

static const struct yk_extension CARRIED[] = {
    /* They only add to the kernel language, to the compiler's options, or to what IL may hold. */
    {"cl_khr_3d_image_writes", 0, 0},
    {"cl_khr_async_work_group_copy_fence", 0, 0},
    {"cl_khr_byte_addressable_store", 0, 0},
    {"cl_khr_expect_assume", 0, 0},
    {"cl_khr_extended_async_copies", 0, 0},
    {"cl_khr_extended_bit_ops", 0, 0},
    {"cl_khr_fp16", 0, 0},
    {"cl_khr_fp64", 0, 0},
    {"cl_khr_global_int32_", 0, 0},
    {"cl_khr_int64_", 0, 0},
    {"cl_khr_integer_dot_product", 0x1073, 0x1075},
    {"cl_khr_kernel_clock", 0x1076, 0x1076},
    {"cl_khr_local_int32_", 0, 0},
    {"cl_khr_select_fprounding_mode", 0, 0},
    {"cl_khr_spir", 0x40e0, 0x40e0},
    {"cl_khr_spirv_extended_debug_info", 0, 0},
    {"cl_khr_spirv_linkonce_odr", 0, 0},
    {"cl_khr_spirv_no_integer_wrap_decoration", 0, 0},
    {"cl_khr_srgb_image_writes", 0, 0},
    {"cl_khr_subgroup_named_barrier", 0x2035, 0x2035},
    {"cl_khr_subgroup_", 0, 0},
    {"cl_khr_work_group_uniform_arithmetic", 0, 0},
    {"cl_ext_cxx_for_opencl", 0x4230, 0x4230},
    {"cl_ext_float_atomics", 0x4231, 0x4233},
    {"cl_amd_fp64", 0, 0},
    {"cl_amd_media_ops", 0, 0},
    {"cl_amd_media_ops2", 0, 0},
    {"cl_amd_popcnt", 0, 0},
    {"cl_amd_printf", 0, 0},
    {"cl_amd_vec3", 0, 0},
    {"cl_intel_bfloat16", 0, 0},
    {"cl_intel_bfloat16_conversions", 0, 0},
    {"cl_intel_required_subgroup_size", 0x4108, 0x4108},
    {"cl_intel_sigmoid", 0, 0},
    {"cl_intel_spirv_subgroups", 0, 0},
    {"cl_intel_split_work_group_barrier", 0, 0},
    {"cl_intel_subgroup_", 0, 0},
    {"cl_intel_subgroups", 0, 0},
    {"cl_intel_subgroups_", 0, 0},
    {"cl_intel_vec_len_hint", 0, 0},
    {"cl_nv_compiler_options", 0, 0},
    {"cl_nv_kernel_attribute", 0, 0},
    {"cl_nv_pragma_unroll", 0, 0},
    /* They only add queries. */
    {"cl_khr_device_uuid", 0x106a, 0x106e},
    {"cl_khr_extended_versioning", 0, 0},
    {"cl_khr_icd", 0, 0},
    {"cl_khr_pci_bus_info", 0x410f, 0x410f},
    {"cl_amd_device_attribute_query", 0x4030, 0x404c},
    {"cl_intel_device_attribute_query", 0x4250, 0x4256},
    {"cl_nv_device_attribute_query", 0x4000, 0x400a},
    /* They use calls that OpenCL 3.0 has. */
    {"cl_intel_device_partition_by_names", 0, 0},
    {"cl_khr_create_command_queue", 0, 0},
    {"cl_khr_depth_images", 0, 0},
    {"cl_khr_il_program", 0, 0},
    {"cl_khr_image2d_from_buffer", 0, 0},
    {"cl_khr_subgroups", 0, 0},
};

static bool matches(const char *listed, struct yk_span name)
{
    size_t length = strlen(listed);
    bool is_prefix = listed[length - 1] == '_';
    return (is_prefix ? name.size >= length : name.size == length) &&
           memcmp(listed, name.data, length) == 0;
}

const struct yk_extension *yk_extension_carried(struct yk_span name)
{
    for (size_t i = 0; i < YK_COUNT_OF(CARRIED); i++)
        if (matches(CARRIED[i].name, name))
            return &CARRIED[i];
    return NULL;
}

bool yk_feature_is_carried(struct yk_span name)
{
    return !matches("__opencl_c_pipes", name) && !matches("__opencl_c_device_enqueue", name);
}

bool yk_extensions_next(const char **list, struct yk_span *name)
{
    *list += strspn(*list, " ");
    *name = (struct yk_span){(const uint8_t *)*list, strcspn(*list, " ")};
    *list += name->size;
    return name->size > 0;
}

bool yk_extensions_have(const char *list, const char *name)
{
    for (struct yk_span listed; yk_extensions_next(&list, &listed);)
        if (matches(name, listed))
            return true;
    return false;
}
