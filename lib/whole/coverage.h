/* SPDX-License-Identifier: LGPL-2.1-or-later */
/* Whether a recording holds the whole of the reference that was played. */
#ifndef FFL_WHOLE_COVERAGE_H
#define FFL_WHOLE_COVERAGE_H

#include "whole/toeplitz.h"

/* Up to the last that is not silent, and at least 1. */
int64_t ffl_sounding_frames(const fftflow_array_info *reference);

/*
 * The frame of the recording at which the reference begins, from their circular correlation. It may
 * be negative, and is 0 where no peak stands out.
 */
int64_t ffl_find_arrival(const ffl_circle *circle, const double *correlation,
                         const fftflow_array_info *recording);

/* Warns, and is true, where a channel of the recording lacks the reference's start or end. */
bool ffl_warn_of_coverage(const fftflow_array_info *recording, const fftflow_array_info *reference,
                          int64_t channel, int64_t arrival, const fftflow_listener *listener);

#endif
