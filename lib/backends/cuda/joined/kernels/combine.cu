/* SPDX-License-Identifier: LGPL-2.1-or-later */
/*
 * Combines the columns in `scratch`, if FORWARD, and splits a frame into them, if BACKWARD. Takes
 * those of combine.cuh. The grid is bins by channels by frames.
 */
#include "combine.cuh"

extern "C" __global__ void __launch_bounds__(THREADS)
    kernel(const __grid_constant__ ffl_kernel_arguments arguments)
{
    complex *columns = (complex *)arguments.scratch +
                       ((long long)blockIdx.y * arguments.steps + blockIdx.z) * COLUMNS * POINTS;
    const auto in_column = [&](int column, int bin) -> complex & {
        return columns[column * POINTS + bin];
    };
    butterfly own = {arguments, (int)(blockIdx.x * THREADS + threadIdx.x)};
    meter levels;

    if (!BACKWARD)
        levels.look_up(arguments.counters);
    if (own.k < BUTTERFLIES)
        own.run(blockIdx.y, blockIdx.z, in_column, levels);
    if (!BACKWARD && arguments.packs)
        levels.report(arguments.counters);
}
