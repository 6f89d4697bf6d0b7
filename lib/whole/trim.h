/* SPDX-License-Identifier: LGPL-2.1-or-later */
/* Cutting a measured impulse response down to what stands above its noise. */
#ifndef FFL_WHOLE_TRIM_H
#define FFL_WHOLE_TRIM_H

#include <fftflow/array.h>

/*
 * Moves what is kept to the start of `taps`, and shortens the shape. All channels are cut alike.
 * A `length` other than 0 sets the end; where the response ends before it, the rest is zeros.
 */
void ffl_trim_response(fftflow_array_info *response, void *taps, int64_t length,
                       int64_t sweep_frames, const fftflow_listener *listener);

#endif
