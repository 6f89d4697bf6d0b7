/* SPDX-License-Identifier: LGPL-2.1-or-later */
/* The DFT that designs are made with: on the host and in f64, before there is a device. */
#ifndef FFL_DESIGN_FOURIER_H
#define FFL_DESIGN_FOURIER_H

#include <complex.h>

#include "base/error.h"

/*
 * In place, between `size` real values and their size / 2 + 1 bins, which `values` has room for.
 * The size is a power of two from 4 up, and the inverse divides by it.
 */
fftflow_status ffl_fourier_real(double *values, int64_t size, bool is_inverse);

/* Turns such a transform's bins from logarithms of magnitudes to a spectrum of minimum phase. */
fftflow_status ffl_minimum_phase_spectrum(double complex *bins, int64_t size);

#endif
