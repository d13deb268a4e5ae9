#include "correction.h"
#include "fail.h"
#include "files/scene.h"
#include "files/staging.h"
#include "files/writer.h"
#include "map/map.h"
#include "options.h"
#include "progress.h"
#include "summary.h"
#include "synthetic/world.h"

#include <math.h>
#include <stdlib.h>

static struct provenance provenance_of(const struct scene *scene, const struct options *options)
{
    struct provenance origin = {options->pressure_hpa, options->ozone_dobson, scene->is_synthetic};
    if (isnan(origin.pressure_hpa))
        origin.pressure_hpa = scene_pressure(scene);
    if (isnan(origin.ozone_dobson))
        origin.ozone_dobson = scene_ozone(scene);
    return origin;
}

static void copy_coordinates(const struct scene *scene, struct writer *writer, struct strip strip)
{
    double *degrees = allocate_or_fail(strip_pixels(strip), sizeof *degrees);
    for (enum axis axis = 0; axis < AXES; axis++) {
        variable_read(&scene->coordinates[axis], strip, degrees);
        writer_put_coordinate(writer, strip, axis, degrees);
    }
    free(degrees);
}

static void correct(const struct options *options)
{
    struct scene *scene = scene_open(options->input);
    struct extent extent = scene->extent;
    struct provenance origin = provenance_of(scene, options);
    struct atmosphere air = atmosphere_of(origin.pressure_hpa, origin.ozone_dobson);

    const struct staged *product_file =
        staging_begin(options->output, options->input, options->overwrite);
    const struct staged *map_file =
        options->map ? staging_begin(options->map, options->input, options->overwrite) : NULL;
    struct writer *writer = writer_for_product(product_file, extent, origin, scene->is_located);
    struct map *map = map_file ? map_create(extent, origin.is_synthetic) : NULL;
    struct strip strip = first_strip(extent, options->strip_rows);
    struct observation *observations = allocate_or_fail(strip_pixels(strip), sizeof *observations);
    struct product *products = allocate_or_fail(strip_pixels(strip), sizeof *products);
    struct summary summary = {0};

    for (; strip.rows; strip = strip_after(extent, strip)) {
        size_t pixels = strip_pixels(strip);
        scene_read(scene, strip, observations);
        correct_pixels(air, (int)pixels, observations, products);
        writer_put_products(writer, strip, products);
        if (scene->is_located)
            copy_coordinates(scene, writer, strip);
        if (map)
            map_draw(map, strip, products);
        summary_add(&summary, pixels, products);
        if (!options->quiet)
            progress_show("correcting", strip.first_row + strip.rows, extent.rows);
    }

    writer_close(writer);
    if (map)
        map_save_and_free(map, map_file);
    staging_publish();
    if (!options->quiet)
        summary_print(&summary, origin);
    summary_warn_if_empty(&summary);
    free(products);
    free(observations);
    scene_close(scene);
}

static void synthesize(const struct options *options)
{
    struct extent extent = options->extent;
    struct provenance origin = {WORLD_PRESSURE_HPA, WORLD_OZONE_DOBSON, true};
    struct writer *writer =
        writer_for_scene(staging_begin(options->output, NULL, options->overwrite), extent, origin);
    struct world *world = allocate_or_fail(1, sizeof *world);
    struct strip strip = first_strip(extent, options->strip_rows);
    struct observation *observations = allocate_or_fail(strip_pixels(strip), sizeof *observations);
    struct product *truths = allocate_or_fail(strip_pixels(strip), sizeof *truths);
    world_prepare(world, extent);

    for (; strip.rows; strip = strip_after(extent, strip)) {
        world_observe(world, strip, observations, truths);
        writer_put_observations(writer, strip, observations);
        writer_put_products(writer, strip, truths);
        if (!options->quiet)
            progress_show("synthesizing", strip.first_row + strip.rows, extent.rows);
    }

    writer_close(writer);
    staging_publish();
    free(truths);
    free(observations);
    free(world);
}

int main(int count, char **words)
{
    struct options options = options_parse(count, words);
    if (options.command == COMMAND_CORRECT)
        correct(&options);
    else
        synthesize(&options);
    return EXIT_SUCCESS;
}
