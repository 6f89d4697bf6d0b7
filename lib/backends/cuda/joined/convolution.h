/* SPDX-License-Identifier: LGPL-2.1-or-later */
#ifndef FFL_CUDA_JOINED_CONVOLUTION_H
#define FFL_CUDA_JOINED_CONVOLUTION_H

#include "backends/cuda/joined/join.h"

/* Chooses the sizes and the phases, or says that there are none. */
bool ffl_design_convolution(ffl_cuda_join *join);
fftflow_status ffl_make_convolution_tables(ffl_cuda_join *join);

fftflow_status ffl_run_load_filters(const ffl_load_filters_op *op, cudaStream_t stream);
fftflow_status ffl_run_overlap_save(const ffl_overlap_save_op *op, cudaStream_t stream);

#endif
