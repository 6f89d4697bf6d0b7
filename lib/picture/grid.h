/* SPDX-License-Identifier: LGPL-2.1-or-later */
/*
 * Boils a power spectrum of any length down to a fixed grid. A cell is the mean power over a
 * stretch of time, and the highest of the bins in a row. When the grid is full, cells are joined in
 * pairs.
 */
#ifndef PICTURE_GRID_H
#define PICTURE_GRID_H

#include "view.h"

/* The bins that a row spans. With none, it lies `back` of a bin before the first. */
struct row {
    int64_t first;
    int64_t count;
    double back;
};

struct grid {
    struct view view;
    fftflow_stream spectrum;
    struct row *spans; /* of one panel */
    size_t rows;       /* of all panels */
    size_t capacity;   /* in columns */
    double *columns;
    size_t count;
    double column_samples;
    double *sums; /* of each bin, over the frames of the open column */
    uint64_t summed;
    uint64_t frames;
};

/* Gives false when out of memory. Clear them in any case. */
bool grid_init(struct grid *grid, const struct view *view, const fftflow_stream *spectrum);
void grid_clear(struct grid *grid);

void grid_add(struct grid *grid, const void *powers, uint64_t frames);

/* Gives the levels of a figure, in dB against `reference`, or NULL. The caller frees them. */
float *grid_finish(struct grid *grid, uint64_t signal_frames, double reference);

#endif
