/* A bar chart in SVG. */
#ifndef BENCH_PLOT_H
#define BENCH_PLOT_H

#include <stddef.h>

enum { PLOT_MOST_GROUPS = 16, PLOT_MOST_SERIES = 8 };

/* Its texts hold no markup. A value of 0 has no bar. */
struct plot {
    const char *title, *groups[PLOT_MOST_GROUPS], *series[PLOT_MOST_SERIES];
    size_t group_count, series_count;
    double values[PLOT_MOST_GROUPS][PLOT_MOST_SERIES];
};

/* As NAME.svg in the folder. Ends the program if it cannot. */
void plot_write(const struct plot *plot, const char *folder, const char *name);

#endif
