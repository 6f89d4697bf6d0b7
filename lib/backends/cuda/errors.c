/* SPDX-License-Identifier: LGPL-2.1-or-later */
#include "backends/cuda/context.h"
#include "backends/cuda/hardware.h"

/* After a fault in a kernel, CUDA is lost to the whole process. */
static _Atomic cudaError_t fatal_error;

void ffl_cuda_note(cudaError_t error)
{
    if (error == cudaSuccess)
        return;
    /* Or the next launch would report it. The runtime is private, so this error is our own. */
    (void)cudaGetLastError();
    if (ffl_cuda_is_fatal(error))
        fatal_error = error;
}

fftflow_status ffl_cuda_check(cudaError_t error, const char *call)
{
    if (error == cudaSuccess)
        return FFTFLOW_OK;
    ffl_cuda_note(error);
    return FFL_FAIL(error == cudaErrorMemoryAllocation ? FFTFLOW_ERROR_MEMORY
                                                       : FFTFLOW_ERROR_DEVICE,
                    "%s failed: %s", call, cudaGetErrorString(error));
}

fftflow_status ffl_cufft_check(cufftResult result, const char *call)
{
    if (result == CUFFT_SUCCESS)
        return FFTFLOW_OK;
    ffl_cuda_note(cudaPeekAtLastError());
    if (result == CUFFT_ALLOC_FAILED)
        return FFL_FAIL(FFTFLOW_ERROR_MEMORY, "%s failed: out of memory", call);
    return FFL_FAIL(FFTFLOW_ERROR_DEVICE, "%s failed with cuFFT error %d", call, (int)result);
}

fftflow_status ffl_cuda_enter(const ffl_context *context)
{
    const cudaError_t fatal = fatal_error;

    if (fatal != cudaSuccess)
        return FFL_FAIL(FFTFLOW_ERROR_DEVICE, "the GPU is lost to this process: %s",
                        cudaGetErrorString(fatal));
    return CUDA_CALL(cudaSetDevice, ((const ffl_cuda_context *)context)->index);
}

void ffl_cuda_enter_to_free(const ffl_context *context)
{
    ffl_cuda_note(cudaSetDevice(((const ffl_cuda_context *)context)->index));
}
