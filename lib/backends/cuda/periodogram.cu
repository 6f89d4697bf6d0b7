/* SPDX-License-Identifier: LGPL-2.1-or-later */
/* Summed power spectra: in one kernel where the size allows, and otherwise around cuFFT. */
#include "backends/cuda/block_fft.cuh"
#include "backends/sums.h"

constexpr int LEAST_POINTS = 32;
constexpr int MOST_POINTS = 16384;
constexpr int WARP = 32;
constexpr int MOST_THREADS = 1024;

/*
 * The total of `value` over each team of `threads` neighbours, a power of two, for all of them.
 * Every thread of the block must call it, and pass a barrier before it calls it again.
 */
template <typename pair>
static __device__ __forceinline__ pair team_total(pair value, int threads)
{
    __shared__ pair of_warps[MOST_THREADS / WARP];

#pragma unroll
    for (int distance = min(threads, WARP) / 2; distance > 0; distance /= 2)
        value = value + pair{__shfl_xor_sync(~0U, value.x, distance),
                             __shfl_xor_sync(~0U, value.y, distance)};
    if (threads <= WARP)
        return value;
    if (threadIdx.x % WARP == 0)
        of_warps[threadIdx.x / WARP] = value;
    __syncthreads();

    const pair *team = of_warps + threadIdx.x / threads * (threads / WARP);
    pair total = team[0];
#pragma unroll
    for (int warp = 1; warp < threads / WARP; warp++)
        total = total + team[warp];
    return total;
}

/* Takes its own mean from each part. `first` is any one point, the same for all the threads. */
template <int N>
static __device__ __forceinline__ void detrend(float2 (&points)[RADIX], float2 first)
{
    float2 sum = points[0] - first;
    float2 coarse;
    float2 fine;

#pragma unroll
    for (int j = 1; j < RADIX; j++)
        sum = sum + (points[j] - first);
    sum = team_total(sum, fft_shape<N>::threads);
    ffl_split_mean(first.x, sum.x / N, &coarse.x, &fine.x);
    ffl_split_mean(first.y, sum.y / N, &coarse.y, &fine.y);
#pragma unroll
    for (int j = 0; j < RADIX; j++)
        points[j] = points[j] - coarse - fine;
}

/* Fills one part of the points with the segment at `offset`, and gives its first sample. */
template <int N>
static __device__ __forceinline__ float load_part(float2 (&points)[RADIX], float float2::*part,
                                                  const ring_row<float> &samples, int offset,
                                                  bool exists, int thread)
{
    constexpr int T = fft_shape<N>::threads;

    if (exists && (offset >= samples.until_wrap || offset + N <= samples.until_wrap)) {
        const float *from = &samples[offset];
#pragma unroll
        for (int j = 0; j < RADIX; j++)
            points[j].*part = __ldg(from + thread + j * T);
        return __ldg(from);
    }
#pragma unroll
    for (int j = 0; j < RADIX; j++)
        points[j].*part = exists ? samples[offset + thread + j * T] : 0;
    return exists ? samples[offset] : 0;
}

/* Writes the spectra of the first `count` segments in the points: one of IQ, or up to two real
 * ones. */
template <int N>
static __device__ __forceinline__ void store_spectra(const float2 (&points)[RADIX],
                                                     const block_item<N> &item, bool iq, int count,
                                                     float2 *to, int64_t stride)
{
    sync_fft<N>();
#pragma unroll
    for (int j = 0; j < RADIX; j++)
        item.cells[cell_of(bin_of<N>(item.thread, j))] = points[j];
    sync_fft<N>();
#pragma unroll 4
    for (int bin = item.thread; count > 0 && bin < (iq ? N : N / 2 + 1);
         bin += fft_shape<N>::threads) {
        const float2 z = item.cells[cell_of(bin)];
        const float2 mirror = item.cells[cell_of((N - bin) & (N - 1))];

        to[bin] = iq ? z : float2{0.5F * (z.x + mirror.x), 0.5F * (z.y - mirror.y)};
        if (!iq && count > 1)
            to[stride + bin] = {0.5F * (z.y + mirror.y), 0.5F * (mirror.x - z.x)};
    }
}

/*
 * N / 16 threads take one group of one channel, and keep its sums in registers. Two real segments
 * a and b go through one transform, as z = a + ib. Then |A[k]|^2 + |B[k]|^2 is the mean of
 * |Z[k]|^2 and |Z[N - k]|^2, so the two never need to be told apart.
 */
template <int N>
static __global__ void __launch_bounds__(fft_shape<N>::block_threads,
                                         fft_shape<N>::block_threads > THREADS ? 1 : 2)
    sum_powers(ffl_periodogram_op op, ffl_fused fused)
{
    const bool iq = fused.iq;
    constexpr int T = fft_shape<N>::threads;
    const unsigned channels = op.from.ring.rows >> iq;
    const int group = (int)op.group;
    const int hop = (int)op.hop;
    const int bins = (int)ffl_bin_count(N, iq);
    const block_item<N> item(channels, ((unsigned)op.segments + group - 1) / group, blockIdx.x);
    const int segments = min(group, (int)op.segments - (int)item.block * group);
    const ring_row<float> samples(op.from.ring, item.row << iq,
                                  op.position + (int64_t)item.block * group * hop);
    ring_row<float> partners = samples;
    float sums[RADIX] = {};

    partners.start += iq ? samples.capacity : 0;
    for (int segment = 0; segment < group; segment += iq ? 1 : 2) {
        const int partner = iq ? segment : segment + 1;
        float2 points[RADIX];
        const float2 first = {load_part<N>(points, &float2::x, samples, segment * hop,
                                           segment < segments, item.thread),
                              load_part<N>(points, &float2::y, partners, partner * hop,
                                           partner < segments, item.thread)};

        /* The last transform's cells must have been read, which a team's total also sees to. */
        if (op.detrends)
            detrend<N>(points, first);
        if (!op.detrends || T <= WARP)
            sync_fft<N>();
#pragma unroll
        for (int j = 0; j < RADIX; j++) {
            const float weight = __ldg((const float *)op.window + item.thread + j * T);
            points[j] = {points[j].x * weight, points[j].y * weight};
        }
        block_fft<N, false>(points, item.thread, item.cells, (const float2 *)fused.twiddles);
        if (op.spectra) {
            const int64_t row = ((int64_t)item.block * group + segment) * channels + item.row;

            store_spectra<N>(points, item, iq, item.exists ? segments - segment : 0,
                             (float2 *)op.spectra + row * bins, (int64_t)channels * bins);
            continue;
        }
#pragma unroll
        for (int j = 0; j < RADIX; j++)
            sums[j] = fmaf(points[j].x, points[j].x, fmaf(points[j].y, points[j].y, sums[j]));
    }
    if (op.spectra)
        return;

    float *sorted = (float *)item.cells;
    sync_fft<N>();
#pragma unroll
    for (int j = 0; j < RADIX; j++)
        sorted[cell_of(bin_of<N>(item.thread, j))] = sums[j];
    sync_fft<N>();

    float *powers = (float *)op.powers + ((int64_t)item.block * channels + item.row) * bins;
    for (int bin = item.thread; item.exists && bin < bins; bin += T)
        powers[bin] = iq ? sorted[cell_of(bin)]
                         : 0.5F * (sorted[cell_of(bin)] + sorted[cell_of((N - bin) & (N - 1))]);
}

cudaError_t ffl_prepare_fused_periodogram(int64_t points, int most_shared_bytes, bool *is_usable)
{
    cudaError_t error = cudaSuccess;

    with_points<LEAST_POINTS, MOST_POINTS>(points, [&](auto size) {
        constexpr int N = decltype(size)::value;
        constexpr int BYTES = fft_shape<N>::shared_bytes;

        *is_usable = BYTES + MOST_THREADS / WARP * (int)sizeof(float2) <= most_shared_bytes;
        if (*is_usable)
            error = allow_shared_memory(sum_powers<N>, BYTES);
    });
    return error;
}

cudaError_t ffl_launch_fused_periodogram(const ffl_op *op, const ffl_fused *fused,
                                         cudaStream_t stream)
{
    const ffl_periodogram_op &own = op->periodogram;
    const int64_t items = (own.from.ring.rows >> fused->iq) * ffl_ceil_div(own.segments, own.group);

    with_points<LEAST_POINTS, MOST_POINTS>(fused->points, [&](auto size) {
        constexpr int N = decltype(size)::value;
        using shape = fft_shape<N>;

        sum_powers<N><<<ffl_ceil_div(items, shape::per_block), shape::block_threads,
                        shape::shared_bytes, stream>>>(own, *fused);
    });
    return cudaGetLastError();
}

/* A thread block detrends and windows one segment, into the batch's scratch. */
template <typename real>
static __global__ void __launch_bounds__(MOST_THREADS)
    gather_segment(ffl_periodogram_op op, ffl_batch batch)
{
    const int size = (int)batch.size;
    const int64_t row = (batch.first_row + blockIdx.x % (unsigned)batch.rows) << batch.iq;
    const int64_t segment = batch.first_step + blockIdx.x / (unsigned)batch.rows;
    const ring_row<real> samples(op.from.ring, row, op.position + segment * op.hop);
    const auto sample = [&](int n) {
        return cplx<real>{samples[n], batch.iq ? (&samples[n])[samples.capacity] : 0};
    };
    cplx<real> coarse = {};
    cplx<real> fine = {};

    if (op.detrends) {
        const cplx<real> first = sample(0);
        double2 sum = {};

        for (int n = threadIdx.x; n < size; n += blockDim.x)
            sum = sum + double2{sample(n).x - first.x, sample(n).y - first.y};
        sum = team_total(sum, blockDim.x);
        ffl_split_mean(first.x, (real)(sum.x / size), &coarse.x, &fine.x);
        ffl_split_mean(first.y, (real)(sum.y / size), &coarse.y, &fine.y);
    }
    for (int n = threadIdx.x; n < size; n += blockDim.x) {
        const cplx<real> value = sample(n) - coarse - fine;
        const real weight = ((const real *)op.window)[n];
        const int64_t index = (int64_t)blockIdx.x * size + n;

        if (batch.iq)
            ((cplx<real> *)batch.scratch)[index] = {value.x * weight, value.y * weight};
        else
            ((real *)batch.scratch)[index] = value.x * weight;
    }
}

/* A thread adds one bin of the batch's segments of one group to what earlier batches left. */
template <typename real>
static __global__ void add_powers(ffl_periodogram_op op, ffl_batch batch, unsigned groups)
{
    const unsigned bins = ffl_bin_count(batch.size, batch.iq);
    const unsigned width = batch.rows * bins;
    const unsigned value = (unsigned)thread_index() % width;
    const unsigned within = (unsigned)thread_index() / width;

    if (within >= groups)
        return;

    const int64_t group = (unsigned)batch.first_step / (unsigned)op.group + within;
    const int64_t first = ffl_max(group * op.group, batch.first_step);
    const int64_t end = ffl_min((group + 1) * op.group, batch.first_step + batch.steps);
    const int64_t channels = op.from.ring.rows >> batch.iq;
    real &power = ((real *)op.powers)[(group * channels + batch.first_row) * bins + value];
    real sum = first > group * op.group ? power : 0;

    for (int64_t segment = first; segment < end; segment++) {
        const cplx<real> bin =
            ((const cplx<real> *)batch.scratch)[(segment - batch.first_step) * width + value];
        sum = fma(bin.x, bin.x, fma(bin.y, bin.y, sum));
    }
    power = sum;
}

cudaError_t ffl_launch_gather_segments(const ffl_op *op, const ffl_batch *batch,
                                       cudaStream_t stream)
{
    const unsigned threads = ffl_clamp(ffl_ceil_pow2(batch->size / RADIX), WARP, MOST_THREADS);

    return with_precision(op, [&](auto zero) {
        gather_segment<decltype(zero)>
            <<<batch->rows * batch->steps, threads, 0, stream>>>(op->periodogram, *batch);
    });
}

cudaError_t ffl_launch_add_powers(const ffl_op *op, const ffl_batch *batch, cudaStream_t stream)
{
    const ffl_periodogram_op &own = op->periodogram;
    const int64_t groups =
        ffl_ceil_div(batch->first_step + batch->steps, own.group) - batch->first_step / own.group;
    const unsigned grid = blocks_for(groups * batch->rows * ffl_bin_count(batch->size, batch->iq));

    return with_precision(op, [&](auto zero) {
        add_powers<decltype(zero)><<<grid, THREADS, 0, stream>>>(own, *batch, groups);
    });
}
