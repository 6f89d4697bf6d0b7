/* SPDX-License-Identifier: LGPL-2.1-or-later */
/* Filters that follow a curve: its samples in frequency, transformed and tapered. */
#ifndef FFL_DESIGN_SAMPLING_H
#define FFL_DESIGN_SAMPLING_H

#include "design/curve.h"
#include "design/taps.h"

#define FFL_CURVE_TOLERANCE 0.1 /* in dB */
#define FFL_MAX_CURVE_TAPS (1 << 20)

typedef struct ffl_sampling {
    const ffl_curve *curve;
    double rate;
    bool is_minimum_phase;
    double depth;   /* in dB below the curve's top; what lies lower need only stay that low */
    int64_t length; /* 0 doubles it until the curve is followed, or up to the limit */
} ffl_sampling;

/* Where a filter is furthest from its curve. */
typedef struct ffl_deviation {
    double decibels;
    double hz;
} ffl_deviation;

/* In linear phase, the tap at time zero is count / 2. Free `taps` whatever the result. */
fftflow_status ffl_sampling_design(const ffl_sampling *sampling, ffl_taps *taps,
                                   ffl_deviation *worst);

#endif
