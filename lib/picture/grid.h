/* SPDX-License-Identifier: LGPL-2.1-or-later */
/*
 * Fits a power spectrum of any length into a fixed grid, from which the pixels are taken. A cell is
 * the mean power over a stretch of time, of the strongest bin in its row. When the grid is full, as
 * on a pipe, its columns are joined in pairs.
 */
#ifndef PICTURE_GRID_H
#define PICTURE_GRID_H

#include "view.h"

struct grid;

/* `spectrum` is what the psd stage gives for the view, scaled as a spectrum. NULL means no memory.
 */
struct grid *grid_new(const struct view *view, const fftflow_stream *spectrum);

/* It accepts NULL. */
void grid_free(struct grid *grid);

void grid_add(struct grid *grid, const void *powers, uint64_t frames);

/*
 * Gives the levels of a figure, in dB against a tone of amplitude 1, or NULL when out of memory.
 * The caller frees them.
 */
float *grid_finish(struct grid *grid, uint64_t signal_frames);

#endif
