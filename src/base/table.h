/* A hash table from numbers to pointers that are not NULL. All zeros is an empty table. */
#ifndef YK_BASE_TABLE_H
#define YK_BASE_TABLE_H

#include <stddef.h>
#include <stdint.h>

struct yk_table {
    struct yk_table_slot *slots;
    size_t count, capacity;
};

void *yk_table_find(const struct yk_table *table, uint64_t key);

/* The key must not be in the table. */
void yk_table_insert(struct yk_table *table, uint64_t key, void *value);

/* Returns what the key had, or NULL. */
void *yk_table_remove(struct yk_table *table, uint64_t key);

/* Visits the values of a table that does not change meanwhile. Start with *cursor at 0. */
void *yk_table_next(const struct yk_table *table, size_t *cursor);

/* Empties the table, and hands each value to `release` unless that is NULL. */
void yk_table_free(struct yk_table *table, void (*release)(void *value));

#endif
