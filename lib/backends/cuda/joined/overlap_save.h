/* SPDX-License-Identifier: LGPL-2.1-or-later */
/* Launching the phases of a convolution. */
#ifndef FFL_CUDA_JOINED_OVERLAP_SAVE_H
#define FFL_CUDA_JOINED_OVERLAP_SAVE_H

#include "backends/cuda/context.h"

fftflow_status ffl_run_load_filters(const ffl_load_filters_op *op, cudaStream_t stream);
fftflow_status ffl_run_overlap_save(const ffl_overlap_save_op *op, cudaStream_t stream);

#endif
