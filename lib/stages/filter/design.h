/* SPDX-License-Identifier: LGPL-2.1-or-later */
/* The taps that one filter stage asks for, with its curve and its correction. */
#ifndef FFL_FILTER_DESIGN_H
#define FFL_FILTER_DESIGN_H

#include "stages/filter/params.h"

/*
 * Gives (taps) or (taps, channels) in f64, and the tap at time zero. `listener` hears where the
 * curve is missed, and may be NULL.
 */
fftflow_status ffl_filter_design(const fftflow_stage *stage, double rate,
                                 const fftflow_listener *listener, fftflow_array **taps,
                                 int64_t *delay);

#endif
