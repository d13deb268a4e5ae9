#include "base/arena.h"

#include "base/alloc.h"

#include <assert.h>
#include <string.h>

enum { BLOCK_BYTES = 4096 };

struct yk_arena_block {
    struct yk_arena_block *older;
    size_t used, capacity;
    max_align_t memory[];
};

void *yk_arena_take(struct yk_arena *arena, size_t count, size_t size)
{
    assert(size == 0 || count <= SIZE_MAX / 2 / size);
    size_t alignment = _Alignof(max_align_t);
    size_t bytes = (count * size + alignment - 1) / alignment * alignment;
    struct yk_arena_block *block = arena->blocks;
    if (!block || block->capacity - block->used < bytes) {
        size_t capacity = YK_MAX(bytes, BLOCK_BYTES);
        block = yk_alloc_array(1, sizeof *block + capacity);
        block->older = arena->blocks;
        block->capacity = capacity;
        arena->blocks = block;
    }
    char *memory = (char *)block->memory + block->used;
    block->used += bytes;
    return memory;
}

struct yk_span yk_arena_copy(struct yk_arena *arena, struct yk_span bytes)
{
    uint8_t *copy = yk_arena_take(arena, bytes.size + 1, 1);
    if (bytes.size)
        memcpy(copy, bytes.data, bytes.size);
    return (struct yk_span){copy, bytes.size};
}

void yk_arena_reset(struct yk_arena *arena)
{
    struct yk_arena_block *block = arena->blocks;
    if (block && (block->older || block->capacity > BLOCK_BYTES)) {
        yk_arena_free(arena);
    } else if (block) {
        memset(block->memory, 0, block->used);
        block->used = 0;
    }
}

void yk_arena_free(struct yk_arena *arena)
{
    while (arena->blocks) {
        struct yk_arena_block *block = arena->blocks;
        arena->blocks = block->older;
        free(block);
    }
}
