/* SPDX-License-Identifier: LGPL-2.1-or-later */
/* What the STFT and its inverse share. Takes those of signals.cuh, and TRADES_MIRRORS. */
#pragma once

#include "signals.cuh"

constexpr int BINS = IS_IQ ? LENGTH : LENGTH / 2 + 1;
/* Of bins k and POINTS - k that differ. */
constexpr int PAIRS = (POINTS + 1) / 2;

INLINE void apply_window(complex (&held)[HELD], const void *values, int column)
{
    const real *window = afresh((const real *)values) + first_sample(column);

    each_point<first_pass>(held, [&](complex &point, int n) {
        if (PACKING == FFL_PACK_NEIGHBOURS) {
            const complex weights = read_only((const complex *)(window + sample_of(n)));
            point = {point.x * weights.x, point.y * weights.y};
        } else {
            point = point * __ldg(window + sample_of(n));
        }
    });
}

INLINE void load_frame(complex (&held)[HELD], const ffl_kernel_arguments &arguments, int channel,
                       int frame, int column, bool counts)
{
    load_signal<true>(held, arguments, channel, frame, column, counts);
    if (PACKING == FFL_PACK_ALONE)
        each_point<first_pass>(held, [&](complex &point, int) { point.y = 0; });
    apply_window(held, arguments.window, column);
}

/* Puts bin k into cell k. */
INLINE void sort_bins(complex (&held)[HELD])
{
    complex *cells = last_pass::own().cells() + last_pass::own().index;

    sync_lanes();
    each_point<last_pass>(held, [&](complex &bin, int k) { cells[k] = bin; });
}

constexpr int BINS_A_LANE = POINTS / LANES;

/* The thread's bin that is m * LANES after its first. */
INLINE complex &own_bin(complex (&held)[HELD], int m)
{
    constexpr int ROUNDS = ceil_div(last_pass::BUTTERFLIES, LANES);

    return held[m % ROUNDS * last_pass::RADIX + m / ROUNDS];
}

/* With the thread that has the mirrors of this one's bins. The whole warp must call it. */
INLINE complex trade(complex value)
{
    return {__shfl_sync(~0U, value.x, -threadIdx.x, LANES),
            __shfl_sync(~0U, value.y, -threadIdx.x, LANES)};
}

/* The mirror of own_bin(m), in the lower half. The first thread has its own, one place further. */
INLINE complex fetch_mirror(complex (&held)[HELD], int m)
{
    const complex own = own_bin(held, (BINS_A_LANE - m) % BINS_A_LANE);
    const complex other = own_bin(held, BINS_A_LANE - 1 - m);

    return trade(threadIdx.x % LANES == 0 ? own : other);
}
