/* Work-items may share a byte if they all load it, all add to it atomically, or all store one
 * value. Barriers are given no credit, since the kernels pass nothing through global memory. */
#include "host.h"

enum { NOBODY = 0, SEVERAL = UINT16_MAX };

static struct users {
    uint16_t by_kind[ATOMIC + 1]; /* a work-item's number plus one, or one of the above */
    bool had_other_value;         /* than its last, after a store */
} users[MEMORY_BYTES];

static bool is_race(const struct users *byte)
{
    uint16_t loader = byte->by_kind[LOAD], storer = byte->by_kind[STORE];
    if (byte->by_kind[ATOMIC] != NOBODY)
        return loader != NOBODY || storer != NOBODY;
    if (storer == SEVERAL)
        return loader != NOBODY || byte->had_other_value;
    return storer != NOBODY && loader != NOBODY && loader != storer;
}

bool trace_has_race(const struct trace *trace, const uint8_t *memory)
{
    const struct access *end = trace->items + trace->count;
    bool found = false;
    for (const struct access *access = trace->items; access < end; access++) {
        for (uint32_t i = 0; i < access->size; i++) {
            struct users *byte = &users[access->address + i];
            uint16_t *user = &byte->by_kind[access->kind], item = (uint16_t)(access->item + 1);
            if (byte->by_kind[STORE] != NOBODY && access->before[i] != memory[access->address + i])
                byte->had_other_value = true;
            *user = *user == NOBODY || *user == item ? item : SEVERAL;
            found |= is_race(byte);
        }
    }
    for (const struct access *access = trace->items; access < end; access++)
        for (uint32_t i = 0; i < access->size; i++)
            users[access->address + i] = (struct users){0};
    return found;
}
