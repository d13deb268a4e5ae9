#include "plot.h"

#include "fail.h"

#include <errno.h>
#include <limits.h>
#include <math.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>

enum { LEFT = 50, TOP = 60, WIDTH = 760, HEIGHT = 220, BOTTOM = 75, RIGHT = 15, MOST_TICKS = 7 };

/* Okabe and Ito's, which the colour-blind can tell apart. */
static const char *const COLOURS[PLOT_MOST_SERIES] = {"#0072b2", "#e69f00", "#009e73", "#cc79a7",
                                                      "#56b4e9", "#d55e00", "#f0e442", "#000000"};

/* Draws the grid, and returns the value at its top. */
static double draw_grid(FILE *file, const struct plot *plot)
{
    double most = 1, step = 0.2;
    for (size_t group = 0; group < plot->group_count; group++)
        for (size_t series = 0; series < plot->series_count; series++)
            most = fmax(most, plot->values[group][series]);
    for (int round = 0; step * MOST_TICKS < most; round++)
        step *= round % 3 == 0 ? 2.5 : 2;
    int ticks = (int)ceil(most / step);
    for (int tick = 0; tick <= ticks; tick++) {
        int y = TOP + HEIGHT - HEIGHT * tick / ticks;
        fprintf(
            file,
            "<path d='M%d %dh%d' stroke='#ccc'/><text x='%d' y='%d' text-anchor='end'>%g</text>\n",
            LEFT, y, WIDTH, LEFT - 6, y + 4, step * tick);
    }
    return step * ticks;
}

static void draw_group(FILE *file, const struct plot *plot, size_t group, double top)
{
    double room = WIDTH / (double)plot->group_count, left = LEFT + room * (double)group;
    double bar = room * 0.8 / (double)plot->series_count;
    for (size_t series = 0; series < plot->series_count; series++) {
        double height = HEIGHT * plot->values[group][series] / top;
        if (height > 0)
            fprintf(file, "<rect x='%.1f' y='%.1f' width='%.1f' height='%.1f' fill='%s'/>\n",
                    left + room * 0.1 + bar * (double)series, TOP + HEIGHT - height, bar, height,
                    COLOURS[series]);
    }
    fprintf(file, "<text transform='translate(%.1f %d) rotate(-30)' text-anchor='end'>%s</text>\n",
            left + room * 0.6, TOP + HEIGHT + 16, plot->groups[group]);
}

static void draw(FILE *file, const struct plot *plot)
{
    int width = LEFT + WIDTH + RIGHT, height = TOP + HEIGHT + BOTTOM, x = LEFT;
    fprintf(
        file,
        "<svg xmlns='http://www.w3.org/2000/svg' width='%d' height='%d' font-family='sans-serif'"
        " font-size='13'>\n<rect width='%d' height='%d' fill='white'/>\n"
        "<text x='%d' y='20' font-size='15' font-weight='bold'>%s</text>\n",
        width, height, width, height, LEFT, plot->title);
    for (size_t series = 0; series < plot->series_count; series++) {
        fprintf(
            file,
            "<rect x='%d' y='32' width='12' height='12' fill='%s'/><text x='%d' y='43'>%s</text>\n",
            x, COLOURS[series], x + 17, plot->series[series]);
        x += 36 + 8 * (int)strlen(plot->series[series]);
    }
    double top = draw_grid(file, plot);
    for (size_t group = 0; group < plot->group_count; group++)
        draw_group(file, plot, group, top);
    fputs("</svg>\n", file);
}

void plot_write(const struct plot *plot, const char *folder, const char *name)
{
    char path[PATH_MAX];
    format_or_fail(path, sizeof path, "%s/%s.svg", folder, name);
    FILE *file = fopen(path, "we");
    if (file)
        draw(file, plot);
    if (!file || ferror(file) || fclose(file) != 0)
        fail(EXIT_FAILURE, "cannot write %s: %s", path, strerror(errno));
}
