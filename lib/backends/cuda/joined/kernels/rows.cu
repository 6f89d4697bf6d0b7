/* SPDX-License-Identifier: LGPL-2.1-or-later */
/*
 * The inner half of a four-step transform, in place on the ROW_COUNT rows that blocks.cu leaves.
 * FORWARD and BACKWARD are as there. The twiddles between the halves are a twist of each row.
 */
#include "fft.cuh"

/* The grid is steps by rows by channels, so that the steps meet their filter in the cache. */
extern "C" __global__ void __launch_bounds__(THREADS, LEAST_BLOCKS)
    kernel(const ffl_kernel_arguments arguments)
{
    const int row = blockIdx.y * TILE + first_pass::own().transform;
    const fft_tables tables = {(const complex *)arguments.twiddles,
                               (const complex *)arguments.twists +
                                   row * (first_pass::REST + first_pass::RADIX)};
    complex *values =
        (complex *)arguments.spectra +
        (((long long)blockIdx.z * arguments.steps + blockIdx.x) * ROW_COUNT + row) * POINTS +
        first_pass::own().index;
    complex held[HELD];

    static_assert(ROW_COUNT % TILE == 0 && !FIRST_ACROSS);
    if (FORWARD) {
        each_point<first_pass>(held, [&](complex &point, int n) { point = values[n]; });
        fft<ANY_TWIST>(held, tables);
    }
    if (!BACKWARD || (FORWARD && arguments.keeps_spectra)) {
        each_point<last_pass>(held, [&](complex &bin, int k) { values[k] = bin; });
        return;
    }

    const complex *filter = (const complex *)arguments.filters +
                            blockIdx.z * arguments.filter_stride + row * POINTS +
                            last_pass::own().index;
    each_point<last_pass>(held, [&](complex &bin, int k) {
        bin = swapped(FORWARD ? bin * read_only(filter + k) : values[k]);
    });
    fft_backward<ANY_TWIST>(held, tables.again());
    each_point<first_pass>(held, [&](complex &point, int n) { values[n] = swapped(point); });
}
