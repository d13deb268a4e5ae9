/* Prints what kernels have left in the log with printf and assert. */
#include "front/cuda/print.h"
#include "front/cuda/runtime/modules.h"

#include <inttypes.h>
#include <stdio.h>
#include <string.h>

enum { TEXT_STEP = 256, LONGEST_TEXT = 1 << 20 };

static cl_mem log_buffer;
static bool is_awaited;

static void empty_log(void)
{
    yk_cuda_check(clEnqueueFillBuffer(yk_cuda.queue, log_buffer, &(cl_uint){0}, sizeof(cl_uint), 0,
                                      sizeof(struct yk_ptx_log), 0, NULL, NULL));
}

cl_mem yk_cuda_log(void)
{
    if (!log_buffer) {
        log_buffer = clCreateBuffer(
            yk_cuda.context, CL_MEM_READ_WRITE,
            sizeof(struct yk_ptx_log) + YK_PTX_MOST_NOTES * sizeof(struct yk_ptx_note), NULL, NULL);
        if (!log_buffer)
            yk_cuda_refuse("the device has no room for the output of printf");
        empty_log();
    }
    is_awaited = true;
    return log_buffer;
}

/* `known` has those that have been read, by address. */
static const char *fetch_text(void *known, uint64_t address)
{
    const struct yk_allocation *holder = yk_allocation_near(address);
    char *text = yk_table_find(known, address);
    if (text || !holder || !yk_allocation_holds(holder, address, 1))
        return text ? text : address ? "(unreadable)" : "(null)";
    size_t offset = address - (uintptr_t)holder->start,
           most = YK_MIN(holder->size - offset, LONGEST_TEXT), size = 0;
    while (!text || (strlen(text) == size && size < most)) {
        free(text);
        size = YK_MIN(most, 2 * size + TEXT_STEP);
        text = yk_alloc(size + 1);
        yk_cuda_copy(text, holder->start + offset, size);
    }
    yk_table_insert(known, address, text);
    return text;
}

static void print_note(const struct yk_ptx_note *note, struct yk_table *texts)
{
    if (note->kind == YK_PTX_PRINT)
        yk_cuda_print(stdout, fetch_text(texts, note->text),
                      (struct yk_span){note->arguments, sizeof note->arguments}, fetch_text, texts);
    else if (note->kind == YK_PTX_ASSERTION)
        fprintf(stderr,
                "%s:%" PRIu64 ": %s: block: [%" PRIu64 ",%" PRIu64 ",%" PRIu64
                "], thread: [%" PRIu64 ",%" PRIu64 ",%" PRIu64 "] Assertion `%s` failed.\n",
                fetch_text(texts, note->file), note->line, fetch_text(texts, note->function),
                note->block[0], note->block[1], note->block[2], note->thread[0], note->thread[1],
                note->thread[2], fetch_text(texts, note->text));
}

void yk_cuda_read_notes(void)
{
    struct yk_ptx_log head = {0};
    if (!is_awaited || yk_cuda.failure)
        return;
    is_awaited = false;
    if (yk_cuda_check(clEnqueueReadBuffer(yk_cuda.queue, log_buffer, CL_TRUE, 0, sizeof head, &head,
                                          0, NULL, NULL)) ||
        head.count == 0)
        return;
    size_t count = YK_MIN(head.count, YK_PTX_MOST_NOTES);
    struct yk_ptx_note *notes = yk_alloc_array(count, sizeof *notes);
    struct yk_table texts = {0};
    yk_cuda_check(clEnqueueReadBuffer(yk_cuda.queue, log_buffer, CL_TRUE, sizeof head,
                                      count * sizeof *notes, notes, 0, NULL, NULL));
    for (size_t i = 0; i < count && !yk_cuda.failure; i++)
        print_note(&notes[i], &texts);
    fflush(stdout);
    if (head.count > count)
        yk_warn("%zu calls of printf in kernels are lost, since only %zu are kept from one wait to "
                "the next",
                head.count - count, count);
    yk_table_free(&texts, free);
    free(notes);
    empty_log();
    if (head.failure != YK_PTX_PRINT)
        yk_cuda.failure = head.failure == YK_PTX_TRAP ? cudaErrorLaunchFailure : cudaErrorAssert;
}
