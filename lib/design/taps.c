/* SPDX-License-Identifier: LGPL-2.1-or-later */
#include "design/taps.h"

#include <math.h>
#include <stdlib.h>

#include "base/util.h"
#include "design/fourier.h"

/* The cepstrum of a filter with a floor has died away within this many of its lengths. */
#define CEPSTRUM_LENGTHS 16

fftflow_status ffl_taps_init(ffl_taps *taps, double radius)
{
    taps->delay = ffl_max(0, (int64_t)ceil(radius) - 1);
    taps->count = 2 * taps->delay + 1;
    taps->values = calloc((size_t)taps->count, sizeof *taps->values);
    return taps->values ? FFTFLOW_OK : FFL_OUT_OF_MEMORY();
}

void ffl_taps_free(ffl_taps *taps)
{
    free(taps->values);
    *taps = (ffl_taps){0};
}

/* Free `*spectrum` whatever the result. */
static fftflow_status transform(const ffl_taps *taps, int64_t size, double complex **spectrum)
{
    *spectrum = calloc((size_t)size / 2 + 1, sizeof **spectrum);
    if (!*spectrum)
        return FFL_OUT_OF_MEMORY();
    for (int64_t i = 0; i < taps->count; i++)
        ((double *)*spectrum)[i] = taps->values[i];
    return ffl_fourier_real((double *)*spectrum, size, false);
}

/* Replaces the values with the first `count` of the inverse. */
static fftflow_status invert(ffl_taps *taps, double complex *spectrum, int64_t size, int64_t count)
{
    FFL_TRY(ffl_fourier_real((double *)spectrum, size, true));
    free(taps->values);
    taps->values = calloc((size_t)count, sizeof *taps->values);
    if (!taps->values)
        return FFL_OUT_OF_MEMORY();
    taps->count = count;
    for (int64_t i = 0; i < count; i++)
        taps->values[i] = ((const double *)spectrum)[i];
    return FFTFLOW_OK;
}

fftflow_status ffl_taps_convolve(ffl_taps *taps, const ffl_taps *other)
{
    const int64_t count = taps->count + other->count - 1;
    const int64_t size = ffl_ceil_pow2(ffl_max(count, 4));
    double complex *first = NULL;
    double complex *second = NULL;
    fftflow_status status = transform(taps, size, &first);

    if (status == FFTFLOW_OK)
        status = transform(other, size, &second);
    if (status == FFTFLOW_OK) {
        for (int64_t i = 0; i <= size / 2; i++)
            first[i] *= second[i];
        status = invert(taps, first, size, count);
    }
    taps->delay += other->delay;
    free(first);
    free(second);
    return status;
}

/*
 * The floor is added to the squared magnitude, which stays a polynomial of the same degree, so the
 * result needs no more taps than the filter has.
 */
static fftflow_status minimise_phase(double complex *bins, int64_t size, double floor)
{
    for (int64_t i = 0; i <= size / 2; i++)
        bins[i] =
            log(creal(bins[i]) * creal(bins[i]) + cimag(bins[i]) * cimag(bins[i]) + floor * floor) /
            2;
    return ffl_minimum_phase_spectrum(bins, size);
}

fftflow_status ffl_taps_to_minimum_phase(ffl_taps *taps, double floor)
{
    const int64_t size = ffl_ceil_pow2(CEPSTRUM_LENGTHS * taps->count);
    double complex *bins = NULL;
    fftflow_status status = transform(taps, size, &bins);

    if (status == FFTFLOW_OK)
        status = minimise_phase(bins, size, floor);
    if (status == FFTFLOW_OK)
        status = invert(taps, bins, size, taps->count);
    taps->delay = 0;
    free(bins);
    return status;
}
