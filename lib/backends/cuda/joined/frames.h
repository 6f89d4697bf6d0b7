/* SPDX-License-Identifier: LGPL-2.1-or-later */
#ifndef FFL_CUDA_JOINED_FRAMES_H
#define FFL_CUDA_JOINED_FRAMES_H

#include "backends/cuda/joined/frame_shape.h"

/* Chooses the phases, or says that there are none. */
bool ffl_design_frames(ffl_cuda_join *join);
fftflow_status ffl_make_frame_tables(ffl_cuda_join *join);

/* The most stretches of a channel whose sums are not in shared memory. */
int64_t ffl_most_stretches(const ffl_cuda_join *join);

#endif
