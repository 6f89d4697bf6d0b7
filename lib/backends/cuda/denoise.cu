/* SPDX-License-Identifier: LGPL-2.1-or-later */
/*
 * Denoising. A block is one warp, which takes a group of one channel's bins through all the frames.
 * Each frame waits for the one before, so later batches of them are on their way meanwhile.
 */
#include <cuda_pipeline_primitives.h>

#include "backends/cuda/device.cuh"

#include "backends/bins.h"

constexpr int WARP = 32;
constexpr int STAGES = 3;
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

    __device__ fetcher(const ffl_denoise_op &op) : plane(op.spectra.channels * op.spectra.bins)
    {
        const int64_t bins = op.spectra.bins;
        const int64_t first = (int64_t)blockIdx.x * WARP;
        const cplx<real> *row = (const cplx<real> *)op.spectra.from + bins * blockIdx.y;
        const int64_t above = ffl_neighbour(&op, ffl_min(first + WARP, bins) - 1, 1);

        own = row + (thread_index() < bins ? thread_index() : above);
        beside = row + threadIdx.x / 2 * plane +
                 (threadIdx.x % 2 ? above : ffl_neighbour(&op, first, -1));
    }

    __device__ __forceinline__ void fetch(batch<real> &to, int frames)
    {
#pragma unroll
        for (int i = 0; i < to.frames; i++, own += plane) {
            if (i < frames)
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

template <typename real, bool TRACKS_NOISE>
struct denoiser {
    const ffl_denoise_op &op;
    cplx<real> *to;
    bool has_bin; /* lanes past the last bin go along for the sums, and write nothing */
    real share;
    real state[FFL_DENOISE_PLANES];

    __device__ __forceinline__ void run(const cplx<real> *frame)
    {
        const cplx<real> *bins = frame + threadIdx.x;
        const cplx<real> bin = bins[1];
        const real smoothed = ffl_smooth_powers(power_of<real>(bins[0]), power_of<real>(bin),
                                                power_of<real>(bins[2]));
        const real power = has_bin ? smoothed : 0;
        real sum = power;

#pragma unroll
        for (int distance = WARP / 2; distance > 0; distance /= 2)
            sum += __shfl_xor_sync(~0U, sum, distance);
        if (TRACKS_NOISE) {
            ffl_watch_for_growth(&op, power, state, 1);
            ffl_track_noise(&op, power, state, 1);
        }

        const real gain = ffl_denoise_gain(&op, power, sum * share, state, 1);
        if (has_bin)
            *to = {bin.x * gain, bin.y * gain};
        to += op.spectra.channels * op.spectra.bins;
    }
};

template <typename real, bool TRACKS_NOISE>
static __global__ void __launch_bounds__(WARP, 24)
    denoise(const __grid_constant__ ffl_denoise_op op)
{
    constexpr int FRAMES = batch<real>::frames;
    __shared__ batch<real> batches[STAGES];
    const int64_t bins = op.spectra.bins;
    const int64_t place = bins * blockIdx.y + thread_index();
    real *kept = (real *)op.state + place;
    fetcher<real> input(op);
    denoiser<real, TRACKS_NOISE> own = {op, (cplx<real> *)op.spectra.to + place,
                                        thread_index() < bins,
                                        1 / (real)ffl_min(WARP, bins - (int64_t)blockIdx.x * WARP)};

    for (int turn = 0; turn < STAGES - 1; turn++)
        input.fetch(batches[turn], (int)op.spectra.frames - turn * FRAMES);
    for (int i = 0; i < FFL_DENOISE_PLANES; i++)
        own.state[i] = own.has_bin ? kept[i * input.plane] : 0;
    for (int left = (int)op.spectra.frames, turn = 0; left > 0; left -= FRAMES) {
        __pipeline_wait_prior(STAGES - 2);
        __syncthreads();
        input.fetch(batches[turn > 0 ? turn - 1 : STAGES - 1], left - (STAGES - 1) * FRAMES);
        if (left >= FRAMES) {
#pragma unroll
            for (int i = 0; i < FRAMES; i++)
                own.run(batches[turn].bins[i]);
        } else {
#pragma unroll 1
            for (int i = 0; i < left; i++)
                own.run(batches[turn].bins[i]);
        }
        turn = turn + 1 < STAGES ? turn + 1 : 0;
    }
    for (int i = 0; own.has_bin && i < FFL_DENOISE_PLANES; i++)
        kept[i * input.plane] = own.state[i];
}

cudaError_t ffl_launch_denoise(const ffl_op *op, cudaStream_t stream)
{
    const ffl_denoise_op &own = op->denoise;
    const dim3 grid((unsigned)ffl_ceil_div(own.spectra.bins, WARP), (unsigned)own.spectra.channels);

    return with_precision(op, [&](auto zero) {
        using real = decltype(zero);
        const auto kernel = own.tracks_noise ? denoise<real, true> : denoise<real, false>;

        kernel<<<grid, WARP, 0, stream>>>(own);
    });
}
