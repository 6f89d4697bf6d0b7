/* SPDX-License-Identifier: LGPL-2.1-or-later */
/*
 * Combines the columns in `scratch`, if FORWARD, and splits a frame into them, if BACKWARD. Takes
 * those of combine.cuh and spectrum.cuh. The grid is bins by channels by frames.
 */
#include "combine.cuh"
#include "spectrum.cuh"

INLINE complex &in_scratch(const ffl_kernel_arguments &arguments, int column, int bin)
{
    const long long frame = (long long)blockIdx.y * arguments.steps + blockIdx.z;

    return ((complex *)arguments.scratch)[(frame * COLUMNS + column) * POINTS + bin];
}

/* Leaves the columns' bins swapped, ready for fft_backward(). */
INLINE void split(butterfly &own)
{
    auto &[arguments, k, bins, mirrors] = own;
    const spectrum<ALL_BINS> given(arguments, blockIdx.y, blockIdx.z);

#pragma unroll
    for (int j = 0; j < COLUMNS; j++) {
        const int bin = k + j * POINTS;

        bins[j] =
            bin < ALL_BINS ? given.at(bin, bins[j]) : given.conjugate_at(ALL_POINTS - bin, bins[j]);
        if (IS_TANGLED) {
            mirrors[j] = given.conjugate_at(ALL_POINTS - bin, mirrors[j]);
            if (bin == 0)
                bins[j].y = mirrors[j].y = 0;
            tangle(bins[j], mirrors[j], own.root(j));
            mirrors[j] = swapped(mirrors[j]);
        }
        bins[j] = swapped(bins[j]);
    }
    dft<COLUMNS>(bins);
    own.twiddle(bins);
    if constexpr (IS_TANGLED) {
        dft<COLUMNS>(mirrors);
        own.twiddle(mirrors);
    }
#pragma unroll
    for (int j = 0; j < COLUMNS; j++) {
        in_scratch(arguments, j, k) = bins[j];
        if (IS_TANGLED && k > 0 && 2 * k < POINTS)
            in_scratch(arguments, j, POINTS - k) = {-mirrors[j].x, mirrors[j].y};
    }
}

extern "C" __global__ void __launch_bounds__(THREADS)
    kernel(const __grid_constant__ ffl_kernel_arguments arguments)
{
    butterfly own = {arguments, (int)(blockIdx.x * THREADS + threadIdx.x)};
    meter levels;

    if (!BACKWARD)
        levels.look_up(arguments.counters);
    if (own.k < BUTTERFLIES) {
        if (FORWARD)
            own.combine([&](int column, int bin) { return in_scratch(arguments, column, bin); });
        if constexpr (BACKWARD)
            split(own);
        else
            own.give(blockIdx.y, blockIdx.z, levels);
    }
    if (!BACKWARD && arguments.packs)
        levels.report(arguments.counters);
}
