/* SPDX-License-Identifier: LGPL-2.1-or-later */
/* Cooley and Tukey's FFT of radix 2, depth first so that the later passes stay in the cache. */
#include "design/fourier.h"

#include <math.h>
#include <stdlib.h>

/* Of the roots, one in this many takes a sine and a cosine, and the rest a multiplication. */
#define ROOT_RUN 64

static void fill_roots(double complex *roots, int64_t count, double step)
{
    for (int64_t i = 0; i < count; i++)
        roots[i] = i < ROOT_RUN || i % ROOT_RUN == 0
                       ? cos(step * (double)i) + I * sin(step * (double)i)
                       : roots[i - i % ROOT_RUN] * roots[i % ROOT_RUN];
}

/* The twiddles of a transform of 2n points are those from roots[n] on. */
static void split(double complex *values, int64_t half, const double complex *roots)
{
    for (int64_t i = 0; i < half; i++) {
        const double complex difference = values[i] - values[half + i];

        values[i] += values[half + i];
        values[half + i] = difference * roots[half + i];
    }
    if (half == 2) {
        for (int64_t i = 0; i < 4; i += 2) {
            const double complex difference = values[i] - values[i + 1];

            values[i] += values[i + 1];
            values[i + 1] = difference;
        }
    } else if (half > 2) {
        split(values, half / 2, roots);
        split(values + half, half / 2, roots);
    }
}

static void reverse_bits(double complex *values, int64_t size)
{
    for (int64_t i = 1, j = 0; i < size; i++) {
        int64_t bit = size / 2;

        for (; j & bit; bit /= 2)
            j ^= bit;
        j |= bit;
        if (i < j) {
            const double complex value = values[i];

            values[i] = values[j];
            values[j] = value;
        }
    }
}

static fftflow_status transform(double complex *values, int64_t size, bool is_inverse)
{
    const int64_t half = size / 2;
    const double step = (is_inverse ? M_PI : -M_PI) / (double)half;
    double complex *roots = calloc((size_t)size, sizeof *roots);
    if (!roots)
        return FFL_OUT_OF_MEMORY();
    fill_roots(roots + half, half, step);
    for (int64_t i = half - 1; i > 0; i--)
        roots[i] = roots[2 * i];
    split(values, half, roots);
    free(roots);
    reverse_bits(values, size);
    for (int64_t i = 0; is_inverse && i < size; i++)
        values[i] *= 1 / (double)size;
    return FFTFLOW_OK;
}

/* Between the transform of even and odd values, as real and imaginary parts, and that of all. */
static fftflow_status untangle(double complex *bins, int64_t half, bool is_inverse)
{
    const double complex turn = is_inverse ? I : -I;
    double complex *roots = calloc((size_t)half / 2 + 1, sizeof *roots);

    if (!roots)
        return FFL_OUT_OF_MEMORY();
    fill_roots(roots, half / 2 + 1, cimag(turn) * M_PI / (double)half);
    for (int64_t i = 0; i <= half / 2; i++) {
        const double complex even = (bins[i] + conj(bins[half - i])) / 2;
        const double complex odd = (bins[i] - conj(bins[half - i])) / 2 * turn * roots[i];

        bins[i] = even + odd;
        bins[half - i] = conj(even - odd);
    }
    free(roots);
    return FFTFLOW_OK;
}

fftflow_status ffl_fourier_real(double *values, int64_t size, bool is_inverse)
{
    double complex *bins = (double complex *)values;

    if (is_inverse)
        FFL_TRY(untangle(bins, size / 2, true));
    FFL_TRY(transform(bins, size / 2, is_inverse));
    if (!is_inverse) {
        bins[size / 2] = bins[0];
        FFL_TRY(untangle(bins, size / 2, false));
    }
    return FFTFLOW_OK;
}

/* Folds the cepstrum onto positive times. */
fftflow_status ffl_minimum_phase_spectrum(double complex *bins, int64_t size)
{
    double *cepstrum = (double *)bins;

    FFL_TRY(ffl_fourier_real(cepstrum, size, true));
    for (int64_t i = 1; i < size / 2; i++) {
        cepstrum[i] *= 2;
        cepstrum[size - i] = 0;
    }
    FFL_TRY(ffl_fourier_real(cepstrum, size, false));
    for (int64_t i = 0; i <= size / 2; i++)
        bins[i] = cexp(bins[i]);
    return FFTFLOW_OK;
}
