/* SPDX-License-Identifier: LGPL-2.1-or-later */
/*
 * The last pass of a frame that is cut into COLUMNS transforms of POINTS. A thread takes bin k of
 * each, which make the frame's bins k, k + POINTS, ... Takes PACKING, BACKWARD, and those of
 * spectrum.cuh.
 */
#pragma once

#include "packing.cuh"
#include "spectrum.cuh"

constexpr bool IS_TANGLED = PACKING == FFL_PACK_NEIGHBOURS;
/* The real and the imaginary parts of each transform are two columns of real samples. */
constexpr bool IS_PAIRED = PACKING == FFL_PACK_ODD;
constexpr int RADIX = IS_PAIRED ? 2 * COLUMNS - 1 : COLUMNS;
constexpr int ALL_POINTS = POINTS * RADIX;
constexpr int ALL_BINS = IS_PAIRED ? ALL_POINTS / 2 + 1 : ALL_POINTS + IS_TANGLED;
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

    __forceinline__ void twiddle(complex *values, bool is_backward = false) const
    {
        const complex *table = (const complex *)arguments.column_twiddles;

        twiddle_by_fours<RADIX, false>(
            values, (is_backward ? reloaded(table, arguments) : afresh(table)) + k, POINTS, {});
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

    /* The reverse, on swapped values. */
    __forceinline__ void pair()
    {
#pragma unroll
        for (int j = 0; j < COLUMNS; j++) {
            const complex first = j < COLUMNS - 1 ? bins[2 * j] : complex{};
            const complex second = times_minus_i(bins[min(2 * j + 1, RADIX - 1)]);

            bins[j] = first + second;
            mirrors[j] = first - second;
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

    /* The reverse, which leaves the columns' bins swapped, ready for fft_backward(). */
    template <typename function>
    __forceinline__ void split(const spectrum<ALL_BINS> &given, function in_column)
    {
#pragma unroll
        for (int j = 0; j < RADIX; j++) {
            const int bin = k + j * POINTS;

            bins[j] = !IS_PAIRED || 2 * j < RADIX ? given.at(bin, bins[j])
                                                  : given.conjugate_at(ALL_POINTS - bin, bins[j]);
            if ((IS_TANGLED || IS_PAIRED) && bin == 0)
                bins[j].y = 0;
            if constexpr (IS_TANGLED) {
                mirrors[j] = given.conjugate_at(ALL_POINTS - bin, mirrors[j]);
                if (bin == 0)
                    mirrors[j].y = 0;
                tangle(bins[j], mirrors[j], root(j));
                mirrors[j] = swapped(mirrors[j]);
            }
            bins[j] = swapped(bins[j]);
        }
        dft<RADIX>(bins);
        twiddle(bins, true);
        if constexpr (IS_TANGLED) {
            dft<COLUMNS>(mirrors);
            twiddle(mirrors, true);
        }
        if constexpr (IS_PAIRED)
            pair();
#pragma unroll
        for (int j = 0; j < COLUMNS; j++) {
            in_column(j, k) = bins[j];
            if ((IS_TANGLED || IS_PAIRED) && k > 0 && 2 * k < POINTS)
                in_column(j, POINTS - k) = {-mirrors[j].x, mirrors[j].y};
        }
    }

    /* Calls `work(bin, value)` for each bin that is this thread's to give. */
    template <typename function>
    __forceinline__ void each_bin(function work) const
    {
#pragma unroll
        for (int j = 0; j < RADIX; j++) {
            if (!IS_PAIRED || 2 * j < RADIX)
                work(k + j * POINTS, bins[j]);
            else if (k > 0)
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

    /* From the columns if FORWARD, and back to them if BACKWARD. */
    template <typename function>
    __forceinline__ void run(int channel, int frame, function in_column, meter &levels)
    {
        if (FORWARD)
            combine(in_column);
        if constexpr (BACKWARD)
            split(spectrum<ALL_BINS>(arguments, channel, frame), in_column);
        else
            give(channel, frame, levels);
    }
};
