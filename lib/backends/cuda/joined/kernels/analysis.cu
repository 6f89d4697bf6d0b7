/* SPDX-License-Identifier: LGPL-2.1-or-later */
/*
 * The STFT, to what GIVES says, in BANDS or else in bins. If it DETRENDS, each frame loses its
 * mean. With COLUMNS it leaves the transforms of the columns in `scratch`, for combine.cu.
 */
#include "detrend.cuh"

constexpr int VALUES_A_BIN = GIVES == FFL_GIVE_SPECTRA ? 2 : 1;
constexpr int ROW_VALUES = BANDS > 0 ? BANDS : BINS *VALUES_A_BIN;

/* Calls `work(transform, i)` for each i below COUNT, so that warps have long runs of them. */
template <int COUNT, typename function>
INLINE void share_tile(function work)
{
    if constexpr (LANES >= 32) {
        const lane own(false);
        own.share<COUNT>([&](int, int i) { work(own.transform, i); });
    } else {
#pragma unroll
        for (int first = 0; first < TILE * COUNT; first += THREADS) {
            const unsigned i = first + threadIdx.x;

            if (first + THREADS <= TILE * COUNT || i < TILE * COUNT)
                work(i / COUNT, i % COUNT);
        }
    }
}

/* Of a power, or with a `factor` of 2 of a magnitude. */
INLINE real decibels(real value, real factor, real floor)
{
    constexpr real SMALLEST =
        sizeof(real) == 4 ? (real)1.175494351e-38F : (real)2.2250738585072014e-308;
    const real level = factor * (real)4.3429448190325183 * log(fmin(value, LARGEST));

    return value >= SMALLEST && level > floor ? level : floor;
}

/* What a band sums. */
INLINE real level_of(complex bin)
{
    return GIVES == FFL_GIVE_MAGNITUDE ? hypot(bin.x, bin.y) : bin.x * bin.x + bin.y * bin.y;
}

/* The results of the tile. */
struct rows {
    const ffl_kernel_arguments &arguments;
    real *first;
    int channels;
    int steps;
    meter levels;

    __forceinline__ explicit rows(const ffl_kernel_arguments &arguments)
        : arguments(arguments),
          first((real *)arguments.spectra +
                (item(0).number * arguments.row_stride + item(0).channel) * ROW_VALUES),
          channels(arguments.channels - item(0).channel), steps(arguments.steps - item(0).number)
    {
        levels.look_up(arguments.counters);
    }

    __forceinline__ bool has(unsigned transform) const
    {
        return (int)(transform % TILE_CHANNELS) < channels &&
               (int)(transform / TILE_CHANNELS) < steps;
    }

    __forceinline__ real *operator[](unsigned transform) const
    {
        return first + (transform / TILE_CHANNELS * (unsigned)arguments.row_stride +
                        transform % TILE_CHANNELS) *
                           ROW_VALUES;
    }

    __forceinline__ void put(int transform, int index, real value)
    {
        if (!has(transform))
            return;
        (*this)[transform][index] = value;
        levels.add(value);
    }

    /* With bands, a bin's level waits in the real part of its cell. */
    __forceinline__ void put_bin(int transform, int k, complex bin)
    {
        if (BANDS > 0) {
            shared_cells[transform * PITCH + k].x = level_of(bin);
        } else if (GIVES == FFL_GIVE_DB) {
            put(transform, k, decibels(hypot(bin.x, bin.y), 2, (real)arguments.floor_db));
        } else if (GIVES != FFL_GIVE_SPECTRA) {
            put(transform, k, level_of(bin));
        } else if (has(transform)) {
            ((complex *)(*this)[transform])[k] = bin;
            levels.add(bin);
        }
    }

    /* Every thread of the block must call it. */
    __forceinline__ void finish()
    {
        if (!arguments.packs)
            return;
        levels.report(arguments.counters);
        if (!__syncthreads_or(levels.has_overflowed()))
            return;
        for (int i = threadIdx.x; i < TILE * ROW_VALUES; i += THREADS) {
            if (has(i / ROW_VALUES))
                saturate((*this)[i / ROW_VALUES] + i % ROW_VALUES, arguments.counters);
        }
    }
};

/* The threads that share a band, so that each sums about BAND_SHARE bins of a usual one. */
constexpr int band_lanes(int lanes = 1)
{
    return 2 * lanes <= 32 && 2 * lanes <= THREADS && 2 * BINS > BAND_SHARE * BANDS * lanes
               ? band_lanes(2 * lanes)
               : lanes;
}

/* Leaves each sum in an imaginary part. A warp's bands are neighbours, and about as wide. */
INLINE void sum_bands(const ffl_kernel_arguments &arguments)
{
    constexpr int WIDTH = band_lanes();
    constexpr int SUMS = BANDS * TILE;
    const int part = threadIdx.x % WIDTH;
    /* Those of a short warp may be too few for a band. */
    const int own = threadIdx.x < THREADS / WIDTH * WIDTH ? threadIdx.x / WIDTH : SUMS;

#pragma unroll 1
    for (int first = 0; first < SUMS; first += THREADS / WIDTH) {
        const int index = first + own;
        const ffl_kernel_band *band = arguments.bands + min(index, SUMS - 1) / TILE;
        complex *cells = shared_cells + index % TILE * PITCH;
        const real *weights = (const real *)arguments.weights + __ldg(&band->first_weight);
        const complex *levels = cells + __ldg(&band->first_bin);
        const int bins = index < SUMS ? __ldg(&band->bins) : 0;
        real sum = 0;

#pragma unroll 4
        for (int i = part; i < bins; i += WIDTH)
            sum += __ldg(weights + i) * levels[i].x;
#pragma unroll
        for (int distance = WIDTH / 2; distance > 0; distance /= 2)
            sum += __shfl_xor_sync(~0U, sum, distance);
        if (part == 0 && index < SUMS)
            cells[index / TILE].y = sum;
    }
}

/* A real signal's bins k and POINTS - k, from those of its points. */
INLINE void put_pair(rows &results, int transform, int k, complex bin, complex mirror)
{
    mirror = conjugate(mirror);
    untangle(bin, mirror, read_only((const complex *)results.arguments.twists + k));
    results.put_bin(transform, POINTS - k, conjugate(mirror) * (real)0.5);
    results.put_bin(transform, k, bin * (real)0.5);
}

INLINE void put_by_trading(complex (&held)[HELD], rows &results)
{
    const lane own = last_pass::own();

    if (BANDS > 0)
        sync_lanes();
#pragma unroll
    for (int m = 0; m < BINS_A_LANE / 2; m++)
        put_pair(results, own.transform, own.index + m * LANES, own_bin(held, m),
                 fetch_mirror(held, m));
    if (own.index == 0)
        results.put_bin(own.transform, POINTS / 2, conjugate(own_bin(held, BINS_A_LANE / 2)));
}

INLINE void put_bins(complex (&held)[HELD], rows &results)
{
    if constexpr (TRADES_MIRRORS && (BANDS > 0 || LANES >= 16)) {
        put_by_trading(held, results);
        return;
    }
    if (PACKING != FFL_PACK_NEIGHBOURS && BANDS == 0 && LANES >= 16) {
        each_point<last_pass>(held, [&](complex &bin, int n) {
            const int k = last_pass::own().index + n;

            if (k < BINS)
                results.put_bin(last_pass::own().transform, k, bin);
        });
        return;
    }
    sort_bins(held);
    __syncthreads();
    share_tile<PACKING == FFL_PACK_NEIGHBOURS ? PAIRS : BINS>([&](int transform, int k) {
        const complex *cells = shared_cells + transform * PITCH;

        if (PACKING != FFL_PACK_NEIGHBOURS)
            results.put_bin(transform, k, cells[k]);
        else
            put_pair(results, transform, k, cells[k], cells[k > 0 ? POINTS - k : 0]);
        if (PACKING == FFL_PACK_NEIGHBOURS && POINTS % 2 == 0 && k == 0)
            results.put_bin(transform, POINTS / 2, conjugate(cells[POINTS / 2]));
    });
}

extern "C" __global__ void __launch_bounds__(THREADS, LEAST_BLOCKS)
    kernel(const __grid_constant__ ffl_kernel_arguments arguments)
{
    const item outer(first_pass::own().transform);
    const unsigned number = outer.number;
    complex held[HELD] = {};

    if constexpr (DETRENDS)
        load_detrended(held, arguments, outer);
    else if (outer.channel < arguments.channels && outer.number < arguments.steps * COLUMNS)
        load_frame(held, arguments, outer.channel, number / COLUMNS, number % COLUMNS, true);
    fft<UNTWISTED>(held, {(const complex *)arguments.twiddles});
    if constexpr (COLUMNS > 1) {
        const item inner(last_pass::own().transform);
        complex *bins =
            (complex *)arguments.scratch + last_pass::own().index +
            ((long long)inner.channel * arguments.steps * COLUMNS + inner.number) * POINTS;

        if (inner.channel < arguments.channels && inner.number < arguments.steps * COLUMNS)
            each_point<last_pass>(held, [&](complex &bin, int k) { bins[k] = bin; });
    } else {
        rows results(arguments);

        put_bins(held, results);
        if constexpr (BANDS > 0) {
            __syncthreads();
            sum_bands(arguments);
            __syncthreads();
            share_tile<BANDS>([&](int transform, int band) {
                const real sum = shared_cells[transform * PITCH + band].y;
                results.put(transform, band,
                            GIVES == FFL_GIVE_DB ? decibels(sum, 1, (real)arguments.floor_db)
                                                 : sum);
            });
        }
        results.finish();
    }
}
