/* SPDX-License-Identifier: LGPL-2.1-or-later */
#include <cstddef>
#include <cufft.h>

#include "complex_cases.h"

static_assert(sizeof(fftflow_complexf) == sizeof(cufftComplex) &&
              offsetof(fftflow_complexf, im) == offsetof(cufftComplex, y));
static_assert(sizeof(fftflow_complex) == sizeof(cufftDoubleComplex) &&
              offsetof(fftflow_complex, im) == offsetof(cufftDoubleComplex, y));

static __global__ void try_each(trial *trials)
{
    TRY_ALL(trials + blockIdx.x, , FFTFLOW_I);
    TRY_ALL(trials + blockIdx.x, f, FFTFLOW_IF);
}

const char *try_on_device(trial *trials, int count)
{
    const size_t size = count * sizeof(trial);
    trial *copy = nullptr;
    cudaError_t error = cudaMalloc(&copy, size);

    if (error == cudaSuccess)
        error = cudaMemcpy(copy, trials, size, cudaMemcpyHostToDevice);
    if (error == cudaSuccess) {
        try_each<<<count, 1>>>(copy);
        error = cudaGetLastError();
    }
    if (error == cudaSuccess)
        error = cudaMemcpy(trials, copy, size, cudaMemcpyDeviceToHost);

    const cudaError_t freed = cudaFree(copy);
    error = error == cudaSuccess ? freed : error;
    return error == cudaSuccess ? nullptr : cudaGetErrorString(error);
}
