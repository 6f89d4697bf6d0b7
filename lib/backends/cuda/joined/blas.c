/* SPDX-License-Identifier: LGPL-2.1-or-later */
#include "backends/cuda/joined/blas.h"

#include <cublas_v2.h>
#include <pthread.h>
#include <stdlib.h>

#include "backends/cuda/joined/library.h"

/* clang-format off */
#define FUNCTIONS(X) \
    X(cublasCreate_v2) X(cublasDestroy_v2) X(cublasSetStream_v2) \
    X(cublasCgemmStridedBatched) X(cublasZgemmStridedBatched)
/* clang-format on */

#define BLAS_CALL(function, ...) check(cublas.function(__VA_ARGS__), #function)

struct ffl_blas {
    cublasHandle_t handle;
};

static struct {
    bool is_loaded;
    FUNCTIONS(FFL_DECLARE_FUNCTION)
} cublas;

static void load_cublas(void)
{
#define FIND(name) FFL_FIND_FUNCTION(cublas, library, name)
    void *library = FFL_OPEN_LIBRARY("cublas", CUBLAS_VER_MAJOR);

    cublas.is_loaded = library;
    FUNCTIONS(FIND)
}

static fftflow_status check(cublasStatus_t result, const char *call)
{
    if (result == CUBLAS_STATUS_SUCCESS)
        return FFTFLOW_OK;
    if (result == CUBLAS_STATUS_ALLOC_FAILED)
        return FFL_FAIL(FFTFLOW_ERROR_MEMORY, "%s failed: out of memory", call);
    return FFL_FAIL(FFTFLOW_ERROR_DEVICE, "%s failed with cuBLAS error %d", call, (int)result);
}

bool ffl_blas_is_present(void)
{
    static pthread_once_t once = PTHREAD_ONCE_INIT;

    return pthread_once(&once, load_cublas) == 0 && cublas.is_loaded;
}

fftflow_status ffl_blas_new(ffl_blas **blas)
{
    *blas = calloc(1, sizeof **blas);
    return *blas ? BLAS_CALL(cublasCreate_v2, &(*blas)->handle) : FFL_OUT_OF_MEMORY();
}

void ffl_blas_free(ffl_blas *blas)
{
    if (blas && blas->handle && cublas.cublasDestroy_v2(blas->handle) != CUBLAS_STATUS_SUCCESS)
        ffl_cuda_note(cudaPeekAtLastError());
    free(blas);
}

fftflow_status ffl_blas_multiply(ffl_blas *blas, const ffl_products *products, cudaStream_t stream)
{
    const ffl_products p = *products;

#define MULTIPLY(function, type)                                                                   \
    BLAS_CALL(function, blas->handle, CUBLAS_OP_T, CUBLAS_OP_N, p.outputs, p.steps, p.inputs,      \
              &(type){1}, p.filters, p.inputs, (long long)p.outputs *p.inputs, p.from,             \
              p.from_pitch, (long long)p.steps *p.from_pitch, &(type){0}, p.to, p.to_pitch,        \
              (long long)p.steps *p.to_pitch, p.count)

    FFL_TRY(BLAS_CALL(cublasSetStream_v2, blas->handle, stream));
    return p.precision == FFTFLOW_F32 ? MULTIPLY(cublasCgemmStridedBatched, cuComplex)
                                      : MULTIPLY(cublasZgemmStridedBatched, cuDoubleComplex);
}
