/* Writes a product, or a synthetic scene, as NetCDF-4. Errors end the program. */
#ifndef OCEAN_WRITER_H
#define OCEAN_WRITER_H

#include "files/format.h"
#include "files/staging.h"
#include "strips.h"

struct writer;

/* Takes products, and coordinates too if `is_located`. */
struct writer *writer_for_product(const struct staged *file, struct extent extent,
                                  struct provenance origin, bool is_located);

/* Takes observations, and their true products. */
struct writer *writer_for_scene(const struct staged *file, struct extent extent,
                                struct provenance origin);

void writer_put_observations(struct writer *writer, struct strip strip,
                             const struct observation *observations);
void writer_put_products(struct writer *writer, struct strip strip, const struct product *products);
void writer_put_coordinate(struct writer *writer, struct strip strip, enum axis axis,
                           const double *degrees);

void writer_close(struct writer *writer);

#endif
