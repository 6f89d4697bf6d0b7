/* SPDX-License-Identifier: LGPL-2.1-or-later */
/* The Kaiser window, as a function of continuous time. */
#ifndef FFL_DESIGN_KAISER_H
#define FFL_DESIGN_KAISER_H

typedef struct ffl_kaiser {
    double radius; /* in samples; the window is zero from there on */
    double beta;
    double peak; /* I0(beta) */
} ffl_kaiser;

ffl_kaiser ffl_kaiser_of(double radius, double beta);

/*
 * The window that smooths a step in a frequency response over `width` cycles a sample, and leaves
 * a ripple beside it that is `attenuation` dB down.
 */
ffl_kaiser ffl_kaiser_for(double width, double attenuation);

double ffl_kaiser_at(const ffl_kaiser *window, double time);

/* The ideal low-pass filter with a cutoff in cycles a sample. */
double ffl_sinc_at(double cutoff, double time);

/* The modified Bessel function I0 of x. */
double ffl_bessel_i0(double x_squared);

#endif
