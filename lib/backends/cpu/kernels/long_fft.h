/* SPDX-License-Identifier: LGPL-2.1-or-later */
/* The sorted FFT of one frame as a matrix, whose columns and then rows take a lane each. */
#ifndef FFL_CPU_LONG_FFT_H
#define FFL_CPU_LONG_FFT_H

#include "backends/cpu/kernels/sorted_fft.h"

#define long_fft_cost VARIANT(long_fft_cost)
#define long_fft_new VARIANT(long_fft_new)

/*
 * `shape` is set up to its points, which `rows` divides. There are at least LANES of those, and
 * lane_fft takes them and the columns. The cost is a frame's, in
 * lane_fft_cost()'s unit.
 */
double long_fft_cost(const sorted_fft *shape, int64_t rows);
sorted_fft *long_fft_new(const sorted_fft *shape, int64_t rows, int64_t *bytes);

#endif
