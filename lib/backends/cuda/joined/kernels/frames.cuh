/* SPDX-License-Identifier: LGPL-2.1-or-later */
/* What the STFT and its inverse share. Takes those of signals.cuh, TRADES_MIRRORS and WINDOW_RUN.
 */
#pragma once

#include "signals.cuh"

constexpr int BINS = IS_IQ ? LENGTH : LENGTH / 2 + 1;
/* Of bins k and POINTS - k that differ. */
constexpr int PAIRS = (POINTS + 1) / 2;

/* Each WINDOW_RUN of a row's samples has its values together, so that a warp reads few lines. */
INLINE const real *window_of(const void *values, unsigned sample)
{
    return afresh((const real *)values) +
           (sample / WINDOW_RUN * POINTS + first_pass::own().index) * WINDOW_RUN +
           sample % WINDOW_RUN;
}

INLINE void apply_window(complex (&held)[HELD], const void *values, int column)
{
    const real *window = window_of(values, column * SPREAD - is_half_empty(column));

    each_point<first_pass>(held, [&](complex &point, int n) {
        const real *own = window + n * WINDOW_RUN;

        if (SPREAD == 1) {
            point = point * __ldg(own);
        } else {
            const complex weights =
                IS_ODD ? complex{__ldg(own), __ldg(own + POINTS)} : read_only((const complex *)own);
            point = {point.x * weights.x, point.y * weights.y};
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

/* From the swapped bins of a long frame's column to its place in `frames`, windowed. */
INLINE void invert_column(complex (&held)[HELD], const ffl_kernel_arguments &arguments)
{
    fft_backward<UNTWISTED>(held, {afresh((const complex *)arguments.twiddles)});
    each_point<first_pass>(held, [&](complex &point, int) { point = swapped(point); });

    const item own(first_pass::own().transform);
    const int step = (unsigned)own.number / COLUMNS;
    const int column = (unsigned)own.number % COLUMNS;
    real *frame =
        (real *)arguments.frames +
        (((long long)own.channel * arguments.steps + step) * LENGTH + first_sample(column)) * ROWS;

    if (own.channel >= arguments.channels || step >= arguments.steps)
        return;
    apply_window(held, arguments.inverse_window, column);
    each_point<first_pass>(held, [&](complex &point, int n) {
        if (!IS_ODD) {
            (complex &)frame[sample_of(n) * ROWS] = point;
            return;
        }
        if (!is_half_empty(column))
            frame[sample_of(n)] = point.x;
        frame[sample_of(n) + 1] = point.y;
    });
}

/* Puts bin k into cell k. */
INLINE void sort_bins(complex (&held)[HELD])
{
    complex *cells = last_pass::own().cells() + last_pass::own().index;

    sync_lanes();
    each_point<last_pass>(held, [&](complex &bin, int k) { cells[k] = bin; });
}

/* The reverse, after which the cells are free. */
INLINE void take_sorted_bins(complex (&held)[HELD])
{
    const complex *cells = last_pass::own().cells() + last_pass::own().index;

    each_point<last_pass>(held, [&](complex &bin, int k) { bin = cells[k]; });
    sync_lanes();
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
