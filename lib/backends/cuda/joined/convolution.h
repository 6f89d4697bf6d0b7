/* SPDX-License-Identifier: LGPL-2.1-or-later */
#ifndef FFL_CUDA_JOINED_CONVOLUTION_H
#define FFL_CUDA_JOINED_CONVOLUTION_H

#include "backends/cuda/joined/join.h"

/* A convolution's phases. */
enum {
    FFL_FIRST, /* on its own, it does everything */
    FFL_ROWS,  /* without FFL_PRODUCTS, it goes both ways */
    FFL_PRODUCTS,
    FFL_ROWS_BACK,
    FFL_LAST,
};

static inline bool ffl_is_matrix(const ffl_cuda_join *join)
{
    return join->base.spec.kind == FFL_JOIN_MATRIX;
}

static inline int64_t ffl_decimation(const ffl_cuda_join *join)
{
    return ffl_max(1, join->base.spec.decimation);
}

/* Chooses the sizes and the phases, or says that there are none. */
bool ffl_design_convolution(ffl_cuda_join *join);
fftflow_status ffl_make_convolution_tables(ffl_cuda_join *join);

#endif
