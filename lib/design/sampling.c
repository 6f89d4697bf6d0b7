/* SPDX-License-Identifier: LGPL-2.1-or-later */
/* Each design is measured against its curve, so no rule has to foresee the length that it needs. */
#include "design/sampling.h"

#include <math.h>
#include <stdlib.h>

#include "base/util.h"
#include "design/fourier.h"

#define LEAST_TAPS 256
#define BINS_PER_TAP 4
/* The rest of the tolerance is for what falls between the frequencies that are measured. */
#define MEASURED_SHARE 0.85
/* Of the least magnitude that is followed. It keeps the logarithm of a zero finite. */
#define FILLING 0.03

typedef struct grid {
    const ffl_sampling *sampling;
    int64_t size;
    int64_t last; /* the bin of the Nyquist frequency */
    double *wanted;
    double floor;
    double *values; /* with room for the bins, which take their place */
} grid;

static double magnitude_at(const ffl_sampling *sampling, double hz)
{
    return exp(ffl_curve_at(sampling->curve, hz, sampling->rate) * (M_LN10 / 20));
}

static double bin_hz(const grid *self, double bin)
{
    return bin * self->sampling->rate / (double)self->size;
}

/* Where the curve ends in a zero, this far from it gives the samples' logarithms their mean. */
static void sample_curve(grid *self)
{
    const double inset = 1 / (2 * M_PI);
    double top = 1e-30;

    for (int64_t i = 0; i <= self->last; i++) {
        const double bin = i == 0 ? inset : i == self->last ? (double)i - inset : (double)i;

        self->wanted[i] = magnitude_at(self->sampling, bin_hz(self, bin));
        top = self->wanted[i] > top ? self->wanted[i] : top;
    }
    self->floor = top * pow(10, -self->sampling->depth / 20);
}

/* Leaves the whole circular impulse response in `values`. */
static fftflow_status find_impulse(const grid *self)
{
    double complex *bins = (double complex *)self->values;
    const double filling = FILLING * self->floor;

    for (int64_t i = 0; i <= self->last; i++)
        bins[i] = self->sampling->is_minimum_phase
                      ? log(self->wanted[i] * self->wanted[i] + filling * filling) / 2
                      : self->wanted[i];
    if (self->sampling->is_minimum_phase)
        FFL_TRY(ffl_minimum_phase_spectrum(bins, self->size));
    return ffl_fourier_real(self->values, self->size, true);
}

/* Level up to half of the reach, and then half a cosine. */
static double taper(int64_t time, int64_t reach)
{
    return 2 * time <= reach ? 1 : (1 - cos(2 * M_PI * (double)time / (double)reach)) / 2;
}

static fftflow_status cut_taps(const grid *self, int64_t count, ffl_taps *taps)
{
    const int64_t delay = self->sampling->is_minimum_phase ? 0 : count / 2;

    ffl_taps_free(taps);
    *taps = (ffl_taps){calloc((size_t)count, sizeof *taps->values), count, delay};
    if (!taps->values)
        return FFL_OUT_OF_MEMORY();
    for (int64_t time = 0; time < count - delay; time++) {
        taps->values[delay + time] = self->values[time] * taper(time, count - delay);
        if (time <= delay)
            taps->values[delay - time] = taps->values[delay + time];
    }
    return FFTFLOW_OK;
}

/* Leaves the magnitude of each bin in `values`. */
static fftflow_status find_magnitudes(const grid *self, const ffl_taps *taps)
{
    for (int64_t i = 0; i < self->size; i++)
        self->values[i] = i < taps->count ? taps->values[i] : 0;
    FFL_TRY(ffl_fourier_real(self->values, self->size, false));
    for (int64_t i = 0; i <= self->last; i++)
        self->values[i] = sqrt(self->values[2 * i] * self->values[2 * i] +
                               self->values[2 * i + 1] * self->values[2 * i + 1]);
    return FFTFLOW_OK;
}

/* Lagrange's cubic through the four nearest bins, which mirror at both ends. */
static double between_bins(const grid *self, double hz)
{
    const double place = hz / bin_hz(self, 1);
    const double t = place - floor(place);
    const double weights[] = {-t * (t - 1) * (t - 2) / 6, (t + 1) * (t - 1) * (t - 2) / 2,
                              -(t + 1) * t * (t - 2) / 2, (t + 1) * t * (t - 1) / 6};
    double sum = 0;

    for (int64_t i = 0; i < 4; i++) {
        const int64_t bin = llabs((int64_t)place - 1 + i);

        sum += weights[i] * self->values[ffl_min(bin, self->size - bin)];
    }
    return sum;
}

/* Keeps the worst as a ratio of magnitudes. */
static void compare(const grid *self, double hz, double found, double wanted, double *ratio,
                    double *worst_hz)
{
    const ffl_sampling *sampling = self->sampling;
    const double high = fmax(fmax(found, wanted), self->floor);
    const double low = fmax(fmin(found, wanted), self->floor);

    if (high > *ratio * low && hz >= ffl_lowest_frequency(sampling->rate) &&
        !ffl_curve_is_notched(sampling->curve, hz, sampling->rate)) {
        *ratio = high / low;
        *worst_hz = hz;
    }
}

/* The error peaks at the curve's corners, and the bins may miss those and whole narrow peaks. */
static ffl_deviation measure(const grid *self)
{
    const ffl_sampling *sampling = self->sampling;
    double ratio = 1;
    double worst_hz = 0;

    for (int64_t i = 1; i <= self->last; i++)
        compare(self, bin_hz(self, (double)i), self->values[i], self->wanted[i], &ratio, &worst_hz);
    for (int64_t i = -1; i < sampling->curve->count; i++) {
        const double hz =
            i < 0 ? ffl_lowest_frequency(sampling->rate) : sampling->curve->rows[i].hz;

        if (hz < sampling->rate / 2)
            compare(self, hz, between_bins(self, hz), magnitude_at(sampling, hz), &ratio,
                    &worst_hz);
    }
    return (ffl_deviation){20 * log10(ratio), worst_hz};
}

static fftflow_status fill_taps(grid *self, int64_t count, ffl_taps *taps, ffl_deviation *worst)
{
    if (!self->wanted || !self->values)
        return FFL_OUT_OF_MEMORY();
    sample_curve(self);
    FFL_TRY(find_impulse(self));
    FFL_TRY(cut_taps(self, count, taps));
    FFL_TRY(find_magnitudes(self, taps));
    *worst = measure(self);
    return FFTFLOW_OK;
}

static fftflow_status design(const ffl_sampling *sampling, int64_t count, ffl_taps *taps,
                             ffl_deviation *worst)
{
    const int64_t size = BINS_PER_TAP * ffl_ceil_pow2(ffl_max(count, LEAST_TAPS));
    grid self = {sampling, size, size / 2, calloc((size_t)size / 2 + 1, sizeof(double)),
                 .values = calloc((size_t)size + 2, sizeof(double))};
    const fftflow_status status = fill_taps(&self, count, taps, worst);

    free(self.wanted);
    free(self.values);
    return status;
}

fftflow_status ffl_sampling_design(const ffl_sampling *sampling, ffl_taps *taps,
                                   ffl_deviation *worst)
{
    if (sampling->length > 0)
        return design(sampling, sampling->length, taps, worst);
    for (int64_t count = LEAST_TAPS; count <= FFL_MAX_CURVE_TAPS; count *= 2) {
        FFL_TRY(design(sampling, count - !sampling->is_minimum_phase, taps, worst));
        if (worst->decibels <= MEASURED_SHARE * FFL_CURVE_TOLERANCE)
            break;
    }
    return FFTFLOW_OK;
}
