#include "icd/attach.h"

#include "icd/enqueue.h"
#include "icd/memory.h"
#include "icd/program.h"

#include <stdio.h>

/* Programs attach in loops, so only the first is printed. */
static void complain(cl_context context, const char *text)
{
    static bool has_warned;
    if (!has_warned)
        yk_warn("%s", text);
    has_warned = true;
    yk_context_tell(context, text);
}

static const char *find_fault(cl_mem buffer, cl_device_id device)
{
    if (buffer->parent || buffer->pixels)
        return "it is given a sub-buffer or an image; give it a whole buffer";
    if (!yk_context_has_device(buffer->context, device))
        return "the device is not in the buffer's context; give it one that is";
    return yk_memory_refusal(buffer, device) == CL_SUCCESS
               ? NULL
               : "the buffer is too large for the device; use smaller buffers";
}

static void refuse(cl_mem buffer, const char *call, const char *fault)
{
    struct yk_error line;
    yk_error_set(&line, "%s does nothing, since %s", call, fault);
    complain(buffer->context, line.text);
}

static bool is_buffer(cl_mem buffer, const char *call)
{
    if (!yk_is(buffer, YK_HANDLE_MEMORY))
        yk_warn("%s does nothing, since it is given no buffer; give it one of Yoke's", call);
    return yk_is(buffer, YK_HANDLE_MEMORY);
}

static void set_home(cl_mem buffer, cl_device_id device)
{
    yk_platform.attached_buffers += (size_t)(device != NULL) - (buffer->home != NULL);
    buffer->home = device;
    yk_platform.homes_version++;
}

/* A command brings the bytes there, and holds the buffer until it has. It is planned by the time
 * that it is submitted, and with that it is known whether there is room. */
static bool move_home(cl_command_queue queue, cl_mem buffer)
{
    struct yk_enqueue call = {.queue = queue, .type = CL_COMMAND_MIGRATE_MEM_OBJECTS};
    cl_event command = yk_handle_hold(yk_enqueue_create(&call, YK_RECORD_MARK, 1, 0, NULL));
    command->job.command.record.flags |= YK_ATTACHES;
    command->job.command.record.lane = 0;
    yk_enqueue_add_use(command, buffer, yk_region_of(0, buffer->size), YK_ACCESS_UPDATE);
    yk_enqueue_submit(&call, command);
    bool has_moved = command->job.command.status == YK_OK;
    yk_handle_drop(command);
    return has_moved;
}

/* The spanning device holds every buffer anyway. */
void yk_clAttachBufferToDevice(cl_mem buffer, cl_device_id device)
{
    static const char CALL[] = "clAttachBufferToDevice";
    if (!is_buffer(buffer, CALL))
        return;
    const char *fault = find_fault(buffer, device);
    cl_command_queue queue = fault || device->member_count > 0
                                 ? NULL
                                 : yk_clCreateCommandQueue(buffer->context, device, 0, NULL);
    YK_LOCKED();
    if (queue && move_home(queue, buffer))
        set_home(buffer, device);
    else if (queue)
        fault = "the device is lost or has no room; release other buffers, or raise --memory-limit";
    if (fault)
        refuse(buffer, CALL, fault);
    yk_handle_drop(queue);
}

void yk_clDetachBufferFromDevice(cl_mem buffer, cl_device_id device)
{
    static const char CALL[] = "clDetachBufferFromDevice";
    if (!is_buffer(buffer, CALL))
        return;
    YK_LOCKED();
    if (buffer->home && buffer->home == device) {
        yk_client_detach(yk_platform.client, &buffer->buffer);
        set_home(buffer, NULL);
    } else if (yk_platform.span == YK_SPAN_OFF) {
        refuse(buffer, CALL, "the buffer is not attached to that device; name the one that it is");
    }
}

/* A kernel that casts `const` away still gets the right bytes: the planner sends them home. */
cl_int yk_attach_check_promise(cl_kernel kernel, cl_uint argument, cl_device_id device)
{
    const struct yk_parameter *parameter = kernel->arguments[argument].parameter;
    cl_mem memory = kernel->arguments[argument].memory;
    cl_device_id home = memory->root->home;
    if (parameter->kind == YK_PARAMETER_CONSTANT ||
        parameter->kind == YK_PARAMETER_READ_ONLY_IMAGE || (memory->flags & CL_MEM_READ_ONLY) ||
        (yk_answers_number(&parameter->answers, CL_KERNEL_ARG_TYPE_QUALIFIER, 0) &
         CL_KERNEL_ARG_TYPE_CONST) ||
        yk_device_is_lost(home))
        return CL_SUCCESS;
    struct yk_error line;
    yk_error_set(&line,
                 "kernel %s may write its argument %u on a device of node %s, but that buffer is "
                 "attached to another, of node %s; declare the argument const, or call "
                 "clDetachBufferFromDevice first",
                 yk_kernel_name(kernel->parts->description), argument, device->remote->node_name,
                 home->remote->node_name);
    complain(memory->context, line.text);
    return CL_INVALID_OPERATION;
}
