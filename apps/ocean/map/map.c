#include "map/map.h"

#include "fail.h"
#include "map/canvas.h"

#include <math.h>
#include <png.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>

enum { MIN_SIDE = 512, MAX_MAP_SIDE = 2048 };
enum { MARGIN = 24, LINE = 18, LEGEND_HEIGHT = 5 * LINE, BAR_WIDTH = MIN_SIDE - 2 * MARGIN };

/* One colour for each power of ten. Brightness rises throughout, so the order survives in grey. */
enum { LOWEST_POWER = -2, DECADES = 4 };
static const struct colour SCALE[DECADES + 1] = {
    {30, 10, 80}, {30, 80, 170}, {20, 160, 150}, {140, 205, 60}, {255, 240, 90}};
static const struct colour CLOUD = {225, 225, 225}, LAND = {130, 105, 80}, NO_VALUE = {0, 0, 0};
static const struct colour PAPER = {255, 255, 255};

struct map {
    struct extent scene, picture;
    size_t rows_drawn;
    struct canvas canvas;
};

static uint8_t mix(uint8_t from, uint8_t to, double share)
{
    return (uint8_t)lround(from + (to - from) * share);
}

static struct colour colour_on_scale(double decades)
{
    decades = fmin(fmax(decades, 0), DECADES);
    int step = decades < DECADES ? (int)decades : DECADES - 1;
    struct colour from = SCALE[step], to = SCALE[step + 1];
    double share = decades - step;
    return (struct colour){mix(from.red, to.red, share), mix(from.green, to.green, share),
                           mix(from.blue, to.blue, share)};
}

static struct colour colour_of(const struct product *product)
{
    if (product->flags & FLAG_LAND)
        return LAND;
    if (product->flags & FLAG_CLOUD)
        return CLOUD;
    if (product->chlorophyll == CHLOROPHYLL_FILL)
        return NO_VALUE;
    return colour_on_scale(log10f(product->chlorophyll) - LOWEST_POWER);
}

static void draw_key(struct canvas *canvas, size_t left, size_t top, struct colour colour,
                     const char *name)
{
    canvas_fill(canvas, left, top, LINE, LETTER_HEIGHT, colour);
    canvas_write(canvas, left + LINE + LETTER_WIDTH, top, name);
}

static void draw_legend(struct canvas *canvas, size_t top, bool is_synthetic)
{
    canvas_write(canvas, MARGIN, top,
                 is_synthetic ? "CHLOROPHYLL IN MG/M3 OF A SYNTHETIC SCENE"
                              : "CHLOROPHYLL IN MG/M3");
    top += LINE;
    for (size_t x = 0; x < BAR_WIDTH; x++)
        canvas_fill(canvas, MARGIN + x, top, 1, LETTER_HEIGHT,
                    colour_on_scale((double)x * DECADES / BAR_WIDTH));
    for (int decade = 0; decade <= DECADES; decade++) {
        char label[16];
        snprintf(label, sizeof label, "%g", pow(10, LOWEST_POWER + decade));
        size_t x = MARGIN + (size_t)decade * (BAR_WIDTH - 1) / DECADES;
        canvas_fill(canvas, x, top + LETTER_HEIGHT, 1, (LINE - LETTER_HEIGHT) / 2, NO_VALUE);
        canvas_write(canvas, x - strlen(label) * LETTER_WIDTH / 2, top + LINE, label);
    }
    top += 2 * LINE;
    draw_key(canvas, MARGIN, top, CLOUD, "CLOUD");
    draw_key(canvas, MARGIN + BAR_WIDTH / 4, top, LAND, "LAND");
    draw_key(canvas, MARGIN + BAR_WIDTH / 2, top, NO_VALUE, "NO VALUE");
}

static struct extent picture_extent(struct extent scene)
{
    size_t longest = scene.rows > scene.columns ? scene.rows : scene.columns;
    size_t side = longest < MIN_SIDE ? MIN_SIDE : longest > MAX_MAP_SIDE ? MAX_MAP_SIDE : longest;
    return (struct extent){(scene.rows * side + longest - 1) / longest,
                           (scene.columns * side + longest - 1) / longest};
}

struct map *map_create(struct extent scene, bool is_synthetic)
{
    struct map *map = allocate_or_fail(1, sizeof *map);
    map->scene = scene;
    map->picture = picture_extent(scene);
    struct canvas *canvas = &map->canvas;
    canvas->width = map->picture.columns < MIN_SIDE ? MIN_SIDE : map->picture.columns;
    canvas->height = map->picture.rows + LEGEND_HEIGHT;
    canvas->pixels = allocate_or_fail(canvas->width * canvas->height, sizeof *canvas->pixels);
    canvas_fill(canvas, 0, 0, canvas->width, canvas->height, PAPER);
    draw_legend(canvas, map->picture.rows + LETTER_HEIGHT, is_synthetic);
    return map;
}

/* The scene's pixel under the centre of the picture's. */
static size_t nearest(size_t index, size_t in_picture, size_t in_scene)
{
    return (2 * index + 1) * in_scene / (2 * in_picture);
}

void map_draw(struct map *map, struct strip strip, const struct product *products)
{
    for (; map->rows_drawn < map->picture.rows; map->rows_drawn++) {
        size_t row = nearest(map->rows_drawn, map->picture.rows, map->scene.rows) - strip.first_row;
        if (row >= strip.rows)
            break;
        struct colour *line = &map->canvas.pixels[map->rows_drawn * map->canvas.width];
        for (size_t x = 0; x < map->picture.columns; x++) {
            size_t column = nearest(x, map->picture.columns, map->scene.columns);
            line[x] = colour_of(&products[row * map->scene.columns + column]);
        }
    }
}

void map_save_and_free(struct map *map, const struct staged *file)
{
    png_image image = {.version = PNG_IMAGE_VERSION,
                       .width = (png_uint_32)map->canvas.width,
                       .height = (png_uint_32)map->canvas.height,
                       .format = PNG_FORMAT_RGB};
    if (!png_image_write_to_file(&image, file->temporary, 0, map->canvas.pixels, 0, NULL))
        fail(EXIT_FAILURE, "cannot write '%s': %s; check the free space", file->name,
             image.message);
    free(map->canvas.pixels);
    free(map);
}
