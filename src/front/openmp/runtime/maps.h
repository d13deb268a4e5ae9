/* What `map` clauses keep on the devices. Mapping moves nothing: a loop fetches what it needs. */
#ifndef YK_FRONT_OPENMP_MAPS_H
#define YK_FRONT_OPENMP_MAPS_H

#include "front/openmp/runtime/spans.h"

/* The hull of the sections that were mapped through `pointer`, or that hold `address`. */
struct yk_run yk_maps_around(const void *pointer, const uint8_t *address);

/* Brings back the parts of `run` that are not mapped. */
void yk_maps_settle_others(struct yk_run run);

/* For memory that is about to be freed, and must not be written afterwards. Takes the lock. */
void yk_maps_release(struct yk_run run);

#endif
