/* SPDX-License-Identifier: LGPL-2.1-or-later */
#ifndef FFL_CONVOLVE_RESAMPLE_H
#define FFL_CONVOLVE_RESAMPLE_H

#include <fftflow/array.h>

bool ffl_is_at_another_rate(const fftflow_array_info *taps, double rate);

/*
 * Makes a filter with the same frequency response at `rate`. The first `pre_ring` taps of it come
 * before the old first tap.
 */
fftflow_status ffl_resample_filter(const fftflow_array_info *taps, double rate,
                                   fftflow_array **resampled, int64_t *pre_ring);

#endif
