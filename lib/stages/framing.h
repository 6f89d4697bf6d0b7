/* SPDX-License-Identifier: LGPL-2.1-or-later */
/* What the STFT and its inverse share. */
#ifndef FFL_STAGES_FRAMING_H
#define FFL_STAGES_FRAMING_H

#include "stages/node.h"

/* The window's `fft_size` values, to free(); NULL, with the last error set, without memory. */
double *ffl_window_values(const fftflow_stream *spectrum);

/* Puts a window in device memory, as `join` takes it if there is one. For setting up. */
fftflow_status ffl_upload_window_values(const ffl_runtime *runtime, const ffl_join *join,
                                        const double *values, int64_t size, void *to);

/* The same for the spectrum's own. */
fftflow_status ffl_upload_window(const ffl_runtime *runtime, const ffl_join *join,
                                 const fftflow_stream *spectrum, void *to);

/* For each place within a hop, the sum of the squares of the windows that overlap there. */
double *ffl_window_overlap(const fftflow_stream *spectrum, const double *window);

/* For one frame of the spectrum. */
ffl_demand ffl_framing_demand(const fftflow_stream *spectrum);

/* Plans for `frames` frames of the spectrum at a time, and counts the plan's memory. */
fftflow_status ffl_framing_plan(ffl_node *node, ffl_transform transform,
                                const fftflow_stream *spectrum, int64_t frames, ffl_plan **plan);

#endif
