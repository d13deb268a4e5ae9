/* The host's store: the client's own copies of buffers, for bytes that no member has room for and
 * for those that several have written. Only the pages that are used take memory. */
#include "client/state.h"

#include "model/merge.h"

#include <sys/mman.h>

/* Mapping and unmapping cost more than a small one is worth. */
enum { SMALLEST_MAPPED = 64 * 1024 };

static yk_status allocate(struct yk_client *client, uint64_t buffer, size_t size)
{
    void *memory = size < SMALLEST_MAPPED
                       ? yk_alloc(size)
                       : mmap(NULL, size, PROT_READ | PROT_WRITE,
                              MAP_PRIVATE | MAP_ANONYMOUS | MAP_NORESERVE, -1, 0);
    if (memory == MAP_FAILED)
        return YK_ERR_NO_MEMORY;
    yk_table_insert(&client->store, buffer, memory);
    return YK_OK;
}

static void release(struct yk_client *client, uint64_t buffer, size_t size)
{
    void *memory = yk_table_remove(&client->store, buffer);
    if (size < SMALLEST_MAPPED)
        free(memory);
    else if (memory)
        munmap(memory, size);
}

yk_status yk_store_run(struct yk_client *client, const struct yk_task *task)
{
    const struct yk_use *uses = task->instruction.uses;
    if (task->instruction.operation == YK_OP_ALLOCATE)
        return allocate(client, uses->buffer, uses->region.width);
    if (task->instruction.operation == YK_OP_FREE)
        release(client, uses->buffer, uses->region.width);
    if (task->instruction.operation != YK_OP_MERGE || task->status != YK_OK)
        return YK_OK;
    const uint8_t *copies = yk_table_find(&client->store, uses[1].buffer);
    if (!task->memory || !copies)
        return YK_ERR_NO_MEMORY;
    yk_merge_copies(task->memory + uses->region.offset, uses->region.width, copies,
                    uses[1].region.width / uses->region.width, task->instruction.grain);
    return YK_OK;
}
