/* SPDX-License-Identifier: LGPL-2.1-or-later */
/* Test signals, and direct sums that share no code with the library. The caller frees results. */
#ifndef TESTS_REFERENCE_H
#define TESTS_REFERENCE_H

#include <stddef.h>
#include <stdint.h>

/* Uniform white noise in [-0.5, 0.5), on a grid that f32 holds exactly. */
double *reference_noise(size_t count, uint64_t seed);

/* Adds x convolved with h to y, which has room for frames + taps - 1. Strides count elements. */
void reference_convolve_add(const double *x, size_t x_stride, size_t frames, const double *h,
                            size_t h_stride, size_t taps, double *y, size_t y_stride);

/* One bin of the DFT of `size` complex values, stored as pairs. */
void reference_dft_bin(const double *values, size_t size, size_t bin, double result[2]);

/* The L2 norm of the difference over that of `expected`, or alone where that is 0. */
double reference_error(const double *actual, const double *expected, size_t count);

#endif
