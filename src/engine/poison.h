/* The bytes on one node that a failed writer left in an unknown state. Whatever reads them fails,
 * and so poisons what it writes, until something overwrites them. */
#ifndef YK_ENGINE_POISON_H
#define YK_ENGINE_POISON_H

#include "base/status.h"
#include "base/table.h"
#include "model/instruction.h"

struct yk_poison {
    struct yk_table replicas; /* only those that ever had poison */
};

bool yk_poison_taints(const struct yk_poison *poison, const struct yk_instruction *instruction);

/* Records what an instruction that has ended did to the bytes that it was to write. */
void yk_poison_note(struct yk_poison *poison, const struct yk_instruction *instruction,
                    yk_status status, bool started);
void yk_poison_free(struct yk_poison *poison);

#endif
