#include "footprint/analysis.h"

#include "base/alloc.h"

enum { MOST_ALIGNMENT = 128 }; /* of a long16 */

/* A type's alignment is not known here, but it divides the type's size. */
static uint64_t end_after(uint64_t end, uint64_t size)
{
    uint64_t bits = size | MOST_ALIGNMENT, alignment = bits & -bits;
    return (end + alignment - 1) / alignment * alignment + size;
}

/* A pointer to constant memory gets no further argument, but is counted as if it did. */
bool yk_analysis_has_room(const struct yk_launch *launch, uint64_t most_bytes)
{
    uint64_t end = 0, pointers = 0;
    for (uint32_t i = 0; i < launch->argument_count; i++) {
        const struct yk_argument *argument = &launch->arguments[i];
        bool is_value = argument->kind == YK_ARGUMENT_VALUE;
        end = end_after(end, is_value ? argument->number : sizeof(uint64_t));
        pointers += argument->kind == YK_ARGUMENT_BUFFER || argument->kind == YK_ARGUMENT_NULL;
    }
    end = end_after(end, sizeof(struct yk_whole)) + pointers * sizeof(uint64_t);
    return end <= YK_MIN(most_bytes, YK_MAX_VALUE_BYTES) &&
           launch->argument_count + 1 + pointers <= YK_MAX_ARGUMENTS;
}
