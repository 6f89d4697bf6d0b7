/* SPDX-License-Identifier: LGPL-2.1-or-later */
/* A kernel that is compiled for one shape, and loaded on the device. */
#ifndef FFL_CUDA_JOINED_KERNEL_H
#define FFL_CUDA_JOINED_KERNEL_H

#include "backends/cuda/context.h"
#include "backends/cuda/joined/compiler.h"
#include "backends/cuda/joined/kernels/arguments.h"

typedef struct ffl_grid {
    int64_t x;
    int64_t y;
    int64_t z;
} ffl_grid;

typedef struct ffl_compiled_kernel ffl_compiled_kernel;

/* `*kernel` is NULL where there is no compiler, or no room for its cluster. The device must have
 * been entered. */
fftflow_status ffl_kernel_new(const ffl_cuda_context *context, const ffl_kernel_spec *spec,
                              ffl_compiled_kernel **kernel);
/* No work may still use it. It accepts NULL. */
void ffl_kernel_free(ffl_compiled_kernel *kernel);

/* The thread blocks that the whole device runs at once. */
int64_t ffl_kernel_resident_blocks(const ffl_compiled_kernel *kernel);

fftflow_status ffl_kernel_launch(const ffl_compiled_kernel *kernel, ffl_grid grid,
                                 const ffl_kernel_arguments *arguments, cudaStream_t stream);

#endif
