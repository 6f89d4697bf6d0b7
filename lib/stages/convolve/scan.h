/* SPDX-License-Identifier: LGPL-2.1-or-later */
#ifndef FFL_CONVOLVE_SCAN_H
#define FFL_CONVOLVE_SCAN_H

#include <fftflow/array.h>

#include "base/workers.h"

/* What one channel of a filter is like. */
typedef struct ffl_scan {
    int64_t length; /* without trailing zeros */
    int64_t peak_position;
    double peak_squared;
    double energy;
} ffl_scan;

/* Fills in one scan for each channel, and refuses a tap that is not finite. */
fftflow_status ffl_scan_filter(const fftflow_array_info *taps, ffl_workers *workers,
                               ffl_scan *scans);

/*
 * The point, on a tap or between two, about which a channel that is not silent is symmetric or
 * antisymmetric; -1 where there is none. Complex taps go by their magnitudes.
 */
double ffl_scan_centre(const fftflow_array_info *taps, int64_t channel);

#endif
