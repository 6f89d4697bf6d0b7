/* SPDX-License-Identifier: LGPL-2.1-or-later */
/* Segments of channels, the products of their spectra in pairs, and what is made of the means. */
#include "backends/cuda/device.cuh"
#include "backends/relations.h"
#include "backends/sums.h"

constexpr int WARP = 32;

/* A team is a warp, or a whole block of them. All its threads get the total. */
template <int TEAM>
static __device__ __forceinline__ double team_sum(double value)
{
#pragma unroll
    for (int distance = WARP / 2; distance > 0; distance /= 2)
        value += __shfl_xor_sync(~0U, value, distance);
    if constexpr (TEAM > WARP) {
        __shared__ double of_warps[TEAM / WARP];

        if (threadIdx.x % WARP == 0)
            of_warps[threadIdx.x / WARP] = value;
        __syncthreads();
        value = 0;
        for (const double each : of_warps)
            value += each;
    }
    return value;
}

/* A team has one segment, on the row that blockIdx.y says. */
template <typename real, int TEAM>
static __global__ void __launch_bounds__(THREADS) cut_segments(ffl_segments_op op)
{
    const int64_t index = thread_index() / TEAM;
    const int thread = threadIdx.x % TEAM;

    if (index >= op.segments)
        return;

    const int64_t start = ffl_spacing_start(op.spacing, op.first + index);
    const int64_t position = start - op.lead;
    const int length =
        (int)(op.length ? op.length : ffl_spacing_start(op.spacing, op.first + index + 1) - start);
    const int begin = (int)ffl_clamp(op.from.begin - position, 0, length);
    const int end = (int)ffl_clamp(op.from.end - position, begin, length);
    const ring_row<real> samples(op.from.ring, blockIdx.y, position + begin);
    real *to = (real *)op.to.data + blockIdx.y * op.to.capacity + index * op.size;
    real coarse = 0;
    real fine = 0;

    if (op.detrends) {
        const real first = samples[0];
        double sum = 0;

#pragma unroll 8
        for (int n = thread; n < length; n += TEAM)
            sum += __ldg(&samples[n]) - first;
        ffl_split_mean(first, (real)(team_sum<TEAM>(sum) / length), &coarse, &fine);
    }
#pragma unroll 8
    for (int n = thread; n < (int)op.size; n += TEAM)
        to[n] = n >= begin && n < end ? __ldg(&samples[n - begin]) - coarse - fine : 0;
}

cudaError_t ffl_launch_segments(const ffl_op *op, cudaStream_t stream)
{
    const ffl_segments_op &own = op->segments;
    const bool is_short = own.size <= 64 * WARP;
    const dim3 grid(blocks_for(own.segments * (is_short ? WARP : THREADS)), own.from.ring.rows);

    return with_precision(op, [&](auto zero) {
        using real = decltype(zero);

        (is_short ? cut_segments<real, WARP>
                  : cut_segments<real, THREADS>)<<<grid, THREADS, 0, stream>>>(own);
    });
}

constexpr int CROSS_WARPS = 4;

/*
 * A thread has one bin of R references times C channels, and keeps their sums in registers. A warp
 * has neighbouring bins, and the warps of a block share the channels. Blocks go through all the
 * pairs before they move on, so that the spectra come from the cache.
 */
template <typename real, int R, int C>
static __global__ void __launch_bounds__(CROSS_WARPS *WARP)
    cross(ffl_cross_op op, unsigned columns, unsigned tiles, unsigned strips)
{
    const ffl_pairs &pairs = op.pairs;
    const int bins = (int)op.bins;
    const int channels = (int)pairs.channels;
    const int references = (int)ffl_pairs_references(&pairs);
    const int first_channel = blockIdx.x % columns * C;
    const int first_reference =
        R == 1 ? 0 : (blockIdx.x % tiles / columns * blockDim.y + threadIdx.y) * R;
    const unsigned strip =
        R == 1 ? blockIdx.x / tiles * blockDim.y + threadIdx.y : blockIdx.x / tiles;
    const int bin = strip % strips * WARP + threadIdx.x;
    const int64_t group = strip / strips;
    const int segments = (int)ffl_min(op.group, op.segments - group * op.group);

    if (bin >= bins || segments <= 0 || first_reference >= references ||
        ffl_pair_is_mirrored(&pairs, first_reference, first_channel + C - 1))
        return;

    const int64_t stride = (int64_t)channels * bins;
    const auto *left = (const cplx<real> *)op.references + group * op.group * op.reference_stride +
                       (int64_t)first_reference * bins + bin;
    const auto *right = (const cplx<real> *)op.spectra + group * op.group * stride +
                        (int64_t)first_channel * bins + bin;
    cplx<real> sums[R][C] = {};
    real powers[C] = {};

#pragma unroll 2
    for (int segment = 0; segment < segments;
         segment++, left += op.reference_stride, right += stride) {
        cplx<real> a[R];

        /* Past the last reference or channel, that one stands in. */
#pragma unroll
        for (int r = 0; r < R; r++)
            a[r] = __ldg(left + min(r, references - 1 - first_reference) * bins);
#pragma unroll
        for (int c = 0; c < C; c++) {
            const cplx<real> b = __ldg(right + min(c, channels - 1 - first_channel) * bins);

#pragma unroll
            for (int r = 0; r < R; r++) {
                sums[r][c].x = fma(a[r].x, b.x, fma(a[r].y, b.y, sums[r][c].x));
                sums[r][c].y = fma(a[r].x, b.y, fma(-a[r].y, b.x, sums[r][c].y));
            }
            if (R == 1)
                powers[c] = fma(b.x, b.x, fma(b.y, b.y, powers[c]));
        }
    }

    auto *to = (cplx<real> *)op.products + group * ffl_pairs_slots(&pairs) * bins + bin;
#pragma unroll
    for (int i = 0; i < R * C; i++) {
        const int reference = first_reference + i / C;
        const int channel = first_channel + i % C;

        if (reference >= references || channel >= channels ||
            ffl_pair_is_mirrored(&pairs, reference, channel))
            continue;
        to[ffl_pair_slot(&pairs, reference, channel) * bins] = sums[i / C][i % C];
        if (R == 1 && pairs.has_powers)
            to[stride + (int64_t)channel * bins] = {powers[i % C], 0};
    }
}

/* With one reference, a block's warps have neighbouring strips of bins instead. */
template <typename real, int R, int C>
static void launch_cross(const ffl_cross_op &op, cudaStream_t stream)
{
    const int64_t rows = ffl_ceil_div(ffl_pairs_references(&op.pairs), R);
    const int64_t warps = R == 1 ? CROSS_WARPS : ffl_min(rows, CROSS_WARPS);
    const int64_t columns = ffl_ceil_div(op.pairs.channels, C);
    const int64_t tiles = columns * ffl_ceil_div(rows, warps);
    const int64_t strips = ffl_ceil_div(op.bins, WARP);
    const int64_t all_strips = strips * ffl_ceil_div(op.segments, op.group);

    cross<real, R, C>
        <<<tiles * ffl_ceil_div(all_strips, R == 1 ? warps : 1), dim3(WARP, warps), 0, stream>>>(
            op, columns, tiles, strips);
}

cudaError_t ffl_launch_cross(const ffl_op *op, cudaStream_t stream)
{
    return with_precision(op, [&](auto zero) {
        using real = decltype(zero);

        if (op->cross.pairs.reference == FFL_ALL_PAIRS)
            launch_cross<real, 4, 32 / sizeof(real)>(op->cross, stream);
        else
            launch_cross<real, 1, 4>(op->cross, stream);
    });
}

constexpr int RELATE_BINS = 8 * WARP;

/* A warp has some bins of one pair. */
template <typename real>
static __global__ void __launch_bounds__(THREADS) relate(ffl_relate_op op, int64_t pieces)
{
    const int64_t pair = thread_index() / WARP / pieces;
    const int64_t first = thread_index() / WARP % pieces * RELATE_BINS;

    if (pair >= ffl_relate_pairs(&op))
        return;

    const ffl_pair_places places = ffl_find_pair(&op, pair);
    for (int64_t bin = first + threadIdx.x % WARP; bin < ffl_min(first + RELATE_BINS, op.bins);
         bin += WARP)
        ffl_relate_bin(&op, &places, bin, (real *)op.to + pair * ffl_relate_width(&op));
}

cudaError_t ffl_launch_relate(const ffl_op *op, cudaStream_t stream)
{
    const int64_t pieces = ffl_ceil_div(op->relate.bins, RELATE_BINS);
    const unsigned grid = blocks_for(ffl_relate_pairs(&op->relate) * pieces * WARP);

    return with_precision(op, [&](auto zero) {
        relate<decltype(zero)><<<grid, THREADS, 0, stream>>>(op->relate, pieces);
    });
}
