/* SPDX-License-Identifier: LGPL-2.1-or-later */
/* The sorted FFT that gives each frame a lane. */
#ifndef FFL_CPU_SHORT_FFT_H
#define FFL_CPU_SHORT_FFT_H

#include "backends/cpu/kernels/sorted_fft.h"

#define short_fft_cost VARIANT(short_fft_cost)
#define short_fft_new VARIANT(short_fft_new)

/* `shape` is set up to its points. The cost is a batch's, in lane_fft_cost()'s unit. */
double short_fft_cost(const sorted_fft *shape);
sorted_fft *short_fft_new(const sorted_fft *shape, int64_t *bytes);

#endif
