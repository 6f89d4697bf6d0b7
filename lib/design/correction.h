/* SPDX-License-Identifier: LGPL-2.1-or-later */
/* The curve that takes a measured response to a target. */
#ifndef FFL_DESIGN_CORRECTION_H
#define FFL_DESIGN_CORRECTION_H

#include "design/curve.h"

typedef struct ffl_correction {
    /* An impulse response, which is at `rate` if it has none; or the rows of a curve. */
    const fftflow_array_info *measured;
    const ffl_curve *target;
    double rate;
    double smoothing; /* N, for 1/N of an octave, or 0 */
    double boost;     /* in dB */
    double low, high; /* in Hz */
} ffl_correction;

/* How many channels there are to correct. */
int64_t ffl_correction_channels(const fftflow_array_info *measured);

/* Free `curve` whatever the result. */
fftflow_status ffl_correction_find(const ffl_correction *correction, int64_t channel,
                                   ffl_curve *curve);

#endif
