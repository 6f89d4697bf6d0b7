/* SPDX-License-Identifier: LGPL-2.1-or-later */
/* Filters that pass some bands and stop the rest: ideal responses under a Kaiser window. */
#ifndef FFL_DESIGN_BANDS_H
#define FFL_DESIGN_BANDS_H

#include "design/taps.h"

#define FFL_MAX_STOP_BANDS 32

/*
 * In Hz, so that it is the same filter at any rate. The cutoffs rise, and each lies in the middle
 * of a transition. The response passes from each even one to the next, which may be infinite.
 */
typedef struct ffl_bands {
    double cutoffs[2 * FFL_MAX_STOP_BANDS + 2];
    int count;
    double width;
    double attenuation; /* in dB, of the ripple in every band */
} ffl_bands;

/* Takes the frequencies between two cutoffs out of the pass bands. */
void ffl_bands_stop(ffl_bands *bands, double low, double high);

/* How far the taps reach on each side of time zero, in seconds. */
double ffl_bands_radius(const ffl_bands *bands);

/* Whether a transition comes within the frequencies from `low` to `high`. */
bool ffl_bands_change_within(const ffl_bands *bands, double low, double high);

/* Cutoffs past the Nyquist frequency count as that. */
fftflow_status ffl_bands_design(const ffl_bands *bands, double rate, bool is_minimum_phase,
                                ffl_taps *taps);

#endif
