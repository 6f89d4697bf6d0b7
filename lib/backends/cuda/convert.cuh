/* SPDX-License-Identifier: LGPL-2.1-or-later */
/* Between interleaved samples and rings, through a tile that makes both sides coalesce. */
#ifndef FFL_CUDA_CONVERT_CUH
#define FFL_CUDA_CONVERT_CUH

#include "backends/cuda/device.cuh"
#include "backends/samples.h"

constexpr int TILE_VALUES_LOG2 = 11;
constexpr int TILE_VALUES = 1 << TILE_VALUES_LOG2;
constexpr int TILE_ROWS_LOG2 = 5;
constexpr int TILE_ROWS = 1 << TILE_ROWS_LOG2;
constexpr int TILE_CELLS = TILE_VALUES * 3 / 2;
constexpr int PER_THREAD = TILE_VALUES / THREADS;

struct tiling {
    int rows_log2; /* a tile's rows, rounded up to a power of two */
    int row_tiles;
    int64_t start; /* the operation's position, within the ring */
    unsigned tiles;
};

FFL_INLINE tiling tiling_of(const ffl_convert_op &op)
{
    int rows_log2 = 0;

    while (1 << rows_log2 < ffl_min(op.ring.rows, TILE_ROWS))
        rows_log2++;

    const int row_tiles = (int)((op.ring.rows - 1) >> rows_log2) + 1;
    return {rows_log2, row_tiles, ffl_modulo(op.position, op.ring.capacity),
            (unsigned)(row_tiles * (((op.frames - 1) >> (TILE_VALUES_LOG2 - rows_log2)) + 1))};
}

/* Where a thread's value lies, in the order of the samples or in that of the ring. */
struct place {
    int frame;
    int row;
};

/* WHOLE promises a full tile of TILE_ROWS that does not wrap, whose indexing folds to constants. */
template <bool WHOLE>
struct tile {
    int rows_log2;
    int frames_log2;
    int first_row;
    int64_t first_frame;
    int rows;
    int frames;

    __device__ tile(const ffl_convert_op &op, const tiling &shape, unsigned number)
        : rows_log2(WHOLE ? TILE_ROWS_LOG2 : shape.rows_log2),
          frames_log2(TILE_VALUES_LOG2 - rows_log2),
          first_row((int)(number % shape.row_tiles) << rows_log2),
          first_frame((int64_t)(number / shape.row_tiles) << frames_log2),
          rows(min((int)op.ring.rows - first_row, 1 << rows_log2)),
          frames((int)ffl_min(op.frames - first_frame, 1 << frames_log2))
    {
    }

    __device__ place by_frame(int turn) const
    {
        return {turn * (THREADS >> rows_log2) + (int)(threadIdx.x >> rows_log2),
                (int)threadIdx.x & ((1 << rows_log2) - 1)};
    }

    __device__ place by_row(int turn) const
    {
        const int mask = (1 << frames_log2) - 1;
        return {(turn * THREADS & mask) + ((int)threadIdx.x & mask),
                (turn * THREADS >> frames_log2) + (int)(threadIdx.x >> frames_log2)};
    }

    __device__ bool holds(place at) const
    {
        return WHOLE || (at.frame < frames && at.row < rows);
    }

    __device__ bool is_whole(const ffl_convert_op &op, const tiling &shape) const
    {
        const int64_t index = shape.start + first_frame;
        return rows == TILE_ROWS && frames == TILE_VALUES / TILE_ROWS &&
               (index >= op.ring.capacity || index + frames <= op.ring.capacity);
    }

    /* An odd stride keeps a row's values in different banks. */
    __device__ int cell(place at) const
    {
        return at.frame * ((1 << rows_log2) | 1) + at.row;
    }

    __device__ int64_t sample(const ffl_convert_op &op, place at) const
    {
        return first_frame * op.ring.rows + (at.frame * (int)op.ring.rows + first_row + at.row);
    }

    template <typename real>
    __device__ real &in_ring(const ffl_convert_op &op, const tiling &shape, place at) const
    {
        const int64_t index = shape.start + first_frame + at.frame;
        const bool wraps = (WHOLE ? shape.start + first_frame : index) >= op.ring.capacity;
        return ((real *)op.ring.data)[(first_row + at.row - wraps) * op.ring.capacity + index];
    }
};

static __device__ void add_to_counter(uint64_t *counter, int count)
{
    if (!__any_sync(~0U, count))
        return;
    for (int distance = 16; distance > 0; distance /= 2)
        count += __shfl_down_sync(~0U, count, distance);
    if (threadIdx.x % 32 == 0)
        atomicAdd((unsigned long long *)counter, (unsigned long long)count);
}

template <typename real>
static __device__ void raise_peak(uint64_t *peak_bits, real peak)
{
    for (int distance = 16; distance > 0; distance /= 2)
        peak = fmax(peak, __shfl_down_sync(~0U, peak, distance));
    if (threadIdx.x % 32 == 0 && ffl_peak_bits(peak) > *peak_bits)
        atomicMax((unsigned long long *)peak_bits, (unsigned long long)ffl_peak_bits(peak));
}

/* FORMAT is the operation's, or FFTFLOW_FORMAT_DEFAULT where the kernel serves any. */
template <typename real, fftflow_format FORMAT, bool WHOLE = false>
static __device__ __forceinline__ void unpack_tile(const ffl_convert_op &op, const tiling &shape,
                                                   unsigned number, real *cells)
{
    const tile<WHOLE> own(op, shape, number);
    real values[PER_THREAD] = {};
    int non_finite = 0;

#pragma unroll
    for (int turn = 0; turn < PER_THREAD; turn++) {
        if (own.holds(own.by_frame(turn)))
            ffl_load_sample(op.samples, FORMAT ? FORMAT : op.format,
                            own.sample(op, own.by_frame(turn)), &values[turn]);
    }
#pragma unroll
    for (int turn = 0; turn < PER_THREAD; turn++) {
        non_finite += !isfinite(values[turn]);
        cells[own.cell(own.by_frame(turn))] = isfinite(values[turn]) ? values[turn] : 0;
    }
    __syncthreads();
#pragma unroll
    for (int turn = 0; turn < PER_THREAD; turn++) {
        if (own.holds(own.by_row(turn)))
            own.template in_ring<real>(op, shape, own.by_row(turn)) =
                cells[own.cell(own.by_row(turn))];
    }
    add_to_counter(&op.counters->non_finite, non_finite);
}

template <typename real, fftflow_format FORMAT, bool WHOLE = false>
static __device__ __forceinline__ void pack_tile(const ffl_convert_op &op, const tiling &shape,
                                                 unsigned number, real *cells)
{
    const tile<WHOLE> own(op, shape, number);
    real values[PER_THREAD] = {};
    real peak = 0;
    int clipped = 0;

#pragma unroll
    for (int turn = 0; turn < PER_THREAD; turn++) {
        if (own.holds(own.by_row(turn)))
            values[turn] = own.template in_ring<real>(op, shape, own.by_row(turn));
    }
#pragma unroll
    for (int turn = 0; turn < PER_THREAD; turn++) {
        peak = fmax(peak, fabs(values[turn]));
        cells[own.cell(own.by_row(turn))] = values[turn];
    }
    __syncthreads();
#pragma unroll
    for (int turn = 0; turn < PER_THREAD; turn++) {
        const place at = own.by_frame(turn);
        const int64_t index = own.sample(op, at);
        const bool dithers = !FORMAT && op.dither;

        if (own.holds(at))
            clipped += ffl_store_sample(
                op.samples, FORMAT ? FORMAT : op.format, index, cells[own.cell(at)],
                dithers ? ffl_dither(op.position * op.ring.rows + index) : 0);
    }
    add_to_counter(&op.counters->clipped, clipped);
    raise_peak(&op.counters->peak_bits, peak);
}

/* The counters change by atomics, which pass the first cache by. */
static __device__ __forceinline__ void publish_counters(const ffl_publish_op &op)
{
    const volatile ffl_counters *from = op.from;

    *op.to = {from->clipped, from->non_finite, from->peak_bits, from->tallied, from->floored};
}

#endif
