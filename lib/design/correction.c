/* SPDX-License-Identifier: LGPL-2.1-or-later */
/* Only the magnitude is corrected: a room's phase holds for one point in it. */
#include "design/correction.h"

#include <inttypes.h>
#include <math.h>
#include <stdlib.h>

#include "base/array.h"
#include "base/error.h"
#include "design/level.h"
#include "design/sampling.h"

#define KNEE 0.5
#define FADE_OCTAVES 0.5
/* A curve with fewer points was written by hand, and is meant to stay level beyond its ends. */
#define LEAST_MEASURED_POINTS 20

int64_t ffl_correction_channels(const fftflow_array_info *measured)
{
    return ffl_has_curve_rows(measured) ? 1 : ffl_array_columns(measured);
}

static fftflow_status smooth_curve(const ffl_correction *self, const ffl_octaves *octaves,
                                   double *levels)
{
    ffl_curve curve = {0};
    double complex *bins = calloc((size_t)octaves->size / 2 + 1, sizeof *bins);
    double complex *rows = calloc((size_t)octaves->count, sizeof *rows);
    fftflow_status status =
        bins && rows ? ffl_curve_init(&curve, self->measured) : FFL_OUT_OF_MEMORY();

    for (int64_t i = 1; status == FFTFLOW_OK && i <= octaves->size / 2; i++)
        bins[i] = pow(
            10,
            ffl_curve_at(&curve, (double)i * self->rate / (double)octaves->size, self->rate) / 10);
    if (status == FFTFLOW_OK)
        status = ffl_octaves_smooth(octaves, bins, self->smoothing, rows);
    for (int64_t row = 0; status == FFTFLOW_OK && row < octaves->count; row++)
        levels[row] = fmax(10 * log10(creal(rows[row])), FFL_SILENCE);
    ffl_curve_free(&curve);
    free(bins);
    free(rows);
    return status;
}

/* 1 within the band, and down to 0 on either side of it. */
static double share_at(const ffl_correction *self, double hz)
{
    const double outside = fmax(log2(self->low / hz), log2(hz / self->high)) / FADE_OCTAVES;

    return (1 + cos(M_PI * fmin(fmax(outside, 0), 1))) / 2;
}

/*
 * The level comes from the whole response, since the band may hold nothing but the fault. It is
 * NaN where the band is empty.
 */
static double find_level(const ffl_correction *self, const ffl_octaves *octaves,
                         const double *levels)
{
    const ffl_levels band = {octaves, levels, self->low, self->high};
    const double lowest = ffl_lowest_frequency(octaves->rate);
    const uint64_t count = self->measured->shape[0];
    const ffl_curve_row *rows = self->measured->data;
    ffl_levels whole = {octaves, levels, fmin(self->low, lowest), fmax(self->high, 1000 * lowest)};

    if (ffl_has_curve_rows(self->measured) && count >= LEAST_MEASURED_POINTS &&
        rows[count - 1].kind == FFL_CURVE_POINT) {
        whole.low = fmax(whole.low, rows[0].hz);
        whole.high = fmin(whole.high, rows[count - 1].hz);
    }
    if (fmin(ffl_levels_highest(&band), ffl_levels_highest(&whole)) <= FFL_SILENCE)
        return NAN;
    return ffl_levels_playing(&whole);
}

/* A corner would take a far longer filter than this bend does. */
static double limit(double decibels, double most)
{
    return fmin(decibels, most) - KNEE * log1p(exp(-fabs(decibels - most) / KNEE));
}

static fftflow_status fill_curve(const ffl_correction *self, const ffl_octaves *octaves,
                                 int64_t channel, double *levels, ffl_curve *curve)
{
    curve->count = curve->points = octaves->count;
    curve->rows = calloc((size_t)curve->count, sizeof *curve->rows);
    if (!levels || !curve->rows)
        return FFL_OUT_OF_MEMORY();
    FFL_TRY(ffl_has_curve_rows(self->measured)
                ? smooth_curve(self, octaves, levels)
                : ffl_octaves_levels(octaves, channel, self->smoothing, levels));

    const double level = find_level(self, octaves, levels);
    if (!isfinite(level))
        return FFL_FAIL(FFTFLOW_ERROR_DATA,
                        "%s: channel %" PRId64 " holds nothing from %.10g to %.10g Hz to correct",
                        self->measured->name, channel + 1, self->low, self->high);
    for (int64_t row = 0; row < curve->count; row++) {
        const double hz = ffl_octaves_hz(octaves, row);
        const double target = fmax(ffl_curve_at(self->target, hz, self->rate), FFL_SILENCE);
        const double gain = limit(target + level - levels[row], self->boost - FFL_CURVE_TOLERANCE);

        curve->rows[row] = (ffl_curve_row){FFL_CURVE_POINT, hz, share_at(self, hz) * gain};
    }
    return FFTFLOW_OK;
}

fftflow_status ffl_correction_find(const ffl_correction *correction, int64_t channel,
                                   ffl_curve *curve)
{
    const fftflow_array_info *measured = correction->measured;
    ffl_octaves octaves;
    fftflow_status status = ffl_octaves_init(
        &octaves, measured, measured->rate > 0 ? measured->rate : correction->rate);

    if (status == FFTFLOW_OK) {
        double *levels = calloc((size_t)octaves.count, sizeof *levels);

        status = fill_curve(correction, &octaves, channel, levels, curve);
        free(levels);
    }
    ffl_octaves_free(&octaves);
    return status;
}
