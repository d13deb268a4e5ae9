/* The container in which nvcc embeds a file's code for several architectures. Pure. */
#ifndef YK_FATBIN_H
#define YK_FATBIN_H

#include "base/bytes.h"
#include "base/status.h"

/* Of a container whose first 16 bytes are these; 0 if they begin none. */
uint64_t yk_fatbin_size(const uint8_t *header);

/* Appends the PTX for the oldest architecture, which has the fewest instructions. */
yk_status yk_fatbin_find_ptx(struct yk_span container, struct yk_bytes *text,
                             struct yk_error *error);

#endif
