/* SPDX-License-Identifier: LGPL-2.1-or-later */
/* What a picture shows: as its user asks, and otherwise as suits the values. */
#ifndef PICTURE_VIEW_H
#define PICTURE_VIEW_H

#include <fftflow/stream.h>

#include "axis.h"

#define VIEW_ERROR_SIZE 256

/* NAN leaves a number to be chosen. */
struct view_request {
    axis_kind axis;
    double width, height; /* of a panel, in pixels */
    double fmin, fmax;    /* in Hz */
    double top, range;    /* of a scale in dB */
};

int view_choose_width(const struct view_request *request);
int view_choose_height(const struct view_request *request, size_t panels, bool are_images);

/*
 * The part of the bins to show. Frequencies that lie outside them are tried as offsets from their
 * centre frequency. False means that the request does not suit them.
 */
bool view_choose_band(const struct view_request *request, const fftflow_axis *bins,
                      struct axis *band, char error[VIEW_ERROR_SIZE]);

double view_find_peak(const float *values, size_t count);

/* The values at the ends of the colour scale, for an image of these. */
struct axis view_choose_colours(const struct view_request *request, bool is_db, const float *values,
                                size_t count);

/* How low a line's scale must reach; in dB, a few deep notches do not count. It reorders them. */
double view_find_floor(double *values, size_t count, bool is_db);

/* The upright axis of lines that span these values. With none, `least` is above `most`. */
struct axis view_fit_levels(const struct view_request *request, double least, double most);
struct axis view_fit_values(double least, double most, bool has_marks);

#endif
