/* SPDX-License-Identifier: LGPL-2.1-or-later */
/* Inverts the columns that combine.cu has left in `scratch`, into windowed `frames`. */
#include "frames.cuh"

extern "C" __global__ void __launch_bounds__(THREADS, LEAST_BLOCKS)
    kernel(const ffl_kernel_arguments arguments)
{
    const item inner(last_pass::own().transform);
    const int numbers = arguments.steps * COLUMNS;
    const complex *bins =
        (const complex *)arguments.scratch + last_pass::own().index +
        ((long long)inner.channel * numbers + min(inner.number, numbers - 1)) * POINTS;
    complex held[HELD];

    each_point<last_pass>(held, [&](complex &bin, int k) { bin = read_only(bins + k); });
    invert_column(held, arguments);
}
