/* SPDX-License-Identifier: LGPL-2.1-or-later */
/*
 * A complex FFT of N points inside a thread block, in Stockham passes of radix 16. N / 16 threads
 * share it, and thread t holds the points t, t + N / 16, ... both before and after.
 */
#ifndef FFL_CUDA_FFT_CUH
#define FFL_CUDA_FFT_CUH

#include "backends/cuda/device.cuh"

constexpr int RADIX = FFL_FUSED_RADIX;

template <int N>
struct fft_shape {
    static constexpr int threads = N / RADIX;
    static constexpr int block_threads = threads > THREADS ? threads : THREADS;
    static constexpr int per_block = block_threads / threads;
    static constexpr int cells = N + N / RADIX;
    static constexpr int shared_bytes = per_block * cells * sizeof(float2);
};

/* A gap after every 16 keeps the first pass's writes in different banks. */
static __device__ __forceinline__ unsigned cell_of(unsigned point)
{
    return point + point / RADIX;
}

template <int N>
static __device__ __forceinline__ void sync_fft()
{
    if (fft_shape<N>::threads > 32)
        __syncthreads();
    else
        __syncwarp();
}

/* Times exp(-2 pi i sixteenths / 16), for a constant below 16. */
static __device__ __forceinline__ float2 rotate(float2 value, int sixteenths)
{
    constexpr float C1 = 0.92387953251128674F;
    constexpr float C2 = 0.70710678118654752F;
    constexpr float C3 = 0.38268343236508977F;
    const float2 flipped = sixteenths < 8 ? value : float2{-value.x, -value.y};
    const float2 turned = sixteenths % 8 < 4 ? flipped : float2{flipped.y, -flipped.x};

    switch (sixteenths % 4) {
    case 0:
        return turned;
    case 1:
        return turned * float2{C1, -C3};
    case 2:
        return {C2 * (turned.x + turned.y), C2 * (turned.y - turned.x)};
    default:
        return turned * float2{C3, -C1};
    }
}

template <int R>
static __device__ __forceinline__ void dft_in_registers(float2 (&values)[R])
{
    if constexpr (R > 1) {
        float2 even[R / 2];
        float2 odd[R / 2];

#pragma unroll
        for (int k = 0; k < R / 2; k++) {
            even[k] = values[2 * k];
            odd[k] = values[2 * k + 1];
        }
        dft_in_registers(even);
        dft_in_registers(odd);
#pragma unroll
        for (int k = 0; k < R / 2; k++) {
            const float2 rotated = rotate(odd[k], k * 16 / R);
            values[k] = even[k] + rotated;
            values[k + R / 2] = even[k] - rotated;
        }
    }
}

/* Every thread of the block must call it. `cells` is this transform's, and is free afterwards. */
template <int N, int DONE = 1>
static __device__ __forceinline__ void fft(float2 (&points)[RADIX], int thread, float2 *cells,
                                           const float2 *twiddles)
{
    constexpr int R = N / DONE < RADIX ? N / DONE : RADIX;
    constexpr int BUTTERFLIES = RADIX / R;
    constexpr int T = fft_shape<N>::threads;

    /* Only the last pass has several butterflies, whose twiddles differ by sixteenths of a turn. */
#pragma unroll
    for (int m = 0; m < BUTTERFLIES; m++) {
        const int k = thread & (DONE - 1);
        float2 butterfly[R];

#pragma unroll
        for (int r = 0; r < R; r++) {
            butterfly[r] = points[m + r * BUTTERFLIES];
            if (DONE > 1 && r > 0)
                butterfly[r] = rotate(
                    butterfly[r] * __ldg(twiddles + k + ffl_twiddle_index(DONE, r, 0)), r * m);
        }
        dft_in_registers(butterfly);
#pragma unroll
        for (int r = 0; r < R; r++)
            points[m + r * BUTTERFLIES] = butterfly[r];
    }
    if constexpr (DONE * R < N) {
        const unsigned k = thread & (DONE - 1);
        /* Neither sum carries into the next group of 16, so the offsets are constants. */
        float2 *to = cells + cell_of((thread - k) * RADIX + k);
        const float2 *from = cells + cell_of(thread);

#pragma unroll
        for (int r = 0; r < RADIX; r++)
            to[cell_of(r * DONE)] = points[r];
        sync_fft<N>();
#pragma unroll
        for (int j = 0; j < RADIX; j++)
            points[j] = from[cell_of(j * T)];
        sync_fft<N>();
        fft<N, DONE * R>(points, thread, cells, twiddles);
    }
}

/* Swapping the parts before and after makes the forward transform the inverse. */
static __device__ __forceinline__ float2 swapped(float2 value)
{
    return {value.y, value.x};
}

/* Calls `function` with std::integral_constant<int, points> where that is a size in range. */
template <int LEAST, int MOST, typename function>
static void with_points(int64_t points, function call)
{
    if (points == LEAST)
        call(std::integral_constant<int, LEAST>());
    else if constexpr (LEAST < MOST)
        with_points<2 * LEAST, MOST>(points, call);
}

/* Also loads the kernel, so that its first launch is not slow. */
template <typename kernel>
static cudaError_t allow_shared_memory(kernel *function, int bytes)
{
    return cudaFuncSetAttribute(function, cudaFuncAttributeMaxDynamicSharedMemorySize, bytes);
}

#endif
