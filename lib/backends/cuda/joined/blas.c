/* SPDX-License-Identifier: LGPL-2.1-or-later */
#include "backends/cuda/joined/blas.h"

#include <pthread.h>
#include <stdlib.h>

#include "backends/cuda/joined/library.h"

enum {
    CUBLAS_STATUS_SUCCESS = 0,
    CUBLAS_STATUS_ALLOC_FAILED = 3,
    CUBLAS_OP_N = 0,
    CUBLAS_OP_T = 1,
};

typedef int gemm_strided_batched(void *handle, int a_op, int b_op, int m, int n, int k,
                                 const void *alpha, const void *a, int a_pitch, long long a_stride,
                                 const void *b, int b_pitch, long long b_stride, const void *beta,
                                 void *c, int c_pitch, long long c_stride, int count);

#define BLAS_CALL(function, ...) check(cublas.function(__VA_ARGS__), #function)

struct ffl_blas {
    void *handle;
};

static struct {
    bool is_loaded;
    int (*cublasCreate_v2)(void **handle);
    int (*cublasDestroy_v2)(void *handle);
    int (*cublasSetStream_v2)(void *handle, cudaStream_t stream);
    gemm_strided_batched *cublasCgemmStridedBatched;
    gemm_strided_batched *cublasZgemmStridedBatched;
} cublas;

static void load_cublas(void)
{
    void *library = ffl_open_toolkit_library("cublas");

    cublas.is_loaded = FFL_FIND(library, cublas, cublasCreate_v2) &&
                       FFL_FIND(library, cublas, cublasDestroy_v2) &&
                       FFL_FIND(library, cublas, cublasSetStream_v2) &&
                       FFL_FIND(library, cublas, cublasCgemmStridedBatched) &&
                       FFL_FIND(library, cublas, cublasZgemmStridedBatched);
}

static fftflow_status check(int result, const char *call)
{
    if (result == CUBLAS_STATUS_SUCCESS)
        return FFTFLOW_OK;
    if (result == CUBLAS_STATUS_ALLOC_FAILED)
        return FFL_FAIL(FFTFLOW_ERROR_MEMORY, "%s failed: out of memory", call);
    return FFL_FAIL(FFTFLOW_ERROR_DEVICE, "%s failed with cuBLAS error %d", call, result);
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
    static const cuComplex singles[] = {{0}, {1}};
    static const cuDoubleComplex doubles[] = {{0}, {1}};
    const ffl_products p = *products;
    const bool is_f32 = p.precision == FFTFLOW_F32;
    gemm_strided_batched *gemm =
        is_f32 ? cublas.cublasCgemmStridedBatched : cublas.cublasZgemmStridedBatched;
    const void *zero = is_f32 ? (const void *)&singles[0] : &doubles[0];
    const void *one = is_f32 ? (const void *)&singles[1] : &doubles[1];

    FFL_TRY(BLAS_CALL(cublasSetStream_v2, blas->handle, stream));
    return check(gemm(blas->handle, CUBLAS_OP_T, CUBLAS_OP_N, p.outputs, p.steps, p.inputs, one,
                      p.filters, p.inputs, (long long)p.outputs * p.inputs, p.from, p.from_pitch,
                      (long long)p.steps * p.from_pitch, zero, p.to, p.to_pitch,
                      (long long)p.steps * p.to_pitch, p.count),
                 "a matrix product");
}
