/* Reductions: in this process if the device's memory is there, and otherwise by a kernel. */
#include "device/opencl/driver.h"

#include <string.h>

/* Drivers choose a group size that divides the number of items. */
enum { ITEM_MULTIPLE = 256 };

/* The operations are numbered as in enum yk_operator. */
static const char SOURCE[] =
    "#ifdef cl_khr_fp64\n"
    "#pragma OPENCL EXTENSION cl_khr_fp64 : enable\n"
    "#endif\n"
    "#define JOIN(a, b) a##b\n"
    "#define NAME(a, b) JOIN(a, b)\n"
    "#define AS(type, value) NAME(as_, type)(value)\n"
    "kernel void yoke_reduce(global uchar *out, ulong out_at, global uchar *first, ulong "
    "first_at,\n"
    "        global uchar *second, ulong second_at, ulong count, ulong operation) {\n"
    "    size_t i = get_global_id(0);\n"
    "    if (i >= count) return;\n"
    "    bool is_aligned = (out_at | first_at | second_at) % SIZE == 0;\n"
    "    T a, b;\n"
    "    if (is_aligned) {\n"
    "        a = ((global T *)(first + first_at))[i];\n"
    "        b = ((global T *)(second + second_at))[i];\n"
    "    } else {\n"
    "        a = AS(T, NAME(vload, SIZE)(i, first + first_at));\n"
    "        b = AS(T, NAME(vload, SIZE)(i, second + second_at));\n"
    "    }\n"
    "    a = operation == 0 ? AS(T, AS(W, a) + AS(W, b))\n"
    "      : operation == 1 ? AS(T, AS(W, a) * AS(W, b))\n"
    "      : (operation == 2 ? b < a : b > a) ? b : a;\n"
    "    if (is_aligned) ((global T *)(out + out_at))[i] = a;\n"
    "    else NAME(vstore, SIZE)(AS(NAME(uchar, SIZE), a), i, out + out_at);\n"
    "}\n";

/* W is the type in which sums and products wrap around. */
static const char *const OPTIONS[YK_NUMBER_TYPE_COUNT] = {
    [YK_NUMBER_INT32] = "-DT=int -DW=uint -DSIZE=4",
    [YK_NUMBER_UINT32] = "-DT=uint -DW=uint -DSIZE=4",
    [YK_NUMBER_FLOAT] = "-DT=float -DW=float -DSIZE=4",
    [YK_NUMBER_INT64] = "-DT=long -DW=ulong -DSIZE=8",
    [YK_NUMBER_UINT64] = "-DT=ulong -DW=ulong -DSIZE=8",
    [YK_NUMBER_DOUBLE] = "-DT=double -DW=double -DSIZE=8"};

static cl_kernel find_kernel(struct yk_device *device, enum yk_number_type type)
{
    if (!device->reducers[type]) {
        struct yk_build_request request = {.step = YK_BUILD_WHOLE,
                                           .text = yk_span_of_text(SOURCE),
                                           .options = yk_span_of_text(OPTIONS[type])};
        struct yk_arena arena = {0};
        struct yk_build_result result = {0};
        device->reducers[type] = yk_device_build(device, &request, NULL, &arena, &result);
        yk_arena_free(&arena);
    }
    const struct yk_artefact *built = device->reducers[type];
    return built && built->kernel_count == 1 ? built->kernels->kernel : NULL;
}

yk_status yk_driver_reduce(struct yk_device *device, const struct yk_instruction *instruction,
                           cl_event *event)
{
    cl_kernel kernel = find_kernel(device, instruction->reduction.type);
    cl_ulong count = instruction->uses->region.width / yk_number_size(instruction->reduction.type);
    cl_ulong numbers[] = {count, instruction->reduction.operation};
    cl_int status = kernel ? CL_SUCCESS : CL_OUT_OF_RESOURCES;
    cl_uint index = 0;
    for (uint32_t i = 0; status == CL_SUCCESS && i < instruction->use_count; i++) {
        const struct yk_use *use = &instruction->uses[i];
        status = clSetKernelArg(kernel, index++, sizeof(cl_mem),
                                &yk_driver_allocation(device, use->buffer)->buffer);
        if (status == CL_SUCCESS)
            status = clSetKernelArg(kernel, index++, sizeof(cl_ulong), &use->region.offset);
    }
    for (size_t i = 0; status == CL_SUCCESS && i < YK_COUNT_OF(numbers); i++)
        status = clSetKernelArg(kernel, index++, sizeof *numbers, &numbers[i]);
    size_t items = (count + ITEM_MULTIPLE - 1) / ITEM_MULTIPLE * ITEM_MULTIPLE;
    return status != CL_SUCCESS ? status
                                : clEnqueueNDRangeKernel(device->lanes[instruction->lane], kernel,
                                                         1, NULL, &items, NULL, 0, NULL, event);
}

bool yk_device_computes_here(const struct yk_device *device)
{
    return device->shares_memory;
}

void yk_device_combine_here(struct yk_device *device, const struct yk_instruction *instruction,
                            uint64_t position, uint64_t size)
{
    const struct yk_use *uses = instruction->uses;
    struct yk_allocation *written = yk_driver_allocation(device, uses->buffer);
    uint8_t *out = written->address + uses->region.offset + position;
    written->version++;
    if (instruction->use_count == 1) {
        memset(out, 0, size);
        return;
    }
    const struct yk_use *first = &uses[1], *last = &uses[instruction->use_count - 1];
    const uint8_t *a =
        yk_driver_allocation(device, first->buffer)->address + first->region.offset + position;
    const uint8_t *b =
        yk_driver_allocation(device, last->buffer)->address + last->region.offset + position;
    if (first == last)
        memmove(out, a, size);
    else
        yk_reduction_apply(instruction->reduction, out, a, b, size);
}
