/* A copy between a device's memory and its node's, which ends some time after it is begun. */
#ifndef YK_MODEL_COPY_H
#define YK_MODEL_COPY_H

#include "base/status.h"
#include "model/instruction.h"

struct yk_copy {
    const struct yk_instruction *transfer; /* a SEND reads uses[0], and a RECEIVE writes it */
    uint64_t position, size;               /* in packed bytes of that use */
    uint8_t *bytes;
    bool ended; /* set, with `status`, by whoever makes the copy */
    yk_status status;
};

#endif
