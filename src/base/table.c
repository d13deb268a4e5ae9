#include "base/table.h"

#include "base/alloc.h"

#include <assert.h>

struct yk_table_slot {
    uint64_t key;
    void *value;
};

static size_t home_of(const struct yk_table *table, uint64_t key)
{
    return (size_t)((key * 0x9e3779b97f4a7c15u) >> 32) & (table->capacity - 1);
}

/* The slot that has the key, or the empty one where it would go. */
static size_t slot_of(const struct yk_table *table, uint64_t key)
{
    size_t at = home_of(table, key);
    while (table->slots[at].value && table->slots[at].key != key)
        at = (at + 1) & (table->capacity - 1);
    return at;
}

static void enlarge(struct yk_table *table)
{
    struct yk_table old = *table;
    table->capacity = old.capacity ? old.capacity * 2 : 16;
    table->slots = yk_alloc_array(table->capacity, sizeof *table->slots);
    for (size_t i = 0; i < old.capacity; i++)
        if (old.slots[i].value)
            table->slots[slot_of(table, old.slots[i].key)] = old.slots[i];
    free(old.slots);
}

void *yk_table_find(const struct yk_table *table, uint64_t key)
{
    return table->count ? table->slots[slot_of(table, key)].value : NULL;
}

void yk_table_insert(struct yk_table *table, uint64_t key, void *value)
{
    if (table->count * 2 >= table->capacity)
        enlarge(table);
    struct yk_table_slot *slot = &table->slots[slot_of(table, key)];
    assert(value && !slot->value);
    *slot = (struct yk_table_slot){key, value};
    table->count++;
}

void *yk_table_remove(struct yk_table *table, uint64_t key)
{
    if (!table->count)
        return NULL;
    size_t mask = table->capacity - 1, hole = slot_of(table, key);
    void *value = table->slots[hole].value;
    if (!value)
        return NULL;
    /* Pull back each later entry that the hole would cut off from its home. */
    for (size_t at = (hole + 1) & mask; table->slots[at].value; at = (at + 1) & mask) {
        if (((at - home_of(table, table->slots[at].key)) & mask) >= ((at - hole) & mask)) {
            table->slots[hole] = table->slots[at];
            hole = at;
        }
    }
    table->slots[hole].value = NULL;
    table->count--;
    return value;
}

void *yk_table_next(const struct yk_table *table, size_t *cursor)
{
    while (*cursor < table->capacity) {
        void *value = table->slots[(*cursor)++].value;
        if (value)
            return value;
    }
    return NULL;
}

void yk_table_free(struct yk_table *table, void (*release)(void *value))
{
    for (size_t i = 0; release && i < table->capacity; i++)
        if (table->slots[i].value)
            release(table->slots[i].value);
    free(table->slots);
    *table = (struct yk_table){0};
}
