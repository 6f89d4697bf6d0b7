/* SPDX-License-Identifier: LGPL-2.1-or-later */
/* Launching the phases of an STFT or its inverse. */
#ifndef FFL_CUDA_JOINED_SHORT_TIME_H
#define FFL_CUDA_JOINED_SHORT_TIME_H

#include "backends/cuda/joined/join.h"

fftflow_status ffl_run_frames(const ffl_frames_op *op, cudaStream_t stream);

#endif
