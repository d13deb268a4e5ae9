/* Where the object around an address begins and ends. `yoke cc` has the linker lead the program's
 * own calls of malloc and its kin through here. Any thread may call. */
#ifndef YK_FRONT_OPENMP_EXTENTS_H
#define YK_FRONT_OPENMP_EXTENTS_H

#include "front/openmp/runtime/spans.h"

/* Finds an allocation or a noted array. */
bool yk_extent_find(const uint8_t *address, struct yk_run *extent, bool *is_constant);

/* One that ends at `address`. */
bool yk_extent_find_before(const uint8_t *address, struct yk_run *extent, bool *is_constant);

/* Whether that is an allocation, at whose end nothing else begins. */
bool yk_extent_is_allocation(struct yk_run extent);

bool yk_extent_can_read(const void *address);

/* The readable memory around any address, by the kernel's list; empty if there is none. */
struct yk_run yk_extent_of_mapping(const uint8_t *address);

#endif
