/* SPDX-License-Identifier: LGPL-2.1-or-later */
/* The joined operations, in kernels that are compiled for their shape when a chain is made. */
#ifndef FFL_CUDA_JOINED_JOINS_H
#define FFL_CUDA_JOINED_JOINS_H

#include "backends/cuda/context.h"

fftflow_status ffl_cuda_join_new(ffl_context *context, const ffl_join_spec *spec, ffl_join **join);
void ffl_cuda_join_free(ffl_join *join);

static inline bool ffl_is_joined(const ffl_op *op)
{
    return op->kind == FFL_OP_LOAD_FILTERS || op->kind == FFL_OP_OVERLAP_SAVE ||
           op->kind == FFL_OP_FRAMES;
}

fftflow_status ffl_cuda_run_joined(const ffl_op *op, cudaStream_t stream);

#endif
