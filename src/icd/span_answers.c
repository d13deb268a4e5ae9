/* The spanning device promises only what every member can do. For what is no promise, such as a
 * preferred width, it answers as its best member. */
#include "icd/device.h"

#include "model/extensions.h"

#include <string.h>

/* Queries that the headers lack. */
enum { KERNEL_CLOCKS = 0x1076, SINGLE_ATOMICS = 0x4231, DOUBLE_ATOMICS, HALF_ATOMICS };

static const cl_device_info LEAST[] = {
    CL_DEVICE_MAX_WORK_GROUP_SIZE,
    CL_DEVICE_MAX_NUM_SUB_GROUPS,
    CL_DEVICE_MAX_READ_IMAGE_ARGS,
    CL_DEVICE_MAX_WRITE_IMAGE_ARGS,
    CL_DEVICE_MAX_READ_WRITE_IMAGE_ARGS,
    CL_DEVICE_IMAGE2D_MAX_WIDTH,
    CL_DEVICE_IMAGE2D_MAX_HEIGHT,
    CL_DEVICE_IMAGE3D_MAX_WIDTH,
    CL_DEVICE_IMAGE3D_MAX_HEIGHT,
    CL_DEVICE_IMAGE3D_MAX_DEPTH,
    CL_DEVICE_IMAGE_MAX_BUFFER_SIZE,
    CL_DEVICE_IMAGE_MAX_ARRAY_SIZE,
    CL_DEVICE_MAX_SAMPLERS,
    CL_DEVICE_MAX_PARAMETER_SIZE,
    CL_DEVICE_MAX_CONSTANT_BUFFER_SIZE,
    CL_DEVICE_MAX_CONSTANT_ARGS,
    CL_DEVICE_MAX_GLOBAL_VARIABLE_SIZE,
    CL_DEVICE_GLOBAL_VARIABLE_PREFERRED_TOTAL_SIZE,
    CL_DEVICE_LOCAL_MEM_SIZE,
    CL_DEVICE_PRINTF_BUFFER_SIZE,
    CL_DEVICE_NUMERIC_VERSION,
    CL_DEVICE_CXX_FOR_OPENCL_NUMERIC_VERSION_EXT,
    CL_DEVICE_MAX_NAMED_BARRIER_COUNT_KHR,
};

static const cl_device_info GREATEST[] = {
    CL_DEVICE_MEM_BASE_ADDR_ALIGN,
    CL_DEVICE_MIN_DATA_TYPE_ALIGN_SIZE,
    CL_DEVICE_PROFILING_TIMER_RESOLUTION,
    CL_DEVICE_PREFERRED_INTEROP_USER_SYNC,
};

/* Zero says that a device lacks the feature. */
static const cl_device_info GREATEST_OR_ZERO[] = {
    CL_DEVICE_IMAGE_PITCH_ALIGNMENT,         CL_DEVICE_IMAGE_BASE_ADDRESS_ALIGNMENT,
    CL_DEVICE_PREFERRED_VECTOR_WIDTH_DOUBLE, CL_DEVICE_NATIVE_VECTOR_WIDTH_DOUBLE,
    CL_DEVICE_PREFERRED_VECTOR_WIDTH_HALF,   CL_DEVICE_NATIVE_VECTOR_WIDTH_HALF,
};

static const cl_device_info COMMON_BITS[] = {
    CL_DEVICE_IMAGE_SUPPORT,
    CL_DEVICE_SINGLE_FP_CONFIG,
    CL_DEVICE_DOUBLE_FP_CONFIG,
    CL_DEVICE_HALF_FP_CONFIG,
    CL_DEVICE_ERROR_CORRECTION_SUPPORT,
    CL_DEVICE_LINKER_AVAILABLE,
    CL_DEVICE_SUB_GROUP_INDEPENDENT_FORWARD_PROGRESS,
    CL_DEVICE_ATOMIC_MEMORY_CAPABILITIES,
    CL_DEVICE_ATOMIC_FENCE_CAPABILITIES,
    CL_DEVICE_NON_UNIFORM_WORK_GROUP_SUPPORT,
    CL_DEVICE_WORK_GROUP_COLLECTIVE_FUNCTIONS_SUPPORT,
    CL_DEVICE_GENERIC_ADDRESS_SPACE_SUPPORT,
    CL_DEVICE_INTEGER_DOT_PRODUCT_CAPABILITIES_KHR,
    KERNEL_CLOCKS,
    SINGLE_ATOMICS,
    DOUBLE_ATOMICS,
    HALF_ATOMICS,
};

/* In each of these the text that promises less sorts first. */
static const cl_device_info EARLIEST_TEXT[] = {CL_DEVICE_VERSION, CL_DEVICE_OPENCL_C_VERSION,
                                               CL_DEVICE_PROFILE,
                                               CL_DEVICE_LATEST_CONFORMANCE_VERSION_PASSED};

static const cl_device_info COMMON_WORDS[] = {CL_DEVICE_EXTENSIONS, CL_DEVICE_IL_VERSION,
                                              CL_DEVICE_SPIR_VERSIONS, CL_DEVICE_BUILT_IN_KERNELS};

static const cl_device_info COMMON_ITEMS[] = {CL_DEVICE_EXTENSIONS_WITH_VERSION,
                                              CL_DEVICE_OPENCL_C_FEATURES,
                                              CL_DEVICE_ILS_WITH_VERSION,
                                              CL_DEVICE_OPENCL_C_ALL_VERSIONS,
                                              CL_DEVICE_BUILT_IN_KERNELS_WITH_VERSION,
                                              CL_DEVICE_SUB_GROUP_SIZES_INTEL};

static struct yk_span answer_of(cl_device_id device, cl_device_info query)
{
    struct yk_span answer = {0};
    yk_answers_find(&device->answers, query, &answer);
    return answer;
}

static void set_text(cl_device_id span, cl_device_info query, const char *text)
{
    yk_device_set_answer(span, query, text, strlen(text) + 1);
}

/* ---- Numbers */

static uint64_t least(uint64_t a, uint64_t b)
{
    return YK_MIN(a, b);
}

static uint64_t greatest(uint64_t a, uint64_t b)
{
    return YK_MAX(a, b);
}

static uint64_t greatest_or_zero(uint64_t a, uint64_t b)
{
    return a && b ? YK_MAX(a, b) : 0;
}

static uint64_t common_bits(uint64_t a, uint64_t b)
{
    return a & b;
}

static void fold(cl_device_id span, const cl_device_info *queries, size_t count,
                 uint64_t (*combine)(uint64_t, uint64_t))
{
    for (const cl_device_info *query = queries; query < queries + count; query++) {
        uint64_t wide = yk_answers_number(&span->answers, *query, 0);
        for (cl_uint i = 1; i < span->member_count; i++)
            wide = combine(wide, yk_answers_number(&span->members[i]->answers, *query, 0));
        uint32_t narrow = (uint32_t)wide;
        if (answer_of(span, *query).size == sizeof wide)
            yk_device_set_answer(span, *query, &wide, sizeof wide);
        else if (answer_of(span, *query).size == sizeof narrow)
            yk_device_set_answer(span, *query, &narrow, sizeof narrow);
    }
}

static void share_group_sizes(cl_device_id span)
{
    size_t sizes[3] = {SIZE_MAX, SIZE_MAX, SIZE_MAX};
    for (cl_uint i = 0; i < span->member_count; i++)
        for (size_t axis = 0; axis < 3; axis++)
            sizes[axis] = YK_MIN(sizes[axis], span->members[i]->max_group_sizes[axis]);
    yk_device_set_answer(span, CL_DEVICE_MAX_WORK_ITEM_SIZES, sizes, sizeof sizes);
    yk_device_set_answer(span, CL_DEVICE_MAX_WORK_ITEM_DIMENSIONS, &(cl_uint){3}, sizeof(cl_uint));
}

/* ---- Texts and lists */

static void share_earliest_text(cl_device_id span, cl_device_info query)
{
    for (cl_uint i = 1; i < span->member_count; i++) {
        const char *text = yk_answers_text(&span->members[i]->answers, query);
        if (strcmp(text, yk_answers_text(&span->answers, query)) < 0)
            set_text(span, query, text);
    }
}

/* Takes the next word off a list that has spaces or semicolons between them. */
static bool next_word(const char **list, struct yk_span *word)
{
    *list += strspn(*list, "; ");
    *word = (struct yk_span){(const uint8_t *)*list, strcspn(*list, "; ")};
    *list += word->size;
    return word->size > 0;
}

static bool has_word(const char *list, struct yk_span wanted)
{
    for (struct yk_span word; next_word(&list, &word);)
        if (word.size == wanted.size && memcmp(word.data, wanted.data, word.size) == 0)
            return true;
    return false;
}

static bool is_about_partitions(struct yk_span name)
{
    return has_word("cl_intel_device_partition_by_names", name);
}

static void share_words(cl_device_id span, cl_device_info query)
{
    const char *list = yk_answers_text(&span->answers, query);
    struct yk_bytes kept = {0};
    for (struct yk_span word; next_word(&list, &word);) {
        bool is_shared = !is_about_partitions(word);
        for (cl_uint i = 1; is_shared && i < span->member_count; i++)
            is_shared = has_word(yk_answers_text(&span->members[i]->answers, query), word);
        if (!is_shared)
            continue;
        yk_bytes_append(&kept, query == CL_DEVICE_BUILT_IN_KERNELS ? ";" : " ",
                        yk_bytes_size(&kept) > 0);
        yk_bytes_append(&kept, word.data, word.size);
    }
    yk_bytes_append(&kept, "", 1);
    if (answer_of(span, query).size > 0)
        set_text(span, query, (const char *)yk_bytes_data(&kept));
    yk_bytes_free(&kept);
}

/* Lists of languages name each version. In the others a name stands once, and the version of
 * `item` is lowered to the list's. A size stands in the first bytes of an item. */
static bool has_item(struct yk_span list, cl_device_info query, size_t size, cl_name_version *item)
{
    bool is_exact = query == CL_DEVICE_OPENCL_C_ALL_VERSIONS || query == CL_DEVICE_ILS_WITH_VERSION;
    for (size_t at = 0; at + size <= list.size; at += size) {
        cl_name_version listed = {0};
        memcpy(&listed, list.data + at, size);
        if (size != sizeof listed && memcmp(&listed, item, size) == 0)
            return true;
        if (size != sizeof listed || strncmp(listed.name, item->name, sizeof listed.name) != 0 ||
            (is_exact && listed.version != item->version))
            continue;
        item->version = YK_MIN(item->version, listed.version);
        return true;
    }
    return false;
}

static void share_items(cl_device_id span, cl_device_info query)
{
    size_t size =
        query == CL_DEVICE_SUB_GROUP_SIZES_INTEL ? sizeof(size_t) : sizeof(cl_name_version);
    struct yk_span list = answer_of(span, query);
    struct yk_bytes kept = {0};
    for (size_t at = 0; at + size <= list.size; at += size) {
        cl_name_version item = {0};
        memcpy(&item, list.data + at, size);
        bool is_shared = !is_about_partitions(
            (struct yk_span){(const uint8_t *)item.name, strnlen(item.name, sizeof item.name)});
        for (cl_uint i = 1; is_shared && i < span->member_count; i++)
            is_shared = has_item(answer_of(span->members[i], query), query, size, &item);
        yk_bytes_append(&kept, &item, is_shared ? size : 0);
    }
    if (list.size > 0)
        yk_device_set_answer(span, query, yk_bytes_data(&kept), yk_bytes_size(&kept));
    yk_bytes_free(&kept);
}

static void forget_queries(cl_device_id span, uint32_t first, uint32_t last)
{
    struct yk_answers *answers = &span->answers;
    uint32_t kept = 0;
    for (uint32_t i = 0; i < answers->count; i++)
        if (answers->items[i].query < first || answers->items[i].query > last)
            answers->items[kept++] = answers->items[i];
    answers->count = kept;
}

static void forget_unshared_extensions(cl_device_id span)
{
    const char *list = yk_answers_text(&span->members[0]->answers, CL_DEVICE_EXTENSIONS);
    for (struct yk_span name; next_word(&list, &name);) {
        const struct yk_extension *extension = yk_extension_carried(name);
        if (extension && !has_word(yk_answers_text(&span->answers, CL_DEVICE_EXTENSIONS), name))
            forget_queries(span, extension->first_query, extension->last_query);
    }
}

static bool members_agree(cl_device_id span, cl_device_info query)
{
    for (cl_uint i = 1; i < span->member_count; i++)
        if (strcmp(yk_answers_text(&span->members[i]->answers, query),
                   yk_answers_text(&span->answers, query)) != 0)
            return false;
    return true;
}

/* Programs choose code by the vendor, such as inline assembly, that others would not run. */
static void share_vendor(cl_device_id span)
{
    if (!members_agree(span, CL_DRIVER_VERSION))
        set_text(span, CL_DRIVER_VERSION, YOKE_VERSION);
    if (members_agree(span, CL_DEVICE_VENDOR))
        return;
    set_text(span, CL_DEVICE_VENDOR, "The Yoke project");
    yk_device_set_answer(span, CL_DEVICE_VENDOR_ID, NULL, sizeof(cl_uint));
    char *version = yk_format("%.*s Yoke", (int)strlen("OpenCL 1.2"),
                              yk_answers_text(&span->answers, CL_DEVICE_VERSION));
    set_text(span, CL_DEVICE_VERSION, version);
    free(version);
}

void yk_span_share_answers(cl_device_id span)
{
    fold(span, LEAST, YK_COUNT_OF(LEAST), least);
    fold(span, GREATEST, YK_COUNT_OF(GREATEST), greatest);
    fold(span, GREATEST_OR_ZERO, YK_COUNT_OF(GREATEST_OR_ZERO), greatest_or_zero);
    fold(span, COMMON_BITS, YK_COUNT_OF(COMMON_BITS), common_bits);
    share_group_sizes(span);
    for (size_t i = 0; i < YK_COUNT_OF(EARLIEST_TEXT); i++)
        share_earliest_text(span, EARLIEST_TEXT[i]);
    for (size_t i = 0; i < YK_COUNT_OF(COMMON_WORDS); i++)
        share_words(span, COMMON_WORDS[i]);
    for (size_t i = 0; i < YK_COUNT_OF(COMMON_ITEMS); i++)
        share_items(span, COMMON_ITEMS[i]);
    forget_unshared_extensions(span);
    share_vendor(span);
}
