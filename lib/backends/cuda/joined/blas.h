/* SPDX-License-Identifier: LGPL-2.1-or-later */
/* Batches of complex matrix products by cuBLAS, which is loaded only once one is wanted. */
#ifndef FFL_CUDA_JOINED_BLAS_H
#define FFL_CUDA_JOINED_BLAS_H

#include "backends/cuda/context.h"

typedef struct ffl_blas ffl_blas;

/* For each of `count`: (steps, outputs) from (steps, inputs) and filters of (outputs, inputs). */
typedef struct ffl_products {
    fftflow_format precision;
    int count;
    int inputs;
    int outputs;
    int steps;
    const void *filters;
    const void *from;
    int from_pitch; /* from one step to the next */
    void *to;
    int to_pitch;
} ffl_products;

/* Loads the library, and says whether that worked. */
bool ffl_blas_is_present(void);

/* It must be present, and the device entered. On failure, still free `*blas`. */
fftflow_status ffl_blas_new(ffl_blas **blas);
/* It accepts NULL. */
void ffl_blas_free(ffl_blas *blas);

fftflow_status ffl_blas_multiply(ffl_blas *blas, const ffl_products *products, cudaStream_t stream);

#endif
