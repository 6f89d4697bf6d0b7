/* SPDX-License-Identifier: LGPL-2.1-or-later */
/* Segments of channels, the products of their spectra in pairs, and what is made of the means. */
#include <cuda_pipeline_primitives.h>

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
/* A thread's pairs are spread over the tile, so that all threads skip the same mirrored ones. */
constexpr int R_STEP = TILE / R;
constexpr int C_STEP = TILE / C;

/* Some segments. ON_DIAGONAL, the references are the channels, and so twice as many fit. */
template <typename real, bool ON_DIAGONAL>
struct cross_tile {
    static constexpr int sides = ON_DIAGONAL ? 1 : 2;
    static constexpr int segments = 32 / sizeof(real) / sides;

    cplx<real> values[segments][sides][TILE][TILE_BINS]; /* the channels, and any references */
};

template <bool ON_DIAGONAL>
static __device__ __forceinline__ bool is_needed(int r, int c)
{
    return !ON_DIAGONAL || (c + 1) * C_STEP > r * R_STEP;
}

template <typename real, bool ON_DIAGONAL>
static __device__ __forceinline__ void multiply_tile(const cross_tile<real, ON_DIAGONAL> &tile,
                                                     int first_reference, int first_channel,
                                                     int bin, cplx<real> (&sums)[R][C])
{
#pragma unroll
    for (int segment = 0; segment < tile.segments; segment++) {
        cplx<real> a[R];

#pragma unroll
        for (int r = 0; r < R; r++)
            a[r] = tile.values[segment][tile.sides - 1][first_reference + r * R_STEP][bin];
#pragma unroll
        for (int c = 0; c < C; c++) {
            const cplx<real> b = tile.values[segment][0][first_channel + c * C_STEP][bin];

#pragma unroll
            for (int r = 0; r < R; r++) {
                if (is_needed<ON_DIAGONAL>(r, c))
                    add_product(sums[r][c], a[r], b);
            }
        }
    }
}

template <typename real, bool ON_DIAGONAL>
static __device__ __forceinline__ void store_tile(const ffl_cross_op &op, cplx<real> *products,
                                                  int first_reference, int first_channel,
                                                  const cplx<real> (&sums)[R][C])
{
    const int channels = (int)op.pairs.channels;

#pragma unroll
    for (int r = 0; r < R; r++) {
        const int reference = first_reference + r * R_STEP;
        cplx<real> *to = products + ffl_pair_slot(&op.pairs, reference, first_channel) * op.bins;

#pragma unroll
        for (int c = 0; c < C; c++, to += C_STEP * op.bins) {
            const int channel = first_channel + c * C_STEP;

            if (is_needed<ON_DIAGONAL>(r, c) && max(reference, channel) < channels &&
                (!ON_DIAGONAL || channel >= reference))
                *to = sums[r][c];
        }
    }
}

template <typename real, bool ON_DIAGONAL>
static __device__ __forceinline__ void
cross_in_tile(const ffl_cross_op &op, cross_tile<real, ON_DIAGONAL> (&tiles)[2], int top, int left,
              unsigned group, int first_bin)
{
    constexpr int SEGMENTS = cross_tile<real, ON_DIAGONAL>::segments;
    const int column = threadIdx.x % TILE_BINS;
    const int row = threadIdx.x / TILE_BINS;
    cross_bin<real> own(op, group, min(first_bin + column, (int)op.bins - 1), top + row,
                        left + row);
    cplx<real> sums[R][C] = {};
    const auto fetch_segment = [&](cross_tile<real, ON_DIAGONAL> &tile, int i) {
        if (!ON_DIAGONAL)
            __pipeline_memcpy_async(&tile.values[i][tile.sides - 1][row][column], own.references,
                                    sizeof(cplx<real>));
        __pipeline_memcpy_async(&tile.values[i][0][row][column], own.channels, sizeof(cplx<real>));
        own.references += op.reference_stride;
        own.channels += op.pairs.channels * op.bins;
    };
    const auto fetch = [&](cross_tile<real, ON_DIAGONAL> &tile, int first) {
        if (first + SEGMENTS <= own.segments) {
#pragma unroll
            for (int i = 0; i < SEGMENTS; i++)
                fetch_segment(tile, i);
        } else {
#pragma unroll 1
            for (int i = 0; i < SEGMENTS && first < own.segments; i++) {
                if (first + i < own.segments)
                    fetch_segment(tile, i);
                else
                    tile.values[i][0][row][column] =
                        tile.values[i][tile.sides - 1][row][column] = {};
            }
        }
        __pipeline_commit();
    };
    /* Shared memory serves a warp in one turn where each thread reads what a close one does. */
    const int warp = threadIdx.x / WARP;
    const int reference = warp % (R_STEP / 2) * 2 + threadIdx.x % 2;
    const int channel = warp / (R_STEP / 2) * 2 + threadIdx.x / 2 % 2;
    const int bin = threadIdx.x % WARP / 4;

    fetch(tiles[0], 0);
    for (int first = 0, turn = 0; first < own.segments; first += SEGMENTS, turn ^= 1) {
        __pipeline_wait_prior(0);
        __syncthreads();
        fetch(tiles[turn ^ 1], first + SEGMENTS);
        multiply_tile(tiles[turn], reference, channel, bin, sums);
    }
    if (first_bin + bin < op.bins)
        store_tile<real, ON_DIAGONAL>(op,
                                      cross_bin<real>(op, group, first_bin + bin, 0, 0).products,
                                      top + reference, left + channel, sums);
}

template <typename real>
static __global__ void __launch_bounds__(THREADS, sizeof(real) == 4 ? 2 : 1)
    cross_many(ffl_cross_op op, unsigned side, unsigned strips)
{
    __shared__ union {
        cross_tile<real, true> on_diagonal[2];
        cross_tile<real, false> others[2];
    } tiles;
    const int top = blockIdx.x / side % side * TILE;
    const int left = blockIdx.x % side * TILE;
    const unsigned strip = blockIdx.x / side / side;
    const int first_bin = strip % strips * TILE_BINS;

    if (op.pairs.is_hermitian && top == left)
        cross_in_tile(op, tiles.on_diagonal, top, left, strip / strips, first_bin);
    else if (!ffl_pair_is_mirrored(&op.pairs, top, left))
        cross_in_tile(op, tiles.others, top, left, strip / strips, first_bin);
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
