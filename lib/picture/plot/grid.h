/* SPDX-License-Identifier: LGPL-2.1-or-later */
/*
 * Fits frames of any number into a fixed number of columns, from which the pixels are taken. When
 * the grid is full, as on a pipe, its columns are joined in pairs. Places are counted in frames,
 * and frame k is centred on k.
 */
#ifndef PICTURE_GRID_H
#define PICTURE_GRID_H

#include <stdbool.h>

#include "plot/pool.h"

struct grid_settings {
    size_t cells;     /* in a column */
    int width;        /* in pixels */
    double left;      /* the place of the picture's left edge */
    double expected;  /* how many frames wide it will be, or 0 */
    bool keeps_peaks; /* cells are joined by taking the greatest, and not the mean */
};

struct grid;

/* NULL means no memory. */
struct grid *grid_new(const struct grid_settings *settings, struct pool *pool);

/* Counts a frame, and gives whether it is the last of a column. */
bool grid_count_frame(struct grid *grid);

/* Gives the next column's cells, to be filled in. */
double *grid_append(struct grid *grid);

/* Joins the columns that lie between two places. With `smooths`, that is at least a column wide. */
void grid_read(const struct grid *grid, double from, double to, bool smooths, double *cells);

/* Gives the columns in turn, with the place of each one's middle, and NULL past the last. */
const double *grid_column(const struct grid *grid, size_t index, double *middle);

#endif
