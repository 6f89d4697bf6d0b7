/* SPDX-License-Identifier: LGPL-2.1-or-later */
/*
 * The last pass of a frame that is too long for a thread block, if FORWARD, and the first of its
 * inverse, if BACKWARD. `scratch` holds COLUMNS transforms of POINTS for each frame. A thread takes
 * bin k of each, which make the frame's bins k, k + POINTS, ... Takes PACKING and those of
 * spectrum.cuh too. The grid is bins by channels by frames.
 */
#include "packing.cuh"
#include "spectrum.cuh"

constexpr bool IS_TANGLED = PACKING == FFL_PACK_NEIGHBOURS;
constexpr int ALL_POINTS = POINTS * COLUMNS;
constexpr int BINS = PACKING == FFL_PACK_ALONE ? ALL_POINTS / 2 + 1 : ALL_POINTS + IS_TANGLED;

/* A tangled frame's thread has the mirror of each bin too, as untangle() does. */
struct butterfly {
    const ffl_kernel_arguments &arguments;
    int k;
    complex bins[COLUMNS];
    complex mirrors[COLUMNS];

    __forceinline__ complex &in_column(int column, int bin) const
    {
        return ((complex *)arguments
                    .scratch)[((long long)blockIdx.y * arguments.steps + blockIdx.z) * ALL_POINTS +
                              column * POINTS + bin];
    }

    __forceinline__ complex root(int j) const
    {
        return rotate<2 * COLUMNS>(read_only((const complex *)arguments.twists + k), j);
    }

    __forceinline__ void twiddle(complex *values) const
    {
        twiddle_by_fours<COLUMNS, false>(values, afresh((const complex *)arguments.twiddles) + k,
                                         POINTS, {});
    }

    __forceinline__ void combine()
    {
#pragma unroll
        for (int j = 0; j < COLUMNS; j++) {
            bins[j] = in_column(j, k);
            if (IS_TANGLED)
                mirrors[j] = conjugate(in_column(j, k > 0 ? POINTS - k : 0));
        }
        twiddle(bins);
        dft<COLUMNS>(bins);
        if constexpr (IS_TANGLED) {
            twiddle(mirrors);
            dft<COLUMNS>(mirrors);
#pragma unroll
            for (int j = 0; j < COLUMNS; j++) {
                untangle(bins[j], mirrors[j], root(j));
                bins[j] = bins[j] * (real)0.5;
                mirrors[j] = mirrors[j] * (real)0.5;
            }
        }
    }

    /* Calls `work(bin, value)` for each bin that is this thread's to give. */
    template <typename function>
    __forceinline__ void each_bin(function work) const
    {
#pragma unroll
        for (int j = 0; j < COLUMNS; j++) {
            if (k + j * POINTS < BINS)
                work(k + j * POINTS, bins[j]);
            if (IS_TANGLED && (k > 0 ? 2 * k < POINTS : j == 0))
                work(ALL_POINTS - k - j * POINTS, conjugate(mirrors[j]));
        }
    }

    __forceinline__ void give(meter &levels) const
    {
        complex *row =
            (complex *)arguments.spectra + (blockIdx.z * arguments.row_stride + blockIdx.y) * BINS;

        each_bin([&](int bin, complex value) {
            row[bin] = value;
            levels.add(value.x);
            levels.add(value.y);
        });
        if (arguments.packs && levels.has_overflowed()) {
            each_bin([&](int bin, complex) {
                saturate(&row[bin].x, arguments.counters);
                saturate(&row[bin].y, arguments.counters);
            });
        }
    }

    /* Leaves the columns' bins swapped, ready for fft_backward(). */
    __forceinline__ void split()
    {
        const spectrum<BINS> given(arguments, blockIdx.y, blockIdx.z);

#pragma unroll
        for (int j = 0; j < COLUMNS; j++) {
            const int bin = k + j * POINTS;

            bins[j] =
                bin < BINS ? given.at(bin, bins[j]) : given.conjugate_at(ALL_POINTS - bin, bins[j]);
            if (IS_TANGLED) {
                mirrors[j] = given.conjugate_at(ALL_POINTS - bin, mirrors[j]);
                if (bin == 0)
                    bins[j].y = mirrors[j].y = 0;
                tangle(bins[j], mirrors[j], root(j));
                mirrors[j] = swapped(mirrors[j]);
            }
            bins[j] = swapped(bins[j]);
        }
        dft<COLUMNS>(bins);
        twiddle(bins);
        if constexpr (IS_TANGLED) {
            dft<COLUMNS>(mirrors);
            twiddle(mirrors);
        }
#pragma unroll
        for (int j = 0; j < COLUMNS; j++) {
            in_column(j, k) = bins[j];
            if (IS_TANGLED && k > 0 && 2 * k < POINTS)
                in_column(j, POINTS - k) = {-mirrors[j].x, mirrors[j].y};
        }
    }
};

extern "C" __global__ void __launch_bounds__(THREADS)
    kernel(const __grid_constant__ ffl_kernel_arguments arguments)
{
    butterfly own = {arguments, (int)(blockIdx.x * THREADS + threadIdx.x)};
    meter levels;

    if (!BACKWARD)
        levels.look_up(arguments.counters);
    if (own.k < (IS_TANGLED ? POINTS / 2 + 1 : POINTS)) {
        if (FORWARD)
            own.combine();
        if (BACKWARD)
            own.split();
        else
            own.give(levels);
    }
    if (!BACKWARD && arguments.packs)
        levels.report(arguments.counters);
}
