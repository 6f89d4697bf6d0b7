/* SPDX-License-Identifier: LGPL-2.1-or-later */
#ifndef FFL_CUDA_JOINED_FRAMES_H
#define FFL_CUDA_JOINED_FRAMES_H

#include "backends/cuda/joined/join.h"

/* Chooses the phases, or says that there are none. */
bool ffl_design_frames(ffl_cuda_join *join);
fftflow_status ffl_make_frame_tables(ffl_cuda_join *join);

fftflow_status ffl_run_frames(const ffl_frames_op *op, cudaStream_t stream);

#endif
