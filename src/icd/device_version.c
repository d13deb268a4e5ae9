/* Programs choose their queries by the platform's version, which is 3.0 whatever the drivers' is.
 */
#include "icd/device.h"

#include <string.h>

/* The number after `prefix`, as in "OpenCL 1.2 CUDA"; 0 if the text is not of that form. */
static cl_version version_after(const char *prefix, const char *text)
{
    size_t at = strlen(prefix);
    if (strncmp(text, prefix, at) != 0 || text[at] < '1' || text[at] > '9' || text[at + 1] != '.' ||
        text[at + 2] < '0' || text[at + 2] > '9')
        return 0;
    return CL_MAKE_VERSION((cl_uint)(text[at] - '0'), (cl_uint)(text[at + 2] - '0'), 0);
}

static void supply(cl_device_id device, cl_device_info query, const void *value, size_t size)
{
    if (!yk_answers_find(&device->answers, query, &(struct yk_span){0}))
        yk_device_set_answer(device, query, value, size);
}

static void supply_absences(cl_device_id device)
{
    static const struct {
        cl_device_info query;
        size_t size;
    } ZEROS[] = {
        {CL_DEVICE_MAX_READ_WRITE_IMAGE_ARGS, sizeof(cl_uint)},
        {CL_DEVICE_IMAGE_PITCH_ALIGNMENT, sizeof(cl_uint)},
        {CL_DEVICE_IMAGE_BASE_ADDRESS_ALIGNMENT, sizeof(cl_uint)},
        {CL_DEVICE_MAX_GLOBAL_VARIABLE_SIZE, sizeof(size_t)},
        {CL_DEVICE_GLOBAL_VARIABLE_PREFERRED_TOTAL_SIZE, sizeof(size_t)},
        {CL_DEVICE_PREFERRED_PLATFORM_ATOMIC_ALIGNMENT, sizeof(cl_uint)},
        {CL_DEVICE_PREFERRED_GLOBAL_ATOMIC_ALIGNMENT, sizeof(cl_uint)},
        {CL_DEVICE_PREFERRED_LOCAL_ATOMIC_ALIGNMENT, sizeof(cl_uint)},
        {CL_DEVICE_IL_VERSION, sizeof ""},
        {CL_DEVICE_ILS_WITH_VERSION, 0},
        {CL_DEVICE_BUILT_IN_KERNELS_WITH_VERSION, 0},
        {CL_DEVICE_MAX_NUM_SUB_GROUPS, sizeof(cl_uint)},
        {CL_DEVICE_SUB_GROUP_INDEPENDENT_FORWARD_PROGRESS, sizeof(cl_bool)},
    };
    for (size_t i = 0; i < YK_COUNT_OF(ZEROS); i++)
        supply(device, ZEROS[i].query, NULL, ZEROS[i].size);
}

static void supply_language(cl_device_id device)
{
    static const cl_name_version ALL[] = {{CL_MAKE_VERSION(1, 0, 0), "OpenCL C"},
                                          {CL_MAKE_VERSION(1, 1, 0), "OpenCL C"},
                                          {CL_MAKE_VERSION(1, 2, 0), "OpenCL C"},
                                          {CL_MAKE_VERSION(2, 0, 0), "OpenCL C"}};
    cl_version version =
        version_after("OpenCL C ", yk_answers_text(&device->answers, CL_DEVICE_OPENCL_C_VERSION));
    size_t count = 0;
    while (count < YK_COUNT_OF(ALL) && ALL[count].version <= version)
        count++;
    supply(device, CL_DEVICE_OPENCL_C_ALL_VERSIONS, ALL, count * sizeof *ALL);

    /* OpenCL C 2.0 has all of these, and 1.2 only the least. */
    cl_bool is_2 = version >= CL_MAKE_VERSION(2, 0, 0);
    cl_bitfield atomics = CL_DEVICE_ATOMIC_ORDER_RELAXED | CL_DEVICE_ATOMIC_SCOPE_WORK_GROUP;
    if (is_2)
        atomics |= CL_DEVICE_ATOMIC_ORDER_ACQ_REL | CL_DEVICE_ATOMIC_ORDER_SEQ_CST |
                   CL_DEVICE_ATOMIC_SCOPE_DEVICE;
    cl_bitfield fences = atomics | CL_DEVICE_ATOMIC_ORDER_ACQ_REL;
    supply(device, CL_DEVICE_ATOMIC_MEMORY_CAPABILITIES, &atomics, sizeof atomics);
    supply(device, CL_DEVICE_ATOMIC_FENCE_CAPABILITIES, &fences, sizeof fences);
    supply(device, CL_DEVICE_NON_UNIFORM_WORK_GROUP_SUPPORT, &is_2, sizeof is_2);
    supply(device, CL_DEVICE_WORK_GROUP_COLLECTIVE_FUNCTIONS_SUPPORT, &is_2, sizeof is_2);
    supply(device, CL_DEVICE_GENERIC_ADDRESS_SPACE_SUPPORT, &is_2, sizeof is_2);
}

void yk_device_modernise(cl_device_id device)
{
    static const char PREFIX[] = "OpenCL ", NEVER_TESTED[] = "v0000-01-01-00";
    const char *text = yk_answers_text(&device->answers, CL_DEVICE_VERSION);
    cl_version version = version_after(PREFIX, text);
    /* 2.x promises shared virtual memory, pipes and queues on devices; 3.0 lets them be absent.
     * Later versions promise calls that the platform lacks. */
    if (CL_VERSION_MAJOR(version) == 2 || version > CL_MAKE_VERSION(3, 0, 0)) {
        char *changed = yk_format("%s3.0%s", PREFIX, text + strlen(PREFIX) + strlen("2.0"));
        version = CL_MAKE_VERSION(3, 0, 0);
        yk_device_set_answer(device, CL_DEVICE_VERSION, changed, strlen(changed) + 1);
        yk_device_set_answer(device, CL_DEVICE_NUMERIC_VERSION, &version, sizeof version);
        free(changed);
    }
    supply(device, CL_DEVICE_NUMERIC_VERSION, &version, sizeof version);
    supply(device, CL_DEVICE_PREFERRED_WORK_GROUP_SIZE_MULTIPLE, &(size_t){1}, sizeof(size_t));
    supply(device, CL_DEVICE_LATEST_CONFORMANCE_VERSION_PASSED, NEVER_TESTED, sizeof NEVER_TESTED);
    supply_absences(device);
    supply_language(device);
}
