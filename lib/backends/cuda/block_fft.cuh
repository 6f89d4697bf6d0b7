/* SPDX-License-Identifier: LGPL-2.1-or-later */
/*
 * An FFT by decimation in frequency that leaves its bins unsorted, for work that need not sort
 * them. A pass cuts each span of points into 16 in place, so once a warp holds whole spans it waits
 * for no other. Thread t starts with the points t, t + N / 16, ...
 */
#ifndef FFL_CUDA_BLOCK_FFT_CUH
#define FFL_CUDA_BLOCK_FFT_CUH

#include "backends/cuda/fft.cuh"

/* exp(i pi j / 32), for a constant from 0 to 32. */
static __device__ __forceinline__ float2 phasor(int j)
{
    constexpr float COSINES[RADIX + 1] = {1,
                                          0.995184727F,
                                          0.980785280F,
                                          0.956940336F,
                                          0.923879533F,
                                          0.881921264F,
                                          0.831469612F,
                                          0.773010453F,
                                          0.707106781F,
                                          0.634393284F,
                                          0.555570233F,
                                          0.471396737F,
                                          0.382683432F,
                                          0.290284677F,
                                          0.195090322F,
                                          0.098017140F,
                                          0};

    return j <= RADIX ? float2{COSINES[j], COSINES[RADIX - j]}
                      : float2{-COSINES[2 * RADIX - j], COSINES[j - RADIX]};
}

/*
 * A convolution's block is twisted before its transform, and after its inverse. This is what the
 * twist of a thread's point j adds to that of its first, which is in the twiddles.
 */
static __device__ __forceinline__ void twist(float2 (&points)[RADIX])
{
#pragma unroll
    for (int j = 1; j < RADIX; j++)
        points[j] = points[j] * phasor(j);
}

template <int N, int SPAN>
static __device__ __forceinline__ void twiddle(float2 (&points)[RADIX], unsigned thread,
                                               const float2 *twiddles)
{
    constexpr int PART = SPAN / RADIX;
    const float2 *own = twiddles + ffl_block_twiddle_index(SPAN, 0, thread % PART);

    if (SPAN == N) {
#pragma unroll
        for (int k = 0; k < RADIX; k++) {
            const float2 fine = __ldg(own + k % 4 * PART);
            points[k] = points[k] * (k < 4 ? fine : fine * __ldg(own + k / 4 * 4 * PART));
        }
    } else if (PART > 2) {
#pragma unroll
        for (int k = 1; k < RADIX; k++)
            points[k] = points[k] * __ldg(own + k * PART);
    } else if (thread % 2) {
#pragma unroll
        for (int k = 1; k < RADIX; k++)
            points[k] = points[k] * conjugate(phasor(2 * k));
    }
}

/* The first of a thread's cells when its points are `STEP` apart. No offset carries into a gap. */
template <int STEP>
static __device__ __forceinline__ float2 *cells_of(float2 *cells, unsigned thread)
{
    return cells + cell_of(thread / STEP * STEP * RADIX + thread % STEP);
}

/* A thread writes the very cells that it last read, so nobody need wait before that. */
template <int FROM_STEP, int TO_STEP>
static __device__ __forceinline__ void regroup(float2 (&points)[RADIX], unsigned thread,
                                               float2 *cells)
{
#pragma unroll
    for (int j = 0; j < RADIX; j++)
        cells_of<FROM_STEP>(cells, thread)[cell_of(j * FROM_STEP)] = points[j];
    sync_fft<(FROM_STEP > TO_STEP ? FROM_STEP : TO_STEP) * RADIX>();
#pragma unroll
    for (int j = 0; j < RADIX; j++)
        points[j] = cells_of<TO_STEP>(cells, thread)[cell_of(j * TO_STEP)];
}

/* The last pass, on spans that lie in one thread. */
template <int SPAN>
static __device__ __forceinline__ void transform_spans(float2 (&points)[RADIX])
{
#pragma unroll
    for (int first = 0; first < RADIX; first += SPAN) {
        float2 span[SPAN];

#pragma unroll
        for (int j = 0; j < SPAN; j++)
            span[j] = points[first + j];
        dft_in_registers(span);
#pragma unroll
        for (int j = 0; j < SPAN; j++)
            points[first + j] = span[j];
    }
}

/* Spans of two lie in neighbouring threads, which costs less than regrouping them would. */
static __device__ __forceinline__ void transform_pairs(float2 (&points)[RADIX], unsigned thread)
{
    const float sign = thread % 2 ? -1 : 1;

#pragma unroll
    for (int j = 0; j < RADIX; j++)
        points[j] = {fmaf(sign, points[j].x, __shfl_xor_sync(~0U, points[j].x, 1)),
                     fmaf(sign, points[j].y, __shfl_xor_sync(~0U, points[j].y, 1))};
}

/*
 * Every thread of the block must call it. BACKWARD takes the same steps in the opposite order,
 * which on swapped() values is the inverse.
 */
template <int N, bool BACKWARD, int SPAN = N>
static __device__ __forceinline__ void block_fft(float2 (&points)[RADIX], unsigned thread,
                                                 float2 *cells, const float2 *twiddles)
{
    constexpr int PART = SPAN / RADIX;
    constexpr int NEXT_STEP = PART > RADIX ? PART / RADIX : 1;

    if (!BACKWARD) {
        dft_in_registers(points);
        twiddle<N, SPAN>(points, thread, twiddles);
    }
    if constexpr (PART == 2) {
        transform_pairs(points, thread);
    } else {
        if (!BACKWARD)
            regroup<PART, NEXT_STEP>(points, thread, cells);
        if constexpr (PART > RADIX)
            block_fft<N, BACKWARD, PART>(points, thread, cells, twiddles);
        else
            transform_spans<PART>(points);
        if (BACKWARD)
            regroup<NEXT_STEP, PART>(points, thread, cells);
    }
    if (BACKWARD) {
        twiddle<N, SPAN>(points, thread, twiddles);
        dft_in_registers(points);
    }
}

/* The bin that the forward transform leaves in a thread's point j: its place, with the digits
 * reversed. */
template <int N>
static __device__ __forceinline__ unsigned bin_of(unsigned thread, int j)
{
    constexpr bool ENDS_ON_PAIRS = N & 0x22222222;
    unsigned place =
        ENDS_ON_PAIRS ? thread / 2 * 2 * RADIX + thread % 2 + 2 * j : thread * RADIX + j;
    unsigned bin = 0;
    unsigned weight = 1;

#pragma unroll
    for (unsigned part = N / RADIX; part > 1; part /= RADIX) {
        bin += place / part * weight;
        place %= part;
        weight *= RADIX;
    }
    return bin + place * weight;
}

/* The transform that a thread works on. One past the end does the last again, and keeps nothing. */
template <int N>
struct block_item {
    int thread;
    float2 *cells;
    bool exists;
    unsigned row;
    unsigned block;

    __device__ block_item(unsigned rows, unsigned blocks, unsigned group)
    {
        using shape = fft_shape<N>;
        extern __shared__ float2 shared[];
        const unsigned within = threadIdx.x / shape::threads;
        const unsigned item = group * shape::per_block + within;

        thread = threadIdx.x % shape::threads;
        cells = shared + within * shape::cells;
        exists = item < rows * blocks;
        row = min(item, rows * blocks - 1) / blocks;
        block = min(item, rows * blocks - 1) % blocks;
    }
};

#endif
