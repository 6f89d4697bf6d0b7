/* SPDX-License-Identifier: LGPL-2.1-or-later */
/* What a spectrogram shows of a signal: as its user asks, and otherwise as suits the signal. */
#ifndef PICTURE_VIEW_H
#define PICTURE_VIEW_H

#include <fftflow/stream.h>

#include "axis.h"

/* NAN leaves a number to be chosen. */
struct view_request {
    axis_kind axis;
    double width, height; /* of a panel, in pixels */
    double fmin, fmax;    /* in Hz */
    double fft_size;
    double top, range; /* of the colour scale, in dB */
};

struct view {
    int width; /* of a panel, in pixels */
    int height;
    struct axis frequency;
    uint64_t fft_size;
    uint64_t hop;
    uint64_t average;      /* how many frames the psd stage takes the mean of */
    double column_samples; /* at least the hop */
};

/* `frames` is the signal's length, or FFTFLOW_UNKNOWN. The frequencies are not checked. */
struct view view_choose(const struct view_request *request, const fftflow_stream *signal,
                        uint64_t frames);

double view_find_peak(const float *levels, size_t count);

/* The dB at the ends of the colour scale, for a picture of these levels. */
struct axis view_choose_scale(const struct view_request *request, double peak, const float *levels,
                              size_t count);

#endif
