/* SPDX-License-Identifier: LGPL-2.1-or-later */
/*
 * Means over time. A thread block has some neighbouring values of one row, along x. Its lanes,
 * along y, take that row's frames in turn, and then add up their sums in a tree.
 */
#include "backends/cuda/device.cuh"
#include "backends/sums.h"

constexpr int MOST_THREADS = 1024;
/* Floats that fill one sector of memory. */
constexpr int LEAST_COLUMNS = 8;
constexpr int LEAST_FRAMES_A_LANE = 8;

template <typename real>
static __device__ double term_at(const ffl_average_op &op, int64_t index, int64_t bin)
{
    real power;

    if (op.is_complex) {
        const cplx<real> value = ((const cplx<real> *)op.from)[index];
        power = value.x * value.x + value.y * value.y;
    } else {
        power = ((const real *)op.from)[index];
    }
    return op.sums_db ? ffl_floored_decibels(&op, bin, power) : power;
}

/* Leaves the total of all lanes with lane 0. Every thread of the block must call it. */
static __device__ void add_lanes(double &high, double &low)
{
    __shared__ double2 sums[MOST_THREADS];
    double2 *own = sums + threadIdx.y * blockDim.x + threadIdx.x;

    for (unsigned lanes = blockDim.y / 2; lanes > 0; lanes /= 2) {
        if (threadIdx.y >= lanes && threadIdx.y < 2 * lanes)
            *own = {high, low};
        __syncthreads();
        if (threadIdx.y < lanes) {
            low += own[lanes * blockDim.x].y;
            ffl_add_compensated(&high, &low, own[lanes * blockDim.x].x);
        }
    }
}

template <typename real>
static __global__ void __launch_bounds__(MOST_THREADS)
    average(ffl_average_op op, unsigned blocks_a_row, unsigned whole_rows)
{
    const int64_t width = op.channels * op.bins;
    const int64_t row = blockIdx.x / blocks_a_row;
    const int64_t value = (int64_t)(blockIdx.x % blocks_a_row) * blockDim.x + threadIdx.x;
    /* The division is much of a short row's work, and only doubling needs it. */
    const int64_t bin = op.doubled_end > 0 ? value % op.bins : 0;
    const int64_t end = value < width ? ffl_average_row_start(&op, row + 1) : 0;
    const bool leads = value < width && threadIdx.y == 0;
    const bool carries = leads && row == 0 && op.carried_frames > 0;
    double high = carries ? op.carried[value] : 0;
    double low = carries ? op.carried[width + value] : 0;

#pragma unroll 8
    for (int64_t frame = ffl_average_row_start(&op, row) + threadIdx.y; frame < end;
         frame += blockDim.y)
        ffl_add_compensated(&high, &low, term_at<real>(op, frame * width + value, bin));
    add_lanes(high, low);
    if (leads && row < whole_rows) {
        ((real *)op.to)[row * width + value] = (real)ffl_average_result(&op, bin, high, low);
    } else if (leads) {
        op.kept[value] = high;
        op.kept[width + value] = low;
    }
}

cudaError_t ffl_launch_average(const ffl_op *op, cudaStream_t stream)
{
    const ffl_average_op &own = op->average;
    const int64_t width = own.channels * own.bins;
    const int64_t frames = ffl_min(own.frames, own.row_frames);
    const int64_t lanes =
        ffl_min(ffl_ceil_pow2(frames / LEAST_FRAMES_A_LANE), MOST_THREADS / LEAST_COLUMNS);
    const int64_t columns =
        ffl_min(ffl_max(THREADS / lanes, LEAST_COLUMNS), ffl_max(32, ffl_ceil_pow2(width)));
    const unsigned blocks_a_row = ffl_ceil_div(width, columns);
    const unsigned grid = ffl_average_rows(&own) * blocks_a_row;

    return with_precision(op, [&](auto zero) {
        average<decltype(zero)><<<grid, dim3(columns, lanes), 0, stream>>>(
            own, blocks_a_row, ffl_average_whole_rows(&own));
    });
}
