/* From the points of a domain, and the byte that each stands for, to shapes. */
#ifndef YK_FOOTPRINT_COVER_H
#define YK_FOOTPRINT_COVER_H

#include "footprint/domain.h"
#include "footprint/shapes.h"

/* Adds shapes of that access that cover the bytes from 0 to `size` - 1 which
 * `address` takes. An overwrite becomes an update wherever they may cover more. It spoils the
 * domain and the address, and returns how many boxes it looked at. */
uint32_t yk_cover(struct yk_domain *domain, struct yk_form *address, uint64_t size,
                  enum yk_access access, struct yk_shapes *shapes);

#endif
