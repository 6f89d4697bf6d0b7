/* SPDX-License-Identifier: LGPL-2.1-or-later */
/* The mean power of a sample of noise, as the frames of a spectrum would show it. */
#ifndef FFL_DENOISE_PROFILE_H
#define FFL_DENOISE_PROFILE_H

#include "stages/node.h"

fftflow_status ffl_profile_check(const fftflow_array_info *noise, const fftflow_stream *spectrum);

/* Fills `powers`, which is zeros in (channels, bins) of the spectrum. The noise has passed the
 * check. */
fftflow_status ffl_profile_measure(const fftflow_array_info *noise, const fftflow_stream *spectrum,
                                   ffl_runtime *runtime, double *powers);

#endif
