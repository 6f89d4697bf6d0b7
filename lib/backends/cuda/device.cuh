/* SPDX-License-Identifier: LGPL-2.1-or-later */
/* What the kernels share. */
#ifndef FFL_CUDA_DEVICE_CUH
#define FFL_CUDA_DEVICE_CUH

#include <fftflow/complex.h>
#include <type_traits>

#include "backends/cuda/launch.h"

constexpr int THREADS = 256;

template <typename real>
using cplx = std::conditional_t<std::is_same_v<real, float>, float2, double2>;

/* The arithmetic of <fftflow/complex.h>, on types whose alignment allows a single load. */
#define DEFINE_OPERATOR(type, parts, sign)                                                         \
    static __device__ __forceinline__ type operator sign(type a, type b)                           \
    {                                                                                              \
        const parts result = parts{a.x, a.y} sign parts{b.x, b.y};                                 \
        return {result.re, result.im};                                                             \
    }
#define DEFINE_ARITHMETIC(type, parts)                                                             \
    DEFINE_OPERATOR(type, parts, +)                                                                \
    DEFINE_OPERATOR(type, parts, -)                                                                \
    DEFINE_OPERATOR(type, parts, *)                                                                \
    static __device__ __forceinline__ type conjugate(type a)                                       \
    {                                                                                              \
        return {a.x, -a.y};                                                                        \
    }
DEFINE_ARITHMETIC(float2, fftflow_complexf)
DEFINE_ARITHMETIC(double2, fftflow_complex)
#undef DEFINE_OPERATOR
#undef DEFINE_ARITHMETIC

/* Calls `launch` with a zero of the operation's precision, and gives the launch's result. */
template <typename function>
static cudaError_t with_precision(const ffl_op *op, function launch)
{
    if (op->precision == FFTFLOW_F32)
        launch(0.0F);
    else
        launch(0.0);
    return cudaGetLastError();
}

static inline unsigned blocks_for(int64_t threads)
{
    return (unsigned)ffl_ceil_div(threads, THREADS);
}

static __device__ __forceinline__ int64_t thread_index()
{
    return (int64_t)blockIdx.x * blockDim.x + threadIdx.x;
}

static __device__ __forceinline__ int to_int(int64_t value)
{
    return (int)ffl_clamp(value, INT32_MIN, INT32_MAX);
}

/* A row of a ring from some position on, for up to one turn. It divides once, not each time. */
template <typename real>
struct ring_row {
    real *start;
    int64_t capacity;
    int until_wrap;

    __device__ ring_row(const ffl_ring &ring, int64_t row, int64_t position)
        : capacity(ring.capacity)
    {
        const int64_t index = ffl_modulo(position, capacity);

        start = (real *)ring.data + row * capacity + index;
        until_wrap = to_int(capacity - index);
    }

    __device__ real &operator[](int offset) const
    {
        return (offset < until_wrap ? start : start - capacity)[offset];
    }
};

/* The sample that a source shows at a position. */
template <typename real>
static __device__ real source_sample(const ffl_ring_source &source, int64_t row, int64_t position)
{
    const int64_t at = ffl_ring_source_locate(&source, position);

    return at < 0 ? 0 : ring_row<real>(source.ring, row, at)[0];
}

/* Whether `count` samples from `position` are all in the ring, as they are except at the ends. */
static __device__ __forceinline__ bool source_holds(const ffl_ring_source &source, int64_t position,
                                                    int64_t count)
{
    return position >= source.begin && position + count <= source.end;
}

#endif
