#include "stage.h"

#include <CL/cl_yoke.h>
#include <stdarg.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <unistd.h>

enum { LEAST_CELLS = 8, CALLBACK_PATIENCE_US = 20 * 1000 * 1000 };

void stage_complain(const struct stage *stage, int status, const char *format, ...)
{
    va_list arguments;
    va_start(arguments, format);
    vsnprintf(stage->board->complaint, sizeof stage->board->complaint, format, arguments);
    va_end(arguments);
    printf("FAILED: %s\n", stage->board->complaint);
    fflush(stdout);
    _exit(status);
}

void stage_require(const struct stage *stage, cl_int status, const char *what)
{
    if (status != CL_SUCCESS)
        stage_complain(stage, EXIT_BROKEN_PROMISE, "error %d from %s", status, what);
}

void stage_find_devices(struct stage *stage)
{
    cl_platform_id platform;
    cl_device_id devices[16];
    cl_uint count, node;
    stage_require(stage, clGetPlatformIDs(1, &platform, NULL), "clGetPlatformIDs");
    stage_require(stage,
                  clGetDeviceIDs(platform, CL_DEVICE_TYPE_ALL, COUNT_OF(devices), devices, &count),
                  "clGetDeviceIDs");
    for (cl_uint i = 0; i < count && i < COUNT_OF(devices); i++) {
        stage_require(
            stage, clGetDeviceInfo(devices[i], CL_DEVICE_NODE_INDEX_YOKE, sizeof node, &node, NULL),
            "the query for a device's node");
        if (node >= NODES || stage->devices[node])
            continue;
        stage->devices[node] = devices[i];
        clGetDeviceInfo(devices[i], CL_DEVICE_NODE_NAME_YOKE, sizeof stage->names[node],
                        stage->names[node], NULL);
    }
}

unsigned stage_poll_losses(struct stage *stage)
{
    unsigned before = stage->board->lost, lost = 0;
    for (unsigned node = 0; node < NODES; node++) {
        cl_bool is_available = CL_FALSE;
        if (stage->devices[node])
            stage_require(stage,
                          clGetDeviceInfo(stage->devices[node], CL_DEVICE_AVAILABLE,
                                          sizeof is_available, &is_available, NULL),
                          "the query for a device's availability");
        lost |= (unsigned)!is_available << node;
    }
    if (before & ~lost)
        stage_complain(stage, EXIT_BROKEN_PROMISE, "the device of a lost node is available");
    stage->board->lost |= lost;
    return lost;
}

/* Failed commands are told here too, in other words. */
static void CL_CALLBACK hear_context(const char *text, const void *details, size_t size, void *data)
{
    (void)details, (void)size;
    struct stage *stage = data;
    if (stage->is_traced)
        printf("callback: %s\n", text);
    for (unsigned node = 0; node < NODES; node++) {
        if (stage->devices[node] && strstr(text, "lost node") && strstr(text, stage->names[node])) {
            stage->board->noticed_us = now_us();
            stage->board->lost |= 1u << node;
            stage->loss_notices++;
        }
    }
}

static cl_uint list_devices(const struct stage *stage, unsigned nodes, cl_device_id *devices)
{
    cl_uint count = 0;
    for (unsigned node = 0; node < NODES; node++)
        if (nodes & (1u << node))
            devices[count++] = stage->devices[node];
    return count;
}

static void count_under_way(struct board *board, unsigned nodes, enum activity activity, int change)
{
    for (unsigned node = 0; node < NODES; node++)
        if (nodes & (1u << node))
            board->under_way[node][activity] += change;
}

cl_int stage_build(struct stage *stage, unsigned nodes, bool is_cold)
{
    const char *source = cells_kernel_source;
    cl_device_id devices[NODES];
    cl_int status;
    char options[64] = "";
    if (is_cold)
        snprintf(options, sizeof options, "-DNOVELTY=%lld", (long long)now_us());
    cl_program program = clCreateProgramWithSource(stage->context, 1, &source, NULL, &status);
    stage_require(stage, status, "clCreateProgramWithSource");
    if (stage->is_traced)
        printf("build for nodes %#x%s\n", nodes, is_cold ? ", cold" : "");
    count_under_way(stage->board, nodes, IN_BUILD, 1);
    cl_int outcome =
        clBuildProgram(program, list_devices(stage, nodes, devices), devices, options, NULL, NULL);
    count_under_way(stage->board, nodes, IN_BUILD, -1);
    if (stage->is_traced)
        printf("  gave %d\n", outcome);
    for (unsigned node = 0; outcome == CL_SUCCESS && !is_cold && node < NODES; node++) {
        if (!(nodes & (1u << node)))
            continue;
        if (stage->kernels[node])
            clReleaseKernel(stage->kernels[node]);
        stage->kernels[node] = clCreateKernel(program, "mix_cells", &status);
        stage_require(stage, status, "clCreateKernel");
    }
    clReleaseProgram(program);
    stage->board->errors += outcome != CL_SUCCESS;
    if (outcome != CL_SUCCESS && !(stage_poll_losses(stage) & nodes))
        stage_complain(stage, EXIT_BROKEN_PROMISE, "error %d from a build on living nodes",
                       outcome);
    return outcome;
}

static void release_buffer(struct buffer *buffer)
{
    if (buffer->memory)
        clReleaseMemObject(buffer->memory);
    free(buffer->cells);
    *buffer = (struct buffer){0};
}

void stage_replace_buffer(struct stage *stage, unsigned index)
{
    static const unsigned HALVINGS[BUFFERS] = {0, 2, 5, 7, 12, 1, 8};
    struct buffer *buffer = &stage->buffers[index];
    release_buffer(buffer);
    uint32_t count = LEAST_CELLS + (stage->largest_cells >> HALVINGS[index]);
    uint32_t salt = dice_roll(&stage->dice), *words = malloc((size_t)count * CELL_BYTES);
    cl_mem_flags access = index < WRITABLE_BUFFERS ? CL_MEM_READ_WRITE : CL_MEM_READ_ONLY;
    cl_int status;
    cells_paint(words, count, salt);
    buffer->memory = clCreateBuffer(stage->context, access | CL_MEM_COPY_HOST_PTR,
                                    (size_t)count * CELL_BYTES, words, &status);
    free(words);
    stage_require(stage, status, "clCreateBuffer");
    buffer->count = count;
    buffer->cells = malloc(count * sizeof *buffer->cells);
    for (uint32_t i = 0; i < count; i++)
        buffer->cells[i] = (struct cell){{cells_tag(salt, i)}, 1, .holders = HOST_HOLDER};
    if (stage->is_traced)
        printf("new buffer %u of %u cells\n", index, count);
}

/* A lost node's device may refuse a new queue, and then keeps the old one. */
void stage_replace_queue(struct stage *stage, unsigned node)
{
    cl_queue_properties properties[] = {
        CL_QUEUE_PROPERTIES, dice_one_in(&stage->dice, 4) ? CL_QUEUE_PROFILING_ENABLE : 0, 0};
    cl_int status;
    cl_command_queue queue = clCreateCommandQueueWithProperties(
        stage->context, stage->devices[node], properties, &status);
    if (status != CL_SUCCESS && (stage_poll_losses(stage) & (1u << node)))
        return;
    stage_require(stage, status, "clCreateCommandQueueWithProperties");
    if (stage->queues[node])
        clReleaseCommandQueue(stage->queues[node]);
    stage->queues[node] = queue;
}

cl_int stage_open(struct stage *stage, unsigned nodes)
{
    cl_device_id devices[NODES];
    cl_int status;
    stage->nodes = nodes;
    stage->context = clCreateContext(NULL, list_devices(stage, nodes, devices), devices,
                                     hear_context, stage, &status);
    if (status != CL_SUCCESS)
        return status;
    for (unsigned node = 0; node < NODES; node++)
        if (nodes & (1u << node))
            stage_replace_queue(stage, node);
    for (unsigned index = 0; index < BUFFERS; index++)
        stage_replace_buffer(stage, index);
    status = stage_build(stage, nodes, false);
    if (status != CL_SUCCESS)
        stage_close(stage);
    return status;
}

cl_int stage_event_status(const struct stage *stage, cl_event event)
{
    cl_int status;
    stage_require(
        stage,
        clGetEventInfo(event, CL_EVENT_COMMAND_EXECUTION_STATUS, sizeof status, &status, NULL),
        "clGetEventInfo");
    return status;
}

static void retire(const struct stage *stage, struct receipt *receipt)
{
    if (!receipt->event)
        return;
    cl_int status = stage_event_status(stage, receipt->event);
    if (status != receipt->status)
        stage_complain(stage, EXIT_BROKEN_PROMISE, "an event ended with %d, and later shows %d",
                       receipt->status, status);
    for (int64_t end = now_us() + CALLBACK_PATIENCE_US;
         receipt->has_callback && receipt->callback_count == 0 && now_us() < end;)
        sleep_us(1000);
    if (receipt->has_callback &&
        (receipt->callback_count != 1 || receipt->callback_status != status))
        stage_complain(stage, EXIT_BROKEN_PROMISE,
                       "an event ended with %d, and its callback ran %d times, with %d", status,
                       receipt->callback_count, receipt->callback_status);
    clReleaseEvent(receipt->event);
    *receipt = (struct receipt){0};
}

struct receipt *stage_keep_event(struct stage *stage, cl_event event)
{
    struct receipt *receipt = &stage->receipts[stage->receipt_count++ % RECEIPTS];
    retire(stage, receipt);
    receipt->event = event;
    receipt->status = CL_QUEUED;
    return receipt;
}

static void CL_CALLBACK hear_event(cl_event event, cl_int status, void *data)
{
    (void)event;
    struct receipt *receipt = data;
    count_under_way(receipt->board, receipt->busy_nodes, receipt->activity, -1);
    receipt->callback_status = status;
    receipt->callback_count++;
}

void stage_watch_event(struct stage *stage, struct receipt *receipt, enum activity activity,
                       unsigned busy_nodes)
{
    receipt->board = stage->board;
    receipt->activity = activity;
    receipt->busy_nodes = busy_nodes;
    receipt->has_callback = true;
    count_under_way(stage->board, busy_nodes, activity, 1);
    stage_require(stage, clSetEventCallback(receipt->event, CL_COMPLETE, hear_event, receipt),
                  "clSetEventCallback");
}

void stage_close(struct stage *stage)
{
    for (unsigned i = 0; i < RECEIPTS; i++)
        retire(stage, &stage->receipts[i]);
    stage->receipt_count = 0;
    for (unsigned index = 0; index < BUFFERS; index++)
        release_buffer(&stage->buffers[index]);
    for (unsigned node = 0; node < NODES; node++) {
        if (stage->kernels[node])
            clReleaseKernel(stage->kernels[node]);
        if (stage->queues[node])
            clReleaseCommandQueue(stage->queues[node]);
        stage->kernels[node] = NULL;
        stage->queues[node] = NULL;
    }
    clReleaseContext(stage->context);
    stage->context = NULL;
}
