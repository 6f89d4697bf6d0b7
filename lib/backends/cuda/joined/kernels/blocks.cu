/* SPDX-License-Identifier: LGPL-2.1-or-later */
/*
 * Overlap-save on a signal: the transform if FORWARD, the inverse if BACKWARD, and with both the
 * product between them. Points are twisted by a quarter turn, as in ffl_block_forward_op. With
 * COLUMNS, this is the outer half of a four-step transform, and rows.cu the inner. Spectra are
 * (channels, steps, bins), or if BIN_MAJOR (bins, steps, row_stride).
 */
#include "signals.cuh"

extern "C" __global__ void __launch_bounds__(THREADS, LEAST_BLOCKS)
    kernel(const __grid_constant__ ffl_kernel_arguments arguments)
{
    const fft_tables tables = {(const complex *)arguments.twiddles,
                               (const complex *)arguments.twists};
    const item outer(first_pass::own().transform);
    const item inner(last_pass::own().transform);
    const auto exists = [&](item own) {
        return own.channel < arguments.channels && own.number < arguments.steps * COLUMNS;
    };
    const unsigned number = outer.number;
    const long long bin_step = BIN_MAJOR ? arguments.steps * arguments.row_stride : COLUMNS;
    const long long first_bin =
        BIN_MAJOR
            ? inner.number * arguments.row_stride + inner.channel
            : ((long long)inner.channel * arguments.steps + (unsigned)inner.number / COLUMNS) *
                      (POINTS * COLUMNS) +
                  (unsigned)inner.number % COLUMNS;
    complex *spectrum =
        (complex *)arguments.spectra + first_bin + last_pass::own().index * bin_step;
    complex held[HELD] = {};

    if (FORWARD) {
        if (exists(outer))
            load_signal<false>(held, arguments, outer.channel, number / COLUMNS, number % COLUMNS,
                               true);
        fft<QUARTER_TURN>(held, tables);
    }
    if (!BACKWARD || (FORWARD && arguments.keeps_spectra)) {
        if (exists(inner))
            each_point<last_pass>(held, [&](complex &bin, int k) { spectrum[k * bin_step] = bin; });
        return;
    }
    if (FORWARD) {
        const complex *filter =
            (const complex *)arguments.filters + last_pass::own().index +
            min(inner.channel, arguments.channels - 1) * arguments.filter_stride;

        each_point<last_pass>(
            held, [&](complex &bin, int k) { bin = swapped(bin * read_only(filter + k)); });
    } else if (exists(inner)) {
        each_point<last_pass>(
            held, [&](complex &bin, int k) { bin = swapped(read_only(spectrum + k * bin_step)); });
    }

    meter levels;
    if (OUTPUT_STRIDE)
        levels.look_up(arguments.counters);
    fft_backward<QUARTER_TURN>(held, tables.again());

    const real scale = (real)arguments.scale;
    each_point<first_pass>(held, [&](complex &point, int) { point = swapped(point) * scale; });
    if (exists(outer))
        store_signal(held, arguments, outer.channel, number / COLUMNS, number % COLUMNS,
                     LENGTH - arguments.hop, LENGTH, levels);
    if (OUTPUT_STRIDE)
        levels.report(arguments.counters);
}
