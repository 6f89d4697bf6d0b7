/* SPDX-License-Identifier: LGPL-2.1-or-later */
/*
 * The last pass of a frame that is cut into COLUMNS transforms of POINTS. A thread takes bin k of
 * each, which make the frame's bins k, k + POINTS, ... Takes PACKING too.
 */
#pragma once

#include "packing.cuh"

constexpr bool IS_TANGLED = PACKING == FFL_PACK_NEIGHBOURS;
/* The real and the imaginary parts of each transform are two columns of real samples. */
constexpr bool IS_PAIRED = PACKING == FFL_PACK_ODD;
constexpr int RADIX = IS_PAIRED ? 2 * COLUMNS - 1 : COLUMNS;
constexpr int ALL_POINTS = POINTS * RADIX;
constexpr int ALL_BINS =
    IS_PAIRED || PACKING == FFL_PACK_ALONE ? ALL_POINTS / 2 + 1 : ALL_POINTS + IS_TANGLED;
constexpr int BUTTERFLIES = IS_TANGLED || IS_PAIRED ? POINTS / 2 + 1 : POINTS;

/* A tangled frame's thread has the mirror of each bin too, as untangle() does. */
struct butterfly {
    const ffl_kernel_arguments &arguments;
    int k;
    complex bins[RADIX];
    complex mirrors[COLUMNS];

    __forceinline__ complex root(int j) const
    {
        return rotate<2 * COLUMNS>(read_only((const complex *)arguments.twists + k), j);
    }

    __forceinline__ void twiddle(complex *values) const
    {
        twiddle_by_fours<RADIX, false>(
            values, afresh((const complex *)arguments.column_twiddles) + k, POINTS, {});
    }

    __forceinline__ void unpair()
    {
#pragma unroll
        for (int j = COLUMNS - 1; j >= 0; j--) {
            const complex bin = bins[j];

            bins[min(2 * j + 1, RADIX - 1)] = times_minus_i(bin - mirrors[j]) * (real)0.5;
            if (j < COLUMNS - 1)
                bins[2 * j] = (bin + mirrors[j]) * (real)0.5;
        }
    }

    /* From what `in_column(column, bin)` gives. */
    template <typename function>
    __forceinline__ void combine(function in_column)
    {
#pragma unroll
        for (int j = 0; j < COLUMNS; j++) {
            bins[j] = in_column(j, k);
            if (IS_TANGLED || IS_PAIRED)
                mirrors[j] = conjugate(in_column(j, k > 0 ? POINTS - k : 0));
        }
        if constexpr (IS_PAIRED)
            unpair();
        twiddle(bins);
        dft<RADIX>(bins);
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
        for (int j = 0; j < RADIX; j++) {
            if (IS_PAIRED ? 2 * j < RADIX : k + j * POINTS < ALL_BINS)
                work(k + j * POINTS, bins[j]);
            else if (IS_PAIRED && k > 0)
                work(ALL_POINTS - k - j * POINTS, conjugate(bins[j]));
            if (IS_TANGLED && (k > 0 ? 2 * k < POINTS : j == 0))
                work(ALL_POINTS - k - j * POINTS, conjugate(mirrors[j]));
        }
    }

    __forceinline__ void give(int channel, int frame, meter &levels) const
    {
        complex *row =
            (complex *)arguments.spectra + (frame * arguments.row_stride + channel) * ALL_BINS;

        each_bin([&](int bin, complex value) {
            row[bin] = value;
            levels.add(value);
        });
        if (arguments.packs && levels.has_overflowed()) {
            each_bin([&](int bin, complex) {
                saturate(&row[bin].x, arguments.counters);
                saturate(&row[bin].y, arguments.counters);
            });
        }
    }
};
