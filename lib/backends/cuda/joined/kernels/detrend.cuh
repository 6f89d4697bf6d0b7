/* SPDX-License-Identifier: LGPL-2.1-or-later */
/* Frames without their means. Takes those of frames.cuh. */
#pragma once

#include "frames.cuh"

/* The sum of `value` over a transform's threads. Every thread of the block must call it. */
INLINE complex total_of_lanes(complex value)
{
    constexpr int GATHERERS = LANES < 8 ? LANES : 8;
    const lane own = first_pass::own();
    complex *cells = own.cells();
    complex total = {};

    cells[own.index] = value;
    sync_lanes();
    if (own.index < GATHERERS) {
#pragma unroll
        for (int i = GATHERERS; i < LANES; i += GATHERERS)
            value = own.index + i < LANES ? value + cells[own.index + i] : value;
        cells[own.index] = value;
    }
    sync_lanes();
#pragma unroll
    for (int i = 0; i < GATHERERS; i++)
        total = total + cells[i];
    sync_lanes();
    return total;
}

INLINE real frame_start_value(const ffl_kernel_arguments &arguments, int channel, int frame,
                              int row)
{
    const channel_view<INPUT_STRIDE> view(arguments.from, channel, 0);
    const int at = frame * arguments.hop;
    const real value = INPUT_STRIDE && at >= arguments.from.samples_begin ? view.in_place(at, row)
                                                                          : view.in_ring(at, row);

    return is_finite(value) ? value : 0;
}

/*
 * As load_frame(), for a frame within the signal. The mean is found and taken away in two parts,
 * as by ffl_split_mean(). Every thread of the block must call it.
 */
INLINE void load_detrended(complex (&held)[HELD], const ffl_kernel_arguments &arguments, item own)
{
    complex first = {};
    complex sum = {};

    if (own.channel < arguments.channels && own.number < arguments.steps) {
        first = {frame_start_value(arguments, own.channel, own.number, 0),
                 frame_start_value(arguments, own.channel, own.number, IS_IQ)};
        load_signal<false>(held, arguments, own.channel, own.number, 0, true);
    }
    each_point<first_pass>(held, [&](complex &point, int) { sum = sum + (point - first); });
    if (PACKING == FFL_PACK_NEIGHBOURS)
        sum.x = sum.y = sum.x + sum.y;

    const complex total = total_of_lanes(sum);
    const complex above = {total.x / LENGTH, total.y / LENGTH};
    const complex coarse = first + above;
    const complex fine = (first - coarse) + above;
    each_point<first_pass>(held, [&](complex &point, int) {
        point = point - coarse - fine;
        if (PACKING == FFL_PACK_ALONE)
            point.y = 0;
    });
    apply_window(held, arguments.window, 0);
}
