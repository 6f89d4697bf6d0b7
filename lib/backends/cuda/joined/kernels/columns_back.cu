/* SPDX-License-Identifier: LGPL-2.1-or-later */
/* Inverts the columns that combine.cu has left in `scratch`, into windowed `frames`. */
#include "frames.cuh"

extern "C" __global__ void __launch_bounds__(THREADS, LEAST_BLOCKS)
    kernel(const ffl_kernel_arguments arguments)
{
    const item outer(first_pass::own().transform);
    const item inner(last_pass::own().transform);
    const int numbers = arguments.steps * COLUMNS;
    const complex *bins =
        (const complex *)arguments.scratch + last_pass::own().index +
        ((long long)inner.channel * numbers + min(inner.number, numbers - 1)) * POINTS;
    const int column = outer.number % COLUMNS;
    real *frame = (real *)arguments.frames +
                  (((long long)outer.channel * arguments.steps + outer.number / COLUMNS) * LENGTH +
                   first_sample(column)) *
                      ROWS;
    complex held[HELD];

    each_point<last_pass>(held, [&](complex &bin, int k) { bin = read_only(bins + k); });
    fft_backward<UNTWISTED>(held, {(const complex *)arguments.twiddles});
    each_point<first_pass>(held, [&](complex &point, int) { point = swapped(point); });
    apply_window(held, arguments.inverse_window, column);
    if (outer.number >= numbers)
        return;
    each_point<first_pass>(held, [&](complex &point, int n) {
        if (PACKING == FFL_PACK_ALONE)
            frame[sample_of(n)] = point.x;
        else
            (complex &)frame[sample_of(n) * ROWS] = point;
    });
}
