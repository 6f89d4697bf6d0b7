/* SPDX-License-Identifier: LGPL-2.1-or-later */
/* Features and arithmetic. */
#include "backends/cuda/device.cuh"

#include "backends/bins.h"

/* A warp takes a row, or of a long row every so many values, so that no thread divides for each. */
constexpr int WARP = 32;
constexpr int ROWS_IN_BLOCK = THREADS / WARP;
constexpr int VALUES_IN_THREAD = 8;

static dim3 row_grid(const ffl_spectra &spectra, int64_t width)
{
    return dim3((unsigned)ffl_ceil_div(spectra.frames * spectra.channels, ROWS_IN_BLOCK),
                (unsigned)ffl_clamp(width / (WARP * VALUES_IN_THREAD), 1, UINT16_MAX));
}

static __device__ __forceinline__ int64_t own_row()
{
    return (int64_t)blockIdx.x * blockDim.y + threadIdx.y;
}

static __device__ __forceinline__ int first_column()
{
    return blockIdx.y * WARP + threadIdx.x;
}

template <typename real, fftflow_values values>
static __global__ void features(ffl_features_op op, int width)
{
    const int64_t row = own_row();

    if (row >= op.spectra.frames * op.spectra.channels)
        return;

    const real *from = (const real *)op.spectra.from + 2 * row * op.spectra.bins;
    real *to = (real *)op.spectra.to + row * width;
    for (int i = first_column(); i < width; i += gridDim.y * WARP)
        to[i] = op.band_count ? ffl_band_feature(values, from, op.bands[i],
                                                 (const real *)op.weights, (real)op.floor_db)
                              : ffl_bin_feature(values, from, i, (real)op.floor_db);
}

/* Bands of many bins get a warp each. The grid is rows by bands. */
template <typename real>
static __global__ void wide_bands(ffl_features_op op)
{
    const int64_t row = own_row();
    const bool gives_db = op.values == FFTFLOW_VALUES_DB;

    if (row >= op.spectra.frames * op.spectra.channels)
        return;

    const ffl_band band = op.bands[gridDim.y - 1 - blockIdx.y];
    const cplx<real> *bins =
        (const cplx<real> *)op.spectra.from + row * op.spectra.bins + band.first_bin;
    const real *weights = (const real *)op.weights + band.first_weight;
    double sum = 0;

#pragma unroll 4
    for (int i = threadIdx.x; i < band.bins; i += WARP) {
        const cplx<real> bin = bins[i];
        sum += weights[i] *
               ffl_bin_feature(gives_db ? FFTFLOW_VALUES_POWER : op.values, &bin.x, 0, (real)0);
    }
    for (int distance = WARP / 2; distance > 0; distance /= 2)
        sum += __shfl_xor_sync(~0U, sum, distance);
    if (threadIdx.x == 0)
        ((real *)op.spectra.to)[(row + 1) * op.band_count - 1 - blockIdx.y] =
            gives_db ? ffl_decibels((real)sum, true, (real)op.floor_db) : (real)sum;
}

cudaError_t ffl_launch_features(const ffl_op *op, cudaStream_t stream)
{
    const ffl_features_op &own = op->features;
    const int width = (int)(own.band_count ? own.band_count : own.spectra.bins);

    return with_precision(op, [&](auto zero) {
        using real = decltype(zero);
        auto kernel = features<real, FFTFLOW_VALUES_DB>;

        if (own.band_count > 0 && own.band_count <= UINT16_MAX &&
            own.spectra.bins >= WARP * own.band_count) {
            const dim3 grid(row_grid(own.spectra, width).x, own.band_count);
            wide_bands<real><<<grid, dim3(WARP, ROWS_IN_BLOCK), 0, stream>>>(own);
            return;
        }
        if (own.values == FFTFLOW_VALUES_MAGNITUDE)
            kernel = features<real, FFTFLOW_VALUES_MAGNITUDE>;
        else if (own.values == FFTFLOW_VALUES_POWER)
            kernel = features<real, FFTFLOW_VALUES_POWER>;
        kernel<<<row_grid(own.spectra, width), dim3(WARP, ROWS_IN_BLOCK), 0, stream>>>(own, width);
    });
}

/* One block, with a thread for each sample. */
template <typename real>
static __global__ void __launch_bounds__(FFL_TALLY_SAMPLES) tally(ffl_tally_op op)
{
    const int floored = __syncthreads_count(
        ((const real *)op.levels)[ffl_tally_index(&op, threadIdx.x)] <= (real)op.floor_db);

    if (threadIdx.x == 0) {
        op.counters->tallied += blockDim.x;
        op.counters->floored += floored;
    }
}

cudaError_t ffl_launch_tally(const ffl_op *op, cudaStream_t stream)
{
    const unsigned samples = ffl_min(op->tally.count, FFL_TALLY_SAMPLES);

    return with_precision(
        op, [&](auto zero) { tally<decltype(zero)><<<1, samples, 0, stream>>>(op->tally); });
}

/* A mask only multiplies, and gets a kernel with none of the registers that the rest need. */
template <typename real, bool only_multiplies>
static __global__ void arithmetic(ffl_math_op op)
{
    const int64_t row = own_row();
    const int bins = (int)op.spectra.bins;

    if (row >= op.spectra.frames * op.spectra.channels)
        return;

    const real *__restrict__ from = (const real *)op.spectra.from + 2 * row * bins;
    const real *__restrict__ with =
        op.operand.values ? (const real *)op.operand.values + 2 * ffl_operand_row(&op, row) * bins
                          : nullptr;
    real *__restrict__ to = (real *)op.spectra.to + 2 * row * bins;
    const FFL_COMPLEX constant = ffl_complex((real)op.constant[0], (real)op.constant[1]);
    for (int i = first_column(); i < bins; i += gridDim.y * WARP)
        ffl_store_bin(to, i,
                      ffl_calculate(only_multiplies ? FFL_MULTIPLY : op.operation,
                                    ffl_load_bin(from, i), with ? ffl_load_bin(with, i) : constant,
                                    (real)op.floor));
}

cudaError_t ffl_launch_math(const ffl_op *op, cudaStream_t stream)
{
    const ffl_math_op &own = op->math;
    const dim3 grid = row_grid(own.spectra, own.spectra.bins);

    return with_precision(op, [&](auto zero) {
        using real = decltype(zero);
        auto kernel = arithmetic<real, false>;

        if (own.operation == FFL_MULTIPLY)
            kernel = arithmetic<real, true>;
        kernel<<<grid, dim3(WARP, ROWS_IN_BLOCK), 0, stream>>>(own);
    });
}
