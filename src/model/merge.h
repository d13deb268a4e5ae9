/* Joins what several writers have done to their own copies of the same bytes. */
#ifndef YK_MODEL_MERGE_H
#define YK_MODEL_MERGE_H

#include <stddef.h>
#include <stdint.h>

/* `copies` has `count` runs of `size` bytes, each of which began as `bytes`. Every piece of `grain`
 * bytes is taken from the first copy in which it differs, so that racing writes are never torn. */
void yk_merge_copies(uint8_t *bytes, size_t size, const uint8_t *copies, size_t count,
                     size_t grain);

#endif
