/* SPDX-License-Identifier: LGPL-2.1-or-later */
/* What differs between cards and toolkits. None of it calls CUDA, so any machine can test it. */
#ifndef FFL_CUDA_HARDWARE_H
#define FFL_CUDA_HARDWARE_H

#include "backends/cuda/launch.h"
#include "backends/memory_limit.h"

/* The longest block of a convolution, up to 8,192, whose fused transform fits in shared memory. */
static inline int64_t ffl_cuda_best_block(int most_shared_bytes)
{
    int64_t block = 8192;

    while ((block + block / FFL_FUSED_RADIX) * 2 * (int64_t)sizeof(float) > most_shared_bytes)
        block /= 2;
    return block;
}

/*
 * The memory that a job may take, where cudaMemGetInfo() gives `reported`. On an integrated GPU
 * that leaves out the page cache, which the kernel would give up. `root` is as in memory_limit.h.
 */
static inline int64_t ffl_cuda_free_memory(bool is_integrated, int64_t reported, const char *root)
{
    return is_integrated ? ffl_memory_available(root) : reported;
}

/* Whether no CUDA call in the process can succeed after this error, by driver_types.h. */
static inline bool ffl_cuda_is_fatal(cudaError_t error)
{
    /* Older toolkits lack these names, but a newer driver may give the numbers. */
    enum {
        CONTAINED = 226,
        TENSOR_MEMORY_LEAK = 721,
        MPS_CLIENT_TERMINATED = 810,
    };

    switch ((int)error) {
    case cudaErrorAssert:
    case cudaErrorECCUncorrectable:
    case cudaErrorExternalDevice:
    case cudaErrorHardwareStackError:
    case cudaErrorIllegalAddress:
    case cudaErrorIllegalInstruction:
    case cudaErrorInvalidAddressSpace:
    case cudaErrorInvalidPc:
    case cudaErrorLaunchFailure:
    case cudaErrorLaunchTimeout:
    case cudaErrorMisalignedAddress:
    case CONTAINED:
    case TENSOR_MEMORY_LEAK:
    case MPS_CLIENT_TERMINATED:
        return true;
    default:
        return false;
    }
}

#endif
