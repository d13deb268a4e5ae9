/* Stops a replicated job, and tells the user why, in the names of OpenCL's calls. */
#include "client/replicated/replicated.h"

#include <CL/cl_yoke.h>
#include <inttypes.h>
#include <stdarg.h>
#include <stdio.h>

enum { NAME_BYTES = 200 };

static const char *const STEPS[YK_CALL_COUNT] = {
    [YK_CALL_OF_NOTHING] = "an enqueue",
    [YK_CALL_START] = "clGetDeviceIDs",
    [YK_CALL_EXIT] = "exit",
    [YK_CALL_CREATE] = "clCreateBuffer or clCreateImage",
    [YK_CALL_RELEASE] = "clReleaseMemObject",
    [YK_CALL_ATTACH] = "clAttachBufferToDevice",
    [YK_CALL_DETACH] = "clDetachBufferFromDevice",
    [YK_CALL_RECLAIM] = "a command on CL_MEM_USE_HOST_PTR memory",
    [YK_CALL_BUILD] = "clBuildProgram or another build",
    [YK_CALL_ASK] = "a query of a driver",
    [YK_CALL_AWAIT_ANSWER] = "the wait for a build or a query",
    [YK_CALL_FINISH] = "clFinish",
    [YK_CALL_WAIT] = "clWaitForEvents or another wait for a command",
    [YK_CALL_POLL] = "clGetEventInfo or a timer query",
    [YK_CALL_CATCH_UP] = "an enqueue that waits for room",
    [YK_CALL_SET_EVENT] = "clSetUserEventStatus",
    [YK_CALL_SHARE] = "clBuildProgram or a kernel's first launch",
    [YK_CALL_RUN_OUT] = "the wait for a destructor callback",
};

static const struct {
    cl_command_type type;
    const char *name;
} COMMANDS[] = {
    {CL_COMMAND_NDRANGE_KERNEL, "NDRangeKernel"},
    {CL_COMMAND_TASK, "Task"},
    {CL_COMMAND_READ_BUFFER, "ReadBuffer"},
    {CL_COMMAND_WRITE_BUFFER, "WriteBuffer"},
    {CL_COMMAND_COPY_BUFFER, "CopyBuffer"},
    {CL_COMMAND_READ_BUFFER_RECT, "ReadBufferRect"},
    {CL_COMMAND_WRITE_BUFFER_RECT, "WriteBufferRect"},
    {CL_COMMAND_COPY_BUFFER_RECT, "CopyBufferRect"},
    {CL_COMMAND_FILL_BUFFER, "FillBuffer"},
    {CL_COMMAND_READ_IMAGE, "ReadImage"},
    {CL_COMMAND_WRITE_IMAGE, "WriteImage"},
    {CL_COMMAND_COPY_IMAGE, "CopyImage"},
    {CL_COMMAND_FILL_IMAGE, "FillImage"},
    {CL_COMMAND_COPY_IMAGE_TO_BUFFER, "CopyImageToBuffer"},
    {CL_COMMAND_COPY_BUFFER_TO_IMAGE, "CopyBufferToImage"},
    {CL_COMMAND_MAP_BUFFER, "MapBuffer"},
    {CL_COMMAND_MAP_IMAGE, "MapImage"},
    {CL_COMMAND_UNMAP_MEM_OBJECT, "UnmapMemObject"},
    {CL_COMMAND_MARKER, "Marker"},
    {CL_COMMAND_BARRIER, "Barrier"},
    {CL_COMMAND_MIGRATE_MEM_OBJECTS, "MigrateMemObjects"},
    {CL_COMMAND_BROADCAST_BUFFER, "BroadcastBuffer"},
    {CL_COMMAND_SCATTER_BUFFER, "ScatterBuffer"},
    {CL_COMMAND_GATHER_BUFFER, "GatherBuffer"},
    {CL_COMMAND_ALLGATHER_BUFFER, "AllGatherBuffer"},
    {CL_COMMAND_ALLTOALL_BUFFER, "AlltoAllBuffer"},
    {CL_COMMAND_ALLTOALLV_BUFFER, "AlltoAllVBuffer"},
    {CL_COMMAND_REDUCE_BUFFER, "ReduceBuffer"},
    {CL_COMMAND_ALLREDUCE_BUFFER, "AllReduceBuffer"},
    {CL_COMMAND_REDUCESCATTER_BUFFER, "ReduceScatterBuffer"},
    {CL_COMMAND_SCAN_BUFFER, "ScanBuffer"},
};

uint16_t yk_client_label_kernel(struct yk_client *client, const char *name)
{
    struct yk_replicated *self = client->replicated;
    if (!self)
        return 0;
    size_t place = 0;
    while (place < self->kernel_count && strcmp(self->kernel_names[place], name) != 0)
        place++;
    if (place == UINT16_MAX)
        return 0;
    if (place == self->kernel_count) {
        self->kernel_names =
            yk_grow(self->kernel_names, &self->kernel_capacity, place + 1, sizeof(char *));
        self->kernel_names[self->kernel_count++] = yk_duplicate_text(name);
    }
    return (uint16_t)(place + 1);
}

static const char *name_of(const struct yk_replicated *self, struct yk_label label,
                           char name[NAME_BYTES])
{
    if (label.call < YK_CALL_COUNT)
        return STEPS[label.call];
    bool has_kernel = label.kernel > 0 && label.kernel <= self->kernel_count;
    for (size_t i = 0; i < YK_COUNT_OF(COMMANDS); i++) {
        if (COMMANDS[i].type != label.call)
            continue;
        snprintf(name, NAME_BYTES, "clEnqueue%s%s%s", COMMANDS[i].name, has_kernel ? " of " : "",
                 has_kernel ? self->kernel_names[label.kernel - 1] : "");
        return name;
    }
    return STEPS[YK_CALL_OF_NOTHING];
}

const char *yk_verdict_place_of(const struct yk_client *client, uint32_t copy)
{
    return copy == YK_HOST || copy > client->node_count
               ? "the launching host"
               : yk_format("node %s", client->nodes[copy].name); /* the process is about to end */
}

void yk_verdict_stop(struct yk_client *client, const char *format, ...)
{
    char text[YK_MAX_VERDICT_BYTES];
    va_list values;
    va_start(values, format);
    vsnprintf(text, sizeof text, format, values);
    va_end(values);
    if (client->is_cut_off)
        return;
    if (!client->replicated->dry_run)
        yk_switchboard_stop_job(&client->replicated->identity, "%s", text);
    yk_warn("%s", text);
    client->is_cut_off = client->progress.has_news = true;
}

void yk_verdict_on_difference(struct yk_client *client, uint32_t other, struct yk_span steps)
{
    const struct yk_replicated *self = client->replicated;
    struct yk_difference it = yk_trail_compare(&self->trail, steps);
    char own_room[NAME_BYTES], other_room[NAME_BYTES];
    const char *own = name_of(self, it.own, own_room),
               *others = name_of(self, it.other, other_room);
    const char *here = yk_verdict_place_of(client, self->identity.copies.self);
    const char *there = yk_verdict_place_of(client, other);
    const char *cure = self->thread_changes > 0
                           ? "several threads enqueue, and --replicate cannot order their calls; "
                             "enqueue from one thread, or run without --replicate"
                           : "let no call depend on process ids, addresses or uninitialised bytes, "
                             "or run without --replicate";
    if (strcmp(own, others) == 0)
        yk_verdict_stop(client,
                        "the copies of the program differ, first at step %" PRIu64
                        ": %s has other arguments or bytes on %s than on %s; %s",
                        it.step, own, here, there, cure);
    else
        yk_verdict_stop(client,
                        "the copies of the program differ, first at step %" PRIu64
                        ": it is %s on %s, but %s on %s; %s",
                        it.step, own, here, others, there, cure);
}

void yk_verdict_on_thread(struct yk_client *client, struct yk_label label, bool is_callback)
{
    char room[NAME_BYTES];
    const char *name = name_of(client->replicated, label, room);
    if (is_callback)
        yk_verdict_stop(
            client,
            "%s comes from a callback, and --replicate cannot order such calls; make it "
            "from the program's own thread, or run without --replicate",
            name);
    else
        yk_verdict_stop(client,
                        "%s comes while another thread waits: several threads enqueue, and "
                        "--replicate cannot order their calls; enqueue from one thread, or run "
                        "without --replicate",
                        name);
}

void yk_verdict_on_private_failure(struct yk_client *client, uint32_t node, yk_status status)
{
    yk_verdict_stop(client,
                    "a command on attached buffers failed on %s (error %d), and the copies of the "
                    "program that dropped it cannot be told; run it without --replicate, or attach "
                    "no buffers, to get the error",
                    yk_verdict_place_of(client, node),
                    status > YK_ERR_FIRST_PRIVATE ? status : YK_ERR_RESOURCES);
}
