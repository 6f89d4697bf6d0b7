/* SPDX-License-Identifier: LGPL-2.1-or-later */
/*
 * Denoising. A warp takes a group of one channel's bins through all the frames. Each frame waits
 * for the one before, so the next batch of them is on its way meanwhile.
 */
#include <cuda_pipeline_primitives.h>

#include "backends/cuda/device.cuh"

#include "backends/bins.h"

constexpr int WARP = 32;
/* A block's warps keep in step, so that memory sees longer runs. */
constexpr int WARPS = 4;
static_assert(FFL_DENOISE_GROUP == WARP);

/* Some frames of the group's bins, between their two neighbours. */
template <typename real>
struct batch {
    static constexpr int frames = 32 / sizeof(real);

    cplx<real> bins[frames][WARP + 2];
};

template <typename real>
struct fetcher {
    const cplx<real> *own;
    const cplx<real> *beside; /* the first lanes fetch the neighbours, two to a frame */
    int64_t plane;

    __device__ fetcher(const ffl_denoise_op &op, int64_t plane, int64_t channel, int64_t first_bin)
        : plane(plane)
    {
        const int64_t bins = op.spectra.bins;
        const cplx<real> *row = (const cplx<real> *)op.spectra.from + channel * bins;
        const int64_t above = ffl_neighbour(&op, ffl_min(first_bin + WARP, bins) - 1, 1);

        own = row + (first_bin + threadIdx.x < bins ? first_bin + threadIdx.x : above);
        beside = row + threadIdx.x / 2 * plane +
                 (threadIdx.x % 2 ? above : ffl_neighbour(&op, first_bin, -1));
    }

    __device__ __forceinline__ void fetch(batch<real> &to, int frames)
    {
        /* A copy that has a condition of its own takes three more instructions. */
        if (frames >= to.frames) {
#pragma unroll
            for (int i = 0; i < to.frames; i++, own += plane)
                __pipeline_memcpy_async(&to.bins[i][1 + threadIdx.x], own, sizeof *own);
        } else {
#pragma unroll 1
            for (int i = 0; i < frames; i++, own += plane)
                __pipeline_memcpy_async(&to.bins[i][1 + threadIdx.x], own, sizeof *own);
        }
        if ((int)threadIdx.x / 2 < min(frames, to.frames))
            __pipeline_memcpy_async(&to.bins[threadIdx.x / 2][threadIdx.x % 2 * (WARP + 1)], beside,
                                    sizeof *beside);
        beside += to.frames * plane;
        __pipeline_commit();
    }
};

template <typename real>
static __device__ __forceinline__ real power_of(cplx<real> bin)
{
    return FFL_C(cnorm)(ffl_complex(bin.x, bin.y));
}

/*
 * The warp's total of each value, times `share`. At each step a lane keeps half of its values and
 * gives away the others, which takes half the shuffles of N separate sums.
 */
template <typename real, int N>
static __device__ __forceinline__ void total_in_warp(real (&values)[N], real share)
{
#pragma unroll
    for (int distance = WARP / 2; distance > 0; distance /= 2) {
        const int kept = distance * N / WARP;
        const bool is_upper = threadIdx.x & distance;

#pragma unroll
        for (int i = 0; i < N / 2; i++) {
            if (i < kept)
                values[i] = (is_upper ? values[i + kept] : values[i]) +
                            __shfl_xor_sync(~0U, is_upper ? values[i] : values[i + kept], distance);
        }
        if (kept == 0)
            values[0] += __shfl_xor_sync(~0U, values[0], distance);
    }

    const real own = values[0] * share;
#pragma unroll
    for (int i = 0; i < N; i++)
        values[i] = __shfl_sync(~0U, own, i * WARP / N);
}

template <typename real, bool TRACKS_NOISE>
struct denoiser {
    const ffl_denoise_op &op;
    cplx<real> *to;
    int64_t plane;
    bool has_bin; /* lanes past the last bin go along for the sums, and write nothing */
    real share;
    real state[FFL_DENOISE_PLANES];

    __device__ __forceinline__ void run(const batch<real> &from, int frames)
    {
        constexpr int FRAMES = batch<real>::frames;
        cplx<real> bins[FRAMES];
        real powers[FRAMES];
        real means[FRAMES];

#pragma unroll
        for (int i = 0; i < FRAMES; i++) {
            const cplx<real> *three = from.bins[i] + threadIdx.x;

            bins[i] = three[1];
            powers[i] = ffl_smooth_powers(power_of<real>(three[0]), power_of<real>(bins[i]),
                                          power_of<real>(three[2]));
            means[i] = has_bin ? powers[i] : 0;
        }
        total_in_warp(means, share);
#pragma unroll
        for (int i = 0; i < FRAMES; i++, to += plane) {
            if (i == frames)
                break;
            if (TRACKS_NOISE) {
                ffl_watch_for_growth(&op, powers[i], state, 1);
                ffl_track_noise(&op, powers[i], state, 1);
            }

            const real gain = ffl_denoise_gain(&op, powers[i], means[i], state, 1);
            if (has_bin)
                *to = {bins[i].x * gain, bins[i].y * gain};
        }
    }
};

template <typename real, bool TRACKS_NOISE>
static __global__ void __launch_bounds__(WARPS *WARP, 4)
    denoise(const __grid_constant__ ffl_denoise_op op, unsigned groups, int64_t plane)
{
    constexpr int FRAMES = batch<real>::frames;
    __shared__ batch<real> batches[WARPS][2];
    const unsigned group = blockIdx.x * WARPS + threadIdx.y;
    const int64_t bins = op.spectra.bins;
    const int64_t channel = ffl_min(group / groups, op.spectra.channels - 1);
    const int64_t first_bin = (int64_t)(group % groups) * WARP;
    const int64_t place = channel * bins + first_bin + threadIdx.x;
    real *kept = (real *)op.state + place;
    fetcher<real> input(op, plane, channel, first_bin);
    denoiser<real, TRACKS_NOISE> own = {op, (cplx<real> *)op.spectra.to + place, plane,
                                        group / groups == channel && first_bin + threadIdx.x < bins,
                                        1 / (real)ffl_min(WARP, bins - first_bin)};
    int left = (int)op.spectra.frames;
    int turn = 0;

    input.fetch(batches[threadIdx.y][0], left);
    for (int i = 0; i < FFL_DENOISE_PLANES; i++)
        own.state[i] = own.has_bin ? kept[i * plane] : 0;
    for (;; left -= FRAMES, turn ^= 1) {
        __pipeline_wait_prior(0);
        __syncthreads();
        if (left <= FRAMES)
            break;
        input.fetch(batches[threadIdx.y][turn ^ 1], left - FRAMES);
        own.run(batches[threadIdx.y][turn], FRAMES);
    }
    own.run(batches[threadIdx.y][turn], left);
    for (int i = 0; own.has_bin && i < FFL_DENOISE_PLANES; i++)
        kept[i * plane] = own.state[i];
}

cudaError_t ffl_launch_denoise(const ffl_op *op, cudaStream_t stream)
{
    const ffl_denoise_op &own = op->denoise;
    const unsigned groups = ffl_ceil_div(own.spectra.bins, WARP);
    const unsigned grid = ffl_ceil_div(groups * own.spectra.channels, WARPS);

    return with_precision(op, [&](auto zero) {
        using real = decltype(zero);
        const auto kernel = own.tracks_noise ? denoise<real, true> : denoise<real, false>;

        kernel<<<grid, dim3(WARP, WARPS), 0, stream>>>(own, groups,
                                                       own.spectra.channels * own.spectra.bins);
    });
}
