/* SPDX-License-Identifier: LGPL-2.1-or-later */
/* Which values along an axis each pixel shows. */
#ifndef PICTURE_SPANS_H
#define PICTURE_SPANS_H

#include <fftflow/stream.h>

#include "axis.h"
#include "plot/pool.h"

struct spans;

/* Spreads the `range` of an axis over that many pixels. NULL means no memory. */
struct spans *spans_new(const fftflow_axis *axis, const struct axis *range, int pixels,
                        bool are_powers, struct pool *pool);

/*
 * Gives the value of greatest magnitude among those that a pixel spans, so that no peak is lost.
 * One that spans none lies on a line between its neighbours; or, on an axis that counts, takes the
 * nearest. Values are `stride` apart.
 */
double spans_pick(const struct spans *spans, size_t pixel, const double *values, size_t stride);

/* The same for every pixel. */
void spans_apply(const struct spans *spans, const double *values, size_t stride, double *pixels);

/* The index of the value that lies `steps` from the axis's first coordinate, or of the nearest. */
size_t spans_index(const fftflow_axis *axis, int64_t steps);

#endif
