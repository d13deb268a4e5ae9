/* The bytes on one node that a failed writer left in an unknown state. Whatever reads them fails,
 * and so poisons what it writes, until something overwrites them. */
#ifndef YK_ENGINE_POISON_H
#define YK_ENGINE_POISON_H

#include "base/status.h"
#include "base/table.h"
#include "model/instruction.h"

/* A few bytes of an instruction can name thousands of rows. Beyond this many intervals, poison
 * covers a region's hull, and only whole runs are cured. */
enum { YK_POISON_MAX_EXACT_INTERVALS = 1 << 16 };

struct yk_poison {
    struct yk_table replicas; /* only those that ever had poison */
    size_t interval_count;    /* in all of them, beyond the first of each */
};

bool yk_poison_taints(const struct yk_poison *poison, const struct yk_instruction *instruction);

/* Records what an instruction that has ended did to the bytes that it was to write. */
void yk_poison_note(struct yk_poison *poison, const struct yk_instruction *instruction,
                    yk_status status, bool started);
void yk_poison_free(struct yk_poison *poison);

#endif
