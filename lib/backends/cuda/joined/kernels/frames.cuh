/* SPDX-License-Identifier: LGPL-2.1-or-later */
/* What the STFT and its inverse share. Takes those of signals.cuh. */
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
