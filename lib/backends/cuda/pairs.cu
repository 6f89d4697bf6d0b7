/* SPDX-License-Identifier: LGPL-2.1-or-later */
/* Segments of channels, the products of their spectra in pairs, and what is made of the means. */
#include "backends/cuda/device.cuh"
#include "backends/relations.h"

constexpr int WARP = 32;

constexpr int CUT_SAMPLES = 32 * WARP;

/* A warp has a piece of one segment, on the row that blockIdx.y says. */
template <typename real>
static __global__ void __launch_bounds__(THREADS) cut_segments(ffl_segments_op op, unsigned pieces)
{
    const int64_t index = (unsigned)(thread_index() / WARP) / pieces;
    const int first = (unsigned)(thread_index() / WARP) % pieces * CUT_SAMPLES;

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

#pragma unroll 8
    for (int n = first + threadIdx.x % WARP; n < min(first + CUT_SAMPLES, (int)op.size); n += WARP)
        to[n] = n >= begin && n < end ? __ldg(&samples[n - begin]) : 0;
}

cudaError_t ffl_launch_segments(const ffl_op *op, cudaStream_t stream)
{
    const ffl_segments_op &own = op->segments;
    const unsigned pieces = ffl_ceil_div(own.size, CUT_SAMPLES);
    const dim3 grid(blocks_for(own.segments * pieces * WARP), own.from.ring.rows);

    return with_precision(op, [&](auto zero) {
        cut_segments<decltype(zero)><<<grid, THREADS, 0, stream>>>(own, pieces);
    });
}

/* Adds conj(a) b. */
template <typename complex>
static __device__ __forceinline__ void add_product(complex &sum, complex a, complex b)
{
    sum.x = fma(a.x, b.x, fma(a.y, b.y, sum.x));
    sum.y = fma(a.x, b.y, fma(-a.y, b.x, sum.y));
}

/* One bin of one group. Past the last reference or channel, that one stands in. */
template <typename real>
struct cross_bin {
    const cplx<real> *references;
    const cplx<real> *channels;
    cplx<real> *products;
    int segments;

    __device__ cross_bin(const ffl_cross_op &op, int64_t group, int64_t bin, int64_t reference,
                         int64_t channel)
        : references((const cplx<real> *)op.references + group * op.group * op.reference_stride +
                     ffl_min(reference, ffl_pairs_references(&op.pairs) - 1) * op.bins + bin),
          channels(
              (const cplx<real> *)op.spectra +
              (group * op.group * op.pairs.channels + ffl_min(channel, op.pairs.channels - 1)) *
                  op.bins +
              bin),
          products((cplx<real> *)op.products + group * ffl_pairs_slots(&op.pairs) * op.bins + bin),
          segments((int)ffl_min(op.group, op.segments - group * op.group))
    {
    }

    /* Does nothing for a pair that has no slot. */
    __device__ void store(const ffl_cross_op &op, int reference, int channel, cplx<real> sum) const
    {
        if (reference < ffl_pairs_references(&op.pairs) && channel < op.pairs.channels &&
            !ffl_pair_is_mirrored(&op.pairs, reference, channel))
            products[ffl_pair_slot(&op.pairs, reference, channel) * op.bins] = sum;
    }
};

constexpr int FEW_CHANNELS = 4;

/* For few references. A thread has one bin of one of them, times FEW_CHANNELS. */
template <typename real>
static __global__ void __launch_bounds__(THREADS) cross_few(ffl_cross_op op)
{
    const int64_t group = thread_index() / op.bins;
    const int first = blockIdx.y * FEW_CHANNELS;
    const int count = min(FEW_CHANNELS, (int)op.pairs.channels - first);
    const cross_bin<real> own(op, group, thread_index() % op.bins, blockIdx.z, first);
    cplx<real> sums[FEW_CHANNELS] = {};
    real powers[FEW_CHANNELS] = {};

    if (own.segments <= 0 || ffl_pair_is_mirrored(&op.pairs, blockIdx.z, first + count - 1))
        return;
#pragma unroll 4
    for (int segment = 0; segment < own.segments; segment++) {
        const cplx<real> a = __ldg(own.references + segment * op.reference_stride);

#pragma unroll
        for (int c = 0; c < FEW_CHANNELS; c++) {
            const cplx<real> b =
                __ldg(own.channels + (segment * op.pairs.channels + min(c, count - 1)) * op.bins);

            add_product(sums[c], a, b);
            powers[c] = fma(b.x, b.x, fma(b.y, b.y, powers[c]));
        }
    }
#pragma unroll
    for (int c = 0; c < FEW_CHANNELS; c++) {
        own.store(op, blockIdx.z, first + c, sums[c]);
        if (op.pairs.has_powers && c < count)
            own.products[(op.pairs.channels + first + c) * op.bins] = {powers[c], 0};
    }
}

/*
 * For many references, a matrix product for each bin. A block has TILE_BINS of TILE references
 * times TILE channels, and a thread keeps one bin of R times C of them in registers. Some segments
 * at a time go through shared memory, while the next are on their way.
 */
constexpr int TILE = 32;
constexpr int TILE_BINS = THREADS / TILE;
constexpr int R = 4;
constexpr int C = 8;
/* A thread's references lie this far apart, so that a warp reads neighbours. */
constexpr int LANE_ROWS = WARP / TILE_BINS;

template <typename real>
struct cross_tile {
    static constexpr int segments = 16 / sizeof(real);

    cplx<real> references[segments][TILE][TILE_BINS];
    cplx<real> channels[segments][TILE][TILE_BINS];
};

template <typename real>
static __device__ __forceinline__ void multiply_tile(const cross_tile<real> &tile,
                                                     int first_reference, int first_channel,
                                                     int bin, cplx<real> (&sums)[R][C])
{
#pragma unroll
    for (int segment = 0; segment < tile.segments; segment++) {
        cplx<real> a[R];

#pragma unroll
        for (int r = 0; r < R; r++)
            a[r] = tile.references[segment][first_reference + r * LANE_ROWS][bin];
#pragma unroll
        for (int c = 0; c < C; c++) {
            const cplx<real> b = tile.channels[segment][first_channel + c][bin];

#pragma unroll
            for (int r = 0; r < R; r++)
                add_product(sums[r][c], a[r], b);
        }
    }
}

template <typename real>
static __global__ void __launch_bounds__(THREADS, sizeof(real) == 4 ? 2 : 1)
    cross_many(ffl_cross_op op, unsigned side, unsigned strips)
{
    constexpr int SEGMENTS = cross_tile<real>::segments;
    __shared__ cross_tile<real> tiles[2];
    const int top = blockIdx.x / side % side * TILE;
    const int left = blockIdx.x % side * TILE;
    const unsigned strip = blockIdx.x / side / side;

    if (ffl_pair_is_mirrored(&op.pairs, top, left))
        return;

    const int column = threadIdx.x % TILE_BINS;
    const int row = threadIdx.x / TILE_BINS;
    const int bin = strip % strips * TILE_BINS + column;
    const int warp = threadIdx.x / WARP;
    const int warp_reference = warp / (TILE / C) * R * LANE_ROWS;
    const int reference = warp_reference + row % LANE_ROWS;
    const int channel = warp % (TILE / C) * C;
    const bool has_work =
        top + warp_reference < op.pairs.channels && left + channel < op.pairs.channels &&
        !ffl_pair_is_mirrored(&op.pairs, top + warp_reference, left + channel + C - 1);
    cross_bin<real> own(op, strip / strips, min(bin, (int)op.bins - 1), top + row, left + row);
    cplx<real> sums[R][C] = {};

    for (int first = 0, turn = 0; first < own.segments + SEGMENTS; first += SEGMENTS, turn ^= 1) {
        cplx<real> a[SEGMENTS] = {};
        cplx<real> b[SEGMENTS] = {};

#pragma unroll
        for (int i = 0; i < SEGMENTS; i++) {
            if (first + i < own.segments) {
                a[i] = __ldg(own.references);
                b[i] = __ldg(own.channels);
            }
            own.references += op.reference_stride;
            own.channels += op.pairs.channels * op.bins;
        }
        if (first > 0 && has_work)
            multiply_tile(tiles[turn ^ 1], reference, channel, column, sums);
#pragma unroll
        for (int i = 0; i < SEGMENTS; i++) {
            tiles[turn].references[i][row][column] = a[i];
            tiles[turn].channels[i][row][column] = b[i];
        }
        __syncthreads();
    }
#pragma unroll
    for (int i = 0; i < R * C; i++) {
        if (bin < op.bins)
            own.store(op, top + reference + i / C * LANE_ROWS, left + channel + i % C,
                      sums[i / C][i % C]);
    }
}

cudaError_t ffl_launch_cross(const ffl_op *op, cudaStream_t stream)
{
    const ffl_cross_op &own = op->cross;
    const int64_t references = ffl_pairs_references(&own.pairs);
    const int64_t groups = ffl_ceil_div(own.segments, own.group);
    const unsigned side = ffl_ceil_div(own.pairs.channels, TILE);
    const unsigned strips = ffl_ceil_div(own.bins, TILE_BINS);
    const dim3 grid(blocks_for(groups * own.bins), ffl_ceil_div(own.pairs.channels, FEW_CHANNELS),
                    references);

    return with_precision(op, [&](auto zero) {
        using real = decltype(zero);

        if (references < TILE / 2)
            cross_few<real><<<grid, THREADS, 0, stream>>>(own);
        else
            cross_many<real>
                <<<groups * strips * side * side, THREADS, 0, stream>>>(own, side, strips);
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
