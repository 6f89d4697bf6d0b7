/* SPDX-License-Identifier: LGPL-2.1-or-later */
#include "stages/mask/gains.h"

#include <stdio.h>

#include "base/array.h"
#include "stages/spectrum.h"

#define MOST_DECIBELS 200
#define MOST_GAIN 1e30
/* The main lobe of a Hann window, and the change in dB across it that is too much. */
#define LOBE_BINS 4
#define STEEP_DECIBELS 12
/* Further from 0 Hz, a step is as sharp as anyone would expect. */
#define STEP_BINS 16

static double point_hz(const fftflow_array_info *points, int64_t point)
{
    return ffl_array_value(points, 2 * point);
}

static double point_decibels(const fftflow_array_info *points, int64_t point)
{
    return ffl_array_value(points, 2 * point + 1);
}

static fftflow_status check_points(const fftflow_array_info *points)
{
    const int64_t values = ffl_array_values(points);

    if (points->is_complex || values == 0 || values % 2 != 0 || ffl_array_columns(points) > 2)
        return FFL_FAIL(FFTFLOW_ERROR_DATA,
                        "points must be pairs of a frequency in Hz and a gain in dB, not %" PRId64
                        " numbers in rows of %" PRId64,
                        values, values / ffl_max(1, (int64_t)points->shape[0]));
    for (int64_t i = 0; i < values / 2; i++) {
        const double decibels = point_decibels(points, i);

        if (!isfinite(point_hz(points, i)) || !isfinite(decibels) || decibels > MOST_DECIBELS)
            return FFL_FAIL(FFTFLOW_ERROR_DATA,
                            "point %" PRId64
                            " must be finite and at most %d dB, not %g dB at %g Hz",
                            i + 1, MOST_DECIBELS, decibels, point_hz(points, i));
        if (i > 0 && point_hz(points, i) < point_hz(points, i - 1))
            return FFL_FAIL(FFTFLOW_ERROR_DATA,
                            "point %" PRId64
                            " is at %.10g Hz, below the %.10g Hz of the one before",
                            i + 1, point_hz(points, i), point_hz(points, i - 1));
    }
    return FFTFLOW_OK;
}

static fftflow_status refuse_shape(const ffl_gains *gains)
{
    const uint64_t *shape = gains->table->shape;
    const uint64_t bins = gains->spectrum->bins;
    char rest[64] = "";

    if (shape[2])
        snprintf(rest, sizeof rest, ", %" PRIu64 ", %" PRIu64, shape[1], shape[2]);
    else if (shape[1])
        snprintf(rest, sizeof rest, ", %" PRIu64, shape[1]);
    return FFL_FAIL(FFTFLOW_ERROR_DATA,
                    "%s: a mask for this spectrum has the shape (%" PRIu64 "), (frames, %" PRIu64
                    ") or (frames, %" PRIu64 ", %" PRIu64 "), not (%" PRIu64 "%s)",
                    gains->table->name, bins, bins, gains->spectrum->channels, bins, shape[0],
                    rest);
}

static int bin_axis(const fftflow_array_info *table)
{
    return ffl_array_columns(table) == 1 ? 0 : (table->shape[2] ? 2 : 1);
}

static fftflow_status check_table(ffl_gains *gains)
{
    const fftflow_array_info *table = gains->table;
    const int64_t bins = (int64_t)gains->spectrum->bins;
    const int64_t values = table->on_device ? 0 : ffl_array_values(table);
    const int last = bin_axis(table);

    gains->rows = last > 0 ? (int64_t)table->shape[0] : 1;
    gains->channels = last > 1 ? (int64_t)table->shape[1] : 1;
    if ((int64_t)table->shape[last] != bins || gains->rows == 0 ||
        (gains->channels != 1 && gains->channels != (int64_t)gains->spectrum->channels))
        return refuse_shape(gains);
    for (int64_t i = 0; i < values; i++) {
        const int64_t element = table->is_complex ? i / 2 : i;

        if (!(fabs(ffl_array_value(table, i)) <= MOST_GAIN))
            return FFL_FAIL(FFTFLOW_ERROR_DATA,
                            "%s: %g is no gain, at index %" PRId64 " of the frames, %" PRId64
                            " of the channels and %" PRId64 " of the bins",
                            table->name, ffl_array_value(table, i),
                            element / bins / gains->channels, element / bins % gains->channels,
                            element % bins);
    }
    return FFTFLOW_OK;
}

fftflow_status ffl_gains_find(const fftflow_array *points, const fftflow_array *table,
                              const fftflow_stream *spectrum, ffl_gains *gains)
{
    *gains = (ffl_gains){points ? fftflow_array_get_info(points) : NULL,
                         table ? fftflow_array_get_info(table) : NULL, spectrum, 1, 1};
    if (points && table)
        return FFL_FAIL(FFTFLOW_ERROR_INVALID, "set points or mask, not both");
    if (points)
        return check_points(gains->points);
    return table ? check_table(gains) : FFTFLOW_OK;
}

bool ffl_gains_warn_if_too_fine(const ffl_gains *gains, const fftflow_listener *listener)
{
    const fftflow_array_info *points = gains->points;
    const double bin = gains->spectrum->rate / (double)gains->spectrum->fft_size;

    for (int64_t i = 1, first = 0; points && i < ffl_array_values(points) / 2; i++) {
        const double hz = point_hz(points, i);

        while (hz - point_hz(points, first) >= LOBE_BINS * bin)
            first++;

        const bool is_step = hz == point_hz(points, first);
        const double change =
            fmax(fabs(point_decibels(points, i) - point_decibels(points, first)),
                 first < i ? fabs(point_decibels(points, i) - point_decibels(points, i - 1)) : 0);
        if (change > STEEP_DECIBELS && (!is_step || fabs(hz) < STEP_BINS * bin) &&
            fabs(point_hz(points, first)) < gains->spectrum->rate / 2) {
            ffl_notify(listener, FFTFLOW_WARNING,
                       "the mask's points change by %.3g dB from %.10g to %.10g Hz, which bins of "
                       "%.3g Hz cannot follow: use filter, with highpass, lowpass, stop or curve, "
                       "or a larger fft-size",
                       change, point_hz(points, first), hz, bin);
            return true;
        }
    }
    return false;
}

/* Straight lines between the points, and level beyond them. */
static double decibels_at(const fftflow_array_info *points, double hz)
{
    const int64_t count = ffl_array_values(points) / 2;
    int64_t above = 0;

    for (int64_t end = count; above < end;) {
        const int64_t middle = (above + end) / 2;
        if (point_hz(points, middle) <= hz)
            above = middle + 1;
        else
            end = middle;
    }
    if (above == 0 || above == count)
        return point_decibels(points, ffl_max(0, above - 1));

    const double low = point_hz(points, above - 1);
    const double share = (hz - low) / (point_hz(points, above) - low);
    return (1 - share) * point_decibels(points, above - 1) + share * point_decibels(points, above);
}

fftflow_complex ffl_gain_at(const ffl_gains *gains, int64_t index)
{
    const fftflow_array_info *table = gains->table;

    if (gains->points)
        return fftflow_cmplx(
            pow(10, decibels_at(gains->points, ffl_bin_frequency(gains->spectrum, index)) / 20), 0);
    if (table && table->is_complex)
        return fftflow_cmplx(ffl_array_value(table, 2 * index),
                             ffl_array_value(table, 2 * index + 1));
    return fftflow_cmplx(table ? ffl_array_value(table, index) : 1, 0);
}

ffl_import_op ffl_gains_import(const ffl_gains *gains, void *to)
{
    const fftflow_array_info *table = gains->table;

    return (ffl_import_op){
        .from = table->data,
        .format = table->format,
        .to = to,
        .shape = {gains->rows, gains->channels, (int64_t)gains->spectrum->bins, 2},
        .strides = {ffl_array_stride(table, 0), ffl_array_stride(table, 1),
                    ffl_array_stride(table, bin_axis(table)), 1},
        .length = table->is_complex ? 2 : 1,
        .scale = 1};
}
