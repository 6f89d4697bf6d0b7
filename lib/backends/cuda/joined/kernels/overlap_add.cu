/* SPDX-License-Identifier: LGPL-2.1-or-later */
/*
 * Adds up `frames` of LENGTH samples, each of ROWS numbers, in order. A thread has VALUES numbers
 * of a channel, and the grid is those by channels. Takes HOP and OUTPUT_STRIDE, 0 or 1, too.
 */
#include "packing.cuh"

constexpr int MOST_FRAMES = ceil_div(LENGTH, HOP);

INLINE real &in_ring(const ffl_kernel_signal &to, int at, int row)
{
    return ((real *)to.ring)[((int)blockIdx.y * ROWS + row - (at >= to.wrap)) * to.capacity + at];
}

extern "C" __global__ void __launch_bounds__(THREADS) kernel(const ffl_kernel_arguments arguments)
{
    const ffl_kernel_signal &to = arguments.to;
    const real *frames =
        (const real *)arguments.frames + (long long)blockIdx.y * arguments.steps * LENGTH * ROWS;
    const int first = blockIdx.x * THREADS * VALUES + threadIdx.x;
    const int row = threadIdx.x % ROWS;
    real sums[VALUES];
    meter levels;

    levels.look_up(arguments.counters);
#pragma unroll
    for (int i = 0; i < VALUES; i++) {
        const int at = (first + i * THREADS) / ROWS;

        sums[i] = at < arguments.carried ? in_ring(to, at, row) : 0;
#pragma unroll(MOST_FRAMES > 8 ? 4 : MOST_FRAMES)
        for (int back = MOST_FRAMES - 1; back >= 0; back--) {
            const int frame = at / HOP - back;
            const int sample = at % HOP + back * HOP;

            if (frame >= 0 && frame < arguments.steps && sample < LENGTH)
                sums[i] += __ldg(frames + (frame * LENGTH + sample) * ROWS + row);
        }
    }
#pragma unroll
    for (int i = 0; i < VALUES; i++) {
        const int at = (first + i * THREADS) / ROWS;
        real *in_place = (real *)to.samples + (blockIdx.y * to.channel_stride + at) * ROWS + row;

        if (OUTPUT_STRIDE && at >= to.samples_begin &&
            at < min(to.samples_end, arguments.steps * HOP)) {
            *in_place = sums[i];
            levels.add(sums[i]);
            if (levels.has_overflowed())
                saturate(in_place, arguments.counters);
        } else if (at < to.end) {
            in_ring(to, at, row) = sums[i];
        }
    }
    if (OUTPUT_STRIDE)
        levels.report(arguments.counters);
}
