/* SPDX-License-Identifier: LGPL-2.1-or-later */
/* The gain of a curve at any frequency. */
#ifndef FFL_DESIGN_CURVE_H
#define FFL_DESIGN_CURVE_H

#include "base/curve.h"

/* Starts as zeros, which is level at 0 dB. Free it whatever the result of what fills it. */
typedef struct ffl_curve {
    ffl_curve_row *rows;
    int64_t count;
    int64_t points; /* the rows of that kind */
} ffl_curve;

/* From the rows of base/curve.h, or from pairs of Hz and dB. It refuses any that are wrong. */
fftflow_status ffl_curve_init(ffl_curve *curve, const fftflow_array_info *array);
void ffl_curve_free(ffl_curve *curve);

/* In dB, for a signal at `rate`, which bends a biquad's shape. It may be minus infinity. */
double ffl_curve_at(const ffl_curve *curve, double hz, double rate);

/* Whether a notch takes over 23 dB away there. No finite filter follows it to its zero. */
bool ffl_curve_is_notched(const ffl_curve *curve, double hz, double rate);

/* From where a design is held to its curve: 20 Hz, or less at a rate below that of sound. */
double ffl_lowest_frequency(double rate);

#endif
