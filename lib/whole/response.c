/* SPDX-License-Identifier: LGPL-2.1-or-later */
/* What an impulse response does, by frequency and by time. */
#include <fftflow/design.h>
#include <math.h>
#include <stdlib.h>

#include "base/array.h"
#include "base/error.h"
#include "design/octaves.h"

#define MOST_SMOOTHING 96
#define LEAST_SHARE 1e-30

typedef struct response {
    const fftflow_response_settings *settings;
    const fftflow_array_info *ir;
    ffl_octaves octaves;
    int64_t rows;
    double *column;
    /* For the phase and the group delay. */
    double complex *bins;
    double complex *ramped;
    double complex *smoothed;
} response;

static double tap(const response *self, int64_t row, int64_t channel)
{
    return ffl_array_value(self->ir, row * ffl_array_columns(self->ir) + channel);
}

/* Schroeder's backward integral. */
static void find_decay(const response *self, int64_t channel)
{
    double energy = 0;

    for (int64_t row = self->rows; row-- > 0;) {
        energy += tap(self, row, channel) * tap(self, row, channel);
        self->column[row] = energy;
    }
    for (int64_t row = 0; row < self->rows; row++)
        self->column[row] =
            10 * log10(energy > 0 ? fmax(self->column[row] / energy, LEAST_SHARE) : LEAST_SHARE);
}

static fftflow_status transform(response *self, int64_t channel, bool with_ramp)
{
    free(self->bins);
    free(self->ramped);
    self->bins = self->ramped = NULL;
    FFL_TRY(ffl_octaves_transform(&self->octaves, channel, false, &self->bins));
    return with_ramp ? ffl_octaves_transform(&self->octaves, channel, true, &self->ramped)
                     : FFTFLOW_OK;
}

static fftflow_status find_phase(response *self, int64_t channel)
{
    const double step = 2 * M_PI * self->settings->delay / (double)self->octaves.size;

    FFL_TRY(transform(self, channel, false));
    for (int64_t i = 0; i <= self->octaves.size / 2; i++)
        self->bins[i] *= cos(step * (double)i) + I * sin(step * (double)i);
    FFL_TRY(
        ffl_octaves_smooth(&self->octaves, self->bins, self->settings->smoothing, self->smoothed));
    for (int64_t row = 0; row < self->rows; row++)
        self->column[row] = carg(self->smoothed[row]) * (180 / M_PI);
    return FFTFLOW_OK;
}

/* The delay is Re(DFT(n h) conj(H)) / |H|^2. The two are smoothed as the parts of one number. */
static fftflow_status find_group_delay(response *self, int64_t channel)
{
    FFL_TRY(transform(self, channel, true));
    for (int64_t i = 0; i <= self->octaves.size / 2; i++) {
        const double complex conjugate = conj(self->bins[i]);

        self->bins[i] = creal(self->ramped[i] * conjugate) + I * creal(self->bins[i] * conjugate);
    }
    FFL_TRY(
        ffl_octaves_smooth(&self->octaves, self->bins, self->settings->smoothing, self->smoothed));
    for (int64_t row = 0; row < self->rows; row++) {
        const double power = cimag(self->smoothed[row]);

        self->column[row] =
            power > LEAST_SHARE ? creal(self->smoothed[row]) / power / self->ir->rate : NAN;
    }
    return FFTFLOW_OK;
}

static fftflow_status fill_column(response *self, int64_t channel)
{
    switch (self->settings->kind) {
    case FFTFLOW_RESPONSE_MAGNITUDE:
        return ffl_octaves_levels(&self->octaves, channel, self->settings->smoothing, self->column);
    case FFTFLOW_RESPONSE_PHASE:
        return find_phase(self, channel);
    case FFTFLOW_RESPONSE_GROUP_DELAY:
        return find_group_delay(self, channel);
    case FFTFLOW_RESPONSE_DECAY:
        find_decay(self, channel);
        return FFTFLOW_OK;
    default:
        for (int64_t row = 0; row < self->rows; row++)
            self->column[row] = tap(self, row, channel);
        return FFTFLOW_OK;
    }
}

static fftflow_status check(const fftflow_response_settings *settings, const fftflow_array_info *ir)
{
    FFL_TRY(FFL_CHECK_RESERVED(fftflow_response_settings, settings));
    if ((unsigned)settings->kind > FFTFLOW_RESPONSE_DECAY)
        return FFL_FAIL(FFTFLOW_ERROR_INVALID, "there is no kind of response %d",
                        (int)settings->kind);
    if (settings->smoothing != 0 &&
        !(settings->smoothing >= 1 && settings->smoothing <= MOST_SMOOTHING))
        return FFL_FAIL(FFTFLOW_ERROR_INVALID,
                        "smoothing is N for 1/N of an octave, from 1 to %d, or 0, not %g",
                        MOST_SMOOTHING, settings->smoothing);
    if (!isfinite(settings->delay))
        return FFL_FAIL(FFTFLOW_ERROR_INVALID, "the delay must be finite");
    FFL_TRY(ffl_check_impulse_response(ir));
    if (!(ir->rate > 0))
        return FFL_FAIL(FFTFLOW_ERROR_DATA, "%s: a response needs a sample rate: give its rate",
                        ir->name);
    return FFTFLOW_OK;
}

/* Free `*values` whatever the result. */
static fftflow_status fill_table(response *self, int64_t width, double **values)
{
    const bool goes_by_hz = self->settings->kind < FFTFLOW_RESPONSE_IMPULSE;

    if (goes_by_hz)
        FFL_TRY(ffl_octaves_init(&self->octaves, self->ir, self->ir->rate));
    self->rows = goes_by_hz ? self->octaves.count : (int64_t)self->ir->shape[0];
    self->column = calloc((size_t)self->rows, sizeof *self->column);
    self->smoothed = calloc((size_t)self->octaves.count + 1, sizeof *self->smoothed);
    *values = calloc((size_t)(self->rows * width), sizeof **values);
    if (!self->column || !self->smoothed || !*values)
        return FFL_OUT_OF_MEMORY();
    for (int64_t row = 0; row < self->rows; row++)
        (*values)[row * width] =
            goes_by_hz ? ffl_octaves_hz(&self->octaves, row) : (double)row / self->ir->rate;
    for (int64_t column = 1; column < width; column++) {
        FFL_TRY(fill_column(self, column - 1));
        for (int64_t row = 0; row < self->rows; row++)
            (*values)[row * width + column] = self->column[row];
    }
    return FFTFLOW_OK;
}

fftflow_status fftflow_response(const fftflow_response_settings *settings, const fftflow_array *ir,
                                fftflow_array **table)
{
    static const fftflow_response_settings defaults = {0};
    response self = {settings ? settings : &defaults, fftflow_array_get_info(ir)};
    double *values = NULL;

    FFL_REQUIRE(table);
    *table = NULL;
    FFL_REQUIRE(ir);
    FFL_TRY(ffl_array_require_host(ir, "a response"));
    FFL_TRY(check(self.settings, self.ir));

    const int64_t width = 1 + ffl_array_columns(self.ir);
    const fftflow_status status = fill_table(&self, width, &values);

    ffl_octaves_free(&self.octaves);
    free(self.column);
    free(self.bins);
    free(self.ramped);
    free(self.smoothed);
    if (status != FFTFLOW_OK) {
        free(values);
        return status;
    }
    return ffl_array_adopt(&(fftflow_array_info){.format = FFTFLOW_F64,
                                                 .shape = {(uint64_t)self.rows, (uint64_t)width},
                                                 .name = self.ir->name},
                           values, table);
}
