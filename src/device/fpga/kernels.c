/* Kernels, their arguments, and launches. */
#include "device/fpga/objects.h"

#include "base/status.h"

#include <string.h>

enum { CHOSEN_GROUP_ITEMS = 64 };

struct kernel {
    struct yk_fpga_object object;
    struct yk_fpga_program *program; /* held */
    const struct yk_circuit *circuit;
    uint32_t settings[YK_CIRCUIT_MOST_WORDS]; /* local arguments have their sizes here */
    struct yk_fpga_buffer *buffers[YK_CIRCUIT_MOST_PARAMETERS];
};

/* It holds each parameter's buffer, and then the program. */
struct launch {
    struct yk_fpga_command command;
    struct yk_fpga_program *program;
    uint32_t index;
    uint32_t settings[];
};

static void destroy(struct yk_fpga_object *object)
{
    yk_fpga_release(((struct kernel *)object)->program);
}

static cl_int create_kernels(cl_program handle, cl_uint room, cl_kernel *kernels, cl_uint *count)
{
    struct yk_fpga_program *program = (struct yk_fpga_program *)handle;
    for (uint32_t i = 0; kernels && i < YK_MIN(room, program->apart.count); i++) {
        struct kernel *kernel = yk_fpga_new(sizeof *kernel, destroy);
        kernel->program = yk_fpga_hold(program);
        kernel->circuit = &program->apart.circuits[i];
        kernels[i] = (cl_kernel)kernel;
    }
    if (count)
        *count = program->apart.count;
    return CL_SUCCESS;
}

static cl_int release(cl_kernel kernel)
{
    return yk_fpga_release(kernel);
}

static cl_int describe(cl_kernel kernel, cl_kernel_info query, size_t room, void *value,
                       size_t *size)
{
    const struct yk_circuit *circuit = ((struct kernel *)kernel)->circuit;
    struct yk_fpga_reply reply = {room, value, size};
    return query == CL_KERNEL_NUM_ARGS
               ? yk_fpga_answer_number(reply, circuit->parameter_count, sizeof(cl_uint))
               : yk_fpga_answer_text(reply, query == CL_KERNEL_FUNCTION_NAME ? circuit->name : "");
}

static cl_int describe_groups(cl_kernel kernel, cl_device_id device,
                              cl_kernel_work_group_info query, size_t room, void *value,
                              size_t *size)
{
    (void)device;
    const struct yk_circuit *it = ((struct kernel *)kernel)->circuit;
    struct yk_fpga_reply reply = {room, value, size};
    size_t required[] = {it->required_group[0], it->required_group[1], it->required_group[2]};
    switch (query) {
    case CL_KERNEL_WORK_GROUP_SIZE:
        return yk_fpga_answer_number(reply, it->most_group_items, sizeof(size_t));
    case CL_KERNEL_COMPILE_WORK_GROUP_SIZE:
        return yk_fpga_answer(reply, required, sizeof required);
    case CL_KERNEL_LOCAL_MEM_SIZE:
        return yk_fpga_answer_number(reply, it->local_bytes, sizeof(cl_ulong));
    case CL_KERNEL_PRIVATE_MEM_SIZE:
        return yk_fpga_answer_number(reply, it->private_bytes, sizeof(cl_ulong));
    case CL_KERNEL_PREFERRED_WORK_GROUP_SIZE_MULTIPLE:
        return yk_fpga_answer_number(reply, 1, sizeof(size_t));
    default:
        return CL_INVALID_VALUE;
    }
}

static cl_int describe_parameter(cl_kernel kernel, cl_uint index, cl_kernel_arg_info query,
                                 size_t room, void *value, size_t *size)
{
    static const cl_uint SPACES[] = {[YK_SPACE_PRIVATE] = CL_KERNEL_ARG_ADDRESS_PRIVATE,
                                     [YK_SPACE_GLOBAL] = CL_KERNEL_ARG_ADDRESS_GLOBAL,
                                     [YK_SPACE_CONSTANT] = CL_KERNEL_ARG_ADDRESS_CONSTANT,
                                     [YK_SPACE_LOCAL] = CL_KERNEL_ARG_ADDRESS_LOCAL};
    const struct yk_circuit_parameter *it = &((struct kernel *)kernel)->circuit->parameters[index];
    struct yk_fpga_reply reply = {room, value, size};
    switch (query) {
    case CL_KERNEL_ARG_ADDRESS_QUALIFIER:
        return yk_fpga_answer_number(reply, SPACES[it->space], sizeof(cl_uint));
    case CL_KERNEL_ARG_ACCESS_QUALIFIER:
        return yk_fpga_answer_number(reply, CL_KERNEL_ARG_ACCESS_NONE, sizeof(cl_uint));
    case CL_KERNEL_ARG_TYPE_QUALIFIER:
        return yk_fpga_answer_number(
            reply,
            (strstr(it->qualifiers, "const") ? CL_KERNEL_ARG_TYPE_CONST : 0) |
                (strstr(it->qualifiers, "restrict") ? CL_KERNEL_ARG_TYPE_RESTRICT : 0) |
                (strstr(it->qualifiers, "volatile") ? CL_KERNEL_ARG_TYPE_VOLATILE : 0),
            sizeof(cl_ulong));
    default:
        return yk_fpga_answer_text(reply, query == CL_KERNEL_ARG_NAME ? it->name : it->type);
    }
}

static cl_int set_argument(cl_kernel handle, cl_uint index, size_t size, const void *value)
{
    struct kernel *kernel = (struct kernel *)handle;
    const struct yk_circuit_parameter *it = &kernel->circuit->parameters[index];
    if (it->space == YK_SPACE_LOCAL ? value != NULL : it->space == YK_SPACE_PRIVATE && !value)
        return CL_INVALID_ARG_VALUE;
    if (it->space != YK_SPACE_LOCAL &&
        size != (it->space == YK_SPACE_PRIVATE ? it->bytes : sizeof(cl_mem)))
        return CL_INVALID_ARG_SIZE;
    if (it->space == YK_SPACE_LOCAL)
        kernel->settings[it->first_word] = (uint32_t)YK_MIN(size, YK_CIRCUIT_LOCAL_BYTES + 1);
    else if (it->space == YK_SPACE_PRIVATE)
        memcpy(&kernel->settings[it->first_word], value, size);
    else
        kernel->buffers[index] = value ? *(struct yk_fpga_buffer *const *)value : NULL;
    return CL_SUCCESS;
}

static bool overlap(const struct yk_fpga_buffer *a, const struct yk_fpga_buffer *b)
{
    return a && b && (uintptr_t)a->bytes < (uintptr_t)b->bytes + b->size &&
           (uintptr_t)b->bytes < (uintptr_t)a->bytes + a->size;
}

/* The usual circuit gives each buffer streams or a cache of its own. */
static struct yk_fpga_variant *choose_variant(const struct launch *launch)
{
    struct yk_fpga_program *program = launch->program;
    const struct yk_circuit *circuit = &program->apart.circuits[launch->index];
    struct yk_fpga_buffer *const *buffers = (struct yk_fpga_buffer **)launch->command.held;
    bool aliases = false;
    for (uint32_t i = 0; i < circuit->parameter_count; i++)
        for (uint32_t j = 0; circuit->parameters[i].is_written && j < circuit->parameter_count; j++)
            aliases |= i != j && overlap(buffers[i], buffers[j]);
    const char *log = "";
    if (!aliases || program->aliased.count > 0 ||
        yk_fpga_synthesise(program, true, &program->aliased_arena, &program->aliased, &log))
        return aliases ? &program->aliased : &program->apart;
    yk_warn("the arguments of %s overlap, and no circuit could be made for that: %.600s",
            circuit->name, log);
    return NULL;
}

static cl_int run_launch(struct yk_fpga_command *command)
{
    struct launch *launch = (struct launch *)command;
    struct yk_fpga_variant *variant = choose_variant(launch);
    if (!variant)
        return CL_OUT_OF_RESOURCES;
    const struct yk_circuit *circuit = &variant->circuits[launch->index];
    struct yk_fpga_model *model = &variant->models[launch->index];
    struct yk_board_window windows[YK_CIRCUIT_MOST_PARAMETERS];
    struct yk_board_run run = {.model = model->calls,
                               .settings = launch->settings,
                               .word_count = circuit->word_count,
                               .windows = windows,
                               .latency = yk_fpga_settings.latency,
                               .stall_seed = yk_fpga_settings.stall_seed};
    for (uint32_t i = 0; i < circuit->parameter_count; i++) {
        const struct yk_fpga_buffer *buffer = (struct yk_fpga_buffer *)command->held[i];
        if (buffer)
            windows[run.window_count++] = (struct yk_board_window){
                buffer->bytes, buffer->size, &launch->settings[circuit->parameters[i].first_word]};
    }
    if (!model->instance)
        model->instance = model->calls->create((int)run.stall_seed);
    run.instance = model->instance;
    const char *fault = yk_board_launch(&run, &command->nanoseconds);
    if (fault)
        yk_warn("the kernel %s on the simulated FPGA %s", circuit->name, fault);
    return fault ? CL_OUT_OF_RESOURCES : CL_COMPLETE;
}

static cl_int set_geometry(const struct yk_circuit *circuit, uint32_t *settings, cl_uint dimensions,
                           const size_t *offsets, const size_t *sizes, const size_t *locals)
{
    uint64_t items = 1;
    for (cl_uint i = 0; i < 3; i++) {
        size_t size = i < dimensions ? sizes[i] : 1,
               offset = offsets && i < dimensions ? offsets[i] : 0;
        size_t local = i >= dimensions ? 1 : locals ? locals[i] : circuit->required_group[i];
        if (size == 0 || size > UINT32_MAX || offset > UINT32_MAX - size)
            return size == 0 || size > UINT32_MAX ? CL_INVALID_GLOBAL_WORK_SIZE
                                                  : CL_INVALID_GLOBAL_OFFSET;
        if (local == 0)
            for (local = YK_MAX(CHOSEN_GROUP_ITEMS / items, 1); local > 1 && size % local != 0;)
                local--;
        items *= YK_MIN(local, UINT16_MAX);
        if (size % local != 0 || items > circuit->most_group_items ||
            (circuit->required_group[i] && local != circuit->required_group[i]))
            return CL_INVALID_WORK_GROUP_SIZE;
        settings[YK_WORD_LOCAL_SIZE + i] = (uint32_t)local;
        settings[YK_WORD_GROUP_COUNT + i] = (uint32_t)(size / local);
        settings[YK_WORD_OFFSET + i] = (uint32_t)offset;
        settings[YK_WORD_GLOBAL_SIZE + i] = (uint32_t)size;
    }
    settings[YK_WORD_DIMENSIONS] = dimensions;
    settings[YK_WORD_GROUP_ITEMS] = (uint32_t)items;
    return CL_SUCCESS;
}

/* Turns the local arguments' sizes into offsets. No type that fits in one needs it aligned more
 * than its size is. */
static cl_int lay_out_local_memory(const struct yk_circuit *circuit, uint32_t *settings)
{
    uint32_t end = 0, total = circuit->local_bytes;
    for (uint32_t i = 0; i < circuit->parameter_count; i++) {
        uint32_t *word = &settings[circuit->parameters[i].first_word],
                 alignment = YK_FPGA_ALIGNMENT;
        if (circuit->parameters[i].space != YK_SPACE_LOCAL)
            continue;
        uint32_t size = *word;
        while (alignment > 1 && alignment > size)
            alignment /= 2;
        *word = (end + alignment - 1) / alignment * alignment;
        end = *word + size;
        total += size;
    }
    return YK_MAX(end, total) > YK_CIRCUIT_LOCAL_BYTES ? CL_OUT_OF_RESOURCES : CL_SUCCESS;
}

static cl_int enqueue(cl_command_queue queue, cl_kernel handle, cl_uint dimensions,
                      const size_t *offsets, const size_t *sizes, const size_t *locals,
                      cl_uint wait_count, const cl_event *waits, cl_event *event)
{
    (void)wait_count;
    (void)waits;
    const struct kernel *kernel = (struct kernel *)handle;
    const struct yk_circuit *circuit = kernel->circuit;
    size_t bytes = circuit->word_count * sizeof *kernel->settings;
    struct launch *launch =
        yk_fpga_command_new(sizeof *launch + bytes, run_launch, circuit->parameter_count + 1);
    memcpy(launch->settings, kernel->settings, bytes);
    for (uint32_t i = 0; i < circuit->parameter_count; i++)
        launch->command.held[i] = yk_fpga_hold(kernel->buffers[i]);
    launch->command.held[circuit->parameter_count] = yk_fpga_hold(kernel->program);
    launch->program = kernel->program;
    launch->index = (uint32_t)(circuit - kernel->program->apart.circuits);
    cl_int status =
        yk_status_first(set_geometry(circuit, launch->settings, dimensions, offsets, sizes, locals),
                        lay_out_local_memory(circuit, launch->settings));
    if (status == CL_SUCCESS)
        return yk_fpga_submit(queue, &launch->command, CL_FALSE, event);
    yk_fpga_release(launch);
    return status;
}

void yk_fpga_offer_kernels(cl_icd_dispatch *calls)
{
    calls->clCreateKernelsInProgram = create_kernels;
    calls->clReleaseKernel = release;
    calls->clGetKernelInfo = describe;
    calls->clGetKernelWorkGroupInfo = describe_groups;
    calls->clGetKernelArgInfo = describe_parameter;
    calls->clSetKernelArg = set_argument;
    calls->clEnqueueNDRangeKernel = enqueue;
}
