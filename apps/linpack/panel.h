/* A panel's way from its strip, through the CPUs, to every worker. */
#ifndef LINPACK_PANEL_H
#define LINPACK_PANEL_H

#include "run.h"

/* Readies a side for the panel of that number, once the devices have taken the one that it held. */
struct panel *panel_begin(struct run *run, int number);

/* Starts to get its columns, after the launches so far. */
void panel_fetch(struct run *run, struct panel *panel);

/* Collective in the grid's column. Waits for the columns, and factors them. */
void panel_factor(struct run *run, struct panel *panel);

/* For later passes. */
void panel_keep(struct run *run, const struct panel *panel);
void panel_recall(struct run *run, struct panel *panel);
void panel_forget(struct run *run, int number);

/* Collective in the grid's row. */
void panel_start_broadcast(struct run *run, struct panel *panel);

/* Waits for the broadcast, and starts the copies to the devices. */
void panel_deliver(struct run *run, struct panel *panel);

static inline double *panel_at(const struct panel *panel, int row, int column)
{
    return panel->memory.numbers + area(column, panel->stride) + row;
}

/* The matrix's row that each step took. */
static inline double *panel_pivots(const struct panel *panel)
{
    return panel_at(panel, 0, panel->width);
}

#endif
