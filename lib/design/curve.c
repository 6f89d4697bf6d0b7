/* SPDX-License-Identifier: LGPL-2.1-or-later */
#include "design/curve.h"

#include <inttypes.h>
#include <math.h>
#include <stdlib.h>

#include "base/array.h"
#include "base/error.h"
#include "base/util.h"

#define NOTCHED_POWER 0.005

static fftflow_status check_row(const ffl_curve *curve, int64_t index, const char *name)
{
    const ffl_curve_row *row = &curve->rows[index];
    const bool is_point = index < curve->points;

    if (!(row->hz >= 0 && isfinite(row->hz) && isfinite(row->decibels) &&
          row->decibels <= FFL_CURVE_MOST_DECIBELS))
        return FFL_FAIL(FFTFLOW_ERROR_DATA,
                        "%s: point %" PRId64 " must have a frequency from 0 Hz up and a finite "
                        "level of at most %d dB, not %g dB at %g Hz",
                        name, index + 1, FFL_CURVE_MOST_DECIBELS, row->decibels, row->hz);
    if (is_point && index > 0 && row->hz < row[-1].hz)
        return FFL_FAIL(FFTFLOW_ERROR_DATA,
                        "%s: point %" PRId64
                        " is at %.10g Hz, below the %.10g Hz of the one before",
                        name, index + 1, row->hz, row[-1].hz);
    if (!is_point && row->kind != FFL_CURVE_GAIN &&
        !(row->kind >= FFL_CURVE_PEAK && row->kind <= FFL_CURVE_NOTCH && row->hz > 0 &&
          (row->q > 0 || row->octaves > 0)))
        return FFL_FAIL(FFTFLOW_ERROR_DATA, "%s: this is no curve", name);
    return FFTFLOW_OK;
}

fftflow_status ffl_curve_init(ffl_curve *curve, const fftflow_array_info *array)
{
    const bool has_rows = ffl_has_curve_rows(array);
    const int64_t values = ffl_array_values(array);

    if (values == 0 ||
        (!has_rows && (array->is_complex || values % 2 != 0 || ffl_array_columns(array) > 2)))
        return FFL_FAIL(FFTFLOW_ERROR_DATA,
                        "%s: a curve is pairs of a frequency in Hz and a level in dB, not %" PRId64
                        " numbers in rows of %" PRId64,
                        array->name, values, values / ffl_max(1, (int64_t)array->shape[0]));
    curve->count = has_rows ? (int64_t)array->shape[0] : values / 2;
    curve->rows = calloc((size_t)curve->count, sizeof *curve->rows);
    if (!curve->rows)
        return FFL_OUT_OF_MEMORY();
    for (int64_t i = 0; i < curve->count; i++) {
        curve->rows[i] = has_rows ? ((const ffl_curve_row *)array->data)[i]
                                  : (ffl_curve_row){FFL_CURVE_POINT, ffl_array_value(array, 2 * i),
                                                    ffl_array_value(array, 2 * i + 1)};
        curve->points += curve->points == i && curve->rows[i].kind == FFL_CURVE_POINT;
        FFL_TRY(check_row(curve, i, array->name));
    }
    return FFTFLOW_OK;
}

void ffl_curve_free(ffl_curve *curve)
{
    free(curve->rows);
    *curve = (ffl_curve){0};
}

static double between_points(const ffl_curve *curve, double hz)
{
    int64_t above = 0;

    for (int64_t end = curve->points; above < end;) {
        const int64_t middle = (above + end) / 2;

        if (curve->rows[middle].hz <= hz)
            above = middle + 1;
        else
            end = middle;
    }
    if (above == curve->points)
        return above > 0 ? curve->rows[above - 1].decibels : 0;

    /* 0 Hz is endlessly far away on this axis. */
    const ffl_curve_row *high = &curve->rows[above];
    if (above == 0 || high[-1].hz == 0)
        return high->decibels;
    return high->decibels +
           (high[-1].decibels - high->decibels) * log(high->hz / hz) / log(high->hz / high[-1].hz);
}

static double squared_norm(double re, double im)
{
    return re * re + im * im;
}

/*
 * The power gain of the analogue prototype, at the frequency where the bilinear transform puts
 * `hz`. One that is centred past the Nyquist frequency has no such transform, and is taken as it
 * is.
 */
static double biquad_power(const ffl_curve_row *row, double hz, double rate)
{
    const double centre = 2 * M_PI * row->hz / rate;
    const bool is_warped = centre < M_PI;
    const double x = is_warped ? tan(M_PI * fmin(hz / rate, 0.5)) / tan(centre / 2) : hz / row->hz;
    const double damping =
        row->q > 0
            ? x / row->q
            : x * 2 *
                  sinh(
                      fmin(M_LN2 / 2 * row->octaves * (is_warped ? centre / sin(centre) : 1), 100));
    const double a = exp(row->decibels * (M_LN10 / 40));
    const double poles = squared_norm(1 - x * x, damping);

    switch ((ffl_curve_kind)row->kind) {
    case FFL_CURVE_PEAK:
        return squared_norm(1 - x * x, damping * a) / squared_norm(1 - x * x, damping / a);
    case FFL_CURVE_LOW_SHELF:
        return a * a * squared_norm(a - x * x, sqrt(a) * damping) /
               squared_norm(1 - a * x * x, sqrt(a) * damping);
    case FFL_CURVE_HIGH_SHELF:
        return a * a * squared_norm(1 - a * x * x, sqrt(a) * damping) /
               squared_norm(a - x * x, sqrt(a) * damping);
    case FFL_CURVE_LOW_PASS:
        return 1 / poles;
    case FFL_CURVE_HIGH_PASS:
        return x * x * x * x / poles;
    case FFL_CURVE_BAND_PASS:
        return damping * damping / poles;
    default:
        return (1 - x * x) * (1 - x * x) / poles;
    }
}

double ffl_curve_at(const ffl_curve *curve, double hz, double rate)
{
    double decibels = between_points(curve, hz);

    for (int64_t i = curve->points; i < curve->count; i++) {
        const ffl_curve_row *row = &curve->rows[i];

        decibels += row->kind == FFL_CURVE_GAIN ? row->decibels
                                                : 10 / M_LN10 * log(biquad_power(row, hz, rate));
    }
    return decibels;
}

bool ffl_curve_is_notched(const ffl_curve *curve, double hz, double rate)
{
    for (int64_t i = curve->points; i < curve->count; i++) {
        const ffl_curve_row *row = &curve->rows[i];

        if ((row->kind == FFL_CURVE_NOTCH || row->kind == FFL_CURVE_BAND_PASS) &&
            biquad_power(row, hz, rate) < NOTCHED_POWER &&
            (row->kind == FFL_CURVE_NOTCH || hz > 0.49 * rate))
            return true;
    }
    return false;
}

double ffl_lowest_frequency(double rate)
{
    return rate >= 8000 ? 20 : rate / 400;
}
