/* SPDX-License-Identifier: LGPL-2.1-or-later */
/* A matrix's product at each bin: in plain arithmetic, on tensor cores, or by cuBLAS. */
#ifndef FFL_CUDA_JOINED_PRODUCTS_H
#define FFL_CUDA_JOINED_PRODUCTS_H

#include "backends/cuda/joined/join.h"

/* The room that a step's spectra take, in channels. */
static inline int64_t ffl_spectrum_rows(const ffl_cuda_join *join, int64_t channels)
{
    return join->is_bin_major ? ffl_round_up(channels, 4) : channels;
}

/* For a stream of so many steps, once the join has its points and its batch. */
void ffl_design_products(ffl_cuda_join *join, ffl_phase *phase, int64_t steps);

/* From `spectra` to `scratch`. */
fftflow_status ffl_run_products(const ffl_cuda_join *join, const ffl_phase *phase,
                                const ffl_kernel_arguments *arguments, cudaStream_t stream);

#endif
